//! The functions that count, find and move bits, whose instructions Vulkan has only for 32 bits.

use spivot_ir::{Op, Value};

use super::call::Call;
use crate::check::{Checked, Checker};
use crate::ty::{Basic, Ty};

/// `bitfieldExtract` or `bitfieldInsert`. `op` is the instruction for an unsigned operand. Only long vectors have them
/// for 64 bits, which stay as they are.
pub fn field(call: &mut Call, op: Op) -> Checked<Value> {
    let ty = call.signature.result;
    let basic = call.checker.component_of(ty).unwrap_or(Basic::U32);
    let (word, is_signed_extract) = (
        basic.max(if basic.is_signed() { Basic::I32 } else { Basic::U32 }),
        basic.is_signed() && op == Op::BitFieldUExtract,
    );
    let (mut steps, offset) = (Steps { checker: call.checker, shape: ty }, call.values.len() - 2);
    for value in &mut call.values[..offset] {
        *value = steps.convert(*value, basic, word);
    }
    let result = steps.apply(if is_signed_extract { Op::BitFieldSExtract } else { op }, &call.values);
    Ok(steps.convert(result, word, basic))
}

/// `bitCount`, `findLSB`, `findMSB` or `bitfieldReverse`. `op` is the instruction for an unsigned operand.
pub fn emit(call: &mut Call, op: Op) -> Checked<Value> {
    let (ty, result) =
        (call.signature.params[0].0, call.checker.component_of(call.signature.result).unwrap_or(Basic::I32));
    let basic = call.checker.component_of(ty).unwrap_or(Basic::U32);
    let is_signed_search = op == Op::GlslFindUMsb && basic.is_signed();
    if basic.bits() == 32 {
        return call.emit_plain(if is_signed_search { Op::GlslFindSMsb } else { op });
    }
    let mut steps = Steps { checker: call.checker, shape: ty };
    let mut value = call.values[0];
    if is_signed_search {
        // The highest bit that differs from the sign.
        let sign = steps.with_number(Op::ShiftRightArithmetic, value, (basic.bits() - 1).into());
        value = steps.apply(Op::BitwiseXor, &[value, sign]);
    }
    let (value, found) =
        if basic.bits() == 64 { steps.by_halves(op, value, basic) } else { steps.widened(op, value, basic) };
    Ok(steps.convert(value, found, result))
}

/// Emits operations on scalars or vectors as wide as `shape`.
struct Steps<'c, 'a> {
    checker: &'c mut Checker<'a>,
    shape: Ty,
}

impl Steps<'_, '_> {
    fn apply(&mut self, op: Op, args: &[Value]) -> Value {
        self.checker.b.emit(op, self.checker.b[args[0]].ty, args)
    }

    fn with_number(&mut self, op: Op, value: Value, number: u64) -> Value {
        let ty = self.checker.b[value].ty;
        let component = self.checker.b.types.part(ty, 0).unwrap_or(ty);
        let number = self.checker.b.constant(component, number);
        let number = self.checker.replicate_as(ty, self.shape, number);
        self.apply(op, &[value, number])
    }

    fn convert(&mut self, value: Value, from: Basic, to: Basic) -> Value {
        let from = self.checker.with_component(self.shape, from);
        self.checker.convert_value(value, from, to)
    }

    /// The result for 8 or 16 bits, and its type.
    fn widened(&mut self, op: Op, value: Value, basic: Basic) -> (Value, Basic) {
        let extended = self.convert(value, basic, Basic::I32);
        let word = self.with_number(Op::BitwiseAnd, extended, (1 << basic.bits()) - 1);
        let result = self.apply(op, &[word]);
        if op != Op::BitReverse {
            return (result, Basic::I32);
        }
        (self.with_number(Op::ShiftRightLogical, result, (32 - basic.bits()).into()), Basic::I32)
    }

    /// The result for 64 bits, and its type.
    fn by_halves(&mut self, op: Op, value: Value, basic: Basic) -> (Value, Basic) {
        let shifted = self.with_number(Op::ShiftRightLogical, value, 32);
        let [low, high] = [value, shifted].map(|half| {
            let word = self.convert(half, basic, Basic::U32);
            self.apply(op, &[word])
        });
        if op == Op::BitReverse {
            let [low, high] = [low, high].map(|half| self.convert(half, Basic::U32, Basic::U64));
            let raised = self.with_number(Op::ShiftLeftLogical, low, 32);
            return (self.apply(Op::BitwiseOr, &[raised, high]), Basic::U64);
        }
        let combined = if op == Op::BitCount {
            self.apply(Op::IAdd, &[low, high])
        } else {
            // "None" is -1, which this leaves alone, and which is the greatest unsigned and the least signed answer.
            let high = self.with_number(Op::BitwiseOr, high, 32);
            self.apply(if op == Op::GlslFindILsb { Op::GlslUMin } else { Op::GlslSMax }, &[low, high])
        };
        (self.convert(combined, Basic::U32, Basic::I32), Basic::I32)
    }
}
