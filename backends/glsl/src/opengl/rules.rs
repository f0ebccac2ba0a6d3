//! What the older versions and ES forbid, though they have all the words for it.

use spivot_ir::spirv::{
    BuiltIn, Class, Decoration, ExecutionMode as Mode, ExecutionModel as Stage, ImageFormat as Format,
    StorageClass as Space,
};
use spivot_ir::{Builder, Module, Op, Place, Result, Rewrite, Scalar, TypeData, Value};

use super::counters::counter_operation;
use crate::built_ins::holds_built_ins;
use crate::features::{self as has, Feature};
use crate::images::is_storage;
use crate::non_uniform::is_non_uniform;
use crate::program::Program;
use crate::target::{Profile, Requirements, Target};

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

/// Refuses what the target forbids, and rewrites what it can do in another way.
pub fn apply_rules(module: &mut Module, program: &mut Program) -> Result<()> {
    if program.requirements.target.profile == Profile::Es {
        state_image_access(module);
    }
    let entry = &module.entry_points[0];
    let has_derivative_groups =
        entry.has_mode(Mode::DerivativeGroupQuadsKHR) || entry.has_mode(Mode::DerivativeGroupLinearKHR);
    if has_derivative_groups && entry.workgroup_size.iter().flatten().any(|&extent| module[extent].place == Place::Spec)
    {
        program.require(&has::SPECIALISED_DERIVATIVES).map_err(|error| error.or_at(entry.span))?;
    }
    if entry.has_mode(Mode::EarlyFragmentTests) {
        make_depth_private(module);
    }
    for &global in module.globals.iter().filter(|&&global| module[global].place == Place::Global) {
        let feature = declaration_feature(module, program, global);
        program.require(feature).map_err(|error| error.or_at(module[global].span))?;
    }
    module.rewrite(|builder, inst| {
        match builder[inst].op {
            Op::AccessChain | Op::InBoundsAccessChain => match index_feature(builder, program, inst) {
                Some(feature) => program.require(feature)?,
                None => hide_specialised_indices(builder, inst),
            },
            op if op.class() == Class::Atomic && builder.space(builder.args(inst)[0]) == Some(Space::AtomicCounter) => {
                return counter_operation(builder, program, inst).map(Rewrite::Replace);
            }
            // Outside Vulkan a broadcast takes a constant.
            Op::GroupNonUniformBroadcast if builder[builder.args(inst)[2]].place == Place::Local => {
                let shuffled = builder.emit(Op::GroupNonUniformShuffle, builder[inst].ty, &builder.copy_args(inst));
                return Ok(Rewrite::Replace(shuffled));
            }
            Op::GroupNonUniformQuadBroadcast if builder[builder.args(inst)[2]].place == Place::Local => {
                program.require(&has::COMPUTED_QUAD_INDEX)?
            }
            Op::GlslInterpolateAtCentroid | Op::GlslInterpolateAtSample | Op::GlslInterpolateAtOffset
                if is_component(builder, builder.args(inst)[0]) =>
            {
                program.require(&has::INTERPOLATED_COMPONENTS)?
            }
            Op::AtomicLoad | Op::AtomicStore => return Ok(read_and_write(builder, inst)),
            Op::GlslFma if !program.requirements.target.has_in_core(&has::FUSED_MULTIPLY) => {
                return Ok(multiply_and_add(builder, inst));
            }
            _ => {}
        }
        Ok(Rewrite::Keep)
    })
}

fn is_component(module: &Module, pointer: Value) -> bool {
    let whole = module.pointee(module.root(pointer));
    module.types.width(module.pointee(pointer)) < module.types.width(module.types.innermost_element(whole))
}

/// After early tests the depth that a shader writes has no effect, and compilers for OpenGL refuse the write.
fn make_depth_private(module: &mut Module) {
    for global in module.globals.clone() {
        if module.built_in(module[global].decorations) == Some(BuiltIn::FragDepth) {
            module[global].ty = module.types.pointer(Space::Private, module.pointee(global));
            module[global].decorations = module.filter_decorations(module[global].decorations, |_| false);
            module[global].name = module.symbol("unused_depth");
        }
    }
}

/// Every atomic function of OpenGL both reads and writes.
fn read_and_write(builder: &mut Builder, inst: Value) -> Rewrite {
    let mut args = builder.copy_args(inst);
    let ty = builder.pointee(args[0]);
    let is_texel = builder[args[0]].op == Op::ImageTexelPointer;
    let root = builder.root(if is_texel { builder.args(args[0])[0] } else { args[0] });
    let members = builder.types.members(builder.types.innermost_element(builder.pointee(root)));
    let mut decorations = members.iter().map(|member| member.decorations).chain([builder[root].decorations]);
    if decorations.any(|each| builder.has(each, Decoration::NonWritable) || builder.has(each, Decoration::NonReadable))
    {
        return Rewrite::Keep;
    }
    if builder[inst].op == Op::AtomicStore {
        builder.emit(Op::AtomicExchange, ty, &args);
        return Rewrite::Remove;
    }
    if !builder.types.scalar_of(ty).is_some_and(Scalar::is_int) {
        return Rewrite::Keep;
    }
    args.push(builder.constant(ty, 0));
    Rewrite::Replace(builder.emit(Op::AtomicOr, ty, &args))
}

/// Unless contraction is forbidden, an `fma` need not be fused.
fn multiply_and_add(builder: &mut Builder, inst: Value) -> Rewrite {
    if builder.has(builder[inst].decorations, Decoration::NoContraction) {
        return Rewrite::Keep;
    }
    let args = builder.copy_args(inst);
    let product = builder.apply(Op::FMul, &args[..2]);
    Rewrite::Replace(builder.apply(Op::FAdd, &[product, args[2]]))
}

/// Marks each storage image that is never read, or never written, as such.
fn state_image_access(module: &mut Module) {
    let (mut read, mut written) = (spivot_ir::EntitySet::new(), spivot_ir::EntitySet::new());
    module.for_each_inst(|inst| {
        let op = module[inst].op;
        if matches!(op, Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite | Op::ImageTexelPointer) {
            let image = module.args(inst)[0];
            let variable = module.root(if module[image].op == Op::Load { module.args(image)[0] } else { image });
            read.extend((op != Op::ImageWrite).then_some(variable));
            written.extend(matches!(op, Op::ImageWrite | Op::ImageTexelPointer).then_some(variable));
        }
    });
    for global in module.globals.clone() {
        if module.types.as_image(module.types.innermost_element(module.pointee(global))).is_some_and(is_storage) {
            for (uses, decoration) in [(&read, Decoration::NonReadable), (&written, Decoration::NonWritable)] {
                if !uses.contains(global) {
                    module.decorate(global, decoration, &[]);
                }
            }
        }
    }
}

fn declaration_feature(module: &Module, program: &Program, variable: Value) -> &'static Feature {
    let (types, ty) = (&module.types, module.pointee(variable));
    let element = types.innermost_element(ty);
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
            depth > 1 || depth == 1 && (is_struct || is_attribute)
        }
        Some(Space::Uniform | Space::StorageBuffer) => depth > 1,
        _ => false,
    };
    if is_nested { &has::NESTED_INTERFACES } else { &has::ALWAYS }
}

/// What it takes to choose at run time among the elements of a global array.
fn index_feature(module: &Module, program: &Program, chain: Value) -> Option<&'static Feature> {
    let [base, index, ..] = *module.args(chain) else { return None };
    let (root, element) = (module.root(base), module.types.innermost_element(module.pointee(base)));
    if !matches!(module.types[module.pointee(base)], TypeData::Array { .. })
        || element != module.types.innermost_element(module.pointee(root))
    {
        return None;
    }
    let feature = match module.space(root)? {
        Space::UniformConstant if is_storage(module.types.as_image(element)?) => &has::INDEXED_STORAGE,
        Space::UniformConstant | Space::Uniform => &has::INDEXED_RESOURCES,
        Space::StorageBuffer => &has::INDEXED_STORAGE,
        Space::Output if program.stage == Stage::Fragment => &has::INDEXED_OUTPUTS,
        _ => return None,
    };
    Some(if module[index].place == Place::Local { feature } else { &has::ALWAYS })
}

/// A constant index that is out of range is an error even where it is never reached. A variable is not.
fn hide_specialised_indices(builder: &mut Builder, chain: Value) {
    let mut args = builder.copy_args(chain);
    if args.iter().all(|&arg| builder[arg].place != Place::Spec) || holds_built_ins(builder, builder.root(chain)) {
        return;
    }
    for index in &mut args {
        if builder[*index].place == Place::Spec {
            *index = builder.apply(Op::CopyObject, &[*index]);
            builder.module[*index].name = builder.symbol("index");
        }
    }
    builder.set_args(chain, &args);
}
