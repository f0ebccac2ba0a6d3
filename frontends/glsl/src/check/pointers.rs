//! `GL_SPIVOT_variable_pointers`: logical pointers into storage buffers and shared memory. See `docs/glsl-pointers.md`.

use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{Op, Pointer, Span, Statement, Type, Value};

use super::layout_table::{Key, On};
use super::lower_types::{Layout, Packing};
use super::operand::Step;
use super::qualifiers::{Annotations, Qualifiers, Storage};
use super::types::Holds;
use super::{Checked, Checker, Conversion, Form, Memory, Operand, Place, ensure, fail};
use crate::language::{Extension as E, Gate};
use crate::syntax::{Binary, Qualifier, TypeSyntax};
use crate::ty::{Basic, PointerId, Precision, Ty};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PointerType {
    pointee: Ty,
    memory: Memory,
    /// The address space, the layout of the pointee, and the stride. An address that is no array's element has none.
    pub lowered: Pointer,
    /// Only then does a pointer of another stride convert to it.
    is_stride_stated: bool,
}

impl PointerType {
    fn has_target_of(self, other: PointerType) -> bool {
        (self.pointee, self.lowered.space, self.lowered.pointee)
            == (other.pointee, other.lowered.space, other.lowered.pointee)
    }

    /// Shared memory is always coherent in its workgroup.
    fn implied_memory(self) -> Memory {
        if self.lowered.space == StorageClass::Workgroup { Memory::WORKGROUPCOHERENT } else { Memory::empty() }
    }
}

const POINTERS: Gate = Gate::any(&[E::SPIVOT_variable_pointers]);

/// Types.
impl Checker<'_> {
    /// `buffer T*` or `shared T*`.
    pub fn declared_pointer(&mut self, list: &[Qualifier], pointee: &TypeSyntax, span: Span) -> Checked<Ty> {
        let qualifiers = self.read_qualifiers(list, Storage::Buffer, On::POINTEE)?;
        let pointee =
            self.as_block_type(pointee).map_or_else(|| self.resolve_type(pointee), |id| Ok(Ty::Struct(id)))?;
        let storage = qualifiers.storage.unwrap_or(Storage::Buffer);
        self.require(storage.gate(), format_args!("a `{}` pointer", storage.name()), span)?;
        self.check_pointee(pointee, span)?;
        let lowered = if storage == Storage::Shared {
            let is_plain = qualifiers.layout.is_empty() && self.has_size(pointee);
            ensure!(self, is_plain, span, "what a `shared` pointer points to has a size, and no layout");
            Pointer { space: StorageClass::Workgroup, pointee: self.lower(pointee), stride: None }
        } else {
            self.buffer_pointer(pointee, &qualifiers, span)?
        };
        let (memory, is_stride_stated) = (qualifiers.memory, qualifiers.has(Key::Stride));
        Ok(self.pointer_ty(PointerType { pointee, memory, lowered, is_stride_stated }))
    }

    fn buffer_pointer(&mut self, pointee: Ty, qualifiers: &Qualifiers, span: Span) -> Checked<Pointer> {
        let has_own_layout = self.holds(pointee).contains(Holds::BLOCK);
        ensure!(self, !has_own_layout || qualifiers.layout.is_empty(), span, "a block has its layout already");
        let layout = Layout::packed(qualifiers.packing().unwrap_or(Packing::Std430));
        let laid_out = self.lay_out(pointee, layout);
        let stride = qualifiers.get(Key::Stride).map_or(layout.stride(laid_out), u64::from);
        if qualifiers.has(Key::Stride) {
            ensure!(self, self.has_size(pointee), span, "a `{}` has no size, and so no stride", self.describe(pointee));
            let least = self.lay_out(pointee, Layout::packed(Packing::Scalar)).alignment;
            ensure!(self, stride.is_multiple_of(least.into()), span, "this stride must be a multiple of {least}");
        }
        ensure!(self, stride <= i32::MAX as u64, span, "a pointer cannot point to something of 2 GiB");
        let stride = self.has_size(pointee).then_some(stride as u32);
        Ok(Pointer { space: StorageClass::StorageBuffer, pointee: laid_out.ty, stride })
    }

    fn has_size(&self, ty: Ty) -> bool {
        !self.holds(ty).intersects(Holds::OPEN_ARRAY | Holds::BLOCK)
    }

    fn check_pointee(&mut self, pointee: Ty, span: Span) -> Checked<()> {
        let holds = self.holds(pointee);
        let refusal = "SPIR-V allows no variable pointer to a matrix, or to anything that holds one";
        ensure!(self, !holds.contains(Holds::MATRIX), span, "{refusal}");
        let is_data = pointee != Ty::Void
            && !holds.intersects(Holds::HANDLE | Holds::POINTER | Holds::COOPERATIVE | Holds::NO_LAYOUT)
            && self.sizes(pointee).skip(1).all(|size| size != crate::ty::Size::Open)
            && (self.innermost(pointee) == pointee || !holds.contains(Holds::BLOCK));
        ensure!(self, is_data, span, "a pointer cannot point to a `{}`", self.describe(pointee));
        Ok(())
    }

    fn pointer_ty(&mut self, mut pointer: PointerType) -> Ty {
        // `restrict` says nothing of an access.
        pointer.memory.remove(pointer.implied_memory() | Memory::RESTRICT);
        Ty::Pointer(PointerId(self.pointers.insert_full(pointer).0 as u32))
    }

    fn as_pointer(&self, ty: Ty) -> Option<PointerType> {
        if let Ty::Pointer(id) = ty { Some(self.pointers[id.0 as usize]) } else { None }
    }

    pub fn describe_pointer(&self, id: PointerId) -> String {
        let PointerType { pointee, memory, lowered, .. } = self.pointers[id.0 as usize];
        let layout = lowered.stride.map_or(String::new(), |stride| format!("layout(stride = {stride}) "));
        let memory = if memory.is_empty() { String::new() } else { memory.words() + " " };
        let space = if lowered.space == StorageClass::Workgroup { "shared" } else { "buffer" };
        format!("{layout}{memory}{space} {}*", self.describe(pointee))
    }

    /// `nullptr` converts to any pointer, and a pointer to one with more memory qualifiers or a stated stride.
    pub fn pointer_conversion(&self, from: Ty, to: Ty) -> Option<Conversion> {
        let target = self.as_pointer(to)?;
        let fits = |source: PointerType| {
            let stride = source.lowered.stride;
            source.has_target_of(target)
                && target.memory.contains(source.memory)
                && (target.is_stride_stated || stride.is_none() || stride == target.lowered.stride)
        };
        (from == Ty::Null || self.as_pointer(from).is_some_and(fits)).then_some(Conversion::Other)
    }

    pub fn convert_pointer(&mut self, value: Value, from: Ty, to: Ty) -> Value {
        let ty = self.lower(to);
        if from == Ty::Null {
            return self.b.null(ty);
        }
        if self.b[value].ty == ty {
            return value;
        }
        // An access chain, even one without indices, may have any stride.
        if self.b[value].op != Op::AccessChain {
            return self.b.builder.emit(Op::AccessChain, ty, &[value]);
        }
        let is_unused = matches!(self.b.statements.last(), Some(&Statement::Inst(last)) if last == value);
        let chain = if is_unused { value } else { self.b.duplicate(value) };
        self.b[chain].ty = ty;
        if is_unused { chain } else { self.b.push(chain) }
    }

    /// The type that both of two pointers convert to.
    pub fn common_pointer(&mut self, left: Ty, right: Ty) -> Option<Ty> {
        let (first, second) = (self.as_pointer(left)?, self.as_pointer(right)?);
        let stride = first.lowered.stride.or(second.lowered.stride);
        let (memory, lowered) = (first.memory | second.memory, Pointer { stride, ..first.lowered });
        let is_alike = first.has_target_of(second) && second.lowered.stride.is_none_or(|its| Some(its) == stride);
        is_alike.then(|| self.pointer_ty(PointerType { memory, lowered, is_stride_stated: false, ..first }))
    }
}

/// Operators.
impl Checker<'_> {
    /// `&place`, to be used as a variable pointer.
    pub fn kept_address(&mut self, operand: &Operand, span: Span) -> Checked<Operand> {
        let address = self.address_of(operand, span)?;
        let is_in_matrix = operand.place().is_some_and(|place| place.last_step == Step::InMatrix);
        ensure!(self, !is_in_matrix, span, "SPIR-V allows no variable pointer into a matrix");
        self.check_pointee(operand.ty, span).map(|()| address)
    }

    pub fn address_of(&mut self, operand: &Operand, span: Span) -> Checked<Operand> {
        self.require(POINTERS, "the operator `&`", span)?;
        let is_in_reach = |place: &&Place| matches!(place.space, StorageClass::StorageBuffer | StorageClass::Workgroup);
        let Some(place) = operand.place().filter(is_in_reach) else {
            return fail!(self, span, "`&` takes something in a storage buffer or in shared memory");
        };
        ensure!(self, place.swizzle.is_empty(), span, "a swizzle has no address");
        let is_shared = place.space == StorageClass::Workgroup;
        ensure!(self, !is_shared || self.interface.shared_blocks.is_empty(), span, "a shared block has no address");
        let has_type = self.has_size(operand.ty) || !is_shared && self.is_settled(operand.ty, place);
        ensure!(self, has_type, span, "this has no address, since an array in it has no size yet");
        let stride = match place.last_step {
            Step::None => self.b.pointer_type(place.root).and_then(|pointer| pointer.stride),
            Step::Element(stride) => stride,
            _ => None,
        };
        let lowered = Pointer { space: place.space, pointee: place.pointee, stride };
        let ty = self.pointer_ty(PointerType {
            pointee: operand.ty,
            memory: place.memory,
            lowered,
            is_stride_stated: false,
        });
        let lowered = self.lower(ty);
        self.b.span = span;
        let value =
            if place.path.is_empty() { place.root } else { self.address_as(place, lowered, operand.is_non_uniform) };
        self.pointed_buffers.extend(place.variable.filter(|_| !is_shared));
        Ok(Operand { is_non_uniform: operand.is_non_uniform, ..Operand::of_value(ty, value, span) })
    }

    /// Whether a block or an array without a size is of the type that it will have in the end.
    fn is_settled(&self, ty: Ty, place: &Place) -> bool {
        match ty {
            Ty::Struct(id) => self.structs[id.0 as usize].block.as_ref().is_some_and(|block| !block.is_stale),
            _ => self.b.types.contains(place.pointee, spivot_ir::Contents::RUNTIME_ARRAY),
        }
    }

    /// `*pointer`.
    pub fn dereference(&mut self, operand: &Operand, span: Span) -> Checked<Operand> {
        let Some(pointer) = self.as_pointer(operand.ty) else {
            return fail!(self, span, "a `{}` is no pointer, and cannot be followed", self.describe(operand.ty));
        };
        let place = Place {
            memory: pointer.memory | pointer.implied_memory(),
            ..Place::new(self.value(operand)?, pointer.lowered.space, pointer.lowered.pointee)
        };
        let precision = if self.takes_precision(pointer.pointee) { Precision::High } else { Precision::None };
        let followed = Operand::new(pointer.pointee, Form::Place(place), span);
        Ok(Operand { precision, is_non_uniform: operand.is_non_uniform, ..followed })
    }

    /// `+` and `-` with an integer, `-` between pointers, `==` and `!=`.
    pub fn pointer_operation(
        &mut self,
        operator: Binary,
        left: &Operand,
        right: &Operand,
        span: Span,
    ) -> Checked<Operand> {
        match operator {
            Binary::Equal | Binary::NotEqual => self.compare_pointers(operator, left, right, span),
            Binary::Add if left.ty.is_integer_scalar() => self.step_pointer(operator, right, left, span),
            Binary::Add | Binary::Subtract if right.ty.is_integer_scalar() => {
                self.step_pointer(operator, left, right, span)
            }
            Binary::Subtract if let Some(common) = self.common_pointer(left.ty, right.ty) => {
                self.check_steppable(common, span)?;
                let args = [self.implicit(left, common, "an operand")?, self.implicit(right, common, "an operand")?];
                self.b.span = span;
                let count = self.b.builder.emit(Op::PtrDiff, Type::I32, &args);
                Ok(self.result_of(Ty::INT, count, [left, right], span))
            }
            _ => Err(self.no_operator(operator, left, right, span)),
        }
    }

    /// Their strides do not matter, and neither does the layout of a matrix, which is no part of its type in SPIR-V.
    fn compare_pointers(&mut self, operator: Binary, left: &Operand, right: &Operand, span: Span) -> Checked<Operand> {
        let (pointer, other) = if left.ty == Ty::Null { (right, left) } else { (left, right) };
        let are_alike = |(first, second): (PointerType, PointerType)| {
            let is_numeric = first.pointee.basic().is_some() && first.pointee == second.pointee;
            first.has_target_of(second) || is_numeric && first.lowered.space == second.lowered.space
        };
        let types = self.as_pointer(pointer.ty).zip(self.as_pointer(other.ty));
        if other.ty != Ty::Null && !types.is_some_and(are_alike) {
            return Err(self.no_operator(operator, left, right, span));
        }
        let wanted = types.map_or(pointer.ty, |(first, second)| {
            let lowered = Pointer { stride: first.lowered.stride, ..second.lowered };
            self.pointer_ty(PointerType { lowered, ..second })
        });
        let (first, second) = (self.value(pointer)?, self.value(other)?);
        self.b.span = span;
        let second = self.convert_pointer(second, other.ty, wanted);
        let value = self
            .b
            .builder
            .test(if operator == Binary::Equal { Op::PtrEqual } else { Op::PtrNotEqual }, &[first, second]);
        Ok(self.result_of(Ty::BOOL, value, [left, right], span))
    }

    fn check_steppable(&mut self, ty: Ty, span: Span) -> Checked<()> {
        let is_steppable = |it: PointerType| it.lowered.stride.is_some() || it.lowered.space == StorageClass::Workgroup;
        let name = self.describe(ty);
        let refusal = "has no stride to step by: it is not known to point to an element of an array";
        ensure!(self, self.as_pointer(ty).is_some_and(is_steppable), span, "this `{name}` {refusal}");
        Ok(())
    }

    fn step_pointer(&mut self, operator: Binary, pointer: &Operand, count: &Operand, span: Span) -> Checked<Operand> {
        self.check_steppable(pointer.ty, span)?;
        let (base, steps) = (self.value(pointer)?, self.value(count)?);
        self.b.span = span;
        let mut steps = self.convert_value(steps, count.ty, Basic::I32);
        if operator == Binary::Subtract {
            steps = self.b.emit(Op::SNegate, Type::I32, &[steps]);
        }
        if self.b.constant_bits(steps) == Some(0) {
            return Ok(pointer.with_value(pointer.ty, base));
        }
        let moved = self.b.builder.emit(Op::PtrAccessChain, self.b[base].ty, &[base, steps]);
        if pointer.is_non_uniform {
            self.b.decorate(moved, Decoration::NonUniform, &[]);
        }
        Ok(Operand { span, ..pointer.with_value(pointer.ty, moved) })
    }
}

/// What SPIR-V asks beside.
impl Checker<'_> {
    /// A pointer goes into a composite only by a store.
    pub fn compose_in_memory(&mut self, ty: Type, parts: &[Value]) -> Value {
        let variable = self.add_local(ty, self.b.span);
        for (index, &part) in (0..).zip(parts) {
            let pointer = self.b.access_part(variable, index);
            self.b.store(pointer, part);
        }
        self.b.load(variable)
    }

    /// And it comes out only by a load.
    pub fn spill_pointers(&mut self, composite: &mut Operand) -> Checked<()> {
        if composite.place().is_none() && self.holds(composite.ty).contains(Holds::POINTER) {
            composite.form = Form::Place(self.spill(composite)?);
        }
        Ok(())
    }

    /// Without the Vulkan memory model only a buffer can be coherent or volatile, so each one that such a pointer
    /// might reach becomes so.
    pub fn qualify_pointed_buffers(&mut self) {
        let into_buffers = self.pointers.iter().filter(|it| it.lowered.space == StorageClass::StorageBuffer);
        let memory: Memory = into_buffers.map(|pointer| pointer.memory).collect();
        let annotations: Annotations = self.memory_annotations(memory - Memory::READONLY - Memory::WRITEONLY).collect();
        for id in std::mem::take(&mut self.pointed_buffers) {
            self.decorate_variable(id, &annotations);
        }
    }
}
