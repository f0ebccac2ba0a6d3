//! Times the libraries: in one process, on one thread, from bytes in memory to bytes in memory.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::files::{self, File};
use crate::tools::{DIRECTIONS, Direction, Tool};

/// A file's time is the best of this many, since noise only ever adds to it.
const ROUNDS: usize = 7;

/// How many times as fast as a peer spivot is.
pub struct Ratio {
    pub direction: &'static str,
    pub peer: &'static str,
    pub set: String,
    pub measured: f64,
    pub aim: f64,
}

#[derive(Clone, Copy)]
struct Run {
    time: Duration,
    output_size: usize,
}

/// For each file, a tool's best run, if it accepted the file.
type Runs = Vec<Option<Run>>;

pub fn report(folders: &[PathBuf]) -> Result<Vec<Ratio>> {
    let (mut ratios, mut floors) = (Vec::new(), Vec::new());
    println!("| Translation | Beside | Set | Files | Its MB/s | spivot's MB/s | Ratio | Aim |");
    println!("|---|---|---|---:|---:|---:|---:|---:|");
    for direction in DIRECTIONS {
        for folder in folders {
            let set = folder.file_name().unwrap_or_default().to_string_lossy();
            let mut files = files::read_all(folder, direction.extensions)?;
            crate::child::drop_crashes(direction, &mut files)?;
            let runs = measure(direction, &files);
            for (peer, theirs) in direction.peers.iter().zip(&runs[1..]) {
                let both =
                    Vec::from_iter((0..files.len()).filter_map(|at| Some((&files[at], runs[0][at]?, theirs[at]?))));
                if both.is_empty() {
                    continue;
                }
                let megabytes = both.iter().map(|each| each.0.bytes.len()).sum::<usize>() as f64 / 1e6;
                let our_speed = megabytes / both.iter().map(|each| each.1.time).sum::<Duration>().as_secs_f64();
                let their_speed = megabytes / both.iter().map(|each| each.2.time).sum::<Duration>().as_secs_f64();
                let (measured, aim, peer) = (our_speed / their_speed, peer.aim, peer.tool.name);
                let (direction, count) = (direction.name, both.len());
                println!(
                    "| {direction} | {peer} | {set} | {count} | {their_speed:.1} | {our_speed:.1} | {measured:.2} | {aim} |"
                );
                ratios.push(Ratio { direction, peer, set: set.to_string(), measured, aim });
            }
            floors.extend(floor(&files, &runs[0])?.map(|row| format!("| {} | {set} | {row} |", direction.name)));
        }
    }
    println!(
        "\n| Translation | Set | Median µs | Mean µs | Mean µs to read and write the files | Mean µs to copy the bytes |"
    );
    println!("|---|---|---:|---:|---:|---:|\n{}", floors.join("\n"));
    Ok(ratios)
}

/// spivot's runs, then each peer's. A tool gets all files in a row, as in a build. If the tools took turns on each
/// file, each would pay for the caches and the heap that another left.
fn measure(direction: &Direction, files: &[File]) -> Vec<Runs> {
    let mut all =
        Vec::from_iter(direction.tools().map(|tool| Vec::from_iter(files.iter().map(|file| run(tool, file)))));
    for _ in 1..ROUNDS {
        for (tool, runs) in direction.tools().zip(&mut all) {
            for (file, best) in files.iter().zip(runs) {
                *best = best.and_then(|best| Some(Run { time: best.time.min(run(tool, file)?.time), ..best }));
            }
        }
    }
    all
}

fn run(tool: &Tool, file: &File) -> Option<Run> {
    let start = Instant::now();
    let output_size = black_box(tool.accept(black_box(file)))?;
    Some(Run { time: start.elapsed(), output_size })
}

/// spivot's time for a file, beside what it takes only to read its input and to write as many bytes as its output has.
fn floor(files: &[File], runs: &Runs) -> Result<Option<String>> {
    let accepted = Vec::from_iter(files.iter().zip(runs).filter_map(|(file, run)| Some((file, (*run)?))));
    let mut times = Vec::from_iter(accepted.iter().map(|each| each.1.time));
    times.sort();
    let Some(median) = times.get(times.len() / 2) else { return Ok(None) };
    let copy = |input: &[u8], size: usize| {
        let mut output = input.to_vec();
        output.resize(size, b' ');
        black_box(output)
    };
    let (mut on_disk, mut in_memory) = (Duration::MAX, Duration::MAX);
    for _ in 0..ROUNDS {
        let (folder, start) = (tempfile::tempdir()?, Instant::now());
        for (index, (file, run)) in accepted.iter().enumerate() {
            std::fs::write(folder.path().join(index.to_string()), copy(&std::fs::read(&file.name)?, run.output_size))?;
        }
        on_disk = on_disk.min(start.elapsed());
        let start = Instant::now();
        accepted.iter().for_each(|(file, run)| drop(copy(&file.bytes, run.output_size)));
        in_memory = in_memory.min(start.elapsed());
    }
    let [mean, on_disk, in_memory] =
        [times.iter().sum(), on_disk, in_memory].map(|total| 1e6 * total.as_secs_f64() / times.len() as f64);
    Ok(Some(format!("{} | {mean:.0} | {on_disk:.0} | {in_memory:.2}", median.as_micros())))
}
