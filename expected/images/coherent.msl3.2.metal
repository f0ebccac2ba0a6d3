#include <metal_stdlib>

using namespace metal;

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(
    texture2d<float, access::read_write, memory_coherence_device> shared_heights [[texture(0)]],
    texture2d<float, access::read, memory_coherence_device> heights [[texture(1)]],
    texture2d<float> weights [[texture(2)]],
    uint3 gl_GlobalInvocationID [[thread_position_in_grid]]
) {
    int2 at = int2(gl_GlobalInvocationID.xy);
    shared_heights.write(shared_heights.read(uint2(at.yx)) + heights.read(uint2(at)) * weights.read(uint2(at), 0u), uint2(at));
    shared_heights.fence();
}
