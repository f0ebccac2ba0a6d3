//! Checks the syntax tree and emits IR in one walk.
//!
//! Declarations at program scope are gathered first. Code is then walked from each entry point down, instantiating
//! templates on the way. A function that takes or gives a pointer, a reference or a resource is inlined, so that most
//! pointers are known at compile time as a `Place`. The rest are pairs of integers, and `provenance` finds out which
//! objects each can lead to. `variable_pointers` then makes real pointers of those that lead to several, where it can.

mod aggregates;
mod bit_fields;
mod buffers;
pub mod built_in_templates;
mod calls;
mod casts;
pub mod classes;
mod conditionals;
mod conversions;
mod copying;
mod declarations;
mod deduction;
mod enums;
mod expressions;
pub mod functions;
mod globals;
mod inlining;
mod lambdas;
mod linking;
mod literals;
mod members;
pub mod objects;
pub mod operand;
mod operators;
mod outside_members;
mod overloads;
mod placeholders;
mod places;
mod pointers;
pub mod provenance;
mod raw;
pub mod scopes;
mod statements;
pub mod templates;
mod type_syntax;
pub mod types;
mod variable_pointers;
mod variables;

use std::fmt::Display;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use spivot_ir::spirv::ExecutionModel;
use spivot_ir::{ErrorKind, Module, Span, Substitution, stack};
use spivot_passes::Emitter;
use spivot_preprocess::{Message, Name, Names, Note};
pub(crate) use spivot_preprocess::{ensure, fail};

use crate::syntax::{Attribute, Statement};
use crate::ty::{Array, Qualified};
use crate::{Options, entry, library};
pub use buffers::Buffer;
pub use conversions::Rank;
pub use functions::InstanceId;
pub use operand::{Form, Operand, Place};
pub use scopes::ScopeId;

/// How deeply the walk may recurse, through expressions, statements, inlined calls and templates together.
const MAX_DEPTH: u32 = 900;
/// How many statements and expressions may be walked for each token of the input, and besides. Kernel libraries that
/// are all templates need about 10 for each token.
const STEPS_PER_TOKEN: usize = 128;
const BASE_STEPS: usize = 1 << 19;
const MAX_ERRORS: usize = 20;

/// An error that is in the list of messages already.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

pub type Checked<T> = Result<T, Reported>;

pub struct EntryRequest<'a> {
    pub instance: InstanceId,
    pub name: String,
    pub stage: ExecutionModel,
    pub attributes: Vec<&'a Attribute>,
    pub span: Span,
}

pub struct Checker<'a> {
    /// Holds the module, and the statements of the region that is being emitted.
    pub b: Emitter<'a>,
    pub options: &'a Options,
    pub names: &'a Names,
    pub messages: &'a mut Vec<Message>,
    pub library: library::State,
    pub entry: entry::State,
    /// Of the entry point that is being emitted. `None` while a function that nothing calls is checked.
    pub stage: Option<ExecutionModel>,

    scopes: Vec<scopes::Scope>,
    scope: ScopeId,
    /// The program scope of each translation unit.
    units: Vec<ScopeId>,
    targets: IndexSet<Qualified, FxBuildHasher>,
    arrays: IndexSet<Array, FxBuildHasher>,
    /// The result, then the parameters.
    signatures: IndexSet<Vec<Qualified>, FxBuildHasher>,
    pub classes: Vec<classes::Class<'a>>,
    pub enums: Vec<enums::Enum>,
    templates: Vec<templates::Template<'a>>,
    functions: Vec<functions::Declared<'a>>,
    pub instances: Vec<functions::Instance<'a>>,
    globals: globals::Globals<'a>,
    requests: Vec<EntryRequest<'a>>,
    objects: objects::Objects,
    body: inlining::Body<'a>,
    /// What placeholders have become. It is as large as the module, so all functions share one.
    resolved: Substitution,

    depth: u32,
    steps_left: usize,
    /// Past a limit nothing more is checked, and no error is taken back.
    has_given_up: bool,
}

/// The module with the entry points of the first unit, unless there is an error among the messages.
pub fn check(
    units: &[Vec<Statement>],
    token_count: usize,
    names: &Names,
    options: &Options,
    messages: &mut Vec<Message>,
) -> Option<(Module, entry::Output)> {
    let mut module = Module::default();
    let mut checker = Checker {
        b: Emitter::new(&mut module, options.spirv_version),
        options,
        names,
        messages,
        library: Default::default(),
        entry: Default::default(),
        stage: None,
        scopes: Vec::new(),
        scope: ScopeId::MAIN,
        units: Vec::new(),
        targets: IndexSet::default(),
        arrays: IndexSet::default(),
        signatures: IndexSet::default(),
        classes: Vec::new(),
        enums: Vec::new(),
        templates: Vec::new(),
        functions: Vec::new(),
        instances: Vec::new(),
        globals: Default::default(),
        requests: Vec::new(),
        objects: Default::default(),
        body: Default::default(),
        resolved: Default::default(),
        depth: 0,
        steps_left: BASE_STEPS + token_count * STEPS_PER_TOKEN,
        has_given_up: false,
    };
    checker.declare_units(units);
    checker.emit_entry_points();
    checker.check_unused_functions();
    let output = (checker.error_count() == 0).then(|| checker.finish().ok()).flatten();
    let mut seen = FxHashSet::default();
    messages.retain(|message| seen.insert((message.span, message.text.clone())));
    Some((module, output?))
}

/// Messages.
impl<'a> Checker<'a> {
    #[cold]
    fn report(&mut self, kind: Option<ErrorKind>, span: Span, text: String) -> Reported {
        if !self.has_given_up {
            self.messages.push(Message { kind, span, text, notes: Vec::new() });
        }
        Reported
    }

    pub fn error(&mut self, span: Span, text: impl Display) -> Reported {
        self.report(Some(ErrorKind::Invalid), span, text.to_string())
    }

    /// For valid Metal that cannot be translated.
    pub fn unsupported(&mut self, span: Span, text: impl Display) -> Reported {
        self.report(Some(ErrorKind::Unsupported), span, text.to_string())
    }

    pub fn over_limit(&mut self, span: Span, text: impl Display) -> Reported {
        self.report(Some(ErrorKind::Limit), span, text.to_string());
        self.has_given_up = true;
        Reported
    }

    pub fn warn(&mut self, span: Span, text: impl Display) {
        self.report(None, span, text.to_string());
    }

    /// Adds to the last message.
    pub fn note(&mut self, span: Span, text: impl Display) -> Reported {
        if let Some(last) = self.messages.last_mut().filter(|last| last.notes.len() < MAX_ERRORS && !self.has_given_up)
        {
            last.notes.push(Note { span, text: text.to_string() });
        }
        Reported
    }

    fn error_count(&self) -> usize {
        self.messages.iter().filter(|message| message.kind.is_some()).count()
    }

    pub fn text(&self, name: Name) -> &'a str {
        self.names.get(name)
    }

    /// `None`, with no message or statement left behind, if it fails.
    fn attempt<T>(&mut self, run: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        let (messages, statements) = (self.messages.len(), self.b.statements.len());
        let result = run(self).ok();
        if result.is_none() && !self.has_given_up {
            self.messages.truncate(messages);
            self.b.statements.truncate(statements);
        }
        result
    }

    /// Adds a step of the template trail to the errors of `run`.
    fn with_trail<T>(&mut self, span: Span, describe: impl Fn(&Self) -> String, run: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.messages.len();
        let result = run(self);
        if self.messages.len() > before {
            let text = describe(self);
            for message in self.messages[before..].iter_mut().filter(|message| message.notes.len() < MAX_ERRORS) {
                message.notes.push(Note { span, text: text.clone() });
            }
        }
        result
    }

    /// Bounds the recursion of the walk, and its time.
    fn nested<T>(&mut self, span: Span, run: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.has_given_up || self.depth >= MAX_DEPTH || self.steps_left == 0 {
            return Err(self.give_up(span));
        }
        stack::check().map_err(|error| self.over_limit(span, error))?;
        (self.depth, self.steps_left) = (self.depth + 1, self.steps_left - 1);
        let result = run(self);
        self.depth -= 1;
        result
    }

    #[cold]
    fn give_up(&mut self, span: Span) -> Reported {
        if self.steps_left == 0 {
            let limit = format_args!("the limit is {BASE_STEPS} steps, and {STEPS_PER_TOKEN} more for each token");
            return self.over_limit(
                span,
                format_args!("templates, inlined calls and constant expressions expand too far: {limit}"),
            );
        }
        self.over_limit(
            span,
            format_args!("templates, calls, statements and expressions nest more than {MAX_DEPTH} deep"),
        )
    }
}

/// The module as a whole.
impl Checker<'_> {
    fn emit_entry_points(&mut self) {
        let requests = std::mem::take(&mut self.requests);
        let is_wanted = |request: &&EntryRequest| self.options.entry.as_ref().is_none_or(|name| *name == request.name);
        let wanted: Vec<&EntryRequest> = requests.iter().filter(is_wanted).collect();
        if let (Some(name), true) = (&self.options.entry, wanted.is_empty()) {
            self.error(Span::NONE, format_args!("there is no entry point `{name}`"));
        }
        let mut names = FxHashSet::default();
        for request in wanted {
            if self.error_count() >= MAX_ERRORS {
                return;
            }
            if !names.insert(&request.name) {
                self.error(request.span, format_args!("there is an entry point `{}` already", request.name));
            }
            let is_instance = self.instances[request.instance.0].is_template;
            let trail = |_: &Self| format!("in the entry point `{}`", request.name);
            let emit = |checker: &mut Self| _ = entry::emit(checker, request);
            if is_instance { self.with_trail(request.span, trail, emit) } else { emit(self) }
        }
        self.stage = None;
    }

    fn finish(&mut self) -> Checked<entry::Output> {
        self.b.order_functions().map_err(|error| self.error(error.span, error))?;
        if self.objects.has_pointer_variables {
            spivot_passes::promote_variables(self.b.module, |module, variable| {
                module.types.as_pointer(module.pointee(variable)).is_some()
            });
        }
        spivot_passes::remove_dead_code(self.b.module);
        self.finish_objects();
        Ok(entry::finish(self))
    }
}
