use super::{COMPUTE, Shader};

const SHADER: Shader = Shader {
    preamble: "#version 460
        int n; buffer Data { vec4 v; int cells[8]; };
        int next() { return ++n; }
        void both(int a, int b) {}
        void change(inout int a, out float b) {}",
    ..COMPUTE
};

#[track_caller]
fn check(statement: &str, patterns: &[&str]) {
    SHADER.check(&format!("void main() {{ {statement}; }}"), &[&["fn @main"], patterns].concat());
}

#[test]
fn an_operand_is_read_before_a_later_one_can_change_it() {
    check("int x = n + next()", &["Load %n", "FunctionCall @next", "IAdd"]);
    check("both(n, next())", &["Load %n", "FunctionCall @next", "FunctionCall @both"]);
    check("cells[n] = next()", &["Load %n", "FunctionCall @next", "Store"]);
}

#[test]
fn the_place_of_an_argument_is_found_once_and_written_after_the_call() {
    check(
        "double d; change(cells[next()], d)",
        &["FunctionCall @next", "FunctionCall @change", "f64 = FConvert", "Store %d"],
    );
    assert_eq!(SHADER.compile("void main() { cells[next()] += 1; }").unwrap().matches("Call @next").count(), 1);
}

#[test]
fn an_operand_with_an_effect_or_a_risk_is_skipped_by_a_branch() {
    check("bool b = n > 0 && next() > 0", &["if ", "FunctionCall @next"]);
    check("int x = n < 8 ? cells[n] : 0", &["if ", "AccessChain", "!Select"]);
    check("int x = n < 8 ? n + 1 : 0", &["Select", "!if "]);
}

#[test]
fn a_swizzle_is_stored_component_by_component() {
    check("v.wx = vec2(1, 2)", &["AccessChain …, 3u32", "Store …, 1.0f32", "AccessChain …, 0u32", "Store …, 2.0f32"]);
}

#[test]
fn constant_expressions_fold() {
    check("const mat2 m = mat2(2); int a[int(m[1].y) + max(1, 3)]; n = a.length() << 1", &["Store %n, 10i32"]);
}

#[test]
fn the_best_overload_needs_the_mildest_conversions() {
    let source = "void f(double x) { n = 1; } void f(float x) { n = 2; } void main() { f(1); }";
    SHADER.check(source, &["Store %n, 2i32", "!Store %n, 1i32"]);
}

#[test]
fn only_a_compound_assignment_may_read_what_is_writeonly() {
    let shader = Shader { preamble: "#version 460\nwriteonly buffer Data { int x; };", ..COMPUTE };
    shader.check("void main() { x |= 1; }", &["Load", "BitwiseOr", "Store", "!NonReadable"]);
    shader.refuses("void main() { x = x | 1; }", &["1: this is `writeonly`, and cannot be read"]);
}
