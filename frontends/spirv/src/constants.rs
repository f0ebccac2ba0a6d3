//! Constants, specialisation constants and module-scope variables.

use spivot_ir::spirv::{BuiltIn, Class, Decoration, StorageClass};
use spivot_ir::{Op, Place, Result, Scalar, Type, TypeData, Value, invalid};

use crate::binary::Instruction;
use crate::reader::{Id, Operands, Reader};

impl Reader<'_> {
    pub fn constant(&mut self, inst: Instruction) -> Result<()> {
        let ([ty, id], words) = inst.split()?;
        let ty = self.value_type(ty)?;
        if let (Op::Constant, &[word]) = (inst.op, words)
            && ty.is_word()
            && !self.annotations.has_any(id)
        {
            let value = self.module.constant(ty, word.into());
            return self.define(id, Id::Value(value));
        }
        let (mut op, mut operands) = (inst.op, Operands::default());
        match op {
            Op::Constant | Op::SpecConstant => {
                let normalised = self.number(inst, ty, words)?;
                operands.literals.extend_from_slice(self.module.literals(normalised));
            }
            Op::SpecConstantOp => {
                let ([_, _, code], words) = inst.split()?;
                let inner = u16::try_from(code)
                    .ok()
                    .and_then(|code| Op(code).info())
                    .filter(|info| can_be_specialised(info.op));
                let Some(inner) = inner else {
                    return Err(invalid!(inst.span(), "opcode {code} cannot be used in a specialisation constant"));
                };
                op = inner.op;
                self.decode(inst, inner.operands(), words, &mut operands)?;
            }
            _ => self.decode(inst, op.info().map_or(&[], |info| info.operands()), words, &mut operands)?,
        }
        if operands.args.iter().any(|&arg| self.module[arg].place == Place::Global) {
            return Err(invalid!(inst.span(), "a constant cannot be made from a variable"));
        }
        let value = self.define_constant(inst, id, op, ty, &operands)?;
        self.define(id, Id::Value(value))
    }

    fn number(&mut self, inst: Instruction, ty: Type, words: &[u32]) -> Result<Value> {
        let TypeData::Scalar(scalar @ (Scalar::Int { .. } | Scalar::Float { .. })) = self.module.types[ty] else {
            return Err(invalid!(inst.span(), "the type of a numeric constant must be an integer or a float"));
        };
        match (words, scalar.bits()) {
            (&[word], ..=32) => Ok(self.module.constant(ty, word.into())),
            (&[low, high], 33..) => Ok(self.module.constant(ty, u64::from(high) << 32 | u64::from(low))),
            (_, bits) => Err(invalid!(inst.span(), "{} words do not make a number of {bits} bits", words.len())),
        }
    }

    fn define_constant(&mut self, inst: Instruction, id: u32, op: Op, ty: Type, operands: &Operands) -> Result<Value> {
        let mut description = self.describe(id)?;
        let built_in = description.take_literal(Decoration::BuiltIn).map(BuiltIn);
        // Tools disagree on when a composite is "Spec"; its parts decide.
        let has_spec_part = operands.args.iter().any(|&arg| self.module[arg].place == Place::Spec);
        let op = match (op, has_spec_part) {
            (Op::SpecConstantComposite, false) => Op::ConstantComposite,
            (Op::ConstantComposite, true) => Op::SpecConstantComposite,
            (Op::ConstantCompositeReplicateEXT, true) => Op::SpecConstantCompositeReplicateEXT,
            _ => op,
        };
        let is_fixed = op == Op::Undef || op.info().is_some_and(|info| info.name().starts_with("Constant"));
        let value = if is_fixed {
            // A constant is the same in every invocation and exact at any precision.
            let is_idle = |kind| {
                matches!(kind, Decoration::RelaxedPrecision | Decoration::NonUniform | Decoration::NoContraction)
            };
            if let Some(left) = description.list.iter().find(|each| !is_idle(each.kind)) {
                return Err(invalid!(inst.span(), "the decoration {} cannot be on a constant", left.kind));
            }
            if op == Op::ConstantNull {
                self.module.null(ty)
            } else {
                self.module.intern(op, ty, &operands.args, &operands.literals)
            }
        } else {
            let value = self.module.add(Place::Spec, op, ty, &operands.args, &operands.literals, inst.span());
            self.module[value].name = description.name;
            self.module[value].decorations = self.module.intern_decorations(&description.list);
            self.module.globals.push(value);
            value
        };
        match built_in {
            Some(BuiltIn::WorkgroupSize) => self.workgroup_size = Some(value),
            Some(other) => return Err(invalid!(inst.span(), "the built-in {other} cannot be a constant")),
            None => {}
        }
        Ok(value)
    }

    pub fn global_variable(&mut self, inst: Instruction) -> Result<()> {
        let variable = self.variable(inst, Place::Global)?;
        self.module.globals.push(variable);
        Ok(())
    }

    pub fn variable(&mut self, inst: Instruction, place: Place) -> Result<Value> {
        let ([ty, id, space], rest) = inst.split()?;
        let (ty, space) = (self.value_type(ty)?, StorageClass(space));
        if self.module.types.as_pointer(ty).is_some_and(|pointer| !self.can_be_declared_in(pointer.space, space)) {
            return Err(invalid!(inst.span(), "the variable is in {space} memory, but its type points elsewhere"));
        }
        let variable = if inst.op == Op::Variable && rest.is_empty() && self.module.types.as_pointer(ty).is_some() {
            self.module.add(place, Op::Variable, ty, &[], &[], inst.span())
        } else {
            let mut operands = Operands::default();
            self.decode(inst, inst.op.info().map_or(&[], |info| info.operands()), &inst.operands[2..], &mut operands)?;
            // The pointer type has the storage class.
            let literals = if inst.op == Op::Variable { &[] } else { &operands.literals[..] };
            self.module.add(place, inst.op, ty, &operands.args, literals, inst.span())
        };
        self.define_value(id, variable)?;
        Ok(variable)
    }
}

fn can_be_specialised(op: Op) -> bool {
    matches!(op.class(), Class::Arithmetic | Class::Composite)
        || matches!(op, Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV)
}
