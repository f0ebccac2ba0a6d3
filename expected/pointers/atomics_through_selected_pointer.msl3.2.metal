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

struct Struct {
    uint m0[1];
};

[[max_total_threads_per_threadgroup(8)]]
kernel void main0(
    const device Struct& storage [[buffer(0)]],
    device Struct& storage_1 [[buffer(1)]],
    device Struct& storage_2 [[buffer(2)]],
    device Struct& storage_3 [[buffer(3)]],
    uint3 thread_position_in_grid [[thread_position_in_grid]]
) {
    threadgroup uint shared;
    threadgroup uint shared_1;
    uint3 _1 = thread_position_in_grid;
    if (any(_1 >= uint3(8u, 1u, 1u))) {
        return;
    }
    uint _2 = _1.x * 8u;
    uint _3 = _2 + 1u;
    uint _4 = storage.m0[_3];
    bool _5 = (storage.m0[_2] & 1u) != 0u;
    atomic_fetch_add_explicit((device atomic_uint*)(_5 ? &storage_2.m0[0] : &storage_3.m0[0]), _4 + 1u, memory_order_relaxed);
    device uint* _6 = _4 > 3u ? &storage_2.m0[_3] : &storage_3.m0[_2 + 2u];
    uint _7 = atomic_load_explicit((device atomic_uint*)_6, memory_order_relaxed);
    uint _8 = spv_compare_exchange((device atomic_uint*)_6, _7 & 6u, 900u);
    atomic_store_explicit((threadgroup atomic_uint*)&shared, 0u, memory_order_relaxed);
    atomic_store_explicit((threadgroup atomic_uint*)&shared_1, 0u, memory_order_relaxed);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    threadgroup uint* _9 = _5 ? &shared_1 : &shared;
    atomic_fetch_or_explicit((threadgroup atomic_uint*)_9, 1u << _1.x, memory_order_relaxed);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    uint _10 = atomic_load_explicit((threadgroup atomic_uint*)_9, memory_order_relaxed);
    storage_1.m0[_2] = _8;
    storage_1.m0[_3] = _10;
}
