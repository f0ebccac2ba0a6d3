#include <metal_stdlib>

using namespace metal;

struct core_Slice_u32 {
    uint m0[1];
};

[[max_total_threads_per_threadgroup(8)]]
kernel void main0(
    const device core_Slice_u32& sampler_1 [[buffer(0)]],
    device core_Slice_u32& uint3_1 [[buffer(1)]],
    uint3 gl_Position [[thread_position_in_grid]]
) {
    if (any(gl_Position >= uint3(8u, 1u, 1u))) {
        return;
    }
    uint _1 = gl_Position.x * 8u;
    uint _2 = _1 + 1u;
    float float2_1 = float(sampler_1.m0[_1]);
    uint vec2 = sampler_1.m0[_2];
    uint vec2_1 = 5u;
    float2 _3 = float2(float2_1, 2.0f);
    uint3_1.m0[_1] = uint(dot(_3, _3));
    uint3_1.m0[_2] = vec2 + vec2_1;
}
