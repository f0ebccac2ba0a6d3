//! Where Metal's resources are bound: indices that are stated one by one, and argument buffers.
//!
//! The types deserialise from the keys of the command's `--binding-map` file, other than its `version`. They are the
//! fields' names with `-` for `_`, and `resource` and `set` for `resources` and `sets`.
//!
//! ```
//! use spivot::binding_map::MappedResource;
//!
//! let shader = "#version 450\nlayout(set = 1, binding = 4) buffer B { uint n; };\nvoid main() { n++; }";
//! let mut options = spivot::Options::new("msl3.0".parse()?);
//! let mut counter = MappedResource::new(1, 4);
//! counter.buffer = Some(7);
//! options.binding_map.resources.push(counter);
//! let translation = spivot::translate(spivot::Input::from(shader).named("count.comp"), &options)?;
//! assert_eq!(translation.reflection.entry_points[0].resources[0].buffer, Some(7));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::str::FromStr;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use spivot_backend_msl::{EntryMap, StatedResource, StatedSet};

use crate::reflection::AuxiliaryKind;
use crate::{DiagnosticKind, Error, ParseError, Stage};

/// Start from the default, and set the fields that you need. What a shader lacks is passed over, so that one map can
/// serve a whole pipeline. An entry with a stage takes the place of one without.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct BindingMap {
    /// Those that are not listed get their indices by [`Options::bindings`](crate::Options::bindings).
    #[serde(rename = "resource")]
    pub resources: Vec<MappedResource>,
    /// Likewise.
    pub push_constants: Vec<MappedPushConstants>,
    /// The descriptor sets that differ from the others.
    #[serde(rename = "set")]
    pub sets: Vec<MappedSet>,
    /// The buffer indices of the buffers that a translation adds, where they are not to be the usual ones.
    #[serde(deserialize_with = "auxiliary_buffers")]
    pub auxiliary_buffers: BTreeMap<AuxiliaryKind, u32>,
    /// The buffer indices at which the host binds vertex buffers. A vertex shader gets nothing else there.
    pub vertex_buffers: BTreeSet<u32>,
    /// Each descriptor set is an argument buffer, unless `sets` says otherwise.
    pub argument_buffers: bool,
    /// What argument buffers may ask of the device.
    pub argument_buffer_tier: Tier,
    /// The descriptors that an entry point does not use get indices too, so that shaders which declare the same ones
    /// bind alike.
    pub keep_unused: bool,
    /// It is an error if an entry point uses a resource that has no index here.
    pub complete: bool,
}

/// The indices of what is at a set and a binding. In an argument buffer they are ids. If one is given, all that the
/// resource needs must be. An array takes consecutive ones.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct MappedResource {
    /// By default, all stages.
    #[serde(default, deserialize_with = "crate::stage::by_any_name")]
    pub stage: Option<Stage>,
    /// Its descriptor set.
    #[serde(default)]
    pub set: u32,
    /// Its binding.
    pub binding: u32,
    /// Of a buffer or an acceleration structure. Outside argument buffers, also of the table of an unsized array.
    pub buffer: Option<u32>,
    /// Of an image.
    pub texture: Option<u32>,
    /// Of a sampler.
    pub sampler: Option<u32>,
    /// How many descriptors the host has there. An array whose length the shader leaves open gets this one.
    pub count: Option<u32>,
    /// For a buffer in an argument buffer: its first index in the table of dynamic offsets.
    pub dynamic_offset: Option<u32>,
}

/// The buffer index of the push constants.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MappedPushConstants {
    /// By default, all stages.
    #[serde(default, deserialize_with = "crate::stage::by_any_name")]
    pub stage: Option<Stage>,
    /// The index.
    pub buffer: u32,
}

/// Whether and how a descriptor set is an argument buffer. `buffer` and `device` imply that it is one.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct MappedSet {
    /// By default, all stages.
    #[serde(default, deserialize_with = "crate::stage::by_any_name")]
    pub stage: Option<Stage>,
    /// Its number.
    pub set: u32,
    /// With `false` the set is discrete: each of its resources is an argument of the entry point.
    pub argument_buffer: Option<bool>,
    /// The argument buffer's index. By default it is the set's number.
    pub buffer: Option<u32>,
    /// The argument buffer is in `device` memory, and not in `constant`.
    #[serde(default)]
    pub device: bool,
}

/// Metal's tiers of support for argument buffers. It parses from `"1"` or `"2"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tier {
    /// Every device. What needs tier 2 is refused.
    One,
    /// Also unsized arrays, and a layout that the host can write directly.
    #[default]
    Two,
}

impl FromStr for Tier {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Tier, ParseError> {
        match name {
            "1" => Ok(Tier::One),
            "2" => Ok(Tier::Two),
            _ => Err(ParseError { expected: "1 or 2", found: name.into() }),
        }
    }
}

impl MappedResource {
    /// For all stages, and as yet without indices.
    pub fn new(set: u32, binding: u32) -> MappedResource {
        MappedResource { set, binding, ..MappedResource::default() }
    }
}

impl MappedPushConstants {
    /// For all stages.
    pub fn new(buffer: u32) -> MappedPushConstants {
        MappedPushConstants { stage: None, buffer }
    }
}

impl MappedSet {
    /// For all stages, and as yet like the other sets.
    pub fn new(set: u32) -> MappedSet {
        MappedSet { set, ..MappedSet::default() }
    }
}

impl BindingMap {
    /// Refuses what is wrong whatever the shader. A translation to Metal checks this too.
    pub fn check(&self) -> Result<(), Error> {
        self.fault().map_or(Ok(()), |fault| Err(Error::without_place(DiagnosticKind::Invalid, fault)))
    }

    pub(crate) fn fault(&self) -> Option<String> {
        let resources = self.resources.iter().map(|it| {
            let fault = (it.count == Some(0)).then_some("with a `count` of 0");
            (it.stage, format!("set {}, binding {}", it.set, it.binding), fault)
        });
        let sets = self.sets.iter().map(|it| {
            let is_at_odds = it.argument_buffer == Some(false) && (it.buffer.is_some() || it.device);
            (
                it.stage,
                format!("set {}", it.set),
                is_at_odds.then_some("as discrete, and yet with `buffer` or `device`"),
            )
        });
        let push_constants = self.push_constants.iter().map(|it| (it.stage, "the push constants".into(), None));
        let mut seen = HashSet::new();
        resources.chain(sets).chain(push_constants).find_map(|(stage, what, fault)| {
            let fault = fault.or((!seen.insert((stage.map(Stage::extension), what.clone()))).then_some("twice"))?;
            let stage = stage.map_or(String::new(), |stage| format!(" of the stage `{}`", stage.extension()));
            Some(format!("the binding map has {what}{stage} {fault}"))
        })
    }

    pub(crate) fn for_stage(&self, stage: Stage) -> EntryMap {
        let mut map = EntryMap::default();
        if stage == Stage::Vertex {
            map.vertex_buffers.extend(&self.vertex_buffers);
        }
        for wanted in [None, Some(stage)] {
            for it in self.resources.iter().filter(|it| it.stage == wanted) {
                let (indices, count) = ([it.buffer, it.texture, it.sampler], it.count);
                let stated = StatedResource { indices, count, dynamic_offset: it.dynamic_offset };
                map.resources.insert(Some((it.set, it.binding)), stated);
            }
            for it in self.push_constants.iter().filter(|it| it.stage == wanted) {
                map.resources
                    .insert(None, StatedResource { indices: [Some(it.buffer), None, None], ..Default::default() });
            }
            for it in self.sets.iter().filter(|it| it.stage == wanted) {
                let stated =
                    StatedSet { is_argument_buffer: it.argument_buffer, buffer: it.buffer, is_device: it.device };
                map.sets.insert(it.set, stated);
            }
        }
        map
    }
}

fn auxiliary_buffers<'d, D: Deserializer<'d>>(input: D) -> Result<BTreeMap<AuxiliaryKind, u32>, D::Error> {
    let mut found = BTreeMap::new();
    for (name, index) in BTreeMap::<String, u32>::deserialize(input)? {
        if found.insert(name.parse().map_err(D::Error::custom)?, index).is_some() {
            return Err(D::Error::custom(format_args!("`{}` is there twice", name.escape_debug())));
        }
    }
    Ok(found)
}
