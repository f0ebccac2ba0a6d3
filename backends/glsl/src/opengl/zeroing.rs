//! Workgroup memory has no initialiser in OpenGL, so the first invocation stores the zeros.

use spivot_ir::spirv::{BuiltIn, Decoration, StorageClass};
use spivot_ir::{Builder, Effects, Module, Op, Place, Type, Value};
use spivot_passes::global_uses;

/// Each member of a struct takes a statement, so a variable with more than this is left to be refused.
const MAX_STRUCT_PARTS: u64 = 1 << 12;

pub fn zero_workgroup_memory(module: &mut Module) {
    let function = module.entry_points[0].function;
    let is_zeroed = |&global: &Value| {
        module[global].place == Place::Global
            && module.space(global) == Some(StorageClass::Workgroup)
            && module.args(global).first().is_some_and(|&initial| {
                module[initial].op == Op::ConstantNull || module.constant_bits(initial) == Some(0)
            })
            && is_small(module, module.pointee(global), &mut { MAX_STRUCT_PARTS })
    };
    if !module.globals.iter().any(is_zeroed) {
        return;
    }
    let variables: Vec<Value> = global_uses(module)[function].iter().copied().filter(is_zeroed).collect();
    variables.iter().for_each(|&variable| module.set_args(variable, &[]));
    let invocation = module.add_global("", StorageClass::Input, Type::U32, None);
    module.decorate(invocation, Decoration::BuiltIn, &[BuiltIn::LocalInvocationIndex.0]);
    module.prepend(function, |builder| {
        let operands = [builder.load(invocation), builder.u32(0)];
        let is_first = builder.test(Op::IEqual, &operands);
        builder.if_then(is_first, |builder| {
            variables.iter().for_each(|&variable| store_zeros(builder, variable));
            None
        });
        builder.native("memoryBarrierShared()", Effects::all(), Type::VOID, &[]);
        builder.native("barrier()", Effects::all(), Type::VOID, &[]);
    });
}

fn is_small(module: &Module, ty: Type, budget: &mut u64) -> bool {
    module.types.members(module.types.innermost_element(ty)).iter().all(|member| {
        *budget = budget.saturating_sub(1);
        *budget > 0 && is_small(module, member.ty, budget)
    })
}

fn store_zeros(builder: &mut Builder, pointer: Value) {
    let ty = builder.pointee(pointer);
    if let Some(length) = builder.array_length(ty) {
        builder.for_each_index(length, |builder, index| {
            let element = builder.access(pointer, &[index]);
            store_zeros(builder, element);
        });
    } else if let Some(count) = builder.types.as_struct(ty).map(|definition| definition.members.len() as u32) {
        for index in 0..count {
            let member = builder.access_part(pointer, index);
            store_zeros(builder, member);
        }
    } else {
        let ty = builder.types.plain(ty);
        let zero = builder.null(ty);
        builder.store(pointer, zero);
    }
}
