//! Translates one input by a few routes, which its hash chooses.

use std::hash::BuildHasher;
use std::io;
use std::sync::LazyLock;

use fastrand::Rng;
use libfuzzer_sys::Corpus;
use spivot::{Diagnostic, DiagnosticKind, Error, Includer, Input, Language, Options, Stage};

use crate::Parser;
use crate::findings::{Finding, catch, watch};

/// Targets, and the options that matter to them, as JSON.
struct Family {
    targets: &'static str,
    options: &'static [&'static str],
}

const FAMILIES: [Family; 5] = [
    Family {
        targets: "vulkan1.0 vulkan1.1 vulkan1.2 vulkan1.3 vulkan1.3 vulkan1.4 vulkan1.4 opengl4.5",
        options: &[r#""assembly": true"#, r#""debug-info": true"#, r#""without-variable-pointers": true"#],
    },
    Family {
        targets: "msl2.0 msl2.1-ios msl2.2 msl2.3 msl2.4-ios msl3.0 msl3.1 msl3.2 msl3.2-ios msl4.0 msl4.0",
        options: &[
            r#""bindings": "keep""#,
            r#""wide-varyings": true"#,
            r#""binding-map": {"argument-buffers": true}"#,
            r#""binding-map": {"argument-buffers": true, "keep-unused": true}"#,
            r#""metal-features": {"framebuffer-fetch": true, "pad-fragment-outputs": true, "logging": true}"#,
            r#""metal-features": {"multiview": "layered", "layered-attachments": true, "dispatch-base": true}"#,
            r#""metal-features": {"before-tessellation": true, "emulate-cooperative-matrices": true}"#,
            r#""metal-features": {"zero-based-indices": true, "from-opengl-depth": true}"#,
        ],
    },
    Family {
        targets: "glsl450-vulkan glsl460-vulkan glsl460-vulkan essl310-vulkan essl320-vulkan",
        options: &[r#""keep-pointers": true"#],
    },
    Family {
        targets: "glsl120 glsl330 glsl410 glsl430 glsl460 glsl460 essl100 essl300 essl310 essl320",
        options: &[
            r#""plain-uniforms": true"#,
            r#""flatten-uniforms": true"#,
            r#""keep-names": true"#,
            r#""wide-varyings": true"#,
        ],
    },
    Family { targets: "wgsl", options: &[] },
];

const COMMON_OPTIONS: &[&str] = &[
    r#""full-reflection": true"#,
    r#""fix-all-constants": true"#,
    r#""flip-y": true, "opengl-depth": true"#,
    r#""workgroup-size": [4, 2, 1]"#,
];

/// How many families an input that is accepted goes to.
const ROUTES: usize = 3;

/// The newest rules, by which the reader takes the most.
const READING: &str = r#"{"target": "vulkan1.4", "auto-bind": true}"#;

/// Gives the preprocessor the parts of an input, which form feeds separate, as the files `0`, `1` and so on.
struct Parts<'a>(&'a [u8]);

impl Includer for Parts<'_> {
    fn resolve(&self, path: &str, _is_system: bool, _from: &str) -> Option<String> {
        path.parse::<u8>().ok().map(|index| index.to_string())
    }

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let part = name.parse().ok().and_then(|index| self.0.split(|&byte| byte == b'\x0c').nth(index));
        part.map(<[u8]>::to_vec).ok_or(io::ErrorKind::NotFound.into())
    }
}

pub fn exercise(parser: Parser, data: &[u8]) -> Corpus {
    let mut rng = Rng::with_seed(rustc_hash::FxBuildHasher.hash_one(data));
    let parts = Parts(data);
    let input = input(parser, data).with_includer(&parts);
    let reading = watch(parser, data, READING, || {
        static OPTIONS: LazyLock<Options> = LazyLock::new(|| parse(READING));
        let refusal = match parser {
            Parser::Preprocess => spivot::preprocess(input.clone(), &OPTIONS).err(),
            // The text is not wanted, but the printer must cope.
            _ => spivot::dump_ir(input.clone(), &OPTIONS).err(),
        };
        refusal.map(|error| examine(&error, &mut rng)).transpose()
    });
    match reading {
        // An input that reaches a limit is slow by design, and so would its offspring be.
        None | Some(Some(DiagnosticKind::Limit)) => return Corpus::Reject,
        Some(Some(_)) => return Corpus::Keep,
        Some(None) => {}
    }
    for family in rng.choose_multiple(&FAMILIES, if parser == Parser::Preprocess { 1 } else { ROUTES }) {
        let options = choose_options(family, &mut rng);
        let translating = watch(parser, data, &options, || translate(input.clone(), &parse(&options), &mut rng));
        if matches!(translating, None | Some(Some(DiagnosticKind::Limit))) {
            return Corpus::Reject;
        }
    }
    Corpus::Keep
}

/// Takes one route again, with options as a finding's description has them.
pub(crate) fn repeat(parser: Parser, data: &[u8], options: &str) -> Option<Finding> {
    let parts = Parts(data);
    catch(|| translate(input(parser, data).with_includer(&parts), &parse(options), &mut Rng::with_seed(0))).err()
}

/// A first line such as `//frag` tells the stage of GLSL. To the preprocessor, anything else is Metal.
pub(crate) fn input(parser: Parser, data: &[u8]) -> Input<'_> {
    let line = data.split(|&byte| byte == b'\n').next().and_then(|line| str::from_utf8(line).ok());
    let stage = line.and_then(|line| line.strip_prefix("//")?.parse().ok());
    let input = Input::from(data).named("input");
    match (parser, stage) {
        (Parser::Spirv, _) => input.in_language(Language::Spirv),
        (Parser::Spvasm, _) => input.in_language(Language::SpirvAssembly),
        (Parser::Ir, _) => input.in_language(Language::Ir),
        (Parser::Metal, _) | (Parser::Preprocess, None) => input.in_language(Language::Metal),
        (Parser::Glsl | Parser::Preprocess, _) => {
            input.in_language(Language::Glsl).in_stage(stage.unwrap_or(Stage::Compute))
        }
    }
}

fn choose_options(family: &Family, rng: &mut Rng) -> String {
    let target = rng.choose_multiple(family.targets.split(' '), 1)[0];
    let mut options = format!(r#"{{"target": "{target}", "auto-bind": true, "optimize": {}"#, rng.bool());
    for choices in [family.options, COMMON_OPTIONS] {
        if let Some(option) = rng.choice(choices).filter(|_| rng.bool()) {
            options += &format!(", {option}");
        }
    }
    options + "}"
}

pub(crate) fn parse(options: &str) -> Options {
    serde_json::from_str(options).expect("the tables hold options")
}

/// Gives the kind of a refusal.
fn translate(input: Input, options: &Options, rng: &mut Rng) -> Result<Option<DiagnosticKind>, Finding> {
    let output = match spivot::translate(input, options) {
        Ok(translation) => translation.output,
        Err(error) => return examine(&error, rng).map(Some),
    };
    if options.target.is_spirv() {
        let language = if options.assembly { Language::SpirvAssembly } else { Language::Spirv };
        let (bytes, plain) = (output.into_bytes(), Options::new(options.target));
        spivot::reflect(Input::from(&bytes[..]).in_language(language), &plain).map_err(|error| {
            Finding::of_message(format!("the output is not read back: {}", error.diagnostics()[0].message))
        })?;
    }
    Ok(None)
}

fn examine(error: &Error, rng: &mut Rng) -> Result<DiagnosticKind, Finding> {
    let diagnostics = error.diagnostics();
    if let Some(Diagnostic { message, .. }) = diagnostics.iter().find(|each| each.kind == DiagnosticKind::Internal) {
        return Err(Finding::of_message(format!("internal error: {message}")));
    }
    // Rendering costs more than most refusals.
    if let Some(diagnostic) = rng.choice(diagnostics).filter(|_| rng.u8(..8) == 0) {
        assert!(!diagnostic.render(rng.bool()).is_empty());
    }
    Ok(diagnostics[0].kind)
}
