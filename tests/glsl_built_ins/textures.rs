use crate::shader::{FRAGMENT, Shader};

const TEXTURES: Shader = Shader {
    extensions: "ARB_sparse_texture2 ARB_sparse_texture_clamp EXT_nonuniform_qualifier",
    declarations: "uniform sampler2D s; uniform sampler2DShadow depth; uniform samplerCubeArrayShadow cubes;
        uniform sampler2DMS samples; uniform samplerBuffer texels; uniform texture2D t; uniform sampler filtering;
        uniform sampler2D many[]; uniform texture2D bare[];",
    ..FRAGMENT
};

#[test]
fn operands_are_in_the_order_of_their_bits() {
    TEXTURES.check(
        "texture(s, f2) => ImageSampleImplicitLod(s, f2)
        textureOffsetClampARB(s, f2, ivec2(1), 2, f) => ImageSampleImplicitLod(s, f2, Bias|ConstOffset|MinLod, f, [1 1], 2)
        textureGrad(s, f2, vec2(1), vec2(2)) => ImageSampleExplicitLod(s, f2, Grad, [1 1], [2 2])
        textureProjLod(s, f4, f) => ImageSampleProjExplicitLod(s, VectorShuffle(f4, f4, 0, 1, 3), Lod, f)
        texelFetch(samples, i2, i) => ImageFetch(Image(samples), i2, Sample, i)
        texelFetch(texels, i) => ImageFetch(texels, i)
        textureGather(s, f2) => ImageGather(s, f2, 0)
        textureGatherOffset(s, f2, i2, 3) => ImageGather(s, f2, 3, Offset, i2)
        sparseTextureARB(s, f2, f4, f) => CompositeExtract(ImageSparseSampleImplicitLod(s, f2, Bias, f), 0)
        textureSize(s, i) => ImageQuerySizeLod(Image(s), i)
        textureSize(samples) => ImageQuerySize(Image(samples))",
    );
}

#[test]
fn the_depth_reference_is_taken_from_the_coordinate() {
    TEXTURES.check(
        "texture(depth, f3) => ImageSampleDrefImplicitLod(depth, f3, CompositeExtract(f3, 2))
        textureProj(depth, f4) => ImageSampleProjDrefImplicitLod(depth, VectorShuffle(f4, f4, 0, 1, 3), CompositeExtract(f4, 2))
        texture(cubes, f4, f) => ImageSampleDrefImplicitLod(cubes, f4, f)
        textureGather(depth, f2, f) => ImageDrefGather(depth, f2, f)",
    );
}

#[test]
fn without_derivatives_the_base_level_is_used() {
    Shader { stage: "vert", ..TEXTURES }.check(
        "texture(s, f2) => ImageSampleExplicitLod(s, f2, Lod, 0)
        texture(s, f2, f) => error: is not available in vertex shaders",
    );
    let declarations = "uniform sampler2D s; layout(local_size_x = 4, derivative_group_linearKHR) in;";
    Shader { stage: "comp", extensions: "KHR_compute_shader_derivatives", declarations, ..TEXTURES }
        .check("texture(s, f2) => ImageSampleImplicitLod(s, f2)");
}

#[test]
fn non_uniform_reaches_what_the_instruction_takes() {
    TEXTURES.check(
        "texture(many[nonuniformEXT(i)], f2) => ImageSampleImplicitLod(Load*(AccessChain*(many, CopyObject*(i))), f2)
        textureSize(many[nonuniformEXT(i)], 0) => ImageQuerySizeLod(Image*(Load*(AccessChain*(many, CopyObject*(i)))), 0)
        nonuniformEXT int n; texelFetch(many[n], i2, 0) => ImageFetch(Image*(Load*(AccessChain*(many, n))), i2, Lod, 0)
        nonuniformEXT int n; texture(sampler2D(bare[n], filtering), f2) => ImageSampleImplicitLod(SampledImage*(Load*(AccessChain*(bare, n)), filtering), f2)",
    );
}

#[test]
fn a_sampled_image_is_made_in_the_block_that_uses_it() {
    let assembly = TEXTURES.assembly("texture(sampler2D(t, filtering), b ? f2++ : f2--)");
    let last_block = assembly.rsplit("OpLabel").next().unwrap();
    assert!(last_block.contains("OpSampledImage") && last_block.contains("OpImageSample"), "{assembly}");
}

#[test]
fn arguments_are_checked() {
    TEXTURES.check(
        "textureOffset(s, f2, i2) => error: needs the extension GL_EXT_texture_offset_non_const
        textureOffset(s, f2, ivec2(0, 8)) => error: an offset must be from -8 to 7, and is 8
        textureGather(s, f2, 4) => error: the component must be 0, 1, 2 or 3
        textureGather(s, f2, i) => error: must be a constant expression
        textureLod(cubes, f4, f, f) => error: needs the extension GL_EXT_texture_shadow_lod
        texelFetch(t, i2, 0) => error: needs the extension GL_EXT_samplerless_texture_functions
        texture(t, f2) => error: `texture` cannot be used on a `texture2D`
        texture(samples, f2) => error: `texture` cannot be used on a `sampler2DMS`",
    );
}

#[test]
fn old_names_work_in_old_shaders() {
    Shader {
        version: "130",
        extensions: "",
        declarations: "uniform sampler2D s; uniform sampler2DShadow depth;",
        ..TEXTURES
    }
    .check(
        "texture2DLod(s, f2, f) => ImageSampleExplicitLod(s, f2, Lod, f)
        textureCube(s, f3) => error: cannot be used on a `sampler2D`",
    );
}
