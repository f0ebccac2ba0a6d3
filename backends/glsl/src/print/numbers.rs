//! Literals.

use std::fmt::Write;

use spivot_backend_text::{Precedence, write_float};
use spivot_ir::Scalar;
use spivot_ir::spirv::FPEncoding;

use super::types::numeric_type;
use super::{Printer, require};
use crate::features as has;

pub fn literal(printer: &mut Printer, bits: u64, scalar: Scalar, context: Precedence) {
    let is_negative = (scalar.is_signed() || scalar.is_float()) && bits >> (scalar.bits() - 1) != 0;
    let own = if is_negative { Precedence::Unary } else { Precedence::Postfix };
    match scalar {
        Scalar::Bool => printer.text(if bits == 0 { "false" } else { "true" }),
        Scalar::Int { bits: 32.., signed } => {
            require(
                printer,
                if scalar.bits() == 64 {
                    &has::INT64
                } else if signed {
                    &has::ALWAYS
                } else {
                    &has::UNSIGNED
                },
            );
            printer.grouped(own, context, |printer| printer.integer(bits, scalar));
        }
        Scalar::Float { bits: 32, .. } => {
            printer.grouped(own, context, |printer| float(printer, f32::from_bits(bits as u32)))
        }
        Scalar::Float { bits: 64, .. } => {
            printer.grouped(own, context, |printer| double(printer, f64::from_bits(bits)))
        }
        _ => {
            numeric_type(printer, scalar, None);
            printer.out.push('(');
            match scalar {
                Scalar::Float { encoding, .. } => float(printer, widen(bits as u32, encoding)),
                _ => printer.integer(bits, scalar),
            }
            printer.out.push(')');
        }
    }
}

/// The shortest digits that read back as the same number.
fn float(printer: &mut Printer, number: f32) {
    if number.is_finite() {
        write_float(&mut printer.out, number);
    } else {
        require(printer, &has::FLOAT_BITS);
        _ = write!(printer.out, "uintBitsToFloat({:#x}u)", number.to_bits());
    }
}

fn double(printer: &mut Printer, number: f64) {
    require(printer, &has::DOUBLE);
    // Compilers read a subnormal literal as zero.
    if number.is_normal() || number == 0.0 {
        _ = write!(printer.out, "{number:?}lf");
    } else {
        printer.dialect.is_constant = false;
        _ = write!(
            printer.out,
            "packDouble2x32(uvec2({:#x}u, {:#x}u))",
            number.to_bits() as u32,
            number.to_bits() >> 32
        );
    }
}

/// The value of a float of at most 16 bits, which a 32-bit one holds exactly.
fn widen(bits: u32, encoding: Option<FPEncoding>) -> f32 {
    let (exponent_bits, fraction_bits, has_infinity) = match encoding {
        None => (5, 10, true),
        Some(FPEncoding::BFloat16KHR) => return f32::from_bits(bits << 16),
        Some(FPEncoding::MXInt8EXT) => return f32::from(bits as i8) / 64.0,
        Some(FPEncoding::Float8UnsignedE8M0EXT) if bits == 0xFF => return f32::NAN,
        Some(FPEncoding::Float8UnsignedE8M0EXT) => return f32::from_bits((bits << 23).max(1 << 22)),
        Some(FPEncoding::Float8E4M3EXT) if bits & 0x7F == 0x7F => return f32::NAN,
        Some(FPEncoding::Float8E4M3EXT) => (4, 3, false),
        Some(FPEncoding::Float8E5M2EXT) => (5, 2, true),
        Some(FPEncoding::Float6E3M2EXT) => (3, 2, false),
        Some(FPEncoding::Float6E2M3EXT) => (2, 3, false),
        Some(_) => (2, 1, false),
    };
    let (top, fraction) = ((1 << exponent_bits) - 1, bits & ((1 << fraction_bits) - 1));
    let (exponent, sign) = (bits >> fraction_bits & top, bits >> (exponent_bits + fraction_bits) & 1);
    let magnitude = if has_infinity && exponent == top {
        f32::from_bits(0x7F80_0000 | fraction << (23 - fraction_bits))
    } else {
        let significand = fraction | u32::from(exponent != 0) << fraction_bits;
        significand as f32 * 2f32.powi(exponent.max(1) as i32 - (top / 2) as i32 - fraction_bits)
    };
    f32::from_bits(magnitude.to_bits() | sign << 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_floats_keep_their_values() {
        let check = |bits, encoding, expected: f32| assert_eq!(widen(bits, encoding), expected);
        check(0x3C00, None, 1.0);
        check(0x8001, None, -(2f32.powi(-24)));
        check(0xFC00, None, f32::NEG_INFINITY);
        check(0x7E, Some(FPEncoding::Float8E4M3EXT), 448.0);
        check(0x7B, Some(FPEncoding::Float8E5M2EXT), 57344.0);
        check(0x1F, Some(FPEncoding::Float6E3M2EXT), 28.0);
        check(0xF, Some(FPEncoding::Float4E2M1EXT), -6.0);
        check(128, Some(FPEncoding::Float8UnsignedE8M0EXT), 2.0);
    }
}
