//! The types of built-in variables, which passes and backends take for granted.

use super::describe::describe;
use super::rules::{BOOLS, FLOATS, INTS, Inst, Shape};
use crate::spirv::{BuiltIn, StorageClass};
use crate::{Decorations, EntitySet, Module, Result, Type, invalid};

/// The structs that have been looked at. Many variables may share one.
#[derive(Default)]
pub struct Checked {
    blocks: EntitySet<Type>,
    members: EntitySet<Type>,
}

/// Checks a global variable, and the members of its block.
pub fn check(variable: &Inst, checked: &mut Checked) -> Result<()> {
    let (module, types) = (variable.module, variable.types());
    let pointee = module.pointee(variable.value);
    check_one(variable, module[variable.value].decorations, pointee)?;
    check_space(variable)?;
    let block = types.innermost_element(pointee);
    let members = types.members(block);
    let is_varying = matches!(module.space(variable.value), Some(StorageClass::Input | StorageClass::Output));
    if members.is_empty() || !is_varying || !checked.blocks.insert(block) {
        return Ok(());
    }
    members.iter().try_for_each(|member| {
        check_one(variable, member.decorations, member.ty)?;
        let is_nested = holds_built_in(module, member.ty, &mut checked.members);
        variable.require(!is_nested, "a struct of built-ins cannot be a member of another")
    })
}

fn holds_built_in(module: &Module, ty: Type, seen: &mut EntitySet<Type>) -> bool {
    let inner = module.types.innermost_element(ty);
    let members = module.types.members(inner);
    !members.is_empty()
        && seen.insert(inner)
        && members.iter().any(|it| module.built_in(it.decorations).is_some() || holds_built_in(module, it.ty, seen))
}

/// Passes make private copies of inputs and outputs.
fn check_space(variable: &Inst) -> Result<()> {
    let module = variable.module;
    match (module.built_in(module[variable.value].decorations), module.space(variable.value)) {
        (Some(BuiltIn::SamplerHeapEXT | BuiltIn::ResourceHeapEXT), _)
        | (_, Some(StorageClass::Input | StorageClass::Output | StorageClass::Private))
        | (None, _) => Ok(()),
        (Some(built_in), _) => Err(invalid!(variable.span, "the built-in {built_in} must be an input or an output")),
    }
}

fn check_one(variable: &Inst, decorations: Decorations, ty: Type) -> Result<()> {
    let (module, types) = (variable.module, variable.types());
    let Some(built_in) = module.built_in(decorations) else { return Ok(()) };
    // Some stages have one for each vertex or primitive.
    let element = types.innermost_element(ty);
    match shape_of(built_in) {
        Some(shape) if !shape.accepts(types, element) => {
            let found = describe(module, element);
            Err(invalid!(variable.span, "the built-in {built_in} is made of {found} where {shape} is needed"))
        }
        _ => Ok(()),
    }
}

#[rustfmt::skip]
fn shape_of(built_in: BuiltIn) -> Option<Shape> {
    use BuiltIn as B;
    let (floats, ints) = (FLOATS.bits(32), INTS.bits(32));
    Some(match built_in {
        B::Position | B::FragCoord => floats.width(4),
        B::TessCoord | B::BaryCoordKHR | B::BaryCoordNoPerspKHR => floats.width(3),
        B::PointCoord | B::SamplePosition => floats.width(2),
        B::PointSize | B::ClipDistance | B::CullDistance | B::FragDepth | B::TessLevelOuter | B::TessLevelInner => {
            floats.width(1)
        }
        B::FrontFacing | B::HelperInvocation | B::CullPrimitiveEXT | B::FullyCoveredEXT => BOOLS.width(1),
        B::WorldRayOriginKHR | B::WorldRayDirectionKHR | B::ObjectRayOriginKHR | B::ObjectRayDirectionKHR => {
            floats.width(3)
        }
        B::RayTminKHR | B::RayTmaxKHR => floats.width(1),
        B::PrimitiveTriangleIndicesEXT | B::LaunchIdKHR | B::LaunchSizeKHR => ints.width(3),
        B::PrimitiveLineIndicesEXT | B::FragSizeEXT => ints.width(2),
        B::PrimitivePointIndicesEXT | B::PrimitiveShadingRateKHR | B::ShadingRateKHR | B::FragInvocationCountEXT
        | B::InstanceCustomIndexKHR | B::RayGeometryIndexKHR | B::HitKindKHR | B::IncomingRayFlagsKHR
        | B::CullMaskKHR => ints.width(1),
        B::NumWorkgroups | B::WorkgroupId | B::LocalInvocationId | B::GlobalInvocationId => ints.width(3),
        B::VertexId | B::InstanceId | B::VertexIndex | B::InstanceIndex | B::BaseVertex | B::BaseInstance
        | B::DrawIndex | B::PrimitiveId | B::InvocationId | B::Layer | B::ViewportIndex | B::PatchVertices
        | B::SampleId | B::SampleMask | B::ViewIndex | B::DeviceIndex | B::LocalInvocationIndex | B::SubgroupSize
        | B::NumSubgroups | B::SubgroupId | B::SubgroupLocalInvocationId | B::FragStencilRefEXT => ints.width(1),
        B::SubgroupEqMask | B::SubgroupGeMask | B::SubgroupGtMask | B::SubgroupLeMask | B::SubgroupLtMask => INTS,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use crate::validate::testing::check_module;

    #[test]
    fn variables_and_members_are_checked() {
        check_module(
            "global %g: ptr<Output, `vec4<f32>~vec3<f32>`> = Variable [BuiltIn Position]",
            "a vector of 4 32-bit floats is needed",
        );
        check_module(
            "struct $S { `f32~u32` [BuiltIn PointSize] }\nglobal %g: ptr<Input, array<$S, 3>> = Variable",
            "PointSize",
        );
        // Only an input or an output counts as having had its block checked.
        check_module(
            "struct $S { `f32~u32` [BuiltIn PointSize] }
            global %a: ptr<Private, $S> = Variable\nglobal %b: ptr<Output, $S> = Variable",
            "PointSize",
        );
    }
}
