//! `RelaxedPrecision` as `mediump`.
//!
//! In SPIR-V each operation says whether it may be imprecise. In GLSL declarations do, and an operation is as precise as
//! its most precise operand. So an operation that is not relaxed gets its relaxed operands through `highp` variables.
//! Afterwards a variable, a parameter or a named value is declared `mediump` if it has the decoration.

use spivot_backend_text::has_operator;
use spivot_ir::spirv::{BuiltIn, Decoration, StorageClass as Space};
use spivot_ir::{Builder, Contents, EntitySet, Module, Op, Place, Result, Rewrite, SecondaryMap, Type, Value};

use crate::built_ins::holds_built_ins;
use crate::program::Program;

/// The precision that a compiler may find for an expression.
#[derive(Clone, Copy, Default, PartialEq)]
enum Precision {
    /// That of its surroundings, as for a literal.
    #[default]
    Open,
    Medium,
    High,
}

/// Some results in ES have low or medium precision whatever their operands are. One with a name is kept in a variable,
/// which has high precision unless it is relaxed.
pub fn name_imprecise_results(module: &mut Module, program: &Program) {
    let is_oldest = program.requirements.target.version == 100;
    let is_imprecise = |variable: Value| {
        program.built_ins.iter().filter(|each| each.variable == variable).any(|each| match each.built_in {
            BuiltIn::PointCoord | BuiltIn::SamplePosition | BuiltIn::SampleId => true,
            BuiltIn::FragCoord | BuiltIn::PointSize => is_oldest,
            _ => false,
        })
    };
    let mut results = Vec::new();
    module.for_each_inst(|inst| match module[inst].op {
        Op::BitCount | Op::GlslFindILsb | Op::GlslFindSMsb | Op::GlslFindUMsb => results.push(inst),
        Op::GlslUnpackHalf2x16 | Op::GlslUnpackSnorm4x8 | Op::GlslUnpackUnorm4x8 => results.push(inst),
        Op::Load if is_imprecise(module.root(module.args(inst)[0])) => results.push(inst),
        _ => {}
    });
    results.into_iter().for_each(|result| keep_in_variable(module, result));
}

fn keep_in_variable(module: &mut Module, value: Value) {
    if module.name(value).is_empty() {
        module[value].name = module.symbol("widened");
    }
}

fn takes_precision(module: &Module, ty: Type) -> bool {
    matches!(module.types.component(module.types.innermost_element(ty)), Type::F32 | Type::I32 | Type::U32)
}

fn is_relaxed(module: &Module, value: Value) -> bool {
    module.has(module[value].decorations, Decoration::RelaxedPrecision)
}

/// Whether the declaration of the value says `mediump`, once `keep_precise_operations` has run.
pub fn is_declared_relaxed(module: &Module, value: Value) -> bool {
    let ty = module.pointer_type(value).map_or(module[value].ty, |pointer| pointer.pointee);
    let element = module.types.innermost_element(ty);
    is_relaxed(module, value) && (takes_precision(module, ty) || module.types.as_image(element).is_some())
}

/// Joins must have no parameters.
pub fn keep_precise_operations(module: &mut Module) -> Result<()> {
    if !module.may_have_any(&[Decoration::RelaxedPrecision]) {
        return Ok(());
    }
    let params: Vec<Value> =
        module.function_order.iter().flat_map(|&function| module.functions[function].params.iter().copied()).collect();
    let is_needed = module.globals.iter().chain(&params).any(|&value| is_relaxed(module, value))
        || module.any_inst(|inst| is_relaxed(module, inst));
    if !is_needed {
        return Ok(());
    }
    settle_variables(module, &params);
    let mut precisions = SecondaryMap::<Value, Precision>::new();
    precisions.resize(module.value_count());
    for param in params {
        precisions[param] = if is_relaxed(module, param) { Precision::Medium } else { Precision::High };
    }
    for &global in module.globals.iter().filter(|&&global| module.has(module[global].decorations, Decoration::SpecId)) {
        precisions[global] = if takes_precision(module, module[global].ty) { Precision::High } else { Precision::Open };
    }
    module.rewrite(|builder, inst| {
        precisions[inst] = visit(builder, inst, &precisions);
        Ok(Rewrite::Keep)
    })
}

/// A variable stays relaxed if all that reads it is, and if it is the shader's own: the host and the other stages see
/// the same uniforms whatever one stage does with them.
fn settle_variables(module: &mut Module, params: &[Value]) {
    let mut precise = EntitySet::new();
    precise.extend(params.iter().copied().filter(|&param| module.space(param).is_some()));
    precise.extend(module.globals.iter().copied().filter(|&global| match module.space(global) {
        Some(Space::Input | Space::Output) => holds_built_ins(module, global),
        Some(Space::Private) => false,
        Some(Space::UniformConstant) => !module.types.contains(module.pointee(global), Contents::HANDLE),
        _ => true,
    }));
    module.for_each_inst(|inst| {
        let (op, is_handle) =
            (module[inst].op, |value: Value| module.types.contains(module[value].ty, Contents::HANDLE));
        if op.is_access_chain()
            || op == Op::Store
            || is_handle(inst)
            || is_relaxed(module, inst) && op != Op::FunctionCall
        {
            return;
        }
        for &arg in module.args(inst) {
            let pointer = if is_handle(arg) && module[arg].op == Op::Load { module.args(arg)[0] } else { arg };
            precise.extend(module.space(pointer).map(|_| module.root(pointer)));
        }
    });
    for variable in precise.iter() {
        if is_relaxed(module, variable) {
            let decorations = module[variable].decorations;
            module[variable].decorations =
                module.filter_decorations(decorations, |kind| kind != Decoration::RelaxedPrecision);
        }
    }
}

/// Whether it is a truth value, or a constant that 16 bits hold exactly.
fn fits_medium_precision(module: &Module, value: Value) -> bool {
    match (module[value].ty, module.constant_u32(value)) {
        (Type::BOOL, _) | (_, Some(0)) => true,
        (Type::F32, Some(bits)) => bits & 0x1FFF == 0 && (1e-4..16384.0).contains(&f32::from_bits(bits).abs()),
        (Type::I32, Some(bits)) => i16::try_from(bits as i32).is_ok(),
        (Type::U32, Some(bits)) => u16::try_from(bits).is_ok(),
        _ => false,
    }
}

fn visit(builder: &mut Builder, inst: Value, precisions: &SecondaryMap<Value, Precision>) -> Precision {
    let op = builder[inst].op;
    let is_number = takes_precision(builder, builder[inst].ty);
    if is_relaxed(builder, inst) && is_number {
        return Precision::Medium;
    }
    let own = if is_number { Precision::High } else { Precision::Open };
    // These compute nothing, or have the precision of a declaration.
    if matches!(op, Op::Variable | Op::Store | Op::Load | Op::FunctionCall) || op.is_access_chain() {
        return own;
    }
    let args = builder.copy_args(inst);
    let has = |wanted| args.iter().any(|&arg| precisions[arg] == wanted);
    let is_sampling = args.iter().any(|&arg| builder.types.contains(builder[arg].ty, Contents::HANDLE));
    match op {
        _ if is_sampling || builder.types.as_struct(builder[inst].ty).is_some() => return own,
        Op::CompositeExtract | Op::VectorShuffle | Op::VectorExtractDynamic | Op::CopyObject => {
            let is_member = builder.types.as_struct(builder[args[0]].ty).is_some();
            return if is_member && builder[args[0]].place == Place::Local { own } else { precisions[args[0]] };
        }
        Op::Select | Op::CompositeConstruct if !has(Precision::Medium) && !has(Precision::High) => {
            return Precision::Open;
        }
        _ => {}
    }
    // These only compare or move numbers, so all that could be lost are the digits of another operand.
    let is_comparison = has_operator(op) && builder[inst].ty == Type::BOOL;
    let is_safe = |&arg: &Value| precisions[arg] == Precision::Medium || fits_medium_precision(builder, arg);
    if (is_comparison || matches!(op, Op::Select | Op::CompositeConstruct)) && args.iter().all(is_safe) {
        return if is_number { Precision::Medium } else { own };
    }
    // The precision of a shift, and of some functions, is that of one operand alone.
    let is_shift = matches!(op, Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic);
    let is_symmetric = has_operator(op) && !is_shift || matches!(op, Op::Select | Op::CompositeConstruct);
    if is_symmetric && has(Precision::High) {
        return own;
    }
    for (position, &arg) in args.iter().enumerate() {
        if precisions[arg] == Precision::Medium {
            let earlier = args[..position.min(4)].iter().position(|&other| other == arg);
            let copy =
                earlier.map(|index| builder.args(inst)[index]).unwrap_or_else(|| builder.apply(Op::CopyObject, &[arg]));
            keep_in_variable(builder, copy);
            builder.args_mut(inst)[position] = copy;
        }
    }
    let is_open = if is_shift {
        precisions[args[0]] == Precision::Open
    } else {
        !has(Precision::Medium) && !has(Precision::High)
    };
    if is_number && is_open {
        keep_in_variable(builder, inst);
    }
    own
}
