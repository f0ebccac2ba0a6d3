//! The ids of values, and the declarations of those that live outside functions.

use spivot_ir::spirv::{Class, Version};
use spivot_ir::{Decorations, EntityRef, Op, Place, Symbol, Type, TypeData, Value, unsupported};

use super::annotations::Target;
use super::{Id, Section, Words, Writer};

impl<'a> Writer<'a> {
    #[inline]
    pub(super) fn resolve(&self, value: Value) -> Value {
        self.aliases.get(value).unwrap_or(value)
    }

    pub(super) fn alias(&mut self, value: Value, same: Value) {
        self.aliases.insert(value, self.resolve(same));
    }

    /// The id of an operand. A local value has been written already; any other is declared now if it is not yet.
    #[inline]
    pub(super) fn id(&mut self, value: Value) -> Id {
        let value = self.resolve(value);
        let node = &self.module[value];
        if node.place == Place::Global || node.op == Op::FunctionRef {
            self.uses.add(value);
        }
        match self.ids[value.index()] {
            0 => self.declare(value),
            id => id,
        }
    }

    /// Gives a new id to a value that is about to be written. Its type must have been declared.
    #[inline]
    pub(super) fn define(&mut self, value: Value) -> Id {
        self.requirements.note_value(value);
        self.name_result(value)
    }

    /// `define` for a value that is written as something simpler than it is.
    #[inline]
    pub(super) fn name_result(&mut self, value: Value) -> Id {
        let (id, node) = (self.new_id(), &self.module[value]);
        self.ids[value.index()] = id;
        // To `spirv-val` a name is a use, which a narrow value that is only moved or converted may not have.
        let is_moved = matches!(node.op, Op::Load | Op::CopyObject | Op::FConvert | Op::SConvert | Op::UConvert);
        let name = if is_moved && self.requirements.holds_narrow(node.ty) { Symbol::EMPTY } else { node.name };
        if name != Symbol::EMPTY || node.decorations != Decorations::NONE {
            self.annotate(Target::Id(id), name, node.decorations);
        }
        id
    }

    #[inline(never)]
    fn declare(&mut self, value: Value) -> Id {
        let (module, outer_span) = (self.module, self.requirements.span);
        let node = &module[value];
        if node.place != Place::Constant {
            self.requirements.span = node.span;
        }
        self.ids[value.index()] = match (node.op, module.literals(value)) {
            _ if node.place == Place::Local => {
                self.fail(super::internal("a value is used before it is defined"));
                Id::MAX
            }
            (Op::TypeRef, _) => self.type_id(node.ty),
            (Op::FunctionRef, _) => module.as_function(value).map_or(0, |function| self.function_id(function)),
            (Op::Text, &[text]) => self.string_id(Symbol(text)),
            (Op::Constant, &[number]) if node.ty == Type::U32 => self.u32_id(number),
            (Op::Constant, &[word]) if node.ty.is_word() => {
                let (ty, id) = (self.type_id(node.ty), self.new_id());
                self.emit(Section::Declarations, Op::Constant, &[ty, id, word]);
                id
            }
            (Op::Variable, _) => self.write_variable(Section::Declarations, value, module.args(value).first().copied()),
            (op, _) if node.place == Place::Spec && op.class() != Class::Constant => self.write_spec_expression(value),
            _ => self.write_value(Section::Declarations, value),
        };
        self.requirements.span = outer_span;
        self.ids[value.index()]
    }

    /// These are also needed where the IR has a plain number, as for the length of an array.
    pub(super) fn u32_id(&mut self, number: u32) -> Id {
        if let Some(&id) = self.u32_constants.get(&number) {
            return id;
        }
        let (ty, id) = (self.type_id(Type::U32), self.new_id());
        self.emit(Section::Declarations, Op::Constant, &[ty, id, number]);
        self.u32_constants.insert(number, id);
        id
    }

    /// An `OpUndef` or `OpConstantNull` that the IR has no value for.
    pub(super) fn write_blank(&mut self, op: Op, ty: Type) -> Id {
        let operands = [self.type_id(ty), self.new_id()];
        self.emit(Section::Declarations, op, &operands);
        operands[1]
    }

    fn write_spec_expression(&mut self, value: Value) -> Id {
        let module = self.module;
        let (op, ty) = (module[value].op, module[value].ty);
        let is_since_1_4 = match (op, module.args(value)) {
            (Op::UConvert, _) => module.origin.version.is_none_or(|origin| origin >= Version(1, 4)),
            (Op::Select, &[condition, ..]) => {
                module.types.part_count(ty) != module.types.part_count(module[condition].ty)
            }
            _ => false,
        };
        if is_since_1_4 && self.environment.version() < Version(1, 4) {
            let what = format_args!("this {op} of specialisation constants");
            self.fail(self.environment.too_old(module[value].span, what, Version(1, 4)));
        }
        let mut words = Words::from_slice(&[self.type_id(ty), 0, op.0.into()]);
        self.push_operands_of(&mut words, value);
        words[1] = self.define(value);
        self.requirements.note_op(op);
        self.emit(Section::Declarations, Op::SpecConstantOp, &words);
        words[1]
    }

    /// The id of a constant as a `ty`, which may have the layout that the types of values lack.
    pub(super) fn initialiser_id(&mut self, value: Value, ty: Type) -> Id {
        let module = self.module;
        if !self.needs_conversion(ty) {
            return self.id(value);
        }
        if let Some(&id) = self.laid_out_constants.get(&(value, ty)) {
            return id;
        }
        let op = module[value].op;
        if op.class() != Class::Constant && op != Op::Undef {
            self.fail(unsupported!(module[value].span, "{op} cannot initialise a variable that has explicit layout"));
        }
        let mut words = Words::from_slice(&[self.type_id(ty), 0]);
        for (&part, index) in module.args(value).iter().zip(0..) {
            words.push(self.initialiser_id(part, module.types.part(ty, index).unwrap_or(Type::VOID)));
        }
        words.extend_from_slice(module.literals(value));
        words[1] = self.new_id();
        self.emit(Section::Declarations, op, &words);
        self.laid_out_constants.insert((value, ty), words[1]);
        words[1]
    }

    /// Whether a `ty` in memory has another SPIR-V type than the value that is loaded from it.
    #[inline]
    pub(super) fn needs_conversion(&mut self, ty: Type) -> bool {
        let plain = self.module.types.plain(ty);
        plain != ty
            && !matches!(self.module.types[ty], TypeData::Vector { .. } | TypeData::Matrix { .. })
            && self.type_id(plain) != self.type_id(ty)
    }

    pub(super) fn import_id(&mut self, name: &'a str) -> Id {
        if let Some(&id) = self.imports.get(name) {
            return id;
        }
        let id = self.new_id();
        self.imports.insert(name, id);
        self.requirements.note_extended_set(name);
        self.emit_with_text(Section::Imports, Op::ExtInstImport, &[id], name);
        id
    }
}
