//! Lowers variable pointers to integers, for targets that have none. `docs/pointers.md` has the method and its limits.
//!
//! A pointer becomes an *address*: a tag that names its *shape* (a variable and a path with holes), and an index for
//! each hole. Only the parts of an address that can vary exist at run time.

mod accesses;
mod arithmetic;
mod facts;
mod flow;
mod lowering;
mod shapes;
mod storage;
#[cfg(test)]
mod tests;

use spivot_ir::spirv::{Capability, StorageClass};
use spivot_ir::{
    Contents, EntityRef, MAX_NESTING, Module, Node, Op, OpSet, Region, Result, Span, Type, Value, over_limit,
    unsupported,
};

use crate::expansion::Budget;
use crate::{global_uses, remove_dead_code};

/// Afterwards every logical pointer is a variable, a parameter in `Function`, `Private` or `UniformConstant` memory,
/// or an access chain or copy of one. None is stored, chosen, stepped or compared. Physical pointers are untouched.
pub fn lower_variable_pointers(module: &mut Module) -> Result<()> {
    let lowered = [Capability::VariablePointers, Capability::VariablePointersStorageBuffer];
    module.origin.capabilities.retain(|capability| !lowered.contains(capability));
    if first_variable_pointer(module).is_none() {
        return Ok(());
    }
    let uses_before = (module.entry_points.len() > 1).then(|| global_uses(module));
    drop_zero_steps(module);
    lowering::lower(module)?;
    remove_dead_code(module);
    for &function in &module.function_order {
        if nesting(&module.functions[function].body) > MAX_NESTING {
            let span = module.functions[function].span;
            return Err(over_limit!(span, "without variable pointers this nests more than {MAX_NESTING} deep"));
        }
    }
    let Some(uses_before) = uses_before else { return Ok(()) };
    // A pipeline need not bind what only another entry point uses.
    let uses = global_uses(module);
    for entry in &module.entry_points {
        let before: rustc_hash::FxHashSet<_> = uses_before[entry.function].iter().collect();
        if !uses[entry.function].iter().all(|global| before.contains(global)) {
            return Err(unsupported!(
                entry.span,
                "this entry point shares variable pointers with one that uses other variables; translate one at a time"
            ));
        }
    }
    Ok(())
}

fn is_logical_pointer(module: &Module, ty: Type) -> bool {
    module.types.as_pointer(ty).is_some_and(|pointer| pointer.space != StorageClass::PhysicalStorageBuffer)
}

/// Whether a parameter is a pointer that must be passed as an address.
fn is_lowered_param(module: &Module, param: Value) -> bool {
    use StorageClass as Space;
    !matches!(
        module.space(param),
        None | Some(Space::Function | Space::Private | Space::UniformConstant | Space::PhysicalStorageBuffer)
    )
}

/// Every value ever made, in a function or not.
fn all_values(module: &Module) -> impl Iterator<Item = Value> + use<> {
    (0..module.value_count()).map(Value::new)
}

/// A value that `lower_variable_pointers` would rewrite, if there is any.
pub fn first_variable_pointer(module: &Module) -> Option<Value> {
    let holds_pointer = |ty| module.types.contains(ty, Contents::LOGICAL_POINTER);
    let is_variable = |value: Value| match module[value].op {
        Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => holds_pointer(module[module.args(value)[0]].ty),
        _ if !holds_pointer(module[value].ty) => false,
        Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject | Op::ImageTexelPointer | Op::TypeRef => false,
        Op::Variable | Op::UntypedVariableKHR => holds_pointer(module.pointee(value)),
        Op::FunctionParameter if module.space(value).is_some() => {
            is_lowered_param(module, value) || holds_pointer(module.pointee(value))
        }
        _ => true,
    };
    // Nearly every pointer is one of these, and points to no other.
    static ORDINARY: OpSet = OpSet::of(&[Op::Variable, Op::AccessChain]);
    let is_comparing = module.may_use_any(&[Op::PtrEqual, Op::PtrNotEqual, Op::PtrDiff]);
    let is_suspect = |value: Value| {
        let Node { op, ty, .. } = module[value];
        is_comparing
            | holds_pointer(ty) & !ORDINARY.contains(op)
            | module.types.may_point_to(ty, Contents::LOGICAL_POINTER)
    };
    all_values(module).find(|&value| is_suspect(value) && is_variable(value))
}

/// A `PtrAccessChain` that stays where it is needs no address, so it may start from any variable.
fn drop_zero_steps(module: &mut Module) {
    for value in all_values(module) {
        if matches!(module[value].op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain)
            && is_logical_pointer(module, module[value].ty)
            && module.constant_bits(module.args(value)[1]) == Some(0)
        {
            let mut args = module.copy_args(value);
            args.remove(1);
            module.redefine(value, Op::AccessChain, &args, &[]);
        }
    }
}

fn nesting(region: &Region) -> usize {
    let mut deepest = 0;
    for construct in region.constructs() {
        for inner in construct.regions() {
            deepest = deepest.max(nesting(inner) + 1);
        }
    }
    deepest
}

/// Accounts for handling one shape of one pointer, which keeps the pass linear in the module.
fn spend(budget: &mut Budget) -> Result<()> {
    budget.spend_part().map_err(|_| {
        over_limit!(
            Span::NONE,
            "too many pointers can each point to too many places: the limit is {} pairs",
            budget.limit
        )
    })
}
