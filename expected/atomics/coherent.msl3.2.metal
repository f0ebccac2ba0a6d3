#include <metal_stdlib>

using namespace metal;

struct Message {
    packed_float3 place;
    uint kind;
};

struct Plain {
    Message message;
};

struct Signal {
    uint ready;
};

struct Mail {
    Message message;
    uint copy;
};

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(
    device Mail& mail [[buffer(0)]],
    device Signal& signal [[buffer(1)]],
    device Plain& plain [[buffer(2)]]
) {
    while (true) {
        uint _1 = *(volatile coherent(device) device uint*)&signal.ready;
        if (_1 != 0u) {
            break;
        }
    }
    uint _2 = *(coherent(device) device uint*)&mail.message.kind;
    plain.message.place = float3(*(coherent(device) device packed_float3*)&mail.message.place);
    plain.message.kind = _2;
    uint _3 = *(volatile coherent(device) device uint*)&signal.ready;
    uint _4 = *(volatile coherent(device) device uint*)&signal.ready;
    *(coherent(device) device uint*)&mail.copy = _3 + _4;
}
