//! In WGSL an input or an output is a built-in, or a scalar or vector with a location to itself. Anything else becomes
//! a private variable, which a new entry function copies from and to such ones.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use spivot_ir::spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use spivot_ir::{Builder, Decorations, EntitySet, Function, Module, Op, Result, Rewrite, Span, Symbol};
use spivot_ir::{Terminator, Type, TypeData, Value, over_limit, unsupported};
use spivot_passes::{blocks_to_split, global_uses, split_accesses, split_built_in_blocks};

use crate::layout::part_count;

/// Far more than any device has locations for.
const MAX_LEAVES: usize = 1024;
const INTERPOLATION: [Decoration; 4] =
    [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample];

/// Afterwards no two entry points have one function.
pub fn wrap_shared_functions(module: &mut Module) {
    let mut seen = EntitySet::new();
    let shared = module.entry_points.iter().map(|entry| entry.function).filter(|&function| !seen.insert(function));
    let shared: FxHashSet<_> = shared.collect();
    for index in 0..module.entry_points.len() {
        if shared.contains(&module.entry_points[index].function) {
            wrap(module, index, |_| {}, |_| {});
        }
    }
}

fn wrap(module: &mut Module, index: usize, before: impl FnOnce(&mut Builder), after: impl FnOnce(&mut Builder)) {
    let (inner, span) = (module.entry_points[index].function, module.entry_points[index].span);
    let mut wrapper = Function::new(module.symbol("copy_interface"), Type::VOID, span);
    wrapper.body = Builder::new(module, span).region(|builder| {
        before(builder);
        builder.call(inner, &[]);
        after(builder);
        Terminator::Return(None)
    });
    let wrapper = module.functions.push(wrapper);
    module.function_order.push(wrapper);
    module.entry_points[index].function = wrapper;
}

fn is_interface(module: &Module, value: Value) -> bool {
    matches!(module.space(value), Some(StorageClass::Input | StorageClass::Output))
}

pub fn flatten(module: &mut Module) -> Result<()> {
    split_blocks(module)?;
    drop_point_size(module)?;
    let (uses, mut copied) = (global_uses(module), EntitySet::new());
    let mut plans = Vec::new();
    for entry in &module.entry_points {
        // The next stage, or a colour target, may ask for an output that is never written.
        let is_varying = |&&global: &&Value| {
            module.space(global) == Some(StorageClass::Output)
                && module.has(module[global].decorations, Decoration::Location)
                && !uses[entry.function].contains(&global)
        };
        let variables = uses[entry.function].iter().chain(entry.interface.iter().filter(is_varying));
        let mut slots: BTreeMap<Slot, Vec<Leaf>> = BTreeMap::new();
        for &variable in variables.filter(|&&global| is_interface(module, global)) {
            for leaf in
                leaves(module, variable).map_err(|error| error.or_at(module[variable].span).or_at(entry.span))?
            {
                slots.entry(leaf.slot).or_default().push(leaf);
            }
        }
        let needs_copy = |leaves: &&Vec<Leaf>| leaves.len() > 1 || !leaves[0].is_whole;
        copied.extend(slots.values().filter(needs_copy).flatten().map(|leaf| leaf.variable));
        plans.push(slots);
    }
    for (index, slots) in plans.into_iter().enumerate() {
        let (mut copies, mut listed) = (Vec::new(), Vec::new());
        let has_position = slots.keys().any(|slot| slot.built_in == Some(BuiltIn::Position.0));
        for leaves in slots.into_values() {
            if copied.contains(leaves[0].variable) {
                copies.push((declare_slot(module, &leaves)?, leaves));
            } else {
                listed.push(leaves[0].variable);
            }
        }
        if module.entry_points[index].stage == ExecutionModel::Vertex && !has_position {
            let vector = module.types.vector(Type::F32, 4);
            listed.push(module.add_global("position", StorageClass::Output, vector, None));
            module.decorate(listed[listed.len() - 1], Decoration::BuiltIn, &[BuiltIn::Position.0]);
        }
        module.entry_points[index].interface = listed;
        if !copies.is_empty() {
            let (outputs, inputs): (Vec<_>, Vec<_>) = copies.iter().partition(|(_, leaves)| leaves[0].slot.is_output);
            let all = |builder: &mut Builder, list: Vec<&(Value, Vec<Leaf>)>| {
                list.into_iter()
                    .for_each(|(variable, leaves)| leaves.iter().for_each(|leaf| copy(builder, *variable, leaf)))
            };
            wrap(module, index, |builder| all(builder, inputs), |builder| all(builder, outputs));
        }
    }
    make_private(module, &copied);
    make_integers_flat(module);
    Ok(())
}

/// Vulkan asks for that only of the fragment shader's side.
fn make_integers_flat(module: &mut Module) {
    let vertex_stages = module.entry_points.iter().filter(|entry| entry.stage == ExecutionModel::Vertex);
    for variable in vertex_stages.flat_map(|entry| entry.interface.clone()).collect::<Vec<_>>() {
        let is_integer = module.types.scalar_of(module.pointee(variable)).is_some_and(|scalar| scalar.is_int());
        let is_output = module.space(variable) == Some(StorageClass::Output);
        if is_integer && is_output && !module.has(module[variable].decorations, Decoration::Flat) {
            module.decorate(variable, Decoration::Flat, &[]);
        }
    }
}

/// `gl_PerVertex` becomes a variable for each member that is used.
fn split_blocks(module: &mut Module) -> Result<()> {
    let is_block = |module: &Module, pointer: Value| {
        let members = module.types.members(module.pointee(pointer));
        is_interface(module, pointer) && members.iter().any(|member| module.built_in(member.decorations).is_some())
    };
    split_accesses(module, is_block)?;
    let mut blocks = blocks_to_split(module, module.globals.iter().copied().filter(|&global| is_block(module, global)));
    // So that a member which WGSL lacks is refused where it is used.
    blocks.keys().for_each(|&block| module[block].span = Span::NONE);
    split_built_in_blocks(module, &mut blocks)
}

/// WebGPU's points are one pixel wide.
fn drop_point_size(module: &mut Module) -> Result<()> {
    let one = module.f32(1.0);
    module.rewrite(|builder, inst| match (builder[inst].op, builder.args(inst)) {
        (Op::Store, &[target, size]) if builder.built_in(builder[target].decorations) == Some(BuiltIn::PointSize) => {
            let refusal = || unsupported!(builder.span, "WGSL has no PointSize other than 1");
            (size == one).then_some(Rewrite::Remove).ok_or_else(refusal)
        }
        _ => Ok(Rewrite::Keep),
    })
}

/// What one variable of WGSL stands for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    is_output: bool,
    built_in: Option<u32>,
    location: u32,
    /// Of dual-source blending.
    index: Option<u32>,
}

/// A scalar or a vector in a variable, or all of a built-in.
#[derive(Clone)]
struct Leaf {
    variable: Value,
    path: Vec<u32>,
    name: String,
    ty: Type,
    slot: Slot,
    component: u32,
    qualifiers: Vec<Decoration>,
    /// The variable is as WGSL wants it.
    is_whole: bool,
}

fn leaves(module: &Module, variable: Value) -> Result<Vec<Leaf>> {
    use BuiltIn as B;
    let (ty, decorations) = (module.pointee(variable), module[variable].decorations);
    let built_in = module.built_in(decorations);
    let slot = Slot {
        is_output: module.space(variable) == Some(StorageClass::Output),
        built_in: built_in.map(|built_in| built_in.0),
        location: 0,
        index: module.decoration(decorations, Decoration::Index),
    };
    let name = module.name(variable).into();
    let whole =
        Leaf { variable, path: Vec::new(), name, ty, slot, component: 0, qualifiers: Vec::new(), is_whole: true };
    let is_signed = module.types.scalar_of(ty).is_some_and(|scalar| scalar.is_signed());
    Ok(vec![match built_in {
        None => {
            let mut found = Vec::new();
            gather(module, whole, decorations, &mut None, &mut found)?;
            return Ok(found);
        }
        Some(B::SampleMask) => {
            let path = module.types.array_levels(ty).map(|_| 0).collect();
            Leaf { path, ty: module.types.innermost_element(ty), is_whole: false, ..whole }
        }
        Some(B::ClipDistance) if slot.is_output => whole,
        // naga converts these to unsigned itself.
        Some(B::VertexIndex | B::InstanceIndex | B::SampleId | B::PrimitiveId) => whole,
        Some(B::Position | B::FragCoord | B::FragDepth | B::FrontFacing) => whole,
        Some(B::GlobalInvocationId | B::LocalInvocationId | B::LocalInvocationIndex | B::WorkgroupId)
        | Some(B::NumWorkgroups | B::SubgroupSize | B::SubgroupLocalInvocationId | B::SubgroupId | B::NumSubgroups) => {
            Leaf { is_whole: !is_signed, ..whole }
        }
        Some(other) => return Err(unsupported!(Span::NONE, "WGSL has no such built-in as {other}")),
    }])
}

fn gather(
    module: &Module,
    mut leaf: Leaf,
    own: Decorations,
    next: &mut Option<u32>,
    found: &mut Vec<Leaf>,
) -> Result<()> {
    if module.has(own, Decoration::PerVertexKHR) || module.has(own, Decoration::PerPrimitiveEXT) {
        return Err(unsupported!(Span::NONE, "WGSL has no inputs for each vertex or primitive"));
    }
    *next = module.decoration(own, Decoration::Location).or(*next);
    leaf.component = module.decoration(own, Decoration::Component).unwrap_or(leaf.component);
    leaf.qualifiers.extend(INTERPOLATION.into_iter().filter(|&kind| module.has(own, kind)));
    if matches!(module.types[leaf.ty], TypeData::Scalar(_) | TypeData::Vector { .. }) {
        let location = next.ok_or_else(|| unsupported!(Span::NONE, "`{}` has no location", leaf.name))?;
        // naga keeps a bit for every location up to the last.
        if location > u16::MAX.into() {
            return Err(over_limit!(Span::NONE, "a location for WGSL is at most {}", u16::MAX));
        }
        (*next, leaf.slot.location) = (Some(location + 1), location);
        leaf.is_whole = leaf.path.is_empty() && leaf.component == 0;
        found.push(leaf);
        return Ok(());
    }
    for index in 0..part_count(module, leaf.ty).unwrap_or(0) {
        if found.len() > MAX_LEAVES {
            return Err(over_limit!(Span::NONE, "an input or output for WGSL may take {MAX_LEAVES} locations at most"));
        }
        let member = module.types.members(leaf.ty).get(index as usize);
        let suffix =
            member.filter(|it| it.name != Symbol::EMPTY).map_or(index.to_string(), |it| module.str(it.name).into());
        let mut part = Leaf { ty: module.types.part(leaf.ty, index).unwrap_or(Type::F32), ..leaf.clone() };
        part.path.push(index);
        part.name = format!("{}_{suffix}", leaf.name);
        gather(module, part, member.map_or(Decorations::NONE, |member| member.decorations), next, found)?;
    }
    Ok(())
}

fn declare_slot(module: &mut Module, leaves: &[Leaf]) -> Result<Value> {
    let (first, span) = (&leaves[0], module[leaves[0].variable].span);
    let scalar = module.types.component(first.ty);
    let width = leaves.iter().map(|leaf| leaf.component.saturating_add(module.types.width(leaf.ty))).max().unwrap_or(1);
    let differs = |leaf: &Leaf| module.types.component(leaf.ty) != scalar || leaf.qualifiers != first.qualifiers;
    if width > 4 || leaves.iter().any(differs) {
        return Err(unsupported!(span, "what shares location {} cannot be one vector of WGSL", first.slot.location));
    }
    let ty = module
        .types
        .vector(if first.slot.built_in.is_some() && scalar == Type::I32 { Type::U32 } else { scalar }, width);
    let space = if first.slot.is_output { StorageClass::Output } else { StorageClass::Input };
    let variable = module.add_global(&first.name, space, ty, None);
    module[variable].span = span;
    match first.slot.built_in {
        Some(_) => module[variable].decorations = module[first.variable].decorations,
        None => module.decorate(variable, Decoration::Location, &[first.slot.location]),
    }
    first.slot.index.into_iter().for_each(|index| module.decorate(variable, Decoration::Index, &[index]));
    first.qualifiers.iter().for_each(|&kind| module.decorate(variable, kind, &[]));
    Ok(variable)
}

fn copy(builder: &mut Builder, variable: Value, leaf: &Leaf) {
    let path: Vec<Value> = leaf.path.iter().map(|&index| builder.u32(index)).collect();
    let (private, ty) = (builder.access(leaf.variable, &path), builder.pointee(variable));
    let width = builder.types.width(leaf.ty);
    if !leaf.slot.is_output {
        let whole = builder.load(variable);
        let part = builder.slice(whole, leaf.component, width);
        let part = builder.bitcast(leaf.ty, part);
        builder.store(private, part);
        return;
    }
    let value = builder.load(private);
    if width == builder.types.width(ty) {
        let value = builder.bitcast(ty, value);
        builder.store(variable, value);
        return;
    }
    for index in 0..width {
        let (target, part) = (builder.access_part(variable, leaf.component + index), builder.extract(value, index));
        builder.store(target, part);
    }
}

fn make_private(module: &mut Module, variables: &EntitySet<Value>) {
    let mut pointers: Vec<Value> = module.globals.iter().copied().filter(|&it| variables.contains(it)).collect();
    module.for_each_inst(|inst| pointers.extend(variables.contains(module.root(inst)).then_some(inst)));
    for pointer in pointers {
        module[pointer].ty = module.types.pointer(StorageClass::Private, module.pointee(pointer));
        module[pointer].decorations = Decorations::NONE;
    }
}
