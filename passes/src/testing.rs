//! Runs a pass on IR text.

use pretty_assertions::assert_eq;
use spivot_ir::{Module, text, validate};

/// The module must be valid before and after.
#[track_caller]
pub fn run(pass: impl FnOnce(&mut Module), before: &str) -> Module {
    let mut module = text::parse(before).unwrap_or_else(|error| panic!("{error} in {before}"));
    assert_eq!(validate(&module), Ok(()), "{before}");
    pass(&mut module);
    assert_eq!(validate(&module), Ok(()), "{before}\nbecame\n{}", text::print_functions(&module));
    module
}

/// Compares functions, whatever their layout and the numbers of their unnamed values and labels.
#[track_caller]
pub fn check(pass: impl FnOnce(&mut Module), before: &str, after: &str) {
    assert_eq!(text::print_functions(&run(pass, before)), text::print_functions(&run(|_| {}, after)));
}
