#include <metal_stdlib>

using namespace metal;

// An array element whose stride is larger than its size.
template <typename T, int Stride>
struct spv_padded {
    T value;
    char padding[Stride - sizeof(T)];
};

struct Source {
    float first;
    packed_float2 uv;
    // array<spv_padded<float, 16>, 2> scales is at offset 16, and the next member lies in its padding.
    char _padding3[24];
    packed_float3 tail;
    // array<spv_padded<packed_float2, 16>, 2> turn is at offset 48, and the next member lies in its padding.
    char _padding5[24];
    float last;
};

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(
    constant Source& source [[buffer(0)]],
    device Source& target [[buffer(1)]]
) {
    target.first = source.first;
    target.uv = float2(source.uv);
    (*(device array<spv_padded<float, 16>, 2>*)((device char*)&target + 16))[0].value = (*(constant array<spv_padded<float, 16>, 2>*)((constant char*)&source + 16))[0].value;
    (*(device array<spv_padded<float, 16>, 2>*)((device char*)&target + 16))[1].value = (*(constant array<spv_padded<float, 16>, 2>*)((constant char*)&source + 16))[1].value;
    target.tail = float3(source.tail);
    (*(device array<spv_padded<packed_float2, 16>, 2>*)((device char*)&target + 48))[0].value = float2((*(constant array<spv_padded<packed_float2, 16>, 2>*)((constant char*)&source + 48))[0].value);
    (*(device array<spv_padded<packed_float2, 16>, 2>*)((device char*)&target + 48))[1].value = float2((*(constant array<spv_padded<packed_float2, 16>, 2>*)((constant char*)&source + 48))[1].value);
    target.last = source.last;
}
