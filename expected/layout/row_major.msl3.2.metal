#include <metal_stdlib>

using namespace metal;

// An array element whose stride is larger than its size.
template <typename T, int Stride>
struct spv_padded {
    T value;
    char padding[Stride - sizeof(T)];
};

struct Result {
    float2x3 m;
    packed_float3 moved;
    float picked;
};

struct Results {
    Result results[1];
};

struct Params {
    float3x4 affine;
    array<array<spv_padded<float2, 16>, 3>, 2> basis;
    float gain;
};

[[max_total_threads_per_threadgroup(8)]]
kernel void main0(
    constant Params& params [[buffer(0)]],
    device Results& results [[buffer(1)]],
    uint3 gl_WorkGroupID [[threadgroup_position_in_grid]],
    uint3 gl_GlobalInvocationID [[thread_position_in_grid]]
) {
    if (any(gl_WorkGroupID != uint3(0u))) {
        return;
    }
    uint g = gl_GlobalInvocationID.x;
    uint _1 = g & 1u;
    results.results[g].moved = transpose(params.affine) * float4(1.0f, 2.0f, float(g), 1.0f) + float3(params.basis[_1][0].value.y, params.basis[_1][1].value.y, params.basis[_1][2].value.y);
    results.results[g].picked = params.affine[g % 3u][g & 3u] * params.gain;
    results.results[g].m = transpose(transpose(float2x3(float3(params.basis[1][0].value.x, params.basis[1][1].value.x, params.basis[1][2].value.x), float3(params.basis[1][0].value.y, params.basis[1][1].value.y, params.basis[1][2].value.y))));
    uint _2 = g % 3u;
    float2 _3 = float2(results.results[g].m[0][_2], results.results[g].m[1][_2]) + float2(10.0f, 20.0f);
    results.results[g].m[0][_2] = _3.x;
    results.results[g].m[1][_2] = _3.y;
    results.results[g].m[g & 1u].z = -1.0f;
}
