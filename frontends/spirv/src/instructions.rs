//! The instructions inside blocks. Most are decoded by the grammar alone; pointers need their types worked out.

use spivot_ir::spirv::{Count, Kind, Operand, Yields};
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
        let mut operands = Operands::default();
        let op = match inst.op {
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.extended(inst, &mut operands)?,
            op => self.decode_operands(inst, info, words, &mut operands).map(|()| op)?,
        };
        self.check_handed_on(op, &operands.args)?;
        let plain = self.module.types.plain(declared);
        let mut ty = plain;
        match (op, &mut operands.args[..], id) {
            (Op::CopyObject | Op::CopyLogical, &mut [source], Some(id)) if self.is_plain_copy(source, ty, id) => {
                return self.define(id, Id::Value(source));
            }
            (Op::AccessChain | Op::InBoundsAccessChain, [base, indices @ ..], _) => {
                ty = self.chain_type(inst, ty, *base, indices)?
            }
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, [base, _, indices @ ..], _) => {
                ty = self.chain_type(inst, ty, *base, indices)?;
            }
            (Op::CopyObject, &mut [source], _) | (Op::Select, &mut [_, source, _], _)
                if self.is_refinement(source, ty) =>
            {
                ty = self.module[source].ty;
            }
            (Op::Load, [pointer, ..], _) => *pointer = self.typed_view(inst, *pointer, declared, out),
            (Op::Store, [pointer, stored, ..], _)
                if self.module.pointee(*pointer) == Type::VOID
                    && self.module.types.is_aggregate(self.module[*stored].ty) =>
            {
                let stored = self.declared_type_of(inst.split::<2>()?.0[1])?;
                *pointer = self.typed_view(inst, *pointer, stored, out);
            }
            _ => {}
        }
        let value = self.module.add(Place::Local, op, ty, &operands.args, &operands.literals, inst.span());
        if ty != plain {
            self.refined.insert(value);
        }
        out.push(Statement::Inst(value));
        if let Some(id) = id {
            self.define_value(id, value)?;
        }
        Ok(())
    }

    fn extended(&mut self, inst: Instruction, out: &mut Operands) -> Result<Op> {
        const IDS: &[Operand] = &[Operand { kind: Kind::Id, count: Count::Many }];
        let ([_, _, _, number], words) = inst.split()?;
        if let InstructionSet::Other(name) = self.instruction_set(inst)? {
            out.args.push(name);
            out.literals.push(number);
            return self.decode(inst, IDS, words, out).map(|()| Op::ExtInst);
        }
        let Some(info) = Op::from_glsl(number).and_then(Op::info) else {
            return Err(unsupported!(inst.span(), "GLSL.std.450 has no instruction {number}"));
        };
        self.decode_operands(inst, info, words, out).map(|()| info.op)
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
