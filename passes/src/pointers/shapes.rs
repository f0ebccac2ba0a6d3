//! Shapes and their tags.
//!
//! The tags of a variable number the nodes of its type in preorder, with one node for all elements of an array. So an
//! access chain adds the same constant to the tag whatever its base points into, and equal shapes have equal tags.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spivot_ir::{Module, Op, Result, Span, Type, Value, over_limit, unsupported};

pub type Tag = i32;
pub const NULL: Tag = 0;

#[derive(Clone, Copy)]
pub enum Link {
    Member(u32),
    /// An index into a composite of this type.
    Hole(Type),
}

pub struct Shape {
    pub root: Value,
    pub links: SmallVec<[Link; 6]>,
}

/// What an access chain or a copy does to an address.
#[derive(Default)]
pub struct Path {
    /// The element operand of a `PtrAccessChain`.
    pub step: Option<Value>,
    pub tag_offset: Tag,
    /// For the holes that it adds, innermost first.
    pub indices: SmallVec<[Value; 4]>,
}

/// One step of a pointer adds `factor` to this part of its address.
#[derive(Clone, Copy, PartialEq)]
pub struct Stepping {
    pub part: usize,
    pub factor: i32,
}

#[derive(Default)]
pub struct Shapes {
    /// Each variable with its type before lowering, sorted by tag.
    roots: Vec<(Tag, Value, Type)>,
    last_tag: Tag,
    /// For each type, the offset of each part's tag from its own, then the number of its tags. Saturating.
    offsets: FxHashMap<Type, Vec<Tag>>,
}

impl Shapes {
    /// Gives tags to a module-scope variable, and returns the first.
    pub fn add_root(&mut self, module: &Module, variable: Value) -> Result<Tag> {
        let (ty, before) = (module.pointee(variable), self.last_tag);
        self.last_tag = before.saturating_add(self.tag_count(module, ty));
        if self.last_tag == Tag::MAX {
            return Err(over_limit!(module[variable].span, "pointers can be lowered among 2^31 members at most"));
        }
        self.roots.push((before + 1, variable, ty));
        Ok(before + 1)
    }

    fn tag_count(&mut self, module: &Module, ty: Type) -> Tag {
        if let Some(&count) = self.offsets.get(&ty).and_then(|offsets| offsets.last()) {
            return count;
        }
        let parts = if module.types.as_struct(ty).is_some() { module.types.members(ty).len() as u32 } else { 1 };
        let (mut offsets, mut count) = (vec![1], 1 as Tag);
        for part in (0..parts).filter_map(|index| module.types.part(ty, index)) {
            count = count.saturating_add(self.tag_count(module, part));
            offsets.push(count);
        }
        self.offsets.insert(ty, offsets);
        count
    }

    pub fn path(&mut self, module: &Module, chain: Value) -> Result<Path> {
        let args = module.args(chain);
        let is_stepped = matches!(module[chain].op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
        let mut path = Path { step: is_stepped.then(|| args[1]), ..Path::default() };
        let mut ty = module.pointee(args[0]);
        self.tag_count(module, ty);
        for &index in &args[1 + usize::from(is_stepped)..] {
            let member = module.types.as_struct(ty).and(module.constant_u32(index));
            if member.is_none() {
                path.indices.insert(0, index);
            }
            let number = member.unwrap_or(0);
            let part = module.types.part(ty, number).ok_or_else(|| {
                unsupported!(module[chain].span, "a pointer into a type that is not known cannot be lowered")
            })?;
            path.tag_offset = path.tag_offset.saturating_add(self.offsets[&ty][number as usize]);
            ty = part;
        }
        Ok(path)
    }

    /// `tag` must be that of a root, plus the offsets of paths from it.
    pub fn shape(&self, module: &Module, tag: Tag) -> Shape {
        let (first, root, mut ty) = self.roots[self.roots.partition_point(|root| root.0 <= tag) - 1];
        let (mut rest, mut links) = (tag - first, SmallVec::new());
        while rest > 0 {
            let offsets = &self.offsets[&ty];
            let number = offsets.partition_point(|&offset| offset <= rest) as u32 - 1;
            links.push(if module.types.as_struct(ty).is_some() { Link::Member(number) } else { Link::Hole(ty) });
            rest -= offsets[number as usize];
            ty = module.types.part(ty, number).unwrap_or(Type::VOID);
        }
        Shape { root, links }
    }
}

impl Shape {
    /// How a pointer of this shape and `stride` steps: along the widest array whose stride divides its own.
    pub fn stepping(&self, module: &Module, stride: Option<u32>) -> Result<Stepping> {
        let hole = |link: &Link| if let Link::Hole(ty) = *link { Some(ty) } else { None };
        let stride_of = |ty| module.types.part_offset(ty, 1);
        let along = |(ty, part): (Type, usize)| {
            let (stride, own) = (u64::from(stride?), stride_of(ty)?);
            let factor = (stride.checked_rem(own)? == 0).then(|| stride / own)?;
            let stays_inside = factor == 1 || module.types.part_count(ty).is_none_or(|count| factor < count.into());
            Some((own, Stepping { part, factor: factor.try_into().ok().filter(|_| stays_inside)? }))
        };
        let widest = self.links.iter().rev().filter_map(hole).zip(1..).filter_map(along).max_by_key(|found| found.0);
        match (widest, self.links.last()) {
            (Some((_, stepping)), _) => Ok(stepping),
            (_, Some(&Link::Hole(ty))) if stride.and(stride_of(ty)).is_none() => Ok(Stepping { part: 1, factor: 1 }),
            // Any step but 0 leaves the variable, and only a comparison could show that.
            (_, None) if !module.may_use_any(&[Op::PtrEqual, Op::PtrNotEqual, Op::PtrDiff]) => {
                Ok(Stepping { part: 1, factor: 0 })
            }
            _ => Err(unsupported!(
                Span::NONE,
                "this pointer arithmetic cannot be lowered: the pointer may not be in an array whose stride divides its own"
            )),
        }
    }
}
