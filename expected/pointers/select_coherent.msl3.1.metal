#include <metal_stdlib>

using namespace metal;

struct List {
    uint count;
    uint items[1];
};

[[max_total_threads_per_threadgroup(64)]]
kernel void main0(
    const device List& source [[buffer(0)]],
    device List& evens [[buffer(1)]],
    device List& odds [[buffer(2)]],
    uint3 id [[thread_position_in_grid]]
) {
    uint number = source.items[id.x];
    device List* list = number % 2u == 0u ? &evens : &odds;
    uint slot = atomic_fetch_add_explicit((device atomic_uint*)&list->count, 1u, memory_order_relaxed);
    *(volatile device uint*)&list->items[slot] = number;
}
