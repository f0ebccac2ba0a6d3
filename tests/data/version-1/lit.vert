#version 450
layout(location = 0) out vec2 uv;
void main() { gl_Position = vec4(uv = vec2(gl_VertexIndex), 0.0, sqrt(double(SIZE + gl_VertexIndex))); }
