#version 450
#extension GL_ARB_shader_draw_parameters : require

layout(location = 0) in vec3 position;
layout(location = 0, component = 3) in float size;

layout(location = 0) out vec2 plain;

layout(location = 1) in mat2 turn;

layout(location = 0, component = 2) out float beside;
layout(location = 1) flat out int index;
layout(location = 7) out float pair[2];

out gl_PerVertex {
    invariant vec4 gl_Position;
    float gl_PointSize;
    float gl_ClipDistance[2];
};

void main() {
    gl_Position = vec4(position, 1.0);
    gl_PointSize = size;
    gl_ClipDistance[0] = position.x;
    gl_ClipDistance[1] = -position.y;
    plain = turn * position.xy;
    beside = size;
    index = gl_VertexIndex - gl_BaseVertexARB + gl_InstanceIndex - gl_BaseInstanceARB;
    pair = float[2](1.0, size);
}
