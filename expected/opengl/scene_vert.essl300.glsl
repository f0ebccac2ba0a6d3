#version 300 es

precision highp float;
precision highp int;

out vec2 varying0;

layout(location = 0) in vec2 position;

layout(std140) uniform Camera_vert {
    mat4 view;
} camera;

out float varying1;

void main() {
    varying0 = position * 0.5 + vec2(0.5);
    varying1 = inverse(mat2(camera.view[0].xy, camera.view[1].xy))[0].x;
    gl_Position = camera.view * vec4(position, 0.25, 1.0);
}
