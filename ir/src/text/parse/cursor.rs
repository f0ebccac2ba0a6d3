//! Takes words, names, strings and punctuation off the text.

use crate::spirv::{EnumKind, parse_number};
use crate::text::is_name_character;
use crate::{Error, Result, Scalar, Span, invalid};

/// Always stands at the start of a token, or at the end of the text.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    length: usize,
    rest: &'a str,
    /// Whether a line ended since the previous token.
    on_new_line: bool,
}

/// A name with its sigil.
pub struct Name<'a> {
    /// As written: what identifies the thing.
    pub spelling: &'a str,
    /// Without sigil, quotes or suffix. Empty for a number.
    pub text: String,
    pub span: Span,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Cursor<'a> {
        let mut cursor = Cursor { length: text.len(), rest: text, on_new_line: true };
        cursor.advance(0);
        cursor
    }

    pub fn span(&self) -> Span {
        Span((self.length - self.rest.len()) as u32)
    }

    fn advance(&mut self, bytes: usize) {
        (self.rest, self.on_new_line) = (&self.rest[bytes..], false);
        loop {
            let token = self.rest.trim_start();
            self.on_new_line |= self.rest[..self.rest.len() - token.len()].contains('\n');
            self.rest = token;
            if !token.starts_with("//") {
                return;
            }
            self.rest = token.trim_start_matches(|character| character != '\n');
        }
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn at_statement_end(&self) -> bool {
        self.on_new_line || matches!(self.peek(), None | Some(';' | '}'))
    }

    pub fn expected(&self, what: impl std::fmt::Display) -> Error {
        match (self.peek(), self.peek_word()) {
            (None, _) => invalid!(self.span(), "expected {what}, found the end of the text"),
            (Some(found), "") => invalid!(self.span(), "expected {what}, found `{found}`"),
            (_, found) => invalid!(self.span(), "expected {what}, found `{found}`"),
        }
    }

    pub fn eat(&mut self, punctuation: char) -> bool {
        let is_next = self.peek() == Some(punctuation);
        if is_next {
            self.advance(1);
        }
        is_next
    }

    pub fn expect(&mut self, punctuation: char) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(format_args!("`{punctuation}`"))) }
    }

    /// A keyword, a number, or enumerants joined by `|`.
    pub fn peek_word(&self) -> &'a str {
        let after = self.rest.trim_start_matches(|each| is_name_character(each) || ".+-|".contains(each));
        &self.rest[..self.rest.len() - after.len()]
    }

    /// Takes the next word if `read` makes something of it.
    pub fn try_word<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        read(word).inspect(|_| self.advance(word.len()))
    }

    pub fn word<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.try_word(read).ok_or_else(|| self.expected(what))
    }

    pub fn eat_word(&mut self, keyword: &str) -> bool {
        self.try_word(|word| (word == keyword).then_some(())).is_some()
    }

    pub fn expect_word(&mut self, keyword: &str) -> Result<()> {
        if self.eat_word(keyword) { Ok(()) } else { Err(self.expected(format_args!("`{keyword}`"))) }
    }

    pub fn try_number<T: TryFrom<u64>>(&mut self) -> Option<T> {
        self.try_word(|word| parse_number(word, Scalar::int(64, false))?.try_into().ok())
    }

    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        self.try_number().ok_or_else(|| self.expected("a number in range"))
    }

    /// By name or by number.
    pub fn enumerant(&mut self, kind: EnumKind) -> Result<u32> {
        let part = |name: &str| kind.parse(name).or_else(|| name.parse().ok());
        self.try_word(|word| word.split('|').try_fold(0, |mask, name| Some(mask | part(name)?)))
            .ok_or_else(|| self.expected(format_args!("a {}", kind.info().name)))
    }

    pub fn string(&mut self) -> Result<String> {
        let (text, length) = unquote(self.rest).ok_or_else(|| self.expected("a string"))?;
        self.advance(length);
        Ok(text)
    }

    pub fn name(&mut self, sigil: char) -> Result<Name<'a>> {
        let missing = || self.expected(format_args!("a name that starts with `{sigil}`"));
        let body = self.rest.strip_prefix(sigil).ok_or_else(missing)?;
        let (text, length) = unquote(body).unwrap_or_else(|| {
            let bare = &body[..body.find(|each| !is_name_character(each)).unwrap_or(body.len())];
            (if bare.starts_with(|first: char| first.is_ascii_digit()) { "" } else { bare }.into(), bare.len())
        });
        if length == 0 {
            return Err(missing());
        }
        let after = body[length..].trim_start_matches(|each: char| each == '.' || each.is_ascii_digit());
        let name = Name { spelling: &self.rest[..self.rest.len() - after.len()], text, span: self.span() };
        self.advance(name.spelling.len());
        Ok(name)
    }
}

/// The string that `text` starts with, and how many bytes it takes. In SPIR-V a null character would end it.
fn unquote(text: &str) -> Option<(String, usize)> {
    let (mut characters, mut string) = (text.strip_prefix('"')?.chars(), String::new());
    loop {
        match characters.next()? {
            '"' => return (!string.contains('\0')).then(|| (string, text.len() - characters.as_str().len())),
            '\\' => string.push(characters.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped })?),
            character => string.push(character),
        }
    }
}
