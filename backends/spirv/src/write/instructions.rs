//! Instructions. Most are written from the grammar alone.

use spivot_ir::spirv::{
    Capability, Class, EnumKind, ExtendedSet, Kind, OpInfo, Operand, OperandWalk, Yields, string_words,
};
use spivot_ir::{Contents, EntityRef, Op, OpSet, Span, Type, Value, ops_where, unsupported};

use super::{Id, Section, Words, Writer};

impl Writer<'_> {
    // Not inlined, so that its stack frame is not paid for at each level of nesting.
    #[inline(never)]
    pub(super) fn write_inst(&mut self, inst: Value) {
        let module = self.module;
        let (node, args) = (&module[inst], module.args(inst));
        self.locate(node.span);
        if module.may_use(Op::SampledImage) {
            args.iter().for_each(|&arg| self.repeat_sampled_image(arg));
        }
        match (node.op, args) {
            _ if self.is_plain(inst) => self.write_plain(inst),
            (Op::Variable, _) => self.write_local_variable(inst),
            (Op::UntypedVariableKHR, _) => _ = self.write_value(Section::Functions, inst),
            (Op::Load, &[pointer, ..]) if self.needs_conversion(module.pointee(pointer)) => {
                self.write_converting_load(inst, module.pointee(pointer));
            }
            (Op::Store, &[pointer, value, ..]) => {
                let mut operands = Words::new();
                self.push_operands_of(&mut operands, inst);
                self.write_store(pointer, value, operands.get(2..).unwrap_or_default());
                self.requirements.note_value(inst);
            }
            (Op::Bitcast, &[pointer]) if self.views.contains_key(&inst) => self.alias(inst, pointer),
            (Op::AccessChain | Op::InBoundsAccessChain, &[base, ..]) if self.views.contains_key(&base) => {
                self.write_untyped_chain(inst, base);
            }
            (Op::Image | Op::SampledImage, &[image, ..]) if self.is_bare_texel_buffer(node.ty) => {
                self.write_copy(inst, image);
            }
            (Op::SampledImage, _) => {
                self.body.sampled_images.insert(inst, self.body.block);
                self.write_value(Section::Code, inst);
            }
            (op, _) => {
                self.write_value(Section::Code, inst);
                if op.is_abort() {
                    self.body.block = 0;
                }
            }
        }
    }

    /// Whether it is one of the many that need no more than `write_plain`.
    #[inline]
    fn is_plain(&mut self, inst: Value) -> bool {
        static ON_NUMBERS: OpSet = ops_where!(|op| op.is_on_numbers()
            || matches!(op, Op::CompositeConstruct | Op::CompositeExtract)
            || matches!(op.info(), Some(OpInfo { class: Class::Glsl, .. })));
        let module = self.module;
        match (module[inst].op, module.args(inst), module.literals(inst)) {
            (Op::Load, &[pointer], []) => !self.needs_conversion(module.pointee(pointer)),
            (Op::Store, &[pointer, _], []) => !module.types.contains(module.pointee(pointer), Contents::LAYOUT),
            (Op::AccessChain, ..) => self.views.is_empty(),
            (op, ..) => ON_NUMBERS.contains(op),
        }
    }

    /// `write_value` for an instruction that has ids and then plain numbers. Its words go straight into the code, since
    /// whatever its operands declare goes elsewhere.
    #[inline]
    fn write_plain(&mut self, inst: Value) {
        const CODE: Section = Section::Code;
        let module = self.module;
        let (mut op, start) = (module[inst].op, self.open(CODE));
        let has_result = op != Op::Store;
        if has_result {
            let ty = self.type_id(module[inst].ty);
            self.words(CODE).extend([ty, 0]);
        }
        if let Some(number) = op.glsl_number() {
            self.requirements.note_op(op);
            let set = self.import_id(ExtendedSet::GLSL);
            self.words(CODE).extend([set, number]);
            op = Op::ExtInst;
        }
        for &arg in module.args(inst) {
            let id = self.id(arg);
            self.words(CODE).push(id);
        }
        module.literals(inst).iter().for_each(|&literal| self.words(CODE).push(literal));
        self.requirements.note_value(inst);
        if has_result {
            self.words(CODE)[start + 2] = self.name_result(inst);
        }
        self.close(CODE, op, start);
    }

    /// An instruction or a declaration, with the operands that it has in the IR.
    pub(super) fn write_value(&mut self, section: Section, value: Value) -> Id {
        let node = &self.module[value];
        let info = node.op.info().filter(|_| node.op.is_core());
        let Some(info) = info else {
            self.fail(unsupported!(node.span, "{} cannot be written as SPIR-V", node.op));
            return Id::MAX;
        };
        let mut words = Words::new();
        if info.yields == Yields::Typed {
            words.push(self.type_id(node.ty));
        }
        let result_at = words.len();
        if info.yields != Yields::Nothing {
            words.push(0);
        }
        self.push_operands_of(&mut words, value);
        if info.yields == Yields::Nothing {
            self.requirements.note_value(value);
        } else {
            words[result_at] = self.define(value);
        }
        self.emit(section, node.op, &words);
        self.ids[value.index()]
    }

    #[inline]
    pub(super) fn push_operands_of(&mut self, words: &mut Words, value: Value) {
        let module = self.module;
        let (op, args, literals) = (module[value].op, module.args(value), module.literals(value));
        let info = op.info();
        match (op, args, literals) {
            _ if info.and_then(|info| info.outline.id_count(args.len() + literals.len())) == Some(args.len()) => {
                args.iter().for_each(|&arg| words.push(self.id(arg)));
                literals.iter().for_each(|&literal| words.push(literal));
            }
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, [set, args @ ..], [number, literals @ ..]) => {
                let name = module.as_text(*set).unwrap_or_default();
                words.extend([self.import_id(name), *number]);
                let known = ExtendedSet::named(name).and_then(|set| set.by_number(*number));
                self.push_operands(words, known.map_or(&[], |known| known.operands()), args, literals);
            }
            // The grammar's group operations ask for capabilities that these instructions predate.
            (_, &[scope, operand], &[operation])
                if info.is_some_and(|it| it.needs().capabilities == [Capability::Groups]) =>
            {
                words.extend([self.id(scope), operation, self.id(operand)]);
            }
            _ => self.push_operands(words, info.map_or(&[], |info| info.operands()), args, literals),
        }
    }

    /// Merges ids and literals back into the order of `grammar`.
    #[inline]
    pub(super) fn push_operands(
        &mut self,
        words: &mut Words,
        grammar: &'static [Operand],
        args: &[Value],
        literals: &[u32],
    ) {
        let rest = if literals.is_empty() { args } else { self.push_through_literals(words, grammar, args, literals) };
        for &arg in rest {
            words.push(self.id(arg));
        }
    }

    /// Returns the ids that come after the last literal.
    fn push_through_literals<'v>(
        &mut self,
        words: &mut Words,
        grammar: &'static [Operand],
        mut args: &'v [Value],
        mut literals: &[u32],
    ) -> &'v [Value] {
        let mut walk = OperandWalk::new(grammar);
        while let Some(&first) = literals.first() {
            let length = match (walk.next().map(|slot| slot.kind), args) {
                (Some(Kind::Id), [arg, rest @ ..]) => {
                    words.push(self.id(*arg));
                    args = rest;
                    continue;
                }
                (Some(Kind::Enum(kind)), _) => {
                    self.note_operand_enumerant(kind, first, &mut walk);
                    1
                }
                (Some(Kind::String), _) => string_words(literals).unwrap_or(literals.len()),
                (None | Some(Kind::Id | Kind::Number), _) => literals.len(),
                _ => 1,
            };
            literals[..length].iter().for_each(|&literal| words.push(literal));
            literals = &literals[length..];
        }
        args
    }

    fn note_operand_enumerant(&mut self, kind: EnumKind, value: u32, walk: &mut OperandWalk) {
        self.requirements.note_enumerant(kind, value);
        if !walk.enter(kind, value) {
            self.fail(unsupported!(Span::NONE, "{} {value} is not known", kind.info().name));
        }
    }

    pub(super) fn write_copy(&mut self, value: Value, same: Value) {
        let (ty, same) = (self.type_id(self.module[value].ty), self.id(same));
        let id = self.name_result(value);
        self.emit(Section::Code, Op::CopyObject, &[ty, id, same]);
    }

    /// An `OpSampledImage` must be in the block that uses it.
    fn repeat_sampled_image(&mut self, arg: Value) {
        let arg = self.resolve(arg);
        let is_elsewhere = |block: &Id| *block != self.body.block;
        if self.module[arg].op == Op::SampledImage && self.body.sampled_images.get(&arg).is_some_and(is_elsewhere) {
            self.body.sampled_images.insert(arg, self.body.block);
            self.write_value(Section::Code, arg);
        }
    }
}

/// Memory, whose types have layout where values have none.
impl Writer<'_> {
    fn write_converting_load(&mut self, load: Value, laid_out: Type) {
        let mut words = Words::from_slice(&[self.type_id(laid_out), self.new_id()]);
        self.push_operands_of(&mut words, load);
        self.emit(Section::Code, Op::Load, &words);
        let (ty, id) = (self.type_id(self.module[load].ty), self.define(load));
        self.emit(Section::Code, Op::CopyLogical, &[ty, id, words[1]]);
    }

    pub(super) fn write_store(&mut self, pointer: Value, value: Value, memory_operands: &[u32]) {
        let mut words = Words::from_slice(&[self.id(pointer), self.id(value)]);
        let pointee = self.module.pointee(pointer);
        if self.needs_conversion(pointee) {
            let copy = [self.type_id(pointee), self.new_id(), words[1]];
            self.emit(Section::Code, Op::CopyLogical, &copy);
            words[1] = copy[1];
        }
        words.extend_from_slice(memory_operands);
        self.emit(Section::Code, Op::Store, &words);
    }

    fn write_untyped_chain(&mut self, chain: Value, base: Value) {
        let untyped = self.views[&base];
        let mut words = Words::from_slice(&[self.type_id(untyped), 0, self.type_id(self.module.pointee(base))]);
        self.push_operands_of(&mut words, chain);
        words[1] = self.define(chain);
        self.emit(Section::Code, Op::UntypedAccessChainKHR, &words);
    }
}
