use super::{COMPUTE, Shader};
use crate::Stage;

const SHADER: Shader = Shader { preamble: "#version 460\n#extension GL_EXT_scalar_block_layout : require", ..COMPUTE };
const VERTEX: Shader = Shader { stage: Stage::Vertex, ..COMPUTE };

#[test]
fn each_packing_has_its_offsets_and_strides() {
    let rows = [("std140", 16, 32, 16, 64, 16, 96), ("std430", 16, 28, 4, 40, 8, 56), ("scalar", 4, 16, 4, 24, 8, 40)];
    for (packing, vector, array, stride, matrix, column, last) in rows {
        SHADER.check(
            &format!("layout({packing}) buffer B {{ float a; vec3 b; float c[2]; mat2 d; bool e; }}; void main() {{}}"),
            &[
                &format!("b: vec3<f32> offset {vector}"),
                &format!("c: array<f32, 2, stride {stride}> offset {array}"),
                &format!("d: mat2x2<f32, stride {column}> offset {matrix}"),
                &format!("e: u32 offset {last}"),
            ],
        );
    }
}

#[test]
fn matrix_order_reaches_into_structs() {
    SHADER.check(
        "struct S { mat2x4 m; }; layout(row_major) buffer B { S s; layout(column_major) mat2x4 c; }; void main() {}",
        &["m: mat2x4<f32, stride 8, row_major>", "c: mat2x4<f32, stride 16> offset 32"],
    );
}

#[test]
fn stated_offsets_are_checked() {
    let block = |members| format!("buffer B {{ {members} }}; void main() {{}}");
    SHADER.check(&block("layout(offset = 20) vec3 a; layout(align = 64) int b;"), &["offset 20", "offset 64"]);
    SHADER.refuses(&block("layout(offset = 2) float a;"), &["1: …multiple of 4"]);
    SHADER.refuses(&block("layout(offset = 8) vec3 a;"), &["1: …cross a multiple of 16"]);
    SHADER.refuses(&block("vec4 a;\n layout(offset = 8) float b;"), &["2: this member overlaps"]);
}

#[test]
fn an_array_without_a_size_takes_that_of_its_highest_index() {
    SHADER.check("float a[]; void main() { a[5] = a[2]; }", &["%a: ptr<Private, array<f32, 6>>"]);
    SHADER.check("buffer B { int a[]; int b; }; void main() { b = a[2]; }", &["b: i32 offset 12"]);
    SHADER.check("void main() { int a[][] = {{1, 2, 3}, {4, 5, 6}}; }", &["array<array<i32, 3>, 2>"]);
    SHADER.refuses("float a[]; void f() { a[5] = 1; }\n float a[4]; void main() {}", &["2: …index 5 is used"]);
    SHADER.refuses("float a[]; void main() { int i; a[i] = 1; }", &["1: …only have a constant index"]);
    VERTEX.check("void main() { gl_ClipDistance[2] = 1; }", &["gl_ClipDistance: array<f32, 3>"]);
}

#[test]
fn locations_and_bindings_are_given_around_those_that_are_stated() {
    VERTEX.check(
        "layout(location = 2) in vec4 a; in mat2 b; in dvec4 c; in float d;
        layout(binding = 0) uniform sampler2D s; uniform sampler2D t; void main() {}",
        &["%b: …Location 0", "%c: …Location 3", "%d: …Location 5", "%t: …Binding 1"],
    );
    VERTEX.refuses("layout(location = 0) out mat2 a;\n layout(location = 1) out vec2 b;", &["2: location 1 is taken"]);
    VERTEX.refuses("uniform sampler2D s[2][2]; void main() {}", &["1: …one dimension"]);
}

#[test]
fn a_type_that_is_only_for_storage_is_never_a_constant_or_a_variable() {
    let shader = Shader { preamble: "#version 460\n#extension GL_EXT_shader_16bit_storage : require", ..COMPUTE };
    shader.check("buffer B { float16_t h; }; void main() { h = float16_t(1.0); }", &["f16 = FConvert 1.0f32"]);
    shader.refuses("void main() { float16_t h; }", &["1: a `float16_t` outside a block"]);
}
