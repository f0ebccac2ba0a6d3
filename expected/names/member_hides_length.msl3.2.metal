#include <metal_stdlib>

using namespace metal;

#ifdef SPIVOT_CONSTANT_0
constant int count = SPIVOT_CONSTANT_0;
#else
constant int count = 4;
#endif

struct List {
    int count_0;
    array<int, count> items;
};

struct Data {
    int at;
};

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(device Data& data [[buffer(0)]]) {
    List list;
    list.items[data.at] = data.at;
    data.at = list.items[0];
}
