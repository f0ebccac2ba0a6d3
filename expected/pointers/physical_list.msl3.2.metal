#include <metal_stdlib>

using namespace metal;

struct Node {
    device Node* next;
    uint visits;
    char _padding2[4];
    packed_float3 place;
};

struct Push {
    device Node* head;
    ulong spare;
};

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(constant Push& push [[buffer(0)]]) {
    float3 sum = float3(0.0f);
    for (device Node* node = push.head; reinterpret_cast<ulong>(node) != 0ul; node = node->next) {
        atomic_fetch_add_explicit((device atomic_uint*)&node->visits, 1u, memory_order_relaxed);
        sum += float3(node->place);
    }
    reinterpret_cast<device Node*>(push.spare + 32ul)->place = sum;
}
