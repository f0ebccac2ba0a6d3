#include <metal_stdlib>

using namespace metal;

struct Struct {
    uint m0[1];
};

static void function(device uint* thread& _1, device uint* thread& _2) {
    device uint* _3 = _1;
    _1 = _2;
    _2 = _3;
}

[[max_total_threads_per_threadgroup(8)]]
kernel void main0(
    const device Struct& storage [[buffer(0)]],
    device Struct& storage_1 [[buffer(1)]],
    device Struct& storage_2 [[buffer(2)]],
    uint3 thread_position_in_grid [[thread_position_in_grid]]
) {
    if (any(thread_position_in_grid >= uint3(8u, 1u, 1u))) {
        return;
    }
    uint _1 = thread_position_in_grid.x * 8u;
    device uint* _2 = &storage_1.m0[_1];
    device uint* _3 = &storage_2.m0[_1 + 1u];
    if ((storage.m0[_1] & 1u) != 0u) {
        function(_2, _3);
    }
    *_3 = *_2 + 600u;
    *_2 = 77u;
}
