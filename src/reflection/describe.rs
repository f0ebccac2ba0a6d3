//! Fills a reflection from a module. A backend's own report then changes names and adds indices.

use std::collections::{HashMap, HashSet};

use spivot_backend_spirv::Environment;
use spivot_ir::spirv::{Decoration, ExecutionModel, StorageClass};
use spivot_ir::{Member, Module, Scalar, Value};
use spivot_passes::{
    Steps, descriptor_count, float_value, global_uses, is_declared, resource_binding, resource_kind, resource_name,
    spec_defaults,
};

use super::describe_types::Describer;
use super::{
    Access, Constant, EntryPoint, FORMAT_VERSION, Features, LooseUniform, Reflection, Resource, ResourceKind,
    SpecializationConstant, Stage, Variable,
};
use crate::Target;

impl Reflection {
    /// What the module says of its entry points, for a backend to complete.
    pub(crate) fn of_entry_points(module: &Module, target: Option<Target>) -> Reflection {
        let entry_point = |entry: &spivot_ir::EntryPoint| {
            let defaults =
                entry.workgroup_size.map(|size| size.map(|extent| module.default_bits(extent)?.try_into().ok()));
            let ids = entry.workgroup_size.map(|size| size.map(|extent| spec_id(module, extent)));
            EntryPoint {
                name: module.str(entry.name).into(),
                output_name: module.str(entry.name).into(),
                stage: stage(entry.stage),
                workgroup_size: defaults.and_then(|[x, y, z]| Some([x?, y?, z?])),
                workgroup_size_constants: ids.filter(|ids| *ids != [None; 3]),
                resources: Vec::new(),
                argument_buffers: Vec::new(),
                argument_buffer_tier: None,
                auxiliary_buffers: Vec::new(),
                fetched_colors: Vec::new(),
                tessellation: None,
                vertex_inputs: Vec::new(),
                inputs: Vec::new(),
                outputs: Vec::new(),
            }
        };
        Reflection {
            version: FORMAT_VERSION,
            target: target.map(Target::name),
            entry_points: module.entry_points.iter().map(entry_point).collect(),
            specialization_constants: Vec::new(),
            structs: Vec::new(),
            features: None,
            loose_uniforms: loose_uniforms(module),
            needs_precise_math: false,
            needs_invariance: false,
            needs_logging: false,
        }
    }

    /// For an output that keeps the module's names, bindings and constants.
    pub(crate) fn of_module(module: &Module, target: Option<Target>) -> Reflection {
        let (mut reflection, uses) = (Reflection::of_entry_points(module, target), global_uses(module));
        for (entry, reflected) in module.entry_points.iter().zip(&mut reflection.entry_points) {
            reflected.resources = uses[entry.function].iter().filter_map(|&global| resource(module, global)).collect();
            sort(&mut reflected.resources);
        }
        let constant = |&global: &Value| {
            let (id, scalar) = (spec_id(module, global)?, module.types.scalar_of(module[global].ty)?);
            Some(SpecializationConstant::new(id, module.name(global).into(), scalar, None))
        };
        reflection.specialization_constants = module.globals.iter().filter_map(constant).collect();
        reflection
    }

    /// Adds what only a full reflection has. `module` is the input, with the same entry points.
    pub(crate) fn add_details(&mut self, mut module: Module) {
        let defaults = spec_defaults(&mut module);
        let (mut describer, uses) = (Describer::new(&module, &defaults), global_uses(&module));
        let used: HashSet<&Value> = module.entry_points.iter().flat_map(|entry| &uses[entry.function]).collect();
        let is_idle = |global: &&Value| !used.contains(global) && resource_kind(&module, **global).is_some();
        let idle: Vec<&Value> = module.globals.iter().filter(is_idle).collect();
        for (entry, reflected) in module.entry_points.iter().zip(&mut self.entry_points) {
            let declared = uses[entry.function].iter().chain(idle.iter().copied()).filter_map(|global| {
                let plain = resource(&module, *global)?;
                let ty = Some(describer.data_type(module.pointee(*global)));
                Some(Resource {
                    used: Some(used.contains(global)),
                    access: access(&module, *global, &plain),
                    ty,
                    ..plain
                })
            });
            merge(&mut reflected.resources, declared.collect());

            let own: HashSet<&Value> = uses[entry.function].iter().collect();
            let all = uses[entry.function].iter().chain(entry.interface.iter().filter(|global| !own.contains(global)));
            for (space, list) in
                [(StorageClass::Input, &mut reflected.inputs), (StorageClass::Output, &mut reflected.outputs)]
            {
                list.extend(all.clone().filter(|&&global| module.space(global) == Some(space)).map(|&global| {
                    Variable {
                        used: Some(own.contains(&global)),
                        ..describer.variable(module.name(global), module.pointee(global), module[global].decorations)
                    }
                }));
                list.sort_by_key(|variable| (variable.location.is_none(), variable.location, variable.component));
            }
            let size = entry.workgroup_size.map(|size| size.map(|extent| describer.number(extent)));
            reflected.workgroup_size = size.and_then(|[x, y, z]| Some([x?, y?, z?]));
        }
        self.structs = describer.into_structs();

        let by_id: HashMap<u32, Value> =
            module.globals.iter().filter_map(|&global| Some((spec_id(&module, global)?, global))).collect();
        for constant in &mut self.specialization_constants {
            constant.default = by_id.get(&constant.id).and_then(|&global| default(&module, global));
        }
        self.features = self.features.take().or_else(|| lowest_features(&module));
    }
}

fn spec_id(module: &Module, value: Value) -> Option<u32> {
    module.decoration(module[value].decorations, Decoration::SpecId)
}

fn resource(module: &Module, variable: Value) -> Option<Resource> {
    let (kind, name) = (resource_kind(module, variable)?, resource_name(module, variable));
    Some(Resource::new(name.into(), kind, resource_binding(module, variable), descriptor_count(module, variable)))
}

fn sort(resources: &mut [Resource]) {
    resources.sort_by_key(|resource| (resource.binding.is_none(), resource.set, resource.binding));
}

/// The output may have a declared resource once, several times (with several samplers) or not at all.
fn merge(written: &mut Vec<Resource>, declared: Vec<Resource>) {
    let key = |resource: &Resource| (resource.set, resource.binding, resource.name.clone());
    // Aliases without names have one key, and are paired in order.
    let mut by_key: HashMap<_, (usize, Vec<Resource>)> = HashMap::new();
    let keys: Vec<_> = declared.iter().map(key).collect();
    declared.into_iter().for_each(|resource| by_key.entry(key(&resource)).or_default().1.push(resource));
    for resource in written.iter_mut() {
        let Some((paired, aliases)) = by_key.get_mut(&key(resource)) else { continue };
        let source = &aliases[(*paired).min(aliases.len() - 1)];
        (resource.used, resource.access, resource.ty) = (source.used, source.access, source.ty.clone());
        *paired += 1;
    }
    for (paired, aliases) in keys.iter().filter_map(|key| by_key.remove(key)) {
        written.extend(aliases.into_iter().skip(paired));
    }
    sort(written);
}

fn access(module: &Module, variable: Value, resource: &Resource) -> Option<Access> {
    let is = |decoration| is_declared(module, variable, decoration);
    match resource.kind {
        ResourceKind::StorageBuffer | ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer => {
            Some(match (is(Decoration::NonWritable), is(Decoration::NonReadable)) {
                (true, _) => Access::Read,
                (_, true) => Access::Write,
                _ => Access::ReadWrite,
            })
        }
        _ => None,
    }
}

fn default(module: &Module, constant: Value) -> Option<Constant> {
    let (bits, scalar) = (module.default_bits(constant)?, module.types.scalar_of(module[constant].ty)?);
    let spare = 64 - scalar.bits().clamp(1, 64);
    let signed = (bits << spare) as i64 >> spare;
    Some(match scalar {
        Scalar::Bool => Constant::Bool(bits != 0),
        Scalar::Int { signed: true, .. } if signed < 0 => Constant::Negative(signed),
        Scalar::Int { .. } => Constant::Natural(bits),
        Scalar::Float { bits: width, .. } => match float_value(bits, scalar) {
            number if !number.is_finite() => Constant::NotFinite(number.to_string()),
            // The fewest digits that give the same 32 bits: 0.1, and not 0.10000000149011612.
            number if width == 32 => Constant::Float((number as f32).to_string().parse().ok()?),
            number => Constant::Float(number),
        },
    })
}

fn lowest_features(module: &Module) -> Option<Features> {
    Environment::ALL.into_iter().find_map(|environment| {
        let words = spivot_backend_spirv::write(&mut Steps::new(module.clone(), &mut |_, _| {}), environment).ok()?;
        Some(Features::of_words(&words, environment))
    })
}

fn loose_uniforms(module: &Module) -> Vec<LooseUniform> {
    let blocks = module.globals.iter().filter_map(|&global| module.types.as_struct(module.pointee(global)));
    let gathered = blocks.filter(|block| module.str(block.name) == spivot_frontend_glsl::LOOSE_UNIFORMS);
    let member = |member: &Member| Some(LooseUniform { name: module.str(member.name).into(), offset: member.offset? });
    gathered.flat_map(|block| &block.members).filter_map(member).collect()
}

pub fn stage(model: ExecutionModel) -> Stage {
    match model {
        ExecutionModel::Vertex => Stage::Vertex,
        ExecutionModel::TessellationControl => Stage::TessellationControl,
        ExecutionModel::TessellationEvaluation => Stage::TessellationEvaluation,
        ExecutionModel::Geometry => Stage::Geometry,
        ExecutionModel::Fragment => Stage::Fragment,
        ExecutionModel::TaskNV | ExecutionModel::TaskEXT => Stage::Task,
        ExecutionModel::MeshNV | ExecutionModel::MeshEXT => Stage::Mesh,
        ExecutionModel::RayGenerationKHR => Stage::RayGeneration,
        ExecutionModel::IntersectionKHR => Stage::Intersection,
        ExecutionModel::AnyHitKHR => Stage::AnyHit,
        ExecutionModel::ClosestHitKHR => Stage::ClosestHit,
        ExecutionModel::MissKHR => Stage::Miss,
        ExecutionModel::CallableKHR => Stage::Callable,
        _ => Stage::Compute,
    }
}
