//! Names with their qualifications and template arguments, and the look ahead that tells a type from an expression.

use spivot_preprocess::{Name, TokenKind as T};

use super::keywords::Keyword as K;
use super::{Expr, ExprKind, Kind, Parsed, Parser, Path, Root, Segment};

impl Parser<'_> {
    pub(super) fn is_at_path(&mut self) -> bool {
        self.is_at_name() || self.is(T::ColonColon) || self.keyword() == Some(K::Operator) || self.is_at_decltype_path()
    }

    fn is_at_decltype_path(&mut self) -> bool {
        let start = self.position;
        if !self.eat_keyword(K::Decltype) {
            return false;
        }
        let is_path = self.skip_parenthesised().is_ok() && self.is(T::ColonColon);
        self.position = start;
        is_path
    }

    pub(super) fn path(&mut self) -> Parsed<Path> {
        if let Some((_, path, end)) = self.peeked.take().filter(|peeked| peeked.0 == self.position) {
            (self.position, self.is_half_taken) = end;
            return Ok(path);
        }
        let typed =
            if self.eat_keyword(K::Decltype) { Some(Root::Decltype(Box::new(self.parenthesised()?))) } else { None };
        let (root, mut segments) = (self.eat(T::ColonColon).then(|| typed.unwrap_or(Root::Global)), Vec::new());
        loop {
            segments.push(self.segment(root.is_some() || !segments.is_empty())?);
            if !self.is(T::ColonColon) || self.peek(1).kind != T::Identifier {
                return Ok(Path { root, segments });
            }
            self.advance();
        }
    }

    pub(super) fn segment(&mut self, is_member: bool) -> Parsed<Segment> {
        let (is_marked, span) = (is_member && self.eat_keyword(K::Template), self.token().span);
        let name = match self.keyword() {
            Some(K::Operator) => self.operator_name()?,
            // `simd::float`, or an enumerator such as `address_space::device`.
            Some(K::Fundamental | K::Space(_)) if is_member => self.advance().text,
            _ => self.name()?.text,
        };
        let may_have_args = self.is(T::Less) && (is_marked || self.kind_of(name, is_member).contains(Kind::TEMPLATE));
        let args = if may_have_args { self.attempt(Self::template_arguments)? } else { None };
        Ok(Segment { name, args, span })
    }

    /// A conversion function's type is left for the declaration to read.
    fn operator_name(&mut self) -> Parsed<Name> {
        self.advance();
        let spelling = match self.token().kind {
            T::Identifier => "",
            T::LeftParen => self.expect(T::LeftParen).and_then(|()| self.expect(T::RightParen)).map(|()| "()")?,
            T::LeftBracket => self.expect(T::LeftBracket).and_then(|()| self.expect(T::RightBracket)).map(|()| "[]")?,
            _ => self.advance().kind.spelling(),
        };
        Ok(self.names.intern(&format!("operator{spelling}")))
    }

    fn template_arguments(&mut self) -> Parsed<Vec<Expr>> {
        self.advance();
        self.list(T::Greater, |parser| parser.type_or_expression().and_then(|argument| parser.expansion(argument)))
    }

    /// A name alone stays a name, and the checker finds out what it is.
    pub(super) fn type_or_expression(&mut self) -> Parsed<Expr> {
        let ends = |kind| matches!(kind, T::Comma | T::Greater | T::ShiftRight | T::RightParen | T::Ellipsis);
        let is_name_alone = self.is_at_path() && ends(self.peek_path()?.1);
        if !is_name_alone && self.is_at_type()? {
            let whole_type = |parser: &mut Self| {
                let ty = parser.type_id()?;
                if ends(parser.token().kind) { Ok(ty) } else { Err(parser.unexpected("the end of a type")) }
            };
            if let Some(ty) = self.attempt(whole_type)? {
                let span = ty.span;
                return Ok(Expr::new(ExprKind::Type(ty), span));
            }
        }
        self.conditional()
    }

    /// Whether the path here names a type, the kind of the token after it, and how far ahead that is.
    fn peek_path(&mut self) -> Parsed<(bool, T, usize)> {
        let (start, path) = (self.position, self.path()?);
        let is_member = path.root.is_some() || path.segments.len() > 1;
        let seen =
            (self.kind_of(path.last().name, is_member).contains(Kind::TYPE), self.token().kind, self.position - start);
        self.peeked = Some((start, path, (self.position, self.is_half_taken)));
        (self.position, self.is_half_taken) = (start, false);
        Ok(seen)
    }

    pub(super) fn is_at_type(&mut self) -> Parsed<bool> {
        Ok(match self.keyword() {
            Some(K::Fundamental | K::Space(_) | K::Const | K::Volatile | K::Auto | K::Typename) => true,
            Some(K::Decltype) if !self.is_at_path() => true,
            Some(K::Struct | K::Union | K::Enum) => true,
            _ => self.is_at_coherence() || self.is_at_path() && self.peek_path()?.0,
        })
    }

    /// `coherent(device)`, or `coherent device`.
    pub(super) fn is_at_coherence(&mut self) -> bool {
        let ahead = if self.peek(1).kind == T::LeftParen { 2 } else { 1 };
        self.is(T::Identifier)
            && self.names.get(self.token().text) == "coherent"
            && matches!(self.keyword_of(self.peek(ahead)), Some(K::Space(_)))
    }

    /// Whether a declaration starts here, as against an expression.
    pub(super) fn is_at_declaration(&mut self) -> Parsed<bool> {
        match self.keyword() {
            Some(K::Fundamental) => return Ok(!self.is_at_arguments(1)),
            Some(
                K::Specifier(_)
                | K::Stage
                | K::Alignas
                | K::Attribute
                | K::Using
                | K::StaticAssert
                | K::Namespace
                | K::Template,
            ) => return Ok(true),
            Some(K::Decltype) if self.is_at_path() => {}
            Some(_) => return self.is_at_type(),
            None if self.is_at_coherence() => return Ok(true),
            None if !self.is_at_path() => return Ok(false),
            None => {}
        }
        let (is_type, next, ahead) = self.peek_path()?;
        Ok(next == T::Identifier || is_type && !self.is_at_arguments(ahead) && next != T::Dot)
    }

    /// Whether what is `ahead`, after a type, makes a value of it: not `(&name)[N]`.
    fn is_at_arguments(&self, ahead: usize) -> bool {
        self.peek(ahead).kind == T::LeftBrace
            || self.peek(ahead).kind == T::LeftParen && !self.is_at_inner_declarator(ahead)
    }

    pub(super) fn is_at_inner_declarator(&self, ahead: usize) -> bool {
        let after =
            |kinds: &[T]| kinds.iter().enumerate().all(|(index, &kind)| self.peek(ahead + 2 + index).kind == kind);
        let has_suffix = |length: usize| matches!(self.peek(ahead + 2 + length).kind, T::LeftBracket | T::LeftParen);
        matches!(self.peek(ahead + 1).kind, T::Ampersand | T::Star)
            && (after(&[T::Identifier, T::RightParen]) && has_suffix(2) || after(&[T::RightParen]) && has_suffix(1))
    }
}
