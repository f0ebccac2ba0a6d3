//! The binary operators that evaluate both sides.

use spivot_ir::{Op, Span, Type, Value};

use super::types::Holds;
use super::{Checked, Checker, Operand, Reported};
use crate::language::Gate;
use crate::syntax::Binary;
use crate::ty::{Basic, Ty};

/// The instruction of an operator for floats, signed integers and unsigned integers.
#[rustfmt::skip]
pub fn instruction(operator: Binary, basic: Basic) -> Option<Op> {
    let (float, signed, unsigned) = match operator {
        Binary::Add => (Some(Op::FAdd), Op::IAdd, Op::IAdd),
        Binary::Subtract => (Some(Op::FSub), Op::ISub, Op::ISub),
        Binary::Multiply => (Some(Op::FMul), Op::IMul, Op::IMul),
        Binary::Divide => (Some(Op::FDiv), Op::SDiv, Op::UDiv),
        Binary::Remainder => (None, Op::SMod, Op::UMod),
        Binary::ShiftLeft => (None, Op::ShiftLeftLogical, Op::ShiftLeftLogical),
        Binary::ShiftRight => (None, Op::ShiftRightArithmetic, Op::ShiftRightLogical),
        Binary::BitAnd => (None, Op::BitwiseAnd, Op::BitwiseAnd),
        Binary::BitXor => (None, Op::BitwiseXor, Op::BitwiseXor),
        Binary::BitOr => (None, Op::BitwiseOr, Op::BitwiseOr),
        Binary::Less => (Some(Op::FOrdLessThan), Op::SLessThan, Op::ULessThan),
        Binary::Greater => (Some(Op::FOrdGreaterThan), Op::SGreaterThan, Op::UGreaterThan),
        Binary::LessEqual => (Some(Op::FOrdLessThanEqual), Op::SLessThanEqual, Op::ULessThanEqual),
        Binary::GreaterEqual => (Some(Op::FOrdGreaterThanEqual), Op::SGreaterThanEqual, Op::UGreaterThanEqual),
        Binary::Equal if basic == Basic::Bool => return Some(Op::LogicalEqual),
        Binary::NotEqual | Binary::Xor if basic == Basic::Bool => return Some(Op::LogicalNotEqual),
        Binary::Equal => (Some(Op::FOrdEqual), Op::IEqual, Op::IEqual),
        Binary::NotEqual => (Some(Op::FUnordNotEqual), Op::INotEqual, Op::INotEqual),
        Binary::And | Binary::Or | Binary::Xor | Binary::Comma => return None,
    };
    if basic.is_integer() { Some(if basic.is_signed() { signed } else { unsigned }) } else { float.filter(|_| basic.is_float()) }
}

impl Checker<'_> {
    #[inline(never)]
    pub fn binary(&mut self, operator: Binary, left: &Operand, right: &Operand, span: Span) -> Checked<Operand> {
        let is_equality = matches!(operator, Binary::Equal | Binary::NotEqual);
        match (left.ty.basic(), right.ty.basic()) {
            (Some(first), Some(second)) => self.numeric(operator, [left, right], [first, second], span),
            _ => match [left.ty, right.ty] {
                [Ty::Pointer(_), _] | [_, Ty::Pointer(_)] => self.pointer_operation(operator, left, right, span),
                [Ty::Reference(_), _] | [_, Ty::Reference(_)] => self.reference_arithmetic(operator, left, right, span),
                [Ty::Generic(_), _] | [_, Ty::Generic(_)] => self.generic_operation(operator, left, right, span),
                [Ty::Array(_) | Ty::Struct(_), _] if is_equality && left.ty == right.ty => {
                    self.compare_aggregates(operator, left, right, span)
                }
                _ => Err(self.no_operator(operator, left, right, span)),
            },
        }
    }

    #[cold]
    pub fn no_operator(&mut self, operator: Binary, left: &Operand, right: &Operand, span: Span) -> Reported {
        let (left, right) = (self.describe(left.ty), self.describe(right.ty));
        self.error(span, format_args!("`{}` cannot be applied to a `{left}` and a `{right}`", operator.spelling()))
    }

    /// Both operands are scalars, vectors or matrices.
    fn numeric(
        &mut self,
        operator: Binary,
        operands: [&Operand; 2],
        basics: [Basic; 2],
        span: Span,
    ) -> Checked<Operand> {
        let [left, right] = operands;
        let is_shift = matches!(operator, Binary::ShiftLeft | Binary::ShiftRight);
        let common = if is_shift {
            basics[1].is_integer().then_some(basics[0])
        } else {
            self.common_basic(basics[0], basics[1])
        };
        // An encoded float has no arithmetic of its own, but converts to a type that has.
        for basic in basics.map(|basic| common.filter(|_| basic.is_encoded()).unwrap_or(basic)) {
            self.require_arithmetic(basic, span)?;
        }
        let typed = common.and_then(|basic| {
            let types = [left.ty.with_basic(basic), right.ty.with_basic(if is_shift { basics[1] } else { basic })];
            Some((basic, instruction(operator, basic)?, types, result_type(operator, types[0], types[1])?))
        });
        let Some((basic, op, types, ty)) = typed else { return Err(self.no_operator(operator, left, right, span)) };
        if instruction(operator, Basic::F32).is_none() && basic != Basic::Bool {
            self.require(Gate::since(130, 300), format_args!("the operator `{}`", operator.spelling()), span)?;
        }
        let values = [self.implicit(left, types[0], "an operand")?, self.implicit(right, types[1], "an operand")?];
        self.b.span = span;
        let value = match operator {
            Binary::Equal | Binary::NotEqual => self.compare(operator, types[0], values, span)?,
            Binary::Multiply if let Some(product) = self.product(values, ty) => product,
            _ if ty == Ty::BOOL => self.b.emit(op, Type::BOOL, &values),
            _ => self.componentwise(op, ty, &values),
        };
        Ok(self.result_of(ty, value, operands.into_iter().take(if is_shift { 1 } else { 2 }), span))
    }

    /// The products that have an instruction of their own.
    fn product(&mut self, [left, right]: [Value; 2], ty: Ty) -> Option<Value> {
        let ((op, args), ty) = (spivot_passes::product_of(&self.b, left, right)?, self.lower(ty));
        Some(self.b.emit(op, ty, &args))
    }

    /// Applies an instruction to each component of a `ty`. An operand that is a scalar stands for all.
    pub fn componentwise(&mut self, op: Op, ty: Ty, args: &[Value]) -> Value {
        let ty = self.lower(ty);
        self.b.componentwise(op, ty, args)
    }

    fn compare_aggregates(
        &mut self,
        operator: Binary,
        left: &Operand,
        right: &Operand,
        span: Span,
    ) -> Checked<Operand> {
        let barred =
            Holds::HANDLE | Holds::REFERENCE | Holds::POINTER | Holds::COOPERATIVE | Holds::ENCODED | Holds::SPEC_ARRAY;
        if self.holds(left.ty).intersects(barred) {
            return Err(self.no_operator(operator, left, right, span));
        }
        let values = [self.value(left)?, self.value(right)?];
        self.b.span = span;
        let value = self.compare(operator, left.ty, values, span)?;
        Ok(self.result_of(Ty::BOOL, value, [left, right], span))
    }

    /// `==` or `!=` on two values of one type.
    fn compare(&mut self, operator: Binary, ty: Ty, [left, right]: [Value; 2], span: Span) -> Checked<Value> {
        let (fold, join) = if operator == Binary::Equal { (Op::All, Op::LogicalAnd) } else { (Op::Any, Op::LogicalOr) };
        if let (Some(width), Some(op)) = (ty.width(), ty.basic().and_then(|basic| instruction(operator, basic))) {
            let each_type = self.lower(Ty::vector(Basic::Bool, width));
            let each = self.b.emit(op, each_type, &[left, right]);
            if width == 1 {
                return Ok(each);
            }
            // `OpAll` and `OpAny` cannot be specialised.
            if self.b[each].place != spivot_ir::Place::Spec {
                return Ok(self.b.emit(fold, Type::BOOL, &[each]));
            }
            return Ok((1..width).fold(self.b.extract(each, 0), |so_far, index| {
                let next = self.b.extract(each, index);
                self.b.emit(join, Type::BOOL, &[so_far, next])
            }));
        }
        if let Some(op) = self.as_generic(ty).and_then(|vector| instruction(operator, vector.element?)) {
            return Ok(self.compare_generic(operator, op, ty, [left, right]));
        }
        let mut so_far = None;
        for index in 0..self.count_parts(self.b[left].ty, span)? {
            let parts = [self.b.extract(left, index), self.b.extract(right, index)];
            let next = self.compare(operator, self.part_type(ty, index), parts, span)?;
            so_far = Some(so_far.map_or(next, |so_far| self.b.emit(join, Type::BOOL, &[so_far, next])));
        }
        so_far.ok_or(Reported)
    }
}

/// By the shapes of two operands, whose components are converted already.
fn result_type(operator: Binary, left: Ty, right: Ty) -> Option<Ty> {
    use Binary::*;
    match (operator, left, right) {
        (Equal | NotEqual, ..) => (left == right).then_some(Ty::BOOL),
        (Less | Greater | LessEqual | GreaterEqual | Xor, ..) => {
            matches!((left, right), (Ty::Scalar(_), Ty::Scalar(_))).then_some(Ty::BOOL)
        }
        (ShiftLeft | ShiftRight, ..) => (right.width() == Some(1) || right.width() == left.width()).then_some(left),
        (Multiply, Ty::Matrix { basic, columns, rows }, Ty::Matrix { columns: result_columns, rows: inner, .. }) => {
            (columns == inner).then_some(Ty::Matrix { basic, columns: result_columns, rows })
        }
        (Multiply, Ty::Matrix { basic, columns, rows }, Ty::Vector(_, count)) => {
            (count == columns.into()).then_some(Ty::Vector(basic, rows.into()))
        }
        (Multiply, Ty::Vector(_, count), Ty::Matrix { basic, columns, rows }) => {
            (count == rows.into()).then_some(Ty::Vector(basic, columns.into()))
        }
        (_, Ty::Scalar(_), _) => Some(right),
        (_, _, Ty::Scalar(_)) => Some(left),
        _ => (left == right).then_some(left),
    }
}
