#include <metal_stdlib>

using namespace metal;

struct LooseUniforms {
    float time;
    float3 material_tint;
};

struct main0_in {
    float2 uv [[user(locn0)]];
};

struct main0_out {
    float4 FragColor [[color(0)]];
};

fragment main0_out main0(
    main0_in in [[stage_in]],
    constant LooseUniforms& looseuniforms [[buffer(0)]],
    texture2d<float> material_map [[texture(0)]],
    sampler material_map_sampler [[sampler(0)]]
) {
    main0_out out = {};
    float4 texel = material_map.sample(material_map_sampler, in.uv + float2(looseuniforms.time));
    if (texel.w < 0.5f) {
        discard_fragment();
        return out;
    }
    out.FragColor = float4(texel.xyz * looseuniforms.material_tint, 1.0f);
    return out;
}
