use super::{COMPUTE, Shader};
use crate::Stage;

const WEB: Shader = Shader { stage: Stage::Fragment, preamble: "precision mediump float;" };
const DESKTOP: Shader = Shader { stage: Stage::Fragment, preamble: "#version 330 core" };

#[test]
fn loose_uniforms_are_gathered_in_std140() {
    WEB.check(
        "uniform float time; uniform vec3 tint; uniform sampler2D map; uniform bool flags[2]; varying vec2 uv;
        void main() { gl_FragColor = flags[1] ? texture2D(map, uv * time) : vec4(tint, 1.0); }",
        &[
            "struct $LooseUniforms [Block]",
            "time: f32 offset 0",
            "tint: vec3<f32> offset 16",
            "flags: array<u32, 2, stride 16> offset 32",
            "global …$LooseUniforms…Binding 0",
            "%map: …Binding 1",
            "%uv: ptr<Input…Location 0",
            "%FragColor: ptr<Output…Location 0",
            "ImageSampleImplicitLod",
        ],
    );
}

#[test]
fn a_varying_is_an_output_of_the_vertex_stage() {
    Shader { stage: Stage::Vertex, preamble: "#version 120" }.check(
        "attribute vec4 position; varying vec4 colour; void main() { gl_Position = colour = position; }",
        &["%position: ptr<Input", "%colour: ptr<Output"],
    );
}

#[test]
fn a_struct_that_holds_samplers_is_split() {
    let declarations = "struct Material { sampler2D map; float shine; }; uniform Material material; out vec4 colour;\n";
    DESKTOP.check(
        &format!("{declarations} void main() {{ colour = texture(material.map, vec2(0)) * material.shine; }}"),
        &["material.map…Binding 0", "material.shine…offset 0", "ImageSampleImplicitLod"],
    );
    let passed = format!("{declarations} void f(Material m) {{}} void main() {{ f(material); }}");
    DESKTOP.refuses(&passed, &["2: …only its members can be used"]);
}

#[test]
fn what_a_block_cannot_keep_is_refused() {
    DESKTOP.refuses("uniform float gain = 1.0; void main() {}", &["1: …cannot keep its initialiser"]);
    COMPUTE.refuses("uniform float gain; void main() {}", &["1: …must be in a block"]);
}
