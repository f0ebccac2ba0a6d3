//! Runs the frontend for an input, and keeps what is needed to turn a span into a place.

mod places;

use std::borrow::Cow;

use spivot_frontend_spirv::{self as spirv, Assembly};
use spivot_ir::{Module, Span, Warning, stack, unsupported};
use spivot_preprocess::{Dialect, Sources};

use crate::input::{Content, decode};
use crate::unit::Unit;
use crate::{Diagnostic, Error, Input, Language, Options, Reflection, constants, entry_points, from_glsl, from_metal};

pub struct Source<'a> {
    name: &'a str,
    shown_name: &'a str,
    form: Form<'a>,
    pub warnings: Vec<Warning>,
    /// Those of the WGSL frontend, whose spans count differently.
    early_warnings: Vec<Diagnostic>,
    /// What the Metal frontend has for the reflection.
    metal: Option<spivot_frontend_msl::Output>,
}

enum Form<'a> {
    Binary(Cow<'a, [u32]>),
    /// Spans are offsets into the assembled words.
    Assembled(Cow<'a, str>, Assembly),
    Text(Cow<'a, str>),
    /// Once it has been read, spans count in runs: each is the first span of a run and its offset in the text.
    Wgsl(Cow<'a, str>, Vec<(u32, u32)>),
    Preprocessed(Box<Unit>),
}

impl<'a> Source<'a> {
    /// Gives `job` the valid module, on a stack that has room for it. The includer is called on the caller's thread.
    pub fn with_module<T: Send>(
        input: Input<'a>,
        options: &Options,
        job: impl Fn(&mut Source, Module) -> Result<T, Error> + Sync,
    ) -> Result<T, Error> {
        let mut source = Source::open(input, options)?;
        let of_preprocessor =
            if let Form::Preprocessed(unit) = &source.form { unit.messages.clone() } else { Vec::new() };
        stack::with_enough(|| {
            // A second try repeats what the first reported.
            source.warnings.clear();
            if let Form::Preprocessed(unit) = &mut source.form {
                unit.messages.clone_from(&of_preprocessor);
            }
            let module = source.run_frontend(options)?;
            job(&mut source, module)
        })
    }

    /// The module is valid. The caller must be within `stack::with_enough`.
    pub fn read(input: Input<'a>, options: &Options) -> Result<(Source<'a>, Module), Error> {
        let mut source = Source::open(input, options)?;
        source.run_frontend(options).map(|module| (source, module))
    }

    fn run_frontend(&mut self, options: &Options) -> Result<Module, Error> {
        let module = match &mut self.form {
            Form::Binary(words) => spirv::read(words, &mut self.warnings),
            Form::Assembled(_, assembly) => spirv::read(&assembly.words, &mut self.warnings),
            Form::Text(text) => spivot_ir::text::read(text),
            #[cfg(feature = "wgsl")]
            Form::Wgsl(text, positions) => {
                let mut warnings = Vec::new();
                let module = crate::from_wgsl::read(text, self.shown_name, options, positions, &mut warnings);
                let text =
                    Source { form: Form::Text(text.clone()), warnings, ..Source::named(self.name, self.shown_name) };
                self.early_warnings = text.diagnostics();
                Ok(module.map_err(|error| text.refusal(error, None))?)
            }
            #[cfg(not(feature = "wgsl"))]
            Form::Wgsl(..) => Err(without_wgsl()),
            Form::Preprocessed(unit) => {
                let module = match unit.dialect {
                    _ if unit.has_error() => None,
                    Dialect::Glsl => from_glsl::read(unit, options),
                    Dialect::Cpp => from_metal::read(unit, options).map(|(module, output)| {
                        self.metal = Some(output);
                        module
                    }),
                };
                Ok(module.ok_or_else(|| Error { diagnostics: self.diagnostics() })?)
            }
        };
        let mut module = module.map_err(|error| self.refusal(error, self.lines().as_ref()))?;
        spivot_ir::validate(&module).map_err(|error| self.refusal(error, Some(&module)))?;
        let chosen = options.entry_stage.map_or(Ok(()), |stage| entry_points::select(&mut module, None, Some(stage)));
        let fixed = chosen.and_then(|()| constants::fix(&mut module, options, &mut self.warnings));
        fixed.map_err(|error| self.refusal(error, Some(&module)))?;
        Ok(module)
    }

    pub fn preprocess(input: Input<'a>, options: &Options) -> Result<(Source<'a>, String), Error> {
        let (language, is_linked) = (input.language().unwrap_or(Language::Glsl), !input.linked.is_empty());
        let source = Source::open(input.in_language(language), options)?;
        let text = match &source.form {
            _ if is_linked => {
                return Err(
                    source.refusal(unsupported!(Span::NONE, "linked files are preprocessed one at a time"), None)
                );
            }
            Form::Preprocessed(unit) if unit.has_error() => return Err(Error { diagnostics: source.diagnostics() }),
            Form::Preprocessed(unit) => spivot_preprocess::to_text(&unit.tokens, &unit.sources, unit.dialect),
            _ => return Err(source.refusal(unsupported!(Span::NONE, "only GLSL and Metal can be preprocessed"), None)),
        };
        Ok((source, text))
    }

    fn named(name: &'a str, shown_name: &'a str) -> Source<'a> {
        let form = Form::Text("".into());
        Source { name, shown_name, form, warnings: Vec::new(), early_warnings: Vec::new(), metal: None }
    }

    fn open(input: Input<'a>, options: &Options) -> Result<Source<'a>, Error> {
        let (name, shown_name) = (input.name, input.shown_name());
        let source = |form| Source { form, ..Source::named(name, shown_name) };
        let refuse = |text: Cow<'a, str>, error| source(Form::Text(text)).refusal(error, None);
        if !input.linked.is_empty() && input.language() != Some(Language::Metal) {
            return Err(refuse("".into(), unsupported!(Span::NONE, "only Metal can be linked with other files")));
        }
        let bytes = match input.content {
            Content::Words(words) => return Ok(source(Form::Binary(words))),
            Content::Bytes(bytes) => bytes,
        };
        Ok(source(match input.language() {
            Some(Language::Spirv) => {
                Form::Binary(spirv::words_from_bytes(bytes).map_err(|error| refuse("".into(), error))?)
            }
            Some(Language::SpirvAssembly) => {
                let text = decode(bytes);
                let assembly = spirv::assemble(&text).map_err(|error| refuse(text.clone(), error))?;
                Form::Assembled(text, assembly)
            }
            Some(Language::Wgsl) => Form::Wgsl(decode(bytes), Vec::new()),
            Some(Language::Ir) => Form::Text(decode(bytes)),
            Some(Language::Glsl) => {
                Form::Preprocessed(Box::new(from_glsl::preprocess(&decode(bytes), &input, options)))
            }
            Some(Language::Metal) => {
                Form::Preprocessed(Box::new(from_metal::preprocess(&decode(bytes), &input, options)))
            }
            None => {
                let error =
                    unsupported!(Span::NONE, "the input is not GLSL, Metal, WGSL, a SPIR-V binary or SPIR-V assembly");
                return Err(refuse("".into(), error));
            }
        }))
    }

    /// The files of an input that was preprocessed.
    pub fn files(&self) -> Option<&Sources> {
        if let Form::Preprocessed(unit) = &self.form { Some(&unit.sources) } else { None }
    }

    pub fn includes(&self) -> Vec<String> {
        self.files().into_iter().flat_map(|sources| sources.real_files().skip(1)).map(|(name, _)| name.into()).collect()
    }

    /// The entry point that was asked for, unless the frontend has left out the others already.
    pub fn entry_to_select<'o>(&self, options: &'o Options) -> Option<&'o str> {
        options.entry.as_deref().filter(|_| self.metal.is_none())
    }

    /// Adds what only the source says.
    pub fn complete(&self, reflection: &mut Reflection) {
        self.metal.iter().for_each(|output| from_metal::complete(reflection, output));
    }

    /// The `constexpr` samplers of Metal, by set and binding.
    pub fn immutable_samplers(&self) -> &[([u32; 2], spivot_frontend_msl::SamplerState)] {
        self.metal.as_ref().map_or(&[], |output| &output.immutable_samplers)
    }
}

#[cfg(not(feature = "wgsl"))]
pub fn without_wgsl() -> spivot_ir::Error {
    unsupported!(Span::NONE, "this spivot was built without the feature `wgsl`")
}
