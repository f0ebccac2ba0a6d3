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
    device Struct& storage_3 [[buffer(3)]],
    uint3 thread_position_in_grid [[thread_position_in_grid]]
) {
    if (any(thread_position_in_grid >= uint3(8u, 1u, 1u))) {
        return;
    }
    uint _1 = thread_position_in_grid.x * 8u;
    uint _2 = _1 + 1u;
    uint _3 = storage.m0[_1];
    device uint* _4 = &storage_2.m0[_1];
    device uint* _5 = &storage_3.m0[_2];
    uint _6 = 0u;
    while (_6 < _3) {
        device uint* _7 = _4;
        uint _8 = _6 + 1u;
        *_5 = *_7 * 3u + _8;
        _4 = _5;
        _5 = _7;
        _6 = _8;
    }
    uint _9 = *_5;
    storage_1.m0[_1] = *_4;
    storage_1.m0[_2] = _9;
}
