//! The `spivot` command, as a script sees it.

#![cfg(feature = "cli")]

mod batches;
mod behaviour;
mod bindings;
mod drop_in;
#[cfg(unix)]
mod failed_writes;
mod formats;
mod manuals;
mod reflect;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const SHADER: &str = include_str!("../data/two_entry_points.spvasm");

/// An empty folder for one test to run the command in.
struct Folder(PathBuf);

struct Printed {
    out: Vec<u8>,
    errors: String,
}

impl Printed {
    fn text(&self) -> &str {
        str::from_utf8(&self.out).unwrap()
    }
}

impl Folder {
    fn new(name: &str) -> Folder {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cli").join(name);
        _ = fs::remove_dir_all(&path);
        fs::create_dir_all(&path).unwrap();
        Folder(path)
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Folder {
        fs::create_dir_all(self.0.join(name).parent().unwrap()).unwrap();
        fs::write(self.0.join(name), content).unwrap();
        self
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.join(name)).unwrap()
    }

    fn file_count(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }

    /// Runs `spivot` and checks its exit status.
    #[track_caller]
    fn run(&self, arguments: &str, input: &[u8], status: i32) -> Printed {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spivot"));
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments}: {errors}");
        assert!(status == 0 || output.stdout.is_empty() && !errors.is_empty());
        Printed { out: output.stdout, errors }
    }

    #[track_caller]
    fn check_piped(&self, input: &[u8], arguments: &str, status: i32) -> Printed {
        self.run(&format!("translate {arguments}"), input, status)
    }

    #[track_caller]
    fn check(&self, arguments: &str, status: i32) -> Printed {
        self.check_piped(&[], arguments, status)
    }
}

#[test]
fn the_extension_picks_binary_or_assembly() {
    let folder = Folder::new("extension").with("in.spvasm", SHADER);
    let printed = folder.check("in.spvasm -o out.spv", 0);
    assert_eq!((printed.text(), &*printed.errors), ("", ""));
    assert!(folder.read("out.spv").starts_with(&[3, 2, 0x23, 7]));
    folder.check("out.spv -o out.spvasm", 0);
    assert!(String::from_utf8(folder.read("out.spvasm")).unwrap().contains("OpIAdd"));
    assert_eq!(folder.file_count(), 3);
}

#[test]
fn variable_pointers_are_lowered_on_request() {
    let folder = Folder::new("without").with("in.spvasm", include_str!("../../shaders/examples/partition.spvasm"));
    assert!(folder.check("in.spvasm --target vulkan1.2", 0).text().contains("OpCapability VariablePointers"));
    let lowered = folder.check("in.spvasm --target vulkan1.2 --without variable-pointers", 0);
    assert!(!lowered.text().contains("VariablePointers"));
    folder.check("in.spvasm --target vulkan1.2 --without everything", 2);
}

#[test]
fn the_flags_for_versions_and_uniforms_have_their_effect() {
    let source = "#version 450\nlayout(binding = 0) uniform U { vec4 a, b; } u; layout(location = 0) out vec4 shade;
        void main() { shade = u.b; gl_Position = u.a; }";
    let folder = Folder::new("writing").with("in.vert", source);
    assert_eq!(folder.check("in.vert --target vulkan1.3 --spirv-version 1.4 -o -", 0).out[4..8], [0, 4, 1, 0]);
    for (flag, text) in [("--flatten-uniforms", "[2];"), ("--keep-names", "out vec4 shade;")] {
        assert!(!folder.check("in.vert --target essl300", 0).text().contains(text), "{flag}");
        assert!(folder.check(&format!("in.vert --target essl300 {flag}"), 0).text().contains(text), "{flag}");
    }
}

#[test]
fn a_flag_needs_a_target_that_has_a_use_for_it() {
    let folder = Folder::new("narrow").with("a.frag", "#version 450\nvoid main() {}");
    for (flag, with_use, without) in [
        ("--logging", "msl3.2", "wgsl"),
        ("--multiview separate", "msl2.0-ios", "vulkan1.1"),
        ("--bindings packed", "msl3.0", "glsl450"),
        ("--discrete-sets 0", "msl3.0", "essl300"),
        ("--without variable-pointers", "opengl4.5", "msl3.0"),
        ("--spirv-version 1.0", "vulkan1.1", "glsl450-vulkan"),
        ("--keep-pointers", "glsl450-vulkan", "vulkan1.1"),
        ("--plain-uniforms", "essl300", "essl310-vulkan"),
        ("--flatten-uniforms", "glsl330", "opengl4.5"),
        ("--keep-names", "essl100", "msl3.0"),
        ("--wide-varyings", "msl3.0", "glsl460-vulkan"),
    ] {
        let expected = format!("{} is only for ", flag.split(' ').next().unwrap());
        for command in ["translate a.frag", "translate a.frag --out-dir out", "reflect a.frag"] {
            let errors = folder.run(&format!("{command} --target {without} {flag}"), &[], 2).errors;
            assert!(errors.contains(&expected), "{errors}");
        }
        folder.check(&format!("a.frag --out-dir out --target {without},{with_use} {flag}"), 0);
        folder.check(&format!("a.frag -E --target {without} {flag}"), 0);
    }
    folder.check("a.frag -o a.spv --argument-buffers", 2);
    folder.run("roundtrip a.frag --keep-names", &[], 2);
    folder.run("roundtrip a.frag --rename-entry main=go", &[], 2);
}

#[test]
fn standard_streams_carry_text_and_binaries() {
    let folder = Folder::new("streams");
    let binary = folder.check_piped(SHADER.as_bytes(), "- --target vulkan1.1 -o -", 0).out;
    assert!(binary.starts_with(&[3, 2, 0x23, 7]));
    assert!(folder.check_piped(&binary, "- --target vulkan1.1", 0).text().contains("OpIAdd"));
    assert!(folder.check_piped(b"not a shader", "- --target vulkan1.1", 1).errors.starts_with("<stdin>: error: "));
}

#[test]
fn wrong_usage_is_told_from_refused_input() {
    let folder = Folder::new("usage").with("in.spvasm", SHADER).with("empty.spv", "");
    for arguments in ["", "in.spvasm", "in.spvasm -o out.txt", "in.spvasm --target vulkan9.9", "in.spvasm --nonsense"] {
        folder.check(arguments, 2);
    }
    folder.check("in.spvasm -o out.spv --dump-ir=no-such-step", 2);
    assert!(folder.check("missing.spv -o out.spv", 1).errors.contains("cannot read missing.spv"));
    assert!(folder.check("empty.spv -o out.spv", 1).errors.contains("not a SPIR-V module"));
    assert!(folder.check("in.spvasm -o missing/out.spv", 1).errors.contains("cannot write missing/out.spv"));
    assert_eq!(folder.file_count(), 2);
}

#[test]
fn a_failed_run_leaves_the_old_output_and_nothing_else() {
    let folder = Folder::new("failure").with("in.spvasm", SHADER.replace("IAdd", "FAdd")).with("out.spv", "old");
    folder.check("in.spvasm -o out.spv", 1);
    assert_eq!((folder.read("out.spv"), folder.file_count()), (b"old".to_vec(), 2));
}

#[test]
fn errors_in_assembly_have_a_line_a_column_and_the_names_of_ids() {
    for (old, new, start) in [
        ("OpIAdd", "OpAdd", "in.spvasm:17:10: error: expected an opcode, found `OpAdd`"),
        ("%one %one", "%one %two", "in.spvasm:17:3: error: %two is not defined"),
        ("OpIAdd", "OpFAdd", "in.spvasm:17:3: error: "),
    ] {
        for line_end in ["\n", "\r\n", "\r"] {
            let folder = Folder::new("assembly").with("in.spvasm", SHADER.replace(old, new).replace('\n', line_end));
            let errors = folder.check("in.spvasm -o out.spv", 1).errors;
            assert!(errors.starts_with(start), "{errors}");
        }
    }
}

#[test]
fn errors_in_a_binary_have_the_instruction_its_offset_and_its_source_line() {
    // The reader finds the first of these, and the validator the second.
    for (old, new, op) in [("%one %one", "%one %two", "OpIAdd"), ("OpIAdd", "OpFAdd", "OpFAdd")] {
        let words = spivot_frontend_spirv::assemble(&SHADER.replace(old, new)).unwrap().words;
        let folder = Folder::new("binary").with("in.spv", spivot::Output::Spirv(words).into_bytes());
        let errors = folder.check("in.spv -o out.spv", 1).errors;
        assert!(errors.starts_with("count.comp:7:3: error: "), "{errors}");
        assert!(errors.ends_with(&format!("(in %4 = {op} at byte offset 0xf8 of in.spv)\n")), "{errors}");
    }
}

#[test]
fn dumped_ir_parses_back() {
    let folder = Folder::new("dump").with("in.spvasm", SHADER);
    let ir = folder.check("in.spvasm --dump-ir", 0);
    assert!(ir.text().contains("IAdd 1u32, 1u32"));
    assert_eq!(folder.check_piped(&ir.out, "- --from ir --dump-ir", 0).text(), ir.text());
    let both = folder.check_piped(&ir.out, "- --from ir --target vulkan1.2 --dump-ir=all", 0);
    assert!(both.text().contains("OpIAdd") && both.errors.starts_with("// after read\n"));
}

#[test]
fn entry_keeps_one_entry_point_and_what_it_uses() {
    let folder = Folder::new("entry").with("in.spvasm", SHADER);
    let printed = folder.check("in.spvasm --target vulkan1.2 --entry paint", 0);
    assert!(printed.text().contains("\"paint\"") && !printed.text().contains("\"count\""));
    assert!(!printed.text().contains("OpIAdd"));
    let errors = folder.check("in.spvasm --target vulkan1.2 --entry main", 1).errors;
    assert!(errors.contains("there is no entry point `main`; the module has `count`, `paint`"), "{errors}");
}

#[test]
fn the_reflection_has_the_indices_that_bindings_chose() {
    let folder = Folder::new("reflect").with("in.spvasm", include_str!("../../shaders/interface/kept_bindings.spvasm"));
    for (bindings, [tint, maps, push]) in [("packed", [0, 0, 1]), ("keep", [3, 5, 10])] {
        let printed = folder.check(&format!("in.spvasm --target msl3.0 --bindings {bindings} --reflect out.json"), 0);
        let reflection: serde_json::Value = serde_json::from_slice(&folder.read("out.json")).unwrap();
        let expected = [("tint", "buffer", tint), ("maps", "texture", maps), ("push", "buffer", push)];
        let used =
            reflection["entry_points"][0]["resources"].as_array().unwrap().iter().filter(|it| it["used"] == true);
        for (resource, (name, kind, index)) in used.zip(expected) {
            assert_eq!(resource[kind], index);
            assert!(printed.text().contains(&format!("{name} [[{kind}({index})]]")), "{}", printed.text());
        }
    }
    folder.check("in.spvasm -o out.metal --reflect out.metal", 2);
}

#[test]
fn kept_bindings_that_collide_are_refused_and_nothing_is_written() {
    let shader = include_str!("../../shaders/examples/partition.spvasm")
        .replace("%odds DescriptorSet 0", "%odds DescriptorSet 1")
        .replace("%odds Binding 2", "%odds Binding 1");
    let folder = Folder::new("collision").with("in.spvasm", shader);
    let errors = folder.check("in.spvasm -o out.metal --bindings keep --reflect out.json", 1).errors;
    assert!(errors.contains("odds") && errors.contains("evens"), "{errors}");
    assert_eq!(folder.file_count(), 1);
    folder.check("in.spvasm -o out.metal", 0);
}

#[test]
fn nesting_at_the_limit_fits_the_stack() {
    let constructs = [
        ("OpSelectionMerge %m# None OpBranchConditional %true %i# %m#", "OpBranch %m#"),
        ("OpSelectionMerge %m# None OpSwitch %one %m# 1 %i#", "OpBranch %m#"),
        ("OpBranch %h# %h# = OpLabel OpLoopMerge %m# %c# None OpBranch %i#", "OpBranch %m# %c# = OpLabel OpBranch %h#"),
    ];
    for (open, close) in constructs {
        let levels = || (0..spivot_ir::MAX_NESTING).map(|level| level.to_string());
        let opens: String = levels().map(|level| format!("{open} %i# = OpLabel\n").replace('#', &level)).collect();
        let closes: String =
            levels().rev().map(|level| format!("{close} %m# = OpLabel\n").replace('#', &level)).collect();
        let shader = SHADER
            .replace("%one = ", "%bool = OpTypeBool %true = OpConstantTrue %bool %one = ")
            .replace("  %sum = ", &(opens + "%sum = "))
            .replacen("OpReturn", &(closes + "%after = OpNot %u32 %one OpReturn"), 1);
        let folder = Folder::new("nesting").with("in.spvasm", shader);
        folder.check("in.spvasm -o out.spv --dump-ir=read", 0);
        assert!(folder.check("in.spvasm -o out.metal", 1).errors.contains("levels that the target allows"));
    }
}

const GLSL: &str = "#version 450\n#include \"common.h\"\nlayout(location = 0) out vec4 color;\n\
                    void main() {\n    float half_of = SCALE / 2.0;\n    color = tint(half_of);\n}\n";
const HEADER: &str = "#pragma once\n#include <../lib/common.h>\nvec4 tint(float x) {\n    return vec4(x);\n}\n";

fn glsl_folder(name: &str) -> Folder {
    let folder = Folder::new(name).with("in.frag", GLSL);
    fs::create_dir(folder.0.join("lib")).unwrap();
    folder.with("lib/common.h", HEADER)
}

#[test]
fn definitions_apply_in_order_and_a_file_is_one_by_any_path() {
    let folder = glsl_folder("preprocess");
    let printed = folder.check("in.frag -E -I lib -DSCALE=1.0 -U SCALE -D SCALE=3.0 -Dx -Ux", 0);
    assert!(printed.text().contains("half_of = 3.0 / 2.0;"));
    assert_eq!(printed.text().matches("vec4 tint(float x)").count(), 1);
    assert!(folder.check("in.frag -E", 1).errors.starts_with("in.frag:2:10: error: cannot find `common.h`"));
}

#[test]
fn a_dependency_file_lists_the_includes() {
    let folder = glsl_folder("depfile");
    folder.check("in.frag -Ilib -DSCALE=3.0 -o $out.spv --depfile out.d", 0);
    assert_eq!(folder.read("out.d"), b"$$out.spv: in.frag lib/common.h\n");
    folder.check("in.frag --target vulkan1.1 --depfile out.d", 2);
}

#[test]
fn optimising_folds_and_debug_information_follows_includes() {
    let folder = glsl_folder("optimise");
    let assembly = |flags: &str| folder.check(&format!("in.frag -Ilib -DSCALE=3.0 --target vulkan1.1 {flags}"), 0);
    assert!(assembly("").text().contains("OpVariable %ptr_Function") && !assembly("").text().contains("OpLine"));
    assert!(!assembly("-O").text().contains("OpVariable %ptr_Function"));
    let debug = assembly("-g");
    let lines = debug.text().lines().filter(|line| line.contains("OpLine"));
    assert_eq!(lines.filter_map(|line| line.split_whitespace().nth(2)).collect::<Vec<_>>(), ["4", "5", "6"]);
    assert!(debug.text().contains("OpString \"lib/common.h\"") && debug.text().contains("return vec4(x);"));
}

#[test]
fn an_error_shows_its_line_and_how_it_got_there() {
    let header = "#define TINT(x) vec4(x * gain)\nvec4 tint(float x) {\n\treturn TINT(x); // \u{9b}\n}";
    let printed = glsl_folder("diagnostic").with("common.h", header).check("in.frag -DSCALE=1.0 -o out.spv", 1);
    let (first, rest) = printed.errors.split_once('\n').unwrap();
    assert!(first.starts_with("common.h:3:9: error: ") && first.contains("`gain`"), "{first}");
    let expected = "  |
3 |     return TINT(x); // \u{fffd}
  |            ^^^^
common.h:1:26: note: in the macro `TINT`
  |
1 | #define TINT(x) vec4(x * gain)
  |                          ^^^^
in.frag:2:10: note: included from here
";
    assert!(rest.starts_with(expected), "{rest}");
}

#[test]
fn the_stage_comes_from_the_flag_then_a_pragma_then_the_extension() {
    let plain = "#version 450\nvoid main() {}\n";
    let stated = format!("{plain}#pragma shader_stage(compute)\n");
    let folder = Folder::new("stage").with("a.vert.glsl", plain).with("b.vert", &stated).with("c.glsl", plain);
    for (arguments, model) in [("a.vert.glsl", "Vertex"), ("b.vert", "GLCompute"), ("b.vert --stage frag", "Fragment")]
    {
        let printed = folder.check(&format!("{arguments} --target vulkan1.1"), 0);
        assert!(printed.text().contains(&format!("OpEntryPoint {model}")), "{arguments}");
    }
    folder.check_piped(stated.as_bytes(), "- --target vulkan1.1", 0);
    assert!(folder.check("c.glsl -o out.spv", 1).errors.starts_with("c.glsl:1:1: error: the shader's stage"));
}

#[test]
fn a_linked_file_finds_its_own_includes_and_is_a_dependency() {
    let folder = Folder::new("link")
        .with("main.metal", "int f(); kernel void k(device int* out) { *out = f(); }")
        .with("lib/f.metal", "#include \"n.h\"\nint f() { return N; }")
        .with("lib/n.h", "#define N 77");
    assert!(folder.run("translate main.metal -o k.spv", b"", 1).errors.contains("`--link`"));
    folder.run("translate main.metal --link lib/f.metal --link main.metal -o k.spv --depfile k.d", b"", 0);
    assert_eq!(folder.read("k.d"), b"k.spv: main.metal lib/f.metal lib/n.h\n");
}
