//! Type declarations. Layout decorations become part of the types.

use rustc_hash::FxHashSet;
use spivot_ir::spirv::{Capability, Decoration, Dim, FPEncoding, ImageFormat, StorageClass};
use spivot_ir::{
    Annotation, Image, Length, MAX_TYPE_DEPTH, MatrixLayout, Member, Op, Place, Pointer, Result, Scalar, Stride,
    Struct, Type, TypeData, invalid, over_limit, stack, unsupported,
};

use crate::annotations::{Description, MemberDescription};
use crate::binary::{HEADER_WORDS, Instruction};
use crate::reader::{Id, Operands, Reader};

impl Reader<'_> {
    pub fn type_declaration(&mut self, inst: Instruction) -> Result<()> {
        let ([id], _) = inst.split()?;
        let (ty, is_buffer_block) = match inst.op {
            Op::TypeFunction => return self.define(id, Id::FunctionType),
            // Compilers leave such declarations behind. Nothing can be done with one, so any use is refused.
            Op::TypePointer if self.points_to_void(inst) => return self.define(id, Id::Ignored),
            Op::TypeStruct => self.struct_type(inst)?,
            Op::TypeArray | Op::TypeRuntimeArray => {
                (self.other_than_struct(inst)?, self.is_buffer_block(inst.operands[1]))
            }
            _ => (self.other_than_struct(inst)?, false),
        };
        if self.module.types.depth(ty) > MAX_TYPE_DEPTH {
            return Err(over_limit!(inst.span(), "types nest more than {MAX_TYPE_DEPTH} deep"));
        }
        stack::allow(self.module.types.depth(ty) as usize)?;
        self.module.types.note_span(ty, inst.span());
        self.module.types.note_span(self.module.types.plain(ty), inst.span());
        if let (Id::ForwardPointer(_), Op::TypePointer) | (Id::ForwardStruct(_), Op::TypeStruct) =
            (self.id(id), inst.op)
        {
            self.ids[id as usize] = Id::Undefined;
        }
        self.define(id, Id::Type { ty, is_buffer_block })
    }

    fn points_to_void(&self, pointer: Instruction) -> bool {
        pointer.operands.get(2).is_some_and(|&pointee| matches!(self.id(pointee), Id::Type { ty: Type::VOID, .. }))
    }

    fn is_buffer_block(&self, id: u32) -> bool {
        matches!(self.id(id), Id::Type { is_buffer_block: true, .. })
    }

    fn other_than_struct(&mut self, inst: Instruction) -> Result<Type> {
        let ([id], _) = inst.split()?;
        let mut description = self.describe(id)?;
        let data = self.type_data(inst, &mut description)?;
        // These say something of objects, not of their types, so that here they have no effect.
        let is_idle =
            |kind| matches!(kind, Decoration::RelaxedPrecision | Decoration::ArrayStride | Decoration::UTFEncodedKHR);
        if let Some(left) = description.list.iter().find(|each| !is_idle(each.kind)) {
            return Err(unsupported!(inst.span(), "the decoration {} is not supported on this type", left.kind));
        }
        Ok(self.module.types.intern(data))
    }

    fn type_data(&mut self, inst: Instruction, description: &mut Description) -> Result<TypeData> {
        let small =
            |word: u32| u8::try_from(word).map_err(|_| invalid!(inst.span(), "the operand {word} is out of range"));
        let flag = |word: u32| {
            if word > 1 { Err(invalid!(inst.span(), "the operand {word} must be 0 or 1")) } else { Ok(word == 1) }
        };
        let width = |bits: u32| match bits {
            1..=64 => Ok(bits as u8),
            _ => Err(unsupported!(inst.span(), "numbers of {bits} bits are not supported")),
        };
        Ok(match (inst.op, &inst.operands[1..]) {
            (Op::TypeVoid, []) => TypeData::Void,
            (Op::TypeBool, []) => TypeData::Scalar(Scalar::Bool),
            (Op::TypeInt, &[bits, signed]) => TypeData::Scalar(Scalar::int(width(bits)?, flag(signed)?)),
            (Op::TypeFloat, &[bits]) => TypeData::Scalar(Scalar::float(width(bits)?)),
            (Op::TypeFloat, &[bits, encoding]) if FPEncoding(encoding).info().is_some() => {
                TypeData::Scalar(Scalar::Float { bits: width(bits)?, encoding: Some(FPEncoding(encoding)) })
            }
            (Op::TypeVector, &[element, count]) => {
                let element = self.value_type(element)?;
                if !matches!(self.module.types[element], TypeData::Scalar(_)) {
                    return Err(invalid!(inst.span(), "the components of a vector must be scalars"));
                }
                TypeData::Vector { element, count, stride: None }
            }
            (Op::TypeMatrix, &[column, count]) => {
                TypeData::Matrix { column: self.value_type(column)?, count, layout: None }
            }
            (Op::TypeArray, &[element, length]) => {
                let length = self.array_length(inst, length)?;
                TypeData::Array { element: self.memory_type(element)?, length, stride: take_stride(description) }
            }
            (Op::TypeRuntimeArray, &[element]) => TypeData::Array {
                element: self.memory_type(element)?,
                length: Length::Runtime,
                stride: take_stride(description),
            },
            (Op::TypePointer, &[space, pointee]) => {
                let is_storage = StorageClass(space) == StorageClass::Uniform && self.is_buffer_block(pointee);
                let space = if is_storage { StorageClass::StorageBuffer } else { StorageClass(space) };
                let pointee =
                    if let Id::ForwardStruct(ty) = self.id(pointee) { ty } else { self.memory_type(pointee)? };
                self.pointer(inst, space, pointee, description)?
            }
            (Op::TypeUntypedPointerKHR, &[space]) => {
                self.pointer(inst, StorageClass(space), Type::VOID, description)?
            }
            (Op::TypeImage, &[texel, dim, depth, arrayed, multisampled, sampled, format, ref access @ ..])
                if access.len() < 2 =>
            {
                TypeData::Image(Image {
                    texel: self.value_type(texel)?,
                    dim: Dim(dim),
                    depth: small(depth)?,
                    arrayed: flag(arrayed)?,
                    multisampled: flag(multisampled)?,
                    sampled: small(sampled)?,
                    format: ImageFormat(format),
                    access: access.first().map(|&word| small(word)).transpose()?,
                })
            }
            (Op::TypeSampler, []) => TypeData::Sampler,
            (Op::TypeSampledImage, &[image]) => {
                let image = self.value_type(image)?;
                if !matches!(self.module.types[image], TypeData::Image(_)) {
                    return Err(invalid!(inst.span(), "a sampled image type must be made from an image type"));
                }
                TypeData::SampledImage(image)
            }
            (op, _) if op <= Op::TypePointer || op == Op::TypeUntypedPointerKHR => {
                return Err(invalid!(inst.span(), "the operands are not those of this type"));
            }
            (_, words) => self.other_type(inst, words)?,
        })
    }

    fn array_length(&self, inst: Instruction, id: u32) -> Result<Length> {
        let length = self.value(id)?;
        let is_integer = matches!(self.module.type_data(length), TypeData::Scalar(Scalar::Int { .. }));
        if !is_integer || self.module[length].place == Place::Global || self.module[length].op == Op::Undef {
            return Err(invalid!(inst.span(), "the length of an array must be an integer constant"));
        }
        let Some(count) = self.module.constant_bits(length) else { return Ok(Length::Spec(length)) };
        let is_signed = self.module.types.scalar_of(self.module[length].ty).is_some_and(Scalar::is_signed);
        if count == 0 || is_signed && self.module.constant_signed(length).is_some_and(i64::is_negative) {
            return Err(invalid!(inst.span(), "the length of an array must be at least 1"));
        }
        u32::try_from(count)
            .map(Length::Fixed)
            .map_err(|_| over_limit!(inst.span(), "an array has 2^32 elements or more"))
    }

    fn pointer(
        &mut self,
        inst: Instruction,
        space: StorageClass,
        pointee: Type,
        description: &mut Description,
    ) -> Result<TypeData> {
        if space.info().is_none() {
            return Err(unsupported!(inst.span(), "storage class {space} is unknown"));
        }
        self.has_untyped_pointers |= pointee == Type::VOID;
        let stride = description.take_literal(Decoration::ArrayStride);
        // Older tools share laid-out types with spaces in which layout has no meaning.
        let has_layout = match space {
            StorageClass::Function | StorageClass::Private | StorageClass::UniformConstant => false,
            StorageClass::Workgroup => self.has_workgroup_layout()?,
            _ => true,
        };
        Ok(TypeData::Pointer(if has_layout {
            Pointer { space, pointee, stride }
        } else {
            Pointer { space, pointee: self.module.types.plain(pointee), stride: None }
        }))
    }

    /// Workgroup memory has a layout only if it is made of blocks, or untyped. The capability alone does not give one.
    fn has_workgroup_layout(&mut self) -> Result<bool> {
        if let Some(known) = self.has_workgroup_layout {
            return Ok(known);
        }
        let capabilities =
            Capability::WorkgroupMemoryExplicitLayoutKHR..=Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR;
        let is_allowed = self.module.origin.capabilities.iter().any(|each| capabilities.contains(each));
        let (mut blocks, mut position, mut is_found) = (FxHashSet::default(), HEADER_WORDS, false);
        while is_allowed && !is_found && position < self.words.len() {
            let inst = Instruction::at(self.words, position)?;
            match (inst.op, inst.operands) {
                (Op::Decorate, &[id, kind]) if Decoration(kind) == Decoration::Block => _ = blocks.insert(id),
                (Op::GroupDecorate, [group, targets @ ..]) if blocks.contains(group) => blocks.extend(targets),
                (Op::TypeArray, &[id, element, _]) if blocks.contains(&element) => _ = blocks.insert(id),
                (Op::TypePointer | Op::TypeUntypedPointerKHR, [_, space, pointee @ ..]) => {
                    is_found = StorageClass(*space) == StorageClass::Workgroup
                        && pointee.iter().all(|pointee| blocks.contains(pointee));
                }
                _ => {}
            }
            position = inst.end();
        }
        Ok(*self.has_workgroup_layout.insert(is_found))
    }

    fn other_type(&mut self, inst: Instruction, words: &[u32]) -> Result<TypeData> {
        let mut operands = Operands::default();
        self.decode(inst, inst.op.info().map_or(&[], |info| info.operands()), words, &mut operands)?;
        let element = operands.args.first().map(|&first| self.module[first]).filter(|first| first.op == Op::TypeRef);
        let declaration = self.module.intern(inst.op, Type::VOID, &operands.args, &operands.literals);
        Ok(TypeData::Other { declaration, element: element.map_or(Type::VOID, |element| element.ty) })
    }

    /// The type, and whether it was a `BufferBlock`, which the IR spells as a `Block` in `StorageBuffer`.
    fn struct_type(&mut self, inst: Instruction) -> Result<(Type, bool)> {
        let ([id], member_ids) = inst.split()?;
        let mut descriptions = Vec::from_iter(member_ids.iter().map(|_| MemberDescription::default()));
        let mut own = Description::default();
        self.describe_with_members(id, &mut own, &mut descriptions)?;
        let is_buffer_block = own.take(Decoration::BufferBlock).is_some();
        if is_buffer_block {
            self.has_buffer_block = true;
            own.take(Decoration::Block);
            own.list.push(Annotation::new(Decoration::Block, &[]));
        }
        let mut members = Vec::with_capacity(member_ids.len());
        for (&ty, member) in member_ids.iter().zip(&descriptions) {
            let (mut ty, description, offset) = (self.memory_type(ty)?, &member.description, member.offset);
            if let Some(stride) = member.matrix_stride {
                ty = self.with_matrix_layout(ty, MatrixLayout { stride, row_major: member.is_row_major });
            }
            let decorations = self.module.intern_decorations(&description.list);
            members.push(Member { name: description.name, ty, offset, decorations });
        }
        let definition = Struct { name: own.name, members, decorations: self.module.intern_decorations(&own.list) };
        if let Id::ForwardStruct(reserved) = self.id(id) {
            self.module.define_struct(reserved, definition);
            return Ok((reserved, is_buffer_block));
        }
        Ok((self.module.intern_struct(definition), is_buffer_block))
    }

    fn with_matrix_layout(&mut self, ty: Type, layout: MatrixLayout) -> Type {
        let data = match self.module.types[ty] {
            TypeData::Matrix { column, count, .. } => TypeData::Matrix { column, count, layout: Some(layout) },
            TypeData::Array { element, length, stride } => {
                TypeData::Array { element: self.with_matrix_layout(element, layout), length, stride }
            }
            _ => return ty,
        };
        self.module.types.intern(data)
    }

    /// Makes the pointer type now, from its later declaration, with a reserved struct if that is not yet declared.
    pub fn forward_pointer(&mut self, inst: Instruction) -> Result<()> {
        let ([id], _) = inst.split()?;
        if matches!(self.id(id), Id::Type { .. } | Id::ForwardPointer(_)) {
            return Ok(());
        }
        let declaration = self.definition(id)?;
        let ([_, space, pointee], _) = declaration.split()?;
        if declaration.op != Op::TypePointer || StorageClass(space) != StorageClass::PhysicalStorageBuffer {
            return Err(invalid!(inst.span(), "only a PhysicalStorageBuffer pointer can be declared ahead"));
        }
        if matches!(self.id(pointee), Id::Undefined) {
            let reserved = self.module.types.reserve_struct();
            self.define(pointee, Id::ForwardStruct(reserved))?;
        }
        let ty = self.other_than_struct(declaration)?;
        self.define(id, Id::ForwardPointer(ty))
    }
}

fn take_stride(description: &mut Description) -> Stride {
    match (description.take_literal(Decoration::ArrayStride), description.take(Decoration::ArrayStrideIdEXT)) {
        (_, Some(by_id)) => Stride::Spec(by_id.args[0]),
        (Some(bytes), None) => Stride::Bytes(bytes),
        (None, None) => Stride::None,
    }
}
