#include <metal_stdlib>

using namespace metal;

struct metal_1 {
    uint threadgroup_0[1];
};

struct device_1 {
    uint constant_0;
    uint thread_1;
    uint thread0;
};

struct kernel_1 {
    device_1 operator_0[1];
};

static uint delete_1(uint new_1, uint auto_1) {
    return new_1 * 8u + auto_1;
}

[[max_total_threads_per_threadgroup(8)]]
kernel void main0(
    const device kernel_1& kernel_2 [[buffer(0)]],
    device metal_1& metal_2 [[buffer(1)]],
    uint3 gl_WorkGroupID [[threadgroup_position_in_grid]],
    uint3 gl_GlobalInvocationID [[thread_position_in_grid]]
) {
    if (any(gl_WorkGroupID != uint3(0u))) {
        return;
    }
    uint g = gl_GlobalInvocationID.x;
    uint and_1 = kernel_2.operator_0[g].constant_0;
    uint xor_1 = kernel_2.operator_0[g].thread_1;
    uint NAN_1 = kernel_2.operator_0[g].thread0;
    uint uint2_1 = delete_1(and_1, xor_1);
    uint as_type_1 = as_type<uint>(float(NAN_1)) >> 23;
    uint nullptr_1 = as_type<uint>(float(uint2_1)) >> 23;
    uint2 pair = uint2(as_type_1, nullptr_1);
    metal_2.threadgroup_0[g] = pair.x * 1000u + pair.y + uint2_1 * 1000000u;
}
