//! The reader's state, the meaning of ids, and the walk over everything that precedes the functions.

use smallvec::SmallVec;
use spivot_ir::spirv::{AddressingModel, Capability, Class, ExtendedSet, Kind, MemoryModel, Operand, OperandWalk};
use spivot_ir::{
    EntitySet, Error, FunctionId, Module, Op, Result, Span, Symbol, Type, Value, Warning, invalid, unsupported,
};

use crate::annotations::Annotations;
use crate::binary::{self, HEADER_WORDS, Instruction};

#[derive(Clone, Copy, Debug, Default)]
pub enum Id {
    #[default]
    Undefined,
    /// `is_buffer_block` is true for a struct with that decoration and for arrays of it.
    Type {
        ty: Type,
        is_buffer_block: bool,
    },
    /// A pointer type that `OpTypeForwardPointer` has announced.
    ForwardPointer(Type),
    /// The struct that such a pointer points to.
    ForwardStruct(Type),
    /// The IR has no use for these: a function has its own parameters and result.
    FunctionType,
    Value(Value),
    Function(FunctionId),
    /// The index of a block among those of all functions.
    Block(u32),
    String(Symbol),
    Set(InstructionSet),
    DecorationGroup,
    /// The result of an instruction that has no meaning for execution.
    Ignored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionSet {
    Glsl,
    /// `NonSemantic.Shader.DebugInfo`: its line numbers are kept.
    DebugInfo,
    /// Other debug information, and reflection.
    Ignored,
    /// Named by this `Text`.
    Other(Value),
}

/// The operands of one instruction, sorted as the IR keeps them.
#[derive(Default)]
pub struct Operands {
    pub args: SmallVec<[Value; 8]>,
    pub literals: SmallVec<[u32; 8]>,
}

pub struct Reader<'a> {
    pub words: &'a [u32],
    pub module: Module,
    pub ids: Vec<Id>,
    pub annotations: Annotations,
    pub warnings: &'a mut Vec<Warning>,
    /// Entry points and execution modes, which refer to what comes after them.
    pub deferred: Vec<Instruction<'a>>,
    /// For each id, the position of the instruction that defines it. Few modules need it; see `definition`.
    positions: Vec<u32>,
    /// The constant that is decorated as the `WorkgroupSize` built-in.
    pub workgroup_size: Option<Value>,
    /// Worked out when it is first needed.
    pub has_workgroup_layout: Option<bool>,
    /// Pointers whose type says more than the one that they were declared with; see `refine_chain`.
    pub refined: EntitySet<Value>,
    pub has_buffer_block: bool,
    pub has_untyped_pointers: bool,
    pub has_warned_of_dropping: bool,
}

impl<'a> Reader<'a> {
    pub fn new(words: &'a [u32], warnings: &'a mut Vec<Warning>) -> Result<Reader<'a>> {
        let (version, bound) = binary::header(words)?;
        let mut module = Module::default();
        module.origin.version = Some(version);
        module.reserve_values(words.len() / 4 + 32);
        module.globals.reserve(16);
        Ok(Reader {
            words,
            module,
            ids: vec![Id::Undefined; bound],
            annotations: Annotations::new(bound),
            warnings,
            deferred: Vec::new(),
            positions: Vec::new(),
            workgroup_size: None,
            has_workgroup_layout: None,
            refined: EntitySet::new(),
            has_buffer_block: false,
            has_untyped_pointers: false,
            has_warned_of_dropping: false,
        })
    }

    pub fn read(&mut self) -> Result<()> {
        let mut position = HEADER_WORDS;
        let (mut has_declarations, mut has_memory_model) = (false, false);
        while position < self.words.len() {
            let inst = Instruction::at(self.words, position)?;
            if inst.op == Op::Function {
                break;
            }
            has_memory_model |= inst.op == Op::MemoryModel;
            self.module_instruction(inst, &mut has_declarations).map_err(|error| error.or_at(inst.span()))?;
            position = inst.end();
        }
        if !has_memory_model {
            return Err(invalid!(Span::NONE, "the module has no OpMemoryModel"));
        }
        self.read_functions(position)?;
        self.read_entry_points()?;
        self.check_decoration_targets()?;
        self.module.order_functions()
    }

    fn module_instruction(&mut self, inst: Instruction<'a>, has_declarations: &mut bool) -> Result<()> {
        if Annotations::is_annotation(inst.op) {
            if *has_declarations {
                return Err(invalid!(inst.span(), "names and decorations must come before the types"));
            }
            return self.note_annotation(inst);
        }
        *has_declarations |= inst.op.class() == Class::Type;
        match inst.op {
            Op::Nop | Op::ModuleProcessed => {}
            Op::Capability => self.capability(inst)?,
            Op::Extension => {
                let name = self.symbol(inst, inst.operands)?;
                self.module.origin.extensions.push(name);
            }
            Op::ExtInstImport => self.import(inst)?,
            Op::MemoryModel => self.memory_model(inst)?,
            Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId => self.deferred.push(inst),
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => self.source_information(inst)?,
            Op::Line | Op::NoLine => self.line(inst)?,
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.module_scope_extended(inst)?,
            Op::TypeForwardPointer => self.forward_pointer(inst)?,
            Op::Variable | Op::UntypedVariableKHR => self.global_variable(inst)?,
            Op::Undef => self.constant(inst)?,
            op => match op.info().filter(|_| op.is_core()).map(|info| info.class) {
                Some(Class::Type) => self.type_declaration(inst)?,
                Some(Class::Constant) => self.constant(inst)?,
                Some(_) => return Err(invalid!(inst.span(), "this instruction cannot stand outside a function")),
                None => return Err(unknown_opcode(inst)),
            },
        }
        Ok(())
    }

    fn capability(&mut self, inst: Instruction) -> Result<()> {
        let capability = Capability(inst.split::<1>()?.0[0]);
        if capability.info().is_none() {
            return Err(unsupported!(inst.span(), "capability {capability} is unknown"));
        }
        if !self.module.origin.capabilities.contains(&capability) {
            self.module.origin.capabilities.push(capability);
        }
        Ok(())
    }

    fn import(&mut self, inst: Instruction) -> Result<()> {
        let ([id], rest) = inst.split()?;
        let set = match &*inst.string(rest)?.0 {
            ExtendedSet::GLSL => InstructionSet::Glsl,
            name if name.starts_with("NonSemantic.Shader.DebugInfo.") => InstructionSet::DebugInfo,
            name @ ("NonSemantic.DebugPrintf" | "NonSemantic.DebugBreak") => {
                InstructionSet::Other(self.module.text(name))
            }
            name if name.starts_with("NonSemantic.") || name.contains("DebugInfo") => InstructionSet::Ignored,
            name => InstructionSet::Other(self.module.text(name)),
        };
        self.define(id, Id::Set(set))
    }

    fn memory_model(&mut self, inst: Instruction) -> Result<()> {
        let ([addressing, model], _) = inst.split()?;
        let (addressing, model) = (AddressingModel(addressing), MemoryModel(model));
        if !matches!(addressing, AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64) {
            return Err(unsupported!(inst.span(), "the addressing model {addressing} is not one for shaders"));
        }
        if !matches!(model, MemoryModel::Simple | MemoryModel::GLSL450 | MemoryModel::Vulkan) {
            return Err(unsupported!(inst.span(), "the memory model {model} is not one for shaders"));
        }
        self.module.memory_model = model;
        Ok(())
    }
}

#[cold]
pub fn unknown_opcode(inst: Instruction) -> Error {
    unsupported!(inst.span(), "opcode {} is not in the SPIR-V grammar that spivot knows", inst.op.0)
}

/// Ids. Errors from here have no span: the caller knows the instruction.
impl<'a> Reader<'a> {
    /// The instruction that defines an id, wherever it stands.
    pub fn definition(&mut self, id: u32) -> Result<Instruction<'a>> {
        if self.positions.is_empty() {
            self.positions = vec![0; self.ids.len()];
            let mut position = HEADER_WORDS;
            while position < self.words.len() {
                let inst = Instruction::at(self.words, position)?;
                if let Some(slot) = inst.result().and_then(|id| self.positions.get_mut(id as usize)) {
                    *slot = position as u32;
                }
                position = inst.end();
            }
        }
        match self.positions.get(id as usize) {
            None | Some(0) => Err(invalid!(Span::NONE, "%{id} is never defined")),
            Some(&position) => Instruction::at(self.words, position as usize),
        }
    }

    #[inline]
    pub fn id(&self, id: u32) -> Id {
        self.ids.get(id as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub fn define(&mut self, id: u32, meaning: Id) -> Result<()> {
        match self.ids.get_mut(id as usize).filter(|_| id != 0) {
            Some(slot @ Id::Undefined) => {
                *slot = meaning;
                Ok(())
            }
            Some(_) => Err(invalid!(Span::NONE, "%{id} is defined twice")),
            None => Err(invalid!(Span::NONE, "%{id} is outside the id bound in the header")),
        }
    }

    #[cold]
    pub fn not_a(&self, id: u32, wanted: &str) -> Error {
        match self.id(id) {
            Id::Undefined | Id::ForwardStruct(_) => invalid!(Span::NONE, "%{id} is not defined before this use"),
            _ => invalid!(Span::NONE, "%{id} is not {wanted}"),
        }
    }

    /// The type with its layout.
    #[inline]
    pub fn memory_type(&self, id: u32) -> Result<Type> {
        match self.id(id) {
            Id::Type { ty, .. } | Id::ForwardPointer(ty) => Ok(ty),
            _ => Err(self.not_a(id, "the type of a value")),
        }
    }

    #[inline]
    pub fn value_type(&self, id: u32) -> Result<Type> {
        self.memory_type(id).map(|ty| self.module.types.plain(ty))
    }

    #[inline]
    pub fn value(&self, id: u32) -> Result<Value> {
        if let Id::Value(value) = self.id(id) { Ok(value) } else { Err(self.not_a(id, "a value")) }
    }

    /// A value, or the value that stands for a type, function or string.
    #[inline]
    pub fn operand(&mut self, id: u32) -> Result<Value> {
        if let Id::Value(value) = self.id(id) { Ok(value) } else { self.stand_in(id) }
    }

    #[inline(never)]
    fn stand_in(&mut self, id: u32) -> Result<Value> {
        match self.id(id) {
            Id::Type { ty, .. } => Ok(self.module.type_ref(ty)),
            Id::Function(function) => Ok(self.module.function_ref(function)),
            Id::String(text) => Ok(self.module.intern(Op::Text, Type::VOID, &[], &[text.0])),
            _ => Err(self.not_a(id, "a value")),
        }
    }

    /// The symbol for the string at the start of `words`.
    pub fn symbol(&mut self, inst: Instruction, words: &[u32]) -> Result<Symbol> {
        Ok(self.module.symbol(&inst.string(words)?.0))
    }

    /// Appends `words`, a tail of `inst`, to `out` as `grammar` describes them.
    pub fn decode(
        &mut self,
        inst: Instruction,
        grammar: &'static [Operand],
        mut words: &[u32],
        out: &mut Operands,
    ) -> Result<()> {
        let mut walk = OperandWalk::new(grammar);
        while let Some(slot) = walk.next() {
            let Some(&word) = words.first() else {
                return if slot.required { Err(inst.too_short()) } else { Ok(()) };
            };
            let mut length = 1;
            match slot.kind {
                Kind::Id => out.args.push(self.operand(word)?),
                Kind::String => {
                    length = inst.string_length(words)?;
                    out.literals.extend_from_slice(&words[..length]);
                }
                Kind::Enum(kind) if !walk.enter(kind, word) => {
                    return Err(unsupported!(inst.span(), "{word} is not a known value of {}", kind.info().name));
                }
                _ => out.literals.push(word),
            }
            words = &words[length..];
        }
        if words.is_empty() { Ok(()) } else { Err(invalid!(inst.span(), "the instruction has too many operands")) }
    }
}
