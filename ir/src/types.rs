//! Interned types.
//!
//! Layout lives in the types that pointers point to. Every type has a `plain` twin without it, and only plain types
//! are the types of values: a load through a pointer to `T` gives a `plain(T)`, and a store takes one.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::spirv::{Decoration, Dim, FPEncoding, ImageFormat, StorageClass};
use crate::{Decorations, Module, Span, Symbol, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(u32);
entity_impl!(Type, "type");

impl Type {
    pub const VOID: Type = Type(0);
    pub const BOOL: Type = Type(1);
    pub const I32: Type = Type(2);
    pub const U32: Type = Type(3);
    pub const F32: Type = Type(4);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Scalar {
    Bool,
    Int {
        bits: u8,
        signed: bool,
    },
    /// Without an encoding it is IEEE 754 binary.
    Float {
        bits: u8,
        encoding: Option<FPEncoding>,
    },
}

impl Scalar {
    pub const fn int(bits: u8, signed: bool) -> Scalar {
        Scalar::Int { bits, signed }
    }

    pub const fn float(bits: u8) -> Scalar {
        Scalar::Float { bits, encoding: None }
    }

    /// A boolean has no size in SPIR-V; it counts as one bit.
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Scalar::Bool => 1,
            Scalar::Int { bits, .. } | Scalar::Float { bits, .. } => bits.into(),
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    #[inline]
    pub fn is_int(self) -> bool {
        matches!(self, Scalar::Int { .. })
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::Int { signed: true, .. })
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::Float { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u32),
    /// A specialisation constant or an expression of them.
    Spec(Value),
    Runtime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stride {
    None,
    Bytes(u32),
    /// `ArrayStrideIdEXT`: the size of a descriptor is known only to the device.
    Spec(Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatrixLayout {
    pub stride: u32,
    pub row_major: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub space: StorageClass,
    /// `Type::VOID` for an untyped pointer.
    pub pointee: Type,
    /// The step of `OpPtrAccessChain`, in spaces with explicit layout.
    pub stride: Option<u32>,
}

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub texel: Type,
    pub dim: Dim,
    /// 0 no, 1 yes, 2 unknown.
    pub depth: u8,
    pub arrayed: bool,
    pub multisampled: bool,
    /// 1 used with a sampler, 2 a storage image, 0 unknown.
    pub sampled: u8,
    pub format: ImageFormat,
    /// 0 read only, 1 write only, 2 both.
    pub access: Option<u8>,
}

/// It is matched for most operands, and a plain tag is quicker to read than one that hides in a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum TypeData {
    Void,
    Scalar(Scalar),
    /// Only a column of a row-major matrix in memory has a `stride` between its components.
    Vector {
        element: Type,
        count: u32,
        stride: Option<u32>,
    },
    /// `column` is a plain vector, whatever the layout.
    Matrix {
        column: Type,
        count: u32,
        layout: Option<MatrixLayout>,
    },
    Array {
        element: Type,
        length: Length,
        stride: Stride,
    },
    /// See `Types::as_struct`.
    Struct(u32),
    Pointer(Pointer),
    Image(Image),
    Sampler,
    SampledImage(Type),
    /// Any other type. `declaration` is an interned node with its opcode and operands, and `element` is what
    /// indexing it gives, or `Type::VOID`.
    Other {
        declaration: Value,
        element: Type,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub name: Symbol,
    pub ty: Type,
    pub offset: Option<u32>,
    /// Never `Offset`, `MatrixStride`, `RowMajor` or `ColMajor`: those are in `offset` and `ty`.
    pub decorations: Decorations,
}

impl Member {
    pub fn new(name: Symbol, ty: Type) -> Member {
        Member { name, ty, offset: None, decorations: Decorations::NONE }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Struct {
    pub name: Symbol,
    pub members: Vec<Member>,
    pub decorations: Decorations,
}

bitflags::bitflags! {
    /// What a type is or holds, not looking through pointers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Contents: u8 {
        const LAYOUT = 1;
        const LOGICAL_POINTER = 1 << 1;
        const PHYSICAL_POINTER = 1 << 2;
        /// An image, a sampler or a sampled image.
        const HANDLE = 1 << 3;
        const RUNTIME_ARRAY = 1 << 4;
        const SPEC_LENGTH = 1 << 5;
        const MATRIX = 1 << 6;
        const OTHER = 1 << 7;
    }
}

#[derive(Clone, Debug)]
struct Entry {
    data: TypeData,
    plain: Type,
    contents: Contents,
    depth: u32,
    leaves: u32,
    span: Span,
}

#[derive(Clone, Debug)]
pub struct Types {
    entries: PrimaryMap<Type, Entry>,
    structs: Vec<Struct>,
    interned: FxHashMap<TypeData, Type>,
    interned_structs: FxHashMap<Struct, Type>,
}

impl Default for Types {
    fn default() -> Types {
        let mut types = Types {
            entries: PrimaryMap::with_capacity(48),
            structs: Vec::with_capacity(8),
            interned: FxHashMap::with_capacity_and_hasher(48, Default::default()),
            interned_structs: FxHashMap::with_capacity_and_hasher(7, Default::default()),
        };
        types.intern(TypeData::Void);
        for scalar in [Scalar::Bool, Scalar::int(32, true), Scalar::int(32, false), Scalar::float(32)] {
            types.intern(TypeData::Scalar(scalar));
        }
        types
    }
}

impl std::ops::Index<Type> for Types {
    type Output = TypeData;

    #[inline]
    fn index(&self, ty: Type) -> &TypeData {
        &self.entries[ty].data
    }
}

/// Making types.
impl Types {
    pub fn intern(&mut self, data: TypeData) -> Type {
        if let Some(&found) = self.interned.get(&data) {
            return found;
        }
        let plain_data = match data {
            TypeData::Vector { element, count, .. } => TypeData::Vector { element, count, stride: None },
            TypeData::Matrix { column, count, .. } => TypeData::Matrix { column, count, layout: None },
            TypeData::Array { element, length, .. } => {
                TypeData::Array { element: self.plain(element), length, stride: Stride::None }
            }
            other => other,
        };
        let twin = (plain_data != data).then(|| self.intern(plain_data));
        let (mut contents, depth, leaves) = self.measure(data);
        contents.set(Contents::LAYOUT, twin.is_some());
        let plain = twin.unwrap_or(self.entries.next_key());
        let ty = self.entries.push(Entry { data, plain, contents, depth, leaves, span: Span::NONE });
        self.interned.insert(data, ty);
        ty
    }

    fn measure(&self, data: TypeData) -> (Contents, u32, u32) {
        let around = |inner: Type, count: u32, own: Contents| {
            let inner = &self.entries[inner];
            (inner.contents | own, inner.depth + 1, inner.leaves.saturating_mul(count))
        };
        match data {
            TypeData::Matrix { column, count, .. } => around(column, count, Contents::MATRIX),
            TypeData::Array { element, length: Length::Fixed(count), .. } => around(element, count, Contents::empty()),
            TypeData::Array { element, length: Length::Spec(_), .. } => around(element, 1, Contents::SPEC_LENGTH),
            TypeData::Array { element, length: Length::Runtime, .. } => around(element, 1, Contents::RUNTIME_ARRAY),
            TypeData::Pointer(Pointer { space, pointee, .. }) => {
                let is_physical = space == StorageClass::PhysicalStorageBuffer;
                let contents = if is_physical { Contents::PHYSICAL_POINTER } else { Contents::LOGICAL_POINTER };
                (contents, self.depth(pointee) + 1, 1)
            }
            TypeData::Image(_) | TypeData::Sampler | TypeData::SampledImage(_) => (Contents::HANDLE, 0, 1),
            TypeData::Other { element, .. } => (Contents::OTHER, self.depth(element) + 1, 1),
            TypeData::Void | TypeData::Scalar(_) | TypeData::Vector { .. } | TypeData::Struct(_) => {
                (Contents::empty(), 0, 1)
            }
        }
    }

    #[inline]
    pub fn scalar(&mut self, scalar: Scalar) -> Type {
        match scalar {
            Scalar::Bool => Type::BOOL,
            Scalar::Int { bits: 32, signed: true } => Type::I32,
            Scalar::Int { bits: 32, signed: false } => Type::U32,
            Scalar::Float { bits: 32, encoding: None } => Type::F32,
            _ => self.intern(TypeData::Scalar(scalar)),
        }
    }

    /// A vector, or `element` itself if `count` is 1.
    pub fn vector(&mut self, element: Type, count: u32) -> Type {
        if count == 1 { element } else { self.intern(TypeData::Vector { element, count, stride: None }) }
    }

    pub fn array(&mut self, element: Type, length: u32) -> Type {
        self.intern(TypeData::Array { element, length: Length::Fixed(length), stride: Stride::None })
    }

    pub fn pointer(&mut self, space: StorageClass, pointee: Type) -> Type {
        self.intern(TypeData::Pointer(Pointer { space, pointee, stride: None }))
    }

    /// The scalar or vector that has as many components as `shape`, of `scalar`.
    pub fn reshaped(&mut self, shape: Type, scalar: Scalar) -> Type {
        let element = self.scalar(scalar);
        self.vector(element, self.width(shape))
    }

    /// A struct that is distinct from all others and has no members yet, so that they can point to it.
    /// `Module::define_struct` completes it.
    pub fn reserve_struct(&mut self) -> Type {
        let data = TypeData::Struct(self.structs.len() as u32);
        self.structs.push(Struct::default());
        let plain = self.entries.next_key();
        self.entries.push(Entry { data, plain, contents: Contents::empty(), depth: 0, leaves: 0, span: Span::NONE })
    }

    /// Remembers the first place that declared a type, for messages.
    pub fn note_span(&mut self, ty: Type, span: Span) {
        let entry = &mut self.entries[ty];
        entry.span = entry.span.min(span);
    }
}

impl Module {
    /// A struct that none of its members points to. Structs with the same names, members and decorations are one.
    pub fn intern_struct(&mut self, definition: Struct) -> Type {
        if let Some(&found) = self.types.interned_structs.get(&definition) {
            return found;
        }
        let ty = self.types.reserve_struct();
        self.types.interned_structs.insert(definition.clone(), ty);
        self.define_struct(ty, definition);
        ty
    }

    pub fn define_struct(&mut self, reserved: Type, definition: Struct) {
        let TypeData::Struct(index) = self.types[reserved] else { return };
        let (mut contents, mut depth, mut leaves) = (Contents::empty(), 0, 0u32);
        for member in &definition.members {
            let inner = &self.types.entries[member.ty];
            contents |= inner.contents;
            if member.offset.is_some() || self.has(member.decorations, Decoration::OffsetIdEXT) {
                contents |= Contents::LAYOUT;
            }
            depth = depth.max(inner.depth);
            leaves = leaves.saturating_add(inner.leaves);
        }
        let plain = if contents.contains(Contents::LAYOUT) { self.plain_struct(&definition) } else { reserved };
        self.types.structs[index as usize] = definition;
        let entry = &mut self.types.entries[reserved];
        *entry = Entry { plain, contents, depth: depth + 1, leaves: leaves.max(1), ..*entry };
    }

    fn plain_struct(&mut self, definition: &Struct) -> Type {
        let plain_member = |member: &Member| Member {
            decorations: self.filter_decorations(member.decorations, |kind| kind == Decoration::RelaxedPrecision),
            ..Member::new(member.name, self.types.plain(member.ty))
        };
        let members = definition.members.iter().map(plain_member).collect();
        self.intern_struct(Struct { name: definition.name, members, decorations: Decorations::NONE })
    }
}

/// Asking about types.
impl Types {
    /// Every type ever made, used or not. A type comes after its parts, except that a struct may precede its members.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Type> + ExactSizeIterator + use<> {
        self.entries.keys()
    }

    #[inline]
    pub fn plain(&self, ty: Type) -> Type {
        self.entries[ty].plain
    }

    #[inline]
    pub fn contains(&self, ty: Type, any_of: Contents) -> bool {
        self.entries[ty].contents.intersects(any_of)
    }

    /// How deeply the type nests. A pointer to a struct that was only reserved at the time counts as a leaf.
    pub fn depth(&self, ty: Type) -> u32 {
        self.entries[ty].depth
    }

    /// How many scalars, vectors, pointers and handles it holds, saturating. An unknown length counts as 1.
    pub fn leaves(&self, ty: Type) -> u32 {
        self.entries[ty].leaves
    }

    pub fn span(&self, ty: Type) -> Span {
        self.entries[ty].span
    }

    #[inline]
    pub fn as_struct(&self, ty: Type) -> Option<&Struct> {
        if let TypeData::Struct(index) = self[ty] { Some(&self.structs[index as usize]) } else { None }
    }

    /// Whether it is a struct from `reserve_struct`, and so distinct from any other with the same definition.
    pub fn is_reserved(&self, ty: Type) -> bool {
        self.as_struct(ty).is_some_and(|definition| self.interned_structs.get(definition) != Some(&ty))
    }

    /// Empty for anything but a struct.
    #[inline]
    pub fn members(&self, ty: Type) -> &[Member] {
        self.as_struct(ty).map_or(&[], |definition| &definition.members)
    }

    #[inline]
    pub fn as_pointer(&self, ty: Type) -> Option<Pointer> {
        if let TypeData::Pointer(pointer) = self[ty] { Some(pointer) } else { None }
    }

    /// The image of an image or sampled image type.
    pub fn as_image(&self, ty: Type) -> Option<Image> {
        match self[ty] {
            TypeData::Image(image) => Some(image),
            TypeData::SampledImage(inner) => self.as_image(inner),
            _ => None,
        }
    }

    /// The component of a scalar, vector or matrix.
    #[inline]
    pub fn scalar_of(&self, ty: Type) -> Option<Scalar> {
        match self[self.component(ty)] {
            TypeData::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// The component type of a vector or matrix; any other type itself.
    #[inline]
    pub fn component(&self, ty: Type) -> Type {
        match self[ty] {
            TypeData::Vector { element, .. } => element,
            TypeData::Matrix { column, .. } => match self[column] {
                TypeData::Vector { element, .. } => element,
                _ => column,
            },
            _ => ty,
        }
    }

    /// The number of components of a vector; 1 for any other type.
    #[inline]
    pub fn width(&self, ty: Type) -> u32 {
        if let TypeData::Vector { count, .. } = self[ty] { count } else { 1 }
    }

    /// Whether it is a struct or an array.
    #[inline]
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self[ty], TypeData::Struct(_) | TypeData::Array { .. })
    }

    /// What is left when all array dimensions are taken off.
    #[inline]
    pub fn innermost_element(&self, mut ty: Type) -> Type {
        while let TypeData::Array { element, .. } = self[ty] {
            ty = element;
        }
        ty
    }

    /// The array type of each dimension, outermost first. Nothing if it is no array.
    pub fn array_levels(&self, ty: Type) -> impl Iterator<Item = Type> {
        let element = |&ty: &Type| if let TypeData::Array { element, .. } = self[ty] { Some(element) } else { None };
        std::iter::successors(Some(ty), element).take_while(move |ty| element(ty).is_some())
    }

    /// How many parts a composite has, if that is a fixed number.
    #[inline]
    pub fn part_count(&self, ty: Type) -> Option<u32> {
        match self[ty] {
            TypeData::Vector { count, .. } | TypeData::Matrix { count, .. } => Some(count),
            TypeData::Array { length: Length::Fixed(count), .. } => Some(count),
            TypeData::Struct(_) => Some(self.members(ty).len() as u32),
            _ => None,
        }
    }

    /// The type of a composite's part. Only a struct looks at `index`. A column is plain; see `part_in_memory`.
    #[inline]
    pub fn part(&self, ty: Type, index: u32) -> Option<Type> {
        match self[ty] {
            TypeData::Vector { element, .. } | TypeData::Array { element, .. } => Some(element),
            TypeData::Matrix { column, .. } => Some(column),
            TypeData::Struct(_) => self.members(ty).get(index as usize).map(|member| member.ty),
            TypeData::Other { element, .. } => (element != Type::VOID).then_some(element),
            _ => None,
        }
    }

    /// Like `part`, but a column of a row-major matrix keeps the distance between its components.
    pub fn part_in_memory(&mut self, ty: Type, index: u32) -> Option<Type> {
        if let TypeData::Matrix { column, layout: Some(MatrixLayout { stride, row_major: true }), .. } = self[ty] {
            let (element, count) = (self.component(column), self.width(column));
            return Some(self.intern(TypeData::Vector { element, count, stride: Some(stride) }));
        }
        self.part(ty, index)
    }

    /// The byte offset of a part, if the type's layout states it.
    pub fn part_offset(&self, ty: Type, index: u32) -> Option<u64> {
        let step = match self[ty] {
            TypeData::Struct(_) => return self.members(ty).get(index as usize)?.offset.map(u64::from),
            TypeData::Array { stride: Stride::Bytes(stride), .. }
            | TypeData::Vector { stride: Some(stride), .. }
            | TypeData::Matrix { layout: Some(MatrixLayout { stride, row_major: false }), .. } => stride,
            TypeData::Vector { .. } | TypeData::Matrix { layout: Some(_), .. } => self.scalar_of(ty)?.bytes(),
            _ => return None,
        };
        Some(u64::from(step) * u64::from(index))
    }
}
