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
        uint _1 = *(volatile device uint*)&signal.ready;
        if (_1 != 0u) {
            break;
        }
    }
    float3 _2 = float3(*(volatile device packed_float3*)&mail.message.place);
    uint _3 = *(volatile device uint*)&mail.message.kind;
    plain.message.place = _2;
    plain.message.kind = _3;
    uint _4 = *(volatile device uint*)&signal.ready;
    uint _5 = *(volatile device uint*)&signal.ready;
    *(volatile device uint*)&mail.copy = _4 + _5;
}
