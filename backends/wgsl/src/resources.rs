//! Gives each resource its group, binding and access, and each texture its kind. No number depends on what else a
//! shader has, so stages that are translated apart agree.

use rustc_hash::{FxHashMap, FxHashSet};
use spivot_ir::spirv::{Class, Decoration, ExecutionModel, ImageFormat, StorageClass};
use spivot_ir::{Effects, EntitySet, Image, Module, Op, Result, Substitution, TypeData, Value, unsupported};
use spivot_passes::{ResourceKind, global_uses, is_declared, resource_binding, resource_kind, resource_name};

/// Added to the binding of a sampler that shares it with a texture.
const SAMPLER_SHIFT: u32 = 256;
/// The group and the binding of the uniform buffer that stands for push constants.
const PUSH_CONSTANTS: (u32, u32) = (0, 512);

pub struct ResourceReport {
    pub name: String,
    pub kind: ResourceKind,
    /// In the input.
    pub binding: Option<(u32, u32)>,
    pub output_binding: (u32, u32),
    /// Of the sampler half of a combined image and sampler.
    pub sampler_binding: Option<(u32, u32)>,
    /// For storage: whether it is declared readable, and writable.
    pub access: Option<(bool, bool)>,
    /// It is a depth texture or a comparison sampler, or both.
    pub compares: bool,
}

#[derive(Default)]
struct Uses {
    read: EntitySet<Value>,
    written: EntitySet<Value>,
    compared: EntitySet<Value>,
}

/// The variable that a handle, a pointer or what was read comes from.
pub fn origin(module: &Module, mut value: Value) -> Value {
    loop {
        value = module.root(value);
        match (module[value].op, module.args(value)) {
            (Op::Load | Op::ImageRead | Op::SampledImage | Op::Image | Op::ImageTexelPointer, &[inner, ..]) => {
                value = inner
            }
            _ => return value,
        }
    }
}

fn survey(module: &Module) -> Uses {
    let mut uses = Uses::default();
    module.for_each_inst(|inst| {
        let (op, args) = (module[inst].op, module.args(inst));
        match op {
            Op::ImageRead => _ = uses.read.insert(origin(module, args[0])),
            Op::GlslModf | Op::GlslFrexp => _ = uses.written.insert(origin(module, args[1])),
            // `atomic<T>` needs write access even to be loaded.
            _ if op.class() == Class::Atomic || op.effects().contains(Effects::WRITES) => {
                uses.written.extend(args.first().map(|&target| origin(module, target)))
            }
            _ if module.as_image_access(inst).is_some_and(|access| access.depth_reference.is_some()) => {
                uses.compared.extend(module.args(args[0]).iter().map(|&half| origin(module, half)))
            }
            _ => {}
        }
    });
    uses
}

/// `combined` has the pairs from `split_combined_samplers`. Returns the resources of each entry point.
pub fn assign(module: &mut Module, combined: &[(Value, Value)]) -> Result<Vec<Vec<ResourceReport>>> {
    let (uses, globals) = (survey(module), global_uses(module));
    let is_sampler = |module: &Module, global| module.types[module.pointee(global)] == TypeData::Sampler;
    let images = module.globals.iter().filter(|&&global| module.types.as_image(module.pointee(global)).is_some());
    let image_at: FxHashMap<_, Value> = images.filter_map(|&it| Some((resource_binding(module, it)?, it))).collect();
    let (mut sampler_of, mut halves) = (Substitution::default(), EntitySet::new());
    for &(image, sampler) in combined {
        sampler_of.insert(image, sampler);
        halves.insert(sampler);
    }
    let place = |module: &Module, global: Value| match resource_binding(module, global) {
        _ if module.space(global) == Some(StorageClass::PushConstant) => Ok(PUSH_CONSTANTS),
        Some((set, binding)) if is_sampler(module, global) && image_at.contains_key(&(set, binding)) => {
            Ok((set, binding.saturating_add(SAMPLER_SHIFT)))
        }
        Some(stated) => Ok(stated),
        None => Err(unsupported!(module[global].span, "`{}` has no binding", resource_name(module, global))),
    };
    let (mut reports, mut settled) = (Vec::new(), FxHashMap::default());
    for entry in &module.entry_points {
        let is_vertex = entry.stage == ExecutionModel::Vertex;
        let own: FxHashSet<Value> = globals[entry.function].iter().copied().collect();
        let (mut owners, mut listed) = (FxHashMap::default(), Vec::new());
        // Blocks at one binding become one variable, so they are writable together.
        let written: Vec<_> = globals[entry.function].iter().filter(|&&it| uses.written.contains(it)).collect();
        let written: FxHashMap<_, _> = written.into_iter().map(|&it| (resource_binding(module, it), it)).collect();
        for &global in &globals[entry.function] {
            let Some(kind) = resource_kind(module, global) else { continue };
            let (name, span) = (resource_name(module, global), module[global].span);
            let (binding, output_binding) = (resource_binding(module, global), place(module, global)?);
            if let Some((other, its_kind)) = owners.insert(output_binding, (name, kind))
                && (kind != its_kind || !matches!(kind, ResourceKind::UniformBuffer | ResourceKind::StorageBuffer))
            {
                let (group, binding) = output_binding;
                return Err(unsupported!(
                    span,
                    "`{name}` and `{other}` would share binding {binding} of group {group}"
                ));
            }
            let is_written = written.contains_key(&binding);
            let access = match kind {
                ResourceKind::StorageBuffer | ResourceKind::StorageImage if is_written && is_vertex => {
                    return Err(unsupported!(span, "in WGSL a vertex shader cannot write to `{name}`"));
                }
                ResourceKind::StorageBuffer => {
                    Some((true, is_written || !is_vertex && !is_declared(module, global, Decoration::NonWritable)))
                }
                ResourceKind::StorageImage => {
                    let is_read = uses.read.contains(global) || is_vertex;
                    Some((is_read, is_written || !is_read))
                }
                _ => None,
            };
            let agreed: &mut (_, Option<(bool, bool)>) = settled.entry(global).or_insert((output_binding, access));
            if is_vertex {
                agreed.1 = access;
            }
            let sampler = sampler_of.get(global).filter(|sampler| own.contains(sampler));
            let report = ResourceReport {
                name: name.into(),
                kind: if sampler_of.get(global).is_some() { ResourceKind::CombinedImageSampler } else { kind },
                binding,
                output_binding,
                sampler_binding: sampler.map(|sampler| place(module, sampler)).transpose()?,
                access,
                compares: uses.compared.contains(global),
            };
            listed.extend((!halves.contains(global)).then_some((global, report)));
        }
        reports.push(listed);
    }
    for global in module.globals.clone() {
        if let Some(&(binding, access)) = settled.get(&global) {
            declare(module, global, binding, access, uses.compared.contains(global));
        }
    }
    retype_derived_values(module);
    let settle = |(global, report)| ResourceReport { access: settled.get(&global).and_then(|it| it.1), ..report };
    Ok(reports.into_iter().map(|listed| listed.into_iter().map(settle).collect()).collect())
}

fn declare(
    module: &mut Module,
    global: Value,
    (set, binding): (u32, u32),
    access: Option<(bool, bool)>,
    compares: bool,
) {
    module[global].decorations = Default::default();
    module.decorate(global, Decoration::DescriptorSet, &[set]);
    module.decorate(global, Decoration::Binding, &[binding]);
    match access {
        Some((false, _)) => module.decorate(global, Decoration::NonReadable, &[]),
        Some((_, false)) => module.decorate(global, Decoration::NonWritable, &[]),
        _ => {}
    }
    let pointee = module.pointee(global);
    if let Some(image) = module.types.as_image(pointee) {
        // Vulkan goes by the instruction and not by the type, and WGSL by the type.
        let format = if image.sampled == 2 { image.format } else { ImageFormat::Unknown };
        let image = module.types.intern(TypeData::Image(Image { depth: compares.into(), format, ..image }));
        module[global].ty = module.types.pointer(StorageClass::UniformConstant, image);
    } else if module.space(global) == Some(StorageClass::PushConstant) {
        module[global].ty = module.types.pointer(StorageClass::Uniform, pointee);
    }
}

/// Makes chains, loaded images and sampled images follow the new types of their variables.
fn retype_derived_values(module: &mut Module) {
    let mut all = Vec::new();
    module.for_each_inst(|inst| all.push(inst));
    for inst in all {
        let Some(&first) = module.args(inst).first() else { continue };
        module[inst].ty = match (module[inst].op, module.type_data(inst)) {
            (_, TypeData::Pointer(pointer)) if pointer.space == StorageClass::PushConstant => {
                module.types.pointer(StorageClass::Uniform, pointer.pointee)
            }
            (Op::Load, TypeData::Image(_)) => module.pointee(first),
            (Op::CopyObject, TypeData::Image(_)) => module[first].ty,
            (Op::SampledImage, _) => module.types.intern(TypeData::SampledImage(module[first].ty)),
            _ => continue,
        };
    }
}
