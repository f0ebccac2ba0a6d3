//! Removes instructions and join parameters whose results nothing needs.

use spivot_ir::{
    Construct, ConstructKind, Effects, EntityRef, Join, Label, Module, Op, Place, Region, SecondaryMap, Statement,
    Terminator, Value,
};

/// Calls and stores always stay.
pub fn remove_dead_code(module: &mut Module) {
    let mut liveness =
        Liveness { live: vec![false; module.value_count()], unvisited: Vec::with_capacity(64), ..Liveness::default() };
    module.for_each_body(|module, _, body| {
        liveness.survey(module, body);
        liveness.propagate(module);
        if liveness.unproven > 0 {
            liveness.sweep(body);
        }
    });
}

#[derive(Default)]
struct Liveness {
    /// By value.
    live: Vec<bool>,
    unvisited: Vec<Value>,
    /// How many of this function's instructions and parameters of joins are not yet known to be live.
    unproven: usize,
    params: SecondaryMap<Label, Vec<Value>>,
    /// For each parameter, the arguments that it can get.
    incoming: SecondaryMap<Value, Vec<Value>>,
}

fn initial_args(construct: &Construct) -> Vec<(&Join, &[Value])> {
    match &construct.kind {
        ConstructKind::Loop(cycle) if !cycle.initial.is_empty() => vec![(&cycle.head, &cycle.initial)],
        ConstructKind::Switch { cases, .. } => cases.iter().map(|case| (&case.start, &case.initial[..])).collect(),
        _ => Vec::new(),
    }
}

impl Liveness {
    fn note_args(&mut self, target: Label, args: &[Value]) {
        for (&arg, &param) in args.iter().zip(&self.params[target]) {
            self.incoming[param].push(arg);
        }
    }

    fn survey(&mut self, module: &Module, body: &Region) {
        self.unproven = 0;
        body.for_each_region(&mut |region| {
            self.unproven += region.statements.len();
            for statement in &region.statements {
                match statement {
                    Statement::Inst(inst) if module.effects(*inst).contains(Effects::WRITES) => {
                        self.unvisited.push(*inst)
                    }
                    Statement::Inst(_) => {}
                    Statement::Construct(construct) => self.survey_construct(construct),
                }
            }
            match &region.end {
                Terminator::Exit { target, args } => self.note_args(*target, args),
                other => self.unvisited.extend(other.operands()),
            }
        });
    }

    fn survey_construct(&mut self, construct: &Construct) {
        self.unproven -= 1;
        for join in construct.joins().filter(|join| !join.params.is_empty()) {
            self.unproven += join.params.len();
            self.params[join.label].clone_from(&join.params);
        }
        for (join, args) in initial_args(construct) {
            self.note_args(join.label, args);
        }
        if let ConstructKind::If { condition: chooser, .. } | ConstructKind::Switch { selector: chooser, .. } =
            construct.kind
        {
            self.unvisited.push(chooser);
        }
    }

    fn propagate(&mut self, module: &Module) {
        while let Some(value) = self.unvisited.pop() {
            if !std::mem::replace(&mut self.live[value.index()], true) && module[value].place == Place::Local {
                self.unproven -= usize::from(module[value].op != Op::FunctionParameter);
                let needed = if module[value].op == Op::Phi { &self.incoming[value] } else { module.args(value) };
                for &operand in needed.iter().filter(|operand| !self.live[operand.index()]) {
                    self.unvisited.push(operand);
                }
            }
        }
    }

    fn sweep_args(&self, target: Label, args: &mut Vec<Value>) {
        let mut params = self.params[target].iter();
        args.retain(|_| params.next().is_some_and(|&param| self.live[param.index()]));
    }

    fn sweep(&self, body: &mut Region) {
        body.for_each_region_mut(&mut |region| {
            region.statements.retain(|statement| statement.as_inst().is_none_or(|inst| self.live[inst.index()]));
            for construct in region.constructs_mut() {
                match &mut construct.kind {
                    ConstructKind::Loop(cycle) => self.sweep_args(cycle.head.label, &mut cycle.initial),
                    ConstructKind::Switch { cases, .. } => {
                        cases.iter_mut().for_each(|case| self.sweep_args(case.start.label, &mut case.initial));
                    }
                    _ => {}
                }
                construct.joins_mut().for_each(|join| join.params.retain(|&param| self.live[param.index()]));
            }
            if let Terminator::Exit { target, args } = &mut region.end {
                self.sweep_args(*target, args);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[track_caller]
    fn check(before: &str, after: &str) {
        let function = |body| {
            format!(
                "fn @g() -> u32 {{ return 1u32 }}
                fn @f(%a: bool, %n: u32, %out: ptr<Function, u32>) {{ {body}\nreturn }}"
            )
        };
        testing::check(remove_dead_code, &function(before), &function(after));
    }

    #[test]
    fn an_unused_chain_goes_and_calls_and_stores_stay() {
        check(
            "%0: u32 = Load %out
            %1: u32 = FunctionCall @g
            %2: u32 = IAdd %0, %1
            Store %out, %n",
            "%1: u32 = FunctionCall @g
            Store %out, %n",
        );
    }

    #[test]
    fn an_unused_result_takes_its_arguments_with_it() {
        check(
            "%0: u32 = Not %n
            (%x: u32, %y: u32) = if %a ^0 { exit ^0(%0, 1u32) } else { exit ^0(%n, 2u32) }
            Store %out, %y",
            "(%y: u32) = if %a ^0 { exit ^0(1u32) } else { exit ^0(2u32) }
            Store %out, %y",
        );
    }

    #[test]
    fn a_loop_parameter_that_only_feeds_itself_goes() {
        check(
            "loop ^0 head ^1(%i: u32 = %n) { if %a ^2 { exit ^0 }; exit ^3 } next ^3 {
              %0: u32 = IAdd %i, 1u32
              exit ^1(%0)
            }",
            "loop ^0 head ^1 { if %a ^2 { exit ^0 }; exit ^3 } next ^3 { exit ^1 }",
        );
    }

    #[test]
    fn a_volatile_load_stays() {
        let body = "%0: u32 = Load %out, Volatile";
        check(body, body);
    }
}
