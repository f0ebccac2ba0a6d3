//! Floating-point arithmetic, comparisons, selection and casts.

use smallvec::SmallVec;
use spivot_ir::spirv::Class;
use spivot_ir::{Builder, Effects, Op, Place, Result, Scalar, Span, Type, TypeData, Value, unsupported};
use spivot_passes::compare_with_operators;

use super::{Lowering, convert, convert_components, float_constant, pure};
use crate::helpers::Helpers;

impl Lowering<'_> {
    pub(super) fn arithmetic(&mut self, builder: &mut Builder, inst: Value) -> Result<Option<Value>> {
        let (op, ty, args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
        let Some(&first) = args.first() else { return self.keep_if_printable(op) };
        let operand = builder[first].ty;
        let scalar = builder.types.scalar_of(operand);
        if matches!(scalar, Some(Scalar::Float { encoding: Some(_), .. }))
            && !matches!(op, Op::FConvert | Op::Bitcast | Op::ConvertFToS | Op::ConvertFToU)
            && op.class() != Class::Composite
        {
            return Err(unsupported!(Span::NONE, "{op} on bfloat is not supported for Metal"));
        }
        let is_scalar = builder.types.width(operand) == 1;
        Ok(Some(match op {
            Op::CompositeExtract
                if builder[first].op == Op::CompositeConstruct
                    && builder.types.is_aggregate(operand)
                    && builder.name(first).is_empty() =>
            {
                builder.copy_literals(inst).iter().fold(first, |value, &index| builder.extract(value, index))
            }
            Op::Select => return Ok(select(builder, ty, first, args[1], args[2])),
            Op::Bitcast | Op::ConvertPtrToU | Op::ConvertUToPtr => return Ok(cast(builder, op, ty, first)),
            _ if let Some(comparison) = compare_with_operators(builder, op, &args) => comparison,
            Op::FMod => {
                self.helper(Helpers::FLOAT_MOD);
                pure(builder, "spv_mod($*)", ty, &args)
            }
            Op::OuterProduct => {
                let count = count_of(builder, ty);
                let column = |index| {
                    let factor = builder.extract(args[1], index);
                    builder.apply(Op::VectorTimesScalar, &[first, factor])
                };
                let columns: SmallVec<[Value; 4]> = (0..count).map(column).collect();
                builder.construct(ty, &columns)
            }
            Op::QuantizeToF16 => quantize(builder, first),
            Op::GlslRadians | Op::GlslDegrees => {
                let factor = if op == Op::GlslRadians { 1f32.to_radians() } else { 1f32.to_degrees() };
                let factor = float_constant(builder, builder.types.component(ty), factor);
                builder.apply(if is_scalar { Op::FMul } else { Op::VectorTimesScalar }, &[first, factor])
            }
            // The fast forms give NaN for a large argument and for a zero one, and take no care of NaNs.
            Op::GlslTanh => precise(builder, "precise::tanh($0)", ty, &args),
            Op::GlslAtan2 => precise(builder, "precise::atan2($*)", ty, &args),
            Op::GlslNMin => precise(builder, "precise::min($*)", ty, &args),
            Op::GlslNMax => precise(builder, "precise::max($*)", ty, &args),
            Op::GlslNClamp => precise(builder, "precise::clamp($*)", ty, &args),
            Op::GlslMatrixInverse => {
                self.helper(
                    [Helpers::INVERSE_2, Helpers::INVERSE_3, Helpers::INVERSE_4][count_of(builder, ty) as usize - 2],
                );
                pure(builder, "spv_inverse($0)", ty, &args)
            }
            Op::GlslModfStruct => pair_through_reference(builder, "modf($0, %1)", ty, first, operand),
            Op::GlslFrexpStruct => {
                let exponent = builder.types.reshaped(operand, Scalar::int(32, true));
                pair_through_reference(builder, "frexp($0, %1)", ty, first, exponent)
            }
            Op::GlslLdexp => {
                let exponent = builder.types.scalar_of(builder[args[1]].ty).map_or(32, Scalar::bits);
                let signed = convert_components(builder, Scalar::int(exponent as u8, true), args[1]);
                let exponent = convert_components(builder, Scalar::int(32, true), signed);
                pure(builder, "ldexp($*)", ty, &[first, exponent])
            }
            Op::GlslPackSnorm4x8 | Op::GlslPackUnorm4x8 | Op::GlslPackSnorm2x16 | Op::GlslPackUnorm2x16
                if ty != Type::U32 =>
            {
                let packed = builder.emit(op, Type::U32, &args);
                builder.bitcast(ty, packed)
            }
            // Metal's geometric functions are only for vectors.
            Op::GlslLength if is_scalar => builder.apply(Op::GlslFAbs, &args),
            Op::GlslNormalize if is_scalar => builder.apply(Op::GlslFSign, &args),
            Op::GlslDistance if is_scalar => {
                let difference = builder.apply(Op::FSub, &args);
                builder.apply(Op::GlslFAbs, &[difference])
            }
            Op::GlslFaceForward | Op::GlslReflect | Op::GlslRefract => return Ok(geometric(builder, op, ty, &args)),
            // `flatten` has the inputs that these need.
            Op::GlslInterpolateAtCentroid | Op::GlslInterpolateAtSample | Op::GlslInterpolateAtOffset => {
                return self.require_derivatives().map(|()| None);
            }
            _ if scalar.is_some_and(Scalar::is_int) => return self.integer(builder, inst),
            _ => return self.keep_if_printable(op),
        }))
    }
}

fn count_of(builder: &Builder, composite: Type) -> u32 {
    builder.types.part_count(composite).unwrap_or(0)
}

fn select(builder: &mut Builder, ty: Type, condition: Value, chosen: Value, other: Value) -> Option<Value> {
    if builder.types.width(builder[condition].ty) > 1 {
        return Some(pure(builder, "select($*)", ty, &[other, chosen, condition]));
    }
    // `?:` cannot choose between objects of a class in different address spaces.
    let is_class = builder.types.is_aggregate(ty) || matches!(builder.types[ty], TypeData::Matrix { .. });
    let is_spec = [condition, chosen, other].iter().all(|&operand| builder[operand].place != Place::Local);
    (is_class && !is_spec).then(|| {
        let result = builder.variable(ty, Some(other));
        builder.if_then(condition, |builder| {
            builder.store(result, chosen);
            None
        });
        builder.load(result)
    })
}

fn cast(builder: &mut Builder, op: Op, ty: Type, value: Value) -> Option<Value> {
    let (from_pointer, to_pointer) = (builder.pointer_type(value).is_some(), builder.types.as_pointer(ty).is_some());
    if !from_pointer && !to_pointer {
        // Lowering an operand may have put a cast the other way before this one.
        let undone = Some(value).filter(|&value| builder[value].op == Op::Bitcast).map(|value| builder.args(value)[0]);
        return undone.filter(|&source| builder[source].ty == ty);
    }
    let address_type = builder.types.scalar(Scalar::int(64, false));
    let recast = |builder: &mut Builder, ty, value| {
        if op == Op::Bitcast { builder.bitcast(ty, value) } else { convert(builder, ty, value) }
    };
    Some(if to_pointer {
        let source = if from_pointer { value } else { recast(builder, address_type, value) };
        let template =
            if builder[source].op == Op::ConstantNull { "static_cast<$T>($0)" } else { "reinterpret_cast<$T>($0)" };
        pure(builder, template, ty, &[source])
    } else {
        let address = pure(builder, "reinterpret_cast<$T>($0)", address_type, &[value]);
        recast(builder, ty, address)
    })
}

/// The namespace `precise` has its functions only for `float`.
fn precise(builder: &mut Builder, template: &str, ty: Type, args: &[Value]) -> Value {
    let single = builder.types.reshaped(ty, Scalar::float(32));
    let args: SmallVec<[Value; 3]> = args.iter().map(|&arg| convert(builder, single, arg)).collect();
    let result = pure(builder, template, single, &args);
    convert(builder, ty, result)
}

/// What is too small for a normal half becomes a zero of the same sign.
fn quantize(builder: &mut Builder, value: Value) -> Value {
    let ty = builder[value].ty;
    let narrow = convert_components(builder, Scalar::float(16), value);
    let rounded = convert(builder, ty, narrow);
    let (magnitude, least, zero) = (
        builder.apply(Op::GlslFAbs, &[rounded]),
        float_constant(builder, ty, half::f16::MIN_POSITIVE.to_f32()),
        builder.constant(ty, 0),
    );
    let (is_tiny, flushed) =
        (builder.test(Op::FOrdLessThan, &[magnitude, least]), pure(builder, "copysign($*)", ty, &[zero, rounded]));
    pure(builder, "select($*)", ty, &[rounded, flushed, is_tiny])
}

/// A function that returns one result and writes the other, of type `second`, to a variable.
fn pair_through_reference(builder: &mut Builder, template: &str, pair: Type, operand: Value, second: Type) -> Value {
    let variable = builder.variable(second, None);
    let returned = builder.native(template, Effects::WRITES, builder[operand].ty, &[operand, variable]);
    let written = builder.load(variable);
    let written = convert(builder, builder.types.part(pair, 1).unwrap_or(second), written);
    builder.construct(pair, &[returned, written])
}

/// A scalar is the first component of a vector whose second is zero.
fn geometric(builder: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    let (component, is_scalar) = (builder.types.component(ty), builder.types.width(ty) == 1);
    if !is_scalar && (op != Op::GlslRefract || builder[args[2]].ty == component) {
        return None;
    }
    let (vector, zero) = (if is_scalar { builder.types.vector(ty, 2) } else { ty }, builder.constant(component, 0));
    let widen = |(position, &arg): (usize, &Value)| match (op, position) {
        (Op::GlslRefract, 2) => convert(builder, component, arg),
        _ if is_scalar => builder.construct(vector, &[arg, zero]),
        _ => arg,
    };
    let args: SmallVec<[Value; 3]> = args.iter().enumerate().map(widen).collect();
    let result = builder.emit(op, vector, &args);
    Some(builder.slice(result, 0, builder.types.width(ty)))
}
