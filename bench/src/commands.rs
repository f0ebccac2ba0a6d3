//! Times whole commands. `glslang` and `spirv-cross` are those on the path.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// Odd, so that one is the median.
const ROUNDS: usize = 31;

pub fn report(spivot: &str, shader: &str, folder: &str) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let [module, outputs] = ["shader.spv", "out"].map(|name| scratch.path().join(name).to_string_lossy().into_owned());
    let (spirv, metal) = (format!("{outputs}/shader.spv"), format!("{outputs}/shader.metal"));
    let compile = |output| vec![spivot, "translate", "--target", "vulkan1.3", shader, "-o", output];
    let batch = |jobs| vec![spivot, "translate", "--target", "msl3.2", "--jobs", jobs, folder, "--out-dir", &outputs];
    // Processes share nothing, so their gain is the most that the machine's second core can give.
    let two_batches = |script| {
        vec!["sh", "-c", script, &outputs, spivot, "translate", "--target", "msl3.2", "-j1", folder, "--out-dir"]
    };
    let pairs = [
        (
            "GLSL to SPIR-V, beside `glslang`",
            "40",
            compile(&spirv),
            vec!["glslang", "--quiet", "--target-env", "vulkan1.3", shader, "-o", &spirv],
        ),
        (
            "SPIR-V to Metal, beside `spirv-cross`",
            "1.5",
            vec![spivot, "translate", "--target", "msl3.2", &module, "-o", &metal],
            vec!["spirv-cross", "--msl", "--msl-version", "30200", &module, "--output", &metal],
        ),
        ("A batch to Metal with two jobs, beside one", "1.8", batch("2"), batch("1")),
        (
            "Two such batches of one job at once, beside one after the other",
            "",
            two_batches(r#""$@" "$0/a" & "$@" "$0/b"; wait"#),
            two_batches(r#""$@" "$0/a"; "$@" "$0/b""#),
        ),
    ];
    time(&compile(&module), outputs.as_ref())?;
    println!("| Command | The other's ms | spivot's ms | Ratio | Aim |\n|---|---:|---:|---:|---:|");
    for (name, aim, ours, theirs) in pairs {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            times[0].push(time(&ours, outputs.as_ref())?);
            times[1].push(time(&theirs, outputs.as_ref())?);
        }
        let [ours, theirs] = times.map(|mut times| 1e3 * times.select_nth_unstable(ROUNDS / 2).1.as_secs_f64());
        println!("| {name} | {theirs:.2} | {ours:.2} | {:.2} | {aim} |", theirs / ours);
    }
    Ok(())
}

/// Runs a command that must write into `outputs` or succeed, so that a batch may hold files that are refused.
fn time(words: &[&str], outputs: &Path) -> Result<Duration> {
    std::fs::create_dir(outputs)?;
    let start = Instant::now();
    let status = Command::new(words[0]).args(&words[1..]).stdout(Stdio::null()).stderr(Stdio::null()).status();
    let elapsed = start.elapsed();
    let has_worked =
        status.with_context(|| format!("cannot run {}", words[0]))?.success() || outputs.read_dir()?.next().is_some();
    std::fs::remove_dir_all(outputs)?;
    has_worked.then_some(elapsed).with_context(|| format!("`{}` failed", words.join(" ")))
}
