#include <metal_stdlib>

using namespace metal;

struct Settings {
    int use_front;
};

struct Back {
    array<int, 128> cells;
};

struct Front {
    array<int, 128> cells;
};

static device int* first_cell(device Front& front, device Back& back, constant Settings& settings) {
    return settings.use_front != 0 ? &front.cells[0] : &back.cells[0];
}

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(
    device Front& front [[buffer(0)]],
    device Back& back [[buffer(1)]],
    constant Settings& settings [[buffer(2)]]
) {
    threadgroup array<int, 128> totals;
    device int* cell = first_cell(front, back, settings);
    device int* cell_1 = cell;
    threadgroup int* total = &totals[0];
    while (*cell_1 != 0) {
        *total = *cell_1;
        device int* cell_2 = cell_1 + 1;
        threadgroup int* total_1 = total + 1;
        cell_1 = cell_2;
        total = total_1;
    }
}
