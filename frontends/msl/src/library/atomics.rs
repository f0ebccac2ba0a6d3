//! Atomic functions. Metal's are all relaxed.

use spivot_ir::spirv::Scope;
use spivot_ir::{Op, Span, Type, Value};

use super::arguments::Arguments;
use super::formulas::Formulas;
use crate::check::{Checked, Checker, Operand, ensure};
use crate::ty::{Basic, Space, Ty};

#[derive(Clone, Copy)]
pub struct Operation {
    /// For `int`, and for the unsigned types.
    integer: [Op; 2],
    float: Option<Op>,
    /// Whether it is one of those on `ulong`, which give nothing.
    pub is_wide: bool,
}

const fn row(integer: [Op; 2], float: Option<Op>) -> Operation {
    Operation { integer, float, is_wide: false }
}

const OPERATIONS: [(&str, Operation); 13] = [
    ("load", row([Op::AtomicLoad; 2], Some(Op::AtomicLoad))),
    ("store", row([Op::AtomicStore; 2], Some(Op::AtomicStore))),
    ("exchange", row([Op::AtomicExchange; 2], Some(Op::AtomicExchange))),
    ("compare_exchange_weak", row([Op::AtomicCompareExchange; 2], Some(Op::AtomicCompareExchange))),
    ("fetch_add", row([Op::AtomicIAdd; 2], Some(Op::AtomicFAddEXT))),
    ("fetch_sub", row([Op::AtomicISub; 2], Some(Op::AtomicFAddEXT))),
    ("fetch_and", row([Op::AtomicAnd; 2], None)),
    ("fetch_or", row([Op::AtomicOr; 2], None)),
    ("fetch_xor", row([Op::AtomicXor; 2], None)),
    ("fetch_min", row([Op::AtomicSMin, Op::AtomicUMin], None)),
    ("fetch_max", row([Op::AtomicSMax, Op::AtomicUMax], None)),
    ("min", Operation { is_wide: true, ..row([Op::AtomicUMin; 2], None) }),
    ("max", Operation { is_wide: true, ..row([Op::AtomicUMax; 2], None) }),
];

/// That of a texture's method, such as `atomic_fetch_add`.
pub fn method_operation(name: &str) -> Option<Operation> {
    let name = name.strip_prefix("atomic_")?;
    OPERATIONS.iter().find(|row| row.0 == name).map(|row| row.1)
}

/// That of a function, such as `atomic_fetch_add_explicit`.
pub fn operation(name: &str) -> Option<Operation> {
    method_operation(name.strip_suffix("_explicit")?)
}

impl Operation {
    pub fn op(self, basic: Basic) -> Option<Op> {
        match basic {
            Basic::U64 => Some(self.integer[1]).filter(|_| self.is_wide),
            _ if self.is_wide => None,
            Basic::F32 => self.float,
            _ => Some(self.integer[usize::from(!basic.is_signed())]),
        }
    }
}

/// The arguments that follow the address.
pub struct Operands {
    /// Where the expected value of a comparison is, and where the found one goes.
    expected: Option<Operand>,
    /// In the order of the instruction.
    pub values: Vec<Value>,
}

impl Operands {
    pub fn read(c: &mut Checker, arguments: &mut Arguments, op: Op, ty: Ty) -> Checked<Operands> {
        let is_comparison = op == Op::AtomicCompareExchange;
        let expected = is_comparison.then(|| arguments.target(c, &[Space::Thread], |found| found == ty)).transpose()?;
        let mut values = Vec::new();
        values.extend((op != Op::AtomicLoad).then(|| arguments.required(c, ty)).transpose()?);
        values.extend(expected.as_ref().map(|place| c.value(place)).transpose()?);
        Ok(Operands { expected, values })
    }

    /// What the call gives, if the instruction found `old`, a `ty`. Only its first component is compared.
    pub fn result(&self, c: &mut Checker, old: Value, ty: Ty, span: Span) -> Checked<Operand> {
        let Some(expected) = &self.expected else { return Ok(Operand::of_value(ty, old, span)) };
        c.store(expected, old)?;
        let compared = [old, self.values[1]].map(|value| {
            let first = c.b.extract(value, 0);
            c.b.as_bits(first)
        });
        Ok(Operand::of_value(Ty::BOOL, c.b.test(Op::IEqual, &compared), span))
    }
}

/// The operands are reinterpreted as what `pointer` points to. `None` for a store.
pub fn emit(c: &mut Checker, op: Op, pointer: Value, scope: Scope, operands: &[Value]) -> Option<Value> {
    let (ty, relaxed) = (c.b.pointee(pointer), c.b.u32(0));
    let mut args = vec![pointer, c.b.u32(scope.0), relaxed];
    args.extend((op == Op::AtomicCompareExchange).then_some(relaxed));
    args.extend(operands.iter().map(|&operand| c.b.bitcast(ty, operand)));
    let has_result = op != Op::AtomicStore;
    Some(c.b.emit(op, if has_result { ty } else { Type::VOID }, &args)).filter(|_| has_result)
}

pub fn call(c: &mut Checker, name: &str, operation: Operation, args: &[Operand], span: Span) -> Checked<Operand> {
    let mut arguments = Arguments::new(name, args, span);
    let target = arguments.target(c, &[Space::Device, Space::Threadgroup], |ty| matches!(ty, Ty::Atomic(_)))?;
    let Ty::Atomic(basic) = target.ty else { return Err(arguments.mismatch(c)) };
    let op = operation.op(basic).ok_or_else(|| arguments.mismatch(c))?;
    let qualifiers = target.qualified().qualifiers;
    ensure!(c, op == Op::AtomicLoad || !qualifiers.is_read_only(), span, "`{name}` cannot change what is `const`");
    if basic == Basic::Bool {
        return Err(c.unsupported(span, "`atomic_bool` is not supported: Vulkan has no atomic operations on bytes"));
    }
    let mut operands = Operands::read(c, &mut arguments, op, Ty::Scalar(basic))?;
    for _ in 0..1 + usize::from(op == Op::AtomicCompareExchange) {
        let order = arguments.named(c, "memory_order").ok_or_else(|| arguments.mismatch(c))?;
        let number = c.value(order)?;
        let is_relaxed = c.b.constant_bits(number).is_none_or(|number| number == 0);
        ensure!(c, is_relaxed, order.span, "`{name}` takes only `memory_order_relaxed`");
    }
    arguments.end(c)?;
    c.b.span = span;
    if basic == Basic::F32 && operation.integer[0] == Op::AtomicISub {
        operands.values[0] = c.b.apply(Op::FNegate, &operands.values);
    }
    let scope = if qualifiers.space == Some(Space::Device) { Scope::Device } else { Scope::Workgroup };
    let result = if op == Op::AtomicStore { Type::VOID } else { c.lower(Ty::Scalar(basic)) };
    let mut at_pointer = |c: &mut Checker, pointer: Value| {
        let is_float = c.b.pointee(pointer) == Type::F32;
        if !matches!(op, Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange) && is_float != (op == Op::AtomicFAddEXT)
        {
            let kind = if is_float { "floats" } else { "integers" };
            return Err(c.unsupported(span, format!("`{name}` is not supported on memory that is declared as {kind}")));
        }
        Ok(emit(c, op, pointer, scope, &operands.values).map(|old| c.b.bitcast(result, old)))
    };
    match c.atomic(&target, &mut at_pointer, result)? {
        Some(old) if !operation.is_wide => operands.result(c, old, Ty::Scalar(basic), span),
        _ => Ok(Operand::void(span)),
    }
}
