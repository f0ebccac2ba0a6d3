//! Calls the SPIR-V backend.

use spivot_backend_spirv::{Environment, disassemble};
use spivot_ir::spirv::{Decoration, Version};
use spivot_ir::{Module, Result, Value};
use spivot_passes::{
    Steps, descriptor_count, global_uses, lower_variable_pointers, resource_binding, resource_kind, resource_name,
};

use crate::reflection::{Resource, SpecializationConstant};
use crate::target::Family;
use crate::{Options, Output, Reflection, Target};

pub fn environment(target: Target) -> Environment {
    match (target.family, target.version) {
        (Family::OpenGl, _) => Environment::OpenGl4_5,
        (_, (1, 0)) => Environment::Vulkan1_0,
        (_, (1, 1)) => Environment::Vulkan1_1,
        (_, (1, 2)) => Environment::Vulkan1_2,
        (_, (1, 3)) => Environment::Vulkan1_3,
        _ => Environment::Vulkan1_4,
    }
}

/// The latest version whose instructions a frontend may emit.
pub fn version_for_frontends(target: Target) -> Version {
    if target.is_spirv() { environment(target).version() } else { Version::LATEST }
}

pub fn write(steps: &mut Steps, options: &Options) -> Result<(Output, Reflection)> {
    if options.without_variable_pointers {
        steps.run("lower-variable-pointers", lower_variable_pointers)?;
    }
    let reflection = reflect(&steps.module, options);
    let words = spivot_backend_spirv::write(steps, environment(options.target))?;
    Ok((if options.assembly { Output::Text(disassemble(&words)?) } else { Output::Spirv(words) }, reflection))
}

/// SPIR-V keeps its names, bindings and constants.
pub fn reflect(module: &Module, options: &Options) -> Reflection {
    let (mut reflection, uses) = (Reflection::of_entry_points(module, options.target), global_uses(module));
    for (entry, reflected) in module.entry_points.iter().zip(&mut reflection.entry_points) {
        let resource = |&variable: &Value| {
            Some(Resource::new(
                resource_name(module, variable).into(),
                resource_kind(module, variable)?,
                resource_binding(module, variable),
                descriptor_count(module, variable),
            ))
        };
        reflected.resources = uses[entry.function].iter().filter_map(resource).collect();
        reflected.resources.sort_by_key(|resource| (resource.binding.is_none(), resource.set, resource.binding));
    }
    let constant = |&global: &Value| {
        let id = module.decoration(module[global].decorations, Decoration::SpecId)?;
        Some(SpecializationConstant::new(
            id,
            module.name(global).into(),
            module.types.scalar_of(module[global].ty)?,
            None,
        ))
    };
    reflection.specialization_constants = module.globals.iter().filter_map(constant).collect();
    reflection
}
