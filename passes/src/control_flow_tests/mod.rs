//! Tests of the passes that change the form of control flow, and must keep what it does.

mod evaluate;
mod flatten_exits;
mod generate;
mod join_variables;

use pretty_assertions::assert_eq;
use spivot_ir::{Builder, Module, Rewrite, Type, text};

use crate::testing::{self, run};
use crate::{ExitRules, join_params_to_variables};

/// Compares the statements of a function with two conditions and a number, whatever their layout.
#[track_caller]
fn check(pass: impl Fn(&mut Module), before: &str, after: &str) {
    let function = |body| format!("fn @f(%a: bool, %b: bool, %n: u32, %out: ptr<Function, u32>) {{ {body}\nreturn }}");
    testing::check(pass, &function(before), &function(after));
}

/// Returns the functions that the pass gave.
fn check_behaviour(pass: impl Fn(&mut Module)) -> Vec<Module> {
    check_behaviour_of((0..300).map(generate::function).collect(), pass)
}

fn check_behaviour_of(mut sources: Vec<String>, pass: impl Fn(&mut Module)) -> Vec<Module> {
    // So that a failure shows the smallest function that fails.
    sources.sort_by_key(String::len);
    let check = |source: String| {
        let (before, after) = (text::parse(&source).unwrap(), run(&pass, &source));
        let printed = text::print_functions(&after);
        for choices in 0..12 {
            let (expected, found) = (evaluate::calls(&before, choices), evaluate::calls(&after, choices));
            let is_kept = expected.len() == found.len()
                && expected.iter().zip(&found).all(|(expected, found)| expected.is_none() || expected == found);
            assert!(is_kept, "{}\nbecame\n{printed}", text::print_functions(&before));
        }
        after
    };
    sources.into_iter().map(check).collect()
}

/// Also checks that the pass leaves nothing for a second run to do.
fn check_random_functions(pass: impl Fn(&mut Module)) {
    for mut module in check_behaviour(&pass) {
        let printed = text::print_functions(&module);
        pass(&mut module);
        assert_eq!(text::print_functions(&module), printed);
    }
}

#[test]
fn variables_keep_the_behaviour_of_random_functions() {
    check_random_functions(join_params_to_variables);
}

#[test]
fn flattening_keeps_the_behaviour_of_random_functions() {
    for rules in [ExitRules::CLike, ExitRules::WithoutSwitch, ExitRules::Spirv] {
        check_random_functions(|module| crate::flatten_exits(module, rules));
    }
}

#[test]
fn removing_dead_code_keeps_the_behaviour_of_random_functions() {
    check_random_functions(crate::remove_dead_code);
}

#[test]
fn tidying_keeps_the_behaviour_of_random_functions() {
    check_behaviour(crate::tidy_control);
}

#[test]
fn the_passes_of_a_text_target_keep_the_behaviour_of_random_functions() {
    check_behaviour(|module| {
        crate::remove_dead_code(module);
        crate::tidy_control(module);
        join_params_to_variables(module);
        crate::flatten_exits(module, ExitRules::CLike);
        crate::sink_declarations(module);
    });
}

#[test]
fn promotion_undoes_the_variables_of_random_functions() {
    let modules = check_behaviour(|module| {
        join_params_to_variables(module);
        crate::promote_variables(module, |_, _| true);
        crate::propagate::propagate_constants(module);
    });
    assert!(modules.iter().all(|module| !text::print_functions(module).contains("Variable")));
}

#[test]
fn deciding_branches_keeps_the_behaviour_of_random_functions() {
    let decide_half = |module: &mut Module| {
        let mut random = evaluate::Random(1);
        let mut decide = |builder: &mut Builder, inst| match builder[inst].ty {
            ty @ (Type::BOOL | Type::I32) if random.below(2) == 0 => {
                Rewrite::Replace(builder.constant(ty, random.below(3) as u64))
            }
            _ => Rewrite::Keep,
        };
        module.rewrite(|builder, inst| Ok(decide(builder, inst))).unwrap();
    };
    let decided = (0..300).map(|seed| text::print_functions(&run(decide_half, &generate::function(seed))));
    check_behaviour_of(decided.collect(), crate::propagate::propagate_constants);
}
