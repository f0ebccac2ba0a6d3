//! What kind of resource a module-scope variable is.

use spivot_ir::spirv::{Decoration, Dim, StorageClass};
use spivot_ir::{Length, Module, Op, TypeData, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    UniformBuffer,
    StorageBuffer,
    PushConstants,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    InputAttachment,
    Sampler,
    AccelerationStructure,
    /// Such as OpenGL's uniforms outside blocks.
    Other,
}

/// `None` if a host binds nothing to the variable.
pub fn resource_kind(module: &Module, variable: Value) -> Option<ResourceKind> {
    let element = module.types.innermost_element(module.pointee(variable));
    Some(match (module.space(variable)?, module.types[element], module.types.as_image(element)) {
        (StorageClass::Uniform, ..) => ResourceKind::UniformBuffer,
        (StorageClass::StorageBuffer, ..) => ResourceKind::StorageBuffer,
        (StorageClass::PushConstant, ..) => ResourceKind::PushConstants,
        (StorageClass::UniformConstant, data, Some(image)) => match (image.dim, image.sampled == 2) {
            (Dim::SubpassData, _) => ResourceKind::InputAttachment,
            (Dim::Buffer, true) => ResourceKind::StorageTexelBuffer,
            (Dim::Buffer, false) => ResourceKind::UniformTexelBuffer,
            (_, true) => ResourceKind::StorageImage,
            _ if matches!(data, TypeData::SampledImage(_)) => ResourceKind::CombinedImageSampler,
            _ => ResourceKind::SampledImage,
        },
        (StorageClass::UniformConstant, TypeData::Sampler, _) => ResourceKind::Sampler,
        (StorageClass::UniformConstant, TypeData::Other { declaration, .. }, _)
            if module[declaration].op == Op::TypeAccelerationStructureKHR =>
        {
            ResourceKind::AccelerationStructure
        }
        (StorageClass::UniformConstant | StorageClass::AtomicCounter, ..) => ResourceKind::Other,
        _ => return None,
    })
}

/// The set and the binding. A variable without a set is in set 0.
pub fn resource_binding(module: &Module, variable: Value) -> Option<(u32, u32)> {
    let number = |decoration| module.decoration(module[variable].decorations, decoration);
    Some((number(Decoration::DescriptorSet).unwrap_or(0), number(Decoration::Binding)?))
}

/// Whether a resource has a decoration such as `NonWritable`, on its variable or on each member of its block.
pub fn is_declared(module: &Module, variable: Value, decoration: Decoration) -> bool {
    let members = module.types.members(module.types.innermost_element(module.pointee(variable)));
    module.has(module[variable].decorations, decoration)
        || !members.is_empty() && members.iter().all(|member| module.has(member.decorations, decoration))
}

/// The name of a variable, or else that of its block.
pub fn resource_name(module: &Module, variable: Value) -> &str {
    let block = module.types.as_struct(module.types.innermost_element(module.pointee(variable)));
    Some(module.name(variable))
        .filter(|name| !name.is_empty())
        .or(block.map(|block| module.str(block.name)))
        .unwrap_or("")
}

/// The length of an array of resources, with specialisation constants at their defaults; 1 for a single resource.
pub fn descriptor_count(module: &Module, variable: Value) -> Option<u32> {
    match module.types[module.pointee(variable)] {
        TypeData::Array { length: Length::Fixed(count), .. } => Some(count),
        TypeData::Array { length: Length::Spec(count), .. } => module.default_bits(count)?.try_into().ok(),
        TypeData::Array { length: Length::Runtime, .. } => None,
        _ => Some(1),
    }
}
