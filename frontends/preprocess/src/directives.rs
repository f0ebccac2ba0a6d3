//! Reads a directive's line and acts on it. Macros, conditionals and includes have their own files.

use crate::engine::{Engine, Flow, Version};
use crate::substitute::spell;
use crate::{Dialect, Name, Token, TokenKind};

/// A directive's operands, ending with `DirectiveEnd`.
pub type Line<'a> = &'a [Token];

type Handler<'a> = fn(&mut Engine<'a>, Token, Line) -> Flow;

impl<'a> Engine<'a> {
    pub fn directive(&mut self, hash: Token) -> Flow {
        let name = self.frame.lexer.next(&mut self.names);
        let is_glsl = self.dialect == Dialect::Glsl;
        let mut header = None;
        let handler: Handler<'a> = match self.names.get(name.text) {
            _ if name.is_end() => return Ok(()),
            "define" => Self::define,
            "undef" => Self::undefine,
            "if" | "ifdef" | "ifndef" => Self::open_conditional,
            "elif" | "else" => Self::next_group,
            "endif" => Self::close_conditional,
            word @ ("include" | "import") if word == "include" || !is_glsl => {
                header = self.frame.lexer.header_name(&mut self.names);
                Self::include
            }
            "line" => Self::renumber,
            "error" => Self::user_message,
            "warning" if !is_glsl => Self::user_message,
            "pragma" => Self::pragma,
            "version" if is_glsl => Self::set_version,
            "extension" if is_glsl => Self::extension,
            _ => Self::unknown_directive,
        };
        self.frame.directive_start = hash.span;
        self.with_line(header, |engine, line| handler(engine, name, line))?;
        self.has_seen_directive |= !self.is_in_command_line;
        if self.frame.is_skipping { self.skip_groups() } else { Ok(()) }
    }

    /// Reads the rest of a directive for `action`.
    pub fn with_line<T>(&mut self, first: Option<Token>, action: impl FnOnce(&mut Self, Line) -> T) -> T {
        let mut line = std::mem::take(&mut self.line);
        line.clear();
        line.extend(first);
        while !line.last().is_some_and(|last| last.is_end()) {
            line.push(self.frame.lexer.next(&mut self.names));
        }
        let result = action(self, &line);
        self.line = line;
        result
    }

    pub fn expect_line_end(&mut self, directive: Token, next: Token) -> Flow {
        if next.is_end() {
            return Ok(());
        }
        let text = format!("unexpected {} after `#{}`", next.quoted(&self.names), self.names.get(directive.text));
        if self.dialect == Dialect::Glsl { self.error(next.span, text) } else { self.warning(next.span, text) }
    }

    fn unknown_directive(&mut self, name: Token, _: Line) -> Flow {
        let text = format!("unknown directive `#{}`", name.spelling(&self.names));
        self.error(name.span, text)
    }

    fn user_message(&mut self, name: Token, line: Line) -> Flow {
        let directive = self.names.get(name.text);
        let text = format!("#{directive} {}", spell(&line[..line.len() - 1], &self.names));
        if directive == "error" { self.error(name.span, text.trim_end()) } else { self.warning(name.span, text) }
    }

    fn pass_on(&mut self, kind: TokenKind, line: Line) -> Flow {
        self.output.push(Token::new(kind, Name::EMPTY, self.frame.directive_start));
        self.output.extend_from_slice(line);
        Ok(())
    }

    fn extension(&mut self, _: Token, line: Line) -> Flow {
        if let [name, _, behaviour, _] = line
            && self.names.get(name.text) == "GL_EXT_spirv_intrinsics"
        {
            self.has_intrinsics = self.names.get(behaviour.text) != "disable";
        }
        self.pass_on(TokenKind::Extension, line)
    }

    fn pragma(&mut self, _: Token, line: Line) -> Flow {
        if line.len() == 2 && self.names.get(line[0].text) == "once" {
            self.files.include_only_once(self.frame.file);
            return Ok(());
        }
        self.pass_on(TokenKind::Pragma, line)
    }

    fn set_version(&mut self, name: Token, line: Line) -> Flow {
        if self.has_seen_directive || !self.output.is_empty() {
            return self.error(name.span, "`#version` must come before everything but comments and white space");
        }
        if let Ok(number) = self.names.get(line[0].text).parse() {
            let profile = (line[1].kind == TokenKind::Identifier).then(|| self.names.get(line[1].text));
            self.predefined.version(number, profile);
            self.version = Some(Version { number, is_es: number == 100 || profile == Some("es") });
        }
        self.pass_on(TokenKind::Version, line)
    }

    fn renumber(&mut self, name: Token, line: Line) -> Flow {
        let expanded = self.expand_line(line, false)?;
        let Some((number, rest)) = self.line_operand(&expanded)? else { return Ok(()) };
        let (file, string_number, rest) = match rest {
            [_] => (None, None, rest),
            [file, rest @ ..] if file.kind == TokenKind::String => (Some(file.text), None, rest),
            _ => match self.line_operand(rest)? {
                Some((string_number, rest)) => (None, Some(string_number), rest),
                None => return Ok(()),
            },
        };
        // Before GLSL 3.30 the number is that of the directive's own line.
        let is_own_line = self.version.is_some_and(|version| !version.is_es && version.number < 330);
        let file = file.map(|file| self.names.get(file)).map(|file| unescape(&file[1..file.len() - 1]));
        self.sources.renumber(line[line.len() - 1].span, number + is_own_line as u32, file.as_deref(), string_number);
        self.expect_line_end(name, rest[0])
    }

    fn line_operand<'t>(&mut self, tokens: Line<'t>) -> Flow<Option<(u32, Line<'t>)>> {
        let Some((value, rest)) = self.evaluate(tokens)? else { return Ok(None) };
        if value > i32::MAX as u64 {
            self.error(tokens[0].span, format_args!("a number in `#line` must be from 0 to {}", i32::MAX))?;
            return Ok(None);
        }
        Ok(Some((value as u32, rest)))
    }
}

/// Other backslashes stay, since paths from Windows are often written without escapes.
fn unescape(name: &str) -> String {
    name.replace("\\\"", "\"").replace("\\\\", "\\")
}
