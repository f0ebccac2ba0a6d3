//! Measures memory. Each tool runs in a process of its own under glibc's `libmemusage.so`, which sees the allocations
//! of C++ and of Rust alike.

use std::io::{BufRead, Seek, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::files::{self, File};
use crate::tools::{DIRECTIONS, Tool};

/// The first argument of the process that is measured.
pub const CHILD: &str = "run-one-tool";
/// In place of a tool's name: the files are only read.
const NO_TOOL: &str = "none";

struct Usage {
    allocations: u64,
    peak_heap: u64,
    peak_resident: u64,
}

pub fn report(folder: &Path) -> Result<()> {
    println!("| Translation | Tool | Files | Allocations for a file | Peak heap, KiB | Peak resident, KiB |");
    println!("|---|---|---:|---:|---:|---:|");
    for (index, direction) in DIRECTIONS.iter().enumerate() {
        let mut files = files::read_all(folder, direction.extensions)?;
        files.retain(|file| direction.tools().all(|tool| tool.accept(file).is_some()));
        if files.is_empty() {
            continue;
        }
        let idle = measure(index, NO_TOOL, &files)?;
        for Tool { name, .. } in direction.tools() {
            let usage = measure(index, name, &files)?;
            println!(
                "| {} | {name} | {} | {} | {} | {} |",
                direction.name,
                files.len(),
                usage.allocations.saturating_sub(idle.allocations) / files.len() as u64,
                usage.peak_heap.saturating_sub(idle.peak_heap) / 1024,
                usage.peak_resident.saturating_sub(idle.peak_resident) / 1024,
            );
        }
    }
    Ok(())
}

fn measure(direction: usize, tool: &str, files: &[File]) -> Result<Usage> {
    let mut list = tempfile::tempfile()?;
    files.iter().try_for_each(|file| writeln!(list, "{}", file.name))?;
    list.rewind()?;
    let mut command = Command::new(std::env::current_exe()?);
    let output =
        command.args([CHILD, &direction.to_string(), tool]).env("LD_PRELOAD", "libmemusage.so").stdin(list).output()?;
    let text = without_colours(&String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "{tool} failed: {text}");
    let number = |label: &str| {
        let digits = text.split_once(label)?.1.trim_start().split(|c: char| !c.is_ascii_digit()).next()?;
        digits.parse::<u64>().ok()
    };
    let after = |label| number(label).with_context(|| format!("no `{label}` in: {text}"));
    Ok(Usage {
        allocations: after("malloc|")? + after("realloc|")? + after("calloc|")?,
        peak_heap: after("heap peak:")?,
        peak_resident: 1024 * after("VmHWM:")?,
    })
}

fn without_colours(text: &str) -> String {
    let mut pieces = text.split('\x1b');
    pieces.next().into_iter().chain(pieces.filter_map(|piece| Some(piece.split_once('m')?.1))).collect()
}

/// Translates the files that the standard input names, one at a time.
pub fn run_child(direction: usize, tool: &str) -> Result<()> {
    let tool = DIRECTIONS.get(direction).context("no such direction")?.tools().find(|each| each.name == tool);
    for name in std::io::stdin().lock().lines() {
        let file = File::read(name?)?;
        ensure!(tool.is_none_or(|tool| tool.accept(&file).is_some()), "{} was refused", file.name);
    }
    eprint!("{}", std::fs::read_to_string("/proc/self/status")?);
    Ok(())
}
