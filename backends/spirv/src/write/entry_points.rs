//! Entry points, their interfaces and their execution modes.

use spivot_ir::spirv::{EnumKind, ExecutionMode, StorageClass, Version, encode_string};
use spivot_ir::{EntitySet, EntryPoint, FunctionId, Mode, Module, Op, Place, SecondaryMap, Span, Value};

use super::{Id, Section, Words, Writer};

/// The global variables and functions that each function mentions.
pub(super) struct Uses {
    /// Those of the function being written, as a list and as a set.
    current: Vec<Value>,
    is_current: EntitySet<Value>,
    by_function: SecondaryMap<FunctionId, Vec<Value>>,
}

impl Uses {
    pub fn new(module: &Module) -> Uses {
        let current = Vec::with_capacity(module.globals.len());
        Uses { current, is_current: EntitySet::new(), by_function: SecondaryMap::new() }
    }

    #[inline]
    pub fn add(&mut self, value: Value) {
        if self.is_current.insert(value) {
            self.current.push(value);
        }
    }

    pub fn clear(&mut self) {
        self.current.drain(..).for_each(|value| _ = self.is_current.remove(value));
    }

    pub fn end_function(&mut self, function: FunctionId) {
        self.current.sort_unstable();
        self.by_function[function] = self.current.clone();
    }
}

impl Writer<'_> {
    pub(super) fn write_entry_point(&mut self, entry: &EntryPoint) {
        self.requirements.span = entry.span;
        let function = self.function_id(entry.function);
        let mut words = Words::from_slice(&[self.enumerant(EnumKind::ExecutionModel, entry.stage.0), function]);
        encode_string(self.module.str(entry.name), &mut words);
        let lists_all = self.environment.version() >= Version(1, 4);
        for variable in self.variables_of(entry) {
            let is_in_or_out = matches!(self.module.space(variable), Some(StorageClass::Input | StorageClass::Output));
            if is_in_or_out {
                self.requirements.note_interface_variable(entry.stage, variable);
            }
            if is_in_or_out || lists_all {
                words.push(self.id(variable));
            }
        }
        self.emit(Section::EntryPoints, Op::EntryPoint, &words);
        // Modes belong to the function, which entry points may share.
        if self.functions_with_modes.insert(entry.function) {
            let size = entry.workgroup_size.map(|size| self.size_mode(size, entry.span));
            size.iter().chain(&entry.modes).for_each(|mode| self.write_mode(function, mode));
        }
    }

    /// The variables that the entry point lists, then the others that it reaches.
    fn variables_of(&self, entry: &EntryPoint) -> Vec<Value> {
        let module = self.module;
        let mut seen = EntitySet::new();
        let mentioned = entry.interface.iter().chain(&self.uses.by_function[entry.function]);
        let mut reached = Vec::with_capacity(entry.interface.len() + self.uses.by_function[entry.function].len());
        reached.extend(mentioned.copied().filter(|&value| seen.insert(value)));
        let mut next = 0;
        while let Some(&value) = reached.get(next) {
            let mentioned =
                module.as_function(value).map_or(module.args(value), |callee| &self.uses.by_function[callee]);
            let is_followed =
                |&value: &Value| module[value].place == Place::Global || module[value].op == Op::FunctionRef;
            reached.extend(mentioned.iter().copied().filter(is_followed).filter(|&value| seen.insert(value)));
            next += 1;
        }
        reached.retain(|&value| module[value].place == Place::Global);
        reached
    }

    /// Where a specialised size cannot be stated by ids, the built-in overrides the defaults that are stated here.
    fn size_mode(&self, size: [Value; 3], span: Span) -> Mode {
        let module = self.module;
        if self.environment.has_size_ids() && size.iter().any(|&extent| module[extent].place == Place::Spec) {
            return Mode { kind: ExecutionMode::LocalSizeId, args: size.to_vec(), literals: Vec::new(), span };
        }
        let literals = size.map(|extent| module.default_bits(extent).map_or(1, |bits| bits.max(1) as u32));
        Mode { kind: ExecutionMode::LocalSize, args: Vec::new(), literals: literals.to_vec(), span }
    }

    fn write_mode(&mut self, function: Id, mode: &Mode) {
        self.requirements.span = mode.span;
        let mut words = Words::from_slice(&[function, self.enumerant(EnumKind::ExecutionMode, mode.kind.0)]);
        self.push_operands(
            &mut words,
            mode.kind.info().map_or(&[], |info| info.operands()),
            &mode.args,
            &mode.literals,
        );
        self.emit(Section::Modes, if mode.args.is_empty() { Op::ExecutionMode } else { Op::ExecutionModeId }, &words);
    }
}
