#include <metal_stdlib>

using namespace metal;

struct main0_in {
    float3 p [[user(locn0)]];
    int3 at [[user(locn1), flat]];
};

struct main0_out {
    float4 sum [[color(0)]];
};

fragment main0_out main0(
    main0_in in [[stage_in]],
    texture2d<float> plane [[texture(0)]],
    sampler plane_sampler [[sampler(0)]],
    texture2d_array<float> planes [[texture(1)]],
    sampler planes_sampler [[sampler(1)]],
    texturecube<float> cube [[texture(2)]],
    sampler cube_sampler [[sampler(2)]],
    texture1d_array<float> lines [[texture(3)]],
    texture3d<float> volume [[texture(4)]],
    texture2d_ms_array<float> samples [[texture(5)]],
    texture_buffer<uint> texels [[texture(6)]]
) {
    main0_out out = {};
    out.sum = plane.gather(plane_sampler, in.p.xy);
    out.sum += cube.gather(cube_sampler, in.p, component::w);
    out.sum += planes.gather(planes_sampler, in.p.xy + float2(in.at.xy) / float2(float(planes.get_width()), float(planes.get_height())), uint(rint(max(in.p.z, 0.0f))), int2(0), component::y);
    float2 _1 = in.p.xy;
    out.sum += float4(plane.gather(plane_sampler, _1, int2(1, 2), component::z).w, plane.gather(plane_sampler, _1, int2(3, 4), component::z).w, plane.gather(plane_sampler, _1, int2(5, 6), component::z).w, plane.gather(plane_sampler, _1, int2(-7, -8), component::z).w);
    int2 _2 = in.at.xy;
    out.sum += lines.read(uint(_2.x), uint(_2.y));
    out.sum += planes.read(uint2(in.at.xy) + uint2(0xffffffffu, 1u), uint(in.at.z), 2u);
    out.sum += volume.read(uint3(in.at), uint(in.at.z));
    out.sum += samples.read(uint2(in.at.xy), uint(in.at.z), 3u);
    out.sum += float4(texels.read(uint(in.at.x)));
    return out;
}
