//! The precision of a declaration, and the `precision` statement.

use spivot_ir::Span;
use spivot_ir::spirv::Dim;

use super::types::Holds;
use super::{Checked, Checker, Reported, ensure, fail};
use crate::language::Stage;
use crate::syntax::{QualifierWord, TypeSyntax};
use crate::ty::{Basic, ImageKind, Opaque, Precision, Ty};

impl Checker<'_> {
    /// The type whose `precision` statement covers this one.
    fn precision_class(&self, ty: Ty) -> Option<Ty> {
        match self.innermost(ty) {
            Ty::Image(image) if image.kind == ImageKind::Texture => {
                Some(Ty::Image(crate::ty::ImageType { kind: ImageKind::Combined, ..image }))
            }
            opaque @ (Ty::Image(_) | Ty::Opaque(Opaque::Sampler | Opaque::ShadowSampler | Opaque::AtomicCounter)) => {
                Some(opaque)
            }
            Ty::Generic(id) => {
                self.generics[id.0 as usize].element.and_then(|element| self.precision_class(Ty::Scalar(element)))
            }
            other => match other.basic()? {
                Basic::F32 => Some(Ty::FLOAT),
                Basic::I32 | Basic::U32 => Some(Ty::INT),
                _ => None,
            },
        }
    }

    /// The precision of a declaration: as stated, or the default.
    pub fn precision_of(&mut self, stated: Precision, ty: Ty, span: Span) -> Checked<Precision> {
        let language = &self.language;
        if stated == Precision::None && !language.is_es && !self.scopes.has_precisions() {
            return Ok(if self.takes_precision(ty) { Precision::High } else { Precision::None });
        }
        let Some(class) = self.precision_class(ty) else {
            // A pointer's precision would be that of what it points to, which its declaration has settled.
            let takes_none = stated != Precision::None && !self.holds(ty).contains(Holds::POINTER);
            ensure!(self, !takes_none, span, "a `{}` cannot have a precision", self.describe(ty));
            return Ok(Precision::None);
        };
        // In desktop OpenGL the qualifiers mean nothing.
        if !language.is_es && !language.is_vulkan {
            return Ok(Precision::High);
        }
        let (is_es, is_fragment) = (language.is_es, language.stage == Stage::Fragment);
        let built_in = match class {
            _ if !is_es => Some(Precision::High),
            Ty::INT => Some(if is_fragment { Precision::Medium } else { Precision::High }),
            Ty::FLOAT => (!is_fragment).then_some(Precision::High),
            Ty::Image(image) => {
                let is_plain =
                    image.texel == Basic::F32 && !image.is_arrayed && !image.is_shadow && !image.is_multisampled;
                (is_plain && image.kind == ImageKind::Combined && matches!(image.dim, Dim::Dim2D | Dim::Cube))
                    .then_some(Precision::Low)
            }
            _ => Some(Precision::High),
        };
        let found = Some(stated).filter(|&it| it != Precision::None).or(self.scopes.precision(class)).or(built_in);
        found.ok_or_else(|| self.missing_precision(class, span))
    }

    fn missing_precision(&mut self, class: Ty, span: Span) -> Reported {
        let name = self.describe(class);
        // Once is enough.
        self.scopes.set_precision(class, Precision::High);
        self.error(span, format_args!("`{name}` has no default precision in this stage of GLSL ES"));
        self.note(Span::NONE, format_args!("add `precision highp {name};` above, or qualify this declaration"))
    }

    pub fn precision_statement(&mut self, word: QualifierWord, syntax: &TypeSyntax) -> Checked<()> {
        let ty = self.resolve_type(syntax)?;
        let Some(class) = self.precision_class(ty).filter(|&class| class == ty || ty.is_opaque()) else {
            return fail!(self, syntax.span, "a `precision` statement is for `float`, `int` or an opaque type");
        };
        if let QualifierWord::Precision(precision) = word {
            self.scopes.set_precision(class, precision);
        }
        Ok(())
    }
}
