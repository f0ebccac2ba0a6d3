//! The `spivot` command.

mod definitions;
mod files;
mod includes;
mod translate;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// A shader cross-compiler that keeps pointers first-class.
#[derive(Parser)]
#[command(name = "spivot", version, after_help = "Exit status: 0 done, 1 input refused, 2 wrong usage.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Translate a shader to another language or version
    Translate(translate::Arguments),
}

/// Ends the program as clap does for wrong usage.
fn usage_error(message: impl std::fmt::Display) -> ! {
    Arguments::command().error(clap::error::ErrorKind::ValueValidation, message).exit()
}

/// A closed standard error is no reason to panic.
fn report(message: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "{message}");
}

fn report_all(diagnostics: &[spivot::Diagnostic]) {
    let is_unset = |name| std::env::var_os(name).is_none_or(|value| value.is_empty());
    let in_color = || cfg!(unix) && std::io::stderr().is_terminal() && is_unset("NO_COLOR");
    diagnostics.iter().for_each(|diagnostic| report(diagnostic.render(in_color())));
}

/// Enough for nesting at the limits even in a debug build. A main thread has as little as 1 MiB on some systems.
const STACK_BYTES: usize = 64 << 20;

fn main() -> ExitCode {
    match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => run(),
    }
}

fn run() -> ExitCode {
    let Command::Translate(arguments) = Arguments::parse().command;
    let Err(error) = translate::run(arguments) else { return ExitCode::SUCCESS };
    match error.downcast_ref::<spivot::Error>() {
        Some(refusal) => report_all(refusal.diagnostics()),
        None => report(format_args!("spivot: error: {error:#}")),
    }
    ExitCode::FAILURE
}
