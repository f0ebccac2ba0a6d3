#version 450

layout(local_size_x = 8) in;

layout(set = 0, binding = 0, std430) readonly buffer Block {
    uint m0[];
} storage;

layout(set = 0, binding = 2, std430) buffer Block_1 {
    uint m0[];
} storage_1;

layout(set = 0, binding = 3, std430) buffer Block_2 {
    uint m0[];
} storage_2;

layout(set = 0, binding = 1, std430) buffer Block_3 {
    uint m0[];
} storage_3;

void main() {
    if (any(greaterThanEqual(gl_GlobalInvocationID, uvec3(8u, 1u, 1u)))) {
        return;
    }
    uint _1 = gl_GlobalInvocationID.x * 8u;
    uint _2 = _1 + 1u;
    uint _3 = storage.m0[_1];
    int _4 = int(_1);
    int _5 = 11;
    int _6 = int(_2);
    uint _7 = 0u;
    int _8 = 8;
    while (_7 < _3) {
        int _9 = _8;
        int _10 = _4;
        uint _11 = _9 == 8 ? storage_1.m0[_10] : storage_2.m0[_10];
        uint _12 = _7 + 1u;
        uint _13 = _11 * 3u + _12;
        if (_5 == 8) {
            storage_1.m0[_6] = _13;
        } else {
            storage_2.m0[_6] = _13;
        }
        _8 = _5;
        _4 = _6;
        _5 = _9;
        _6 = _10;
        _7 = _12;
    }
    uint _14 = _8 == 8 ? storage_1.m0[_4] : storage_2.m0[_4];
    uint _15 = _5 == 8 ? storage_1.m0[_6] : storage_2.m0[_6];
    storage_3.m0[_1] = _14;
    storage_3.m0[_2] = _15;
}
