//! The attributes of one function, parameter or member.

use spivot_ir::Span;

use crate::check::{Checked, Checker, Reported, ScopeId, ensure, fail};
use crate::syntax::{Attribute, Expr, ExprKind, TypeKind};
use crate::ty::Ty;

/// They may stand anywhere, and change nothing here. What `function_constant` makes optional is always declared.
const HINTS: [&str; 5] = ["maybe_unused", "deprecated", "nodiscard", "alignas", "function_constant"];

/// Attributes of Metal that spivot lacks, and what they belong to.
#[rustfmt::skip]
const UNSUPPORTED: [(&[&str], &str); 4] = [
    (&["patch", "patch_id", "position_in_patch"], "tessellation"),
    (&["amplification_id", "amplification_count", "shared"], "vertex amplification"),
    (&["imageblock_data", "alias_implicit_imageblock", "alias_implicit_imageblock_color"], "imageblocks"),
    (&["pixel_position_in_tile", "pixels_per_tile", "tile_index", "color_coverage_mask"], "tile functions"),
];

#[derive(Clone)]
pub struct Attributes<'a> {
    list: Vec<(&'a str, &'a Attribute)>,
    /// Where their arguments are looked up.
    scope: ScopeId,
}

impl<'a> Attributes<'a> {
    pub fn new(c: &Checker<'a>, list: impl IntoIterator<Item = &'a Attribute>, scope: ScopeId) -> Attributes<'a> {
        Attributes { list: list.into_iter().map(|attribute| (c.text(attribute.name), attribute)).collect(), scope }
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.list.iter().map(|row| row.0).filter(|name| !HINTS.contains(name))
    }

    pub fn find(&self, name: &str) -> Option<&'a Attribute> {
        self.list.iter().find(|row| row.0 == name).map(|row| row.1)
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    pub fn is_optional(&self) -> bool {
        self.has("function_constant")
    }

    /// Refuses any other attribute. `place` is such as "a parameter of a kernel".
    pub fn allow_only(&self, c: &mut Checker, allowed: &[&[&str]], place: &str) -> Checked<()> {
        let Some(name) = self.names().find(|name| allowed.iter().all(|group| !group.contains(name))) else {
            return Ok(());
        };
        let span = self.find(name).map_or(Span::NONE, |attribute| attribute.span);
        match UNSUPPORTED.iter().find(|row| row.0.contains(&name)) {
            Some((_, feature)) => {
                Err(c.unsupported(span, format!("`[[{name}]]` is not supported: spivot does not read {feature}")))
            }
            None => fail!(c, span, "the attribute `{name}` is not valid on {place}"),
        }
    }

    /// One argument of an attribute, which must be below `limit`.
    pub fn evaluate(&self, c: &mut Checker<'a>, name: &str, arg: &'a Expr, limit: u32) -> Checked<u32> {
        let number = c.integer_in(self.scope, arg, &format!("the argument of `{name}`"))?;
        ensure!(
            c,
            (0..limit.into()).contains(&number),
            arg.span,
            "the argument of `{name}` must be from 0 to {}",
            limit - 1
        );
        Ok(number as u32)
    }

    /// The one argument of an attribute, if that is there.
    pub fn number(&self, c: &mut Checker<'a>, name: &str, limit: u32) -> Checked<Option<u32>> {
        let Some(attribute) = self.find(name) else { return Ok(None) };
        let [arg] = &attribute.args[..] else { return fail!(c, attribute.span, "`{name}` takes one number") };
        self.evaluate(c, name, arg, limit).map(Some)
    }

    /// The one argument of an attribute, if that is there, as a bare word.
    pub fn word(&self, c: &mut Checker<'a>, name: &str) -> Checked<Option<String>> {
        let Some(attribute) = self.find(name) else { return Ok(None) };
        let path = match &attribute.args[..] {
            [Expr { kind: ExprKind::Name(path), .. }] => path.simple(),
            [Expr { kind: ExprKind::Type(ty), .. }] if let TypeKind::Named(path) = &ty.kind => path.simple(),
            _ => None,
        };
        match path {
            Some(word) => Ok(Some(c.text(word).into())),
            None => fail!(c, attribute.span, "`{name}` takes one name"),
        }
    }
}

pub fn wrong_type(c: &mut Checker, ty: Ty, what: &str, span: Span) -> Reported {
    let ty = c.describe(ty);
    c.error(span, format!("the type `{ty}` is not valid for {what}"))
}
