//! The form that each kind of loop takes.

use super::check;

#[test]
fn a_counter_is_declared_in_its_for() {
    check(
        "loop ^0 head ^1(%k: u32 = 0u32) {
          %0: bool = ULessThan %k, %i
          if %0 ^2 { exit ^2 } else { exit ^0 }
          Store %x, %k
          exit ^3
        } next ^3 { %1: u32 = IAdd %k, 1u32; exit ^1(%1) }",
        "for (uint k = 0u; k < i; k++) { first.value = k; }",
    );
}

#[test]
fn a_loop_without_a_step_is_a_while() {
    check(
        "loop ^0 head ^1 { if %a ^2 { exit ^0 }; Store %x, %i; exit ^3 } next ^3 { exit ^1 }",
        "while (!a) { first.value = i; }",
    );
}

#[test]
fn a_test_at_the_end_is_a_do_while() {
    check(
        "loop ^0 head ^1 { Store %x, %i; exit ^2 } next ^2 { if %a ^3 { exit ^3 } else { exit ^0 }; exit ^1 }",
        "do { first.value = i; } while (a);",
    );
}

#[test]
fn a_continue_reaches_a_step_that_is_no_expression() {
    check(
        "loop ^0 head ^1 { if %a ^2 { exit ^3 }; Store %x, %i; exit ^3 } next ^3 {
          Store %y, %i
          if %a ^4 { exit ^0 }
          exit ^1
        }",
        "for (bool is_repeat = false;; is_repeat = true) {
            if (is_repeat) { second.value = i; if (a) { break; } }
            if (a) { continue; }
            first.value = i;
        }",
    );
}

#[test]
fn parameters_that_swap_are_assigned_at_once() {
    check(
        "loop ^0 head ^1(%p: u32 = 1u32, %q: u32 = 2u32) {
          if %a ^2 { exit ^0 }
          Store %x, %p
          exit ^3
        } next ^3 { exit ^1(%q, %p) }",
        "uint q = 2u; uint p = 1u;
        while (!a) { first.value = p; uint _1 = p; p = q; q = _1; }",
    );
}
