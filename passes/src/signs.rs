//! In SPIR-V the opcode says whether integers are signed; in a C-like language their type does. This pass casts
//! operands and results so that the two agree.

use spivot_ir::spirv::Decoration;
use spivot_ir::{Builder, Module, Op, OpSet, Result, Rewrite, Scalar, Type, Value, ops_where};

/// What a language does when signed arithmetic overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    /// As in SPIR-V.
    Wraps,
    /// As in C++: such arithmetic is done unsigned, unless it is decorated `NoSignedWrap`.
    IsUndefined,
}

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Signed,
    Unsigned,
    OfResult,
    /// That of the result, if signed overflow is harmless.
    Wrapping,
    /// Either, if the operands agree.
    OfOperands,
}

/// The sign that an operation needs, the operands that need it, and whether its result then has it too.
type Rule = (Sign, std::ops::Range<usize>, bool);

#[rustfmt::skip]
#[inline]
const fn rule(op: Op) -> Option<Rule> {
    use Sign::*;
    Some(match op {
        Op::IAdd | Op::ISub | Op::IMul => (Wrapping, 0..2, true),
        Op::SNegate => (Wrapping, 0..1, true),
        Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor | Op::BitFieldInsert => (OfResult, 0..2, true),
        Op::Not | Op::ShiftLeftLogical | Op::BitReverse => (OfResult, 0..1, true),
        Op::SDiv | Op::SRem | Op::SMod | Op::GlslSMin | Op::GlslSMax => (Signed, 0..2, true),
        Op::UDiv | Op::UMod | Op::GlslUMin | Op::GlslUMax => (Unsigned, 0..2, true),
        Op::GlslSClamp => (Signed, 0..3, true),
        Op::GlslUClamp => (Unsigned, 0..3, true),
        Op::ShiftRightArithmetic | Op::BitFieldSExtract | Op::GlslSAbs | Op::GlslSSign | Op::GlslFindSMsb => {
            (Signed, 0..1, true)
        }
        Op::ShiftRightLogical | Op::BitFieldUExtract | Op::GlslFindUMsb => (Unsigned, 0..1, true),
        Op::GroupNonUniformSMin | Op::GroupNonUniformSMax => (Signed, 1..2, true),
        Op::GroupNonUniformUMin | Op::GroupNonUniformUMax => (Unsigned, 1..2, true),
        Op::IEqual | Op::INotEqual => (OfOperands, 0..2, false),
        Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual => (Signed, 0..2, false),
        Op::ULessThan | Op::ULessThanEqual | Op::UGreaterThan | Op::UGreaterThanEqual => (Unsigned, 0..2, false),
        Op::SConvert | Op::ConvertSToF => (Signed, 0..1, false),
        Op::UConvert | Op::ConvertUToF | Op::ConvertUToPtr => (Unsigned, 0..1, false),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (Signed, 1..2, false),
        Op::ConvertFToS => (Signed, 0..0, true),
        Op::ConvertFToU => (Unsigned, 0..0, true),
        _ => return None,
    })
}

pub fn make_signs_explicit(module: &mut Module, overflow: Overflow) -> Result<()> {
    static WITH_RULES: OpSet = ops_where!(|op| rule(op).is_some());
    if !module.ops_used().intersects(&WITH_RULES) && !module.may_use(Op::Bitcast) {
        return Ok(());
    }
    let mut visit = |builder: &mut Builder, inst: Value| {
        let op = builder[inst].op;
        if op.is_access_chain() {
            drop_index_casts(builder, inst);
        }
        Ok(rule(op).map_or(Rewrite::Keep, |rule| fix_signs(builder, inst, rule, overflow)))
    };
    module.rewrite_spec_expressions(&mut visit)?;
    let wanted = |module: &Module, inst: Value| {
        WITH_RULES.contains(module[inst].op) | module[inst].op.is_access_chain() & module.may_use(Op::Bitcast)
    };
    module.rewrite_where(wanted, visit)
}

/// The integer type of the same shape and width, with this sign. Any other type is returned as it is.
pub fn with_sign(module: &mut Module, ty: Type, signed: bool) -> Type {
    match module.types.scalar_of(ty) {
        Some(Scalar::Int { bits, signed: old }) if old != signed => {
            module.types.reshaped(ty, Scalar::int(bits, signed))
        }
        _ => ty,
    }
}

fn fix_signs(builder: &mut Builder, inst: Value, (sign, operands, sets_result): Rule, overflow: Overflow) -> Rewrite {
    let node = builder[inst];
    let is_signed = |value: Value| builder.types.scalar_of(builder[value].ty).is_some_and(Scalar::is_signed);
    let signed = match sign {
        Sign::Signed => true,
        Sign::Unsigned => false,
        Sign::OfResult => is_signed(inst),
        Sign::Wrapping => {
            is_signed(inst) && (overflow == Overflow::Wraps || builder.has(node.decorations, Decoration::NoSignedWrap))
        }
        Sign::OfOperands => {
            is_signed(builder.args(inst)[usize::from(builder.constant_bits(builder.args(inst)[0]).is_some())])
        }
    };
    for position in operands {
        let arg = builder.args(inst)[position];
        let ty = with_sign(builder.module, builder.module[arg].ty, signed);
        builder.args_mut(inst)[position] = builder.bitcast(ty, arg);
    }
    let natural = if sets_result { with_sign(builder, node.ty, signed) } else { node.ty };
    if natural == node.ty {
        return Rewrite::Keep;
    }
    let (args, literals) = (builder.copy_args(inst), builder.copy_literals(inst));
    let result = builder.emit_with(node.op, natural, &args, &literals);
    Rewrite::Replace(builder.bitcast(node.ty, result))
}

/// An index that is in bounds is the same number with either sign.
fn drop_index_casts(builder: &mut Builder, chain: Value) {
    for position in 1..builder.args(chain).len() {
        let index = builder.args(chain)[position];
        if let (Op::Bitcast, &[source]) = (builder[index].op, builder.args(index))
            && builder.name(index).is_empty()
            && matches!((builder[index].ty, builder[source].ty), (Type::I32, Type::U32) | (Type::U32, Type::I32))
        {
            builder.args_mut(chain)[position] = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[track_caller]
    fn check(overflow: Overflow, before: &str, after: &str) {
        let function = |body| format!("fn @f(%s: i32, %u: u32) {{ {body}\nreturn }}");
        testing::check(|module| make_signs_explicit(module, overflow).unwrap(), &function(before), &function(after));
    }

    #[test]
    fn a_signed_operation_on_unsigned_types_is_cast_both_ways() {
        check(
            Overflow::Wraps,
            "%r: u32 = SDiv %u, %s",
            "%0: i32 = Bitcast %u; %1: i32 = SDiv %0, %s; %r: u32 = Bitcast %1",
        );
    }

    #[test]
    fn a_comparison_casts_only_its_operands() {
        check(
            Overflow::Wraps,
            "%r: bool = ULessThan %s, -1i32",
            "%0: u32 = Bitcast %s; %r: bool = ULessThan %0, 4294967295u32",
        );
    }

    #[test]
    fn a_shift_leaves_its_count_alone() {
        let body = "%r: u32 = ShiftRightLogical %u, %s";
        check(Overflow::Wraps, body, body);
    }

    #[test]
    fn signed_arithmetic_stays_where_overflow_wraps() {
        let body = "%r: i32 = IAdd %s, 1i32";
        check(Overflow::Wraps, body, body);
    }

    #[test]
    fn signed_arithmetic_is_done_unsigned_where_overflow_is_undefined() {
        check(
            Overflow::IsUndefined,
            "%r: i32 = IAdd %s, 1i32",
            "%0: u32 = Bitcast %s; %1: u32 = IAdd %0, 1u32; %r: i32 = Bitcast %1",
        );
    }

    #[test]
    fn arithmetic_that_cannot_overflow_stays_signed() {
        let body = "%r: i32 = IAdd %s, 1i32 [NoSignedWrap]";
        check(Overflow::IsUndefined, body, body);
    }
}
