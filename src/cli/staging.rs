//! Files under temporary names, which neither an error nor an interrupt leaves behind.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, process};

/// Writes every file beside its place, and moves them there only when all have been written. An interrupt takes effect
/// before that or after it. An error has the path that it is about.
pub fn write_together<'a>(files: &[(&'a Path, &[u8])]) -> Result<(), (&'a Path, io::Error)> {
    if files.is_empty() {
        return Ok(());
    }
    #[cfg(unix)]
    let _delay = crate::interrupts::Delay::begin();
    let stage = |&(path, bytes): &(&'a Path, &[u8])| Staged::new(path, bytes).map_err(|error| (path, error));
    let staged: Vec<Staged> = files.iter().map(stage).collect::<Result<_, _>>()?;
    staged.into_iter().zip(files).try_for_each(|(file, &(path, _))| file.put_in_place().map_err(|error| (path, error)))
}

/// A complete file beside its place.
struct Staged {
    /// `None` once it is in its place.
    temporary: Option<PathBuf>,
    path: PathBuf,
}

impl Staged {
    fn new(path: &Path, bytes: &[u8]) -> io::Result<Staged> {
        // Replace what a link points to, not the link.
        let path = path.is_symlink().then(|| fs::canonicalize(path).ok()).flatten().unwrap_or_else(|| path.to_owned());
        let mut temporary = path.clone().into_os_string();
        temporary.push(format!(".{}.tmp", process::id()));
        let mut file = fs::File::create_new(&temporary)?;
        let staged = Staged { temporary: Some(temporary.into()), path };
        file.write_all(bytes)?;
        Ok(staged)
    }

    fn put_in_place(mut self) -> io::Result<()> {
        self.temporary.iter().try_for_each(|temporary| fs::rename(temporary, &self.path))?;
        self.temporary = None;
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        self.temporary.iter().for_each(|temporary| _ = fs::remove_file(temporary));
    }
}
