#version 300 es

precision highp float;
precision highp int;

#ifndef SPIVOT_CONSTANT_0
#define SPIVOT_CONSTANT_0 3
#endif

const int steps = SPIVOT_CONSTANT_0;

in vec2 varying0;

layout(location = 0) out vec4 colour;

struct Paint {
    vec4 tint;
};

uniform Paint paint_frag;

in float varying1;

uniform highp sampler2D picture_nearest_frag;

vec4 look() {
    return texture(picture_nearest_frag, varying0);
}

void main() {
    float sum = 0.0;
    for (int i = 0; i < steps; i++) {
        sum += trunc(float(i) + 0.75) * 0.125;
    }
    colour = vec4(look().x * paint_frag.tint.x, varying1, sum, gl_FragCoord.z);
}
