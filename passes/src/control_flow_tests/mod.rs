//! Tests of the passes that change the form of control flow, and must keep what it does.

mod evaluate;
mod flatten_exits;
mod generate;
mod join_variables;

use pretty_assertions::assert_eq;
use spivot_ir::{Module, text, validate};

use crate::{ExitRules, join_params_to_variables};

fn run(pass: impl Fn(&mut Module), before: &str) -> Module {
    let mut module = text::parse(before).unwrap_or_else(|error| panic!("{error} in {before}"));
    assert_eq!(validate(&module), Ok(()), "{before}");
    pass(&mut module);
    assert_eq!(validate(&module), Ok(()), "{before}\nbecame\n{}", text::print_functions(&module));
    module
}

/// Compares the statements of a function with two conditions and a number, whatever their layout.
#[track_caller]
fn check(pass: impl Fn(&mut Module), before: &str, after: &str) {
    let function = |body| format!("fn @f(%a: bool, %b: bool, %n: u32, %out: ptr<Function, u32>) {{ {body}\nreturn }}");
    let found = text::print_functions(&run(pass, &function(before)));
    assert_eq!(found, text::print_functions(&text::parse(&function(after)).unwrap()));
}

/// Also checks that the pass leaves nothing for a second run to do.
fn check_random_functions(pass: impl Fn(&mut Module)) {
    let mut sources: Vec<String> = (0..300).map(generate::function).collect();
    // So that a failure shows the smallest function that fails.
    sources.sort_by_key(String::len);
    for source in sources {
        let (before, mut after) = (text::parse(&source).unwrap(), run(&pass, &source));
        let printed = text::print_functions(&after);
        for choices in 0..12 {
            let (expected, found) = (evaluate::calls(&before, choices), evaluate::calls(&after, choices));
            let is_kept = expected.len() == found.len()
                && expected.iter().zip(&found).all(|(expected, found)| expected.is_none() || expected == found);
            assert!(is_kept, "{}\nbecame\n{printed}", text::print_functions(&before));
        }
        pass(&mut after);
        assert_eq!(text::print_functions(&after), printed);
    }
}

#[test]
fn variables_keep_the_behaviour_of_random_functions() {
    check_random_functions(join_params_to_variables);
}

#[test]
fn flattening_keeps_the_behaviour_of_random_functions() {
    for rules in [ExitRules::CLike, ExitRules::Spirv] {
        check_random_functions(|module| crate::flatten_exits(module, rules));
    }
}
