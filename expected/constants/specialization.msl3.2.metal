#include <metal_stdlib>

using namespace metal;

#ifdef SPIVOT_CONSTANT_1
constant int COUNT = SPIVOT_CONSTANT_1;
#else
constant int COUNT = 4;
#endif
constant int TWICE = int(uint(COUNT) * 2u);
constant float SCALE_given [[function_constant(2)]];
constant float SCALE = is_function_constant_defined(SCALE_given) ? SCALE_given : 1.5f;
constant uint constant0_given [[function_constant(0)]];
constant uint constant0 = is_function_constant_defined(constant0_given) ? constant0_given : 1u;
constant bool IS_ON_given [[function_constant(3)]];
constant bool IS_ON = is_function_constant_defined(IS_ON_given) ? IS_ON_given : true;
constant int BIAS_given [[function_constant(4)]];
constant int BIAS = is_function_constant_defined(BIAS_given) ? BIAS_given : -7;
constant int SHIFTED = IS_ON ? BIAS >> 1 : COUNT;

struct Data {
    float items[1];
};

kernel void main0(
    device Data& data [[buffer(0)]],
    uint gl_LocalInvocationIndex [[thread_index_in_threadgroup]]
) {
    threadgroup array<float, TWICE> staged;
    staged[gl_LocalInvocationIndex] = SCALE;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    data.items[constant0] = staged[COUNT] + float(SHIFTED);
}
