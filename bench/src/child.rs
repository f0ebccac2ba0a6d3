//! Runs a tool in a process of its own.

use std::io::{BufRead, Seek, Write};
use std::process::Command;

use anyhow::{Context, Result};

use crate::files::File;
use crate::tools::{DIRECTIONS, Direction};

/// The first argument of such a process.
pub const COMMAND: &str = "run-one-tool";
/// Written to standard error after each file.
const DONE: &str = "file done\n";

/// A process that gives the files to the tool of this name. If there is none, it only reads them.
pub fn command(direction: &Direction, tool: &str, files: &[File]) -> Result<Command> {
    let mut list = tempfile::tempfile()?;
    files.iter().try_for_each(|file| writeln!(list, "{}", file.name))?;
    list.rewind()?;
    let mut command = Command::new(std::env::current_exe()?);
    command.args([COMMAND, direction.name, tool]).stdin(list);
    Ok(command)
}

/// The process itself. It ends by writing what Linux knows of it to standard error.
pub fn run(direction: &str, tool: &str) -> Result<()> {
    let direction = DIRECTIONS.iter().find(|each| each.name == direction).context("no such direction")?;
    let tool = direction.tools().find(|each| each.name == tool);
    for name in std::io::stdin().lock().lines() {
        let file = File::read(name?)?;
        tool.inspect(|tool| _ = tool.accept(&file));
        eprint!("{DONE}");
    }
    eprint!("{}", std::fs::read_to_string("/proc/self/status")?);
    Ok(())
}

/// Leaves out the files on which a peer crashes, and names them.
pub fn drop_crashes(direction: &Direction, files: &mut Vec<File>) -> Result<()> {
    for peer in direction.peers {
        let mut next = 0;
        while next < files.len() {
            let output = command(direction, peer.tool.name, &files[next..])?.output()?;
            next += String::from_utf8_lossy(&output.stderr).matches(DONE).count();
            if next < files.len() {
                eprintln!("{} crashes on {}", peer.tool.name, files.remove(next).name);
            }
        }
    }
    Ok(())
}
