#include <metal_stdlib>

using namespace metal;

struct main0_in {
    float2 p [[user(locn0)]];
};

struct main0_out {
    float4 sum [[color(0)]];
};

fragment main0_out main0(
    main0_in in [[stage_in]],
    texture2d<float> plane [[texture(0)]],
    sampler plane_sampler [[sampler(0)]],
    texture1d<float> line [[texture(1)]]
) {
    main0_out out = {};
    out.sum = plane.gather(plane_sampler, in.p, int2(-8, 7)) + plane.gather(plane_sampler, in.p + float2(int2(1, 8)) / float2(float(plane.get_width()), float(plane.get_height())), int2(0), component::y);
    out.sum.x = float(1);
    return out;
}
