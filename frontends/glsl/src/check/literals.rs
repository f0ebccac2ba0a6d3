//! Numbers and strings.

use spivot_ir::{Span, Type};
use spivot_passes::float_bits;
use spivot_preprocess::{Name, unescape};

use super::convert::arithmetic_gate;
use super::{Checked, Checker, Operand, ensure, fail};
use crate::language::type_names::type_named;
use crate::language::{Extension as E, Gate};
use crate::ty::{Basic, Ty};

const INTEGER_SUFFIXES: [(&str, Basic); 6] =
    [("", Basic::I32), ("u", Basic::U32), ("l", Basic::I64), ("ul", Basic::U64), ("s", Basic::I16), ("us", Basic::U16)];

const FLOAT_SUFFIXES: [(&str, Basic); 9] = [
    ("", Basic::F32),
    ("f", Basic::F32),
    ("lf", Basic::F64),
    ("hf", Basic::F16),
    ("fe2m1", Basic::E2M1),
    ("fe2m3", Basic::E2M3),
    ("fe3m2", Basic::E3M2),
    ("fue8m0", Basic::UE8M0),
    ("fmxint8", Basic::MxInt8),
];

#[derive(Debug, PartialEq)]
enum Problem {
    Malformed,
    TooLarge(Basic),
}

fn with_suffix(table: &[(&str, Basic)], suffix: &str) -> Result<Basic, Problem> {
    table.iter().find(|row| row.0.eq_ignore_ascii_case(suffix)).map(|row| row.1).ok_or(Problem::Malformed)
}

/// The value of a decimal integer of one or two digits, as most are.
pub fn small_integer(text: &str) -> Option<u32> {
    match *text.as_bytes() {
        [ones @ b'0'..=b'9'] => Some((ones - b'0').into()),
        [tens @ b'1'..=b'9', ones @ b'0'..=b'9'] => Some((10 * (tens - b'0') + (ones - b'0')).into()),
        _ => None,
    }
}

/// The type and the bits of a number. An integer is a bit pattern, and so may set the sign.
fn parse(text: &str) -> Result<(Basic, u64), Problem> {
    if let Some(number) = small_integer(text) {
        return Ok((Basic::I32, number.into()));
    }
    let hexadecimal = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let is_float = hexadecimal.is_none() && text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E'));
    if is_float {
        let suffix_start = text.bytes().position(|byte| matches!(byte.to_ascii_lowercase(), b'f' | b'l' | b'h'));
        let (digits, suffix) = text.split_at(suffix_start.unwrap_or(text.len()));
        let basic = with_suffix(&FLOAT_SUFFIXES, suffix)?;
        let bits = match basic {
            // Directly, so that it is rounded once.
            Basic::F32 => digits.parse::<f32>().map(|number| number.to_bits().into()),
            _ => digits.parse::<f64>().map(|number| float_bits(number, basic.scalar())),
        };
        return bits.map(|bits| (basic, bits)).map_err(|_| Problem::Malformed);
    }
    let (radix, rest) = hexadecimal.map_or((if text.starts_with('0') { 8 } else { 10 }, text), |rest| (16, rest));
    let (digits, suffix) = rest.split_at(rest.find(|each: char| !each.is_digit(radix)).unwrap_or(rest.len()));
    let basic = with_suffix(&INTEGER_SUFFIXES, suffix).ok().filter(|_| !digits.is_empty()).ok_or(Problem::Malformed)?;
    let bits = u64::from_str_radix(digits, radix).ok().filter(|bits| bits.checked_shr(basic.bits()).unwrap_or(0) == 0);
    bits.map(|bits| (basic, bits)).ok_or(Problem::TooLarge(basic))
}

impl Checker<'_> {
    pub fn number(&mut self, spelling: Name, span: Span) -> Checked<Operand> {
        if let Some(value) = self.numbers[spelling.0 as usize].expand() {
            return Ok(Operand::of_value(if self.b[value].ty == Type::F32 { Ty::FLOAT } else { Ty::INT }, value, span));
        }
        let text = self.text(spelling);
        let (basic, bits) = match parse(text) {
            Ok(number) => number,
            Err(Problem::TooLarge(basic)) => return fail!(self, span, "`{text}` does not fit in a `{}`", basic.name()),
            Err(Problem::Malformed) => return fail!(self, span, "`{text}` is not a number"),
        };
        let gate = match basic {
            Basic::I32 | Basic::F32 => None,
            Basic::U32 => Some(Gate::since(130, 300)),
            Basic::I16 | Basic::U16 | Basic::F16 => Some(arithmetic_gate(basic)),
            _ => type_named(basic.name(), &self.language).map(|known| known.gate),
        };
        if let Some(gate) = gate {
            self.require(gate, format_args!("a `{}` literal", basic.name()), span)?;
        }
        let ty = self.lower(Ty::Scalar(basic));
        let value = self.b.constant(ty, bits);
        self.numbers[spelling.0 as usize] = matches!(basic, Basic::I32 | Basic::F32).then_some(value).into();
        Ok(Operand::of_value(Ty::Scalar(basic), value, span))
    }

    pub fn string(&mut self, quoted: &str, span: Span) -> Checked<Operand> {
        self.require(Gate::any(&[E::EXT_debug_printf, E::EXT_spirv_intrinsics, E::EXT_abort]), "a string", span)?;
        let text = unescape(quoted);
        ensure!(self, !text.contains('\0'), span, "a string cannot hold a null character");
        Ok(Operand::of_value(Ty::String, self.b.text(&text), span))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_the_type_of_their_suffix() {
        assert_eq!(parse("0xFFFFFFFF"), Ok((Basic::I32, 0xFFFF_FFFF)));
        assert_eq!(parse("017UL"), Ok((Basic::U64, 15)));
        assert_eq!(parse("0x1e"), Ok((Basic::I32, 30)));
        assert_eq!(parse("1e1"), Ok((Basic::F32, 10f32.to_bits().into())));
        assert_eq!(parse(".5hf"), Ok((Basic::F16, 0x3800)));
        assert_eq!(parse("4294967296"), Err(Problem::TooLarge(Basic::I32)));
        for malformed in ["09", "1f", "0x", "1e", "1.0.0", "1.0u", "1_0"] {
            assert_eq!(parse(malformed), Err(Problem::Malformed), "{malformed}");
        }
    }
}
