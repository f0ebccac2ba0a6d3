//! Runs shaders on a Vulkan driver, which is loaded at run time.
//!
//! A run has three parts. `program` changes the module so that all its results land in memory. `pipeline` compiles that,
//! or finds it in a cache. `run` sets up the scene's memory, submits one command buffer and reads the memory back.
//!
//! This is the only module with `unsafe`. Each Vulkan call is sound if its handles are alive and its arguments are valid
//! usage. `Objects` sees to the first; the second is why all that a device may lack is checked before it is asked for.
#![allow(unsafe_code)]

mod arena;
mod commands;
mod context;
mod descriptors;
mod features;
mod images;
mod multisample;
mod objects;
mod pipeline;
mod program;
mod run;
mod tables;
mod wrapper;

use std::sync::Arc;

use spivot_ir::{Module, Result, stack};

use self::context::Context;
use self::pipeline::Pipelines;
use crate::{Device, Outcome, Scene, Shader};

/// The oldest version that will do, and the one that modules are written for.
const VERSION: (u8, u8) = (1, 3);

/// Makes SPIR-V for a version of Vulkan.
pub type Writer = fn(Module, (u8, u8)) -> Result<Vec<u32>>;

/// One device, for any number of runs and threads.
pub struct Vulkan {
    context: Arc<Context>,
    pipelines: Pipelines,
    write: Writer,
}

impl Vulkan {
    /// Opens the best device that there is: any GPU comes before a driver that runs on the CPU.
    pub fn open(write: Writer) -> Result<Vulkan> {
        Ok(Vulkan { context: Arc::new(Context::open()?), pipelines: Pipelines::default(), write })
    }

    pub fn name(&self) -> &str {
        &self.context.name
    }

    /// SPIR-V that needs nothing which the device lacks.
    fn compile(&self, module: Module) -> Result<Vec<u32>> {
        spivot_ir::validate(&module)?;
        let words = (self.write)(module, VERSION)?;
        self.context.features.check(&words)?;
        Ok(words)
    }
}

impl Device for Vulkan {
    fn subgroup_size(&self) -> u32 {
        self.context.features.subgroups.subgroup_size
    }

    fn run(&self, shader: &Shader, scene: &Scene) -> Result<Outcome> {
        // The driver's compiler recurses as it pleases.
        stack::on_large(|| run::run(self, shader, scene)).map_err(|error| error.or_at(shader.entry().span))
    }
}
