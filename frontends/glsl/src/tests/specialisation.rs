use super::{COMPUTE, Shader};

const SHADER: Shader = Shader {
    preamble: "#version 460
        layout(constant_id = 3) const int count = 4;
        layout(constant_id = 4) const float scale = 2;",
    ..COMPUTE
};

#[test]
fn integer_expressions_stay_specialised() {
    SHADER.check(
        "const int twice = count * 2; shared float cells[twice]; void main() {}",
        &["spec %count: i32 = SpecConstant 4 [SpecId 3]", "spec %twice: i32 = IMul %count, 2i32", "array<f32, %twice>"],
    );
}

#[test]
fn equal_expressions_give_one_array_type() {
    SHADER.check("void main() { float a[count + 1], b[count + 1]; a = b; }", &["Store %a"]);
    SHADER.refuses("void main() { float a[count], b[4]; a = b; }", &["1: …`float[count]`, but is `float[4]`"]);
}

#[test]
fn float_arithmetic_runs_in_the_shader() {
    SHADER.check("void main() { const float half_scale = scale / 2; }", &["fn @main", "FDiv %scale, 2.0f32"]);
    SHADER.refuses("const float half_scale = scale / 2; void main() {}", &["1: …must be a constant expression"]);
}

#[test]
fn the_workgroup_size_can_be_specialised() {
    SHADER.check(
        "layout(local_size_x = 8, local_size_x_id = 0, local_size_y = 2) in;
        shared int cells[gl_WorkGroupSize.x]; void main() {}",
        &["spec %0: u32 = SpecConstant 8 [SpecId 0]", "array<i32, %0>", "size(%0, 2u32, 1u32)"],
    );
}

#[test]
fn a_built_in_constant_can_be_given_an_id() {
    SHADER.check("layout(constant_id = 9) gl_MaxImageUnits; void main() {}", &["spec %gl_MaxImageUnits…[SpecId 9]"]);
}

#[test]
fn some_places_need_a_true_constant() {
    SHADER.refuses("void main() { switch (1) { case count: break; } }", &["1: …cannot be a specialisation constant"]);
    SHADER.refuses("void main() { int a[count]; a[4] = 1; }", &["1: index 4 is past the default size"]);
    SHADER.refuses("layout(constant_id = 3) const int other = 1;", &["1: `constant_id = 3` is used already"]);
}
