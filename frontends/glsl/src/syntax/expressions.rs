//! Expressions, by precedence climbing.

use spivot_ir::{Span, stack};
use spivot_preprocess::TokenKind as T;

use super::words::{Keyword, QualifierWord, Word};
use super::{Binary, Expr, ExprId, ExprKind, ExprList, MAX_EXPRESSION_DEPTH, Parser, TypeId, Unary};
use crate::check::Checked;
use crate::check::qualifiers::Flags;
use crate::language::Extension;

/// Tighter than `>`, which ends the arguments of a type.
const TYPE_ARGUMENT_PRECEDENCE: u8 = Binary::Greater.precedence() + 1;

impl Expr {
    fn leaf(kind: ExprKind, span: Span) -> Expr {
        Expr { kind, span, depth: 0, has_assignment: false, has_call: false }
    }
}

impl Parser<'_> {
    fn add(&mut self, kind: ExprKind, span: Span) -> Checked<ExprId> {
        let mut expr = Expr::leaf(kind, span);
        let tree = &self.tree;
        let mut include = |child: ExprId, extra_depth: u16| {
            let child = &tree[child];
            expr.depth = expr.depth.max(child.depth + extra_depth);
            expr.has_assignment |= child.has_assignment;
            expr.has_call |= child.has_call;
        };
        match kind {
            ExprKind::Unary(_, only) | ExprKind::Field(only, _) | ExprKind::Index(only, None) => include(only, 1),
            ExprKind::Binary(_, left, right) => {
                include(left, (!matches!(tree[left].kind, ExprKind::Binary(..))).into());
                include(right, 1);
            }
            ExprKind::Assign(_, first, second) | ExprKind::Index(first, Some(second)) => {
                [first, second].into_iter().for_each(|child| include(child, 1));
            }
            ExprKind::Conditional(first, second, third) => {
                [first, second, third].into_iter().for_each(|child| include(child, 1))
            }
            ExprKind::Call(callee, list) | ExprKind::Cast(callee, list) => {
                tree.list(list).iter().chain([&callee]).for_each(|&child| include(child, 1))
            }
            ExprKind::List(list) => tree.list(list).iter().for_each(|&child| include(child, 1)),
            _ => {}
        }
        match kind {
            ExprKind::Assign(..) | ExprKind::Binary(Binary::Comma, ..) => expr.has_assignment = true,
            ExprKind::Unary(Unary::Prefix(_) | Unary::Postfix(_), _) => expr.has_assignment = true,
            ExprKind::Call(callee, _) => expr.has_call |= matches!(tree[callee].kind, ExprKind::Name(_)),
            _ => {}
        }
        if expr.depth > MAX_EXPRESSION_DEPTH {
            return Err(self.too_deep("expressions", MAX_EXPRESSION_DEPTH.into()));
        }
        stack::allow(expr.depth.into()).map_err(|error| self.give_up(error))?;
        Ok(self.push(expr))
    }

    #[inline]
    fn push(&mut self, expr: Expr) -> ExprId {
        self.tree.expressions.push(expr);
        ExprId(self.tree.expressions.len() as u32 - 1)
    }

    /// Bounds the parser's own recursion. Recovery resets the count after an error.
    pub(super) fn nested<R>(&mut self, parse: impl FnOnce(&mut Self) -> Checked<R>) -> Checked<R> {
        if self.expression_depth >= MAX_EXPRESSION_DEPTH {
            return Err(self.too_deep("expressions", MAX_EXPRESSION_DEPTH.into()));
        }
        stack::check().map_err(|error| self.give_up(error))?;
        self.expression_depth += 1;
        let result = parse(self)?;
        self.expression_depth = self.expression_depth.saturating_sub(1);
        Ok(result)
    }

    pub(super) fn expression(&mut self) -> Checked<ExprId> {
        let mut left = self.assignment()?;
        while self.is(T::Comma) {
            let (span, right) = (self.advance().span, self.assignment()?);
            left = self.add(ExprKind::Binary(Binary::Comma, left, right), span)?;
        }
        Ok(left)
    }

    pub(super) fn assignment(&mut self) -> Checked<ExprId> {
        if let Some(lone) = self.lone_operand() {
            return Ok(lone);
        }
        let left = self.conditional()?;
        let operator = Binary::of_assignment(self.token().kind);
        if operator.is_none() && !self.is(T::Equal) {
            return Ok(left);
        }
        let (span, right) = (self.advance().span, self.nested(Self::assignment)?);
        self.add(ExprKind::Assign(operator, left, right), span)
    }

    /// A name or a number that is a whole expression, as most arguments are. It need not descend through every level.
    #[inline]
    pub(super) fn lone_operand(&mut self) -> Option<ExprId> {
        let token = self.token();
        let kind = match (token.kind, self.tokens.get(self.position + 1)?.kind) {
            (T::Number, T::Comma | T::RightParen | T::Semicolon) => ExprKind::Number(token.text),
            (T::Identifier, T::Comma | T::RightParen | T::Semicolon) if self.word() == Some(Word::Identifier) => {
                ExprKind::Name(token.text)
            }
            _ => return None,
        };
        self.position += 1;
        Some(self.push(Expr::leaf(kind, token.span)))
    }

    pub(super) fn conditional(&mut self) -> Checked<ExprId> {
        let condition = self.binary(1)?;
        if !self.is(T::Question) {
            return Ok(condition);
        }
        let (span, chosen) = (self.advance().span, self.nested(Self::expression)?);
        self.expect(T::Colon)?;
        let other = self.nested(Self::assignment)?;
        self.add(ExprKind::Conditional(condition, chosen, other), span)
    }

    fn binary(&mut self, lowest: u8) -> Checked<ExprId> {
        let mut left = self.unary()?;
        loop {
            let found = Binary::of_token(self.token().kind).filter(|operator| operator.precedence() >= lowest);
            let Some(operator) = found else { return Ok(left) };
            let (span, right) = (self.advance().span, self.nested(|parser| parser.binary(operator.precedence() + 1))?);
            left = self.add(ExprKind::Binary(operator, left, right), span)?;
        }
    }

    fn unary(&mut self) -> Checked<ExprId> {
        let operator = match self.token().kind {
            T::Plus => Unary::Plus,
            T::Minus => Unary::Minus,
            T::Bang => Unary::Not,
            T::Tilde => Unary::Complement,
            T::PlusPlus => Unary::Prefix(Binary::Add),
            T::MinusMinus => Unary::Prefix(Binary::Subtract),
            T::Ampersand => Unary::AddressOf,
            T::Star => Unary::Dereference,
            T::LeftParen if self.is_at_cast() => return self.cast(),
            _ => return self.postfix(),
        };
        let (span, operand) = (self.advance().span, self.nested(Self::unary)?);
        self.add(ExprKind::Unary(operator, operand), span)
    }

    fn is_at_cast(&mut self) -> bool {
        self.language.has(Extension::NV_explicit_typecast)
            && self.peek(2).kind == T::RightParen
            && match self.word_of(self.peek(1)) {
                Some(Word::Type(_)) => true,
                // No operand can follow a variable.
                Some(Word::Identifier) => matches!(self.peek(3).kind, T::Identifier | T::Number | T::LeftParen),
                _ => false,
            }
    }

    /// `(float) x` is `float(x)`.
    fn cast(&mut self) -> Checked<ExprId> {
        let (span, ty) = (self.advance().span, self.primary()?);
        self.advance();
        let (start, operand) = (self.pending.len(), self.nested(Self::unary)?);
        self.pending.push(operand);
        let args = self.end_list(start);
        self.add(ExprKind::Cast(ty, args), span)
    }

    #[inline(always)]
    fn postfix(&mut self) -> Checked<ExprId> {
        let mut base = self.primary()?;
        loop {
            let token = self.token();
            let (kind, span) = match token.kind {
                T::LeftBracket => (ExprKind::Index(base, self.bracketed(Self::expression)?), token.span),
                T::LeftParen => (ExprKind::Call(base, self.arguments()?), self.tree[base].span),
                T::Dot | T::Arrow => {
                    self.advance();
                    if token.kind == T::Arrow {
                        base = self.add(ExprKind::Unary(Unary::Dereference, base), token.span)?;
                    }
                    let name = self.identifier()?;
                    (ExprKind::Field(base, name.text), name.span)
                }
                T::PlusPlus => (ExprKind::Unary(Unary::Postfix(Binary::Add), base), self.advance().span),
                T::MinusMinus => (ExprKind::Unary(Unary::Postfix(Binary::Subtract), base), self.advance().span),
                _ => return Ok(base),
            };
            base = self.add(kind, span)?;
        }
    }

    /// `[]` or `[inner]`.
    pub(super) fn bracketed(&mut self, inner: fn(&mut Self) -> Checked<ExprId>) -> Checked<Option<ExprId>> {
        self.advance();
        let index = if self.is(T::RightBracket) { None } else { Some(self.nested(inner)?) };
        self.expect(T::RightBracket).map(|()| index)
    }

    /// `(a, b)`, `()` or `(void)`.
    pub(super) fn arguments(&mut self) -> Checked<ExprList> {
        self.advance();
        if self.is_at_void_list() {
            self.advance();
        }
        if self.eat(T::RightParen) { Ok(ExprList::default()) } else { self.list(T::RightParen, Self::assignment) }
    }

    pub(super) fn is_at_void_list(&mut self) -> bool {
        self.peek(1).kind == T::RightParen && self.word() == Some(Word::Type(crate::ty::Ty::Void))
    }

    /// The part of `<float, 4>` after the `<`.
    pub(super) fn type_arguments(&mut self) -> Checked<ExprList> {
        self.list(T::Greater, |parser| parser.binary(TYPE_ARGUMENT_PRECEDENCE))
    }

    /// One or more items with commas between them, and then `end`.
    pub(super) fn list(&mut self, end: T, item: fn(&mut Self) -> Checked<ExprId>) -> Checked<ExprList> {
        let start = self.pending.len();
        loop {
            let next = self.nested(item)?;
            self.pending.push(next);
            if !self.eat(T::Comma) || end == T::RightBrace && self.is(end) {
                self.expect(end)?;
                return Ok(self.end_list(start));
            }
        }
    }

    fn end_list(&mut self, start: usize) -> ExprList {
        let start = start.min(self.pending.len());
        let list = ExprList { start: self.tree.lists.len() as u32, len: (self.pending.len() - start) as u32 };
        self.tree.lists.extend(self.pending.drain(start..));
        list
    }

    pub(super) fn initializer(&mut self) -> Checked<ExprId> {
        if !self.is(T::LeftBrace) {
            return self.assignment();
        }
        let span = self.advance().span;
        let list =
            if self.eat(T::RightBrace) { ExprList::default() } else { self.list(T::RightBrace, Self::initializer)? };
        self.add(ExprKind::List(list), span)
    }

    #[inline(always)]
    fn primary(&mut self) -> Checked<ExprId> {
        let token = self.token();
        let kind = match (token.kind, self.word()) {
            (_, Some(Word::Identifier)) => ExprKind::Name(token.text),
            (T::Number, _) => ExprKind::Number(token.text),
            (T::String, _) => ExprKind::String(token.text),
            (_, Some(Word::Keyword(Keyword::True))) => ExprKind::Bool(true),
            (_, Some(Word::Keyword(Keyword::False))) => ExprKind::Bool(false),
            (_, Some(Word::Keyword(Keyword::Null))) => ExprKind::Null,
            (_, Some(Word::Type(ty))) => {
                self.take_word();
                return Ok(self.push(Expr::leaf(ExprKind::BuiltInType(ty), token.span)));
            }
            (_, Some(Word::Generic(_) | Word::Intrinsic(_))) => return self.type_expression(),
            (_, Some(Word::Qualifier(QualifierWord::Flag(Flags::NON_UNIFORM)))) => {
                self.advance();
                let operand = self.parenthesised()?;
                return self.add(ExprKind::Unary(Unary::NonUniform, operand), token.span);
            }
            (T::LeftParen, _) => return self.parenthesised(),
            _ => return Err(self.unexpected("an expression")),
        };
        self.advance();
        Ok(self.push(Expr::leaf(kind, token.span)))
    }

    #[inline(never)]
    fn type_expression(&mut self) -> Checked<ExprId> {
        let syntax = self.type_syntax()?;
        let (id, span) = (TypeId(self.tree.types.len() as u32), syntax.span);
        self.tree.types.push(syntax);
        self.add(ExprKind::Type(id), span)
    }

    pub(super) fn parenthesised(&mut self) -> Checked<ExprId> {
        self.expect(T::LeftParen)?;
        let inner = self.nested(Self::expression)?;
        self.expect(T::RightParen).map(|()| inner)
    }
}
