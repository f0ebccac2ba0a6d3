//! The operators that may skip an operand: `&&`, `||` and `?:`.

use spivot_ir::spirv::Version;
use spivot_ir::{ConstructKind, Op, Region, Span, Statement, Terminator, Type, Value};

use super::types::Holds;
use super::{Checked, Checker, Operand, ensure, fail};
use crate::syntax::{Binary, ExprId};
use crate::ty::Ty;

/// An operand that may be skipped, and what it emitted.
struct Arm {
    operand: Operand,
    statements: Vec<Statement>,
    /// If it ends the invocation.
    end: Option<Terminator>,
}

impl Checker<'_> {
    /// A value that must be a `bool`. `what` is the subject of the message.
    pub fn condition(&mut self, id: ExprId, what: &str) -> Checked<Value> {
        let operand = self.expression(id)?;
        self.implicit(&operand, Ty::BOOL, what)
    }

    fn arm(&mut self, id: ExprId) -> Checked<Arm> {
        let (operand, statements, end) = self.branch(|checker| {
            let operand = checker.expression(id)?;
            if operand.ty == Ty::Void { Ok(operand) } else { checker.loaded(&operand) }
        });
        Ok(Arm { operand: operand?, statements, end })
    }

    #[inline(never)]
    pub fn short_circuit(&mut self, operator: Binary, left: &Operand, right: ExprId, span: Span) -> Checked<Operand> {
        let first = self.value(left)?;
        let arm = self.arm(right)?;
        if left.ty != Ty::BOOL || arm.operand.ty != Ty::BOOL {
            return Err(self.no_operator(operator, left, &arm.operand, span));
        }
        let (second, is_non_uniform) = (self.value(&arm.operand)?, left.is_non_uniform || arm.operand.is_non_uniform);
        self.b.span = span;
        let value = self.b.short_circuit(operator == Binary::Or, first, second, arm.statements);
        let is_new = value != second;
        Ok(Operand {
            is_non_uniform,
            ..self.result(Ty::BOOL, value, Default::default(), is_non_uniform && is_new, span)
        })
    }

    /// An `If` whose result is that of the arm that runs.
    fn choose(&mut self, condition: Value, arms: [Arm; 2], ty: Type, span: Span) -> Checked<Option<Value>> {
        let result = (ty != Type::VOID).then(|| self.b.phi(ty, span));
        let merge = self.b.new_join(result.into_iter().collect());
        let [then, otherwise] = arms.map(|Arm { operand, statements, end }| {
            let args = result.map(|_| self.value(&operand)).transpose()?.into_iter().collect();
            Ok(Region { statements, end: end.unwrap_or(Terminator::Exit { target: merge.label, args }) })
        });
        self.b.push_construct(ConstructKind::If { condition, then: then?, otherwise: otherwise? }, merge, &[0], span);
        Ok(result)
    }

    #[inline(never)]
    pub fn conditional(&mut self, condition: ExprId, ids: [ExprId; 2], span: Span) -> Checked<Operand> {
        let selector = self.expression(condition)?;
        let condition = self.implicit(&selector, Ty::BOOL, "the condition of `?:`")?;
        let arms = [self.arm(ids[0])?, self.arm(ids[1])?];
        self.select(condition, selector.is_non_uniform, arms, span)
    }

    #[inline(never)]
    fn select(&mut self, condition: Value, is_non_uniform: bool, mut arms: [Arm; 2], span: Span) -> Checked<Operand> {
        let ty = self.common_type(arms[0].operand.ty, arms[1].operand.ty, span)?;
        let precision = arms[0].operand.precision.max(arms[1].operand.precision);
        let is_non_uniform = is_non_uniform || arms.iter().any(|arm| arm.operand.is_non_uniform);
        let mut values = [condition; 2];
        for (arm, value) in arms.iter_mut().zip(&mut values).filter(|_| ty != Ty::Void) {
            let (converted, statements) =
                self.aside(|checker| checker.implicit(&arm.operand, ty, "an operand of `?:`"));
            arm.statements.extend(statements);
            *value = converted?;
            arm.operand = arm.operand.with_value(ty, *value);
        }
        self.b.span = span;
        let lowered = self.lower(ty);
        let are_early = ty != Ty::Void && values.iter().all(|&value| self.b.is_early(value));
        let is_selectable = ty.width().is_some() && !self.holds(ty).intersects(Holds::NARROW | Holds::ENCODED)
            || matches!(ty, Ty::Pointer(_))
            || are_early && (ty.width().is_some() || self.language.spirv_version >= Version(1, 4));
        let value = match self.b.constant_bits(condition) {
            Some(truth) if are_early && arms.iter().all(|arm| arm.statements.is_empty()) => {
                values[usize::from(truth == 0)]
            }
            Some(truth) if values.iter().all(|value| self.constant_references.contains_key(value)) => {
                let chosen = usize::from(truth == 0);
                self.b.statements.append(&mut arms[chosen].statements);
                values[chosen]
            }
            _ if is_selectable && arms.iter().all(|arm| self.b.can_speculate(&arm.statements)) => {
                self.b.statements.extend(arms.into_iter().flat_map(|arm| arm.statements));
                let is_splat = self.language.spirv_version < Version(1, 4) || self.b.is_early(condition);
                let condition = self.b.splat(condition, ty.width().filter(|_| is_splat).unwrap_or(1));
                self.b.emit(Op::Select, lowered, &[condition, values[0], values[1]])
            }
            _ => match self.choose(condition, arms, lowered, span)? {
                Some(value) => value,
                None => return Ok(Operand::void(span)),
            },
        };
        // A value that is chosen now may be one that other operands share.
        let is_new = !values.contains(&value);
        Ok(if is_new {
            self.result(ty, value, precision, is_non_uniform, span)
        } else {
            Operand { precision, ..Operand::of_value(ty, value, span) }
        })
    }

    fn common_type(&mut self, first: Ty, second: Ty, span: Span) -> Checked<Ty> {
        let by_conversion =
            [(first, second), (second, first)].into_iter().find(|&(from, to)| self.conversion(from, to).is_some());
        let are_pointers = matches!((first, second), (Ty::Pointer(_), Ty::Pointer(_)));
        let Some(ty) =
            (if are_pointers { self.common_pointer(first, second) } else { by_conversion.map(|pair| pair.1) })
        else {
            return fail!(
                self,
                span,
                "the two sides of `?:` must have one type, and are `{}` and `{}`",
                self.describe(first),
                self.describe(second)
            );
        };
        let is_value = !self.is_handle(ty) && !matches!(ty, Ty::String | Ty::Null | Ty::Function);
        ensure!(self, is_value, span, "`?:` cannot choose a `{}`", self.describe(ty));
        Ok(ty)
    }
}
