//! The preprocessor's state and its main loop.

use std::fmt::Display;

use spivot_ir::{ErrorKind, Span};

use crate::conditionals::Conditional;
use crate::define::Macros;
use crate::expand::Argument;
use crate::include::{Files, Frame};
use crate::lexer::Lexer;
use crate::token::Role;
use crate::*;

/// A longer text may be mostly comments, and its tokens get room as they come.
const MAX_RESERVED_TOKENS: usize = 1 << 12;

/// Preprocessing cannot go on. The reason is among the messages.
pub struct Stop;

pub type Flow<T = ()> = Result<T, Stop>;

pub struct Engine<'a> {
    pub dialect: Dialect,
    pub predefined: &'a mut dyn Predefined,
    pub includer: Option<&'a mut dyn Includer>,
    pub prelude: Option<Prelude>,
    pub sources: &'a mut Sources,
    messages: &'a mut Vec<Message>,
    pub names: Names,
    pub output: Vec<Token>,

    pub version: Option<Version>,
    pub has_seen_directive: bool,
    pub is_in_command_line: bool,
    /// `GL_EXT_spirv_intrinsics` is for writing extensions, so it frees the names that start with `GL_`.
    pub has_intrinsics: bool,
    pub files: Files,
    /// The file being read, and those that wait for it.
    pub frame: Frame,
    pub outer_frames: Vec<Frame>,
    pub conditionals: Vec<Conditional>,
    /// The tokens of a directive, kept for the allocation.
    pub line: Vec<Token>,

    pub macros: Macros,
    /// Tokens to read before the file's, the next one last.
    pub pending: Vec<Token>,
    /// Two stacks for the macro calls in progress: tokens, and which of them make each argument.
    pub scratch: Vec<Token>,
    pub arguments: Vec<Argument>,
    pub argument_depth: usize,
    /// How many more tokens macros may handle.
    pub budget: usize,
}

#[derive(Clone, Copy)]
pub struct Version {
    pub number: u32,
    pub is_es: bool,
}

impl<'a> Engine<'a> {
    pub fn run(
        request: Request<'a>,
        predefined: &'a mut dyn Predefined,
        sources: &'a mut Sources,
        messages: &'a mut Vec<Message>,
    ) -> Tokens {
        let is_too_long = request.text.len() >= MAX_SOURCE_BYTES;
        let text = if is_too_long { "" } else { request.text };
        let mut files = Files::default();
        let (file, spliced) = files.add(sources, request.name, text);
        let lexer = Lexer::new(spliced, sources.add_inclusion(file, Span::NONE), request.dialect);
        let mut engine = Engine {
            dialect: request.dialect,
            predefined,
            includer: request.includer,
            prelude: request.prelude,
            sources,
            messages,
            names: Names::default(),
            output: Vec::with_capacity((text.len() / 3 + 1).min(MAX_RESERVED_TOKENS)),
            version: None,
            has_seen_directive: false,
            is_in_command_line: false,
            has_intrinsics: false,
            files,
            frame: Frame::new(lexer, file, Span::NONE, 0),
            outer_frames: Vec::new(),
            conditionals: Vec::new(),
            line: Vec::new(),
            macros: Macros::default(),
            pending: Vec::new(),
            scratch: Vec::new(),
            arguments: Vec::new(),
            argument_depth: 0,
            budget: MAX_EXPANSION + EXPANSION_PER_BYTE * text.len(),
        };
        let mut outcome = if is_too_long {
            Err(engine.source_is_too_long(Span::NONE))
        } else {
            engine.read_unit(request.definitions)
        };
        for &(name, text) in request.linked {
            outcome = outcome
                .and_then(|()| engine.start_unit(name, text))
                .and_then(|()| engine.read_unit(request.definitions));
        }
        engine
            .output
            .extend(outcome.is_err().then(|| Token::new(TokenKind::End, Name::EMPTY, Span(text.len() as u32))));
        Tokens { tokens: engine.output, names: engine.names }
    }

    /// Up to and with the `End` of the file that is open.
    fn read_unit(&mut self, definitions: &[(String, Option<String>)]) -> Flow {
        self.enter_command_line(definitions)?;
        self.enter_prelude()?;
        loop {
            if self.pending.is_empty() {
                self.copy_plain_tokens();
            }
            let token = self.next_expanded()?;
            if token.role == Role::Directive {
                self.directive(token)?;
            } else if token.kind != TokenKind::End {
                self.output.push(token);
            } else if !self.leave_file()? {
                self.output.push(token);
                return Ok(());
            }
        }
    }

    /// The fast way for most of a file.
    #[inline(never)]
    fn copy_plain_tokens(&mut self) {
        let may_be_macro = |name, first| self.macros.may_be_defined(name, first);
        self.frame.lexer.copy_plain(&mut self.names, &mut self.output, may_be_macro);
    }

    pub fn is_es(&self) -> bool {
        self.version.is_some_and(|version| version.is_es)
    }

    pub fn error(&mut self, span: Span, text: impl Display) -> Flow {
        self.report(Some(ErrorKind::Invalid), span, text, None)
    }

    pub fn error_with_note(&mut self, span: Span, text: impl Display, note_span: Span, note: &str) -> Flow {
        self.report(Some(ErrorKind::Invalid), span, text, Some(Note { span: note_span, text: note.into() }))
    }

    pub fn warning(&mut self, span: Span, text: impl Display) -> Flow {
        self.report(None, span, text, None)
    }

    pub fn expected(&mut self, what: &str, found: Token) -> Flow {
        let text = format!("expected {what}, found {}", found.quoted(&self.names));
        self.error(found.span, text)
    }

    #[cold]
    pub fn stop(&mut self, kind: ErrorKind, span: Span, text: impl Display) -> Stop {
        self.messages.push(Message { kind: Some(kind), span, text: text.to_string(), notes: Vec::new() });
        Stop
    }

    #[cold]
    fn report(&mut self, kind: Option<ErrorKind>, span: Span, text: impl Display, note: Option<Note>) -> Flow {
        let has_room = self.messages.len() < MAX_MESSAGES;
        if has_room || kind.is_some() {
            self.messages.push(Message { kind, span, text: text.to_string(), notes: note.into_iter().collect() });
        }
        if has_room || kind.is_none() { Ok(()) } else { Err(Stop) }
    }
}
