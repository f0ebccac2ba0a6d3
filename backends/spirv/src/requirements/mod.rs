//! Works out the capabilities and extensions that a module needs, from what is written.
//!
//! The grammar says what each opcode and enumerant needs; `rules` and `interface` add what only the prose of the
//! specifications says. `resolve` then chooses between alternatives and checks the version.

mod interface;
mod mixed_buffers;
mod resolve;
mod rules;

use rustc_hash::FxHashSet;
use spivot_ir::spirv::{Capability, EnumKind, Needs, Version};
use spivot_ir::{Module, Op, OpSet, SecondaryMap, Span, Type, ops_where};

use crate::Environment;

/// An opcode or enumerant that was written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Feature {
    Op(Op),
    Enumerant(EnumKind, u32),
}

impl Feature {
    fn capability(capability: Capability) -> Feature {
        Feature::Enumerant(EnumKind::Capability, capability.0)
    }

    fn needs(self) -> Option<&'static Needs> {
        match self {
            Feature::Op(op) => op.info().map(|info| info.needs()),
            Feature::Enumerant(kind, value) => kind.enumerant(value).map(|enumerant| enumerant.needs()),
        }
    }
}

impl std::fmt::Display for Feature {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Feature::Op(op) => write!(f, "{op}"),
            Feature::Enumerant(kind, value) => write!(f, "{} ", kind.info().name).and_then(|()| kind.write(value, f)),
        }
    }
}

/// Most features are in every version and need no more than `Shader`, so there is nothing to resolve.
const fn is_free(needs: &Needs) -> bool {
    matches!(
        needs,
        Needs { since: Version(1, 0), until: Version::NEVER, capabilities: [] | [Capability::Shader, ..], .. }
    )
}

static FREE_OPS: OpSet = ops_where!(|op| matches!(op.info(), Some(info) if is_free(info.details.needs())));

pub struct Requirements<'a> {
    module: &'a Module,
    environment: Environment,
    /// The place of what is being written.
    pub span: Span,
    /// Those that need something, each with the place of its first use.
    features: Vec<(Feature, Span)>,
    /// Those that need nothing count as seen from the start.
    ops_seen: OpSet,
    /// For each kind, a bit for each value below 64. Nearly all that are written are such.
    low_enumerants_seen: [u64; EnumKind::COUNT],
    high_enumerants_seen: FxHashSet<(EnumKind, u32)>,
    extensions: Vec<&'a str>,
    holds: SecondaryMap<Type, rules::Holds>,
    /// What any declared type holds.
    held_anywhere: rules::Holds,
    /// Whether some pointer to a storage buffer is chosen, compared or stored.
    may_mix_buffers: bool,
    /// The members of input and output blocks that some instruction reaches.
    accessed_members: FxHashSet<(Type, u32)>,
}

impl<'a> Requirements<'a> {
    pub fn new(module: &'a Module, environment: Environment) -> Requirements<'a> {
        let mut requirements = Requirements {
            module,
            environment,
            span: Span::NONE,
            features: Vec::with_capacity(16),
            ops_seen: FREE_OPS.clone(),
            low_enumerants_seen: [0; _],
            high_enumerants_seen: FxHashSet::default(),
            extensions: Vec::new(),
            holds: SecondaryMap::new(),
            held_anywhere: rules::Holds::empty(),
            may_mix_buffers: false,
            accessed_members: FxHashSet::default(),
        };
        requirements.holds.resize(module.types.all().len());
        requirements.require(Capability::Shader);
        requirements
    }

    fn version(&self) -> Version {
        self.environment.version()
    }

    #[inline]
    pub fn note_op(&mut self, op: Op) {
        if !self.ops_seen.contains(op) {
            self.note_new_op(op);
        }
    }

    #[cold]
    fn note_new_op(&mut self, op: Op) {
        if op.info().is_some() {
            self.ops_seen.insert(op);
            self.features.push((Feature::Op(op), self.span));
        }
    }

    /// `value` may be a mask with several bits.
    #[inline]
    pub fn note_enumerant(&mut self, kind: EnumKind, value: u32) {
        if kind.info().is_mask {
            spivot_ir::spirv::bits(value).for_each(|bit| self.note(kind, bit));
        } else {
            self.note(kind, value);
        }
    }

    #[inline]
    fn note(&mut self, kind: EnumKind, value: u32) {
        if !self.has_seen(kind, value) {
            self.note_new_enumerant(kind, value);
        }
    }

    #[inline]
    fn has_seen(&self, kind: EnumKind, value: u32) -> bool {
        match 1u64.checked_shl(value) {
            Some(bit) => self.low_enumerants_seen[kind as usize] & bit != 0,
            None => self.high_enumerants_seen.contains(&(kind, value)),
        }
    }

    #[inline(never)]
    fn note_new_enumerant(&mut self, kind: EnumKind, value: u32) {
        match 1u64.checked_shl(value) {
            Some(bit) => self.low_enumerants_seen[kind as usize] |= bit,
            None => _ = self.high_enumerants_seen.insert((kind, value)),
        }
        if kind == EnumKind::Capability || !kind.enumerant(value).is_some_and(|known| is_free(known.needs())) {
            self.features.push((Feature::Enumerant(kind, value), self.span));
        }
    }

    pub fn note_extended_set(&mut self, name: &'a str) {
        if name.starts_with("SPV_") {
            self.extensions.push(name);
        } else if name.starts_with("NonSemantic.") && self.version() < Version(1, 6) {
            self.extensions.push("SPV_KHR_non_semantic_info");
        }
    }

    fn require(&mut self, capability: Capability) {
        self.note(EnumKind::Capability, capability.0);
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.has_seen(EnumKind::Capability, capability.0)
    }

    /// For a capability that may be needed here, where only the source can tell.
    fn keep_if_declared(&mut self, capability: Capability) {
        if self.module.origin.capabilities.contains(&capability) {
            self.require(capability);
        }
    }
}
