//! Finds the steps of loop counters that cannot overflow, and decorates them `NoSignedWrap`. They can then be printed
//! as `i++` in a language where signed overflow is undefined.

use spivot_ir::spirv::Decoration;
use spivot_ir::{
    Construct, ConstructKind, Label, Loop, Module, Op, Place, Region, SecondaryMap, Statement, Type, Value,
};

use crate::VariableUses;

pub fn mark_safe_counter_steps(module: &mut Module) {
    if !module.may_use_any(&[Op::IAdd, Op::ISub]) || !module.may_have_constructs() {
        return;
    }
    let mut has_loop = false;
    module.bodies().for_each(|body| {
        body.for_each_region(&mut |region| {
            has_loop |= region.constructs().any(|each| matches!(each.kind, ConstructKind::Loop(_)))
        });
    });
    if !has_loop {
        return;
    }
    let mut finder = Finder {
        module,
        uses: VariableUses::new(module),
        stores_seen: SecondaryMap::new(),
        room: SecondaryMap::new(),
        safe: Vec::new(),
    };
    module.bodies().for_each(|body| finder.statements(&body.statements));
    for step in finder.safe {
        module.decorate(step, Decoration::NoSignedWrap, &[]);
    }
}

struct Finder<'a> {
    module: &'a Module,
    uses: VariableUses,
    stores_seen: SecondaryMap<Value, u32>,
    /// For a counter that has passed its loop's test: how much can be added to it. Negative if it counts down.
    room: SecondaryMap<Value, i64>,
    safe: Vec<Value>,
}

impl Finder<'_> {
    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Inst(inst) => self.inst(*inst),
                Statement::Construct(construct) => match &construct.kind {
                    ConstructKind::Loop(cycle) => self.cycle(cycle, construct.merge.label),
                    _ => construct.regions().for_each(|region| self.statements(&region.statements)),
                },
            }
        }
    }

    fn inst(&mut self, inst: Value) {
        let module = self.module;
        match (module[inst].op, module.args(inst)) {
            (Op::Store, &[variable, ..]) => {
                self.stores_seen[variable] += 1;
                self.room[variable] = 0;
            }
            (Op::Load, &[variable, ..]) if self.room[variable] != 0 => self.room[inst] = self.room[variable],
            (op @ (Op::IAdd | Op::ISub), &[counter, step])
                if module[inst].ty == Type::I32 && module[counter].ty == Type::I32 =>
            {
                let room = self.room[counter];
                let step = module.constant_signed(step).map(|step| if op == Op::IAdd { step } else { -step });
                if step.is_some_and(|step| (room.min(0)..=room.max(0)).contains(&step)) {
                    self.safe.push(inst);
                }
            }
            _ => {}
        }
    }

    fn counter_behind(&self, value: Value) -> Value {
        if self.module[value].op == Op::Load { self.module.args(value)[0] } else { value }
    }

    fn cycle(&mut self, cycle: &Loop, merge: Label) {
        let test = cycle.body.statements.iter().position(|statement| statement.as_construct().is_some());
        let (before, after) = cycle.body.statements.split_at(test.unwrap_or(0));
        let bound = after.first().and_then(Statement::as_construct).and_then(|test| self.bound(test, merge));
        let bound = bound.filter(|&(counter, _)| self.is_steady(counter, before, &cycle.continuing));
        self.statements(before);
        let counter = bound.map(|(counter, room)| {
            let counter = self.counter_behind(counter);
            self.room[counter] = room;
            counter
        });
        self.statements(after);
        self.statements(&cycle.continuing.statements);
        if let Some(counter) = counter {
            self.room[counter] = 0;
        }
    }

    /// The value that the loop's first test compares, and the room that passing the test leaves it.
    fn bound(&self, test: &Construct, merge: Label) -> Option<(Value, i64)> {
        let ConstructKind::If { condition, otherwise, .. } = &test.kind else { return None };
        let &[counter, limit] = self.module.args(*condition) else { return None };
        let known = self.module.constant_signed(limit).filter(|_| self.module[counter].ty == Type::I32);
        let (max, min) = (i64::from(i32::MAX), i64::from(i32::MIN));
        let room = match self.module[*condition].op {
            Op::SLessThan => max - known.unwrap_or(max) + 1,
            Op::SLessThanEqual => max - known?,
            Op::SGreaterThan => min - known.unwrap_or(min) - 1,
            Op::SGreaterThanEqual => min - known?,
            _ => return None,
        };
        (otherwise.bare_exit() == Some(merge)).then_some((counter, room))
    }

    /// Whether the counter keeps the tested value until the loop's continuing region changes it.
    fn is_steady(&self, counter: Value, before_test: &[Statement], continuing: &Region) -> bool {
        let variable = self.counter_behind(counter);
        if variable == counter {
            return self.module[counter].place == Place::Local;
        }
        let is_step = |inst: Value| self.module[inst].op == Op::Store && self.module.args(inst)[0] == variable;
        self.module[variable].op == Op::Variable
            && self.module[variable].place == Place::Local
            && self.uses[variable].is_direct()
            && self.uses[variable].stores == self.stores_seen[variable] + 1
            && before_test.iter().any(|statement| statement.as_inst() == Some(counter))
            && continuing.statements.iter().filter_map(Statement::as_inst).any(is_step)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    /// A loop over `%i`, which starts at `%n`.
    #[track_caller]
    fn check(test: &str, body: &str, step: &str, is_safe: bool) {
        let source = format!(
            "fn @f(%n: i32) {{
              %i: ptr<Function, i32> = Variable %n
              loop ^0 head ^1 {{
                %tested: i32 = Load %i
                %goes_on: bool = {test}
                if %goes_on ^2 {{ exit ^2 }} else {{ exit ^0 }}
                {body}
                exit ^3
              }} next ^3 {{ %old: i32 = Load %i; %new: i32 = {step}; Store %i, %new; exit ^1 }}
              return
            }}"
        );
        let text = spivot_ir::text::print_functions(&testing::run(mark_safe_counter_steps, &source));
        assert_eq!(text.contains("NoSignedWrap"), is_safe, "{text}");
    }

    #[test]
    fn an_unknown_limit_leaves_room_for_one_step_towards_it() {
        check("SLessThan %tested, %n", "", "IAdd %old, 1i32", true);
        check("SGreaterThan %tested, %n", "", "ISub %old, 1i32", true);
        check("SLessThan %tested, %n", "", "IAdd %old, 2i32", false);
        check("SLessThan %tested, %n", "", "ISub %old, 1i32", false);
        check("SLessThanEqual %tested, %n", "", "IAdd %old, 1i32", false);
    }

    #[test]
    fn a_known_limit_leaves_room_up_to_the_largest_integer() {
        check("SLessThanEqual %tested, 2147483640i32", "", "IAdd %old, 7i32", true);
        check("SLessThanEqual %tested, 2147483640i32", "", "IAdd %old, 8i32", false);
        check("SGreaterThanEqual %tested, -2147483647i32", "", "ISub %old, 1i32", true);
        check("SGreaterThanEqual %tested, -2147483647i32", "", "ISub %old, 2i32", false);
    }

    #[test]
    fn an_unsigned_test_proves_nothing() {
        check("ULessThan %tested, %n", "", "IAdd %old, 1i32", false);
    }

    #[test]
    fn a_counter_that_the_body_changes_may_overflow() {
        check("SLessThan %tested, 10i32", "Store %i, %n", "IAdd %old, 1i32", false);
    }
}
