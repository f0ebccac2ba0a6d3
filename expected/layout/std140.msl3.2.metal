#include <metal_stdlib>

using namespace metal;

// An array element whose stride is larger than its size.
template <typename T, int Stride>
struct spv_padded {
    T value;
    char padding[Stride - sizeof(T)];
};

struct Item {
    packed_float3 place;
    float weight;
    float2 uv;
};

struct Target {
    array<float, 3> scales;
    float2x2 turn;
    Item item;
};

struct Source {
    array<spv_padded<float, 16>, 3> scales;
    array<spv_padded<float2, 16>, 2> turn;
    Item item;
    char _padding3[8];
    uint is_on;
};

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(
    constant Source& source [[buffer(0)]],
    device Target& target [[buffer(1)]]
) {
    target.scales = array<float, 3>{source.scales[0].value, source.scales[1].value, source.scales[2].value};
    float2x2 _1 = source.is_on != 0u ? float2x2(source.turn[0].value, source.turn[1].value) : transpose(float2x2(source.turn[0].value, source.turn[1].value));
    target.turn = _1;
    target.item.place = float3(source.item.place);
    target.item.weight = source.item.weight;
    target.item.uv = source.item.uv;
}
