//! Which module-scope variables each function needs.

use spivot_ir::{EntityRef, FunctionId, Module, Op, Place, SecondaryMap, Value};

/// For each function, the variables that it or its callees use, in the order of `Module::globals`.
pub fn global_uses(module: &Module) -> SecondaryMap<FunctionId, Vec<Value>> {
    // For each variable and callee, the last function that listed it, counted from 1. Other values are never listed.
    let mut listed_by = vec![u32::MAX; module.value_count()];
    if module.may_use(Op::FunctionRef) {
        let callees = (0..module.value_count()).filter(|&index| module[Value::new(index)].op == Op::FunctionRef);
        callees.for_each(|index| listed_by[index] = 0);
    }
    let variables = module.globals.iter().filter(|&&global| module[global].place == Place::Global);
    variables.for_each(|global| listed_by[global.index()] = 0);
    let mut uses: SecondaryMap<FunctionId, Vec<Value>> = SecondaryMap::with_capacity(module.functions.len());
    for (number, &function) in (1..).zip(&module.function_order) {
        let mut found = Vec::with_capacity(module.globals.len().min(32));
        let mut add = |found: &mut Vec<Value>, value: Value| {
            if listed_by[value.index()] < number {
                listed_by[value.index()] = number;
                found.push(value);
            }
        };
        module.functions[function].body.for_each_operand(module, &mut |operand| add(&mut found, operand));
        for index in 0..found.len() {
            // A private pointer may start as the address of another variable.
            let further = module.as_function(found[index]).map_or(module.args(found[index]), |callee| &uses[callee]);
            further.iter().for_each(|&value| add(&mut found, value));
        }
        found.retain(|&value| module[value].place == Place::Global);
        uses[function] = found;
    }
    let mut rank = listed_by;
    (0..).zip(&module.globals).for_each(|(position, global)| rank[global.index()] = position);
    uses.values_mut().for_each(|found| found.sort_unstable_by_key(|global| rank[global.index()]));
    uses
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    /// The names of the variables that the last function needs.
    #[track_caller]
    fn check(functions: &str, expected: &[&str]) {
        let globals = ["a", "b", "c"].map(|name| format!("global %{name}: ptr<Workgroup, u32> = Variable\n")).concat();
        let module = testing::run(|_| {}, &(globals + functions));
        let uses = &global_uses(&module)[*module.function_order.last().unwrap()];
        assert_eq!(uses.iter().map(|&global| module.name(global)).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn the_uses_of_callees_count_once_and_in_the_order_of_declaration() {
        check(
            "fn @g() { Store %c, 1u32; Store %a, 1u32; return }
            fn @f() { Store %c, 2u32; FunctionCall @g; FunctionCall @g; return }",
            &["a", "c"],
        );
    }

    #[test]
    fn a_pointer_that_is_only_returned_counts() {
        check("fn @f() -> ptr<Workgroup, u32> { return %b }", &["b"]);
    }

    #[test]
    fn a_private_pointer_brings_its_initial_target() {
        check(
            "global %p: ptr<Private, ptr<Workgroup, u32>> = Variable %b
            fn @f() { %0: ptr<Workgroup, u32> = Load %p; return }",
            &["b", "p"],
        );
    }
}
