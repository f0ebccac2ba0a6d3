//! A block's type in the IR: the decorations and offsets of its members.

use spivot_ir::spirv::Decoration;
use spivot_ir::{Annotation, Member, Struct};

use super::blocks::DeclaredMember;
use super::lower_types::{Layout, round_up};
use super::qualifiers::Storage;
use super::types::MemberDef;
use super::variables::VariableId;
use super::{Checked, Checker, ensure, fail};
use crate::language::Extension as E;
use crate::ty::{Size, StructId, Ty};

impl Checker<'_> {
    pub fn complete_block(&mut self, id: StructId, members: Vec<DeclaredMember>, storage: Storage) -> Checked<()> {
        let may_be_runtime = storage == Storage::Buffer
            || storage == Storage::Uniform && self.language.has(E::EXT_uniform_buffer_unsized_array);
        let (count, mut has_runtime_array) = (members.len(), false);
        self.structs[id.0 as usize].members.reserve(count);
        for (index, DeclaredMember { mut definition, qualifiers }) in members.into_iter().enumerate() {
            let (ty, span) = (definition.ty, definition.span);
            has_runtime_array =
                may_be_runtime && index + 1 == count && matches!(self.as_array(ty), Some((_, Size::Open)));
            if has_runtime_array {
                ensure!(
                    self,
                    self.sizes(ty).skip(1).all(|size| size != Size::Open),
                    span,
                    "only the outermost dimension of an array can be without a size"
                );
            } else if self.b.built_in(definition.decorations).is_none() {
                self.check_open_sizes(ty, span)?;
            }
            let is_relaxed = definition.precision.is_relaxed();
            if qualifiers.has_annotations() || !qualifiers.memory.is_empty() || is_relaxed {
                let mut annotations = qualifiers.annotations();
                annotations.extend(self.memory_annotations(qualifiers.memory));
                annotations.extend(is_relaxed.then(|| Annotation::new(Decoration::RelaxedPrecision, &[])));
                definition.decorations = self.b.with_decorations(definition.decorations, &annotations);
            }
            self.add_member(id, definition)?;
        }
        if let Some(block) = &mut self.structs[id.0 as usize].block {
            block.has_runtime_array = has_runtime_array;
        }
        self.build_block(id)
    }

    /// Makes the block's type in the IR from its members as they are now.
    pub fn build_block(&mut self, id: StructId) -> Checked<()> {
        let definition = &self.structs[id.0 as usize];
        let Some(block) = &definition.block else { return Ok(()) };
        let (name, span, count, packing, has_runtime_array) =
            (definition.name, definition.span, definition.members.len(), block.packing, block.has_runtime_array);
        let (mut members, mut ranges, mut end, mut is_stale) = (Vec::with_capacity(count), Vec::new(), 0, false);
        for index in 0..count {
            let member = self.structs[id.0 as usize].members[index].clone();
            let ty = match self.as_array(member.ty) {
                Some((element, Size::Open)) if !has_runtime_array || index + 1 < count => {
                    is_stale = true;
                    self.array_of(element, Size::Fixed(member.implicit_size.max(1)))
                }
                _ => member.ty,
            };
            let laid_out = self.lay_out(
                ty,
                Layout { packing, is_row_major: member.is_row_major && packing.is_some(), ..Layout::default() },
            );
            let mut offset = member.offset;
            if packing.is_some() {
                let start = self.member_offset(&member, laid_out.alignment, end)?;
                end = u64::from(start).saturating_add(laid_out.size);
                if end > u32::MAX.into() {
                    return Err(self.over_limit(member.span, "a block cannot be as large as 4 GiB"));
                }
                offset = Some(start);
                ranges.push((start, end as u32, member.span));
            }
            self.structs[id.0 as usize].members[index].laid_out = Some(laid_out.ty);
            members.push(Member { name: member.symbol, ty: laid_out.ty, offset, decorations: member.decorations });
        }
        ranges.sort_by_key(|range| range.0);
        if let Some(pair) = ranges.windows(2).find(|pair| pair[0].1 > pair[1].0) {
            return fail!(self, pair[0].2.max(pair[1].2), "this member overlaps another");
        }
        let Some(block) = &mut self.structs[id.0 as usize].block else { return Ok(()) };
        let whole = Struct { name, members, decorations: self.b.intern_decorations(&block.annotations) };
        if block.reference_alignment.is_some() {
            self.b.define_struct(block.ty, whole);
        } else {
            (block.ty, block.is_stale) = (self.b.intern_struct(whole), is_stale);
        }
        block.size = ranges.last().map_or(0, |range| range.1.into());
        self.b.types.note_span(block.ty, span);
        Ok(())
    }

    /// `end` is that of the member before.
    fn member_offset(&mut self, member: &MemberDef, alignment: u32, end: u64) -> Checked<u32> {
        if let Some(stated) = member.offset {
            // Vulkan's relaxed layout lets a vector be as little aligned as its components.
            let least =
                if let Ty::Vector(basic, _) = member.ty { basic.scalar().bytes().min(alignment) } else { alignment };
            let needed = if member.ty.basic() == Some(crate::ty::Basic::Bool) { alignment } else { least };
            ensure!(
                self,
                stated.is_multiple_of(needed),
                member.span,
                "the offset of this member must be a multiple of {needed}"
            );

            let size = member.ty.width().map_or(0, |width| width * least);
            let straddles = if size > 16 { stated % 16 != 0 } else { stated % 16 + size > 16 };
            let refusal = "at this offset the vector would cross a multiple of 16 bytes";
            ensure!(self, !straddles || stated.is_multiple_of(alignment), member.span, "{refusal}");
            return Ok(round_up(stated.into(), member.alignment).min(u32::MAX.into()) as u32);
        }
        Ok(round_up(end, alignment.max(member.alignment)).min(u32::MAX.into()) as u32)
    }

    /// Changes a member after its block is declared.
    pub fn edit_member(&mut self, variable: VariableId, index: u32) -> Option<&mut MemberDef> {
        let Ty::Struct(id) = self.innermost(self.variables[variable].ty) else { return None };
        let definition = &mut self.structs[id.0 as usize];
        definition.block.as_mut()?.is_stale = true;
        definition.members.get_mut(index as usize)
    }

    pub fn decorate_member(&mut self, variable: VariableId, index: u32, annotations: &[Annotation]) {
        let Some(old) = self.edit_member(variable, index).map(|member| member.decorations) else { return };
        let decorations = self.b.with_decorations(old, annotations);
        if let Some(member) = self.edit_member(variable, index) {
            member.decorations = decorations;
        }
    }
}
