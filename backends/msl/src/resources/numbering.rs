//! The index or the id of each place: the one that is stated, or else its binding, or else the next that is free.

use std::collections::{BTreeMap, BTreeSet};

use spivot_ir::{Module, Op, Result, invalid};
use spivot_passes::{ResourceKind, descriptor_count, resource_binding, resource_kind};

use super::describe::{label, slot_kind};
use super::places::Place;
use crate::auxiliary::Auxiliary;
use crate::binding_map::BindingMap;
use crate::indices::{Indices, Owner, Space};
use crate::report::SlotKind;

const BUFFERS: Space = Space::Slots(SlotKind::Buffer);

/// The descriptors of the whole module, used or not. A host may bind those too.
pub struct Declared(BTreeMap<u32, DeclaredSet>);

#[derive(Default)]
struct DeclaredSet {
    /// Each binding with its count, and whether it is a buffer.
    bindings: BTreeSet<(u32, u32, bool)>,
    /// The index after all that `--bindings keep` gives them.
    end: u32,
}

impl Declared {
    /// Empty if no index depends on them.
    pub fn new(module: &Module, map: &BindingMap) -> Declared {
        let mut sets: BTreeMap<u32, DeclaredSet> = BTreeMap::new();
        for &global in module.globals.iter().filter(|_| map.keeps_bindings || map.has_argument_buffers) {
            let kind = resource_kind(module, global).filter(|&kind| kind != ResourceKind::PushConstants).map(slot_kind);
            let Some((kind, (set, binding))) = kind.zip(resource_binding(module, global)) else { continue };
            let (set, count) = (sets.entry(set).or_default(), descriptor_count(module, global).unwrap_or(1));
            set.bindings.insert((binding, count, kind == SlotKind::Buffer));
            set.end = set.end.max(binding.saturating_add(kept_count(kind, binding, count)));
        }
        Declared(sets)
    }

    /// Where push constants go if bindings are kept.
    fn end(&self, map: &BindingMap, entry: usize) -> u32 {
        let end = |(&set, declared): (&u32, &DeclaredSet)| {
            map.argument_buffer(entry, set).map_or(declared.end, |index| index.saturating_add(1))
        };
        self.0.iter().map(end).max().unwrap_or(0)
    }
}

/// An array that does not fit at its binding is a table.
fn kept_count(kind: SlotKind, binding: u32, count: u32) -> u32 {
    if binding.saturating_add(count) > kind.attribute_and_limit().1 { 1 } else { count }
}

fn space_of(place: &Place) -> Space {
    place.set.map_or(Space::Slots(place.slot_kind()), Space::Ids)
}

pub fn number(
    module: &Module,
    indices: &mut Indices,
    map: &BindingMap,
    entry: usize,
    declared: &Declared,
    places: &mut [Place],
) -> Result<()> {
    for &index in map.vertex_buffers(entry) {
        let claimed = indices.claim(module, BUFFERS, index, 1, Owner::VertexBuffer);
        claimed.map_err(|error| error.or_at(module.entry_points[entry].span))?;
    }
    for first in places.chunk_by(|a, b| a.set == b.set).map(|all| &all[0]) {
        if let Some((set, index)) = first.set.and_then(|set| Some((set, map.argument_buffer(entry, set)?))) {
            let claimed = indices.claim(module, BUFFERS, index, 1, Owner::Set(set));
            claimed.map_err(|error| error.or_at(module[first.owner().variable].span))?;
        }
    }
    let mut packed = Vec::new();
    for place in places {
        let owner = Owner::Resource(place.owner().variable);
        if let Some(first) = place.owner().stated.dynamic_offset {
            indices.claim(module, Space::DynamicOffsets, first, place.room(), owner)?;
        }
        let kept = || place.owner().binding.map_or(Some(declared.end(map, entry)), |it| kept_index(place, it.1));
        match stated_index(module, map, place)?.or_else(|| map.keeps_bindings.then(kept).flatten()) {
            Some(index) => place.index = indices.claim(module, space_of(place), index, place.room(), owner)?,
            None => packed.push(place),
        }
    }
    if !packed.is_empty() {
        set_aside(module, indices, map, entry, declared);
    }
    for place in packed {
        place.index = indices.pack(module, space_of(place), place.room(), Owner::Resource(place.owner().variable))?;
    }
    Ok(())
}

fn stated_index(module: &Module, map: &BindingMap, place: &Place) -> Result<Option<u32>> {
    let (owner, is_own_argument) = (place.owner(), place.is_table && place.set.is_none());
    let kind = if is_own_argument { SlotKind::Buffer } else { owner.slot_kind() };
    match owner.stated.index(kind) {
        // The samplers' table follows the textures'.
        Some(index) => Ok(Some(index.saturating_add((is_own_argument && owner.is_second_half()).into()))),
        None if owner.stated.has_indices() || map.is_complete && owner.is_used => {
            let (name, key) = (label(module, owner.whole.unwrap_or(owner.variable)), kind.attribute_and_limit().0);
            let advice = if is_own_argument { " for its table, and no `count`" } else { "" };
            Err(invalid!(module[owner.variable].span, "the binding map gives {name} no `{key}`{advice}"))
        }
        None => Ok(None),
    }
}

/// Where both halves of a combined image and sampler would want one number, the image gets it.
fn kept_index(place: &Place, binding: u32) -> Option<u32> {
    let is_past = place.set.is_none() && binding >= SlotKind::Buffer.attribute_and_limit().1;
    (place.is_direct() || !place.owner().is_second_half() && !is_past).then_some(binding)
}

/// Keeps packing away from what the host binds for resources that this entry point does without.
fn set_aside(module: &Module, indices: &mut Indices, map: &BindingMap, entry: usize, declared: &Declared) {
    let sizes = module.may_use(Op::ArrayLength).then(|| Auxiliary::BufferSizes.usual_index());
    let sizes = sizes.filter(|_| map.auxiliary_indices.iter().all(|stated| stated.0 != Auxiliary::BufferSizes));
    let sets =
        declared.0.keys().copied().chain(map.stated_sets(entry)).filter_map(|set| map.argument_buffer(entry, set));
    for index in map.auxiliary_indices.iter().map(|stated| stated.1).chain(sizes).chain(sets) {
        indices.set_aside(BUFFERS, index, 1);
    }
    for (binding, stated) in map.resources(entry) {
        let set = binding.map(|(set, _)| set).filter(|&set| map.argument_buffer(entry, set).is_some());
        for kind in [SlotKind::Buffer, SlotKind::Texture, SlotKind::Sampler] {
            if let Some(first) = stated.index(kind) {
                indices.set_aside(set.map_or(Space::Slots(kind), Space::Ids), first, stated.count.unwrap_or(1));
            }
        }
    }
    for (&set, DeclaredSet { bindings, .. }) in declared.0.iter().filter(|_| map.keeps_bindings) {
        for &(binding, count, is_buffer) in bindings {
            match map.argument_buffer(entry, set) {
                Some(_) => indices.set_aside(Space::Ids(set), binding, count),
                None if is_buffer => indices.set_aside(BUFFERS, binding, kept_count(SlotKind::Buffer, binding, count)),
                None => {}
            }
        }
    }
}
