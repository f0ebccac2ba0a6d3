#version 460
#extension GL_SPIVOT_variable_pointers : require

layout(local_size_x = 1) in;

layout(set = 0, binding = 0, std430) buffer Front {
    int cells[128];
} front;

layout(set = 0, binding = 1, std430) buffer Back {
    int cells[128];
} back;

layout(set = 0, binding = 2, std140) uniform Settings {
    int use_front;
} settings;

shared int totals[128];

buffer int* first_cell() {
    return settings.use_front != 0 ? &front.cells[0] : &back.cells[0];
}

void main() {
    buffer int* cell = first_cell();
    buffer int* cell_1 = cell;
    shared int* total = &totals[0];
    while (*cell_1 != 0) {
        *total = *cell_1;
        buffer int* cell_2 = cell_1 + 1;
        shared int* total_1 = total + 1;
        cell_1 = cell_2;
        total = total_1;
    }
}
