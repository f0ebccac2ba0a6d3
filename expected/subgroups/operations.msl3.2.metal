#include <metal_stdlib>

using namespace metal;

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

static uint spv_count_lanes(uint4 mask) {
    return popcount(mask.x) + popcount(mask.y);
}

struct Data {
    array<int4, 8> items;
};

[[max_total_threads_per_threadgroup(8)]]
kernel void main0(
    device Data& data [[buffer(0)]],
    uint3 gl_WorkGroupID [[threadgroup_position_in_grid]],
    uint gl_LocalInvocationIndex [[thread_index_in_threadgroup]],
    uint thread_index_in_simdgroup [[thread_index_in_simdgroup]],
    uint threads_per_simdgroup [[threads_per_simdgroup]]
) {
    uint4 gl_SubgroupLtMask = spv_lanes_below(thread_index_in_simdgroup);
    if (any(gl_WorkGroupID != uint3(0u))) {
        return;
    }
    uint i = gl_LocalInvocationIndex;
    int x = data.items[i].x;
    bool odd = (x & 1) == 1;
    data.items[i].x = int(simd_prefix_exclusive_sum(uint(x)) + uint(simd_min(int(-uint(x)))));
    data.items[i].y = int(uint(simd_shuffle_xor(x, ushort(1))) + uint(quad_shuffle_xor(x, ushort(2))));
    data.items[i].z = int(spv_count_lanes(spv_ballot(odd, threads_per_simdgroup) & gl_SubgroupLtMask & spv_lanes_below(threads_per_simdgroup)));
    if (odd) {
        bool _1 = simd_all(x == simd_broadcast_first(x)) || simd_is_first();
        int _2 = _1 ? simd_broadcast_first(x) : -1;
        data.items[i].w = _2;
    }
}
