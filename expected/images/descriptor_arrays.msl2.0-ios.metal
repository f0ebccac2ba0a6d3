#include <metal_stdlib>

using namespace metal;

struct BufferSizes {
    uint bytes[1];
};

struct Push {
    int material;
};

struct Table {
    float header;
    float4 rows[1];
};

struct Material {
    float4 tint;
};

static float4 centre(texture2d<float> map, sampler map_sampler) {
    return map.sample(map_sampler, float2(0.5f));
}

struct main0_in {
    int index [[user(locn0), flat]];
};

struct main0_out {
    float4 colour [[color(0)]];
};

fragment main0_out main0(
    main0_in in [[stage_in]],
    array<texture2d<float>, 3> maps [[texture(0)]],
    array<sampler, 3> maps_sampler [[sampler(0)]],
    constant Material& materials_0 [[buffer(0)]],
    constant Material& materials_1 [[buffer(1)]],
    device Table& tables_0 [[buffer(2)]],
    device Table& tables_1 [[buffer(3)]],
    constant Push& push [[buffer(4)]],
    constant BufferSizes& buffer_sizes [[buffer(25)]]
) {
    main0_out out = {};
    array<device Table*, 2> tables = array<device Table*, 2>{&tables_0, &tables_1};
    array<constant Material*, 2> materials = array<constant Material*, 2>{&materials_0, &materials_1};
    out.colour = maps[in.index].sample(maps_sampler[in.index], float2(0.0f)) + centre(maps[2], maps_sampler[2]);
    out.colour *= materials[push.material]->tint;
    out.colour += tables[in.index]->rows[(max(buffer_sizes.bytes[3], 16u) - 16u) / 16u - 1u];
    return out;
}
