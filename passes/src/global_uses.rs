//! Which module-scope variables each function needs.

use spivot_ir::{FunctionId, Module, Op, Place, SecondaryMap, Value};

/// For each function, the variables that it or its callees use, in the order of `Module::globals`.
pub fn global_uses(module: &Module) -> SecondaryMap<FunctionId, Vec<Value>> {
    let mut rank: SecondaryMap<Value, u32> = SecondaryMap::new();
    rank.resize(module.value_count());
    for (index, &global) in module.globals.iter().enumerate() {
        rank[global] = index as u32;
    }
    let mut uses: SecondaryMap<FunctionId, Vec<Value>> = SecondaryMap::with_capacity(module.functions.len());
    // The last function, counted from 1, that listed each global or callee.
    let mut listed_by = vec![0; module.globals.len()];
    let mut called_by: SecondaryMap<FunctionId, usize> = SecondaryMap::new();
    for (index, &function) in module.function_order.iter().enumerate() {
        let (mut found, mut callees) = (Vec::new(), Vec::new());
        let mut add = |global: Value| {
            if std::mem::replace(&mut listed_by[rank[global] as usize], index + 1) != index + 1 {
                found.push(global);
            }
        };
        let mut note = |value: Value| match module[value].place {
            Place::Global => {
                // A private pointer may start as the address of another variable.
                module
                    .args(value)
                    .iter()
                    .filter(|&&initial| module[initial].place == Place::Global)
                    .for_each(|&initial| add(initial));
                add(value);
            }
            Place::Constant if module[value].op == Op::FunctionRef => callees.extend(module.as_function(value)),
            _ => {}
        };
        let body = &module.functions[function].body;
        body.for_each_inst(&mut |inst| module.args(inst).iter().for_each(|&arg| note(arg)));
        body.for_each_control_operand(&mut note);
        for callee in callees {
            if std::mem::replace(&mut called_by[callee], index + 1) != index + 1 {
                uses[callee].iter().for_each(|&global| add(global));
            }
        }
        found.sort_unstable_by_key(|&global| rank[global]);
        uses[function] = found;
    }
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
