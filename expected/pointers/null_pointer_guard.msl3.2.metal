#include <metal_stdlib>

using namespace metal;

struct Struct {
    uint m0[1];
};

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
    device uint* _2 = (storage.m0[_1] & 1u) != 0u || thread_position_in_grid.x == 0u ? &storage_2.m0[thread_position_in_grid.x] : nullptr;
    uint _3;
    if (_2 != nullptr) {
        uint _4 = *_2;
        *_2 = _4 + 800u;
        _3 = _4;
    } else {
        _3 = 99u;
    }
    storage_1.m0[_1] = _3;
    storage_1.m0[_1 + 1u] = nullptr == _2 ? 11u : 22u;
}
