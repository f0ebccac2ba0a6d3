//! Makes diagnostics of errors and warnings, by turning their spans into places in the source.

use spivot_frontend_spirv::{self as spirv, Assembly};
use spivot_ir::{ErrorKind, Module, Span, Warning};
use spivot_preprocess::{Message, Sources};

use super::{Form, Source};
use crate::{BinaryLocation, Diagnostic, DiagnosticKind, Error, Location, Note, excerpt};

impl Source<'_> {
    /// A line of assembly, whose locations have no excerpts.
    pub fn plain_line(&self, number: u32) -> Option<String> {
        let Form::Assembled(text, _) = &self.form else { return None };
        Some(excerpt::Excerpt::new("", "", text.lines().nth(number.checked_sub(1)? as usize)?.trim()).line().into())
    }

    /// For `refusal`, when there is no module.
    pub(super) fn lines(&self) -> Option<Module> {
        if let Form::Binary(words) = &self.form { spirv::read_lines(words) } else { None }
    }

    pub fn refusal(&self, error: spivot_ir::Error, module: Option<&Module>) -> Error {
        self.diagnostic(kind(Some(error.kind)), error.span, error.to_string(), module).into()
    }

    /// All that was reported along the way, errors first.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut all: Vec<Diagnostic> = match &self.form {
            Form::Preprocessed(unit) => {
                unit.messages.iter().map(|message| self.message(message, &unit.sources)).collect()
            }
            _ => self.early_warnings.clone(),
        };
        all.sort_by_key(|diagnostic| diagnostic.kind == DiagnosticKind::Warning);
        let warning = |warning: &Warning| self.diagnostic(kind(None), warning.span, warning.message.clone(), None);
        all.extend(self.warnings.iter().map(warning));
        all
    }

    fn message(&self, message: &Message, sources: &Sources) -> Diagnostic {
        let mut diagnostic = self.diagnostic(kind(message.kind), message.span, message.text.clone(), None);
        let notes = message.notes.iter();
        diagnostic.notes.extend(
            notes.map(|note| Note { message: note.text.clone(), location: excerpt::location(sources, note.span) }),
        );
        diagnostic
    }

    /// `module` has the line numbers of a binary's source.
    pub fn diagnostic(&self, kind: DiagnosticKind, span: Span, message: String, module: Option<&Module>) -> Diagnostic {
        let mut diagnostic = Diagnostic::new(kind, message, self.name);
        match &self.form {
            Form::Binary(words) if span != Span::NONE => {
                let instruction = match spirv::instruction_at(words, span) {
                    Some((op, Some(id))) => format!("%{id} = {op}"),
                    Some((op, None)) => op.to_string(),
                    None if span.0 as usize >= 4 * words.len() => "the end".into(),
                    None => "the header".into(),
                };
                diagnostic.binary_location = Some(BinaryLocation { offset: span.0, instruction });
                diagnostic.location = module.and_then(|module| {
                    let line = module.line_of(span)?;
                    Some(Location::new(module.str(line.file), line.line, line.column.max(1)))
                });
            }
            Form::Binary(_) => {}
            Form::Assembled(text, assembly) => {
                diagnostic.location = Some(self.location(text, offset_in_text(&assembly.positions, span)));
                diagnostic.message = with_id_names(&diagnostic.message, assembly);
            }
            Form::Preprocessed(unit) => {
                diagnostic.location = excerpt::location(&unit.sources, span).or_else(|| Some(self.location("", 0)));
                diagnostic.notes.extend(excerpt::trail(&unit.sources, span));
            }
            Form::Wgsl(text, positions) => {
                diagnostic.location = Some(self.location(text, offset_in_text(positions, span)))
            }
            Form::Text(text) if text.is_empty() => {}
            Form::Text(text) => {
                diagnostic.location = Some(self.location(text, if span == Span::NONE { 0 } else { span.0 }))
            }
        }
        diagnostic
    }

    fn location(&self, text: &str, offset: u32) -> Location {
        let before = &text[..text.floor_char_boundary(offset as usize)];
        let line_start = before.rfind(['\n', '\r']).map_or(0, |newline| newline + 1);
        let line_ends = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        Location::new(self.shown_name, line_ends as u32 + 1, before[line_start..].chars().count() as u32 + 1)
    }
}

fn offset_in_text(positions: &[(u32, u32)], span: Span) -> u32 {
    let after = positions.partition_point(|&(in_binary, _)| in_binary <= span.0);
    positions[..after].last().filter(|_| span != Span::NONE).map_or(0, |&(_, in_text)| in_text)
}

fn kind(kind: Option<ErrorKind>) -> DiagnosticKind {
    match kind {
        Some(ErrorKind::Invalid) => DiagnosticKind::Invalid,
        Some(ErrorKind::Unsupported) => DiagnosticKind::Unsupported,
        Some(ErrorKind::Limit) => DiagnosticKind::Limit,
        Some(ErrorKind::Internal) => DiagnosticKind::Internal,
        None => DiagnosticKind::Warning,
    }
}

/// The reader speaks of ids by number; the author of assembly text knows them by name.
fn with_id_names(message: &str, assembly: &Assembly) -> String {
    let mut pieces = message.split('%');
    let first = pieces.next().unwrap_or("").to_owned();
    pieces.fold(first, |out, piece| {
        let (digits, rest) = piece.split_at(piece.find(|c: char| !c.is_ascii_digit()).unwrap_or(piece.len()));
        let name = digits.parse().ok().and_then(|id: usize| assembly.id_names.get(id)).map(String::as_str);
        format!("{out}%{}{rest}", name.unwrap_or(digits))
    })
}
