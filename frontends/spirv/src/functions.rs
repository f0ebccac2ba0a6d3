//! Functions: all are declared first, since calls may precede definitions, and then each is read.

use spivot_ir::spirv::{FunctionControl, bits};
use spivot_ir::{Function, FunctionId, Op, Place, Result, invalid, unsupported};

use crate::binary::Instruction;
use crate::blocks::Blocks;
use crate::reader::{Id, Reader};
use crate::regions::read_body;
use crate::scopes::Scopes;

impl Reader<'_> {
    pub fn read_functions(&mut self, mut position: usize) -> Result<()> {
        // This runs ahead of the line numbers, so the last one says nothing about an error here.
        self.declare_functions(position).inspect_err(|_| self.module.origin.lines.clear())?;
        let (mut blocks, mut scopes) = (Blocks::default(), Scopes::default());
        while position < self.words.len() {
            let inst = Instruction::at(self.words, position)?;
            position = inst.end();
            let result = match (inst.op, inst.operands.get(1).map(|&id| self.id(id))) {
                (Op::Function, Some(Id::Function(function))) => {
                    self.read_function(function, &mut position, &mut blocks, &mut scopes)
                }
                (Op::Line | Op::NoLine, _) => self.line(inst),
                (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, _) => self.module_scope_extended(inst),
                _ => Err(invalid!(inst.span(), "this instruction cannot stand between functions")),
            };
            result.map_err(|error| error.or_at(inst.span()))?;
        }
        Ok(())
    }

    fn declare_functions(&mut self, mut position: usize) -> Result<()> {
        while position < self.words.len() {
            let inst = Instruction::at(self.words, position)?;
            if inst.op == Op::Function {
                self.declare_function(inst).map_err(|error| error.or_at(inst.span()))?;
            }
            position = inst.end();
        }
        Ok(())
    }

    fn declare_function(&mut self, inst: Instruction) -> Result<()> {
        let ([result, id, control, signature], _) = inst.split()?;
        if !matches!(self.id(signature), Id::FunctionType) {
            return Err(self.not_a(signature, "a function type"));
        }
        if bits(control).any(|bit| FunctionControl(bit).info().is_none()) {
            return Err(unsupported!(inst.span(), "the function control {control:#x} has an unknown bit"));
        }
        let (name, decorations) = self.name_and_decorations(id)?;
        let plain = Function::new(name, self.value_type(result)?, inst.span());
        let function = self.module.functions.push(Function { control: FunctionControl(control), decorations, ..plain });
        self.define(id, Id::Function(function))
    }

    /// Reads from after `OpFunction` to after `OpFunctionEnd`.
    fn read_function(
        &mut self,
        function: FunctionId,
        position: &mut usize,
        blocks: &mut Blocks,
        scopes: &mut Scopes,
    ) -> Result<()> {
        loop {
            let inst = Instruction::at(self.words, *position)?;
            let result = match inst.op {
                Op::Label => break,
                Op::FunctionParameter => self.parameter(function, inst),
                Op::Line | Op::NoLine => self.line(inst),
                Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.module_scope_extended(inst),
                Op::FunctionEnd => {
                    Err(unsupported!(inst.span(), "a function has no body: the module must be linked first"))
                }
                _ => Err(invalid!(inst.span(), "a function's body must start with OpLabel")),
            };
            result.map_err(|error| error.or_at(inst.span()))?;
            *position = inst.end();
        }
        *position = blocks.scan(self, *position)?;
        let mut body = read_body(self, blocks)?;
        scopes.close(&mut self.module, function, &mut body)?;
        self.module.functions[function].body = body;
        Ok(())
    }

    fn parameter(&mut self, function: FunctionId, inst: Instruction) -> Result<()> {
        let ([ty, id], _) = inst.split()?;
        let param = self.module.add(Place::Local, inst.op, self.value_type(ty)?, &[], &[], inst.span());
        self.module.functions[function].params.push(param);
        self.define_value(id, param)
    }
}
