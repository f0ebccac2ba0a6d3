//! Makes the replacement of one macro call: arguments, `#`, `##` and `__VA_OPT__`.

use std::ops::Range;

use spivot_ir::Span;

use crate::define::Macro;
use crate::engine::{Engine, Flow};
use crate::lexer::{has_text, scan};
use crate::token::Role;
use crate::{Dialect, Name, Names, Token, TokenKind};

#[derive(Clone, Copy)]
struct Call {
    definition: Macro,
    span: Span,
    first_argument: usize,
    /// The span of the body's first token in this expansion.
    first_span: u32,
}

impl Engine<'_> {
    /// Appends the replacement to the scratch tokens.
    pub fn substitute(&mut self, name: Token, definition: Macro, first_argument: usize) -> Flow {
        self.spend(1 + definition.body().len(), name.span)?;
        let first_span = self.sources.add_expansion(definition.name, definition.body(), name.span);
        let call = Call { definition, span: name.span, first_argument, first_span };
        if !definition.is_verbatim {
            return self.substitute_part(call, definition.body());
        }
        for at in definition.body() {
            self.scratch.push(self.body_token(call, at));
        }
        Ok(())
    }

    /// Whether the parameter at `at` is next to an operator that takes it as it was written.
    pub fn is_operand(&self, at: u32, body: &Range<u32>) -> bool {
        let kind = |at: u32| body.contains(&at).then(|| self.sources.macro_tokens[at as usize].kind);
        // GLSL has `#` only through glslang, which expands its operand.
        let is_quoted = kind(at - 1) == Some(TokenKind::Hash) && self.dialect == Dialect::Cpp;
        is_quoted || [kind(at - 1), kind(at + 1)].contains(&Some(TokenKind::HashHash))
    }

    fn body_token(&self, call: Call, at: u32) -> Token {
        let span = Span(call.first_span + (at - call.definition.body().start));
        Token { span, ..self.sources.macro_tokens[at as usize] }
    }

    fn substitute_part(&mut self, call: Call, part: Range<u32>) -> Flow {
        let mut at = part.start;
        while at < part.end {
            let left = self.scratch.len();
            at = self.append_operand(call, at, part.end)?;
            while at + 1 < part.end && self.body_token(call, at).kind == TokenKind::HashHash {
                let (operator, right) = (self.body_token(call, at), self.scratch.len());
                let is_comma_before_rest = right > left
                    && self.scratch[right - 1].kind == TokenKind::Comma
                    && is_rest(call.definition, self.body_token(call, at + 1));
                at = self.append_operand(call, at + 1, part.end)?;
                let has_right = self.scratch.len() > right;
                if self.is_es() {
                    self.error(operator.span, "GLSL ES has no `##`")?;
                } else if is_comma_before_rest {
                    // Clang's `, ## __VA_ARGS__` only drops the comma before no arguments.
                    self.scratch.truncate(self.scratch.len() - !has_right as usize);
                } else if right > left && has_right {
                    self.paste(operator, right)?;
                }
            }
        }
        Ok(())
    }

    /// Appends what the body has at `at`, and returns the position after it.
    fn append_operand(&mut self, call: Call, at: u32, end: u32) -> Flow<u32> {
        let (token, start) = (self.body_token(call, at), self.scratch.len());
        let mut next = at + 1;
        match token.role {
            Role::Parameter => {
                let argument = self.arguments[call.first_argument + token.text.0 as usize].clone();
                let expanded = argument.expanded.filter(|_| !self.is_operand(at, &call.definition.body()));
                let tokens = expanded.unwrap_or(argument.written);
                self.spend(tokens.len(), call.span)?;
                self.scratch.extend_from_within(tokens);
            }
            Role::Optional => {
                next += token.text.0;
                let rest = &self.arguments[call.first_argument + call.definition.parameter_count() - 1];
                if rest.expanded.as_ref().is_some_and(|tokens| !tokens.is_empty()) {
                    self.substitute_part(call, at + 2..next - 1)?;
                }
            }
            _ if token.kind == TokenKind::Hash && next < end && self.body_token(call, next).role != Role::Plain => {
                next = self.append_operand(call, next, end)?;
                self.spend(
                    self.scratch[start..].iter().map(|token| token.spelling(&self.names).len()).sum(),
                    call.span,
                )?;
                let text = quote(&spell(&self.scratch[start..], &self.names));
                self.scratch.truncate(start);
                self.scratch.push(Token::new(TokenKind::String, self.names.intern(&text), token.span));
            }
            _ => self.scratch.push(token),
        }
        if let Some(first) = self.scratch.get_mut(start) {
            first.is_after_space = token.is_after_space;
        }
        Ok(next)
    }

    /// Joins the scratch token at `right` to the one before it.
    fn paste(&mut self, operator: Token, right: usize) -> Flow {
        let [first, second] = [right - 1, right].map(|at| self.scratch[at].spelling(&self.names));
        let joined = [first, second].concat();
        let (kind, length) = scan(joined.as_bytes(), self.dialect);
        if length != joined.len() {
            let text = format!("`##` joins `{first}` and `{second}`, which do not make one token");
            return self.error(operator.span, text);
        }
        self.spend(length, operator.span)?;
        let text = if has_text(kind) { self.names.intern(&joined) } else { Name::EMPTY };
        self.scratch.remove(right);
        let pasted = &mut self.scratch[right - 1];
        *pasted = Token { is_after_space: pasted.is_after_space, ..Token::new(kind, text, operator.span) };
        Ok(())
    }
}

fn is_rest(definition: Macro, token: Token) -> bool {
    definition.is_variadic && token.role == Role::Parameter && token.text.0 as usize + 1 == definition.parameter_count()
}

/// The text of some tokens, with one space wherever they had any.
pub fn spell(tokens: &[Token], names: &Names) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.is_after_space && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.spelling(names));
    }
    text
}

/// A string literal for `text`.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r"))
}
