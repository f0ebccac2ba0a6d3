#include <metal_stdlib>

using namespace metal;

static float4 look_up(depth2d<float> map, sampler linear, float3 p) {
    return float4(map.sample(linear, p.xy), 0.0f, 0.0f, 1.0f);
}

static float4 look_up_1(texture2d<float> map, sampler linear, float3 p) {
    return map.sample(linear, p.xy);
}

struct main0_in {
    float3 p [[user(locn0)]];
};

struct main0_out {
    float4 colour [[color(0)]];
};

fragment main0_out main0(
    main0_in in [[stage_in]],
    depth2d<float> shadow_map [[texture(0)]],
    texture2d<float> albedo [[texture(1)]],
    sampler linear [[sampler(0)]],
    sampler nearer [[sampler(1)]]
) {
    main0_out out = {};
    out.colour = look_up(shadow_map, linear, in.p) * look_up_1(albedo, linear, in.p) * shadow_map.sample_compare(nearer, in.p.xy, in.p.z);
    return out;
}
