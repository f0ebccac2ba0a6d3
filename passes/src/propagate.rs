//! Folds constants through instructions, joins and branches, in one forward walk.

use spivot_ir::spirv::{Decoration, ExecutionMode};
use spivot_ir::{
    Builder, Construct, ConstructKind, Decorations, Join, Label, Module, Op, Region, Scalar, SecondaryMap, Span,
    Statement, Substitution, Terminator, Type, Value,
};

use crate::fold;

/// How far back an extraction looks through insertions.
const MAX_INSERTIONS_PASSED: usize = 16;
/// An insertion into a constant makes a new one, so a larger constant is left alone.
const MAX_INSERTED_LEAVES: u32 = 16;

/// Decorations that allow the result that `fold` gives.
const HARMLESS: [Decoration; 6] = [
    Decoration::RelaxedPrecision,
    Decoration::NoContraction,
    Decoration::NoSignedWrap,
    Decoration::NoUnsignedWrap,
    Decoration::NonUniform,
    Decoration::FPFastMathMode,
];

/// What becomes unused is left to `remove_dead_code`. A loop's parameters are never taken for constant.
pub fn propagate_constants(module: &mut Module) {
    let other_arithmetic = [ExecutionMode::RoundingModeRTZ, ExecutionMode::DenormFlushToZero];
    let folds_floats =
        !module.entry_points.iter().any(|entry| other_arithmetic.iter().any(|&mode| entry.has_mode(mode)));
    let mut walk = Walk { folds_floats, ..Walk::default() };
    module.for_each_body(|module, _, body| {
        count_exits(body, |target| walk.exit_counts[target] += 1);
        walk.region(&mut Builder::new(module, Span::NONE), body, false);
    });
}

fn count_exits(region: &Region, mut count: impl FnMut(Label)) {
    region.for_each_region(&mut |region| region.end.target().into_iter().for_each(&mut count));
}

#[derive(Default)]
struct Walk {
    folds_floats: bool,
    replaced: Substitution,
    /// Never less than the true number.
    exit_counts: SecondaryMap<Label, u32>,
    /// For each parameter of a join, the argument that all ways in so far agree on.
    agreed: SecondaryMap<Label, Option<Vec<Option<Value>>>>,
    clock: u32,
    defined_at: SecondaryMap<Value, u32>,
}

impl Walk {
    fn region(&mut self, builder: &mut Builder, region: &mut Region, is_continuing: bool) {
        let start = builder.statements.len();
        let end = self.append(builder, std::mem::take(region), is_continuing);
        if let Terminator::Exit { target, args } = &end {
            self.note_arguments(*target, args);
        }
        *region = Region { statements: builder.statements.split_off(start), end };
    }

    /// Emits what is left of a region's statements, and returns how it ends.
    fn append(&mut self, builder: &mut Builder, region: Region, is_continuing: bool) -> Terminator {
        for statement in region.statements {
            let mut construct = match statement {
                Statement::Inst(inst) => {
                    self.instruction(builder, inst);
                    continue;
                }
                Statement::Construct(construct) => construct,
            };
            self.replaced.apply(construct.operands_mut());
            // A continuing region must keep its one back edge, and the `If` that leaves the loop.
            if !is_continuing && let Some(taken) = self.only_path(builder, &mut construct) {
                match self.append(builder, taken, false) {
                    Terminator::Exit { target, args } if target == construct.merge.label => {
                        self.bind(&construct.merge, &args)
                    }
                    end => return end,
                }
            } else {
                self.construct(builder, &mut construct);
                if !does_nothing(&construct) {
                    builder.statements.push(Statement::Construct(construct));
                }
            }
        }
        let mut end = region.end;
        self.replaced.apply(end.operands_mut());
        end
    }

    /// Makes a construct that a constant decides a `Block`, and takes the body out if nothing leaves that early.
    #[inline(never)]
    fn only_path(&mut self, module: &Module, construct: &mut Construct) -> Option<Region> {
        let taken = match &mut construct.kind {
            ConstructKind::If { condition, then, otherwise } => {
                if module.constant_bits(*condition)? != 0 {
                    then
                } else {
                    otherwise
                }
            }
            ConstructKind::Switch { selector, cases } => {
                let selector = module.constant_bits(*selector)?;
                let by_value = cases.iter().position(|case| case.values.contains(&selector));
                let chosen = by_value.or_else(|| cases.iter().position(|case| case.is_default))?;
                if cases.get(chosen + 1).is_some_and(|following| self.exit_counts[following.start.label] > 0) {
                    return None;
                }
                self.bind(&cases[chosen].start, &cases[chosen].initial);
                &mut cases[chosen].body
            }
            ConstructKind::Block(body) => body,
            ConstructKind::Loop(_) => return None,
        };
        let (taken, merge) = (std::mem::take(taken), construct.merge.label);
        construct.regions().for_each(|dead| count_exits(dead, |target| self.exit_counts[target] -= 1));
        if self.exit_counts[merge] == u32::from(taken.end.target() == Some(merge)) {
            return Some(taken);
        }
        construct.kind = ConstructKind::Block(taken);
        None
    }

    fn bind(&mut self, join: &Join, args: &[Value]) {
        join.params.iter().zip(args).for_each(|(&param, &arg)| self.replaced.insert(param, arg));
    }

    fn construct(&mut self, builder: &mut Builder, construct: &mut Construct) {
        let entered = self.clock;
        match &mut construct.kind {
            ConstructKind::Loop(cycle) => {
                cycle.head.params.iter().for_each(|&param| self.define(param));
                let in_loop = self.clock;
                self.region(builder, &mut cycle.body, false);
                self.arrive(&cycle.next, in_loop);
                self.region(builder, &mut cycle.continuing, true);
            }
            ConstructKind::Switch { cases, .. } => {
                for case in cases {
                    self.note_arguments(case.start.label, &case.initial);
                    self.arrive(&case.start, entered);
                    self.region(builder, &mut case.body, false);
                }
            }
            _ => construct.regions_mut().for_each(|region| self.region(builder, region, false)),
        }
        self.arrive(&construct.merge, entered);
    }

    fn define(&mut self, value: Value) {
        self.clock += 1;
        self.defined_at[value] = self.clock;
    }

    fn note_arguments(&mut self, target: Label, args: &[Value]) {
        let agreed = self.agreed[target].get_or_insert_with(|| args.iter().copied().map(Some).collect());
        agreed.iter_mut().zip(args).for_each(|(agreed, &arg)| *agreed = agreed.filter(|&earlier| earlier == arg));
    }

    /// Replaces each parameter that can only be one value, if that was defined by `scope` and so is usable here.
    fn arrive(&mut self, join: &Join, scope: u32) {
        let agreed = self.agreed[join.label].take().unwrap_or_default();
        for (index, &param) in join.params.iter().enumerate() {
            match agreed.get(index) {
                Some(&Some(only)) if self.defined_at[only] <= scope => self.replaced.insert(param, only),
                _ => self.define(param),
            }
        }
    }

    #[inline(never)]
    fn instruction(&mut self, builder: &mut Builder, inst: Value) {
        self.replaced.apply(builder.args_mut(inst));
        match self.constant(builder, inst).or_else(|| operand_for(builder, inst)) {
            Some(value) => self.replaced.insert(inst, value),
            None => {
                hide_stray_indices(builder, inst);
                self.define(builder.push(inst));
            }
        }
    }

    fn constant(&self, module: &mut Module, inst: Value) -> Option<Value> {
        let (node, args) = (module[inst], module.copy_args(inst));
        let scalar = |value: Value| module.types.scalar_of(module[value].ty);
        let is_narrow = |value: Value| scalar(value).is_some_and(|scalar| scalar != Scalar::Bool && scalar.bits() < 32);
        // A constant of a narrow type needs a capability that converting to that type for storage does not.
        let is_allowed = (!is_narrow(inst) || args.iter().any(|&arg| is_narrow(arg)))
            && (self.folds_floats
                || !args.iter().chain([&inst]).any(|&each| scalar(each).is_some_and(Scalar::is_float)))
            && (node.op != Op::CompositeInsert || module.types.leaves(node.ty) <= MAX_INSERTED_LEAVES)
            && module.annotations(node.decorations).iter().all(|annotation| HARMLESS.contains(&annotation.kind));
        is_allowed.then(|| fold(module, node.op, node.ty, &args, &module.copy_literals(inst)))?
    }
}

/// An index out of range is an error if it is constant, but otherwise matters only if it runs. So it goes through a
/// variable.
fn hide_stray_indices(builder: &mut Builder, inst: Value) {
    let (mut ty, first) = match (builder[inst].op, builder.args(inst)) {
        (Op::AccessChain | Op::InBoundsAccessChain, &[base, ..]) => (builder.pointee(base), 1),
        (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, &[base, ..]) => (builder.pointee(base), 2),
        (Op::VectorExtractDynamic, &[vector, _]) => (builder[vector].ty, 1),
        (Op::VectorInsertDynamic, &[vector, _, _]) => (builder[vector].ty, 2),
        _ => return,
    };
    for position in first..builder.args(inst).len() {
        let index = builder.args(inst)[position];
        let known = builder.constant_signed(index).unwrap_or(0);
        if known < 0 || builder.types.part_count(ty).is_some_and(|count| known >= count.into()) {
            builder.span = builder[inst].span;
            let variable = builder.variable(builder[index].ty, Some(index));
            builder.args_mut(inst)[position] = builder.load(variable);
        }
        ty = builder.types.part(ty, known as u32).unwrap_or(Type::VOID);
    }
}

fn does_nothing(construct: &Construct) -> bool {
    let merge = &construct.merge;
    merge.params.is_empty() && construct.regions().all(|region| region.bare_exit() == Some(merge.label))
}

/// An existing value that the instruction only hands on.
fn operand_for(module: &Module, inst: Value) -> Option<Value> {
    let is_non_uniform = module.has(module[inst].decorations, Decoration::NonUniform);
    let found = match (module[inst].op, module.args(inst), module.literals(inst)) {
        (Op::CopyObject, &[value], _) if module[inst].decorations == Decorations::NONE => value,
        (Op::Select, &[condition, yes, no], _) => {
            if module.constant_bits(condition)? != 0 {
                yes
            } else {
                no
            }
        }
        (Op::CompositeExtract, &[whole], path) => known_part(module, whole, path)?,
        _ => return None,
    };
    (module[found].ty == module[inst].ty && !is_non_uniform).then_some(found)
}

fn known_part(module: &Module, mut whole: Value, path: &[u32]) -> Option<Value> {
    for _ in 0..MAX_INSERTIONS_PASSED {
        match (module[whole].op, module.args(whole), module.literals(whole)) {
            (Op::CompositeInsert, &[part, _], at) if at == path => return Some(part),
            (Op::CompositeInsert, &[_, older], at) if at.iter().zip(path).any(|(a, b)| a != b) => whole = older,
            (Op::CompositeConstruct, parts, _)
                if module.types.part_count(module[whole].ty)? as usize == parts.len() =>
            {
                return if let &[index] = path { parts.get(index as usize).copied() } else { None };
            }
            _ => return None,
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[track_caller]
    fn check(before: &str, after: &str) {
        let function = |body| format!("fn @f(%a: bool, %n: u32, %out: ptr<Function, u32>) {{ {body}\nreturn }}");
        let pass = |module: &mut Module| {
            propagate_constants(module);
            crate::remove_dead_code(module);
        };
        testing::check(pass, &function(before), &function(after));
    }

    #[test]
    fn constants_decide_branches_and_pass_through_joins() {
        check(
            "%0: bool = ULessThan 1u32, 2u32
            (%x: u32) = if %0 ^0 { exit ^0(3u32) } else { exit ^0(%n) }
            (%y: u32) = switch %x ^1 { case 3 ^2 { exit ^1(4u32) }
              case default ^3 { exit ^1(%n) } }
            %1: u32 = IMul %x, %y; Store %out, %1",
            "Store %out, 12u32",
        );
    }

    #[test]
    fn what_follows_a_certain_return_goes() {
        check("if true ^0 { return }; Store %out, %n", "");
    }

    #[test]
    fn an_extraction_looks_through_insertions() {
        check(
            "%0: vec2<u32> = CompositeConstruct %n, 1u32
            %1: vec2<u32> = CompositeInsert 2u32, %0, 1
            %2: u32 = CompositeExtract %1, 0; Store %out, %2",
            "Store %out, %n",
        );
    }

    #[test]
    fn an_index_out_of_range_does_not_become_a_constant() {
        let (array, store) = ("%v: ptr<Function, array<u32, 2>> = Variable", "Store %p, %n");
        check(
            &format!("{array}; %i: i32 = SNegate 1i32; %p: ptr<Function, u32> = AccessChain %v, %i; {store}"),
            &format!(
                "{array}; %0: ptr<Function, i32> = Variable -1i32; %1: i32 = Load %0
                %p: ptr<Function, u32> = AccessChain %v, %1; {store}"
            ),
        );
    }

    #[test]
    fn a_conversion_that_says_how_to_round_stays() {
        let body = "%0: f32 = ConvertUToF 16777219u32 [FPRoundingMode RTZ]; %1: u32 = Bitcast %0; Store %out, %1";
        check(body, body);
    }
}
