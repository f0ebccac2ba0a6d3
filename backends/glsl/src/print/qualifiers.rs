//! Decorations as the qualifiers of a declaration.

use std::borrow::Cow;

use smallvec::SmallVec;
use spivot_ir::spirv::{Decoration as D, Kind};
use spivot_ir::{Annotation, Decorations, Span, unsupported};

use super::{Printer, fail, require};
use crate::access_qualifiers::Access;
use crate::features::{self as has, Feature};
use crate::lower::requirement_arguments;

enum Spelling {
    /// In `layout()`, with the decoration's literal as its value if it has one.
    Layout(&'static str, &'static Feature),
    Keyword(&'static str, &'static Feature),
    /// It is said in another way, or only allows what GLSL need not be told of.
    Nothing,
}

#[rustfmt::skip]
fn spelling(decoration: D) -> Option<Spelling> {
    use Spelling::*;
    Some(match decoration {
        D::DescriptorSet => Layout("set", &has::DESCRIPTOR_SETS),
        D::Binding => Layout("binding", &has::BINDINGS),
        D::InputAttachmentIndex => Layout("input_attachment_index", &has::SUBPASS_INPUTS),
        // A version that links by name has them on vertex inputs and fragment outputs, and no others are left.
        D::Location => Layout("location", &has::ALWAYS),
        D::Component => Layout("component", &has::COMPONENTS),
        D::Index => Layout("index", &has::DUAL_SOURCE),
        D::XfbBuffer => Layout("xfb_buffer", &has::TRANSFORM_FEEDBACK),
        D::XfbStride => Layout("xfb_stride", &has::TRANSFORM_FEEDBACK),
        D::Offset => Layout("xfb_offset", &has::TRANSFORM_FEEDBACK),
        D::Stream => Layout("stream", &has::STREAMS),
        D::PassthroughNV => Layout("passthrough", &has::PASSTHROUGH),
        D::OverrideCoverageNV => Layout("override_coverage", &has::OVERRIDE_COVERAGE),
        D::ViewportRelativeNV => Layout("viewport_relative", &has::VIEWPORT_MASK),
        D::SecondaryViewportRelativeNV => Layout("secondary_view_offset", &has::STEREO_VIEW),
        D::BankNV => Layout("bank", &has::PUSH_CONSTANT_BANKS),
        D::MemberOffsetNV => Layout("member_offset", &has::PUSH_CONSTANT_BANKS),
        D::Invariant => Keyword("invariant", &has::ALWAYS),
        D::Flat => Keyword("flat", &has::FLAT),
        D::NoPerspective => Keyword("noperspective", &has::NO_PERSPECTIVE),
        D::Centroid => Keyword("centroid", &has::CENTROID),
        D::Sample => Keyword("sample", &has::SAMPLE_INTERPOLATION),
        D::Patch => Keyword("patch", &has::ALWAYS),
        D::PerVertexKHR => Keyword("pervertexEXT", &has::BARYCENTRICS),
        D::ExplicitInterpAMD => Keyword("__explicitInterpAMD", &has::EXPLICIT_VERTEX_AMD),
        D::PerViewNV => Keyword("perviewNV", &has::MESH_NV),
        D::PerTaskNV => Keyword("taskNV", &has::MESH_NV),
        D::Coherent => Keyword("coherent", &has::ALWAYS),
        D::Volatile => Keyword("volatile", &has::ALWAYS),
        D::Restrict => Keyword("restrict", &has::ALWAYS),
        D::NonWritable => Keyword("readonly", &has::ALWAYS),
        D::NonReadable => Keyword("writeonly", &has::ALWAYS),
        D::BuiltIn | D::Block | D::RelaxedPrecision | D::Aliased | D::AliasedPointer | D::RestrictPointer
        | D::NonUniform | D::Uniform | D::UniformId | D::NoContraction | D::GLSLShared | D::GLSLPacked
        | D::UserSemantic | D::UserTypeGOOGLE | D::CounterBuffer => Nothing,
        _ => return None,
    })
}

pub fn is_about_memory(decoration: D) -> bool {
    matches!(decoration, D::Coherent | D::Volatile | D::Restrict | D::NonWritable | D::NonReadable)
}

/// What stands between two commas in `layout()`.
#[derive(Clone, PartialEq)]
pub struct LayoutItem {
    pub name: Cow<'static, str>,
    value: Option<i32>,
}

impl<T: Into<Cow<'static, str>>> From<T> for LayoutItem {
    fn from(text: T) -> LayoutItem {
        LayoutItem { name: text.into(), value: None }
    }
}

#[derive(Clone, Default)]
pub struct Qualifiers {
    pub layout: Vec<LayoutItem>,
    pub keywords: Vec<Cow<'static, str>>,
}

impl Qualifiers {
    /// Those of the decorations for which `applies` holds.
    pub fn of(printer: &mut Printer, decorations: Decorations, applies: impl Fn(D) -> bool) -> Qualifiers {
        let mut qualifiers = Qualifiers::default();
        let mut annotations: SmallVec<[_; 4]> = SmallVec::new();
        printer
            .module
            .annotations(decorations)
            .iter()
            .filter(|it| applies(it.kind))
            .for_each(|it| annotations.push(it));
        annotations.sort_by_key(|annotation| {
            (annotation.kind != D::DescriptorSet, annotation.kind != D::Invariant, annotation.kind)
        });
        annotations.iter().for_each(|annotation| qualifiers.add(printer, annotation));
        qualifiers
    }

    pub fn add(&mut self, printer: &mut Printer, annotation: &Annotation) {
        match spelling(annotation.kind) {
            Some(Spelling::Layout(name, feature)) => {
                require(printer, feature);
                self.layout
                    .push(LayoutItem { name: name.into(), value: annotation.literals.first().map(|&it| it as i32) });
            }
            Some(Spelling::Keyword(name, feature)) => {
                require(printer, feature);
                self.keyword(name);
            }
            Some(Spelling::Nothing) => {}
            None if annotation.kind == D::PerPrimitiveEXT => {
                let vendor = printer.dialect.program.vendor();
                require(printer, if vendor == "NV" { &has::MESH_NV } else { &has::MESH });
                self.keyword(["perprimitive", vendor].concat());
            }
            None => self.add_intrinsic(printer, annotation),
        }
    }

    fn add_intrinsic(&mut self, printer: &mut Printer, annotation: &Annotation) {
        let is_numeric = |info: &&spivot_ir::spirv::Enumerant| {
            info.operands().iter().all(|operand| matches!(operand.kind, Kind::Integer | Kind::Enum(_)))
        };
        let Some(info) = annotation.kind.info().filter(is_numeric) else {
            return fail(
                printer,
                unsupported!(Span::NONE, "the decoration {} is not supported for GLSL", annotation.kind),
            );
        };
        require(printer, &has::INTRINSICS);
        let needs = requirement_arguments(printer.module, &[info.needs()], Vec::new());
        let literals: String = annotation.literals.iter().map(|literal| format!(", {literal}")).collect();
        self.keywords.push(format!("spirv_decorate({needs}{}{literals})", annotation.kind.0).into());
    }

    pub fn keyword(&mut self, keyword: impl Into<Cow<'static, str>>) {
        let keyword = keyword.into();
        if !self.has(&keyword) {
            self.keywords.push(keyword);
        }
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.keywords.iter().any(|each| each == keyword)
    }

    pub fn add_access(&mut self, printer: &mut Printer, access: Access) {
        if access.is_volatile {
            self.keyword("volatile");
        }
        if let Some(visibility) = access.visibility().filter(|_| !self.has("coherent")) {
            let is_scoped = printer.dialect.program.requirements.target.is_vulkan;
            require(printer, if is_scoped { &has::MEMORY_SCOPES } else { &has::ALWAYS });
            self.keyword(if is_scoped { visibility } else { "coherent" });
        }
    }

    /// With a space after each.
    pub fn write(&self, printer: &mut Printer) {
        if !self.layout.is_empty() {
            printer.text("layout(");
            printer.list(&self.layout, |printer, item| {
                printer.text(&item.name);
                if let Some(value) = item.value {
                    printer.text(" = ");
                    printer.number(value);
                }
            });
            printer.text(") ");
        }
        self.keywords.iter().for_each(|keyword| printer.out.extend([keyword, " "]));
    }
}
