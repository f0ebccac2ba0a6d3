//! `layout(block_type)` of `GL_SPIVOT_variable_pointers`: a block that several buffers share as their type, so that a
//! pointer can choose between them.

use super::layout_table::{Key, On};
use super::qualifiers::{Qualifiers, Storage};
use super::scopes::Meaning;
use super::{Checked, Checker, Reported, ensure};
use crate::syntax::{BlockSyntax, Declaration, Declarator, TypeKind, TypeSyntax};
use crate::ty::{Precision, StructId};

impl Checker<'_> {
    pub fn name_block_type(&mut self, syntax: &BlockSyntax, qualifiers: &Qualifiers, id: StructId) -> Checked<()> {
        let is_bare = [Key::Binding, Key::Set, Key::Reference, Key::ShaderRecord].iter().all(|&it| !qualifiers.has(it));
        let span = syntax.span;
        ensure!(self, is_bare && syntax.instance.is_none(), span, "a `block_type` has no binding and no instance");
        let is_settled = self.structs[id.0 as usize].block.as_ref().is_some_and(|block| !block.is_stale);
        ensure!(self, is_settled, span, "in a `block_type`, only the last member can be without a size");
        self.declare(syntax.name, Meaning::BlockType(id), span)
    }

    pub fn as_block_type(&self, syntax: &TypeSyntax) -> Option<StructId> {
        let TypeKind::Named(name) = syntax.kind else { return None };
        let Some(Meaning::BlockType(id)) = self.scopes.get(name) else { return None };
        syntax.sizes.is_empty().then_some(id)
    }

    /// `layout(binding = 0) buffer Cells front;`
    pub fn buffers_of_type(&mut self, id: StructId, declaration: &Declaration) {
        let qualifiers = self.read_qualifiers(&declaration.qualifiers, Storage::Global, On::BLOCK);
        for declarator in &declaration.declarators {
            if qualifiers.as_ref().map_err(|_| Reported).and_then(|it| self.buffer_of_type(id, it, declarator)).is_err()
            {
                self.declare_faulty(declarator.name, declarator.span);
            }
        }
    }

    fn buffer_of_type(&mut self, id: StructId, qualifiers: &Qualifiers, declarator: &Declarator) -> Checked<()> {
        let span = declarator.span;
        let is_buffer = qualifiers.storage == Some(Storage::Buffer) && self.scopes.is_global();
        ensure!(self, is_buffer, span, "only a global `buffer` can have a `block_type` as its type");
        let is_plain = qualifiers.layout.iter().all(|entry| matches!(entry.key, Key::Set | Key::Binding))
            && !qualifiers.is_const
            && qualifiers.precision == Precision::None
            && declarator.initializer.is_none();
        ensure!(self, is_plain, span, "this buffer can only have a set, a binding and memory qualifiers");
        let variable = self.block_variable(id, Some(declarator), qualifiers, Storage::Buffer, span)?;
        self.bind(variable, qualifiers, span)?;
        self.declare(declarator.name, Meaning::Variable(variable), span)
    }
}
