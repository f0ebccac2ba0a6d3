#version 450

layout(local_size_x = 1) in;

shared uint tally;

layout(set = 0, binding = 0, std430) buffer Data {
    int lowest;
    uint highest;
    uint bits;
    int slot;
    ivec2 pair;
    uint seen[4];
} storage;

void main() {
    if (any(notEqual(gl_WorkGroupID, uvec3(0u)))) {
        return;
    }
    tally = 0u;
    int _1 = atomicMin(storage.lowest, -3);
    uint _2 = atomicMax(storage.highest, 0x80000000u);
    storage.seen[0] = uint(_1) + _2;
    uint _3 = atomicAnd(storage.bits, 13u);
    uint _4 = atomicOr(storage.bits, 16u);
    uint _5 = atomicXor(storage.bits, 5u);
    storage.seen[1] = _3 + _4 + _5;
    int _6 = atomicCompSwap(storage.slot, storage.slot, 7);
    int _7 = atomicExchange(storage.pair.y, 9);
    storage.seen[2] = uint(_6 + _7);
    atomicAdd(tally, 2u);
    storage.seen[3] = tally;
}
