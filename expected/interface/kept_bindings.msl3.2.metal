#include <metal_stdlib>

using namespace metal;

struct Push {
    float2 uv;
};

struct Tint {
    float4 tint;
};

struct main0_out {
    float4 colour [[color(0)]];
};

fragment main0_out main0(
    constant Tint& tint [[buffer(3)]],
    array<texture2d<float>, 2> maps [[texture(5)]],
    array<sampler, 2> maps_sampler [[sampler(5)]],
    constant Push& push [[buffer(10)]]
) {
    main0_out out = {};
    out.colour = tint.tint * maps[1].sample(maps_sampler[1], push.uv);
    return out;
}
