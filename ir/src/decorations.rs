//! Decorations, kept in interned lists so that handing them from one value to another is a copy of one word.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use crate::spirv::{BuiltIn, Decoration, StorageClass};
use crate::{Module, Op, Place, Value};

/// One decoration with its operands. A string operand is packed into `literals` as SPIR-V packs it.
#[derive(Debug, PartialEq, Eq, Hash)]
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

/// The derived one would copy element by element.
impl Clone for Annotation {
    #[inline]
    fn clone(&self) -> Annotation {
        match (&self.args[..], &self.literals[..]) {
            ([], []) => Annotation::new(self.kind, &[]),
            ([], &[literal]) => Annotation::new(self.kind, &[literal]),
            (args, literals) => Annotation { args: SmallVec::from_slice(args), ..Annotation::new(self.kind, literals) },
        }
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
    lists: Vec<List>,
    table: HashTable<Decorations>,
    all_kinds: u64,
}

#[derive(Clone, Copy, Debug, Default)]
struct List {
    start: u32,
    end: u32,
    /// The `bit` of each decoration. Most questions are about one that is not there.
    kinds: u64,
}

/// The decorations of extensions share the last bit.
const SHARED_BIT: u64 = 1 << 63;

#[inline]
fn bit(kind: Decoration) -> u64 {
    1u64.checked_shl(kind.0).unwrap_or(SHARED_BIT)
}

impl Default for Lists {
    fn default() -> Lists {
        const TYPICAL_COUNT: usize = 14;
        let mut lists = Vec::with_capacity(TYPICAL_COUNT + 1);
        lists.push(List::default());
        let (annotations, table) = (Vec::with_capacity(TYPICAL_COUNT + 4), HashTable::with_capacity(TYPICAL_COUNT));
        Lists { annotations, lists, table, all_kinds: 0 }
    }
}

#[inline]
fn slice<'a>(annotations: &'a [Annotation], lists: &[List], list: Decorations) -> &'a [Annotation] {
    let List { start, end, .. } = lists[list.0 as usize];
    &annotations[start as usize..end as usize]
}

fn hash_of(list: &[Annotation]) -> u64 {
    let mut hasher = FxHasher::default();
    for Annotation { kind, args, literals } in list {
        kind.hash(&mut hasher);
        args.iter().for_each(|arg| arg.hash(&mut hasher));
        literals.iter().for_each(|literal| literal.hash(&mut hasher));
    }
    hasher.finish()
}

impl Module {
    #[inline]
    pub fn intern_decorations(&mut self, list: &[Annotation]) -> Decorations {
        if list.is_empty() { Decorations::NONE } else { self.intern_list(list) }
    }

    fn intern_list(&mut self, list: &[Annotation]) -> Decorations {
        let (Lists { annotations, lists, table, all_kinds }, hash) = (&mut self.decorations, hash_of(list));
        if let Some(&found) = table.find(hash, |&each| slice(annotations, lists, each) == list) {
            return found;
        }
        let (new, start) = (Decorations(lists.len() as u32), annotations.len() as u32);
        let kinds = list.iter().fold(0, |kinds, each| kinds | bit(each.kind));
        annotations.extend_from_slice(list);
        lists.push(List { start, end: annotations.len() as u32, kinds });
        *all_kinds |= kinds;
        table.insert_unique(hash, new, |&each| hash_of(slice(annotations, lists, each)));
        new
    }

    #[inline]
    pub fn annotations(&self, decorations: Decorations) -> &[Annotation] {
        slice(&self.decorations.annotations, &self.decorations.lists, decorations)
    }

    /// Those of every list that was ever made.
    pub fn all_annotations(&self) -> &[Annotation] {
        &self.decorations.annotations
    }

    /// False only if nothing ever had one of these decorations, so that a pass can be skipped.
    #[inline]
    pub fn may_have_any(&self, kinds: &[Decoration]) -> bool {
        match kinds.iter().fold(0, |bits, &kind| bits | bit(kind)) & self.decorations.all_kinds {
            SHARED_BIT => self.all_annotations().iter().any(|each| kinds.contains(&each.kind)),
            bits => bits != 0,
        }
    }

    #[inline]
    pub fn has(&self, decorations: Decorations, kind: Decoration) -> bool {
        self.may_have(decorations, kind) && (bit(kind) != SHARED_BIT || self.annotation(decorations, kind).is_some())
    }

    /// The first literal of the decoration of this kind.
    #[inline]
    pub fn decoration(&self, decorations: Decorations, kind: Decoration) -> Option<u32> {
        self.may_have(decorations, kind).then(|| self.annotation(decorations, kind))??.literals.first().copied()
    }

    #[inline]
    fn may_have(&self, decorations: Decorations, kind: Decoration) -> bool {
        self.decorations.lists[decorations.0 as usize].kinds & bit(kind) != 0
    }

    fn annotation(&self, decorations: Decorations, kind: Decoration) -> Option<&Annotation> {
        self.annotations(decorations).iter().find(|each| each.kind == kind)
    }

    /// Passes do not count an operand of a decoration as a use, so it cannot be anything that they would move.
    pub fn can_be_in_decoration(&self, value: Value) -> bool {
        match self[value].place {
            Place::Local => false,
            Place::Global => matches!(self.space(value), Some(StorageClass::Uniform | StorageClass::StorageBuffer)),
            _ => self[value].op != Op::FunctionRef,
        }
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
