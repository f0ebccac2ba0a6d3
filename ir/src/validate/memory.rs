//! Variables, pointers, and the accesses through them, atomic ones included.

use super::rules::Rule::{Is, SameAs};
use super::rules::*;
use crate::spirv::{MemoryAccess, StorageClass};
use crate::{
    Contents, Length, MatrixLayout, MemoryOperands, Op, Place, Result, Type, TypeData, Types, invalid, unsupported,
};

pub fn check(inst: &Inst) -> Result<()> {
    match inst.op {
        Op::Load => check_access(inst, RESULT, accessed(inst, FIRST)?, 1),
        Op::Store => check_access(inst, SECOND, written(inst, FIRST)?, 2),
        Op::CopyMemory => check_copy(inst),
        Op::AccessChain | Op::InBoundsAccessChain => check_chain(inst, 1),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => inst.expect(SECOND, INT).and_then(|()| check_chain(inst, 2)),
        Op::Variable => check_variable(inst),
        Op::ArrayLength => check_array_length(inst),
        Op::PtrEqual | Op::PtrNotEqual => check_pointer_pair(inst, BOOL),
        Op::PtrDiff => check_pointer_pair(inst, INT),
        _ => Ok(()),
    }
}

/// The type of the values that go through a pointer, unless it is untyped.
#[inline(always)]
fn accessed(inst: &Inst, slot: Slot) -> Result<Option<Type>> {
    let pointee = inst.pointer(slot)?.pointee;
    Ok((pointee != Type::VOID).then(|| inst.types().plain(pointee)))
}

/// `accessed`, for a pointer that must be writable.
pub fn written(inst: &Inst, slot: Slot) -> Result<Option<Type>> {
    use StorageClass as Space;
    match inst.pointer(slot)?.space {
        space @ (Space::Input | Space::Uniform | Space::PushConstant | Space::UniformConstant) => {
            Err(invalid!(inst.span, "this writes to {space} memory, which is read-only"))
        }
        _ => accessed(inst, slot),
    }
}

#[inline]
fn expect_sized(inst: &Inst, ty: Type) -> Result<()> {
    let is_sized = !inst.types().contains(ty, Contents::RUNTIME_ARRAY);
    inst.require(is_sized, "a runtime array can only be accessed element by element")
}

/// `value` goes through a pointer to `pointee`. The operands from `first_scope` on are scopes.
#[inline(always)]
fn check_access(inst: &Inst, value: Slot, pointee: Option<Type>, first_scope: usize) -> Result<()> {
    match pointee {
        Some(pointee) => inst.expect_type(value, pointee)?,
        None => inst.expect(value, ANY)?,
    }
    expect_sized(inst, inst.type_of(value))?;
    if inst.literals.is_empty() {
        return Ok(());
    }
    check_operands(inst, &[inst.module.memory_operands(inst.value)], first_scope)
}

fn check_copy(inst: &Inst) -> Result<()> {
    let (target, source) = (written(inst, FIRST)?, accessed(inst, SECOND)?);
    let copied = target.or(source).ok_or_else(|| inst.wrong(SECOND, "a typed pointer"))?;
    inst.expect_type_of(&"the source", source.unwrap_or(copied), copied)?;
    expect_sized(inst, copied)?;
    check_operands(inst, &<[_; 2]>::from(inst.module.copy_operands(inst.value)), 2)
}

fn check_operands(inst: &Inst, accesses: &[MemoryOperands], first_scope: usize) -> Result<()> {
    let is_aligned = accesses.iter().all(|access| access.alignment.is_none_or(u32::is_power_of_two));
    inst.require(is_aligned, "an alignment must be a power of two")?;
    let of_aliases = MemoryAccess::AliasScopeINTELMask | MemoryAccess::NoAliasINTELMask;
    if accesses.iter().any(|access| access.mask.intersects(of_aliases)) {
        return Err(unsupported!(inst.span, "the alias scopes of OpenCL are not supported"));
    }
    inst.expect_rest(first_scope, SCOPE)
}

fn check_variable(inst: &Inst) -> Result<()> {
    let pointer = inst.pointer(RESULT)?;
    let ty = accessed(inst, RESULT)?.ok_or_else(|| inst.wrong(RESULT, "a typed pointer"))?;
    let is_local = inst.module[inst.value].place == Place::Local;
    let is_allowed = match pointer.space {
        StorageClass::PhysicalStorageBuffer | StorageClass::Image | StorageClass::Generic => false,
        space => is_local == (space == StorageClass::Function),
    };
    if !is_allowed {
        let kind = if is_local { "local" } else { "global" };
        return Err(invalid!(inst.span, "a {kind} variable cannot be in {} memory", pointer.space));
    }
    let needs_size = matches!(
        pointer.space,
        StorageClass::Function | StorageClass::Private | StorageClass::Input | StorageClass::Output
    );
    if needs_size && inst.types().contains(ty, Contents::RUNTIME_ARRAY) {
        return Err(invalid!(inst.span, "a variable in {} memory cannot hold a runtime array", pointer.space));
    }
    if inst.args.is_empty() {
        return Ok(());
    }
    if matches!(pointer.space, StorageClass::Input | StorageClass::PushConstant) {
        return Err(invalid!(inst.span, "a variable in {} memory cannot have an initial value", pointer.space));
    }
    inst.expect_type_of(&"the initial value", inst.type_of(FIRST), ty)
}

fn check_chain(inst: &Inst, first_index: usize) -> Result<()> {
    let (base, result, types) = (inst.pointer(FIRST)?, inst.pointer(RESULT)?, inst.types());
    if result.space != base.space {
        return Err(inst.wrong(RESULT, format_args!("a pointer into {}", base.space)));
    }
    inst.expect_rest(first_index, INT)?;
    let (mut whole, mut part) = (Type::VOID, base.pointee);
    for &index in &inst.args[first_index..] {
        whole = part;
        let number = match types[whole] {
            TypeData::Struct(_) => {
                let number = inst.module.constant_u32(index);
                number.ok_or_else(|| invalid!(inst.span, "the index of a struct's member must be a constant"))?
            }
            _ => 0,
        };
        part = types.part(whole, number).ok_or_else(|| match types.part_count(whole) {
            Some(count) => invalid!(inst.span, "index {number} is past the {count} members there are"),
            None => inst.unexpected(&"what is indexed", whole, "a composite"),
        })?;
    }
    match row_major_column(types, whole) {
        Some(column) if types[result.pointee] == column => Ok(()),
        Some(_) => Err(inst.wrong(RESULT, "a pointer to a column of a row-major matrix")),
        None => inst.expect_type_of(&"what the result points to", result.pointee, part),
    }
}

/// What `Types::part_in_memory` would intern.
fn row_major_column(types: &Types, matrix: Type) -> Option<TypeData> {
    let TypeData::Matrix { column, layout: Some(MatrixLayout { stride, row_major: true }), .. } = types[matrix] else {
        return None;
    };
    Some(TypeData::Vector { element: types.component(column), count: types.width(column), stride: Some(stride) })
}

fn check_array_length(inst: &Inst) -> Result<()> {
    inst.expect(RESULT, INT)?;
    let member = inst.types().members(inst.pointer(FIRST)?.pointee).get(inst.literals[0] as usize);
    match member.map(|member| inst.types()[member.ty]) {
        Some(TypeData::Array { length: Length::Runtime, .. }) => Ok(()),
        _ => Err(invalid!(inst.span, "the operand's member {} is not a runtime array", inst.literals[0])),
    }
}

fn check_pointer_pair(inst: &Inst, result: Rule) -> Result<()> {
    inst.expect(RESULT, result)?;
    let is_same_space = inst.pointer(FIRST)?.space == inst.pointer(SECOND)?.space;
    let pointees = accessed(inst, FIRST)?.zip(accessed(inst, SECOND)?);
    if is_same_space && pointees.is_none_or(|(first, second)| first == second) {
        return Ok(());
    }
    inst.expect(SECOND, SameAs(FIRST))
}

pub fn check_atomic(inst: &Inst) -> Result<()> {
    // The pointer, a scope and the semantics come first, then the values.
    let (shape, first_value) = match inst.op {
        Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange => (NUMBERS, 3),
        Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => (FLOATS, 3),
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => (INTS, 4),
        op if (Op::AtomicIIncrement..=Op::AtomicXor).contains(&op) => (INTS, 3),
        _ => return Ok(()),
    };
    let value = if inst.op == Op::AtomicStore { Slot::Arg(first_value) } else { RESULT };
    // SPV_NV_shader_atomic_fp16_vector has the only atomics on vectors.
    let is_halves = FLOATS.bits(16).accepts(inst.types(), inst.type_of(value));
    inst.expect(value, Is(if is_halves { shape } else { shape.width(1) }))?;
    let pointee = if inst.op == Op::AtomicLoad { accessed(inst, FIRST)? } else { written(inst, FIRST)? };
    pointee.map_or(Ok(()), |pointee| inst.expect_type(value, pointee))?;
    inst.expect(SECOND, SCOPE)?;
    (2..first_value).try_for_each(|index| inst.expect(Slot::Arg(index), INT32))?;
    inst.expect_rest(first_value, SameAs(value))
}

#[cfg(test)]
mod tests {
    use crate::validate::testing::check;

    #[test]
    fn accesses_have_the_type_of_the_pointee() {
        check("%r: `f32~u32` = Load %local", "the result is a 32-bit unsigned integer");
        check("%r: f32 = Load `%untyped~%f`", "a pointer is needed");
        check("Store `%local~%input`, %f", "writes to Input memory");
        check("Store %shared, %u, MakePointerAvailable, `2u32~%f`", "the third operand");
        check("Store %address, %u, Aligned, `4~6`", "a power of two");
        check("Store %shared, %u, `MakePointerAvailable~AliasScopeINTELMask`, 2u32", "alias scopes");
        check("CopyMemory %local, `%input~%shared`", "the source is a 32-bit unsigned integer");
        check("`%r: u32 = Undef~%r: plain<$Buffer> = Load %buffer`", "element by element");
    }

    #[test]
    fn chains_lead_to_their_result() {
        check("%r: ptr<StorageBuffer, u32> = AccessChain %buffer, `1u32~%u`, %i", "must be a constant");
        check("%r: ptr<StorageBuffer, u32> = AccessChain %buffer, `1u32~2u32`, %i", "past the 2 members");
        check(
            "%r: ptr<`StorageBuffer~Uniform`, u32> = AccessChain %buffer, 1u32, %i",
            "a pointer into StorageBuffer is needed",
        );
        check("%r: ptr<StorageBuffer, `vec3<f32, stride 16>~vec3<f32>`> = AccessChain %buffer, 0u32, %i", "row-major");
        check("%r: ptr<Workgroup, u32> = PtrAccessChain %shared, `%i~%i, %i`", "a composite is needed");
        check("%r: u32 = ArrayLength %buffer, `1~0`", "not a runtime array");
        check("%r: bool = PtrEqual %local, `%local~%input`", "the second operand is a pointer into Input");
    }

    #[test]
    fn variables() {
        check("%r: ptr<`Function~Private`, u32> = Variable", "a local variable cannot be in Private");
        check("%r: ptr<Function, u32> = Variable `%u~%i`", "the initial value");
        check("%r: ptr<Function, `array<u32, 2>~array<u32>`> = Variable", "cannot hold a runtime array");
    }

    #[test]
    fn atomics() {
        check("%r: u32 = AtomicIAdd %shared, 1u32, 0u32, `%u~%i`", "the fourth operand");
        check("%r: f32 = `AtomicFAddEXT~AtomicIAdd` %local, 1u32, 0u32, %f", "an integer is needed");
        check("%r: u32 = AtomicCompareExchange %shared, 1u32, 0u32, `0u32~%f`, %u, %u", "the fourth operand");
        check("AtomicStore `%local~%shared`, 1u32, 0u32, %f", "a 32-bit unsigned integer is needed");
    }
}
