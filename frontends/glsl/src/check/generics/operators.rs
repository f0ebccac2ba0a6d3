//! The binary operators on vectors and matrices that have parameters.

use spivot_ir::{Op, Span, Type, Value};

use super::Generic;
use crate::check::operators::instruction;
use crate::check::{Checked, Checker, Operand};
use crate::syntax::{Binary, GenericKind as K};
use crate::ty::{Basic, Ty};

fn is_shift(operator: Binary) -> bool {
    matches!(operator, Binary::ShiftLeft | Binary::ShiftRight)
}

/// Whether the operator exists between such a type and one of the same shape, or a scalar.
fn is_defined(operator: Binary, generic: &Generic, is_scalar: bool) -> bool {
    use Binary::*;
    match operator {
        Multiply => true,
        _ if is_scalar && generic.kind != K::Vector => false,
        Add | Subtract | Divide => true,
        Remainder | BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight => generic.is_vector(),
        Equal | NotEqual => generic.kind == K::Vector && !is_scalar,
        _ => false,
    }
}

impl Checker<'_> {
    /// A binary operator of which an operand has parameters.
    pub fn generic_operation(
        &mut self,
        operator: Binary,
        left: &Operand,
        right: &Operand,
        span: Span,
    ) -> Checked<Operand> {
        let (shaped, other) = if matches!(left.ty, Ty::Generic(_)) { (left, right) } else { (right, left) };
        let basic = self.operation_basic(operator, [left.ty, right.ty], shaped.ty, other.ty);
        let Some((basic, op)) = basic.and_then(|basic| Some((basic, instruction(operator, basic)?))) else {
            return Err(self.no_operator(operator, left, right, span));
        };
        self.require_arithmetic(basic, span)?;
        let (ty, mut values) = (self.with_component(shaped.ty, basic), [self.value(left)?, self.value(right)?]);
        self.b.span = span;
        let is_matrix = self.as_generic(ty).is_some_and(Generic::is_matrix);
        let is_scaling =
            matches!(other.ty, Ty::Scalar(_)) && operator == Binary::Multiply && (is_matrix || basic.is_float());
        for (value, operand) in values.iter_mut().zip([left, right]) {
            *value = self.convert_value(*value, operand.ty, basic);
            if !is_scaling && matches!(operand.ty, Ty::Scalar(_)) {
                *value = self.replicate(ty, *value);
            }
        }
        if matches!(operator, Binary::Equal | Binary::NotEqual) {
            let value = self.compare_generic(operator, op, ty, values);
            return Ok(self.result_of(Ty::BOOL, value, [left, right], span));
        }
        if is_scaling && matches!(left.ty, Ty::Scalar(_)) {
            values.reverse();
        }
        let (lowered, scaling) =
            (self.lower(ty), if is_matrix { Op::MatrixTimesScalar } else { Op::VectorTimesScalar });
        let value = self.b.builder.emit(if is_scaling { scaling } else { op }, lowered, &values);
        Ok(self.result_of(ty, value, [left, right], span))
    }

    /// The type that the components of both operands are converted to, if the operator takes them.
    fn operation_basic(&self, operator: Binary, types: [Ty; 2], shaped: Ty, other: Ty) -> Option<Basic> {
        let (generic, own, others) = (self.as_generic(shaped)?, self.component_of(shaped)?, self.component_of(other)?);
        let is_scalar = matches!(other, Ty::Scalar(_));
        let is_alike = self.as_generic(other).is_some_and(|it| it.kind == generic.kind && it.args == generic.args);
        if !(is_scalar || is_alike) || !is_defined(operator, generic, is_scalar) {
            return None;
        }
        match generic.kind {
            K::Vector if is_shift(operator) => {
                (shaped == types[0] && self.component_of(types[1])?.is_integer()).then_some(own)
            }
            K::Vector => self.common_basic(own, others),
            K::VectorNv if is_scalar => self.basic_conversion(others, own).map(|_| own),
            _ => (own == others).then_some(own),
        }
    }

    /// `op` compares each component.
    pub fn compare_generic(&mut self, operator: Binary, op: Op, ty: Ty, values: [Value; 2]) -> Value {
        let each_type = self.with_component(ty, Basic::Bool);
        let each_type = self.lower(each_type);
        let each = self.b.builder.emit(op, each_type, &values);
        self.b.builder.emit(if operator == Binary::Equal { Op::All } else { Op::Any }, Type::BOOL, &[each])
    }
}
