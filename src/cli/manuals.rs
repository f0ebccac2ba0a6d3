//! `spivot completions` and `spivot man`, which are made from the definitions of the flags.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use clap::{Arg, CommandFactory};
use clap_complete::Shell;
use spivot::Target;

use crate::{Arguments, Status, files};

#[derive(clap::Args)]
pub struct Completions {
    /// The shell that is to read the script
    shell: Shell,
}

#[derive(clap::Args)]
pub struct Man {
    /// Write spivot.1, and a page for each subcommand, into this folder
    #[arg(long, value_name = "DIR")]
    out_dir: PathBuf,
}

pub fn completions(arguments: Completions) -> Result<Status> {
    // The real flags do not list the targets, since `--help` would print them all.
    let with_targets = |flag: Arg| match flag.get_long() {
        Some("target") => flag.value_parser(PossibleValuesParser::new(Target::all().map(|it| &*it.to_string().leak()))),
        _ => flag,
    };
    let mut command = Arguments::command();
    command.build();
    command = command.mut_subcommands(|command| command.mut_args(with_targets));
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "spivot", &mut script);
    files::write_standard_output(&script).map(|()| Status::Done)
}

pub fn man(Man { out_dir }: Man) -> Result<Status> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let (mut paths, mut pages) = (Vec::new(), Vec::new());
    for command in command.get_subcommands().chain([&command]) {
        let (manual, mut page) = (clap_mangen::Man::new(command.clone()), Vec::new());
        manual.render(&mut page)?;
        paths.push(out_dir.join(manual.get_filename()));
        pages.push(page);
    }
    fs::create_dir_all(&out_dir).with_context(|| format!("cannot write to {}", out_dir.display()))?;
    files::write_all(&Vec::from_iter(paths.iter().map(PathBuf::as_path).zip(pages))).map(|()| Status::Done)
}
