//! Declares types.
//!
//! Several of the IR's types can be one in SPIR-V, where the layout of a matrix is a decoration of the member that
//! holds it. So all but structs are looked up by their words.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use spivot_ir::spirv::{Decoration, Dim, EnumKind, StorageClass, Version};
use spivot_ir::{
    Annotation, Image, Length, MAX_TYPE_DEPTH, Module, Op, Pointer, Scalar, SecondaryMap, Stride, Struct, Type,
    TypeData, over_limit,
};

use super::annotations::Target;
use super::{Id, Section, Words, Writer, first_word};

/// More than any type within the limit needs, even with a forward pointer's struct declared at its deepest point.
const MAX_OPEN_TYPES: u32 = 3 * MAX_TYPE_DEPTH;

/// A type that was written. Its opcode, id and operands are the words from `start` on among the declarations.
struct Form {
    hash: u64,
    start: usize,
    stride: Stride,
}

#[derive(Default)]
pub(super) struct Declared {
    ids: SecondaryMap<Type, Id>,
    by_form: HashTable<Form>,
    /// How many declarations are waiting for their parts, and how many of those are structs.
    open_types: u32,
    open_structs: u32,
    /// Pointers that have had an `OpTypeForwardPointer` and still need their definition.
    forward: Vec<(Id, Pointer)>,
    is_defining_forward: bool,
    pub has_physical_pointer: bool,
}

impl Declared {
    pub fn new(module: &Module) -> Declared {
        let count = module.types.all().len();
        let mut declared = Declared::default();
        declared.ids.resize(count);
        declared.by_form = HashTable::with_capacity(count);
        declared
    }
}

impl Writer<'_> {
    #[inline]
    pub(super) fn type_id(&mut self, ty: Type) -> Id {
        match self.types.ids[ty] {
            0 => self.declare_type(ty),
            id => id,
        }
    }

    fn declare_type(&mut self, ty: Type) -> Id {
        let module = self.module;
        // `Types::depth` does not follow every operand of a type that an extension declares.
        if self.types.open_types > MAX_OPEN_TYPES {
            self.fail(over_limit!(module.types.span(ty), "types nest more than {MAX_TYPE_DEPTH} deep"));
            self.types.ids[ty] = Id::MAX;
            return Id::MAX;
        }
        self.types.open_types += 1;
        let outer_span = self.requirements.span;
        self.requirements.span = module.types.span(ty).min(outer_span);
        let id = match module.types[ty] {
            TypeData::Void => self.unique_type(Op::TypeVoid, &[]),
            TypeData::Scalar(scalar) => self.declare_scalar(scalar),
            TypeData::Vector { element, count, .. } => self.declare_repeated(Op::TypeVector, element, count),
            TypeData::Matrix { column, count, .. } => self.declare_repeated(Op::TypeMatrix, column, count),
            TypeData::Array { element, length, stride } => self.declare_array(element, length, stride),
            TypeData::Struct(_) => {
                module.types.as_struct(ty).map_or(0, |definition| self.declare_struct(ty, definition))
            }
            TypeData::Pointer(pointer) => self.declare_pointer(ty, pointer),
            TypeData::Image(image) => self.declare_image(image),
            TypeData::Sampler => self.unique_type(Op::TypeSampler, &[]),
            TypeData::SampledImage(image) if self.is_bare_texel_buffer(ty) => self.type_id(image),
            TypeData::SampledImage(image) => {
                let image = self.type_id(image);
                self.unique_type(Op::TypeSampledImage, &[image])
            }
            TypeData::Other { declaration, .. } => {
                let mut words = Words::new();
                self.push_operands_of(&mut words, declaration);
                self.unique_type(module[declaration].op, &words)
            }
        };
        self.types.ids[ty] = id;
        self.requirements.note_type(ty);
        self.define_forward_pointers();
        self.requirements.span = outer_span;
        self.types.open_types -= 1;
        id
    }

    /// Whether it is a sampled texel buffer and the target has none: SPIR-V 1.6 takes the image alone.
    pub(super) fn is_bare_texel_buffer(&self, ty: Type) -> bool {
        self.environment.version() >= Version(1, 6)
            && self.module.types.as_image(ty).is_some_and(|image| image.dim == Dim::Buffer)
    }

    pub(super) fn unique_type(&mut self, op: Op, operands: &[u32]) -> Id {
        self.unique_strided_type(op, operands, Stride::None)
    }

    fn unique_strided_type(&mut self, op: Op, operands: &[u32], stride: Stride) -> Id {
        let (first, written) = (first_word(op, operands.len() + 2), &self.sections[Section::Declarations as usize]);
        let mut hasher = FxHasher::with_seed(first as usize);
        operands.iter().for_each(|operand| operand.hash(&mut hasher));
        stride.hash(&mut hasher);
        let is_same = |form: &Form| {
            let words = &written[form.start..];
            words[0] == first && words[2..].iter().zip(operands).all(|(a, b)| a == b) && form.stride == stride
        };
        if let Some(form) = self.types.by_form.find(hasher.finish(), is_same) {
            return written[form.start + 1];
        }
        if let Stride::Spec(stride) = stride {
            // It must be declared before the type that it decorates.
            self.id(stride);
        }
        let id = self.new_id();
        let form = Form { hash: hasher.finish(), start: self.words(Section::Declarations).len(), stride };
        self.types.by_form.insert_unique(form.hash, form, |each| each.hash);
        self.emit_type(op, id, operands, stride);
        id
    }

    fn emit_type(&mut self, op: Op, id: Id, operands: &[u32], stride: Stride) {
        let (start, words) = (self.open(Section::Declarations), self.words(Section::Declarations));
        words.push(id);
        operands.iter().for_each(|&operand| words.push(operand));
        self.close(Section::Declarations, op, start);
        match stride {
            Stride::None => {}
            Stride::Bytes(bytes) => self.decorate(Target::Id(id), Decoration::ArrayStride, &[bytes]),
            Stride::Spec(stride) => {
                let mut annotation = Annotation::new(Decoration::ArrayStrideIdEXT, &[]);
                annotation.args.push(stride);
                self.write_annotation(Target::Id(id), &annotation);
            }
        }
    }

    fn declare_scalar(&mut self, scalar: Scalar) -> Id {
        match scalar {
            Scalar::Bool => self.unique_type(Op::TypeBool, &[]),
            Scalar::Int { bits, signed } => self.unique_type(Op::TypeInt, &[bits.into(), signed.into()]),
            Scalar::Float { bits, encoding: None } => self.unique_type(Op::TypeFloat, &[bits.into()]),
            Scalar::Float { bits, encoding: Some(encoding) } => {
                let encoding = self.enumerant(EnumKind::FPEncoding, encoding.0);
                self.unique_type(Op::TypeFloat, &[bits.into(), encoding])
            }
        }
    }

    fn declare_repeated(&mut self, op: Op, part: Type, count: u32) -> Id {
        let part = self.type_id(part);
        self.unique_type(op, &[part, count])
    }

    fn declare_array(&mut self, element: Type, length: Length, stride: Stride) -> Id {
        let element = self.type_id(element);
        let length = match length {
            Length::Fixed(count) => self.u32_id(count),
            Length::Spec(count) => self.id(count),
            Length::Runtime => return self.unique_strided_type(Op::TypeRuntimeArray, &[element], stride),
        };
        self.unique_strided_type(Op::TypeArray, &[element, length], stride)
    }

    fn declare_image(&mut self, image: Image) -> Id {
        let mut words = Words::from_slice(&[
            self.type_id(image.texel),
            self.enumerant(EnumKind::Dim, image.dim.0),
            image.depth.into(),
            image.arrayed.into(),
            image.multisampled.into(),
            image.sampled.into(),
            self.enumerant(EnumKind::ImageFormat, image.format.0),
        ]);
        words.extend(image.access.map(u32::from));
        self.unique_type(Op::TypeImage, &words)
    }

    fn declare_struct(&mut self, ty: Type, definition: &Struct) -> Id {
        let module = self.module;
        self.types.open_structs += 1;
        let members: Words = definition.members.iter().map(|member| self.type_id(member.ty)).collect();
        self.types.open_structs -= 1;
        let id = self.new_id();
        self.annotate(Target::Id(id), definition.name, Default::default());
        let is_buffer_block = self.buffer_blocks.as_ref().is_some_and(|blocks| blocks.contains(ty));
        for annotation in module.annotations(definition.decorations) {
            match annotation.kind {
                Decoration::Block if is_buffer_block => self.decorate(Target::Id(id), Decoration::BufferBlock, &[]),
                _ => self.write_annotation(Target::Id(id), annotation),
            }
        }
        for (member, index) in definition.members.iter().zip(0..) {
            let target = Target::Member(id, index);
            self.annotate(target, member.name, member.decorations);
            if let Some(offset) = member.offset {
                self.decorate(target, Decoration::Offset, &[offset]);
            }
            if let TypeData::Matrix { layout: Some(layout), .. } =
                module.types[module.types.innermost_element(member.ty)]
            {
                self.decorate(target, if layout.row_major { Decoration::RowMajor } else { Decoration::ColMajor }, &[]);
                self.decorate(target, Decoration::MatrixStride, &[layout.stride]);
            }
        }
        // Last, since the ids in its decorations must be declared before it.
        self.emit_type(Op::TypeStruct, id, &members, Stride::None);
        id
    }

    pub(super) fn storage_class(&mut self, space: StorageClass) -> u32 {
        let is_uniform = space == StorageClass::StorageBuffer && self.buffer_blocks.is_some();
        self.enumerant(EnumKind::StorageClass, if is_uniform { StorageClass::Uniform } else { space }.0)
    }

    fn declare_pointer(&mut self, ty: Type, pointer: Pointer) -> Id {
        let (space, stride) = (self.storage_class(pointer.space), pointer.stride.map_or(Stride::None, Stride::Bytes));
        let is_physical = pointer.space == StorageClass::PhysicalStorageBuffer;
        self.types.has_physical_pointer |= is_physical;
        if pointer.pointee == Type::VOID {
            return self.unique_strided_type(Op::TypeUntypedPointerKHR, &[space], stride);
        }
        // Putting off every struct that a member points to breaks all cycles, and bounds the depth of recursion.
        let is_struct = self.module.types.as_struct(pointer.pointee).is_some();
        if is_physical && is_struct && self.types.ids[pointer.pointee] == 0 && self.types.open_structs > 0 {
            let id = self.new_id();
            self.emit(Section::Declarations, Op::TypeForwardPointer, &[id, space]);
            self.types.forward.push((id, pointer));
            return id;
        }
        let pointee = self.type_id(pointer.pointee);
        self.requirements.note_pointee(pointer.space, pointer.pointee);
        match self.types.ids[ty] {
            // spirv-val takes the cast of any other pointer to a narrow type for arithmetic on it.
            0 if is_physical && is_struct && self.requirements.holds_narrow(pointer.pointee) => {
                let id = self.new_id();
                self.emit(Section::Declarations, Op::TypeForwardPointer, &[id, space]);
                self.emit_type(Op::TypePointer, id, &[space, pointee], stride);
                id
            }
            0 => self.unique_strided_type(Op::TypePointer, &[space, pointee], stride),
            declared_by_a_member => declared_by_a_member,
        }
    }

    fn define_forward_pointers(&mut self) {
        if self.types.open_structs > 0 || std::mem::replace(&mut self.types.is_defining_forward, true) {
            return;
        }
        while let Some((id, pointer)) = self.types.forward.pop() {
            let operands = [pointer.space.0, self.type_id(pointer.pointee)];
            self.requirements.note_pointee(pointer.space, pointer.pointee);
            self.emit_type(Op::TypePointer, id, &operands, pointer.stride.map_or(Stride::None, Stride::Bytes));
        }
        self.types.is_defining_forward = false;
    }
}
