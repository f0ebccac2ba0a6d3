#version 450

layout(local_size_x = 64) in;

layout(set = 0, binding = 0, std430) readonly buffer List {
    uint count;
    uint items[];
} source;

layout(set = 0, binding = 1, std430) buffer List_1 {
    uint count;
    uint items[];
} evens;

layout(set = 0, binding = 2, std430) buffer List_2 {
    uint count;
    uint items[];
} odds;

void main() {
    uint number = source.items[gl_GlobalInvocationID.x];
    int _1 = number % 2u == 0u ? 7 : 11;
    uint slot;
    if (_1 + 1 == 8) {
        uint slot_1 = atomicAdd(evens.count, 1u);
        slot = slot_1;
    } else {
        uint slot_1 = atomicAdd(odds.count, 1u);
        slot = slot_1;
    }
    if (_1 + 3 == 10) {
        evens.items[slot] = number;
    } else {
        odds.items[slot] = number;
    }
}
