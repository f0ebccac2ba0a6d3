#version 450
layout(binding = 0) buffer Data { uint x; } data;
void main() { data.x += 2u; }
