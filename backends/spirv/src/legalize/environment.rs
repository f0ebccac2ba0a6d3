//! Refuses what belongs to one of Vulkan and OpenGL when the target is the other.

use spivot_ir::spirv::{BuiltIn, Decoration, Dim, ExecutionMode, ExecutionModel, StorageClass};
use spivot_ir::{Contents, Module, Op, Result, TypeData, Value, unsupported};

use crate::Environment;

pub fn check_environment(module: &Module, environment: Environment) -> Result<()> {
    let lacked_by = if environment.is_vulkan() { lacked_by_vulkan } else { lacked_by_opengl };
    for &variable in module.globals.iter().filter(|&&global| module[global].op == Op::Variable) {
        if let Some(what) = lacked_by(module, variable) {
            return Err(unsupported!(module[variable].span, "{environment} has no {what}"));
        }
    }
    let is_opengl_only = |kind| matches!(kind, ExecutionMode::OriginLowerLeft | ExecutionMode::PixelCenterInteger);
    match module.entry_points.iter().flat_map(|entry| &entry.modes).find(|mode| is_opengl_only(mode.kind)) {
        Some(mode) if environment.is_vulkan() => {
            Err(unsupported!(mode.span, "{environment} has no execution mode {}", mode.kind))
        }
        _ => Ok(()),
    }
}

fn lacked_by_vulkan(module: &Module, variable: Value) -> Option<&'static str> {
    let (space, decorations) = (module.space(variable)?, module[variable].decorations);
    let element = module.types.innermost_element(module.pointee(variable));
    let is_opaque = module.types.contains(element, Contents::HANDLE | Contents::OTHER);
    let is_resource =
        matches!(space, StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer);
    let has_vertex_stage = || module.entry_points.iter().any(|entry| entry.stage == ExecutionModel::Vertex);
    Some(match module.built_in(decorations) {
        Some(BuiltIn::VertexId) => "built-in VertexId",
        Some(BuiltIn::InstanceId) if has_vertex_stage() => "built-in InstanceId for vertex shaders",
        _ if space == StorageClass::AtomicCounter => "atomic counters",
        _ if space == StorageClass::UniformConstant && (!is_opaque || module.types.as_struct(element).is_some()) => {
            "uniforms outside blocks"
        }
        _ if module.types.as_image(element).is_some_and(|image| image.dim == Dim::Rect) => "rectangle images",
        _ if is_resource && module.has(decorations, Decoration::Location) => "resources with a location",
        _ => return None,
    })
}

fn lacked_by_opengl(module: &Module, variable: Value) -> Option<&'static str> {
    Some(match module.types[module.types.innermost_element(module.pointee(variable))] {
        TypeData::Image(image) if image.dim == Dim::SubpassData => "subpass inputs",
        _ if module.space(variable)? == StorageClass::PushConstant => "push constants",
        _ => return None,
    })
}
