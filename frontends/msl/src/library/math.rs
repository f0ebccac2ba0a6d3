//! The math, common, geometric and relational functions that are not one instruction.

use std::f64::consts::PI;

use spivot_ir::{Op, Scalar, Value};
use spivot_passes::Emitter;

use super::Call;
use super::formulas::Formulas;
use crate::check::Checked;

const MINIMUM: [Op; 3] = [Op::GlslNMin, Op::GlslSMin, Op::GlslUMin];
const MAXIMUM: [Op; 3] = [Op::GlslNMax, Op::GlslSMax, Op::GlslUMax];

fn fold(b: &mut Emitter, ops: [Op; 3], args: &[Value]) -> Value {
    let op = b.by_kind(ops, args[0]);
    args[1..].iter().fold(args[0], |so_far, &next| b.apply(op, &[so_far, next]))
}

/// Of any number of arguments, integers too. A NaN counts as missing.
pub fn min(b: &mut Emitter, args: &[Value]) -> Value {
    fold(b, MINIMUM, args)
}

pub fn max(b: &mut Emitter, args: &[Value]) -> Value {
    fold(b, MAXIMUM, args)
}

pub fn median(b: &mut Emitter, args: &[Value]) -> Value {
    let (low, high) = (min(b, &args[..2]), max(b, &args[..2]));
    let capped = min(b, &[high, args[2]]);
    max(b, &[low, capped])
}

pub fn saturate(b: &mut Emitter, args: &[Value]) -> Value {
    let [zero, one] = [0.0, 1.0].map(|bound| b.like(args[0], bound));
    b.apply(Op::GlslNClamp, &[args[0], zero, one])
}

/// It is 0 for a NaN, which `FSign` leaves open.
pub fn sign(b: &mut Emitter, args: &[Value]) -> Value {
    let (is_nan, zero, sign) = (b.test(Op::IsNan, args), b.like(args[0], 0.0), b.apply(Op::GlslFSign, args));
    b.pick(is_nan, zero, sign)
}

/// Halves go away from zero.
pub fn round(b: &mut Emitter, args: &[Value]) -> Value {
    let whole = b.apply(Op::GlslTrunc, args);
    let rest = b.apply(Op::FSub, &[args[0], whole]);
    let (distance, sign) = (b.apply(Op::GlslFAbs, &[rest]), b.apply(Op::GlslFSign, args));
    let (is_far, away) = (b.test_with(Op::FOrdGreaterThanEqual, distance, 0.5), b.apply(Op::FAdd, &[whole, sign]));
    b.pick(is_far, away, whole)
}

/// It stays below 1, which the subtraction rounds to for a tiny negative number.
pub fn fract(b: &mut Emitter, args: &[Value]) -> Value {
    let fraction = b.apply(Op::GlslFract, args);
    let digits = if b.scalar(fraction).bits() == 16 { 11 } else { 24 };
    let (is_one, below) = (b.test_with(Op::FOrdEqual, fraction, 1.0), b.like(fraction, 1.0 - 0.5f64.powi(digits)));
    b.pick(is_one, below, fraction)
}

/// `Pow` is undefined for a negative base and for 0 to the power of 0. A constant exponent folds most of this away.
pub fn pow(b: &mut Emitter, args: &[Value]) -> Value {
    let (base, exponent) = (args[0], args[1]);
    let (size, halved) = (b.apply(Op::GlslFAbs, &[base]), b.with(Op::FMul, exponent, 0.5));
    let (power, parity) = (b.apply(Op::GlslPow, &[size, exponent]), b.apply(Op::GlslFract, &[halved]));
    let [is_even, is_odd] = [0.0, 0.5].map(|rest| b.test_with(Op::FOrdEqual, parity, rest));
    let (negated, nan, one) = (b.apply(Op::FNegate, &[power]), b.like(base, f64::NAN), b.like(base, 1.0));
    let unless_even = b.pick(is_odd, negated, nan);
    let (of_negative, is_negative) = (b.pick(is_even, power, unless_even), b.test_with(Op::FOrdLessThan, base, 0.0));
    let (signed, is_zeroth) = (b.pick(is_negative, of_negative, power), b.test_with(Op::FOrdEqual, exponent, 0.0));
    b.pick(is_zeroth, one, signed)
}

/// `op(factor * x)`.
pub fn of_multiple(b: &mut Emitter, op: Op, factor: f64, x: Value) -> Value {
    let scaled = b.with(Op::FMul, x, factor);
    b.apply(op, &[scaled])
}

/// `op(pi * x)`. Whole turns are taken off first, which is exact.
pub fn of_half_turns(b: &mut Emitter, op: Op, x: Value) -> Value {
    let turns = of_multiple(b, Op::GlslRoundEven, 0.5, x);
    let whole = b.with(Op::FMul, turns, 2.0);
    let rest = b.apply(Op::FSub, &[x, whole]);
    of_multiple(b, op, PI, rest)
}

pub fn log10(b: &mut Emitter, args: &[Value]) -> Value {
    let binary = b.apply(Op::GlslLog2, args);
    b.with(Op::FMul, binary, std::f64::consts::LOG10_2)
}

pub fn fdim(b: &mut Emitter, args: &[Value]) -> Value {
    let (is_below, zero, gap) = (b.test(Op::FOrdLessThanEqual, args), b.like(args[0], 0.0), b.apply(Op::FSub, args));
    b.pick(is_below, zero, gap)
}

/// The bits of a float, parted into its sign and the rest.
fn sign_and_size(b: &mut Emitter, x: Value) -> [Value; 2] {
    let (bits, sign) = (b.as_bits(x), 1u32 << (b.scalar(x).bits() - 1));
    [sign, sign - 1].map(|mask| b.with(Op::BitwiseAnd, bits, mask.into()))
}

pub fn copysign(b: &mut Emitter, args: &[Value]) -> Value {
    let ([_, size], [sign, _]) = (sign_and_size(b, args[0]), sign_and_size(b, args[1]));
    let bits = b.apply(Op::BitwiseOr, &[size, sign]);
    b.bitcast(b[args[0]].ty, bits)
}

pub fn signbit(b: &mut Emitter, args: &[Value]) -> Value {
    let [sign, _] = sign_and_size(b, args[0]);
    b.test_with(Op::INotEqual, sign, 0.0)
}

pub fn nextafter(b: &mut Emitter, args: &[Value]) -> Value {
    let (x, goal) = (args[0], args[1]);
    let (rises, is_positive) = (b.test(Op::FOrdLessThan, args), b.test_with(Op::FOrdGreaterThan, x, 0.0));
    let (grows, bits) = (b.apply(Op::LogicalEqual, &[rises, is_positive]), b.as_bits(x));
    let [larger, smaller] = [Op::IAdd, Op::ISub].map(|op| b.with(op, bits, 1.0));
    let ([sign, _], is_zero) = (sign_and_size(b, goal), b.test_with(Op::FOrdEqual, x, 0.0));
    let (least, stepped) = (b.with(Op::BitwiseOr, sign, 1.0), b.pick(grows, larger, smaller));
    let next = b.pick(is_zero, least, stepped);
    let (next, has_arrived) = (b.bitcast(b[x].ty, next), b.test(Op::FOrdEqual, args));
    let (ordered, has_nan, nan) = (b.pick(has_arrived, goal, next), isunordered(b, args), b.like(x, f64::NAN));
    b.pick(has_nan, nan, ordered)
}

pub fn isunordered(b: &mut Emitter, args: &[Value]) -> Value {
    let tests = [args[0], args[1]].map(|arg| b.test(Op::IsNan, &[arg]));
    b.apply(Op::LogicalOr, &tests)
}

pub fn isordered(b: &mut Emitter, args: &[Value]) -> Value {
    let has_nan = isunordered(b, args);
    b.apply(Op::LogicalNot, &[has_nan])
}

pub fn isfinite(b: &mut Emitter, args: &[Value]) -> Value {
    let tests = [Op::IsNan, Op::IsInf].map(|op| b.test(op, args));
    let is_either = b.apply(Op::LogicalOr, &tests);
    b.apply(Op::LogicalNot, &[is_either])
}

pub fn isnormal(b: &mut Emitter, args: &[Value]) -> Value {
    let (size, least_exponent) = (b.apply(Op::GlslFAbs, args), if b.scalar(args[0]).bits() == 16 { -14 } else { -126 });
    let tests = [b.test_with(Op::FOrdGreaterThanEqual, size, 2f64.powi(least_exponent)), isfinite(b, args)];
    b.apply(Op::LogicalAnd, &tests)
}

fn mantissa_and_exponent(b: &mut Emitter, x: Value) -> [Value; 2] {
    let shape = b[x].ty;
    let exponent = b.types.reshaped(shape, Scalar::int(32, true));
    b.pair(Op::GlslFrexpStruct, exponent, &[x])
}

pub fn ilogb(b: &mut Emitter, args: &[Value]) -> Value {
    let [_, exponent] = mantissa_and_exponent(b, args[0]);
    let [least, greatest] = [i32::MIN, i32::MAX].map(|limit| b.like(exponent, limit.into()));
    let (is_zero, is_finite) = (b.test_with(Op::FOrdEqual, args[0], 0.0), isfinite(b, args));
    let logarithm = b.with(Op::ISub, exponent, 1.0);
    let of_finite = b.pick(is_zero, least, logarithm);
    b.pick(is_finite, of_finite, greatest)
}

/// Gives the first result, and stores the second in the second argument.
fn with_output(call: &mut Call, [first, second]: [Value; 2]) -> Checked<Value> {
    call.c.store(&call.args[1], second).map(|()| first)
}

pub fn frexp(call: &mut Call) -> Checked<Value> {
    let results = mantissa_and_exponent(&mut call.c.b, call.values[0]);
    with_output(call, results)
}

pub fn modf(call: &mut Call) -> Checked<Value> {
    let results = call.c.b.pair(Op::GlslModfStruct, call.result, &call.values);
    with_output(call, results)
}

pub fn sincos(call: &mut Call) -> Checked<Value> {
    let results = [Op::GlslSin, Op::GlslCos].map(|op| call.c.b.apply(op, &call.values));
    with_output(call, results)
}

pub fn length_squared(b: &mut Emitter, args: &[Value]) -> Value {
    b.emit(Op::Dot, b.types.component(b[args[0]].ty), &[args[0], args[0]])
}

pub fn distance_squared(b: &mut Emitter, args: &[Value]) -> Value {
    let difference = b.apply(Op::FSub, args);
    length_squared(b, &[difference])
}
