//! Initialisers: an expression, or a list in braces.

use spivot_ir::{Span, Value};

use super::expressions::in_place;
use super::types::Holds;
use super::{Checked, Checker, Operand, ensure, fail};
use crate::language::{Extension as E, Gate, NEVER};
use crate::syntax::{ExprId, ExprKind};
use crate::ty::{Precision, Size, Ty};

const LISTS: Gate = Gate::since(420, NEVER).or(&[E::ARB_shading_language_420pack]);

impl Checker<'_> {
    /// A value of type `ty`. The initialiser gives the sizes that `ty` leaves open.
    pub fn initializer(&mut self, id: ExprId, ty: Ty) -> Checked<Operand> {
        let expression = self.tree[id];
        let ExprKind::List(list) = expression.kind else {
            let operand = self.expression(id);
            let operand = in_place(&operand)?;
            let ty = self.with_sizes_of(ty, operand.ty);
            let value = self.implicit(operand, ty, "the initialiser")?;
            return Ok(operand.with_value(ty, value));
        };
        let (items, span) = (self.tree.list(list), expression.span);
        self.require(LISTS, "an initialiser in braces", span)?;
        ensure!(self, !items.is_empty(), span, "only a whole variable can be initialised with `{{}}`");
        let count = match (ty, self.as_array(ty)) {
            (_, Some((_, Size::Open))) => items.len() as u32,
            (_, Some((_, size))) => self.default_count(size),
            (Ty::Struct(id), _) => self.structs[id.0 as usize].members.len() as u32,
            (Ty::Matrix { columns, .. }, _) => columns.into(),
            (Ty::Vector(_, count), _) => count,
            (Ty::Generic(id), _) if let Some(count) = self.generic_length(id) => count,
            _ => return fail!(self, span, "a `{}` cannot be initialised by a list", self.describe(ty)),
        };
        ensure!(
            self,
            items.len() == count as usize,
            span,
            "a `{}` has {count} parts, and the list has {}",
            self.describe(ty),
            items.len()
        );
        let (mut parts, mut precision, mut element) = (Vec::<Value>::with_capacity(items.len()), Precision::None, None);
        for (index, &item) in (0..).zip(items) {
            // The first element of an array settles the inner sizes for the others.
            let part = self.initializer(item, element.unwrap_or_else(|| self.part_type(ty, index)))?;
            element = matches!(ty, Ty::Array(_)).then_some(part.ty);
            precision = precision.max(part.precision);
            parts.push(self.value(&part)?);
        }
        let ty = match (element, self.as_array(ty)) {
            (_, Some((_, Size::Spec(_)))) => {
                return fail!(self, span, "an array whose size can be specialised cannot have an initialiser");
            }
            (Some(element), _) => self.array_of(element, Size::Fixed(count)),
            _ => ty,
        };
        self.b.span = span;
        let value = self.compose(ty, &parts);
        Ok(self.result(ty, value, precision, false, span))
    }

    /// `{}`.
    pub fn null_initializer(&mut self, ty: Ty, span: Span) -> Checked<Operand> {
        self.require(Gate::any(&[E::EXT_null_initializer]), "the initialiser `{}`", span)?;
        ensure!(
            self,
            !self.holds(ty).contains(Holds::OPEN_ARRAY),
            span,
            "an array without a size cannot be initialised with `{{}}`"
        );
        let lowered = self.lower(ty);
        Ok(Operand::of_value(ty, self.b.null(lowered), span))
    }

    /// `ty`, with the sizes of `model` where it has none.
    pub fn with_sizes_of(&mut self, ty: Ty, model: Ty) -> Ty {
        let (Some((element, size)), Some((inner, its_size))) = (self.as_array(ty), self.as_array(model)) else {
            return ty;
        };
        let element = self.with_sizes_of(element, inner);
        self.array_of(element, if size == Size::Open { its_size } else { size })
    }

    /// The type of an element, member, column or component.
    pub fn part_type(&self, ty: Ty, index: u32) -> Ty {
        match ty {
            Ty::Array(id) => self.arrays[id.0 as usize].0,
            Ty::Struct(id) => self.structs[id.0 as usize].members[index as usize].ty,
            Ty::Matrix { basic, rows, .. } => Ty::Vector(basic, rows.into()),
            Ty::Vector(basic, _) => Ty::Scalar(basic),
            Ty::Generic(id) => self.generics[id.0 as usize].element.map_or(Ty::Void, Ty::Scalar),
            other => other,
        }
    }
}
