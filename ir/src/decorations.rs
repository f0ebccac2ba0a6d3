//! Decorations, kept in interned lists so that handing them from one value to another is a copy of one word.

use smallvec::SmallVec;

use crate::spirv::{BuiltIn, Decoration};
use crate::{Module, Value};

/// One decoration with its operands. A string operand is packed into `literals` as SPIR-V packs it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Annotation {
    pub kind: Decoration,
    pub args: SmallVec<[Value; 2]>,
    pub literals: SmallVec<[u32; 2]>,
}

impl Annotation {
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

impl Module {
    pub fn intern_decorations(&mut self, list: &[Annotation]) -> Decorations {
        if list.is_empty() {
            return Decorations::NONE;
        }
        let found = self.decorations.get_index_of(list);
        Decorations(found.unwrap_or_else(|| self.decorations.insert_full(list.into()).0) as u32 + 1)
    }

    #[inline]
    pub fn annotations(&self, decorations: Decorations) -> &[Annotation] {
        decorations.0.checked_sub(1).map_or(&[], |index| &self.decorations[index as usize])
    }

    #[inline]
    pub fn has(&self, decorations: Decorations, kind: Decoration) -> bool {
        self.annotations(decorations).iter().any(|each| each.kind == kind)
    }

    /// The first literal of the decoration of this kind.
    pub fn decoration(&self, decorations: Decorations, kind: Decoration) -> Option<u32> {
        self.annotations(decorations).iter().find(|each| each.kind == kind)?.literals.first().copied()
    }

    pub fn built_in(&self, decorations: Decorations) -> Option<BuiltIn> {
        self.decoration(decorations, Decoration::BuiltIn).map(BuiltIn)
    }

    /// The list with `added` in place of any decorations of the same kinds.
    pub fn with_decorations(&mut self, decorations: Decorations, added: &[Annotation]) -> Decorations {
        let kept = self.annotations(decorations).iter().filter(|old| added.iter().all(|new| new.kind != old.kind));
        let list: SmallVec<[Annotation; 4]> = kept.chain(added).cloned().collect();
        self.intern_decorations(&list)
    }

    pub fn filter_decorations(&mut self, decorations: Decorations, keep: impl Fn(Decoration) -> bool) -> Decorations {
        let list: SmallVec<[Annotation; 4]> =
            self.annotations(decorations).iter().filter(|each| keep(each.kind)).cloned().collect();
        self.intern_decorations(&list)
    }

    pub fn decorate(&mut self, value: Value, kind: Decoration, literals: &[u32]) {
        self[value].decorations = self.with_decorations(self[value].decorations, &[Annotation::new(kind, literals)]);
    }
}
