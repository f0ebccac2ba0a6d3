//! The instructions inside blocks. Most are decoded by the grammar alone; pointers need their types worked out.

use spivot_ir::spirv::{Count, Kind, OpInfo, Operand, Yields};
use spivot_ir::{Contents, Op, Place, Result, Statement, Type, Value, invalid, unsupported};

use crate::binary::Instruction;
use crate::reader::{Id, InstructionSet, Operands, Reader, unknown_opcode};

impl Reader<'_> {
    pub fn instruction(&mut self, inst: Instruction, out: &mut Vec<Statement>) -> Result<()> {
        let Some(info) = inst.op.info().filter(|_| inst.op.is_core()) else { return Err(unknown_opcode(inst)) };
        if inst.op == Op::Variable && matches!(self.id(inst.split::<1>()?.0[0]), Id::Ignored) {
            // A variable of type void, which some compilers make for the result of a call.
            return self.define(inst.split::<2>()?.0[1], Id::Ignored);
        }
        if inst.op == Op::Variable || inst.op == Op::UntypedVariableKHR {
            out.push(Statement::Inst(self.variable(inst, Place::Local)?));
            return Ok(());
        }
        if !info.is_statement {
            return Err(invalid!(inst.span(), "this instruction cannot stand inside a block"));
        }
        let (declared, id, words) = match info.yields {
            Yields::Typed => inst.split().and_then(|([ty, id], words)| Ok((self.memory_type(ty)?, Some(id), words)))?,
            _ => (Type::VOID, None, inst.operands),
        };
        let ty = self.module.types.plain(declared);
        let value = match inst.op {
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.add_extended(inst, ty)?,
            _ => self.add_instruction(inst, info, ty, words)?,
        };
        self.check_handed_on(inst.op, self.module.args(value))?;
        match (inst.op, self.module.args(value), id) {
            (Op::CopyObject | Op::CopyLogical, &[source], Some(id)) if self.is_plain_copy(source, ty, id) => {
                return self.define(id, Id::Value(source));
            }
            (Op::AccessChain | Op::InBoundsAccessChain, [_, ..], _) => self.refine_chain(inst, value, 1)?,
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, [_, _, ..], _) => self.refine_chain(inst, value, 2)?,
            (Op::CopyObject, &[source], _) | (Op::Select, &[_, source, _], _) if self.is_refinement(source, ty) => {
                self.refine(value, self.module[source].ty)
            }
            _ if !self.has_untyped_pointers => {}
            (Op::Load, &[pointer, ..], _) => {
                self.module.args_mut(value)[0] = self.typed_view(inst, pointer, declared, out)
            }
            (Op::Store, &[pointer, stored, ..], _)
                if self.module.pointee(pointer) == Type::VOID
                    && self.module.types.is_aggregate(self.module[stored].ty) =>
            {
                let stored = self.declared_type_of(inst.split::<2>()?.0[1])?;
                self.module.args_mut(value)[0] = self.typed_view(inst, pointer, stored, out);
            }
            _ => {}
        }
        Statement::push_inst(out, value);
        id.map_or(Ok(()), |id| self.define_value(id, value))
    }

    /// Most instructions are some values and then some numbers, and need no walk through the grammar.
    #[inline(always)]
    fn add_instruction(&mut self, inst: Instruction, info: &'static OpInfo, ty: Type, words: &[u32]) -> Result<Value> {
        let value_of =
            |&id: &u32| if let Some(&Id::Value(value)) = self.ids.get(id as usize) { Some(value) } else { None };
        if let Some((ids, literals)) = info.outline.id_count(words.len()).map(|count| words.split_at(count))
            && let Some(value) = self.module.try_add(info.op, ty, ids.iter().map(value_of), literals, inst.span())
        {
            return Ok(value);
        }
        self.add_by_grammar(inst, info, ty, words)
    }

    #[inline(never)]
    fn add_by_grammar(&mut self, inst: Instruction, info: &'static OpInfo, ty: Type, words: &[u32]) -> Result<Value> {
        let mut operands = Operands::default();
        self.decode(inst, info.operands(), words, &mut operands)?;
        Ok(self.module.add(Place::Local, info.op, ty, &operands.args, &operands.literals, inst.span()))
    }

    fn add_extended(&mut self, inst: Instruction, ty: Type) -> Result<Value> {
        const IDS: &[Operand] = &[Operand { kind: Kind::Id, count: Count::Many }];
        let ([_, _, _, number], words) = inst.split()?;
        if let InstructionSet::Other(name) = self.instruction_set(inst)? {
            let mut operands = Operands::default();
            operands.args.push(name);
            self.decode(inst, IDS, words, &mut operands)?;
            return Ok(self.module.add(Place::Local, Op::ExtInst, ty, &operands.args, &[number], inst.span()));
        }
        let Some(info) = Op::from_glsl(number).and_then(Op::info) else {
            return Err(unsupported!(inst.span(), "GLSL.std.450 has no instruction {number}"));
        };
        self.add_instruction(inst, info, ty, words)
    }

    /// A copy that changes nothing and carries no name or decoration needs no instruction.
    fn is_plain_copy(&self, source: Value, ty: Type, id: u32) -> bool {
        let is_same = self.module[source].ty == ty || self.is_refinement(source, ty);
        is_same && !self.annotations.has_any(id)
    }

    /// The type, with layout, that the module gave to a value.
    pub fn declared_type_of(&mut self, id: u32) -> Result<Type> {
        let definition = self.definition(id)?;
        self.memory_type(definition.split::<1>()?.0[0])
    }

    /// An access through an untyped pointer takes its layout from the value. The IR's values have none, so the
    /// pointer is viewed as a typed one.
    fn typed_view(&mut self, inst: Instruction, pointer: Value, accessed: Type, out: &mut Vec<Statement>) -> Value {
        let untyped = self.module.pointer_type(pointer).filter(|ty| ty.pointee == Type::VOID);
        let Some(untyped) = untyped.filter(|_| self.module.types.contains(accessed, Contents::LAYOUT)) else {
            return pointer;
        };
        let ty = self.module.types.pointer(untyped.space, accessed);
        let view = self.module.add(Place::Local, Op::Bitcast, ty, &[pointer], &[], inst.span());
        out.push(Statement::Inst(view));
        view
    }
}
