//! From the syntax of a type to a `Ty`.

use spivot_ir::{MAX_TYPE_DEPTH, Span, stack};

use super::scopes::Entity;
use super::types::MAX_SIZE;
use super::{Checked, Checker, Form, ensure, fail};
use crate::syntax::{Expr, ExprKind, TypeKind, TypeSyntax};
use crate::ty::{Array, ArrayId, FunctionType, Qualified, Qualifiers, TargetId, Ty};

impl<'a> Checker<'a> {
    pub fn resolve_type(&mut self, syntax: &'a TypeSyntax) -> Checked<Qualified> {
        self.nested(syntax.span, |checker| checker.type_with_auto(syntax, None))
    }

    /// `auto` stands for `deduced`.
    pub fn type_with_auto(&mut self, syntax: &'a TypeSyntax, deduced: Option<Qualified>) -> Checked<Qualified> {
        let span = syntax.span;
        let inner: Qualified = match &syntax.kind {
            &TypeKind::BuiltIn(ty) => ty.into(),
            TypeKind::Auto => deduced.ok_or_else(|| self.error(span, "`auto` cannot be deduced here"))?,
            TypeKind::Named(path) => match self.resolve(path, true)? {
                Entity::Type(ty) => ty,
                Entity::Template(template) if let Some(own) = self.enclosing_instance(template) => {
                    Ty::Class(own).into()
                }
                _ => return fail!(self, span, "`{}` is not a type", self.text(path.last().name)),
            },
            TypeKind::Decltype(expression) => self.declared_type(expression)?,
            TypeKind::Function(types) => {
                let types =
                    types.iter().map(|ty| self.resolve_type(ty).map(|ty| self.decayed(ty))).collect::<Checked<_>>()?;
                Ty::Function(FunctionType::Signature(self.signatures.insert_full(types).0 as u32)).into()
            }
            TypeKind::Pointer(target) | TypeKind::Reference(target) => {
                let (target, is_pointer) =
                    (self.type_with_auto(target, deduced)?, matches!(syntax.kind, TypeKind::Pointer(_)));
                match target.ty {
                    function @ Ty::Function(_) => function.into(),
                    Ty::Reference(_) if !is_pointer => target,
                    _ => self.indirection(target, is_pointer, span)?.into(),
                }
            }
            TypeKind::Array(element, count) => {
                let element = self.type_with_auto(element, deduced)?;
                let count = count
                    .as_ref()
                    .map(|count| self.integer_in(self.scope, count, "the size of an array"))
                    .transpose()?;
                Qualified { ty: self.checked_array(element.ty, count, false, span)?, ..element }
            }
        };
        let is_clash = syntax.qualifiers.space.zip(inner.qualifiers.space).is_some_and(|(outer, inner)| outer != inner);
        ensure!(self, !is_clash, span, "`{}` has an address space already", self.describe_qualified(inner));
        let is_reference = matches!(inner.ty, Ty::Reference(_));
        Ok(Qualified {
            ty: inner.ty,
            qualifiers: if is_reference { Qualifiers::default() } else { syntax.qualifiers.union(inner.qualifiers) },
        })
    }

    fn indirection(&mut self, mut target: Qualified, is_pointer: bool, span: Span) -> Checked<Ty> {
        // The library's traits take references apart, whatever they refer to.
        let is_table = self.as_array(target.ty).is_some_and(|array| matches!(array.element, Ty::Pointer(_)));
        if (is_table || matches!(target.ty, Ty::Texture(_) | Ty::Sampler)) && !is_pointer {
            target.qualifiers.space = target.qualifiers.space.or(Qualifiers::THREAD.space);
        }
        let what = if is_pointer { "pointer" } else { "reference" };
        ensure!(
            self,
            target.qualifiers.space.is_some(),
            span,
            "a {what} must name an address space, as in `device {}`",
            self.describe(target.ty)
        );
        ensure!(self, !matches!(target.ty, Ty::Reference(_)), span, "there are no pointers to references");
        self.check_depth(target.ty, span)?;
        Ok(if is_pointer { self.pointer_to(target) } else { self.reference_to(target) })
    }

    pub fn declared_type(&mut self, expression: &'a Expr) -> Checked<Qualified> {
        if let ExprKind::Name(path) = &expression.kind
            && let Entity::Local(_, declared) = self.resolve(path, false)?
        {
            return Ok(declared);
        }
        let operand = self.unevaluated(expression)?;
        let is_named = matches!(expression.kind, ExprKind::Name(_) | ExprKind::Member(..) | ExprKind::Call(..));
        Ok(if matches!(operand.form, Form::Place(_)) && !is_named {
            self.reference_to(operand.qualified())
        } else {
            operand.ty
        }
        .into())
    }

    pub fn checked_array(&mut self, element: Ty, count: Option<i64>, is_value: bool, span: Span) -> Checked<Ty> {
        ensure!(
            self,
            !matches!(element, Ty::Void | Ty::Reference(_) | Ty::Function(_)),
            span,
            "there are no arrays of `{}`",
            self.describe(element)
        );
        ensure!(self, count.is_none_or(|count| count > 0), span, "the size of an array must be at least 1");
        self.complete(element, span)?;
        self.check_depth(element, span)?;
        if self.size_of(element).max(1).saturating_mul(count.unwrap_or(1) as u64) > MAX_SIZE {
            return Err(self.over_limit(span, "an array cannot be as large as 2 GiB"));
        }
        Ok(self.array_of(Array { element, count: count.map(|count| count as u32), is_value }))
    }

    pub fn check_depth(&mut self, inner: Ty, span: Span) -> Checked<()> {
        let depth = self.depth_of(inner);
        if depth + 8 >= MAX_TYPE_DEPTH {
            return Err(self.over_limit(span, format_args!("types nest more than {} deep", MAX_TYPE_DEPTH - 8)));
        }
        stack::allow(depth as usize).map_err(|error| self.over_limit(span, error))
    }

    pub fn depth_of(&self, ty: Ty) -> u32 {
        match ty {
            Ty::Class(id) => self.classes[id.0 as usize].depth,
            _ => self
                .as_array(ty)
                .map(|array| array.element)
                .or(self.pointee(ty).map(|target| target.ty))
                .map_or(0, |inner| self.depth_of(inner) + 1),
        }
    }

    pub fn array_of(&mut self, array: Array) -> Ty {
        Ty::Array(ArrayId(self.arrays.insert_full(array).0 as u32))
    }

    pub fn pointer_to(&mut self, target: Qualified) -> Ty {
        Ty::Pointer(TargetId(self.targets.insert_full(target).0 as u32))
    }

    pub fn reference_to(&mut self, target: Qualified) -> Ty {
        Ty::Reference(TargetId(self.targets.insert_full(target).0 as u32))
    }

    /// The type as a parameter has it: an array is a pointer to its first element.
    pub fn decayed(&mut self, ty: Qualified) -> Qualified {
        let qualifiers = Qualifiers { space: ty.qualifiers.space.or(Qualifiers::THREAD.space), ..ty.qualifiers };
        self.as_array(ty.ty)
            .filter(|array| !array.is_value)
            .map_or(ty, |array| self.pointer_to(Qualified { ty: array.element, qualifiers }).into())
    }
}
