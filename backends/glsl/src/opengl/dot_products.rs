//! Dot products of integers, as products and sums.

use spivot_ir::{Builder, Op, Scalar, Type, Value};
use spivot_passes::{convert, with_sign};

/// `None` for any other instruction.
pub fn expand_dot_product(builder: &mut Builder, inst: Value) -> Option<Value> {
    let signs = match builder[inst].op {
        Op::SDot | Op::SDotAccSat => [true, true],
        Op::UDot | Op::UDotAccSat => [false, false],
        Op::SUDot | Op::SUDotAccSat => [true, false],
        _ => return None,
    };
    let (ty, args) = (builder[inst].ty, builder.copy_args(inst));
    // The types of extensions are refused later.
    if args.iter().chain([&inst]).any(|&value| !builder.types.scalar_of(builder[value].ty).is_some_and(Scalar::is_int))
    {
        return None;
    }
    let [left, right] = [0, 1].map(|side| components(builder, args[side], signs[side], ty));
    let products: Vec<Value> = left.into_iter().zip(right).map(|(a, b)| builder.apply(Op::IMul, &[a, b])).collect();
    let sum = products.into_iter().reduce(|sum, product| builder.apply(Op::IAdd, &[sum, product]))?;
    Some(args.get(2).map_or(sum, |&start| add_saturating(builder, start, sum, signs[0])))
}

/// Each extended to `ty`. A scalar is four packed bytes.
fn components(builder: &mut Builder, operand: Value, signed: bool, ty: Type) -> Vec<Value> {
    let (own, wide) = (with_sign(builder.module, builder.module[operand].ty, signed), with_sign(builder, ty, signed));
    let (operand, count) = (builder.bitcast(own, operand), builder.types.width(own));
    let component = |index| {
        let part = if count > 1 {
            builder.extract(operand, index)
        } else {
            let args = [operand, builder.i32(8 * index as i32), builder.i32(8)];
            builder.apply(if signed { Op::BitFieldSExtract } else { Op::BitFieldUExtract }, &args)
        };
        let extended = convert(builder, wide, part);
        builder.bitcast(ty, extended)
    };
    (0..if count > 1 { count } else { 4 }).map(component).collect()
}

fn add_saturating(builder: &mut Builder, start: Value, added: Value, signed: bool) -> Value {
    let ty = builder[start].ty;
    let sum = builder.apply(Op::IAdd, &[start, added]);
    if !signed {
        let (has_wrapped, most) = (builder.test(Op::ULessThan, &[sum, start]), builder.constant(ty, u64::MAX));
        return builder.select(has_wrapped, most, sum);
    }
    let sign_bit = 1 << (builder.types.scalar_of(ty).map_or(32, Scalar::bits) - 1);
    let [zero, least, most] = [0, sign_bit, sign_bit - 1].map(|bits| builder.constant(ty, bits));
    let (is_negative, has_fallen) =
        (builder.test(Op::SLessThan, &[added, zero]), builder.test(Op::SLessThan, &[sum, start]));
    let has_wrapped = builder.apply(Op::LogicalNotEqual, &[is_negative, has_fallen]);
    let limit = builder.select(is_negative, least, most);
    builder.select(has_wrapped, limit, sum)
}
