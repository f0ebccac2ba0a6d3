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
    texture1d<float> line [[texture(0)]],
    sampler line_sampler [[sampler(0)]],
    texture1d_array<float> lines [[texture(1)]],
    sampler lines_sampler [[sampler(1)]],
    texture2d<float> plane [[texture(2)]],
    sampler plane_sampler [[sampler(2)]],
    texture2d_array<int> planes [[texture(3)]],
    sampler planes_sampler [[sampler(3)]],
    texture3d<float> volume [[texture(4)]],
    sampler volume_sampler [[sampler(4)]],
    texturecube<float> cube [[texture(5)]],
    sampler cube_sampler [[sampler(5)]],
    texturecube_array<float> cubes [[texture(6)]],
    sampler cubes_sampler [[sampler(6)]]
) {
    main0_out out = {};
    out.sum = line.sample(line_sampler, in.p.x);
    float2 _1 = in.p.xy;
    out.sum += lines.sample(lines_sampler, _1.x + float(2) / float(lines.get_width()), uint(rint(max(_1.y, 0.0f))));
    out.sum += plane.sample(plane_sampler, in.p.xy, bias(0.5f));
    out.sum += plane.sample(plane_sampler, float4(in.p.x, in.p.y, in.p.w, in.p.w).xy / float2(in.p.w));
    float3 _2 = in.p.xyz;
    out.sum += plane.sample(plane_sampler, _2.xy / float2(_2.z), level(2.0f), int2(1, -1));
    out.sum += plane.sample(plane_sampler, in.p.xy, gradient2d(in.p.zw, in.p.wz), int2(3, 4));
    out.sum += plane.sample(plane_sampler, in.p.xy, min_lod_clamp(1.5f));
    float3 _3 = in.p.xyz;
    out.sum += float4(planes.sample(planes_sampler, _3.xy, uint(rint(max(_3.z, 0.0f))), int2(1, 2)));
    out.sum += volume.sample(volume_sampler, in.p.xyz / float3(in.p.w), gradient3d(in.p.xyz, in.p.zyx));
    out.sum += cube.sample(cube_sampler, in.p.xyz, gradientcube(in.p.yzw, in.p.wzy));
    out.sum += cubes.sample(cubes_sampler, in.p.xyz, uint(rint(max(in.p.w, 0.0f))), level(3.0f));
    return out;
}
