use crate::tests::check_for;
use crate::{Profile, Target};

const ES_300: Target = Target { profile: Profile::Es, version: 300, is_vulkan: false };
const ES_310: Target = Target { version: 310, ..ES_300 };
const GL_450: Target = Target { profile: Profile::Desktop, version: 450, is_vulkan: false };
const COMPUTE: &str = "GLCompute @main size(1u32, 1u32, 1u32)";
const FRAGMENT: &str = "Fragment @main [OriginUpperLeft]";
const RESULT: &str = "global %out: ptr<Output, i32> = Variable [Location 3]";

#[test]
fn the_instance_index_counts_from_the_first_instance() {
    let globals = format!("{RESULT}\nglobal %i: ptr<Input, i32> = Variable [BuiltIn InstanceIndex]");
    let body = "%0: i32 = Load %i; Store %out, %0";
    check_for(GL_450, "Vertex @main", &globals, body, &["= (gl_InstanceID + gl_BaseInstanceARB);"]);
    check_for(ES_300, "Vertex @main", &globals, body, &["flat out int varying3;", "varying3 = gl_InstanceID;"]);
}

#[test]
fn colliding_bindings_are_moved_and_gaps_are_padded() {
    let globals = "struct $B [Block] { u: u32 offset 8 }
        global %a: ptr<StorageBuffer, $B> = Variable [DescriptorSet 0, Binding 1]
        global %b: ptr<StorageBuffer, $B> = Variable [DescriptorSet 1, Binding 1]";
    let body = "%0: ptr<StorageBuffer, u32> = AccessChain %a, 0i32; %1: ptr<StorageBuffer, u32> = AccessChain %b, 0i32
        Store %0, 1u32; Store %1, 2u32";
    let expected = ["layout(binding = 1, std430)", "int _padding0[2];\n    uint u;", "layout(binding = 2, std430)"];
    check_for(ES_310, COMPUTE, globals, body, &expected);
}

#[test]
fn a_result_of_low_precision_is_widened_before_it_is_used() {
    let globals = format!("{RESULT}\nglobal %i: ptr<Input, i32> = Variable [Location 0, Flat]");
    let body = "%0: i32 = Load %i; %1: i32 = BitCount %0; %2: i32 = ShiftLeftLogical %1, 20i32; Store %out, %2";
    check_for(ES_310, FRAGMENT, &globals, body, &["int widened = bitCount(i);", "widened << 20"]);
}

#[test]
fn a_decrement_of_a_counter_gives_the_old_value() {
    let globals = format!("{RESULT}\nglobal %c: ptr<AtomicCounter, u32> = Variable [Binding 2, Offset 4]");
    let body = "%0: u32 = AtomicIDecrement %c, 1u32, 0u32; %1: i32 = Bitcast %0; Store %out, %1";
    let expected = ["layout(binding = 2, offset = 4) uniform atomic_uint c;", "(atomicCounterDecrement(c) + 1u)"];
    check_for(GL_450, FRAGMENT, &globals, body, &expected);
    check_for(ES_300, FRAGMENT, &globals, body, &["an atomic counter needs essl310 or later"]);
}

#[test]
fn a_one_dimensional_image_has_one_row_in_es() {
    let globals = "global %ramp: ptr<UniformConstant, sampled<image<f32, 1D, sampled 1>>> = Variable [Binding 0]
        global %colour: ptr<Output, vec4<f32>> = Variable [Location 0]";
    let body = "%0: sampled<image<f32, 1D, sampled 1>> = Load %ramp
        %1: vec4<f32> = ImageSampleExplicitLod %0, 0.25f32, Lod|ConstOffset, 2.0f32, 3i32; Store %colour, %1";
    let expected =
        ["uniform highp sampler2D ramp_frag;", "textureLodOffset(ramp_frag, vec2(0.25, 0.5), 2.0, ivec2(3, 0))"];
    check_for(ES_300, FRAGMENT, globals, body, &expected);
}

#[test]
fn workgroup_memory_is_zeroed_before_an_atomic_load() {
    let globals = "global %sum: ptr<Workgroup, u32> = Variable null<u32>";
    let body = "%0: u32 = AtomicLoad %sum, 2u32, 0u32; AtomicStore %sum, 2u32, 0u32, %0";
    let expected = ["gl_LocalInvocationIndex == 0u", "sum = 0u;", "barrier();", "atomicOr(sum, 0u)"];
    check_for(ES_310, COMPUTE, globals, body, &expected);
}

#[test]
fn a_non_uniform_index_is_refused_and_not_lost() {
    let globals = "global %maps: ptr<UniformConstant, array<image<f32, 2D, sampled 1>, 4>> = Variable [Binding 0]
        global %i: ptr<Input, i32> = Variable [Location 0, Flat]
        global %colour: ptr<Output, vec4<f32>> = Variable [Location 0]";
    let body = "%0: i32 = Load %i; %1: ptr<UniformConstant, image<f32, 2D, sampled 1>> = AccessChain %maps, %0
        %2: image<f32, 2D, sampled 1> = Load %1 [NonUniform]
        %3: vec4<f32> = ImageFetch %2, null<vec2<i32>>; Store %colour, %3";
    check_for(GL_450, FRAGMENT, globals, body, &["indexing resources freely needs glsl450-vulkan"]);
}
