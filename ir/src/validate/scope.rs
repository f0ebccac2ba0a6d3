//! Which values and functions can be referred to at the point that the walk has reached.

use super::composites::MatchingTypes;
use super::rules::Inst;
use super::{check_operation, common, constants};
use crate::spirv::Class;
use crate::{EntityRef, EntitySet, FunctionId, Module, Op, Place, Result, Span, Type, Value, invalid};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    Usable,
    /// A `TypeRef`, which is usable but no value.
    Named,
    /// An instruction without a result.
    Void,
    /// A local value whose region has ended.
    Ended,
}

pub struct Scope<'a> {
    pub module: &'a Module,
    /// The functions that have been checked, and so may be called.
    pub functions: EntitySet<FunctionId>,
    pub entry_functions: EntitySet<FunctionId>,
    pub matching_types: MatchingTypes,
    states: Vec<State>,
    /// The values in scope, in the order of their definitions.
    defined: Vec<Value>,
    unchecked_constants: Vec<Value>,
}

impl<'a> Scope<'a> {
    pub fn new(module: &'a Module) -> Scope<'a> {
        let mut entry_functions = EntitySet::new();
        entry_functions.extend(module.entry_points.iter().map(|entry| entry.function));
        Scope {
            module,
            functions: EntitySet::new(),
            entry_functions,
            matching_types: MatchingTypes::default(),
            states: (0..module.value_count()).map(|index| first_state(module, Value::new(index))).collect(),
            defined: Vec::with_capacity(module.value_count()),
            unchecked_constants: Vec::new(),
        }
    }

    /// `add` for a local instruction that plainly needs no more checks. Returns whether it is one.
    #[inline(always)]
    pub fn add_common(&mut self, value: Value) -> bool {
        let module = self.module;
        let is_common = module[value].place == Place::Local
            && self.states[value.index()] == State::Unseen
            && !module.any_arg(value, |arg| self.states.get(arg.index()) != Some(&State::Usable))
            && common::is_valid_instruction(module, value);
        if is_common {
            debug_assert!(check_operation(&Inst::new(module, value, Span::NONE), self).is_ok());
            debug_assert!(expect_plain(module, module[value].ty, Span::NONE).is_ok());
            self.states[value.index()] = if module[value].ty == Type::VOID { State::Void } else { State::Usable };
            self.defined.push(value);
        }
        is_common
    }

    /// `add` for a global variable.
    pub fn add_variable(&mut self, inst: &Inst) -> Result<()> {
        if !common::is_valid_global(self.module, inst.value) {
            return self.add(inst);
        }
        debug_assert!(check_operation(inst, self).is_ok());
        self.define(inst.value, inst.span)
    }

    /// Checks an instruction or a global, and brings it into scope.
    #[inline(always)]
    pub fn add(&mut self, inst: &Inst) -> Result<()> {
        for &arg in inst.args {
            self.refer_to(arg, inst.span)?;
        }
        check_operation(inst, self)?;
        self.define(inst.value, inst.span)
    }

    #[inline(always)]
    pub fn define(&mut self, value: Value, span: Span) -> Result<()> {
        let node = &self.module[value];
        if self.states[value.index()] != State::Unseen {
            return Err(invalid!(span, "{value} is defined twice"));
        }
        expect_plain(self.module, node.ty, span)?;
        // Instructions of non-semantic sets are void, and refer to each other all the same.
        let is_void = node.ty == Type::VOID && !matches!(node.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR);
        self.states[value.index()] = if is_void { State::Void } else { State::Usable };
        self.defined.push(value);
        Ok(())
    }

    /// For `end`.
    pub fn mark(&self) -> usize {
        self.defined.len()
    }

    /// Ends the scope of all that was defined since `mark`.
    pub fn end(&mut self, mark: usize) {
        for value in self.defined.drain(mark..) {
            self.states[value.index()] = State::Ended;
        }
    }

    #[inline]
    pub fn refer_to(&mut self, value: Value, span: Span) -> Result<()> {
        if self.states.get(value.index()) == Some(&State::Usable) { Ok(()) } else { self.refer_to_new(value, span) }
    }

    #[inline(never)]
    fn refer_to_new(&mut self, value: Value, span: Span) -> Result<()> {
        match self.states.get(value.index()) {
            Some(State::Unseen) if self.module[value].place == Place::Constant => self.check_constant(value, span),
            Some(State::Named) => Ok(()),
            Some(State::Void) => Err(invalid!(span, "an operand is an instruction that has no result")),
            _ => Err(invalid!(span, "an operand ({value} in the IR) is not defined on every path that leads here")),
        }
    }

    /// A constant has no place of its own, so it is checked where it is first used.
    fn check_constant(&mut self, first: Value, span: Span) -> Result<()> {
        let module = self.module;
        self.unchecked_constants.push(first);
        while let Some(constant) = self.unchecked_constants.pop() {
            let checked = if module[constant].op == Op::TypeRef { State::Named } else { State::Usable };
            if std::mem::replace(&mut self.states[constant.index()], checked) == checked {
                continue;
            }
            let inst = Inst::new(module, constant, span);
            if inst.op != Op::TypeRef {
                expect_plain(module, inst.ty, span)?;
            }
            let is_constant = matches!(inst.op.class(), Class::Constant | Class::Other);
            inst.require(is_constant, "a constant is made by an operation that computes")?;
            check_operation(&inst, self)?;
            constants::check_operand_places(&inst)?;
            let is_known = module.as_function(constant).is_none_or(|function| self.functions.contains(function));
            inst.require(is_known, "a function is used before it is defined")?;
            self.unchecked_constants.extend(inst.args);
        }
        Ok(())
    }
}

fn first_state(module: &Module, value: Value) -> State {
    if common::is_valid_constant(module, value) { State::Usable } else { State::Unseen }
}

#[inline]
pub fn expect_plain(module: &Module, ty: Type, span: Span) -> Result<()> {
    if module.types.plain(ty) == ty { Ok(()) } else { Err(invalid!(span, "the type of a value has a layout")) }
}

#[cfg(test)]
mod tests {
    use crate::validate::testing::check;

    #[test]
    fn values_stay_in_their_region() {
        check("if %b ^0 { %x: u32 = Not %u; exit ^0 }; Store %shared, `%u~%x`", "is not defined on every path");
        check(
            "loop ^0 head ^1 { %x: u32 = Not %u; exit ^2 } next ^2 { Store %shared, `%u~%x`; exit ^1 }",
            "is not defined",
        );
        check("%x: void = Nop; Native \"f({0})\", 0, `%u~%x`", "has no result");
        check("%x: `array<u32, 2>~array<u32, 2, stride 4>` = Undef", "has a layout");
    }
}
