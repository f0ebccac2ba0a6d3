//! One walk over the syntax tree that checks it and emits IR.
//!
//! There is no typed tree in between: an expression becomes an `Operand`, which is a value or a place that is not yet
//! read. Constants fold as they are emitted, so a constant expression is one whose value is a constant. What only
//! the end of the file can tell (implicit array sizes, automatic bindings, `precise`) is settled in `finish`.

mod access;
mod attributes;
mod auto_bind;
mod block_members;
mod block_types;
mod blocks;
mod built_in_variables;
mod calls;
mod conditionals;
mod constructors;
pub mod convert;
mod declarations;
mod emit;
mod expressions;
mod finish;
pub mod functions;
pub mod generics;
mod heaps;
mod image_formats;
mod initializers;
mod interface;
mod intrinsics;
mod layout_table;
mod literals;
mod locations;
mod loose_uniforms;
pub mod lower_types;
mod modes;
pub mod operand;
mod operators;
pub mod overloads;
mod places;
mod pointers;
mod precise;
mod precision;
pub mod qualifiers;
mod references;
mod resources;
pub mod scopes;
mod statements;
mod transform_feedback;
pub mod types;
pub mod use_order;
mod variables;

use std::fmt::Display;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use spivot_ir::spirv::{Capability, Decoration};
use spivot_ir::{Annotation, Decorations, ErrorKind, Module, PackedOption, PrimaryMap, Span, Statement, Symbol, Value};
use spivot_passes::Emitter;
use spivot_preprocess::{Message, Name, Names, Note};

use crate::language::{Gate, Language, Options};
use crate::syntax::Tree;
use crate::ty::{Size, Ty};
pub use convert::Conversion;
pub use operand::{Form, Memory, Operand, Place};
pub(crate) use spivot_preprocess::{ensure, fail};

/// An error that is in the list of messages already.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

pub type Checked<T> = Result<T, Reported>;

pub struct Checker<'a> {
    /// Holds the module, and the statements of the region that is being emitted.
    pub b: Emitter<'a>,
    pub language: Language,
    pub options: &'a Options,
    pub names: &'a Names,
    pub tree: &'a Tree,
    pub messages: &'a mut Vec<Message>,
    pub scopes: scopes::Scopes,

    pub arrays: IndexSet<(Ty, Size), FxBuildHasher>,
    pub structs: Vec<types::StructDef>,
    pub pointers: IndexSet<pointers::PointerType, FxBuildHasher>,
    pub generics: IndexSet<generics::Generic, FxBuildHasher>,
    lowered: lower_types::Cache,

    pub variables: PrimaryMap<variables::VariableId, variables::Variable>,
    paths: operand::Paths,
    /// By its spelling, each `int` or `float` literal that was met.
    numbers: Vec<PackedOption<Value>>,
    pub functions: functions::Functions,
    /// The function whose body is being checked. At global scope, what is emitted runs at the start of `main`.
    pub body: statements::Body,
    pub modes: modes::Modes,
    interface: interface::Interface,
    heaps: heaps::Heaps,
    loose_uniforms: loose_uniforms::LooseUniforms,

    /// The variables that hold constants which are indexed at run time.
    constant_tables: FxHashMap<Value, Value>,
    /// The buffers whose addresses are taken.
    pointed_buffers: Vec<variables::VariableId>,
    /// The references that are made of constants, with their addresses.
    constant_references: FxHashMap<Value, Value>,
    /// See `count_parts`.
    parts_taken: u32,
    /// The roots of the `writeonly` places that a compound assignment reads.
    read_anyway: IndexSet<Value, FxBuildHasher>,
    precise: precise::Precise,
    /// Whether the expression that is being checked must be constant.
    wants_constant: bool,
    relaxed: Decorations,
}

/// The module, if the tree has no error.
pub fn check(tree: &Tree, names: &Names, options: &Options, messages: &mut Vec<Message>) -> Option<Module> {
    let mut module = Module::default();
    module.reserve_values(tree.expressions.len() * 3 / 2 + 32);
    module.globals.reserve(16);
    let relaxed = module.intern_decorations(&[Annotation::new(Decoration::RelaxedPrecision, &[])]);
    let mut checker = Checker {
        b: Emitter::new(&mut module, options.spirv_version),
        language: tree.language.clone(),
        options,
        names,
        tree,
        messages,
        scopes: scopes::Scopes::new(names.len()),
        arrays: IndexSet::default(),
        structs: Vec::new(),
        pointers: IndexSet::default(),
        generics: IndexSet::default(),
        lowered: Default::default(),
        variables: PrimaryMap::with_capacity(24),
        paths: operand::Paths::with_capacity(tree.expressions.len()),
        numbers: vec![None.into(); names.len()],
        functions: Default::default(),
        body: Default::default(),
        modes: Default::default(),
        interface: Default::default(),
        heaps: Default::default(),
        loose_uniforms: Default::default(),

        constant_tables: FxHashMap::default(),
        pointed_buffers: Vec::new(),
        constant_references: FxHashMap::default(),
        parts_taken: 0,
        read_anyway: IndexSet::default(),
        precise: Default::default(),
        wants_constant: false,
        relaxed,
    };
    checker.b.statements.reserve(tree.expressions.len());
    checker.choose_memory_model();
    for item in &tree.items {
        checker.statement(item);
    }
    checker.finish().ok()?;
    Some(module)
}

/// Messages.
impl<'a> Checker<'a> {
    #[cold]
    fn report(&mut self, kind: Option<ErrorKind>, span: Span, text: String) -> Reported {
        self.messages.push(Message { kind, span, text, notes: Vec::new() });
        Reported
    }

    #[cold]
    pub fn error(&mut self, span: Span, text: impl Display) -> Reported {
        self.report(Some(ErrorKind::Invalid), span, text.to_string())
    }

    /// For valid GLSL that cannot be translated.
    #[cold]
    pub fn unsupported(&mut self, span: Span, text: impl Display) -> Reported {
        self.report(Some(ErrorKind::Unsupported), span, text.to_string())
    }

    #[cold]
    pub fn over_limit(&mut self, span: Span, text: impl Display) -> Reported {
        self.report(Some(ErrorKind::Limit), span, text.to_string())
    }

    pub fn warn(&mut self, span: Span, text: impl Display) {
        self.report(None, span, text.to_string());
    }

    /// Adds to the last message.
    #[cold]
    pub fn note(&mut self, span: Span, text: impl Display) -> Reported {
        if let Some(last) = self.messages.last_mut() {
            last.notes.push(Note { span, text: text.to_string() });
        }
        Reported
    }

    fn has_errors(&self) -> bool {
        self.messages.iter().any(|message| message.kind.is_some())
    }

    /// Fails unless this version, stage and set of extensions has `what`.
    #[inline]
    pub fn require(&mut self, gate: Gate, what: impl Display, span: Span) -> Checked<()> {
        if self.language.allows(gate) { Ok(()) } else { Err(self.lacks(gate, &what, span)) }
    }

    #[cold]
    fn lacks(&mut self, gate: Gate, what: &dyn Display, span: Span) -> Reported {
        self.error(span, format!("{what} {}", self.language.missing(gate)))
    }

    #[inline]
    pub fn text(&self, name: Name) -> &'a str {
        self.names.get(name)
    }
}

/// The module.
impl Checker<'_> {
    pub fn symbol(&mut self, name: Name) -> Symbol {
        self.b.module.symbol(self.names.get(name))
    }

    /// For a capability that the SPIR-V writer cannot tell from the instructions.
    pub fn declare_capability(&mut self, capability: Capability) {
        if !self.b.origin.capabilities.contains(&capability) {
            self.b.origin.capabilities.push(capability);
        }
    }

    /// For an extension that the writer cannot tell from the instructions, since another has them too.
    pub fn declare_extension(&mut self, name: &str) {
        let name = self.b.symbol(name);
        if !self.b.origin.extensions.contains(&name) {
            self.b.origin.extensions.push(name);
        }
    }

    /// What `emit` emits, apart from the current region.
    pub fn aside<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> (T, Vec<Statement>) {
        let start = self.b.statements.len();
        let result = emit(self);
        (result, self.b.statements.split_off(start))
    }
}
