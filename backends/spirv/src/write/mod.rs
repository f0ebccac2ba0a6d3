//! The one walk that turns a legal module into words.
//!
//! Types and constants are declared when they are first mentioned, so only those in use are written. Each section of
//! the module has its own buffer, and the header comes last, when it is known what the rest needs.

mod annotations;
mod blocks;
mod control;
mod debug;
mod entry_points;
mod functions;
mod instructions;
mod types;
mod values;
mod views;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spivot_ir::spirv::{AddressingModel, Capability, EnumKind, MAGIC, encode_string};
use spivot_ir::{
    EntitySet, Error, ErrorKind, FunctionId, Module, Op, Place, Result, SecondaryMap, Span, Substitution, Type, Value,
    over_limit,
};

use crate::Environment;
use crate::requirements::Requirements;

/// A result id. 0 is none.
type Id = u32;
/// The operands of one instruction.
type Words = SmallVec<[u32; 12]>;

/// SPIR-V's universal limits.
const MAX_ID_BOUND: Id = 0x3F_FFFF;
const MAX_INSTRUCTION_WORDS: usize = 0xFFFF;
/// The generator's magic number: 0 stands for a tool that Khronos has not registered.
const GENERATOR: u32 = 0;

/// In the order of the module's layout. `Code` holds the blocks of a function until its variables are all known.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Preamble,
    Imports,
    EntryPoints,
    Modes,
    Strings,
    Sources,
    Names,
    Annotations,
    Declarations,
    Functions,
    Code,
}

impl Section {
    /// With room for what a module of this size usually has, since growing them costs as much as filling them.
    fn buffers(module: &Module) -> [Vec<u32>; Section::Code as usize + 1] {
        let (values, declarations) = (module.value_count(), module.types.all().len() + module.globals.len());
        let mut buffers: [Vec<u32>; _] = Default::default();
        for (section, words) in [
            (Section::Preamble, 32),
            (Section::Imports, 16),
            (Section::EntryPoints, 32),
            (Section::Modes, 8),
            (Section::Names, 8 * declarations),
            (Section::Annotations, 8 * declarations),
            (Section::Declarations, 8 * declarations),
            (Section::Functions, 6 * values),
            (Section::Code, 6 * values),
        ] {
            buffers[section as usize] = Vec::with_capacity(words);
        }
        buffers
    }
}

struct Writer<'a> {
    module: &'a Module,
    environment: Environment,
    /// The structs of storage buffers, if those are written in the old way.
    buffer_blocks: Option<EntitySet<Type>>,
    requirements: Requirements<'a>,
    sections: [Vec<u32>; Section::Code as usize + 1],
    /// The first failure. Writing goes on after it, so that the many small functions need not return one.
    error: Option<Error>,
    bound: Id,
    ids: Vec<Id>,
    /// Values that are not written because they are the same as another.
    aliases: Substitution,
    /// The typed views of untyped pointers, each with the type that it really has.
    views: FxHashMap<Value, Type>,
    /// Constants as the initialisers of variables that have layout.
    laid_out_constants: FxHashMap<(Value, Type), Id>,
    u32_constants: FxHashMap<u32, Id>,
    function_ids: SecondaryMap<FunctionId, Id>,
    functions_with_modes: EntitySet<FunctionId>,
    imports: FxHashMap<&'a str, Id>,
    types: types::Declared,
    debug: debug::State,
    body: blocks::Body,
    uses: entry_points::Uses,
}

pub fn write_module(
    module: &Module,
    environment: Environment,
    buffer_blocks: Option<EntitySet<Type>>,
) -> Result<Vec<u32>> {
    let mut writer = Writer {
        module,
        environment,
        buffer_blocks,
        requirements: Requirements::new(module, environment),
        sections: Section::buffers(module),
        error: None,
        bound: 1,
        ids: vec![0; module.value_count()],
        aliases: Substitution::default(),
        views: views::find_views(module),
        laid_out_constants: FxHashMap::default(),
        u32_constants: FxHashMap::default(),
        function_ids: SecondaryMap::new(),
        functions_with_modes: EntitySet::new(),
        imports: FxHashMap::default(),
        types: types::Declared::new(module),
        debug: debug::State::default(),
        body: blocks::Body::default(),
        uses: entry_points::Uses::new(module),
    };
    writer.write_sources();
    // Expressions first and in order, so that declaring what a variable's type mentions never recurses along them.
    for place in [Place::Spec, Place::Global] {
        module
            .globals
            .iter()
            .filter(|&&global| module[global].place == place)
            .for_each(|&global| _ = writer.id(global));
    }
    module.function_order.iter().for_each(|&function| writer.write_function(function));
    module.entry_points.iter().for_each(|entry| writer.write_entry_point(entry));
    writer.finish()
}

impl Writer<'_> {
    fn new_id(&mut self) -> Id {
        self.bound = self.bound.saturating_add(1);
        self.bound - 1
    }

    #[cold]
    fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error.or_at(self.requirements.span));
    }

    #[inline]
    fn emit(&mut self, section: Section, op: Op, operands: &[u32]) {
        let start = self.open(section);
        self.words(section).extend_from_slice(operands);
        self.close(section, op, start);
    }

    #[inline(always)]
    fn words(&mut self, section: Section) -> &mut Vec<u32> {
        &mut self.sections[section as usize]
    }

    /// Begins an instruction whose operands are then pushed in place. Returns where it starts, for `close`.
    #[inline(always)]
    fn open(&mut self, section: Section) -> usize {
        self.words(section).push(0);
        self.words(section).len() - 1
    }

    #[inline(always)]
    fn close(&mut self, section: Section, op: Op, start: usize) {
        self.requirements.note_op(op);
        let count = self.words(section).len() - start;
        self.words(section)[start] = first_word(op, count);
        if count > MAX_INSTRUCTION_WORDS {
            self.fail_on_length(op);
        }
    }

    #[cold]
    fn fail_on_length(&mut self, op: Op) {
        self.fail(over_limit!(Span::NONE, "{op} would be longer than {MAX_INSTRUCTION_WORDS} words"));
    }

    /// An instruction whose last operand is a string.
    fn emit_with_text(&mut self, section: Section, op: Op, operands: &[u32], text: &str) {
        let start = self.open(section);
        operands.iter().for_each(|&operand| self.words(section).push(operand));
        encode_string(text, self.words(section));
        self.close(section, op, start);
    }

    /// Gives back `value`, having noted what it needs.
    #[inline]
    fn enumerant(&mut self, kind: EnumKind, value: u32) -> u32 {
        self.requirements.note_enumerant(kind, value);
        value
    }

    fn finish(mut self) -> Result<Vec<u32>> {
        self.requirements.span = Span::NONE;
        let addressing = if self.types.has_physical_pointer {
            AddressingModel::PhysicalStorageBuffer64
        } else {
            AddressingModel::Logical
        };
        let models = [
            self.enumerant(EnumKind::AddressingModel, addressing.0),
            self.enumerant(EnumKind::MemoryModel, self.module.memory_model.0),
        ];
        self.emit(Section::Imports, Op::MemoryModel, &models);
        if self.bound > MAX_ID_BOUND {
            self.fail(over_limit!(Span::NONE, "the module would have more than {MAX_ID_BOUND} ids"));
        }
        if let Some(error) = self.error {
            return Err(error);
        }
        let declared = self.requirements.resolve()?;
        let preamble = &mut self.sections[Section::Preamble as usize];
        preamble.extend([MAGIC, self.environment.version().word(), GENERATOR, self.bound, 0]);
        declared.capabilities.iter().for_each(|&Capability(value)| append(preamble, Op::Capability, &[value]));
        for name in declared.extensions {
            let mut words = Words::new();
            encode_string(name, &mut words);
            append(preamble, Op::Extension, &words);
        }
        Ok(self.sections.concat())
    }
}

fn internal(message: &str) -> Error {
    Error::new(ErrorKind::Internal, Span::NONE, message)
}

#[inline]
fn first_word(op: Op, word_count: usize) -> u32 {
    (word_count as u32) << 16 | u32::from(op.0)
}

fn append(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push(first_word(op, operands.len() + 1));
    words.extend_from_slice(operands);
}
