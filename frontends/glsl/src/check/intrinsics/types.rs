//! `spirv_type`: types by their instructions.

use spivot_ir::spirv::{Class, Dim, FPEncoding, ImageFormat, StorageClass};
use spivot_ir::{Decorations, Image, Length, Member, Op, Scalar, Span, Stride, Struct, Symbol, Type, TypeData, Value};

use super::operands::{Given, split};
use crate::check::lower_types::{Layout, Packing};
use crate::check::{Checked, Checker, ensure};
use crate::syntax::{ExprId, IntrinsicId};
use crate::ty::{BASICS, Opaque, Ty};

/// The types that have rules of their own in GLSL, such as where their variables are kept.
const OPAQUES: [(Op, Opaque); 5] = [
    (Op::TypeSampler, Opaque::Sampler),
    (Op::TypeAccelerationStructureKHR, Opaque::AccelerationStructure),
    (Op::TypeRayQueryKHR, Opaque::RayQuery),
    (Op::TypeHitObjectNV, Opaque::HitObjectNv),
    (Op::TypeHitObjectEXT, Opaque::HitObjectExt),
];

impl Checker<'_> {
    pub fn intrinsic_type(&mut self, id: IntrinsicId) -> Checked<Ty> {
        let syntax = &self.tree.intrinsics[id.0];
        let (requirements, span) = (self.requirements(syntax)?, syntax.span);
        let (number, None) = self.opcode(syntax)? else {
            return Err(self.unsupported(span, "a type cannot come from an extended instruction set"));
        };
        let op = self.core_op(number, span)?;
        ensure!(self, op.class() == Class::Type, span, "{op} declares no type");
        let mut given = Vec::new();
        for &(operand, is_id) in &syntax.operands {
            // What lies behind an address has a layout.
            let is_addressed = op == Op::TypePointer
                && matches!(given[..], [Given::Word(space)] if StorageClass(space) == StorageClass::PhysicalStorageBuffer);
            let layout = if is_addressed { Layout::packed(Packing::Std430) } else { Layout::default() };
            given.push(self.type_operand(operand, is_id, layout)?);
        }
        self.check_operands(op.info().map_or(&[], |info| info.operands()), &given, op, span)?;
        self.meet(&requirements, span)?;
        if let Some(&(_, opaque)) = OPAQUES.iter().find(|row| row.0 == op) {
            return Ok(Ty::Opaque(opaque));
        }
        let (ids, literals) = split(&given);
        let lowered = self.declared_type(op, &ids, &literals, span)?;
        self.b.types.note_span(lowered, span);
        Ok(self.spirv_type(lowered))
    }

    fn type_operand(&mut self, id: ExprId, is_id: bool, layout: Layout) -> Checked<Given> {
        if let Some(ty) = self.as_type(id).transpose()? {
            let lowered = self.lay_out(ty, layout).ty;
            return Ok(Given::Id(self.b.type_ref(lowered)));
        }
        let operand = self.constant_expression(id, "an operand of a type")?;
        if is_id { self.value(&operand).map(Given::Id) } else { self.literal(&operand) }
    }

    /// The IR has its own form for the core types. The validator checks their parts.
    fn declared_type(&mut self, op: Op, ids: &[Value], literals: &[u32], span: Span) -> Checked<Type> {
        let types: Vec<Type> =
            ids.iter().map(|&id| self.b[id]).take_while(|it| it.op == Op::TypeRef).map(|it| it.ty).collect();
        let scalar = |scalar: Scalar| BASICS.iter().any(|row| row.3 == scalar).then_some(TypeData::Scalar(scalar));
        let data = match (op, &types[..], literals) {
            (Op::TypeBool, ..) => scalar(Scalar::Bool),
            (Op::TypeInt, _, &[bits @ ..=64, signed @ ..=1]) => scalar(Scalar::int(bits as u8, signed == 1)),
            (Op::TypeFloat, _, &[bits @ ..=64, ref encoding @ ..]) => {
                scalar(Scalar::Float { bits: bits as u8, encoding: encoding.first().copied().map(FPEncoding) })
            }
            (Op::TypeVector, &[element], &[count @ (2..)]) if matches!(self.b.types[element], TypeData::Scalar(_)) => {
                Some(TypeData::Vector { element, count, stride: None })
            }
            (Op::TypeMatrix, &[column], &[count]) => Some(TypeData::Matrix { column, count, layout: None }),
            (Op::TypeArray, &[element], _) if self.b[ids[1]].ty == Type::U32 || self.b[ids[1]].ty == Type::I32 => {
                let length = self.b.constant_u32(ids[1]).map_or(Length::Spec(ids[1]), Length::Fixed);
                (length != Length::Fixed(0)).then_some(TypeData::Array { element, length, stride: Stride::None })
            }
            (Op::TypeStruct, ..) if types.len() == ids.len() => {
                let members = types.iter().map(|&ty| Member::new(Symbol::EMPTY, ty)).collect();
                return Ok(self.b.intern_struct(Struct {
                    name: Symbol::EMPTY,
                    members,
                    decorations: Decorations::NONE,
                }));
            }
            (Op::TypePointer, &[pointee], &[space]) if StorageClass(space) == StorageClass::PhysicalStorageBuffer => {
                return Ok(self.b.types.pointer(StorageClass(space), pointee));
            }
            (Op::TypeImage, &[texel], &[dim, depth @ ..=2, arrayed @ ..=1, samples @ ..=1, sampled @ ..=2, format]) => {
                Some(TypeData::Image(Image {
                    texel,
                    dim: Dim(dim),
                    depth: depth as u8,
                    arrayed: arrayed == 1,
                    multisampled: samples == 1,
                    sampled: sampled as u8,
                    format: ImageFormat(format),
                    access: None,
                }))
            }
            (Op::TypeSampledImage, &[image], _) if matches!(self.b.types[image], TypeData::Image(_)) => {
                Some(TypeData::SampledImage(image))
            }
            _ if op <= Op::TypeForwardPointer || op == Op::TypeUntypedPointerKHR => None,
            _ => return Ok(self.other_type(op, ids, literals)),
        };
        let refusal = format_args!("a variable or parameter cannot have this {op}");
        data.map(|data| self.b.types.intern(data)).ok_or_else(|| self.unsupported(span, refusal))
    }
}
