#include <metal_stdlib>

using namespace metal;

struct Light {
    packed_float3 position;
    float radius;
    float3 colour;
};

struct Scene {
    array<Light, 4> lights;
    int light_count;
};

static float falloff(float range, float radius) {
    return clamp(1.0f - range / radius, 0.0f, 1.0f);
}

struct main0_in {
    float3 position [[user(locn0)]];
    float3 normal [[user(locn1)]];
    float2 uv [[user(locn2)]];
};

struct main0_out {
    float4 colour [[color(0)]];
};

fragment main0_out main0(
    main0_in in [[stage_in]],
    constant Scene& scene [[buffer(0)]],
    texture2d<float> albedo [[texture(0)]],
    sampler albedo_sampler [[sampler(0)]]
) {
    main0_out out = {};
    float4 surface = albedo.sample(albedo_sampler, in.uv);
    if (surface.w < 0.5f) {
        discard_fragment();
        return out;
    }
    float3 lit = float3(0.0f);
    for (int i = 0; i < scene.light_count; i++) {
        float3 to_light = float3(scene.lights[i].position) - in.position;
        float facing = max(dot(normalize(in.normal), normalize(to_light)), 0.0f);
        lit += scene.lights[i].colour * facing * falloff(length(to_light), scene.lights[i].radius);
    }
    out.colour = float4(surface.xyz * lit, surface.w);
    return out;
}
