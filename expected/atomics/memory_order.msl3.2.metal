#include <metal_stdlib>

using namespace metal;

struct Data {
    uint flag;
    array<uint, 64> items;
};

[[max_total_threads_per_threadgroup(64)]]
kernel void main0(
    device Data& data [[buffer(0)]],
    uint gl_LocalInvocationIndex [[thread_index_in_threadgroup]]
) {
    threadgroup array<uint, 64> staged;
    uint i = gl_LocalInvocationIndex;
    staged[i] = i;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    *(coherent(device) device uint*)&data.items[i] = staged[63u - i];
    atomic_thread_fence(mem_flags::mem_device | mem_flags::mem_threadgroup, memory_order_seq_cst, thread_scope_device);
    threadgroup_barrier(mem_flags::mem_device | mem_flags::mem_threadgroup);
    simdgroup_barrier(mem_flags::mem_device | mem_flags::mem_threadgroup | mem_flags::mem_texture);
    atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst, thread_scope_device);
    atomic_store_explicit((device atomic_uint*)&data.flag, 1u, memory_order_relaxed);
    uint _1 = atomic_load_explicit((device atomic_uint*)&data.flag, memory_order_relaxed);
    atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst, thread_scope_device);
    staged[i] = _1;
    atomic_thread_fence(mem_flags::mem_device | mem_flags::mem_threadgroup | mem_flags::mem_texture, memory_order_seq_cst, thread_scope_threadgroup);
    *(coherent(device) device uint*)&data.items[i] = *(coherent(device) device uint*)&data.items[i] + staged[i];
}
