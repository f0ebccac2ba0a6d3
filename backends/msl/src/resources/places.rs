//! Which variables are one descriptor, and whether that is an argument, in an argument buffer, or in a table.

use std::cmp::Reverse;

use spivot_ir::{Error, Module, Op, Result, Value, invalid, unsupported};
use spivot_passes::ResourceKind;

use super::Extent;
use super::describe::{Resource, is_in_raster_order, label};
use crate::binding_map::BindingMap;
use crate::program::Program;
use crate::report::SlotKind;
use crate::target::{Feature, Platform};
use crate::textures::{READ_ONLY, image_in};

/// A descriptor or an array of them.
pub struct Place {
    /// The first is the longest, and gives it its type. The others are aliases.
    pub resources: Vec<Resource>,
    /// The set, if that is an argument buffer.
    pub set: Option<u32>,
    pub is_table: bool,
    /// The first index or id. That of a table is of the pointer to it.
    pub index: u32,
}

impl Place {
    pub fn owner(&self) -> &Resource {
        &self.resources[0]
    }

    /// How many indices or ids it takes.
    pub fn room(&self) -> u32 {
        match self.owner().extent {
            _ if self.is_table => 1,
            Extent::Array(count) => count.max(self.owner().stated.count.unwrap_or(0)),
            _ => self.owner().stated.count.unwrap_or(1),
        }
    }

    /// The kind of its indices, if it is in no argument buffer.
    pub fn slot_kind(&self) -> SlotKind {
        if self.is_table { SlotKind::Buffer } else { self.owner().slot_kind() }
    }

    pub fn is_direct(&self) -> bool {
        self.set.is_none() && !self.is_table
    }

    /// The arrays that get another type or address space, each with its new extent.
    pub fn reshaped_arrays(&self) -> impl Iterator<Item = (Value, Extent)> {
        let changed = self.resources.iter().filter(|it| it.extent != Extent::One && (it.is_open || !self.is_direct()));
        changed.map(|resource| (resource.variable, if self.is_table { Extent::Unsized } else { resource.extent }))
    }

    /// Buffers are cast when their descriptor has been read. To take a descriptor itself as another type, it must be
    /// in memory whose layout is known.
    fn can_hold(&self, module: &Module, program: &Program, map: &BindingMap, alias: &Resource) -> bool {
        let (owner, is_in_memory) = (self.owner(), !self.is_direct() && !map.is_tier_1);
        let casts_buffer = owner.is_block() && (self.is_direct() || is_in_memory || alias.extent == Extent::One);
        owner.kind == alias.kind && (casts_buffer || module[owner.variable].ty == module[alias.variable].ty)
            || owner.slot_kind() == alias.slot_kind() && is_in_memory && program.target.has(Feature::PLAIN_DESCRIPTORS)
    }
}

pub fn choose(
    module: &Module,
    program: &mut Program,
    map: &BindingMap,
    entry: usize,
    resources: Vec<Resource>,
) -> Result<Vec<Place>> {
    let mut places: Vec<Place> = Vec::new();
    for resource in resources {
        let binding = resource.binding;
        let mut neighbours = places.iter_mut().rev().take_while(|place| place.owner().binding == binding);
        if let Some(place) = neighbours.find(|place| place.can_hold(module, program, map, &resource)) {
            place.resources.push(resource);
            continue;
        }
        let set = binding.map(|(set, _)| set).filter(|&set| map.argument_buffer(entry, set).is_some());
        let is_no_argument = resource.kind == ResourceKind::AccelerationStructure && resource.extent != Extent::One;
        let is_table = resource.extent == Extent::Unsized || is_no_argument && set.is_none();
        places.push(Place { resources: vec![resource], set, is_table, index: 0 });
    }
    drop_unused_aliases(&mut places);
    if !map.is_tier_1 && places.iter().any(|place| place.room() > 1) {
        move_long_arrays(module, program, map, entry, &mut places);
    }
    places.iter().try_for_each(|place| check(module, program, map, entry, place))?;
    Ok(places)
}

/// An alias that is not used must not take a second index for its binding.
fn drop_unused_aliases(places: &mut Vec<Place>) {
    let is_used = |place: &Place| place.resources.iter().any(|resource| resource.is_used);
    if places.iter().all(is_used) {
        return;
    }
    let key = |place: &Place| (place.owner().binding, place.owner().slot_kind());
    let mut taken: rustc_hash::FxHashSet<_> = places.iter().filter(|place| is_used(place)).map(key).collect();
    places.retain(|place| is_used(place) || taken.insert(key(place)));
}

/// Makes tables of the arrays for which Metal has too few indices, the longest first. Stated indices stay.
fn move_long_arrays(module: &Module, program: &mut Program, map: &BindingMap, entry: usize, places: &mut [Place]) {
    let mut sets: Vec<u32> = places.iter().filter_map(|place| place.set).collect();
    sets.dedup();
    let other_buffers = sets.len() + map.vertex_buffers(entry).len() + usize::from(module.may_use(Op::ArrayLength));
    // Buffers come last, since each table takes a buffer index.
    for kind in [SlotKind::Sampler, SlotKind::Texture, SlotKind::Buffer] {
        let (attribute, limit) = kind.attribute_and_limit();
        let mut all: Vec<&mut Place> =
            places.iter_mut().filter(|it| it.set.is_none() && it.slot_kind() == kind).collect();
        let others = if kind == SlotKind::Buffer { other_buffers } else { 0 };
        let mut needed = all.iter().map(|place| u64::from(place.room())).sum::<u64>() + others as u64;
        all.retain(|it| it.room() > 1 && it.owner().extent != Extent::One && !it.owner().stated.has_indices());
        all.sort_by_key(|place| Reverse(place.room()));
        for place in all {
            let (variable, binding) = (place.owner().variable, place.owner().binding.map_or(0, |it| it.1));
            let end = if map.keeps_bindings { u64::from(binding) + u64::from(place.room()) } else { needed };
            if end > limit.into() {
                needed -= u64::from(place.room()) - u64::from(kind == SlotKind::Buffer);
                place.is_table = true;
                let outcome = "is in an argument buffer of its own, which needs tier 2";
                let name = label(module, variable);
                program.report.warn(
                    module[variable].span,
                    &format!("Metal has only {limit} {attribute} indices, so {name} {outcome}"),
                );
            }
        }
    }
}

fn check(module: &Module, program: &Program, map: &BindingMap, entry: usize, place: &Place) -> Result<()> {
    let owner = place.owner();
    let (span, name) = (module[owner.variable].span, || label(module, owner.variable));
    let refusal = |reason: &str| -> Result<(), Error> { Err(unsupported!(span, "{} {reason}", name())) };
    let any = |holds: &dyn Fn(Value) -> bool| place.resources.iter().any(|resource| holds(resource.variable));
    let is_written = |variable: Value| {
        image_in(module, module[variable].ty).and_then(|image| image.access).is_some_and(|access| access != READ_ONLY)
    };
    if place.is_table && map.is_tier_1 {
        return refusal(
            "is an array that only tier 2 of argument buffers can hold; give it a `count` in the binding map",
        );
    }
    if place.is_table && any(&|variable| is_in_raster_order(module, &module.entry_points[entry], variable)) {
        return refusal("is under an interlock, so it needs indices of its own; give it a `count` in the binding map");
    }
    if place.set.is_some() && map.is_tier_1 && program.target.platform == Platform::Ios && any(&is_written) {
        return refusal("is written to, and on iOS an argument buffer of tier 1 holds no writable texture");
    }
    if owner.stated.dynamic_offset.is_some() && (!owner.is_block() || place.set.is_none() || place.is_table) {
        let rule = "only a buffer, or an array of them with a length, in a set that is an argument buffer can have one";
        return Err(invalid!(span, "the binding map gives {} a dynamic offset; {rule}", name()));
    }
    Ok(())
}
