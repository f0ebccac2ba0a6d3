use super::{COMPUTE, Shader};

const SHADER: Shader = Shader {
    preamble: "#version 460
        #extension GL_EXT_nonuniform_qualifier : require
        buffer Data { int cells[]; } buffers[];
        uniform texture2D textures[];
        uniform sampler plain;
        int i;",
    ..COMPUTE
};

#[test]
fn the_pointer_of_every_access_is_decorated() {
    let chain = "%2: …AccessChain %buffers, …[NonUniform]";
    let check = |statement, used| SHADER.check(&format!("void main() {{ {statement}; }}"), &[chain, used]);
    check("buffers[nonuniformEXT(i)].cells[0] = 1", "Store %2");
    check("i = buffers[nonuniformEXT(i)].cells[0]", "Load %2");
    check("atomicAdd(buffers[nonuniformEXT(i)].cells[0], 1)", "AtomicIAdd %2");
    check("i = buffers[nonuniformEXT(i)].cells.length()", "ArrayLength %2");
}

#[test]
fn it_spreads_from_a_variable_through_arithmetic() {
    let source = "void main() { nonuniformEXT int j = i; buffers[j + 1].cells[0] = 1; }";
    SHADER.check(source, &["IAdd …[NonUniform]", "AccessChain …[NonUniform]"]);
    SHADER.check("void main() { buffers[i].cells[0] = 1; }", &["!NonUniform"]);
}

#[test]
fn a_constructed_sampler_is_decorated_however_it_is_written() {
    for sampler in ["sampler2D(textures[nonuniformEXT(i)], plain)", "nonuniformEXT(sampler2D(textures[i], plain))"] {
        SHADER.check(
            &format!("void main() {{ texelFetch({sampler}, ivec2(0), 0); }}"),
            &["AccessChain …[NonUniform]", "SampledImage …[NonUniform]", "= Image …[NonUniform]", "ImageFetch"],
        );
    }
}
