//! Cooperative matrices and vectors. Their other operations, and those of tensors, are intrinsics.

use spivot_ir::{Builder, Effects, Module, Op, Place, Result, Scalar, Stride, Type, TypeData, Value};

use super::{Call, Lowering, pure, to_int, with_int_result};

/// `SaturatingAccumulationKHR` among the operands of a multiplication.
const SATURATING: u32 = 0x10;

impl Lowering<'_> {
    pub(super) fn cooperative(&mut self, builder: &mut Builder, inst: Value) -> Result<Option<Value>> {
        let (op, ty, args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
        Ok(match op {
            Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV => {
                let matrix = builder.module.null(builder.module[args[0]].ty);
                Some(with_int_result(builder, ty, true, |builder, ty| pure(builder, "#0.length()", ty, &[matrix])))
            }
            Op::CooperativeMatrixLoadKHR
                if is_element(builder, args[0]) && has_layout_and_stride(builder, &args[1..]) =>
            {
                let result = builder.variable(ty, None);
                transfer(builder, "coopMatLoad", result, args[0], args[1], args[2]);
                Some(builder.load(result))
            }
            Op::CooperativeMatrixStoreKHR
                if is_element(builder, args[0]) && has_layout_and_stride(builder, &args[2..]) =>
            {
                Some(transfer(builder, "coopMatStore", args[1], args[0], args[2], args[3]))
            }
            Op::CooperativeMatrixMulAddKHR => multiply_add(builder, inst),
            _ => vector_function(op).and_then(|(template, signs)| call_vector_function(builder, inst, template, signs)),
        })
    }
}

/// The template, in which the operand after the instruction's own is the result, and which operands are `int`.
fn vector_function(op: Op) -> Option<(&'static str, &'static str)> {
    Some(match op {
        Op::CooperativeVectorLoadNV => ("coopVecLoadNV($2, %0, $1)", ".."),
        Op::CooperativeVectorStoreNV => ("coopVecStoreNV($2, %0, $1)", "..."),
        Op::CooperativeVectorReduceSumAccumulateNV => ("coopVecReduceSumAccumulateNV($2, %0, $1)", "..."),
        Op::CooperativeVectorOuterProductAccumulateNV => {
            ("coopVecOuterProductAccumulateNV($2, $3, %0, $1, $6, $4, $5)", "....ii.")
        }
        Op::CooperativeVectorMatrixMulNV => {
            ("coopVecMatMulNV($a, $0, $1, %2, $3, $4, $5, $6, $7, $8, $9)", ".i..i..i..")
        }
        Op::CooperativeVectorMatrixMulAddNV => {
            ("coopVecMatMulAddNV($d, $0, $1, %2, $3, $4, %5, $6, $7, $8, $9, $a, $b, $c)", ".i..i..i..i..")
        }
        _ => return None,
    })
}

fn call_vector_function(builder: &mut Builder, inst: Value, template: &str, signs: &str) -> Option<Value> {
    let (ty, mut args) = (builder[inst].ty, builder.copy_args(inst));
    // Only a stride can be missing, and only the scopes of memory operands can follow.
    args.resize(signs.len(), builder.u32(0));
    for (arg, sign) in args.iter_mut().zip(signs.bytes()) {
        // An offset of 64 bits must not be cut.
        if builder.types.scalar_of(builder[*arg].ty).is_some_and(|scalar| scalar.bits() == 64) {
            return None;
        }
        *arg = to_int(builder, *arg, sign == b'i');
    }
    let result = (ty != Type::VOID).then(|| builder.variable(ty, None));
    args.extend(result);
    let call = builder.native(template, Effects::all(), Type::VOID, &args);
    Some(result.map_or(call, |result| builder.load(result)))
}

fn has_layout_and_stride(module: &Module, args: &[Value]) -> bool {
    matches!(*args, [layout, _, ..] if module[layout].place == Place::Constant)
}

/// Whether the pointer is to a scalar or a vector in an array without padding.
fn is_element(module: &Module, pointer: Value) -> bool {
    let ((root, indices), element) = (module.path(pointer), module.pointee(pointer));
    let Some((_, leading)) = indices.split_last() else { return false };
    let part = |ty, &index| module.types.part(ty, module.constant_u32(index).unwrap_or(0));
    let size = module.types.scalar_of(element).map(|scalar| scalar.bytes() * module.types.width(element));
    match leading.iter().try_fold(module.pointee(root), part).map(|array| module.types[array]) {
        Some(TypeData::Array { stride: Stride::Bytes(stride), .. }) => Some(stride) == size,
        Some(TypeData::Array { .. }) => size.is_some(),
        _ => false,
    }
}

fn transfer(builder: &mut Builder, name: &str, matrix: Value, pointer: Value, layout: Value, stride: Value) -> Value {
    let mut chain = pointer;
    while builder.args(chain).len() < 2 {
        chain = builder.args(chain)[0];
    }
    let args = builder.copy_args(chain);
    let array = builder.access(args[0], &args[1..args.len() - 1]);
    if array != args[0] {
        builder[array].decorations = builder[chain].decorations;
    }
    let mut call = Call::default();
    call.value(matrix);
    call.place(array);
    for (number, signed) in [(args[args.len() - 1], false), (stride, false), (layout, true)] {
        call.value(to_int(builder, number, signed));
    }
    call.emit(builder, name, Effects::all(), Type::VOID)
}

/// GLSL takes the signs from the types, so the function serves only if the operands say the same.
fn multiply_add(builder: &mut Builder, inst: Value) -> Option<Value> {
    let (ty, args) = (builder[inst].ty, builder.copy_args(inst));
    let stated = builder.literals(inst).first().copied().unwrap_or(0);
    let is_signed = |value: Value| {
        builder
            .types
            .part(builder[value].ty, 0)
            .and_then(|ty| builder.types.scalar_of(ty))
            .is_some_and(Scalar::is_signed)
    };
    // The low bits of the operands say which of the three matrices and the result are signed.
    let signs = args.iter().chain([&inst]).rev().fold(0, |mask, &value| mask << 1 | u32::from(is_signed(value)));
    if builder[args[2]].ty != ty || stated & !SATURATING != signs {
        return None;
    }
    let saturates = stated & SATURATING != 0;
    let template =
        if saturates { "coopMatMulAdd($*, gl_MatrixOperandsSaturatingAccumulation)" } else { "coopMatMulAdd($*)" };
    Some(builder.native(template, Effects::CONVERGENT, ty, &args))
}
