//! `spivot check`.

mod config;
pub mod explain;
mod github;
mod headers;
mod html;
mod json;
mod junit;
mod names;
mod native;
mod plan;
mod results;
mod sarif;
mod settings;
mod terminal;

use std::path::{Path, PathBuf};

use anyhow::Result;
use spivot::Target;
use spivot::check::{self, Code, Finding, Severity, Shader};

use crate::batch::Batch;
use crate::reading::{Opened, Reading};
use crate::{Status, files, report, usage_error};
use config::{Config, Pattern};
use headers::Headers;
use names::{LimitSetting, Selector};
use plan::Unit;
use results::{Results, Row};
use settings::Settings;

#[derive(clap::Args)]
pub struct Arguments {
    /// Shaders, and folders of them [default: those that spivot.toml names]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Where they should work, such as vulkan1.1,msl2.4-ios,essl300 [default: the targets of spivot.toml]
    #[arg(long = "target", value_name = "T,...", value_delimiter = ',', value_parser = names::target)]
    targets: Vec<Target>,
    /// Leave out the files and folders that match, such as '**/*.spv'
    #[arg(long, value_name = "GLOB", value_parser = |text: &str| Pattern::try_from(text.to_owned()))]
    exclude: Vec<Pattern>,
    /// The settings [default: the nearest spivot.toml, from the first PATH or the current folder upwards]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    /// What your devices have in place of what is guaranteed, such as push-constants=256 or essl300:textures=32
    #[arg(long = "limit", value_name = "[T:]NAME=N", value_delimiter = ',', value_parser = names::limit_setting)]
    limits: Vec<LimitSetting>,
    /// Do not report these codes, or any `warnings`
    #[arg(long, value_name = "CODE,...", value_delimiter = ',', value_parser = names::allowed)]
    allow: Vec<Selector>,
    /// Make errors of these codes, or of all `warnings`
    #[arg(long, value_name = "CODE,...", value_delimiter = ',', value_parser = names::selector)]
    deny: Vec<Selector>,
    /// Also read each translation back, run it beside the shader on generated inputs, and compare
    #[arg(long)]
    roundtrip: bool,
    /// On macOS: also give the Metal to `xcrun metal`
    #[arg(long)]
    native: bool,
    /// What to write to standard output, or to OUT
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write that to this file, and text to the terminal
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Also write a page for a browser
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Also show notes, and every shader in the table
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    batch: Batch,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    /// A table of shaders and targets. The findings go to standard error
    #[default]
    Text,
    /// Every result and finding
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// JUnit XML, with a test for each shader and target
    Junit,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let config = Config::load(&arguments).unwrap_or_else(|error| usage_error(format_args!("{error:#}")));
    if arguments.targets.is_empty() && config.targets.is_empty() {
        usage_error("give a --target, such as --target vulkan1.1,msl2.4,essl300, or list `targets` in a spivot.toml");
    }
    if arguments.report.as_deref() == Some(arguments.output()) {
        usage_error("two outputs cannot go to the same place");
    }
    if arguments.native {
        native::require_compiler()?;
    }
    let units = arguments.batch.share(plan::units(&arguments, &config)?);
    let shows_text = arguments.format == Format::Text || !files::is_standard_stream(arguments.output());
    let (mut results, mut printer) = (Results::default(), terminal::Printer::new(arguments.verbose));
    let work = |unit: &Unit| check_unit(unit, &arguments, &config);
    let folders = arguments.paths.iter().filter(|path| path.is_dir()).cloned();
    let mut headers = Headers::new(folders.chain(config.root.iter().map(|root| Path::new(".").join(root))).collect());
    arguments.batch.map(&units, work, |_, mut rows| {
        rows.iter_mut().flat_map(|row| &mut row.findings).for_each(|finding| headers.advise(finding));
        rows.iter().filter(|_| shows_text).for_each(|row| printer.print(row));
        rows.into_iter().for_each(|row| results.add(row));
    });
    write_reports(&arguments, &results, shows_text)?;
    Ok(if results.has_errors() { Status::Failed } else { Status::Done })
}

impl Arguments {
    fn output(&self) -> &Path {
        self.output.as_deref().unwrap_or(Path::new("-"))
    }
}

fn write_reports(arguments: &Arguments, results: &Results, shows_text: bool) -> Result<()> {
    let table = || terminal::table(results, arguments.verbose);
    let formatted = match arguments.format {
        Format::Text => table(),
        Format::Json => json::write(results),
        Format::Sarif => sarif::write(results),
        Format::Github => github::write(results, arguments.verbose),
        Format::Junit => junit::write(results),
    };
    let mut outputs = vec![(arguments.output(), formatted.into_bytes())];
    outputs.extend(arguments.report.as_deref().map(|path| (path, html::write(results).into_bytes())));
    if outputs.iter().all(|(path, _)| !files::is_standard_stream(path)) {
        outputs.push((Path::new("-"), table().into_bytes()));
    }
    files::write_all(&outputs)?;
    if !shows_text {
        report(results.summary());
    }
    Ok(())
}

/// One file of a unit.
struct Member {
    name: String,
    settings: Settings,
    opened: Result<Opened>,
}

impl Member {
    /// Those that have a target.
    fn all(paths: &[PathBuf], arguments: &Arguments, config: &Config) -> Vec<Member> {
        let member = |path: &PathBuf| {
            let settings = Settings::new(path, arguments, config);
            let opened = settings.reading.open(path);
            let name = opened.as_ref().map_or_else(|_| files::portable_name(path), |it| it.name.clone());
            Member { name, settings, opened }
        };
        paths.iter().map(member).filter(|it| !it.settings.targets.is_empty()).collect()
    }
}

fn check_unit(unit: &Unit, arguments: &Arguments, config: &Config) -> Vec<Row> {
    let members = Member::all(&unit.paths, arguments, config);
    let mut variants: Vec<Option<&str>> = members.iter().flat_map(|member| member.settings.variant_names()).collect();
    variants.sort_unstable();
    variants.dedup();
    let mut rows: Vec<Row> = Vec::new();
    for variant in variants {
        rows.extend(check_variant(unit, &members, variant, arguments, config));
    }
    rows.sort_by(|first, second| first.name.cmp(&second.name));
    rows
}

/// A member that lacks the variant takes part in the program as its first variant, and gets a row only for a mismatch.
fn check_variant(
    unit: &Unit,
    members: &[Member],
    variant: Option<&str>,
    arguments: &Arguments,
    config: &Config,
) -> Vec<Row> {
    let (mut rows, mut shaders, mut owners) = (Vec::new(), Vec::new(), Vec::new());
    for (index, Member { name, settings, opened }) in members.iter().enumerate() {
        let is_own = unit.program.is_none() && settings.variant_names().any(|each| each == variant);
        let (options, mut findings) = (settings.options(variant), Vec::new());
        match opened {
            Err(error) => {
                findings.push(Finding::new(Code::Invalid, format!("{error:#}"), name, options.targets.clone()))
            }
            Ok(opened) => {
                let shader = if is_own { Shader::check } else { Shader::read }(opened.input(), &options);
                findings.extend_from_slice(shader.findings());
                if is_own && arguments.native {
                    findings.extend(native::check(opened, &options));
                }
                shaders.push(shader);
                owners.push(index);
            }
        }
        let row = Row { name: name.clone(), variant: variant.map(String::from), targets: options.targets, findings };
        rows.push((is_own, row));
    }
    if unit.program.is_some() || plan::is_pipeline(&Vec::from_iter(&shaders)) {
        let mut found = check::program(&Vec::from_iter(&shaders));
        if !found.is_empty() {
            let fitted =
                |middle: &Vec<PathBuf>| with_middle(&shaders, &Member::all(middle, arguments, config), variant);
            found = unit.middles.iter().find_map(fitted).unwrap_or(found);
        }
        for (shader, finding) in found {
            rows[owners[shader]].1.findings.push(finding);
        }
    }
    for (member, (_, row)) in members.iter().zip(&mut rows) {
        member.settings.judge(&mut row.findings);
    }
    let rows = rows.into_iter().filter(|(is_own, row)| *is_own || unit.program.is_some() || !row.findings.is_empty());
    let rows = rows.map(|(_, row)| row);
    match &unit.program {
        None => rows.collect(),
        Some(name) => rows.reduce(Row::merge).map(|row| Row { name: name.clone(), ..row }).into_iter().collect(),
    }
}

/// What is left of the findings of `shaders` if these stages stand between them, unless that does not fit either.
fn with_middle(shaders: &[Shader], middle: &[Member], variant: Option<&str>) -> Option<Vec<(usize, Finding)>> {
    let read =
        middle.iter().map(|it| Some(Shader::read(it.opened.as_ref().ok()?.input(), &it.settings.options(variant))));
    let middle: Vec<Shader> = read.collect::<Option<_>>()?;
    let all = Vec::from_iter(shaders.iter().chain(&middle));
    let mut found = plan::is_pipeline(&all).then(|| check::program(&all))?;
    let fits = found.iter().all(|(_, finding)| finding.severity < Severity::Error);
    found.retain(|&(shader, _)| shader < shaders.len());
    fits.then_some(found)
}
