//! The escapes of string and character literals.

/// What stands between the quotes.
pub fn unescape(quoted: &str) -> String {
    const ESCAPES: [(char, char); 7] =
        [('n', '\n'), ('t', '\t'), ('r', '\r'), ('a', '\x07'), ('b', '\x08'), ('f', '\x0C'), ('v', '\x0B')];
    let inner = quoted.strip_prefix(['"', '\'']).unwrap_or(quoted);
    let (mut rest, mut text) = (inner.strip_suffix(['"', '\'']).unwrap_or(inner).chars().peekable(), String::new());
    while let Some(next) = rest.next() {
        let Some(escaped) = rest.next_if(|_| next == '\\') else {
            text.push(next);
            continue;
        };
        let (radix, most) = if escaped == 'x' { (16, 2) } else { (8, 2) };
        let first = if escaped == 'x' { Some(0) } else { escaped.to_digit(8) };
        let code = first.map(|first| {
            let digits = std::iter::from_fn(|| rest.next_if(|each| each.is_digit(radix))?.to_digit(radix));
            digits.take(most).fold(first, |code, digit| code * radix + digit)
        });
        let named = || ESCAPES.iter().find(|row| row.0 == escaped).map_or(escaped, |row| row.1);
        text.push(code.and_then(char::from_u32).unwrap_or_else(named));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_those_of_c() {
        assert_eq!(unescape(r#""a\n\x41\101\"\\""#), "a\nAA\"\\");
    }
}
