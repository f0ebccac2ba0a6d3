#include <metal_stdlib>

using namespace metal;

struct Data {
    int limit;
    int total;
    array<int, 8> items;
};

static bool bump(device Data& data) {
    int _1 = int(uint(data.total) + 1u);
    data.total = _1;
    return _1 > 3;
}

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(
    device Data& data [[buffer(0)]],
    uint3 gl_WorkGroupID [[threadgroup_position_in_grid]]
) {
    if (any(gl_WorkGroupID != uint3(0u))) {
        return;
    }
    for (int i = 0; i < 8; i++) {
        switch (data.items[i] & 3) {
            case 0: {
                continue;
            }
            case 1: {
                data.total = int(uint(data.total) + 2u);
            }
            default: {
                data.total = int(uint(data.total) * 3u);
                break;
            }
        }
        data.items[i] = data.total;
    }
    int left = data.limit & 7;
    while (true) {
        bool _1 = left > 0 && bump(data);
        if (!_1) {
            break;
        }
        left = int(uint(left) - 2u);
    }
    do {
        left = int(uint(left) + 1u);
    } while (left < 3);
    data.limit = left;
}
