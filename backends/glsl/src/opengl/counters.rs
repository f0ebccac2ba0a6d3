//! Atomic counters, which have functions of their own.

use spivot_ir::{Builder, Op, Result, Span, Type, Value, unsupported};

use crate::features as has;
use crate::program::Program;

pub fn counter_operation(builder: &mut Builder, program: &mut Program, inst: Value) -> Result<Value> {
    let (op, args) = (builder[inst].op, builder.copy_args(inst));
    let template = match op {
        _ if builder[inst].ty != Type::U32 => None,
        Op::AtomicLoad => Some("atomicCounter(%0)"),
        Op::AtomicIIncrement => Some("atomicCounterIncrement(%0)"),
        // This function alone returns the new value.
        Op::AtomicIDecrement => Some("(atomicCounterDecrement(%0) + 1u)"),
        Op::AtomicIAdd => Some("atomicCounterAdd(%0, $1)"),
        Op::AtomicISub => Some("atomicCounterSubtract(%0, $1)"),
        Op::AtomicUMin => Some("atomicCounterMin(%0, $1)"),
        Op::AtomicUMax => Some("atomicCounterMax(%0, $1)"),
        Op::AtomicAnd => Some("atomicCounterAnd(%0, $1)"),
        Op::AtomicOr => Some("atomicCounterOr(%0, $1)"),
        Op::AtomicXor => Some("atomicCounterXor(%0, $1)"),
        Op::AtomicExchange => Some("atomicCounterExchange(%0, $1)"),
        Op::AtomicCompareExchange => Some("atomicCounterCompSwap(%0, $2, $1)"),
        _ => None,
    };
    let template = template.ok_or_else(|| unsupported!(Span::NONE, "GLSL has no such {op} for an atomic counter"))?;
    let values = &args[3 + usize::from(op == Op::AtomicCompareExchange)..];
    program.require(if values.is_empty() { &has::ALWAYS } else { &has::COUNTER_ARITHMETIC })?;
    Ok(builder.native(template, op.effects(), Type::U32, &[&args[..1], values].concat()))
}
