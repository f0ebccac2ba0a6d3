//! Measures memory. Each tool runs in a process of its own under glibc's `libmemusage.so`, which sees the allocations
//! of C++ and of Rust alike.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::child;
use crate::files::{self, File};
use crate::tools::{DIRECTIONS, Direction, Tool};

struct Usage {
    allocations: u64,
    peak_heap: u64,
    peak_resident: u64,
}

pub fn report(folder: &Path) -> Result<()> {
    println!("| Translation | Tool | Files | Allocations for a file | Peak heap, KiB | Peak resident, KiB |");
    println!("|---|---|---:|---:|---:|---:|");
    for direction in DIRECTIONS {
        let mut files = files::read_all(folder, direction.extensions)?;
        child::drop_crashes(direction, &mut files)?;
        files.retain(|file| direction.tools().all(|tool| tool.accept(file).is_some()));
        if files.is_empty() {
            continue;
        }
        let idle = measure(direction, "no tool", &files)?;
        for Tool { name, .. } in direction.tools() {
            let usage = measure(direction, name, &files)?;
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

fn measure(direction: &Direction, tool: &str, files: &[File]) -> Result<Usage> {
    let output = child::command(direction, tool, files)?.env("LD_PRELOAD", "libmemusage.so").output()?;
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
