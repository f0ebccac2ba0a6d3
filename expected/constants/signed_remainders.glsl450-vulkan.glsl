#version 450

layout(local_size_x = 1) in;

layout(constant_id = 0) const int debt = -7;
const int derived = debt - 3 * (debt / 3);
const int derived_1 = debt % 3;

layout(set = 0, binding = 0, std430) buffer Data {
    ivec4 m0;
} storage;

void main() {
    int _1 = int(uint(abs(debt)) % uint(abs(3)));
    storage.m0 = ivec4(debt < 0 ? -_1 : _1, debt % 3, derived, derived_1);
}
