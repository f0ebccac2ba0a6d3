//! Before Vulkan 1.3, which takes `LocalSizeId`, only the `WorkgroupSize` built-in can be specialised.

use spivot_ir::spirv::{BuiltIn, Decoration, Version};
use spivot_ir::{Module, Op, Place, Result, Span, Type, Value};

use crate::Environment;

pub fn add_workgroup_size_built_in(module: &mut Module, environment: Environment) -> Result<()> {
    let sizes = || module.entry_points.iter().filter_map(|entry| Some((entry.workgroup_size?, entry.span)));
    let is_specialised = |size: &[Value; 3]| size.iter().any(|&extent| module[extent].place == Place::Spec);
    let Some((size, span)) = sizes().find(|(size, _)| is_specialised(size)) else { return Ok(()) };
    // The built-in overrides the size of every entry point.
    if sizes().any(|(other, _)| other != size) {
        let what = "a specialised workgroup size beside a different one of another entry point";
        return Err(environment.too_old(span, what, Version(1, 6)));
    }
    let is_word = |&extent: &Value| module.types.scalar_of(module[extent].ty).is_some_and(|it| it.bits() == 32);
    if !size.iter().all(is_word) {
        return Err(environment.too_old(span, "a specialised workgroup size of other than 32 bits", Version(1, 6)));
    }
    let vector = size_vector(module, size, span);
    module.decorate(vector, Decoration::BuiltIn, &[BuiltIn::WorkgroupSize.0]);
    Ok(())
}

fn size_vector(module: &mut Module, size: [Value; 3], span: Span) -> Value {
    let ty = module.types.vector(Type::U32, 3);
    let is_vector = |&global: &Value| module[global].op == Op::SpecConstantComposite && module[global].ty == ty;
    if let Some(found) = module.globals.iter().copied().filter(is_vector).find(|&global| module.args(global) == size) {
        return found;
    }
    let add_spec = |module: &mut Module, op, ty, args: &[Value]| {
        let value = module.add(Place::Spec, op, ty, args, &[], span);
        module.globals.push(value);
        value
    };
    let parts = size.map(|extent| match module.constant_u32(extent) {
        Some(number) => module.u32(number),
        None if module[extent].ty == Type::U32 => extent,
        // `OpBitcast` is not a specialisation operation.
        None => {
            let zero = module.u32(0);
            add_spec(module, Op::IAdd, Type::U32, &[extent, zero])
        }
    });
    add_spec(module, Op::SpecConstantComposite, ty, &parts)
}
