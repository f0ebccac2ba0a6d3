//! `spivot reflect`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use spivot::Target;

use crate::binding_flags::BindingFlags;
use crate::metal_features::MetalFlags;
use crate::narrow_flags::NarrowFlags;
use crate::reading::{Reading, TARGET_FOR_READING};
use crate::writing::Writing;
use crate::{Status, files, report_all};

#[derive(clap::Args)]
#[command(mut_group("Writing", |group| group.requires("target")))]
#[command(mut_group("MetalFlags", |group| group.requires("target")))]
#[command(mut_group("BindingFlags", |group| group.requires("target")))]
pub struct Arguments {
    /// The shader, in any language. `-` is standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where to write the JSON [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Also give the names and indices of the translation for this target
    #[arg(long)]
    target: Option<Target>,
    #[command(flatten)]
    narrow_flags: NarrowFlags,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    binding_flags: BindingFlags,
    #[command(flatten)]
    metal: MetalFlags,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    arguments.narrow_flags.check(arguments.target.as_slice());
    let opened = arguments.reading.open(&arguments.input)?;
    let mut options = arguments.reading.options(arguments.target.map_or_else(|| TARGET_FOR_READING.parse(), Ok)?);
    arguments.writing.apply(&mut options);
    arguments.metal.apply(&mut options.metal_features);
    options.binding_map = arguments.binding_flags.map()?;
    options.full_reflection = true;
    let reflection = if arguments.target.is_some() {
        let translation = spivot::translate(opened.input(), &options)?;
        report_all(&translation.warnings);
        translation.reflection
    } else {
        spivot::reflect(opened.input(), &options)?
    };
    files::write_all(&[(arguments.output.as_deref().unwrap_or(Path::new("-")), reflection.to_json().into_bytes())])?;
    Ok(Status::Done)
}
