//! An aggregate is loaded or stored through an untyped pointer with the layout of the value's type. The IR's values
//! have none, so it casts the pointer to a typed one. Such a cast is only a view, and is not written.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{Contents, EntitySet, Module, Op, Type, Value};

/// The views and the access chains on them, each with the untyped pointer type that it really has.
pub(super) fn find_views(module: &Module) -> FxHashMap<Value, Type> {
    let is_untyped = |ty| {
        let pointer = module.types.as_pointer(ty);
        pointer.is_some_and(|it| it.pointee == Type::VOID && it.space != StorageClass::PhysicalStorageBuffer)
    };
    if !module.may_use(Op::Bitcast) || !module.types.all().any(is_untyped) {
        return FxHashMap::default();
    }
    // For each pointer, the cast that it comes from.
    let mut casts: FxHashMap<Value, Value> = FxHashMap::default();
    // The casts whose type matters to something other than a load or a store.
    let mut real_casts = EntitySet::new();
    module.for_each_inst(|inst| {
        let (op, args) = (module[inst].op, module.args(inst));
        let is_access = matches!(op, Op::Load | Op::Store) || op.is_access_chain();
        args.iter()
            .skip(is_access.into())
            .filter_map(|arg| casts.get(arg))
            .for_each(|&cast| _ = real_casts.insert(cast));
        let cast = match (op, args) {
            (Op::Bitcast, &[from]) if is_untyped(module[from].ty) => {
                module.types.contains(module.pointee(inst), Contents::LAYOUT).then_some(inst)
            }
            (_, [base, ..]) if op.is_access_chain() => casts.get(base).copied(),
            _ => None,
        };
        casts.extend(cast.map(|cast| (inst, cast)));
    });
    let mut note_use = |operand| _ = casts.get(&operand).map(|&cast| real_casts.insert(cast));
    module.bodies().for_each(|body| body.for_each_control_operand(&mut note_use));
    let views = casts.into_iter().filter(|&(_, cast)| !real_casts.contains(cast));
    views.map(|(view, cast)| (view, module[module.args(cast)[0]].ty)).collect()
}
