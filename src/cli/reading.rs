//! The flags that say how a shader is read, which the subcommands share.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use spivot::{Input, Language, Number, Options, Reflection, Stage, Target};

use crate::definitions::Definitions;
use crate::files;
use crate::includes::{Folders, dependency_rule};

/// Decides the predefined macros when nothing is translated.
pub const TARGET_FOR_READING: &str = "vulkan1.3";

#[derive(Clone, Default, clap::Args)]
pub struct Reading {
    /// The input's language, if neither its content nor its extension tells: glsl, metal, wgsl, spirv, spvasm or ir
    #[arg(long, value_name = "LANGUAGE")]
    pub from: Option<Language>,
    /// The stage of GLSL, if neither its extension nor `#pragma shader_stage` tells: vert, frag, comp and so on
    #[arg(long)]
    pub stage: Option<Stage>,
    /// Look for included files in this folder
    #[arg(short = 'I', value_name = "DIR")]
    pub include_folders: Vec<PathBuf>,
    #[command(flatten)]
    pub definitions: Definitions,
    /// Give GLSL resources and variables without a binding or location one
    #[arg(long)]
    pub auto_bind: bool,
    /// The workgroup size of Metal's kernels [default: specialisation constants]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_workgroup_size)]
    pub workgroup_size: Option<[u32; 3]>,
    /// Look in this Metal file for the functions and constants that the input declares and does not define
    #[arg(long, value_name = "FILE")]
    pub link: Vec<PathBuf>,
    /// Use only the entry point of this name
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// Use only the entry points of this stage
    #[arg(long, value_name = "STAGE")]
    pub entry_stage: Option<Stage>,
    /// Make a plain constant of a specialisation constant
    #[arg(long, value_name = "ID=VALUE", value_parser = parse_constant)]
    pub fix_constant: Vec<(u32, Number)>,
    /// Make plain constants of all other specialisation constants, with their defaults
    #[arg(long)]
    pub fix_all_constants: bool,
}

pub fn parse_constant(text: &str) -> Result<(u32, Number), &'static str> {
    let parsed = text.split_once('=').and_then(|(id, value)| id.trim().parse().ok().zip(value.trim().parse().ok()));
    parsed.ok_or("expected an id and a number, true or false, such as 3=0.5")
}

/// Extents that are left out are 1.
pub fn parse_workgroup_size(text: &str) -> Result<[u32; 3], &'static str> {
    let mut extents = text.split(',').map(|extent| extent.trim().parse().ok().filter(|&extent| extent > 0));
    match ([(); 3].map(|()| extents.next().unwrap_or(Some(1))), extents.next()) {
        ([Some(x), Some(y), Some(z)], None) => Ok([x, y, z]),
        _ => Err("expected up to three positive numbers, such as 8,8,1"),
    }
}

/// For `--restore`.
pub fn read_reflection(path: &Path) -> Result<Reflection> {
    let reflection = Reflection::from_json(&files::read(path)?);
    reflection.map_err(|error| anyhow!("{}: {}", path.display(), error.diagnostics()[0].message))
}

impl Reading {
    /// Reads a file, or standard input for `-`.
    pub fn open(&self, path: &Path) -> Result<Opened> {
        self.open_named(path, files::portable_name)
    }

    /// `naming` makes the names by which the library knows the file and its includes.
    pub fn open_named(&self, path: &Path, naming: fn(&Path) -> String) -> Result<Opened> {
        let name = if files::is_standard_stream(path) { "<stdin>".into() } else { naming(path) };
        let (bytes, folders) = (files::read(path)?, Folders::new(&name, path, &self.include_folders, naming));
        let link = |path: &PathBuf| Ok((folders.add_unit(path), files::read(path)?));
        let mut linked: Vec<_> = self.link.iter().map(link).collect::<Result<_>>()?;
        // So that one list of flags serves every file of a project.
        linked.retain(|file| file.0 != name);
        Ok(Opened { name, bytes, settings: None, folders, linked, language: self.from, stage: self.stage })
    }

    pub fn options(&self, target: Target) -> Options {
        let mut options = Options::new(target);
        options.entry.clone_from(&self.entry);
        (options.entry_stage, options.fix_all_constants) = (self.entry_stage, self.fix_all_constants);
        options.fixed_constants = self.fix_constant.iter().copied().collect();
        options.definitions.clone_from(&self.definitions.0);
        (options.auto_bind, options.workgroup_size) = (self.auto_bind, self.workgroup_size);
        options
    }
}

/// A shader in memory, which can be translated many times.
pub struct Opened {
    /// For diagnostics.
    pub name: String,
    pub bytes: Vec<u8>,
    pub folders: Folders,
    /// A file of settings that the output depends on too.
    pub settings: Option<String>,
    linked: Vec<(String, Vec<u8>)>,
    language: Option<Language>,
    stage: Option<Stage>,
}

impl Opened {
    pub fn input(&self) -> Input<'_> {
        let input = Input::from(&self.bytes[..]).named(&self.name).with_includer(&self.folders);
        let input = self.linked.iter().fold(input, |input, (name, bytes)| input.linked_with(name, bytes));
        let input = self.language.into_iter().fold(input, Input::in_language);
        self.stage.into_iter().fold(input, Input::in_stage)
    }

    /// A rule for Make and Ninja. `includes` are the names that a translation of this shader gave.
    pub fn dependency_rule(&self, output: &Path, includes: &[String]) -> Result<String> {
        let sources = self.folders.paths(includes);
        dependency_rule(&files::portable_name(output), sources.iter().chain(&self.settings).map(String::as_str))
    }
}
