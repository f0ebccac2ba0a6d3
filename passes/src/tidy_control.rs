//! Rewrites control flow into the forms that source code has: early exits, `&&` and `||`, and loops whose work is
//! in their body.

use spivot_ir::spirv::{Class, StorageClass};
use spivot_ir::{
    Builder, Construct, ConstructKind, Label, Loop, Module, Op, Region, SecondaryMap, Span, Statement, Substitution,
    Terminator, Type, Value,
};

use crate::temporaries::has_fixed_path;

/// How much may be computed needlessly so that an `If` can become `&&` or `||`.
const MAX_SPECULATED: usize = 12;

pub fn tidy_control(module: &mut Module) {
    if !module.may_have_constructs() {
        return;
    }
    let mut tidier = Tidier { exit_counts: module.label_table(), ..Tidier::default() };
    module.for_each_body(|module, _, body| {
        if body.constructs().next().is_some() {
            body.for_each_region(&mut |region| {
                region.end.target().into_iter().for_each(|target| tidier.exit_counts[target] += 1)
            });
            body.for_each_region_mut(&mut |region| tidier.region(module, region));
            if !tidier.replaced.is_empty() {
                tidier.apply_replacements(module, body);
            }
        }
    });
}

#[derive(Default)]
struct Tidier {
    exit_counts: SecondaryMap<Label, u32>,
    /// Parameters of joins that are gone, each with its one argument.
    replaced: Vec<(Value, Value)>,
    substitution: Substitution,
}

impl Tidier {
    fn replace(&mut self, params: Vec<Value>, args: &[Value]) {
        self.replaced.extend(params.into_iter().zip(args.iter().copied()));
    }

    /// An argument may itself have been replaced.
    fn apply_replacements(&mut self, module: &mut Module, body: &mut Region) {
        for &(param, arg) in &self.replaced {
            self.substitution.insert(param, arg);
        }
        for (param, mut arg) in self.replaced.drain(..) {
            while let Some(further) = self.substitution.get(arg) {
                arg = further;
            }
            self.substitution.insert(param, arg);
        }
        self.substitution.apply_to_region(module, body);
    }

    fn region(&mut self, module: &mut Module, region: &mut Region) {
        if region.constructs().next().is_none() {
            return;
        }
        let mut builder = Builder::new(module, Span::NONE);
        builder.statements.reserve(region.statements.len());
        for statement in std::mem::take(&mut region.statements) {
            let mut construct = match statement {
                Statement::Construct(construct) => construct,
                Statement::Inst(inst) => {
                    builder.push(inst);
                    continue;
                }
            };
            builder.span = construct.span;
            if let ConstructKind::Loop(cycle) = &mut construct.kind {
                end_with_continue(cycle);
                self.merge_continuing(builder.module, cycle);
            }
            if self.short_circuit(&mut builder, &mut construct) {
                continue;
            }
            let rest = self.take_remaining_arm(&mut construct);
            let merge = construct.merge.label;
            builder.statements.push(Statement::Construct(construct));
            let Some(rest) = rest else { continue };
            builder.statements.extend(rest.statements);
            if rest.end.target() != Some(merge) {
                region.end = rest.end;
                break;
            }
        }
        region.statements = builder.statements;
    }

    /// If one arm only leaves, the other need not be an arm: this takes it out, to follow the `If`.
    fn take_remaining_arm(&mut self, construct: &mut Construct) -> Option<Region> {
        let ConstructKind::If { then, otherwise, .. } = &mut construct.kind else { return None };
        let merge = construct.merge.label;
        let only_leaves = |arm: &Region| arm.bare_exit().is_some_and(|target| target != merge);
        let rest = if only_leaves(otherwise) { then } else { only_leaves(then).then_some(otherwise)? };
        let reaches_merge = rest.end.target() == Some(merge);
        let is_worthwhile = !rest.statements.is_empty() || !construct.merge.params.is_empty();
        if self.exit_counts[merge] != u32::from(reaches_merge) || !is_worthwhile {
            return None;
        }
        let rest = std::mem::replace(rest, Region::ending(Terminator::exit(merge)));
        self.replace(
            std::mem::take(&mut construct.merge.params),
            if reaches_merge { rest.end.operands() } else { &[] },
        );
        Some(rest)
    }

    /// Moves a continuing region that takes values from the body, and is reached only from its end, to that end.
    fn merge_continuing(&mut self, module: &mut Module, cycle: &mut Loop) {
        let is_reached_once =
            self.exit_counts[cycle.next.label] == 1 && cycle.body.end.target() == Some(cycle.next.label);
        if cycle.next.params.is_empty() || cycle.continuing.statements.is_empty() || !is_reached_once {
            return;
        }
        let params = std::mem::take(&mut cycle.next.params);
        self.replace(params, cycle.body.end.operands());
        cycle.body.statements.append(&mut cycle.continuing.statements);
        cycle.next.params =
            cycle.head.params.iter().map(|&param| module.phi(module[param].ty, module[param].span)).collect();
        let back_edge = Terminator::Exit { target: cycle.head.label, args: cycle.next.params.clone() };
        let args = std::mem::replace(&mut cycle.continuing.end, back_edge).operands().to_vec();
        cycle.body.end = Terminator::Exit { target: cycle.next.label, args };
    }

    /// Turns `if (a) { r = b } else { r = a }` into `r = a && b`, and its twin into `||`, if computing `b` is harmless.
    fn short_circuit(&mut self, builder: &mut Builder, construct: &mut Construct) -> bool {
        let (ConstructKind::If { condition, then, otherwise }, &[result]) =
            (&mut construct.kind, &construct.merge.params[..])
        else {
            return false;
        };
        let merge = Some(construct.merge.label);
        if builder[result].ty != Type::BOOL || then.end.target() != merge || otherwise.bare_exit() != merge {
            return false;
        }
        let (computed, skipped) = (then.end.operands()[0], otherwise.end.operands()[0]);
        let is_negated = builder[*condition].op == Op::LogicalNot && builder.args(*condition)[0] == skipped;
        let op = match builder.constant_bits(skipped) {
            _ if is_negated => Op::LogicalOr,
            Some(0) => Op::LogicalAnd,
            None if skipped == *condition => Op::LogicalAnd,
            _ => return false,
        };
        let is_harmless =
            |statement: &Statement| statement.as_inst().is_some_and(|inst| can_be_speculated(builder, inst));
        if then.statements.len() > MAX_SPECULATED || !then.statements.iter().all(is_harmless) {
            otherwise.end.operands_mut()[0] = builder.bool(is_negated);
            return false;
        }
        builder.statements.append(&mut then.statements);
        builder.redefine(result, op, &[if is_negated { skipped } else { *condition }, computed], &[]);
        builder.push(result);
        true
    }
}

/// Turns a body that ends in `if (c) continue; break;` into one that ends in `if (!c) break;`.
fn end_with_continue(cycle: &mut Loop) {
    let Region { statements, end } = &mut cycle.body;
    let Some(Statement::Construct(last)) = statements.last_mut() else { return };
    let next = Some(cycle.next.label);
    if last.is_bare_branch()
        && end.target().is_some()
        && end.target() != next
        && last.regions().any(|arm| arm.end.target() == next)
    {
        let mut arms = last.regions_mut();
        if let (Some(then), Some(otherwise)) = (arms.next(), arms.next()) {
            std::mem::swap(then, otherwise);
            std::mem::swap(if then.end.target() == next { &mut then.end } else { &mut otherwise.end }, end);
        }
    }
}

fn can_be_speculated(module: &Module, inst: Value) -> bool {
    let is_variable = |pointer: Value| {
        let always_readable = [
            StorageClass::Function,
            StorageClass::Private,
            StorageClass::Input,
            StorageClass::Uniform,
            StorageClass::PushConstant,
        ];
        module[pointer].op == Op::Variable
            && module.space(pointer).is_some_and(|space| always_readable.contains(&space))
    };
    let is_fixed_chain = |chain: Value| {
        module[chain].op.is_access_chain() && is_variable(module.args(chain)[0]) && has_fixed_path(module, chain)
    };
    match module[inst].op {
        Op::Load => {
            module.literals(inst).is_empty()
                && (is_variable(module.args(inst)[0]) || is_fixed_chain(module.args(inst)[0]))
        }
        Op::SDiv | Op::UDiv | Op::SRem | Op::SMod | Op::UMod | Op::VectorExtractDynamic | Op::VectorInsertDynamic => {
            false
        }
        op => {
            is_fixed_chain(inst)
                || op.effects().is_empty() && matches!(op.class(), Class::Arithmetic | Class::Composite | Class::Glsl)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[track_caller]
    fn check(before: &str, after: &str) {
        let function = |body| format!("fn @f(%a: bool, %n: u32, %out: ptr<Function, u32>) {{ {body}\nreturn }}");
        testing::check(tidy_control, &function(before), &function(after));
    }

    #[test]
    fn the_arm_beside_an_exit_follows_the_if() {
        check(
            "block ^0 { if %a ^1 { Store %out, %n; exit ^1 } else { exit ^0 }; exit ^0 }",
            "block ^0 { if %a ^1 { exit ^1 } else { exit ^0 }; Store %out, %n; exit ^0 }",
        );
    }

    #[test]
    fn a_harmless_second_condition_becomes_an_operand() {
        check(
            "(%r: bool) = if %a ^0 { %0: bool = IEqual %n, 1u32; exit ^0(%0) } else { exit ^0(%a) }",
            "%0: bool = IEqual %n, 1u32; %r: bool = LogicalAnd %a, %0",
        );
        check(
            "%0: bool = LogicalNot %a
            (%r: bool) = if %0 ^0 { %1: bool = IEqual %n, 1u32; exit ^0(%1) } else { exit ^0(%a) }",
            "%0: bool = LogicalNot %a; %1: bool = IEqual %n, 1u32; %r: bool = LogicalOr %a, %1",
        );
    }

    #[test]
    fn a_division_or_a_load_through_an_unknown_pointer_stays_guarded() {
        for risk in ["UDiv 1u32, %n", "Load %out"] {
            let body = format!(
                "(%r: bool) = if %a ^0 {{
                  %0: u32 = {risk}; %1: bool = IEqual %0, 1u32; exit ^0(%1)
                }} else {{ exit ^0(false) }}"
            );
            check(&body, &body);
        }
    }

    #[test]
    fn a_continuing_region_that_needs_the_bodys_values_joins_the_body() {
        check(
            "loop ^0 head ^1 { %0: u32 = Load %out; exit ^2(%0) } next ^2(%seen: u32) {
              Store %out, %seen
              exit ^1
            }",
            "loop ^0 head ^1 { %0: u32 = Load %out; Store %out, %0; exit ^2 } next ^2 { exit ^1 }",
        );
    }
}
