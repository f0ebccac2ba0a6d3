//! Tokens.

use spivot_ir::Span;

use crate::{Name, Names};

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    /// The spelling of an identifier, a literal with its quotes, or an unknown character. Otherwise empty.
    pub text: Name,
    pub span: Span,
    pub(crate) is_after_space: bool,
    pub(crate) role: Role,
}

/// What a token is to the macro engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    /// The `#` that starts a line.
    Directive,
    /// The name of a macro, met within that macro's expansion. It is never expanded.
    Frozen,
    /// In the body of a macro: `text` is the index of a parameter.
    Parameter,
    /// In the body of a macro, `__VA_OPT__`: `text` is the distance to its closing parenthesis.
    Optional,
    /// Among pending tokens: the expansion of the macro `text` ends here.
    MacroEnd,
}

impl Token {
    pub fn new(kind: TokenKind, text: Name, span: Span) -> Token {
        Token { kind, text, span, is_after_space: false, role: Role::Plain }
    }

    pub fn spelling(self, names: &Names) -> &str {
        if self.text == Name::EMPTY { self.kind.spelling() } else { names.get(self.text) }
    }

    /// For a message.
    pub(crate) fn quoted(self, names: &Names) -> String {
        if self.is_end() { self.kind.spelling().into() } else { format!("`{}`", self.spelling(names)) }
    }

    pub(crate) fn is_end(self) -> bool {
        matches!(self.kind, TokenKind::DirectiveEnd | TokenKind::End)
    }
}

macro_rules! token_kinds {
    ($($(#[$doc:meta])* $kind:ident = $spelling:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TokenKind {
            $($(#[$doc])* $kind,)+
        }

        impl TokenKind {
            /// The text of a punctuator, or words for any other kind.
            pub fn spelling(self) -> &'static str {
                match self {
                    $(TokenKind::$kind => $spelling,)+
                }
            }
        }
    };
}

token_kinds! {
    Identifier = "an identifier",
    /// A preprocessing number, not yet parsed or checked.
    Number = "a number",
    String = "a string",
    /// C++ only.
    Character = "a character literal",
    LeftParen = "(",
    RightParen = ")",
    LeftBracket = "[",
    RightBracket = "]",
    LeftBrace = "{",
    RightBrace = "}",
    Dot = ".",
    Comma = ",",
    Colon = ":",
    Semicolon = ";",
    Question = "?",
    Tilde = "~",
    Bang = "!",
    Plus = "+",
    Minus = "-",
    Star = "*",
    Slash = "/",
    Percent = "%",
    Less = "<",
    Greater = ">",
    LessEqual = "<=",
    GreaterEqual = ">=",
    EqualEqual = "==",
    BangEqual = "!=",
    Ampersand = "&",
    Bar = "|",
    Caret = "^",
    AmpersandAmpersand = "&&",
    BarBar = "||",
    /// GLSL only.
    CaretCaret = "^^",
    ShiftLeft = "<<",
    ShiftRight = ">>",
    PlusPlus = "++",
    MinusMinus = "--",
    Equal = "=",
    PlusEqual = "+=",
    MinusEqual = "-=",
    StarEqual = "*=",
    SlashEqual = "/=",
    PercentEqual = "%=",
    ShiftLeftEqual = "<<=",
    ShiftRightEqual = ">>=",
    AmpersandEqual = "&=",
    BarEqual = "|=",
    CaretEqual = "^=",
    Arrow = "->",
    /// C++ only.
    ColonColon = "::",
    Ellipsis = "...",
    Hash = "#",
    HashHash = "##",
    /// A character that starts no token.
    Unknown = "an unknown character",
    /// This and the next two are followed by the unexpanded tokens of their line and a `DirectiveEnd`.
    Version = "#version",
    Extension = "#extension",
    Pragma = "#pragma",
    DirectiveEnd = "the end of the line",
    End = "the end of the file",
}
