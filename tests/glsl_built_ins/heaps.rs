use crate::shader::{COMPUTE, Shader};

fn with(declarations: &'static str) -> Shader {
    Shader { extensions: "EXT_descriptor_heap EXT_structured_descriptor_heap", declarations, ..COMPUTE }
}

#[test]
fn arrays_of_descriptors_share_a_heap() {
    let shader = with(
        "layout(descriptor_heap, r32i) uniform iimage2D images[]; layout(descriptor_heap) uniform texture2D textures[];
        layout(descriptor_heap) uniform sampler samplers[];
        layout(descriptor_heap, descriptor_stride = 64) buffer B { float x; } buffers[];
        layout(descriptor_heap) uniform U { float y[]; } uniforms[];
        void take(texture2D t) {}",
    );
    shader.check(
        "buffers[i].x = f => Store(AccessChain(BufferPointerEXT(UntypedAccessChainKHR(UntypedVariableKHR(UniformConstant), i)), 0), f)
        uniforms[0].y[0] = f => error: a uniform cannot be written to
        take(textures[0]) => error: a descriptor in a heap cannot be passed
        textures.length() => error: a heap has no known length",
    );
    shader.check_declared(
        "buffers[0].x = 1 => ArrayStrideIdEXT %uint_64
        imageAtomicAdd(images[i], i2, 1) => OpUntypedImageTexelPointerEXT
        textureLod(sampler2D(textures[1], samplers[2]), f2, 0) => OpDecorate %sampler_heap BuiltIn SamplerHeapEXT
        f = uniforms[0].y[6] => OpTypeArray %float %uint_7",
    );
}

#[test]
fn members_lie_as_in_scalar_layout() {
    with("resourceheap H { float a; vec3 b; layout(row_major) mat2x3 c; uint d; } h;")
        .check_declared("u = h.d => OpMemberDecorate %H 3 Offset 40");
    with("resourceheap H { uint a; layout(descriptor_size = 32) texture2D t[2]; uint z; } h;")
        .check_declared("u = h.z => %H 1 OffsetIdEXT %uint_32\nu = h.z => %H 2 OffsetIdEXT %uint_96");
    with("resourceheap H { uint a; texture2D t; } h;").check_declared("u = h.a => OpConstantSizeOfEXT");
}

#[test]
fn a_heaps_offset_is_read_where_the_heap_is() {
    with("layout(push_constant) uniform P { uint start; } p; layout(heap_offset = p.start) samplerheap H { uint n; };")
        .check(
            "u = n => Store(u, Load(UntypedAccessChainKHR(UntypedAccessChainKHR(UntypedVariableKHR(UniformConstant), Load(AccessChain(p, 0))), 0)))
            n = 1 => error: a heap cannot be written to",
        );
}

#[test]
fn declarations_are_checked() {
    let refused = [
        ("layout(descriptor_heap) uniform sampler2D t[];", "a `sampler2D` cannot be in a `resourceheap`"),
        ("layout(descriptor_heap, binding = 0) uniform sampler s[];", "has no set or binding"),
        ("layout(descriptor_heap) uniform sampler s;", "must be an array"),
        ("layout(descriptor_heap, r32f) coherent uniform image2D t[];", "use_vulkan_memory_model"),
        ("struct S { texture2D t; }; samplerheap H { S s; };", "a `texture2D` cannot be in a `samplerheap`"),
        ("layout(heap_offset = u) resourceheap H { uint n; };", "a constant, or a read-only variable"),
        ("resourceheap H { vec4 a; layout(offset = 8) float z; };", "lies within the member before"),
        ("layout(buffer_type) buffer B { float x; }; B own;", "can only be a uniform or a parameter"),
    ];
    for (declarations, message) in refused {
        with(declarations).check(&format!("i => error: {message}"));
    }
}
