//! Converts between `f64` and the bits of every floating-point type.

use super::FPEncoding;
use super::number::{DOUBLE, Format, MX_INT_UNITS, Magnitude, Top, low_bits};
use crate::Scalar;

const SINGLE: Scalar = Scalar::float(32);
const MX_INT: Scalar = Scalar::Float { bits: 8, encoding: Some(FPEncoding::MXInt8EXT) };

/// The nearest number of a floating-point type, ties to even. Past its range that is an infinity, or without one a
/// NaN, or without either the largest number. Every NaN gives the same bits, whatever machine made it.
pub fn float_bits(value: f64, scalar: Scalar) -> u64 {
    match (scalar, Format::of(scalar)) {
        (MX_INT, _) => ((value * MX_INT_UNITS).round_ties_even() as i8 as u8).into(),
        (_, None) => 0,
        (_, Some(format)) if value.is_nan() => nan(format),
        (SINGLE, _) => (value as f32).to_bits().into(),
        (_, Some(DOUBLE)) => value.to_bits(),
        (_, Some(format)) => {
            let sign = u64::from(value.is_sign_negative() && format.fraction_bits > 0) << format.magnitude_bits();
            let beyond = format.largest_finite() + u64::from(format.top != Top::Finite);
            sign | nearest(format, DOUBLE.decode(value.abs().to_bits())).min(beyond)
        }
    }
}

/// Exact for every floating-point type.
pub fn float_value(bits: u64, scalar: Scalar) -> f64 {
    match (scalar, Format::of(scalar)) {
        (MX_INT, _) => f64::from(bits as i8) / MX_INT_UNITS,
        (_, None) => 0.0,
        (SINGLE, _) => f32::from_bits(bits as u32).into(),
        (_, Some(DOUBLE)) => f64::from_bits(bits),
        (_, Some(format)) => {
            let unsigned = bits & low_bits(format.magnitude_bits());
            let Magnitude { significand, exponent } = format.decode(unsigned);
            let magnitude = match unsigned.saturating_sub(format.largest_finite()) {
                0 => significand as f64 * f64::from_bits(((exponent + DOUBLE.bias()) as u64) << DOUBLE.fraction_bits),
                1 if format.top == Top::InfinityAndNans => f64::INFINITY,
                _ => f64::NAN,
            };
            let is_negative = format.fraction_bits > 0 && bits >> format.magnitude_bits() & 1 != 0;
            if is_negative { -magnitude } else { magnitude }
        }
    }
}

fn nan(format: Format) -> u64 {
    match format.top {
        Top::InfinityAndNans => format.largest_finite() + 1 + (1 << (format.fraction_bits - 1)),
        Top::OneNan | Top::Finite => low_bits(format.magnitude_bits()),
    }
}

/// As if the exponent had no upper bound.
fn nearest(format: Format, magnitude: Magnitude) -> u64 {
    let Some(Magnitude { significand, exponent }) = magnitude.normalised() else { return 0 };
    let biased = exponent + 63 + format.bias();
    let lowest_normal = i64::from(format.fraction_bits > 0);
    let dropped = (63 - i64::from(format.fraction_bits) + (lowest_normal - biased).max(0)).min(127);
    let (wide, half) = (u128::from(significand), 1 << (dropped - 1));
    let (kept, rest) = ((wide >> dropped) as u64, wide & (2 * half - 1));
    // The leading one of `kept` adds to the exponent, and so does a carry out of the fraction.
    let truncated = (((biased.max(lowest_normal) - 1) << format.fraction_bits) + kept as i64).max(0) as u64;
    let rounds_up = rest > half || rest == half && truncated & 1 == 1;
    truncated + u64::from(rounds_up && (format.fraction_bits > 0 || biased >= 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded(bits: u8, encoding: FPEncoding) -> Scalar {
        Scalar::Float { bits, encoding: Some(encoding) }
    }

    #[test]
    fn narrow_numbers_convert_back_and_ties_go_to_even() {
        let types = [
            Scalar::float(16),
            encoded(16, FPEncoding::BFloat16KHR),
            encoded(8, FPEncoding::Float8E4M3EXT),
            encoded(8, FPEncoding::Float8E5M2EXT),
            encoded(8, FPEncoding::Float8UnsignedE8M0EXT),
            encoded(6, FPEncoding::Float6E2M3EXT),
            encoded(6, FPEncoding::Float6E3M2EXT),
            encoded(4, FPEncoding::Float4E2M1EXT),
        ];
        for scalar in types {
            for bits in 0..Format::of(scalar).unwrap().largest_finite() {
                let (low, high) = (float_value(bits, scalar), float_value(bits + 1, scalar));
                let middle = (low + high) / 2.0;
                let found = [low, middle.next_down(), middle, middle.next_up()].map(|value| float_bits(value, scalar));
                assert_eq!(found, [bits, bits, bits + bits % 2, bits + 1], "{scalar:?}");
            }
        }
    }

    #[test]
    fn the_ends_of_the_range_depend_on_the_format() {
        let half = [65519.0, -65520.0, f64::NAN, 1e-300].map(|value| float_bits(value, Scalar::float(16)));
        assert_eq!(half, [0x7BFF, 0xFC00, 0x7E00, 0]);
        assert_eq!(float_bits(1000.0, encoded(8, FPEncoding::Float8E4M3EXT)), 0x7F);
        assert_eq!(float_bits(f64::NEG_INFINITY, encoded(4, FPEncoding::Float4E2M1EXT)), 0xF);
        assert_eq!(float_value(0xF, encoded(4, FPEncoding::Float4E2M1EXT)), -6.0);
        assert_eq!(float_value(0xFC00, Scalar::float(16)), f64::NEG_INFINITY);
    }
}
