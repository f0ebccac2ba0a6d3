//! Removes instructions and join parameters whose results nothing needs.

use spivot_ir::{
    Construct, ConstructKind, Effects, EntityRef, Label, Module, Op, Place, Region, SecondaryMap, Statement,
    Terminator, Value,
};

/// Calls and stores always stay.
pub fn remove_dead_code(module: &mut Module) {
    let mut liveness = Liveness { live: vec![false; module.value_count()], ..Liveness::default() };
    module.for_each_body(|module, _, body| {
        liveness.unproven = 0;
        liveness.mark(module, body);
        liveness.follow_back_edges(module);
        if liveness.unproven > 0 {
            liveness.sweep(body);
        }
    });
}

#[derive(Default)]
struct Liveness {
    /// By value.
    live: Vec<bool>,
    /// How many of this function's instructions and parameters of joins are not yet known to be live.
    unproven: usize,
    params: SecondaryMap<Label, Vec<Value>>,
    /// Each parameter that was not known to be live when an argument was passed to it, with that argument.
    waiting: Vec<(Value, Value)>,
}

impl Liveness {
    /// Goes backwards, so that it has seen all uses of a value when it gets there, but for those over a back edge.
    fn mark(&mut self, module: &Module, region: &Region) {
        match &region.end {
            Terminator::Exit { target, args } => self.pass(*target, args),
            other => other.operands().iter().for_each(|operand| self.live[operand.index()] = true),
        }
        for statement in region.statements.iter().rev() {
            match statement {
                Statement::Inst(inst) => {
                    let is_live = self.live[inst.index()] | module.effects(*inst).contains(Effects::WRITES);
                    self.live[inst.index()] = is_live;
                    self.unproven += usize::from(!is_live);
                    module.for_each_arg_loosely(*inst, |arg| self.live[arg.index()] |= is_live);
                }
                Statement::Construct(construct) => self.mark_construct(module, construct),
            }
        }
    }

    fn mark_construct(&mut self, module: &Module, construct: &Construct) {
        let with_params = || construct.joins().filter(|join| !join.params.is_empty());
        with_params().for_each(|join| self.params[join.label].clone_from(&join.params));
        construct.regions().rev().for_each(|inner| self.mark(module, inner));
        match &construct.kind {
            ConstructKind::If { condition, .. } => self.live[condition.index()] = true,
            ConstructKind::Loop(cycle) => self.pass(cycle.head.label, &cycle.initial),
            ConstructKind::Switch { selector, cases } => {
                self.live[selector.index()] = true;
                cases.iter().for_each(|case| self.pass(case.start.label, &case.initial));
            }
            ConstructKind::Block(_) => {}
        }
        self.unproven += with_params().flat_map(|join| &join.params).filter(|param| !self.live[param.index()]).count();
    }

    fn pass(&mut self, target: Label, args: &[Value]) {
        for (&arg, &param) in args.iter().zip(&self.params[target]) {
            if self.live[param.index()] {
                self.live[arg.index()] = true;
            } else {
                self.waiting.push((param, arg));
            }
        }
    }

    /// Marks what only the next iteration of a loop needs.
    fn follow_back_edges(&mut self, module: &Module) {
        if self.waiting.is_empty() {
            return;
        }
        self.waiting.sort_unstable();
        let mut unvisited =
            Vec::from_iter(self.waiting.iter().filter(|edge| self.live[edge.0.index()]).map(|edge| edge.1));
        while let Some(value) = unvisited.pop() {
            if !std::mem::replace(&mut self.live[value.index()], true) && module[value].place == Place::Local {
                self.unproven -= usize::from(module[value].op != Op::FunctionParameter);
                unvisited.extend(module.args(value));
                if module[value].op == Op::Phi {
                    let later = &self.waiting[self.waiting.partition_point(|edge| edge.0 < value)..];
                    unvisited.extend(later.iter().take_while(|edge| edge.0 == value).map(|edge| edge.1));
                }
            }
        }
        self.waiting.clear();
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
