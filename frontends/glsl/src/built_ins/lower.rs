//! The rows of the tables that are not one instruction with the arguments in order.

use smallvec::SmallVec;
use spivot_ir::spirv::{Capability, Decoration, Scope, StorageClass};
use spivot_ir::{Op, Type, Value};

use super::call::Call;
use crate::check::Checked;
use crate::ty::{Basic, Ty};

/// `mix` with booleans takes its second argument where they are true.
pub fn select(call: &mut Call, op: Op) -> Checked<Value> {
    call.values.reverse();
    call.emit_plain(op)
}

pub fn by_columns(call: &mut Call, op: Op) -> Checked<Value> {
    let ty = call.result_type();
    let mut columns = SmallVec::<[Value; 4]>::new();
    for index in 0..call.checker.b.types.part_count(ty).unwrap_or(0) {
        let args: SmallVec<[Value; 2]> = call.values.iter().map(|&arg| call.checker.b.extract(arg, index)).collect();
        columns.push(call.checker.b.emit(op, call.checker.b[args[0]].ty, &args));
    }
    Ok(call.checker.b.construct(ty, &columns))
}

/// The instruction's exponent always has 32 bits.
pub fn narrow_frexp(call: &mut Call, op: Op) -> Checked<Value> {
    let wide = call.checker.with_component(call.signature.result, Basic::I32);
    let types = [call.result_type(), call.checker.lower(wide)];
    let pair = call.struct_of(&types);
    let both = call.checker.b.emit(op, pair, &call.values);
    let exponent = call.checker.b.extract(both, 1);
    let exponent = call.checker.convert_value(exponent, wide, Basic::I16);
    call.write(1, exponent)?;
    Ok(call.checker.b.extract(both, 0))
}

pub fn bfloat_dot(call: &mut Call, op: Op) -> Checked<Value> {
    let ty = call.signature.result;
    if call.signature.params[0].0 == ty {
        // No instruction multiplies two scalars of this type.
        let factors = [0, 1].map(|index| call.checker.convert_value(call.values[index], ty, Basic::F32));
        let product = call.checker.b.emit(Op::FMul, Type::F32, &factors);
        return Ok(call.checker.convert_value(product, Ty::FLOAT, Basic::BFloat16));
    }
    call.checker.declare_capability(Capability::BFloat16DotProductKHR);
    call.emit_plain(op)
}

pub fn saturated_convert(call: &mut Call, op: Op) -> Checked<Value> {
    let ty = call.checker.lower(call.signature.params[0].0);
    // Never folded, since the decoration changes the result.
    let converted = call.checker.b.builder.emit(op, ty, &call.values);
    call.checker.b.decorate(converted, Decoration::SaturatedToLargestFloat8NormalConversionEXT, &[]);
    call.write(0, converted).map(|()| converted)
}

/// SPIR-V's only `PackedVectorFormat`.
const PACKED_4X8: u32 = 0;

pub fn integer_dot(call: &mut Call, _: Op) -> Checked<Value> {
    let [left, right] = [0, 1].map(|index| call.signature.params[index].0);
    let is_signed = |ty: Ty| call.checker.component_of(ty).is_some_and(Basic::is_signed);
    let ops = match (is_signed(left), is_signed(right)) {
        (true, true) => [Op::SDot, Op::SDotAccSat],
        (false, false) => [Op::UDot, Op::UDotAccSat],
        _ => [Op::SUDot, Op::SUDotAccSat],
    };
    let mut args = call.values.clone();
    if is_signed(right) && !is_signed(left) {
        args.swap(0, 1);
    }
    let (capability, format): (_, &[u32]) = match left {
        Ty::Scalar(_) => (Capability::DotProductInput4x8BitPacked, &[PACKED_4X8]),
        Ty::Vector(Basic::I8 | Basic::U8, 4) => (Capability::DotProductInput4x8Bit, &[]),
        _ => (Capability::DotProductInputAll, &[]),
    };
    call.checker.declare_capability(capability);
    Ok(call.emit(ops[args.len() - 2], &args, format))
}

/// SPIR-V has derivatives only of 32-bit floats.
pub fn derivative(call: &mut Call, op: Op) -> Checked<Value> {
    call.require_derivatives()?;
    let ty = call.signature.result;
    let single = call.checker.with_component(ty, Basic::F32);
    let operand = call.checker.convert_value(call.values[0], ty, Basic::F32);
    let derivative = call.checker.b.builder.apply(op, &[operand]);
    let basic = call.checker.component_of(ty).unwrap_or(Basic::F32);
    Ok(call.checker.convert_value(derivative, single, basic))
}

/// An instruction takes a pointer, so a swizzle is applied to its result.
pub fn interpolate(call: &mut Call, op: Op) -> Checked<Value> {
    match call.signature.result.basic() {
        // A double is always flat, and the instruction does not take one.
        Some(Basic::F64) => return call.checker.value(&call.site.args[0]),
        Some(Basic::F16) => call.checker.declare_extension("SPV_AMD_gpu_shader_half_float"),
        _ => {}
    }
    if op == Op::GlslInterpolateAtOffset {
        call.values[1] = call.checker.convert_value(call.values[1], call.signature.params[1].0, Basic::F32);
    }
    let ty = call.checker.b.pointee(call.values[0]);
    let whole = call.checker.b.builder.emit(op, ty, &call.values);
    Ok(match call.site.args[0].place().filter(|place| !place.swizzle.is_empty()) {
        Some(place) => call.checker.b.shuffle(whole, &place.swizzle),
        None => whole,
    })
}

/// An instruction whose only operand is a scope.
pub fn in_scope<const SCOPE: u32>(call: &mut Call, op: Op) -> Checked<Value> {
    let scope = call.checker.scope(Scope(SCOPE));
    Ok(call.emit(op, &[scope], &[]))
}

pub fn emit_mesh_tasks(call: &mut Call, op: Op) -> Checked<Value> {
    let module = &call.checker.b;
    let is_payload = |&global: &Value| module.space(global) == Some(StorageClass::TaskPayloadWorkgroupEXT);
    call.values.extend(module.globals.iter().copied().find(is_payload));
    let inst = call.emit_plain(op)?;
    call.checker.end_invocation();
    Ok(inst)
}

/// SPIR-V names an intersection by a number, where GLSL has a boolean.
pub fn intersection(call: &mut Call, op: Op) -> Checked<Value> {
    let is_committed = call.checker.b.number_of(call.values[1]) == Some(1);
    call.values[1] = call.checker.b.i32(is_committed.into());
    call.emit_plain(op)
}

pub fn payload_before_hint(call: &mut Call, op: Op) -> Checked<Value> {
    let hint = call.values.len() - 3;
    call.values[hint..].rotate_right(1);
    call.emit_plain(op)
}
