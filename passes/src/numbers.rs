//! Conversions and comparisons as the lowerings for text targets build them.

use spivot_ir::{Builder, Effects, Op, Scalar, Type, Value};

/// The same number, or each component, in another numeric type of the same shape.
pub fn convert(builder: &mut Builder, ty: Type, value: Value) -> Value {
    let (Some(from), Some(to)) = (builder.types.scalar_of(builder[value].ty), builder.types.scalar_of(ty)) else {
        return value;
    };
    let op = match (from, to) {
        _ if from == to || from.is_int() && to.is_int() && from.bits() == to.bits() => {
            return builder.bitcast(ty, value);
        }
        (Scalar::Int { signed, .. }, Scalar::Int { .. }) => {
            let known = if signed {
                builder.constant_signed(value).map(|number| number as u64)
            } else {
                builder.constant_bits(value)
            };
            if let Some(bits) = known {
                return builder.constant(ty, bits);
            }
            if signed { Op::SConvert } else { Op::UConvert }
        }
        (Scalar::Float { .. }, Scalar::Float { .. }) => Op::FConvert,
        // Every other conversion is written the same way.
        _ => return builder.native("$T($0)", Effects::empty(), ty, &[value]),
    };
    builder.emit(op, ty, &[value])
}

/// `convert` to a type of the value's own shape.
pub fn convert_components(builder: &mut Builder, scalar: Scalar, value: Value) -> Value {
    let ty = builder.module.types.reshaped(builder.module[value].ty, scalar);
    convert(builder, ty, value)
}

/// The comparisons of floats that treat NaN differently from C's operators, made of those that do not.
pub fn compare_with_operators(builder: &mut Builder, op: Op, args: &[Value]) -> Option<Value> {
    let opposite = match op {
        Op::FOrdNotEqual => {
            let sides = [builder.test(Op::FOrdLessThan, args), builder.test(Op::FOrdGreaterThan, args)];
            return Some(builder.apply(Op::LogicalOr, &sides));
        }
        Op::FUnordEqual => compare_with_operators(builder, Op::FOrdNotEqual, args)?,
        Op::FUnordLessThan => builder.test(Op::FOrdGreaterThanEqual, args),
        Op::FUnordGreaterThan => builder.test(Op::FOrdLessThanEqual, args),
        Op::FUnordLessThanEqual => builder.test(Op::FOrdGreaterThan, args),
        Op::FUnordGreaterThanEqual => builder.test(Op::FOrdLessThan, args),
        _ => return None,
    };
    Some(builder.apply(Op::LogicalNot, &[opposite]))
}
