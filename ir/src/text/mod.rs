//! The IR as text that parses back; `docs/ir-text.md` describes the form.

mod input;
mod parse;
mod print;
#[cfg(test)]
mod tests;

pub use input::read;
pub use parse::parse;
pub use print::{print, print_functions};

use crate::ConstructKind;
use crate::spirv::{Count, EnumKind, Kind, Operand};

const fn enumerant_of(kind: EnumKind) -> [Operand; 1] {
    [Operand { kind: Kind::Enum(kind), count: Count::One }]
}

// What stands in square brackets is one enumerant with its operands.
const DECORATION: &[Operand] = &enumerant_of(EnumKind::Decoration);
const MODE: &[Operand] = &enumerant_of(EnumKind::ExecutionMode);
const LOOP_CONTROL: &[Operand] = &enumerant_of(EnumKind::LoopControl);
const SELECTION_CONTROL: &[Operand] = &enumerant_of(EnumKind::SelectionControl);

fn control_grammar(kind: &ConstructKind) -> &'static [Operand] {
    if matches!(kind, ConstructKind::Loop(_)) { LOOP_CONTROL } else { SELECTION_CONTROL }
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}
