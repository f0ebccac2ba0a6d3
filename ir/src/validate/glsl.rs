//! The extended instruction sets: GLSL.std.450, AMD's three-operand minimum and maximum, and debug messages.

use super::memory;
use super::rules::Rule::{AsWide, IntsLike, Is, MadeOf, SameAs};
use super::rules::*;
use crate::spirv::StorageClass;
use crate::{Op, Result, Type};

const VEC2: Rule = Is(FLOATS.bits(32).width(2));
const VEC4: Rule = Is(FLOATS.bits(32).width(4));
const DOUBLE: Rule = Is(FLOATS.bits(64).width(1));
const TWO_WORDS: Rule = Is(INTS.bits(32).width(2));

#[rustfmt::skip]
pub fn check(inst: &Inst) -> Result<()> {
    let (result, operands): (Rule, &[Rule]) = match inst.op {
        Op::GlslSAbs | Op::GlslSSign | Op::GlslUMin | Op::GlslSMin | Op::GlslUMax | Op::GlslSMax | Op::GlslUClamp
        | Op::GlslSClamp | Op::GlslIMix | Op::GlslFindILsb | Op::GlslFindSMsb | Op::GlslFindUMsb => {
            (Is(INTS), &[IntsLike(RESULT); 3])
        }
        Op::GlslLdexp => (Is(FLOATS), &[SAME, AsWide(INTS, RESULT)]),
        Op::GlslLength | Op::GlslDistance => (FLOAT, &[MadeOf(FLOATS, RESULT), SameAs(FIRST)]),
        Op::GlslCross => (Is(FLOATS.width(3)), &[SAME; 2]),
        Op::GlslRefract => (Is(FLOATS), &[SAME, SAME, FLOAT]),

        Op::GlslPackSnorm4x8 | Op::GlslPackUnorm4x8 => (INT32, &[VEC4]),
        Op::GlslPackSnorm2x16 | Op::GlslPackUnorm2x16 | Op::GlslPackHalf2x16 => (INT32, &[VEC2]),
        Op::GlslPackDouble2x32 => (DOUBLE, &[TWO_WORDS]),
        Op::GlslUnpackSnorm4x8 | Op::GlslUnpackUnorm4x8 => (VEC4, &[INT32]),
        Op::GlslUnpackSnorm2x16 | Op::GlslUnpackUnorm2x16 | Op::GlslUnpackHalf2x16 => (VEC2, &[INT32]),
        Op::GlslUnpackDouble2x32 => (TWO_WORDS, &[DOUBLE]),

        Op::GlslDeterminant | Op::GlslMatrixInverse => return check_square(inst),
        Op::GlslModf | Op::GlslFrexp | Op::GlslModfStruct | Op::GlslFrexpStruct => return check_split(inst),
        Op::GlslInterpolateAtCentroid | Op::GlslInterpolateAtSample | Op::GlslInterpolateAtOffset => {
            return check_interpolation(inst);
        }
        // All the others take floats and give the same type.
        _ => (Is(FLOATS), &[SAME; 3]),
    };
    inst.signature(result, operands)
}

fn check_square(inst: &Inst) -> Result<()> {
    let (size, _) = inst.matrix(FIRST)?;
    inst.expect(RESULT, if inst.op == Op::GlslDeterminant { FLOAT } else { SameAs(FIRST) })?;
    inst.expect_matrix(FIRST, size, size)
}

/// The operations with two results: the second is a member of a struct, or is written through a pointer.
fn check_split(inst: &Inst) -> Result<()> {
    inst.expect(FIRST, Is(FLOATS))?;
    let [first, second] = if matches!(inst.op, Op::GlslModf | Op::GlslFrexp) {
        [inst.ty, memory::written(inst, SECOND)?.unwrap_or(Type::VOID)]
    } else {
        inst.result_pair()?
    };
    inst.expect_of(&"the fraction", first, SameAs(FIRST))?;
    match inst.op {
        Op::GlslModf | Op::GlslModfStruct => inst.expect_of(&"the whole part", second, SameAs(FIRST)),
        _ => inst.expect_of(&"the exponent", second, AsWide(INTS, FIRST)),
    }
}

fn check_interpolation(inst: &Inst) -> Result<()> {
    let place = if inst.op == Op::GlslInterpolateAtSample { INT32 } else { Is(FLOATS.width(2)) };
    inst.signature(Is(FLOATS), &[ANY, place])?;
    let pointer = inst.pointer(FIRST)?;
    if pointer.space != StorageClass::Input {
        return Err(inst.wrong(FIRST, "a pointer to an input"));
    }
    inst.expect_type(RESULT, pointer.pointee)
}

pub fn check_other_set(inst: &Inst) -> Result<()> {
    match inst.module.as_text(inst.args[0]) {
        Some("SPV_AMD_shader_trinary_minmax") => check_trinary(inst),
        Some("NonSemantic.DebugPrintf") => check_message(inst),
        _ => Ok(()),
    }
}

fn check_message(inst: &Inst) -> Result<()> {
    let is_text = |index: usize| inst.args.get(index).is_some_and(|&arg| inst.module[arg].op == Op::Text);
    inst.require(is_text(1), "the format of a message must be a string")?;
    inst.expect(RESULT, Rule::Void)?;
    // glslang also passes strings as arguments, and `spirv-val` takes them.
    (2..inst.args.len()).filter(|&index| !is_text(index)).try_for_each(|index| inst.expect(Slot::Arg(index), ANY))
}

fn check_trinary(inst: &Inst) -> Result<()> {
    // The set has a minimum, a maximum and a median, each for floats, then unsigned and signed integers.
    let is_float = inst.literals[0] % 3 == 1;
    inst.expect(RESULT, Is(if is_float { FLOATS } else { INTS }))?;
    inst.expect_rest(1, if is_float { SAME } else { IntsLike(RESULT) })
}

#[cfg(test)]
mod tests {
    use crate::validate::testing::check;

    #[test]
    fn signatures() {
        check("%r: vec2<f32> = GlslFMix %f2, %f2, `%f2~%f`", "the third operand");
        check("%r: u32 = GlslSMax %i, `%u~%long`", "a 32-bit integer is needed");
        check("%r: f32 = GlslDistance %f2, `%f2~%f3`", "the second operand");
        check("%r: vec2<f32> = GlslLdexp %f2, `%i2~%i`", "a vector of 2 integers");
        check("%r: u32 = GlslPackHalf2x16 `%f2~%f4`", "a vector of 2 32-bit floats is needed");
        check("%r: f32 = GlslDeterminant `%m22~%m23`", "2 columns and 2 rows");
        check("%r: f32 = ExtInst \"SPV_AMD_shader_trinary_minmax\", FMid3AMD, %f, %f, `%f~%u`", "the fourth operand");
    }

    #[test]
    fn pointers_and_pairs() {
        check("%r: f32 = GlslModf %f, `%local~%input`", "read-only");
        check("%r: f32 = GlslFrexp %f, `%shared~%local`", "the exponent is a 32-bit float");
        check("%r: $Pair = `Undef~GlslModfStruct %f`", "the fraction is a 32-bit unsigned integer");
        check("%r: f32 = GlslInterpolateAtSample `%input~%local`, %i", "a pointer to an input");
    }
}
