//! The uniforms of an OpenGL or WebGL shader that Vulkan has no place for: values outside a block, and structs that
//! hold samplers.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{Span, Value};
use spivot_preprocess::Name;

use super::declarations::Declared;
use super::lower_types::{Layout, Packing};
use super::qualifiers::Storage;
use super::scopes::Meaning;
use super::types::MemberDef;
use super::variables::VariableId;
use super::{Checked, Checker, Reported, ensure};
use crate::LOOSE_UNIFORMS;
use crate::syntax::{ExprId, ExprKind};
use crate::ty::{Size, Ty};

/// A struct is split into no more uniforms than this, counting each element of an array.
const MAX_SPLIT_PARTS: u32 = 4096;

#[derive(Default)]
pub struct LooseUniforms {
    block: Option<VariableId>,
    /// The members of each struct that is split.
    split: Vec<FxHashMap<Name, Meaning>>,
}

impl Checker<'_> {
    /// A shader of any other version is taken to be written for Vulkan.
    fn check_loose(&mut self, refusal: &str, span: Span) -> Checked<()> {
        if self.language.is_legacy || self.options.auto_bind && matches!(self.language.version, 400 | 410) {
            return Ok(());
        }
        self.error(span, refusal);
        Err(self.note(Span::NONE, "--auto-bind allows this in GLSL 110 to 130 and 330 to 410, and in ES 100 and 300"))
    }

    /// Makes it a member of one block, in std140 layout. `text` is its name for the host.
    pub fn loose_uniform(&mut self, declared: Declared, text: &str, initial: Option<Value>) -> Checked<Meaning> {
        let Declared { ty, precision, span, .. } = declared;
        self.check_loose("in Vulkan a uniform that is not opaque must be in a block", span)?;
        if initial.is_some() {
            let refusal = "a uniform in a block cannot keep its initialiser: the host must set it";
            return Err(self.unsupported(span, refusal));
        }
        ensure!(self, self.sizes(ty).all(|size| size != Size::Open), span, "an array of uniforms needs a size");
        let variable = self.loose_uniforms.block.unwrap_or_else(|| self.add_loose_block(span));
        let Ty::Struct(block) = self.variables[variable].ty else { return Err(Reported) };
        let laid_out = Some(self.lay_out(ty, Layout::packed(Packing::Std140)).ty);
        let decorations = if precision.is_relaxed() { self.relaxed } else { Default::default() };
        let member = MemberDef::new(Name::EMPTY, self.b.symbol(text), ty, span);
        let index = self.add_member(block, MemberDef { precision, laid_out, decorations, ..member })?;
        Ok(Meaning::Member(variable, index))
    }

    fn add_loose_block(&mut self, span: Span) -> VariableId {
        let block = self.new_block(LOOSE_UNIFORMS, Some(Packing::Std140), span);
        let variable =
            self.add_global("", Ty::Struct(block), Layout::default(), Storage::Uniform, StorageClass::Uniform, span);
        self.interface.unbound.push((variable, 0));
        *self.loose_uniforms.block.insert(variable)
    }

    /// Makes each member of a struct that holds an opaque type a uniform of its own, named as OpenGL names it.
    pub fn split_uniform(&mut self, declared: Declared, text: &str) -> Checked<Meaning> {
        let span = declared.span;
        self.check_loose("in Vulkan a uniform struct cannot hold an opaque type", span)?;
        let (Ty::Struct(id), true) = (declared.ty, declared.qualifiers.layout.is_empty()) else {
            return Err(
                self.unsupported(span, "a struct that holds an opaque type cannot be in an array, or have a layout")
            );
        };
        if self.location_count(declared.ty, Storage::Uniform) > MAX_SPLIT_PARTS {
            return Err(self.over_limit(span, format_args!("this uniform has more than {MAX_SPLIT_PARTS} parts")));
        }
        let mut members = FxHashMap::default();
        for MemberDef { name, ty, precision, .. } in self.structs[id.0 as usize].members.clone() {
            let text = format!("{text}.{}", self.text(name));
            members.insert(name, self.uniform(Declared { ty, precision, ..declared }, &text, None)?);
        }
        self.loose_uniforms.split.push(members);
        Ok(Meaning::Split(self.loose_uniforms.split.len() - 1))
    }

    /// What an expression such as `material.diffuse` means, if it starts from a struct that is split.
    pub fn split_member(&self, base: ExprId, name: Name) -> Option<Meaning> {
        let whole = match self.tree[base].kind {
            _ if self.loose_uniforms.split.is_empty() => None,
            ExprKind::Name(variable) => self.scopes.get(variable),
            ExprKind::Field(outer, member) => self.split_member(outer, member),
            _ => None,
        };
        let Some(Meaning::Split(index)) = whole else { return None };
        self.loose_uniforms.split[index].get(&name).copied()
    }
}
