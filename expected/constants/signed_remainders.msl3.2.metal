#include <metal_stdlib>

using namespace metal;

// The remainder with the sign of the dividend. Metal's % is undefined for a negative operand.
template <typename T>
static T spv_srem(T x, T y) {
    return x - x / y * y;
}

// The remainder with the sign of the divisor.
template <typename T>
static T spv_smod(T x, T y) {
    T remainder = spv_srem(x, y);
    return remainder + y * T(remainder != T(0) && (remainder ^ y) < T(0));
}

constant int debt_given [[function_constant(0)]];
constant int debt = is_function_constant_defined(debt_given) ? debt_given : -7;
constant int derived = debt - debt / 3 * 3;
constant int derived_1 = debt - debt / 3 * 3;
constant int derived_2 = derived_1 + 3 * int(derived_1 != 0 && (derived_1 ^ 3) < 0);

struct Data {
    int4 m0;
};

[[max_total_threads_per_threadgroup(1)]]
kernel void main0(device Data& data [[buffer(0)]]) {
    data.m0 = int4(spv_srem(debt, 3), spv_smod(debt, 3), derived, derived_2);
}
