//! IR text in, assembly out.

mod control;
mod memory;
mod requirements;
mod versions;

use spivot_ir::{Module, Result};
use spivot_passes::Steps;

use crate::{Environment, disassemble, write};

/// `globals`, and a compute shader with this body.
fn shader(globals: &str, body: &str) -> String {
    format!("{globals}\nentry GLCompute @main size(1u32, 1u32, 1u32)\nfn @main() {{\n{body}\nreturn\n}}")
}

fn parse(source: &str) -> Module {
    let module = spivot_ir::text::parse(source).unwrap();
    spivot_ir::validate(&module).unwrap();
    module
}

/// One instruction a line, without indentation. Unnamed ids are all `%_`.
fn assembly_of(module: Module, environment: Environment) -> Result<Vec<String>> {
    let text = disassemble(&write(&mut Steps::new(module, &mut |_, _| {}), environment)?)?;
    let anonymous =
        |word| if str::strip_prefix(word, '%').is_some_and(|id| id.parse::<u32>().is_ok()) { "%_" } else { word };
    Ok(text.lines().map(|line| line.split_whitespace().map(anonymous).collect::<Vec<_>>().join(" ")).collect())
}

/// Each of `expected` is part of a line after the previous one's. One that starts with `!` is in no line at all.
#[track_caller]
fn check(source: &str, environment: Environment, expected: &[&str]) {
    check_module(parse(source), environment, expected);
}

#[track_caller]
fn check_module(module: Module, environment: Environment, expected: &[&str]) {
    let lines = assembly_of(module, environment).unwrap_or_else(|error| vec![format!("error: {error}")]);
    let mut rest = lines.iter();
    for pattern in expected {
        let is_met = match pattern.strip_prefix('!') {
            Some(absent) => lines.iter().all(|line| !line.contains(absent) && !line.starts_with("error")),
            None => rest.any(|line| line.contains(pattern)),
        };
        assert!(is_met, "expected `{pattern}` in:\n{}", lines.join("\n"));
    }
}
