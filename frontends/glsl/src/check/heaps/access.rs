//! Places in a heap, and the way from a descriptor there to its buffer.

use smallvec::{SmallVec, smallvec};
use spivot_ir::spirv::StorageClass;
use spivot_ir::{Contents, Length, Op, Span, Stride, Type, TypeData, Value};

use super::HeapView;
use crate::check::{Checker, Form, Operand, Place};
use crate::ty::{Basic, StructId, Ty};

impl Checker<'_> {
    /// Moves a place that is a whole heap to a view of it.
    #[cold]
    pub fn enter_heap(&mut self, mut place: Place, view: &HeapView, span: Span) -> Place {
        self.b.span = span;
        (place.heap, place.pointee) = (Some(view.base), view.base);
        // Its declaration has checked that it can be read.
        let Some(Ok(offset)) = view.offset.as_ref().map(|offset| self.value(offset)) else { return place };
        let element = self.lower(Ty::Scalar(Basic::U8));
        let bytes = self.b.types.intern(TypeData::Array { element, length: Length::Runtime, stride: Stride::Bytes(1) });
        Place { root: self.untyped_chain(bytes, place.root, &[offset]), ..place }
    }

    fn untyped_chain(&mut self, base: Type, root: Value, path: &[Value]) -> Value {
        let mut args: SmallVec<[Value; 6]> = smallvec![self.b.type_ref(base), root];
        args.extend_from_slice(path);
        self.b.builder.emit(Op::UntypedAccessChainKHR, self.b[root].ty, &args)
    }

    /// An untyped pointer. Values have no layout, so data that has one is reached by a typed view of that pointer.
    pub fn address_in_heap(&mut self, place: &Place, base: Type) -> Value {
        let indices = self.paths.indices(place.path).to_vec();
        let pointer = self.untyped_chain(base, place.root, &indices);
        if !self.b.types.contains(place.pointee, Contents::LAYOUT) {
            return pointer;
        }
        let typed = self.b.types.pointer(place.space, place.pointee);
        self.b.builder.emit(Op::Bitcast, typed, &[pointer])
    }

    /// If the operand is the descriptor of a buffer, it becomes that buffer.
    pub fn follow_descriptor(&mut self, operand: &mut Operand, id: StructId) {
        let Some(place) = operand.place().filter(|place| place.heap.is_some()) else { return };
        let block = self.structs[id.0 as usize].block.as_ref().map(|block| block.ty);
        let Some((&space, block)) = self.heaps.buffer_spaces.get(&id).zip(block) else { return };
        let (descriptor, ty) = (self.address(place, false), self.b.types.pointer(space, block));
        let root = self.b.builder.emit(Op::BufferPointerEXT, ty, &[descriptor]);
        self.heaps.buffer_pointers.push((root, id));
        let annotations: SmallVec<[_; 4]> = self.memory_annotations(place.memory).collect();
        self.b[root].decorations = self.b.intern_decorations(&annotations);
        let constant_as = (space == StorageClass::Uniform).then_some("a uniform");
        operand.form = Form::Place(Place { memory: place.memory, constant_as, ..Place::new(root, space, block) });
    }

    /// After the blocks have got the sizes of their arrays.
    pub fn retype_buffer_pointers(&mut self) {
        for (pointer, id) in std::mem::take(&mut self.heaps.buffer_pointers) {
            let block = self.lower(Ty::Struct(id));
            self.b[pointer].ty = self.b.types.pointer(self.heaps.buffer_spaces[&id], block);
        }
    }
}
