//! Trigonometry, exponentials, and the common, geometric, matrix and relational functions.

use super::words::*;
use crate::built_ins::lower;

const V130: Gate = Gate::since(130, 300);
const MATRIX: Param = Param::new(Pattern::Matrix);
const SQUARE: Param = Param::new(Pattern::SquareMatrix);
const VEC3_OF_T: Param = Param::new(Pattern::Sized(Component::Same, 3));
const BVEC: Param = Param::new(Pattern::Vector(Component::Is(Bool)));
const MIN: Lowering = ops(Op::GlslFMin, Op::GlslSMin, Op::GlslUMin);
const MAX: Lowering = ops(Op::GlslFMax, Op::GlslSMax, Op::GlslUMax);
const CLAMP: Lowering = ops(Op::GlslFClamp, Op::GlslSClamp, Op::GlslUClamp);
const SELECT: Lowering = with(lower::select, Op::Select);
const FREXP: Lowering = Lowering::Pair(ByKind::all(Op::GlslFrexpStruct));
const HALVES: Basics = Basics::of(&[F16]);

const fn transcendental(code: Op) -> Function {
    over(SHORT_FLOATS, T, &[T], op(code))
}

const fn unary(code: Op) -> Function {
    over(FLOATS, T, &[T], op(code))
}

const fn ordering(float: Op, signed: Op, unsigned: Op) -> Function {
    over(NUMBERS, BVEC, &[V, V], ops(float, signed, unsigned))
}

const fn equality(float: Op, integer: Op, boolean: Op) -> Function {
    over(ANY, BVEC, &[V, V], Lowering::Plain(ByKind { float, signed: integer, unsigned: integer, boolean }))
}

/// The set has three instructions for each function: for floats, unsigned and signed integers.
const fn trinary(first: u32) -> Function {
    let lowering = Lowering::Extended("SPV_AMD_shader_trinary_minmax", ByKind::numbers(first, first + 2, first + 1));
    over(Basics::of(&[F16, F32, I16, U16, I32, U32]), T, &[T, T, T], lowering)
        .needs(Gate::any(&[AMD_shader_trinary_minmax]))
}

functions! {
    "radians" => transcendental(Op::GlslRadians);
    "degrees" => transcendental(Op::GlslDegrees);
    "sin" => transcendental(Op::GlslSin);
    "cos" => transcendental(Op::GlslCos);
    "tan" => transcendental(Op::GlslTan);
    "asin" => transcendental(Op::GlslAsin);
    "acos" => transcendental(Op::GlslAcos);
    "atan" => transcendental(Op::GlslAtan), over(SHORT_FLOATS, T, &[T, T], op(Op::GlslAtan2));
    "sinh" => transcendental(Op::GlslSinh).needs(V130);
    "cosh" => transcendental(Op::GlslCosh).needs(V130);
    "tanh" => transcendental(Op::GlslTanh).needs(V130);
    "asinh" => transcendental(Op::GlslAsinh).needs(V130);
    "acosh" => transcendental(Op::GlslAcosh).needs(V130);
    "atanh" => transcendental(Op::GlslAtanh).needs(V130);

    "pow" => over(SHORT_FLOATS, T, &[T, T], op(Op::GlslPow));
    "exp" => transcendental(Op::GlslExp);
    "log" => transcendental(Op::GlslLog);
    "exp2" => transcendental(Op::GlslExp2);
    "log2" => transcendental(Op::GlslLog2);
    "sqrt" => unary(Op::GlslSqrt);
    "inversesqrt" => unary(Op::GlslInverseSqrt);

    "abs" => unary(Op::GlslFAbs), over(SIGNED, T, &[T], op(Op::GlslSAbs)).needs(V130);
    "sign" => unary(Op::GlslFSign), over(SIGNED, T, &[T], op(Op::GlslSSign)).needs(V130);
    "floor" => unary(Op::GlslFloor);
    "trunc" => unary(Op::GlslTrunc).needs(V130);
    "round" => unary(Op::GlslRound).needs(V130);
    "roundEven" => unary(Op::GlslRoundEven).needs(V130);
    "ceil" => unary(Op::GlslCeil);
    "fract" => unary(Op::GlslFract);
    "mod" => over(FLOATS, T, &[T, T], op(Op::FMod)), over(FLOATS, T, &[V, SPLAT], op(Op::FMod));
    "modf" => over(FLOATS, T, &[T, T.by(Out)], Lowering::Pair(ByKind::all(Op::GlslModfStruct))).needs(V130);
    "min" => over(FLOATS, T, &[T, T], MIN), over(FLOATS, T, &[V, SPLAT], MIN),
        over(INTEGERS, T, &[T, T], MIN).needs(V130), over(INTEGERS, T, &[V, SPLAT], MIN).needs(V130);
    "max" => over(FLOATS, T, &[T, T], MAX), over(FLOATS, T, &[V, SPLAT], MAX),
        over(INTEGERS, T, &[T, T], MAX).needs(V130), over(INTEGERS, T, &[V, SPLAT], MAX).needs(V130);
    "clamp" => over(FLOATS, T, &[T, T, T], CLAMP), over(FLOATS, T, &[V, SPLAT, SPLAT], CLAMP),
        over(INTEGERS, T, &[T, T, T], CLAMP).needs(V130), over(INTEGERS, T, &[V, SPLAT, SPLAT], CLAMP).needs(V130);
    "mix" => over(FLOATS, T, &[T, T, T], op(Op::GlslFMix)), over(FLOATS, T, &[V, V, SPLAT], op(Op::GlslFMix)),
        over(FLOATS, T, &[T, T, t_of(Bool)], SELECT).needs(V130),
        over(INTEGERS.and(BOOLS), T, &[T, T, t_of(Bool)], SELECT)
            .needs(Gate::since(450, 310).or(&[EXT_shader_integer_mix]));
    "step" => over(FLOATS, T, &[T, T], op(Op::GlslStep)), over(FLOATS, T, &[SPLAT, V], op(Op::GlslStep));
    "smoothstep" => over(FLOATS, T, &[T, T, T], op(Op::GlslSmoothStep)),
        over(FLOATS, T, &[SPLAT, SPLAT, V], op(Op::GlslSmoothStep));
    "isnan" => over(FLOATS, t_of(Bool), &[T], op(Op::IsNan)).needs(V130);
    "isinf" => over(FLOATS, t_of(Bool), &[T], op(Op::IsInf)).needs(V130);
    "fma" => over(FLOATS, T, &[T, T, T], op(Op::GlslFma)).needs(Gate::since(400, 320).or(&[
        ARB_gpu_shader5, EXT_gpu_shader5, OES_gpu_shader5, NV_gpu_shader5, ARB_gpu_shader_fp64,
    ]));
    "frexp" => over(FLOATS, T, &[T, t_of(I32).by(Out)], FREXP).needs(EXPONENTS).precision(High),
        over(HALVES, T, &[T, t_of(I16).by(Out)], with(lower::narrow_frexp, Op::GlslFrexpStruct)).needs(EXPONENTS);
    "ldexp" => over(FLOATS, T, &[T, t_of(I32)], op(Op::GlslLdexp)).needs(EXPONENTS).precision(High),
        over(HALVES, T, &[V, t_of(I16)], op(Op::GlslLdexp)).needs(LONG_VECTORS);
    "min3" => trinary(1);
    "max3" => trinary(4);
    "mid3" => trinary(7);

    "length" => over(FLOATS, S, &[T], op(Op::GlslLength));
    "distance" => over(FLOATS, S, &[T, T], op(Op::GlslDistance));
    "dot" => over(FLOATS, S, &[V, V], op(Op::Dot)), over(FLOATS, S, &[S, S], op(Op::FMul)),
        over(Basics::of(&[BFloat16]), S, &[T, T], with(lower::bfloat_dot, Op::Dot));
    "cross" => over(FLOATS, VEC3_OF_T, &[VEC3_OF_T, VEC3_OF_T], op(Op::GlslCross));
    "normalize" => unary(Op::GlslNormalize);
    "faceforward" => over(FLOATS, T, &[T, T, T], op(Op::GlslFaceForward));
    "reflect" => over(FLOATS, T, &[T, T], op(Op::GlslReflect));
    "refract" => over(FLOATS, T, &[T, T, S], op(Op::GlslRefract));

    "matrixCompMult" => over(FLOATS, MATRIX, &[MATRIX, MATRIX], with(lower::by_columns, Op::FMul));
    "outerProduct" => over(FLOATS, MATRIX, &[Param::new(Pattern::Column), Param::new(Pattern::Row)], op(Op::OuterProduct))
        .needs(Gate::since(120, 300));
    "transpose" => over(FLOATS, Param::new(Pattern::TransposedMatrix), &[MATRIX], op(Op::Transpose))
        .needs(Gate::since(120, 300));
    "determinant" => over(FLOATS, S, &[SQUARE], op(Op::GlslDeterminant)).needs(Gate::since(150, 300));
    "inverse" => over(FLOATS, SQUARE, &[SQUARE], op(Op::GlslMatrixInverse)).needs(Gate::since(140, 300));

    "lessThan" => ordering(Op::FOrdLessThan, Op::SLessThan, Op::ULessThan);
    "lessThanEqual" => ordering(Op::FOrdLessThanEqual, Op::SLessThanEqual, Op::ULessThanEqual);
    "greaterThan" => ordering(Op::FOrdGreaterThan, Op::SGreaterThan, Op::UGreaterThan);
    "greaterThanEqual" => ordering(Op::FOrdGreaterThanEqual, Op::SGreaterThanEqual, Op::UGreaterThanEqual);
    "equal" => equality(Op::FOrdEqual, Op::IEqual, Op::LogicalEqual);
    "notEqual" => equality(Op::FUnordNotEqual, Op::INotEqual, Op::LogicalNotEqual);
    "any" => over(BOOLS, S, &[V], op(Op::Any));
    "all" => over(BOOLS, S, &[V], op(Op::All));
    "not" => over(BOOLS, V, &[V], op(Op::LogicalNot));

    "expectEXT" => over(INTEGERS.and(BOOLS), T, &[T, T], op(Op::ExpectKHR)).needs(Gate::any(&[EXT_expect_assume]));
    "assumeEXT" => one(VOID, &[BOOL], op(Op::AssumeTrueKHR)).needs(Gate::any(&[EXT_expect_assume]));
}

const EXPONENTS: Gate = SHADER5.or(&[ARB_gpu_shader5, NV_gpu_shader5, ARB_gpu_shader_fp64]);
