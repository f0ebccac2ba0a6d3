#include <metal_stdlib>

using namespace metal;

struct Struct {
    uint4 m0[1];
};

struct Struct_1 {
    uint m0[1];
};

[[max_total_threads_per_threadgroup(8)]]
kernel void main0(
    const device Struct_1& storage [[buffer(0)]],
    device Struct_1& storage_1 [[buffer(1)]],
    device Struct& storage_2 [[buffer(2)]],
    uint3 thread_position_in_grid [[thread_position_in_grid]]
) {
    if (any(thread_position_in_grid >= uint3(8u, 1u, 1u))) {
        return;
    }
    uint _1 = thread_position_in_grid.x * 8u;
    uint _2 = _1 + 1u;
    uint _3 = storage.m0[_2] & 3u;
    device uint* _4 = (storage.m0[_1] & 1u) != 0u ? &((device uint*)&storage_2.m0[thread_position_in_grid.x])[_3] : &storage_1.m0[_1 + 7u];
    uint4 _5 = storage_2.m0[thread_position_in_grid.x];
    uint _6 = *_4;
    *_4 = _6 + 1000u;
    uint4 _7 = storage_2.m0[thread_position_in_grid.x];
    storage_1.m0[_1] = _6;
    storage_1.m0[_2] = (_7 - _5)[_3];
}
