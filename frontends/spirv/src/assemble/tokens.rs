//! Splits assembly text into words.

use spivot_ir::Span;

#[derive(Clone, Copy)]
pub struct Token<'a> {
    /// Empty only at the end of the text.
    pub text: &'a str,
    pub span: Span,
}

impl Token<'_> {
    /// The contents of a quoted string. A backslash makes the next character stand for itself.
    pub fn string(self) -> Option<String> {
        let (mut characters, mut string) = (self.text.strip_prefix('"')?.chars(), String::new());
        loop {
            match characters.next()? {
                '"' => return characters.as_str().is_empty().then_some(string),
                '\\' => string.push(characters.next()?),
                character => string.push(character),
            }
        }
    }
}

/// For messages.
impl std::fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.text.lines().next() {
            Some(line) => write!(f, "`{line:.60}`"),
            None => f.write_str("the end of the text"),
        }
    }
}

/// Looks two tokens ahead, since only the `=` tells the next instruction's result from one more operand.
pub struct Tokens<'a> {
    text: &'a str,
    position: usize,
    ahead: [Token<'a>; 2],
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Tokens<'a> {
        // Text that was dumped from a C string ends in its terminator.
        let text = text.trim_end_matches('\0');
        let position = text.len() - text.trim_start_matches('\u{FEFF}').len();
        let mut tokens = Tokens { text, position, ahead: [Token { text: "", span: Span::NONE }; 2] };
        tokens.ahead = [tokens.scan(), tokens.scan()];
        tokens
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead[0]
    }

    pub fn take(&mut self) -> Token<'a> {
        let [next, after] = self.ahead;
        self.ahead = [after, self.scan()];
        next
    }

    /// Whether `%result =` comes next.
    pub fn at_result(&self) -> bool {
        self.ahead[1].text == "=" && self.ahead[0].text.starts_with('%')
    }

    /// Whether another instruction, or the end of the text, comes next.
    pub fn at_instruction_end(&self) -> bool {
        matches!(self.peek().text.as_bytes(), [] | [b'O', b'p', b'A'..=b'Z', ..]) || self.at_result()
    }

    fn scan(&mut self) -> Token<'a> {
        let bytes = self.text.as_bytes();
        let (mut start, mut in_comment) = (self.position, false);
        while let Some(&byte) = bytes.get(start) {
            in_comment = byte == b';' || in_comment && !matches!(byte, b'\n' | b'\r');
            if !in_comment && !byte.is_ascii_whitespace() {
                break;
            }
            start += 1;
        }
        let (mut end, mut in_string, mut is_escaped) = (start, false, false);
        while let Some(&byte) = bytes.get(end) {
            match byte {
                _ if is_escaped => is_escaped = false,
                b'\\' => is_escaped = true,
                b'"' => in_string = !in_string,
                _ if in_string => {}
                b'(' | b',' | b')' => {
                    end += usize::from(end == start);
                    break;
                }
                _ if byte == b';' || byte.is_ascii_whitespace() => break,
                _ => {}
            }
            end += 1;
        }
        self.position = end;
        Token { text: &self.text[start..end], span: Span(start as u32) }
    }
}
