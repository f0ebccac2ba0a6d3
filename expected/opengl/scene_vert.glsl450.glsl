#version 450

layout(location = 0) out vec2 texture_coordinate;

layout(location = 0) in vec2 position;

layout(binding = 0, std140) uniform Camera_vert {
    mat4 view;
} camera;

layout(location = 1) out float extra_shade;

void main() {
    texture_coordinate = position * 0.5 + vec2(0.5);
    extra_shade = inverse(mat2(camera.view[0].xy, camera.view[1].xy))[0].x;
    gl_Position = camera.view * vec4(position, 0.25, 1.0);
}
