//! The two halves of a declaration: its specifiers, and the declarators that add pointers, arrays and names.

use std::rc::Rc;

use spivot_ir::Span;
use spivot_preprocess::{Name, TokenKind as T};

use super::keywords::Keyword as K;
use super::{
    Attribute, Initializer, Kind, Level, Parsed, Parser, Path, Specifiers, Statement, TypeKind, TypeSyntax, Variable,
};
use crate::ty::{Basic, Qualifiers, Ty};

/// What stands before the declarators.
pub struct Head {
    /// `None` before a constructor or a conversion function.
    pub ty: Option<TypeSyntax>,
    pub specifiers: Specifiers,
    pub attributes: Vec<Rc<Attribute>>,
    /// The class or enum that it declares on the way.
    pub definition: Option<Statement>,
}

pub struct Declarator {
    pub name: Option<Path>,
    pub ty: TypeSyntax,
    pub attributes: Vec<Rc<Attribute>>,
    pub is_pack: bool,
    pub span: Span,
}

impl Parser<'_> {
    fn is_at_attribute(&self) -> bool {
        self.is(T::LeftBracket) && self.peek(1).kind == T::LeftBracket
    }

    pub(super) fn attributes(&mut self, list: &mut Vec<Rc<Attribute>>) -> Parsed<()> {
        loop {
            match self.keyword() {
                Some(K::Attribute) => self.gnu_attribute(list)?,
                Some(K::Alignas) => {
                    let word = self.advance();
                    self.expect(T::LeftParen)?;
                    list.push(Rc::new(Attribute {
                        name: word.text,
                        args: self.list(T::RightParen, Self::type_or_expression)?,
                        span: word.span,
                    }));
                }
                None if self.is_at_attribute() => {
                    self.advance();
                    self.advance();
                    list.extend(self.list(T::RightBracket, Self::attribute)?.into_iter().flatten());
                    self.expect(T::RightBracket)?;
                }
                _ => return Ok(()),
            }
        }
    }

    /// Only those that change a layout are kept, and that only to be refused or obeyed by the checker.
    fn gnu_attribute(&mut self, list: &mut Vec<Rc<Attribute>>) -> Parsed<()> {
        self.advance();
        let word = self.peek(2);
        match self.names.get(word.text).trim_matches('_') {
            "aligned" if self.peek(3).kind == T::LeftParen => {
                (0..4).for_each(|_| _ = self.advance());
                let (name, args) = (self.names.intern("alignas"), self.list(T::RightParen, Self::type_or_expression)?);
                list.push(Rc::new(Attribute { name, args, span: word.span }));
                self.expect(T::RightParen).and_then(|()| self.expect(T::RightParen))
            }
            text @ ("packed" | "aligned" | "ext_vector_type" | "vector_size") => Err(self.message(
                spivot_ir::ErrorKind::Unsupported,
                word.span,
                format_args!("`__attribute__(({text}))` is not supported"),
            )),
            _ => self.skip_parenthesised(),
        }
    }

    fn attribute(&mut self) -> Parsed<Option<Rc<Attribute>>> {
        let word = if self.is(T::Identifier) { self.advance() } else { self.name()? };
        if self.eat(T::ColonColon) {
            self.advance();
            return if self.is(T::LeftParen) { self.skip_parenthesised() } else { Ok(()) }.map(|()| None);
        }
        let args = if self.eat(T::LeftParen) { self.list(T::RightParen, Self::assignment)? } else { Vec::new() };
        let is_hint = matches!(self.names.get(word.text), "maybe_unused" | "nodiscard" | "fallthrough" | "deprecated");
        Ok((!is_hint).then(|| Rc::new(Attribute { name: word.text, args, span: word.span })))
    }

    /// Adds the qualifiers that stand here.
    pub(super) fn qualifiers(&mut self, qualifiers: &mut Qualifiers) -> Parsed<()> {
        loop {
            match self.keyword() {
                Some(K::Const) => qualifiers.is_const = true,
                Some(K::Volatile) => qualifiers.is_volatile = true,
                Some(K::Restrict) => {}
                Some(K::Space(space)) if *qualifiers.space.get_or_insert(space) == space => {}
                Some(K::Space(_)) => {
                    return Err(self.error(self.token().span, "a type can have only one address space"));
                }
                None if self.is_at_coherence() => {
                    qualifiers.is_coherent = true;
                    if self.peek(1).kind == T::LeftParen {
                        (0..3).for_each(|_| _ = self.advance());
                    }
                }
                _ => return Ok(()),
            }
            self.advance();
        }
    }

    pub(super) fn head(&mut self) -> Parsed<Head> {
        let mut head = Head { ty: None, specifiers: Specifiers::empty(), attributes: Vec::new(), definition: None };
        let mut qualifiers = Qualifiers::default();
        loop {
            let before = self.position;
            self.qualifiers(&mut qualifiers)?;
            self.attributes(&mut head.attributes)?;
            let span = self.token().span;
            let kind = match self.keyword() {
                Some(K::Specifier(specifier)) => {
                    head.specifiers |= specifier;
                    self.advance();
                    None
                }
                Some(K::Stage) if head.ty.is_none() || self.peek(1).kind == T::Identifier => {
                    head.attributes.push(Rc::new(Attribute { name: self.advance().text, args: Vec::new(), span }));
                    None
                }
                _ if head.ty.is_some() || self.is_at_constructor()? => None,
                Some(K::Struct | K::Union | K::Enum) => Some(self.class_or_enum(&mut head.definition)?),
                _ => self.simple_type()?,
            };
            head.ty = head.ty.or(kind.map(|kind| TypeSyntax { kind, qualifiers, span }));
            if self.position == before {
                head.ty.iter_mut().for_each(|ty| ty.qualifiers = qualifiers);
                return Ok(head);
            }
        }
    }

    /// A type without qualifiers, if one starts here.
    pub(super) fn simple_type(&mut self) -> Parsed<Option<TypeKind>> {
        Ok(Some(match self.keyword() {
            Some(K::Fundamental) => TypeKind::BuiltIn(self.fundamental()?),
            Some(K::Auto) => {
                self.advance();
                TypeKind::Auto
            }
            Some(K::Decltype) if !self.is_at_path() => {
                self.advance();
                if self.keyword_of(self.peek(1)) == Some(K::Auto) {
                    return Err(self.message(
                        spivot_ir::ErrorKind::Unsupported,
                        self.token().span,
                        "`decltype(auto)` is not supported",
                    ));
                }
                TypeKind::Decltype(Rc::new(self.parenthesised()?))
            }
            Some(K::Typename) => {
                self.advance();
                TypeKind::Named(Rc::new(self.path()?))
            }
            None | Some(K::Decltype) if self.is_at_path() => TypeKind::Named(Rc::new(self.path()?)),
            _ => return Ok(None),
        }))
    }

    fn fundamental(&mut self) -> Parsed<Ty> {
        let (span, mut words) = (self.token().span, Vec::new());
        while self.keyword() == Some(K::Fundamental) {
            words.push(self.advance().text);
        }
        let count = |text: &str| words.iter().filter(|&&word| self.names.get(word) == text).count();
        if count("long") > 1 {
            return Err(self.error(span, "Metal has no `long long`"));
        }
        let rows = [
            ("char", Basic::I8),
            ("short", Basic::I16),
            ("long", Basic::I64),
            ("float", Basic::F32),
            ("bool", Basic::Bool),
        ];
        let basic = rows.into_iter().find(|row| count(row.0) > 0).map_or(Basic::I32, |row| row.1);
        Ok(match (count("void"), count("unsigned")) {
            (1.., _) => Ty::Void,
            (_, 1..) if basic.is_integer() => Ty::Scalar(Basic::unsigned(basic.bytes())),
            _ => Ty::Scalar(basic),
        })
    }

    /// A type without a name, as in a cast.
    pub(super) fn type_id(&mut self) -> Parsed<TypeSyntax> {
        let Some(ty) = self.head()?.ty else { return Err(self.unexpected("a type")) };
        let ty = self.pointers(ty)?;
        if self.is(T::LeftParen) && self.is_at_inner_declarator(0) {
            self.declarator(ty).map(|it| it.ty)
        } else {
            self.arrays(ty, &mut Vec::new())
        }
    }

    pub(super) fn pointers(&mut self, mut ty: TypeSyntax) -> Parsed<TypeSyntax> {
        let mut height = 0;
        loop {
            let span = self.token().span;
            let kind = match self.token().kind {
                T::Star => TypeKind::Pointer(Rc::new(ty)),
                T::Ampersand | T::AmpersandAmpersand => TypeKind::Reference(Rc::new(ty)),
                _ => return Ok(ty),
            };
            self.advance();
            ty = TypeSyntax { kind, qualifiers: Qualifiers::default(), span };
            self.qualifiers(&mut ty.qualifiers)?;
            height += 1;
            self.check_height(height)?;
        }
    }

    fn arrays(&mut self, element: TypeSyntax, attributes: &mut Vec<Rc<Attribute>>) -> Parsed<TypeSyntax> {
        self.attributes(attributes)?;
        if !self.is(T::LeftBracket) {
            return Ok(element);
        }
        let span = self.advance().span;
        let count =
            if self.is(T::RightBracket) { None } else { Some(Rc::new(self.with_angles(false, Self::expression)?)) };
        self.expect(T::RightBracket)?;
        let element = self.nested(|parser| parser.arrays(element, attributes))?;
        Ok(TypeSyntax { kind: TypeKind::Array(Rc::new(element), count), qualifiers: Qualifiers::default(), span })
    }

    /// It stops before the parameters of a function that it names.
    pub(super) fn declarator(&mut self, base: TypeSyntax) -> Parsed<Declarator> {
        let (ty, mut attributes) = (self.pointers(base)?, Vec::new());
        let is_name_list = self.peek(1).kind == T::Identifier && self.peek(2).kind == T::Comma;
        if self.is(T::LeftBracket) && is_name_list {
            return Err(self.not_supported("structured bindings"));
        }
        let is_function_type = self.peek(1).kind == T::Identifier
            && self.peek(2).kind == T::RightParen
            && self.peek(3).kind == T::LeftParen;
        if self.is(T::LeftParen) && (self.is_at_inner_declarator(0) || is_function_type) {
            return self.inner_declarator(ty);
        }
        self.attributes(&mut attributes)?;
        let (is_pack, span) = (self.eat(T::Ellipsis), self.token().span);
        let name = if self.is_at_path() { Some(self.path()?) } else { None };
        Ok(Declarator { name, ty: self.arrays(ty, &mut attributes)?, attributes, is_pack, span })
    }

    /// `(&name)[N]`, or `(*name)(parameters)`.
    fn inner_declarator(&mut self, outer: TypeSyntax) -> Parsed<Declarator> {
        self.advance();
        let (prefix, span, mut attributes) =
            (if self.is(T::Identifier) { None } else { Some(self.advance()) }, self.token().span, Vec::new());
        let name = if self.is_at_path() { Some(self.path()?) } else { None };
        self.expect(T::RightParen)?;
        let kind = match prefix.map(|token| token.kind) {
            _ if self.is(T::LeftParen) => self.function_type(outer)?,
            Some(T::Star) => TypeKind::Pointer(Rc::new(self.arrays(outer, &mut attributes)?)),
            _ => TypeKind::Reference(Rc::new(self.arrays(outer, &mut attributes)?)),
        };
        Ok(Declarator {
            name,
            ty: TypeSyntax { kind, qualifiers: Qualifiers::default(), span },
            attributes,
            is_pack: false,
            span,
        })
    }

    /// At the `(` of its parameters.
    pub(super) fn function_type(&mut self, result: TypeSyntax) -> Parsed<TypeKind> {
        let parameters = self.scoped(Level::Block, Self::parameters)?;
        Ok(TypeKind::Function([result].into_iter().chain(parameters.into_iter().map(|it| it.ty)).collect()))
    }

    /// In parentheses, if there are any.
    pub(super) fn parameters(&mut self) -> Parsed<Vec<Variable>> {
        let mut list = if self.eat(T::LeftParen) { self.list(T::RightParen, Self::parameter)? } else { Vec::new() };
        list.retain(|it| it.name != Name::EMPTY || !matches!(it.ty.kind, TypeKind::BuiltIn(Ty::Void)));
        Ok(list)
    }

    pub(super) fn parameter(&mut self) -> Parsed<Variable> {
        let head = self.head()?;
        let Some(ty) = head.ty else { return Err(self.unexpected("a parameter")) };
        let mut declarator = self.declarator(ty)?;
        let name = declarator.name.as_ref().map_or(Name::EMPTY, |path| path.last().name);
        self.declare(name, Kind::VALUE);
        declarator.attributes.extend(head.attributes);
        let initializer = if self.eat(T::Equal) { Some(Initializer::Copy(self.assignment()?)) } else { None };
        let Declarator { ty, attributes, is_pack, span, .. } = declarator;
        Ok(Variable { name, ty, specifiers: head.specifiers, attributes, initializer, width: None, is_pack, span })
    }
}
