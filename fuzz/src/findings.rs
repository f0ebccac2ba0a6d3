//! What becomes of a finding. By default it ends the run. If `SPIVOT_FINDINGS` names a folder, the smallest input of
//! each kind is saved there, with a description, and the run goes on.

use std::hash::BuildHasher;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};
use std::{env, fs};

use crate::Parser;

static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| env::var_os("SPIVOT_FINDINGS").map(PathBuf::from));

/// Not thread-local, since deep input is translated on another thread.
static LAST_PANIC: Mutex<Option<Finding>> = Mutex::new(None);

pub(crate) struct Finding {
    /// What tells it from others.
    pub kind: String,
    pub description: String,
}

impl Finding {
    /// Messages are of one kind if they differ only in numbers and names.
    pub fn of_message(description: String) -> Finding {
        let words = description.split(' ').filter(|word| word.chars().all(|c| c.is_ascii_lowercase() || c == '-'));
        let pass = description.split_once("the pass `").and_then(|(_, rest)| rest.split('`').next());
        Finding { kind: pass.into_iter().chain(words).collect(), description }
    }
}

pub fn prepare() {
    if FOLDER.is_some() {
        record_panics();
    }
}

/// Takes the place of libFuzzer's panic hook, which aborts.
pub(crate) fn record_panics() {
    panic::set_hook(Box::new(|info| {
        let kind = info.location().map(ToString::to_string).unwrap_or_default();
        *LAST_PANIC.lock().unwrap() = Some(Finding { kind, description: info.to_string() });
    }));
}

pub(crate) fn catch<T>(attempt: impl FnOnce() -> Result<T, Finding>) -> Result<T, Finding> {
    panic::catch_unwind(AssertUnwindSafe(attempt))
        .unwrap_or_else(|_| Err(LAST_PANIC.lock().unwrap().take().expect("the hook saw it")))
}

/// Gives `None` if `attempt` ends in a finding.
pub(crate) fn watch<T>(
    parser: Parser,
    data: &[u8],
    options: &str,
    attempt: impl FnOnce() -> Result<T, Finding>,
) -> Option<T> {
    let finding = match catch(attempt) {
        Ok(result) => return Some(result),
        Err(finding) => finding,
    };
    let description = format!("{}\noptions: {options}\n", finding.description);
    let Some(folder) = &*FOLDER else { panic!("{description}") };
    let path = folder.join(format!("{:016x}.{}", rustc_hash::FxBuildHasher.hash_one(finding.kind), parser.name()));
    if !fs::metadata(&path).is_ok_and(|saved| saved.len() <= data.len() as u64) {
        let saved = fs::write(&path, data).and_then(|()| fs::write(path.with_added_extension("txt"), description));
        saved.expect("the folder of findings can be written");
    }
    None
}
