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
    if (any(thread_position_in_grid >= uint3(8u, 1u, 1u))) {
        return;
    }
    uint _1 = thread_position_in_grid.x * 8u;
    uint _2 = 1u;
    uint _3;
    uint _4 = 0u;
    for (;; _4++) {
        if (_4 >= 8u) {
            _3 = _2;
            break;
        }
        uint _5 = storage.m0[_1 + _4];
        bool is_leaving = false;
        switch (_5) {
            case 0u: {
                _3 = _2 + 1000000u;
                is_leaving = true;
                break;
            }
            case 5u:
            case 6u: {
                continue;
            }
            default: {
                break;
            }
        }
        if (is_leaving) {
            break;
        }
        _2 = _2 * 5u + _5;
    }
    storage_1.m0[_1] = _3;
    storage_1.m0[_1 + 1u] = _4;
}
