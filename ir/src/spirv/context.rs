//! What earlier instructions say about how the literals of later ones are spelled in assembly text.

use rustc_hash::FxHashMap;

use super::{ExtendedSet, FPEncoding, Op, Yields, decode_string};
use crate::Scalar;

/// What an `OpExtInstImport` names.
#[derive(Clone, Copy, Debug, Default)]
pub struct Import {
    pub grammar: Option<&'static ExtendedSet>,
    /// Then every operand is an id, whether or not the instruction is known.
    pub is_non_semantic: bool,
}

#[derive(Default)]
pub struct LiteralContext {
    /// Numeric types, and the values that have an integer type.
    scalars: FxHashMap<u32, Scalar>,
    imports: FxHashMap<u32, Import>,
}

impl LiteralContext {
    /// Learns from a whole instruction, given the words after its first.
    pub fn note(&mut self, op: Op, operands: &[u32]) {
        let scalar = match (op, operands) {
            (Op::TypeInt, &[id, bits @ 1..=64, signed]) => Some((id, Scalar::int(bits as u8, signed != 0))),
            (Op::TypeFloat, &[id, bits @ 1..=64, ref rest @ ..]) => {
                Some((id, Scalar::Float { bits: bits as u8, encoding: rest.first().map(|&word| FPEncoding(word)) }))
            }
            (Op::ExtInstImport, &[id, ref name @ ..]) => {
                let name = decode_string(name);
                let is_non_semantic = name.starts_with("NonSemantic.");
                self.imports.insert(id, Import { grammar: ExtendedSet::named(&name), is_non_semantic });
                None
            }
            (_, &[ty, id, ..]) if op.info().is_some_and(|info| info.yields == Yields::Typed) => {
                self.scalars.get(&ty).filter(|scalar| scalar.is_int()).map(|&scalar| (id, scalar))
            }
            _ => None,
        };
        self.scalars.extend(scalar);
    }

    /// The type of a `Kind::Number`, given the operands before it: the first is the result type or the selector.
    pub fn number_type(&self, operands: &[u32]) -> Option<Scalar> {
        self.scalars.get(operands.first()?).copied()
    }

    /// The set of a `Kind::ExtendedOp`, given the operands before it.
    pub fn import(&self, operands: &[u32]) -> Import {
        operands.last().and_then(|set| self.imports.get(set)).copied().unwrap_or_default()
    }
}
