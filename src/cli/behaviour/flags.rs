//! The flags that say how shaders are run and compared.

use std::path::PathBuf;

use anyhow::Result;
use spivot::Number;
use spivot::behaviour::{Device, Options, Route};

use crate::reading::{Reading, parse_constant, parse_workgroup_size, read_reflection};
use crate::usage_error;

#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub struct Running {
    /// Generate the inputs from this seed alone
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..u64::MAX))]
    seed: Option<u64>,
    /// Dispatch this many workgroups [default: the seed chooses]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_workgroup_size)]
    groups: Option<[u32; 3]>,
    /// Set a specialisation constant
    #[arg(long, value_name = "ID=VALUE", value_parser = parse_constant)]
    constant: Vec<(u32, Number)>,
    /// A power of two from 4 to 128 [default: the device's, or 32]
    #[arg(long, value_name = "N")]
    subgroup_size: Option<u32>,
    /// Stop a run after its invocations have executed this many instructions in all
    #[arg(long, value_name = "N")]
    step_limit: Option<u64>,
    /// What runs the shaders
    #[arg(long, value_enum, default_value_t, value_name = "DEVICE")]
    device: Engine,
    /// For Metal or WGSL input that spivot wrote: take its bindings from the JSON of --reflect
    #[arg(long, value_name = "FILE")]
    restore: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Comparing")]
pub struct Comparing {
    /// Try at most this many seeds [default: 32]
    #[arg(long, value_name = "N", conflicts_with = "seed")]
    seeds: Option<u64>,
    /// Floats may differ by ABSOLUTE plus RELATIVE times the larger. One number sets both [default: 1e-5,1e-4]
    #[arg(long, value_name = "ABSOLUTE,RELATIVE", value_parser = parse_tolerance)]
    tolerance: Option<[f64; 2]>,
    /// Compare even where the first shader is undefined, by what a forgiving device would do
    #[arg(long)]
    ignore_undefined: bool,
    /// What runs the second shader instead
    #[arg(long, value_enum, value_name = "DEVICE")]
    second_device: Option<Engine>,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Engine {
    /// spivot's own, which needs no driver
    #[default]
    Interpreter,
    /// This machine's Vulkan driver
    #[cfg(feature = "vulkan")]
    Vulkan,
}

impl Engine {
    fn open(self) -> Result<Device> {
        match self {
            Engine::Interpreter => Ok(Device::default()),
            #[cfg(feature = "vulkan")]
            Engine::Vulkan => Ok(Device::vulkan()?),
        }
    }
}

fn parse_tolerance(text: &str) -> Result<[f64; 2], &'static str> {
    let (absolute, relative) = text.split_once(',').unwrap_or((text, text));
    let parsed = absolute.trim().parse().ok().zip(relative.trim().parse().ok());
    parsed.map(Into::into).ok_or("expected one or two numbers, such as 1e-5,1e-4")
}

impl Running {
    /// `more` adds a subcommand's own flags, before they are all checked.
    pub fn options(&self, reading: &Reading, more: impl FnOnce(&mut Options) -> Result<()>) -> Result<Options> {
        let mut options = Options::default();
        options.translation = reading.options(Route::SPIRV.target());
        options.translation.restore = self.restore.as_deref().map(read_reflection).transpose()?;
        options.seeds = self.seed.map_or(options.seeds, |seed| seed..seed + 1);
        (options.groups, options.subgroup_size, options.step_limit) =
            (self.groups, self.subgroup_size, self.step_limit);
        options.constants = self.constant.iter().copied().collect();
        options.device = self.device.open()?;
        more(&mut options)?;
        options.check().unwrap_or_else(|error| usage_error(&error.diagnostics()[0].message));
        Ok(options)
    }
}

impl Comparing {
    pub fn apply(&self, options: &mut Options) -> Result<()> {
        options.seeds.end = self.seeds.unwrap_or(options.seeds.end);
        if let Some([absolute, relative]) = self.tolerance {
            (options.absolute_tolerance, options.relative_tolerance) = (absolute, relative);
        }
        options.ignore_undefined = self.ignore_undefined;
        options.second_device = self.second_device.map(Engine::open).transpose()?;
        Ok(())
    }
}
