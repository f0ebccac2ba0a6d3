//! Measures spivot beside its peers: in one process, on one thread, from bytes in memory to bytes in memory.
//!
//! `cargo run --release --manifest-path bench/Cargo.toml --example bench -- FOLDER...`

mod tools;

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{fs, io, panic};

use tools::{DIRECTIONS, Direction, File, Tool};

/// A file's time is the best of this many, since noise only ever adds to it.
const ROUNDS: usize = 5;

/// For each file, how long a tool took, if it accepted the file.
type Times = Vec<Option<Duration>>;

fn main() -> ExitCode {
    let folders: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    if folders.is_empty() {
        eprintln!("usage: bench FOLDER...");
        return ExitCode::from(2);
    }
    // A panic counts as a refusal, and is not worth a message each.
    panic::set_hook(Box::new(|_| {}));
    for direction in DIRECTIONS {
        let mut files = Vec::new();
        for folder in &folders {
            if let Err(error) = read_files(folder, direction.extensions, &mut files) {
                eprintln!("cannot read {}: {error}", folder.display());
                return ExitCode::FAILURE;
            }
        }
        if !files.is_empty() {
            report(direction, &files, &measure(direction.tools, &files));
        }
    }
    ExitCode::SUCCESS
}

fn read_files(folder: &Path, extensions: &[&str], files: &mut Vec<File>) -> io::Result<()> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        if path.is_dir() {
            read_files(&path, extensions, files)?;
        } else if extensions.iter().any(|&wanted| path.extension().is_some_and(|found| found == wanted)) {
            files.push(File { name: path.to_string_lossy().into(), bytes: fs::read(path)? });
        }
    }
    Ok(())
}

/// A tool gets all files in a row, as in a build. If the tools took turns on each file, each would pay for the caches
/// and the heap that another left.
fn measure(tools: &[Tool], files: &[File]) -> Vec<Times> {
    let mut times = vec![vec![Some(Duration::MAX); files.len()]; tools.len()];
    for _ in 0..ROUNDS {
        for (tool, times) in tools.iter().zip(&mut times) {
            for (file, best) in files.iter().zip(times) {
                *best = best.and_then(|best| Some(best.min(time(tool, file)?)));
            }
        }
    }
    times
}

fn time(tool: &Tool, file: &File) -> Option<Duration> {
    let start = Instant::now();
    black_box(panic::catch_unwind(|| (tool.translate)(black_box(file))).ok()??);
    Some(start.elapsed())
}

/// Each tool beside the first, on the files that both accept. The first row is thus spivot on all that it accepts.
fn report(direction: &Direction, files: &[File], times: &[Times]) {
    println!("{}, {} files\n", direction.name, files.len());
    println!(
        "| Tool        | Accepts | Both accept | Its MB/s | spivot's MB/s | Ratio | Its median µs | spivot's median µs |"
    );
    println!(
        "|-------------|--------:|------------:|---------:|--------------:|------:|--------------:|-------------------:|"
    );
    for (tool, theirs) in direction.tools.iter().zip(times) {
        let both = || files.iter().zip(theirs).zip(&times[0]).filter_map(|((file, a), b)| Some((file, a.zip(*b)?)));
        let megabytes = both().map(|(file, _)| file.bytes.len()).sum::<usize>() as f64 / 1e6;
        let (their_times, our_times): (Vec<_>, Vec<_>) = both().map(|(_, pair)| pair).unzip();
        let count = our_times.len();
        let [(their_seconds, their_median), (our_seconds, our_median)] = [their_times, our_times].map(total_and_median);
        let figure = |number: f64| if count == 0 { "-".into() } else { format!("{number:.1}") };
        println!(
            "| {:<11} | {:>7} | {count:>11} | {:>8} | {:>13} | {:>5} | {:>13} | {:>18} |",
            tool.name,
            theirs.iter().flatten().count(),
            figure(megabytes / their_seconds),
            figure(megabytes / our_seconds),
            figure(their_seconds / our_seconds),
            figure(1e6 * their_median),
            figure(1e6 * our_median),
        );
    }
    println!();
}

/// In seconds.
fn total_and_median(mut times: Vec<Duration>) -> (f64, f64) {
    times.sort();
    (times.iter().sum::<Duration>().as_secs_f64(), times.get(times.len() / 2).map_or(0.0, Duration::as_secs_f64))
}
