#version 120

mat2 spv_inverse(mat2 a) {
    return mat2(a[1].y, -a[0].y, -a[1].x, a[0].x) / (a[0].x * a[1].y - a[1].x * a[0].y);
}

varying vec2 varying0;

attribute vec2 position;

struct Camera {
    mat4 view;
};

uniform Camera camera_vert;

varying float varying1;

void main() {
    varying0 = position * 0.5 + vec2(0.5);
    varying1 = spv_inverse(mat2(camera_vert.view[0].xy, camera_vert.view[1].xy))[0].x;
    gl_Position = camera_vert.view * vec4(position, 0.25, 1.0);
}
