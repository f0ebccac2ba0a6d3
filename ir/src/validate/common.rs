//! Accepts the commonest instructions in their plainest forms, in a fraction of the time that the rules take.
//!
//! It refuses nothing: what it does not accept goes to the rules. Debug builds check that they agree with it.

use crate::spirv::StorageClass;
use crate::{Contents, Module, Op, Place, Type, TypeData, Types, Value};

/// Whether it is a 32-bit number.
#[inline]
pub fn is_valid_constant(module: &Module, value: Value) -> bool {
    let node = &module[value];
    (node.place == Place::Constant)
        & (node.op == Op::Constant)
        & node.ty.is_word()
        & (module.literals(value).len() == 1)
}

/// The operands must be values that are in scope.
#[inline]
pub fn is_valid_instruction(module: &Module, inst: Value) -> bool {
    let (types, ty, type_of) = (&module.types, module[inst].ty, |value: Value| module[value].ty);
    match (module[inst].op, module.args(inst), module.literals(inst)) {
        (Op::Load, &[pointer], []) => is_loaded_as(types, type_of(pointer), ty),
        (Op::Store, &[pointer, value], []) => {
            use StorageClass as Space;
            ty == Type::VOID
                && is_loaded_as(types, type_of(pointer), type_of(value))
                && matches!(module.space(pointer), Some(Space::Function | Space::Output | Space::StorageBuffer))
        }
        (Op::Variable, [], []) => {
            module.space(inst) == Some(StorageClass::Function) && is_loaded_as(types, ty, types.pointee(ty))
        }
        (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv, &[left, right], []) => {
            type_of(left) == ty && type_of(right) == ty && (ty == Type::F32 || float_count(types, ty) > 1)
        }
        (Op::VectorTimesScalar, &[vector, factor], []) => {
            type_of(vector) == ty && type_of(factor) == Type::F32 && float_count(types, ty) > 1
        }
        (Op::CompositeExtract, &[vector], &[index]) => ty == Type::F32 && index < float_count(types, type_of(vector)),
        (Op::VectorShuffle, &[first, second], indices) => {
            let (count, available) = (float_count(types, ty), float_count(types, type_of(first)));
            first == second && count > 1 && indices.len() == count as usize && indices.iter().all(|&it| it < available)
        }
        (Op::CompositeConstruct, parts, []) => {
            let count = float_count(types, ty);
            count > 1 && parts.len() == count as usize && parts.iter().all(|&part| type_of(part) == Type::F32)
        }
        _ => false,
    }
}

#[inline]
fn is_loaded_as(types: &Types, pointer: Type, value: Type) -> bool {
    value != Type::VOID
        && types.plain(types.pointee(pointer)) == value
        && !types.contains(value, Contents::RUNTIME_ARRAY)
}

/// The length of a plain vector of 32-bit floats; 0 for any other type.
#[inline]
fn float_count(types: &Types, ty: Type) -> u32 {
    if let TypeData::Vector { element: Type::F32, count, stride: None } = types[ty] { count } else { 0 }
}
