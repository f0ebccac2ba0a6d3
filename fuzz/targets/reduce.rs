//! `reduce FINDING...` prints each finding that `run` saved with the least input that shows it.

use std::path::PathBuf;

fn main() -> std::io::Result<()> {
    for path in std::env::args_os().skip(1).map(PathBuf::from) {
        println!("== {}\n{}", path.display(), spivot_fuzz::reduce(&path)?.as_deref().unwrap_or("mended"));
    }
    Ok(())
}
