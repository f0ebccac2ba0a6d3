use crate::shader::{COMPUTE, Shader};

const LONG: Shader = Shader {
    extensions: "EXT_long_vector EXT_shader_explicit_arithmetic_types",
    declarations: "layout(constant_id = 0) const int N = 3;
        vector<float, 5> f5; vector<int, 5> i5; vector<float, 1> f1;
        vector<float, N> fn; vector<int, N> sn; vector<int8_t, N> bytes;
        struct Pair { vector<float, 1> first; };",
    ..COMPUTE
};

#[test]
fn a_scalar_stands_for_each_component() {
    LONG.check(
        "max(f5, f) => FMax(f5, CompositeConstruct(f, f, f, f, f))
        max(f1, f) => FMax(f1, CompositeConstruct(f))
        max(fn, f) => FMax(fn, CompositeConstructReplicateEXT(f))
        f - fn => FSub(CompositeConstructReplicateEXT(f), fn)
        f * fn => VectorTimesScalar(fn, f)",
    );
}

#[test]
fn the_components_choose_the_instruction() {
    LONG.check(
        "findMSB(sn) => FindSMsb(sn)
        sn >> sn => ShiftRightArithmetic(sn, sn)
        bitfieldExtract(bytes, 1, 2) => SConvert(BitFieldSExtract(SConvert(bytes), 1, 2))
        fn + sn => FAdd(fn, ConvertSToF(sn))
        fn != fn => Any(FUnordNotEqual(fn, fn))
        Pair p; p == p => All(FOrdEqual(CompositeExtract(p, 0), CompositeExtract(p, 0)))
        vec2(fn) => CompositeConstruct(CompositeExtract(fn, 0), CompositeExtract(fn, 1))",
    );
}

#[test]
fn they_have_no_swizzles_and_functions_do_not_convert_them() {
    LONG.check(
        "f5.x => error: has no member `x`
        f1.x => error: has no member `x`
        max(f5, i5) => error: no overload of `max`
        max(fn, f5) => error: no overload of `max`",
    );
}

#[test]
fn a_block_needs_their_length() {
    let with = |declarations| Shader { declarations, ..LONG };
    with("buffer B { float a; vector<float, 5> v; float c; };").check_declared("c = 1 => 2 Offset 36");
    with("layout(constant_id = 0) const int N = 3; buffer B { vector<float, N> v; };")
        .check("i => error: a block cannot hold a `vector<float, N>`");
}
