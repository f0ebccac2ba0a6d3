//! Decorations, kept in interned lists so that handing them from one value to another is a copy of one word.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::spirv::{BuiltIn, Decoration};
use crate::{Module, Op, Place, Value};

/// One decoration with its operands. A string operand is packed into `literals` as SPIR-V packs it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Annotation {
    pub kind: Decoration,
    pub args: SmallVec<[Value; 2]>,
    pub literals: SmallVec<[u32; 2]>,
}

impl Annotation {
    #[inline]
    pub fn new(kind: Decoration, literals: &[u32]) -> Annotation {
        Annotation { kind, args: SmallVec::new(), literals: SmallVec::from_slice(literals) }
    }
}

/// An interned list of `Annotation`s. The default is the empty list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Decorations(u32);

impl Decorations {
    pub const NONE: Decorations = Decorations(0);
}

/// All lists of one module, end to end.
#[derive(Clone, Debug)]
pub(crate) struct Lists {
    annotations: Vec<Annotation>,
    /// List `n` is `annotations[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    table: HashTable<Decorations>,
}

impl Default for Lists {
    fn default() -> Lists {
        const TYPICAL_COUNT: usize = 14;
        let mut bounds = Vec::with_capacity(TYPICAL_COUNT + 2);
        bounds.extend([0, 0]);
        Lists { annotations: Vec::with_capacity(TYPICAL_COUNT), bounds, table: HashTable::with_capacity(TYPICAL_COUNT) }
    }
}

#[inline]
fn slice<'a>(annotations: &'a [Annotation], bounds: &[u32], list: Decorations) -> &'a [Annotation] {
    &annotations[bounds[list.0 as usize] as usize..bounds[list.0 as usize + 1] as usize]
}

impl Module {
    pub fn intern_decorations(&mut self, list: &[Annotation]) -> Decorations {
        if list.is_empty() {
            return Decorations::NONE;
        }
        let (Lists { annotations, bounds, table }, hash) = (&mut self.decorations, FxBuildHasher.hash_one(list));
        if let Some(&found) = table.find(hash, |&each| slice(annotations, bounds, each) == list) {
            return found;
        }
        let new = Decorations(bounds.len() as u32 - 1);
        annotations.extend_from_slice(list);
        bounds.push(annotations.len() as u32);
        table.insert_unique(hash, new, |&each| FxBuildHasher.hash_one(slice(annotations, bounds, each)));
        new
    }

    #[inline]
    pub fn annotations(&self, decorations: Decorations) -> &[Annotation] {
        if decorations == Decorations::NONE {
            return &[];
        }
        slice(&self.decorations.annotations, &self.decorations.bounds, decorations)
    }

    /// False only if nothing ever had one of these decorations, so that a pass can be skipped. It looks at every list.
    pub fn may_have_any(&self, kinds: &[Decoration]) -> bool {
        self.decorations.annotations.iter().any(|each| kinds.contains(&each.kind))
    }

    #[inline]
    pub fn has(&self, decorations: Decorations, kind: Decoration) -> bool {
        self.annotations(decorations).iter().any(|each| each.kind == kind)
    }

    /// The first literal of the decoration of this kind.
    #[inline]
    pub fn decoration(&self, decorations: Decorations, kind: Decoration) -> Option<u32> {
        self.annotations(decorations).iter().find(|each| each.kind == kind)?.literals.first().copied()
    }

    /// Passes do not count an operand of a decoration as a use, so it cannot be a function or a part of one.
    pub fn can_be_in_decoration(&self, value: Value) -> bool {
        self[value].place != Place::Local && self[value].op != Op::FunctionRef
    }

    #[inline]
    pub fn built_in(&self, decorations: Decorations) -> Option<BuiltIn> {
        self.decoration(decorations, Decoration::BuiltIn).map(BuiltIn)
    }

    /// The list with `added` in place of any decorations of the same kinds.
    pub fn with_decorations(&mut self, decorations: Decorations, added: &[Annotation]) -> Decorations {
        if decorations == Decorations::NONE {
            return self.intern_decorations(added);
        }
        let kept = self.annotations(decorations).iter().filter(|old| added.iter().all(|new| new.kind != old.kind));
        let list: SmallVec<[Annotation; 4]> = kept.chain(added).cloned().collect();
        self.intern_decorations(&list)
    }

    pub fn filter_decorations(&mut self, decorations: Decorations, keep: impl Fn(Decoration) -> bool) -> Decorations {
        if self.annotations(decorations).iter().all(|each| keep(each.kind)) {
            return decorations;
        }
        let list: SmallVec<[Annotation; 4]> =
            self.annotations(decorations).iter().filter(|each| keep(each.kind)).cloned().collect();
        self.intern_decorations(&list)
    }

    pub fn decorate(&mut self, value: Value, kind: Decoration, literals: &[u32]) {
        self[value].decorations = self.with_decorations(self[value].decorations, &[Annotation::new(kind, literals)]);
    }
}
