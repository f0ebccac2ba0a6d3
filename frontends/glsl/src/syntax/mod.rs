//! A recursive-descent parser. It needs no table of declarations: two names in a row always start one.
//!
//! After an error it skips to the end of the statement, so that one run reports many.

mod declarations;
mod directives;
mod expressions;
mod intrinsics;
mod statements;
mod tree;
mod words;

use std::fmt::Display;

use spivot_ir::{ErrorKind, Span};
use spivot_preprocess::{Message, Name, Names, Token, TokenKind, Tokens};

use crate::check::{Checked, Reported};
use crate::language::type_names::type_named;
use crate::language::{Gate, Language, Options};
pub use intrinsics::{Intrinsic, IntrinsicId, IntrinsicKind, OperandsAs};
pub use tree::*;
use words::{Classified, Keyword, Word, classify};
pub use words::{GenericKind, QualifierWord, keyword_gate};

/// How deeply statements may nest. An `else if` counts as one level.
const MAX_STATEMENT_DEPTH: u32 = 500;
/// How deeply an expression may nest. A chain of binary operators counts as one level.
const MAX_EXPRESSION_DEPTH: u16 = 256;

struct Parser<'a> {
    /// Ends with `End`.
    tokens: &'a [Token],
    /// Never at a directive.
    position: usize,
    names: &'a Names,
    language: Language,
    /// Whether an `#extension` has changed `language` since the last statement.
    has_new_language: bool,
    /// By name, for this `language`.
    words: Vec<Option<Classified>>,
    classified: Vec<Name>,
    /// The lists of expressions that are being gathered, innermost last.
    pending: Vec<ExprId>,
    statement_depth: u32,
    expression_depth: u16,
    /// Past a limit, the rest of the input is not read.
    has_given_up: bool,
    tree: Tree,
    messages: &'a mut Vec<Message>,
}

/// `None` if the input is past a limit, or has no version that can be read.
pub fn parse(tokens: &Tokens, options: &Options, messages: &mut Vec<Message>) -> Option<Tree> {
    let (language, position) = directives::read_version(tokens, options, messages)?;
    let tree = Tree {
        language: language.clone(),
        items: Vec::new(),
        expressions: Vec::with_capacity(tokens.tokens.len() / 2),
        lists: Vec::with_capacity(tokens.tokens.len() / 8),
        types: Vec::new(),
        intrinsics: Vec::new(),
        pragmas: Pragmas::empty(),
        skipped_names: Default::default(),
        generic_names: Default::default(),
        start: tokens.tokens.first()?.span,
    };
    let mut parser = Parser {
        tokens: &tokens.tokens,
        position,
        names: &tokens.names,
        language,
        has_new_language: false,
        words: vec![None; tokens.names.len()],
        classified: Vec::with_capacity(tokens.names.len()),
        pending: Vec::with_capacity(16),
        statement_depth: 0,
        expression_depth: 0,
        has_given_up: false,
        tree,
        messages,
    };
    parser.read_directives();
    parser.tree.items = parser.statements_until(TokenKind::End);
    (!parser.has_given_up).then_some(parser.tree)
}

/// Moving over tokens.
impl Parser<'_> {
    #[inline]
    fn token(&self) -> Token {
        self.tokens[self.position]
    }

    #[inline]
    fn peek(&self, ahead: usize) -> Token {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    #[inline]
    fn is(&self, kind: TokenKind) -> bool {
        self.token().kind == kind
    }

    #[inline]
    fn advance(&mut self) -> Token {
        let token = self.token();
        self.position += usize::from(token.kind != TokenKind::End);
        if matches!(self.token().kind, TokenKind::Extension | TokenKind::Pragma | TokenKind::Version) {
            self.read_directives();
        }
        token
    }

    #[inline]
    fn eat(&mut self, kind: TokenKind) -> bool {
        let is_there = self.is(kind);
        if is_there {
            self.advance();
        }
        is_there
    }

    #[inline]
    fn expect(&mut self, kind: TokenKind) -> Checked<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.unexpected(format_args!("`{}`", kind.spelling()))) }
    }

    /// `None` if the token is not like an identifier.
    #[inline]
    fn word_of(&mut self, token: Token) -> Option<Word> {
        (token.kind == TokenKind::Identifier).then(|| self.classified(token.text).word)
    }

    #[inline]
    fn word(&mut self) -> Option<Word> {
        self.word_of(self.token())
    }

    #[inline]
    fn classified(&mut self, name: Name) -> Classified {
        match self.words[name.0 as usize] {
            Some(known) => known,
            None => self.classify_new(name),
        }
    }

    #[inline(never)]
    fn classify_new(&mut self, name: Name) -> Classified {
        self.classified.push(name);
        *self.words[name.0 as usize].insert(classify(self.names.get(name), &self.language))
    }

    /// Moves past a keyword or a type's name. One that the language lacks is reported, and read as if it had it.
    #[inline]
    fn take_word(&mut self) -> Token {
        let token = self.token();
        if self.classified(token.text).is_missing {
            self.report_missing(token);
        }
        self.advance()
    }

    /// What a version or an extension must allow for `word` to be a keyword or a type.
    fn gate_of(&self, word: &str) -> Option<Gate> {
        keyword_gate(word).or_else(|| type_named(word, &self.language).map(|known| known.gate))
    }

    #[cold]
    fn report_missing(&mut self, word: Token) {
        let text = self.names.get(word.text);
        let missing = self.gate_of(text).map_or(String::new(), |gate| self.language.missing(gate));
        self.error(word.span, format_args!("`{text}` {missing}"));
    }

    #[inline]
    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let is_there = matches!(self.word(), Some(Word::Keyword(found)) if found == keyword);
        if is_there {
            self.take_word();
        }
        is_there
    }

    #[inline]
    fn identifier(&mut self) -> Checked<Token> {
        if matches!(self.word(), Some(Word::Identifier)) { Ok(self.advance()) } else { Err(self.unexpected("a name")) }
    }
}

/// Errors.
impl Parser<'_> {
    #[cold]
    fn report(&mut self, kind: Option<ErrorKind>, span: Span, text: impl Display) -> Reported {
        if !self.has_given_up {
            self.messages.push(Message { kind, span, text: text.to_string(), notes: Vec::new() });
        }
        Reported
    }

    fn error(&mut self, span: Span, text: impl Display) -> Reported {
        self.report(Some(ErrorKind::Invalid), span, text)
    }

    #[cold]
    fn too_deep(&mut self, what: &str, limit: u32) -> Reported {
        self.give_up(format_args!("{what} nest more than {limit} deep"))
    }

    #[cold]
    fn give_up(&mut self, reason: impl Display) -> Reported {
        self.report(Some(ErrorKind::Limit), self.token().span, reason);
        (self.has_given_up, self.position) = (true, self.tokens.len() - 1);
        Reported
    }

    #[cold]
    fn unexpected(&mut self, expected: impl Display) -> Reported {
        let token = self.token();
        let text = self.names.get(token.text);
        let found = match (token.kind, self.word()) {
            (_, Some(Word::Reserved)) => return self.error(token.span, format_args!("`{text}` is a reserved word")),
            (_, Some(Word::Identifier)) | (TokenKind::Number | TokenKind::String, _) => format!("`{text}`"),
            (_, Some(_)) => format!("the keyword `{text}`"),
            (TokenKind::End, _) => "the end of the file".into(),
            (TokenKind::Unknown | TokenKind::Character, _) => "a character that GLSL does not have".into(),
            (kind, _) => format!("`{}`", kind.spelling()),
        };
        self.error(token.span, format_args!("expected {expected}, found {found}"))
    }

    /// A name that is a keyword or a type only with some extension is the likely cause of an error after it.
    fn explain_missing_words(&mut self, start: usize) {
        let missing_word = |token: &Token| {
            let text = self.names.get(token.text);
            let gate = self.gate_of(text)?;
            (token.kind == TokenKind::Identifier && !self.language.allows(gate)).then_some((token.span, text, gate))
        };
        let found = self.tokens[start..=self.position].iter().take(32).find_map(missing_word);
        if let Some((span, text, gate)) = found {
            self.note(span, format!("`{text}` {}", self.language.missing(gate)));
        }
    }

    fn note(&mut self, span: Span, text: String) {
        if let Some(last) = self.messages.last_mut().filter(|_| !self.has_given_up) {
            last.notes.push(spivot_preprocess::Note { span, text });
        }
    }

    /// Skips the rest of a statement or member that began at `start` and did not parse.
    #[cold]
    fn recover(&mut self, start: usize) {
        if self.has_given_up {
            return;
        }
        self.explain_missing_words(start);
        let change = |kind| i64::from(kind == TokenKind::LeftBrace) - i64::from(kind == TokenKind::RightBrace);
        let mut depth: i64 = self.tokens[start..self.position].iter().map(|token| change(token.kind)).sum();
        loop {
            let kind = self.token().kind;
            let ends_scope = kind == TokenKind::RightBrace && depth <= 0 && self.position > start;
            if kind == TokenKind::End || ends_scope {
                break;
            }
            self.advance();
            depth += change(kind);
            let has_instance = matches!(self.peek(1).kind, TokenKind::Semicolon | TokenKind::LeftBracket);
            if depth <= 0 && (kind == TokenKind::Semicolon || kind == TokenKind::RightBrace && !has_instance) {
                break;
            }
        }
        self.tree.skipped_names.extend(self.tokens[start..self.position].iter().map(|token| token.text));
        self.pending.clear();
        self.expression_depth = 0;
    }
}
