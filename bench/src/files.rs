//! Finds the inputs.

use std::path::Path;

use anyhow::{Context, Result};

pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl File {
    pub fn read(name: String) -> Result<File> {
        Ok(File { bytes: std::fs::read(&name).with_context(|| format!("cannot read {name}"))?, name })
    }
}

pub fn read_all(folder: &Path, extensions: &[&str]) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file() && path.extension().is_some_and(|found| extensions.iter().any(|&wanted| found == wanted)) {
            files.push(File::read(path.to_string_lossy().into())?);
        }
    }
    Ok(files)
}
