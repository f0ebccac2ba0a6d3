//! A scalar that a user gives, before its type is known.

use std::fmt;
use std::str::FromStr;

use spivot_ir::Scalar;
use spivot_ir::spirv::float_bits;
use spivot_verify::numbers::low_bits;

use crate::ParseError;

/// The value of a specialisation constant. It parses from `"true"`, `"-3"`, `"0xff"`, `"2.5"` or `"inf"`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Number {
    Bool(bool),
    Integer(i128),
    Float(f64),
}

impl Number {
    /// `None` if the type has no such value. A float is rounded.
    pub(crate) fn bits(self, scalar: Scalar) -> Option<u64> {
        match (self, scalar) {
            (Number::Bool(truth), Scalar::Bool | Scalar::Int { .. }) => Some(truth.into()),
            (Number::Integer(number @ 0..=1), Scalar::Bool) => Some(number as u64),
            (Number::Integer(number), Scalar::Int { bits, signed }) => {
                let lowest = if signed { -1i128 << (bits - 1) } else { 0 };
                (lowest..lowest + (1 << bits)).contains(&number).then(|| number as u64 & low_bits(bits.into()))
            }
            (Number::Integer(number), Scalar::Float { .. }) => Some(float_bits(number as f64, scalar)),
            (Number::Float(number), Scalar::Float { .. }) => Some(float_bits(number, scalar)),
            (Number::Float(number), Scalar::Int { .. }) if number.fract() == 0.0 => {
                Number::Integer(number as i128).bits(scalar)
            }
            _ => None,
        }
    }
}

impl FromStr for Number {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Number, ParseError> {
        let hexadecimal = || u64::from_str_radix(text.strip_prefix("0x")?, 16).ok().map(i128::from);
        (text.parse().ok().map(Number::Bool))
            .or_else(|| text.parse().ok().or_else(hexadecimal).map(Number::Integer))
            .or_else(|| text.parse().ok().map(Number::Float))
            .ok_or_else(|| ParseError { expected: "a number, true or false", found: text.into() })
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Number::Bool(truth) => write!(f, "{truth}"),
            Number::Integer(number) => write!(f, "{number}"),
            Number::Float(number) => write!(f, "{number:?}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, scalar: Scalar, bits: Option<u64>) {
        assert_eq!(text.parse::<Number>().unwrap().bits(scalar), bits);
    }

    #[test]
    fn a_number_must_fit_its_type() {
        check("-128", Scalar::int(8, true), Some(0x80));
        check("128", Scalar::int(8, true), None);
        check("-1", Scalar::int(32, false), None);
        check("0xffffffffffffffff", Scalar::int(64, false), Some(u64::MAX));
        check("2.0", Scalar::int(32, true), Some(2));
        check("2.5", Scalar::int(32, true), None);
        check("inf", Scalar::int(64, true), None);
        check("1", Scalar::float(16), Some(0x3c00));
        check("-inf", Scalar::float(32), Some(0xff80_0000));
        check("2", Scalar::Bool, None);
    }
}
