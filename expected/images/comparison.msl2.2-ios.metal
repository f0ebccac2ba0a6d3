#include <metal_stdlib>

using namespace metal;

struct main0_in {
    float4 p [[user(locn0)]];
};

struct main0_out {
    float4 sum [[color(0)]];
};

fragment main0_out main0(
    main0_in in [[stage_in]],
    depth2d<float> plane [[texture(0)]],
    sampler plane_sampler [[sampler(0)]],
    depth2d_array<float> planes [[texture(1)]],
    sampler planes_sampler [[sampler(1)]],
    depthcube<float> cube [[texture(2)]],
    sampler cube_sampler [[sampler(2)]],
    depthcube_array<float> cubes [[texture(3)]],
    sampler cubes_sampler [[sampler(3)]]
) {
    main0_out out = {};
    float3 _1 = in.p.xyz;
    float3 _2 = in.p.xyz;
    out.sum.x = plane.sample_compare(plane_sampler, _1.xy, _1.z) + plane.sample_compare(plane_sampler, _2.xy, _2.z, level(0.0f));
    out.sum.y = plane.sample_compare(plane_sampler, float4(in.p.x, in.p.y, in.p.w, in.p.w).xy / float2(in.p.w), in.p.z / in.p.w, int2(1, 2));
    out.sum.z = planes.sample_compare(planes_sampler, in.p.xy, uint(rint(max(in.p.z, 0.0f))), in.p.w, gradient2d(in.p.xy, in.p.zw)) + cube.sample_compare(cube_sampler, in.p.xyz, in.p.w, bias(0.5f));
    out.sum.w = cubes.sample_compare(cubes_sampler, in.p.xyz, uint(rint(max(in.p.w, 0.0f))), 0.25f);
    out.sum += plane.gather_compare(plane_sampler, in.p.xy, in.p.z);
    float3 _3 = in.p.xyz;
    out.sum += planes.gather_compare(planes_sampler, _3.xy, uint(rint(max(_3.z, 0.0f))), in.p.w, int2(1, 2));
    out.sum += cubes.gather_compare(cubes_sampler, in.p.xyz, uint(rint(max(in.p.w, 0.0f))), 0.25f);
    return out;
}
