#include <metal_stdlib>

using namespace metal;

#pragma METAL fp math_mode(safe)

// The mask of the first `count` lanes. A SIMD-group has at most 64.
static uint4 spv_lanes_below(uint count) {
    uint low = count >= 32u ? ~0u : (1u << count) - 1u;
    uint high = count >= 64u ? ~0u : count > 32u ? (1u << (count - 32u)) - 1u : 0u;
    return uint4(low, high, 0u, 0u);
}

static uint4 spv_ballot(bool vote, uint lanes) {
    uint2 bits = as_type<uint2>(simd_vote::vote_t(simd_ballot(vote)));
    return uint4(bits, 0u, 0u) & spv_lanes_below(lanes);
}

static bool spv_has_lane(uint4 mask, uint lane) {
    return ((mask[lane / 32u] >> (lane % 32u)) & 1u) != 0u;
}

struct Depths {
    float depths[1];
};

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(
    device Depths& depths [[buffer(0)]],
    uint gl_LocalInvocationIndex [[thread_index_in_threadgroup]],
    uint thread_index_in_simdgroup [[thread_index_in_simdgroup]],
    uint threads_per_simdgroup [[threads_per_simdgroup]]
) {
    float _1 = depths.depths[gl_LocalInvocationIndex];
    uint4 _2 = spv_ballot(true, threads_per_simdgroup) & spv_lanes_below(thread_index_in_simdgroup);
    float total = INFINITY;
    for (uint i = 0u; i < threads_per_simdgroup; i++) {
        float _3 = simd_shuffle(_1, ushort(i));
        if (spv_has_lane(_2, i)) {
            total = min(total, _3);
        }
    }
    depths.depths[gl_LocalInvocationIndex] = total;
}
