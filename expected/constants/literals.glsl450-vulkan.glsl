#version 450

layout(local_size_x = 1) in;

layout(set = 0, binding = 0, std430) buffer Data {
    int index;
    int lowest;
    uint highest;
    vec4 floats;
    float picked;
} storage;

void main() {
    float[3] indexable = float[3](0.1, 1e-30, 16777216.0);
    storage.lowest = (-2147483647 - 1);
    storage.highest = 0xffffffffu;
    storage.floats = vec4(uintBitsToFloat(0x7f800000u), uintBitsToFloat(0xff800000u), -0.0, 3.4028235e38);
    storage.picked = indexable[uint(storage.index) % 3u];
}
