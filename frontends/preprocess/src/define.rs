//! The table of macros, `#define` and `#undef`.

use std::ops::Range;

use crate::directives::Line;
use crate::engine::{Engine, Flow};
use crate::token::Role;
use crate::{Dialect, Name, Token, TokenKind};

/// No other name is predefined.
const PREDEFINED_STARTS: [&str; 3] = ["__", "GL_", "VULKAN"];

#[derive(Default)]
pub struct Macros {
    /// By name.
    meanings: Vec<Meaning>,
    pub definitions: Vec<Macro>,
    /// By name: the latest definition with a parameter of that name, as its `Macro::name`, and the parameter's index.
    parameters: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    NotLookedUp,
    Nothing,
    /// An index into `definitions`.
    Macro(u32),
    /// Likewise, while its expansion is being read.
    Expanding(u32),
    Number(u32),
    Line,
    File,
    /// `__has_include`, which is defined and never replaced.
    Operator,
}

#[derive(Clone, Copy)]
pub struct Macro {
    /// Indices into `Sources::macro_tokens`. The parameters lie between the name and the body.
    pub name: u32,
    body_start: u32,
    body_end: u32,
    pub is_function: bool,
    pub is_variadic: bool,
    /// The body has neither parameters nor operators.
    pub is_verbatim: bool,
}

impl Macro {
    pub fn body(self) -> Range<u32> {
        self.body_start..self.body_end
    }

    pub fn parameter_count(self) -> usize {
        (self.body_start - self.name - 1) as usize
    }
}

impl Macros {
    #[inline]
    pub fn set(&mut self, name: Name, meaning: Meaning) {
        *slot(&mut self.meanings, name, Meaning::NotLookedUp) = meaning;
    }

    #[inline]
    pub fn get(&self, name: Name) -> Meaning {
        self.meanings.get(name.0 as usize).copied().unwrap_or(Meaning::NotLookedUp)
    }

    /// False only for a name that is no macro. `first` is its first letter, which rules out most predefined ones.
    #[inline]
    pub fn may_be_defined(&self, name: Name, first: u8) -> bool {
        match self.get(name) {
            Meaning::NotLookedUp => PREDEFINED_STARTS.iter().any(|start| start.as_bytes()[0] == first),
            meaning => meaning != Meaning::Nothing,
        }
    }

    fn parameter(&self, name: Name, of_macro: u32) -> Option<u32> {
        self.parameters.get(name.0 as usize).filter(|(owner, _)| *owner == of_macro).map(|&(_, index)| index)
    }
}

#[inline]
fn slot<T: Clone>(table: &mut Vec<T>, name: Name, filler: T) -> &mut T {
    if table.len() <= name.0 as usize {
        table.resize(2 * name.0 as usize + 256, filler);
    }
    &mut table[name.0 as usize]
}

impl Engine<'_> {
    #[inline]
    pub fn meaning(&mut self, name: Name) -> Meaning {
        match self.macros.get(name) {
            Meaning::NotLookedUp => self.look_up(name),
            meaning => meaning,
        }
    }

    #[inline]
    pub fn is_defined(&mut self, name: Name) -> bool {
        self.meaning(name) != Meaning::Nothing
    }

    fn look_up(&mut self, name: Name) -> Meaning {
        let text = self.names.get(name);
        let meaning = match text {
            _ if !PREDEFINED_STARTS.iter().any(|start| text.starts_with(start)) => Meaning::Nothing,
            "__LINE__" => Meaning::Line,
            "__FILE__" => Meaning::File,
            "__has_include" if self.dialect == Dialect::Cpp => Meaning::Operator,
            _ => {
                let version = self.version.filter(|_| text == "__VERSION__").map(|version| version.number);
                self.predefined.value(text).or(version).map_or(Meaning::Nothing, Meaning::Number)
            }
        };
        self.macros.set(name, meaning);
        meaning
    }

    pub fn undefine(&mut self, directive: Token, line: Line) -> Flow {
        if self.is_free_name(line[0], "undefined")? {
            self.macros.set(line[0].text, Meaning::Nothing);
            self.expect_line_end(directive, line[1])?;
        }
        Ok(())
    }

    pub fn define(&mut self, _: Token, line: Line) -> Flow {
        let name = line[0];
        if !self.is_free_name(name, "defined")? {
            return Ok(());
        }
        let start = self.sources.macro_tokens.len() as u32;
        self.sources.macro_tokens.push(name);
        let is_function = line[1].kind == TokenKind::LeftParen && !line[1].is_after_space;
        let head = if is_function { self.read_parameters(start, &line[2..])? } else { Some((false, &line[1..])) };
        let Some((is_variadic, body)) = head else { return Ok(()) };
        let body_start = self.sources.macro_tokens.len() as u32;
        let body = &body[..body.len() - 1];
        let body_end = body_start + body.len() as u32;
        let mut definition = Macro { name: start, body_start, body_end, is_function, is_variadic, is_verbatim: true };
        for token in body {
            let parameter = self.macros.parameter(token.text, start);
            definition.is_verbatim &= parameter.is_none() && token.kind != TokenKind::HashHash && !is_variadic;
            let stored = parameter.map(|index| Token { text: Name(index), role: Role::Parameter, ..*token });
            self.sources.macro_tokens.push(stored.unwrap_or(*token));
        }
        if !self.check_operators(definition, body)? {
            return Ok(());
        }
        // The command line comes before `#version`, which decides what is predefined, and its last word holds.
        if !self.is_in_command_line {
            self.check_redefinition(name, definition)?;
        }
        self.macros.set(name.text, Meaning::Macro(self.macros.definitions.len() as u32));
        self.macros.definitions.push(definition);
        Ok(())
    }

    fn is_free_name(&mut self, name: Token, verb: &str) -> Flow<bool> {
        if name.kind != TokenKind::Identifier {
            return self.expected("the name of a macro", name).map(|()| false);
        }
        let text = self.names.get(name.text);
        let reason = match text {
            "defined" => "it is an operator",
            "__LINE__" | "__FILE__" | "__VERSION__" if self.is_es() => "it is predefined",
            _ if self.dialect == Dialect::Cpp || self.is_in_command_line => return Ok(true),
            _ if text.starts_with("GL_") && !self.has_intrinsics => "names that start with `GL_` are reserved",
            _ => return Ok(true),
        };
        let text = format!("`{text}` cannot be {verb}: {reason}");
        self.error(name.span, text).map(|()| false)
    }

    /// Returns whether the macro is variadic, and the tokens after the `)`.
    fn read_parameters<'t>(&mut self, owner: u32, tokens: Line<'t>) -> Flow<Option<(bool, Line<'t>)>> {
        if tokens[0].kind == TokenKind::RightParen {
            return Ok(Some((false, &tokens[1..])));
        }
        let (mut rest, mut index) = (tokens, 0);
        loop {
            let mut parameter = rest[0];
            let is_variadic = parameter.kind == TokenKind::Ellipsis && self.dialect == Dialect::Cpp;
            if is_variadic {
                parameter.text = self.names.intern("__VA_ARGS__");
            } else if parameter.kind != TokenKind::Identifier {
                return self.expected("the name of a parameter", parameter).map(|()| None);
            }
            if self.macros.parameter(parameter.text, owner).is_some() {
                let text = format!("two parameters are named {}", parameter.quoted(&self.names));
                return self.error(parameter.span, text).map(|()| None);
            }
            *slot(&mut self.macros.parameters, parameter.text, (u32::MAX, 0)) = (owner, index);
            self.sources.macro_tokens.push(parameter);
            match rest[1].kind {
                TokenKind::RightParen => return Ok(Some((is_variadic, &rest[2..]))),
                TokenKind::Comma if !is_variadic => (rest, index) = (&rest[2..], index + 1),
                _ => return self.expected(if is_variadic { "`)`" } else { "`,` or `)`" }, rest[1]).map(|()| None),
            }
        }
    }

    /// Checks that each `##` has operands, and marks each `__VA_OPT__(...)`.
    fn check_operators(&mut self, definition: Macro, body: &[Token]) -> Flow<bool> {
        let mut misplaced = misplaced_paste(body);
        let optional = self.names.find("__VA_OPT__").filter(|_| definition.is_variadic);
        let mut at = 0;
        while let Some(distance) = optional.and_then(|name| body[at..].iter().position(|token| token.text == name)) {
            at += distance;
            let group = parenthesised(&body[at + 1..]).filter(|group| group.iter().all(|t| Some(t.text) != optional));
            let Some(group) = group else {
                let text = "`__VA_OPT__` needs parentheses, with no other `__VA_OPT__` in them";
                return self.error(body[at].span, text).map(|()| false);
            };
            misplaced = misplaced.or(misplaced_paste(group));
            let stored = &mut self.sources.macro_tokens[definition.body_start as usize + at];
            (stored.role, stored.text) = (Role::Optional, Name(group.len() as u32 + 2));
            at += group.len() + 3;
        }
        match misplaced {
            Some(paste) => self.error(paste.span, "`##` needs a token on each side").map(|()| false),
            None => Ok(true),
        }
    }

    fn check_redefinition(&mut self, name: Token, new: Macro) -> Flow {
        let old = match self.meaning(name.text) {
            Meaning::Macro(index) => self.macros.definitions[index as usize],
            _ => return Ok(()),
        };
        let tokens = &self.sources.macro_tokens;
        let shape = |definition: Macro| {
            (definition.name + 1..definition.body_end).map(move |index| {
                let token = tokens[index as usize];
                (token.kind, token.text, token.role, token.is_after_space && index > definition.body_start)
            })
        };
        let head = |definition: Macro| (definition.is_function, definition.parameter_count());
        if head(old) == head(new) && shape(old).eq(shape(new)) {
            return Ok(());
        }
        let text = format!("the macro {} is defined again, differently", name.quoted(&self.names));
        match self.dialect {
            Dialect::Glsl => {
                self.error_with_note(name.span, text, tokens[old.name as usize].span, "it was defined here")
            }
            Dialect::Cpp => self.warning(name.span, text),
        }
    }
}

fn misplaced_paste(tokens: &[Token]) -> Option<Token> {
    tokens.first().into_iter().chain(tokens.last()).find(|token| token.kind == TokenKind::HashHash).copied()
}

/// What is inside the parentheses that `tokens` starts with.
fn parenthesised(tokens: &[Token]) -> Option<&[Token]> {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += (token.kind == TokenKind::LeftParen) as i32 - (token.kind == TokenKind::RightParen) as i32;
        depth <= 0
    })?;
    tokens.get(1..close)
}
