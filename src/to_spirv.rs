//! Calls the SPIR-V backend.

use spivot_backend_spirv::{Environment, disassemble};
use spivot_ir::Result;
use spivot_passes::Steps;

use crate::target::Family;
use crate::{Options, Output};

pub fn write(steps: &mut Steps, options: &Options) -> Result<Output> {
    let environment = match (options.target.family, options.target.version) {
        (Family::OpenGl, _) => Environment::OpenGl4_5,
        (_, (1, 0)) => Environment::Vulkan1_0,
        (_, (1, 1)) => Environment::Vulkan1_1,
        (_, (1, 2)) => Environment::Vulkan1_2,
        (_, (1, 3)) => Environment::Vulkan1_3,
        _ => Environment::Vulkan1_4,
    };
    let words = spivot_backend_spirv::write(steps, environment)?;
    Ok(if options.assembly { Output::Text(disassemble(&words)?) } else { Output::Spirv(words) })
}
