//! The integer expressions of `#if` and `#line`, in C++'s 64-bit arithmetic.

use spivot_ir::ErrorKind;

use crate::directives::Line;
use crate::engine::{Engine, Flow, Stop};
use crate::{Binary, Dialect, MAX_NESTING, Token, TokenKind};

#[derive(Clone, Copy)]
struct Integer {
    bits: u64,
    is_unsigned: bool,
}

impl From<bool> for Integer {
    fn from(truth: bool) -> Integer {
        Integer { bits: truth as u64, is_unsigned: false }
    }
}

/// The expression has a fault, which was reported with this outcome.
struct Fault(Flow);

struct Parser<'e, 'a, 't> {
    engine: &'e mut Engine<'a>,
    rest: Line<'t>,
    depth: usize,
}

impl Engine<'_> {
    /// The value of the expression that `tokens` starts with, and the tokens after it. `None` after an error.
    pub fn evaluate<'t>(&mut self, tokens: Line<'t>) -> Flow<Option<(u64, Line<'t>)>> {
        let mut parser = Parser { engine: self, rest: tokens, depth: 0 };
        match parser.conditional(true) {
            Ok(value) => Ok(Some((value.bits, parser.rest))),
            Err(Fault(flow)) => flow.map(|()| None),
        }
    }
}

/// `is_live` is false in an operand that `&&`, `||` or `?:` does not evaluate.
impl Parser<'_, '_, '_> {
    fn conditional(&mut self, is_live: bool) -> Result<Integer, Fault> {
        let condition = self.binary(1, is_live)?;
        if self.engine.dialect == Dialect::Glsl || !self.accept(TokenKind::Question) {
            return Ok(condition);
        }
        let is_true = condition.bits != 0;
        let first = self.nested(|parser| parser.conditional(is_live && is_true))?;
        self.expect(TokenKind::Colon)?;
        let second = self.nested(|parser| parser.conditional(is_live && !is_true))?;
        let bits = if is_true { first.bits } else { second.bits };
        Ok(Integer { bits, is_unsigned: first.is_unsigned || second.is_unsigned })
    }

    fn binary(&mut self, weakest: u8, is_live: bool) -> Result<Integer, Fault> {
        let mut left = self.unary(is_live)?;
        while precedence(self.rest[0].kind) >= weakest {
            let operator = self.advance();
            let is_right_live = match operator.kind {
                TokenKind::AmpersandAmpersand => is_live && left.bits != 0,
                TokenKind::BarBar => is_live && left.bits == 0,
                _ => is_live,
            };
            let right = self.nested(|parser| parser.binary(precedence(operator.kind) + 1, is_right_live))?;
            left = match apply(operator.kind, left, right) {
                Some(value) => value,
                None if is_live => return Err(Fault(self.engine.error(operator.span, "division by zero"))),
                None => left,
            };
        }
        Ok(left)
    }

    fn unary(&mut self, is_live: bool) -> Result<Integer, Fault> {
        let token = self.advance();
        match token.kind {
            TokenKind::Plus | TokenKind::Minus | TokenKind::Tilde | TokenKind::Bang => {
                let operand = self.nested(|parser| parser.unary(is_live))?;
                Ok(match token.kind {
                    TokenKind::Minus => Integer { bits: operand.bits.wrapping_neg(), ..operand },
                    TokenKind::Tilde => Integer { bits: !operand.bits, ..operand },
                    TokenKind::Bang => (operand.bits == 0).into(),
                    _ => operand,
                })
            }
            TokenKind::LeftParen => {
                let value = self.nested(|parser| parser.conditional(is_live))?;
                self.expect(TokenKind::RightParen).map(|()| value)
            }
            TokenKind::Identifier => self.identifier(token, is_live),
            _ => self.literal(token),
        }
    }

    fn literal(&mut self, token: Token) -> Result<Integer, Fault> {
        let text = self.engine.names.get(token.text);
        let value = match token.kind {
            TokenKind::Number => parse_integer(text),
            TokenKind::Character => parse_character(text).map(|bits| Integer { bits, is_unsigned: false }),
            _ => None,
        };
        value.ok_or_else(|| Fault(self.engine.expected("an integer", token)))
    }

    fn identifier(&mut self, token: Token, is_live: bool) -> Result<Integer, Fault> {
        let is_cpp = self.engine.dialect == Dialect::Cpp;
        match self.engine.names.get(token.text) {
            "true" if is_cpp => Ok(true.into()),
            "__has_include" if is_cpp => {
                self.expect(TokenKind::LeftParen)?;
                let (header, rest) = self.engine.header(self.rest).map_err(stopped)?.ok_or(Fault(Ok(())))?;
                self.rest = rest;
                self.expect(TokenKind::RightParen)?;
                Ok(self.engine.resolve(&header).is_some().into())
            }
            name if is_live && self.engine.is_es() => {
                let text = format!("`{name}` is not defined, and GLSL ES does not take that for 0");
                Err(Fault(self.engine.error(token.span, text)))
            }
            _ => Ok(false.into()),
        }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Result<Integer, Fault>) -> Result<Integer, Fault> {
        if self.depth >= MAX_NESTING {
            let text = format_args!("the expression nests deeper than the limit of {MAX_NESTING}");
            return Err(stopped(self.engine.stop(ErrorKind::Limit, self.rest[0].span, text)));
        }
        self.depth += 1;
        let value = parse(self);
        self.depth -= 1;
        value
    }

    /// Never passes the end of the line.
    fn advance(&mut self) -> Token {
        let token = self.rest[0];
        self.rest = &self.rest[!token.is_end() as usize..];
        token
    }

    fn accept(&mut self, kind: TokenKind) -> bool {
        self.rest[0].kind == kind && self.advance().kind == kind
    }

    fn expect(&mut self, kind: TokenKind) -> Result<(), Fault> {
        if self.accept(kind) {
            return Ok(());
        }
        Err(Fault(self.engine.expected(&format!("`{}`", kind.spelling()), self.rest[0])))
    }
}

fn stopped(stop: Stop) -> Fault {
    Fault(Err(stop))
}

/// Zero for what is no binary operator of `#if`.
fn precedence(kind: TokenKind) -> u8 {
    Binary::of_token(kind).filter(|&operator| operator != Binary::Xor).map_or(0, Binary::precedence)
}

/// `None` for a division by zero.
fn apply(operator: TokenKind, left: Integer, right: Integer) -> Option<Integer> {
    use TokenKind::*;
    let is_shift = matches!(operator, ShiftLeft | ShiftRight);
    let is_unsigned = left.is_unsigned || (right.is_unsigned && !is_shift);
    let [a, b] = [left, right].map(|side| if is_unsigned { side.bits as i128 } else { side.bits as i64 as i128 });
    let value = match operator {
        BarBar => return Some((a != 0 || b != 0).into()),
        AmpersandAmpersand => return Some((a != 0 && b != 0).into()),
        EqualEqual => return Some((a == b).into()),
        BangEqual => return Some((a != b).into()),
        Less => return Some((a < b).into()),
        Greater => return Some((a > b).into()),
        LessEqual => return Some((a <= b).into()),
        GreaterEqual => return Some((a >= b).into()),
        Bar => a | b,
        Caret => a ^ b,
        Ampersand => a & b,
        ShiftLeft => a << right.bits.min(64),
        ShiftRight => a >> right.bits.min(64),
        Plus => a + b,
        Minus => a - b,
        Star => a.wrapping_mul(b),
        Slash => a.checked_div(b)?,
        _ => a.checked_rem(b)?,
    };
    Some(Integer { bits: value as u64, is_unsigned })
}

fn parse_integer(text: &str) -> Option<Integer> {
    let number = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match number.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&number[2..], 16),
        [b'0', b'b' | b'B', ..] => (&number[2..], 2),
        [b'0', ..] => (number, 8),
        _ => (number, 10),
    };
    let bits = u64::from_str_radix(&digits.replace('\'', ""), radix).ok()?;
    Some(Integer { bits, is_unsigned: text[number.len()..].contains(['u', 'U']) || bits > i64::MAX as u64 })
}

fn parse_character(literal: &str) -> Option<u64> {
    let text = &literal[1..literal.len() - 1];
    let byte = match *text.as_bytes() {
        [byte] | [b'\\', byte @ (b'\\' | b'\'' | b'"' | b'?')] => byte,
        [b'\\', b'x', ..] => u8::from_str_radix(&text[2..], 16).ok()?,
        [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&text[1..], 8).ok()?,
        // These escapes are the consecutive codes from 7.
        [b'\\', letter] => 7 + b"abtnvfr".iter().position(|&escape| escape == letter)? as u8,
        _ => return None,
    };
    Some(byte as i8 as u64)
}
