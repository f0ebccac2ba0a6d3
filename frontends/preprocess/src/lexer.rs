//! Splits one file into tokens.

use std::sync::Arc;

use spivot_ir::Span;

use crate::token::Role;
use crate::{Dialect, Name, Names, Token, TokenKind};

/// The text of a file without its line continuations.
#[derive(Clone)]
pub struct Spliced {
    text: Arc<str>,
    /// For each continuation, where it was in `text` and how many bytes it had.
    splices: Option<Arc<[(u32, u32)]>>,
}

impl Spliced {
    pub fn new(source: &Arc<str>) -> Spliced {
        let (mut text, mut splices, mut copied) = (String::new(), Vec::new(), 0);
        for backslash in memchr::memchr_iter(b'\\', source.as_bytes()) {
            let length = match source.as_bytes()[backslash + 1..] {
                [b'\r', b'\n', ..] => 3,
                [b'\r' | b'\n', ..] => 2,
                _ => continue,
            };
            text.push_str(&source[copied..backslash]);
            splices.push((text.len() as u32, length as u32));
            copied = backslash + length;
        }
        if splices.is_empty() {
            return Spliced { text: source.clone(), splices: None };
        }
        text.push_str(&source[copied..]);
        Spliced { text: text.into(), splices: Some(splices.into()) }
    }
}

pub struct Lexer {
    source: Spliced,
    dialect: Dialect,
    position: usize,
    /// A position plus this is a span. It grows at each continuation.
    shift: u32,
    splices_passed: usize,
    next_splice: usize,
    is_at_line_start: bool,
    is_in_directive: bool,
    /// The start of a comment that the file ends in.
    pub open_comment: Option<Span>,
}

impl Lexer {
    pub fn new(source: Spliced, start: Span, dialect: Dialect) -> Lexer {
        Lexer {
            position: if source.text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 },
            source,
            dialect,
            shift: start.0,
            splices_passed: 0,
            next_splice: 0,
            is_at_line_start: true,
            is_in_directive: false,
            open_comment: None,
        }
    }

    /// After a `#` that starts a line, the line ends with a `DirectiveEnd`. `End` repeats.
    pub fn next(&mut self, names: &mut Names) -> Token {
        let before = self.position;
        self.skip_blanks();
        let start = self.position;
        let span = self.span_at(start);
        let mut token = Token::new(TokenKind::End, Name::EMPTY, span);
        token.is_after_space = start != before;
        let rest = &self.source.text.as_bytes()[start..];
        if matches!(rest, [] | [b'\n' | b'\r', ..]) {
            if std::mem::take(&mut self.is_in_directive) {
                token.kind = TokenKind::DirectiveEnd;
            }
            return token;
        }
        let (kind, length) = scan(rest, self.dialect);
        self.position += length;
        token.kind = kind;
        if has_text(kind) {
            token.text = names.intern(&self.source.text[start..self.position]);
        } else if kind == TokenKind::Hash && self.is_at_line_start {
            token.role = Role::Directive;
            self.is_in_directive = true;
        }
        self.is_at_line_start = false;
        token
    }

    /// Appends what `next` would give, in a fraction of its time. Stops before whatever takes more than a token: a
    /// comment, a `#`, a continuation, the end, or an identifier that `may_be_macro`.
    pub fn copy_plain(&mut self, names: &mut Names, output: &mut Vec<Token>, may_be_macro: impl Fn(Name, u8) -> bool) {
        let (text, dialect, shift) = (&*self.source.text, self.dialect, self.shift);
        let (bytes, mut position) = (text.as_bytes(), self.position);
        let end = if self.is_in_directive { 0 } else { self.next_splice.min(bytes.len()) };
        let mut start = position;
        while let Some(&first) = bytes[..end].get(start) {
            let (kind, length) = match STARTS[usize::from(first)] {
                Start::Blank => {
                    start += 1;
                    continue;
                }
                Start::Word => (TokenKind::Identifier, 1 + count(&bytes[start + 1..], is_word)),
                Start::Whole(kind) => (kind, 1),
                Start::Operator(kind) if bytes.get(start + 1).is_some_and(|&next| ends_operator(next)) => (kind, 1),
                Start::Operator(_) | Start::Other => match bytes[start..] {
                    [b'#', ..] | [b'/', b'/' | b'*', ..] => break,
                    ref rest => scan(rest, dialect),
                },
            };
            let name = if has_text(kind) { names.intern_inlined(&text[start..start + length]) } else { Name::EMPTY };
            if kind == TokenKind::Identifier && may_be_macro(name, first) {
                break;
            }
            let span = Span(start as u32 + shift);
            output.push(Token { is_after_space: start != position, ..Token::new(kind, name, span) });
            start += length;
            position = start;
        }
        self.is_at_line_start &= position == self.position;
        self.position = position;
    }

    /// The `"path"` or `<path>` that comes next, with its delimiters. Neither has escapes or comments in it.
    pub fn header_name(&mut self, names: &mut Names) -> Option<Token> {
        self.skip_blanks();
        let rest = &self.source.text[self.position..];
        let close = match rest.as_bytes().first()? {
            b'<' => b'>',
            b'"' => b'"',
            _ => return None,
        };
        let last = 1 + memchr::memchr3(close, b'\n', b'\r', &rest.as_bytes()[1..])?;
        let text = (rest.as_bytes()[last] == close).then(|| names.intern(&rest[..=last]))?;
        let span = self.span_at(self.position);
        self.position += last + 1;
        Some(Token::new(TokenKind::String, text, span))
    }

    /// Where the next token is.
    pub fn peek_span(&mut self) -> Span {
        self.skip_blanks();
        self.span_at(self.position)
    }

    pub fn is_at_end(&mut self) -> bool {
        self.skip_blanks();
        self.position == self.source.text.len()
    }

    /// Goes to the next directive, or to the end, without making tokens.
    pub fn skip_to_directive(&mut self) {
        self.is_in_directive = false;
        loop {
            self.skip_blanks();
            let rest = &self.source.text.as_bytes()[self.position..];
            self.position += match rest {
                [] => return,
                [b'#', ..] if self.is_at_line_start => return,
                [b'"', ..] => scan(rest, self.dialect).1,
                [b'\'', ..] if self.dialect == Dialect::Cpp => scan(rest, self.dialect).1,
                [_, tail @ ..] => 1 + count(tail, |byte| !matches!(byte, b'\n' | b'\r' | b'/' | b'"' | b'\'')),
            };
            self.is_at_line_start = false;
        }
    }

    /// Skips white space and comments, but not the end of a directive's line.
    fn skip_blanks(&mut self) {
        let bytes = self.source.text.as_bytes();
        let mut at = self.position;
        while let Some(&byte) = bytes.get(at) {
            at += match byte {
                b' ' | b'\t' | 0x0b | 0x0c => 1,
                b'\n' | b'\r' if !self.is_in_directive => {
                    self.is_at_line_start = true;
                    1
                }
                b'/' => match comment_length(&bytes[at..]) {
                    Some(0) => break,
                    Some(length) => length,
                    None => return self.end_in_comment(at),
                },
                _ => break,
            };
        }
        self.position = at;
    }

    #[cold]
    fn end_in_comment(&mut self, start: usize) {
        self.open_comment = Some(self.span_at(start));
        self.position = self.source.text.len();
    }

    /// Positions must be asked for in order.
    #[inline]
    fn span_at(&mut self, position: usize) -> Span {
        if position >= self.next_splice {
            self.pass_splices(position);
        }
        Span(position as u32 + self.shift)
    }

    #[cold]
    fn pass_splices(&mut self, position: usize) {
        self.next_splice = usize::MAX;
        for &(at, length) in &self.source.splices.as_deref().unwrap_or_default()[self.splices_passed..] {
            if at as usize > position {
                self.next_splice = at as usize;
                break;
            }
            self.shift += length;
            self.splices_passed += 1;
        }
    }
}

/// What the first byte says about a token.
#[derive(Clone, Copy)]
enum Start {
    Blank,
    Word,
    Whole(TokenKind),
    /// It is whole unless more punctuation or a digit follows.
    Operator(TokenKind),
    Other,
}

static STARTS: [Start; 256] = {
    let (mut table, mut byte) = ([Start::Other; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = match byte {
            b' ' | b'\t' | 0x0b | 0x0c | b'\n' | b'\r' => Start::Blank,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => Start::Word,
            b'(' => Start::Whole(TokenKind::LeftParen),
            b')' => Start::Whole(TokenKind::RightParen),
            b'[' => Start::Whole(TokenKind::LeftBracket),
            b']' => Start::Whole(TokenKind::RightBracket),
            b'{' => Start::Whole(TokenKind::LeftBrace),
            b'}' => Start::Whole(TokenKind::RightBrace),
            b',' => Start::Whole(TokenKind::Comma),
            b';' => Start::Whole(TokenKind::Semicolon),
            b'?' => Start::Whole(TokenKind::Question),
            b'~' => Start::Whole(TokenKind::Tilde),
            b'.' => Start::Operator(TokenKind::Dot),
            b'=' => Start::Operator(TokenKind::Equal),
            b'+' => Start::Operator(TokenKind::Plus),
            b'-' => Start::Operator(TokenKind::Minus),
            b'*' => Start::Operator(TokenKind::Star),
            b'/' => Start::Operator(TokenKind::Slash),
            b'<' => Start::Operator(TokenKind::Less),
            b'>' => Start::Operator(TokenKind::Greater),
            _ => Start::Other,
        };
        byte += 1;
    }
    table
};

fn ends_operator(byte: u8) -> bool {
    matches!(STARTS[usize::from(byte)], Start::Blank | Start::Word | Start::Whole(_))
}

/// Zero if `bytes` starts no comment, and `None` if it is never closed.
fn comment_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [_, b'/', ..] => Some(memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len())),
        [_, b'*', _, tail @ ..] => memchr::memchr_iter(b'/', tail).find(|at| bytes[at + 2] == b'*').map(|at| at + 4),
        [_, b'*'] => None,
        _ => Some(0),
    }
}

pub fn has_text(kind: TokenKind) -> bool {
    use TokenKind::*;
    matches!(kind, Identifier | Number | String | Character | Unknown)
}

#[inline]
fn count(bytes: &[u8], accepts: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !accepts(byte)).unwrap_or(bytes.len())
}

#[inline]
fn is_word(byte: u8) -> bool {
    static IS_WORD: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    IS_WORD[byte as usize]
}

/// The kind and length of the token that `bytes` starts with.
pub fn scan(bytes: &[u8], dialect: Dialect) -> (TokenKind, usize) {
    use TokenKind::*;
    let is_cpp = dialect == Dialect::Cpp;
    match bytes {
        [] => (End, 0),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => (Identifier, count(bytes, is_word)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] if is_cpp => (Number, cpp_number_length(bytes)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Number, glsl_number_length(bytes)),
        [b'"', ..] => quoted(bytes, String),
        [b'\'', ..] if is_cpp => quoted(bytes, Character),
        [b'.', b'.', b'.', ..] => (Ellipsis, 3),
        [b'.', ..] => (Dot, 1),
        [b':', b':', ..] if is_cpp => (ColonColon, 2),
        [b':', ..] => (Colon, 1),
        [b'!', b'=', ..] => (BangEqual, 2),
        [b'!', ..] => (Bang, 1),
        [b'+', b'+', ..] => (PlusPlus, 2),
        [b'+', b'=', ..] => (PlusEqual, 2),
        [b'+', ..] => (Plus, 1),
        [b'-', b'-', ..] => (MinusMinus, 2),
        [b'-', b'=', ..] => (MinusEqual, 2),
        [b'-', b'>', ..] => (Arrow, 2),
        [b'-', ..] => (Minus, 1),
        [b'*', b'=', ..] => (StarEqual, 2),
        [b'*', ..] => (Star, 1),
        [b'/', b'=', ..] => (SlashEqual, 2),
        [b'/', ..] => (Slash, 1),
        [b'%', b'=', ..] => (PercentEqual, 2),
        [b'%', ..] => (Percent, 1),
        [b'<', b'<', b'=', ..] => (ShiftLeftEqual, 3),
        [b'<', b'<', ..] => (ShiftLeft, 2),
        [b'<', b'=', ..] => (LessEqual, 2),
        [b'<', ..] => (Less, 1),
        [b'>', b'>', b'=', ..] => (ShiftRightEqual, 3),
        [b'>', b'>', ..] => (ShiftRight, 2),
        [b'>', b'=', ..] => (GreaterEqual, 2),
        [b'>', ..] => (Greater, 1),
        [b'=', b'=', ..] => (EqualEqual, 2),
        [b'=', ..] => (Equal, 1),
        [b'&', b'&', ..] => (AmpersandAmpersand, 2),
        [b'&', b'=', ..] => (AmpersandEqual, 2),
        [b'&', ..] => (Ampersand, 1),
        [b'|', b'|', ..] => (BarBar, 2),
        [b'|', b'=', ..] => (BarEqual, 2),
        [b'|', ..] => (Bar, 1),
        [b'^', b'^', ..] if !is_cpp => (CaretCaret, 2),
        [b'^', b'=', ..] => (CaretEqual, 2),
        [b'^', ..] => (Caret, 1),
        [b'#', b'#', ..] => (HashHash, 2),
        [b'#', ..] => (Hash, 1),
        [first, ..] if let Start::Whole(kind) = STARTS[usize::from(*first)] => (kind, 1),
        [_, tail @ ..] => (Unknown, 1 + count(tail, |byte| byte & 0xc0 == 0x80)),
    }
}

/// A literal that its line does not close takes the rest of the line with it, so that nothing is scanned twice.
fn quoted(bytes: &[u8], kind: TokenKind) -> (TokenKind, usize) {
    let mut at = 1;
    loop {
        at += match bytes[at..] {
            [] | [b'\n' | b'\r', ..] => return (TokenKind::Unknown, at),
            [b'\\', b'\\' | b'"' | b'\'', ..] => 2,
            [byte, ..] if byte == bytes[0] => return (kind, at + 1),
            _ => 1,
        };
    }
}

fn cpp_number_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    loop {
        at += match bytes[at..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => 2,
            [b'\'', byte, ..] if is_word(byte) => 2,
            [byte, ..] if byte == b'.' || is_word(byte) => 1,
            _ => return at,
        };
    }
}

/// Unlike C's, a number stops where its grammar does: `0xe+1` is a sum, and `1.0.xx` a swizzle.
fn glsl_number_length(bytes: &[u8]) -> usize {
    let is_hexadecimal = matches!(bytes, [b'0', b'x' | b'X', ..]);
    let is_digit = |byte: u8| if is_hexadecimal { byte.is_ascii_hexdigit() } else { byte.is_ascii_digit() };
    let after_digits = |at: usize| at + count(&bytes[at..], is_digit);
    let whole = after_digits(if is_hexadecimal { 2 } else { 0 });
    let fraction = if bytes.get(whole) == Some(&b'.') { after_digits(whole + 1) } else { whole };
    let suffix = match (is_hexadecimal, &bytes[fraction..]) {
        (false, [b'e' | b'E', b'+' | b'-', ..]) | (true, [b'p' | b'P', b'+' | b'-', ..]) => fraction + 2,
        (false, _) | (true, [b'p' | b'P', ..]) => fraction,
        (true, _) => whole,
    };
    suffix + count(&bytes[suffix..], is_word)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn tokens(text: &str, dialect: Dialect, copies: bool) -> String {
        let (mut lexer, mut names) = (Lexer::new(Spliced::new(&text.into()), Span(0), dialect), Names::default());
        let mut all: Vec<Token> = Vec::new();
        while all.last().is_none_or(|last| last.kind != TokenKind::End) {
            if copies {
                lexer.copy_plain(&mut names, &mut all, |_, first| first == b'e');
            }
            all.push(lexer.next(&mut names));
        }
        format!("{all:?}")
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn copying_gives_what_reading_one_by_one_does(text in "([-+*/.=<>#(;\"ae01é \n]|\\\\\n){0,200}", is_cpp: bool) {
            let dialect = if is_cpp { Dialect::Cpp } else { Dialect::Glsl };
            prop_assert_eq!(tokens(&text, dialect, true), tokens(&text, dialect, false));
        }
    }
}
