//! Numbers and characters.

use spivot_ir::Span;
use spivot_ir::spirv::{float_bits, parse_number};
use spivot_preprocess::unescape;

use super::{Checked, Checker, Operand, fail};
use crate::ty::{Basic, Ty};

/// Each suffix with the types that a literal may have. The first that holds it is taken.
const INTEGERS: [(&str, &[Basic]); 5] = [
    ("", &[Basic::I32, Basic::U32, Basic::I64, Basic::U64]),
    ("u", &[Basic::U32, Basic::U64]),
    ("l", &[Basic::I64, Basic::U64]),
    ("ul", &[Basic::U64]),
    ("lu", &[Basic::U64]),
];
/// Metal has no `double`, so a literal without a suffix is a `float`.
const FLOATS: [(&str, Basic); 4] = [("bf", Basic::BFloat), ("f", Basic::F32), ("h", Basic::F16), ("", Basic::F32)];

/// A `bfloat` is given as the bits of a `float`.
fn parse(spelling: &str) -> Option<(Basic, u64)> {
    let text = spelling.to_ascii_lowercase().replace('\'', "");
    let (radix, rest) = [("0x", 16), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((radix, text.strip_prefix(prefix)?)))
        .unwrap_or((10, &text));
    if text.contains(if radix == 16 { ['p', 'p'] } else { ['.', 'e'] }) {
        let (digits, basic) =
            FLOATS.into_iter().find_map(|(suffix, basic)| Some((text.strip_suffix(suffix)?, basic)))?;
        let scalar = if basic == Basic::F16 { basic } else { Basic::F32 }.scalar();
        let bits = match (radix, basic) {
            (16, _) => parse_number(digits, scalar)?,
            (_, Basic::F16) => float_bits(digits.parse().ok()?, scalar),
            _ => digits.parse::<f32>().ok()?.to_bits().into(),
        };
        return Some((basic, bits));
    }
    let radix = if radix == 10 && text.starts_with('0') { 8 } else { radix };
    let (digits, suffix) = rest.split_at(rest.find(|each: char| !each.is_digit(radix)).unwrap_or(rest.len()));
    let (number, choices) =
        (u64::from_str_radix(digits, radix).ok()?, INTEGERS.iter().find(|row| row.0 == suffix.replace("ll", "l"))?.1);
    let holds = |basic: &&Basic| number.checked_shr(basic.bytes() * 8 - u32::from(basic.is_signed())).unwrap_or(0) == 0;
    // A decimal number is unsigned only if it says so.
    let is_allowed = |basic: &&Basic| radix != 10 || !suffix.is_empty() || **basic != Basic::U32;
    choices.iter().filter(is_allowed).find(holds).map(|&basic| (basic, number))
}

impl Checker<'_> {
    pub fn number(&mut self, text: &str, span: Span) -> Checked<Operand> {
        let Some((basic, bits)) = parse(text) else {
            return fail!(self, span, "`{text}` is not a number that Metal has");
        };
        let written = if basic == Basic::BFloat { Basic::F32 } else { basic };
        let ty = self.lower(Ty::Scalar(written));
        let value = self.b.constant(ty, bits);
        Ok(Operand::of_value(Ty::Scalar(basic), self.convert(value, written, basic), span))
    }

    pub fn character(&mut self, quoted: &str, span: Span) -> Checked<Operand> {
        let (text, ty) = (unescape(quoted), Ty::Scalar(Basic::I8));
        let Ok(only @ '\0'..='\u{FF}') = text.parse::<char>() else {
            return fail!(self, span, "{quoted} is not one character");
        };
        let lowered = self.lower(ty);
        Ok(Operand::of_value(ty, self.b.constant(lowered, only.into()), span))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_has_the_first_type_that_holds_it() {
        assert_eq!(parse("0xFFFFFFFF"), Some((Basic::U32, 0xFFFF_FFFF)));
        assert_eq!(parse("4294967295"), Some((Basic::I64, 0xFFFF_FFFF)));
        assert_eq!(parse("0b1'01UL"), Some((Basic::U64, 5)));
        assert_eq!(parse("0.5h"), Some((Basic::F16, 0x3800)));
        assert_eq!(parse("0x1p-1f"), Some((Basic::F32, 0.5f32.to_bits().into())));
        assert_eq!([parse("1.0lf"), parse("09"), parse("1f")], [None; 3]);
    }
}
