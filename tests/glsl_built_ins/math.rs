use crate::shader::{COMPUTE, FRAGMENT, Shader};

#[test]
fn the_type_chooses_the_instruction() {
    COMPUTE.check(
        "min(i, i) => SMin(i, i)
        min(u2, u) => UMin(u2, CompositeConstruct(u, u))
        min(i, u) => UMin(Bitcast(i), u)
        max(f, 1) => FMax(f, 1)
        sin(i) => Sin(ConvertSToF(i))
        step(0.5, f2) => Step([0.5 0.5], f2)
        refract(f2, f2, f) => Refract(f2, f2, f)
        dot(f, f) => FMul(f, f)
        mix(i2, ivec2(1), b2) => Select(b2, [1 1], i2)
        notEqual(f2, f2) => FUnordNotEqual(f2, f2)
        bitfieldExtract(u, 1, 2) => BitFieldUExtract(u, 1, 2)
        findMSB(i) => FindSMsb(i)
        mat3x2 m = outerProduct(f2, f3) => Store(m, OuterProduct(f2, f3))",
    );
}

#[test]
fn out_parameters_get_their_part() {
    COMPUTE.check(
        "uint high; umulExtended(u, 3u, high, u2.x) => Store(high, CompositeExtract(UMulExtended(u, 3), 1))
        f = modf(f2.x, f4.x) => Store(f, CompositeExtract(ModfStruct(Load(AccessChain(f2, 0))), 0))
        frexp(f, 1) => error: a constant cannot be written to",
    );
}

#[test]
fn constants_fold() {
    COMPUTE.check("const int n = max(2, abs(-3)); int a[n]; i = a.length() => Store(i, 3)");
}

/// Vulkan has these instructions for 32 bits only, so the other widths are put together from them.
#[test]
fn bits_are_counted_in_every_width() {
    Shader { extensions: "EXT_shader_explicit_arithmetic_types", ..COMPUTE }.check(
        "i = int(bitCount(0xF00000003ul)) => Store(i, 6)
        i = int(findLSB(0x500000000ul)) => Store(i, 32)
        i = int(findLSB(0x500000002ul)) => Store(i, 1)
        i = int(findLSB(0ul)) => Store(i, -1)
        i = int(findMSB(0x500000002ul)) => Store(i, 34)
        i = int(findMSB(-3l)) => Store(i, 1)
        i = int(findMSB(-1l)) => Store(i, -1)
        u = uint(bitfieldReverse(0x100000000ul)) => Store(u, 2147483648)
        i = bitCount(int16_t(-1)) => Store(i, 16)
        i = findMSB(int8_t(-128)) => Store(i, 6)
        i = bitfieldExtract(int8_t(0x60), 5, 2) => Store(i, -1)
        u = bitfieldInsert(uint8_t(1), uint8_t(255), 6, 2) => Store(u, 193)
        u = bitfieldReverse(uint8_t(3)) => Store(u, 192)",
    );
}

#[test]
fn integer_dot_products_put_the_signed_operand_first() {
    let shader = Shader { extensions: "EXT_integer_dot_product", ..COMPUTE };
    shader.check("dotEXT(u2, i2) => SUDot(i2, u2)\ndotAccSatEXT(u4, u4, u) => UDotAccSat(u4, u4, u)");
    shader.check_declared("dotPacked4x8EXT(i, i) => OpCapability DotProductInput4x8BitPacked");
}

#[test]
fn precision_follows_the_arguments() {
    Shader { version: "310 es", declarations: "mediump float half_f; mediump int half_i;", ..FRAGMENT }.check(
        "sin(half_f) => Sin~(half_f)
        pow(half_f, f) => Pow(half_f, f)
        bitfieldExtract(half_i, i, i) => BitFieldSExtract~(half_i, i, i)
        floatBitsToInt(half_f) => Bitcast(half_f)
        -bitCount(i) => SNegate~(BitCount(i))",
    );
}

#[test]
fn a_refusal_says_what_is_missing() {
    FRAGMENT.check(
        "cross(f2, f2) => error: no overload of `cross` takes `(vec2, vec2)`
        cross(f2, f2) => error: candidate: `vec3 cross(vec3, vec3)`
        any(b) => error: no overload of `any`
        inverse(mat2x3(1)) => error: no overload of `inverse`
        min3(f, f, f) => error: `min3` needs the extension GL_AMD_shader_trinary_minmax",
    );
    Shader { version: "310 es", ..FRAGMENT }.check(
        "fma(f, f, f) => error: needs GLSL ES 320 or the extension GL_EXT_gpu_shader5
        sin(1) => error: no overload of `sin` takes `(int)`",
    );
}
