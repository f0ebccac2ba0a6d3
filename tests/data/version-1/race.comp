#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer Last { uint index; } last;
void main() { last.index = gl_LocalInvocationIndex; }
