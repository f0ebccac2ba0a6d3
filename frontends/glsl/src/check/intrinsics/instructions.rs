//! `spirv_instruction`: functions whose calls are single instructions.

use spivot_ir::spirv::{ExtendedSet, Yields};
use spivot_ir::{Op, Span, Value};

use super::Requirements;
use super::operands::{Given, split};
use crate::check::functions::{Direction, Parameter};
use crate::check::qualifiers::Flags;
use crate::check::{Checked, Checker, Operand, ensure, fail};
use crate::syntax::Intrinsic;
use crate::ty::Ty;

#[derive(Clone, Debug)]
pub struct Instruction {
    op: Op,
    /// The name of the set and the number in it, for an `ExtInst`.
    extended: Option<(String, u32)>,
    /// They are declared only if it is called, since a header may have many that the device lacks.
    requirements: Requirements,
}

impl Checker<'_> {
    /// The `id`, and the `set` unless it is the core one.
    pub(super) fn opcode(&mut self, syntax: &Intrinsic) -> Checked<(u32, Option<String>)> {
        let Some(id) = syntax.id else { return fail!(self, syntax.span, "this needs `id = ...`") };
        let set = syntax.set.map(|set| self.literal_string(set)).transpose()?;
        Ok((self.literal_number(id)?, set.filter(|set| !set.is_empty())))
    }

    pub(super) fn core_op(&mut self, number: u32, span: Span) -> Checked<Op> {
        let op = u16::try_from(number).ok().map(Op).filter(|op| op.is_core() && op.info().is_some());
        self.known(op, "opcode", number, span)
    }

    pub(super) fn instruction_qualifier(
        &mut self,
        syntax: &Intrinsic,
        requirements: Requirements,
    ) -> Checked<Instruction> {
        let span = syntax.span;
        ensure!(self, syntax.operands.is_empty(), span, "an instruction's operands are the function's parameters");
        let (op, extended) = match self.opcode(syntax)? {
            (number, Some(set)) if set == ExtendedSet::GLSL => {
                (self.known(Op::from_glsl(number), "GLSL.std.450 instruction", number, span)?, None)
            }
            (number, Some(set)) => (Op::ExtInst, Some((set, number))),
            (number, None) => (self.core_op(number, span)?, None),
        };
        let is_structural = matches!(op, Op::Variable | Op::UntypedVariableKHR | Op::FunctionCall | Op::ExtInst);
        if extended.is_none() && (is_structural || !op.is_statement()) {
            return Err(
                self.unsupported(span, format_args!("{op} is part of a module's structure, and cannot be called"))
            );
        }
        Ok(Instruction { op, extended, requirements })
    }

    /// The result of a call of the function at `index`.
    pub fn call_instruction(
        &mut self,
        instruction: &Instruction,
        index: usize,
        args: &[Operand],
        span: Span,
    ) -> Checked<Value> {
        let mut given = Vec::with_capacity(args.len());
        for (position, arg) in args.iter().enumerate() {
            given.push(self.instruction_operand(arg, self.functions.list[index].parameters[position], span)?);
        }
        let (op, result) = (instruction.op, self.functions.list[index].result);
        let (mut ids, mut literals) = split(&given);
        match (&instruction.extended, op.info()) {
            (Some((set, number)), _) => {
                match ExtendedSet::named(set).and_then(|set| set.by_number(*number)) {
                    Some(row) => self.check_operands(row.operands(), &given, row.name(), span)?,
                    None if literals.is_empty() => {}
                    None => return Err(self.unsupported(span, "an instruction of an unknown set can only take ids")),
                }
                ids.insert(0, self.b.text(set));
                literals.insert(0, *number);
            }
            (None, Some(info)) => {
                self.check_operands(info.operands(), &given, op, span)?;
                ensure!(self, (info.yields == Yields::Typed) != (result == Ty::Void), span, "{op} has another result");
            }
            (None, None) => {}
        }
        self.meet(&instruction.requirements, span)?;
        let ty = self.lower(result);
        self.b.span = span;
        let value = self.b.builder.emit_with(op, ty, &ids, &literals);
        if op.is_abort() {
            self.end_invocation();
        }
        Ok(value)
    }

    fn instruction_operand(&mut self, arg: &Operand, parameter: Parameter, span: Span) -> Checked<Given> {
        if parameter.flags.contains(Flags::BY_REFERENCE) {
            ensure!(self, arg.ty == parameter.ty, arg.span, "an argument that is passed by reference cannot convert");
            // Nothing tells whether the instruction writes to it.
            if arg.place().is_some_and(|place| place.constant_as.is_none())
                && let Some(id) = arg.place().and_then(|place| place.variable)
            {
                self.variables[id].is_written = true;
            }
            return self.pointer(arg, "an argument that is passed by reference").map(Given::Id);
        }
        let is_input = parameter.direction == Direction::In;
        ensure!(self, is_input, span, "an instruction can only write to a parameter that is `spirv_by_reference`");
        let value = self.implicit(arg, parameter.ty, "an argument")?;
        if parameter.flags.contains(Flags::LITERAL) {
            self.literal(&arg.with_value(parameter.ty, value))
        } else {
            Ok(Given::Id(value))
        }
    }
}
