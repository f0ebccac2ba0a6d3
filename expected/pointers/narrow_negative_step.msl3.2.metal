#include <metal_stdlib>

using namespace metal;

struct Data {
    array<uint, 4> items;
};

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(device Data& data [[buffer(0)]]) {
    (&data.items[1])[short(-1)] = 4u;
}
