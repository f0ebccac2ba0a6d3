//! Calls the GLSL backend.

use spivot_backend_glsl::{Profile, Target};
use spivot_ir::Result;
use spivot_passes::Steps;

use crate::{Options, Output, Reflection, to_spirv};

pub fn write(steps: &mut Steps, options: &Options) -> Result<(Output, Reflection)> {
    let (major, minor) = options.target.version;
    let target =
        Target { profile: Profile::Desktop, version: 100 * u16::from(major) + u16::from(minor), is_vulkan: true };
    // GLSL for Vulkan keeps the sets, bindings and constant ids, as SPIR-V does.
    let mut reflection = to_spirv::reflect(&steps.module, options);
    reflection.entry_points.iter_mut().for_each(|entry| entry.output_name = "main".into());
    Ok((Output::Text(spivot_backend_glsl::write(steps, target)?), reflection))
}
