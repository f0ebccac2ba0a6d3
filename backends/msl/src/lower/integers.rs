//! Integer operations. Their operands already have the signs that they need.

use spivot_ir::{Builder, Op, Result, Scalar, Type, Value};
use spivot_passes::with_sign;

use super::{Lowering, convert, convert_components, pure};
use crate::helpers::Helpers;
use crate::target::Feature;

const U32: Scalar = Scalar::int(32, false);

impl Lowering<'_> {
    pub(super) fn integer(&mut self, builder: &mut Builder, inst: Value) -> Result<Option<Value>> {
        let (op, ty, mut args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
        let (first, operand) = (args[0], builder[args[0]].ty);
        let (bits, is_scalar) =
            (builder.types.scalar_of(operand).map_or(32, Scalar::bits), builder.types.width(operand) == 1);
        Ok(Some(match op {
            // C++ would promote both to `int`, whose product can overflow.
            Op::IMul if bits == 16 && is_scalar => {
                let wide = [convert_components(builder, U32, first), convert_components(builder, U32, args[1])];
                let product = builder.apply(Op::IMul, &wide);
                convert(builder, ty, product)
            }
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic if !is_scalar => {
                builder.args_mut(inst)[1] = convert(builder, ty, args[1]);
                return Ok(None);
            }
            Op::SRem => {
                self.helper(Helpers::SIGNED_REMAINDER);
                pure(builder, "spv_srem($*)", ty, &args)
            }
            Op::SMod => {
                self.helper(Helpers::SIGNED_REMAINDER | Helpers::SIGNED_MOD);
                pure(builder, "spv_smod($*)", ty, &args)
            }
            Op::GlslSSign => {
                let limits = [builder.constant(ty, u64::MAX), builder.constant(ty, 1)];
                builder.apply(Op::GlslSClamp, &[first, limits[0], limits[1]])
            }
            Op::BitReverse => return self.require(Feature::BIT_REVERSAL).map(|()| None),
            Op::BitCount => {
                let count = pure(builder, "popcount($0)", operand, &args);
                convert(builder, ty, count)
            }
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                args.iter_mut().rev().take(2).for_each(|arg| *arg = convert(builder, Type::U32, *arg));
                pure(builder, if op == Op::BitFieldInsert { "insert_bits($*)" } else { "extract_bits($*)" }, ty, &args)
            }
            Op::GlslFindILsb | Op::GlslFindUMsb | Op::GlslFindSMsb => {
                let position = find_bit(builder, op, first, bits);
                convert(builder, ty, position)
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                extended(builder, op, ty, first, args[1])
            }
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                dot_product(builder, op, ty, &args)
            }
            _ => return self.keep_if_printable(op),
        }))
    }
}

fn recast(builder: &mut Builder, value: Value, signed: bool) -> Value {
    let ty = with_sign(builder.module, builder.module[value].ty, signed);
    builder.bitcast(ty, value)
}

/// `SRem` without a helper.
pub fn signed_remainder(builder: &mut Builder, inst: Value) -> Value {
    let args = builder.copy_args(inst);
    let quotient = builder.apply(Op::SDiv, &args);
    let multiple = builder.apply(Op::IMul, &[quotient, args[1]]);
    builder.apply(Op::ISub, &[args[0], multiple])
}

/// `SMod` without a helper.
pub fn signed_modulo(builder: &mut Builder, inst: Value) -> Value {
    let (args, ty) = (builder.copy_args(inst), builder[inst].ty);
    let (remainder, zero) = (signed_remainder(builder, inst), builder.constant(ty, 0));
    let mixed = builder.apply(Op::BitwiseXor, &[remainder, args[1]]);
    let tests = [builder.test(Op::INotEqual, &[remainder, zero]), builder.test(Op::SLessThan, &[mixed, zero])];
    let has_wrong_sign = builder.apply(Op::LogicalAnd, &tests);
    let factor = convert(builder, ty, has_wrong_sign);
    let correction = builder.apply(Op::IMul, &[args[1], factor]);
    builder.apply(Op::IAdd, &[remainder, correction])
}

/// The position of a bit, or all ones if there is none.
fn find_bit(builder: &mut Builder, op: Op, mut value: Value, bits: u32) -> Value {
    let ty = builder[value].ty;
    if op == Op::GlslFindILsb {
        let (zero, none, position) =
            (builder.constant(ty, 0), builder.constant(ty, u64::MAX), pure(builder, "ctz($0)", ty, &[value]));
        let is_zero = builder.test(Op::IEqual, &[value, zero]);
        return pure(builder, "select($*)", ty, &[position, none, is_zero]);
    }
    let top = builder.constant(ty, (bits - 1).into());
    if op == Op::GlslFindSMsb {
        let sign = builder.apply(Op::ShiftRightArithmetic, &[value, top]);
        value = builder.apply(Op::BitwiseXor, &[value, sign]);
    }
    let zeros = pure(builder, "clz($0)", ty, &[value]);
    builder.apply(Op::ISub, &[top, zeros])
}

/// The pair of the low half of a result and its carry, borrow or high half.
fn extended(builder: &mut Builder, op: Op, pair: Type, a: Value, b: Value) -> Value {
    let unsigned = [recast(builder, a, false), recast(builder, b, false)];
    let (low, high) = match op {
        Op::IAddCarry => {
            let sum = builder.apply(Op::IAdd, &unsigned);
            (sum, builder.test(Op::ULessThan, &[sum, unsigned[0]]))
        }
        Op::ISubBorrow => (builder.apply(Op::ISub, &unsigned), builder.test(Op::ULessThan, &unsigned)),
        _ => {
            let factors = [a, b].map(|factor| recast(builder, factor, op == Op::SMulExtended));
            (builder.apply(Op::IMul, &unsigned), pure(builder, "mulhi($*)", builder[factors[0]].ty, &factors))
        }
    };
    let parts = [(0, low), (1, high)]
        .map(|(index, part)| convert(builder, builder.types.part(pair, index).unwrap_or(Type::U32), part));
    builder.construct(pair, &parts)
}

fn dot_product(builder: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Value {
    let signs = match op {
        Op::SDot | Op::SDotAccSat => [true, true],
        Op::UDot | Op::UDotAccSat => [false, false],
        _ => [true, false],
    };
    let wrapping = Scalar::int(builder.types.scalar_of(ty).map_or(32, Scalar::bits) as u8, false);
    let factors = [0, 1].map(|side| {
        let (arg, signed) = (args[side], signs[side]);
        let vector = if builder.types.width(builder[arg].ty) > 1 {
            recast(builder, arg, signed)
        } else {
            let byte = builder.types.scalar(Scalar::int(8, signed));
            let bytes = builder.types.vector(byte, 4);
            builder.bitcast(bytes, arg)
        };
        convert_components(builder, wrapping, vector)
    });
    let products = builder.apply(Op::IMul, &factors);
    let mut sum = builder.extract(products, 0);
    for index in 1..builder.types.width(builder[products].ty) {
        let term = builder.extract(products, index);
        sum = builder.apply(Op::IAdd, &[sum, term]);
    }
    if let Some(&accumulator) = args.get(2) {
        let terms = [sum, accumulator].map(|term| recast(builder, term, signs[0]));
        sum = pure(builder, "addsat($*)", builder[terms[0]].ty, &terms);
    }
    builder.bitcast(ty, sum)
}
