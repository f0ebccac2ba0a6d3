//! The integer functions, for every width. Vulkan's instructions on bits take only 32 of them.

use spivot_ir::{Op, Scalar, Value};
use spivot_passes::Emitter;

use super::formulas::Formulas;
use super::math;

const WORD: Scalar = Scalar::int(32, false);

fn either_sign(b: &Emitter, signed: Op, unsigned: Op, value: Value) -> Op {
    if b.scalar(value).is_signed() { signed } else { unsigned }
}

fn shift_right(b: &Emitter, value: Value) -> Op {
    either_sign(b, Op::ShiftRightArithmetic, Op::ShiftRightLogical, value)
}

pub fn abs(b: &mut Emitter, args: &[Value]) -> Value {
    if b.scalar(args[0]).is_signed() { b.apply(Op::GlslSAbs, args) } else { args[0] }
}

pub fn clamp(b: &mut Emitter, args: &[Value]) -> Value {
    b.apply(either_sign(b, Op::GlslSClamp, Op::GlslUClamp, args[0]), args)
}

pub fn absdiff(b: &mut Emitter, args: &[Value]) -> Value {
    let ordered = [math::max(b, args), math::min(b, args)];
    let difference = b.apply(Op::ISub, &ordered);
    b.as_bits(difference)
}

/// `(x & y) + ((x ^ y) >> 1)` rounds down, and `(x | y) - ((x ^ y) >> 1)` up.
pub fn average(b: &mut Emitter, common: Op, combine: Op, args: &[Value]) -> Value {
    let (common, different) = (b.apply(common, args), b.apply(Op::BitwiseXor, args));
    let half = b.with(shift_right(b, different), different, 1.0);
    b.apply(combine, &[common, half])
}

pub fn rotate(b: &mut Emitter, args: &[Value]) -> Value {
    let (last, back) = (f64::from(b.scalar(args[0]).bits() - 1), b.apply(Op::SNegate, &args[1..]));
    let halves = [(Op::ShiftLeftLogical, args[1]), (Op::ShiftRightLogical, back)].map(|(op, distance)| {
        let distance = b.with(Op::BitwiseAnd, distance, last);
        b.apply(op, &[args[0], distance])
    });
    b.apply(Op::BitwiseOr, &halves)
}

/// A number of twice the width: its low half and its high half.
type Wide = [Value; 2];

fn widen(b: &mut Emitter, value: Value) -> Wide {
    let scalar = b.scalar(value);
    let last = f64::from(scalar.bits() - 1);
    [value, if scalar.is_signed() { b.with(Op::ShiftRightArithmetic, value, last) } else { b.like(value, 0.0) }]
}

fn wide_product(b: &mut Emitter, args: &[Value]) -> Wide {
    b.pair(either_sign(b, Op::SMulExtended, Op::UMulExtended, args[0]), b[args[0]].ty, &args[..2])
}

/// Adds or subtracts `other`, and gives the nearest number of its width.
fn saturating(b: &mut Emitter, op: Op, [low, high]: Wide, other: Value) -> Value {
    let ([_, other_high], scalar) = (widen(b, other), b.scalar(other));
    let result = b.apply(op, &[low, other]);
    let carries = b.test(if op == Op::IAdd { Op::ULessThan } else { Op::UGreaterThan }, &[result, low]);
    let (carry, high) = (b.convert(carries, scalar), b.apply(op, &[high, other_high]));
    let (high, [_, expected]) = (b.apply(op, &[high, carry]), widen(b, result));
    let limit = if op == Op::ISub && !scalar.is_signed() {
        b.like(other, 0.0)
    } else {
        let greatest = b.bits_like(other, u64::MAX >> (64 - scalar.bits() + u32::from(scalar.is_signed())));
        let [_, sign] = widen(b, high);
        b.apply(Op::BitwiseXor, &[sign, greatest])
    };
    let fits = b.test(Op::IEqual, &[high, expected]);
    b.pick(fits, result, limit)
}

/// `addsat` or `subsat`.
pub fn saturating_sum(b: &mut Emitter, op: Op, args: &[Value]) -> Value {
    let first = widen(b, args[0]);
    saturating(b, op, first, args[1])
}

pub fn madsat(b: &mut Emitter, args: &[Value]) -> Value {
    let product = wide_product(b, args);
    saturating(b, Op::IAdd, product, args[2])
}

pub fn mulhi(b: &mut Emitter, args: &[Value]) -> Value {
    wide_product(b, args)[1]
}

pub fn madhi(b: &mut Emitter, args: &[Value]) -> Value {
    let high = mulhi(b, args);
    b.apply(Op::IAdd, &[high, args[2]])
}

pub fn mad24(b: &mut Emitter, args: &[Value]) -> Value {
    let product = b.apply(Op::IMul, &args[..2]);
    b.apply(Op::IAdd, &[product, args[2]])
}

/// `op` of the low word, extended with zeros, and of the high word if there is one.
fn by_words(b: &mut Emitter, op: Op, value: Value) -> (Value, Option<Value>) {
    let of_word = |b: &mut Emitter, bits| {
        let word = b.convert(bits, WORD);
        b.apply(op, &[word])
    };
    let bits = b.as_bits(value);
    let high = (b.scalar(value).bits() == 64).then(|| b.with(Op::ShiftRightLogical, bits, 32.0));
    (of_word(b, bits), high.map(|high| of_word(b, high)))
}

/// The place of a bit, or -1, which is the greatest answer for `UMin` and the least for `SMax`.
fn find_bit(b: &mut Emitter, search: Op, prefer: Op, value: Value) -> Value {
    let (low, high) = by_words(b, search, value);
    let Some(high) = high else { return low };
    let high = b.with(Op::BitwiseOr, high, 32.0);
    b.apply(prefer, &[low, high])
}

pub fn clz(b: &mut Emitter, args: &[Value]) -> Value {
    let (highest, scalar) = (find_bit(b, Op::GlslFindUMsb, Op::GlslSMax, args[0]), b.scalar(args[0]));
    let last = b.like(highest, (scalar.bits() - 1).into());
    let count = b.apply(Op::ISub, &[last, highest]);
    b.convert(count, scalar)
}

pub fn ctz(b: &mut Emitter, args: &[Value]) -> Value {
    let (lowest, scalar) = (find_bit(b, Op::GlslFindILsb, Op::GlslUMin, args[0]), b.scalar(args[0]));
    let count = b.with(Op::GlslUMin, lowest, scalar.bits().into());
    b.convert(count, scalar)
}

pub fn popcount(b: &mut Emitter, args: &[Value]) -> Value {
    let (low, high) = by_words(b, Op::BitCount, args[0]);
    let count = high.map_or(low, |high| b.apply(Op::IAdd, &[low, high]));
    b.convert(count, b.scalar(args[0]))
}

pub fn reverse_bits(b: &mut Emitter, args: &[Value]) -> Value {
    let scalar = b.scalar(args[0]);
    let reversed = match by_words(b, Op::BitReverse, args[0]) {
        (word, None) if scalar.bits() == 32 => word,
        (word, None) => b.with(Op::ShiftRightLogical, word, (32 - scalar.bits()).into()),
        (low, Some(high)) => {
            let [low, high] = [low, high].map(|word| b.convert(word, Scalar::int(64, false)));
            let raised = b.with(Op::ShiftLeftLogical, low, 32.0);
            b.apply(Op::BitwiseOr, &[raised, high])
        }
    };
    b.convert(reversed, scalar)
}

/// An instruction on a field of a word, for operands that are no wider. The last two are its offset and its size.
fn on_field(b: &mut Emitter, op: Op, args: &[Value]) -> Value {
    let (scalar, mut args) = (b.scalar(args[0]), args.to_vec());
    let numbers = args.len() - 2;
    args[..numbers].iter_mut().for_each(|arg| *arg = b.convert(*arg, Scalar::int(32, scalar.is_signed())));
    let word = b.apply(op, &args);
    b.convert(word, scalar)
}

/// Shifts every component by one distance.
fn shift(b: &mut Emitter, op: Op, value: Value, distance: Value) -> Value {
    let distances = b.splat(distance, b.types.width(b[value].ty));
    b.apply(op, &[value, distances])
}

/// The low `count` bits of a 64-bit number, extended as `down` does.
fn low_bits(b: &mut Emitter, down: Op, value: Value, count: Value) -> Value {
    let all = b.u32(64);
    let spare = b.apply(Op::ISub, &[all, count]);
    let raised = shift(b, Op::ShiftLeftLogical, value, spare);
    let (field, is_empty, zero) =
        (shift(b, down, raised, spare), b.test_with(Op::IEqual, count, 0.0), b.like(value, 0.0));
    b.pick(is_empty, zero, field)
}

pub fn extract_bits(b: &mut Emitter, args: &[Value]) -> Value {
    if b.scalar(args[0]).bits() <= 32 {
        return on_field(b, either_sign(b, Op::BitFieldSExtract, Op::BitFieldUExtract, args[0]), args);
    }
    let lowered = shift(b, Op::ShiftRightLogical, args[0], args[1]);
    low_bits(b, shift_right(b, lowered), lowered, args[2])
}

pub fn insert_bits(b: &mut Emitter, args: &[Value]) -> Value {
    if b.scalar(args[0]).bits() <= 32 {
        return on_field(b, Op::BitFieldInsert, args);
    }
    let old = shift(b, Op::ShiftRightLogical, args[0], args[2]);
    let changed = b.apply(Op::BitwiseXor, &[old, args[1]]);
    let changed = low_bits(b, Op::ShiftRightLogical, changed, args[3]);
    let changed = shift(b, Op::ShiftLeftLogical, changed, args[2]);
    b.apply(Op::BitwiseXor, &[args[0], changed])
}
