//! The operations that make constants and specialisation constants.

use super::composites;
use super::rules::*;
use crate::{Contents, Op, Place, Result, Scalar, TypeData};

pub fn check(inst: &Inst) -> Result<()> {
    match inst.op {
        Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => {
            inst.expect(RESULT, BOOL)
        }
        Op::Constant | Op::SpecConstant => {
            inst.expect_of(&"a constant's type", inst.ty, Rule::Is(NUMBERS.width(1)))?;
            let words = inst.types().scalar_of(inst.ty).map_or(0, Scalar::bits).div_ceil(32);
            inst.require(inst.literals.len() == words as usize, "a constant is not as wide as its type")
        }
        Op::ConstantComposite | Op::SpecConstantComposite => composites::check_parts(inst),
        Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => composites::check_replicated(inst),
        Op::ConstantNull => {
            let has_null = !matches!(inst.types()[inst.ty], TypeData::Void | TypeData::Scalar(_))
                && !inst.types().contains(inst.ty, Contents::RUNTIME_ARRAY | Contents::HANDLE);
            if has_null { Ok(()) } else { Err(inst.unexpected(&"a null constant", inst.ty, "a composite or pointer")) }
        }
        Op::SpecConstantOp => inst.require(false, "a specialisation expression must have its own opcode"),
        _ => Ok(()),
    }
}

/// Whether the operands of a constant or a specialisation constant are known as early as it must be.
pub fn check_operand_places(inst: &Inst) -> Result<()> {
    let is_spec = inst.module[inst.value].place == Place::Spec;
    let is_early = |place| place == Place::Constant || is_spec && place == Place::Spec;
    let holds = inst.args.iter().all(|&arg| is_early(inst.module[arg].place));
    inst.require(holds, "a constant is made from something that is not constant")
}

#[cfg(test)]
mod tests {
    use crate::validate::testing::check_module;

    #[test]
    fn constants_have_their_types() {
        check_module("fn @f() -> vec2<u32> { return vec2<u32>(1u32, `2u32~2i32`) }", "part 1 of the composite");
        check_module("fn @f() -> vec2<u32> { return vec2<u32>(`1u32, 2u32~1u32`) }", "has 2 parts but is given 1");
        check_module(
            "fn @f() { %r: array<vec2<u32>, 1> = CopyObject array<vec2<u32>, 1>(vec2<u32>(1u32, `2u32~true`)); return }",
            "a boolean",
        );
        check_module(
            "fn @f() { Native \"f({0})\", 0, null<`vec2<f32>~sampler`>; return }",
            "a null constant is a sampler",
        );
        check_module("spec %s: `bool~u32` = SpecConstantTrue", "a boolean is needed");
    }

    #[test]
    fn expressions_follow_the_rules_of_instructions() {
        check_module("spec %a: u32 = SpecConstant 1\nspec %b: u32 = IAdd %a, `1u32~1.0f32`", "the second operand");
        check_module(
            "global %g: ptr<Private, u32> = Variable\nspec %b: u32 = CopyObject `1u32~%g`",
            "something that is not constant",
        );
    }
}
