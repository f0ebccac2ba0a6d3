//! Accepts the commonest instructions in their plainest forms, in a fraction of the time that the rules take.
//!
//! It refuses nothing: what it does not accept goes to the rules. Debug builds check that they agree with it
//! on instructions and variables.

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
        (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::GlslFMin | Op::GlslFMax | Op::GlslPow, &[left, right], []) => {
            type_of(left) == ty && type_of(right) == ty && (ty == Type::F32 || float_count(types, ty) > 1)
        }
        (Op::FNegate | Op::GlslNormalize | Op::GlslFAbs | Op::GlslSqrt, &[only], []) => {
            type_of(only) == ty && (ty == Type::F32 || float_count(types, ty) > 1)
        }
        (Op::IAdd | Op::ISub | Op::IMul | Op::BitwiseAnd | Op::BitwiseOr, &[left, right], []) => {
            is_integer(ty) && is_integer(type_of(left)) && is_integer(type_of(right))
        }
        (Op::Dot, &[left, right], []) => {
            ty == Type::F32 && type_of(left) == type_of(right) && float_count(types, type_of(left)) > 1
        }
        (Op::MatrixTimesVector, &[matrix, vector], []) => {
            let columns = float_count(types, type_of(vector));
            float_count(types, ty) > 1
                && matches!(types[type_of(matrix)], TypeData::Matrix { column, count, .. } if (column, count) == (ty, columns))
        }
        (Op::AccessChain, &[base, ref indices @ ..], []) => is_valid_chain(module, ty, base, indices),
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
            let floats = |&part: &Value| match float_count(types, type_of(part)) {
                0 => (type_of(part) == Type::F32).then_some(1),
                count => (count > 1).then_some(u64::from(count)),
            };
            parts.len() > 1 && parts.iter().map(floats).sum::<Option<u64>>() == Some(count.into())
        }
        _ => false,
    }
}

/// Whether it is a variable of the interface without an initialiser.
pub fn is_valid_global(module: &Module, variable: Value) -> bool {
    use StorageClass as Space;
    let (types, ty) = (&module.types, module[variable].ty);
    module.args(variable).is_empty()
        && module.literals(variable).is_empty()
        && matches!(
            module.space(variable),
            Some(Space::Input | Space::Output | Space::Uniform | Space::UniformConstant)
        )
        && is_loaded_as(types, ty, types.plain(types.pointee(ty)))
}

#[inline]
fn is_valid_chain(module: &Module, ty: Type, base: Value, indices: &[Value]) -> bool {
    let types = &module.types;
    let (Some(from), Some(to)) = (module.pointer_type(base), types.as_pointer(ty)) else { return false };
    let part = |whole: Type, &index: &Value| match types[whole] {
        _ if !is_integer(module[index].ty) => None,
        TypeData::Struct(_) => types.part(whole, module.constant_u32(index)?),
        TypeData::Vector { element, .. } | TypeData::Array { element, .. } => Some(element),
        _ => None,
    };
    from.space == to.space && indices.iter().try_fold(from.pointee, part) == Some(to.pointee)
}

fn is_integer(ty: Type) -> bool {
    ty == Type::I32 || ty == Type::U32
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
