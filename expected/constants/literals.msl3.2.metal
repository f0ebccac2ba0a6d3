#include <metal_stdlib>

using namespace metal;

struct Data {
    int index;
    int lowest;
    uint highest;
    float4 floats;
    float picked;
};

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(device Data& data [[buffer(0)]]) {
    array<float, 3> indexable = array<float, 3>{0.1f, 1e-30f, 16777216.0f};
    data.lowest = (-2147483647 - 1);
    data.highest = 0xffffffffu;
    data.floats = float4(INFINITY, -INFINITY, -0.0f, 3.4028235e38f);
    data.picked = indexable[uint(data.index) % 3u];
}
