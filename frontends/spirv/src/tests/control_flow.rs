use super::{Shader, check};

#[test]
fn a_phi_is_a_result_of_its_construct() {
    check(
        "OpSelectionMerge %merge Flatten OpBranchConditional %a %then %merge
        %then = OpLabel %x = OpNot %u32 %n OpBranch %merge
        %merge = OpLabel %r = OpPhi %u32 %0 %entry %x %then OpStore %out %r OpReturn",
        "fn @main() {
          (%0: u32) = if %a ^0 [Flatten] {
            %1: u32 = Not %n
            exit ^0(%1)
          } else { exit ^0(0u32) }
          Store %out, %0
          return
        }",
    );
}

#[test]
fn a_value_is_passed_out_of_each_construct_that_it_outlives() {
    check(
        "OpBranch %head
        %head = OpLabel OpLoopMerge %merge %next None OpBranch %body
        %body = OpLabel OpSelectionMerge %joined None OpBranchConditional %a %then %else
        %then = OpLabel %x = OpNot %u32 %n OpBranch %joined
        %else = OpLabel OpReturn
        %joined = OpLabel OpBranchConditional %b %merge %next
        %next = OpLabel OpStore %out %x OpBranch %head
        %merge = OpLabel OpStore %out %x OpReturn",
        "fn @main() {
          (%0: u32) = loop ^0 [None] head ^1 {
            (%1: u32) = if %a ^2 [None] {
              %2: u32 = Not %n
              exit ^2(%2)
            } else { return }
            if %b ^3 { exit ^0(%1) }
            exit ^4(%1)
          } next ^4(%3: u32) {
            Store %out, %3
            exit ^1
          }
          Store %out, %0
          return
        }",
    );
}

#[test]
fn an_access_chain_is_computed_again_after_its_construct() {
    let declarations = "%array = OpTypeArray %u32 %2 %ptr = OpTypePointer Private %array %v = OpVariable %ptr Private";
    let body = "OpSelectionMerge %merge None OpBranchConditional %a %then %else
        %then = OpLabel %i = OpLoad %u32 %out %p = OpAccessChain %private %v %i OpBranch %merge
        %else = OpLabel OpReturn
        %merge = OpLabel OpStore %p %1 OpReturn";
    check(
        Shader { declarations, ..body.into() },
        "fn @main() {
          (%1: u32) = if %a ^0 [None] {
            %2: u32 = Load %out
            %3: ptr<Private, u32> = AccessChain %0, %2
            exit ^0(%2)
          } else { return }
          %4: ptr<Private, u32> = AccessChain %0, %1
          Store %4, 1u32
          return
        }",
    );
}

#[test]
fn an_access_chain_for_the_back_edge_is_computed_before_the_final_test() {
    let declarations = "%array = OpTypeArray %u32 %2 %ptr = OpTypePointer Private %array %v = OpVariable %ptr Private";
    let body = "%first = OpAccessChain %private %v %0 OpBranch %head
        %head = OpLabel %p = OpPhi %private %first %entry %q %next OpLoopMerge %merge %next None OpBranch %body
        %body = OpLabel %q = OpAccessChain %private %v %1 OpBranch %next
        %next = OpLabel OpBranchConditional %a %head %merge
        %merge = OpLabel OpReturn";
    check(
        Shader { declarations, ..body.into() },
        "fn @main() {
          %1: ptr<Private, u32> = AccessChain %0, 0u32
          loop ^0 [None] head ^1(%2: ptr<Private, u32> = %1) {
            %3: ptr<Private, u32> = AccessChain %0, 1u32
            exit ^2
          } next ^2 {
            %4: ptr<Private, u32> = AccessChain %0, 1u32
            if %a ^3 { exit ^3 } else { exit ^0 }
            exit ^1(%4)
          }
          return
        }",
    );
}

#[test]
fn a_loop_is_left_directly_from_a_switch() {
    check(
        "OpBranch %head
        %head = OpLabel OpLoopMerge %merge %next None OpBranch %body
        %body = OpLabel OpSelectionMerge %after None OpSwitch %n %after 1 %break 2 %continue
        %break = OpLabel OpBranch %merge
        %continue = OpLabel OpBranch %next
        %after = OpLabel OpStore %out %1 OpBranch %next
        %next = OpLabel OpBranch %head
        %merge = OpLabel OpReturn",
        "fn @main() {
          loop ^0 [None] head ^1 {
            switch %n ^2 [None] {
              case 1 ^3 { exit ^0 }
              case 2 ^4 { exit ^5 }
              case default ^6 { exit ^2 }
            }
            Store %out, 1u32
            exit ^5
          } next ^5 { exit ^1 }
          return
        }",
    );
}

#[test]
fn cases_are_ordered_as_they_fall_through() {
    check(
        "OpSelectionMerge %merge None OpSwitch %n %default 1 %first 2 %last 3 %alone 4 %first
        %alone = OpLabel OpBranch %merge
        %first = OpLabel OpBranch %default
        %default = OpLabel %x = OpPhi %u32 %0 %entry %1 %first OpBranch %last
        %last = OpLabel %y = OpPhi %u32 %2 %entry %x %default OpStore %out %y OpBranch %merge
        %merge = OpLabel OpReturn",
        "fn @main() {
          switch %n ^0 [None] {
            case 1 4 ^1 { exit ^2(1u32) }
            case default ^2(%0: u32 = 0u32) { exit ^3(%0) }
            case 2 ^3(%1: u32 = 2u32) {
              Store %out, %1
              exit ^0
            }
            case 3 ^4 { exit ^0 }
          }
          return
        }",
    );
}

#[test]
fn case_values_are_as_wide_as_the_selector() {
    let declarations = "%i64 = OpTypeInt 64 1 %i8 = OpTypeInt 8 1";
    let body = "%wide = OpSConvert %i64 %n %narrow = OpSConvert %i8 %n
        OpSelectionMerge %second None OpSwitch %wide %second 0x100000002 %large
        %large = OpLabel OpReturn
        %second = OpLabel OpSelectionMerge %merge None OpSwitch %narrow %merge -1 %negative
        %negative = OpLabel OpReturn
        %merge = OpLabel OpReturn";
    check(
        Shader { declarations, ..body.into() },
        "fn @main() {
          %0: i64 = SConvert %n
          %1: i8 = SConvert %n
          switch %0 ^0 [None] {
            case 4294967298 ^1 { return }
            case default ^2 { exit ^0 }
          }
          switch %1 ^3 [None] {
            case 255 ^4 { return }
            case default ^5 { exit ^3 }
          }
          return
        }",
    );
}

#[test]
fn a_continue_construct_is_a_region() {
    check(
        "OpBranch %head
        %head = OpLabel OpLoopMerge %merge %next PartialCount 2 OpBranch %next
        %next = OpLabel OpSelectionMerge %latch None OpBranchConditional %a %then %latch
        %then = OpLabel OpStore %out %1 OpBranch %latch
        %latch = OpLabel OpBranchConditional %b %head %merge
        %merge = OpLabel OpReturn",
        "fn @main() {
          loop ^0 [PartialCount 2] head ^1 { exit ^2 } next ^2 {
            if %a ^3 [None] {
              Store %out, 1u32
              exit ^3
            }
            if %b ^4 { exit ^4 } else { exit ^0 }
            exit ^1
          }
          return
        }",
    );
}

#[test]
fn a_continue_construct_that_leaves_early_moves_to_the_body() {
    check(
        "OpBranch %head
        %head = OpLabel OpLoopMerge %merge %next None OpBranch %next
        %next = OpLabel OpBranchConditional %a %merge %latch
        %latch = OpLabel OpStore %out %1 OpBranch %head
        %merge = OpLabel OpReturn",
        "fn @main() {
          loop ^0 [None] head ^1 {
            block ^2 { exit ^2 }
            if %a ^3 { exit ^0 }
            Store %out, 1u32
            exit ^4
          } next ^4 { exit ^1 }
          return
        }",
    );
}

#[test]
fn a_branch_without_a_merge_is_an_if_with_an_exiting_arm() {
    check(
        "OpSelectionMerge %merge None OpBranchConditional %a %then %merge
        %then = OpLabel OpBranchConditional %b %rest %merge
        %rest = OpLabel OpStore %out %1 OpBranch %merge
        %merge = OpLabel OpReturn",
        "fn @main() {
          if %a ^0 [None] {
            if %b ^1 { exit ^1 } else { exit ^0 }
            Store %out, 1u32
            exit ^0
          }
          return
        }",
    );
}

#[test]
fn arms_that_join_before_the_merge_are_in_a_block() {
    check(
        "OpSelectionMerge %merge None OpBranchConditional %a %then %else
        %then = OpLabel OpBranchConditional %b %merge %early
        %else = OpLabel OpBranch %early
        %early = OpLabel %x = OpPhi %u32 %1 %then %2 %else OpStore %out %x OpBranch %merge
        %merge = OpLabel OpReturn",
        "fn @main() {
          block ^0 {
            (%0: u32) = if %a ^1 [None] {
              if %b ^2 { exit ^0 }
              exit ^1(1u32)
            } else { exit ^1(2u32) }
            Store %out, %0
            exit ^0
          }
          return
        }",
    );
}

#[test]
fn unreachable_merges_and_continues_are_not_read() {
    check(
        "OpBranch %head
        %head = OpLabel %i = OpPhi %u32 %0 %entry %dead %next OpLoopMerge %merge %next None OpBranch %body
        %body = OpLabel OpSelectionMerge %after None OpBranchConditional %a %then %else
        %then = OpLabel OpReturn
        %else = OpLabel OpUnreachable
        %after = OpLabel OpStore %out %1 OpBranch %next
        %next = OpLabel %dead = OpNot %u32 %i OpBranch %head
        %merge = OpLabel OpStore %out %2 OpReturn",
        "fn @main() {
          loop ^0 [None] head ^1(%0: u32 = 0u32) {
            if %a ^2 [None] { return } else { unreachable }
            unreachable
          } next ^3 { exit ^1(%0) }
          unreachable
        }",
    );
}

#[test]
fn phis_swap_in_a_header_that_is_its_own_continue_target() {
    check(
        "OpBranch %head
        %head = OpLabel %x = OpPhi %u32 %0 %entry %y %head %y = OpPhi %u32 %1 %entry %x %head
        OpLoopMerge %merge %head None OpBranchConditional %a %head %merge
        %merge = OpLabel OpStore %out %x OpReturn",
        "fn @main() {
          (%0: u32) = loop ^0 [None] head ^1(%1: u32 = 0u32, %2: u32 = 1u32) {
            if %a ^2 { exit ^2 } else { exit ^0(%1) }
            exit ^3(%2, %1)
          } next ^3(%3: u32, %4: u32) { exit ^1(%3, %4) }
          Store %out, %0
          return
        }",
    );
}

#[test]
fn a_phi_with_one_value_keeps_its_decorations() {
    let body = "OpBranch %only
        %only = OpLabel %x = OpPhi %u32 %n %entry %y = OpPhi %u32 %1 %entry %z = OpIAdd %u32 %x %y OpReturn";
    check(
        Shader { header: "OpDecorate %x NonUniform", ..body.into() },
        "fn @main() {
          %0: u32 = CopyObject %n [NonUniform]
          %1: u32 = IAdd %0, 1u32
          return
        }",
    );
}
