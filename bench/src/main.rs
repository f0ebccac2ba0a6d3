//! Measures spivot beside its peers, and prints the tables of `docs/performance.md`.

mod chart;
mod child;
mod commands;
mod files;
mod memory;
mod speed;
mod tools;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

const USAGE: &str = "usage: bench speed CHART.svg FOLDER...      each folder is a set of files
       bench memory FOLDER
       bench commands SPIVOT SHADER FOLDER    one small shader, and a folder for the batch";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    // A peer's panic counts as a refusal, and is not worth a message each.
    std::panic::set_hook(Box::new(|_| {}));
    match &Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["speed", chart, folders @ ..] if !folders.is_empty() => {
            let ratios = speed::report(&Vec::from_iter(folders.iter().map(PathBuf::from)))?;
            Ok(std::fs::write(chart, chart::draw(&ratios))?)
        }
        ["memory", folder] => memory::report(Path::new(folder)),
        [child::COMMAND, direction, tool] => child::run(direction, tool),
        ["commands", spivot, shader, folder] => commands::report(spivot, shader, folder),
        _ => bail!(USAGE),
    }
}
