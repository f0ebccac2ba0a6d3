//! Turns local variables into SSA values.
//!
//! Each join of a construct gets a parameter for each outer variable that is stored to within the construct. Those that
//! turn out to be needless are left to `propagate_constants` and `remove_dead_code`.

use smallvec::SmallVec;
use spivot_ir::spirv::Decoration;
use spivot_ir::{
    Construct, ConstructKind, Contents, Decorations, EntitySet, FunctionId, Join, Label, Module, Op, Place, Region,
    SecondaryMap, Statement, Substitution, Symbol, Terminator, Value,
};

use crate::{VariableUses, has_fixed_path};

/// A store to a part makes a new whole, so a larger variable that is indexed stays in memory.
const MAX_INDEXED_LEAVES: u32 = 16;
/// The parameters and arguments that a function may gain: this many, and as many more for each of its statements.
const BASE_BUDGET: usize = 1 << 14;
const BUDGET_PER_STATEMENT: usize = 32;

/// Promotes each local variable for which `which` holds, if only plain loads and stores use it, through constant
/// indices at most. A function that would grow out of proportion is left as it is.
pub fn promote_variables(module: &mut Module, which: impl Fn(&Module, Value) -> bool) {
    let (promoted, owners) = promotable(module, which);
    if promoted.is_empty() {
        return;
    }
    let mut promoter = Promoter { promoted, ..Promoter::default() };
    module.for_each_body(|module, function, body| {
        if !owners.contains(function) {
            return;
        }
        promoter.budget = BASE_BUDGET;
        body.for_each_region(&mut |region| promoter.budget += BUDGET_PER_STATEMENT * (1 + region.statements.len()));
        promoter.open.clear();
        if promoter.survey(module, body).and_then(|()| promoter.pay_for_exits(body)).is_some() {
            promoter.rename(module, body);
        }
    });
}

/// The variables, and at least the functions that have them.
fn promotable(module: &Module, which: impl Fn(&Module, Value) -> bool) -> (EntitySet<Value>, EntitySet<FunctionId>) {
    let (mut promoted, mut owners, mut uses) = (EntitySet::new(), EntitySet::new(), None);
    let mut visit = |function, inst: Value| match module[inst].op {
        Op::Variable if which(module, inst) => {
            let (used, ty) = (uses.get_or_insert_with(|| VariableUses::new(module))[inst], module.pointee(inst));
            let needs_memory = Contents::LAYOUT | Contents::HANDLE | Contents::RUNTIME_ARRAY | Contents::OTHER;
            if used.is_direct()
                && !used.has_operands
                && !module.types.contains(ty, needs_memory)
                && !module.has(module[inst].decorations, Decoration::Volatile)
                && (!used.is_indexed || module.types.leaves(ty) <= MAX_INDEXED_LEAVES)
            {
                promoted.insert(inst);
                owners.insert(function);
            }
        }
        Op::AccessChain | Op::InBoundsAccessChain if has_fixed_path(module, inst) => {}
        Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => {
            promoted.remove(module.root(inst));
        }
        _ => {}
    };
    for &function in &module.function_order {
        module.functions[function].body.for_each_inst(&mut |inst| visit(function, inst));
    }
    (promoted, owners)
}

#[derive(Default)]
struct Promoter {
    promoted: EntitySet<Value>,
    budget: usize,
    /// The constructs around the statement being surveyed, each as its merge and the time at which it was entered.
    open: Vec<(Label, u32)>,
    clock: u32,
    /// When each variable was last declared or stored to.
    last_touched: SecondaryMap<Value, u32>,
    /// By a construct's merge: the outer variables that it stores to.
    changed: SecondaryMap<Label, Vec<Value>>,
    /// The merge of the construct that each join belongs to.
    owner: SecondaryMap<Label, Option<Label>>,
    contents: Substitution,
    loads: Substitution,
}

/// Finding what each construct changes. `None` when the budget is spent.
impl Promoter {
    fn survey(&mut self, module: &Module, region: &Region) -> Option<()> {
        for statement in &region.statements {
            self.clock += 1;
            match statement {
                Statement::Inst(inst) if module[*inst].op == Op::Variable => self.last_touched[*inst] = self.clock,
                Statement::Inst(inst) if module[*inst].op == Op::Store => {
                    self.note_store(module.root(module.args(*inst)[0]))?
                }
                Statement::Inst(_) => {}
                Statement::Construct(construct) => {
                    construct.joins().for_each(|join| self.owner[join.label] = Some(construct.merge.label));
                    self.open.push((construct.merge.label, self.clock));
                    construct.regions().try_for_each(|inner| self.survey(module, inner))?;
                    self.open.pop();
                }
            }
        }
        Some(())
    }

    fn note_store(&mut self, variable: Value) -> Option<()> {
        if self.promoted.contains(variable) {
            // A construct that was open at the last touch has the variable already, or holds its declaration.
            let touched = std::mem::replace(&mut self.last_touched[variable], self.clock);
            for &(merge, _) in self.open.iter().rev().take_while(|&&(_, entered)| entered > touched) {
                self.changed[merge].push(variable);
                self.budget = self.budget.checked_sub(1)?;
            }
        }
        Some(())
    }

    fn pay_for_exits(&self, body: &Region) -> Option<()> {
        let mut cost = 0;
        body.for_each_region(&mut |region| {
            let joins = region.constructs().flat_map(Construct::joins).map(|join| join.label);
            cost += joins.chain(region.end.target()).map(|label| self.variables(label).len()).sum::<usize>();
        });
        (cost <= self.budget).then_some(())
    }

    /// Those that a join has parameters for.
    fn variables(&self, join: Label) -> &[Value] {
        self.owner[join].map_or(&[], |merge| &self.changed[merge])
    }
}

/// Replacing accesses with the values that the variables hold.
impl Promoter {
    fn rename(&mut self, module: &mut Module, region: &mut Region) {
        region.statements.retain_mut(|statement| match statement {
            Statement::Inst(inst) => self.rename_inst(module, *inst),
            Statement::Construct(construct) => {
                self.rename_construct(module, construct);
                true
            }
        });
        self.loads.apply(region.end.operands_mut());
        if let Terminator::Exit { target, args } = &mut region.end {
            args.extend(self.current(*target));
        }
    }

    /// Returns whether the instruction stays.
    #[inline(never)]
    fn rename_inst(&mut self, module: &mut Module, inst: Value) -> bool {
        self.loads.apply_to_args(module, inst);
        let pointer = match module[inst].op {
            Op::Variable | Op::AccessChain | Op::InBoundsAccessChain => inst,
            Op::Load | Op::Store => module.args(inst)[0],
            _ => return true,
        };
        if !self.promoted.contains(module.root(pointer)) {
            return true;
        }
        let (variable, indices) = module.path(pointer);
        let path: SmallVec<[u32; 4]> = indices.iter().filter_map(|&index| module.constant_u32(index)).collect();
        let whole = self.contents.get(variable).unwrap_or_else(|| uninitialised(module, variable));
        let is_non_uniform = |value: Value| module.has(module[value].decorations, Decoration::NonUniform);
        match (module[inst].op, module.args(inst), path.is_empty()) {
            (Op::Variable, &[stored], _) | (Op::Store, &[_, stored], true) => self.assign(module, variable, stored),
            (Op::Variable, ..) => self.contents.insert(variable, whole),
            (Op::Load, _, true) if !is_non_uniform(inst) => self.loads.insert(inst, whole),
            (Op::Load, _, is_whole) => {
                module.redefine(inst, if is_whole { Op::CopyObject } else { Op::CompositeExtract }, &[whole], &path);
                return true;
            }
            (Op::Store, &[_, stored], false) => {
                module.redefine(inst, Op::CompositeInsert, &[stored, whole], &path);
                (module[inst].ty, module[inst].decorations) = (module[whole].ty, precision(module, variable));
                self.assign(module, variable, inst);
                return true;
            }
            _ => {}
        }
        false
    }

    fn assign(&mut self, module: &mut Module, variable: Value, value: Value) {
        if module[value].place == Place::Local && module[value].name == Symbol::EMPTY {
            module[value].name = module[variable].name;
        }
        self.contents.insert(variable, value);
    }

    fn rename_construct(&mut self, module: &mut Module, construct: &mut Construct) {
        self.loads.apply(construct.operands_mut());
        let merge = construct.merge.label;
        let on_entry: Vec<Value> = self.current(merge).collect();
        match &mut construct.kind {
            ConstructKind::If { then, otherwise, .. } => {
                self.rename(module, then);
                self.restore(merge, &on_entry);
                self.rename(module, otherwise);
            }
            ConstructKind::Block(body) => self.rename(module, body),
            ConstructKind::Loop(cycle) => {
                cycle.initial.extend(on_entry);
                self.arrive(module, &mut cycle.head);
                self.rename(module, &mut cycle.body);
                self.arrive(module, &mut cycle.next);
                self.rename(module, &mut cycle.continuing);
            }
            ConstructKind::Switch { cases, .. } => {
                for case in cases {
                    case.initial.extend(&on_entry);
                    self.arrive(module, &mut case.start);
                    self.rename(module, &mut case.body);
                }
            }
        }
        self.arrive(module, &mut construct.merge);
    }

    fn current(&self, join: Label) -> impl Iterator<Item = Value> {
        self.variables(join).iter().filter_map(|&variable| self.contents.get(variable))
    }

    fn restore(&mut self, join: Label, values: &[Value]) {
        let Some(merge) = self.owner[join] else { return };
        self.changed[merge].iter().zip(values).for_each(|(&variable, &value)| self.contents.insert(variable, value));
    }

    /// Gives the join its new parameters, which the variables then hold.
    #[inline(never)]
    fn arrive(&mut self, module: &mut Module, join: &mut Join) {
        let first = join.params.len();
        for &variable in self.variables(join.label) {
            let param = module.phi(module.pointee(variable), module[variable].span);
            (module[param].name, module[param].decorations) = (module[variable].name, precision(module, variable));
            join.params.push(param);
        }
        self.restore(join.label, &join.params[first..]);
    }
}

/// SPIR-V has null logical pointers, but no undefined ones.
fn uninitialised(module: &mut Module, variable: Value) -> Value {
    let ty = module.pointee(variable);
    if module.types.contains(ty, Contents::LOGICAL_POINTER) { module.null(ty) } else { module.undef(ty) }
}

fn precision(module: &mut Module, variable: Value) -> Decorations {
    module.filter_decorations(module[variable].decorations, |kind| kind == Decoration::RelaxedPrecision)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[track_caller]
    fn check(before: &str, after: &str) {
        let function = |body| format!("fn @f(%a: bool, %n: u32, %out: ptr<Function, u32>) {{ {body}\nreturn }}");
        testing::check(|module| promote_variables(module, |_, _| true), &function(before), &function(after));
    }

    #[test]
    fn a_store_in_an_arm_becomes_a_result() {
        check(
            "%v: ptr<Function, u32> = Variable 1u32
            if %a ^0 { Store %v, %n; exit ^0 }
            %0: u32 = Load %v; Store %out, %0",
            "(%v: u32) = if %a ^0 { exit ^0(%n) } else { exit ^0(1u32) }
            Store %out, %v",
        );
    }

    #[test]
    fn constant_indices_become_insertions_and_extractions() {
        check(
            "%v: ptr<Function, vec2<u32>> = Variable
            %0: ptr<Function, u32> = AccessChain %v, 1u32
            Store %0, %n; %1: u32 = Load %0; Store %out, %1",
            "%v: vec2<u32> = CompositeInsert %n, undef<vec2<u32>>, 1
            %1: u32 = CompositeExtract %v, 1; Store %out, %1",
        );
    }

    #[test]
    fn a_non_uniform_load_keeps_its_decoration() {
        check(
            "%v: ptr<Function, u32> = Variable %n; %0: u32 = Load %v [NonUniform]",
            "%0: u32 = CopyObject %n [NonUniform]",
        );
    }

    #[test]
    fn a_variable_with_other_uses_stays() {
        let uses =
            ["%0: ptr<Function, u32> = AccessChain %v, %n", "%0: vec2<u32> = Load %v, Volatile", "CopyMemory %v, %v"];
        for used in uses {
            let body = format!("%v: ptr<Function, vec2<u32>> = Variable; {used}");
            check(&body, &body);
        }
    }

    #[test]
    fn a_function_that_would_grow_quadratically_stays() {
        let each = |line: fn(u32) -> String| (1..400).map(line).collect::<String>();
        let variables = each(|n| format!("%v{n}: ptr<Function, u32> = Variable\n"));
        let exits = each(|n| format!("Store %v{n}, %n; if %a ^{n} {{ exit ^0 }}\n"));
        let body = format!("{variables} block ^0 {{ {exits} exit ^0 }}");
        check(&body, &body);
    }
}
