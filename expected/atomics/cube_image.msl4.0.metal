#include <metal_stdlib>

using namespace metal;

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(
    texturecube<uint, access::read_write> counts [[texture(0)]],
    uint3 gl_GlobalInvocationID [[thread_position_in_grid]]
) {
    int3 _1 = int3(gl_GlobalInvocationID);
    counts.atomic_fetch_add(uint2(_1.xy), uint(_1.z), uint4(1u));
}
