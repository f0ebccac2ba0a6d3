#version 450

layout(local_size_x = 8) in;

struct Result {
    mat3x2 m;
    vec3 moved;
    float picked;
};

layout(set = 0, binding = 1, std430) buffer Results {
    layout(row_major) Result results[];
} storage;

layout(set = 0, binding = 0, std140) uniform Params {
    layout(row_major) mat4x3 affine;
    layout(row_major) mat2x3 basis[2];
    float gain;
} params;

void main() {
    if (any(notEqual(gl_WorkGroupID, uvec3(0u)))) {
        return;
    }
    uint g = gl_GlobalInvocationID.x;
    storage.results[g].moved = params.affine * vec4(1.0, 2.0, float(g), 1.0) + params.basis[g & 1u][1];
    storage.results[g].picked = params.affine[g & 3u][g % 3u] * params.gain;
    storage.results[g].m = transpose(params.basis[1]);
    uint _1 = g % 3u;
    storage.results[g].m[_1] += vec2(10.0, 20.0);
    storage.results[g].m[2][g & 1u] = -1.0;
}
