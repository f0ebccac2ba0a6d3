//! Copies of functions, and with them entry points that share nothing.

use rustc_hash::FxHashMap;
use spivot_ir::{
    EntitySet, FunctionId, Label, Module, Region, Result, Statement, Substitution, Terminator, Value, over_limit,
};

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
            return Err(over_limit!(module.functions[function].span, "too many copies of this function are needed"));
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

/// Gives each entry point its own module-scope variables and its own copy of the functions that use them or that
/// `is_stage_specific` picks, so that later passes can treat one entry point without regard to the others.
pub fn separate_entry_points(module: &mut Module, is_stage_specific: impl Fn(&Module, Value) -> bool) -> Result<()> {
    if module.entry_points.len() < 2 {
        return Ok(());
    }
    let (uses, limit) = (global_uses(module), GrowthLimit::new(module));
    let mut is_private = EntitySet::new();
    is_private.extend(module.entry_points.iter().map(|entry| entry.function));
    for &function in &module.function_order {
        let mut is_specific = !uses[function].is_empty();
        module.functions[function].body.for_each_inst(&mut |inst| {
            is_specific |= module
                .as_call(inst)
                .map_or_else(|| is_stage_specific(module, inst), |(callee, _)| is_private.contains(callee));
        });
        if is_specific {
            is_private.insert(function);
        }
    }
    let (mut taken_globals, mut taken_functions) = (EntitySet::new(), EntitySet::new());
    for index in 0..module.entry_points.len() {
        let (root, mut substitution) = (module.entry_points[index].function, Substitution::default());
        let listed = module.entry_points[index].interface.clone();
        let mut own = EntitySet::new();
        for &global in uses[root].iter().chain(&listed) {
            if own.insert(global) && !taken_globals.insert(global) {
                let copy = module.duplicate(global);
                module.globals.push(copy);
                substitution.insert(global, copy);
            }
        }
        let functions: Vec<FunctionId> =
            module.reachable_functions([root])?.into_iter().filter(|&each| is_private.contains(each)).collect();
        let is_shared = functions
            .iter()
            .fold(!substitution.is_empty(), |is_shared, &each| !taken_functions.insert(each) || is_shared);
        for function in functions.into_iter().filter(|_| is_shared) {
            limit.check(module, function)?;
            let copy = clone_function(module, function, &mut substitution);
            substitution.insert(module.function_ref(function), module.function_ref(copy));
            module.entry_points[index].function = copy;
        }
        substitution.apply(&mut module.entry_points[index].interface);
    }
    module.order_functions()
}
