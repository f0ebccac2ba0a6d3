#include <metal_stdlib>

using namespace metal;

struct main0_in {
    float clip0 [[user(clip0)]];
    float clip1 [[user(clip1)]];
};

struct main0_out {
    float4 colour [[color(0)]];
    float4 weight [[color(0), index(1)]];
    float gl_FragDepth [[depth(greater)]];
    uint sample_mask [[sample_mask]];
};

fragment main0_out main0(
    main0_in in [[stage_in]],
    float4 gl_FragCoord [[position]],
    float2 gl_PointCoord [[point_coord]],
    bool gl_FrontFacing [[front_facing]],
    uint sample_mask [[sample_mask]]
) {
    main0_out out = {};
    array<float, 2> gl_ClipDistance;
    gl_ClipDistance[0] = in.clip0;
    gl_ClipDistance[1] = in.clip1;
    array<int, 1> gl_SampleMaskIn;
    gl_SampleMaskIn[0] = int(sample_mask);
    out.colour = float4(gl_FragCoord.xy, gl_PointCoord);
    float _1 = gl_FrontFacing ? gl_ClipDistance[1] : 0.0f;
    out.weight = float4(_1);
    out.gl_FragDepth = gl_FragCoord.z + 0.25f;
    array<int, 1> gl_SampleMask;
    gl_SampleMask[0] = gl_SampleMaskIn[0] & 5;
    out.sample_mask = uint(gl_SampleMask[0]);
    return out;
}
