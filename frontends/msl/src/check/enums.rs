//! Enums.

use spivot_ir::Span;
use spivot_preprocess::Name;

use super::scopes::{Entity, ScopeId};
use super::{Checked, Checker, ensure, fail};
use crate::syntax;
use crate::ty::{Basic, EnumId, Ty};

pub struct Enum {
    pub name: Name,
    pub basic: Basic,
    pub is_scoped: bool,
    pub scope: ScopeId,
}

/// The type of an enum that states none.
fn holding_all(numbers: &[i64]) -> Basic {
    match () {
        _ if numbers.iter().all(|&number| i32::try_from(number).is_ok()) => Basic::I32,
        _ if numbers.iter().all(|&number| u32::try_from(number).is_ok()) => Basic::U32,
        _ => Basic::I64,
    }
}

impl<'a> Checker<'a> {
    pub fn declare_enum(&mut self, syntax: &'a syntax::Enum, span: Span) -> Checked<()> {
        let basic = match syntax.underlying.as_ref().map(|ty| self.resolve_type(ty)).transpose()?.map(|ty| ty.ty) {
            Some(Ty::Scalar(basic)) if !basic.is_float() => basic,
            Some(_) => return fail!(self, span, "an enum must be based on an integer"),
            None => Basic::I32,
        };
        let (id, scope, outer) = (self.enums.len(), self.new_scope(self.scope), self.scope);
        let (ty, is_fixed) = (Ty::Enum(EnumId(id as u32)), syntax.underlying.is_some() || syntax.is_scoped);
        self.enums.push(Enum { name: syntax.name, basic, is_scoped: syntax.is_scoped, scope });
        self.declare(syntax.name, Entity::Type(ty.into()), span)?;
        let (mut next, mut values) = (0, Vec::new());
        for (name, span, stated) in &syntax.enumerators {
            let number = stated
                .as_ref()
                .map_or(Ok(next), |stated| self.integer_in(scope, stated, "the value of an enumerator"))?;
            let fits = syntax.underlying.is_some() || !syntax.is_scoped || i32::try_from(number).is_ok();
            ensure!(self, fits, *span, "this does not fit in an `int`: give the enum a type, as in `enum Name : uint`");
            let basic = if is_fixed { basic } else { holding_all(&[number]) };
            let lowered = self.lower(Ty::Scalar(basic));
            let value = self.b.constant(lowered, number as u64);
            // Until the enum is complete its enumerators are integers.
            self.in_scope(scope, |checker| checker.declare(*name, Entity::Constant(Ty::Scalar(basic), value), *span))?;
            values.push(number);
            next = number.wrapping_add(1);
        }
        if !is_fixed {
            self.enums[id].basic = holding_all(&values);
        }
        for (&(name, span, _), number) in syntax.enumerators.iter().zip(values) {
            let lowered = self.lower(ty);
            let value = self.b.constant(lowered, number as u64);
            self.bind(scope, name, Entity::Constant(ty, value));
            if !syntax.is_scoped {
                self.in_scope(outer, |checker| checker.declare(name, Entity::Constant(ty, value), span))?;
            }
        }
        Ok(())
    }
}
