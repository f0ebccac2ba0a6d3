#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer Cells { uint factor; uint sums[]; } cells;
layout(binding = 1, r32ui) readonly uniform uimage2D ramp;
void main() {
    uint i = gl_LocalInvocationIndex;
    cells.sums[i] += cells.factor * imageLoad(ramp, ivec2(i, 0)).x;
}
