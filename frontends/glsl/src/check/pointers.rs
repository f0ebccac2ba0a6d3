//! `GL_SPIVOT_variable_pointers`: logical pointers into storage buffers and shared memory. See `docs/glsl-pointers.md`.

use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{Op, Pointer, Span, Type, TypeData, Value};

use super::layout_table::{Key, On};
use super::lower_types::{Layout, Packing};
use super::operand::Step;
use super::qualifiers::Storage;
use super::types::Holds;
use super::{Checked, Checker, Conversion, Form, Memory, Operand, Place, ensure, fail};
use crate::language::{Extension as E, Gate};
use crate::syntax::{Binary, Qualifier, TypeSyntax};
use crate::ty::{Basic, PointerId, Ty};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PointerType {
    pub pointee: Ty,
    pub memory: Memory,
    /// The type in the IR, which has the address space, the layout of the pointee and the stride.
    pub lowered: Type,
}

const POINTERS: Gate = Gate::any(&[E::SPIVOT_variable_pointers]);

impl Checker<'_> {
    /// `buffer T*` or `shared T*`.
    pub fn declared_pointer(&mut self, list: &[Qualifier], pointee: &TypeSyntax, span: Span) -> Checked<Ty> {
        let (qualifiers, pointee) =
            (self.read_qualifiers(list, Storage::Buffer, On::POINTEE)?, self.resolve_type(pointee)?);
        let storage = qualifiers.storage.unwrap_or(Storage::Buffer);
        self.require(storage.gate(), format_args!("a `{}` pointer", storage.name()), span)?;
        self.check_pointee(pointee, span)?;
        if storage == Storage::Shared {
            ensure!(self, qualifiers.layout.is_empty(), span, "shared memory has no layout");
            let lowered = self.lower(pointee);
            return Ok(self.pointer_to(
                pointee,
                qualifiers.memory,
                Pointer { space: StorageClass::Workgroup, pointee: lowered, stride: None },
            ));
        }
        let is_row_major = qualifiers.get(Key::RowMajor) == Some(1);
        let layout = Layout { is_row_major, ..Layout::packed(qualifiers.packing().unwrap_or(Packing::Std430)) };
        let laid_out = self.lay_out(pointee, layout);
        let stride = qualifiers.get(Key::Align).or(layout.stride(laid_out).try_into().ok());
        Ok(self.pointer_to(
            pointee,
            qualifiers.memory,
            Pointer { space: StorageClass::StorageBuffer, pointee: laid_out.ty, stride },
        ))
    }

    fn check_pointee(&mut self, pointee: Ty, span: Span) -> Checked<()> {
        let holds = self.holds(pointee);
        ensure!(
            self,
            !holds.contains(Holds::MATRIX),
            span,
            "SPIR-V allows no variable pointer to a matrix, or to anything that holds one"
        );
        let is_data = pointee != Ty::Void
            && !holds.intersects(Holds::HANDLE | Holds::POINTER | Holds::COOPERATIVE | Holds::BLOCK | Holds::NO_LAYOUT);
        ensure!(self, is_data, span, "a pointer cannot point to a `{}`", self.describe(pointee));
        Ok(())
    }

    fn pointer_to(&mut self, pointee: Ty, memory: Memory, pointer: Pointer) -> Ty {
        // Shared memory is always coherent in its workgroup, and `restrict` says nothing of an access.
        let implied =
            if pointer.space == StorageClass::Workgroup { Memory::WORKGROUPCOHERENT } else { Memory::empty() };
        let (memory, lowered) =
            (memory.difference(implied | Memory::RESTRICT), self.b.types.intern(TypeData::Pointer(pointer)));
        Ty::Pointer(PointerId(self.pointers.insert_full(PointerType { pointee, memory, lowered }).0 as u32))
    }

    fn pointer_parts(&self, ty: Ty) -> Option<(PointerType, Pointer)> {
        let Ty::Pointer(id) = ty else { return None };
        let pointer = self.pointers[id.0 as usize];
        Some((pointer, self.b.types.as_pointer(pointer.lowered)?))
    }

    pub fn describe_pointer(&self, id: PointerId) -> String {
        let Some((pointer, lowered)) = self.pointer_parts(Ty::Pointer(id)) else { return String::new() };
        let memory = if pointer.memory.is_empty() { String::new() } else { pointer.memory.words() + " " };
        match lowered.stride {
            Some(stride) => format!("layout(stride = {stride}) {memory}buffer {}*", self.describe(pointer.pointee)),
            None => format!("{memory}shared {}*", self.describe(pointer.pointee)),
        }
    }

    /// `nullptr` converts to any pointer, and a pointer to one with more memory qualifiers.
    pub fn pointer_conversion(&self, from: Ty, to: Ty) -> Option<Conversion> {
        let (target, _) = self.pointer_parts(to)?;
        let fits = |(source, _): (PointerType, Pointer)| {
            (source.pointee, source.lowered) == (target.pointee, target.lowered)
                && target.memory.contains(source.memory)
        };
        (from == Ty::Null || self.pointer_parts(from).is_some_and(fits)).then_some(Conversion::Other)
    }

    pub fn convert_pointer(&mut self, value: Value, from: Ty, to: Ty) -> Value {
        let ty = self.lower(to);
        if from == Ty::Null { self.b.null(ty) } else { value }
    }

    /// The type that both of two pointers, or a pointer and `nullptr`, convert to.
    pub fn common_pointer(&mut self, left: Ty, right: Ty) -> Option<Ty> {
        match (self.pointer_parts(left), self.pointer_parts(right)) {
            (Some((first, lowered)), Some((second, _)))
                if (first.pointee, first.lowered) == (second.pointee, second.lowered) =>
            {
                Some(self.pointer_to(first.pointee, first.memory | second.memory, lowered))
            }
            (Some(_), None) if right == Ty::Null => Some(left),
            (None, Some(_)) if left == Ty::Null => Some(right),
            _ => None,
        }
    }

    /// `&place`.
    pub fn address_of(&mut self, operand: &Operand, span: Span) -> Checked<Operand> {
        self.require(POINTERS, "the operator `&`", span)?;
        let in_reach = operand
            .place()
            .filter(|place| matches!(place.space, StorageClass::StorageBuffer | StorageClass::Workgroup));
        let Some(place) = in_reach else {
            return fail!(self, span, "`&` takes something in a storage buffer or in shared memory");
        };
        ensure!(self, place.swizzle.is_empty(), span, "a swizzle has no address");
        ensure!(self, place.last_step != Step::InMatrix, span, "SPIR-V allows no variable pointer into a matrix");
        self.check_pointee(operand.ty, span)?;
        let is_in_block = place.space == StorageClass::Workgroup && !self.interface.shared_blocks.is_empty();
        ensure!(self, !is_in_block, span, "a pointer cannot point into a shared block");
        let stride = match place.last_step {
            _ if place.space == StorageClass::Workgroup => None,
            Step::None => self.b.pointer_type(place.root).and_then(|pointer| pointer.stride),
            Step::Element(stride) => stride,
            _ => {
                let layout = Layout::packed(Packing::Std430);
                layout.stride(self.lay_out(operand.ty, layout)).try_into().ok()
            }
        };
        let ty =
            self.pointer_to(operand.ty, place.memory, Pointer { space: place.space, pointee: place.pointee, stride });
        let lowered = self.lower(ty);
        self.b.span = span;
        let value =
            if place.path.is_empty() { place.root } else { self.address_as(place, lowered, operand.is_non_uniform) };
        if let Some(id) = place.variable {
            self.variables[id.0].is_written = true;
        }
        Ok(Operand { is_non_uniform: operand.is_non_uniform, ..Operand::of_value(ty, value, span) })
    }

    /// `*pointer`.
    pub fn dereference(&mut self, operand: &Operand, span: Span) -> Checked<Operand> {
        let Some((pointer, lowered)) = self.pointer_parts(operand.ty) else {
            return fail!(self, span, "a `{}` is no pointer, and cannot be followed", self.describe(operand.ty));
        };
        let implied =
            if lowered.space == StorageClass::Workgroup { Memory::WORKGROUPCOHERENT } else { Memory::empty() };
        let place = Place {
            memory: pointer.memory | implied,
            ..Place::new(self.value(operand)?, lowered.space, lowered.pointee)
        };
        let precision =
            if self.takes_precision(pointer.pointee) { crate::ty::Precision::High } else { Default::default() };
        Ok(Operand {
            ty: pointer.pointee,
            form: Form::Place(place),
            precision,
            is_non_uniform: operand.is_non_uniform,
            span,
        })
    }

    /// `+` and `-` with an integer, `-` between pointers, `==` and `!=`.
    pub fn pointer_operation(
        &mut self,
        operator: Binary,
        left: &Operand,
        right: &Operand,
        span: Span,
    ) -> Checked<Operand> {
        if let Some(common) = self.common_pointer(left.ty, right.ty) {
            let (op, ty) = match operator {
                Binary::Equal => (Op::PtrEqual, Ty::BOOL),
                Binary::NotEqual => (Op::PtrNotEqual, Ty::BOOL),
                Binary::Subtract if left.ty != Ty::Null && right.ty != Ty::Null => (Op::PtrDiff, Ty::INT),
                _ => return Err(self.no_operator(operator, left, right, span)),
            };
            let args = [self.implicit(left, common, "an operand")?, self.implicit(right, common, "an operand")?];
            let lowered = self.lower(ty);
            self.b.span = span;
            let value = self.b.emit(op, lowered, &args);
            return Ok(self.result_of(ty, value, [left, right], span));
        }
        let (pointer, count) =
            if operator == Binary::Add && left.ty.is_integer_scalar() { (right, left) } else { (left, right) };
        let Some((PointerType { pointee, .. }, _)) = self
            .pointer_parts(pointer.ty)
            .filter(|_| count.ty.is_integer_scalar() && matches!(operator, Binary::Add | Binary::Subtract))
        else {
            return Err(self.no_operator(operator, left, right, span));
        };
        ensure!(
            self,
            !self.holds(pointee).contains(Holds::OPEN_ARRAY),
            span,
            "a `{}` has no fixed size to step by",
            self.describe(pointee)
        );
        let (base, steps) = (self.value(pointer)?, self.value(count)?);
        self.b.span = span;
        let mut steps = self.convert_value(steps, count.ty, Basic::I32);
        if operator == Binary::Subtract {
            steps = self.emit(Op::SNegate, Type::I32, &[steps]);
        }
        let is_non_uniform = pointer.is_non_uniform;
        if self.b.constant_bits(steps) == Some(0) {
            return Ok(pointer.with_value(pointer.ty, base));
        }
        let moved = self.b.emit(Op::PtrAccessChain, self.b[base].ty, &[base, steps]);
        if is_non_uniform {
            self.b.decorate(moved, Decoration::NonUniform, &[]);
        }
        Ok(Operand { is_non_uniform, ..Operand::of_value(pointer.ty, moved, span) })
    }
}
