//! Gives each variable the role that the printer needs, and reports it to the host.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{Contents, Module, Result, Struct, Substitution, Value, unsupported};
use spivot_passes::{ResourceKind, resource_name};

use super::describe::{Resource, is_in_raster_order};
use super::places::Place;
use super::{ArgumentBuffer, ArgumentMember, Descriptors, Extent, SizeIndex, View};
use crate::auxiliary::{self, Auxiliary};
use crate::binding_map::BindingMap;
use crate::print::texture_type_name;
use crate::program::{Program, Role};
use crate::report::{ArgumentBufferReport, ArgumentReport, ResourceReport, Slot, SlotKind};
use crate::textures::image_in;

/// `merged` learns the textures and samplers that are the same argument as another.
pub fn bind(
    module: &mut Module,
    program: &mut Program,
    map: &BindingMap,
    entry: usize,
    places: &[Place],
    merged: &mut Substitution,
) -> Result<()> {
    let mut binder = Binder { module, program, map, entry, dynamic_offsets: None };
    for all in places.chunk_by(|a, b| a.set == b.set) {
        match all[0].set {
            Some(set) => binder.argument_buffer(set, all)?,
            None => all.iter().for_each(|place| binder.argument(place, merged)),
        }
    }
    if let Some(table) = binder.dynamic_offsets {
        auxiliary::bind(module, program, entry, Auxiliary::DynamicOffsets, table)?;
    }
    report(module, program, map, entry, places);
    Ok(())
}

struct Binder<'a> {
    module: &'a mut Module,
    program: &'a mut Program,
    map: &'a BindingMap,
    entry: usize,
    dynamic_offsets: Option<Value>,
}

impl Binder<'_> {
    fn argument(&mut self, place: &Place, merged: &mut Substitution) {
        let (owner, slot) = (place.owner(), Slot { kind: place.slot_kind(), index: place.index });
        let is_const = place.resources.iter().all(|resource| resource.is_read_only);
        self.program.bind(self.entry, owner.variable, Role::Resource { slot, is_const });
        for alias in &place.resources[1..] {
            if place.is_table {
                self.view(place, alias, owner.variable, None);
            } else if alias.is_block() {
                self.program.bind(self.entry, alias.variable, Role::Resource { slot, is_const });
            } else {
                merged.insert(alias.variable, owner.variable);
            }
        }
    }

    fn argument_buffer(&mut self, set: u32, places: &[Place]) -> Result<()> {
        let (span, is_device) = (self.module[places[0].owner().variable].span, self.map.set(self.entry, set).is_device);
        if is_device && self.map.is_tier_1 {
            return Err(unsupported!(span, "set {set} is to be in `device` memory, which needs tier 2"));
        }
        let (ty, name) = (self.module.types.reserve_struct(), self.module.symbol(&format!("Set{set}")));
        self.module.define_struct(ty, Struct { name, ..Struct::default() });
        let space = if is_device { StorageClass::StorageBuffer } else { StorageClass::Uniform };
        let holder = self.module.add_global(&format!("set{set}"), space, ty, None);
        let slot = Slot { kind: SlotKind::Buffer, index: self.map.argument_buffer(self.entry, set).unwrap_or(set) };
        self.program.bind(self.entry, holder, Role::Resource { slot, is_const: true });

        let mut by_id: Vec<&Place> = places.iter().collect();
        by_id.sort_by_key(|place| place.index);
        let mut members = Vec::new();
        for (member, place) in (0..).zip(&by_id) {
            place.resources.iter().for_each(|resource| self.view(place, resource, holder, Some(member)));
            let (descriptors, module) = (self.descriptors(place), &*self.module);
            let is_ordered = |it: &Resource| is_in_raster_order(module, &module.entry_points[self.entry], it.variable);
            members.push(ArgumentMember {
                id: place.index,
                name: resource_name(module, place.owner().variable).into(),
                descriptors,
                is_in_raster_order: place.resources.iter().any(is_ordered),
            });
        }
        self.program.argument_buffers.insert(ty, ArgumentBuffer { members, is_padded: !self.map.is_tier_1 });
        let id_count = by_id.last().map_or(0, |place| place.index + place.room());
        let reports = &mut self.program.report.entry_points[self.entry].argument_buffers;
        reports.push(ArgumentBufferReport { set, buffer: slot.index, id_count, is_device });
        Ok(())
    }

    fn descriptors(&mut self, place: &Place) -> Descriptors {
        let (owner, module) = (place.owner(), &mut *self.module);
        let element = module.types.innermost_element(module.pointee(owner.variable));
        let space = module.space(owner.variable).filter(|_| owner.is_block());
        let is_read_only = |it: &Resource| it.kind == ResourceKind::StorageBuffer && it.is_read_only;
        Descriptors {
            element: space.map_or(element, |space| module.types.pointer(space, element)),
            extent: if place.is_table { Extent::Unsized } else { owner.extent },
            is_const: owner.extent == Extent::One && place.resources.iter().all(is_read_only),
        }
    }

    fn view(&mut self, place: &Place, resource: &Resource, holder: Value, member: Option<u32>) {
        let dynamic_offset = resource.stated.dynamic_offset.filter(|_| resource.is_used).map(|index| {
            let add = || auxiliary::add_table(self.module, "dynamic_offsets", "DynamicOffsets");
            (*self.dynamic_offsets.get_or_insert_with(add), index)
        });
        let space = self.module.space(holder).filter(|_| !place.is_table).unwrap_or(StorageClass::StorageBuffer);
        let view = View { holder, member, descriptors: self.descriptors(place), space, element: 0, dynamic_offset };
        self.program.bind(self.entry, resource.variable, Role::View(view));
    }
}

fn has_length(module: &Module, resource: &Resource) -> bool {
    let block = module.types.innermost_element(module.pointee(resource.variable));
    resource.is_block() && module.types.contains(block, Contents::RUNTIME_ARRAY)
}

fn report(module: &Module, program: &mut Program, map: &BindingMap, entry: usize, places: &[Place]) {
    // By the image, for the halves of a combined image and sampler.
    let mut positions: FxHashMap<Value, usize> = FxHashMap::default();
    let mut next_size = SlotKind::Buffer.attribute_and_limit().1;
    let report = &mut program.report.entry_points[entry];
    for place in places {
        let needs_sizes = !place.is_direct() && place.resources.iter().any(|resource| has_length(module, resource));
        let size_index = needs_sizes.then_some(SizeIndex { index: next_size, is_indirect: place.is_table });
        next_size = next_size.saturating_add(if needs_sizes { place.room() } else { 0 });
        for resource in &place.resources {
            program.size_indices.extend(size_index.map(|index| (resource.variable, index)));
            let variable = resource.whole.unwrap_or(resource.variable);
            let mut add = || {
                let is_combined = resource.whole.is_some() && resource.kind != ResourceKind::UniformTexelBuffer;
                report.resources.push(ResourceReport {
                    name: resource_name(module, variable).into(),
                    kind: if is_combined { ResourceKind::CombinedImageSampler } else { resource.kind },
                    binding: resource.binding,
                    count: match resource.extent {
                        Extent::One => Some(1),
                        Extent::Array(count) => Some(count),
                        Extent::Unsized => None,
                    },
                    slots: Vec::new(),
                    arguments: Vec::new(),
                    size_index: size_index.map(|size| size.index),
                    dynamic_offset: resource.stated.dynamic_offset,
                    texture_type: image_in(module, module[variable].ty)
                        .map(|image| texture_type_name(module, image, program.has_coherent_textures)),
                });
                report.resources.len() - 1
            };
            let position =
                if resource.whole.is_some() { *positions.entry(variable).or_insert_with(add) } else { add() };
            let (reported, kind) = (&mut report.resources[position], resource.slot_kind());
            if place.is_direct() {
                reported.slots.push(Slot { kind, index: place.index });
                continue;
            }
            let buffer = place.set.and_then(|set| map.argument_buffer(entry, set)).unwrap_or(place.index);
            let id = place.set.map(|_| place.index);
            reported.arguments.push(ArgumentReport { kind, buffer, id, is_table: place.is_table });
            report.argument_buffer_tier = Some(if map.is_tier_1 { 1 } else { 2 });
        }
    }
}
