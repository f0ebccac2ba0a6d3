#include <metal_stdlib>

using namespace metal;

struct Struct {
    uint m0[1];
};

[[max_total_threads_per_threadgroup(8)]]
kernel void main0(
    const device Struct& storage [[buffer(0)]],
    device Struct& storage_1 [[buffer(1)]],
    uint3 thread_position_in_grid [[thread_position_in_grid]]
) {
    threadgroup array<uint, 8> shared;
    threadgroup array<uint, 8> shared_1;
    uint3 _1 = thread_position_in_grid;
    if (any(_1 >= uint3(8u, 1u, 1u))) {
        return;
    }
    uint _2 = _1.x * 8u;
    uint _3 = _2 + 1u;
    uint _4 = storage.m0[_2];
    shared[_1.x] = _4;
    shared_1[_1.x] = storage.m0[_3];
    threadgroup array<uint, 8>* _5 = (_4 & 1u) != 0u ? &shared : &shared_1;
    (*_5)[_1.x] += 100u;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    uint _6 = _1.x ^ 5u;
    storage_1.m0[_2] = shared[_6];
    storage_1.m0[_3] = shared_1[_6];
    storage_1.m0[_2 + 2u] = (*_5)[_6];
}
