//! `resourceheap` and `samplerheap` blocks.

use spivot_preprocess::Name;

use super::HeapView;
use super::layout::Placing;
use crate::check::layout_table::{Key, On};
use crate::check::lower_types::{Layout, Packing};
use crate::check::qualifiers::{Qualifiers, Storage};
use crate::check::types::{Holds, MemberDef};
use crate::check::{Checked, Checker, Memory, Operand, ensure, fail};
use crate::syntax::{BlockSyntax, Declaration, Qualifier, QualifierKind, QualifierWord, TypeKind};
use crate::ty::{StructId, Ty};

impl Checker<'_> {
    pub(super) fn structured_heap(
        &mut self,
        syntax: &BlockSyntax,
        qualifiers: &Qualifiers,
        heap: Storage,
    ) -> Checked<()> {
        let (span, instance) = (syntax.span, syntax.instance.as_ref());
        ensure!(self, instance.is_none_or(|it| it.sizes.is_empty()), span, "a heap block cannot be an array");
        if syntax.name != Name::EMPTY {
            self.name_block(syntax.name, heap, span)?;
        }
        let (id, mut placings) = (self.new_block(self.text(syntax.name), Some(Packing::Scalar), span), Vec::new());
        for (index, declaration) in syntax.members.iter().enumerate() {
            self.heap_members(id, declaration, qualifiers, index + 1 == syntax.members.len(), &mut placings)?;
        }
        let base = self.lay_out_heap_block(id, &placings)?;
        let has_runtime_array = self.holds(Ty::Struct(id)).contains(Holds::OPEN_ARRAY);
        if let Some(block) = &mut self.structs[id.0 as usize].block {
            (block.ty, block.is_stale, block.has_runtime_array) = (base, false, has_runtime_array);
        }
        let offset = self.heap_offset(&syntax.qualifiers)?;
        let variable = self.view_of_heap(heap, Ty::Struct(id), HeapView { base, offset }, span);
        self.name_block_variable(variable, id, instance)
    }

    fn heap_members(
        &mut self,
        id: StructId,
        declaration: &Declaration,
        block: &Qualifiers,
        is_last: bool,
        placings: &mut Vec<Placing>,
    ) -> Checked<()> {
        let heap = block.storage.unwrap_or(Storage::ResourceHeap);
        let (qualifiers, base) = self.heap_member_type(declaration, heap)?;
        for (index, declarator) in declaration.declarators.iter().enumerate() {
            let (name, span) = (declarator.name, declarator.span);
            let ty = self.with_sizes(base, &declarator.sizes, span)?;
            let (element, is_last) = (self.innermost(ty), is_last && index + 1 == declaration.declarators.len());
            self.check_name(name, span)?;
            self.check_heap_contents(ty, &qualifiers, heap, is_last, span)?;
            let (descriptor_size, is_descriptor) = (self.descriptor_size(&qualifiers)?, self.is_descriptor(element));
            let is_plain = descriptor_size.is_none() && (qualifiers.memory - Memory::READONLY).is_empty();
            ensure!(self, is_descriptor || is_plain, span, "only a descriptor has a size or memory qualifiers here");
            let is_row_major = qualifiers.get(Key::RowMajor).or(block.get(Key::RowMajor)) == Some(1);
            let format = self.image_format(&qualifiers, element, span)?;
            placings.push(Placing { layout: Layout { packing: None, is_row_major, format }, descriptor_size });
            let member = MemberDef {
                precision: self.precision_of(qualifiers.precision, ty, span)?,
                memory: qualifiers.memory,
                offset: qualifiers.get(Key::Offset),
                ..MemberDef::new(name, self.symbol(name), ty, span)
            };
            self.add_member(id, member)?;
        }
        Ok(())
    }

    /// A member may be a block that is declared in place, or name a `buffer_type` after its storage qualifier.
    fn heap_member_type(&mut self, declaration: &Declaration, heap: Storage) -> Checked<(Qualifiers, Ty)> {
        let span = declaration.ty.span;
        let TypeKind::Block(syntax) = &declaration.ty.kind else {
            let stated = |it: &&Qualifier| matches!(it.kind, QualifierKind::Word(QualifierWord::Storage(_), _));
            let (storage, others): (Vec<Qualifier>, Vec<_>) = declaration.qualifiers.iter().partition(stated);
            let (qualifiers, ty) =
                (self.read_qualifiers(&others, heap, On::MEMBER)?, self.member_type(&declaration.ty)?);
            let own = if let Ty::Struct(id) = self.innermost(ty) { self.heaps.buffer_spaces.get(&id) } else { None };
            let own = own.copied().and_then(Storage::of_space);
            let is_alike = self.read_qualifiers(&storage, heap, On::MEMBER)?.storage.is_none_or(|it| Some(it) == own);
            ensure!(self, is_alike && !qualifiers.is_const, span, "this member cannot have that storage qualifier");
            return Ok((qualifiers, ty));
        };
        let qualifiers = self.read_qualifiers(&declaration.qualifiers, heap, On::BLOCK)?;
        let Some(storage @ (Storage::Uniform | Storage::Buffer)) = qualifiers.storage else {
            return fail!(self, span, "a block in a heap must be `uniform` or `buffer`");
        };
        // Its name, if it has one, means nothing outside it.
        self.scopes.open();
        let ty = self.block_behind_heap(syntax, &qualifiers, storage);
        self.scopes.close();
        Ok((Qualifiers::default(), ty?))
    }

    fn heap_offset(&mut self, list: &[Qualifier]) -> Checked<Option<Operand>> {
        let stated = list.iter().rev().find_map(|qualifier| match qualifier.kind {
            QualifierKind::Layout(name, value) if self.text(name).eq_ignore_ascii_case("heap_offset") => value,
            _ => None,
        });
        let Some(expression) = stated else { return Ok(None) };
        let (offset, statements) = self.aside(|checker| checker.expression(expression));
        let offset = offset?;
        let is_fixed = offset.place().is_none_or(|place| {
            let is_read_only = place.constant_as.is_some() || place.memory.contains(Memory::READONLY);
            is_read_only && !place.memory.contains(Memory::WRITEONLY) && place.heap.is_none()
        });
        let fits = is_fixed && statements.is_empty() && matches!(offset.ty, Ty::INT | Ty::UINT);
        ensure!(self, fits, offset.span, "`heap_offset` must be an integer: a constant, or a read-only variable");
        let is_negative = self.early_value(&offset).and_then(|value| self.b.number_of(value)).is_some_and(|it| it < 0);
        ensure!(self, !is_negative, offset.span, "`heap_offset` cannot be negative");
        Ok(Some(offset))
    }
}
