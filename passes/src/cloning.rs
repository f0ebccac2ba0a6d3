//! Copies of functions, and with them entry points that share nothing.

use rustc_hash::FxHashMap;
use spivot_ir::{FunctionId, Label, Module, Region, Result, Statement, Substitution, Terminator, Value, over_limit};

use crate::global_uses;

/// How much larger than the input copies may make a module.
const MAX_GROWTH: usize = 64;

/// Refuses once copying has made the module absurdly large, as nested calls can.
pub struct GrowthLimit(usize);

impl GrowthLimit {
    pub fn new(module: &Module) -> GrowthLimit {
        GrowthLimit((module.value_count() * MAX_GROWTH).max(1 << 20))
    }

    pub fn check(&self, module: &Module, function: FunctionId) -> Result<()> {
        if module.value_count() > self.0 {
            return Err(over_limit!(
                module.functions[function].span,
                "too many copies of this function are needed: the limit is {} values",
                self.0
            ));
        }
        Ok(())
    }
}

/// A copy with values and labels of its own, not yet in `function_order`. `substitution` is applied to its operands,
/// and learns the copy of each of the function's values.
pub fn clone_function(module: &mut Module, function: FunctionId, substitution: &mut Substitution) -> FunctionId {
    let mut copy = module.functions[function].clone();
    let mut cloner = Cloner { module, substitution, labels: FxHashMap::default() };
    copy.params.iter_mut().for_each(|param| cloner.renew(param));
    cloner.region(&mut copy.body);
    module.functions.push(copy)
}

struct Cloner<'a> {
    module: &'a mut Module,
    substitution: &'a mut Substitution,
    labels: FxHashMap<Label, Label>,
}

impl Cloner<'_> {
    fn renew(&mut self, value: &mut Value) {
        let copy = self.module.duplicate(*value);
        self.substitution.apply(self.module.args_mut(copy));
        self.substitution.insert(std::mem::replace(value, copy), copy);
    }

    fn region(&mut self, region: &mut Region) {
        for statement in &mut region.statements {
            match statement {
                Statement::Inst(inst) => self.renew(inst),
                Statement::Construct(construct) => {
                    self.substitution.apply(construct.operands_mut());
                    for join in construct.joins_mut() {
                        let label = self.module.new_join(Vec::new()).label;
                        self.labels.insert(std::mem::replace(&mut join.label, label), label);
                        join.params.iter_mut().for_each(|param| self.renew(param));
                    }
                    construct.regions_mut().for_each(|inner| self.region(inner));
                }
            }
        }
        self.substitution.apply(region.end.operands_mut());
        if let Terminator::Exit { target, .. } = &mut region.end {
            *target = self.labels.get(target).copied().unwrap_or(*target);
        }
    }
}

/// Gives each entry point its own functions and module-scope variables, so that later passes can treat one without
/// regard to the others.
pub fn separate_entry_points(module: &mut Module) -> Result<()> {
    if module.entry_points.len() < 2 {
        return Ok(());
    }
    let (uses, limit) = (global_uses(module), GrowthLimit::new(module));
    let mut substitution = Substitution::default();
    for index in 1..module.entry_points.len() {
        let root = module.entry_points[index].function;
        let mut globals = [&uses[root][..], &module.entry_points[index].interface].concat();
        globals.sort_unstable();
        globals.dedup();
        let first_copy = module.globals.len();
        for global in globals {
            let copy = module.duplicate(global);
            module.globals.push(copy);
            substitution.insert(global, copy);
        }
        // A private pointer may start as the address of another variable.
        for position in first_copy..module.globals.len() {
            substitution.apply(module.args_mut(module.globals[position]));
        }
        for function in module.reachable_functions([root])? {
            limit.check(module, function)?;
            let copy = clone_function(module, function, &mut substitution);
            substitution.insert(module.function_ref(function), module.function_ref(copy));
            module.entry_points[index].function = copy;
        }
        substitution.apply(&mut module.entry_points[index].interface);
    }
    module.order_functions()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    const SHARED: &str = "global %count: ptr<Private, u32> = Variable
        entry GLCompute @first size(1u32, 1u32, 1u32)
        entry GLCompute @second size(1u32, 1u32, 1u32)
        fn @step() {
          loop ^0 head ^1(%i: u32 = 0u32) { Store %count, %i; exit ^2 } next ^2 { exit ^1(%i) }
          return
        }
        fn @first() { FunctionCall @step; return }
        fn @second() { FunctionCall @step; return }";

    #[test]
    fn entry_points_end_with_functions_and_variables_of_their_own() {
        let module = testing::run(|module| separate_entry_points(module).unwrap(), SHARED);
        let roots = [0, 1].map(|index| module.entry_points[index].function);
        let [first, second] = roots.map(|root| module.reachable_functions([root]).unwrap());
        assert!(first.len() == 2 && second.len() == 2 && first.iter().all(|function| !second.contains(function)));
        let uses = global_uses(&module);
        assert_eq!([&uses[roots[0]][..], &uses[roots[1]]].concat(), module.globals);
        assert_eq!(module.globals.len(), 2);
    }

    #[test]
    fn a_copied_pointer_starts_at_the_copy_of_its_variable() {
        let source = "global %tally: ptr<Workgroup, u32> = Variable
            global %cursor: ptr<Private, ptr<Workgroup, u32>> = Variable %tally
            entry GLCompute @first size(1u32, 1u32, 1u32)
            entry GLCompute @second size(1u32, 1u32, 1u32)
            fn @first() { %0: ptr<Workgroup, u32> = Load %cursor; return }
            fn @second() { %0: ptr<Workgroup, u32> = Load %cursor; return }";
        let module = testing::run(|module| separate_entry_points(module).unwrap(), source);
        assert_eq!(module.args(module.globals[3]), [module.globals[2]]);
    }

    #[test]
    fn a_single_entry_point_is_left_alone() {
        let source = SHARED.replace("entry GLCompute @second size(1u32, 1u32, 1u32)", "");
        testing::check(|module| separate_entry_points(module).unwrap(), &source, &source);
    }
}
