//! Runs the frontend for an input, and keeps what is needed to turn a span into a place.

use std::borrow::Cow;

use spivot_frontend_spirv::{self as spirv, Assembly};
use spivot_ir::{ErrorKind, Module, Span, Warning, unsupported};

use crate::input::{Content, decode};
use crate::{BinaryLocation, Diagnostic, DiagnosticKind, Input, Language, Location};

pub struct Source<'a> {
    name: &'a str,
    form: Form<'a>,
}

enum Form<'a> {
    Binary(Cow<'a, [u32]>),
    /// Spans are offsets into the assembled words.
    Assembled(Cow<'a, str>, Assembly),
    Text(Cow<'a, str>),
}

impl<'a> Source<'a> {
    pub fn new(input: &Input<'a>) -> Source<'a> {
        Source { name: input.name, form: Form::Text(Cow::Borrowed("")) }
    }

    /// The module is not yet validated.
    pub fn read(&mut self, input: Input<'a>, warnings: &mut Vec<Warning>) -> spivot_ir::Result<Module> {
        self.form = match (input.language(), input.content) {
            (_, Content::Words(words)) => Form::Binary(words),
            (Some(Language::Spirv), Content::Bytes(bytes)) => Form::Binary(spirv::words_from_bytes(bytes)?.into()),
            (Some(Language::Ir), Content::Bytes(bytes)) => Form::Text(decode(bytes)),
            (Some(Language::SpirvAssembly), Content::Bytes(bytes)) => {
                let text = decode(bytes);
                match spirv::assemble(&text) {
                    Ok(assembly) => Form::Assembled(text, assembly),
                    Err(error) => {
                        self.form = Form::Text(text);
                        return Err(error);
                    }
                }
            }
            (None, _) => {
                return Err(unsupported!(Span::NONE, "the input is neither a SPIR-V binary nor SPIR-V assembly"));
            }
        };
        match &self.form {
            Form::Binary(words) => spirv::read(words, warnings),
            Form::Assembled(_, assembly) => spirv::read(&assembly.words, warnings),
            Form::Text(text) => spivot_ir::text::parse(text),
        }
    }

    /// For `error`, when `read` gave no module.
    pub fn lines(&self) -> Option<Module> {
        if let Form::Binary(words) = &self.form { spirv::read_lines(words) } else { None }
    }

    pub fn error(&self, error: spivot_ir::Error, module: Option<&Module>) -> Diagnostic {
        let kind = match error.kind {
            ErrorKind::Invalid => DiagnosticKind::Invalid,
            ErrorKind::Unsupported => DiagnosticKind::Unsupported,
            ErrorKind::Limit => DiagnosticKind::Limit,
            ErrorKind::Internal => DiagnosticKind::Internal,
        };
        self.diagnostic(kind, error.span, error.message.into(), module)
    }

    pub fn warning(&self, warning: Warning) -> Diagnostic {
        self.diagnostic(DiagnosticKind::Warning, warning.span, warning.message, None)
    }

    /// `module` has the line numbers of a binary's source.
    fn diagnostic(&self, kind: DiagnosticKind, span: Span, message: String, module: Option<&Module>) -> Diagnostic {
        let mut diagnostic =
            Diagnostic { kind, message, input: self.name.into(), location: None, binary_location: None };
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
                    Some(Location { file: module.str(line.file).into(), line: line.line, column: line.column.max(1) })
                });
            }
            Form::Binary(_) => {}
            Form::Assembled(text, assembly) => {
                let after = assembly.positions.partition_point(|&(in_binary, _)| in_binary <= span.0);
                let position = assembly.positions[..after].last().filter(|_| span != Span::NONE);
                diagnostic.location = Some(self.location(text, position.map_or(0, |&(_, in_text)| in_text)));
                diagnostic.message = with_id_names(&diagnostic.message, assembly);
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
        let file = if self.name.is_empty() { "<input>" } else { self.name };
        Location {
            file: file.into(),
            line: line_ends as u32 + 1,
            column: before[line_start..].chars().count() as u32 + 1,
        }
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
