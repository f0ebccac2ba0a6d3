//! `#if` and its relatives.

use spivot_ir::Span;

use crate::directives::Line;
use crate::engine::{Engine, Flow};
use crate::{Name, Token, TokenKind};

pub struct Conditional {
    pub span: Span,
    /// One of its groups was taken, or it is itself in a skipped group.
    is_decided: bool,
    is_in_skipped_group: bool,
    else_span: Option<Span>,
    /// The `X` of an `#ifndef X` that starts its file and has no other group.
    guard: Option<Name>,
}

impl Conditional {
    fn new(span: Span, is_decided: bool) -> Conditional {
        Conditional { span, is_decided, is_in_skipped_group: false, else_span: None, guard: None }
    }
}

impl Engine<'_> {
    pub fn open_conditional(&mut self, directive: Token, line: Line) -> Flow {
        let mut guard = None;
        let is_taken = match self.names.get(directive.text) {
            "if" => self.condition(directive, line)?,
            _ if line[0].kind != TokenKind::Identifier => {
                self.expected("the name of a macro", line[0])?;
                false
            }
            spelling => {
                let wants_defined = spelling == "ifdef";
                self.expect_line_end(directive, line[1])?;
                guard = Some(line[0].text)
                    .filter(|_| !wants_defined && self.frame.first_token == self.frame.directive_start);
                self.is_defined(line[0].text) == wants_defined
            }
        };
        self.conditionals.push(Conditional { guard, ..Conditional::new(directive.span, is_taken) });
        self.frame.is_skipping = !is_taken;
        Ok(())
    }

    /// `#elif` or `#else`.
    pub fn next_group(&mut self, directive: Token, line: Line) -> Flow {
        let Some(mut conditional) = self.pop_conditional(directive)? else { return Ok(()) };
        let spelling = if self.names.get(directive.text) == "else" { "else" } else { "elif" };
        if let Some(earlier) = conditional.else_span {
            let text = format_args!("`#{spelling}` after `#else`");
            self.error_with_note(directive.span, text, earlier, "the `#else` is here")?;
        }
        if spelling == "else" {
            conditional.else_span = Some(directive.span);
            if !conditional.is_in_skipped_group {
                self.expect_line_end(directive, line[0])?;
            }
        }
        let is_taken = !conditional.is_decided && (spelling == "else" || self.condition(directive, line)?);
        self.conditionals.push(Conditional {
            is_decided: conditional.is_decided || is_taken,
            guard: None,
            ..conditional
        });
        self.frame.is_skipping = !is_taken;
        Ok(())
    }

    pub fn close_conditional(&mut self, directive: Token, line: Line) -> Flow {
        let Some(conditional) = self.pop_conditional(directive)? else { return Ok(()) };
        self.frame.is_skipping = conditional.is_in_skipped_group;
        if let Some(guard) = conditional.guard.filter(|_| self.frame.lexer.is_at_end()) {
            self.files.set_guard(self.frame.file, guard);
        }
        if conditional.is_in_skipped_group { Ok(()) } else { self.expect_line_end(directive, line[0]) }
    }

    /// Reads on to the next group that is taken, or to the end of the file.
    pub fn skip_groups(&mut self) -> Flow {
        while self.frame.is_skipping {
            self.frame.lexer.skip_to_directive();
            if self.frame.lexer.next(&mut self.names).kind == TokenKind::End {
                break;
            }
            let directive = self.frame.lexer.next(&mut self.names);
            match self.names.get(directive.text) {
                "if" | "ifdef" | "ifndef" => self
                    .conditionals
                    .push(Conditional { is_in_skipped_group: true, ..Conditional::new(directive.span, true) }),
                "elif" | "else" => self.with_line(None, |engine, line| engine.next_group(directive, line))?,
                "endif" => self.with_line(None, |engine, line| engine.close_conditional(directive, line))?,
                _ => {}
            }
        }
        Ok(())
    }

    fn pop_conditional(&mut self, directive: Token) -> Flow<Option<Conditional>> {
        if self.conditionals.len() > self.frame.outer_conditionals {
            return Ok(self.conditionals.pop());
        }
        let text = format!("`#{}` without `#if`", self.names.get(directive.text));
        self.error(directive.span, text).map(|()| None)
    }

    fn condition(&mut self, directive: Token, line: Line) -> Flow<bool> {
        let expanded = self.expand_line(line, true)?;
        let Some((value, rest)) = self.evaluate(&expanded)? else { return Ok(false) };
        if !rest[0].is_end() {
            let what = format!("an operator or the end of `#{}`", self.names.get(directive.text));
            self.expected(&what, rest[0])?;
        }
        Ok(value != 0)
    }
}
