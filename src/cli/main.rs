//! The `spivot` command.

mod batch;
mod behaviour;
mod binding_flags;
mod check;
mod definitions;
mod drop_in;
mod files;
mod includes;
#[cfg(unix)]
mod interrupts;
mod manuals;
mod markup;
mod metal_features;
mod narrow_flags;
mod reading;
mod reflect;
mod staging;
mod translate;
mod writing;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// A shader cross-compiler that keeps pointers first-class.
#[derive(Parser)]
#[command(name = "spivot", version, after_help = EXIT_STATUSES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

// Building the flags of every subcommand takes longer than translating a shader. Since they are built last, a doc
// comment on a struct of flags would take the place of the subcommand's own.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Translate shaders to other languages or versions
    Translate(translate::Arguments),
    /// Tell which shaders will not work on which targets, where, and why
    Check(check::Arguments),
    /// Tell more about a code that `check` reports
    Explain(check::explain::Arguments),
    /// Describe a shader's interface as JSON
    Reflect(reflect::Arguments),
    /// Translate shaders and read them back, and test that they still behave the same
    Roundtrip(behaviour::roundtrip::Arguments),
    /// Test whether two shaders behave the same
    Diff(behaviour::diff::Arguments),
    /// Run a shader, and print or save what it wrote
    Run(behaviour::run::Arguments),
    /// Print a script that completes spivot's command lines in a shell
    Completions(manuals::Completions),
    /// Write the man pages
    Man(manuals::Man),
    /// Take the place of glslc, with its flags
    Glslc(drop_in::Arguments),
    /// Take the place of glslang, with its flags
    #[command(alias = "glslangValidator")]
    Glslang(drop_in::Arguments),
    /// Take the place of SPIRV-Cross, with its flags
    SpirvCross(drop_in::Arguments),
}

const EXIT_STATUSES: &str = "Exit status: 0 done or all passed; 1 input refused, check failed or behaviour differs; \
                             2 wrong usage; 3 nothing differed, but something could not be judged.";

/// How a subcommand ended. Of several, the greatest counts. An `Err` is `Failed`, and wrong usage is `usage_error`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Done,
    NotJudged,
    Failed,
}

/// Ends the program as clap does for wrong usage.
fn usage_error(message: impl std::fmt::Display) -> ! {
    Arguments::command().error(clap::error::ErrorKind::ValueValidation, message).exit()
}

/// A closed standard error is no reason to panic.
fn report(message: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "{message}");
}

/// Whether standard error gets colours.
fn in_color() -> bool {
    cfg!(unix) && std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

fn report_all(diagnostics: &[spivot::Diagnostic]) {
    diagnostics.iter().for_each(|diagnostic| report(diagnostic.render(in_color())));
}

fn report_error(error: &anyhow::Error) {
    match error.downcast_ref::<spivot::Error>() {
        Some(refusal) => report_all(refusal.diagnostics()),
        None => report(format_args!("spivot: error: {error:#}")),
    }
}

fn main() -> ExitCode {
    let result = match Arguments::parse_from(drop_in::command_line()).command {
        Command::Glslc(arguments) => return drop_in::glslc::TOOL.run(arguments),
        Command::Glslang(arguments) => return drop_in::glslang::TOOL.run(arguments),
        Command::SpirvCross(arguments) => return drop_in::spirv_cross::TOOL.run(arguments),
        Command::Translate(arguments) => translate::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Explain(arguments) => check::explain::run(arguments),
        Command::Reflect(arguments) => reflect::run(arguments),
        Command::Roundtrip(arguments) => behaviour::roundtrip::run(arguments),
        Command::Diff(arguments) => behaviour::diff::run(arguments),
        Command::Run(arguments) => behaviour::run::run(arguments),
        Command::Completions(arguments) => manuals::completions(arguments),
        Command::Man(arguments) => manuals::man(arguments),
    };
    ExitCode::from(match result.inspect_err(report_error).unwrap_or(Status::Failed) {
        Status::Done => 0,
        Status::Failed => 1,
        Status::NotJudged => 3,
    })
}
