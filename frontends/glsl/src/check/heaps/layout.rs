//! The layout of a heap: scalar layout, in which only the device knows how large a descriptor is.

use smallvec::smallvec;
use spivot_ir::spirv::Decoration;
use spivot_ir::{Annotation, Length, Member, Op, Stride, Struct, Type, TypeData, Value};

use crate::check::lower_types::{Layout, Packing};
use crate::check::types::Holds;
use crate::check::{Checked, Checker, ensure};
use crate::ty::{Size, StructId, Ty};

/// The qualifiers that bear on where something lies.
#[derive(Clone, Copy)]
pub struct Placing {
    pub layout: Layout,
    /// In place of the device's own.
    pub descriptor_size: Option<u32>,
}

/// A type with its size and alignment, as constants or specialisation expressions.
#[derive(Clone, Copy)]
pub struct Extent {
    pub ty: Type,
    size: Value,
    alignment: Value,
}

impl Checker<'_> {
    pub(super) fn is_descriptor(&self, ty: Ty) -> bool {
        match ty {
            Ty::Struct(id) => self.heaps.buffer_spaces.contains_key(&id),
            Ty::Array(_) => false,
            _ => self.is_handle(ty),
        }
    }

    pub(super) fn lay_out_in_heap(&mut self, ty: Ty, placing: Placing) -> Extent {
        match ty {
            _ if !self.is_handle(ty) => {
                let data = self.lay_out(ty, Layout { packing: Some(Packing::Scalar), ..placing.layout });
                let size = self.b.u32(data.size.try_into().unwrap_or(u32::MAX));
                Extent { ty: data.ty, size, alignment: self.b.u32(data.alignment) }
            }
            Ty::Array(id) => {
                let (element, size) = self.arrays[id.0 as usize];
                let inner = self.lay_out_in_heap(element, placing);
                let (length, count) = match size {
                    Size::Fixed(count) => (Length::Fixed(count), self.b.u32(count)),
                    Size::Spec(count) => (Length::Spec(count), count),
                    Size::Open => (Length::Runtime, self.b.u32(1)),
                };
                let data = TypeData::Array { element: inner.ty, length, stride: Stride::Spec(inner.size) };
                Extent { ty: self.b.types.intern(data), size: self.measure(Op::IMul, inner.size, count), ..inner }
            }
            Ty::Struct(id) if !self.is_descriptor(ty) => self.lay_out_struct_in_heap(id, placing.layout),
            _ => self.lay_out_descriptor(ty, placing),
        }
    }

    fn lay_out_descriptor(&mut self, ty: Ty, placing: Placing) -> Extent {
        let ty = match ty {
            Ty::Struct(id) => self.other_type(Op::TypeBufferEXT, &[], &[self.heaps.buffer_spaces[&id].0]),
            _ => self.lay_out(ty, placing.layout).ty,
        };
        let reference = self.b.type_ref(ty);
        let size = match placing.descriptor_size {
            Some(size) => self.b.u32(size),
            None => self.b.intern(Op::ConstantSizeOfEXT, Type::U32, &[reference], &[]),
        };
        Extent { ty, size, alignment: size }
    }

    fn lay_out_struct_in_heap(&mut self, id: StructId, layout: Layout) -> Extent {
        if let Some(&known) = self.heaps.structs.get(&(id, layout)) {
            return known;
        }
        let placings = vec![Placing { layout, descriptor_size: None }; self.structs[id.0 as usize].members.len()];
        let (unpadded, _) = self.place_members(id, &placings);
        let whole = Extent { size: self.align(unpadded.size, unpadded.alignment), ..unpadded };
        *self.heaps.structs.entry((id, layout)).or_insert(whole)
    }

    pub(super) fn lay_out_heap_block(&mut self, id: StructId, placings: &[Placing]) -> Checked<Type> {
        let (whole, misplaced) = self.place_members(id, placings);
        let span =
            misplaced.map_or(self.structs[id.0 as usize].span, |at| self.structs[id.0 as usize].members[at].span);
        ensure!(self, misplaced.is_none(), span, "this `offset` is not aligned, or lies within the member before");
        Ok(whole.ty)
    }

    /// The struct without padding at its end, and the first member whose stated offset is known to be wrong.
    fn place_members(&mut self, id: StructId, placings: &[Placing]) -> (Extent, Option<usize>) {
        let (mut members, mut end, mut alignment, mut misplaced) = (Vec::new(), self.b.u32(0), self.b.u32(1), None);
        for (index, &placing) in placings.iter().enumerate() {
            let member = self.structs[id.0 as usize].members[index].clone();
            let inner = self.lay_out_in_heap(member.ty, placing);
            let [least, multiple] = [end, inner.alignment].map(|value| self.b.constant_u32(value));
            let is_wrong = |stated: u32| stated < least.unwrap_or(0) || !stated.is_multiple_of(multiple.unwrap_or(1));
            misplaced = misplaced.or(member.offset.is_some_and(is_wrong).then_some(index));
            let offset = match member.offset {
                Some(stated) => self.b.u32(stated),
                None => self.align(end, inner.alignment),
            };
            let mut placed = Member { decorations: member.decorations, ..Member::new(member.symbol, inner.ty) };
            // Only a struct with a descriptor may have ids as offsets.
            if self.is_handle(Ty::Struct(id)) {
                let by_id = Annotation { args: smallvec![offset], ..Annotation::new(Decoration::OffsetIdEXT, &[]) };
                placed.decorations = self.b.with_decorations(placed.decorations, &[by_id]);
            } else {
                placed.offset = self.b.constant_u32(offset);
            }
            members.push(placed);
            (end, alignment) = (self.measure(Op::IAdd, offset, inner.size), self.greater(alignment, inner.alignment));
        }
        // Only a block can end in an array without a size.
        let is_open = self.holds(Ty::Struct(id)).contains(Holds::OPEN_ARRAY);
        let block = is_open.then(|| Annotation::new(Decoration::Block, &[]));
        let (name, decorations) = (self.structs[id.0 as usize].name, self.b.intern_decorations(block.as_slice()));
        (Extent { ty: self.b.intern_struct(Struct { name, members, decorations }), size: end, alignment }, misplaced)
    }

    /// An operation on two sizes. The size of a descriptor is a constant that cannot be folded.
    fn measure(&mut self, op: Op, left: Value, right: Value) -> Value {
        match (op, self.b.constant_u32(left), self.b.constant_u32(right)) {
            (_, Some(_), Some(_)) => self.b.emit(op, Type::U32, &[left, right]),
            (Op::IAdd, Some(0), _) => right,
            (Op::IMul, _, Some(1)) => left,
            _ => self.b.specialise(op, Type::U32, &[left, right], &[]),
        }
    }

    fn align(&mut self, offset: Value, alignment: Value) -> Value {
        if offset == alignment || self.b.constant_u32(offset) == Some(0) {
            return offset;
        }
        let one = self.b.u32(1);
        let slack = self.measure(Op::ISub, alignment, one);
        let beyond = self.measure(Op::IAdd, offset, slack);
        let count = self.measure(Op::UDiv, beyond, alignment);
        self.measure(Op::IMul, count, alignment)
    }

    fn greater(&mut self, left: Value, right: Value) -> Value {
        match (self.b.constant_u32(left), self.b.constant_u32(right)) {
            (Some(first), Some(second)) => self.b.u32(first.max(second)),
            _ if left == right || self.b.constant_u32(left) == Some(1) => right,
            _ => {
                let is_greater = self.b.specialise(Op::UGreaterThan, Type::BOOL, &[left, right], &[]);
                self.b.specialise(Op::Select, Type::U32, &[is_greater, left, right], &[])
            }
        }
    }
}
