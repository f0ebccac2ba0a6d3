//! Metal input: how entry points, resources and the library come out in SPIR-V.

use pretty_assertions::assert_eq;
use spivot::reflection::{Resource, ResourceKind};
use spivot::{DiagnosticKind, Input, Options, Reflection, Translation, translate};

fn attempt(source: &str, adjust: impl FnOnce(&mut Options)) -> Result<Translation, spivot::Error> {
    let mut options = Options::new("vulkan1.3".parse().unwrap());
    options.assembly = true;
    adjust(&mut options);
    translate(Input::from(&*format!("#include <metal_stdlib>\nusing namespace metal;\n{source}")), &options)
}

fn translated(source: &str) -> Translation {
    attempt(source, |_| {}).unwrap_or_else(|error| panic!("{error}"))
}

/// Each of `wanted` is part of a line of the assembly, or with a `!` before it of none.
#[track_caller]
fn assert_assembly(source: &str, wanted: &[&str]) {
    let translation = translated(source);
    let text = translation.output.as_text().unwrap();
    for part in wanted {
        let absent = part.strip_prefix('!');
        assert_eq!(text.contains(absent.unwrap_or(part)), absent.is_none(), "{part} in\n{text}");
    }
}

fn places(reflection: &Reflection) -> Vec<(ResourceKind, Option<(u32, u32)>)> {
    let place = |resource: &Resource| (resource.kind, resource.set.zip(resource.binding));
    reflection.entry_points[0].resources.iter().map(place).collect()
}

#[test]
fn resources_without_an_index_take_the_first_that_is_free() {
    let source = "kernel void k(device float4* out, constant float& x [[buffer(0)]], texture2d<half, access::write> to,
                                array<texture2d<float>, 2> from [[texture(0)]], sampler s [[sampler(3)]]) {
                      *out = from[1].sample(s, x);
                      to.write(1, uint2(0));
                  }";
    let reflection = translated(source).reflection;
    let named: Vec<_> = reflection.entry_points[0].resources.iter().map(|each| (&*each.name, each.count)).collect();
    assert_eq!(named, [("x", Some(1)), ("out", Some(1)), ("from", Some(2)), ("to", Some(1)), ("s", Some(1))]);
    use ResourceKind::*;
    let wanted =
        [(StorageBuffer, 0, 0), (StorageBuffer, 0, 1), (SampledImage, 1, 0), (StorageImage, 1, 2), (Sampler, 2, 3)];
    assert_eq!(places(&reflection), wanted.map(|(kind, set, binding)| (kind, Some((set, binding)))));
    assert_assembly(source, &["OpImageSampleExplicitLod", "%to NonReadable", "!NonUniform"]);
}

#[test]
fn constant_samplers_of_equal_state_share_a_binding() {
    let source = "constexpr sampler smooth(filter::linear, s_address::repeat, lod_clamp(1, 2));
                  fragment float4 f(float4 p [[position]], texture2d<float> t) {
                      constexpr sampler same(lod_clamp(1, 2), mag_filter::linear, min_filter::linear, s_address::repeat);
                      constexpr sampler pixels(coord::pixel);
                      return t.sample(smooth, p.xy) + t.sample(same, p.zw) + t.sample(pixels, p.xy);
                  }";
    let reflection = translated(source).reflection;
    let [_, smooth, pixels] = &reflection.entry_points[0].resources[..] else { panic!("{reflection:?}") };
    assert_eq!([smooth.binding, pixels.binding], [Some(16), Some(17)]);
    let state = smooth.immutable_sampler.as_ref().unwrap();
    assert_eq!((&*state.min_filter, &*state.address[0], &*state.address[1]), ("linear", "repeat", "clamp_to_edge"));
    assert_eq!(state.lod_clamp, Some([1.0, 2.0]));
    assert_eq!(Reflection::from_json(reflection.to_json().as_bytes()).unwrap(), reflection);
    assert_assembly(source, &["OpImageQuerySizeLod", "Floor"]);
}

#[test]
fn the_resources_of_an_argument_buffer_are_a_set() {
    let source = "struct Maps { float gain; array<texture2d<float>, 2> layers; };
                  struct Material { sampler s [[id(1)]]; Maps maps [[id(4)]]; };
                  float4 look(texture2d<float> t, sampler s) { return t.sample(s, 0.5); }
                  fragment float4 f(constant Material& m [[buffer(2)]], uint i [[primitive_id]]) {
                      return m.maps.gain * look(m.maps.layers[i], m.s);
                  }";
    let wanted = ["%s DescriptorSet 5", "%s Binding 1", "%layers Binding 5", "%Material 1 Offset 8", "NonUniform"];
    assert_assembly(source, &wanted);
}

#[test]
fn varyings_take_their_stated_locations_and_then_the_free_ones() {
    let source = "struct V { float4 p [[position]]; half2 a; float b [[user(locn0_3)]]; uint c [[user(other)]]; };
                  fragment half4 f(V in [[stage_in]]) { return half4(in.a, in.b, in.c); }";
    let wanted =
        ["%a Location 1", "%b Location 0", "%b Component 3", "%c Location 2", "%c Flat", "!StorageInputOutput16"];
    assert_assembly(source, &wanted);
}

#[test]
fn a_varying_that_moves_between_stages_gives_a_warning() {
    let source = "struct Out { float4 p [[position]]; float a, b; }; struct In { float b; };
                  vertex Out v() { return {}; }
                  fragment float f(In in [[stage_in]]) { return in.b; }";
    let warnings = translated(source).warnings;
    assert!(
        matches!(&warnings[..], [only] if only.message.starts_with("`b` has another location in `f`")),
        "{warnings:?}"
    );
}

#[test]
fn the_host_sets_the_sizes_that_metal_leaves_to_it() {
    let source = "kernel void k(threadgroup float4* tile [[threadgroup(2)]], device float4* out,
                                ushort n [[threads_per_threadgroup]]) { *out = tile[n]; }";
    let open = translated(source).reflection;
    assert_eq!(open.entry_points[0].workgroup_size_constants, Some([2000, 2001, 2002].map(Some)));
    let moved = translated(&format!("constant int taken [[function_constant(2012)]]; {source}")).reflection;
    assert_eq!(moved.entry_points[0].workgroup_size_constants, Some([200_000, 200_001, 200_002].map(Some)));
    let glsl = attempt(source, |options| *options = Options::new("glsl460-vulkan".parse().unwrap())).unwrap();
    assert!(glsl.output.as_text().unwrap().contains("local_size_x_id = 2000"));
    let fixed = attempt(source, |options| options.workgroup_size = Some([8, 4, 1])).unwrap().reflection;
    assert_eq!(fixed.entry_points[0].workgroup_size, Some([8, 4, 1]));
    assert_eq!(fixed.specialization_constants.iter().map(|each| each.id).collect::<Vec<_>>(), [2012]);
}

#[test]
fn a_barrier_makes_the_memory_that_it_names_coherent() {
    let kernel =
        |flags| format!("kernel void k(device int* d) {{ d[0] = 1; threadgroup_barrier({flags}); d[1] = d[2]; }}");
    assert_assembly(&kernel("mem_flags::mem_threadgroup | mem_flags::mem_device"), &["Coherent", "%uint_328"]);
    assert_assembly(&kernel("mem_flags::mem_threadgroup"), &["!Coherent", "%uint_264"]);
}

#[test]
fn an_atomic_operation_gives_its_texture_a_format() {
    let source = "kernel void k(texture2d<uint, access::read_write> t) { t.atomic_fetch_max(uint2(0), 1); }";
    assert_assembly(source, &["R32ui", "OpAtomicUMax", "!WithoutFormat"]);
}

#[test]
fn the_reflection_brings_the_original_interface_back() {
    let glsl = "#version 450
                layout(local_size_x = 16, local_size_y = 2) in;
                layout(push_constant) uniform Push { float scale; };
                layout(set = 2, binding = 5) uniform Settings { vec4 shift; };
                layout(set = 1, binding = 3) buffer Out { vec4 result; };
                layout(set = 3, binding = 1, rgba8) readonly uniform image2D picture;
                void main() { result = scale * imageLoad(picture, ivec2(0)) + shift; }";
    let metal = translate(Input::from(glsl).named("a.comp"), &Options::new("msl3.0".parse().unwrap())).unwrap();
    let back = attempt(metal.output.as_text().unwrap(), |options| options.restore = Some(metal.reflection.clone()));
    let back = back.unwrap_or_else(|error| panic!("{error}")).reflection;
    assert_eq!(places(&back), places(&metal.reflection));
    assert_eq!((&*back.entry_points[0].name, back.entry_points[0].workgroup_size), ("main", Some([16, 2, 1])));
}

/// The folder computes these by the same instructions that a device would get.
#[test]
fn library_functions_keep_metals_edge_cases() {
    let facts = [
        "round(2.5f) == 3 && round(-0.5f) == -1 && round(0.49999997f) == 0 && rint(2.5f) == 2",
        "pow(-2.0f, 3.0f) == -8 && pow(-2.0f, 2.0f) == 4 && pow(0.0f, 0.0f) == 1 && isnan(pow(-2.0f, 0.5f))",
        "fmod(-7.0f, 4.0f) == -3 && fract(-1e-10f) < 1 && fract(-0.25h) == 0.75h && fdim(1.0f, 3.0f) == 0",
        "fmin(NAN, 1.0f) == 1 && max(2.0f, NAN) == 2 && sign(NAN) == 0 && median3(3, 1, 2) == 2",
        "copysign(2.0f, -0.0f) == -2 && signbit(-0.0h) && !isnormal(0.0f) && !isfinite(INFINITY) && ilogb(8.5f) == 3",
        "nextafter(1.0f, 2.0f) == 1 + FLT_EPSILON && nextafter(-1.0h, -2.0h) == -1 - HALF_EPSILON",
        "clz(0) == 32 && clz(uchar(1)) == 7 && clz(short(-1)) == 0 && clz(1ul << 40) == 23 && clz(0l) == 64",
        "ctz(0u) == 32 && ctz(ushort(0)) == 16 && ctz(1l << 40) == 40 && popcount(char(-1)) == 8 && popcount(-1l) == 64",
        "reverse_bits(uchar(1)) == 128 && reverse_bits(2ul) == 1ul << 62 && rotate(uchar(0x81), uchar(9)) == 3",
        "extract_bits(char(0x70), 4, 3) == -1 && extract_bits(0xF00000000l, 33, 3) == -1 && extract_bits(~0ul, 9, 0) == 0",
        "insert_bits(~0ul, 0ul, 32, 8) == 0xFFFFFF00FFFFFFFFul && insert_bits(ushort(0), ushort(7), 4, 2) == 48",
        "addsat(INT_MAX, 1) == INT_MAX && addsat(INT_MIN, -1) == INT_MIN && addsat(~0u, 2u) == ~0u && addsat(-3, 5) == 2",
        "subsat(1u, 2u) == 0 && subsat(INT_MIN, 1) == INT_MIN && subsat(0, INT_MIN) == INT_MAX && subsat(3, 5) == -2",
        "madsat(65536, -65536, 1) == INT_MIN && madsat(65536, 32768, -2) == INT_MAX - 1 && mulhi(-1, 1) == -1",
        "hadd(INT_MAX, INT_MAX) == INT_MAX && hadd(-3, 0) == -2 && rhadd(~0u, 0u) == 1u << 31 && absdiff(INT_MIN, 1) == 0x80000001u",
        "pack_float_to_unorm10a2(float4(1, 0, 2, 1)) == 0xFFF003FFu && unpack_unorm565_to_float(0x07E0).y == 1",
        "pack_float_to_srgb_unorm4x8(float4(0.5)) == 0x80BCBCBCu && unpack_snorm10a2_to_float(0x200).x == -1",
        "numeric_limits<short>::lowest() == -32768 && numeric_limits<half>::max() == 65504 && numeric_limits<int>::digits == 31",
        "is_same_v<make_unsigned_t<char>, uchar> && is_floating_point_v<const half> && !is_integral_v<float>",
        "is_convertible_v<int, float> && !is_convertible_v<float2, float> && vec_elements<int3>::value == 3",
    ];
    let assertions: String = facts.iter().map(|fact| format!("static_assert({fact});\n")).collect();
    assert_eq!(translated(&format!("{assertions} kernel void k() {{}}")).reflection.entry_points.len(), 1);
}

#[test]
fn refusals_name_the_construct() {
    use DiagnosticKind::{Invalid, Unsupported};
    let cases = [
        ("kernel void k(uint i [[vertex_id]]) {}", Invalid, "`vertex_id` is not valid"),
        ("kernel void k(sampler a [[sampler(1)]], sampler b [[sampler(1)]]) {}", Invalid, "index 1 is already used"),
        ("kernel void k(device float* d) { *d = max(*d, 1); }", Invalid, "`max` is ambiguous"),
        ("kernel void k(device float* d) { *d = dfdx(*d); }", Invalid, "from a fragment function"),
        ("kernel void k(texture2d<float> t) { t.write(0, uint2(0)); }", Invalid, "`access::sample` has no `write`"),
        ("struct V { float4 c; }; vertex V v() { return {}; }", Invalid, "`[[position]]`"),
        ("kernel void k(texture2d<float, access::write> t) { t.write(0, uint2(0), 1); }", Unsupported, "only level 0"),
        ("fragment float4 f(float4 below [[color(0)]]) { return below; }", Unsupported, "programmable blending"),
    ];
    for (source, kind, part) in cases {
        let error = attempt(source, |_| {}).expect_err(source);
        let first = &error.diagnostics()[0];
        assert!(first.kind == kind && first.message.contains(part), "{source}: {error}");
    }
}
