//! Operations that regroup bits: casts, packing, and the dot products of packed integers.

use smallvec::smallvec;
use spivot_ir::spirv::float_bits;
use spivot_ir::{Op, Scalar};

use super::{Components, Number, Operand, Shape, low_bits};

/// Each operation that packs floats, its inverse, and the field that holds one float.
const FIELDS: [(Op, Op, Scalar); 5] = [
    (Op::GlslPackSnorm4x8, Op::GlslUnpackSnorm4x8, Scalar::int(8, true)),
    (Op::GlslPackUnorm4x8, Op::GlslUnpackUnorm4x8, Scalar::int(8, false)),
    (Op::GlslPackSnorm2x16, Op::GlslUnpackSnorm2x16, Scalar::int(16, true)),
    (Op::GlslPackUnorm2x16, Op::GlslUnpackUnorm2x16, Scalar::int(16, false)),
    (Op::GlslPackHalf2x16, Op::GlslUnpackHalf2x16, Scalar::float(16)),
];

/// Each integer dot product, its saturating form, and which operands are signed.
const DOT_PRODUCTS: [(Op, Op, [bool; 2]); 3] = [
    (Op::SDot, Op::SDotAccSat, [true, true]),
    (Op::UDot, Op::UDotAccSat, [false, false]),
    (Op::SUDot, Op::SUDotAccSat, [true, false]),
];

pub fn evaluate(op: Op, result: Shape, operands: &[Operand]) -> Option<Components> {
    let first = operands.first()?;
    if matches!(op, Op::Bitcast | Op::GlslPackDouble2x32 | Op::GlslUnpackDouble2x32) {
        return Some(regroup(&first.components, first.shape.scalar, result.scalar));
    }
    if let Some(&(.., signs)) = DOT_PRODUCTS.iter().find(|(plain, saturating, _)| op == *plain || op == *saturating) {
        return Some(smallvec![integer_dot(operands, signs, result.scalar)?]);
    }
    let &(pack, _, field) = FIELDS.iter().find(|(pack, unpack, _)| op == *pack || op == *unpack)?;
    if op == pack {
        let fields: Components = first.numbers().map(|number| to_field(number.float(), field)).collect();
        return Some(regroup(&fields, field, result.scalar));
    }
    let fields = regroup(&first.components, first.shape.scalar, field);
    Some(fields.iter().map(|&bits| float_bits(from_field(Number { bits, scalar: field }), result.scalar)).collect())
}

/// The same bits as components of another size, the first in the lowest bits.
fn regroup(components: &[u64], from: Scalar, to: Scalar) -> Components {
    let (mut regrouped, mut waiting, mut count) = (Components::new(), 0u128, 0);
    for &bits in components {
        waiting |= u128::from(bits & low_bits(from.bits().into())) << count;
        count += from.bits();
        while count >= to.bits() {
            regrouped.push(waiting as u64 & low_bits(to.bits().into()));
            (waiting, count) = (waiting >> to.bits(), count - to.bits());
        }
    }
    regrouped
}

/// What a normalised field holds for 1.0.
fn one(field: Scalar) -> f64 {
    low_bits((field.bits() - u32::from(field.is_signed())).into()) as f64
}

fn to_field(value: f64, field: Scalar) -> u64 {
    let lowest = if field.is_signed() { -1.0 } else { 0.0 };
    if field.is_float() {
        float_bits(value, field)
    } else {
        libm::round(value.clamp(lowest, 1.0) * one(field)) as i64 as u64
    }
}

fn from_field(field: Number) -> f64 {
    match field.scalar {
        Scalar::Int { signed: true, .. } => (field.signed() as f64 / one(field.scalar)).max(-1.0),
        Scalar::Int { .. } => field.bits as f64 / one(field.scalar),
        _ => field.float(),
    }
}

fn integer_dot(operands: &[Operand], signs: [bool; 2], result: Scalar) -> Option<u64> {
    let extend = |number: Number, is_signed| if is_signed { i128::from(number.signed()) } else { number.bits.into() };
    let lanes = |operand: &Operand, is_signed| {
        // A scalar holds four bytes.
        let scalar = if operand.shape.rows == 1 { Scalar::int(8, is_signed) } else { operand.shape.scalar };
        let components = regroup(&operand.components, operand.shape.scalar, scalar);
        components.into_iter().map(move |bits| extend(Number { bits, scalar }, is_signed))
    };
    let [x, y, accumulator @ ..] = operands else { return None };
    let sum = lanes(x, signs[0]).zip(lanes(y, signs[1])).fold(0i128, |sum, (x, y)| sum.wrapping_add(x.wrapping_mul(y)));
    let Some(accumulator) = accumulator.first() else { return Some(sum as u64) };
    let largest = i128::from(low_bits((result.bits() - u32::from(signs[0])).into()));
    let smallest = if signs[0] { -largest - 1 } else { 0 };
    Some(sum.saturating_add(extend(accumulator.at(0), signs[0])).clamp(smallest, largest) as u64)
}
