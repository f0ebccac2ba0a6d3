#include <metal_stdlib>

using namespace metal;

struct main0_out {
    float4 color [[color(0)]];
};

fragment main0_out main0(
    uint sample_id [[sample_id]],
    float4 position [[position]]
) {
    main0_out out = {};
    float4 gl_FragCoord = float4(floor(position.xy) + get_sample_position(sample_id), position.zw);
    out.color = gl_FragCoord;
    return out;
}
