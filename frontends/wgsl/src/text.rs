//! Edits the source before naga reads it. Everything stays at its offset, and what is added goes at the end.

use std::ops::Range;

use spivot_ir::{Result, Span, over_limit};

const MAX_BYTES: usize = 64 << 20;
/// naga recurses for each operator of a chain and for each `else if`, and bounds only brackets.
const MAX_DEPTH: usize = 256;
const SIGNS_PER_LINK: usize = 8;
/// naga also recurses along declarations that use each other, and along types that hold each other.
const MAX_DECLARATIONS: usize = 1 << 15;
const MAX_AGGREGATES: usize = 1 << 14;

pub struct Text {
    /// Without comments.
    pub code: String,
    /// A name that the source does not have, short enough to be called in the place of `discard`.
    pub discard_function: String,
}

fn is_word_character(c: char) -> bool {
    c == '_' || c.is_ascii_alphanumeric() || !c.is_ascii() && !is_line_break(c)
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Each word and each other character that is no blank, with its offset.
fn tokens(code: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = code;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        let length = rest.find(|c| !is_word_character(c)).unwrap_or(rest.len()).max(first.len_utf8());
        let (at, token) = (code.len() - rest.len(), &rest[..length]);
        rest = &rest[length..];
        Some((at, token))
    })
}

impl Text {
    pub fn new(source: &str) -> Result<Text> {
        if source.len() > MAX_BYTES {
            return Err(over_limit!(Span::NONE, "a source may have {} MiB at most", MAX_BYTES >> 20));
        }
        let mut text = Text { code: source.into(), discard_function: String::new() };
        comments(source).into_iter().for_each(|comment| text.blank(comment));
        check_depth(&text.code)?;
        text.drop_subgroup_directives();
        let taken: std::collections::HashSet<&str> = tokens(source).map(|token| token.1).collect();
        let unused = (0..=u16::MAX).map(|number| format!("k{number:x}")).find(|name| !taken.contains(&**name));
        text.discard_function = unused.ok_or_else(|| over_limit!(Span::NONE, "the source has too many names"))?;
        Ok(text)
    }

    pub fn blank(&mut self, range: Range<usize>) {
        let blanks: String =
            self.code[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
        self.code.replace_range(range, &blanks);
    }

    /// naga has the functions of subgroups, but refuses the name of their extension.
    fn drop_subgroup_directives(&mut self) {
        let (mut start, mut edits) = (0, Vec::new());
        for statement in self.code.split_inclusive(';') {
            let words: Vec<&str> = tokens(statement).map(|token| token.1).collect();
            match words[..] {
                ["enable", ref names @ .., ";"] if names.contains(&"subgroups") => {
                    let is_alone = names.iter().all(|name| matches!(*name, "subgroups" | ","));
                    edits.push((start, statement.len(), statement.find("subgroups").filter(|_| !is_alone)));
                }
                ["enable" | "requires" | "diagnostic", ..] => {}
                _ => break,
            }
            start += statement.len();
        }
        for (start, length, among_others) in edits {
            match among_others {
                // Any other extension keeps the list's commas right, and this one changes no valid shader.
                Some(at) => self.code.replace_range(start + at..start + at + "subgroups".len(), "f16      "),
                None => self.blank(start..start + length),
            }
        }
    }

    /// naga drops what follows a `discard`, but not what follows a call. Returns whether there was one.
    pub fn call_discard(&mut self) -> bool {
        let places: Vec<usize> = tokens(&self.code).filter(|token| token.1 == "discard").map(|token| token.0).collect();
        let call = format!("{:<7}", format!("{}()", self.discard_function));
        places.iter().for_each(|&at| self.code.replace_range(at..at + call.len(), &call));
        if !places.is_empty() {
            self.code += &format!("\nfn {}() {{ discard; }}", self.discard_function);
        }
        !places.is_empty()
    }
}

/// One that does not end is left for naga to report.
fn comments(source: &str) -> Vec<Range<usize>> {
    let (bytes, mut found, mut at, mut depth, mut start) = (source.as_bytes(), Vec::new(), 0, 0usize, 0);
    while at < bytes.len() {
        at += match (&bytes[at..], depth) {
            ([b'/', b'/', ..], 0) => {
                let length = source[at..].find(is_line_break).unwrap_or(source.len() - at);
                found.push(at..at + length);
                length
            }
            ([b'/', b'*', ..], _) => {
                (start, depth) = (if depth == 0 { at } else { start }, depth + 1);
                2
            }
            ([b'*', b'/', ..], 1..) => {
                depth -= 1;
                found.extend((depth == 0).then_some(start..at + 2));
                2
            }
            _ => 1,
        };
    }
    found
}

/// What lies between a pair of brackets.
#[derive(Default)]
struct Level {
    /// Of the expression or the `if` that is being read.
    links: usize,
    /// Those of comparisons and shifts chain too, but most belong to types and assignments, so they count for less.
    signs: usize,
    deepest_part: usize,
    deepest_so_far: usize,
}

impl Level {
    fn depth(&self) -> usize {
        self.links + self.signs / SIGNS_PER_LINK + self.deepest_part
    }
}

fn check_depth(code: &str) -> Result<()> {
    let (mut outer, mut level, mut previous) = (Vec::new(), Level::default(), "");
    let (mut declarations, mut aggregates) = (0, 0);
    for (at, token) in tokens(code) {
        declarations +=
            usize::from(outer.is_empty() && matches!(token, "alias" | "const" | "fn" | "override" | "struct" | "var"));
        aggregates += usize::from(matches!(token, "array" | "struct"));
        if declarations > MAX_DECLARATIONS {
            return Err(over_limit!(
                Span(at as u32),
                "WGSL may have {MAX_DECLARATIONS} declarations at module scope at most"
            ));
        }
        if aggregates > MAX_AGGREGATES {
            return Err(over_limit!(
                Span(at as u32),
                "WGSL may say `array` or `struct` {MAX_AGGREGATES} times at most"
            ));
        }
        if matches!(token, "," | ";") || previous == "}" && token != "else" {
            level = Level { deepest_so_far: level.deepest_so_far.max(level.depth()), ..Level::default() };
        }
        level.links += usize::from(matches!(token, "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "~" | "[" | "else"));
        level.links += usize::from(previous == "." && !token.starts_with(|c: char| c.is_ascii_digit()));
        level.signs = if token == "{" { 0 } else { level.signs + usize::from(matches!(token, "<" | ">" | "=" | "!")) };
        match token {
            "(" | "[" | "{" => outer.push(std::mem::take(&mut level)),
            ")" | "]" | "}" => {
                let depth = 1 + level.deepest_so_far.max(level.depth());
                level = outer.pop().unwrap_or_default();
                level.deepest_part = level.deepest_part.max(depth);
            }
            _ => {}
        }
        if outer.len() + level.depth() > MAX_DEPTH {
            return Err(over_limit!(
                Span(at as u32),
                "WGSL may nest or chain {MAX_DEPTH} operators and brackets at most"
            ));
        }
        previous = token;
    }
    Ok(())
}
