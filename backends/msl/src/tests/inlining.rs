//! What may be written inside the expression that uses it, and what must keep its place.

use super::check;

#[test]
fn a_load_passes_a_store_to_other_memory() {
    check("%0: u32 = Load %x; Store %tally, %i; Store %y, %0", "tally = i; second.value = first.value;");
}

#[test]
fn a_load_stays_before_a_store_to_any_buffer() {
    check("%0: u32 = Load %x; Store %y, %i; Store %tally, %0", "uint _1 = first.value; second.value = i; tally = _1;");
}

#[test]
fn a_load_stays_before_a_store_through_a_selected_pointer() {
    check(
        "%v: ptr<Function, u32> = Variable 1u32
        %w: ptr<Function, u32> = Variable 2u32
        %p: ptr<Function, u32> = Select %a, %v, %w
        %0: u32 = Load %v; Store %p, %i; Store %x, %0",
        "uint v = 1u; uint w = 2u; thread uint* p = a ? &v : &w; uint _1 = v; *p = i; first.value = _1;",
    );
}

#[test]
fn a_load_stays_out_of_a_loop_that_writes_its_variable_later() {
    check(
        "%v: ptr<Function, u32> = Variable %i
        %0: u32 = Load %v
        loop ^0 head ^1 { Store %x, %0; Store %v, 0u32; if %a ^2 { exit ^0 }; exit ^3 } next ^3 { exit ^1 }",
        "uint v = i; uint _1 = v; while (true) { first.value = _1; v = 0u; if (a) { break; } }",
    );
}

#[test]
fn an_index_is_read_where_the_pointer_was_made() {
    check(
        "%v: ptr<Function, u32> = Variable %i
        %items: ptr<Function, array<u32, 8>> = Variable
        %0: u32 = Load %v
        %1: ptr<Function, u32> = AccessChain %items, %0
        Store %v, 0u32; Store %1, 1u32",
        "uint v = i; uint _1 = v; array<uint, 8> items; v = 0u; items[_1] = 1u;",
    );
}

#[test]
fn a_load_stays_before_a_call_only_if_that_writes() {
    check(
        "%0: u32 = Load %tally; FunctionCall @clear; Store %x, %0",
        "uint _1 = tally; clear(tally); first.value = _1;",
    );
    check(
        "%0: u32 = Load %tally; %z: u32 = FunctionCall @twice, %i; %1: u32 = IAdd %0, %z; Store %x, %1",
        "uint z = twice(i); first.value = tally + z;",
    );
}

#[test]
fn a_load_stays_before_a_barrier() {
    check(
        "%0: u32 = Load %tally; ControlBarrier 2u32, 2u32, 264u32; Store %x, %0",
        "uint _1 = tally; threadgroup_barrier(mem_flags::mem_threadgroup); first.value = _1;",
    );
}

#[test]
fn a_convergent_operation_is_inlined_where_the_same_invocations_run_it() {
    check(
        "%0: u32 = GroupNonUniformIAdd 3u32, Reduce, %i
        Store %x, %0",
        "first.value = simd_sum(i);",
    );
}

#[test]
fn a_convergent_operation_stays_out_of_an_operand_that_may_be_skipped() {
    check(
        "%0: u32 = GroupNonUniformIAdd 3u32, Reduce, %i
        %1: u32 = Select %a, %0, 0u32; Store %x, %1",
        "uint _1 = simd_sum(i); first.value = a ? _1 : 0u;",
    );
    check(
        "%0: u32 = GroupNonUniformIAdd 3u32, Reduce, %i
        %1: bool = IEqual %0, 1u32; %2: bool = LogicalAnd %a, %1
        if %2 ^0 { Store %x, %i; exit ^0 }",
        "uint _1 = simd_sum(i); if (a && _1 == 1u) { first.value = i; }",
    );
}

#[test]
fn a_convergent_operation_stays_before_control_flow() {
    check(
        "%0: u32 = GroupNonUniformIAdd 3u32, Reduce, %i
        if %a ^0 { Store %x, %0; exit ^0 }",
        "uint _1 = simd_sum(i); if (a) { first.value = _1; }",
    );
    check(
        "%0: u32 = GroupNonUniformIAdd 3u32, Reduce, %i
        if %a ^0 { return }; Store %x, %0",
        "uint _1 = simd_sum(i); if (a) { return; } first.value = _1;",
    );
}
