//! Statements.

use spivot_preprocess::TokenKind as T;

use super::keywords::Keyword as K;
use super::{Expr, ExprKind, If, Level, Loop, Parsed, Parser, Path, RangeFor, Statement, StatementKind as S};

impl Parser<'_> {
    pub(super) fn braced(&mut self) -> Parsed<Vec<Statement>> {
        self.expect(T::LeftBrace)?;
        self.scoped(Level::Block, |parser| {
            let mut statements = Vec::new();
            while !parser.eat(T::RightBrace) {
                statements.push(parser.statement()?);
            }
            Ok(statements)
        })
    }

    fn statement(&mut self) -> Parsed<Statement> {
        // Those of a statement are hints.
        if self.is(T::LeftBracket) && self.peek(1).kind == T::LeftBracket {
            self.attributes(&mut Vec::new())?;
        }
        let span = self.token().span;
        let kind = match self.keyword() {
            None if self.is(T::LeftBrace) => S::Compound(self.braced()?),
            Some(K::If) => self.scoped(Level::Block, Self::if_statement)?,
            Some(K::For) => self.scoped(Level::Block, Self::for_statement)?,
            Some(keyword @ (K::While | K::Do)) => self.nested(|parser| parser.while_statement(keyword == K::Do))?,
            Some(K::Switch) => {
                self.advance();
                S::Switch(self.plain_condition()?, self.braced()?)
            }
            _ => return self.simple_statement(),
        };
        Ok(Statement { kind, span })
    }

    /// The statement that an `if` or a loop governs. Braces around it add no level.
    fn governed(&mut self) -> Parsed<Statement> {
        self.depth -= 1;
        let statement =
            if self.is(T::LeftBrace) { self.statement() } else { self.scoped(Level::Block, Self::statement) }?;
        self.depth += 1;
        Ok(statement)
    }

    #[inline(never)]
    fn simple_statement(&mut self) -> Parsed<Statement> {
        let span = self.token().span;
        let kind = match self.keyword() {
            Some(keyword @ (K::Case | K::Default)) => {
                self.advance();
                let value = if keyword == K::Case { Some(self.conditional()?) } else { None };
                return self.expect(T::Colon).map(|()| Statement { kind: S::Case(value), span });
            }
            _ if self.eat_keyword(K::Break) => S::Break,
            _ if self.eat_keyword(K::Continue) => S::Continue,
            _ if self.eat_keyword(K::Return) => {
                S::Return(if self.is(T::Semicolon) { None } else { Some(self.expression()?) })
            }
            _ if self.is(T::Semicolon) => S::Sequence(Vec::new()),
            _ if self.is_at_declaration()? => return self.declaration(),
            _ => S::Expression(self.expression()?),
        };
        self.expect(T::Semicolon).map(|()| Statement { kind, span })
    }

    fn if_statement(&mut self) -> Parsed<S> {
        self.advance();
        let is_constexpr = self.eat_keyword(K::Specifier(super::Specifiers::CONSTEXPR));
        self.expect(T::LeftParen)?;
        let (start, condition) = self.if_head()?;
        self.expect(T::RightParen)?;
        let then = self.governed()?;
        let otherwise = if self.eat_keyword(K::Else) { Some(self.governed()?) } else { None };
        Ok(S::If(Box::new(If { start, is_constexpr, condition, then, otherwise })))
    }

    /// `condition`, `start; condition`, or the declaration of the condition.
    #[inline(never)]
    fn if_head(&mut self) -> Parsed<(Option<Statement>, Expr)> {
        if !self.is_at_declaration()? {
            return Ok((None, self.expression()?));
        }
        if let Some(start) = self.attempt(Self::declaration)? {
            return Ok((Some(start), self.expression()?));
        }
        let variable = self.parameter()?;
        let span = variable.span;
        let condition = Expr::new(ExprKind::Name(Path::plain(variable.name, span)), span);
        Ok((Some(Statement { kind: S::Variable(Box::new(variable)), span }), condition))
    }

    /// That of a `while` or a `switch`.
    fn plain_condition(&mut self) -> Parsed<Expr> {
        if self.is(T::LeftParen)
            && [1, 2].map(|ahead| self.peek(ahead).kind) == [T::Identifier; 2]
            && self.peek(3).kind == T::Equal
        {
            return Err(self.not_supported("declarations in the condition of a `while` or a `switch`"));
        }
        self.parenthesised()
    }

    fn while_statement(&mut self, tests_last: bool) -> Parsed<S> {
        self.advance();
        let first = if tests_last { None } else { Some(self.plain_condition()?) };
        let body = self.governed()?;
        let condition = match first {
            Some(condition) => condition,
            None if self.eat_keyword(K::While) => {
                self.parenthesised().and_then(|condition| self.expect(T::Semicolon).map(|()| condition))?
            }
            None => return Err(self.unexpected("`while`")),
        };
        Ok(S::Loop(Box::new(Loop { start: None, condition: Some(condition), step: None, body, tests_last })))
    }

    fn for_statement(&mut self) -> Parsed<S> {
        self.advance();
        self.expect(T::LeftParen)?;
        let range_variable =
            |parser: &mut Self| parser.parameter().and_then(|variable| parser.expect(T::Colon).map(|()| variable));
        if self.is_at_declaration()?
            && let Some(variable) = self.attempt(range_variable)?
        {
            let range = self.expression()?;
            self.expect(T::RightParen)?;
            return Ok(S::RangeFor(Box::new(RangeFor { variable, range, body: self.governed()? })));
        }
        let start = Some(self.simple_statement()?);
        let condition = if self.is(T::Semicolon) { None } else { Some(self.expression()?) };
        self.expect(T::Semicolon)?;
        let step = if self.is(T::RightParen) { None } else { Some(self.expression()?) };
        self.expect(T::RightParen)?;
        Ok(S::Loop(Box::new(Loop { start, condition, step, body: self.governed()?, tests_last: false })))
    }
}
