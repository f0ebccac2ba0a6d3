use crate::shader::{COMPUTE, FRAGMENT, Shader};

const IMAGES: Shader = Shader {
    extensions: "EXT_nonuniform_qualifier",
    declarations: "layout(r32i) uniform iimage2D ints; layout(r32ui) uniform uimage2DMSArray samples;
        layout(rgba8) uniform imageCubeArray cubes; layout(rgba8ui) readonly uniform uimageBuffer bytes;
        writeonly uniform image3D volume; layout(r32f) uniform image1D floats; layout(r32ui) uniform uimage2D many[];",
    ..COMPUTE
};

#[test]
fn every_format() {
    let floats = "Rgba32f Rgba16f Rg32f Rg16f R32f R16f Rgba16 Rgba8 Rg16 Rg8 R16 R8 Rgba16Snorm Rgba8Snorm Rg16Snorm \
        Rg8Snorm R16Snorm R8Snorm R11fG11fB10f Rgb10A2";
    let signed = "Rgba32i Rgba16i Rgba8i Rg32i Rg16i Rg8i R32i R16i R8i";
    let unsigned = "Rgba32ui Rgba16ui Rgba8ui Rg32ui Rg16ui Rg8ui R32ui R16ui R8ui Rgb10a2ui";
    for (prefix, formats) in [("", floats), ("i", signed), ("u", unsigned), ("i64", "R64i"), ("u64", "R64ui")] {
        for format in formats.split_whitespace() {
            let qualifier =
                format.to_lowercase().replace("snorm", "_snorm").replace("11f", "11f_").replace("a2", "_a2");
            let declarations = format!("layout({qualifier}) uniform {prefix}image2D image;").leak();
            Shader { extensions: "EXT_shader_image_int64", declarations, ..COMPUTE }
                .check_declared(&format!("imageStore(image, i2, imageLoad(image, i2)) => 2D 0 0 0 2 {format}\n"));
        }
    }
}

#[test]
fn loads_stores_and_queries() {
    IMAGES.check(
        "imageLoad(ints, i2) => ImageRead(ints, i2)
        imageLoad(cubes, i3) => ImageRead(cubes, i3)
        imageLoad(samples, i3, 2) => ImageRead(samples, i3, Sample, 2)
        imageStore(samples, i3, i, u4) => ImageWrite(samples, i3, u4, Sample, i)
        imageStore(volume, i3, f4) => ImageWrite(volume, i3, f4)
        i3 = imageSize(cubes) => Store(i3, ImageQuerySize(cubes))
        i = imageSize(bytes) => Store(i, ImageQuerySize(bytes))
        imageSamples(samples) => ImageQuerySamples(samples)
        imageSamples(ints) => error: cannot be used on a `iimage2D`
        imageLoad(samples, i3) => error: candidate: `uvec4 imageLoad(uimage2DMSArray, ivec3, int)`
        imageLoad(volume, i3) => error: this is `writeonly`
        imageStore(bytes, i, u4) => error: this is `readonly`",
    );
    IMAGES.check_declared("imageStore(volume, i3, f4) => OpCapability StorageImageWriteWithoutFormat");
}

#[test]
fn atomics_go_through_a_texel_pointer() {
    IMAGES.check(
        "imageAtomicMin(ints, i2, i) => AtomicSMin(ImageTexelPointer(ints, i2, 0), 1, 0, i)
        imageAtomicMax(samples, i3, i, 7) => AtomicUMax(ImageTexelPointer(samples, i3, i), 1, 0, 7)
        imageAtomicCompSwap(ints, i2, 5, 6) => AtomicCompareExchange(ImageTexelPointer(ints, i2, 0), 1, 0, 0, 6, 5)
        imageAtomicExchange(floats, i, f) => AtomicExchange(ImageTexelPointer(floats, i, 0), 1, 0, f)
        imageAtomicAdd(floats, i, f) => error: needs the extension GL_EXT_shader_atomic_float
        imageAtomicOr(floats, i, f) => error: cannot work on a `float`
        imageAtomicExchange(cubes, i3, f) => error: the format `r32f`",
    );
}

#[test]
fn non_uniform_reaches_the_image_and_the_texel_pointer() {
    IMAGES.check(
        "imageLoad(many[nonuniformEXT(i)], i2) => ImageRead(Load*(AccessChain*(many, CopyObject*(i))), i2)
        imageAtomicOr(many[nonuniformEXT(i)], i2, u) => AtomicOr(ImageTexelPointer*(AccessChain*(many, CopyObject*(i)), i2, 0), 1, 0, u)",
    );
    IMAGES.check_declared("imageSize(many[nonuniformEXT(i)]) => OpCapability StorageImageArrayNonUniformIndexing");
}

#[test]
fn qualifiers_become_operands_in_the_vulkan_memory_model() {
    let declarations = "#pragma use_vulkan_memory_model
        layout(r32i) workgroupcoherent uniform iimage2DMS near; layout(r32i) volatile uniform iimage2D changing;";
    Shader { extensions: "KHR_memory_scope_semantics", declarations, ..COMPUTE }.check(
        "imageLoad(near, i2, i) => ImageRead(near, i2, Sample|MakeTexelVisible|NonPrivateTexel, i, 2)
        imageStore(changing, i2, i4) => ImageWrite(changing, i2, i4, MakeTexelAvailable|NonPrivateTexel|VolatileTexel, 5)
        imageAtomicAdd(changing, i2, 1) => AtomicIAdd(ImageTexelPointer(changing, i2, 0), 5, 32768, 1)",
    );
}

#[test]
fn subpass_inputs_are_read_at_the_fragment() {
    Shader { declarations: "layout(input_attachment_index = 0) uniform subpassInputMS colour;", ..FRAGMENT }
        .check("subpassLoad(colour, i) => ImageRead(colour, [0 0], Sample, i)");
}

#[test]
fn atomic_counters() {
    Shader { target: "opengl4.5", declarations: "layout(binding = 0) uniform atomic_uint c;", ..COMPUTE }.check(
        "atomicCounter(c) => AtomicLoad(c, 1, 0)
        atomicCounterIncrement(c) => AtomicIIncrement(c, 1, 0)
        atomicCounterDecrement(c) => ISub(AtomicIDecrement(c, 1, 0), 1)
        atomicCounterMin(c, u) => AtomicUMin(c, 1, 0, u)
        atomicCounterCompSwap(c, 5, 6) => AtomicCompareExchange(c, 1, 0, 0, 6, 5)",
    );
    let declarations = "layout(binding = 0) uniform atomic_uint c[2]; void count(atomic_uint one) {}";
    Shader { target: "opengl4.5", declarations, ..COMPUTE }.check("count(c[1]) => error: cannot pass one of an array");
}
