#include <metal_stdlib>

using namespace metal;

struct Marks {
    uint count;
    uint marks[1];
};

struct main0_in {
    float alpha [[user(locn0)]];
};

struct main0_out {
    float4 colour [[color(0)]];
};

fragment main0_out main0(
    main0_in in [[stage_in]],
    device Marks& marks [[buffer(0)]],
    texture2d<float, access::write> picture [[texture(0)]]
) {
    main0_out out = {};
    bool is_demoted = false;
    bool was_helper = is_demoted || simd_is_helper_thread();
    if (in.alpha < 0.5f) {
        discard_fragment();
        is_demoted = true;
    }
    uint _1 = !is_demoted ? atomic_fetch_add_explicit((device atomic_uint*)&marks.count, 1u, memory_order_relaxed) : 0u;
    if (!is_demoted) {
        marks.marks[_1] = 1u;
    }
    float4 _2 = float4(in.alpha);
    if (!is_demoted) {
        picture.write(_2, uint2(0u));
    }
    out.colour = float4(dfdx(in.alpha), fwidth(in.alpha), was_helper ? 1.0f : 0.0f, is_demoted || simd_is_helper_thread() ? 1.0f : 0.0f);
    return out;
}
