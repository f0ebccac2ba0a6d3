//! `spivot roundtrip`.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use spivot::behaviour::{FORMAT_VERSION, FaultKind, Judgement, Options, Remark, Route, Trip, Verdict};

use super::flags::{Comparing, Running};
use super::words::{Rerun, counted, details, headline, printable};
use super::{page, status, to_json};
use crate::batch::{self, Batch, Shader};
use crate::binding_flags::BindingFlags;
use crate::markup::{self, Case, Outcome, Suite};
use crate::narrow_flags::NarrowFlags;
use crate::reading::Reading;
use crate::writing::Writing;
use crate::{Status, files, report_error, usage_error};

const PICTURE_SIZE: [u32; 2] = [96, 96];

/// Flags of `translate` that change behaviour on purpose, or are for targets that are no routes.
const UNLISTED: &[&str] =
    &["flip_y", "rename_entry", "opengl_depth", "plain_uniforms", "flatten_uniforms", "keep_names", "wide_varyings"];

#[derive(clap::Args)]
#[command(mut_args(|flag| if UNLISTED.contains(&flag.get_id().as_str()) { flag.hide(true) } else { flag }))]
pub struct Arguments {
    /// Shaders in any language, and folders to search for them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The routes: glsl, msl, spirv, or a target for Vulkan or Metal such as vulkan1.1 or msl2.4
    #[arg(long, value_name = "ROUTE", value_delimiter = ',', default_value = "glsl,msl,spirv")]
    via: Vec<Route>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also list the trips that passed, with their coverage
    #[arg(short, long)]
    verbose: bool,
    /// Write the translations to this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Also write one HTML page with the sources side by side, and what fragment shaders draw
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    batch: Batch,
    #[command(flatten)]
    narrow_flags: NarrowFlags,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    binding_flags: BindingFlags,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    comparing: Comparing,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Junit,
}

/// What became of one file.
#[derive(Serialize)]
pub struct File {
    pub file: String,
    /// Why it could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub trips: Vec<Described>,
}

#[derive(Serialize)]
pub struct Described {
    #[serde(flatten)]
    pub trip: Trip,
    /// The route, after the entry point if the file has several.
    #[serde(skip)]
    pub label: String,
    #[serde(skip)]
    pub details: String,
}

struct Worked {
    file: File,
    errors: Vec<anyhow::Error>,
    /// Its part of the report.
    section: String,
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    // Not by `--via`, which the command that reproduces a trip narrows to one route.
    arguments.narrow_flags.check(&[Route::GLSL, Route::METAL, Route::SPIRV].map(Route::target));
    let mut routes = HashSet::new();
    arguments.via.retain(|&route| routes.insert(route));
    let options = arguments.running.options(&arguments.reading, |options| {
        arguments.writing.apply(&mut options.translation);
        options.translation.binding_map = arguments.binding_flags.map()?;
        options.picture_size = arguments.report.as_ref().map(|_| PICTURE_SIZE);
        arguments.comparing.apply(options)
    })?;
    if !options.translation.renames.is_empty() {
        usage_error("a round trip keeps the names of entry points, so it has no use for --rename-entry");
    }
    let shaders = arguments.batch.share(batch::find(&arguments.paths)?);
    let mut names = HashSet::new();
    if let Some(twin) = shaders.iter().find(|shader| arguments.keep.is_some() && !names.insert(&shader.relative)) {
        usage_error(format_args!(
            "two shaders would be kept as {}; give the folder above both",
            twin.relative.display()
        ));
    }

    let (rerun, is_verbose) = (Rerun::of_this_command(), arguments.verbose || shaders.len() == 1);
    let (mut all, mut sections, mut worst, mut printed) = (Vec::new(), Vec::new(), Status::Done, Ok(()));
    let work = |shader: &Shader| work(shader, &arguments, &options, &rerun);
    arguments.batch.map(&shaders, work, |_, Worked { file, errors, section }| {
        errors.iter().for_each(report_error);
        let verdicts = file.trips.iter().map(|it| status(it.trip.judgement.verdict));
        worst = verdicts.chain(errors.iter().map(|_| Status::Failed)).fold(worst, Status::max);
        if arguments.format == Format::Text && printed.is_ok() {
            printed = files::write_standard_output(in_words(&file, is_verbose).as_bytes());
        }
        all.push(file);
        sections.push(section);
    });
    printed?;
    let text = match arguments.format {
        Format::Text => summary(&all, &arguments.via),
        Format::Json => to_json(&Json { version: FORMAT_VERSION, files: &all })?,
        Format::Junit => junit(&all),
    };
    files::write_standard_output(text.as_bytes())?;
    if let Some(path) = &arguments.report {
        files::write_all(&[(path, page::whole(&all, &sections, &arguments.via, &options).into_bytes())])?;
    }
    Ok(worst)
}

#[derive(Serialize)]
struct Json<'a> {
    version: u32,
    files: &'a [File],
}

fn work(shader: &Shader, arguments: &Arguments, options: &Options, rerun: &Rerun) -> Worked {
    let mut file = File { file: files::portable_name(&shader.path), error: None, trips: Vec::new() };
    let travelled = (arguments.reading.open(&shader.path))
        .and_then(|opened| Ok((spivot::roundtrip(opened.input(), &arguments.via, options)?.trips, opened)));
    let (trips, opened) = match travelled {
        Ok(travelled) => travelled,
        Err(error) => {
            let refusal = error.downcast_ref::<spivot::Error>();
            file.error = Some(refusal.map_or_else(|| format!("{error:#}"), |it| Remark::from(it).to_string()));
            return Worked { file, errors: vec![error], section: String::new() };
        }
    };
    let kept = arguments.keep.as_ref().map(|folder| keep(&folder.join(&shader.relative), &opened.name, &trips));
    let has_several = trips.len() > arguments.via.len();
    let describe = |trip: Trip| {
        let (route, entry) = (trip.route, &trip.judgement.entry);
        let rerun = |seed: Option<u64>| {
            let entry = has_several.then(|| entry.clone()).or(arguments.reading.entry.clone());
            // What is undefined is the input's own doing, by any route.
            let via = (trip.judgement.verdict != Verdict::Undefined).then(|| route.to_string());
            let flags = [("--via", via), ("--entry", entry), ("--seed", seed.map(|it| it.to_string()))];
            rerun.command(&[&shader.path], &flags)
        };
        let label = if has_several { format!("{} via {route}", printable(entry)) } else { format!("via {route}") };
        Described { details: details(&trip.judgement, rerun), label, trip }
    };
    file.trips = trips.into_iter().map(describe).collect();
    let section = if arguments.report.is_some() { page::section(&file, &opened.bytes) } else { String::new() };
    // The results of all files wait for the summary, and these are their bulk.
    file.trips.iter_mut().for_each(|it| (it.trip.translation, it.trip.pictures) = (None, None));
    Worked { file, errors: kept.and_then(Result::err).into_iter().collect(), section }
}

/// The name of a translation is the input's with an ending, which is added to `stem` too.
fn keep(stem: &Path, input_name: &str, trips: &[Trip]) -> Result<()> {
    let mut outputs: BTreeMap<PathBuf, Vec<u8>> = BTreeMap::new();
    for trip in trips {
        let Some((output, reflection)) = &trip.translation else { continue };
        let mut path = stem.as_os_str().to_owned();
        path.push(trip.output_name.strip_prefix(input_name).unwrap_or_default());
        let path = PathBuf::from(path);
        if path.extension().is_some_and(|extension| extension == "metal") {
            outputs.insert(path.with_extension("json"), reflection.to_json().into_bytes());
        }
        outputs.insert(path, output.clone().into_bytes());
    }
    let folder = stem.parent().unwrap_or(stem);
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    files::write_all(&Vec::from_iter(outputs.iter_mut().map(|(path, bytes)| (&**path, std::mem::take(bytes)))))
}

/// Trips with one and the same story are told once.
fn in_words(file: &File, is_verbose: bool) -> String {
    let mut stories: Vec<(String, String)> = Vec::new();
    let told = file.trips.iter().filter(|it| is_verbose || it.trip.judgement.verdict != Verdict::Same);
    let mut entry = None;
    for Described { trip, label, details } in told {
        let story = format!("{}\n{details}", headline(&trip.judgement));
        let is_same_entry = entry.replace(&trip.judgement.entry) == Some(&trip.judgement.entry);
        match stories.last_mut().filter(|last| is_same_entry && last.1 == story) {
            Some((labels, _)) => *labels += &format!(", {}", trip.route),
            None => stories.push((label.clone(), story)),
        }
    }
    stories.iter().map(|(labels, story)| format!("{} {labels}: {story}", printable(&file.file))).collect()
}

pub const VERDICTS: [Verdict; 6] =
    [Verdict::Same, Verdict::Differs, Verdict::Broken, Verdict::Undefined, Verdict::NotJudged, Verdict::Refused];

pub fn count(files: &[File], route: Route, verdict: Verdict) -> usize {
    let trips = files.iter().flat_map(|file| &file.trips);
    trips.filter(|it| it.trip.route == route && it.trip.judgement.verdict == verdict).count()
}

/// What the table of verdicts leaves out.
pub fn totals(files: &[File]) -> String {
    let same = |file| File::judgements(file).filter(|it| it.verdict == Verdict::Same);
    let add = |[taken, ways]: [u64; 2], it: &Judgement| {
        [taken + u64::from(it.coverage.taken), ways + u64::from(it.coverage.ways)]
    };
    let [taken, ways] = files.iter().flat_map(same).fold([0, 0], add);
    let unread = files.iter().filter(|file| file.error.is_some()).count();
    let is_partly_undefined = |it: &Judgement| it.fault.as_ref().is_some_and(|it| it.kind != FaultKind::StepLimit);
    let faulty = files.iter().filter(|file| same(file).any(is_partly_undefined)).count();
    let mut text = counted(files.len() as u64, "file");
    text.extend((unread > 0).then(|| format!(", of which {unread} could not be read")));
    text.extend(
        (ways > 0).then(|| format!(". The trips that passed took {}% of the branch directions", 100 * taken / ways)),
    );
    text.extend(
        (faulty > 0)
            .then(|| format!(". {} passed, but did something undefined on some seed", counted(faulty as u64, "file"))),
    );
    text + "."
}

impl File {
    pub fn judgements(&self) -> impl Iterator<Item = &Judgement> {
        self.trips.iter().map(|it| &it.trip.judgement)
    }
}

fn summary(files: &[File], routes: &[Route]) -> String {
    let width = routes.iter().map(|route| route.to_string().len()).fold("route".len(), usize::max);
    let row = |name: String, cell: &dyn Fn(Verdict) -> String| {
        let cells = VERDICTS.map(|verdict| format!("  {:>1$}", cell(verdict), verdict.to_string().len().max(5)));
        format!("{name:width$}{}\n", cells.concat())
    };
    let mut text = format!("\n{}", row("route".into(), &|verdict| verdict.to_string()));
    text.extend(
        routes.iter().map(|&route| row(route.to_string(), &|verdict| count(files, route, verdict).to_string())),
    );
    text + &totals(files) + "\n"
}

fn junit(files: &[File]) -> String {
    let case = |Described { trip, label, details }: &Described| {
        let reason = headline(&trip.judgement);
        let (outcome, details) = match status(trip.judgement.verdict) {
            Status::Done => (Outcome::Passed, format!("{reason}\n{details}")),
            Status::NotJudged => (Outcome::Skipped(reason), details.clone()),
            Status::Failed => (Outcome::Failed(reason), details.clone()),
        };
        Case { name: label.clone(), outcome, details }
    };
    let unread =
        |error: &String| Case { name: "read".into(), outcome: Outcome::Failed(error.clone()), details: String::new() };
    let suite = |file: &File| Suite {
        name: file.file.clone(),
        cases: file.error.iter().map(unread).chain(file.trips.iter().map(case)).collect(),
    };
    markup::junit("spivot roundtrip", &Vec::from_iter(files.iter().map(suite)))
}
