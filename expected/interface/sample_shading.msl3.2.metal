#include <metal_stdlib>

using namespace metal;

struct main0_out {
    float4 location0 [[color(0)]];
    int2 samples [[color(1)]];
};

[[early_fragment_tests]]
fragment main0_out main0(
    float4 position [[position]],
    uint sample_id [[sample_id]],
    uint sample_mask [[sample_mask]]
) {
    main0_out out = {};
    float4 gl_FragCoord = float4(floor(position.xy) + get_sample_position(sample_id), position.zw);
    float2 gl_SamplePosition = get_sample_position(sample_id);
    int gl_SampleID = int(sample_id);
    array<int, 1> gl_SampleMaskIn;
    gl_SampleMaskIn[0] = int(sample_mask & (1u << sample_id));
    float2 place = gl_FragCoord.xy;
    float2 offset = gl_SamplePosition;
    out.samples = int2(gl_SampleID, gl_SampleMaskIn[0]);
    out.location0.x = place.x;
    out.location0.y = place.y;
    out.location0.z = offset.x;
    out.location0.w = offset.y;
    return out;
}
