//! An image's format is part of its type in SPIR-V, and in GLSL is not. So a function that takes an image gets a copy
//! for each format that it is called with.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{EntitySet, FunctionId, Module, Op, Result, Substitution, Type, Value};
use spivot_passes::{GrowthLimit, clone_function};

pub fn specialise_by_format(module: &mut Module, main: FunctionId) -> Result<()> {
    let takes_handle = |&param: &Value| module.space(param) == Some(StorageClass::UniformConstant);
    if !module.functions.values().any(|function| function.params.iter().any(takes_handle)) {
        return Ok(());
    }
    let (limit, mut cloned) = (GrowthLimit::new(module), Substitution::default());
    let mut copies: FxHashMap<(FunctionId, SmallVec<[Type; 4]>), FunctionId> = FxHashMap::default();
    let (mut pending, mut seen) = (vec![main], EntitySet::new());
    while let Some(caller) = pending.pop() {
        let mut calls = Vec::new();
        module.functions[caller]
            .body
            .for_each_inst(&mut |inst| calls.extend(module.as_call(inst).map(|call| (inst, call.0))));
        for (call, mut callee) in calls {
            let types: SmallVec<[Type; 4]> = module.args(call)[1..].iter().map(|&arg| module[arg].ty).collect();
            if !module.functions[callee].params.iter().map(|&param| module[param].ty).eq(types.iter().copied()) {
                limit.check(module, callee)?;
                callee = *copies.entry((callee, types)).or_insert_with_key(|(original, types)| {
                    let copy = clone_function(module, *original, &mut cloned);
                    retype(module, copy, types);
                    copy
                });
                module.args_mut(call)[0] = module.function_ref(callee);
            }
            pending.extend(seen.insert(callee).then_some(callee));
        }
    }
    module.order_functions()
}

/// Gives the parameters new types, and with them the elements and images that are taken from them.
fn retype(module: &mut Module, function: FunctionId, types: &[Type]) {
    for (param, &ty) in module.functions[function].params.clone().into_iter().zip(types) {
        module[param].ty = ty;
    }
    module.with_body(function, |module, body| {
        body.for_each_inst(&mut |inst| {
            let Some(&base) =
                module.args(inst).first().filter(|&&base| module.space(base) == Some(StorageClass::UniformConstant))
            else {
                return;
            };
            let pointee = module.pointee(base);
            module[inst].ty = match module[inst].op {
                Op::Load => pointee,
                Op::AccessChain => {
                    let part = |whole, &index| {
                        module.types.part(whole, module.constant_u32(index).unwrap_or(0)).unwrap_or(whole)
                    };
                    let part = module.args(inst)[1..].iter().fold(pointee, part);
                    module.types.pointer(StorageClass::UniformConstant, part)
                }
                _ => return,
            };
        });
    });
}
