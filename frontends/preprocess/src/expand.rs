//! Finds macro calls and their arguments.
//!
//! A replacement is pushed on the pending tokens, above a marker that enables its macro again, and is then read like
//! any other input. Only the expansion of an argument recurses.

use std::ops::Range;

use spivot_ir::{ErrorKind, Span};

use crate::define::{Macro, Meaning};
use crate::directives::Line;
use crate::engine::{Engine, Flow};
use crate::substitute::quote;
use crate::token::Role;
use crate::*;

/// Ranges of the scratch tokens.
#[derive(Clone)]
pub struct Argument {
    pub written: Range<usize>,
    /// `None` if the body has no use for it.
    pub expanded: Option<Range<usize>>,
}

impl Engine<'_> {
    #[inline]
    fn next_unexpanded(&mut self) -> Token {
        while let Some(token) = self.pending.pop() {
            if token.role != Role::MacroEnd {
                return token;
            }
            if let Meaning::Expanding(index) = self.macros.get(token.text) {
                self.macros.set(token.text, Meaning::Macro(index));
            }
        }
        self.frame.lexer.next(&mut self.names)
    }

    #[inline]
    pub fn next_expanded(&mut self) -> Flow<Token> {
        loop {
            let token = self.next_unexpanded();
            if token.kind != TokenKind::Identifier || token.role == Role::Frozen {
                return Ok(token);
            }
            match self.meaning(token.text) {
                Meaning::Nothing => return Ok(token),
                meaning => {
                    if let Some(token) = self.replace(token, meaning)? {
                        return Ok(token);
                    }
                }
            }
        }
    }

    /// Returns the token that stands for `name`, or `None` if its replacement is now pending.
    #[inline(never)]
    fn replace(&mut self, name: Token, meaning: Meaning) -> Flow<Option<Token>> {
        let place = || self.sources.place(name.span);
        let number = match meaning {
            Meaning::Macro(index) => return self.call(name, index),
            Meaning::Expanding(_) => return Ok(Some(Token { role: Role::Frozen, ..name })),
            Meaning::NotLookedUp | Meaning::Nothing | Meaning::Operator => return Ok(Some(name)),
            Meaning::Number(number) => number,
            Meaning::Line => place().map_or(0, |place| place.line),
            Meaning::File => match place() {
                Some(place) if self.dialect == Dialect::Cpp || place.string_number.is_none() => {
                    let file = quote(place.name);
                    self.spend(file.len(), name.span)?;
                    return Ok(Some(Token { kind: TokenKind::String, text: self.names.intern(&file), ..name }));
                }
                place => place.and_then(|place| place.string_number).unwrap_or(0),
            },
        };
        Ok(Some(self.number(number, name)))
    }

    fn number(&mut self, value: u32, at: Token) -> Token {
        Token { kind: TokenKind::Number, text: self.names.intern(itoa::Buffer::new().format(value)), ..at }
    }

    fn call(&mut self, name: Token, index: u32) -> Flow<Option<Token>> {
        let definition = self.macros.definitions[index as usize];
        if definition.is_function {
            let next = self.next_unexpanded();
            if next.kind != TokenKind::LeftParen {
                self.pending.push(next);
                return Ok(Some(name));
            }
        }
        let (scratch, arguments) = (self.scratch.len(), self.arguments.len());
        if !definition.is_function || self.read_arguments(name, definition)? {
            self.expand_arguments(name, definition, arguments)?;
            let replacement = self.scratch.len();
            self.substitute(name, definition, arguments)?;
            // A directive among the arguments may have changed the macro.
            if self.macros.get(name.text) == Meaning::Macro(index) {
                self.macros.set(name.text, Meaning::Expanding(index));
                self.pending.push(Token { role: Role::MacroEnd, ..name });
            }
            if let Some(first) = self.scratch.get_mut(replacement) {
                first.is_after_space = name.is_after_space;
            }
            self.pending.extend(self.scratch[replacement..].iter().rev());
        }
        self.scratch.truncate(scratch);
        self.arguments.truncate(arguments);
        Ok(None)
    }

    /// Reads up to the `)`. Returns whether there is one argument for each parameter.
    fn read_arguments(&mut self, name: Token, definition: Macro) -> Flow<bool> {
        let (first, wanted) = (self.arguments.len(), definition.parameter_count());
        let (mut start, mut depth) = (self.scratch.len(), 0u32);
        loop {
            let mut token = self.next_unexpanded();
            let takes_commas = definition.is_variadic && self.arguments.len() - first + 1 == wanted;
            match token.kind {
                _ if token.role == Role::Directive => {
                    self.directive(token)?;
                    continue;
                }
                _ if token.is_end() => {
                    self.pending.push(token);
                    let text = format!("the call of the macro {} has no `)`", name.quoted(&self.names));
                    return self.error(name.span, text).map(|()| false);
                }
                TokenKind::Comma if takes_commas => {}
                TokenKind::Comma | TokenKind::RightParen if depth == 0 => {
                    self.arguments.push(Argument { written: start..self.scratch.len(), expanded: None });
                    start = self.scratch.len();
                    if token.kind == TokenKind::Comma { continue } else { break }
                }
                TokenKind::LeftParen => depth += 1,
                TokenKind::RightParen => depth -= 1,
                TokenKind::Identifier if matches!(self.macros.get(token.text), Meaning::Expanding(_)) => {
                    token.role = Role::Frozen
                }
                _ => {}
            }
            self.spend(1, name.span)?;
            self.scratch.push(token);
        }
        let given = self.arguments.len() - first;
        if definition.is_variadic && given + 1 == wanted {
            self.arguments.push(Argument { written: start..start, expanded: None });
        } else if given != wanted && !(wanted == 0 && given == 1 && self.arguments[first].written.is_empty()) {
            return self.wrong_argument_count(name, definition, given).map(|()| false);
        }
        Ok(true)
    }

    #[cold]
    fn wrong_argument_count(&mut self, name: Token, definition: Macro, given: usize) -> Flow {
        let wanted = definition.parameter_count() - definition.is_variadic as usize;
        let (at_least, plural) =
            (if definition.is_variadic { "at least " } else { "" }, if wanted == 1 { "" } else { "s" });
        let text =
            format!("the macro {} takes {at_least}{wanted} argument{plural}, not {given}", name.quoted(&self.names));
        self.error_with_note(
            name.span,
            text,
            self.sources.macro_tokens[definition.name as usize].span,
            "it is defined here",
        )
    }

    /// Expands each argument that the body uses other than as an operand of `#` or `##`.
    fn expand_arguments(&mut self, name: Token, definition: Macro, first: usize) -> Flow {
        if definition.is_verbatim {
            return Ok(());
        }
        let body = definition.body();
        for at in body.clone() {
            let token = self.sources.macro_tokens[at as usize];
            let parameter = match token.role {
                Role::Parameter if !self.is_operand(at, &body) => token.text.0 as usize,
                Role::Optional => definition.parameter_count() - 1,
                _ => continue,
            };
            let Argument { written, expanded: None } = self.arguments[first + parameter].clone() else { continue };
            if self.argument_depth >= MAX_NESTING {
                let text = format_args!("macro calls nest deeper than the limit of {MAX_NESTING}");
                return Err(self.stop(ErrorKind::Limit, name.span, text));
            }
            self.pending.push(Token::new(TokenKind::End, Name::EMPTY, name.span));
            self.pending.extend(self.scratch[written].iter().rev());
            let start = self.scratch.len();
            self.argument_depth += 1;
            loop {
                match self.next_expanded()? {
                    token if token.is_end() => break,
                    token => self.scratch.push(token),
                }
            }
            self.argument_depth -= 1;
            self.arguments[first + parameter].expanded = Some(start..self.scratch.len());
        }
        Ok(())
    }

    /// Expands the operands of a directive. In a condition, `defined X` becomes a number.
    pub fn expand_line(&mut self, line: Line, is_condition: bool) -> Flow<Vec<Token>> {
        self.pending.extend(line.iter().rev());
        let mut expanded = Vec::with_capacity(line.len());
        while !expanded.last().is_some_and(|last: &Token| last.is_end()) {
            let token = self.next_expanded()?;
            let is_defined = is_condition && self.names.get(token.text) == "defined";
            expanded.push(if is_defined { self.defined(token)? } else { token });
        }
        Ok(expanded)
    }

    fn defined(&mut self, operator: Token) -> Flow<Token> {
        let has_parentheses = self.accept(TokenKind::LeftParen).is_ok();
        let value = match self.accept(TokenKind::Identifier) {
            Ok(name) => self.is_defined(name.text),
            Err(found) => return self.expected("the name of a macro", found).map(|()| self.number(0, operator)),
        };
        if has_parentheses && let Err(found) = self.accept(TokenKind::RightParen) {
            self.expected("`)`", found)?;
        }
        Ok(self.number(value as u32, operator))
    }

    /// A token of another kind stays to be read.
    fn accept(&mut self, kind: TokenKind) -> Result<Token, Token> {
        let token = self.next_unexpanded();
        if token.kind == kind {
            return Ok(token);
        }
        self.pending.push(token);
        Err(token)
    }

    /// Macros can double their output with each line, so their work is counted.
    #[inline]
    pub fn spend(&mut self, tokens: usize, span: Span) -> Flow {
        let Some(left) = self.budget.checked_sub(tokens) else {
            let text = format_args!(
                "macros expand past the limit of {MAX_EXPANSION} tokens and {EXPANSION_PER_BYTE} for each byte of source"
            );
            return Err(self.stop(ErrorKind::Limit, span, text));
        };
        self.budget = left;
        Ok(())
    }
}
