//! Rewrites forms of instructions that the target's version lacks.

use spivot_ir::spirv::{Decoration, EnumKind, ImageOperands, LoopControl, Scope, StorageClass, Version, bits};
use spivot_ir::{Builder, ConstructKind, Module, Op, Place, Result, Rewrite, Type, TypeData, Value};

use crate::Environment;

pub fn rewrite_instructions(module: &mut Module, environment: Environment) -> Result<()> {
    let version = environment.version();
    let is_downgrade = module.origin.version.unwrap_or(Version::LATEST) > version;
    if !is_downgrade && !module.may_use(Op::CopyMemory) {
        return Ok(());
    }
    module.rewrite(|builder, inst| {
        let is_constant = |&value: &Value| builder[value].place != Place::Local;
        match (builder[inst].op, builder.args(inst)) {
            (Op::CopyMemory, &[target, source, ..]) => return Ok(copy_memory(builder, inst, target, source, version)),
            (Op::Select, &[condition, chosen, other]) if version < Version(1, 4) => {
                return Ok(select(builder, condition, chosen, other));
            }
            (Op::GroupNonUniformBroadcast, [_, _, lane]) if version < Version(1, 5) && !is_constant(lane) => {
                return Ok(Rewrite::Replace(builder.emit(
                    Op::GroupNonUniformShuffle,
                    builder[inst].ty,
                    &builder.copy_args(inst),
                )));
            }
            (Op::GroupNonUniformQuadBroadcast, [_, _, lane]) if version < Version(1, 5) && !is_constant(lane) => {
                return Err(environment.too_old(builder.span, "a quad broadcast from a computed lane", Version(1, 5)));
            }
            (Op::ControlBarrier | Op::MemoryBarrier, [scopes @ .., _]) if is_downgrade && version < Version(1, 3) => {
                if scopes.iter().any(|&scope| builder.constant_u32(scope) == Some(Scope::Subgroup.0)) {
                    return Err(environment.too_old(builder.span, "a subgroup barrier", Version(1, 3)));
                }
            }
            _ => drop_image_hints(builder, inst, version),
        }
        Ok(Rewrite::Keep)
    })
}

/// `OpCopyMemory` takes two pointers to one type, and before 1.4 one set of operands for both.
fn copy_memory(builder: &mut Builder, inst: Value, target: Value, source: Value, version: Version) -> Rewrite {
    let (for_target, for_source) = builder.copy_operands(inst);
    let (to, from) = (builder.pointee(target), builder.pointee(source));
    let has_one_mask = builder.literals(inst).len() <= 1 + usize::from(for_target.alignment.is_some());
    if to == Type::VOID || from == Type::VOID || to == from && (has_one_mask || version >= Version(1, 4)) {
        return Rewrite::Keep;
    }
    let value = builder.load_with(source, for_source);
    builder.store_with(target, value, for_target);
    Rewrite::Remove
}

/// Before 1.4 the condition has as many components as the result, and that is a scalar, a vector or a pointer.
fn select(builder: &mut Builder, condition: Value, chosen: Value, other: Value) -> Rewrite {
    match builder.type_data(chosen) {
        TypeData::Vector { count, .. } if builder[condition].ty == Type::BOOL => {
            let conditions = builder.splat(condition, count);
            Rewrite::Replace(builder.select(conditions, chosen, other))
        }
        TypeData::Matrix { .. } | TypeData::Array { .. } | TypeData::Struct(_) => {
            Rewrite::Replace(builder.if_else_value(condition, |_| chosen, other))
        }
        _ => Rewrite::Keep,
    }
}

/// An extension of the texel that its type implies anyway is a hint. Any other stays, and is refused when written.
fn drop_image_hints(module: &mut Module, inst: Value, version: Version) {
    let &[mask] = module.literals(inst) else { return };
    let Some(access) = module.as_image_access(inst) else { return };
    let mut dropped = if version < Version(1, 6) { ImageOperands::Nontemporal } else { ImageOperands::None };
    if let Some(image) = module.types.as_image(module[access.image].ty).filter(|_| version < Version(1, 4)) {
        let is_signed = module.types.scalar_of(image.texel).is_some_and(|texel| texel.is_signed());
        dropped = dropped | if is_signed { ImageOperands::SignExtend } else { ImageOperands::ZeroExtend };
    }
    if access.mask.intersects(dropped) {
        let kept = Some(mask & !dropped.0).filter(|&kept| kept != 0);
        module.redefine(inst, module[inst].op, &module.copy_args(inst), kept.as_slice());
    }
}

/// Drops the loop controls and decorations that came with 1.1 to 1.4 and only help an optimiser.
pub fn drop_new_hints(module: &mut Module, version: Version) {
    if module.origin.version.is_some_and(|origin| origin <= version) {
        return;
    }
    let mut values = module.globals.clone();
    module.for_each_inst(|inst| values.push(inst));
    values.extend(module.function_order.iter().flat_map(|&function| &module.functions[function].params));
    for value in values {
        let is_private = matches!(module.space(value), Some(StorageClass::Function | StorageClass::Private));
        module[value].decorations = module.filter_decorations(module[value].decorations, |kind| match kind {
            Decoration::NoSignedWrap | Decoration::NoUnsignedWrap | Decoration::UniformId => false,
            Decoration::NonWritable => !is_private,
            _ => true,
        });
    }
    module.for_each_body(|_, _, body| {
        body.for_each_region_mut(&mut |region| {
            for construct in region.constructs_mut().filter(|each| matches!(each.kind, ConstructKind::Loop(_))) {
                construct.control = loop_control_for(&construct.control, version).into();
            }
        });
    });
}

fn loop_control_for(control: &[u32], version: Version) -> Vec<u32> {
    let Some((&mask, mut literals)) = control.split_first() else { return Vec::new() };
    let mut kept = vec![LoopControl::None.0];
    for hint in bits(mask).filter_map(|bit| EnumKind::LoopControl.enumerant(bit)) {
        let (own, rest) = literals.split_at(hint.operands().len().min(literals.len()));
        literals = rest;
        if hint.needs().since <= version {
            kept[0] |= hint.value;
            kept.extend(own);
        }
    }
    kept
}
