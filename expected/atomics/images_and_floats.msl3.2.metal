#include <metal_stdlib>

using namespace metal;

// Metal's exchange is weak: it may fail though the values are equal.
template <typename Texture, typename T, typename... Address>
static T spv_texel_compare_exchange(Texture image, T expected, T desired, Address... address) {
    vec<T, 4> found = vec<T, 4>(expected);
    while (!image.atomic_compare_exchange_weak(address..., &found, vec<T, 4>(desired)) && found.x == expected) {
    }
    return found.x;
}

struct Data {
    float total;
    int old;
};

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(
    device Data& data [[buffer(0)]],
    texture2d_array<int, access::read_write> heights [[texture(0)]],
    texture_buffer<uint, access::read_write> counts [[texture(1)]]
) {
    atomic_fetch_add_explicit((device atomic_float*)&data.total, 0.5f, memory_order_relaxed);
    int4 _1 = heights.atomic_fetch_max(uint2(1u, 2u), 3u, int4(-4));
    data.old = _1.x;
    spv_texel_compare_exchange(counts, 6u, 7u, 5u);
}
