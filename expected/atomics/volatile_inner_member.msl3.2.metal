#include <metal_stdlib>

using namespace metal;

struct Lock {
    uint held;
};

struct Data {
    Lock lock;
};

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(device Data& data [[buffer(0)]]) {
    while (true) {
        uint _1 = *(volatile device uint*)&data.lock.held;
        if (_1 == 0u) {
            break;
        }
    }
}
