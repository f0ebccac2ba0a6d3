//! Vulkan lets an input have fewer components than the output that feeds it, and OpenGL does not. A stage knows nothing
//! of its neighbours, so they agree only if every varying has four.

use rustc_hash::FxHashSet;
use spivot_ir::spirv::Decoration;
use spivot_ir::{Builder, Contents, EntitySet, Module, Op, Result, Rewrite, Type, Value, unsupported};
use spivot_passes::{remove_dead_code, split_accesses};

use super::varyings::is_varying;
use crate::built_ins::with_element;

/// Varying structs must have been taken apart.
pub fn widen_varyings(module: &mut Module) -> Result<()> {
    let place =
        |global: Value| (module.space(global), module.decoration(module[global].decorations, Decoration::Location));
    let is_offset = |&global: &Value| module.decoration(module[global].decorations, Decoration::Component) > Some(0);
    let shared: FxHashSet<_> = module.globals.iter().copied().filter(is_offset).map(place).collect();
    let is_narrow = |&global: &Value| {
        let element = module.types.innermost_element(module.pointee(global));
        is_varying(module, global)
            && matches!(module.types.component(element), Type::F32 | Type::I32 | Type::U32)
            && !module.types.contains(element, Contents::MATRIX)
            && module.types.width(element) < 4
            && !shared.contains(&place(global))
            && !module.has(module[global].decorations, Decoration::Offset)
    };
    let mut narrow = EntitySet::new();
    narrow.extend(module.globals.iter().copied().filter(is_narrow));
    let is_part =
        |module: &Module, pointer: Value| module.space(pointer).is_some() && narrow.contains(module.root(pointer));
    split_accesses(module, |module, pointer| {
        is_part(module, pointer) && module.types.is_aggregate(module.pointee(pointer))
    })?;
    for global in narrow.iter() {
        let (whole, space) = (module.pointee(global), module.space(global).unwrap_or_default());
        let wide = module.types.vector(module.types.component(module.types.innermost_element(whole)), 4);
        let whole = with_element(module, whole, wide);
        module[global].ty = module.types.pointer(space, whole);
    }
    module.rewrite(|builder, inst| {
        if builder[inst].op == Op::CopyMemory && builder.args(inst).iter().any(|&arg| is_part(builder, arg)) {
            let [target, source] = [0, 1].map(|side| builder.args(inst)[side]);
            // Where both sides are widened, all four components may be copied.
            let width = [target, source].map(|pointer| builder.types.width(builder.pointee(pointer)));
            let (target, source) = (anew(builder, target), anew(builder, source));
            let value = builder.load(source);
            let value = builder.slice(value, 0, width[0].min(width[1]));
            store_leading(builder, target, value);
            return Ok(Rewrite::Remove);
        }
        let accesses = [
            Op::Load,
            Op::Store,
            Op::GlslInterpolateAtCentroid,
            Op::GlslInterpolateAtSample,
            Op::GlslInterpolateAtOffset,
        ];
        let op = builder[inst].op;
        if !accesses.contains(&op) && !op.is_access_chain() && builder.args(inst).iter().any(|&it| is_part(builder, it))
        {
            return Err(unsupported!(builder.span, "a varying that {op} takes by reference cannot be widened"));
        }
        let is_access = |&pointer: &Value| !op.is_access_chain() && is_part(builder, pointer);
        let Some(pointer) = builder.args(inst).first().copied().filter(is_access) else { return Ok(Rewrite::Keep) };
        let (pointer, mut args) = (anew(builder, pointer), builder.copy_args(inst));
        if op == Op::Store {
            store_leading(builder, pointer, args[1]);
            return Ok(Rewrite::Remove);
        }
        // A load or an interpolation.
        args[0] = pointer;
        let (ty, literals) = (builder.pointee(pointer), builder.copy_literals(inst));
        let wide = builder.emit_with(op, ty, &args, &literals);
        Ok(Rewrite::Replace(builder.slice(wide, 0, builder.types.width(builder[inst].ty))))
    })?;
    remove_dead_code(module);
    Ok(())
}

/// The same place, with the type that it has now.
fn anew(builder: &mut Builder, pointer: Value) -> Value {
    let (root, indices) = builder.path(pointer);
    builder.access(root, &indices)
}

fn store_leading(builder: &mut Builder, pointer: Value, value: Value) {
    let (ty, given) = (builder.types.plain(builder.pointee(pointer)), builder.types.width(builder[value].ty));
    let mut parts = vec![value];
    parts.extend((given..builder.types.width(ty)).map(|_| builder.module.null(builder.module.types.component(ty))));
    let whole = builder.construct(ty, &parts);
    builder.store(pointer, whole);
}
