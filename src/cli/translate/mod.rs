//! `spivot translate`.

mod many;
mod one;

use std::path::{Path, PathBuf};

use anyhow::Result;
use spivot::{Options, Target};

use crate::batch::Batch;
use crate::binding_flags::BindingFlags;
use crate::metal_features::MetalFlags;
use crate::narrow_flags::NarrowFlags;
use crate::reading::{Opened, Reading};
use crate::writing::Writing;
use crate::{Status, files, usage_error};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("destination").args(["output", "out_dir"])))]
pub struct Arguments {
    /// The shader: GLSL, Metal, WGSL, a SPIR-V binary or SPIR-V assembly. `-` is standard input. With --out-dir, any
    /// number of files and folders
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// Where to write the translation [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Write each input's translation into this folder, or with several targets into a folder for each below it
    #[arg(long, value_name = "DIR", requires = "targets")]
    #[arg(conflicts_with_all = ["preprocess_only", "reflect", "restore", "dump_ir"])]
    out_dir: Option<PathBuf>,
    /// vulkan1.0 to vulkan1.4, opengl4.5, msl2.0 to msl4.0 (also with -ios), glsl120, glsl330 to glsl460, essl100,
    /// essl300 to essl320, glsl450-vulkan, glsl460-vulkan, essl310-vulkan, essl320-vulkan or wgsl [default: by OUT's
    /// extension, msl3.2, glsl460-vulkan, vulkan1.3 or wgsl]
    #[arg(long = "target", value_name = "TARGET", value_delimiter = ',')]
    targets: Vec<Target>,
    #[command(flatten)]
    narrow_flags: NarrowFlags,
    #[command(flatten)]
    reading: Reading,
    /// Give Metal or WGSL that spivot wrote its original names, bindings and workgroup sizes, from the JSON of --reflect
    #[arg(long, value_name = "FILE")]
    restore: Option<PathBuf>,
    /// Only preprocess, and write the resulting source
    #[arg(short = 'E', conflicts_with_all = ["reflect", "dump_ir"])]
    preprocess_only: bool,
    /// Keep the source's text and line numbers in SPIR-V
    #[arg(short = 'g')]
    debug_info: bool,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    binding_flags: BindingFlags,
    #[command(flatten)]
    metal: MetalFlags,
    /// Also write, as JSON, what a host needs in order to use the output
    #[arg(long, value_name = "FILE")]
    reflect: Option<PathBuf>,
    /// With --out-dir: write that JSON beside each output, with .json added to its name
    #[arg(long)]
    reflect_each: bool,
    /// Also write rules for Make or Ninja that list the files which the outputs depend on
    #[arg(long, value_name = "FILE", requires = "destination")]
    depfile: Option<PathBuf>,
    /// With --out-dir: write such a rule beside each output, with .d added to its name
    #[arg(long)]
    depfile_each: bool,
    #[command(flatten)]
    batch: Batch,
    /// Print the IR as it was read, after the pass of this name, or after `all` of them. It goes to standard output,
    /// or to standard error if the translation goes there. Without a target, nothing else is done
    #[arg(long, value_name = "STEP", num_args = 0..=1, require_equals = true, default_missing_value = "read")]
    dump_ir: Option<String>,
}

impl Arguments {
    fn open(&self, path: &Path) -> Result<Opened> {
        // Debug information holds the names of files, and must not tell where the project was checked out.
        let naming = if self.debug_info { files::relative_name } else { files::portable_name };
        let mut opened = self.reading.open_named(path, naming)?;
        opened.settings = self.binding_flags.binding_map.as_deref().map(files::portable_name);
        Ok(opened)
    }

    fn options(&self, target: Target) -> Result<Options> {
        let mut options = self.reading.options(target);
        self.writing.apply(&mut options);
        self.metal.apply(&mut options.metal_features);
        options.binding_map = self.binding_flags.map()?;
        options.debug_info = self.debug_info;
        options.full_reflection = self.reflect.is_some() || self.reflect_each;
        Ok(options)
    }
}

pub fn run(arguments: Arguments) -> Result<Status> {
    if let Some(folder) = &arguments.out_dir {
        return many::run(&arguments, folder);
    }
    if arguments.reflect_each || arguments.depfile_each || arguments.batch.shard.is_some() {
        usage_error("--reflect-each, --depfile-each and --shard need --out-dir");
    }
    match (&arguments.inputs[..], arguments.targets.len()) {
        ([input], 0 | 1) if !input.is_dir() => one::run(&arguments, input).map(|()| Status::Done),
        _ => usage_error("a folder, several inputs or several targets need --out-dir"),
    }
}
