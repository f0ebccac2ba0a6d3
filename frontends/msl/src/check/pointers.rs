//! Operations on pointers. Most of them only move a `Place`, and emit nothing.

use spivot_ir::{Op, Span, Type, Value};

use super::operand::{Base, Offset};
use super::{Checked, Checker, Form, Operand, Place, ensure, fail};
use crate::syntax::Binary;
use crate::ty::{Basic, Qualified, Ty};

impl Checker<'_> {
    fn pointer_at(&mut self, ty: Ty, place: Place, span: Span) -> Operand {
        Operand {
            ty: self.pointer_to(Qualified { ty, qualifiers: place.qualifiers }),
            form: Form::Pointer(Box::new(place)),
            span,
        }
    }

    pub fn address_of(&mut self, operand: &Operand, span: Span) -> Checked<Operand> {
        let place = match &operand.form {
            Form::Functions(_) => return Ok(operand.clone()),
            Form::Place(place) => place,
            _ => return fail!(self, span, "the result of an expression has no address"),
        };
        ensure!(self, !place.is_component && place.swizzle.is_none(), span, "a component of a vector has no address");
        let place = self.in_memory(place, !place.qualifiers.is_read_only(), span)?;
        Ok(self.pointer_at(operand.ty, place, span))
    }

    /// An array as the pointer to its first element. Anything else is read.
    pub fn decay(&mut self, operand: &Operand) -> Checked<Operand> {
        if self.as_array(operand.ty).is_none_or(|array| array.is_value) {
            return self.loaded(operand);
        }
        self.first_element(operand)
    }

    pub fn first_element(&mut self, array: &Operand) -> Checked<Operand> {
        let zero = self.b.i32(0);
        let first = self.element(array, zero)?;
        self.address_of(&first, array.span)
    }

    pub fn dereference(&mut self, operand: &Operand, span: Span) -> Checked<Operand> {
        let pointer = self.decay(operand)?;
        match (pointer.form, self.pointee(pointer.ty)) {
            (Form::Pointer(place), Some(target)) if target.ty != Ty::Void => {
                Ok(Operand { ty: target.ty, form: Form::Place(place), span })
            }
            _ => fail!(self, span, "a `{}` cannot be followed", self.describe(operand.ty)),
        }
    }

    /// The same bytes as another type.
    pub fn retyped(&self, place: &Place, to: Qualified) -> Place {
        let is_original = to.ty == place.target
            && place.raw.as_ref().is_none_or(|offset| *offset == Offset::default())
            && !matches!(place.base, Base::Runtime(..));
        Place {
            raw: (!is_original).then(|| place.raw.clone().unwrap_or_default()),
            qualifiers: to.qualifiers,
            ..place.clone()
        }
    }

    pub fn reinterpreted(&mut self, pointer: &Operand, to: Qualified) -> Checked<Operand> {
        let place = match &pointer.form {
            Form::Pointer(place) => self.retyped(place, to),
            _ => Place::new(Base::Null, to.ty, to.qualifiers),
        };
        Ok(self.pointer_at(to.ty, place, pointer.span))
    }

    /// `pointer + count`, where `count` is an `int`.
    pub fn advanced(&mut self, pointer: &Operand, count: Value, span: Span) -> Checked<Operand> {
        let (Form::Pointer(place), Some(target)) =
            (&pointer.form, self.pointee(pointer.ty).filter(|target| target.ty != Ty::Void))
        else {
            return fail!(self, span, "a `{}` has no size to step by", self.describe(pointer.ty));
        };
        self.complete(target.ty, span)?;
        let mut place = (**place).clone();
        // Code walks across the rows of an array of arrays, so only an outermost index can take the step.
        let is_outermost = !matches!(&place.path[..], [.., outer, _] if matches!(outer.whole, Ty::Array(_)));
        match place
            .path
            .last_mut()
            .filter(|last| matches!(last.whole, Ty::Array(_)) && is_outermost && place.raw.is_none())
        {
            _ if self.b.constant_bits(count) == Some(0) => {}
            Some(last) if self.b.constant_bits(last.index) == Some(0) => last.index = count,
            Some(last) => last.index = self.b.apply(Op::IAdd, &[last.index, count]),
            None => self.add_scaled(place.raw.get_or_insert_default(), count, self.size_of(target.ty)),
        }
        Ok(Operand { ty: pointer.ty, form: Form::Pointer(Box::new(place)), span })
    }

    pub fn is_non_null(&mut self, pointer: &Operand) -> Checked<Value> {
        if let Form::Pointer(place) = &pointer.form
            && !matches!(place.base, Base::Runtime(..))
        {
            return Ok(self.b.bool(place.base != Base::Null));
        }
        let address = self.value(pointer)?;
        let nonzero = self.b.convert(address, Basic::Bool.scalar());
        Ok(self.b.emit(Op::Any, Type::BOOL, &[nonzero]))
    }

    /// The type that two pointers, or one and a null pointer, both convert to.
    pub fn common_pointer(&mut self, left: &Operand, right: &Operand) -> Option<Ty> {
        let merged = self.pointee(left.ty).zip(self.pointee(right.ty)).map(|(first, second)| {
            self.pointer_to(Qualified {
                ty: if second.ty == Ty::Void { second.ty } else { first.ty },
                qualifiers: first.qualifiers.union(second.qualifiers),
            })
        });
        let ty = merged.or([left.ty, right.ty].into_iter().find(|ty| matches!(ty, Ty::Pointer(_))))?;
        (self.rank(left, ty.into()).is_some() && self.rank(right, ty.into()).is_some()).then_some(ty)
    }

    /// One of the operands is a pointer. Both are read already.
    pub fn pointer_operation(
        &mut self,
        operator: Binary,
        left: &Operand,
        right: &Operand,
        span: Span,
    ) -> Checked<Operand> {
        let (pointer, count) =
            if operator == Binary::Add && matches!(right.ty, Ty::Pointer(_)) { (right, left) } else { (left, right) };
        if matches!(operator, Binary::Add | Binary::Subtract) && self.is_integral(count.ty) {
            let count = self.index_value(count)?;
            let count = if operator == Binary::Subtract { self.b.apply(Op::SNegate, &[count]) } else { count };
            return self.advanced(pointer, count, span);
        }
        let is_comparison = matches!(
            operator,
            Binary::Less
                | Binary::Greater
                | Binary::LessEqual
                | Binary::GreaterEqual
                | Binary::Equal
                | Binary::NotEqual
        );
        let Some(ty) = self.common_pointer(left, right).filter(|_| is_comparison || operator == Binary::Subtract)
        else {
            return Err(self.no_operator(operator, left, right, span));
        };
        let addresses = [self.implicit(left, ty)?, self.implicit(right, ty)?];
        if matches!(operator, Binary::Equal | Binary::NotEqual) {
            let (each, all) = if operator == Binary::Equal { (Op::IEqual, Op::All) } else { (Op::INotEqual, Op::Any) };
            let halves = self.b.test(each, &addresses);
            return Ok(Operand::of_value(Ty::BOOL, self.b.emit(all, Type::BOOL, &[halves]), span));
        }
        // Within one object, which is all that C++ defines, the low halves tell the distance.
        let offsets = addresses.map(|address| self.b.extract(address, 0));
        let distance = self.b.emit(Op::ISub, Type::I32, &offsets);
        let size = self.pointee(ty).map_or(1, |target| self.size_of(target.ty).max(1));
        let other = Operand::of_value(Ty::INT, self.b.i32(if is_comparison { 0 } else { size as i32 }), span);
        let result = self.binary(
            if is_comparison { operator } else { Binary::Divide },
            &Operand::of_value(Ty::INT, distance, span),
            &other,
            span,
        )?;
        if is_comparison { Ok(result) } else { self.converted(&result, Ty::Scalar(Basic::I64).into()) }
    }
}
