//! Prints preprocessed tokens as source that gives the same tokens on the same lines.

use std::fmt::Write;

use crate::lexer::scan;
use crate::substitute::quote;
use crate::{Dialect, FileId, PRELUDE, Place, Sources, Token, TokenKind, Tokens};

/// A longer gap takes a `#line`.
const MAX_BLANK_LINES: u32 = 1000;

struct Printer<'a> {
    out: String,
    /// Where a reader of `out` would think it is.
    name: &'a str,
    line: u32,
    /// Before GLSL 3.30, `#line` gives the number of its own line.
    numbers_own_line: bool,
}

pub fn to_text(tokens: &Tokens, sources: &Sources, dialect: Dialect) -> String {
    let name = sources.name(FileId(0));
    let mut printer = Printer { out: String::new(), name, line: 1, numbers_own_line: numbers_own_line(tokens) };
    let (mut previous, mut is_in_directive) = ("", false);
    let is_of_prelude = |token: &&Token| sources.place(token.span).is_some_and(|place| place.name == PRELUDE);
    for token in tokens.tokens.iter().skip_while(is_of_prelude) {
        if token.is_end() {
            printer.end_line();
            is_in_directive = false;
            continue;
        }
        let starts_directive = matches!(token.kind, TokenKind::Version | TokenKind::Extension | TokenKind::Pragma);
        if starts_directive {
            printer.end_line();
        }
        if let Some(place) = sources.place(token.span).filter(|_| !is_in_directive) {
            printer.go_to(place, token.kind != TokenKind::Version);
        }
        let spelling = token.spelling(&tokens.names);
        if !printer.is_at_line_start() && (token.is_after_space || would_join(previous, spelling, dialect)) {
            printer.out.push(' ');
        } else if printer.is_at_line_start() && !starts_directive {
            printer.out.push_str(sources.place(token.span).map_or("", indentation));
        }
        printer.out.push_str(spelling);
        is_in_directive |= starts_directive;
        previous = spelling;
    }
    printer.out
}

impl<'a> Printer<'a> {
    fn is_at_line_start(&self) -> bool {
        self.out.is_empty() || self.out.ends_with('\n')
    }

    fn end_line(&mut self) {
        if !self.is_at_line_start() {
            self.out.push('\n');
            self.line = self.line.saturating_add(1);
        }
    }

    fn go_to(&mut self, place: Place<'a>, may_renumber: bool) {
        let is_same_file = std::ptr::eq(place.name, self.name) || place.name == self.name;
        if is_same_file && place.line >= self.line && (place.line - self.line <= MAX_BLANK_LINES || !may_renumber) {
            self.out.extend((self.line..place.line).map(|_| '\n'));
        } else {
            self.end_line();
            let file = if is_same_file { String::new() } else { format!(" {}", quote(place.name)) };
            _ = writeln!(self.out, "#line {}{file}", place.line.saturating_sub(self.numbers_own_line as u32));
        }
        (self.name, self.line) = (place.name, place.line);
    }
}

fn indentation(place: Place<'_>) -> &str {
    &place.text[..place.text.bytes().take(80).take_while(|byte| matches!(byte, b' ' | b'\t')).count()]
}

fn numbers_own_line(tokens: &Tokens) -> bool {
    let [Token { kind: TokenKind::Version, .. }, number, ..] = tokens.tokens[..] else { return false };
    tokens.names.get(number.text).parse().is_ok_and(|number: u32| (110..300).contains(&number))
}

/// Whether two tokens with nothing between them would be read as something else.
fn would_join(first: &str, second: &str, dialect: Dialect) -> bool {
    let next = second.bytes().next();
    let joined: Vec<u8> = first.bytes().chain(second.bytes().take(2)).collect();
    first.starts_with('#')
        || matches!((first, next), ("/", Some(b'/' | b'*')) | (".", Some(b'.')))
        || scan(&joined, dialect).1 != first.len()
}
