#include <metal_stdlib>

using namespace metal;

struct Marks {
    uint count;
    uint marks[1];
};

static float tested(float limit, float alpha, thread bool& is_discarded) {
    if (alpha < limit) {
        discard_fragment();
        is_discarded = true;
        return 0.0f;
    }
    return alpha - limit;
}

struct main0_in {
    float alpha [[user(locn0)]];
};

struct main0_out {
    float4 colour [[color(0)]];
};

fragment main0_out main0(
    main0_in in [[stage_in]],
    device Marks& marks [[buffer(0)]]
) {
    main0_out out = {};
    bool is_discarded = false;
    for (int i = 0; i < 4; i++) {
        float _1 = tested(float(i), in.alpha, is_discarded);
        if (is_discarded) {
            return out;
        }
        marks.marks[i] = uint(_1);
    }
    atomic_fetch_add_explicit((device atomic_uint*)&marks.count, 1u, memory_order_relaxed);
    out.colour = float4(in.alpha);
    return out;
}
