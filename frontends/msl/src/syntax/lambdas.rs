//! Lambdas.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use spivot_ir::ErrorKind;
use spivot_preprocess::TokenKind as T;

use super::keywords::Keyword as K;
use super::{
    Capture, Capturing, Expr, ExprKind, Function, FunctionBody, Kind, Lambda, Level, Parsed, Parser, Path,
    TemplateParameter, TypeKind, TypeSyntax,
};

impl Parser<'_> {
    #[inline(never)]
    pub(super) fn lambda(&mut self) -> Parsed<Box<Lambda>> {
        let (span, mut default) = (self.advance().span, None);
        let captures = self.list(T::RightBracket, |parser| parser.capture(&mut default))?;
        let (name, result) =
            (self.names.intern("lambda"), TypeSyntax { kind: TypeKind::Auto, qualifiers: Default::default(), span });
        let (mut function, start) =
            (Function { is_lambda: true, ..Function::new(Path::plain(name, span), result, span) }, self.position);
        let rest = |parser: &mut Self| {
            captures.iter().flatten().for_each(|capture| parser.declare(capture.name, Kind::VALUE));
            parser.function_rest(&mut function)
        };
        // What it assigns to is assigned in the function around it too.
        let outer = std::mem::take(&mut self.assigned);
        self.with_angles(false, |parser| parser.scoped(Level::Block, rest))?;
        function.assigned = std::mem::replace(&mut self.assigned, outer);
        self.assigned.extend(&function.assigned);
        if !matches!(function.body, FunctionBody::Statements(_)) {
            return Err(self.error(span, "a lambda needs a body"));
        }
        let mut seen = FxHashSet::default();
        let words = self.tokens[start..self.position].iter().filter(|token| token.kind == T::Identifier);
        let identifiers = words.map(|token| token.text).filter(|&name| seen.insert(name)).collect();
        let mut template = Vec::new();
        for parameter in &mut function.parameters {
            let name = self.names.intern(&format!("auto {}", template.len() + 1));
            if replace_auto(&mut parameter.ty, Path::plain(name, parameter.span)) {
                template.push(TemplateParameter { name, ty: None, default: None, is_pack: parameter.is_pack });
            }
        }
        Ok(Box::new(Lambda {
            default,
            captures: captures.into_iter().flatten().collect(),
            template,
            function,
            identifiers,
        }))
    }

    /// `None` for a default, and for `this`, which every lambda may use.
    fn capture(&mut self, default: &mut Option<Capturing>) -> Parsed<Option<Capture>> {
        let how = if self.eat(T::Ampersand) { Capturing::Reference } else { Capturing::Copy };
        if self.is(T::Star) {
            return Err(self.message(
                ErrorKind::Unsupported,
                self.token().span,
                "a lambda that copies `*this` is not supported",
            ));
        }
        if self.eat_keyword(K::This) {
            return Ok(None);
        }
        if if how == Capturing::Copy { self.eat(T::Equal) } else { !self.is_at_name() } {
            *default = Some(how);
            return Ok(None);
        }
        let word = self.name()?;
        let value = if self.eat(T::Equal) {
            self.assignment()?
        } else {
            Expr::new(ExprKind::Name(Path::plain(word.text, word.span)), word.span)
        };
        Ok(Some(Capture { name: word.text, how, value }))
    }

    /// Those after its parameters.
    pub(super) fn lambda_specifiers(&mut self, function: &mut Function) -> Parsed<()> {
        while let Some(K::Specifier(specifier)) = self.keyword() {
            let word = self.advance();
            if self.names.get(word.text) == "mutable" {
                return Err(self.message(ErrorKind::Unsupported, word.span, "`mutable` lambdas are not supported"));
            }
            function.specifiers |= specifier;
        }
        Ok(())
    }
}

/// Whether there is one.
fn replace_auto(ty: &mut TypeSyntax, parameter: Path) -> bool {
    match &mut ty.kind {
        TypeKind::Pointer(inner) | TypeKind::Reference(inner) | TypeKind::Array(inner, _) => {
            replace_auto(Rc::make_mut(inner), parameter)
        }
        TypeKind::Auto => {
            ty.kind = TypeKind::Named(Rc::new(parameter));
            true
        }
        _ => false,
    }
}
