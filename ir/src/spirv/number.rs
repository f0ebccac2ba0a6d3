//! Numbers as SPIR-V assembly spells them, for every scalar type. What `write_number` writes reads back exactly.
//!
//! Infinities and NaNs are hexadecimal floats with the exponent after the largest: `0x1p+128`, `0x1.8p+128`.

use std::fmt::{self, Write};

use smallvec::{SmallVec, smallvec};

use super::FPEncoding;
use crate::Scalar;

/// The bits of a literal, extended with zeros. `None` if it is malformed or out of the type's range.
pub fn parse_number(text: &str, scalar: Scalar) -> Option<u64> {
    let (is_negative, digits) = split_sign(text);
    match scalar {
        Scalar::Int { bits: bits @ 1..=64, signed } => parse_integer(is_negative, digits, bits.into(), signed),
        Scalar::Float { bits: 8, encoding: Some(FPEncoding::MXInt8EXT) } => {
            let units = f64::from_bits(DOUBLE.parse(is_negative, digits)?) * MX_INT_UNITS;
            (f64::from(units as i8) == units).then_some((units as i8 as u8).into())
        }
        _ => Format::of(scalar)?.parse(is_negative, digits),
    }
}

/// Whether the type's literals can be parsed and written.
fn has_number_syntax(scalar: Scalar) -> bool {
    parse_number("1", scalar).is_some()
}

/// Writes the low bits of `bits` as a literal of a type that `has_number_syntax`.
fn write_number(bits: u64, scalar: Scalar, out: &mut impl Write) -> fmt::Result {
    let spare = 64 - scalar.bits().clamp(1, 64);
    match (scalar, Format::of(scalar)) {
        (_, Some(format)) => format.write(bits, out),
        (Scalar::Float { encoding: Some(FPEncoding::MXInt8EXT), .. }, _) => {
            write!(out, "{:?}", f64::from(bits as i8) / MX_INT_UNITS)
        }
        _ if scalar.is_signed() => write!(out, "{}", (bits << spare) as i64 >> spare),
        _ => write!(out, "{}", bits << spare >> spare),
    }
}

/// The one or two words of a literal. A narrow signed integer is extended with its sign, anything else with zeros.
pub fn number_words(bits: u64, scalar: Scalar) -> SmallVec<[u32; 2]> {
    let spare = 64 - scalar.bits().clamp(1, 64);
    let bits = if scalar.is_signed() { ((bits << spare) as i64 >> spare) as u64 } else { bits << spare >> spare };
    if scalar.bits() <= 32 { smallvec![bits as u32] } else { smallvec![bits as u32, (bits >> 32) as u32] }
}

/// Writes the literal at the start of `words` and returns its length, unless no literal of the type has those words.
pub fn write_number_words(words: &[u32], scalar: Scalar, out: &mut String) -> Option<usize> {
    let words = words.get(..if scalar.bits() <= 32 { 1 } else { 2 })?;
    let bits = words.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
    let is_exact = has_number_syntax(scalar) && *number_words(bits, scalar) == *words;
    (is_exact && write_number(bits, scalar, out).is_ok()).then_some(words.len())
}

/// `MXInt8EXT` is fixed-point, with this many steps to 1.0.
pub(super) const MX_INT_UNITS: f64 = 64.0;

pub(super) fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count).unwrap_or(0)
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

fn strip_hex_prefix(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

fn parse_integer(is_negative: bool, digits: &str, bits: u32, signed: bool) -> Option<u64> {
    let (radix, digits) = match strip_hex_prefix(digits) {
        Some(hex) => (16, hex),
        None => (if digits.starts_with('0') { 8 } else { 10 }, digits),
    };
    let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    if is_negative {
        return (signed && magnitude <= 1 << (bits - 1)).then(|| magnitude.wrapping_neg() & low_bits(bits));
    }
    // A hexadecimal literal is a bit pattern, so it may set the sign.
    (magnitude <= low_bits(bits - u32::from(signed && radix != 16))).then_some(magnitude)
}

/// Which magnitudes at the top of a format's range are not finite numbers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Top {
    InfinityAndNans,
    OneNan,
    Finite,
}

/// A binary floating-point format. One with no fraction bits has no sign, zero or subnormals either.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Format {
    exponent_bits: u32,
    pub(super) fraction_bits: u32,
    pub(super) top: Top,
}

const SINGLE: Format = Format { exponent_bits: 8, fraction_bits: 23, top: Top::InfinityAndNans };
pub(super) const DOUBLE: Format = Format { exponent_bits: 11, fraction_bits: 52, top: Top::InfinityAndNans };

/// `significand` times two to the power of `exponent`.
#[derive(Clone, Copy)]
pub(super) struct Magnitude {
    pub(super) significand: u64,
    pub(super) exponent: i64,
}

impl Magnitude {
    /// The same number with the top bit of its significand set. Zero has no such form.
    pub(super) fn normalised(self) -> Option<Magnitude> {
        let shift = self.significand.leading_zeros();
        Some(Magnitude {
            significand: self.significand.checked_shl(shift)?,
            exponent: self.exponent - i64::from(shift),
        })
    }

    fn parse_hex(text: &str) -> Option<Magnitude> {
        let (digits, exponent) = text.split_once(['p', 'P'])?;
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
        let mut significand = 0u64;
        for digit in whole.chars().chain(fraction.chars()) {
            let digit = u64::from(digit.to_digit(16)?);
            if significand >> 60 == 0 { significand = significand << 4 | digit } else { exponent += 4 }
        }
        (whole.len() + fraction.len() > 0).then_some(Magnitude { significand, exponent })
    }

    fn write_hex(self, out: &mut impl Write) -> fmt::Result {
        let Some(Magnitude { significand, exponent }) = self.normalised() else { return out.write_str("0x0p+0") };
        let fraction = significand << 1;
        out.write_str("0x1")?;
        if fraction != 0 {
            let zeros = fraction.trailing_zeros() / 4;
            write!(out, ".{:01$x}", fraction >> (4 * zeros), 16 - zeros as usize)?;
        }
        write!(out, "p{:+}", exponent + 63)
    }
}

impl Format {
    pub(super) fn of(scalar: Scalar) -> Option<Format> {
        let Scalar::Float { bits, encoding } = scalar else { return None };
        let (exponent_bits, fraction_bits, top) = match (bits, encoding) {
            (64, None) => return Some(DOUBLE),
            (32, None) => return Some(SINGLE),
            (16, None) => (5, 10, Top::InfinityAndNans),
            (16, Some(FPEncoding::BFloat16KHR)) => (8, 7, Top::InfinityAndNans),
            (8, Some(FPEncoding::Float8E5M2EXT)) => (5, 2, Top::InfinityAndNans),
            (8, Some(FPEncoding::Float8E4M3EXT)) => (4, 3, Top::OneNan),
            (8, Some(FPEncoding::Float8UnsignedE8M0EXT)) => (8, 0, Top::OneNan),
            (6, Some(FPEncoding::Float6E3M2EXT)) => (3, 2, Top::Finite),
            (6, Some(FPEncoding::Float6E2M3EXT)) => (2, 3, Top::Finite),
            (4, Some(FPEncoding::Float4E2M1EXT)) => (2, 1, Top::Finite),
            _ => return None,
        };
        Some(Format { exponent_bits, fraction_bits, top })
    }

    pub(super) fn magnitude_bits(self) -> u32 {
        self.exponent_bits + self.fraction_bits
    }

    pub(super) fn bias(self) -> i64 {
        low_bits(self.exponent_bits - 1) as i64
    }

    pub(super) fn largest_finite(self) -> u64 {
        low_bits(self.magnitude_bits())
            - match self.top {
                Top::InfinityAndNans => 1 << self.fraction_bits,
                Top::OneNan => 1,
                Top::Finite => 0,
            }
    }

    /// Reads infinities and NaNs as if they were numbers. `bits` has no sign.
    pub(super) fn decode(self, bits: u64) -> Magnitude {
        let (biased, fraction) = ((bits >> self.fraction_bits) as i64, bits & low_bits(self.fraction_bits));
        let is_subnormal = biased == 0 && self.fraction_bits > 0;
        Magnitude {
            significand: fraction | u64::from(!is_subnormal) << self.fraction_bits,
            exponent: biased + i64::from(is_subnormal) - self.bias() - i64::from(self.fraction_bits),
        }
    }

    /// The inverse of `decode`. It rounds towards zero, as `spirv-as` does.
    fn encode(self, magnitude: Magnitude) -> Option<u64> {
        let Some(Magnitude { significand, exponent }) = magnitude.normalised() else {
            return (self.fraction_bits > 0).then_some(0);
        };
        let (biased, kept) = (exponent + 63 + self.bias(), significand >> (63 - self.fraction_bits));
        let fits = biased <= low_bits(self.exponent_bits) as i64;
        match biased {
            _ if self.fraction_bits == 0 => (fits && biased >= 0 && significand << 1 == 0).then_some(biased as u64),
            ..=0 => Some(kept >> (1 - biased).min(63)),
            _ => fits.then(|| (biased as u64) << self.fraction_bits | kept & low_bits(self.fraction_bits)),
        }
    }

    fn parse(self, is_negative: bool, digits: &str) -> Option<u64> {
        let magnitude = if let Some(hex) = strip_hex_prefix(digits) {
            let infinity = (self.top == Top::InfinityAndNans).then(|| self.largest_finite() + 1);
            self.encode(Magnitude::parse_hex(hex)?).or(infinity)?
        } else if digits.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
            let (wide, bits) = match self {
                DOUBLE => (DOUBLE, digits.parse::<f64>().ok()?.to_bits()),
                _ => (SINGLE, digits.parse::<f32>().ok()?.to_bits().into()),
            };
            self.encode(wide.decode(bits)).filter(|&bits| bits <= self.largest_finite())?
        } else {
            return None;
        };
        (!is_negative || self.fraction_bits > 0).then(|| u64::from(is_negative) << self.magnitude_bits() | magnitude)
    }

    fn write(self, bits: u64, out: &mut impl Write) -> fmt::Result {
        if self.fraction_bits > 0 && bits >> self.magnitude_bits() & 1 != 0 {
            out.write_char('-')?;
        }
        let bits = bits & low_bits(self.magnitude_bits());
        let magnitude = self.decode(bits);
        // `spirv-as` misreads decimals near the top of the formats that have one NaN.
        let is_ordinary =
            self.top != Top::OneNan && bits <= self.largest_finite() && (bits == 0 || bits >> self.fraction_bits != 0);
        match (self, SINGLE.encode(magnitude)) {
            (DOUBLE, _) if is_ordinary => write!(out, "{:?}", f64::from_bits(bits)),
            (_, Some(single)) if is_ordinary => write!(out, "{:?}", f32::from_bits(single as u32)),
            _ => magnitude.write_hex(out),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded(bits: u8, encoding: FPEncoding) -> Scalar {
        Scalar::Float { bits, encoding: Some(encoding) }
    }

    #[track_caller]
    fn check(scalar: Scalar, cases: &[(&str, Option<u64>)]) {
        for &(text, bits) in cases {
            assert_eq!(parse_number(text, scalar), bits, "{text}");
        }
    }

    #[test]
    fn integers_are_checked_against_their_range() {
        check(Scalar::int(8, true), &[("-128", Some(0x80)), ("-129", None), ("128", None), ("0xFF", Some(0xFF))]);
        check(Scalar::int(8, false), &[("255", Some(255)), ("256", None), ("-1", None), ("010", Some(8))]);
        check(Scalar::int(64, true), &[("-9223372036854775808", Some(1 << 63)), ("1.0", None), ("++1", None)]);
        assert_eq!(*number_words(0x80, Scalar::int(8, true)), [0xFFFF_FF80]);
    }

    #[test]
    fn floats_have_hexadecimal_infinities_and_nans() {
        check(Scalar::float(32), &[("0x1p+128", Some(0x7F80_0000)), ("-0x1.8p128", Some(0xFFC0_0000))]);
        check(Scalar::float(32), &[("0x1p-149", Some(1)), ("0x.8p1", Some(0x3F80_0000)), ("-0", Some(1 << 31))]);
        check(Scalar::float(32), &[("inf", None), ("1e39", None), ("0x10", None), ("0xp1", None), ("", None)]);
    }

    #[test]
    fn narrow_floats_round_towards_zero() {
        check(Scalar::float(16), &[("1.0009", Some(0x3C00)), ("65519", Some(0x7BFF)), ("70000", None)]);
        check(encoded(8, FPEncoding::Float8E4M3EXT), &[("0.3", Some(0x29)), ("448", Some(0x7E)), ("480", None)]);
        check(encoded(8, FPEncoding::Float8UnsignedE8M0EXT), &[("1", Some(0x7F)), ("0", None), ("3", None)]);
        check(encoded(8, FPEncoding::MXInt8EXT), &[("-1", Some(0xC0)), ("2", None), ("0.3", None)]);
    }

    #[test]
    fn what_is_written_reads_back_exactly() {
        let encodings = FPEncoding::KIND.info().enumerants.iter().map(|each| Some(FPEncoding(each.value)));
        let floats = encodings.chain([None]).flat_map(|e| [4, 6, 8, 16, 32, 64].map(|bits| (bits, e)));
        let floats = floats.map(|(bits, encoding)| Scalar::Float { bits, encoding });
        for scalar in floats.chain([Scalar::int(16, true), Scalar::int(64, false)]).filter(|&s| has_number_syntax(s)) {
            // An odd multiplier visits every pattern of the narrow types.
            for step in 0..1u64 << scalar.bits().min(16) {
                let (bits, mut text) =
                    (step.wrapping_mul(0x9E37_79B9_7F4A_7C15) & low_bits(scalar.bits()), String::new());
                write_number(bits, scalar, &mut text).unwrap();
                check(scalar, &[(&text, Some(bits))]);
            }
        }
    }
}
