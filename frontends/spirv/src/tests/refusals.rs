use spivot_ir::ErrorKind::{Invalid, Limit, Unsupported};
use spivot_ir::{MAX_NESTING, MAX_TYPE_DEPTH};

use super::declarations::{BUFFER_BLOCK, PHYSICAL_MATRIX};
use super::{Shader, check_refused, read};

#[test]
fn irreducible_flow() {
    let body = "OpBranchConditional %a %left %right
        %left = OpLabel OpBranch %right
        %right = OpLabel OpBranch %left";
    check_refused(body, Invalid, "%", "not structured control flow");
    check_refused("OpBranch %self %self = OpLabel OpBranch %self", Invalid, "%self", "not structured control flow");
}

#[test]
fn two_cases_that_fall_into_one() {
    let body = "OpSelectionMerge %merge None OpSwitch %n %shared 1 %one 2 %two
        %one = OpLabel OpBranch %shared
        %two = OpLabel OpBranch %shared
        %shared = OpLabel OpBranch %merge
        %merge = OpLabel OpReturn";
    check_refused(body, Invalid, "%shared", "not structured control flow");
}

#[test]
fn recursion() {
    check_refused("%r = OpFunctionCall %void %main OpReturn", Invalid, "%r", "this call is recursive");
}

#[test]
fn a_use_that_its_definition_does_not_dominate() {
    for (in_else, after) in [("OpStore %out %x", ""), ("", "OpStore %out %x")] {
        let body = format!(
            "OpSelectionMerge %merge None OpBranchConditional %a %then %else
            %then = OpLabel %x = OpNot %u32 %n OpBranch %merge
            %else = OpLabel {in_else} OpBranch %merge
            %merge = OpLabel {after} OpReturn"
        );
        check_refused(&*body, Invalid, "OpStore", "used on a path that does not define it");
    }
    check_refused("OpStore %out %x %x = OpNot %u32 %n OpReturn", Invalid, "OpStore", "not defined before this use");
}

#[test]
fn storage_classes_that_disagree() {
    let shader = Shader { declarations: "%v = OpVariable %private Workgroup", ..Shader::default() };
    check_refused(shader, Invalid, "%v ", "in Workgroup memory, but its type points elsewhere");
    let body = "%p = OpAccessChain %private %buffer %0 OpReturn";
    check_refused(Shader { body, ..BUFFER_BLOCK }, Invalid, "%p ", "from StorageBuffer to Private memory");
    let body = "%p = OpCopyObject %word %out OpReturn";
    check_refused(Shader { body, ..BUFFER_BLOCK }, Invalid, "%p ", "");
}

#[test]
fn a_global_variable_of_void() {
    let declarations = "%ptr = OpTypePointer Private %void %v = OpVariable %ptr Private";
    check_refused(Shader { declarations, ..Shader::default() }, Invalid, "%v ", "is not the type of a value");
}

#[test]
fn decorations_that_would_be_lost() {
    for (header, message) in [
        ("OpDecorate %nothing Binding 1", "is never defined"),
        ("OpDecorate %entry NonUniform", "OpLabel, which cannot be decorated"),
        ("OpDecorate %action Flat", "OpTypeFunction, which cannot be decorated"),
        ("OpDecorate %g Flat %g = OpDecorationGroup OpGroupDecorate %g %nothing", "is never defined"),
        ("OpMemberDecorate %out 0 Offset 0", "has no such member"),
    ] {
        check_refused(Shader { header, ..Shader::default() }, Invalid, &header[..12], message);
    }
}

#[test]
fn pointers_that_would_lose_what_their_type_lacks() {
    for (shader, ty, base, message) in [
        (BUFFER_BLOCK, "%word", "%buffer", "a pointer into a BufferBlock cannot be passed on"),
        (PHYSICAL_MATRIX, "%matrix", "%address", "the matrix's stride and order"),
    ] {
        let declarations = &format!(
            "{} %null = OpConstantNull {ty} %takes = OpTypeFunction %void {ty} %slot = OpTypePointer Private {ty}
            %kept = OpVariable %slot Private",
            shader.declarations
        );
        let functions = &format!(
            "%f = OpFunction %void None %takes %param = OpFunctionParameter {ty} %l = OpLabel OpReturn OpFunctionEnd"
        );
        for (before, user) in [
            ("", "%r = OpFunctionCall %void %f %p".into()),
            ("", "OpStore %kept %p".into()),
            ("", format!("%r = OpSelect {ty} %a %null %p")),
            ("OpBranch %next %next = OpLabel", format!("%r = OpPhi {ty} %p %entry")),
        ] {
            let body = &format!("%p = OpAccessChain {ty} {base} %0 {before} {user} OpReturn");
            check_refused(Shader { declarations, body, functions, ..shader }, Unsupported, &user, message);
        }
    }
}

#[test]
fn truncation() {
    let words = BUFFER_BLOCK.words();
    let message = |length: usize| read(&words[..length]).map(drop).unwrap_err().to_string();
    assert!((0..words.len()).all(|length| !message(length).is_empty()));
    assert_eq!(&*message(4), "this is not a SPIR-V module: it lacks the header");
    assert_eq!(&*message(6), "the instruction has 2 words, but the module ends before that");
    assert_eq!(&*message(words.len() - 1), "the module ends in the middle of a function");
}

#[test]
fn types_nested_too_deeply() {
    let array = |depth| format!("%t{depth} = OpTypeArray %t{} %1 ", depth - 1);
    let declarations = &format!("%t0 = OpTypeInt 16 0 {}", (1..=MAX_TYPE_DEPTH + 1).map(array).collect::<String>());
    check_refused(Shader { declarations, ..Shader::default() }, Limit, "%t256", "types nest more than 255 deep");
}

#[test]
fn constructs_nested_too_deeply() {
    let open = |n| format!("OpSelectionMerge %m{n} None OpBranchConditional %a %t{n} %m{n} %t{n} = OpLabel ");
    let close = |n| format!("OpBranch %m{n} %m{n} = OpLabel ");
    let body: String = (0..=MAX_NESTING).map(open).chain((0..=MAX_NESTING).rev().map(close)).collect();
    let body = body + "OpReturn";
    spivot_ir::stack::on_large(|| check_refused(&*body, Limit, "OpBranchConditional %a %t1023", "more than 1023"));
}
