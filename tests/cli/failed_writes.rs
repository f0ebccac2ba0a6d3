//! No way of failing leaves a partial file, or harms an earlier output.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::Folder;

const KERNEL: &str = "#version 450\nlayout(binding = 0) buffer Data { int x[4]; };\nvoid main() { x[0] += x[1]; }";

/// Each writes into `out`, where `old` is already.
const WRITERS: [&str; 13] = [
    "translate a.comp --target msl3.0 -o out/old --reflect out/new.json --depfile out/new.d",
    "translate a.comp -E -o out/old",
    "translate a.comp --target vulkan1.1 --out-dir out",
    "reflect a.comp -o out/old",
    "check a.comp --target msl3.0 --report out/old",
    "roundtrip a.comp --groups 1 --report out/old",
    "roundtrip a.comp --groups 1 --keep out",
    "run a.comp --groups 1 -o out/new.json",
    "man --out-dir out",
    "glslc a.comp -o out/old -MD",
    "glslang -V a.comp -o out/old",
    "spirv-cross a.spv --output out/old",
    "spirv-cross a.spv --reflect --output out/old",
];

fn folder(name: &str) -> Folder {
    let folder = Folder::new(name).with("a.comp", KERNEL).with("out/old", "earlier");
    folder.check("a.comp -o a.spv", 0);
    folder
}

/// `spivot`, after a command of the shell.
fn command(folder: &Folder, before: &str, arguments: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{before}; exec \"$0\" {arguments}"), env!("CARGO_BIN_EXE_spivot")]);
    command.current_dir(&folder.0).stdin(Stdio::null());
    command
}

fn file_count(folder: &Folder) -> usize {
    fs::read_dir(folder.0.join("out")).unwrap().count()
}

#[track_caller]
fn assert_fails_cleanly(folder: &Folder, command: &mut Command) {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && errors.contains("cannot write"), "{command:?}: {output:?}");
    assert_eq!((file_count(folder), &*folder.read("out/old")), (1, &b"earlier"[..]), "{command:?}");
}

/// A limit on the size of files makes a write fail as a full disk does.
#[test]
fn a_full_disk_leaves_nothing() {
    let folder = folder("full_disk");
    for arguments in WRITERS {
        assert_fails_cleanly(&folder, &mut command(&folder, "ulimit -f 0", arguments));
    }
}

#[test]
fn a_folder_that_cannot_be_written_to_leaves_nothing_in_another() {
    let folder = folder("read_only");
    let locked = folder.0.join("locked");
    fs::create_dir(&locked).unwrap();
    fs::set_permissions(&locked, fs::Permissions::from_mode(0o555)).unwrap();
    // Permissions do not stop root, but a file in the place of the folder does.
    let place = if fs::write(locked.join("probe"), "").is_err() { "locked" } else { "locked/probe" };
    let arguments = format!("translate a.comp --target msl3.0 -o out/old --reflect {place}/new.json");
    assert_fails_cleanly(&folder, &mut command(&folder, "true", &arguments));
}

#[test]
fn a_closed_pipe_is_an_error_and_leaves_nothing() {
    let folder = folder("closed_pipe");
    for arguments in [
        "translate a.comp --target msl3.0 --reflect out/old",
        "translate a.comp --dump-ir",
        "reflect a.comp",
        "check a.comp --target msl3.0 --format json",
        "roundtrip a.comp --groups 1",
        "diff a.comp a.comp --groups 1",
        "run a.comp --groups 1",
        "explain",
        "completions bash",
        "glslc a.comp -o -",
        "glslang -V --spirv-dis a.comp -o out/old",
        "spirv-cross a.spv",
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        assert_fails_cleanly(&folder, command(&folder, "true", arguments).stdout(closed));
    }
}

/// Sends the signal once `is_ready` holds, and checks that it ends the command.
fn interrupt(command: &mut Command, (name, number): (&str, i32), is_ready: impl Fn() -> bool) {
    let mut child = command.spawn().unwrap();
    // Started first, so that the signal comes at once.
    let script = format!("read line; kill -{name} {}", child.id());
    let mut killer = Command::new("sh").args(["-c", &script]).stdin(Stdio::piped()).spawn().unwrap();
    while !is_ready() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    drop(killer.stdin.take());
    assert!(killer.wait().unwrap().success());
    assert_eq!(child.wait().unwrap().signal(), Some(number));
}

const SIGNALS: [(&str, i32); 2] = [("INT", 2), ("TERM", 15)];

#[test]
fn an_interrupt_ends_the_wait_for_a_pipe() {
    for signal in SIGNALS {
        // The first file is written, so the handlers are in place. The second is a pipe that nothing reads.
        let folder = folder("interrupt_pipe").with("b.comp", KERNEL);
        let arguments = "translate a.comp b.comp --target msl3.0 --out-dir out --jobs 1";
        let mut command = command(&folder, "mkfifo out/b.comp.metal", arguments);
        interrupt(&mut command, signal, || folder.0.join("out/a.comp.metal").exists());
        assert_eq!(file_count(&folder), 3);
    }
}

#[test]
fn an_interrupt_leaves_whole_files_only() {
    for signal in SIGNALS.into_iter().cycle().take(6) {
        let folder =
            (0..200).fold(folder("interrupt"), |folder, index| folder.with(&format!("in/{index}.comp"), KERNEL));
        // The last output is a pipe that nothing reads, so the command cannot end by itself.
        let arguments = "translate in a.comp --target msl3.0 --out-dir out --reflect-each --depfile-each --jobs 4";
        let names =
            || Vec::from_iter(fs::read_dir(folder.0.join("out")).unwrap().map(|entry| entry.unwrap().file_name()));
        let has_temporary = || names().iter().any(|name| name.to_string_lossy().ends_with(".tmp"));
        let mut command = command(&folder, "mkfifo out/a.comp.metal", arguments);
        interrupt(&mut command, signal, || has_temporary() || file_count(&folder) > 600);
        // Beside `old` and the pipe, each shader has all of its three files or none.
        assert!(!has_temporary() && file_count(&folder) % 3 == 2, "{:?}", names());
    }
}
