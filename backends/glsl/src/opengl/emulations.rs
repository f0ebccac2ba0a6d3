//! Rewrites what the older versions and ES can do only in another way.

use spivot_ir::spirv::{BuiltIn, Decoration, ExecutionMode as Mode, ExecutionModel as Stage, StorageClass as Space};
use spivot_ir::{Builder, EntitySet, Module, Op, Place, Result, Rewrite, Substitution, Value};

use super::dot_products::expand_dot_product;
use super::indices::index_feature;
use crate::built_ins::holds_built_ins;
use crate::features as has;
use crate::images::is_storage;
use crate::program::Program;
use crate::target::Profile;

pub fn emulate(module: &mut Module, program: &Program) -> Result<()> {
    let target = program.requirements.target;
    if target.profile == Profile::Es {
        state_image_access(module);
    }
    if module.entry_points[0].has_mode(Mode::EarlyFragmentTests) {
        make_depth_private(module);
    }
    if target.profile == Profile::Es && program.stage == Stage::Fragment && !target.has(&has::OUTPUT_VARIABLES) {
        keep_copies_of_read_outputs(module)?;
    }
    module.rewrite(|builder, inst| {
        Ok(match builder[inst].op {
            Op::AccessChain | Op::InBoundsAccessChain if !target.is_vulkan => {
                hide_specialised_indices(builder, program, inst);
                Rewrite::Keep
            }
            // Outside Vulkan a broadcast takes a constant.
            Op::GroupNonUniformBroadcast if builder[builder.args(inst)[2]].place == Place::Local => {
                Rewrite::Replace(builder.emit(Op::GroupNonUniformShuffle, builder[inst].ty, &builder.copy_args(inst)))
            }
            Op::GlslFma if !target.has_in_core(&has::FUSED_MULTIPLY) => multiply_and_add(builder, inst),
            _ => expand_dot_product(builder, inst).map_or(Rewrite::Keep, Rewrite::Replace),
        })
    })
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

/// `gl_FragData` has medium precision in ES, so a shader that reads an output works on a copy, and writes that through.
fn keep_copies_of_read_outputs(module: &mut Module) -> Result<()> {
    let mut read = EntitySet::new();
    module.for_each_inst(|inst| {
        if module[inst].op == Op::Load && module.space(module.args(inst)[0]) == Some(Space::Output) {
            read.extend(Some(module.root(module.args(inst)[0])).filter(|&root| !holds_built_ins(module, root)));
        }
    });
    let mut outputs = Substitution::default();
    for copy in read.iter() {
        let output = module.duplicate(copy);
        module.globals.push(output);
        module[copy].ty = module.types.pointer(Space::Private, module.pointee(copy));
        module[copy].decorations =
            module.filter_decorations(module[copy].decorations, |kind| kind == Decoration::RelaxedPrecision);
        outputs.insert(copy, output);
    }
    outputs.apply(&mut module.entry_points[0].interface);
    module.rewrite(|builder, inst| {
        let Some(copy) = builder.args(inst).first().map(|&pointer| builder.root(pointer)) else {
            return Ok(Rewrite::Keep);
        };
        match (builder[inst].op, outputs.get(copy)) {
            (op, Some(_)) if op.is_access_chain() => {
                builder.module[inst].ty = builder.module.types.pointer(Space::Private, builder.module.pointee(inst));
            }
            (Op::Store | Op::CopyMemory, Some(output)) => {
                builder.push(inst);
                let whole = builder.load(copy);
                builder.store(output, whole);
                return Ok(Rewrite::Remove);
            }
            _ => {}
        }
        Ok(Rewrite::Keep)
    })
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
    let (mut read, mut written) = (EntitySet::new(), EntitySet::new());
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

/// A constant index that is out of range is an error even where it is never reached. A variable is not.
fn hide_specialised_indices(builder: &mut Builder, program: &Program, chain: Value) {
    let mut args = builder.copy_args(chain);
    if args.iter().all(|&arg| builder[arg].place != Place::Spec) || holds_built_ins(builder, builder.root(chain)) {
        return;
    }
    // The choice of a resource stays a constant expression.
    let chooses = index_feature(builder, program, builder.root(chain)).is_some()
        && builder.types.innermost_element(builder.pointee(args[0]))
            == builder.types.innermost_element(builder.pointee(builder.root(chain)));
    let kept = if chooses { builder.types.array_levels(builder.pointee(args[0])).count() } else { 0 };
    for index in args.iter_mut().skip(1 + kept) {
        if builder[*index].place == Place::Spec {
            *index = builder.apply(Op::CopyObject, &[*index]);
            builder.module[*index].name = builder.symbol("index");
        }
    }
    builder.set_args(chain, &args);
}
