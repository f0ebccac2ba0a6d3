//! Moves each local variable to where a person would declare it: as late and as deep as its uses allow, and
//! initialised by its first store.

use spivot_ir::{ConstructKind, EntityRef, Loop, Module, Op, Region, Statement, Type, Value};

use crate::VariableUses;

/// Returns how the local variables are used, which it changes only in their numbers of stores.
pub fn sink_declarations(module: &mut Module) -> VariableUses {
    let Some(uses) = VariableUses::of_locals(module) else { return VariableUses::default() };
    let mut sinker =
        Sinker { sites: vec![Site::default(); module.value_count()], open: Vec::new(), arriving: Vec::new(), time: 0 };
    module.for_each_body(|module, _, body| {
        sinker.survey(module, &uses, body, false);
        sinker.place(module, body, 0);
    });
    uses
}

/// Where a variable goes. Depths count regions from the function's body.
#[derive(Clone, Copy, Default)]
struct Site {
    state: State,
    /// The region that holds all uses so far.
    depth: u16,
    /// The deepest region that it can be in without losing its value between iterations of a loop.
    depth_outside_loops: u16,
    /// The region of its first use, if that use sets all of it.
    depth_of_initialiser: Option<u16>,
    first_use: u32,
    /// Of an instruction: it is a variable that moves, or the first use of one.
    is_involved: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Stays,
    Unused,
    Used,
}

struct OpenRegion {
    start: u32,
    is_in_loop: bool,
}

struct Sinker {
    sites: Vec<Site>,
    open: Vec<OpenRegion>,
    /// For each depth, the variables that go before the construct that is being walked there.
    arriving: Vec<Vec<Value>>,
    time: u32,
}

impl Site {
    fn final_depth(self) -> usize {
        let is_set_afresh = self.depth_of_initialiser == Some(self.depth);
        usize::from(if is_set_afresh { self.depth } else { self.depth.min(self.depth_outside_loops) })
    }
}

fn is_whole_store(module: &Module, inst: Value, variable: Value) -> bool {
    module[inst].op == Op::Store && module.args(inst)[0] == variable && module.literals(inst).is_empty()
}

/// Of the variables that are declared just before a loop, the integer that it steps goes last, to become part of a `for`.
fn declare_counter_last(module: &Module, before: &mut [Statement], cycle: &Loop) {
    let declares = |statement: &Statement| statement.as_inst().is_some_and(|inst| module[inst].op == Op::Variable);
    let first = before.iter().rposition(|statement| !declares(statement)).map_or(0, |other| other + 1);
    let stores =
        cycle.continuing.statements.iter().filter_map(Statement::as_inst).filter(|&inst| module[inst].op == Op::Store);
    let counter = stores
        .map(|store| module.args(store)[0])
        .find(|&target| matches!(module.pointee(target), Type::I32 | Type::U32));
    if let Some(position) = before[first..].iter().position(|statement| statement.as_inst() == counter) {
        before[first + position..].rotate_left(1);
    }
}

impl Sinker {
    fn survey(&mut self, module: &Module, uses: &VariableUses, region: &Region, is_in_loop: bool) {
        self.time += 1;
        self.open.push(OpenRegion { start: self.time, is_in_loop });
        for statement in &region.statements {
            match statement {
                Statement::Inst(inst) => self.survey_inst(module, uses, *inst),
                Statement::Construct(construct) => {
                    let is_loop = matches!(construct.kind, ConstructKind::Loop(_));
                    construct.regions().for_each(|inner| self.survey(module, uses, inner, is_loop));
                }
            }
        }
        self.open.pop();
    }

    fn survey_inst(&mut self, module: &Module, uses: &VariableUses, inst: Value) {
        let may_move = |arg: Value| self.sites[arg.index()].state != State::Stays;
        if !((module[inst].op == Op::Variable) | module.any_arg(inst, may_move)) {
            return;
        }
        let here = self.open.len() as u16 - 1;
        if module[inst].op == Op::Variable && module.args(inst).is_empty() && !uses[inst].escapes {
            self.sites[inst.index()] = Site { state: State::Unused, depth: here, is_involved: true, ..Site::default() };
        }
        for &arg in module.args(inst) {
            let site = &mut self.sites[arg.index()];
            match site.state {
                State::Stays => {}
                State::Unused => {
                    let first_loop =
                        self.open[usize::from(site.depth) + 1..].iter().position(|region| region.is_in_loop);
                    let depth_outside_loops = first_loop.map_or(here, |below| site.depth + below as u16);
                    let depth_of_initialiser = is_whole_store(module, inst, arg).then_some(here);
                    *site = Site {
                        state: State::Used,
                        depth: here,
                        depth_outside_loops,
                        depth_of_initialiser,
                        first_use: self.time,
                        is_involved: true,
                    };
                    self.sites[inst.index()].is_involved = true;
                }
                State::Used => {
                    site.depth = site.depth.min(here);
                    while self.open[usize::from(site.depth)].start > site.first_use {
                        site.depth -= 1;
                    }
                }
            }
        }
    }

    fn place(&mut self, module: &mut Module, region: &mut Region, depth: usize) {
        let is_involved =
            |statement: &Statement| statement.as_inst().is_none_or(|inst| self.sites[inst.index()].is_involved);
        if !region.statements.iter().any(is_involved) {
            return;
        }
        self.arriving.resize_with(self.arriving.len().max(depth + 1), Vec::new);
        // A variable arrives once, so few regions need more room than they had.
        let room = Vec::with_capacity(region.statements.len() + 4);
        for mut statement in std::mem::replace(&mut region.statements, room) {
            if let Statement::Inst(inst) = statement
                && !self.sites[inst.index()].is_involved
            {
                Statement::push_inst(&mut region.statements, inst);
                continue;
            }
            let is_kept = match &mut statement {
                Statement::Inst(inst) => self.place_inst(module, *inst, depth),
                Statement::Construct(construct) => {
                    construct.regions_mut().for_each(|inner| self.place(module, inner, depth + 1));
                    true
                }
            };
            if !self.arriving[depth].is_empty() {
                region.statements.extend(self.arriving[depth].drain(..).map(Statement::Inst));
            }
            if let Some(ConstructKind::Loop(cycle)) = statement.as_construct().map(|construct| &construct.kind) {
                declare_counter_last(module, &mut region.statements, cycle);
            }
            if is_kept {
                region.statements.push(statement);
            }
        }
    }

    /// Sends the variables that this is the first use of to their places. Returns whether the instruction stays.
    fn place_inst(&mut self, module: &mut Module, inst: Value, depth: usize) -> bool {
        let mut is_kept = self.sites[inst.index()].state == State::Stays;
        for position in 0..module.args(inst).len() {
            let variable = module.args(inst)[position];
            let site = self.sites[variable.index()];
            if site.state == State::Used {
                self.sites[variable.index()].state = State::Stays;
                self.arriving[site.final_depth()].push(variable);
                if site.final_depth() == depth && is_whole_store(module, inst, variable) {
                    module.set_args(variable, &[module.args(inst)[1]]);
                    module[variable].span = module[inst].span;
                    is_kept = false;
                }
            }
        }
        is_kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[track_caller]
    fn check(before: &str, after: &str) {
        let function = |body| format!("fn @f(%a: bool, %n: u32, %out: ptr<Function, u32>) {{ {body}\nreturn }}");
        testing::check(|module| _ = sink_declarations(module), &function(before), &function(after));
    }

    #[test]
    fn the_first_store_becomes_the_initialiser_in_the_innermost_region() {
        check(
            "%v: ptr<Function, u32> = Variable
            if %a ^0 { Store %v, %n; %0: u32 = Load %v; exit ^0 }",
            "if %a ^0 { %v: ptr<Function, u32> = Variable %n; %0: u32 = Load %v; exit ^0 }",
        );
    }

    #[test]
    fn a_variable_of_two_arms_goes_just_before_them() {
        check(
            "%v: ptr<Function, u32> = Variable
            Store %out, %n
            if %a ^0 { Store %v, %n; exit ^0 } else { %0: u32 = Load %v; exit ^0 }",
            "Store %out, %n
            %v: ptr<Function, u32> = Variable
            if %a ^0 { Store %v, %n; exit ^0 } else { %0: u32 = Load %v; exit ^0 }",
        );
    }

    #[test]
    fn a_variable_that_carries_a_value_between_iterations_stays_outside_the_loop() {
        let body = "%v: ptr<Function, u32> = Variable
            loop ^0 head ^1 {
              if %a ^2 { Store %v, %n; exit ^2 }
              %0: u32 = Load %v
              exit ^3
            } next ^3 { exit ^1 }";
        check(body, body);
    }

    #[test]
    fn a_variable_that_each_iteration_sets_moves_into_the_loop() {
        check(
            "%v: ptr<Function, u32> = Variable
            loop ^0 head ^1 { Store %v, %n; %0: u32 = Load %v; exit ^2 } next ^2 { exit ^1 }",
            "loop ^0 head ^1 {
              %v: ptr<Function, u32> = Variable %n; %0: u32 = Load %v; exit ^2
            } next ^2 { exit ^1 }",
        );
    }

    #[test]
    fn an_unused_variable_goes() {
        check("%v: ptr<Function, u32> = Variable", "");
    }
}
