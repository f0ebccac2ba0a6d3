#version 450

layout(local_size_x = 8) in;

struct device {
    uint constant;
    uint thread;
    uint thread0;
};

layout(set = 0, binding = 0, std430) readonly buffer kernel {
    device operator[];
} storage;

layout(set = 0, binding = 1, std430) buffer metal {
    uint threadgroup[];
} storage_1;

uint delete(uint new, uint auto) {
    return new * 8u + auto;
}

void main() {
    if (any(notEqual(gl_WorkGroupID, uvec3(0u)))) {
        return;
    }
    uint g = gl_GlobalInvocationID.x;
    uint and = storage.operator[g].constant;
    uint xor = storage.operator[g].thread;
    uint NAN = storage.operator[g].thread0;
    uint uint2 = delete(and, xor);
    uint as_type = floatBitsToUint(float(NAN)) >> 23;
    uint nullptr = floatBitsToUint(float(uint2)) >> 23;
    uvec2 pair = uvec2(as_type, nullptr);
    storage_1.threadgroup[g] = pair.x * 1000u + pair.y + uint2 * 1000000u;
}
