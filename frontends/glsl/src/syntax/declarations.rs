//! Qualifiers, types, and the declarations of variables, blocks and functions.

use smallvec::{SmallVec, smallvec};
use spivot_preprocess::{Name, Token, TokenKind as T};

use super::words::{Keyword, QualifierWord, Word};
use super::{
    Attribute, BlockSyntax, Declaration, Declarator, FunctionSyntax, IntrinsicKind, Parameter, Parser, Qualifier,
    QualifierKind, Sizes, StatementKind, StructSyntax, TypeKind, TypeSyntax,
};
use crate::check::Checked;
use crate::check::qualifiers::{Flags, Storage};
use crate::language::{Extension as E, Gate};

impl Parser<'_> {
    pub(super) fn is_at_declaration(&mut self) -> bool {
        match self.word() {
            Some(Word::Qualifier(QualifierWord::Flag(Flags::NON_UNIFORM))) => self.peek(1).kind != T::LeftParen,
            Some(Word::Qualifier(_) | Word::Keyword(Keyword::Layout | Keyword::Struct | Keyword::Precision)) => true,
            Some(Word::Intrinsic(_)) => true,
            Some(Word::Type(_) | Word::Generic(_)) => self.after_type() != T::LeftParen,
            Some(Word::Identifier) => self.after_type_name(1) == T::Identifier,
            _ => false,
        }
    }

    /// The token after a built-in type with its arguments and sizes.
    fn after_type(&self) -> T {
        if self.peek(1).kind != T::Less {
            return self.after_type_name(1);
        }
        let ends = |&ahead: &usize| matches!(self.peek(ahead).kind, T::Greater | T::Semicolon | T::End);
        self.after_type_name((2..).find(ends).unwrap_or(0) + 1)
    }

    /// The token after any brackets that start `ahead` from here.
    fn after_type_name(&self, mut ahead: usize) -> T {
        let mut depth = 0u32;
        loop {
            match self.peek(ahead).kind {
                T::LeftBracket => depth += 1,
                T::RightBracket if depth > 0 => depth -= 1,
                kind if depth == 0 || matches!(kind, T::Semicolon | T::End) => return kind,
                _ => {}
            }
            ahead += 1;
        }
    }

    /// Everything that starts with a qualifier or a type, with its semicolon or body.
    pub(super) fn declaration(&mut self, attributes: Vec<Attribute>) -> Checked<StatementKind> {
        if self.eat_keyword(Keyword::Precision) {
            return self.precision_statement();
        }
        let mut qualifiers = self.qualifiers()?;
        if !qualifiers.is_empty() {
            let is_name = self.word() == Some(Word::Identifier);
            match self.peek(1).kind {
                _ if self.eat(T::Semicolon) => return Ok(StatementKind::Qualify(qualifiers, Vec::new())),
                _ if self.is_at_block() => return self.block(qualifiers),
                T::Semicolon | T::Comma if is_name => return self.qualified_names(qualifiers),
                _ => {}
            }
        }
        let ty = self.declared_type(&mut qualifiers)?;
        if self.peek(1).kind == T::LeftParen && !self.is(T::Semicolon) {
            return self.function(attributes, qualifiers, ty);
        }
        if let Some(attribute) = attributes.first() {
            self.error(attribute.span, "a variable cannot have an attribute");
        }
        let declarators = if self.is(T::Semicolon) { SmallVec::new() } else { self.declarators()? };
        self.expect_semicolon()?;
        Ok(StatementKind::Declaration(Box::new(Declaration { qualifiers, ty, declarators })))
    }

    /// The variable that a loop's condition declares.
    pub(super) fn condition_declaration(&mut self) -> Checked<StatementKind> {
        let mut qualifiers = self.qualifiers()?;
        let (ty, name) = (self.declared_type(&mut qualifiers)?, self.identifier()?);
        self.expect(T::Equal)?;
        let declarator = Declarator {
            name: name.text,
            sizes: Sizes::new(),
            initializer: Some(self.initializer()?),
            span: name.span,
        };
        Ok(StatementKind::Declaration(Box::new(Declaration { qualifiers, ty, declarators: smallvec![declarator] })))
    }

    fn precision_statement(&mut self) -> Checked<StatementKind> {
        let Some(Word::Qualifier(word @ QualifierWord::Precision(_))) = self.word() else {
            return Err(self.unexpected("`lowp`, `mediump` or `highp`"));
        };
        self.advance();
        let ty = self.type_syntax()?;
        self.expect_semicolon().map(|()| StatementKind::Precision(word, Box::new(ty)))
    }

    fn qualified_names(&mut self, qualifiers: Vec<Qualifier>) -> Checked<StatementKind> {
        let mut names = Vec::new();
        loop {
            let name = self.identifier()?;
            names.push((name.text, name.span));
            if !self.eat(T::Comma) {
                return self.expect_semicolon().map(|()| StatementKind::Qualify(qualifiers, names));
            }
        }
    }

    fn qualifiers(&mut self) -> Checked<Vec<Qualifier>> {
        let mut qualifiers = Vec::new();
        loop {
            match self.word() {
                Some(Word::Qualifier(word)) => {
                    let Token { text, span, .. } = self.take_word();
                    qualifiers.push(Qualifier { kind: QualifierKind::Word(word, text), span });
                }
                Some(Word::Keyword(Keyword::Layout)) => self.layout(&mut qualifiers)?,
                Some(Word::Intrinsic(kind)) if kind != IntrinsicKind::Type => {
                    let span = self.token().span;
                    qualifiers.push(Qualifier { kind: QualifierKind::Intrinsic(self.intrinsic(kind)?), span });
                }
                _ => return Ok(qualifiers),
            }
        }
    }

    fn layout(&mut self, qualifiers: &mut Vec<Qualifier>) -> Checked<()> {
        self.advance();
        self.expect(T::LeftParen)?;
        loop {
            // A keyword will do, as in `layout(shared)`.
            if !self.is(T::Identifier) {
                return Err(self.unexpected("the name of a layout qualifier"));
            }
            let name = self.advance();
            let value = match self.eat(T::Equal) {
                true => Some(self.lone_operand().map_or_else(|| self.conditional(), Ok)?),
                false => None,
            };
            qualifiers.push(Qualifier { kind: QualifierKind::Layout(name.text, value), span: name.span });
            if !self.eat(T::Comma) {
                return self.expect(T::RightParen);
            }
        }
    }

    /// A type after its qualifiers. A pointer takes those that speak of what it points to.
    fn declared_type(&mut self, qualifiers: &mut Vec<Qualifier>) -> Checked<TypeSyntax> {
        let pointee = self.type_syntax()?;
        if !self.is(T::Star) {
            return Ok(pointee);
        }
        let span = self.advance().span;
        let gate = Gate::any(&[E::SPIVOT_variable_pointers]);
        if !self.language.allows(gate) {
            let missing = self.language.missing(gate);
            return Err(self.error(span, format_args!("a pointer type {missing}")));
        }
        let is_space = |qualifier: &Qualifier| {
            matches!(qualifier.kind, QualifierKind::Word(QualifierWord::Storage(Storage::Buffer | Storage::Shared), _))
        };
        let Some(space) = qualifiers.iter().rposition(is_space) else {
            return Err(self.error(span, "a pointer must say what it points into: `buffer T*` or `shared T*`"));
        };
        let mut own = vec![qualifiers.remove(space)];
        own.extend(qualifiers.extract_if(.., |qualifier| {
            matches!(qualifier.kind, QualifierKind::Layout(..) | QualifierKind::Word(QualifierWord::Memory(_), _))
        }));
        Ok(TypeSyntax { kind: TypeKind::Pointer(own, Box::new(pointee)), sizes: self.sizes()?, span })
    }

    pub(super) fn type_syntax(&mut self) -> Checked<TypeSyntax> {
        let span = self.token().span;
        let kind = match self.word() {
            Some(Word::Type(ty)) => {
                self.take_word();
                TypeKind::BuiltIn(ty)
            }
            Some(Word::Generic(kind)) => {
                let name = self.advance().text;
                self.tree.generic_names.insert(name);
                TypeKind::Generic(kind, if self.eat(T::Less) { self.type_arguments()? } else { Default::default() })
            }
            Some(Word::Intrinsic(kind @ IntrinsicKind::Type)) => TypeKind::Intrinsic(self.intrinsic(kind)?),
            Some(Word::Identifier) => TypeKind::Named(self.advance().text),
            Some(Word::Keyword(Keyword::Struct)) => {
                self.advance();
                let name = if self.is(T::LeftBrace) { Name::EMPTY } else { self.identifier()?.text };
                TypeKind::Struct(Box::new(StructSyntax { name, members: self.nested(Self::members)? }))
            }
            _ => return Err(self.unexpected("a type")),
        };
        Ok(TypeSyntax { kind, sizes: self.sizes()?, span })
    }

    #[inline]
    fn sizes(&mut self) -> Checked<Sizes> {
        if self.is(T::LeftBracket) { self.stated_sizes() } else { Ok(Sizes::new()) }
    }

    fn stated_sizes(&mut self) -> Checked<Sizes> {
        let mut sizes = Sizes::new();
        while self.is(T::LeftBracket) && self.peek(1).kind != T::LeftBracket {
            sizes.push(self.bracketed(Self::conditional)?);
        }
        Ok(sizes)
    }

    fn members(&mut self) -> Checked<Vec<Declaration>> {
        self.expect(T::LeftBrace)?;
        let mut members = Vec::new();
        loop {
            let mut qualifiers = self.qualifiers()?;
            let is_block = !qualifiers.is_empty() && self.is_at_block();
            let ty = if is_block { self.nested(Self::member_block)? } else { self.declared_type(&mut qualifiers)? };
            let declarators = self.declarators()?;
            if let Some(initialised) = declarators.iter().find(|declarator| declarator.initializer.is_some()) {
                self.error(initialised.span, "a member cannot have an initialiser");
            }
            self.expect_semicolon()?;
            members.push(Declaration { qualifiers, ty, declarators });
            if self.eat(T::RightBrace) {
                return Ok(members);
            }
        }
    }

    #[inline(always)]
    fn declarators(&mut self) -> Checked<SmallVec<[Declarator; 1]>> {
        let mut declarators = SmallVec::new();
        loop {
            let mut declarator = self.declarator()?;
            if self.eat(T::Equal) {
                declarator.initializer = Some(self.initializer()?);
            }
            declarators.push(declarator);
            if !self.eat(T::Comma) {
                return Ok(declarators);
            }
        }
    }

    #[inline(always)]
    fn declarator(&mut self) -> Checked<Declarator> {
        let name = self.identifier()?;
        Ok(Declarator { name: name.text, sizes: self.sizes()?, initializer: None, span: name.span })
    }

    /// After qualifiers. Only what has to do with heaps may lack a name.
    fn is_at_block(&mut self) -> bool {
        self.is(T::LeftBrace) || self.peek(1).kind == T::LeftBrace && self.word() == Some(Word::Identifier)
    }

    /// The name and the members.
    fn bare_block(&mut self) -> Checked<BlockSyntax> {
        let span = self.token().span;
        let name = if self.is(T::LeftBrace) { Name::EMPTY } else { self.advance().text };
        Ok(BlockSyntax { qualifiers: Vec::new(), name, members: self.members()?, instance: None, span })
    }

    fn member_block(&mut self) -> Checked<TypeSyntax> {
        let block = self.bare_block()?;
        Ok(TypeSyntax { span: block.span, kind: TypeKind::Block(Box::new(block)), sizes: Sizes::new() })
    }

    fn block(&mut self, qualifiers: Vec<Qualifier>) -> Checked<StatementKind> {
        let bare = self.bare_block()?;
        let instance = if self.is(T::Identifier) { Some(self.declarator()?) } else { None };
        self.expect_semicolon()?;
        Ok(StatementKind::Block(Box::new(BlockSyntax { qualifiers, instance, ..bare })))
    }

    fn function(
        &mut self,
        mut attributes: Vec<Attribute>,
        qualifiers: Vec<Qualifier>,
        result: TypeSyntax,
    ) -> Checked<StatementKind> {
        let name = self.identifier()?;
        self.advance();
        if self.is_at_void_list() {
            self.advance();
        }
        let mut parameters = Vec::new();
        while !self.eat(T::RightParen) {
            if !parameters.is_empty() {
                self.expect(T::Comma)?;
            }
            parameters.push(self.parameter()?);
        }
        attributes.extend(self.attributes()?);
        let body = if self.is(T::LeftBrace) { Some(self.braced()?) } else { self.expect_semicolon().map(|()| None)? };
        let function =
            FunctionSyntax { attributes, qualifiers, result, name: name.text, parameters, body, span: name.span };
        Ok(StatementKind::Function(Box::new(function)))
    }

    fn parameter(&mut self) -> Checked<Parameter> {
        let mut qualifiers = self.qualifiers()?;
        let ty = self.declared_type(&mut qualifiers)?;
        let unnamed = Declarator { name: Name::EMPTY, sizes: Sizes::new(), initializer: None, span: ty.span };
        let declarator = if self.is(T::Identifier) { self.declarator()? } else { unnamed };
        Ok(Parameter { qualifiers, ty, declarator })
    }

    /// Any number of `[[name, name(arguments)]]`.
    pub(super) fn attributes(&mut self) -> Checked<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.is(T::LeftBracket) && self.peek(1).kind == T::LeftBracket {
            self.advance();
            self.advance();
            loop {
                // A reserved word will do, as in `[[inline]]`.
                let name = if self.is(T::Identifier) { self.advance() } else { self.identifier()? };
                let args = if self.is(T::LeftParen) { self.arguments()? } else { Default::default() };
                attributes.push(Attribute { name: name.text, args, span: name.span });
                if !self.eat(T::Comma) {
                    break;
                }
            }
            self.expect(T::RightBracket)?;
            self.expect(T::RightBracket)?;
        }
        Ok(attributes)
    }
}
