#include <metal_stdlib>

using namespace metal;

struct main0_in {
    interpolant<float2, interpolation::perspective> uv [[user(locn0)]];
    interpolant<float3, interpolation::no_perspective> screen [[user(locn1)]];
    interpolant<float, interpolation::perspective> layers_0 [[user(locn2)]];
    interpolant<float, interpolation::perspective> layers_1 [[user(locn3)]];
    float held [[user(locn4), flat]];
};

struct main0_out {
    float4 colour [[color(0)]];
    float gl_FragDepth [[depth(less)]];
};

fragment main0_out main0(
    main0_in in [[stage_in]],
    uint sample_id [[sample_id]]
) {
    main0_out out = {};
    float2 uv = in.uv.interpolate_at_center();
    float3 screen = in.screen.interpolate_at_centroid();
    array<float, 2> layers;
    layers[0] = in.layers_0.interpolate_at_sample(sample_id);
    layers[1] = in.layers_1.interpolate_at_sample(sample_id);
    float2 _1 = in.uv.interpolate_at_centroid() + in.uv.interpolate_at_offset(float2(0.125f, -0.25f) + float2(0.5f)) + uv;
    out.colour.x = _1.x;
    out.colour.y = _1.y;
    float3 _2 = screen;
    _2 = in.screen.interpolate_at_sample(2u);
    out.colour.z = _2.y + screen.x;
    array<float, 2> _3 = layers;
    _3[0] = in.layers_0.interpolate_at_centroid();
    _3[1] = in.layers_1.interpolate_at_centroid();
    out.colour.w = _3[1] + layers[0];
    float _4 = in.held;
    out.gl_FragDepth = _4;
    return out;
}
