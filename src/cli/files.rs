//! Reading inputs, and writing outputs so that a failure leaves no partial file.

use std::fs;
use std::io::{Read, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use crate::staging;

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// With `/` on every system, so that an output that holds the name is the same on all of them.
pub fn portable_name(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// `portable_name` of the way from the working folder.
pub fn relative_name(path: &Path) -> String {
    let Some(here) = std::env::current_dir().ok().filter(|_| path.is_absolute()) else { return portable_name(path) };
    let shared = here.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    // Another drive has no way to it.
    let up = here.components().skip(shared).filter(|_| shared > 0).map(|_| Component::ParentDir);
    portable_name(&up.chain(path.components().skip(shared)).collect::<PathBuf>())
}

pub fn read_toml<T: serde::de::DeserializeOwned>(path: &Path, version: i64) -> Result<T> {
    spivot::toml_file::read(&read(path)?, version).map_err(|error| anyhow!("{}:{error}", path.display()))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    if !is_standard_stream(path) {
        return fs::read(path).with_context(|| format!("cannot read {}", path.display()));
    }
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
    Ok(bytes)
}

pub fn write_standard_output(bytes: &[u8]) -> Result<()> {
    let mut out = std::io::stdout().lock();
    out.write_all(bytes).and_then(|()| out.flush()).context("cannot write to standard output")
}

/// Writes every file beside its place first, and moves them there only when all have been written. A file that
/// has its contents already is not touched, so that what is built from it is not built again.
pub fn write_all(outputs: &[(&Path, Vec<u8>)]) -> Result<()> {
    write_unless(outputs, holds)
}

/// `write_all`, but every file gets a new date. Make takes an output that stays older than its input to be stale.
pub fn write_anew(outputs: &[(&Path, Vec<u8>)]) -> Result<()> {
    write_unless(outputs, |_, _| false)
}

fn write_unless(outputs: &[(&Path, Vec<u8>)], is_done: fn(&Path, &[u8]) -> bool) -> Result<()> {
    let failure = |path: &Path| format!("cannot write {}", path.display());
    let is_file = |path: &Path| !is_standard_stream(path) && !fs::metadata(path).is_ok_and(|found| !found.is_file());
    let (files, streams): (Vec<&_>, Vec<&_>) = outputs.iter().partition(|(path, _)| is_file(path));
    // First, since a pipe may keep the command waiting, and an interrupt must end that.
    for (path, bytes) in streams {
        // A device or a pipe cannot be replaced.
        if is_standard_stream(path) {
            write_standard_output(bytes)?
        } else {
            fs::write(path, bytes).with_context(|| failure(path))?
        }
    }
    let files =
        files.into_iter().map(|(path, bytes)| (*path, &bytes[..])).filter(|(path, bytes)| !is_done(path, bytes));
    staging::write_together(&Vec::from_iter(files))
        .map_err(|(path, error)| anyhow::Error::new(error).context(failure(path)))
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    fs::metadata(path).is_ok_and(|found| found.len() == bytes.len() as u64)
        && fs::read(path).is_ok_and(|old| old == bytes)
}
