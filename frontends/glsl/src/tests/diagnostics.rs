use super::{COMPUTE, Shader};

#[test]
fn each_fault_is_reported_once() {
    let messages = COMPUTE.compile(
        "float a = true;
        void main() {
            int b = ;
            vec2 v; a = b;
            v.z = 1;
            break;
        }",
    );
    let lines: Vec<&str> = messages.as_ref().unwrap_err().lines().map(|line| &line[..1]).collect();
    assert_eq!(lines.into_iter().filter(|&line| line != "0").collect::<String>(), "3156", "{messages:?}");
}

#[test]
fn a_failed_call_lists_its_candidates() {
    COMPUTE.refuses(
        "void f(int a, float b) {}\n void f(float a, int b) {}\n void main() { f(1, 1); f(true); }",
        &[
            "3: the call `f(int, int)` is ambiguous",
            "1: candidate: `void f(int, float)`",
            "2: candidate",
            "3: …matches no",
        ],
    );
}

#[test]
fn what_is_missing_is_named() {
    COMPUTE.refuses("void main() { subgroupAdd(1); }", &["1: …GL_KHR_shader_subgroup_arithmetic"]);
    COMPUTE.refuses("void main() { int64_t big; }", &["1: `int64_t`…int64"]);
    COMPUTE.refuses("void main() { gl_FragCoord; }", &["1: `gl_FragCoord`…compute"]);
    COMPUTE.refuses("void main() { int length_of; lenght_of = 1; }", &["did you mean `length_of`?"]);
}

#[test]
fn recursion_is_refused_even_if_it_is_never_called() {
    COMPUTE.refuses("void g();\n void f() { g(); }\n void g() { f(); }\n void main() {}", &["recursive"]);
}

#[test]
fn a_switch_cannot_end_with_a_label() {
    COMPUTE.refuses("void main() { switch (1) { case 0: break;\n default: } }", &["2: the last label"]);
}

#[test]
fn qualifiers_are_checked_where_there_is_no_variable() {
    let refuses = |line: &str, pattern| COMPUTE.refuses(&format!("{line}\nvoid main() {{}}"), &[pattern]);
    refuses("const int f() { return 1; }", "1: the result of a function cannot be `const`");
    refuses("coherent int f() { return 1; }", "1: `coherent` is for images and buffers");
    refuses("inout struct S { int a; };", "1: a declaration with `inout` is not available");
    refuses("lowp struct S { int a; };", "1: a `S` cannot have a precision");
    let pointers = Shader { preamble: "#version 460\n#extension GL_SPIVOT_variable_pointers : require", ..COMPUTE };
    pointers.check("coherent readonly buffer int* f() { return nullptr; } void main() { f(); }", &["FunctionCall @f"]);
}

#[test]
fn a_mesh_cannot_be_larger_than_it_is_declared() {
    let shader =
        Shader { stage: crate::Stage::Mesh, preamble: "#version 460\n#extension GL_EXT_mesh_shader : require" };
    let source =
        "void main() { SetMeshOutputsEXT(4, 1); }\n layout(triangles, max_vertices = 3, max_primitives = 1) out;";
    shader.refuses(source, &["1: this sets more outputs"]);
}

#[test]
fn nesting_has_limits_and_a_chain_of_operators_has_none() {
    let in_main = |body: String| format!("int n; void main() {{ {body}; }}");
    let check = move || {
        COMPUTE.refuses(&in_main("(".repeat(300) + "1" + &")".repeat(300)), &["expressions nest more than 256"]);
        COMPUTE.refuses(&in_main("{".repeat(600) + &"}".repeat(600)), &["statements nest more than 500"]);
        COMPUTE.refuses(&in_main(format!("int a{}", "[1]".repeat(300))), &["types nest more than"]);
        COMPUTE.refuses(&in_main("int a[300000]; a == a".into()), &["take apart more than 262144"]);
        COMPUTE.check(&in_main(format!("n = n{}", " + n".repeat(20_000))), &["Store %n"]);
    };
    spivot_ir::stack::on_large(check);
}

#[test]
fn every_member_of_a_long_struct_is_found() {
    let members: String = (0..20).map(|index| format!("int m{index}; ")).collect();
    for index in [0, 11, 12, 19] {
        let source = format!("struct S {{ {members} int m{index}; }}; void main() {{}}");
        COMPUTE.refuses(&source, &[&format!("there is a member `m{index}` already")]);
        COMPUTE.check(
            &format!("struct S {{ {members} }}; S f() {{ S s; return s; }} void main() {{ int i = f().m{index}; }}"),
            &[&format!("CompositeExtract…{index}")],
        );
    }
}
