//! What each resource of an entry point is, and what the host has said about it.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use spivot_ir::spirv::{Decoration, ExecutionMode, StorageClass};
use spivot_ir::{EntryPoint, Length, Module, Result, TypeData, Value, invalid, unsupported};
use spivot_passes::{
    ResourceKind, VariableUses, descriptor_count, is_declared, resource_binding, resource_kind, resource_name,
};

use super::Extent;
use crate::binding_map::{BindingMap, StatedResource};
use crate::layout::least_size;
use crate::program::Program;
use crate::report::SlotKind;
use crate::textures::image_in;

pub struct Resource {
    pub variable: Value,
    /// The set and the binding. Push constants have none.
    pub binding: Option<(u32, u32)>,
    pub kind: ResourceKind,
    /// With the stated count, if the shader has none.
    pub extent: Extent,
    /// The shader does not fix its length.
    pub is_open: bool,
    /// The image, if this is either half of a combined image and sampler.
    pub whole: Option<Value>,
    pub stated: StatedResource,
    pub is_used: bool,
    pub is_read_only: bool,
}

impl Resource {
    pub fn slot_kind(&self) -> SlotKind {
        slot_kind(self.kind)
    }

    pub fn is_block(&self) -> bool {
        self.slot_kind() == SlotKind::Buffer && self.kind != ResourceKind::AccelerationStructure
    }

    pub fn is_second_half(&self) -> bool {
        self.whole.is_some_and(|image| image != self.variable)
    }
}

pub fn slot_kind(kind: ResourceKind) -> SlotKind {
    use ResourceKind as K;
    match kind {
        K::UniformBuffer | K::StorageBuffer | K::PushConstants | K::AccelerationStructure => SlotKind::Buffer,
        K::Sampler => SlotKind::Sampler,
        _ => SlotKind::Texture,
    }
}

/// The halves of the combined images and samplers.
pub struct Halves {
    images: FxHashMap<Value, Value>,
    samplers: FxHashMap<Value, Value>,
}

impl Halves {
    pub fn new(combined: &[(Value, Value)]) -> Halves {
        let images = combined.iter().flat_map(|&(image, sampler)| [(image, image), (sampler, image)]).collect();
        Halves { images, samplers: combined.iter().copied().collect() }
    }
}

/// Lists every descriptor in the interface of every entry point, which is where the unused ones are looked for.
pub fn list_unused(module: &mut Module) {
    let descriptors: Vec<Value> = module.globals.iter().copied().filter(|&each| is_descriptor(module, each)).collect();
    for entry in &mut module.entry_points {
        let listed: FxHashSet<Value> = entry.interface.iter().copied().collect();
        entry.interface.extend(descriptors.iter().filter(|variable| !listed.contains(variable)));
    }
}

fn is_descriptor(module: &Module, global: Value) -> bool {
    !matches!(resource_kind(module, global), None | Some(ResourceKind::Other | ResourceKind::PushConstants))
        && resource_binding(module, global).is_some()
}

/// By set and binding, with the longest first among those at one. Push constants come last.
pub fn resources(
    module: &Module,
    program: &Program,
    map: &BindingMap,
    entry: usize,
    used: &[Value],
    halves: &Halves,
    uses: Option<&VariableUses>,
) -> Result<Vec<Resource>> {
    let mut variables: Vec<(Value, bool)> = used.iter().map(|&variable| (variable, true)).collect();
    if map.keeps_unused {
        let mut seen: FxHashSet<Value> = used.iter().copied().collect();
        for &variable in module.entry_points[entry].interface.iter().filter(|&&each| is_descriptor(module, each)) {
            let has_sampler = resource_kind(module, variable) == Some(ResourceKind::SampledImage);
            let both = [variable].into_iter().chain(halves.samplers.get(&variable).copied().filter(|_| has_sampler));
            variables.extend(both.filter(|&half| seen.insert(half)).map(|half| (half, false)));
        }
    }
    let mut resources = Vec::new();
    for (variable, is_used) in variables.into_iter().filter(|&(variable, _)| !program.has_role(variable)) {
        let Some(kind) = resource_kind(module, variable) else { continue };
        let binding = resource_binding(module, variable).filter(|_| kind != ResourceKind::PushConstants);
        let mut resource = Resource {
            variable,
            binding,
            kind,
            extent: Extent::One,
            is_open: false,
            whole: halves.images.get(&variable).copied(),
            stated: map.resource(entry, binding),
            is_used,
            is_read_only: uses.is_some_and(|uses| is_read_only(module, uses, variable)),
        };
        check(module, &resource)?;
        let is_discrete = binding.is_none_or(|(set, _)| map.argument_buffer(entry, set).is_none());
        (resource.extent, resource.is_open) = extent(module, &resource, is_discrete)?;
        resources.push(resource);
    }
    // Of uniform blocks that share a binding the first is the argument, and no cast of it may reach past its end.
    let size = |resource: &Resource| match resource.kind {
        ResourceKind::UniformBuffer => {
            least_size(module, module.types.innermost_element(module.pointee(resource.variable)))
        }
        _ => 0,
    };
    resources.sort_by_cached_key(|it| {
        (it.binding.is_none(), it.binding, Reverse(it.extent), it.is_second_half(), Reverse(size(it)))
    });
    Ok(resources)
}

fn check(module: &Module, resource: &Resource) -> Result<()> {
    let (variable, pointee) = (resource.variable, module.pointee(resource.variable));
    let (span, name) = (module[variable].span, || label(module, variable));
    if resource.kind == ResourceKind::Other {
        return Err(unsupported!(span, "{} is a uniform outside a block, which Metal has no place for", name()));
    }
    if resource.binding.is_none() && resource.kind != ResourceKind::PushConstants {
        return Err(invalid!(span, "{} has no Binding", name()));
    }
    let is_struct = module.types.as_struct(module.types.innermost_element(pointee)).is_some();
    if resource.is_block() && (!is_struct || !module.args(variable).is_empty()) {
        return Err(invalid!(span, "{} must be a block without an initialiser", name()));
    }
    if module.types.array_levels(pointee).count() > 1 {
        let advice = "fix the specialisation constants that they depend on";
        return Err(unsupported!(span, "{} is an array of arrays whose lengths are not known; {advice}", name()));
    }
    Ok(())
}

/// Also whether the shader leaves the length open.
fn extent(module: &Module, resource: &Resource, is_discrete: bool) -> Result<(Extent, bool)> {
    let (variable, stated) = (resource.variable, resource.stated.count);
    let TypeData::Array { length, .. } = module.types[module.pointee(variable)] else {
        return Ok((Extent::One, false));
    };
    match (length, stated, descriptor_count(module, variable)) {
        (Length::Fixed(count), Some(stated), _) if stated < count => Err(invalid!(
            module[variable].span,
            "{} has {count} elements, and the binding map gives it {stated}",
            label(module, variable)
        )),
        (Length::Fixed(count), ..) => Ok((Extent::Array(count), false)),
        (_, Some(stated), _) => Ok((Extent::Array(stated), true)),
        // A macro sizes it. In an argument buffer that would move what follows.
        (Length::Spec(_), None, Some(count @ 1..)) if is_discrete && !resource.is_block() => {
            Ok((Extent::Array(count), false))
        }
        _ => Ok((Extent::Unsized, true)),
    }
}

/// How a message speaks of a resource.
pub fn label(module: &Module, variable: Value) -> String {
    let name = match resource_name(module, variable) {
        "" => "the resource".into(),
        name => format!("`{name}`"),
    };
    match resource_binding(module, variable) {
        Some((set, binding)) => format!("{name} (set {set}, binding {binding})"),
        None => name,
    }
}

fn is_read_only(module: &Module, uses: &VariableUses, variable: Value) -> bool {
    is_declared(module, variable, Decoration::NonWritable) && uses[variable].stores == 0 && uses[variable].is_direct()
}

/// Whether it is a storage resource of a shader with an interlock.
pub fn is_in_raster_order(module: &Module, entry: &EntryPoint, variable: Value) -> bool {
    let interlocks = ExecutionMode::PixelInterlockOrderedEXT..=ExecutionMode::SampleInterlockUnorderedEXT;
    let is_storage = module.space(variable) == Some(StorageClass::StorageBuffer)
        || image_in(module, module[variable].ty).is_some_and(|image| image.access.is_some());
    is_storage && entry.modes.iter().any(|mode| interlocks.contains(&mode.kind))
}
