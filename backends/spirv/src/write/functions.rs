//! Functions and their variables.

use spivot_ir::spirv::{EnumKind, StorageClass};
use spivot_ir::{FunctionId, Op, Place, Value};

use super::annotations::Target;
use super::{Id, Section, Words, Writer};

impl Writer<'_> {
    pub(super) fn function_id(&mut self, function: FunctionId) -> Id {
        if self.function_ids[function] == 0 {
            self.function_ids[function] = self.new_id();
        }
        self.function_ids[function]
    }

    pub(super) fn write_function(&mut self, function: FunctionId) {
        let module = self.module;
        let definition = &module.functions[function];
        self.requirements.span = definition.span;
        self.uses.clear();
        let types = [definition.result].into_iter().chain(definition.params.iter().map(|&param| module[param].ty));
        let signature: Words = types.map(|ty| self.type_id(ty)).collect();
        self.requirements.note_arithmetic(definition.result);
        let (id, control) =
            (self.function_id(function), self.enumerant(EnumKind::FunctionControl, definition.control.0));
        let function_type = self.unique_type(Op::TypeFunction, &signature);
        self.emit(Section::Functions, Op::Function, &[signature[0], id, control, function_type]);
        self.annotate(Target::Id(id), definition.name, definition.decorations);
        definition.params.iter().for_each(|&param| _ = self.write_value(Section::Functions, param));

        // The variables go straight after the first label, and the code is put behind them when it is complete.
        let entry = self.new_id();
        self.emit(Section::Functions, Op::Label, &[entry]);
        self.begin_body(entry, &definition.body);
        self.write_region(&definition.body);
        self.emit(Section::Code, Op::FunctionEnd, &[]);
        let [.., functions, code] = &mut self.sections;
        functions.append(code);
        self.uses.end_function(function);
    }

    pub(super) fn write_local_variable(&mut self, variable: Value) {
        let module = self.module;
        let initial = module.args(variable).first().map(|&initial| self.resolve(initial));
        // An initialiser takes effect once, on entry to the function.
        let on_entry = initial.filter(|&initial| module[initial].place != Place::Local && self.body.loop_depth == 0);
        self.write_variable(Section::Functions, variable, on_entry);
        if let Some(initial) = initial.filter(|_| on_entry.is_none()) {
            self.write_store(variable, initial, &[]);
        }
    }

    pub(super) fn write_variable(&mut self, section: Section, variable: Value, initial: Option<Value>) -> Id {
        let module = self.module;
        let ty = self.type_id(module[variable].ty);
        let (space, pointee) = (module.space(variable).unwrap_or(StorageClass::Function), module.pointee(variable));
        let initial = initial.map(|initial| match module.constant_bits(initial) {
            // Only `OpConstantNull` may initialise workgroup memory, and the IR has none for scalars.
            Some(0) if space == StorageClass::Workgroup => self.write_blank(Op::ConstantNull, pointee),
            _ => self.initialiser_id(initial, pointee),
        });
        let space = self.storage_class(space);
        let id = self.define(variable);
        let start = self.open(section);
        self.words(section).extend([ty, id, space]);
        self.words(section).extend(initial);
        self.close(section, Op::Variable, start);
        id
    }
}
