//! Calls the preprocessor and the GLSL frontend.

use spivot_frontend_glsl as glsl;
use spivot_ir::spirv::Version;
use spivot_ir::{ErrorKind, Module, Span};
use spivot_preprocess::{Dialect, Message, Note, Request, Sources, Token, TokenKind, Tokens};

use crate::include::Decoding;
use crate::target::Family;
use crate::{Input, Options, Stage, to_spirv};

/// A GLSL input after the preprocessor.
pub struct Unit {
    pub tokens: Tokens,
    pub sources: Sources,
    pub messages: Vec<Message>,
    stage: Option<Stage>,
}

impl Unit {
    pub fn new(text: &str, input: &Input, options: &Options) -> Unit {
        let mut unit = Unit::for_stage(text, input, options, input.stage.or_else(|| Stage::of_file(input.name)));
        match unit.stage_of_pragmas() {
            // Each stage has a macro, so the text must be read again.
            stated @ Some(_) if input.stage.is_none() && stated != unit.stage && !unit.has_error() => {
                Unit::for_stage(text, input, options, stated)
            }
            _ => unit,
        }
    }

    fn for_stage(text: &str, input: &Input, options: &Options, stage: Option<Stage>) -> Unit {
        let (mut sources, mut messages) = (Sources::default(), Vec::new());
        let mut includer = input.includer.map(Decoding);
        let request = Request {
            name: input.shown_name(),
            text,
            dialect: Dialect::Glsl,
            definitions: &options.definitions,
            includer: includer.as_mut().map(|includer| includer as _),
        };
        let mut macros = glsl::Macros::new(&frontend_options(options, stage.unwrap_or(Stage::Vertex)));
        let tokens = spivot_preprocess::preprocess(request, &mut macros, &mut sources, &mut messages);
        Unit { tokens, sources, messages, stage }
    }

    pub fn has_error(&self) -> bool {
        self.messages.iter().any(|message| message.kind.is_some())
    }

    /// `None` if there is an error among the messages. The module is not yet validated.
    pub fn read(&mut self, options: &Options) -> Option<Module> {
        if self.has_error() {
            return None;
        }
        let Some(stage) = self.stage else {
            let advice = "use an extension such as `.frag`, `--stage frag`, or `#pragma shader_stage(fragment)`";
            self.messages.push(error(Span::NONE, "the shader's stage is not known", Span::NONE, advice));
            return None;
        };
        glsl::read(&self.tokens, &frontend_options(options, stage), &mut self.messages)
    }

    fn stage_of_pragmas(&mut self) -> Option<Stage> {
        let Tokens { tokens, names } = &self.tokens;
        let (keyword, mut first) = (names.find("shader_stage")?, None);
        for at in (1..tokens.len()).filter(|&at| tokens[at - 1].kind == TokenKind::Pragma && tokens[at].text == keyword)
        {
            let stage = parenthesised(&tokens[at + 1..]).and_then(|name| names.get(name.text).parse::<Stage>().ok());
            let span = tokens[at].span;
            match (stage, first) {
                (None, _) => {
                    let example = "for example, `#pragma shader_stage(fragment)`";
                    self.messages.push(error(span, "this names no stage", Span::NONE, example));
                }
                (Some(stage), None) => first = Some((stage, span)),
                (Some(stage), Some((earlier, at))) if stage != earlier => {
                    self.messages.push(error(span, "a shader has one stage", at, "another is stated here"));
                }
                _ => {}
            }
        }
        first.map(|(stage, _)| stage)
    }
}

fn parenthesised(tokens: &[Token]) -> Option<Token> {
    let &[open, inner, close, end] = tokens.first_chunk()?;
    let kinds = [open.kind, close.kind, end.kind];
    (kinds == [TokenKind::LeftParen, TokenKind::RightParen, TokenKind::DirectiveEnd]).then_some(inner)
}

fn error(span: Span, text: &str, note_span: Span, note: &str) -> Message {
    Message {
        kind: Some(ErrorKind::Invalid),
        span,
        text: text.into(),
        notes: vec![Note { span: note_span, text: note.into() }],
    }
}

fn frontend_options(options: &Options, stage: Stage) -> glsl::Options {
    let target = options.target;
    glsl::Options {
        stage: stage.for_glsl(),
        is_vulkan: target.family != Family::OpenGl,
        spirv_version: if target.is_spirv() { to_spirv::environment(target).version() } else { Version::LATEST },
        auto_bind: options.auto_bind,
    }
}
