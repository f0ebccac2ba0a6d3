#include <metal_stdlib>

using namespace metal;

struct main0_out {
    uint render_target_array_index [[render_target_array_index]];
    float4 position [[position]];
};

vertex main0_out main0(uint instance_id [[instance_id]]) {
    main0_out out = {};
    int gl_InstanceIndex = int(instance_id);
    int gl_Layer = gl_InstanceIndex;
    out.render_target_array_index = uint(gl_Layer);
    return out;
}
