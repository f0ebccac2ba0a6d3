//! `GL_EXT_buffer_reference` and its successors: pointers to blocks, by their addresses.

use spivot_ir::spirv::StorageClass;
use spivot_ir::{Op, Span, Value};
use spivot_preprocess::Name;

use super::layout_table::{Key, On};
use super::lower_types::{Packing, round_up};
use super::qualifiers::{Annotations, Qualifiers, Storage};
use super::scopes::Meaning;
use super::{Checked, Checker, Form, Memory, Operand, Place, ensure, fail};
use crate::language::{Extension as E, Gate};
use crate::syntax::{Binary, BlockSyntax, Qualifier};
use crate::ty::{Basic, StructId, Ty};

const DEFAULT_ALIGNMENT: u32 = 16;
const ADDRESS: Ty = Ty::Scalar(Basic::U64);
const ADDRESS_HALVES: Ty = Ty::Vector(Basic::U32, 2);

impl Checker<'_> {
    /// `layout(buffer_reference) buffer Node;`
    pub fn declare_reference_ahead(&mut self, list: &[Qualifier], name: Name, span: Span) -> Checked<()> {
        let qualifiers = self.read_qualifiers(list, Storage::Global, On::BLOCK)?;
        ensure!(self, qualifiers.has(Key::Reference), span, "`{}` needs a type before it", self.text(name));
        self.reference_named(name, span).map(drop)
    }

    fn reference_named(&mut self, name: Name, span: Span) -> Checked<StructId> {
        if let Some(Meaning::Type(Ty::Reference(id))) = self.scopes.get(name) {
            return Ok(id);
        }
        let (id, reserved) =
            (self.new_block(self.text(name), Some(Packing::Std430), span), self.b.types.reserve_struct());
        if let Some(block) = &mut self.structs[id.0 as usize].block {
            (block.ty, block.reference_alignment) = (reserved, Some(DEFAULT_ALIGNMENT));
        }
        self.declare(name, Meaning::Type(Ty::Reference(id)), span).map(|()| id)
    }

    /// Names the type before its members are read, since they may refer to it.
    pub fn begin_reference(
        &mut self,
        syntax: &BlockSyntax,
        qualifiers: &Qualifiers,
        packing: Option<Packing>,
    ) -> Checked<StructId> {
        let (id, span) = (self.reference_named(syntax.name, syntax.span)?, syntax.span);
        ensure!(
            self,
            self.structs[id.0 as usize].members.is_empty(),
            span,
            "`{}` is defined twice",
            self.text(syntax.name)
        );
        let alignment = qualifiers.get(Key::ReferenceAlign).unwrap_or(DEFAULT_ALIGNMENT);
        ensure!(self, alignment.is_power_of_two(), span, "`buffer_reference_align` must be a power of two");
        if let Some(block) = &mut self.structs[id.0 as usize].block {
            (block.packing, block.reference_alignment, block.is_stale) = (packing, Some(alignment), false);
            block.annotations.extend(qualifiers.annotations());
        }
        Ok(id)
    }

    /// The block that a reference refers to.
    pub fn referent(&mut self, reference: &Operand, id: StructId) -> Checked<Operand> {
        let (root, span) = (self.value(reference)?, reference.span);
        let definition = &self.structs[id.0 as usize];
        let Some(block) = definition.block.as_ref().filter(|_| !definition.members.is_empty()) else {
            return fail!(self, span, "`{}` is declared, but not yet defined", self.describe(reference.ty));
        };
        let variable = reference.place().and_then(|place| place.variable).map(|id| &self.variables[id]);
        let memory = variable
            .filter(|variable| self.innermost(variable.ty) == reference.ty)
            .map_or(Memory::empty(), |it| it.memory);
        let place = Place {
            memory,
            alignment: block.reference_alignment,
            ..Place::new(root, StorageClass::PhysicalStorageBuffer, block.ty)
        };
        if !memory.is_empty() {
            self.qualify_referent(id, memory);
        }
        Ok(Operand::new(Ty::Struct(id), Form::Place(place), span))
    }

    /// Without the Vulkan memory model one reference cannot be coherent or volatile, so all of its type become so.
    fn qualify_referent(&mut self, id: StructId, memory: Memory) {
        let memory = memory - Memory::READONLY - Memory::WRITEONLY - Memory::RESTRICT;
        let added: Annotations = self.memory_annotations(memory).collect();
        let definition = &mut self.structs[id.0 as usize];
        if let Some(block) = definition.block.as_mut().filter(|block| !block.reference_memory.contains(memory)) {
            (block.is_stale, block.reference_memory) = (true, block.reference_memory | memory);
            for member in &mut definition.members {
                member.decorations = self.b.with_decorations(member.decorations, &added);
            }
        }
    }

    /// A constructor from or to a reference, if it is one.
    pub fn convert_reference(&mut self, to: Ty, from: &Operand, span: Span) -> Option<Checked<Value>> {
        let op = match (to, from.ty) {
            (Ty::Reference(_), Ty::Reference(_)) => Op::Bitcast,
            (Ty::Reference(_), ADDRESS_HALVES) | (ADDRESS_HALVES, Ty::Reference(_)) => {
                if let Err(reported) = self.require(
                    Gate::any(&[E::EXT_buffer_reference_uvec2]),
                    "a conversion between a reference and `uvec2`",
                    span,
                ) {
                    return Some(Err(reported));
                }
                Op::Bitcast
            }
            (Ty::Reference(_), ADDRESS) => Op::ConvertUToPtr,
            (ADDRESS, Ty::Reference(_)) => Op::ConvertPtrToU,
            (Ty::Reference(_), _) | (Ty::Scalar(_) | Ty::Vector(..) | Ty::Matrix { .. }, Ty::Reference(_)) => {
                let (to, from) = (self.describe(to), self.describe(from.ty));
                return Some(fail!(
                    self,
                    span,
                    "a `{from}` cannot be converted to `{to}`: a reference converts to and from `uint64_t`, `uvec2` and references"
                ));
            }
            _ => return None,
        };
        Some(self.value(from).map(|value| if to == from.ty { value } else { self.cast_reference(op, to, value) }))
    }

    /// SPIR-V has no constant references, but the address that comes out of one is a constant again.
    fn cast_reference(&mut self, op: Op, to: Ty, value: Value) -> Value {
        let address = self.constant_references.get(&value).copied().or(self.b.is_early(value).then_some(value));
        let ty = self.lower(to);
        address.filter(|&address| self.b[address].ty == ty).unwrap_or_else(|| {
            let cast = self.b.builder.emit(op, ty, &[value]);
            self.constant_references.extend(address.filter(|_| matches!(to, Ty::Reference(_))).map(|it| (cast, it)));
            cast
        })
    }

    /// `reference + integer`, `integer + reference`, `reference - integer` or `reference - reference`.
    pub fn reference_arithmetic(
        &mut self,
        operator: Binary,
        left: &Operand,
        right: &Operand,
        span: Span,
    ) -> Checked<Operand> {
        let (reference, other) = if matches!(left.ty, Ty::Reference(_)) { (left, right) } else { (right, left) };
        let is_difference = operator == Binary::Subtract && left.ty == right.ty;
        let is_step = other.ty.is_integer_scalar()
            && (operator == Binary::Add || operator == Binary::Subtract && other.ty == right.ty);
        let (Ty::Reference(id), true) = (reference.ty, is_difference || is_step) else {
            return Err(self.no_operator(operator, left, right, span));
        };
        self.require(Gate::any(&[E::EXT_buffer_reference2]), "arithmetic on a reference", span)?;
        let definition = &self.structs[id.0 as usize];
        let sized =
            definition.block.as_ref().filter(|block| !block.has_runtime_array && !definition.members.is_empty());
        let Some(size) = sized.map(|block| round_up(block.size, block.reference_alignment.unwrap_or(1))) else {
            return fail!(self, span, "`{}` has no fixed size to step by", self.describe(reference.ty));
        };
        let (pointer, other_value) = (self.value(reference)?, self.value(other)?);
        self.b.span = span;
        let (unsigned, signed) = (self.lower(ADDRESS), self.lower(Ty::Scalar(Basic::I64)));
        let address = self.cast_reference(Op::ConvertPtrToU, ADDRESS, pointer);
        if is_difference {
            let (subtracted, size) =
                (self.cast_reference(Op::ConvertPtrToU, ADDRESS, other_value), self.b.constant(signed, size));
            let bytes = self.b.emit(Op::ISub, unsigned, &[address, subtracted]);
            let bytes = self.b.emit(Op::Bitcast, signed, &[bytes]);
            return Ok(Operand::of_value(Ty::Scalar(Basic::I64), self.b.emit(Op::SDiv, signed, &[bytes, size]), span));
        }
        let (count, size) = (self.convert_value(other_value, other.ty, Basic::U64), self.b.constant(unsigned, size));
        let bytes = self.b.emit(Op::IMul, unsigned, &[count, size]);
        let moved = self.b.emit(if operator == Binary::Add { Op::IAdd } else { Op::ISub }, unsigned, &[address, bytes]);
        let value = self.cast_reference(Op::ConvertUToPtr, reference.ty, moved);
        Ok(self.result_of(reference.ty, value, [left, right], span))
    }
}
