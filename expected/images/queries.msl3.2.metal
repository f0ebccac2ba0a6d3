#include <metal_stdlib>

using namespace metal;

struct main0_in {
    float3 p [[user(locn0)]];
};

struct main0_out {
    int3 sum [[color(0)]];
    float2 level [[color(1)]];
};

fragment main0_out main0(
    main0_in in [[stage_in]],
    texture1d_array<float> lines [[texture(0)]],
    texture2d<float> plane [[texture(1)]],
    sampler plane_sampler [[sampler(0)]],
    texture3d<float> volume [[texture(2)]],
    texturecube_array<float> cubes [[texture(3)]],
    sampler cubes_sampler [[sampler(1)]],
    texture2d_ms<float> samples [[texture(4)]],
    texture_buffer<float> texels [[texture(5)]],
    texture2d_array<float, access::write> planes [[texture(6)]]
) {
    main0_out out = {};
    out.sum = int3(uint3(volume.get_width(1u), volume.get_height(1u), volume.get_depth(1u)) + uint3(cubes.get_width(2u), cubes.get_height(2u), cubes.get_array_size()) + uint3(planes.get_width(), planes.get_height(), planes.get_array_size()));
    int2 _1 = int2(uint2(out.sum.xy) + (uint2(lines.get_width(), lines.get_array_size()) + uint2(plane.get_width(3u), plane.get_height(3u)) + uint2(samples.get_width(), samples.get_height())));
    out.sum.x = _1.x;
    out.sum.y = _1.y;
    out.sum.z = int(uint(out.sum.z) + (texels.get_width() + plane.get_num_mip_levels() + samples.get_num_samples()));
    float2 _2 = in.p.xy;
    out.level = float2(plane.calculate_clamped_lod(plane_sampler, _2), plane.calculate_unclamped_lod(plane_sampler, _2)) + float2(cubes.calculate_clamped_lod(cubes_sampler, in.p), cubes.calculate_unclamped_lod(cubes_sampler, in.p));
    return out;
}
