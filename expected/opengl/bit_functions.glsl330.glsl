#version 330

int spv_bitCount(uint a) {
    uint x = uint(a);
    x -= (x >> 1) & 0x55555555u;
    x = (x & 0x33333333u) + ((x >> 2) & 0x33333333u);
    return int((((x + (x >> 4)) & 0x0F0F0F0Fu) * 0x01010101u) >> 24);
}

int spv_findLSB(uint a) {
    uint x = uint(a) & (0u - uint(a));
    int found = x == 0u ? -1 : 0;
    for (int width = 16; width > 0; width /= 2) {
        if ((x >> width) != 0u) {
            x >>= width;
            found += width;
        }
    }
    return int(found);
}

uint spv_findMSB(uint a) {
    uint x = uint(a < uint(0) ? ~a : a);
    int found = x == 0u ? -1 : 0;
    for (int width = 16; width > 0; width /= 2) {
        if ((x >> width) != 0u) {
            x >>= width;
            found += width;
        }
    }
    return uint(found);
}

int spv_findMSB(int a) {
    uint x = uint(a < int(0) ? ~a : a);
    int found = x == 0u ? -1 : 0;
    for (int width = 16; width > 0; width /= 2) {
        if ((x >> width) != 0u) {
            x >>= width;
            found += width;
        }
    }
    return int(found);
}

uint spv_bitfieldReverse(uint a) {
    uint x = uint(a);
    x = ((x >> 1) & 0x55555555u) | ((x & 0x55555555u) << 1);
    x = ((x >> 2) & 0x33333333u) | ((x & 0x33333333u) << 2);
    x = ((x >> 4) & 0x0F0F0F0Fu) | ((x & 0x0F0F0F0Fu) << 4);
    x = ((x >> 8) & 0x00FF00FFu) | ((x & 0x00FF00FFu) << 8);
    return uint((x >> 16) | (x << 16));
}

uint spv_bitfieldExtract(uint a, int b, int c) {
    return int(c) == 0 ? uint(0) : (a << (32 - int(b) - int(c))) >> (32 - int(c));
}

int spv_bitfieldExtract(int a, int b, int c) {
    return int(c) == 0 ? int(0) : (a << (32 - int(b) - int(c))) >> (32 - int(c));
}

ivec2 spv_bitfieldExtract(ivec2 a, int b, int c) {
    return ivec2(spv_bitfieldExtract(a.x, b, c), spv_bitfieldExtract(a.y, b, c));
}

uint spv_bitfieldInsert(uint a, uint b, int c, int d) {
    uint mask = int(d) == 0 ? 0u : (0xFFFFFFFFu >> (32 - int(d))) << c;
    return uint((uint(a) & ~mask) | ((uint(b) << c) & mask));
}

uint spv_packUnorm4x8(vec4 a) {
    uvec4 x = uvec4(round(clamp(a, 0.0, 1.0) * 255.0));
    return uint(x.x | (x.y << 8) | (x.z << 16) | (x.w << 24));
}

uint spv_packSnorm4x8(vec4 a) {
    ivec4 x = ivec4(round(clamp(a, -1.0, 1.0) * 127.0)) & 255;
    return uint(x.x | (x.y << 8) | (x.z << 16) | (x.w << 24));
}

uint spv_packUnorm2x16(vec2 a) {
    uvec2 x = uvec2(round(clamp(a, 0.0, 1.0) * 65535.0));
    return uint(x.x | (x.y << 16));
}

uint spv_packSnorm2x16(vec2 a) {
    ivec2 x = ivec2(round(clamp(a, -1.0, 1.0) * 32767.0)) & 65535;
    return uint(x.x | (x.y << 16));
}

float spv_ldexp(float a, int b) {
    int whole = clamp(int(b), -252, 254);
    int part = whole >> 1;
    return a * intBitsToFloat((part + 127) << 23) * intBitsToFloat((whole - part + 127) << 23);
}

uint spv_packHalf2x16(vec2 a) {
    uint word = 0u;
    for (int i = 0; i < 2; i++) {
        uint bits = floatBitsToUint(a[i]);
        uint size = bits & 0x7FFFFFFFu;
        uint small = (size - 0x38000000u + 0xFFFu + ((size >> 13) & 1u)) >> 13;
        small = size < 0x38800000u ? uint(roundEven(abs(a[i]) * 16777216.0)) : min(small, 0x7C00u);
        word |= ((size > 0x7F800000u ? 0x7E00u : small) | ((bits >> 16) & 0x8000u)) << (16 * i);
    }
    return uint(word);
}

vec2 spv_unpackHalf2x16(uint a) {
    vec2 pair;
    for (int i = 0; i < 2; i++) {
        uint bits = uint(a) >> (16 * i);
        uint size = bits & 0x7FFFu;
        uint wide = (size << 13) + (size >= 0x7C00u ? 0x70000000u : 0x38000000u);
        wide = size < 0x400u ? floatBitsToUint(float(size) / 16777216.0) : wide;
        pair[i] = uintBitsToFloat(wide | ((bits & 0x8000u) << 16));
    }
    return pair;
}

vec4 spv_unpackUnorm4x8(uint a) {
    return vec4((uvec4(a) >> uvec4(0, 8, 16, 24)) & 255u) / 255.0;
}

vec4 spv_unpackSnorm4x8(uint a) {
    return max(vec4((ivec4(a) << ivec4(24, 16, 8, 0)) >> 24) / 127.0, -1.0);
}

vec2 spv_unpackUnorm2x16(uint a) {
    return vec2((uvec2(a) >> uvec2(0, 16)) & 65535u) / 65535.0;
}

vec2 spv_unpackSnorm2x16(uint a) {
    return max(vec2((ivec2(a) << ivec2(16, 0)) >> 16) / 32767.0, -1.0);
}

uint spv_select(bool a, uint b, uint c) {
    return a ? b : c;
}

uvec2 spv_select(bvec2 a, uvec2 b, uvec2 c) {
    return uvec2(spv_select(a.x, b.x, c.x), spv_select(a.y, b.y, c.y));
}

layout(location = 0) out vec4 colour;

uint bits(vec2 v) {
    return (floatBitsToUint(v.x) >> 8) ^ floatBitsToUint(v.y);
}

uint row(int which, int n, uint u, vec4 x) {
    switch (which) {
        case 0: {
            return uint(spv_bitCount(u) | ((spv_findLSB(u) << 8) & 65280) | ((int(spv_findMSB(u)) << 16) & 16711680) | (spv_findMSB(int(u)) << 24));
        }
        case 1: {
            return spv_bitfieldReverse(u);
        }
        case 2: {
            return spv_bitfieldExtract(u, n, n);
        }
        case 3: {
            return uint(spv_bitfieldExtract(ivec2(int(u)), 32 - 2 * n, 2 * n).y);
        }
        case 4: {
            return spv_bitfieldInsert(u, ~u >> 3, n, n);
        }
        case 5: {
            return spv_packUnorm4x8(x);
        }
        case 6: {
            return spv_packSnorm4x8(x);
        }
        case 7: {
            return spv_packUnorm2x16(x.xy);
        }
        case 8: {
            return spv_packSnorm2x16(x.zw);
        }
        case 9: {
            return spv_packHalf2x16(vec2(spv_ldexp(x.x, 2 * n - 22), spv_ldexp(-1.5, n + 2)));
        }
        case 10: {
            return bits(spv_unpackHalf2x16(u & 0xbfff83ffu));
        }
        case 11: {
            return spv_packUnorm4x8(spv_unpackUnorm4x8(u));
        }
        case 12: {
            return spv_packSnorm4x8(spv_unpackSnorm4x8(u));
        }
        case 13: {
            return spv_packUnorm2x16(spv_unpackUnorm2x16(u));
        }
        case 14: {
            return spv_packSnorm2x16(spv_unpackSnorm2x16(u));
        }
        default: {
            return spv_select(bvec2((n & 1) != 0, (n & 2) != 0), uvec2(uint(n)), uvec2(u)).y;
        }
    }
    return 0u;
}

void main() {
    int n = int(gl_FragCoord.x);
    uint word = row(int(gl_FragCoord.y), n, (uint(n) * 2654435769u) >> (n & 5), vec4(0.1875, -0.3125, 0.09375, 0.75) * float(n - 7));
    colour = vec4((uvec4(word) >> uvec4(0u, 8u, 16u, 24u)) & uvec4(255u)) / vec4(255.0);
}
