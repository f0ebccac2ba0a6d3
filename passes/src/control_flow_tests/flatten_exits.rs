use crate::ExitRules::{self, CLike, Spirv, WithoutSwitch};

#[track_caller]
fn check(rules: ExitRules, before: &str, after: &str) {
    super::check(|module| crate::flatten_exits(module, rules), before, after);
}

#[test]
fn break_continue_and_fallthrough_stay() {
    let direct = "(%r: u32) = loop ^0 head ^1 {
          if %a ^2 { exit ^0(%n) }
          switch %n ^3 { case 1 ^4 { if %b ^5 { exit ^3 }; exit ^6 } case default ^6 { exit ^7 } }
          exit ^7
        } next ^7 { if %b ^8 { exit ^0(0u32) }; exit ^1 }";
    check(CLike, direct, direct);
    check(Spirv, direct, direct);
}

#[test]
fn an_if_that_is_left_early_is_wrapped_in_a_block() {
    let before = "if %a ^0 [Flatten] { if %b ^1 { exit ^0 }; Store %out, %n; exit ^0 }";
    check(Spirv, before, before);
    check(
        CLike,
        before,
        "block ^0 {
          if %a ^1 [Flatten] {
            if %b ^2 { exit ^0 }
            Store %out, %n
            exit ^1
          }
          exit ^0
        }",
    );
}

#[test]
fn spirv_cannot_leave_an_if_from_another_that_has_a_merge() {
    check(
        Spirv,
        "if %a ^0 [None] { if %b ^1 [None] { exit ^0 }; Store %out, %n; exit ^0 }",
        "block ^0 {
          if %a ^1 [None] {
            if %b ^2 [None] { exit ^0 }
            Store %out, %n
            exit ^1
          }
          exit ^0
        }",
    );
}

#[test]
fn only_spirv_leaves_a_loop_from_a_switch_without_a_flag() {
    let before = "loop ^0 head ^1 {
          switch %n ^2 { case 1 ^3 { exit ^0 } case default ^4 { exit ^2 } }
          exit ^5
        } next ^5 { exit ^1 }";
    check(Spirv, before, before);
    check(
        CLike,
        before,
        "loop ^0 head ^1 {
          %is_leaving: ptr<Function, bool> = Variable false
          switch %n ^2 {
            case 1 ^3 {
              Store %is_leaving, true
              exit ^2
            }
            case default ^4 { exit ^2 }
          }
          %0: bool = Load %is_leaving
          if %0 ^5 { exit ^0 }
          exit ^6
        } next ^6 { exit ^1 }",
    );
}

#[test]
fn a_fallthrough_from_inside_a_construct_leaves_a_block() {
    check(
        CLike,
        "switch %n ^0 {
          case 1 ^1 { if %a ^2 { exit ^3 }; exit ^0 }
          case default ^3 { Store %out, %n; exit ^0 }
        }",
        "switch %n ^0 {
          case 1 ^1 {
            %is_leaving: ptr<Function, bool> = Variable false
            block ^2 {
              if %a ^3 { exit ^2 }
              Store %is_leaving, true
              exit ^2
            }
            %0: bool = Load %is_leaving
            if %0 ^4 { exit ^0 }
            exit ^5
          }
          case default ^5 {
            Store %out, %n
            exit ^0
          }
        }",
    );
}

#[test]
fn each_loop_that_is_crossed_has_a_flag_and_results_become_variables() {
    check(
        Spirv,
        "(%r: u32) = block ^0 {
          loop ^1 head ^2 {
            loop ^3 head ^4 { exit ^0(%n) } next ^5 { exit ^4 }
            exit ^6
          } next ^6 { exit ^2 }
          exit ^0(0u32)
        }",
        "%r: ptr<Function, u32> = Variable
        block ^0 {
          %is_leaving: ptr<Function, bool> = Variable false
          loop ^1 head ^2 {
            %is_leaving.1: ptr<Function, bool> = Variable false
            loop ^3 head ^4 {
              Store %r, %n
              Store %is_leaving.1, true
              exit ^3
            } next ^5 { exit ^4 }
            %0: bool = Load %is_leaving.1
            if %0 ^6 {
              Store %is_leaving, true
              exit ^1
            }
            exit ^7
          } next ^7 { exit ^2 }
          %1: bool = Load %is_leaving
          if %1 ^8 { exit ^0 }
          Store %r, 0u32
          exit ^0
        }
        %2: u32 = Load %r",
    );
}

#[test]
fn without_a_switch_no_continue_gets_through_a_block() {
    let before = "loop ^0 head ^1 { block ^2 { exit ^3 }; exit ^0 } next ^3 { exit ^1 }";
    check(CLike, before, before);
    check(
        WithoutSwitch,
        before,
        "loop ^0 head ^1 {
          %is_leaving: ptr<Function, bool> = Variable false
          block ^2 {
            Store %is_leaving, true
            exit ^2
          }
          %0: bool = Load %is_leaving
          if %0 ^3 { exit ^4 }
          exit ^0
        } next ^4 { exit ^1 }",
    );
}
