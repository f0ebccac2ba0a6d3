use super::{COMPUTE, Shader};
use crate::Stage;

const ES: Shader = Shader {
    stage: Stage::Fragment,
    preamble: "#version 310 es
        precision mediump float;
        in float medium; in highp float high; out highp float result;",
};

#[test]
fn an_operation_has_the_highest_precision_of_its_operands() {
    ES.check("void main() { result = medium * 2.0 + high; }", &["FMul …[RelaxedPrecision]", "!FAdd …Relaxed"]);
}

#[test]
fn a_default_precision_ends_with_its_scope() {
    ES.check("void main() { { precision highp float; float a; } float b; }", &["!%a: …Relaxed", "%b: …Relaxed"]);
    let bare = Shader { preamble: "#version 310 es", ..ES };
    bare.refuses("void main() { float a; }", &["1: `float` has no default precision"]);
}

#[test]
fn precise_reaches_all_that_contributes() {
    COMPUTE.check(
        "float a, b;
        float square(float x) { return x * x; }
        void main() { float sum = a + b; precise float exact = square(sum) - 1; float loose = a / b; }",
        &["FMul …[NoContraction]", "FAdd …[NoContraction]", "FSub …[NoContraction]", "!FDiv …NoContraction"],
    );
}
