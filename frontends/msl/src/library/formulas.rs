//! Short ways to write arithmetic on scalars and vectors.

use spivot_ir::{Member, Op, Scalar, Struct, Symbol, Type, Value};
use spivot_passes::Emitter;

pub trait Formulas {
    /// The component type of a number.
    fn scalar(&self, value: Value) -> Scalar;
    /// The one of `[float, signed, unsigned]` that suits the value.
    fn by_kind(&self, ops: [Op; 3], value: Value) -> Op;
    /// A constant of the same type.
    fn like(&mut self, value: Value, number: f64) -> Value;
    fn bits_like(&mut self, value: Value, bits: u64) -> Value;
    /// `value op number`.
    fn with(&mut self, op: Op, value: Value, number: f64) -> Value;
    fn test_with(&mut self, op: Op, value: Value, number: f64) -> Value;
    /// `select` that also sees through a vector of equal constants, and equal alternatives.
    fn pick(&mut self, condition: Value, chosen: Value, other: Value) -> Value;
    /// The same bits as unsigned integers.
    fn as_bits(&mut self, value: Value) -> Value;
    /// An operation that gives a struct of the first operand's type and `second`.
    fn pair(&mut self, op: Op, second: Type, args: &[Value]) -> [Value; 2];
}

impl Formulas for Emitter<'_> {
    fn scalar(&self, value: Value) -> Scalar {
        self.types.scalar_of(self[value].ty).unwrap_or(Scalar::Bool)
    }

    fn by_kind(&self, [float, signed, unsigned]: [Op; 3], value: Value) -> Op {
        match self.scalar(value) {
            scalar if scalar.is_float() => float,
            scalar if scalar.is_signed() => signed,
            _ => unsigned,
        }
    }

    fn like(&mut self, value: Value, number: f64) -> Value {
        self.number(self[value].ty, number)
    }

    fn bits_like(&mut self, value: Value, bits: u64) -> Value {
        let ty = self[value].ty;
        self.constant(ty, bits)
    }

    fn with(&mut self, op: Op, value: Value, number: f64) -> Value {
        let number = self.like(value, number);
        self.apply(op, &[value, number])
    }

    fn test_with(&mut self, op: Op, value: Value, number: f64) -> Value {
        let number = self.like(value, number);
        self.test(op, &[value, number])
    }

    fn pick(&mut self, condition: Value, chosen: Value, other: Value) -> Value {
        if chosen == other || condition == self.bits_like(condition, 0) {
            return other;
        }
        if condition == self.bits_like(condition, 1) { chosen } else { self.select(condition, chosen, other) }
    }

    fn as_bits(&mut self, value: Value) -> Value {
        let (shape, unsigned) = (self[value].ty, Scalar::int(self.scalar(value).bits() as u8, false));
        let ty = self.types.reshaped(shape, unsigned);
        self.bitcast(ty, value)
    }

    fn pair(&mut self, op: Op, second: Type, args: &[Value]) -> [Value; 2] {
        let members = [self[args[0]].ty, second].map(|ty| Member::new(Symbol::EMPTY, ty)).into();
        let ty = self.intern_struct(Struct { members, ..Struct::default() });
        let both = self.emit(op, ty, args);
        [0, 1].map(|index| self.extract(both, index))
    }
}
