//! Reads a shader once for all targets that read it alike, and runs the backends on copies.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use spivot_ir::spirv::Version;
use spivot_ir::{Module, Span, Value, Warning};
use spivot_passes::{Hazard, Steps};

use super::costs::Rewrites;
use super::sizes::Sizes;
use super::{Code, Finding};
use crate::source::Source;
use crate::target::Family;
use crate::translate::run_backend;
use crate::{Diagnostic, DiagnosticKind, Error, Input, Language, Options, Output, Reflection, Stage, Target, to_spirv};

/// A frontend refuses nothing for this target that it takes for another of Vulkan's rules.
pub const NEWEST: Target = Target { family: Family::Vulkan, version: (1, 4) };

pub struct Reading<'a> {
    pub source: Source<'a>,
    /// With only the entry point that was asked for, if it has that one.
    pub module: Module,
    pub language: Option<Language>,
    pub sizes: Sizes,
    pub hazards: OnceLock<Vec<Hazard>>,
    /// See `first_uses`.
    first_uses: OnceLock<HashMap<Span, Span>>,
}

impl Reading<'_> {
    pub fn diagnostic(&self, span: Span, message: String) -> Diagnostic {
        let mut diagnostic = self.source.diagnostic(DiagnosticKind::Warning, span, message, Some(&self.module));
        if diagnostic.location.is_none() && !self.module.origin.lines.is_empty() {
            let used = self.first_uses.get_or_init(|| first_uses(&self.module)).get(&span);
            diagnostic.location = used.and_then(|&used| self.diagnostic(used, String::new()).location);
        }
        diagnostic
    }

    pub fn finding(&self, code: Code, span: Span, message: String) -> Finding {
        Finding::of(code, self.diagnostic(span, message))
    }

    pub fn entry_span(&self) -> Span {
        self.module.entry_points.first().map_or(Span::NONE, |entry| entry.span)
    }

    /// The SPIR-V reader warns only of debug information that a translation leaves out.
    pub fn source_warnings(&self) -> impl Iterator<Item = Finding> {
        let is_source = matches!(self.language, Some(Language::Glsl | Language::Metal | Language::Wgsl));
        let warnings = if is_source { self.source.diagnostics() } else { Vec::new() };
        warnings.into_iter().map(|warning| Finding::of(Code::SourceWarning, warning))
    }

    pub fn stages(&self) -> Vec<Stage> {
        Reflection::of_entry_points(&self.module, None).entry_points.iter().map(|entry| entry.stage).collect()
    }
}

/// Debug information gives lines to instructions alone. For the span of a variable, a type or an entry point, this has
/// that of the first instruction with a line which uses it.
fn first_uses(module: &Module) -> HashMap<Span, Span> {
    let mut uses = HashMap::new();
    let has_line = |inst: Value| module.line_of(module[inst].span).is_some();
    module.for_each_inst(|inst| {
        for &value in module.args(inst).iter().chain([&inst]).filter(|_| has_line(inst)) {
            for span in [module[value].span, module.types.span(module[value].ty)] {
                uses.entry(span).or_insert(module[inst].span);
            }
        }
    });
    for entry in &module.entry_points {
        let statements = &module.functions[entry.function].body.statements;
        let first = statements.iter().filter_map(|statement| statement.as_inst()).find(|&inst| has_line(inst));
        let spans = entry.modes.iter().map(|mode| mode.span).chain([entry.span]);
        uses.extend(spans.filter_map(|span| Some((span, module[first?].span))));
    }
    uses
}

pub struct Translated {
    pub output: Output,
    pub reflection: Reflection,
    pub warnings: Vec<Warning>,
    pub rewrites: Rewrites,
}

/// All that a frontend is told of the target: whether it is OpenGL, and its SPIR-V. Nothing for SPIR-V and WGSL.
type Dialect = Option<(bool, Version)>;

pub struct Translator<'a, 'o> {
    input: Input<'a>,
    language: Option<Language>,
    options: &'o Options,
    readings: HashMap<Dialect, Result<Arc<Reading<'a>>, Error>>,
    accepts: HashMap<Target, bool>,
}

impl<'a, 'o> Translator<'a, 'o> {
    pub fn new(input: Input<'a>, options: &'o Options) -> Self {
        Translator { language: input.language(), input, options, readings: HashMap::new(), accepts: HashMap::new() }
    }

    fn options(&self, target: Target) -> Options {
        Options { target, assembly: false, ..self.options.clone() }
    }

    pub fn read(&mut self, target: Target) -> Result<Arc<Reading<'a>>, Error> {
        let is_told = matches!(self.language, Some(Language::Glsl | Language::Metal));
        let key = is_told.then(|| (target.family == Family::OpenGl, to_spirv::version_for_frontends(target)));
        let (options, language) = (self.options(target), self.language);
        let read = || {
            let (source, mut module) = Source::read(self.input.clone(), &options)?;
            if let Some(name) = source.entry_to_select(&options) {
                crate::entry_points::select(&mut module, Some(name), None).map_err(|it| source.refusal(it, None))?;
            }
            let (sizes, (hazards, first_uses)) = (Sizes::new(&module), Default::default());
            Ok(Arc::new(Reading { source, module, language, sizes, hazards, first_uses }))
        };
        self.readings.entry(key).or_insert_with(read).clone()
    }

    pub fn translate(&mut self, reading: &Reading, target: Target) -> spivot_ir::Result<Translated> {
        let translated = self.run(reading.module.clone(), target);
        self.accepts.insert(target, translated.is_ok());
        translated
    }

    pub fn run(&self, module: Module, target: Target) -> spivot_ir::Result<Translated> {
        let (mut rewrites, mut warnings) = (Rewrites::default(), Vec::new());
        let mut observer = |step, module: &Module| rewrites.observe(step, module);
        let mut steps = Steps::new(module, &mut observer);
        let (output, reflection) = run_backend(&mut steps, &self.options(target), None, &mut warnings)?;
        Ok(Translated { output, reflection, warnings, rewrites })
    }

    /// The lowest later version in the target's family that takes the shader.
    pub fn lowest_after(&mut self, target: Target) -> Option<Target> {
        Target::all().filter(|it| it.family == target.family && it.version > target.version).find(|&later| {
            let known = self.accepts.get(&later).copied();
            known.unwrap_or_else(|| self.read(later).is_ok_and(|reading| self.translate(&reading, later).is_ok()))
        })
    }
}
