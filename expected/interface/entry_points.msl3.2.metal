#include <metal_stdlib>

using namespace metal;

struct Frame {
    float4 tint;
};

static float4 scaled(constant Frame& frame, thread float& scale) {
    return frame.tint * scale;
}

struct main0_out {
    float4 position [[position]];
};

vertex main0_out main0(constant Frame& frame [[buffer(0)]]) {
    main0_out out = {};
    float scale = 1.0f;
    out.position = scaled(frame, scale);
    return out;
}

static float4 scaled_1(constant Frame& frame, thread float& scale) {
    return frame.tint * scale;
}

struct main0_1_out {
    float4 colour [[color(0)]];
};

fragment main0_1_out main0_1(constant Frame& frame [[buffer(0)]]) {
    main0_1_out out = {};
    float scale = 1.0f;
    scale = 0.5f;
    out.colour = scaled_1(frame, scale);
    return out;
}
