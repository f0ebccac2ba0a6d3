//! Counts an instruction's operands against the grammar, so that the rules for its types can index them.

use super::rules::{Inst, RESULT, Rule};
use crate::spirv::{ExtendedSet, Kind, OpInfo, OperandWalk, Yields, string_words};
use crate::{Error, Op, Result, invalid};

#[inline]
pub fn check(inst: &Inst, info: &'static OpInfo) -> Result<()> {
    if info.yields == Yields::Nothing {
        inst.expect(RESULT, Rule::Void)?;
    }
    let is_simple = info.outline.id_count(inst.args.len() + inst.literals.len()) == Some(inst.args.len());
    match inst.op {
        Op::Variable if inst.args.len() > 1 || !inst.literals.is_empty() => Err(miscounted(inst, "many")),
        Op::Variable => Ok(()),
        _ if is_simple => Ok(()),
        _ => walk(inst, info),
    }
}

#[inline(never)]
fn walk(inst: &Inst, info: &'static OpInfo) -> Result<()> {
    let mut slots = OperandWalk::new(info.operands());
    let (mut ids, mut literals) = (inst.args.len(), inst.literals);
    while let Some(slot) = slots.next() {
        let is_present = if slot.kind == Kind::Id { ids > 0 } else { !literals.is_empty() };
        if !is_present {
            if slot.required {
                return Err(miscounted(inst, "few"));
            }
            break;
        }
        let words = match slot.kind {
            Kind::Id => {
                ids -= 1;
                0
            }
            Kind::Number => literals.len().min(2),
            Kind::String => string_words(literals).ok_or_else(|| invalid!(inst.span, "a string has no end"))?,
            Kind::Enum(kind) if !slots.enter(kind, literals[0]) => {
                return Err(invalid!(inst.span, "{} is not a known {}", literals[0], kind.info().name));
            }
            Kind::ExtendedOp => {
                let name = inst.args.first().and_then(|&set| inst.module.as_text(set));
                let name = name.ok_or_else(|| invalid!(inst.span, "the first operand is not an instruction set"))?;
                if let Some(known) = ExtendedSet::named(name).and_then(|set| set.by_number(literals[0])) {
                    slots.insert(known.operands());
                }
                1
            }
            _ => 1,
        };
        literals = &literals[words..];
    }
    if ids == 0 && literals.is_empty() { Ok(()) } else { Err(miscounted(inst, "many")) }
}

#[cold]
fn miscounted(inst: &Inst, how: &str) -> Error {
    invalid!(inst.span, "{} has too {how} operands", inst.op)
}
