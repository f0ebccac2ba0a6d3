//! Calls the Metal backend.

use spivot_backend_msl::{
    self as msl, ArgumentBufferReport, ArgumentReport, Auxiliary, EntryReport, Platform, ResourceReport, SlotKind,
};
use spivot_ir::{Result, Span, Warning, invalid};
use spivot_passes::Steps;

use crate::binding_map::Tier;
use crate::reflection::{
    Argument, ArgumentBuffer, ArgumentKind, AuxiliaryBuffer, AuxiliaryKind, EntryPoint, Resource,
    SpecializationConstant, Tessellation,
};
use crate::target::Family;
use crate::{Bindings, Multiview, Options, Output, Reflection};

pub fn write(steps: &mut Steps, options: &Options, warnings: &mut Vec<Warning>) -> Result<(Output, Reflection)> {
    let platform = if options.target.family == Family::Ios { Platform::Ios } else { Platform::MacOs };
    let backend_options =
        msl::Options { target: msl::Target { platform, version: options.target.version }, choices: choices(options) };
    let mut reflection = Reflection::of_entry_points(&steps.module, Some(options.target));
    let (text, report) = msl::write(steps, backend_options, &binding_map(options, &reflection)?)?;
    warnings.extend(report.warnings);
    reflection.entry_points.iter_mut().zip(report.entry_points).for_each(|(entry, report)| complete(entry, report));
    let constants = report.constants.into_iter();
    reflection.specialization_constants =
        constants.map(|each| SpecializationConstant::new(each.id, each.name, each.scalar, each.macro_name)).collect();
    reflection.needs_precise_math = report.needs_precise_math;
    (reflection.needs_invariance, reflection.needs_logging) = (report.needs_invariance, report.needs_logging);
    Ok((Output::Text(text), reflection))
}

fn choices(options: &Options) -> msl::Choices {
    let features = &options.metal_features;
    msl::Choices {
        fetches_attachments: features.framebuffer_fetch,
        has_layered_attachments: features.layered_attachments,
        multiview: match features.multiview {
            Multiview::Off => msl::Multiview::Off,
            Multiview::Separate => msl::Multiview::Separate,
            Multiview::Layered => msl::Multiview::Layered,
        },
        pads_fragment_outputs: features.pad_fragment_outputs,
        has_wide_varyings: options.wide_varyings,
        has_zero_based_indices: features.zero_based_indices,
        has_dispatch_base: features.dispatch_base,
        flips_y: options.flip_y,
        has_symmetric_depth: features.from_opengl_depth,
        captures_vertices: features.before_tessellation,
        logs: features.logging,
        emulates_cooperative_matrices: features.emulate_cooperative_matrices,
    }
}

fn complete(entry: &mut EntryPoint, report: EntryReport) {
    entry.output_name = report.function;
    entry.fetched_colors = report.fetched_colors;
    entry.tessellation = report.tessellation.map(Tessellation::new);
    let has_sizes = report.auxiliary_buffers.iter().any(|each| each.0 == Auxiliary::BufferSizes);
    entry.resources = report.resources.into_iter().map(|each| resource(each, has_sizes)).collect();
    let set = |ArgumentBufferReport { set, buffer, id_count, is_device }| ArgumentBuffer {
        set,
        buffer,
        id_count,
        device: is_device,
    };
    entry.argument_buffers = report.argument_buffers.into_iter().map(set).collect();
    entry.argument_buffer_tier = report.argument_buffer_tier;
    let auxiliary = |(kind, buffer)| AuxiliaryBuffer { kind: auxiliary_kind(kind), buffer };
    entry.auxiliary_buffers = report.auxiliary_buffers.into_iter().map(auxiliary).collect();
}

fn auxiliary_kind(kind: Auxiliary) -> AuxiliaryKind {
    match kind {
        Auxiliary::BufferSizes => AuxiliaryKind::BufferSizes,
        Auxiliary::Views => AuxiliaryKind::Views,
        Auxiliary::DrawIndex => AuxiliaryKind::DrawIndex,
        Auxiliary::FeedbackRange => AuxiliaryKind::FeedbackRange,
        Auxiliary::Feedback(0) => AuxiliaryKind::Feedback0,
        Auxiliary::Feedback(1) => AuxiliaryKind::Feedback1,
        Auxiliary::Feedback(2) => AuxiliaryKind::Feedback2,
        Auxiliary::Feedback(_) => AuxiliaryKind::Feedback3,
        Auxiliary::TessellationDraw => AuxiliaryKind::TessellationDraw,
        Auxiliary::VertexOutputs => AuxiliaryKind::VertexOutputs,
        Auxiliary::PatchIndices => AuxiliaryKind::PatchIndices,
        Auxiliary::ControlPoints => AuxiliaryKind::ControlPoints,
        Auxiliary::PatchOutputs => AuxiliaryKind::PatchOutputs,
        Auxiliary::TessellationFactors => AuxiliaryKind::TessellationFactors,
        Auxiliary::DynamicOffsets => AuxiliaryKind::DynamicOffsets,
    }
}

fn binding_map(options: &Options, reflection: &Reflection) -> Result<msl::BindingMap> {
    let map = &options.binding_map;
    if let Some(fault) = map.fault() {
        return Err(invalid!(Span::NONE, "{fault}"));
    }
    let stated = |kind| Some((kind, *map.auxiliary_buffers.get(&auxiliary_kind(kind))?));
    Ok(msl::BindingMap {
        keeps_bindings: options.bindings == Bindings::Keep,
        auxiliary_indices: Auxiliary::all().filter_map(stated).collect(),
        has_argument_buffers: map.argument_buffers,
        is_tier_1: map.argument_buffer_tier == Tier::One,
        keeps_unused: map.keep_unused,
        is_complete: map.complete,
        entry_points: reflection.entry_points.iter().map(|entry| map.for_stage(entry.stage)).collect(),
    })
}

fn argument(&ArgumentReport { kind, buffer, id, is_table }: &ArgumentReport) -> Argument {
    let holds = match kind {
        SlotKind::Buffer => ArgumentKind::Buffer,
        SlotKind::Texture => ArgumentKind::Texture,
        SlotKind::Sampler => ArgumentKind::Sampler,
    };
    Argument { holds, buffer, id, table: is_table }
}

fn resource(report: ResourceReport, has_sizes: bool) -> Resource {
    let index = |kind| report.slots.iter().find(|slot| slot.kind == kind).map(|slot| slot.index);
    Resource {
        buffer: index(SlotKind::Buffer),
        texture: index(SlotKind::Texture),
        sampler: index(SlotKind::Sampler),
        arguments: report.arguments.iter().map(argument).collect(),
        size_index: report.size_index.filter(|_| has_sizes),
        dynamic_offset: report.dynamic_offset,
        texture_type: report.texture_type,
        ..Resource::new(report.name, report.kind, report.binding, report.count)
    }
}
