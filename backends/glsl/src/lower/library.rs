//! The operations that are one call, cast or statement in GLSL, with the same operands in the same order.

use spivot_ir::Op;

use crate::features::{self as has, Feature};

#[derive(Clone, Copy)]
pub struct LibraryFunction {
    /// For `Writer::template`.
    pub template: &'static str,
    /// Where SPIR-V allows any integer: `i` or `u` for each operand that must be `int` or `uint`, `.` for any other,
    /// and the same for the result after `>`.
    pub signs: &'static str,
    pub feature: &'static Feature,
}

#[rustfmt::skip]
pub fn library_function(op: Op) -> Option<LibraryFunction> {
    let typed = |template, signs, feature| LibraryFunction { template, signs, feature };
    let with = |template, feature| typed(template, "", feature);
    let plain = |template| with(template, &has::ALWAYS);
    let modern = |template| with(template, &has::MODERN_MATH);
    Some(match op {
        Op::ConvertFToU | Op::ConvertFToS | Op::ConvertSToF | Op::ConvertUToF | Op::UConvert | Op::SConvert
        | Op::FConvert | Op::Bitcast | Op::ConvertPtrToU | Op::ConvertUToPtr
        | Op::ConvertUToAccelerationStructureKHR => plain("$T($0)"),
        Op::SampledImage => plain("$T($*)"),
        Op::Any => plain("any($0)"),
        Op::All => plain("all($0)"),
        Op::IsNan => modern("isnan($0)"),
        Op::IsInf => modern("isinf($0)"),
        Op::Dot => plain("dot($*)"),
        Op::FMod => plain("mod($*)"),
        Op::Transpose => with("transpose($0)", &has::MATRIX_FUNCTIONS),
        Op::OuterProduct => with("outerProduct($*)", &has::MATRIX_FUNCTIONS),
        Op::BitReverse => with("bitfieldReverse($0)", &has::BIT_FUNCTIONS),
        Op::BitCount => typed("bitCount($0)", ">i", &has::BIT_FUNCTIONS),
        Op::BitFieldInsert => typed("bitfieldInsert($*)", "..ii", &has::BIT_FUNCTIONS),
        Op::BitFieldSExtract | Op::BitFieldUExtract => typed("bitfieldExtract($*)", ".ii", &has::BIT_FUNCTIONS),
        Op::DPdx => with("dFdx($0)", &has::DERIVATIVES),
        Op::DPdy => with("dFdy($0)", &has::DERIVATIVES),
        Op::Fwidth => with("fwidth($0)", &has::DERIVATIVES),
        Op::DPdxFine => with("dFdxFine($0)", &has::DERIVATIVE_CONTROL),
        Op::DPdyFine => with("dFdyFine($0)", &has::DERIVATIVE_CONTROL),
        Op::FwidthFine => with("fwidthFine($0)", &has::DERIVATIVE_CONTROL),
        Op::DPdxCoarse => with("dFdxCoarse($0)", &has::DERIVATIVE_CONTROL),
        Op::DPdyCoarse => with("dFdyCoarse($0)", &has::DERIVATIVE_CONTROL),
        Op::FwidthCoarse => with("fwidthCoarse($0)", &has::DERIVATIVE_CONTROL),

        Op::Kill | Op::TerminateInvocation => plain("discard"),
        Op::DemoteToHelperInvocation => with("demote", &has::DEMOTE),
        Op::IsHelperInvocationEXT => with("helperInvocationEXT()", &has::DEMOTE),
        Op::EmitVertex => plain("EmitVertex()"),
        Op::EndPrimitive => plain("EndPrimitive()"),
        Op::EmitStreamVertex => typed("EmitStreamVertex($0)", "i", &has::STREAMS),
        Op::EndStreamPrimitive => typed("EndStreamPrimitive($0)", "i", &has::STREAMS),
        Op::SetMeshOutputsEXT => typed("SetMeshOutputsEXT($*)", "uu", &has::MESH),
        Op::EmitMeshTasksEXT => typed("EmitMeshTasksEXT($0, $1, $2)", "uuu", &has::MESH),
        Op::WritePackedPrimitiveIndices4x8NV => typed("writePackedPrimitiveIndices4x8NV($*)", "uu", &has::MESH_NV),
        Op::IgnoreIntersectionKHR => plain("ignoreIntersectionEXT"),
        Op::TerminateRayKHR => plain("terminateRayEXT"),
        Op::IgnoreIntersectionNV => plain("ignoreIntersectionNV()"),
        Op::TerminateRayNV => plain("terminateRayNV()"),
        Op::ColorAttachmentReadEXT => typed("colorAttachmentReadEXT($*)", ".i", &has::TILE_IMAGES),
        Op::DepthAttachmentReadEXT => typed("depthAttachmentReadEXT($*)", "i", &has::TILE_IMAGES),
        Op::StencilAttachmentReadEXT => typed("stencilAttachmentReadEXT($*)", "i>u", &has::TILE_IMAGES),
        Op::SubgroupAllKHR => with("allInvocationsARB($0)", &has::VOTE_ARB),
        Op::SubgroupAnyKHR => with("anyInvocationARB($0)", &has::VOTE_ARB),

        Op::GlslRound => modern("round($0)"),
        Op::GlslRoundEven => modern("roundEven($0)"),
        Op::GlslTrunc => modern("trunc($0)"),
        Op::GlslFAbs => plain("abs($0)"),
        Op::GlslSAbs => modern("abs($0)"),
        Op::GlslFSign => plain("sign($0)"),
        Op::GlslSSign => modern("sign($0)"),
        Op::GlslFloor => plain("floor($0)"),
        Op::GlslCeil => plain("ceil($0)"),
        Op::GlslFract => plain("fract($0)"),
        Op::GlslRadians => plain("radians($0)"),
        Op::GlslDegrees => plain("degrees($0)"),
        Op::GlslSin => plain("sin($0)"),
        Op::GlslCos => plain("cos($0)"),
        Op::GlslTan => plain("tan($0)"),
        Op::GlslAsin => plain("asin($0)"),
        Op::GlslAcos => plain("acos($0)"),
        Op::GlslAtan | Op::GlslAtan2 => plain("atan($*)"),
        Op::GlslSinh => modern("sinh($0)"),
        Op::GlslCosh => modern("cosh($0)"),
        Op::GlslTanh => modern("tanh($0)"),
        Op::GlslAsinh => modern("asinh($0)"),
        Op::GlslAcosh => modern("acosh($0)"),
        Op::GlslAtanh => modern("atanh($0)"),
        Op::GlslPow => plain("pow($*)"),
        Op::GlslExp => plain("exp($0)"),
        Op::GlslLog => plain("log($0)"),
        Op::GlslExp2 => plain("exp2($0)"),
        Op::GlslLog2 => plain("log2($0)"),
        Op::GlslSqrt => plain("sqrt($0)"),
        Op::GlslInverseSqrt => plain("inversesqrt($0)"),
        Op::GlslDeterminant => with("determinant($0)", &has::MATRIX_INVERSE),
        Op::GlslMatrixInverse => with("inverse($0)", &has::MATRIX_INVERSE),
        Op::GlslFMin => plain("min($*)"),
        Op::GlslFMax => plain("max($*)"),
        Op::GlslFClamp => plain("clamp($*)"),
        Op::GlslUMin | Op::GlslSMin => modern("min($*)"),
        Op::GlslUMax | Op::GlslSMax => modern("max($*)"),
        Op::GlslUClamp | Op::GlslSClamp => modern("clamp($*)"),
        Op::GlslFMix => plain("mix($*)"),
        Op::GlslStep => plain("step($*)"),
        Op::GlslSmoothStep => plain("smoothstep($*)"),
        Op::GlslFma => with("fma($*)", &has::FUSED_MULTIPLY),
        Op::GlslLdexp => typed("ldexp($*)", ".i", &has::BIT_FUNCTIONS),
        Op::GlslPackSnorm4x8 => typed("packSnorm4x8($0)", ">u", &has::PACK_4X8),
        Op::GlslPackUnorm4x8 => typed("packUnorm4x8($0)", ">u", &has::PACK_4X8),
        Op::GlslPackSnorm2x16 => typed("packSnorm2x16($0)", ">u", &has::PACK_2X16),
        Op::GlslPackUnorm2x16 => typed("packUnorm2x16($0)", ">u", &has::PACK_2X16),
        Op::GlslPackHalf2x16 => typed("packHalf2x16($0)", ">u", &has::PACK_2X16),
        Op::GlslPackDouble2x32 => typed("packDouble2x32($0)", "u", &has::DOUBLE),
        Op::GlslUnpackSnorm4x8 => typed("unpackSnorm4x8($0)", "u", &has::PACK_4X8),
        Op::GlslUnpackUnorm4x8 => typed("unpackUnorm4x8($0)", "u", &has::PACK_4X8),
        Op::GlslUnpackSnorm2x16 => typed("unpackSnorm2x16($0)", "u", &has::PACK_2X16),
        Op::GlslUnpackUnorm2x16 => typed("unpackUnorm2x16($0)", "u", &has::PACK_2X16),
        Op::GlslUnpackHalf2x16 => typed("unpackHalf2x16($0)", "u", &has::PACK_2X16),
        Op::GlslUnpackDouble2x32 => typed("unpackDouble2x32($0)", ">u", &has::DOUBLE),
        Op::GlslLength => plain("length($0)"),
        Op::GlslDistance => plain("distance($*)"),
        Op::GlslCross => plain("cross($*)"),
        Op::GlslNormalize => plain("normalize($0)"),
        Op::GlslFaceForward => plain("faceforward($*)"),
        Op::GlslReflect => plain("reflect($*)"),
        Op::GlslRefract => plain("refract($*)"),
        Op::GlslFindILsb => typed("findLSB($0)", ">i", &has::BIT_FUNCTIONS),
        Op::GlslFindSMsb | Op::GlslFindUMsb => typed("findMSB($0)", ">i", &has::BIT_FUNCTIONS),
        Op::GlslInterpolateAtCentroid => with("interpolateAtCentroid($0)", &has::SAMPLE_INTERPOLATION),
        Op::GlslInterpolateAtSample => typed("interpolateAtSample($*)", ".i", &has::SAMPLE_INTERPOLATION),
        Op::GlslInterpolateAtOffset => with("interpolateAtOffset($*)", &has::SAMPLE_INTERPOLATION),
        _ => return None,
    })
}

/// The template for an instruction of a vendor's extended set.
pub fn vendor_function(set: &str, number: u32) -> Option<(&'static str, &'static Feature)> {
    Some(match (set, number) {
        ("SPV_AMD_gcn_shader", 1) => ("cubeFaceIndexAMD($*)", &has::GCN),
        ("SPV_AMD_gcn_shader", 2) => ("cubeFaceCoordAMD($*)", &has::GCN),
        ("SPV_AMD_gcn_shader", 3) => ("timeAMD()", &has::GCN),
        ("SPV_AMD_shader_trinary_minmax", 1) => ("min3($*)", &has::TRINARY),
        ("SPV_AMD_shader_trinary_minmax", 4) => ("max3($*)", &has::TRINARY),
        ("SPV_AMD_shader_trinary_minmax", 7) => ("mid3($*)", &has::TRINARY),
        _ => return None,
    })
}

/// The function that does for vectors what an operator does for scalars.
pub fn vector_function(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IEqual | Op::FOrdEqual | Op::LogicalEqual => "equal($*)",
        Op::INotEqual | Op::FUnordNotEqual | Op::LogicalNotEqual => "notEqual($*)",
        Op::SLessThan | Op::ULessThan | Op::FOrdLessThan => "lessThan($*)",
        Op::SLessThanEqual | Op::ULessThanEqual | Op::FOrdLessThanEqual => "lessThanEqual($*)",
        Op::SGreaterThan | Op::UGreaterThan | Op::FOrdGreaterThan => "greaterThan($*)",
        Op::SGreaterThanEqual | Op::UGreaterThanEqual | Op::FOrdGreaterThanEqual => "greaterThanEqual($*)",
        Op::LogicalNot => "not($0)",
        Op::LogicalAnd => "mix($T(false), $1, $0)",
        Op::LogicalOr => "mix($1, $T(true), $0)",
        Op::Select => "mix($2, $1, $0)",
        _ => return None,
    })
}
