//! Interned types.
//!
//! Layout lives in the types that pointers point to. Every type has a `plain` twin without it, and only plain types
//! are the types of values: a load through a pointer to `T` gives a `plain(T)`, and a store takes one.

use std::hash::BuildHasher;

use cranelift_entity::PrimaryMap;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::spirv::{Decoration, StorageClass};
use crate::{
    Contents, Decorations, Image, Length, MatrixLayout, Member, Module, Pointer, Scalar, Span, Stride, Struct, Type,
    TypeData,
};

#[derive(Clone, Copy, Debug)]
struct Entry {
    data: TypeData,
    plain: Type,
    /// `VOID` unless it is a pointer.
    pointee: Type,
    contents: Contents,
    /// At least the contents of what a pointer points to, and of what a pointer there does.
    behind: Contents,
    depth: u32,
    leaves: u32,
    span: Span,
}

#[derive(Clone, Debug)]
pub struct Types {
    entries: PrimaryMap<Type, Entry>,
    structs: Vec<Struct>,
    /// Each with its `key_of`. The types that have constants are not here, nor are reserved structs.
    interned: HashTable<(u64, Type)>,
    all_contents: Contents,
}

const FIRST_SCALARS: [Scalar; 4] = [Scalar::Bool, Scalar::int(32, true), Scalar::int(32, false), Scalar::float(32)];

impl Default for Types {
    fn default() -> Types {
        let mut entries = PrimaryMap::with_capacity(48);
        entries.push(Entry::leaf(TypeData::Void, Type::VOID));
        for scalar in FIRST_SCALARS {
            entries.push(Entry::leaf(TypeData::Scalar(scalar), entries.next_key()));
        }
        let (structs, interned) = (Vec::with_capacity(8), HashTable::with_capacity(48));
        Types { entries, structs, interned, all_contents: Contents::empty() }
    }
}

impl Entry {
    fn leaf(data: TypeData, plain: Type) -> Entry {
        let (contents, behind) = (Contents::empty(), Contents::empty());
        Entry { data, plain, pointee: Type::VOID, contents, behind, depth: 0, leaves: 1, span: Span::NONE }
    }
}

/// Set in a key that is only a hash.
const INEXACT: u64 = 1 << 63;

/// The common types fit in their keys whole, so that no more must be compared.
#[inline(always)]
fn key_of(data: TypeData) -> u64 {
    let exact = |kind: u64, number: u32, inner: Type| kind << 60 | u64::from(number) << 32 | u64::from(inner.as_u32());
    match data {
        TypeData::Vector { element, count: count @ ..=0xFFFF, stride: None } => exact(0, count, element),
        TypeData::Pointer(Pointer { space: StorageClass(space @ ..=0xFFFF), pointee, stride: None }) => {
            exact(1, space, pointee)
        }
        TypeData::Matrix { column, count: count @ ..=0xFFFF, layout: None } => exact(2, count, column),
        _ => FxBuildHasher.hash_one(data) | INEXACT,
    }
}

fn key_of_struct(definition: &Struct) -> u64 {
    FxBuildHasher.hash_one(definition) | INEXACT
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
        match data {
            TypeData::Void => Type::VOID,
            TypeData::Scalar(scalar) => self.scalar(scalar),
            _ => self.find_or_add(data),
        }
    }

    #[inline(always)]
    fn find_or_add(&mut self, data: TypeData) -> Type {
        let key = key_of(data);
        self.find(key, |ty| key & INEXACT == 0 || self[ty] == data).unwrap_or_else(|| self.add(data, key))
    }

    #[inline(always)]
    fn find(&self, key: u64, is_same: impl Fn(Type) -> bool) -> Option<Type> {
        self.interned.find(FxBuildHasher.hash_one(key), |&(other, ty)| other == key && is_same(ty)).map(|found| found.1)
    }

    fn find_struct(&self, key: u64, definition: &Struct) -> Option<Type> {
        self.find(key, |ty| self.as_struct(ty) == Some(definition))
    }

    fn list(&mut self, key: u64, ty: Type) -> Type {
        self.interned.insert_unique(FxBuildHasher.hash_one(key), (key, ty), |each| FxBuildHasher.hash_one(each.0));
        ty
    }

    #[inline(never)]
    fn add(&mut self, data: TypeData, key: u64) -> Type {
        let plain_data = match data {
            TypeData::Vector { element, count, stride: Some(_) } => {
                Some(TypeData::Vector { element, count, stride: None })
            }
            TypeData::Matrix { column, count, layout: Some(_) } => {
                Some(TypeData::Matrix { column, count, layout: None })
            }
            TypeData::Array { element, length, stride } if stride != Stride::None || self.plain(element) != element => {
                Some(TypeData::Array { element: self.plain(element), length, stride: Stride::None })
            }
            _ => None,
        };
        let twin = plain_data.map(|plain| self.intern(plain));
        let mut entry = self.measure(Entry::leaf(data, twin.unwrap_or(self.entries.next_key())));
        entry.contents.set(Contents::LAYOUT, twin.is_some());
        self.all_contents |= entry.contents;
        let ty = self.entries.push(entry);
        self.list(key, ty)
    }

    fn measure(&self, leaf: Entry) -> Entry {
        let around = |inner: Type, count: u32, own: Contents| {
            let inner = &self.entries[inner];
            let (contents, leaves) = (inner.contents | own, inner.leaves.saturating_mul(count));
            Entry { contents, depth: inner.depth + 1, leaves, ..leaf }
        };
        let when = |holds: bool, contents: Contents| if holds { contents } else { Contents::empty() };
        match leaf.data {
            TypeData::Scalar(_) => Entry { contents: Contents::UNCOMMON_SCALAR, ..leaf },
            TypeData::Vector { element, count, .. } => {
                let of_element = self.entries[element].contents & Contents::UNCOMMON_SCALAR;
                Entry { contents: of_element | when(!(2..=4).contains(&count), Contents::LONG_VECTOR), ..leaf }
            }
            TypeData::Matrix { column, count, layout } => around(
                column,
                count,
                Contents::MATRIX | when(layout.is_some_and(|it| it.row_major), Contents::ROW_MAJOR),
            ),
            TypeData::Array { element, length, .. } => match length {
                Length::Fixed(count) => around(element, count, Contents::AGGREGATE),
                Length::Spec(_) => around(element, 1, Contents::AGGREGATE | Contents::SPEC_LENGTH),
                Length::Runtime => around(element, 1, Contents::AGGREGATE | Contents::RUNTIME_ARRAY),
            },
            TypeData::Pointer(Pointer { space, pointee, .. }) => {
                let is_physical = space == StorageClass::PhysicalStorageBuffer;
                let contents = if is_physical { Contents::PHYSICAL_POINTER } else { Contents::LOGICAL_POINTER };
                let target = &self.entries[pointee];
                let is_undefined = target.leaves == 0;
                let behind = target.contents | target.behind | when(is_undefined, Contents::all());
                Entry { pointee, contents, behind, depth: target.depth + 1, ..leaf }
            }
            TypeData::Image(_) | TypeData::Sampler | TypeData::SampledImage(_) => {
                Entry { contents: Contents::HANDLE, ..leaf }
            }
            TypeData::Other { element, .. } => {
                Entry { contents: Contents::OTHER, depth: self.depth(element) + 1, ..leaf }
            }
            TypeData::Void | TypeData::Struct(_) => leaf,
        }
    }

    #[inline]
    pub fn scalar(&mut self, scalar: Scalar) -> Type {
        match scalar {
            Scalar::Bool => Type::BOOL,
            Scalar::Int { bits: 32, signed: true } => Type::I32,
            Scalar::Int { bits: 32, signed: false } => Type::U32,
            Scalar::Float { bits: 32, encoding: None } => Type::F32,
            _ => self.uncommon_scalar(scalar),
        }
    }

    fn uncommon_scalar(&mut self, scalar: Scalar) -> Type {
        self.find_or_add(TypeData::Scalar(scalar))
    }

    /// A vector, or `element` itself if `count` is 1.
    pub fn vector(&mut self, element: Type, count: u32) -> Type {
        if count == 1 { element } else { self.find_or_add(TypeData::Vector { element, count, stride: None }) }
    }

    pub fn array(&mut self, element: Type, length: u32) -> Type {
        self.intern(TypeData::Array { element, length: Length::Fixed(length), stride: Stride::None })
    }

    pub fn pointer(&mut self, space: StorageClass, pointee: Type) -> Type {
        self.find_or_add(TypeData::Pointer(Pointer { space, pointee, stride: None }))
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
        self.entries.push(Entry { contents: Contents::AGGREGATE, leaves: 0, ..Entry::leaf(data, plain) })
    }

    /// Remembers the first place that declared a type, for messages.
    #[inline]
    pub fn note_span(&mut self, ty: Type, span: Span) {
        let entry = &mut self.entries[ty];
        entry.span = entry.span.min(span);
    }
}

impl Module {
    /// A struct that none of its members points to. Structs with the same names, members and decorations are one.
    pub fn intern_struct(&mut self, definition: Struct) -> Type {
        let key = key_of_struct(&definition);
        if let Some(found) = self.types.find_struct(key, &definition) {
            return found;
        }
        let ty = self.types.reserve_struct();
        self.define_struct(ty, definition);
        self.types.list(key, ty)
    }

    pub fn define_struct(&mut self, reserved: Type, definition: Struct) {
        let TypeData::Struct(index) = self.types[reserved] else { return };
        let (mut contents, mut depth, mut leaves) = (Contents::AGGREGATE, 0, 0u32);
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
        self.types.all_contents |= contents;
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

    /// False only if no type has any of these, so that a pass can be skipped.
    #[inline]
    pub fn may_contain(&self, any_of: Contents) -> bool {
        self.all_contents.intersects(any_of)
    }

    /// False only if it is no pointer to what contains any of these, nor a pointer to such a pointer.
    #[inline]
    pub fn may_point_to(&self, ty: Type, any_of: Contents) -> bool {
        self.entries[ty].behind.intersects(any_of)
    }

    /// `contains` or `may_point_to`.
    #[inline]
    pub fn may_reach(&self, ty: Type, any_of: Contents) -> bool {
        self.entries[ty].contents.union(self.entries[ty].behind).intersects(any_of)
    }

    /// `Type::VOID` for an untyped pointer or any other type.
    #[inline]
    pub fn pointee(&self, ty: Type) -> Type {
        self.entries[ty].pointee
    }

    /// How deeply the type nests. A pointer to a struct that was only reserved at the time counts as a leaf.
    #[inline]
    pub fn depth(&self, ty: Type) -> u32 {
        self.entries[ty].depth
    }

    /// How many scalars, vectors, pointers and handles it holds, saturating. An unknown length counts as 1.
    pub fn leaves(&self, ty: Type) -> u32 {
        self.entries[ty].leaves
    }

    #[inline]
    pub fn span(&self, ty: Type) -> Span {
        self.entries[ty].span
    }

    #[inline]
    pub fn as_struct(&self, ty: Type) -> Option<&Struct> {
        if let TypeData::Struct(index) = self[ty] { Some(&self.structs[index as usize]) } else { None }
    }

    /// Whether it is a struct from `reserve_struct`, and so distinct from any other with the same definition.
    pub fn is_reserved(&self, ty: Type) -> bool {
        self.as_struct(ty).is_some_and(|definition| self.find_struct(key_of_struct(definition), definition) != Some(ty))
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
