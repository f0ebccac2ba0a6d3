//! Chooses a readable, unique name for each id that has something to be named after.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use spivot_ir::Op;
use spivot_ir::spirv::{BuiltIn, Class, Decoration, LiteralContext, StorageClass, decode_string, write_number_words};

use super::Instruction;

/// Names are cut here, since those of types are made of one another and each is repeated at every use.
const LONGEST_NAME: usize = 64;

#[derive(Default)]
pub struct Names {
    by_id: FxHashMap<u32, String>,
    /// Every name given out, with the last suffix that was tried on it.
    taken: FxHashMap<String, u32>,
}

impl Names {
    pub fn of(instructions: &[Instruction]) -> Names {
        let (mut names, mut context) = (Names::default(), LiteralContext::default());
        for instruction in instructions.iter().take_while(|instruction| instruction.op != Op::Function) {
            if let Some((id, name)) = names.suggestion(instruction, &context) {
                names.give(id, &name);
            }
            context.note(instruction.op, instruction.operands);
        }
        names
    }

    pub fn write(&self, id: u32, out: &mut String) {
        match self.by_id.get(&id) {
            Some(name) => out.push_str(name),
            // Writing to a string cannot fail.
            None => _ = write!(out, "{id}"),
        }
    }

    fn get(&self, id: u32) -> String {
        self.by_id.get(&id).cloned().unwrap_or_else(|| id.to_string())
    }

    fn suggestion(&self, instruction: &Instruction, context: &LiteralContext) -> Option<(u32, String)> {
        let sized = |base: &str, bits: u32| if bits == 32 { base.into() } else { format!("{base}{bits}") };
        Some(match (instruction.op, instruction.operands) {
            (Op::Name | Op::ExtInstImport, &[id, ref name @ ..]) => (id, decode_string(name)),
            (Op::Decorate, &[id, kind, which]) if kind == Decoration::BuiltIn.0 => (id, BuiltIn(which).to_string()),
            (Op::TypeInt, &[id, bits, signed]) => (id, sized(if signed == 0 { "uint" } else { "int" }, bits)),
            (Op::TypeFloat, &[id, bits, ..]) => (id, sized("float", bits)),
            (Op::TypeVector, &[id, element, count]) => (id, format!("v{count}{}", self.get(element))),
            (Op::TypeMatrix, &[id, column, count]) => (id, format!("mat{count}{}", self.get(column))),
            (Op::TypeArray, &[id, element, count]) => (id, format!("arr_{}_{}", self.get(element), self.get(count))),
            (Op::TypeRuntimeArray, &[id, element]) => (id, format!("arr_{}", self.get(element))),
            (Op::TypeFunction, &[id, result, ..]) => (id, format!("fn_{}", self.get(result))),
            (Op::TypePointer, &[id, space, pointee]) => {
                (id, format!("ptr_{}_{}", StorageClass(space), self.get(pointee)))
            }
            (Op::TypeForwardPointer, _) => return None,
            (op, &[id, ..]) if op.class() == Class::Type => {
                (id, op.info()?.name().strip_prefix("Type")?.to_lowercase())
            }
            (Op::ConstantTrue, &[_, id]) => (id, "true".into()),
            (Op::ConstantFalse, &[_, id]) => (id, "false".into()),
            (Op::ConstantNull, &[ty, id]) => (id, format!("null_{}", self.get(ty))),
            (Op::Constant, &[ty, id, ref words @ ..]) => {
                let mut name = self.get(ty) + "_";
                write_number_words(words, context.number_type(instruction.operands)?, &mut name)?;
                (id, name.trim_end_matches(".0").replace('-', "n"))
            }
            _ => return None,
        })
    }

    /// The first suggestion for an id wins, and `OpName`s come before declarations.
    fn give(&mut self, id: u32, suggestion: &str) {
        if suggestion.is_empty() || self.by_id.contains_key(&id) {
            return;
        }
        // Only unnamed ids start with a digit.
        let mut base =
            String::from(if suggestion.starts_with(|first: char| first.is_ascii_digit()) { "_" } else { "" });
        base.extend(suggestion.chars().take(LONGEST_NAME).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }));
        let mut name = base.clone();
        while self.taken.contains_key(&name) {
            let suffix = self.taken.entry(base.clone()).or_default();
            *suffix += 1;
            name = format!("{base}_{suffix}");
        }
        self.taken.insert(name.clone(), 0);
        self.by_id.insert(id, name);
    }
}
