#include <metal_stdlib>

using namespace metal;

// An array element whose stride is larger than its size.
template <typename T, int Stride>
struct spv_padded {
    T value;
    char padding[Stride - sizeof(T)];
};

struct Struct {
    spv_padded<float, 16> m0[1];
};

struct Struct_1 {
    uint m0[1];
};

[[max_total_threads_per_threadgroup(8)]]
kernel void main0(
    const device Struct_1& storage [[buffer(0)]],
    device Struct& storage_1 [[buffer(1)]],
    uint3 thread_position_in_grid [[thread_position_in_grid]]
) {
    if (any(thread_position_in_grid >= uint3(8u, 1u, 1u))) {
        return;
    }
    uint _1 = thread_position_in_grid.x * 8u;
    uint _2 = storage.m0[_1];
    device float* _3 = &storage_1.m0[_1].value;
    uint _4 = 0u;
    while (_4 < _2) {
        device float* _5 = reinterpret_cast<device float*>((device char*)_3 + (1l * 16l));
        *_5 = *_3 + *_5;
        _3 = _5;
        _4++;
    }
    storage_1.m0[_1].value = -1.0f;
}
