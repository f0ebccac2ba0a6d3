//! Many inputs for many targets, into a folder.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use spivot::{Diagnostic, Options, Target};

use super::Arguments;
use crate::batch::{self, Shader};
use crate::reading::Opened;
use crate::{Status, files, report, report_all, report_error, usage_error};

/// Where the outputs for one target go.
struct Destination {
    folder: PathBuf,
    options: Options,
}

impl Destination {
    /// The input keeps its own extensions, so that `blur.frag` and `blur.frag.spv` cannot meet.
    fn output(&self, shader: &Shader) -> PathBuf {
        self.folder.join(&shader.relative).with_added_extension(self.options.target.extension())
    }
}

/// What became of one input. Each diagnostic is there once, however many targets gave it.
#[derive(Default)]
struct Outcome {
    diagnostics: Vec<Diagnostic>,
    file_errors: Vec<anyhow::Error>,
    failed: Vec<Target>,
    dependency_rules: String,
}

impl Outcome {
    fn note(&mut self, diagnostics: &[Diagnostic]) {
        let known: HashSet<String> = self.diagnostics.iter().map(Diagnostic::to_string).collect();
        self.diagnostics.extend(diagnostics.iter().filter(|each| !known.contains(&each.to_string())).cloned());
    }
}

pub fn run(arguments: &Arguments, folder: &Path) -> Result<Status> {
    if arguments.inputs.iter().any(|path| files::is_standard_stream(path)) {
        usage_error("standard input has no name to give a file in --out-dir");
    }
    arguments.narrow_flags.check(&arguments.targets);
    let mut targets = arguments.targets.clone();
    let mut seen = HashSet::new();
    targets.retain(|&target| seen.insert(target));
    let destination = |&target: &Target| {
        Ok(Destination {
            folder: if targets.len() == 1 { folder.into() } else { folder.join(target.to_string()) },
            options: arguments.options(target)?,
        })
    };
    let destinations: Vec<Destination> = targets.iter().map(destination).collect::<Result<_>>()?;
    // Before sharding, so that two shards cannot write one file either.
    let mut shaders = batch::find(&arguments.inputs)?;
    pass_over_outputs(&mut shaders, &arguments.inputs, folder, &destinations);
    refuse_shared_outputs(&shaders);
    let shaders = arguments.batch.share(shaders);

    let (mut failures, mut rules) = (0, String::new());
    let work = |shader: &Shader| translate_for_all(arguments, shader, &destinations);
    arguments.batch.map(&shaders, work, |shader, outcome| {
        report_all(&outcome.diagnostics);
        outcome.file_errors.iter().for_each(report_error);
        if !outcome.failed.is_empty() && targets.len() > 1 {
            let names: Vec<String> = outcome.failed.iter().map(Target::to_string).collect();
            report(format_args!("spivot: {:?} has no output for {}", shader.path, names.join(", ")));
        }
        failures += outcome.failed.len();
        rules += &outcome.dependency_rules;
    });
    if failures > 0 {
        report(format_args!("spivot: {failures} of {} translations failed", shaders.len() * targets.len()));
        return Ok(Status::Failed);
    }
    files::write_all(arguments.depfile.as_deref().map(|path| (path, rules.into_bytes())).as_slice())?;
    Ok(Status::Done)
}

/// What an earlier run wrote among the inputs is no input. One that the user named is never overwritten.
fn pass_over_outputs(shaders: &mut Vec<Shader>, given: &[PathBuf], folder: &Path, destinations: &[Destination]) {
    let real = |path: &Path| fs::canonicalize(path).ok();
    let has_entries = |folder: &PathBuf| !fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
    let Some(folder) = real(folder).filter(has_entries) else { return };
    let is_within = |path: &Path| real(path).is_some_and(|path| path.starts_with(&folder));
    let named: HashSet<&PathBuf> = given.iter().collect();
    if !given.iter().any(|path| is_within(path)) {
        // Following a path takes a system call for each step, and no other thread is at work yet.
        let mut folders: HashMap<PathBuf, bool> = HashMap::new();
        return shaders.retain(|Shader { path, .. }| match path.parent().filter(|parent| *parent != Path::new("")) {
            Some(parent) if !path.is_symlink() => !*folders.entry(parent.into()).or_insert_with(|| is_within(parent)),
            _ => !is_within(path),
        });
    }
    let outputs = shaders.iter().flat_map(|shader| destinations.iter().map(|destination| destination.output(shader)));
    let outputs: HashSet<PathBuf> = outputs.filter_map(|path| real(&path)).collect();
    shaders.retain(|shader| {
        let is_output = real(&shader.path).is_some_and(|path| outputs.contains(&path));
        if is_output && named.contains(&shader.path) {
            usage_error(format_args!("{:?} is an input, and the output of another would replace it", shader.path));
        }
        !is_output
    });
}

/// Case counts for nothing, as on the usual file systems of macOS and Windows.
fn refuse_shared_outputs(shaders: &[Shader]) {
    let mut owners = HashMap::new();
    for shader in shaders {
        if let Some(first) = owners.insert(shader.relative.to_string_lossy().to_lowercase(), &shader.path) {
            let advice = "give a folder that holds both, or rename one";
            usage_error(format_args!("{first:?} and {:?} would have the same output; {advice}", shader.path));
        }
    }
}

fn translate_for_all(arguments: &Arguments, shader: &Shader, destinations: &[Destination]) -> Outcome {
    let mut outcome = Outcome::default();
    let opened = arguments.open(&shader.path).map_err(|error| outcome.file_errors.push(error));
    for destination in destinations {
        let output = destination.output(shader);
        let result = opened.as_ref().map(|it| translate(arguments, it, &destination.options, &output, &mut outcome));
        match result {
            Ok(Ok(())) => continue,
            Ok(Err(error)) => match error.downcast_ref::<spivot::Error>() {
                Some(refusal) => outcome.note(refusal.diagnostics()),
                None => outcome.file_errors.push(error),
            },
            Err(()) => {}
        }
        outcome.failed.push(destination.options.target);
    }
    outcome
}

fn translate(
    arguments: &Arguments,
    opened: &Opened,
    options: &Options,
    to: &Path,
    outcome: &mut Outcome,
) -> Result<()> {
    let translation = spivot::translate(opened.input(), options)?;
    outcome.note(&translation.warnings);
    let (json, depfile) = (to.with_added_extension("json"), to.with_added_extension("d"));
    let mut outputs = vec![(to, translation.output.into_bytes())];
    if arguments.reflect_each {
        outputs.push((&json, translation.reflection.to_json().into_bytes()));
    }
    if arguments.depfile_each {
        outputs.push((&depfile, opened.dependency_rule(to, &translation.includes)?.into_bytes()));
    }
    if arguments.depfile.is_some() {
        outcome.dependency_rules += &opened.dependency_rule(to, &translation.includes)?;
    }
    let folder = to.parent().unwrap_or(to);
    // Even a folder that exists cannot be made without a lock that the other threads wait for.
    if !folder.is_dir() {
        fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    }
    files::write_all(&outputs)
}
