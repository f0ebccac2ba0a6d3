//! Functions on the bits of values: casts, packing, bit fields and integer arithmetic.

use super::words::*;
use crate::built_ins::{bit_widths, lower};

const ENCODING: Gate = Gate::since(330, 300).or(&[ARB_shader_bit_encoding, ARB_gpu_shader5, NV_gpu_shader5]);
const PACKING: &[Extension] = &[ARB_shading_language_packing, ARB_gpu_shader5, NV_gpu_shader5];
const PACK_UNORM: Gate = Gate::since(400, 300).or(PACKING);
const PACK_SIGNED: Gate = Gate::since(420, 300).or(&[ARB_shading_language_packing]);
const PACK_BYTES: Gate = Gate::since(400, 310).or(PACKING);
/// Any extension that gives a shader values of another width lets it reinterpret them.
const SIZED: Gate = Gate::any(&[
    EXT_shader_explicit_arithmetic_types,
    EXT_shader_explicit_arithmetic_types_int8,
    EXT_shader_explicit_arithmetic_types_int16,
    EXT_shader_explicit_arithmetic_types_int32,
    EXT_shader_explicit_arithmetic_types_int64,
    EXT_shader_explicit_arithmetic_types_float16,
    EXT_shader_16bit_storage,
    EXT_shader_8bit_storage,
    AMD_gpu_shader_half_float,
    AMD_gpu_shader_int16,
    ARB_gpu_shader_int64,
    ARB_shader_ballot,
    ARB_shader_clock,
    EXT_shader_realtime_clock,
    EXT_shader_image_int64,
    EXT_buffer_reference,
    AMD_gcn_shader,
    AMD_shader_ballot,
    NV_gpu_shader5,
]);
const DOUBLES: Gate = crate::language::type_names::DOUBLE;
const BFLOAT: Gate = Gate::any(&[EXT_bfloat16]);
const FLOAT8: Gate = Gate::any(&[EXT_float_e5m2, EXT_float_e4m3]);
const MICROSCALING: Gate =
    Gate::any(&[EXT_float_e2m1, EXT_float_e2m3, EXT_float_e3m2, EXT_float_ue8m0, EXT_float_mxint8]);
const DOT: Gate = Gate::any(&[EXT_integer_dot_product]);
const INTEL: Gate = Gate::any(&[INTEL_shader_integer_functions2]);

const WORDS: Basics = Basics::of(&[U32]);
const LONGS: Basics = Basics::of(&[I64, U64]);
const FIELDS: Basics = Basics::of(&[I8, U8, I16, U16, I32, U32]);
const SIGNED_V: Param = Param::new(Pattern::Vector(Component::Signed));
const UNSIGNED_V: Param = Param::new(Pattern::Vector(Component::Unsigned));
const NARROW: Basics = Basics::of(&[I8, I16, I32]);
const WIDE: Basics = Basics::of(&[I64]);
const INT64: Param = vec(I64, 1);
const UINT64: Param = vec(U64, 1);

const fn cast(to: Basic, from: Basic, gate: Gate) -> Function {
    over(Basics::of(&[from]), t_of(to), &[T], op(Op::Bitcast)).needs(gate).precision(High)
}

const fn repack(result: Param, params: &'static [Param], gate: Gate) -> Function {
    one(result, params, op(Op::Bitcast)).needs(gate).precision(High)
}

const fn pack(params: &'static [Param], code: Op, gate: Gate) -> Function {
    one(UINT, params, op(code)).needs(gate).precision(High)
}

const fn unpack(result: Param, code: Op, gate: Gate) -> Function {
    one(result, &[UINT], op(code)).needs(gate)
}

const fn counting(code: Op) -> Function {
    let lowering = with(bit_widths::emit, code);
    over(INTEGERS, Param::new(Pattern::Generic(Component::Signed)), &[T], lowering).needs(SHADER5).precision(Low)
}

const fn with_carry(family: Basics, code: Op) -> Function {
    const PARAMS: &[Param] = &[T, T, T.by(Out)];
    over(family, T, PARAMS, Lowering::Pair(ByKind::all(code))).needs(SHADER5).precision(High)
}

const fn multiply(family: Basics, code: Op) -> Function {
    const PARAMS: &[Param] = &[T, T, T.by(Out), T.by(Out)];
    over(family, VOID, PARAMS, Lowering::Pair(ByKind::all(code))).needs(SHADER5).precision(High)
}

const fn dot(family: Basics, result: Param, params: &'static [Param]) -> Function {
    over(family, result, params, with(lower::integer_dot, Op::SDot)).needs(DOT).precision(High)
}

const fn intel(signed: Op, unsigned: Op) -> Function {
    let family = Basics::of(&[I16, U16, I32, U32, I64, U64]);
    over(family, T, &[T, T], ops(Op::Nop, signed, unsigned)).needs(INTEL).precision(High)
}

const fn extract(to: Basic) -> Function {
    over(UNSIGNED, t_of(to), &[T, UINT], op(Op::BitcastExtractEXT)).needs(MICROSCALING)
}

const fn saturate(params: &'static [Param]) -> Function {
    let family = FLOATS.and(Basics::of(&[BFloat16]));
    over(family, VOID, params, with(lower::saturated_convert, Op::FConvert)).needs(FLOAT8)
}

functions! {
    "floatBitsToInt" => cast(I32, F32, ENCODING);
    "floatBitsToUint" => cast(U32, F32, ENCODING);
    "intBitsToFloat" => cast(F32, I32, ENCODING);
    "uintBitsToFloat" => cast(F32, U32, ENCODING);
    "doubleBitsToInt64" => cast(I64, F64, SIZED);
    "doubleBitsToUint64" => cast(U64, F64, SIZED);
    "int64BitsToDouble" => cast(F64, I64, SIZED);
    "uint64BitsToDouble" => cast(F64, U64, SIZED);
    "float16BitsToInt16" | "halfBitsToInt16" => cast(I16, F16, SIZED);
    "float16BitsToUint16" | "halfBitsToUint16" => cast(U16, F16, SIZED);
    "int16BitsToFloat16" | "int16BitsToHalf" => cast(F16, I16, SIZED);
    "uint16BitsToFloat16" | "uint16BitsToHalf" => cast(F16, U16, SIZED);
    "bfloat16BitsToIntEXT" => cast(I16, BFloat16, BFLOAT);
    "bfloat16BitsToUintEXT" => cast(U16, BFloat16, BFLOAT);
    "intBitsToBFloat16EXT" => cast(BFloat16, I16, BFLOAT);
    "uintBitsToBFloat16EXT" => cast(BFloat16, U16, BFLOAT);
    "floate5m2BitsToIntEXT" => cast(I8, E5M2, FLOAT8);
    "floate5m2BitsToUintEXT" => cast(U8, E5M2, FLOAT8);
    "intBitsToFloate5m2EXT" => cast(E5M2, I8, FLOAT8);
    "uintBitsToFloate5m2EXT" => cast(E5M2, U8, FLOAT8);
    "floate4m3BitsToIntEXT" => cast(I8, E4M3, FLOAT8);
    "floate4m3BitsToUintEXT" => cast(U8, E4M3, FLOAT8);
    "intBitsToFloate4m3EXT" => cast(E4M3, I8, FLOAT8);
    "uintBitsToFloate4m3EXT" => cast(E4M3, U8, FLOAT8);
    "floatue8m0BitsToIntEXT" => cast(I8, UE8M0, MICROSCALING);
    "floatue8m0BitsToUintEXT" => cast(U8, UE8M0, MICROSCALING);
    "intBitsToFloatue8m0EXT" => cast(UE8M0, I8, MICROSCALING);
    "uintBitsToFloatue8m0EXT" => cast(UE8M0, U8, MICROSCALING);
    "floatmxint8BitsToIntEXT" => cast(I8, MxInt8, MICROSCALING);
    "floatmxint8BitsToUintEXT" => cast(U8, MxInt8, MICROSCALING);
    "intBitsToFloatmxint8EXT" => cast(MxInt8, I8, MICROSCALING);
    "uintBitsToFloatmxint8EXT" => cast(MxInt8, U8, MICROSCALING);
    "bitcastExtractfe2m1EXT" => extract(E2M1);
    "bitcastExtractfe2m3EXT" => extract(E2M3);
    "bitcastExtractfe3m2EXT" => extract(E3M2);
    "saturatedConvertEXT" => saturate(&[t_of(E5M2).by(Out), T]), saturate(&[t_of(E4M3).by(Out), T]);

    "packUnorm2x16" => pack(&[VEC2], Op::GlslPackUnorm2x16, PACK_UNORM);
    "packSnorm2x16" => pack(&[VEC2], Op::GlslPackSnorm2x16, PACK_SIGNED);
    "packHalf2x16" => pack(&[VEC2], Op::GlslPackHalf2x16, PACK_SIGNED);
    "packUnorm4x8" => pack(&[VEC4], Op::GlslPackUnorm4x8, PACK_BYTES);
    "packSnorm4x8" => pack(&[VEC4], Op::GlslPackSnorm4x8, PACK_BYTES);
    "unpackUnorm2x16" => unpack(VEC2, Op::GlslUnpackUnorm2x16, PACK_UNORM).precision(High);
    "unpackSnorm2x16" => unpack(VEC2, Op::GlslUnpackSnorm2x16, PACK_SIGNED).precision(High);
    "unpackHalf2x16" => unpack(VEC2, Op::GlslUnpackHalf2x16, PACK_SIGNED).precision(Medium);
    "unpackUnorm4x8" => unpack(VEC4, Op::GlslUnpackUnorm4x8, PACK_BYTES).precision(Medium);
    "unpackSnorm4x8" => unpack(VEC4, Op::GlslUnpackSnorm4x8, PACK_BYTES).precision(Medium);
    "packDouble2x32" => one(vec(F64, 1), &[UVEC2], op(Op::GlslPackDouble2x32)).needs(DOUBLES).precision(High);
    "unpackDouble2x32" => one(UVEC2, &[vec(F64, 1)], op(Op::GlslUnpackDouble2x32)).needs(DOUBLES).precision(High);

    "packFloat2x16" => repack(UINT, &[vec(F16, 2)], SIZED);
    "packInt2x16" => repack(INT, &[vec(I16, 2)], SIZED);
    "packUint2x16" => repack(UINT, &[vec(U16, 2)], SIZED);
    "packInt4x16" => repack(INT64, &[vec(I16, 4)], SIZED);
    "packUint4x16" => repack(UINT64, &[vec(U16, 4)], SIZED);
    "packInt2x32" => repack(INT64, &[vec(I32, 2)], SIZED);
    "packUint2x32" => repack(UINT64, &[UVEC2], SIZED);
    "unpackFloat2x16" => repack(vec(F16, 2), &[UINT], SIZED);
    "unpackInt2x16" => repack(vec(I16, 2), &[INT], SIZED);
    "unpackUint2x16" => repack(vec(U16, 2), &[UINT], SIZED);
    "unpackInt4x16" => repack(vec(I16, 4), &[INT64], SIZED);
    "unpackUint4x16" => repack(vec(U16, 4), &[UINT64], SIZED);
    "unpackInt2x32" => repack(vec(I32, 2), &[INT64], SIZED);
    "unpackUint2x32" => repack(UVEC2, &[UINT64], SIZED);
    "pack16" => repack(vec(I16, 1), &[vec(I8, 2)], SIZED), repack(vec(U16, 1), &[vec(U8, 2)], SIZED);
    "pack32" => repack(INT, &[vec(I8, 4)], SIZED), repack(UINT, &[vec(U8, 4)], SIZED),
        repack(INT, &[vec(I16, 2)], SIZED), repack(UINT, &[vec(U16, 2)], SIZED);
    "pack64" => repack(INT64, &[vec(I16, 4)], SIZED), repack(UINT64, &[vec(U16, 4)], SIZED),
        repack(INT64, &[vec(I32, 2)], SIZED), repack(UINT64, &[UVEC2], SIZED);
    "unpack8" => repack(vec(I8, 2), &[vec(I16, 1)], SIZED), repack(vec(U8, 2), &[vec(U16, 1)], SIZED),
        repack(vec(I8, 4), &[INT], SIZED), repack(vec(U8, 4), &[UINT], SIZED);
    "unpack16" => repack(vec(I16, 2), &[INT], SIZED), repack(vec(U16, 2), &[UINT], SIZED),
        repack(vec(I16, 4), &[INT64], SIZED), repack(vec(U16, 4), &[UINT64], SIZED);
    "unpack32" => repack(vec(I32, 2), &[INT64], SIZED), repack(UVEC2, &[UINT64], SIZED);

    "packFloat2xfe2m1EXT" => repack(vec(U8, 1), &[vec(E2M1, 2)], MICROSCALING);
    "packFloat4xfe2m1EXT" => repack(vec(U16, 1), &[vec(E2M1, 4)], MICROSCALING);
    "packFloat8xfe2m1EXT" => repack(UINT, &[vec(E2M1, 8)], MICROSCALING);
    "packFloat16xfe2m1EXT" => repack(UVEC2, &[vec(E2M1, 16)], MICROSCALING);
    "packFloat4xfe2m3EXT" => repack(vec(U8, 3), &[vec(E2M3, 4)], MICROSCALING);
    "packFloat8xfe2m3EXT" => repack(vec(U16, 3), &[vec(E2M3, 8)], MICROSCALING);
    "packFloat16xfe2m3EXT" => repack(vec(U32, 3), &[vec(E2M3, 16)], MICROSCALING);
    "packFloat4xfe3m2EXT" => repack(vec(U8, 3), &[vec(E3M2, 4)], MICROSCALING);
    "packFloat8xfe3m2EXT" => repack(vec(U16, 3), &[vec(E3M2, 8)], MICROSCALING);
    "packFloat16xfe3m2EXT" => repack(vec(U32, 3), &[vec(E3M2, 16)], MICROSCALING);
    "unpackFloat2xfe2m1EXT" => repack(vec(E2M1, 2), &[vec(U8, 1)], MICROSCALING);
    "unpackFloat4xfe2m1EXT" => repack(vec(E2M1, 4), &[vec(U16, 1)], MICROSCALING);
    "unpackFloat8xfe2m1EXT" => repack(vec(E2M1, 8), &[UINT], MICROSCALING);
    "unpackFloat16xfe2m1EXT" => repack(vec(E2M1, 16), &[UVEC2], MICROSCALING);
    "unpackFloat4xfe2m3EXT" => repack(vec(E2M3, 4), &[vec(U8, 3)], MICROSCALING);
    "unpackFloat8xfe2m3EXT" => repack(vec(E2M3, 8), &[vec(U16, 3)], MICROSCALING);
    "unpackFloat16xfe2m3EXT" => repack(vec(E2M3, 16), &[vec(U32, 3)], MICROSCALING);
    "unpackFloat4xfe3m2EXT" => repack(vec(E3M2, 4), &[vec(U8, 3)], MICROSCALING);
    "unpackFloat8xfe3m2EXT" => repack(vec(E3M2, 8), &[vec(U16, 3)], MICROSCALING);
    "unpackFloat16xfe3m2EXT" => repack(vec(E3M2, 16), &[vec(U32, 3)], MICROSCALING);

    "uaddCarry" => with_carry(WORDS, Op::IAddCarry), with_carry(UNSIGNED, Op::IAddCarry).needs(LONG_VECTORS);
    "usubBorrow" => with_carry(WORDS, Op::ISubBorrow), with_carry(UNSIGNED, Op::ISubBorrow).needs(LONG_VECTORS);
    "umulExtended" => multiply(WORDS, Op::UMulExtended), multiply(UNSIGNED, Op::UMulExtended).needs(LONG_VECTORS);
    "imulExtended" => multiply(Basics::of(&[I32]), Op::SMulExtended), multiply(SIGNED, Op::SMulExtended).needs(LONG_VECTORS);
    "bitfieldExtract" => over(FIELDS, T, &[T, INT, INT], with(bit_widths::field, Op::BitFieldUExtract))
        .needs(SHADER5).precision_of_first(1),
        over(LONGS, T, &[V, S, S], with(bit_widths::field, Op::BitFieldUExtract)).needs(LONG_VECTORS);
    "bitfieldInsert" => over(FIELDS, T, &[T, T, INT, INT], with(bit_widths::field, Op::BitFieldInsert)).needs(SHADER5).precision_of_first(2),
        over(LONGS, T, &[V, V, S, S], with(bit_widths::field, Op::BitFieldInsert)).needs(LONG_VECTORS);
    "bitfieldReverse" => over(INTEGERS, T, &[T], with(bit_widths::emit, Op::BitReverse)).needs(SHADER5).precision(High);
    "bitCount" => counting(Op::BitCount);
    "findLSB" => counting(Op::GlslFindILsb);
    "findMSB" => counting(Op::GlslFindUMsb);

    "countLeadingZeros" => over(WORDS, T, &[T], op(Op::UCountLeadingZerosINTEL)).needs(INTEL).precision(High);
    "countTrailingZeros" => over(WORDS, T, &[T], op(Op::UCountTrailingZerosINTEL)).needs(INTEL).precision(High);
    "absoluteDifference" =>
        Function { result: Pattern::Generic(Component::Unsigned), ..intel(Op::AbsISubINTEL, Op::AbsUSubINTEL) };
    "addSaturate" => intel(Op::IAddSatINTEL, Op::UAddSatINTEL);
    "subtractSaturate" => intel(Op::ISubSatINTEL, Op::USubSatINTEL);
    "average" => intel(Op::IAverageINTEL, Op::UAverageINTEL);
    "averageRounded" => intel(Op::IAverageRoundedINTEL, Op::UAverageRoundedINTEL);
    "multiply32x16" => Function { family: Basics::of(&[I32, U32]), ..intel(Op::IMul32x16INTEL, Op::UMul32x16INTEL) };

    "dotEXT" => dot(NARROW, UINT, &[UNSIGNED_V, UNSIGNED_V]), dot(NARROW, INT, &[SIGNED_V, SIGNED_V]),
        dot(NARROW, INT, &[SIGNED_V, UNSIGNED_V]), dot(NARROW, INT, &[UNSIGNED_V, SIGNED_V]),
        dot(WIDE, UINT64, &[UNSIGNED_V, UNSIGNED_V]), dot(WIDE, INT64, &[SIGNED_V, SIGNED_V]),
        dot(WIDE, INT64, &[SIGNED_V, UNSIGNED_V]), dot(WIDE, INT64, &[UNSIGNED_V, SIGNED_V]);
    "dotAccSatEXT" => dot(NARROW, UINT, &[UNSIGNED_V, UNSIGNED_V, UINT]), dot(NARROW, INT, &[SIGNED_V, SIGNED_V, INT]),
        dot(NARROW, INT, &[SIGNED_V, UNSIGNED_V, INT]), dot(NARROW, INT, &[UNSIGNED_V, SIGNED_V, INT]),
        dot(WIDE, UINT64, &[UNSIGNED_V, UNSIGNED_V, UINT64]), dot(WIDE, INT64, &[SIGNED_V, SIGNED_V, INT64]),
        dot(WIDE, INT64, &[SIGNED_V, UNSIGNED_V, INT64]), dot(WIDE, INT64, &[UNSIGNED_V, SIGNED_V, INT64]);
    "dotPacked4x8EXT" => dot(WORDS, UINT, &[UINT, UINT]), dot(WORDS, INT, &[INT, INT]),
        dot(WORDS, INT, &[INT, UINT]), dot(WORDS, INT, &[UINT, INT]);
    "dotPacked4x8AccSatEXT" => dot(WORDS, UINT, &[UINT, UINT, UINT]), dot(WORDS, INT, &[INT, INT, INT]),
        dot(WORDS, INT, &[INT, UINT, INT]), dot(WORDS, INT, &[UINT, INT, INT]);
}
