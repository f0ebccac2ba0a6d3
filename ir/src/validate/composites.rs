//! Building composites and taking them apart.

use rustc_hash::FxHashSet;

use super::rules::Rule::{ComponentOf, Is, MadeOf};
use super::rules::*;
use crate::{Length, Op, Result, Type, TypeData, Types, invalid, unsupported};

/// Pairs of types that are known to match logically. Without it, nested types take exponential time.
pub type MatchingTypes = FxHashSet<(Type, Type)>;

const VECTOR: Shape = SCALARS.vectors();
const UNDEFINED_COMPONENT: u32 = u32::MAX;

pub fn check(inst: &Inst, matching: &mut MatchingTypes) -> Result<()> {
    match inst.op {
        Op::CompositeExtract => inst.expect_type(RESULT, indexed_part(inst, FIRST)?),
        Op::CompositeInsert => {
            inst.expect_type(FIRST, indexed_part(inst, SECOND)?)?;
            inst.expect(SECOND, SAME)
        }
        Op::CompositeConstruct if inst.types().width(inst.ty) > 1 => check_vector_parts(inst),
        Op::CompositeConstruct => check_parts(inst),
        Op::CompositeConstructReplicateEXT => check_replicated(inst),
        Op::VectorShuffle => check_shuffle(inst),
        Op::VectorExtractDynamic => inst.signature(Is(SCALARS.width(1)), &[MadeOf(VECTOR, RESULT), INT]),
        Op::VectorInsertDynamic => inst.signature(Is(VECTOR), &[SAME, ComponentOf(RESULT), INT]),
        Op::CopyObject => inst.signature(ANY, &[SAME]),
        Op::CopyLogical => {
            inst.expect(RESULT, ANY)?;
            let is_match = match_logically(inst.types(), inst.ty, inst.type_of(FIRST), matching);
            inst.require(is_match, "the operand and the result do not have the same structure")
        }
        Op::Transpose => {
            let (columns, rows) = inst.matrix(RESULT)?;
            inst.expect_matrix(FIRST, rows, columns)
        }
        _ => Ok(()),
    }
}

/// The part of the composite in `slot` that the literals lead to.
fn indexed_part(inst: &Inst, slot: Slot) -> Result<Type> {
    inst.require(!inst.literals.is_empty(), "there is no index")?;
    inst.literals.iter().try_fold(inst.type_of(slot), |whole, &index| match inst.types().part_count(whole) {
        Some(count) if index >= count => Err(invalid!(inst.span, "index {index} is past the {count} parts there are")),
        _ => inst.types().part(whole, index).ok_or_else(|| inst.unexpected(&"what is indexed", whole, "a composite")),
    })
}

fn expect_count(inst: &Inst, given: u64, needed: u32) -> Result<()> {
    if given == u64::from(needed) {
        return Ok(());
    }
    Err(invalid!(inst.span, "the composite has {needed} parts but is given {given}"))
}

fn expect_composite(inst: &Inst) -> Result<()> {
    match inst.types()[inst.ty] {
        TypeData::Array { length: Length::Runtime, .. } => Err(inst.wrong(RESULT, "a composite of known size")),
        TypeData::Vector { .. } | TypeData::Matrix { .. } | TypeData::Array { .. } | TypeData::Struct(_) => Ok(()),
        _ => Err(inst.wrong(RESULT, "a composite")),
    }
}

/// One operand for each part of the result.
pub fn check_parts(inst: &Inst) -> Result<()> {
    expect_composite(inst)?;
    if let Some(count) = inst.types().part_count(inst.ty) {
        expect_count(inst, inst.args.len() as u64, count)?;
    }
    (0..inst.args.len()).try_for_each(|index| {
        let part = inst.types().part(inst.ty, index as u32).unwrap_or(Type::VOID);
        inst.expect_type_of(&format_args!("part {index} of the composite"), inst.type_of(Slot::Arg(index)), part)
    })
}

/// One operand for all parts of the result.
pub fn check_replicated(inst: &Inst) -> Result<()> {
    expect_composite(inst)?;
    let members = inst.types().members(inst.ty).iter().map(|member| member.ty);
    members.chain(inst.types().part(inst.ty, 0)).try_for_each(|part| inst.expect_type(FIRST, part))
}

fn check_vector_parts(inst: &Inst) -> Result<()> {
    inst.expect_rest(0, MadeOf(SCALARS, RESULT))?;
    // Passes take as many parts as components to be scalars.
    if inst.args.iter().any(|&part| matches!(inst.module.type_data(part), TypeData::Vector { count: 1, .. })) {
        return Err(unsupported!(inst.span, "a vector of one as a part of a vector is not supported"));
    }
    let given = inst.args.iter().map(|&part| u64::from(inst.types().width(inst.module[part].ty))).sum();
    expect_count(inst, given, inst.types().width(inst.ty))
}

fn check_shuffle(inst: &Inst) -> Result<()> {
    inst.signature(Is(VECTOR), &[MadeOf(VECTOR, RESULT); 2])?;
    let width = |slot| inst.types().width(inst.type_of(slot));
    expect_count(inst, inst.literals.len() as u64, width(RESULT))?;
    let available = width(FIRST).saturating_add(width(SECOND));
    match inst.literals.iter().find(|&&index| index >= available && index != UNDEFINED_COMPONENT) {
        Some(index) => Err(invalid!(inst.span, "index {index} is past the {available} components there are")),
        None => Ok(()),
    }
}

fn match_logically(types: &Types, left: Type, right: Type, known: &mut MatchingTypes) -> bool {
    if left == right || known.contains(&(left, right)) {
        return true;
    }
    let is_match = match (types[left], types[right]) {
        (TypeData::Array { element, length, .. }, TypeData::Array { element: other, length: other_length, .. }) => {
            length == other_length && match_logically(types, element, other, known)
        }
        (TypeData::Struct(_), TypeData::Struct(_)) => {
            let (ours, theirs) = (types.members(left), types.members(right));
            ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(our, their)| match_logically(types, our.ty, their.ty, known))
        }
        _ => false,
    };
    is_match && known.insert((left, right))
}

#[cfg(test)]
mod tests {
    use crate::validate::testing::check;

    #[test]
    fn indices_are_in_bounds() {
        check("%r: f32 = CompositeExtract %m23, 1, `2~3`", "index 3 is past the 3 parts");
        check("%r: f32 = CompositeExtract %pair, `1~0`", "the result is a 32-bit float where");
        check("%r: f32 = CompositeExtract %f2, `0~0, 0`", "what is indexed is a 32-bit float");
        check("%r: $Pair = CompositeInsert `%u~%i`, %pair, 0", "the first operand is a 32-bit signed integer");
        check("%r: vec2<f32> = VectorShuffle %f2, %f3, 4, `4294967295~5`", "index 5 is past the 5 components");
        check("%r: f32 = VectorExtractDynamic %f2, `%i~%f`", "an integer is needed");
    }

    #[test]
    fn every_part_is_given() {
        check("%r: vec4<f32> = CompositeConstruct %f, `%f3~%f2`", "has 4 parts but is given 3");
        check("%r: vec3<f32> = CompositeConstruct %f, `%f2~%i2`", "each component of the second operand");
        check("%r: $Pair = CompositeConstruct %u, `%f~%u`", "part 1 of the composite");
        check("%r: `array<u32, 1>~u32` = CompositeConstruct %u", "a composite is needed");
        check("%r: `$Words~$Pair` = CompositeConstructReplicateEXT %u", "a 32-bit float is needed");
        check("%r: vec2<f32> = VectorShuffle %f2, %f2, `0, 1~0`", "has 2 parts but is given 1");
    }

    #[test]
    fn copies_keep_the_structure() {
        check("%r: `$Pair~$Words` = CopyLogical %pair", "do not have the same structure");
        check("%r: `mat3x2<f32>~mat2x3<f32>` = Transpose %m23", "3 columns and 2 rows");
    }
}
