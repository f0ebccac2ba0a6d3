//! The instructions of subgroup functions, and the checks of their arguments.

use smallvec::SmallVec;
use spivot_ir::spirv::{GroupOperation, Scope, Version};
use spivot_ir::{Op, Value};

use super::call::Call;
use super::function::Passing;
use crate::check::{Checked, ensure};
use crate::language::Extension::*;
use crate::language::Gate;
use crate::ty::{Basic, Ty};

pub fn emit(call: &mut Call, op: Op, operation: Option<GroupOperation>) -> Checked<Value> {
    if op.info().is_some_and(|info| info.name().starts_with("GroupNonUniform")) {
        check_target_and_type(call)?;
    } else if call.signature.result.width() != Some(1) {
        return each_component(call, |call, args| scoped(call, op, args, operation));
    }
    if call.signature.params.last().is_some_and(|param| param.1 == Passing::Constant) {
        check_cluster_size(call)?;
    }
    let (ty, mut args) = (call.result_type(), call.values.clone());
    args.insert(0, call.checker.scope(Scope::Subgroup));
    Ok(call.checker.b.builder.emit_with(op, ty, &args, operation.map(|it| it.0).as_slice()))
}

/// An instruction whose result has the type of its first argument.
fn scoped(call: &mut Call, op: Op, args: &[Value], operation: Option<GroupOperation>) -> Value {
    let scope = call.checker.scope(Scope::Subgroup);
    let ty = call.checker.b[args[0]].ty;
    call.checker.b.builder.emit_with(op, ty, &[scope, args[0]], operation.map(|it| it.0).as_slice())
}

fn check_target_and_type(call: &mut Call) -> Checked<()> {
    let (name, span, version) = (call.site.name, call.site.span, call.checker.language.spirv_version);
    ensure!(call.checker, version >= Version(1, 3), span, "`{name}` needs SPIR-V 1.3, and the target has {version}");
    let gate = Gate::any(match call.signature.params.first().and_then(|param| call.checker.component_of(param.0)) {
        Some(Basic::I8 | Basic::U8) => &[EXT_shader_subgroup_extended_types_int8],
        Some(Basic::I16 | Basic::U16) => &[EXT_shader_subgroup_extended_types_int16],
        Some(Basic::I64 | Basic::U64) => &[EXT_shader_subgroup_extended_types_int64],
        Some(Basic::F16) => &[EXT_shader_subgroup_extended_types_float16],
        _ => return Ok(()),
    });
    call.site.require_overload(call.checker, gate)
}

fn check_cluster_size(call: &mut Call) -> Checked<()> {
    let index = call.values.len() - 1;
    let size = call.checker.b.number_of(call.checker.b.default_of(call.values[index])).unwrap_or(1);
    let (is_valid, span) = ((size as u64).is_power_of_two(), call.site.args[index].span);
    ensure!(call.checker, is_valid, span, "the size of a cluster must be a power of 2, and is {size}");
    Ok(())
}

pub fn broadcast(call: &mut Call, op: Op) -> Checked<Value> {
    if call.checker.language.spirv_version < Version(1, 5) {
        call.require_constant(1, call.values[1], "before SPIR-V 1.5, the invocation")?;
    }
    emit(call, op, None)
}

pub fn quad_swap<const DIRECTION: u32>(call: &mut Call, op: Op) -> Checked<Value> {
    call.values.push(call.checker.b.u32(DIRECTION));
    emit(call, op, None)
}

pub fn unscoped(call: &mut Call, op: Op) -> Checked<Value> {
    check_target_and_type(call)?;
    call.emit_plain(op)
}

/// `ballotARB` gives the first 64 bits of SPIR-V's 128.
pub fn wide_ballot(call: &mut Call, op: Op) -> Checked<Value> {
    let ty = call.checker.lower(Ty::Vector(Basic::U32, 4));
    let ballot = call.checker.b.builder.emit(op, ty, &call.values);
    let low = call.checker.b.shuffle(ballot, &[0, 1]);
    Ok(call.emit(Op::Bitcast, &[low], &[]))
}

pub fn by_components(call: &mut Call, op: Op) -> Checked<Value> {
    each_component(call, |call, args| call.checker.b.builder.apply(op, args))
}

/// The older extensions' instructions take only scalars.
fn each_component(call: &mut Call, emit: impl Fn(&mut Call, &[Value]) -> Value) -> Checked<Value> {
    let (name, span, is_plain) = (call.site.name, call.site.span, call.signature.result.basic().is_some());
    ensure!(call.checker, is_plain, span, "`{name}` takes no vector with parameters");
    let (ty, mut args, mut parts) = (call.result_type(), call.values.clone(), SmallVec::<[Value; 4]>::new());
    for index in 0..call.checker.b.types.width(ty) {
        args[0] = call.checker.b.extract(call.values[0], index);
        parts.push(emit(call, &args));
    }
    Ok(call.checker.b.construct(ty, &parts))
}
