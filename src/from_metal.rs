//! Calls the Metal frontend.

use spivot_frontend_msl::{self as msl, OriginalArgument, OriginalEntry, OriginalResource, SamplerState, Slot};
use spivot_ir::Module;
use spivot_preprocess::Dialect;

use crate::reflection::{
    Argument, AuxiliaryBuffer, AuxiliaryKind, EntryPoint, ImmutableSampler, Resource, ResourceKind,
};
use crate::target::Family;
use crate::unit::Unit;
use crate::{Input, Options, Reflection, to_spirv};

pub fn preprocess(text: &str, input: &Input, options: &Options) -> Unit {
    Unit::new(text, input, options, Dialect::Cpp, Some(msl::PRELUDE), &mut ())
}

/// `None` if there is an error among the messages. The module is not yet validated.
pub fn read(unit: &mut Unit, options: &Options) -> Option<(Module, msl::Output)> {
    let frontend_options = msl::Options {
        spirv_version: to_spirv::chosen_version(options),
        has_variable_pointers: options.target.family != Family::OpenGl,
        entry: options.entry.clone(),
        workgroup_size: options.workgroup_size,
        originals: options.restore.as_ref().map(|it| it.entry_points.iter().map(original_entry).collect()),
    };
    msl::read(&mut unit.tokens, &frontend_options, &mut unit.messages)
}

fn original_entry(entry: &EntryPoint) -> OriginalEntry {
    OriginalEntry {
        function: entry.output_name.clone(),
        name: entry.name.clone(),
        workgroup_size: entry.workgroup_size,
        workgroup_size_constants: entry.workgroup_size_constants.unwrap_or_default(),
        resources: entry.resources.iter().flat_map(original_resources).collect(),
        arguments: entry.resources.iter().flat_map(original_arguments).collect(),
        has_plain_layout: entry.argument_buffer_tier == Some(2),
        tables: tables(entry).map(|table| table.buffer).collect(),
    }
}

/// The auxiliary buffers that say something about the other buffers.
pub fn tables(entry: &EntryPoint) -> impl Iterator<Item = &AuxiliaryBuffer> {
    entry
        .auxiliary_buffers
        .iter()
        .filter(|it| matches!(it.kind, AuxiliaryKind::BufferSizes | AuxiliaryKind::DynamicOffsets))
}

fn original_kind(resource: &Resource) -> spivot_passes::ResourceKind {
    use spivot_passes::ResourceKind as Kind;
    // The frontend tells no others apart.
    match resource.kind {
        ResourceKind::UniformBuffer => Kind::UniformBuffer,
        ResourceKind::PushConstants => Kind::PushConstants,
        ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer => Kind::StorageImage,
        ResourceKind::InputAttachment => Kind::InputAttachment,
        _ => Kind::Other,
    }
}

fn original_arguments(resource: &Resource) -> impl Iterator<Item = OriginalArgument> {
    resource.arguments.iter().filter_map(|&Argument { buffer, id, table, .. }| {
        let (kind, binding) = (original_kind(resource), resource.set.zip(resource.binding)?);
        Some(OriginalArgument { buffer, id, is_table: table, count: resource.count, kind, binding })
    })
}

fn original_resources(resource: &Resource) -> impl Iterator<Item = OriginalResource> {
    let kind = original_kind(resource);
    let (count, binding) = (resource.count.unwrap_or(1), resource.set.zip(resource.binding));
    let indices =
        [(Slot::Buffer, resource.buffer), (Slot::Texture, resource.texture), (Slot::Sampler, resource.sampler)];
    indices
        .into_iter()
        .filter_map(move |(slot, index)| Some(OriginalResource { slot, index: index?, count, kind, binding }))
}

/// Adds the state of each `constexpr` sampler to its resource, or to the images that it was combined with.
pub fn complete(reflection: &mut Reflection, output: &msl::Output) {
    for resource in reflection.entry_points.iter_mut().flat_map(|entry| &mut entry.resources) {
        let own = resource.set.zip(resource.binding).filter(|_| resource.kind == ResourceKind::Sampler);
        let sampler = resource.combined_with.or(own.map(Into::into));
        let found = output.immutable_samplers.iter().find(|(binding, _)| Some(*binding) == sampler);
        resource.immutable_sampler = found.map(|(_, state)| immutable_sampler(state));
    }
}

fn immutable_sampler(state: &SamplerState) -> ImmutableSampler {
    let has_border = state.address.contains(&"clamp_to_border");
    ImmutableSampler {
        mag_filter: state.mag_filter.into(),
        min_filter: state.min_filter.into(),
        mip_filter: state.mip_filter.into(),
        address: state.address.map(Into::into),
        border_color: has_border.then(|| state.border_color.into()),
        compare_func: (state.compare_func != "none").then(|| state.compare_func.into()),
        lod_clamp: (state.lod_clamp != [0.0, f32::MAX]).then_some(state.lod_clamp),
        max_anisotropy: state.max_anisotropy,
    }
}
