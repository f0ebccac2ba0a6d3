//! Expressions, by precedence climbing.

use spivot_ir::Span;
use spivot_preprocess::{TokenKind as T, unescape};

use super::keywords::Keyword as K;
use super::{Binary, Cast, Expr, ExprKind as E, Measure, Parsed, Parser, TypeKind, TypeSyntax, Unary};

fn chain(first: Expr, rest: Vec<(Binary, Span, Expr)>) -> Expr {
    let Some(&(_, span, _)) = rest.last() else { return first };
    Expr::new(E::Chain(Box::new(first), rest), span)
}

impl Parser<'_> {
    fn note_assigned(&mut self, mut target: &Expr) {
        while let E::Member(whole, _) = &target.kind {
            target = whole;
        }
        if let E::Name(path) = &target.kind {
            self.assigned.extend(path.simple());
        }
    }

    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        let (first, mut rest) = (self.assignment()?, Vec::new());
        while self.is(T::Comma) {
            rest.push((Binary::Comma, self.advance().span, self.assignment()?));
        }
        Ok(chain(first, rest))
    }

    pub(super) fn assignment(&mut self) -> Parsed<Expr> {
        if self.is(T::LeftBrace) {
            return self.braced_list();
        }
        let left = self.conditional()?;
        let operator = Binary::of_assignment(self.token().kind);
        if operator.is_none() && !self.is(T::Equal) {
            return Ok(left);
        }
        self.note_assigned(&left);
        let (span, right) = (self.advance().span, self.nested(Self::assignment)?);
        Ok(Expr::new(E::Assign(operator, Box::new([left, right])), span))
    }

    pub(super) fn conditional(&mut self) -> Parsed<Expr> {
        let condition = self.binary(1)?;
        if !self.is(T::Question) {
            return Ok(condition);
        }
        let (span, chosen) = (self.advance().span, self.with_angles(false, Self::expression)?);
        self.expect(T::Colon)?;
        let other = self.nested(Self::assignment)?;
        Ok(Expr::new(E::Conditional(Box::new([condition, chosen, other])), span))
    }

    fn binary(&mut self, lowest: u8) -> Parsed<Expr> {
        let (first, mut rest) = (self.unary()?, Vec::new());
        loop {
            let kind = self.token().kind;
            let found = Binary::of_token(kind).filter(|operator| operator.precedence() >= lowest);
            let Some(operator) = found.filter(|_| !self.is_in_angles || !matches!(kind, T::Greater | T::ShiftRight))
            else {
                return Ok(chain(first, rest));
            };
            rest.push((operator, self.advance().span, self.nested(|parser| parser.binary(operator.precedence() + 1))?));
        }
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let operator = match self.token().kind {
            T::Plus => Unary::Plus,
            T::Minus => Unary::Minus,
            T::Bang => Unary::Not,
            T::Tilde => Unary::Complement,
            T::PlusPlus => Unary::Prefix(Binary::Add),
            T::MinusMinus => Unary::Prefix(Binary::Subtract),
            T::Ampersand => Unary::AddressOf,
            T::Star => Unary::Dereference,
            T::LeftParen => return self.cast(),
            _ if matches!(self.keyword(), Some(K::Sizeof | K::Alignof)) => return self.size(),
            _ => return self.postfix(),
        };
        let (span, operand) = (self.advance().span, self.nested(Self::unary)?);
        if matches!(operator, Unary::Prefix(_) | Unary::AddressOf) {
            self.note_assigned(&operand);
        }
        Ok(Expr::new(E::Unary(operator, Box::new(operand)), span))
    }

    /// The type in `(T)`, if that is what follows.
    fn parenthesised_type(&mut self) -> Parsed<Option<TypeSyntax>> {
        let start = self.position;
        self.advance();
        let whole_type = |parser: &mut Self| {
            parser.with_angles(false, Self::type_id).and_then(|ty| parser.expect(T::RightParen).map(|()| ty))
        };
        let ty = if self.is_at_type()? { self.attempt(whole_type)? } else { None };
        if ty.is_none() {
            self.position = start;
        }
        Ok(ty)
    }

    fn cast(&mut self) -> Parsed<Expr> {
        let span = self.token().span;
        let Some(ty) = self.parenthesised_type()? else { return self.postfix() };
        let operand = if self.is(T::LeftBrace) { self.braced_list()? } else { self.nested(Self::unary)? };
        Ok(Expr::new(E::Cast(Cast::C, ty, Box::new(operand)), span))
    }

    fn size(&mut self) -> Parsed<Expr> {
        let (keyword, span) = (self.keyword(), self.advance().span);
        let measure = if keyword == Some(K::Alignof) {
            Measure::Alignment
        } else if self.eat(T::Ellipsis) {
            Measure::Pack
        } else {
            Measure::Size
        };
        let operand = match self.is(T::LeftParen).then(|| self.parenthesised_type()).transpose()?.flatten() {
            Some(ty) => Expr::new(E::Type(ty), span),
            None => self.nested(Self::unary)?,
        };
        Ok(Expr::new(E::Size(measure, Box::new(operand)), span))
    }

    /// A run of suffixes is read by a loop, so the tree can be deeper than the parser's recursion.
    fn postfix(&mut self) -> Parsed<Expr> {
        let of_siblings = std::mem::take(&mut self.suffixes);
        let result = self.primary().and_then(|base| self.with_suffixes(base));
        self.suffixes = self.suffixes.max(of_siblings);
        result
    }

    fn with_suffixes(&mut self, mut base: Expr) -> Parsed<Expr> {
        loop {
            let (token, start) = (self.token(), base.span);
            let (kind, span) = match token.kind {
                T::LeftBracket if self.peek(1).kind != T::LeftBracket => {
                    self.advance();
                    let index = self.with_angles(false, Self::expression)?;
                    self.expect(T::RightBracket)?;
                    (E::Index(Box::new([base, index])), token.span)
                }
                T::LeftParen => (E::Call(Box::new(base), self.arguments()?), start),
                T::LeftBrace if matches!(base.kind, E::Name(_) | E::Type(_)) => {
                    (E::Braced(Box::new(base), Box::new(self.braced_list()?)), start)
                }
                T::Dot | T::Arrow => {
                    self.advance();
                    let whole = if token.kind == T::Arrow {
                        Expr::new(E::Unary(Unary::Arrow, Box::new(base)), token.span)
                    } else {
                        base
                    };
                    let member = self.member_name()?;
                    let span = member.span;
                    (E::Member(Box::new(whole), member), span)
                }
                T::PlusPlus | T::MinusMinus => {
                    self.note_assigned(&base);
                    let step = if self.advance().kind == T::PlusPlus { Binary::Add } else { Binary::Subtract };
                    (E::Unary(Unary::Postfix(step), Box::new(base)), token.span)
                }
                _ => return Ok(base),
            };
            base = Expr::new(kind, span);
            self.suffixes += 1;
            self.check_height(self.suffixes)?;
        }
    }

    /// A member is taken for a template only where a call follows, since `a.size < b` is far more common.
    fn member_name(&mut self) -> Parsed<super::Segment> {
        let (start, mut member) = (self.position, self.segment(true)?);
        if member.args.is_some() && !self.is(T::LeftParen) {
            (self.position, self.is_half_taken, member.args) = (start + 1, false, None);
        }
        Ok(member)
    }

    pub(super) fn expansion(&mut self, pattern: Expr) -> Parsed<Expr> {
        let span = pattern.span;
        if self.eat(T::Ellipsis) { Ok(Expr::new(E::Expansion(Box::new(pattern)), span)) } else { Ok(pattern) }
    }

    pub(super) fn arguments(&mut self) -> Parsed<Vec<Expr>> {
        self.advance();
        self.list(T::RightParen, |parser| parser.assignment().and_then(|argument| parser.expansion(argument)))
    }

    fn braced_list(&mut self) -> Parsed<Expr> {
        let span = self.advance().span;
        let item = |parser: &mut Self| {
            if parser.is(T::LeftBracket) && parser.peek(2).kind == T::Ellipsis {
                return parser.range();
            }
            if !parser.eat(T::Dot) {
                return parser.assignment().and_then(|item| parser.expansion(item));
            }
            let member = parser.name()?;
            parser.eat(T::Equal);
            let value = parser.assignment()?;
            Ok(Expr::new(E::Designated(member.text, Box::new(value)), member.span))
        };
        let items = self.list(T::RightBrace, item)?;
        Ok(Expr::new(E::List(items), span))
    }

    fn range(&mut self) -> Parsed<Expr> {
        let (span, first) = (self.advance().span, self.primary()?);
        let last = self.expect(T::Ellipsis).and_then(|()| self.assignment())?;
        let value =
            self.expect(T::RightBracket).and_then(|()| self.expect(T::Equal)).and_then(|()| self.assignment())?;
        Ok(Expr::new(E::Range(Box::new([first, last, value])), span))
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let token = self.token();
        let kind = match (token.kind, self.keyword()) {
            (T::LeftParen, _) => return self.parenthesised(),
            (T::Ellipsis, _) => return Err(self.not_supported("fold expressions")),
            (T::LeftBracket, _) => E::Lambda(self.lambda()?),
            (T::Number, _) => E::Number(self.advance().text),
            (T::Character, _) => E::Character(self.advance().text),
            (T::String, _) => {
                let parts = std::iter::from_fn(|| {
                    self.is(T::String).then(|| self.advance().text).map(|text| unescape(self.names.get(text)))
                });
                E::String(parts.collect())
            }
            (_, Some(keyword @ (K::True | K::False | K::Null | K::This))) => {
                self.advance();
                if keyword == K::Null {
                    E::Null
                } else if keyword == K::This {
                    E::This
                } else {
                    E::Bool(keyword == K::True)
                }
            }
            (_, Some(K::Cast(cast))) => self.named_cast(cast)?,
            (_, Some(K::Fundamental | K::Typename | K::Decltype)) if !self.is_at_path() => {
                let kind = self.simple_type()?.unwrap_or(TypeKind::Auto);
                E::Type(TypeSyntax { kind, qualifiers: Default::default(), span: token.span })
            }
            _ if self.is_at_path() => E::Name(self.path()?),
            _ => return Err(self.unexpected("an expression")),
        };
        Ok(Expr::new(kind, token.span))
    }

    fn named_cast(&mut self, cast: Cast) -> Parsed<E> {
        self.advance();
        self.expect(T::Less)?;
        let ty = self.with_angles(true, Self::type_id)?;
        self.close_angle()?;
        Ok(E::Cast(cast, ty, Box::new(self.parenthesised()?)))
    }

    pub(super) fn parenthesised(&mut self) -> Parsed<Expr> {
        self.expect(T::LeftParen)?;
        let inner = self.with_angles(false, Self::expression)?;
        self.expect(T::RightParen).map(|()| inner)
    }
}
