//! `seeds CORPUS FOLDER...` makes a first corpus for each target, in `CORPUS/NAME`, of the shaders in the folders.

use std::path::PathBuf;

fn main() -> std::io::Result<()> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let corpus = paths.next().ok_or_else(|| std::io::Error::other("usage: seeds CORPUS FOLDER..."))?;
    paths.try_for_each(|folder| spivot_fuzz::seeds::collect(&folder, &corpus))
}
