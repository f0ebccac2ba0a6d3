//! Gives each built-in that is used a variable of its own with GLSL's type, whether or not it was in a block.

mod table;

use smallvec::SmallVec;
use spivot_ir::spirv::{
    BuiltIn, Capability, Decoration, ExecutionModel as Stage, MemoryAccess, MemoryModel, StorageClass,
};
use spivot_ir::{
    Annotation, Builder, Contents, Decorations, Effects, EntitySet, Module, Op, Place, Result, Rewrite, Span, Type,
    TypeData, Value, invalid, unsupported,
};
use spivot_passes::with_sign;

use crate::features as has;
use crate::program::Program;

#[derive(Clone)]
pub struct BuiltInVariable {
    pub variable: Value,
    pub built_in: BuiltIn,
    pub name: String,
    /// Its first index chooses the element of `gl_in` or a like array that it is a member of.
    pub is_arrayed: bool,
}

pub fn holds_built_ins(module: &Module, variable: Value) -> bool {
    let members = module.types.members(module.types.innermost_element(module.pointee(variable)));
    module.has(module[variable].decorations, Decoration::BuiltIn)
        || members.first().is_some_and(|member| module.has(member.decorations, Decoration::BuiltIn))
}

/// All else tells a block of built-ins by its first member.
pub fn refuse_mixed_blocks(module: &Module) -> Result<()> {
    let is_built_in = |member: &spivot_ir::Member| module.has(member.decorations, Decoration::BuiltIn);
    let is_mixed = |&ty: &Type| {
        module
            .types
            .members(ty)
            .split_first()
            .is_some_and(|(first, rest)| !is_built_in(first) && rest.iter().any(is_built_in))
    };
    match module.types.all().filter(|&ty| module.types.contains(ty, Contents::AGGREGATE)).find(is_mixed) {
        Some(ty) => Err(unsupported!(module.types.span(ty), "GLSL cannot mix built-ins with other members")),
        None => Ok(()),
    }
}

/// Accesses to arrays and blocks of built-ins must have been split.
pub fn separate(module: &mut Module, program: &mut Program) -> Result<()> {
    let is_built_in = |&global: &Value| {
        matches!(module.space(global), Some(StorageClass::Input | StorageClass::Output))
            && holds_built_ins(module, global)
    };
    // The variables, and the chains into them.
    let mut built_ins = EntitySet::new();
    built_ins.extend(module.globals.iter().copied().filter(is_built_in));
    if built_ins.is_empty() {
        return Ok(());
    }
    module.rewrite(|builder, inst| {
        if !builder.any_arg(inst, |arg| built_ins.contains(arg)) {
            return Ok(Rewrite::Keep);
        }
        let op = builder[inst].op;
        if op.is_access_chain() {
            built_ins.insert(inst);
            return Ok(Rewrite::Keep);
        }
        let mut places = builder.copy_args(inst);
        for place in &mut places {
            if built_ins.contains(*place) {
                *place = redirect(builder, program, *place)?;
            }
        }
        match op {
            Op::Load => {
                let value = builder.load(places[0]);
                // Unlike other inputs it can change, so it is read where the module reads it.
                if is_volatile(builder, program, inst, places[0]) {
                    builder[value].name = builder.symbol("current");
                }
                return Ok(Rewrite::Replace(builder.bitcast(builder[inst].ty, value)));
            }
            Op::Store | Op::CopyMemory => {
                let value = if op == Op::Store { places[1] } else { builder.load(places[1]) };
                let value = builder.bitcast(builder.types.plain(builder.pointee(places[0])), value);
                builder.store(places[0], value);
                return Ok(Rewrite::Remove);
            }
            _ => builder.set_args(inst, &places),
        }
        Ok(Rewrite::Keep)
    })?;
    keep_sample_shading(module, program)
}

fn is_volatile(module: &Module, program: &Program, load: Value, place: Value) -> bool {
    let decorations = module[module.root(place)].decorations;
    module.has(decorations, Decoration::Volatile)
        || module.memory_operands(load).mask.intersects(MemoryAccess::Volatile)
        || program.stage == Stage::IntersectionKHR && module.built_in(decorations) == Some(BuiltIn::RayTmaxKHR)
}

/// Merely naming the sample's id or position makes the shader run for each sample.
fn keep_sample_shading(module: &mut Module, program: &mut Program) -> Result<()> {
    let is_per_sample = |built_in| matches!(built_in, BuiltIn::SampleId | BuiltIn::SamplePosition);
    let entry = &module.entry_points[0];
    let mut listed = entry.interface.iter().filter_map(|&global| module.built_in(module[global].decorations));
    if listed.any(is_per_sample) && !program.built_ins.iter().any(|used| is_per_sample(used.built_in)) {
        program.require(&has::SAMPLE_VARIABLES)?;
        module.prepend(entry.function, |builder| builder.native("gl_SampleID", Effects::WRITES, Type::VOID, &[]));
    }
    Ok(())
}

/// The same place in the built-in's own variable.
fn redirect(builder: &mut Builder, program: &mut Program, pointer: Value) -> Result<Value> {
    let (root, mut indices) = builder.path(pointer);
    let mut member = None;
    if !builder.has(builder[root].decorations, Decoration::BuiltIn) {
        let position = builder.types.array_levels(builder.pointee(root)).count();
        let index = indices.get(position).and_then(|&index| builder.constant_u32(index));
        member = Some(index.ok_or_else(|| unsupported!(Span::NONE, "a block of built-ins is not a value in GLSL"))?);
        indices.remove(position);
    }
    let variable = own_variable(builder, program, root, member)?;
    // GLSL leaves the length of some arrays open, and those take only constant indices.
    let mut ty = builder.pointee(variable);
    let is_arrayed = program.built_ins.iter().any(|known| known.variable == variable && known.is_arrayed);
    for (position, index) in indices.iter_mut().enumerate() {
        if builder.types.part_count(ty) == Some(1) && !(is_arrayed && position == 0) {
            *index = builder.i32(0);
        }
        ty = builder.types.part(ty, 0).unwrap_or(ty);
    }
    Ok(builder.access(variable, &indices))
}

/// The array type, or the type itself, with another innermost element.
pub fn with_element(module: &mut Module, ty: Type, innermost: Type) -> Type {
    let TypeData::Array { element, length, stride } = module.types[ty] else { return innermost };
    let element = with_element(module, element, innermost);
    module.types.intern(TypeData::Array { element, length, stride })
}

fn own_variable(module: &mut Module, program: &mut Program, root: Value, member: Option<u32>) -> Result<Value> {
    let (space, pointee) = (module.space(root).unwrap_or(StorageClass::Input), module.pointee(root));
    let members = module.types.members(module.types.innermost_element(pointee));
    let member = member.and_then(|index| members.get(index as usize)).copied();
    let built_in = module.built_in(member.map_or(module[root].decorations, |member| member.decorations));
    let built_in = built_in.filter(|_| module[root].place == Place::Global);
    let built_in = built_in.ok_or_else(|| unsupported!(Span::NONE, "GLSL cannot mix built-ins with other members"))?;
    let is_same = |known: &&BuiltInVariable| known.built_in == built_in && module.space(known.variable) == Some(space);
    if let Some(known) = program.built_ins.iter().find(is_same) {
        let shape = |ty| {
            let element = module.types.innermost_element(ty);
            let family = module.types.scalar_of(element).map(|scalar| (scalar.is_int(), scalar.is_float()));
            (module.types.array_levels(ty).count(), (module.types.width(element), family))
        };
        let outer = member.map_or(0, |_| shape(pointee).0);
        let (levels, element) = shape(member.map_or(pointee, |member| member.ty));
        if shape(module.pointee(known.variable)) != (outer + levels, element) {
            return Err(invalid!(module[root].span, "the built-in {built_in} is declared with two types"));
        }
        return Ok(known.variable);
    }

    let refusal = || unsupported!(Span::NONE, "the built-in {built_in} is not supported for GLSL");
    let is_vertex_id = built_in == BuiltIn::VertexId && !program.requirements.target.is_vulkan;
    let built_in = if is_vertex_id { BuiltIn::VertexIndex } else { built_in };
    let row = table::row(built_in).ok_or_else(refusal)?;
    let ty = member.map_or(pointee, |member| with_element(module, pointee, member.ty));
    let element = with_sign(module, module.types.innermost_element(ty), row.is_signed);
    let ty = with_element(module, ty, element);
    let variable = module.add_global("", space, ty, None);
    module[variable].decorations = match member {
        None => module[root].decorations,
        Some(member) if member.offset.is_none() && module[root].decorations == Decorations::NONE => member.decorations,
        Some(member) => {
            let offset = member.offset.map(|offset| Annotation::new(Decoration::Offset, &[offset]));
            let added: SmallVec<[_; 4]> =
                module.annotations(member.decorations).iter().cloned().chain(offset).collect();
            module.with_decorations(module[root].decorations, &added)
        }
    };
    module[variable].span = module[root].span;

    let name = name(module, program, variable, built_in, row)?;
    let is_arrayed = module.types.array_levels(ty).count() > row.dimensions && program.is_arrayed(module, variable);
    program.built_ins.push(BuiltInVariable { variable, built_in, name, is_arrayed });
    Ok(variable)
}

fn name(module: &Module, program: &mut Program, variable: Value, built_in: BuiltIn, row: table::Row) -> Result<String> {
    let (stage, is_input) = (program.stage, module.space(variable) == Some(StorageClass::Input));
    let declares = |capability| module.origin.capabilities.contains(&capability);
    if let Some(form) = table::arb_form(built_in) {
        if module.types.scalar_of(module.pointee(variable)).is_none_or(|scalar| scalar.bits() != 32) {
            return Err(unsupported!(Span::NONE, "the built-in {built_in} must be made of 32-bit integers"));
        }
        // A device may have the older extension alone.
        let is_older = declares(Capability::SubgroupBallotKHR) && !declares(Capability::GroupNonUniformBallot);
        if is_older && program.requirements.target.has(&has::BALLOT_ARB) {
            program.require(&has::BALLOT_ARB)?;
            program.require(&has::INT64)?;
            return Ok(form.into());
        }
    }
    let target = program.requirements.target;
    let is_volatile = module.has(module[variable].decorations, Decoration::Volatile);
    let (name, feature) = match built_in {
        BuiltIn::PrimitiveId if is_input && stage == Stage::Geometry => ("PrimitiveIDIn", row.feature),
        BuiltIn::SampleMask if is_input => ("SampleMaskIn", &has::SAMPLE_MASK_INPUT),
        BuiltIn::Layer | BuiltIn::ViewportIndex if matches!(stage, Stage::Vertex | Stage::TessellationEvaluation) => {
            (row.name, &has::EARLY_LAYER)
        }
        BuiltIn::ViewportMaskNV | BuiltIn::PositionPerViewNV | BuiltIn::ViewportMaskPerViewNV
            if stage == Stage::MeshNV =>
        {
            (row.name, &has::ALWAYS)
        }
        BuiltIn::HelperInvocation
            if is_volatile
                || module.may_use(Op::DemoteToHelperInvocation) && module.memory_model == MemoryModel::Vulkan =>
        {
            program.require(&has::DEMOTE)?;
            return Ok("helperInvocationEXT()".into());
        }
        BuiltIn::VertexIndex if !target.is_vulkan => ("VertexID", &has::VERTEX_ID),
        // OpenGL does not count from the first instance, which a draw can set from version 4.2 on.
        BuiltIn::InstanceIndex if !target.is_vulkan && target.version >= 420 => {
            program.require(&has::DRAW_PARAMETERS)?;
            return Ok("(gl_InstanceID + gl_BaseInstanceARB)".into());
        }
        BuiltIn::InstanceIndex | BuiltIn::InstanceId if !target.is_vulkan => ("InstanceID", &has::INSTANCE_ID),
        BuiltIn::FragDepth if !target.has_in_core(row.feature) => ("FragDepthEXT", row.feature),
        BuiltIn::Layer | BuiltIn::ViewportIndex if stage == Stage::Fragment => {
            program.require(&has::FRAGMENT_LAYER)?;
            (row.name, row.feature)
        }
        BuiltIn::PointSize if stage == Stage::Geometry => (row.name, &has::GEOMETRY_POINTS),
        BuiltIn::PointSize if matches!(stage, Stage::TessellationControl | Stage::TessellationEvaluation) => {
            (row.name, &has::TESSELLATION_POINTS)
        }
        BuiltIn::InstanceId if !program.is_ray_tracing() => {
            return Err(unsupported!(Span::NONE, "GLSL for Vulkan has the built-in InstanceId only for ray tracing"));
        }
        _ => (row.name, row.feature),
    };
    program.require(feature)?;
    Ok(["gl_", name.trim_end_matches('*'), if name.ends_with('*') { program.vendor() } else { "" }].concat())
}
