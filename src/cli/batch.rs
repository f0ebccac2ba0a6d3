//! Finds the shaders that paths name, and works on them on all cores.

use std::collections::{HashSet, VecDeque};
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Component, Path, PathBuf};
use std::sync::mpsc;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use walkdir::WalkDir;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shader {
    /// As the user gave it, or starting with the folder that the user gave.
    pub path: PathBuf,
    /// Its path below that folder, or else its file name.
    pub relative: PathBuf,
}

/// Each path in turn: a folder's shaders sorted by name, or anything else as it is. A file is listed once.
pub fn find(paths: &[PathBuf]) -> Result<Vec<Shader>> {
    let mut shaders = Vec::new();
    for path in paths {
        if path.is_dir() {
            let found = find_in(path, has_shader_extension)?;
            ensure!(
                !found.is_empty(),
                "{} has no file with a shader's extension, such as .frag or .spv",
                path.display()
            );
            shaders.extend(found);
        } else {
            shaders.push(Shader { path: path.clone(), relative: path.file_name().unwrap_or_default().into() });
        }
    }
    let mut seen = HashSet::<PathBuf>::new();
    shaders.retain(|shader| seen.insert(shader.path.components().filter(|&part| part != Component::CurDir).collect()));
    Ok(shaders)
}

/// Follows links, and passes over what is hidden, such as `.git`.
pub fn find_in(folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<Shader>> {
    let is_hidden = |entry: &walkdir::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name();
    let mut shaders = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry)) {
        let path = match entry {
            Ok(entry) if entry.file_type().is_file() => entry.into_path(),
            Ok(_) => continue,
            Err(error) if error.loop_ancestor().is_some() => continue,
            // A broken link matters only if it is named as a shader, and then reading it tells why.
            Err(error) => match error.path().filter(|path| path.is_symlink() && !path.exists()) {
                Some(link) => link.to_owned(),
                None => return Err(error).with_context(|| format!("cannot list {}", folder.display())),
            },
        };
        if is_wanted(&path) {
            shaders.push(Shader { relative: path.strip_prefix(folder).unwrap_or(&path).into(), path });
        }
    }
    Ok(shaders)
}

const LANGUAGE_EXTENSIONS: [&str; 5] = ["spv", "spvasm", "metal", "msl", "wgsl"];

/// A `.glsl` file without a stage before it is taken for a header.
pub fn has_shader_extension(path: &Path) -> bool {
    let ends_in = |path: &Path, any: &[&str]| {
        path.extension().is_some_and(|found| any.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
    };
    let has_stage = |path: &Path| path.extension().and_then(|it| spivot::Stage::of_extension(it.to_str()?)).is_some();
    ends_in(path, &LANGUAGE_EXTENSIONS)
        || has_stage(path)
        || ends_in(path, &["glsl"]) && has_stage(&path.with_extension(""))
}

// How the work on many files is spread.
#[derive(Clone, Default, clap::Args)]
pub struct Batch {
    /// Do only the Ith of N equal shares of the files, counted from 1: one job of a CI matrix
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    pub shard: Option<Shard>,
    /// Work on this many files at once [default: one for each core]
    #[arg(short, long, value_name = "COUNT")]
    pub jobs: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 0.
    index: usize,
    count: usize,
}

fn parse_shard(text: &str) -> Result<Shard, &'static str> {
    let number = |text: &str| text.trim().parse::<usize>().ok();
    match text.split_once('/').and_then(|(index, count)| number(index).zip(number(count))) {
        Some((index, count)) if (1..=count).contains(&index) => Ok(Shard { index: index - 1, count }),
        _ => Err("expected two numbers such as 2/4, the first from 1 to the second"),
    }
}

/// How many items each thread may run ahead of a slow one. It bounds the results that wait in memory.
const LEAD_PER_THREAD: usize = 64;
/// To wake a thread for each small shader costs a good part of translating it, so a long list is dealt out in runs.
const MAX_RUN: usize = 16;
/// Runs stay short enough for each thread to get this many, so that all end at about the same time.
const RUNS_PER_THREAD: usize = 32;

impl Batch {
    /// The items of this shard. They are dealt out in turn, so that a folder of large shaders is shared too.
    pub fn share<T>(&self, items: Vec<T>) -> Vec<T> {
        let Some(Shard { index, count }) = self.shard else { return items };
        items.into_iter().skip(index).step_by(count).collect()
    }

    /// Calls `work` for the items in parallel, and `take` with each result, on this thread and in the items' order.
    /// Only `take` should print: the progress bar makes way for it.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync, mut take: impl FnMut(&T, R)) {
        if let [item] = items {
            return take(item, work(item));
        }
        let progress = progress_bar(items.len());
        let mut take = |item, result| {
            progress.suspend(|| take(item, result));
            progress.inc(1);
        };
        let cores = || std::thread::available_parallelism().ok();
        let threads = self.jobs.or_else(cores).map_or(1, NonZeroUsize::get).min(items.len());
        let pool = || rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok();
        match (threads > 1).then(pool).flatten() {
            None => items.iter().for_each(|item| take(item, work(item))),
            Some(pool) => pool.in_place_scope_fifo(|scope| {
                let length = (items.len() / (threads * RUNS_PER_THREAD)).clamp(1, MAX_RUN);
                let (work, mut unstarted, mut started) = (&work, items.chunks(length), VecDeque::new());
                for run in items.chunks(length) {
                    for next in unstarted.by_ref().take(threads * LEAD_PER_THREAD / length - started.len()) {
                        let (sender, receiver) = mpsc::sync_channel(1);
                        scope.spawn_fifo(move |_| _ = sender.send(Vec::from_iter(next.iter().map(work))));
                        started.push_back(receiver);
                    }
                    // Only a panic sends no results, and the scope passes that on.
                    let Some(Ok(results)) = started.pop_front().map(|receiver| receiver.recv()) else { return };
                    run.iter().zip(results).for_each(|(item, result)| take(item, result));
                }
            }),
        }
        progress.finish_and_clear();
    }
}

fn progress_bar(length: usize) -> ProgressBar {
    match ProgressStyle::with_template("{bar:40} {pos}/{len}, {eta} left") {
        Ok(style) if std::io::stderr().is_terminal() => ProgressBar::new(length as u64).with_style(style),
        _ => ProgressBar::hidden(),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn headers_are_no_shaders() {
        let names = ["a.FRAG", "a.comp.glsl", "b/a.spv", "a.wgsl", "common.glsl", "mesh.glsl", "a.frag.txt", "frag"];
        let found = names.map(|name| has_shader_extension(Path::new(name)));
        assert_eq!(found, [true, true, true, true, false, false, false, false]);
    }

    #[test]
    fn shards_deal_out_every_item_once() {
        let share = |text| Batch { shard: Some(parse_shard(text).unwrap()), jobs: None }.share((0..5).collect());
        assert_eq!(["1/3", "2/3", "3/3", "9/9"].map(share), [vec![0, 3], vec![1, 4], vec![2], vec![]]);
        assert!(["0/2", "3/2", "1/0", "1", "a/b"].into_iter().all(|text| parse_shard(text).is_err()));
    }

    #[test]
    fn results_come_in_order_and_few_wait() {
        let (items, done, mut taken) = (Vec::from_iter(0..1000), AtomicUsize::new(0), Vec::new());
        let work = |item: &usize| {
            done.fetch_add(1, Ordering::SeqCst);
            item * 2
        };
        Batch { shard: None, jobs: NonZeroUsize::new(3) }.map(&items, work, |&item, result| {
            assert!(result == item * 2 && done.load(Ordering::SeqCst) <= item + 3 * LEAD_PER_THREAD);
            taken.push(item);
        });
        assert_eq!(taken, items);
    }
}
