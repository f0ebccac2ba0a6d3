//! Arithmetic, bit operations, comparisons, conversions and derivatives.

use super::rules::Rule::{AsWide, IntsLike, Is, MadeOf, SameAs};
use super::rules::*;
use crate::spirv::{Class, StorageClass};
use crate::{Op, Result, Scalar, Type};

const LIKE_RESULT: Rule = IntsLike(RESULT);

#[rustfmt::skip]
pub fn check(inst: &Inst) -> Result<()> {
    let (result, operands): (Rule, &[Rule]) = match inst.op {
        Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod | Op::FmaKHR => {
            // The commonest, so their rules are known when this is compiled.
            return inst.expect(RESULT, Is(FLOATS)).and_then(|()| inst.expect_rest(0, SAME));
        }
        Op::QuantizeToF16 => (const { Is(FLOATS.bits(32)) }, &[SAME]),
        Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod
        | Op::BitwiseOr | Op::BitwiseXor | Op::BitwiseAnd | Op::Not => (Is(INTS), &[LIKE_RESULT; 2]),
        Op::ShiftRightLogical | Op::ShiftRightArithmetic | Op::ShiftLeftLogical => {
            (Is(INTS), &[LIKE_RESULT, AsWide(INTS, RESULT)])
        }
        Op::BitFieldInsert => (Is(INTS), &[SAME, SAME, INT, INT]),
        Op::BitFieldSExtract | Op::BitFieldUExtract => (Is(INTS), &[SAME, INT, INT]),
        Op::BitReverse => (Is(INTS), &[SAME]),

        Op::BitCount | Op::UConvert | Op::SConvert => (Is(INTS), &[AsWide(INTS, RESULT)]),
        Op::ConvertFToU | Op::ConvertFToS => (Is(INTS), &[AsWide(FLOATS, RESULT)]),
        Op::ConvertSToF | Op::ConvertUToF => (Is(FLOATS), &[AsWide(INTS, RESULT)]),
        Op::FConvert => (Is(FLOATS), &[AsWide(FLOATS, RESULT)]),

        Op::Any | Op::All => (BOOL, const { &[Is(BOOLS.vectors())] }),
        Op::LogicalEqual | Op::LogicalNotEqual | Op::LogicalOr | Op::LogicalAnd | Op::LogicalNot => {
            (Is(BOOLS), &[SAME; 2])
        }
        op if (Op::IEqual..=Op::SLessThanEqual).contains(&op) => (Is(BOOLS), &[AsWide(INTS, RESULT), IntsLike(FIRST)]),
        op if (Op::IsNan..=Op::Unordered).contains(&op) || (Op::FOrdEqual..=Op::FUnordGreaterThanEqual).contains(&op) => {
            (Is(BOOLS), &[AsWide(FLOATS, RESULT), SameAs(FIRST)])
        }

        Op::VectorTimesScalar => (const { Is(FLOATS.vectors()) }, &[SAME, Rule::ComponentOf(RESULT)]),
        Op::Dot => (FLOAT, const { &[MadeOf(FLOATS.vectors(), RESULT), SameAs(FIRST)] }),
        op if op.class() == Class::Derivative => (Is(FLOATS), &[SAME]),
        _ => return check_irregular(inst),
    };
    inst.signature(result, operands)
}

fn check_irregular(inst: &Inst) -> Result<()> {
    match inst.op {
        Op::Select => {
            let is_scalar = inst.type_of(FIRST) == Type::BOOL;
            inst.signature(ANY, &[if is_scalar { BOOL } else { AsWide(BOOLS, RESULT) }, SAME, SAME])
        }
        Op::Bitcast => check_bitcast(inst),
        Op::ConvertPtrToU => inst.expect(RESULT, INT).and_then(|()| expect_physical(inst, FIRST)),
        Op::ConvertUToPtr => expect_physical(inst, RESULT).and_then(|()| inst.expect(FIRST, INT)),
        Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
            inst.expect(FIRST, Is(INTS))?;
            inst.expect(SECOND, SameAs(FIRST))?;
            let mut members = inst.result_pair()?.into_iter();
            members.try_for_each(|member| inst.expect_of(&"a member of the result", member, SameAs(FIRST)))
        }
        op if (Op::MatrixTimesScalar..=Op::OuterProduct).contains(&op) => check_matrix_product(inst),
        op if (Op::SDot..=Op::SUDotAccSat).contains(&op) => {
            // The only literal says that each operand is four bytes packed into a scalar.
            let factor = if inst.literals.is_empty() { Is(INTS.vectors()) } else { INT32 };
            inst.signature(INT, &[factor, IntsLike(FIRST), SAME])
        }
        _ => inst.expect(RESULT, ANY),
    }
}

fn check_matrix_product(inst: &Inst) -> Result<()> {
    let vector = |width| MadeOf(FLOATS.width(width), RESULT);
    if matches!(inst.op, Op::VectorTimesMatrix | Op::MatrixTimesVector) {
        inst.expect(RESULT, Is(FLOATS.at_least(2)))?;
        let width = inst.types().width(inst.ty);
        return if inst.op == Op::VectorTimesMatrix {
            let (_, rows) = inst.matrix(SECOND)?;
            inst.expect_matrix(SECOND, width, rows).and_then(|()| inst.expect(FIRST, vector(rows)))
        } else {
            let (columns, _) = inst.matrix(FIRST)?;
            inst.expect_matrix(FIRST, columns, width).and_then(|()| inst.expect(SECOND, vector(columns)))
        };
    }
    let (columns, rows) = inst.matrix(RESULT)?;
    match inst.op {
        Op::MatrixTimesScalar => inst.signature(ANY, &[SAME, Rule::ComponentOf(RESULT)]),
        Op::OuterProduct => inst.signature(ANY, &[vector(rows), vector(columns)]),
        _ => {
            let (inner, _) = inst.matrix(FIRST)?;
            inst.expect_matrix(FIRST, inner, rows).and_then(|()| inst.expect_matrix(SECOND, columns, inner))
        }
    }
}

fn expect_physical(inst: &Inst, slot: Slot) -> Result<()> {
    match inst.pointer(slot)?.space {
        StorageClass::PhysicalStorageBuffer => Ok(()),
        _ => Err(inst.wrong(slot, "a PhysicalStorageBuffer pointer")),
    }
}

fn check_bitcast(inst: &Inst) -> Result<()> {
    let types = inst.types();
    let pointers = (types.as_pointer(inst.ty), types.as_pointer(inst.type_of(FIRST)));
    if let (Some(to), Some(from)) = pointers
        && to.space == from.space
        && (from.pointee == Type::VOID || to.pointee == Type::VOID)
    {
        return Ok(());
    }
    let numbers = if pointers == (None, None) { NUMBERS } else { INTS };
    let size = |slot| {
        let ty = inst.type_of(slot);
        if types.as_pointer(ty).is_some() {
            return expect_physical(inst, slot).map(|()| 64);
        }
        inst.expect(slot, Is(numbers))?;
        Ok(u64::from(types.scalar_of(ty).map_or(0, Scalar::bits)) * u64::from(types.width(ty)))
    };
    let (to, from) = (size(RESULT)?, size(FIRST)?);
    if to == from { Ok(()) } else { Err(inst.wrong(FIRST, format_args!("a value of {to} bits in all"))) }
}

#[cfg(test)]
mod tests {
    use crate::validate::testing::check;

    #[test]
    fn operands_follow_the_result() {
        check("%r: u32 = IAdd %i, `%u~%f`", "the second operand is a 32-bit float where a 32-bit integer is needed");
        check("%r: u32 = IAdd `%u~type<u32>`, %u", "the first operand is void");
        check("%r: u64 = ShiftLeftLogical `%long~%u`, %u", "a 64-bit integer is needed");
        check("%r: `f32~u32` = FMul %f, %f", "the result is a 32-bit unsigned integer where a float or a vector");
        check("%r: vec2<bool> = SLessThan %i2, `%i2~%i3`", "a vector of 2 32-bit integers is needed");
        check("%r: bool = FUnordEqual %f, `%f~1.0f64`", "a 64-bit float where a 32-bit float");
        check("%r: vec2<f32> = ConvertSToF `%i2~%i`", "a vector of 2 integers is needed");
        check("%r: bool = All `%b2~%b`", "a vector of booleans");
        check("%r: f32 = DPdx `%f~%f2`", "the first operand is a vector of 2");
        check("%r: `$Words~$Pair` = IAddCarry %u, %u", "a member of the result is a 32-bit float");
        check("%r: i32 = SDot %u, %u`, PackedVectorFormat4x8Bit~`", "a vector of integers");
    }

    #[test]
    fn a_selection_is_whole_or_by_component() {
        check("%r: vec2<f32> = Select `%b2~%i2`, %f2, %f2", "a vector of 2 booleans is needed");
        check("%r: $Pair = Select `%b~%b2`, %pair, %pair", "where a boolean is needed");
        check("%r: ptr<Function, f32> = Select %b, %local, `%local~%input`", "a pointer into Input");
    }

    #[test]
    fn products_have_matching_sizes() {
        check("%r: vec3<f32> = MatrixTimesVector %m23, `%f2~%f3`", "a vector of 2 floats is needed");
        check("%r: vec2<f32> = VectorTimesMatrix `%f3~%f2`, %m23", "a vector of 3 floats is needed");
        check("%r: mat2x3<f32> = MatrixTimesMatrix %m23, `%m22~%m23`", "a matrix of 2 columns and 2 rows is needed");
        check("%r: `mat2x3<f32>~mat3x2<f32>` = OuterProduct %f3, %f2", "a vector of 2 floats is needed");
        check("%r: `f32~f16` = Dot %f2, %f2", "each component of the first operand is a 32-bit float");
    }

    #[test]
    fn bitcasts_keep_the_size() {
        check("%r: u64 = Bitcast `%f2~%f3`", "64 bits in all");
        check("%r: u32 = Bitcast `%f~%b`", "where a number");
        check("%r: vec2<u32> = Bitcast `%address~%shared`", "a PhysicalStorageBuffer pointer is needed");
        check("%r: ptr<Workgroup, f32> = Bitcast `%untyped~%shared`", "a PhysicalStorageBuffer pointer is needed");
        check("%r: u64 = ConvertPtrToU `%address~%long`", "a pointer is needed");
    }
}
