//! The library, as another program uses it.

use spivot::{DiagnosticKind, Input, Language, Options, Output, translate};

const SHADER: &str = include_str!("data/two_entry_points.spvasm");

fn options() -> Options {
    Options::new("vulkan1.2".parse().unwrap())
}

#[track_caller]
fn output<'a>(input: impl Into<Input<'a>>) -> Output {
    translate(input, &options()).unwrap().output
}

#[test]
fn bytes_and_words_in_either_order_give_the_same_output() {
    let binary = output(SHADER);
    let words = binary.as_words().unwrap();
    let swapped: Vec<u32> = words.iter().map(|word| word.swap_bytes()).collect();
    let expected = output(words);
    assert_eq!(output(&swapped[..]), expected);
    assert_eq!(output(&binary.clone().into_bytes()[..]), expected);
    assert_eq!(output(&Output::Spirv(swapped).into_bytes()[..]), expected);
}

#[test]
fn assembly_comes_out_as_text_that_goes_back_in() {
    let mut options = options();
    options.assembly = true;
    let assembly = translate(SHADER, &options).unwrap().output;
    assert_eq!(assembly.as_words(), None);
    assert_eq!(output(assembly.as_text().unwrap()), output(output(SHADER).as_words().unwrap()));
}

#[test]
fn text_is_read_as_editors_and_shells_save_it() {
    let marked = format!("\u{FEFF}{SHADER}");
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(to_bytes).collect::<Vec<u8>>();
    let texts = [marked.clone(), SHADER.replace('\n', "\r\n"), SHADER.replace('\n', "\r"), format!("{SHADER}\0")];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]) {
        assert_eq!(output(&bytes[..]), output(SHADER));
    }
}

#[test]
fn ir_is_read_when_it_is_named_or_stated() {
    let ir = spivot::dump_ir(SHADER, &options()).unwrap();
    assert_eq!(output(Input::from(&*ir).named("shader.ir")), output(Input::from(&*ir).in_language(Language::Ir)));
    assert_eq!(translate(&*ir, &options()).unwrap_err().diagnostics()[0].kind, DiagnosticKind::Unsupported);
}

#[test]
fn a_refusal_has_its_kind_and_place_as_data() {
    let text = SHADER.replace("OpIAdd", "OpFAdd");
    let error = translate(Input::from(&*text).named("bad.spvasm"), &options()).unwrap_err();
    let [diagnostic] = error.diagnostics() else { panic!("{error}") };
    let location = diagnostic.location.as_ref().unwrap();
    assert_eq!(diagnostic.kind, DiagnosticKind::Invalid);
    assert_eq!((&*location.file, location.line, location.column), ("bad.spvasm", 17, 3));

    let error = translate(&output(SHADER).as_words().unwrap()[..6], &options()).unwrap_err();
    let location = error.diagnostics()[0].binary_location.as_ref().unwrap();
    assert_eq!((location.offset, &*location.instruction), (20, "OpCapability"));
}

#[cfg(feature = "rspirv")]
#[test]
fn modules_of_rspirv_go_in_and_come_out() {
    let binary = output(SHADER);
    let module = binary.to_rspirv().unwrap();
    assert_eq!((module.entry_points.len(), module.functions.len()), (2, 2));
    assert_eq!(output(&module), output(binary.as_words().unwrap()));
    assert!(Output::Text(SHADER.into()).to_rspirv().is_err());
}

fn glsl(text: &str) -> Input<'_> {
    Input::from(text).named("shader.comp")
}

#[test]
fn glsl_is_read_however_it_was_saved() {
    let text = "#version 450\n// é\n#define STEP \\\n 2\nshared int n;\nvoid main() { n += STEP; }\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = text.chars().map(|c| c as u8).collect();
    let texts =
        [format!("\u{feff}{text}"), text.replace('\n', "\r\n"), text.replace('\n', "\r"), format!("{}\0", text.trim())];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, latin1]) {
        assert_eq!(output(Input::from(&bytes[..]).in_stage(spivot::Stage::Compute)), output(glsl(text)));
    }
}

#[test]
fn glsl_that_quotes_assembly_is_still_glsl() {
    let quoting = "#version 450\n/*\nOpCapability Shader\n*/\nvoid main() {}";
    assert!(output(Input::from(quoting).named("a.vert")).as_words().is_some());
}

#[test]
fn glsl_has_all_its_errors_reported_with_their_notes() {
    let error = translate(glsl("#version 450\n#define A 1\n#define A 2\n#error no"), &options()).unwrap_err();
    let [redefinition, stated] = error.diagnostics() else { panic!("{error}") };
    assert_eq!(redefinition.notes[0].location.as_ref().unwrap().to_string(), "shader.comp:2:9");
    assert_eq!(stated.render(false), "shader.comp:4:2: error: #error no\n  |\n4 | #error no\n  |  ^^^^^");
}

#[test]
fn a_backends_refusal_points_at_the_glsl() {
    let text = "#version 450\nshared float x;\nvoid main() {\n    x = float(double(x) / 3.0lf);\n}";
    let error = translate(glsl(text), &Options::new("msl3.0".parse().unwrap())).unwrap_err();
    let diagnostic = &error.diagnostics()[0];
    assert_eq!((diagnostic.kind, diagnostic.location.as_ref().unwrap().line), (DiagnosticKind::Unsupported, 4));
}

#[test]
fn a_block_that_becomes_a_plain_uniform_keeps_its_name_in_the_reflection() {
    let shader = "#version 450\nlayout(binding = 0) uniform Sun { vec4 place; };\nvoid main() { gl_Position = place; }";
    let mut options = Options::new("essl100".parse().unwrap());
    options.full_reflection = true;
    let reflection = translate(Input::from(shader).named("a.vert"), &options).unwrap().reflection;
    let names = reflection.entry_points[0].resources.iter().map(|it| (&it.name[..], it.output_name.as_deref()));
    assert_eq!(Vec::from_iter(names), [("Sun", Some("sun_vert"))]);
}
