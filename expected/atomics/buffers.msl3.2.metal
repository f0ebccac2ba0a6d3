#include <metal_stdlib>

using namespace metal;

// Metal's exchange is weak: it may fail though the values are equal.
template <typename Pointer, typename T>
static T spv_compare_exchange(Pointer target, T expected, T desired) {
    T found = expected;
    while (!atomic_compare_exchange_weak_explicit(target, &found, desired, memory_order_relaxed, memory_order_relaxed)
           && found == expected) {
    }
    return found;
}

struct Data {
    int lowest;
    uint highest;
    uint bits;
    int slot;
    int2 pair;
    array<uint, 4> seen;
};

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(
    device Data& data [[buffer(0)]],
    uint3 gl_WorkGroupID [[threadgroup_position_in_grid]]
) {
    threadgroup uint tally;
    if (any(gl_WorkGroupID != uint3(0u))) {
        return;
    }
    tally = 0u;
    int _1 = atomic_fetch_min_explicit((device atomic_int*)&data.lowest, -3, memory_order_relaxed);
    uint _2 = atomic_fetch_max_explicit((device atomic_uint*)&data.highest, 0x80000000u, memory_order_relaxed);
    data.seen[0] = uint(_1) + _2;
    uint _3 = atomic_fetch_and_explicit((device atomic_uint*)&data.bits, 13u, memory_order_relaxed);
    uint _4 = atomic_fetch_or_explicit((device atomic_uint*)&data.bits, 16u, memory_order_relaxed);
    uint _5 = atomic_fetch_xor_explicit((device atomic_uint*)&data.bits, 5u, memory_order_relaxed);
    data.seen[1] = _3 + _4 + _5;
    int _6 = spv_compare_exchange((device atomic_int*)&data.slot, data.slot, 7);
    int _7 = atomic_exchange_explicit((device atomic_int*)&((device int*)&data.pair)[1], 9, memory_order_relaxed);
    data.seen[2] = uint(_6) + uint(_7);
    atomic_fetch_add_explicit((threadgroup atomic_uint*)&tally, 2u, memory_order_relaxed);
    data.seen[3] = tally;
}
