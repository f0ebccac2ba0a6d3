//! OpenGL's resources: combined samplers only, no push constants or input attachments, and one list of bindings for
//! each kind in place of descriptor sets.

use rustc_hash::{FxHashMap, FxHashSet};
use spivot_ir::spirv::{BuiltIn, Decoration, Dim, ImageOperands, StorageClass};
use spivot_ir::{Contents, EntitySet, Image, Module, Op, Result, Rewrite, Type, TypeData, Value, unsupported};
use spivot_passes::{
    ResourceKind, SamplerPair, convert_components, descriptor_count, global_uses, resource_binding, resource_kind,
    resource_name,
};

use super::ResourceReport;
use crate::built_ins::with_element;
use crate::layout::block_type;

/// Bindings from here on are numbered afresh: few drivers have so many texture units or buffer binding points.
const MAX_KEPT_BINDING: u32 = 32;

/// As many texture units as OpenGL 4.0 guarantees. It guarantees fewer binding points of the other kinds.
const MAX_BINDING_POINTS: u32 = 80;

/// Changes the image that the value is, holds or points to, and gives the value back if there was a change.
pub fn retype_image(module: &mut Module, value: Value, change: fn(Image) -> Option<Image>) -> Option<Value> {
    let pointer = module.pointer_type(value);
    let whole = pointer.map_or(module[value].ty, |pointer| pointer.pointee);
    let handle = module.types.innermost_element(whole);
    let image = change(module.types.as_image(handle)?)?;
    let mut element = module.types.intern(TypeData::Image(image));
    if matches!(module.types[handle], TypeData::SampledImage(_)) {
        element = module.types.intern(TypeData::SampledImage(element));
    }
    let ty = with_element(module, whole, element);
    module[value].ty = pointer.map_or(ty, |pointer| module.types.pointer(pointer.space, ty));
    Some(value)
}

/// An input attachment becomes a texture that is fetched at the fragment's position.
pub fn fetch_input_attachments(module: &mut Module) -> Result<()> {
    let retype = |module: &mut Module, value: Value| {
        retype_image(module, value, |image| {
            (image.dim == Dim::SubpassData).then_some(Image { dim: Dim::Dim2D, sampled: 1, ..image })
        })
    };
    let mut attachments = EntitySet::new();
    attachments.extend(module.globals.clone().into_iter().filter_map(|global| retype(module, global)));
    if attachments.is_empty() {
        return Ok(());
    }
    let ty = module.types.vector(Type::F32, 4);
    let position = module.add_global("", StorageClass::Input, ty, None);
    module.decorate(position, Decoration::BuiltIn, &[BuiltIn::FragCoord.0]);
    module.rewrite(|builder, inst| {
        attachments.extend(retype(builder, inst));
        let Some(access) = builder.as_image_access(inst).filter(|access| attachments.contains(access.image)) else {
            return Ok(Rewrite::Keep);
        };
        let whole = builder.load(position);
        let xy = builder.slice(whole, 0, 2);
        let texel = convert_components(builder, spivot_ir::Scalar::int(32, true), xy);
        let (mask, last) =
            access.sample.map_or((ImageOperands::Lod, builder.i32(0)), |sample| (ImageOperands::Sample, sample));
        let ty = builder.module.types.vector(builder.module.types.component(builder.module[inst].ty), 4);
        let fetched = builder.emit_with(Op::ImageFetch, ty, &[access.image, texel, last], &[mask.0]);
        Ok(Rewrite::Replace(builder.slice(fetched, 0, builder.types.width(builder[inst].ty))))
    })
}

/// A module need not say which images it compares. In GLSL the type does, so the uses decide it where they agree.
pub fn mark_shadow_samplers(module: &mut Module) -> Result<()> {
    let variable_of = |module: &Module, mut handle: Value| {
        while matches!(module[handle].op, Op::Image | Op::Load) {
            handle = module.args(handle)[0];
        }
        module.root(handle)
    };
    let (mut compared, mut plain) = (EntitySet::new(), EntitySet::new());
    module.for_each_inst(|inst| {
        if let Some(access) = module.as_image_access(inst) {
            let uses = if access.depth_reference.is_some() { &mut compared } else { &mut plain };
            uses.insert(variable_of(module, access.image));
        }
    });
    let retype = |module: &mut Module, value: Value| {
        let whole = module.pointer_type(value).map_or(module[value].ty, |pointer| pointer.pointee);
        if module.types.contains(whole, Contents::HANDLE) {
            let variable = variable_of(module, value);
            match (compared.contains(variable), plain.contains(variable)) {
                (true, false) => _ = retype_image(module, value, |image| Some(Image { depth: 1, ..image })),
                (false, true) => _ = retype_image(module, value, |image| Some(Image { depth: 0, ..image })),
                _ => {}
            }
        }
    };
    module.globals.clone().into_iter().for_each(|global| retype(module, global));
    module.rewrite(|builder, inst| {
        retype(builder, inst);
        Ok(Rewrite::Keep)
    })
}

/// Makes push constants, and uniform blocks if asked, into uniforms of struct type.
pub fn make_plain_uniforms(module: &mut Module, flattens_blocks: bool) -> Result<()> {
    let is_flattened = |module: &Module, pointer: Value| match module.space(pointer) {
        Some(StorageClass::Uniform) => flattens_blocks,
        space => space == Some(StorageClass::PushConstant),
    };
    let retype = |module: &mut Module, pointer: Value| {
        if is_flattened(module, pointer) {
            module[pointer].ty =
                module.types.pointer(StorageClass::UniformConstant, module.types.plain(module.pointee(pointer)));
        }
    };
    if !module.globals.iter().any(|&global| is_flattened(module, global)) {
        return Ok(());
    }
    for global in module.globals.clone() {
        if is_flattened(module, global) && module[global].op == Op::UntypedVariableKHR {
            return Err(unsupported!(module[global].span, "an untyped variable cannot be a plain uniform"));
        }
        if is_flattened(module, global) && module.name(global).is_empty() {
            // A uniform is found by its name, and a block's instance may have none.
            let name = resource_name(module, global).to_ascii_lowercase();
            module[global].name = module.symbol(&name);
        }
        retype(module, global);
    }
    module.rewrite(|builder, inst| {
        retype(builder, inst);
        Ok(Rewrite::Keep)
    })
}

/// The list of binding points that a kind of resource is in.
fn binding_space(kind: ResourceKind) -> Option<u8> {
    match kind {
        ResourceKind::UniformBuffer => Some(0),
        ResourceKind::StorageBuffer => Some(1),
        ResourceKind::CombinedImageSampler | ResourceKind::UniformTexelBuffer => Some(2),
        ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer => Some(3),
        _ => None,
    }
}

/// Removes the resources that are not used, and gives each of the others its binding point. It keeps its binding unless
/// an earlier resource has that, so stages that are translated apart agree as long as their bindings do not collide.
///
/// `originals` has the kind and the name of each variable in the input.
pub fn flatten_bindings(
    module: &mut Module,
    pairs: &[SamplerPair],
    originals: &FxHashMap<Value, (ResourceKind, String)>,
    name_suffix: &str,
) -> Result<Vec<ResourceReport>> {
    let mut is_used = EntitySet::new();
    is_used.extend(global_uses(module)[module.entry_points[0].function].iter().copied());
    let is_idle = |module: &Module, global: Value| resource_kind(module, global).is_some() && !is_used.contains(global);
    let globals = std::mem::take(&mut module.globals);
    module.globals = globals.into_iter().filter(|&global| !is_idle(module, global)).collect();
    let listed = std::mem::take(&mut module.entry_points[0].interface);
    module.entry_points[0].interface = listed.into_iter().filter(|&global| !is_idle(module, global)).collect();

    let pairs: FxHashMap<Value, &SamplerPair> = pairs.iter().map(|pair| (pair.combined, pair)).collect();
    let describe = |&variable: &Value| {
        let pair = pairs.get(&variable);
        let source = pair.map_or(variable, |pair| pair.image);
        let as_it_is = || Some((resource_kind(module, variable)?, resource_name(module, source).into()));
        let (kind, name) = originals.get(&source).cloned().or_else(as_it_is)?;
        let sampler = pair.and_then(|pair| resource_binding(module, pair.sampler?));
        Some(ResourceReport {
            variable,
            name,
            kind: if sampler.is_some() { ResourceKind::CombinedImageSampler } else { kind },
            binding: resource_binding(module, variable),
            sampler_binding: sampler,
            count: descriptor_count(module, variable),
            binding_point: None,
            output_name: String::new(),
        })
    };
    let mut reports: Vec<ResourceReport> = module.globals.iter().filter_map(describe).collect();
    reports.sort_by_key(|report| (report.binding.is_none(), report.binding));
    assign_binding_points(module, &mut reports, name_suffix)?;
    Ok(reports)
}

fn assign_binding_points(module: &mut Module, reports: &mut [ResourceReport], name_suffix: &str) -> Result<()> {
    let (mut taken, mut next_free, mut displaced) = (FxHashSet::default(), [0u32; 4], Vec::new());
    for (index, report) in reports.iter_mut().enumerate() {
        let Some(space) = resource_kind(module, report.variable).and_then(binding_space) else { continue };
        let Some(count) = report.count else {
            return Err(unsupported!(
                module[report.variable].span,
                "an unsized array of resources needs glsl450-vulkan or later"
            ));
        };
        // An array of arrays takes a binding point for each innermost element.
        let count = module
            .types
            .array_levels(module.pointee(report.variable))
            .skip(1)
            .fold(count, |count, ty| count.saturating_mul(module.types.part_count(ty).unwrap_or(u32::MAX)));
        let wanted = report
            .binding
            .map(|(_, first)| first..first.saturating_add(count))
            .filter(|range| range.end <= MAX_KEPT_BINDING);
        match wanted.filter(|range| range.clone().all(|point| !taken.contains(&(space, point)))) {
            Some(range) => {
                (report.binding_point, next_free[usize::from(space)]) =
                    (Some(range.start), next_free[usize::from(space)].max(range.end));
                taken.extend(range.map(|point| (space, point)));
            }
            None => displaced.push((index, usize::from(space), count)),
        }
    }
    for (index, space, count) in displaced {
        reports[index].binding_point = Some(next_free[space]);
        next_free[space] = next_free[space].saturating_add(count);
        if next_free[space] > MAX_BINDING_POINTS {
            let span = module[reports[index].variable].span;
            return Err(unsupported!(
                span,
                "more than {MAX_BINDING_POINTS} resources of one kind need glsl450-vulkan or later"
            ));
        }
    }
    for report in reports {
        let is_counter = module.space(report.variable) == Some(StorageClass::AtomicCounter);
        let is_gone = |kind| {
            matches!(kind, Decoration::DescriptorSet | Decoration::InputAttachmentIndex)
                || kind == Decoration::Binding && !is_counter
        };
        module[report.variable].decorations =
            module.filter_decorations(module[report.variable].decorations, |kind| !is_gone(kind));
        // A block is known by the name of its type, and a uniform that was already OpenGL's is meant to be shared.
        if report.kind != ResourceKind::Other && block_type(module, report.variable).is_none() {
            let name = Some(module.name(report.variable)).filter(|name| !name.is_empty()).unwrap_or("resource");
            let name = [name, name_suffix].concat();
            module[report.variable].name = module.symbol(&name);
        }
        if let Some(point) = report.binding_point {
            module.decorate(report.variable, Decoration::Binding, &[point]);
        }
    }
    Ok(())
}
