//! Reads the arguments of a call from left to right, for the functions whose overloads differ by what is left out.

use spivot_ir::{Span, Value};

use super::{NO_OVERLOAD, refuse_call, type_name};
use crate::check::{Checked, Checker, Operand, Reported};
use crate::ty::{Basic, Space, Ty};

pub struct Arguments<'x> {
    pub name: &'x str,
    pub span: Span,
    all: &'x [Operand],
    next: usize,
}

impl<'x> Arguments<'x> {
    pub fn new(name: &'x str, all: &'x [Operand], span: Span) -> Arguments<'x> {
        Arguments { name, span, all, next: 0 }
    }

    pub fn mismatch(&self, c: &mut Checker) -> Reported {
        refuse_call(c, self.name, NO_OVERLOAD, self.all, self.span)
    }

    pub fn next_if(&mut self, fits: impl FnOnce(&Operand) -> bool) -> Option<&'x Operand> {
        let found = self.all.get(self.next).filter(|arg| fits(arg))?;
        self.next += 1;
        Some(found)
    }

    pub fn optional(&mut self, c: &mut Checker, ty: Ty) -> Checked<Option<Value>> {
        self.next_if(|arg| c.rank(arg, ty.into()).is_some()).map(|arg| c.implicit(arg, ty)).transpose()
    }

    pub fn required(&mut self, c: &mut Checker, ty: Ty) -> Checked<Value> {
        self.optional(c, ty)?.ok_or_else(|| self.mismatch(c))
    }

    /// `uint`s or `ushort`s, as `uint`s.
    pub fn position(&mut self, c: &mut Checker, count: u8) -> Checked<Value> {
        if let Some(wide) = self.optional(c, Ty::vector(Basic::U32, count))? {
            return Ok(wide);
        }
        let narrow = self.required(c, Ty::vector(Basic::U16, count))?;
        Ok(c.convert(narrow, Basic::U16, Basic::U32))
    }

    /// An enum or a class of the prelude.
    pub fn named(&mut self, c: &Checker, name: &str) -> Option<&'x Operand> {
        self.next_if(|arg| type_name(c, arg.ty) == name)
    }

    /// What a pointer leads to, if `fits` accepts its type and it can be in one of these spaces.
    pub fn target(&mut self, c: &mut Checker, spaces: &[Space], fits: impl Fn(Ty) -> bool) -> Checked<Operand> {
        let pointer =
            self.next_if(|arg| matches!(arg.ty, Ty::Pointer(_) | Ty::Array(_))).ok_or_else(|| self.mismatch(c))?;
        let target = c.dereference(pointer, self.span)?;
        let is_right = fits(target.ty) && target.place().is_some_and(|place| spaces.contains(&place.space()));
        if is_right { Ok(target) } else { Err(self.mismatch(c)) }
    }

    pub fn end(&self, c: &mut Checker) -> Checked<()> {
        if self.next == self.all.len() { Ok(()) } else { Err(self.mismatch(c)) }
    }
}

/// The value of a member of one of the prelude's classes.
pub fn member_value(c: &mut Checker, object: &Operand, index: u32) -> Checked<Value> {
    let member = c.member(object, index)?;
    c.value(&member)
}
