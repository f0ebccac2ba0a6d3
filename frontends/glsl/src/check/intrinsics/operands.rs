//! The operands that the source gives to an intrinsic, and their check against the grammar.

use std::fmt::Display;

use spivot_ir::spirv::{Kind, OperandWalk, encode_string};
use spivot_ir::{Span, Value};

use crate::check::{Checked, Checker, Operand, ensure, fail};
use crate::syntax::ExprId;
use crate::ty::Ty;

pub enum Given {
    Id(Value),
    Word(u32),
    String(String),
}

/// The ids and the literal words.
pub fn split(given: &[Given]) -> (Vec<Value>, Vec<u32>) {
    let (mut ids, mut words) = (Vec::new(), Vec::new());
    for operand in given {
        match operand {
            &Given::Id(value) => ids.push(value),
            &Given::Word(word) => words.push(word),
            Given::String(text) => encode_string(text, &mut words),
        }
    }
    (ids, words)
}

impl Checker<'_> {
    /// A string, or a scalar constant of at most 32 bits.
    pub(super) fn literal(&mut self, operand: &Operand) -> Checked<Given> {
        let value = self.early_value(operand);
        let found = value.and_then(|value| match operand.ty {
            Ty::String => self.b.as_text(value).map(|text| Given::String(text.into())),
            Ty::Scalar(basic) if basic.is_signed() => {
                self.b.number_of(value).and_then(|number| i32::try_from(number).ok()).map(|it| Given::Word(it as u32))
            }
            Ty::Scalar(basic) if basic.is_float() && basic.bits() != 32 => None,
            _ => self.b.constant_u32(value).map(Given::Word),
        });
        found.ok_or_else(|| self.error(operand.span, "a literal must be a constant of 32 bits, and not specialised"))
    }

    pub(super) fn literal_number(&mut self, id: ExprId) -> Checked<u32> {
        let operand = self.expression(id)?;
        let number = self.constant_integer(&operand, "this")?;
        u32::try_from(number).map_err(|_| self.error(operand.span, "SPIR-V has no such number"))
    }

    pub(super) fn literal_string(&mut self, id: ExprId) -> Checked<String> {
        let operand = self.expression(id)?;
        let text = self.early_value(&operand).and_then(|value| self.b.as_text(value)).map(String::from);
        text.ok_or_else(|| self.error(operand.span, "this must be a string"))
    }

    /// Fails unless the operands are of the kinds that the grammar has for `what`, in that order.
    pub(super) fn check_operands(
        &mut self,
        grammar: &'static [spivot_ir::spirv::Operand],
        given: &[Given],
        what: impl Display,
        span: Span,
    ) -> Checked<()> {
        let mut walk = OperandWalk::new(grammar);
        for (position, operand) in (1..).zip(given) {
            let Some(slot) = walk.next() else { return fail!(self, span, "{what} has too many operands") };
            let wanted = match (slot.kind, operand) {
                (Kind::Id, Given::Id(_)) | (Kind::String, Given::String(_)) => continue,
                (Kind::Id, _) => "an id, not a literal",
                (Kind::String, _) => "a string",
                (Kind::Enum(kind), &Given::Word(word)) => {
                    self.known(walk.enter(kind, word).then_some(()), kind.info().name, word, span)?;
                    continue;
                }
                (_, Given::Word(_)) => continue,
                _ => "a literal number",
            };
            return fail!(self, span, "operand {position} of {what} must be {wanted}");
        }
        ensure!(self, walk.next().is_none_or(|slot| !slot.required), span, "{what} has too few operands");
        Ok(())
    }
}
