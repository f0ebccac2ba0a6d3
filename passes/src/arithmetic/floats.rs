//! Operations on one component whose first operand is a float. The caller masks the result.

use std::cmp::Ordering::{Equal, Greater, Less};

use spivot_ir::spirv::float_bits;
use spivot_ir::{Op, Scalar};

use super::{Number, low_bits, rounded};

pub fn evaluate(op: Op, result: Scalar, operands: &[Number]) -> Option<u64> {
    let value = match (op, operands) {
        (Op::ConvertFToS, [x]) => return Some(to_integer(x.float(), result, low_bits(u64::from(result.bits() - 1)))),
        (Op::ConvertFToU, [x]) => return Some(to_integer(x.float(), result, low_bits(result.bits().into()))),
        (Op::IsNan, [x]) => return Some(x.float().is_nan().into()),
        (Op::IsInf, [x]) => return Some(x.float().is_infinite().into()),
        (_, [x, y]) if result == Scalar::Bool => return compare(op, x.float(), y.float()).map(u64::from),
        (Op::GlslLdexp, [x, exponent]) => libm::ldexp(x.float(), exponent.signed().clamp(-9999, 9999) as i32),
        (_, [x]) => unary(op)?(x.float()),
        (_, [x, y]) => binary(op, x.float(), y.float(), result)?,
        (_, [x, y, z]) => ternary(op, x.float(), y.float(), z.float(), result)?,
        _ => return None,
    };
    Some(float_bits(value, result))
}

/// Saturates. A negative number stays one even for an unsigned result.
fn to_integer(value: f64, result: Scalar, largest: u64) -> u64 {
    (value as i128).clamp(-1 << (result.bits() - 1), largest.into()) as u64
}

fn unary(op: Op) -> Option<fn(f64) -> f64> {
    Some(match op {
        Op::FConvert => |x| x,
        Op::FNegate => |x| -x,
        Op::QuantizeToF16 => quantize_to_half,
        Op::GlslRound => libm::round,
        Op::GlslRoundEven => libm::roundeven,
        Op::GlslTrunc => libm::trunc,
        Op::GlslFAbs => libm::fabs,
        Op::GlslFSign => |x| f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)),
        Op::GlslFloor => libm::floor,
        Op::GlslCeil => libm::ceil,
        Op::GlslFract => |x| x - libm::floor(x),
        Op::GlslRadians => f64::to_radians,
        Op::GlslDegrees => f64::to_degrees,
        Op::GlslSin => libm::sin,
        Op::GlslCos => libm::cos,
        Op::GlslTan => libm::tan,
        Op::GlslAsin => libm::asin,
        Op::GlslAcos => libm::acos,
        Op::GlslAtan => libm::atan,
        Op::GlslSinh => libm::sinh,
        Op::GlslCosh => libm::cosh,
        Op::GlslTanh => libm::tanh,
        Op::GlslAsinh => libm::asinh,
        Op::GlslAcosh => libm::acosh,
        Op::GlslAtanh => libm::atanh,
        Op::GlslExp => libm::exp,
        Op::GlslLog => libm::log,
        Op::GlslExp2 => libm::exp2,
        Op::GlslLog2 => libm::log2,
        Op::GlslSqrt => libm::sqrt,
        Op::GlslInverseSqrt => |x| 1.0 / libm::sqrt(x),
        _ => return None,
    })
}

fn quantize_to_half(x: f64) -> f64 {
    const SMALLEST_NORMAL: f64 = 1.0 / 16384.0;
    if x.abs() < SMALLEST_NORMAL { 0f64.copysign(x) } else { rounded(x, Scalar::float(16)) }
}

fn binary(op: Op, x: f64, y: f64, result: Scalar) -> Option<f64> {
    Some(match op {
        Op::FAdd => x + y,
        Op::FSub => x - y,
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => x * y,
        Op::FDiv => x / y,
        Op::FRem => libm::fmod(x, y),
        // Step by step, as GLSL defines it and devices compute it: `mod(1.0, 0.1)` is 0.
        Op::FMod => x - rounded(y * libm::floor(rounded(x / y, result)), result),
        Op::GlslAtan2 => libm::atan2(x, y),
        Op::GlslPow => libm::pow(x, y),
        Op::GlslFMin | Op::GlslNMin => min(x, y),
        Op::GlslFMax | Op::GlslNMax => max(x, y),
        Op::GlslStep => f64::from(u8::from(y.partial_cmp(&x) != Some(Less))),
        _ => return None,
    })
}

/// Unlike `f64::min`, it is settled which of two zeros this gives.
fn min(x: f64, y: f64) -> f64 {
    if y < x || x.is_nan() { y } else { x }
}

fn max(x: f64, y: f64) -> f64 {
    if x < y || x.is_nan() { y } else { x }
}

fn ternary(op: Op, x: f64, y: f64, z: f64, result: Scalar) -> Option<f64> {
    Some(match op {
        Op::GlslFClamp | Op::GlslNClamp => min(max(x, y), z),
        Op::GlslFMix => x * (1.0 - z) + y * z,
        Op::GlslSmoothStep => {
            let t = min(max((z - x) / (y - x), 0.0), 1.0);
            t * t * (3.0 - 2.0 * t)
        }
        Op::GlslFma | Op::FmaKHR if result.bits() == 32 => libm::fmaf(x as f32, y as f32, z as f32).into(),
        Op::GlslFma | Op::FmaKHR => libm::fma(x, y, z),
        _ => return None,
    })
}

fn compare(op: Op, x: f64, y: f64) -> Option<bool> {
    let (orders, if_unordered): (&[_], _) = match op {
        Op::FOrdEqual => (&[Equal], false),
        Op::FUnordEqual => (&[Equal], true),
        Op::FOrdNotEqual => (&[Less, Greater], false),
        Op::FUnordNotEqual => (&[Less, Greater], true),
        Op::FOrdLessThan => (&[Less], false),
        Op::FUnordLessThan => (&[Less], true),
        Op::FOrdGreaterThan => (&[Greater], false),
        Op::FUnordGreaterThan => (&[Greater], true),
        Op::FOrdLessThanEqual => (&[Less, Equal], false),
        Op::FUnordLessThanEqual => (&[Less, Equal], true),
        Op::FOrdGreaterThanEqual => (&[Greater, Equal], false),
        Op::FUnordGreaterThanEqual => (&[Greater, Equal], true),
        _ => return None,
    };
    Some(x.partial_cmp(&y).map_or(if_unordered, |order| orders.contains(&order)))
}

pub fn pair(op: Op, operands: &[Number]) -> Option<[u64; 2]> {
    let &[x] = operands else { return None };
    match op {
        Op::GlslModfStruct => Some(<[f64; 2]>::from(libm::modf(x.float())).map(|part| float_bits(part, x.scalar))),
        Op::GlslFrexpStruct => {
            let (significand, exponent) = libm::frexp(x.float());
            Some([float_bits(significand, x.scalar), exponent as u64])
        }
        _ => None,
    }
}
