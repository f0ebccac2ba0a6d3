//! Maps spans back to files, lines, includes and macros.
//!
//! Each inclusion of a file has its own range of spans, from 0 up. Each expansion of a macro has a range in the upper
//! half of the space, with one span for each token of the macro's body.

use std::sync::{Arc, OnceLock};

use spivot_ir::Span;

use crate::lexer::{self, Spliced};
use crate::{COMMAND_LINE, Dialect, PRELUDE, Token};

const FIRST_MACRO_SPAN: u32 = 1 << 31;

/// An index into [`Sources::files`]. The main file is the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(pub u32);

#[derive(Default)]
pub struct Sources {
    files: Vec<File>,
    inclusions: Vec<Inclusion>,
    expansions: Vec<Expansion>,
    macro_spans: u32,
    /// Every macro that was ever defined: its name, its parameters, its body.
    pub(crate) macro_tokens: Vec<Token>,
}

struct File {
    name: Arc<str>,
    text: Arc<str>,
    line_starts: OnceLock<Vec<u32>>,
}

struct Inclusion {
    start: u32,
    file: FileId,
    included_at: Span,
    renumberings: Vec<Renumbering>,
}

/// What a `#line` says.
struct Renumbering {
    /// The index of the line after it.
    from_line: u32,
    number: u32,
    name: Arc<str>,
    string_number: Option<u32>,
}

struct Expansion {
    start: u32,
    /// Indices into `macro_tokens`.
    name: u32,
    body: u32,
    used_at: Span,
    /// Where the outermost macro was used.
    in_file: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    pub file: FileId,
    /// The file's name and the line's number, as `#line` has them.
    pub name: &'a str,
    pub line: u32,
    /// The line without its end.
    pub text: &'a str,
    /// In bytes from the start of `text`.
    pub offset: usize,
    /// The `#include` that brought the file in, or `Span::NONE`.
    pub included_at: Span,
    /// `None` after a `#line` that names a file.
    pub(crate) string_number: Option<u32>,
}

impl<'a> Place<'a> {
    /// In characters, from 1.
    pub fn column(&self) -> u32 {
        self.text[..self.offset].chars().count() as u32 + 1
    }

    /// The token that starts here.
    pub fn token(&self, dialect: Dialect) -> &'a str {
        let rest = &self.text[self.offset..];
        &rest[..lexer::scan(rest.as_bytes(), dialect).1]
    }
}

/// One step of the way from a token in a macro's body to the file.
#[derive(Clone, Copy, Debug)]
pub struct MacroUse<'a> {
    pub name: &'a str,
    /// The place in the macro's definition.
    pub in_body: Span,
}

impl Sources {
    /// The name and text of each file that was read.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().map(|file| (&*file.name, &*file.text))
    }

    /// Those that the user wrote.
    pub fn real_files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files().filter(|(name, _)| ![COMMAND_LINE, PRELUDE].contains(name))
    }

    /// For a token from the body of a macro, this is where the outermost macro was used.
    pub fn place(&self, span: Span) -> Option<Place<'_>> {
        let span = self.in_file(span);
        let inclusion = &self.inclusions[self.inclusion_index(span)?];
        let file = &self.files[inclusion.file.0 as usize];
        let offset = file.text.floor_char_boundary((span.0 - inclusion.start) as usize);
        let (index, starts) = (file.line_index(offset), file.line_starts());
        let start = starts[index as usize] as usize;
        let end = starts.get(index as usize + 1).map_or(file.text.len(), |&next| next as usize);
        let text = file.text[start..end].trim_end_matches(['\n', '\r']);
        let earlier = inclusion.renumberings.partition_point(|renumbering| renumbering.from_line <= index);
        let (name, line, string_number) = match inclusion.renumberings[..earlier].last() {
            Some(last) => (&last.name, last.number.saturating_add(index - last.from_line), last.string_number),
            None => (&file.name, index + 1, Some(0)),
        };
        let (offset, included_at) = ((offset - start).min(text.len()), inclusion.included_at);
        Some(Place { file: inclusion.file, name, line, text, offset, included_at, string_number })
    }

    /// The macros that a token came through, innermost first.
    pub fn macro_trail(&self, mut span: Span) -> impl Iterator<Item = MacroUse<'_>> {
        std::iter::from_fn(move || {
            let expansion = self.expansion(span)?;
            let in_body = self.macro_tokens.get((expansion.body + (span.0 - expansion.start)) as usize)?.span;
            let name = self.place(self.macro_tokens[expansion.name as usize].span)?.token(Dialect::Cpp);
            span = expansion.used_at;
            Some(MacroUse { name, in_body })
        })
    }

    fn in_file(&self, span: Span) -> Span {
        self.expansion(span).map_or(span, |expansion| expansion.in_file)
    }

    fn expansion(&self, span: Span) -> Option<&Expansion> {
        if span.0 < FIRST_MACRO_SPAN || span == Span::NONE {
            return None;
        }
        self.expansions[..self.expansions.partition_point(|expansion| expansion.start <= span.0)].last()
    }

    fn inclusion_index(&self, span: Span) -> Option<usize> {
        let after = self.inclusions.partition_point(|inclusion| inclusion.start <= span.0);
        after.checked_sub(1).filter(|_| span != Span::NONE)
    }

    pub(crate) fn add_file(&mut self, name: &str, text: &str) -> (FileId, Spliced) {
        let text = Arc::from(text);
        let spliced = Spliced::new(&text);
        self.files.push(File { name: name.into(), text, line_starts: OnceLock::new() });
        (FileId(self.files.len() as u32 - 1), spliced)
    }

    pub(crate) fn name(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].name
    }

    pub(crate) fn size(&self, file: FileId) -> usize {
        self.files[file.0 as usize].text.len()
    }

    /// The size of all inclusions so far, with a span for the end of each.
    pub(crate) fn included_bytes(&self) -> usize {
        self.inclusions.last().map_or(0, |last| last.start as usize + self.size(last.file) + 1)
    }

    pub(crate) fn inclusion_count(&self) -> usize {
        self.inclusions.len()
    }

    /// Returns the span of the file's first byte.
    pub(crate) fn add_inclusion(&mut self, file: FileId, included_at: Span) -> Span {
        let start = self.included_bytes() as u32;
        self.inclusions.push(Inclusion { start, file, included_at, renumberings: Vec::new() });
        Span(start)
    }

    /// Returns the span of the first token of the body.
    pub(crate) fn add_expansion(&mut self, name: u32, body: std::ops::Range<u32>, used_at: Span) -> u32 {
        let start = FIRST_MACRO_SPAN + self.macro_spans;
        if !body.is_empty() {
            self.macro_spans += body.end - body.start;
            self.expansions.push(Expansion { start, name, body: body.start, used_at, in_file: self.in_file(used_at) });
        }
        start
    }

    /// Gives `number` to the line after the one that ends at `line_end`, and perhaps a new name or number to its file.
    pub(crate) fn renumber(&mut self, line_end: Span, number: u32, name: Option<&str>, string_number: Option<u32>) {
        let Some(index) = self.inclusion_index(line_end) else { return };
        let inclusion = &mut self.inclusions[index];
        let file = &self.files[inclusion.file.0 as usize];
        let from_line = file.line_index((line_end.0 - inclusion.start) as usize) + 1;
        let last = inclusion.renumberings.last();
        let (old_name, old_number) = last.map_or((&file.name, Some(0)), |last| (&last.name, last.string_number));
        let (name, string_number) = match name {
            Some(name) => (name.into(), None),
            None => (old_name.clone(), string_number.or(old_number)),
        };
        inclusion.renumberings.push(Renumbering { from_line, number, name, string_number });
    }
}

impl File {
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }

    fn line_index(&self, offset: usize) -> u32 {
        self.line_starts().partition_point(|&start| start as usize <= offset) as u32 - 1
    }
}
