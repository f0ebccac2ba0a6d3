#include <metal_stdlib>

using namespace metal;

struct Group {
    float held;
    float straight;
};

struct main0_in {
    float2 plain [[user(locn0)]];
    float beside [[user(locn0_2)]];
    int index [[user(locn1), flat]];
    float screen [[user(locn2), center_no_perspective]];
    float inside [[user(locn3), centroid_perspective]];
    float per_sample [[user(locn4), sample_perspective]];
    float screen_inside [[user(locn5), centroid_no_perspective]];
    float screen_sample [[user(locn6), sample_no_perspective]];
    float pair_0 [[user(locn7), flat]];
    float pair_1 [[user(locn8), flat]];
    float group_held [[user(locn9), flat]];
    float group_straight [[user(locn10), center_no_perspective]];
};

struct main0_out {
    float4 colour [[color(0)]];
};

fragment main0_out main0(main0_in in [[stage_in]]) {
    main0_out out = {};
    array<float, 2> pair;
    pair[0] = in.pair_0;
    pair[1] = in.pair_1;
    Group group;
    group.held = in.group_held;
    group.straight = in.group_straight;
    out.colour = float4(in.plain.x + in.beside, in.screen + in.inside + in.per_sample, in.screen_inside + in.screen_sample, pair[in.index] + group.held + group.straight);
    return out;
}
