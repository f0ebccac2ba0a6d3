//! The form of each type in the IR, as a value and in memory.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::{ImageFormat, StorageClass};
use spivot_ir::{Decorations, Image, Length, MatrixLayout, Member, Op, PackedOption, Stride, Struct, Type, TypeData};

use super::Checker;
use crate::ty::{BASICS, Basic, ImageKind, ImageType, Opaque, Size, StructId, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    Std140,
    Std430,
    Scalar,
}

/// The qualifiers that are part of a type in the IR. The default is for values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Layout {
    pub packing: Option<Packing>,
    pub is_row_major: bool,
    pub format: ImageFormat,
}

impl Layout {
    pub fn packed(packing: Packing) -> Layout {
        Layout { packing: Some(packing), ..Layout::default() }
    }

    /// Of an array, a struct or a matrix whose parts have this alignment.
    fn aggregate_alignment(self, alignment: u32) -> u32 {
        if self.packing == Some(Packing::Std140) { alignment.max(16) } else { alignment }
    }

    /// The distance between elements of an array.
    pub fn stride(self, element: LaidOut) -> u64 {
        round_up(element.size, self.aggregate_alignment(element.alignment))
    }
}

/// The size saturates. It and the alignment mean nothing without a packing.
#[derive(Clone, Copy, Debug)]
pub struct LaidOut {
    pub ty: Type,
    pub size: u64,
    pub alignment: u32,
}

#[derive(Default)]
pub struct Cache {
    /// By scalar type and width.
    vectors: [[PackedOption<Type>; 4]; BASICS.len()],
    structs: FxHashMap<(StructId, Layout), LaidOut>,
}

pub fn round_up(size: u64, alignment: u32) -> u64 {
    size.checked_next_multiple_of(alignment.into()).unwrap_or(u64::MAX)
}

/// Blocks refuse a size that does not fit.
fn saturate(size: u64) -> u32 {
    size.try_into().unwrap_or(u32::MAX)
}

impl Checker<'_> {
    /// The type of a value.
    #[inline]
    pub fn lower(&mut self, ty: Ty) -> Type {
        match ty {
            Ty::Scalar(basic) => self.lower_vector(basic, 1),
            Ty::Vector(basic, count) => self.lower_vector(basic, count),
            _ => self.lay_out(ty, Layout::default()).ty,
        }
    }

    fn lower_vector(&mut self, basic: Basic, count: u32) -> Type {
        let slot = self.lowered.vectors[basic as usize].get_mut(count as usize - 1);
        if let Some(known) = slot.as_ref().and_then(|slot| slot.expand()) {
            return known;
        }
        let element = self.b.types.scalar(basic.scalar());
        let ty = self.b.types.vector(element, count);
        if let Some(slot) = slot {
            *slot = ty.into();
        }
        ty
    }

    pub fn lay_out(&mut self, ty: Ty, layout: Layout) -> LaidOut {
        let handle = |ty| LaidOut { ty, size: 8, alignment: 8 };
        match ty {
            Ty::Scalar(basic) => self.lay_out_vector(basic, 1, layout),
            Ty::Vector(basic, count) => self.lay_out_vector(basic, count, layout),
            Ty::Matrix { basic, columns, rows } => self.lay_out_matrix(basic, columns.into(), rows.into(), layout),
            Ty::Array(id) => {
                let (element, size) = self.arrays[id.0 as usize];
                self.lay_out_array(element, size, layout)
            }
            Ty::Struct(id) => self.lay_out_struct(id, layout),
            Ty::Reference(id) => {
                let block = self.structs[id.0 as usize].block.as_ref().map_or(Type::VOID, |block| block.ty);
                handle(self.b.types.pointer(StorageClass::PhysicalStorageBuffer, block))
            }
            Ty::Pointer(id) => handle(self.b.types.intern(TypeData::Pointer(self.pointers[id.0 as usize].lowered))),
            Ty::Image(image) => handle(self.lower_image(image, layout.format)),
            Ty::Opaque(Opaque::AtomicCounter) => LaidOut { ty: Type::U32, size: 4, alignment: 4 },
            Ty::Opaque(Opaque::Sampler | Opaque::ShadowSampler) => handle(self.b.types.intern(TypeData::Sampler)),
            Ty::Opaque(Opaque::AccelerationStructure) => {
                handle(self.other_type(Op::TypeAccelerationStructureKHR, &[], &[]))
            }
            Ty::Opaque(Opaque::RayQuery) => handle(self.other_type(Op::TypeRayQueryKHR, &[], &[])),
            Ty::Opaque(Opaque::HitObjectNv) => handle(self.other_type(Op::TypeHitObjectNV, &[], &[])),
            Ty::Opaque(Opaque::HitObjectExt) => handle(self.other_type(Op::TypeHitObjectEXT, &[], &[])),
            Ty::Generic(id) => self.lay_out_generic(id, layout),
            Ty::Void | Ty::Null | Ty::String | Ty::Function => handle(Type::VOID),
        }
    }

    /// A type that the IR knows only by its declaration. If the first operand is a type, it is that of the elements.
    pub fn other_type(&mut self, op: Op, args: &[spivot_ir::Value], literals: &[u32]) -> Type {
        let element = args.first().map(|&first| self.b[first]).filter(|first| first.op == Op::TypeRef);
        let declaration = self.b.intern(op, Type::VOID, args, literals);
        self.b.types.intern(TypeData::Other { declaration, element: element.map_or(Type::VOID, |node| node.ty) })
    }

    pub fn lay_out_vector(&mut self, basic: Basic, count: u32, layout: Layout) -> LaidOut {
        let basic = if basic == Basic::Bool && layout.packing.is_some() { Basic::U32 } else { basic };
        let bytes = basic.scalar().bytes();
        let aligned = if layout.packing == Some(Packing::Scalar) { 1 } else { count.min(4).next_power_of_two() };
        LaidOut {
            ty: self.lower_vector(basic, count),
            size: u64::from(bytes) * u64::from(count),
            alignment: bytes * aligned,
        }
    }

    fn lay_out_matrix(&mut self, basic: Basic, columns: u32, rows: u32, layout: Layout) -> LaidOut {
        let (count, width) = if layout.is_row_major { (rows, columns) } else { (columns, rows) };
        let line = self.lay_out_vector(basic, width, layout);
        let stride = layout.stride(line);
        let stated = layout.packing.map(|_| MatrixLayout { stride: saturate(stride), row_major: layout.is_row_major });
        let column = self.lower_vector(basic, rows);
        let ty = self.b.types.intern(TypeData::Matrix { column, count: columns, layout: stated });
        LaidOut { ty, size: stride * u64::from(count), alignment: layout.aggregate_alignment(line.alignment) }
    }

    fn lay_out_array(&mut self, element: Ty, size: Size, layout: Layout) -> LaidOut {
        let inner = self.lay_out(element, layout);
        let stride = layout.stride(inner);
        let length = match size {
            Size::Fixed(count) => Length::Fixed(count),
            Size::Spec(value) => Length::Spec(value),
            Size::Open => Length::Runtime,
        };
        let stated = layout.packing.map_or(Stride::None, |_| Stride::Bytes(saturate(stride)));
        let count = u64::from(self.default_count(size));
        // In scalar layout the last element has no padding.
        let padding = if layout.packing == Some(Packing::Scalar) { stride - inner.size } else { 0 };
        LaidOut {
            ty: self.b.types.intern(TypeData::Array { element: inner.ty, length, stride: stated }),
            size: stride.saturating_mul(count).saturating_sub(padding),
            alignment: layout.aggregate_alignment(inner.alignment),
        }
    }

    fn lay_out_struct(&mut self, id: StructId, layout: Layout) -> LaidOut {
        if let Some(block) = &self.structs[id.0 as usize].block {
            return LaidOut { ty: block.ty, size: block.size, alignment: 1 };
        }
        if let Some(&known) = self.lowered.structs.get(&(id, layout)) {
            return known;
        }
        let (mut members, mut end, mut alignment) = (Vec::new(), 0, 1);
        for index in 0..self.structs[id.0 as usize].members.len() {
            let member = &self.structs[id.0 as usize].members[index];
            let (name, ty, decorations) = (member.symbol, member.ty, member.decorations);
            let inner = self.lay_out(ty, layout);
            let offset = round_up(end, inner.alignment);
            members.push(Member { name, ty: inner.ty, offset: layout.packing.map(|_| saturate(offset)), decorations });
            (end, alignment) = (offset.saturating_add(inner.size), alignment.max(inner.alignment));
        }
        let (name, span) = (self.structs[id.0 as usize].name, self.structs[id.0 as usize].span);
        let ty = self.b.intern_struct(Struct { name, members, decorations: Decorations::NONE });
        self.b.types.note_span(ty, span);
        let alignment = layout.aggregate_alignment(alignment);
        let size = if layout.packing == Some(Packing::Scalar) { end } else { round_up(end, alignment) };
        *self.lowered.structs.entry((id, layout)).or_insert(LaidOut { ty, size, alignment })
    }

    pub fn lower_image(&mut self, image: ImageType, format: ImageFormat) -> Type {
        let is_sampled = matches!(image.kind, ImageKind::Combined | ImageKind::Texture);
        let texel = self.lower_vector(image.texel, 1);
        let ty = self.b.types.intern(TypeData::Image(Image {
            texel,
            dim: image.dim,
            depth: image.is_shadow.into(),
            arrayed: image.is_arrayed,
            multisampled: image.is_multisampled,
            sampled: if is_sampled { 1 } else { 2 },
            format,
            access: None,
        }));
        // From SPIR-V 1.6 on, a buffer cannot be a sampled image.
        let is_combined = image.kind == ImageKind::Combined && image.dim != spivot_ir::spirv::Dim::Buffer;
        if is_combined { self.b.types.intern(TypeData::SampledImage(ty)) } else { ty }
    }
}
