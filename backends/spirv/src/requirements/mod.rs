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
use spivot_ir::{Module, Op, OpSet, SecondaryMap, Span, Type};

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
            Feature::Op(op) => op.info().map(|info| &info.needs),
            Feature::Enumerant(kind, value) => kind.enumerant(value).map(|enumerant| &enumerant.needs),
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

pub struct Requirements<'a> {
    module: &'a Module,
    environment: Environment,
    /// The place of what is being written.
    pub span: Span,
    /// Those that need something, each with the place of its first use.
    features: Vec<(Feature, Span)>,
    ops_seen: OpSet,
    enumerants_seen: FxHashSet<Feature>,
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
            ops_seen: OpSet::default(),
            enumerants_seen: FxHashSet::with_capacity_and_hasher(28, Default::default()),
            extensions: Vec::new(),
            holds: SecondaryMap::with_capacity(module.types.all().len()),
            held_anywhere: rules::Holds::empty(),
            may_mix_buffers: false,
            accessed_members: FxHashSet::default(),
        };
        requirements.require(Capability::Shader);
        requirements
    }

    fn version(&self) -> Version {
        self.environment.version()
    }

    #[inline]
    pub fn note_op(&mut self, op: Op) {
        if !self.ops_seen.contains(op) && op.info().is_some() {
            self.ops_seen.insert(op);
            self.add(Feature::Op(op));
        }
    }

    /// `value` may be a mask with several bits.
    pub fn note_enumerant(&mut self, kind: EnumKind, value: u32) {
        if kind.info().is_mask {
            spivot_ir::spirv::bits(value).for_each(|bit| self.note(Feature::Enumerant(kind, bit)));
        } else {
            self.note(Feature::Enumerant(kind, value));
        }
    }

    fn note(&mut self, feature: Feature) {
        if self.enumerants_seen.insert(feature) {
            self.add(feature);
        }
    }

    #[inline(never)]
    fn add(&mut self, feature: Feature) {
        // Most are in every version and need no more than `Shader`, so there is nothing to resolve.
        let is_free = |needs: &Needs| {
            (needs.since, needs.until) == (Version(1, 0), Version::NEVER)
                && matches!(needs.capabilities, [] | [Capability::Shader, ..])
        };
        if matches!(feature, Feature::Enumerant(EnumKind::Capability, _)) || !feature.needs().is_some_and(is_free) {
            self.features.push((feature, self.span));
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
        self.note(Feature::capability(capability));
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.enumerants_seen.contains(&Feature::capability(capability))
    }

    /// For a capability that may be needed here, where only the source can tell.
    fn keep_if_declared(&mut self, capability: Capability) {
        if self.module.origin.capabilities.contains(&capability) {
            self.require(capability);
        }
    }
}
