//! An aggregate is loaded or stored through an untyped pointer with the layout of the value's type. The IR's values
//! have none, so it casts the pointer to a typed one. Such a cast is only a view, and is not written.

use rustc_hash::FxHashMap;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{Contents, EntitySet, Module, Op, Type, Value};

/// The views and the access chains on them, each with the untyped pointer type that it really has.
pub(super) fn find_views(module: &Module) -> FxHashMap<Value, Type> {
    let mut views = FxHashMap::default();
    let is_untyped = |ty| {
        let pointer = module.types.as_pointer(ty);
        pointer.is_some_and(|it| it.pointee == Type::VOID && it.space != StorageClass::PhysicalStorageBuffer)
    };
    if !module.may_use(Op::Bitcast) || !module.types.all().any(is_untyped) {
        return views;
    }
    // The casts whose type matters to something other than a load or a store.
    let mut real_casts = EntitySet::new();
    let mut note_use = |value| _ = real_casts.insert(module.root(value));
    module.bodies().for_each(|body| body.for_each_control_operand(&mut note_use));
    module.for_each_inst(|inst| {
        let is_access = matches!(module[inst].op, Op::Load | Op::Store) || module[inst].op.is_access_chain();
        module.args(inst).iter().copied().skip(is_access.into()).for_each(&mut note_use);
    });
    module.for_each_inst(|inst| {
        let Some(&base) = module.args(inst).first() else { return };
        let ty = match module[inst].op {
            Op::Bitcast
                if module.types.contains(module.pointee(inst), Contents::LAYOUT) && !real_casts.contains(inst) =>
            {
                Some(module[base].ty).filter(|&ty| is_untyped(ty))
            }
            op => views.get(&base).copied().filter(|_| op.is_access_chain()),
        };
        views.extend(ty.map(|ty| (inst, ty)));
    });
    views
}
