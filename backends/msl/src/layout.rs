//! Finds Metal types whose own layout is exactly the one that a buffer declares.
//!
//! Metal has no offset or stride attributes. What there is to choose: packed vectors, which are only as aligned as
//! their components; padding between members; array elements wrapped in a padded struct; a matrix as an array of
//! vectors; and, for a member that the next one starts inside of, no declaration at all but a cast at its offset.
//!
//! Whether vectors are packed is decided for each struct member, and holds for the arrays and matrices in it. A
//! pointer that is a value points to the packed form, so that it can point to either.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{
    Contents, Length, MatrixLayout, Module, Op, Pointer, Scalar, SecondaryMap, Stride, Type, TypeData, Value,
};

/// Vulkan's minimum offset alignments are coarser than this, and no Metal type needs more.
const BUFFER_ALIGNMENT: u64 = 16;
const POINTER_BYTES: u64 = 8;

#[derive(Clone, Copy, Debug, Default)]
pub struct MemberForm {
    pub is_packed: bool,
    /// It is not declared, and is reached by a cast.
    pub is_displaced: bool,
    /// The bytes of padding to declare before it.
    pub padding: u64,
}

#[derive(Clone, Debug, Default)]
pub struct StructForm {
    pub members: Vec<MemberForm>,
    /// The indices of the members, by offset.
    pub order: Vec<u32>,
    /// The struct of values has this layout too, so one Metal struct serves as both.
    pub is_natural: bool,
    size: u64,
    alignment: u64,
    /// Why no Metal struct has this layout.
    pub fault: Option<&'static str>,
}

/// How the elements of an array are declared, or the columns or rows of a matrix that is declared as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Elements {
    pub are_packed: bool,
    /// Each is wrapped in a struct of this size.
    pub padded_to: Option<u32>,
}

pub struct Layouts {
    structs: SecondaryMap<Type, Option<Box<StructForm>>>,
    has_workgroup_blocks: bool,
}

/// The tightest place that a struct is put in.
#[derive(Clone, Copy)]
struct Bounds {
    alignment: u64,
    room: u64,
}

/// The largest power of two that divides it; any, for 0.
fn lowest_bit(number: u64) -> u64 {
    1 << number.trailing_zeros().min(32)
}

/// The size, which is also the alignment if it is not packed.
fn vector_bytes(scalar: Scalar, count: u32, is_packed: bool) -> u64 {
    u64::from(scalar.bytes() * if count == 3 && !is_packed { 4 } else { count })
}

/// How many vectors a matrix is in memory, and how wide they are.
pub fn matrix_vectors(module: &Module, matrix: Type) -> (u32, u32) {
    let TypeData::Matrix { column, count, layout } = module.types[matrix] else { return (1, 1) };
    let height = module.types.width(column);
    if layout.is_some_and(|layout| layout.row_major) { (height, count) } else { (count, height) }
}

fn offset_order(module: &Module, ty: Type) -> Vec<u32> {
    let members = module.types.members(ty);
    let mut order: Vec<u32> = (0..members.len() as u32).collect();
    order.sort_by_key(|&index| members[index as usize].offset);
    order
}

/// For each member by offset: its index, its offset, and the bytes up to the next one or the end of `room`.
fn placements<'a>(
    module: &'a Module,
    ty: Type,
    order: &'a [u32],
    room: u64,
) -> impl Iterator<Item = (usize, u64, u64)> + 'a {
    let offset = move |index: u32| u64::from(module.types.members(ty)[index as usize].offset.unwrap_or(0));
    order.iter().enumerate().map(move |(rank, &index)| {
        let end = order.get(rank + 1).map_or(room, |&next| offset(next));
        (index as usize, offset(index), end.saturating_sub(offset(index)))
    })
}

/// Choosing the forms.
impl Layouts {
    pub fn new(module: &Module) -> Layouts {
        let types = &module.types;
        let (mut structs, mut pointers) = (Vec::new(), SmallVec::<[Pointer; 8]>::new());
        for ty in types.all().filter(|&ty| types.may_reach(ty, Contents::LAYOUT)) {
            match types[ty] {
                TypeData::Struct(_) => structs.push(ty),
                TypeData::Pointer(pointer) if types.contains(pointer.pointee, Contents::LAYOUT) => {
                    pointers.push(pointer)
                }
                _ => {}
            }
        }
        structs.sort_by_key(|&ty| Reverse(types.depth(ty)));
        let has_workgroup_blocks = pointers.iter().any(|pointer| pointer.space == StorageClass::Workgroup);

        // Bounds flow from the outside in, and then sizes from the inside out.
        let mut bounds: FxHashMap<Type, Bounds> = FxHashMap::default();
        for pointer in &pointers {
            // An address that the shader is given may be aligned only for the scalars behind it.
            let alignment = if pointer.space == StorageClass::PhysicalStorageBuffer { 1 } else { BUFFER_ALIGNMENT };
            let room = pointer.stride.map_or(u64::MAX, u64::from);
            constrain(
                module,
                &mut bounds,
                pointer.pointee,
                Bounds { alignment: alignment.min(pointer.stride.map_or(alignment, |_| lowest_bit(room))), room },
            );
        }
        let orders: Vec<Vec<u32>> = structs.iter().map(|&ty| offset_order(module, ty)).collect();
        let unbounded = Bounds { alignment: BUFFER_ALIGNMENT, room: u64::MAX };
        for (&ty, order) in structs.iter().zip(&orders) {
            let own = bounds.entry(ty).or_insert(unbounded);
            // A struct's size is a multiple of its alignment, so one that must end short of such a multiple is less aligned.
            let last = order.last().map(|&index| types.members(ty)[index as usize]);
            let end = last.map_or(0, |member| {
                u64::from(member.offset.unwrap_or(0)).saturating_add(least_size(module, member.ty))
            });
            while own.alignment > 1 && end.div_ceil(own.alignment).saturating_mul(own.alignment) > own.room {
                own.alignment /= 2;
            }
            let own = *own;
            for (index, offset, room) in placements(module, ty, order, own.room) {
                constrain(
                    module,
                    &mut bounds,
                    types.members(ty)[index].ty,
                    Bounds { alignment: own.alignment.min(lowest_bit(offset)), room },
                );
            }
        }
        let mut layouts = Layouts { structs: SecondaryMap::new(), has_workgroup_blocks };
        for (&ty, order) in structs.iter().zip(orders).rev() {
            let form = layouts.choose(module, ty, order, bounds.get(&ty).copied().unwrap_or(unbounded));
            layouts.structs[ty] = Some(Box::new(form));
        }
        layouts
    }

    fn choose(&self, module: &Module, ty: Type, order: Vec<u32>, bounds: Bounds) -> StructForm {
        let members = module.types.members(ty);
        let mut form = StructForm {
            members: vec![MemberForm::default(); members.len()],
            is_natural: order.is_sorted(),
            alignment: 1,
            ..StructForm::default()
        };
        for (index, offset, room) in placements(module, ty, &order, bounds.room) {
            let member = members[index].ty;
            let measure = |is_packed| (self.size(module, member, is_packed), self.alignment(module, member, is_packed));
            let unpacked = measure(false);
            let fits = unpacked.0 <= room && unpacked.1 <= bounds.alignment.min(lowest_bit(offset));
            let is_packed = !fits
                && !matches!(
                    module.types[module.types.innermost_element(member)],
                    TypeData::Scalar(_) | TypeData::Struct(_) | TypeData::Pointer(_)
                );
            let (size, alignment) = if is_packed { measure(true) } else { unpacked };
            let is_displaced = size > room;
            let padding =
                if is_displaced || form.size.next_multiple_of(alignment) == offset { 0 } else { offset - form.size };
            form.fault = form.fault.or(self.fault(module, member, is_packed, offset));
            form.is_natural &= !is_displaced && padding == 0 && self.is_natural(module, member, is_packed);
            form.members[index] = MemberForm { is_packed, is_displaced, padding };
            if !is_displaced {
                (form.size, form.alignment) = (offset.saturating_add(size).min(1 << 62), form.alignment.max(alignment));
            }
        }
        StructForm { size: form.size.next_multiple_of(form.alignment).max(1), order, ..form }
    }

    fn fault(&self, module: &Module, ty: Type, is_packed: bool, offset: u64) -> Option<&'static str> {
        if module.types.scalar_of(ty) == Some(Scalar::Bool) {
            return Some("a boolean has no layout");
        }
        if !offset.is_multiple_of(self.alignment(module, ty, is_packed)) {
            return Some("an offset or a stride is not a multiple of its scalars' size");
        }
        let (stride, size, inner) = match module.types[ty] {
            TypeData::Array { element, stride: Stride::Bytes(stride), .. } => {
                let are_packed = self.elements(module, ty, is_packed).is_some_and(|elements| elements.are_packed);
                (stride, self.size(module, element, are_packed), self.fault(module, element, are_packed, stride.into()))
            }
            TypeData::Matrix { layout: Some(MatrixLayout { stride, .. }), .. } => {
                let scalar = module.types.scalar_of(ty)?;
                let misaligned = (!stride.is_multiple_of(scalar.bytes()))
                    .then_some("a matrix stride is not a multiple of its scalars' size");
                (stride, vector_bytes(scalar, matrix_vectors(module, ty).1, true), misaligned)
            }
            _ => return self.of_struct(ty)?.fault,
        };
        inner.or((size > stride.into()).then_some("the elements of an array or a matrix overlap"))
    }
}

fn constrain(module: &Module, all: &mut FxHashMap<Type, Bounds>, mut ty: Type, mut bounds: Bounds) {
    while let TypeData::Array { element, stride, .. } = module.types[ty] {
        if let Stride::Bytes(stride) = stride {
            bounds = Bounds { alignment: bounds.alignment.min(lowest_bit(stride.into())), room: stride.into() };
        }
        ty = element;
    }
    if module.types.as_struct(ty).is_some() {
        let known = all.entry(ty).or_insert(bounds);
        *known = Bounds { alignment: known.alignment.min(bounds.alignment), room: known.room.min(bounds.room) };
    }
}

/// Where the data of a type ends, with no padding after it.
pub fn least_size(module: &Module, ty: Type) -> u64 {
    let scalar = module.types.scalar_of(ty);
    match (module.types[ty], scalar) {
        (TypeData::Matrix { layout: Some(layout), .. }, _) => {
            u64::from(layout.stride) * u64::from(matrix_vectors(module, ty).0)
        }
        (_, Some(scalar)) => vector_bytes(scalar, module.types.width(ty), true),
        (TypeData::Array { length, stride: Stride::Bytes(stride), .. }, _) => {
            u64::from(stride) * u64::from(declared_length(length))
        }
        (TypeData::Struct(_), _) => {
            let last = module.types.members(ty).iter().max_by_key(|member| member.offset);
            last.map_or(1, |member| u64::from(member.offset.unwrap_or(0)).saturating_add(least_size(module, member.ty)))
        }
        _ => POINTER_BYTES,
    }
}

/// In a buffer, an array whose length is not fixed is declared with one element. What follows it keeps its offset.
pub fn declared_length(length: Length) -> u32 {
    if let Length::Fixed(count) = length { count } else { 1 }
}

/// Asking about forms. `is_packed` says whether the type's vectors must be.
impl Layouts {
    /// The form of a struct that has layout.
    #[inline]
    pub fn of_struct(&self, ty: Type) -> Option<&StructForm> {
        self.structs[ty].as_deref()
    }

    /// The elements of an array that has a stride, or of a matrix that no Metal matrix fits.
    pub fn elements(&self, module: &Module, ty: Type, is_packed: bool) -> Option<Elements> {
        let choose = |stride: u32, alignment: u64, size: &dyn Fn(bool) -> u64| {
            let are_packed = is_packed || !u64::from(stride).is_multiple_of(alignment) || size(false) > stride.into();
            Elements { are_packed, padded_to: (size(are_packed) != u64::from(stride)).then_some(stride) }
        };
        match module.types[ty] {
            TypeData::Array { element, stride: Stride::Bytes(stride), .. } => {
                Some(choose(stride, self.leaf_alignment(module, element), &|are_packed| {
                    self.size(module, element, are_packed)
                }))
            }
            TypeData::Matrix { layout: Some(MatrixLayout { stride, .. }), .. } => {
                let (scalar, width) = (module.types.scalar_of(ty)?, matrix_vectors(module, ty).1);
                let elements = choose(stride, vector_bytes(scalar, width, false), &|are_packed| {
                    vector_bytes(scalar, width, are_packed)
                });
                (elements != Elements { are_packed: false, padded_to: None }).then_some(elements)
            }
            _ => None,
        }
    }

    /// The alignment of the innermost elements if nothing is packed, without asking about each level of arrays.
    fn leaf_alignment(&self, module: &Module, ty: Type) -> u64 {
        self.alignment(module, module.types.innermost_element(ty), false)
    }

    pub fn size(&self, module: &Module, ty: Type, is_packed: bool) -> u64 {
        match (module.types[ty], module.types.scalar_of(ty)) {
            (TypeData::Matrix { column, count, layout: None }, _) => {
                u64::from(count) * self.size(module, column, false)
            }
            (TypeData::Vector { count, .. }, Some(scalar)) => vector_bytes(scalar, count, is_packed),
            (TypeData::Struct(_), _) => self.of_struct(ty).map_or(1, |form| form.size),
            _ => least_size(module, ty),
        }
    }

    fn alignment(&self, module: &Module, ty: Type, is_packed: bool) -> u64 {
        let are_packed = || self.elements(module, ty, is_packed).is_some_and(|elements| elements.are_packed);
        match (module.types[ty], module.types.scalar_of(ty)) {
            (TypeData::Array { element, .. }, _) => self.alignment(module, element, are_packed()),
            (TypeData::Matrix { .. }, Some(scalar)) if !are_packed() => {
                vector_bytes(scalar, matrix_vectors(module, ty).1, false)
            }
            (TypeData::Vector { count, .. }, Some(scalar)) if !is_packed => vector_bytes(scalar, count, false),
            (_, Some(scalar)) => scalar.bytes().into(),
            (TypeData::Struct(_), _) => self.of_struct(ty).map_or(1, |form| form.alignment),
            _ => POINTER_BYTES,
        }
    }

    /// Whether the type is declared in memory just as a value of it is.
    pub fn is_natural(&self, module: &Module, ty: Type, is_packed: bool) -> bool {
        match module.types[ty] {
            TypeData::Vector { stride, .. } => !is_packed && stride.is_none(),
            TypeData::Matrix { layout: Some(layout), .. } => {
                !layout.row_major && self.elements(module, ty, is_packed).is_none()
            }
            TypeData::Array { element, length, .. } => self.elements(module, ty, is_packed).is_none_or(|elements| {
                matches!(length, Length::Fixed(_))
                    && elements.padded_to.is_none()
                    && self.is_natural(module, element, elements.are_packed)
            }),
            TypeData::Struct(_) => self.of_struct(ty).is_none_or(|form| form.is_natural),
            _ => true,
        }
    }

    /// Whether pointers into this space point to packed vectors when they are values.
    pub fn packs_pointees(&self, space: StorageClass) -> bool {
        use StorageClass as S;
        matches!(space, S::Uniform | S::PushConstant | S::StorageBuffer | S::PhysicalStorageBuffer)
            || space == S::Workgroup && self.has_workgroup_blocks
    }

    /// Whether the vectors in a part of a type are packed.
    #[inline]
    pub fn is_part_packed(&self, module: &Module, ty: Type, is_packed: bool, index: u32) -> bool {
        match self.of_struct(ty) {
            Some(form) => form.members[index as usize].is_packed,
            None => self.elements(module, ty, is_packed).is_some_and(|elements| elements.are_packed),
        }
    }

    /// Whether the vectors in what the pointer points to are packed.
    pub fn is_place_packed(&self, module: &Module, pointer: Value) -> bool {
        let (root, indices) = module.path(pointer);
        let mut state = (module.pointee(root), self.is_root_packed(module, root));
        for index in indices {
            let index = module.constant_u32(index).unwrap_or(0);
            state = (
                module.types.part(state.0, index).unwrap_or(Type::VOID),
                self.is_part_packed(module, state.0, state.1, index),
            );
        }
        state.1
    }

    #[inline]
    pub fn is_root_packed(&self, module: &Module, root: Value) -> bool {
        module[root].op != Op::Variable && module.space(root).is_some_and(|space| self.packs_pointees(space))
    }

    /// Whether an access through the pointer must go part by part. Packed vectors convert, and Metal can transpose.
    pub fn needs_split(&self, module: &Module, pointer: Value) -> bool {
        let pointee = module.pointee(pointer);
        if !module.types.contains(pointee, Contents::LAYOUT)
            || matches!(module.space(pointer), Some(StorageClass::Input | StorageClass::Output))
        {
            return false;
        }
        let is_packed = self.is_place_packed(module, pointer);
        match module.types[pointee] {
            TypeData::Matrix { .. } => self.elements(module, pointee, is_packed).is_some(),
            _ => !self.is_natural(module, pointee, is_packed),
        }
    }
}
