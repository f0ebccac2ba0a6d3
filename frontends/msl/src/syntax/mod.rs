//! A recursive-descent parser for the C++ that shaders use.
//!
//! C++ cannot be parsed without knowing which names are types and templates, so the parser keeps that much of the
//! declarations. It stops at the first error: what follows one in C++ is rarely worth reading.

mod classes;
mod declarations;
mod declarators;
mod expressions;
mod keywords;
mod lambdas;
mod paths;
mod statements;
mod tree;
mod walk;

use std::fmt::Display;

use rustc_hash::FxHashSet;
use spivot_ir::{ErrorKind, Span, stack};
use spivot_preprocess::{Message, Name, Names, Token, TokenKind as T};

use keywords::Keyword;
pub use tree::*;
pub use walk::Mentions;

/// How deeply anything may nest. A chain of binary operators counts as one level.
const MAX_DEPTH: u16 = 256;
/// How often each token may be read, on average, by attempts that are taken back.
const MAX_READINGS: usize = 32;

type Parsed<R> = Result<R, Box<Message>>;

bitflags::bitflags! {
    /// What a name is declared as. Empty if it is not.
    #[derive(Clone, Copy, Default, PartialEq)]
    struct Kind: u8 {
        const TYPE = 1;
        const TEMPLATE = 1 << 1;
        const VALUE = 1 << 2;
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Namespace,
    /// With the name of the class.
    Class(Name),
    Block,
}

struct Parser<'a> {
    /// Without directives. Ends with `End`.
    tokens: Vec<Token>,
    position: usize,
    /// Whether the first `>` of the `>>` at `position` is taken.
    is_half_taken: bool,
    names: &'a mut Names,
    keywords: Vec<Option<Option<Keyword>>>,
    /// By name: its kind here, and all that it has been in any scope, which serves for members.
    kinds: Vec<(Kind, Kind)>,
    /// What the declarations of the open scopes hide.
    hidden: Vec<(Name, Kind)>,
    level: Level,
    /// Whether the next declaration follows `template <...>`.
    is_template: bool,
    /// Whether `>` ends the expression, as it does among the arguments of a template.
    is_in_angles: bool,
    /// A path that was read to look past it: where it starts, itself, and where it ends.
    peeked: Option<(usize, Path, (usize, bool))>,
    assigned: FxHashSet<Name>,
    depth: u16,
    /// The most suffixes, such as `.x`, on any way into what has been read of the innermost postfix expression.
    suffixes: u16,
    readings_left: usize,
}

/// C++'s other spellings of operators.
#[rustfmt::skip]
const OPERATOR_WORDS: [(&str, T); 8] = [
    ("not", T::Bang), ("and", T::AmpersandAmpersand), ("or", T::BarBar), ("not_eq", T::BangEqual),
    ("compl", T::Tilde), ("bitand", T::Ampersand), ("bitor", T::Bar), ("xor", T::Caret),
];

/// The declarations at program scope of one translation unit. Adds the names of operators to `names`.
pub fn parse(tokens: &[Token], names: &mut Names, messages: &mut Vec<Message>) -> Option<Vec<Statement>> {
    let is_packing = |pair: &&[Token]| pair[0].kind == T::Pragma && pair[1].spelling(names) == "pack";
    if let Some(pair) = tokens.windows(2).find(is_packing) {
        let text = "`#pragma pack` is not supported: use packed vectors".into();
        messages.push(Message { kind: Some(ErrorKind::Unsupported), span: pair[1].span, text, notes: Vec::new() });
        return None;
    }
    let mut is_directive = false;
    let is_code = |token: &Token| {
        is_directive |= matches!(token.kind, T::Pragma | T::Extension | T::Version);
        let is_code = !is_directive || token.kind == T::End;
        is_directive &= token.kind != T::DirectiveEnd;
        is_code
    };
    let words = OPERATOR_WORDS.map(|(word, kind)| (names.find(word), kind));
    let as_operator = |mut token: Token| {
        let word = words.iter().find(|row| token.kind == T::Identifier && row.0 == Some(token.text));
        token.kind = word.map_or(token.kind, |row| row.1);
        token
    };
    let code: Vec<Token> = tokens.iter().copied().filter(is_code).map(as_operator).collect();
    let count = names.len();
    let mut parser = Parser {
        readings_left: code.len() * MAX_READINGS + 1024,
        tokens: code,
        position: 0,
        is_half_taken: false,
        names,
        keywords: vec![None; count],
        kinds: vec![Default::default(); count],
        hidden: Vec::new(),
        level: Level::Namespace,
        is_template: false,
        is_in_angles: false,
        peeked: None,
        assigned: FxHashSet::default(),
        depth: 0,
        suffixes: 0,
    };
    parser.declarations_until(T::End).map_err(|message| messages.push(*message)).ok()
}

/// Moving over tokens.
impl Parser<'_> {
    fn token(&self) -> Token {
        let token = self.peek(0);
        if self.is_half_taken { Token::new(T::Greater, token.text, token.span) } else { token }
    }

    fn peek(&self, ahead: usize) -> Token {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    fn is(&self, kind: T) -> bool {
        self.token().kind == kind
    }

    fn advance(&mut self) -> Token {
        let token = self.token();
        (self.position, self.is_half_taken) = (self.position + usize::from(token.kind != T::End), false);
        self.readings_left = self.readings_left.saturating_sub(1);
        token
    }

    fn eat(&mut self, kind: T) -> bool {
        self.is(kind).then(|| self.advance()).is_some()
    }

    fn expect(&mut self, kind: T) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.unexpected(format_args!("`{}`", kind.spelling()))) }
    }

    fn close_angle(&mut self) -> Parsed<()> {
        if self.is(T::ShiftRight) {
            self.is_half_taken = true;
            return Ok(());
        }
        self.expect(T::Greater)
    }

    fn keyword_of(&mut self, token: Token) -> Option<Keyword> {
        let slot = self.keywords.get_mut(token.text.0 as usize).filter(|_| token.kind == T::Identifier)?;
        *slot.get_or_insert_with(|| keywords::keyword(self.names.get(token.text)))
    }

    fn keyword(&mut self) -> Option<Keyword> {
        self.keyword_of(self.token())
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        (self.keyword() == Some(keyword)).then(|| self.advance()).is_some()
    }

    fn is_at_name(&mut self) -> bool {
        self.is(T::Identifier) && self.keyword().is_none()
    }

    fn name(&mut self) -> Parsed<Token> {
        if self.is_at_name() { Ok(self.advance()) } else { Err(self.unexpected("a name")) }
    }

    /// Takes back all that `parse` read if it fails, unless for a limit.
    fn attempt<R>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<R>) -> Parsed<Option<R>> {
        let saved = (self.position, self.is_half_taken, self.is_in_angles, self.depth);
        match parse(self) {
            Ok(result) => Ok(Some(result)),
            Err(message) if message.kind == Some(ErrorKind::Limit) => Err(message),
            Err(_) => {
                (self.position, self.is_half_taken, self.is_in_angles, self.depth) = saved;
                Ok(None)
            }
        }
    }

    /// Bounds the parser's recursion, and the time that its attempts take.
    fn nested<R>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<R>) -> Parsed<R> {
        if self.depth >= MAX_DEPTH || self.readings_left == 0 {
            return Err(self.too_deep());
        }
        stack::check().map_err(|error| self.over_limit(error))?;
        self.depth += 1;
        let result = parse(self)?;
        self.depth -= 1;
        Ok(result)
    }

    fn with_angles<R>(&mut self, is_in_angles: bool, parse: impl FnOnce(&mut Self) -> Parsed<R>) -> Parsed<R> {
        let outer = std::mem::replace(&mut self.is_in_angles, is_in_angles);
        let result = self.nested(parse)?;
        self.is_in_angles = outer;
        Ok(result)
    }

    /// Items with commas between them, and then `end`. The opening bracket is taken already.
    fn list<R>(&mut self, end: T, mut item: impl FnMut(&mut Self) -> Parsed<R>) -> Parsed<Vec<R>> {
        self.with_angles(end == T::Greater, |parser| {
            let mut items = Vec::new();
            while !(parser.is(end) || end == T::Greater && parser.is(T::ShiftRight)) {
                items.push(item(parser)?);
                if !parser.eat(T::Comma) {
                    break;
                }
            }
            if end == T::Greater { parser.close_angle() } else { parser.expect(end) }.map(|()| items)
        })
    }

    fn skip_parenthesised(&mut self) -> Parsed<()> {
        self.expect(T::LeftParen)?;
        let mut depth = 1;
        while depth > 0 && !self.is(T::End) {
            let kind = self.advance().kind;
            depth += i32::from(kind == T::LeftParen) - i32::from(kind == T::RightParen);
        }
        Ok(())
    }
}

/// What names are.
impl Parser<'_> {
    fn declare(&mut self, name: Name, kind: Kind) {
        if let Some(kinds) = self.kinds.get_mut(name.0 as usize).filter(|_| name != Name::EMPTY) {
            self.hidden.push((name, kinds.0));
            *kinds = (kind, kinds.1 | kind);
        }
    }

    fn kind_of(&self, name: Name, is_member: bool) -> Kind {
        let (here, anywhere) = self.kinds.get(name.0 as usize).copied().unwrap_or_default();
        match if is_member { anywhere } else { here } {
            kind if kind.is_empty() || is_member => kind | keywords::built_in_kind(self.names.get(name)),
            kind => kind,
        }
    }

    fn scoped<R>(&mut self, level: Level, parse: impl FnOnce(&mut Self) -> Parsed<R>) -> Parsed<R> {
        let (start, outer) = (self.hidden.len(), std::mem::replace(&mut self.level, level));
        let result = self.nested(parse);
        self.level = outer;
        for (name, kind) in self.hidden.drain(start..).rev() {
            self.kinds[name.0 as usize].0 = kind;
        }
        result
    }
}

/// Errors.
impl Parser<'_> {
    #[cold]
    fn message(&self, kind: ErrorKind, span: Span, text: impl Display) -> Box<Message> {
        Box::new(Message { kind: Some(kind), span, text: text.to_string(), notes: Vec::new() })
    }

    fn error(&self, span: Span, text: impl Display) -> Box<Message> {
        self.message(ErrorKind::Invalid, span, text)
    }

    /// For valid C++ that starts at this token. `what` is a plural.
    fn not_supported(&self, what: &str) -> Box<Message> {
        self.message(ErrorKind::Unsupported, self.token().span, format_args!("{what} are not supported"))
    }

    fn too_deep(&self) -> Box<Message> {
        if self.readings_left == 0 {
            return self.over_limit(format_args!(
                "this is too ambiguous: a token may be read {MAX_READINGS} times on average"
            ));
        }
        self.over_limit(format_args!("this nests too deeply: the limit is {MAX_DEPTH} levels"))
    }

    fn over_limit(&self, text: impl Display) -> Box<Message> {
        self.message(ErrorKind::Limit, self.token().span, text)
    }

    /// For a tree that a loop has built, and that `nested` so has not seen.
    fn check_height(&self, height: u16) -> Parsed<()> {
        if height > MAX_DEPTH {
            return Err(self.too_deep());
        }
        stack::allow(height.into()).map_err(|error| self.over_limit(error))
    }

    #[cold]
    fn unexpected(&mut self, expected: impl Display) -> Box<Message> {
        let (token, keyword) = (self.token(), self.keyword());
        let text = token.spelling(self.names);
        let found = match keyword {
            Some(Keyword::Barred) => return self.error(token.span, format_args!("Metal has no `{text}`")),
            Some(_) => format!("the keyword `{text}`"),
            None if token.kind == T::End => "the end of the file".into(),
            None => format!("`{text}`"),
        };
        self.error(token.span, format_args!("expected {expected}, found {found}"))
    }
}
