#version 100

precision highp float;
precision highp int;

#ifndef SPIVOT_CONSTANT_0
#define SPIVOT_CONSTANT_0 3
#endif

float spv_trunc(float a) {
    return a < 0.0 ? ceil(a) : floor(a);
}

const int steps = SPIVOT_CONSTANT_0;

varying vec2 varying0;

struct Paint {
    vec4 tint;
};

uniform Paint paint_frag;

varying float varying1;

uniform highp sampler2D picture_nearest_frag;

vec4 look() {
    return texture2D(picture_nearest_frag, varying0);
}

void main() {
    float sum = 0.0;
    for (int i = 0; i < steps; i++) {
        sum += spv_trunc(float(i) + 0.75) * 0.125;
    }
    float widened = gl_FragCoord.z;
    gl_FragData[0] = vec4(look().x * paint_frag.tint.x, varying1, sum, widened);
}
