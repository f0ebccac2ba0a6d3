//! A shader to translate, and how its language is told.

use std::borrow::Cow;
use std::str::FromStr;

use crate::{Includer, ParseError, Stage};

/// A shader. Make one with `from`: from the bytes of a file, from text, from SPIR-V words, or from a module of `rspirv`.
///
/// ```
/// use spivot::{Input, Language, Options, Stage};
///
/// let input = Input::from("#version 450\nvoid main() {}").in_language(Language::Glsl).in_stage(Stage::Vertex);
/// let reflection = spivot::reflect(input, &Options::new("vulkan1.1".parse()?))?;
/// assert_eq!(reflection.entry_points[0].stage, Stage::Vertex);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Input<'a> {
    pub(crate) content: Content<'a>,
    pub(crate) name: &'a str,
    language: Option<Language>,
    pub(crate) stage: Option<Stage>,
    pub(crate) includer: Option<&'a dyn Includer>,
    pub(crate) linked: Vec<(&'a str, &'a [u8])>,
}

#[derive(Clone, Debug)]
pub(crate) enum Content<'a> {
    Bytes(&'a [u8]),
    Words(Cow<'a, [u32]>),
}

/// A language that spivot reads. It parses from `"glsl"`, `"metal"`, `"wgsl"`, `"spirv"`, `"spvasm"` or `"ir"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// GLSL or GLSL ES, by the rules of Vulkan, or for the target `opengl4.5` by those of SPIR-V for OpenGL.
    Glsl,
    /// The Metal Shading Language.
    Metal,
    /// WGSL. It needs the feature `wgsl`.
    Wgsl,
    /// A SPIR-V binary, in either byte order.
    Spirv,
    /// SPIR-V assembly, as `spirv-as` takes it.
    SpirvAssembly,
    /// spivot's own IR as text. Its syntax may change between versions.
    Ir,
}

impl FromStr for Language {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Language, ParseError> {
        match name {
            "glsl" => Ok(Language::Glsl),
            "metal" | "msl" => Ok(Language::Metal),
            "wgsl" => Ok(Language::Wgsl),
            "spirv" | "spv" => Ok(Language::Spirv),
            "spvasm" => Ok(Language::SpirvAssembly),
            "ir" => Ok(Language::Ir),
            _ => Err(ParseError { expected: "glsl, metal, wgsl, spirv, spvasm or ir", found: name.into() }),
        }
    }
}

impl<'a> Input<'a> {
    fn new(content: Content<'a>) -> Input<'a> {
        Input { content, name: "", language: None, stage: None, includer: None, linked: Vec::new() }
    }

    /// Gives the input a file name, for diagnostics and for its extension.
    pub fn named(self, name: &'a str) -> Input<'a> {
        Input { name, ..self }
    }

    /// States the language. Otherwise it is told from the content, and then from the name's extension.
    pub fn in_language(self, language: Language) -> Input<'a> {
        Input { language: Some(language), ..self }
    }

    /// States the stage of a GLSL input. Otherwise `#pragma shader_stage(...)` tells it, and then the extension.
    pub fn in_stage(self, stage: Stage) -> Input<'a> {
        Input { stage: Some(stage), ..self }
    }

    /// Without an includer, `#include` finds nothing.
    pub fn with_includer(self, includer: &'a dyn Includer) -> Input<'a> {
        Input { includer: Some(includer), ..self }
    }

    /// Adds a further file to Metal input. Functions and constants that are declared and not defined are looked for in
    /// such files. Their own entry points are not translated.
    ///
    /// ```
    /// let kernel = spivot::Input::from("int answer(); kernel void ask(device int* out) { *out = answer(); }");
    /// let input = kernel.named("ask.metal").linked_with("answer.metal", b"int answer() { return 42; }");
    /// let glsl = spivot::translate(input, &spivot::Options::new("glsl460-vulkan".parse()?))?.output;
    /// assert!(glsl.as_text().unwrap().contains("42"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn linked_with(mut self, name: &'a str, content: &'a [u8]) -> Input<'a> {
        self.linked.push((name, content));
        self
    }

    /// The name for a place that must have one.
    pub(crate) fn shown_name(&self) -> &'a str {
        if self.name.is_empty() { "<input>" } else { self.name }
    }

    pub(crate) fn language(&self) -> Option<Language> {
        let Content::Bytes(bytes) = self.content else { return Some(Language::Spirv) };
        let by_magic = || spivot_frontend_spirv::has_magic(bytes).then_some(Language::Spirv);
        let by_extension = || self.name.rsplit_once('.')?.1.to_ascii_lowercase().parse().ok();
        let by_content = || {
            if bytes.starts_with(b"#version") {
                return Some(Language::Glsl);
            }
            let text = decode(bytes);
            let starts_line =
                |word| text.contains(word) && text.split(['\n', '\r']).any(|line| line.trim_start().starts_with(word));
            // Assembly is often named for its stage, and may quote its source.
            if starts_line("OpCapability") {
                return Some(Language::SpirvAssembly);
            }
            if starts_line("#version") {
                return Some(Language::Glsl);
            }
            if ["#include <metal_", "using namespace metal"].into_iter().any(starts_line) {
                return Some(Language::Metal);
            }
            if ["@vertex", "@fragment", "@compute"].into_iter().any(starts_line) {
                return Some(Language::Wgsl);
            }
            self.stage.or_else(|| Stage::of_file(self.name)).map(|_| Language::Glsl)
        };
        self.language.or_else(by_magic).or_else(by_extension).or_else(by_content)
    }
}

/// UTF-8, or UTF-16 after a byte-order mark. Other bytes become U+FFFD, which is harmless in a comment. Zeros at
/// the end are dropped, as from a C string that was saved whole.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match encoding_rs::UTF_8.decode(bytes).0 {
        text if text.ends_with('\0') => text.trim_end_matches('\0').to_owned().into(),
        text => text,
    }
}

impl<'a> From<&'a [u8]> for Input<'a> {
    fn from(bytes: &'a [u8]) -> Input<'a> {
        Input::new(Content::Bytes(bytes))
    }
}

impl<'a> From<&'a str> for Input<'a> {
    fn from(text: &'a str) -> Input<'a> {
        text.as_bytes().into()
    }
}

impl<'a> From<&'a [u32]> for Input<'a> {
    fn from(words: &'a [u32]) -> Input<'a> {
        let is_swapped = words.first() == Some(&spivot_ir::spirv::MAGIC.swap_bytes());
        Input::new(Content::Words(if is_swapped {
            words.iter().map(|word| word.swap_bytes()).collect()
        } else {
            words.into()
        }))
    }
}

#[cfg(feature = "rspirv")]
impl From<&rspirv::dr::Module> for Input<'_> {
    fn from(module: &rspirv::dr::Module) -> Self {
        Input::new(Content::Words(rspirv::binary::Assemble::assemble(module).into()))
    }
}
