//! Numbers as text, without the cost of `std::fmt` where they are common.

use std::fmt::Write;

/// The shortest digits that read back as the same finite float, with a point or an exponent.
pub fn write_float(out: &mut String, number: f32) {
    // Beyond this range `zmij` and `{:?}` differ in when they use an exponent. Within it, only in how they round a tie.
    if number == 0.0 || (1e-3..1e5).contains(&number.abs()) {
        out.push_str(zmij::Buffer::new().format_finite(number));
    } else {
        _ = write!(out, "{number:?}");
    }
}

pub fn with_number(before: &str, number: impl itoa::Integer, after: &str) -> String {
    String::with_capacity(before.len() + 10 + after.len()) + before + itoa::Buffer::new().format(number) + after
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_read_back_and_never_look_like_integers() {
        for number in
            (0..0x7F80_0000).step_by(50_021).map(f32::from_bits).chain([1.0, 1e4, 0.5]).flat_map(|it| [it, -it])
        {
            let mut text = String::new();
            write_float(&mut text, number);
            assert_eq!(text.parse().map(f32::to_bits), Ok(number.to_bits()));
            assert!(text.contains(['.', 'e']), "{text}");
        }
    }
}
