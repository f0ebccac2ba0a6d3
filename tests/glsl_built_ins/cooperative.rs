use crate::shader::{COMPUTE, Shader};

const MATRICES: Shader = Shader {
    extensions: "KHR_cooperative_matrix KHR_memory_scope_semantics EXT_shader_explicit_arithmetic_types
        EXT_buffer_reference EXT_bfloat16 EXT_float_e4m3",
    declarations: "layout(constant_id = 0) const uint N = 16;
        #define M(type, use) coopmat<type, gl_ScopeSubgroup, N, N, gl_MatrixUse##use>
        M(float16_t, A) ha; M(float16_t, B) hb; M(float, Accumulator) acc;
        M(int8_t, A) sa; M(uint8_t, B) ub; M(int, Accumulator) iacc;
        buffer Data { float plain[4]; coherent float seen[4]; readonly float given[4]; } data;
        shared uvec4 tile[8];
        layout(buffer_reference, buffer_reference_align = 16) buffer Far { float16_t halves[]; };
        Far far;
        uint next() { return u++; }",
    ..COMPUTE
};

const ADDRESSING: Shader = Shader {
    extensions: "NV_cooperative_matrix2 NV_cooperative_matrix_decode_vector KHR_memory_scope_semantics
        EXT_buffer_reference",
    declarations: "coopmat<float, 2, 16, 8, 2> acc; coopmat<float, 2, 8, 4, 2> quarter; coopmat<float, 2, 8, 16, 1> tb;
        tensorLayoutNV<2> t; tensorViewNV<2, false, 1, 0> v;
        buffer Data { float x[]; }; coherent buffer Seen { float y[]; } seen; shared float tile[8];
        layout(buffer_reference) buffer Block { float first; };
        float one(const Block p, const uint block[2], const uint within[2]) { return p.first; }
        vec2 two(const Block p, const uint block[2], const uint within[2]) { return vec2(p.first); }
        float sum(const float x, const float y) { return x + y; }
        float loose(float x, float y) { return x; }
        float scale(const uint row, const uint column, const float x, const float y) { return x * y; }",
    ..COMPUTE
};

#[test]
fn a_transfer_has_the_memory_operands_of_its_array() {
    MATRICES.check(
        "coopMatStore(acc, data.plain, u, 8, 1) => CooperativeMatrixStoreKHR(AccessChain(data, 0, u), acc, 1, 8)
        coopMatStore(acc, data.seen, 0, 8, 0) => CooperativeMatrixStoreKHR(AccessChain(data, 1, 0), acc, 0, 8, MakePointerAvailable|NonPrivatePointer, 5)
        coopMatLoad(ha, tile, 2, u, 0) => Store(ha, CooperativeMatrixLoadKHR(AccessChain(tile, 2), 0, u, MakePointerVisible|NonPrivatePointer, 2))
        coopMatLoad(ha, far.halves, 4, 8, 0) => Store(ha, CooperativeMatrixLoadKHR(AccessChain(far, 0, 4), 0, 8, Aligned, 8))
        coopMatLoad(ha, far.halves, u, 8, 0) => Store(ha, CooperativeMatrixLoadKHR(AccessChain(far, 0, u), 0, 8, Aligned, 2))
        coopMatStore(acc, data.given, 0, 8, 0) => error: this is `readonly`
        float own[4]; coopMatLoad(acc, own, 0, 8, 0) => error: must be an array in a buffer or in shared memory
        coopMatLoad(acc, tile, 0, 8, i) => error: argument 5 of `coopMatLoad` must be a constant expression
        coopMatLoad(acc, tile, 0ul, 8, 0) => error: GL_EXT_shader_64bit_indexing",
    );
}

#[test]
fn an_array_is_not_read_to_keep_it_from_a_later_argument() {
    let assembly = MATRICES.assembly("coopMatLoad(ha, tile, next(), 8, 0)");
    assert!(!assembly.lines().any(|line| line.contains("OpLoad") && line.contains("%tile")), "{assembly}");
}

#[test]
fn a_product_states_which_matrices_are_signed() {
    MATRICES.check(
        "coopMatMulAdd(ha, hb, acc) => CooperativeMatrixMulAddKHR(ha, hb, acc)
        coopMatMulAdd(sa, ub, iacc, gl_MatrixOperandsSaturatingAccumulation) => CooperativeMatrixMulAddKHR(sa, ub, iacc, MatrixASignedComponentsKHR|MatrixCSignedComponentsKHR|MatrixResultSignedComponentsKHR|SaturatingAccumulationKHR)
        coopMatMulAdd(hb, hb, acc) => error: must have the use `gl_MatrixUseA`
        coopmat<float16_t, 3, 8, N, 1> small; coopMatMulAdd(ha, small, acc) => error: as many rows as the first has columns",
    );
}

#[test]
fn matrices_convert_and_compute_by_component() {
    MATRICES.check(
        "M(float, A)(sa) => ConvertSToF(sa)
        M(int, B)(ub) => Bitcast(UConvert(ub))
        f * acc => MatrixTimesScalar(acc, f)
        acc *= 2 => Store(acc, MatrixTimesScalar(acc, 2))
        acc * 2 => error: cannot be applied
        M(bfloat16_t, A) m; bfloat16_t x = m[0]; f += x => Store(f, FAdd(f, FConvert(x)))
        iacc / iacc => SDiv(iacc, iacc)
        i = acc.length() => Store(i, Bitcast(CooperativeMatrixLengthKHR()))
        acc + f => error: cannot be applied
        ~iacc => error: cannot be applied
        M(float, A)(acc) => error: cannot be made of",
    );
    MATRICES.check_declared(
        "M(bfloat16_t, A) m => OpCapability BFloat16CooperativeMatrixKHR
        M(floate4m3_t, A) m; saturatedConvertEXT(m, ha) => SaturatedToLargestFloat8NormalConversionEXT
        float each[acc.length()] => OpSpecConstantOp %uint CooperativeMatrixLengthKHR
        coopMatLoad(ha, tile, 0, 8, gl_CooperativeMatrixLayoutRowBlockedInterleavedARM) => OpCapability CooperativeMatrixLayoutsARM",
    );
}

#[test]
fn nvidias_first_matrices_have_their_layout_last() {
    let shader = Shader {
        extensions: "NV_integer_cooperative_matrix",
        declarations: "icoopmatNV<32, 3, 8, 8> m; buffer Data { uint x[]; } data;",
        ..COMPUTE
    };
    shader.check(
        "coopMatStoreNV(m, data.x, 1, 8, true) => CooperativeMatrixStoreNV(AccessChain(data, 0, 1), m, 8, ConstantTrue())
        coopMatMulAddNV(m, m, m) => CooperativeMatrixMulAddNV(m, m, m)",
    );
}

#[test]
fn tensor_addressing_lists_what_it_has() {
    ADDRESSING.check(
        "sliceTensorLayoutNV(t, -1, 2, u, 4) => TensorLayoutSliceNV(t, 4294967295, 2, u, 4)
        coopMatStoreTensorNV(acc, seen.y, u, t, v) => CooperativeMatrixStoreTensorNV(AccessChain(seen, 0, u), acc, t, MakePointerAvailable|NonPrivatePointer, 5, TensorView, v)
        v = createTensorViewNV(2, false, 1, 0) => Store(v, CreateTensorViewNV())
        v = createTensorViewNV(2) => error: but is `tensorViewNV<2, 0, 0, 1>`
        createTensorViewNV(2, true, 1, 1) => error: must list each of its 2 dimensions once
        setTensorLayoutStrideNV(t, 1) => error: takes 3 arguments, not 2
        coopMatLoadTensorNV(acc, tile, 0, t, one) => error: must be an array in a buffer
        coopMatLoadTensorNV(acc, x, 0, t, two) => error: must return `float`
        coopMatLoadTensorNV(acc, x, 0, createTensorLayoutNV(3), one) => error: two `uint[3]`",
    );
    ADDRESSING
        .check_declared("coopMatLoadTensorNV(acc, x, 0, t, one, two) => None DecodeFunc|DecodeVectorFunc %one %two");
}

#[test]
fn operations_call_the_function_that_they_are_given() {
    ADDRESSING.check_declared(
        "coopMatReduceNV(quarter, acc, gl_CooperativeMatrixReduce2x2NV, sum) => 2x2 %sum
        coopMatPerElementNV(acc, acc, scale, acc) => OpExtension \"SPV_NV_cooperative_matrix2\"
        coopmat<int, 2, 16, 8, 0>(acc) => OpCapability CooperativeMatrixConversionsNV",
    );
    ADDRESSING.check(
        "coopMatTransposeNV(tb, acc) => Store(tb, CooperativeMatrixTransposeNV(acc))
        coopMatReduceNV(quarter, acc, gl_CooperativeMatrixReduceRowNV, sum) => error: as many rows as the second
        coopMatReduceNV(acc, acc, gl_CooperativeMatrixReduceRowNV, loose) => error: all `const in`
        coopMatPerElementNV(acc, acc, scale) => error: takes 4 arguments, not 3
        coopMatPerElementNV(acc, acc, scale, quarter) => error: the type of the function's parameter",
    );
}

#[test]
fn the_maintenance_extension_has_capabilities_of_its_own() {
    let shader = Shader {
        extensions: "EXT_cooperative_matrix_maintenance1",
        declarations: "coopmat<float, 3, 8, 4, 2> acc; coopmat<int, 3, 4, 8, 0> a;",
        ..COMPUTE
    };
    shader.check(
        "coopMatTransposeEXT(a, acc) => Store(a, ConvertFToS(CooperativeMatrixConvertUseEXT(acc)))
        coopMatGetCoordinateEXT(acc, u) => CooperativeMatrixGetCoordinateEXT(acc, u)
        coopmat<int, 3, 4, 8, 1>(a) => error: cannot be made of",
    );
    shader.check_declared(
        "coopMatTransposeEXT(a, acc) => CooperativeMatrixTransposeEXT
        coopmat<int, 3, 4, 8, 2>(a) => OpCapability CooperativeMatrixConversionsEXT",
    );
}

#[test]
fn cooperative_vectors_reach_memory_by_bytes() {
    let shader = Shader {
        extensions: "NV_cooperative_vector",
        declarations: "coopvecNV<int, 3> v; coopvecNV<uint, 2> w; coopvecNV<float, 2> x; buffer Data { float m[]; } data;",
        ..COMPUTE
    };
    shader.check(
        "coopVecStoreNV(v, data.m, 16) => CooperativeVectorStoreNV(AccessChain(data, 0), 16, v)
        coopVecMatMulNV(v, w, 9, data.m, u, 5, 3, 2, 1, false, 32) => Store(v, CooperativeVectorMatrixMulNV(w, 9, AccessChain(data, 0), u, 5, 3, 2, 1, ConstantFalse(), 32, MatrixResultSignedComponentsKHR))
        coopVecOuterProductAccumulateNV(x, x, data.m, 16, 64, 3, 1) => CooperativeVectorOuterProductAccumulateNV(AccessChain(data, 0), 16, x, x, 3, 1, 64)
        tanh(x) => Tanh(x)
        sin(x) => error: no overload of `sin`
        coopVecMatMulNV(v, w, 9, data.m, u, 5, 4, 2, 1, false, 32) => error: must be the length of the result",
    );
}

#[test]
fn qualcomms_conversions_keep_the_bytes() {
    let shader = Shader {
        extensions: "KHR_cooperative_matrix QCOM_cooperative_matrix_conversion",
        declarations: "uint words[8]; float floats[8]; float half_row[4]; coopmat<float, 3, 64, 8, 0> m;",
        ..COMPUTE
    };
    shader.check(
        "bitcastQCOM(words, floats) => Store(floats, BitCastArrayQCOM(words))
        vectorToCoopmatQCOM(words, m) => Store(m, CompositeConstructCoopMatQCOM(words))
        extractSubArrayQCOM(floats, 4, half_row) => Store(half_row, ExtractSubArrayQCOM(floats, 4))
        extractSubArrayQCOM(floats, 5, half_row) => error: must lie within the first
        coopmatToVectorQCOM(m, half_row) => error: as many bytes as the matrix has for each invocation",
    );
}

#[test]
fn tensors_are_read_and_written_by_coordinates() {
    let shader = Shader {
        extensions: "ARM_tensors",
        declarations: "uniform tensorARM<int, 2> t; uniform readonly tensorARM<int, 2> given; uint at[2]; int row[4];",
        ..COMPUTE
    };
    shader.check(
        "tensorReadARM(t, at, row, gl_TensorOperandsOutOfBoundsValueARM, 7) => Store(row, TensorReadARM(t, at, OutOfBoundsValueARM, 7))
        tensorWriteARM(t, at, i, gl_TensorOperandsNonTemporalARM) => TensorWriteARM(t, at, i, NontemporalARM)
        tensorSizeARM(t, 1) => TensorQuerySizeARM(t, 1)
        tensorSizeARM(t, 2) => error: less than the rank
        tensorWriteARM(given, at, i) => error: must not be `readonly`
        tensorReadARM(t, at, f) => error: must be an element of the tensor",
    );
}
