#[track_caller]
fn check(before: &str, after: &str) {
    super::check(crate::join_params_to_variables, before, after);
}

#[test]
fn exits_store_all_but_undefined_values() {
    check(
        "(%r: u32) = if %a ^0 { exit ^0(%n) } else { exit ^0(undef<u32>) }; Store %out, %r",
        "%r: ptr<Function, u32> = Variable
        if %a ^0 {
          Store %r, %n
          exit ^0
        }
        %0: u32 = Load %r
        Store %out, %0",
    );
}

#[test]
fn parameters_that_swap_are_loaded_before_either_is_stored() {
    check(
        "loop ^0 head ^1(%x: u32 = 0u32, %y: u32 = 1u32) { exit ^2 } next ^2 { exit ^1(%y, %x) }",
        "%x: ptr<Function, u32> = Variable 0u32
        %y: ptr<Function, u32> = Variable 1u32
        loop ^0 head ^1 {
          %0: u32 = Load %x
          %1: u32 = Load %y
          exit ^2
        } next ^2 {
          %2: u32 = Load %x
          %3: u32 = Load %y
          Store %x, %3
          Store %y, %2
          exit ^1
        }",
    );
}

#[test]
fn joins_that_follow_one_another_share_a_variable() {
    check(
        "(%r: u32) = if %a ^0 { exit ^0(0u32) } else {
          (%s: u32) = if %b ^1 { exit ^1(1u32) } else { exit ^1(2u32) }
          exit ^0(%s)
        }",
        "%r: ptr<Function, u32> = Variable
        if %a ^0 {
          Store %r, 0u32
          exit ^0
        } else {
          if %b ^1 {
            Store %r, 1u32
            exit ^1
          } else {
            Store %r, 2u32
            exit ^1
          }
          %0: u32 = Load %r
          Store %r, %0
          exit ^0
        }
        %1: u32 = Load %r",
    );
}

#[test]
fn a_loop_has_one_variable_for_a_value_that_it_carries_and_gives() {
    check(
        "(%r: u32) = loop ^0 head ^1(%i: u32 = 0u32) {
          if %a ^2 { exit ^0(%i) }
          %j: u32 = IAdd %i, 1u32
          exit ^3(%j)
        } next ^3(%k: u32) { exit ^1(%k) }",
        "%i: ptr<Function, u32> = Variable 0u32
        loop ^0 head ^1 {
          %0: u32 = Load %i
          if %a ^2 {
            Store %i, %0
            exit ^0
          }
          %j: u32 = IAdd %0, 1u32
          Store %i, %j
          exit ^3
        } next ^3 {
          %1: u32 = Load %i
          Store %i, %1
          exit ^1
        }
        %2: u32 = Load %i",
    );
}

#[test]
fn a_final_break_stays_last_and_bare() {
    check(
        "(%r: u32) = loop ^0 head ^1(%i: u32 = 0u32) { exit ^2 } next ^2 {
          if %a ^3 { exit ^0(%i) }
          exit ^1(%n)
        }",
        "%i: ptr<Function, u32> = Variable 0u32
        %r: ptr<Function, u32> = Variable
        loop ^0 head ^1 {
          %0: u32 = Load %i
          exit ^2
        } next ^2 {
          %1: u32 = Load %i
          Store %i, %n
          Store %r, %1
          if %a ^3 { exit ^0 }
          exit ^1
        }
        %2: u32 = Load %r",
    );
}

#[test]
fn a_case_that_is_fallen_into_starts_from_its_initial_value() {
    check(
        "switch %n ^0 { case 1 ^1 { exit ^2(%n) } case default ^2(%x: u32 = 0u32) { Store %out, %x; exit ^0 } }",
        "%x: ptr<Function, u32> = Variable 0u32
        switch %n ^0 {
          case 1 ^1 {
            Store %x, %n
            exit ^2
          }
          case default ^2 {
            %0: u32 = Load %x
            Store %out, %0
            exit ^0
          }
        }",
    );
}

/// A final break stores its arguments even when it is not taken. `%r` could use the variable of `%i`, but `%s` not.
#[test]
fn the_result_of_a_final_break_shares_no_variable() {
    check(
        "(%r: u32) = loop ^0 head ^1(%i: u32 = 0u32) {
          (%s: u32) = loop ^2 head ^3 {
            if %a ^4 { exit ^7 }
            if %b ^8 { exit ^0(%i) }
            exit ^5
          } next ^5 { if %b ^6 { exit ^2(%n) }; exit ^3 }
          exit ^0(%s)
        } next ^7 { exit ^1(%i) }",
        "%i: ptr<Function, u32> = Variable 0u32
        loop ^0 head ^1 {
          %0: u32 = Load %i
          %s: ptr<Function, u32> = Variable
          loop ^2 head ^3 {
            if %a ^4 { exit ^5 }
            if %b ^6 { Store %i, %0; exit ^0 }
            exit ^7
          } next ^7 { Store %s, %n; if %b ^8 { exit ^2 }; exit ^3 }
          %1: u32 = Load %s
          Store %i, %1
          exit ^0
        } next ^5 { %2: u32 = Load %i; Store %i, %2; exit ^1 }
        %3: u32 = Load %i",
    );
}
