#version 310 es

precision highp float;
precision highp int;

layout(constant_id = 0) const int steps = 3;

layout(location = 0) in vec2 uv;

layout(location = 0) out vec4 colour;

layout(set = 1, binding = 0) uniform highp texture2D picture;
layout(set = 1, binding = 1) uniform highp sampler nearest;

layout(push_constant, std430) uniform Paint {
    vec4 tint;
} paint;

layout(location = 1) in float shade;

vec4 look() {
    return texture(sampler2D(picture, nearest), uv);
}

void main() {
    float sum = 0.0;
    for (int i = 0; i < steps; i++) {
        sum += trunc(float(i) + 0.75) * 0.125;
    }
    colour = vec4(look().x * paint.tint.x, shade, sum, gl_FragCoord.z);
}
