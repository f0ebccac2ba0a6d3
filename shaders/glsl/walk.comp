// snapshot: vulkan1.2 msl3.2 glsl460-vulkan keep-pointers
#version 450
#extension GL_SPIVOT_variable_pointers : require
layout(set = 0, binding = 0) buffer Front { int cells[128]; } front;
layout(set = 0, binding = 1) buffer Back { int cells[128]; } back;
layout(set = 0, binding = 2) uniform Settings { int use_front; } settings;
shared int totals[128];

buffer int* first_cell() { return settings.use_front != 0 ? &front.cells[0] : &back.cells[0]; }

void main() {
    shared int* total = &totals[0];
    for (buffer int* cell = first_cell(); *cell != 0; ++cell, ++total)
        *total = *cell;
}
