//! What the older versions and ES forbid, though they have all the words for it.

use spivot_ir::spirv::{
    Decoration, ExecutionMode as Mode, ExecutionModel as Stage, ImageFormat as Format, StorageClass as Space,
};
use spivot_ir::{Length, Member, Module, Op, Place, Result, TypeData, Value};

use super::indices::index_feature;
use crate::built_ins::holds_built_ins;
use crate::features::{self as has, Feature};
use crate::images::is_storage;
use crate::non_uniform::is_non_uniform;
use crate::program::{Program, is_interface_block};
use crate::target::{Requirements, Target};

#[rustfmt::skip]
const ES_FORMATS: [Format; 10] = [
    Format::Rgba32f, Format::Rgba16f, Format::Rgba8, Format::Rgba8Snorm, Format::Rgba32i, Format::Rgba16i,
    Format::Rgba8i, Format::Rgba32ui, Format::Rgba16ui, Format::Rgba8ui,
];
/// In ES an image can be both read and written only with one of these.
const WORD_FORMATS: [Format; 3] = [Format::R32f, Format::R32i, Format::R32ui];

/// This comes before samplers are combined, which makes new access chains without the decoration.
pub fn refuse_non_uniform(module: &Module, target: Target) -> Result<()> {
    let mut marked = None;
    module.for_each_inst(|inst| {
        if module[inst].op.is_access_chain()
            && is_non_uniform(module, inst)
            && module.args(inst).get(1).is_some_and(|&index| module[index].place == Place::Local)
        {
            marked = marked.or(Some(module[inst].span));
        }
    });
    marked
        .map_or(Ok(()), |span| Requirements::new(target).require(&has::NON_UNIFORM).map_err(|error| error.or_at(span)))
}

pub fn refuse_forbidden(module: &Module, program: &mut Program) -> Result<()> {
    let entry = &module.entry_points[0];
    let has_derivative_groups =
        entry.has_mode(Mode::DerivativeGroupQuadsKHR) || entry.has_mode(Mode::DerivativeGroupLinearKHR);
    if has_derivative_groups && entry.workgroup_size.iter().flatten().any(|&extent| module[extent].place == Place::Spec)
    {
        program.require(&has::SPECIALISED_DERIVATIVES).map_err(|error| error.or_at(entry.span))?;
    }
    let variables = module.globals.iter().filter(|&&global| module[global].place == Place::Global);
    let mut needs: Vec<_> = variables.map(|&global| (global, declaration_feature(module, program, global))).collect();
    module.for_each_inst(|inst| needs.extend(instruction_feature(module, program, inst).map(|it| (inst, it))));
    needs.into_iter().try_for_each(|(value, it)| program.require(it).map_err(|error| error.or_at(module[value].span)))
}

fn instruction_feature(module: &Module, program: &Program, inst: Value) -> Option<&'static Feature> {
    let is_computed = |value: Value| module[value].place == Place::Local;
    match (module[inst].op, module.args(inst)) {
        (Op::AccessChain | Op::InBoundsAccessChain, _) => {
            let feature = index_feature(module, program, module.root(inst))?;
            let (root, indices) = module.path(inst);
            let mut of_elements = indices.into_iter().take(module.types.array_levels(module.pointee(root)).count());
            of_elements.any(is_computed).then_some(feature)
        }
        (Op::GroupNonUniformQuadBroadcast, &[_, _, index]) if is_computed(index) => Some(&has::COMPUTED_QUAD_INDEX),
        (Op::GlslInterpolateAtCentroid | Op::GlslInterpolateAtSample | Op::GlslInterpolateAtOffset, &[input, ..]) => {
            is_component(module, input).then_some(&has::INTERPOLATED_COMPONENTS)
        }
        _ => None,
    }
}

fn is_component(module: &Module, pointer: Value) -> bool {
    let whole = module.pointee(module.root(pointer));
    module.types.width(module.pointee(pointer)) < module.types.width(module.types.innermost_element(whole))
}

fn declaration_feature(module: &Module, program: &Program, variable: Value) -> &'static Feature {
    let (types, ty) = (&module.types, module.pointee(variable));
    let element = types.innermost_element(ty);
    if matches!(types[ty], TypeData::Array { length: Length::Runtime, .. }) {
        return &has::UNSIZED_RESOURCES;
    }
    if let Some(image) = types.as_image(element).filter(|&image| is_storage(image)) {
        let is_one_way = [Decoration::NonReadable, Decoration::NonWritable]
            .iter()
            .any(|&it| module.has(module[variable].decorations, it));
        let is_in_es = WORD_FORMATS.contains(&image.format) || is_one_way && ES_FORMATS.contains(&image.format);
        return if is_in_es && !image.multisampled { &has::ALWAYS } else { &has::ALL_STORAGE_IMAGES };
    }
    let depth = types.array_levels(ty).count();
    let space = module.space(variable);
    if (program.stage, space) == (Stage::Vertex, Some(Space::Input))
        && types.scalar_of(element).is_some_and(|it| it.bits() == 64)
    {
        return &has::DOUBLE_ATTRIBUTES;
    }
    let is_nested = match space {
        Some(Space::Input | Space::Output) if !holds_built_ins(module, variable) => {
            let is_struct = types.as_struct(element).is_some();
            let is_attribute = (program.stage, space) == (Stage::Vertex, Some(Space::Input));
            let is_arrayed = program.is_arrayed(module, variable);
            let (depth, is_vertex_output) =
                (depth - usize::from(is_arrayed), is_arrayed && space == Some(Space::Output));
            let is_deep = |member: &Member| match is_interface_block(module, element) {
                true => types.as_struct(types.innermost_element(member.ty)).is_some(),
                false => types.is_aggregate(member.ty),
            };
            types.members(element).iter().any(is_deep)
                || depth > 1
                || depth == 1 && (is_struct || is_attribute || is_vertex_output)
        }
        Some(Space::Uniform | Space::StorageBuffer) => depth > 1,
        _ => false,
    };
    if is_nested { &has::NESTED_INTERFACES } else { &has::ALWAYS }
}
