//! Statements. What stands at global scope is read in the same way, and the checker says what may stand where.

use spivot_ir::stack;
use spivot_preprocess::TokenKind as T;

use super::words::{Keyword as K, Word};
use super::{Attribute, If, Loop, MAX_STATEMENT_DEPTH, Parser, Statement, StatementKind, Switch};
use crate::check::Checked;

impl Parser<'_> {
    /// Stops before `end`, or at the end of the input.
    pub(super) fn statements_until(&mut self, end: T) -> Vec<Statement> {
        let mut statements = Vec::with_capacity(if end == T::End { 32 } else { 8 });
        loop {
            if std::mem::take(&mut self.has_new_language) {
                let kind = StatementKind::Language(Box::new(self.language.clone()));
                statements.push(Statement { kind, span: self.token().span });
            }
            if self.is(end) || self.is(T::End) {
                return statements;
            }
            statements.push(self.statement());
        }
    }

    pub(super) fn braced(&mut self) -> Checked<Vec<Statement>> {
        self.expect(T::LeftBrace)?;
        let statements = self.statements_until(T::RightBrace);
        self.expect(T::RightBrace).map(|()| statements)
    }

    pub(super) fn expect_semicolon(&mut self) -> Checked<()> {
        let last = self.tokens[self.position.saturating_sub(1)];
        self.expect(T::Semicolon).inspect_err(|_| self.note(last.span, "the statement could end after this".into()))
    }

    fn statement(&mut self) -> Statement {
        let (start, span) = (self.position, self.token().span);
        self.statement_depth += 1;
        let parsed = if self.statement_depth > MAX_STATEMENT_DEPTH {
            Err(self.too_deep("statements", MAX_STATEMENT_DEPTH))
        } else if let Err(error) = stack::allow(self.statement_depth as usize) {
            Err(self.give_up(error))
        } else {
            self.statement_kind()
        };
        self.statement_depth -= 1;
        let kind = parsed.unwrap_or_else(|_| {
            self.recover(start);
            StatementKind::Faulty
        });
        Statement { kind, span }
    }

    /// The statement that an `if` or a loop governs. Braces around it add no level.
    fn governed(&mut self) -> Checked<Statement> {
        let span = self.token().span;
        if self.is(T::LeftBrace) {
            Ok(Statement { kind: StatementKind::Compound(self.braced()?), span })
        } else {
            Ok(self.statement())
        }
    }

    fn statement_kind(&mut self) -> Checked<StatementKind> {
        let attributes = if self.is(T::LeftBracket) { self.attributes()? } else { Vec::new() };
        match self.word() {
            Some(Word::Keyword(K::If)) => self.if_statement(attributes),
            Some(Word::Keyword(K::Switch)) => self.switch(attributes),
            Some(Word::Keyword(K::For | K::While | K::Do)) => self.loop_statement(attributes),
            None if self.is(T::LeftBrace) && attributes.is_empty() => self.braced().map(StatementKind::Compound),
            _ => self.simple_statement(attributes),
        }
    }

    // Kept out of the frames of the recursion.
    #[inline(never)]
    fn simple_statement(&mut self, attributes: Vec<Attribute>) -> Checked<StatementKind> {
        if self.is_at_declaration() {
            return self.declaration(attributes);
        }
        if let Some(attribute) = attributes.first() {
            self.error(attribute.span, "only a function, a loop, an `if` or a `switch` can have an attribute");
        }
        let kind = match self.word() {
            Some(Word::Keyword(keyword @ (K::Case | K::Default))) => {
                self.take_word();
                let value = if keyword == K::Case { Some(self.expression()?) } else { None };
                return self.expect(T::Colon).map(|()| StatementKind::Case(value));
            }
            Some(Word::Abort(abort)) => {
                self.advance();
                StatementKind::Abort(abort)
            }
            Some(Word::Keyword(keyword @ (K::Break | K::Continue))) => {
                self.advance();
                if keyword == K::Break { StatementKind::Break } else { StatementKind::Continue }
            }
            Some(Word::Keyword(K::Return)) => {
                self.advance();
                StatementKind::Return(if self.is(T::Semicolon) { None } else { Some(self.expression()?) })
            }
            _ if self.is(T::Semicolon) => StatementKind::Empty,
            _ => StatementKind::Expression(self.expression()?),
        };
        self.expect_semicolon().map(|()| kind)
    }

    fn if_statement(&mut self, attributes: Vec<Attribute>) -> Checked<StatementKind> {
        self.advance();
        let (condition, then) = (self.parenthesised()?, self.governed()?);
        let otherwise = if self.eat_keyword(K::Else) { Some(self.governed()?) } else { None };
        Ok(StatementKind::If(Box::new(If { attributes, condition, then, otherwise })))
    }

    fn switch(&mut self, attributes: Vec<Attribute>) -> Checked<StatementKind> {
        self.take_word();
        let (selector, body) = (self.parenthesised()?, self.braced()?);
        Ok(StatementKind::Switch(Box::new(Switch { attributes, selector, body })))
    }

    fn loop_statement(&mut self, attributes: Vec<Attribute>) -> Checked<StatementKind> {
        let mut definition = self.loop_head(attributes)?;
        definition.body = self.governed()?;
        if definition.tests_last {
            if !self.eat_keyword(K::While) {
                return Err(self.unexpected("`while`"));
            }
            let span = self.token().span;
            definition.condition = Some(Statement { kind: StatementKind::Expression(self.parenthesised()?), span });
            self.expect_semicolon()?;
        }
        Ok(StatementKind::Loop(definition))
    }

    #[inline(never)]
    fn loop_head(&mut self, attributes: Vec<Attribute>) -> Checked<Box<Loop>> {
        let (word, span) = (self.word(), self.advance().span);
        let (body, tests_last) = (Statement { kind: StatementKind::Empty, span }, word == Some(Word::Keyword(K::Do)));
        let mut definition = Box::new(Loop { attributes, start: None, condition: None, step: None, body, tests_last });
        if tests_last {
            return Ok(definition);
        }
        self.expect(T::LeftParen)?;
        if word == Some(Word::Keyword(K::While)) {
            definition.condition = Some(self.condition()?);
        } else {
            let span = self.token().span;
            let kind = self.simple_statement(Vec::new())?;
            if !matches!(kind, StatementKind::Empty | StatementKind::Expression(_) | StatementKind::Declaration(_)) {
                return Err(self.error(span, "a `for` starts with a declaration of variables or an expression"));
            }
            definition.start = Some(Statement { kind, span });
            definition.condition = if self.is(T::Semicolon) { None } else { Some(self.condition()?) };
            self.expect(T::Semicolon)?;
            definition.step = if self.is(T::RightParen) { None } else { Some(self.expression()?) };
        }
        self.expect(T::RightParen).map(|()| definition)
    }

    fn condition(&mut self) -> Checked<Statement> {
        let span = self.token().span;
        let kind = if self.is_at_declaration() {
            self.condition_declaration()?
        } else {
            StatementKind::Expression(self.expression()?)
        };
        Ok(Statement { kind, span })
    }
}
