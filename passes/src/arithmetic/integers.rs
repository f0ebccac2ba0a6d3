//! Operations on one component whose first operand is an integer or a boolean. The caller masks the result.

use spivot_ir::spirv::float_bits;
use spivot_ir::{Op, Scalar};

use super::{Number, low_bits};

pub fn evaluate(op: Op, result: Scalar, operands: &[Number]) -> Option<u64> {
    Some(match (op, operands) {
        (_, &[x]) => unary(op, result, x)?,
        (_, &[x, y]) => binary(op, x, y).or_else(|| compare(op, x, y).map(u64::from))?,
        (Op::GlslUClamp, &[x, low, high]) => x.bits.max(low.bits).min(high.bits),
        (Op::GlslSClamp, &[x, low, high]) => x.signed().max(low.signed()).min(high.signed()) as u64,
        (Op::BitFieldUExtract, &[x, offset, count]) => x.bits >> offset.bits.min(63) & low_bits(count.bits),
        (Op::BitFieldSExtract, &[_, _, Number { bits: 0, .. }]) => 0,
        (Op::BitFieldSExtract, &[x, offset, count]) => {
            let field = Scalar::int(count.bits.min(64) as u8, true);
            Number { bits: x.bits >> offset.bits.min(63), scalar: field }.signed() as u64
        }
        (Op::BitFieldInsert, &[base, insert, offset, count]) => {
            let offset = offset.bits.min(63);
            let mask = low_bits(count.bits) << offset;
            base.bits & !mask | insert.bits << offset & mask
        }
        _ => return None,
    })
}

fn unary(op: Op, result: Scalar, x: Number) -> Option<u64> {
    let highest_bit = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    Some(match op {
        Op::SNegate => x.bits.wrapping_neg(),
        Op::Not | Op::LogicalNot => !x.bits,
        Op::UConvert => x.bits,
        Op::SConvert => x.signed() as u64,
        Op::ConvertUToF => float_bits(to_float(x.bits, result), result),
        Op::ConvertSToF => float_bits(to_float(x.signed().unsigned_abs(), result).copysign(x.signed() as f64), result),
        Op::BitCount => x.bits.count_ones().into(),
        Op::BitReverse => x.bits.reverse_bits() >> (64 - x.scalar.bits()),
        Op::GlslSAbs => x.signed().unsigned_abs(),
        Op::GlslSSign => x.signed().signum() as u64,
        Op::GlslFindILsb => highest_bit(x.bits & x.bits.wrapping_neg()),
        Op::GlslFindUMsb => highest_bit(x.bits),
        Op::GlslFindSMsb => highest_bit((x.signed() ^ x.signed() >> 63) as u64),
        _ => return None,
    })
}

/// For a narrower type, bits that an `f64` would round away are kept as one sticky bit, so that it is rounded once.
fn to_float(magnitude: u64, result: Scalar) -> f64 {
    const DROPPED: u32 = 64 - f64::MANTISSA_DIGITS;
    if result.bits() == 64 || magnitude >> f64::MANTISSA_DIGITS == 0 {
        return magnitude as f64;
    }
    ((magnitude >> DROPPED | u64::from(magnitude.trailing_zeros() < DROPPED)) << DROPPED) as f64
}

fn binary(op: Op, x: Number, y: Number) -> Option<u64> {
    let (a, b) = (x.bits, y.bits);
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(u64::MAX),
        Op::SDiv if b == 0 => low_bits((x.scalar.bits() - 1).into()),
        Op::SDiv => x.signed().wrapping_div(y.signed()) as u64,
        Op::UMod | Op::SRem | Op::SMod if b == 0 => a,
        Op::UMod => a % b,
        Op::SRem => x.signed().wrapping_rem(y.signed()) as u64,
        Op::SMod => match x.signed().wrapping_rem(y.signed()) {
            remainder if remainder != 0 && (remainder < 0) != (y.signed() < 0) => (remainder + y.signed()) as u64,
            remainder => remainder as u64,
        },
        Op::ShiftLeftLogical => a.unbounded_shl(b.min(64) as u32),
        Op::ShiftRightLogical => a.unbounded_shr(b.min(64) as u32),
        Op::ShiftRightArithmetic => (x.signed() >> b.min(63)) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::GlslUMin => a.min(b),
        Op::GlslUMax => a.max(b),
        Op::GlslSMin => x.signed().min(y.signed()) as u64,
        Op::GlslSMax => x.signed().max(y.signed()) as u64,
        _ => return None,
    })
}

fn compare(op: Op, x: Number, y: Number) -> Option<bool> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual => x.bits == y.bits,
        Op::INotEqual | Op::LogicalNotEqual => x.bits != y.bits,
        Op::ULessThan => x.bits < y.bits,
        Op::ULessThanEqual => x.bits <= y.bits,
        Op::UGreaterThan => x.bits > y.bits,
        Op::UGreaterThanEqual => x.bits >= y.bits,
        Op::SLessThan => x.signed() < y.signed(),
        Op::SLessThanEqual => x.signed() <= y.signed(),
        Op::SGreaterThan => x.signed() > y.signed(),
        Op::SGreaterThanEqual => x.signed() >= y.signed(),
        _ => return None,
    })
}

pub fn pair(op: Op, operands: &[Number]) -> Option<[u64; 2]> {
    let &[x, y] = operands else { return None };
    let halves = |wide: u128| [wide as u64, (wide >> x.scalar.bits()) as u64];
    Some(match op {
        Op::IAddCarry => halves(u128::from(x.bits) + u128::from(y.bits)),
        Op::ISubBorrow => [x.bits.wrapping_sub(y.bits), (x.bits < y.bits).into()],
        Op::UMulExtended => halves(u128::from(x.bits) * u128::from(y.bits)),
        Op::SMulExtended => halves((i128::from(x.signed()) * i128::from(y.signed())) as u128),
        _ => return None,
    })
}
