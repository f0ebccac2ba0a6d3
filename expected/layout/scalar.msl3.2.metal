#include <metal_stdlib>

using namespace metal;

struct Vertex {
    packed_float3 place;
    uchar3 colour;
    short2 uv;
};

struct BufferSizes {
    uint bytes[1];
};

struct Target {
    uint count;
    packed_float4 place;
    long id;
    Vertex first;
};

struct Source {
    float scale;
    array<packed_float3, 3> turn;
    long id;
    Vertex vertices[1];
};

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(
    const device Source& source [[buffer(0)]],
    device Target& target [[buffer(1)]],
    constant BufferSizes& buffer_sizes [[buffer(25)]]
) {
    target.count = (max(buffer_sizes.bytes[0], 48u) - 48u) / 20u;
    target.place = float4(float3x3(float3(source.turn[0]), float3(source.turn[1]), float3(source.turn[2])) * float3(source.vertices[1].place), source.scale);
    target.id = source.id << 33;
    uchar3 _1 = source.vertices[2].colour;
    short2 _2 = source.vertices[2].uv;
    target.first.place = float3(source.vertices[2].place);
    target.first.colour = _1;
    target.first.uv = _2;
}
