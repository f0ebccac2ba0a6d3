//! `run`, `diff` and `roundtrip`, as a Rust program calls them.

use spivot::behaviour::{Data, FaultKind, Judgement, MetalBindings, Options, Picture, Route, Verdict};
use spivot::{Input, Number, diff, roundtrip, run};

const ROUTES: [Route; 3] = [Route::GLSL, Route::METAL, Route::SPIRV];

/// The body is on line 4.
fn kernel(body: &str) -> String {
    format!(
        "#version 450\nlayout(constant_id = 7) const int GAIN = 2;
        layout(set = 1, binding = 3) buffer Data {{ int count; float scale; int items[]; }} data;\nvoid main() {{ {body} }}"
    )
}

fn compute(source: &str) -> Input<'_> {
    Input::from(source).named("a.comp")
}

fn one_group() -> Options {
    let mut options = Options::default();
    options.groups = Some([1; 3]);
    options
}

fn judged(bodies: [&str; 2], options: &Options) -> Judgement {
    let [first, second] = bodies.map(kernel);
    diff(compute(&first), Input::from(&*second).named("b.comp"), options).unwrap().entry_points.remove(0)
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn a_run_takes_and_gives_bytes_and_json() {
    let (source, mut options) = (kernel("data.count = data.items.length(); data.items[1] *= GAIN;"), one_group());
    options.constants.insert(7, Number::Integer(5));
    let (bytes, json) = (words(&[0, 0, 3, 4]), br#"{"items": [3, 4]}"#);
    for data in [Data::bytes("1.3", &bytes), Data::json("data", json)] {
        let run = run(compute(&source), &[data], &options).unwrap();
        assert_eq!((run.bytes("data").unwrap(), run.faults().len()), (&words(&[2, 0, 3, 20])[..], 0));
        assert_eq!(run.json("data").unwrap(), "{\n  \"count\": 2,\n  \"scale\": 0.0,\n  \"items\": [3, 20]\n}\n");
        let again = spivot::run(compute(&source), &[Data::results(run.to_json().as_bytes())], &options).unwrap();
        assert_eq!(again.bytes("data").unwrap(), words(&[2, 0, 3, 100]));
    }
}

#[test]
fn data_that_does_not_fit_is_refused_with_its_path() {
    let source = kernel("data.count = 1;");
    let cases = [
        (Data::json("data", br#"{"items": [1, 2.5]}"#), "value.items[1]: 2.5 is no "),
        (Data::json("data", br#"{"size": 1}"#), "has no member `size`; it has count, scale, items"),
        (Data::json("data", b"{"), "at line 1 column 1"),
        (Data::bytes("data", &[0; 4]), "it has 4 bytes, and the block needs 8"),
        (Data::bytes("other", &[0; 8]), "no buffer or image `other`; it has `data` (1.3)"),
        (Data::picture("data", Picture::new([1, 1], vec![[0; 4]]).unwrap()), "only a 2D image"),
        (Data::results(br#"{"version": 9, "resources": 0}"#), "has version 9"),
    ];
    for (data, expected) in cases {
        let message = run(compute(&source), &[data], &one_group()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_run_reports_a_fault_at_its_line() {
    let (source, data) = (kernel("data.items[2] = 1;"), Data::json("data", br#"{"items": [0, 0]}"#));
    let run = run(compute(&source), &[data], &one_group()).unwrap();
    let [fault] = run.faults() else { panic!("{:?}", run.faults()) };
    assert_eq!((fault.kind, fault.place.location.as_ref().unwrap().line), (FaultKind::OutOfBounds, 4));
}

#[test]
fn a_fragment_shader_draws_what_it_is_given() {
    let source = "#version 450\nlayout(binding = 0) uniform sampler2D image; layout(location = 0) out vec4 color;
        void main() { if (gl_FragCoord.x > 2) discard; color = texelFetch(image, ivec2(gl_FragCoord), 0).bgra; }";
    let mut options = Options::default();
    options.picture_size = Some([3, 1]);
    let given = Picture::new([3, 1], vec![[1, 2, 3, 4], [50, 60, 70, 255], [9; 4]]).unwrap();
    let run = run(Input::from(source).named("a.frag"), &[Data::picture("image", given)], &options).unwrap();
    assert_eq!(run.frame().unwrap().pixels(), [[3, 2, 1, 4], [70, 60, 50, 255], [0; 4]]);
}

#[test]
fn a_difference_has_its_member_values_and_lines() {
    let judgement = judged(["data.items[2] = 5;", "\ndata.items[2] = 6;"], &one_group());
    let difference = judgement.difference.unwrap();
    assert_eq!((judgement.verdict, difference.seed), (Verdict::Differs, Some(0)));
    assert_eq!([&difference.resource, &difference.member], ["set 1, binding 3", "data.items[2]"]);
    assert_eq!(difference.invocation.unwrap(), "invocation (0, 0, 0)");
    assert_eq!(difference.values, ["5", "6"]);
    assert_eq!(difference.places.map(|place| place.to_string()), ["a.comp:4:25", "b.comp:5:11"]);
}

#[test]
fn floats_compare_within_the_tolerance() {
    let (bodies, mut options) = (["data.scale = 100.0;", "data.scale = 100.005;"], one_group());
    assert_eq!(judged(bodies, &options).verdict, Verdict::Same);
    options.relative_tolerance = 1e-6;
    assert_eq!(judged(bodies, &options).verdict, Verdict::Differs);
    options.absolute_tolerance = 0.01;
    assert_eq!(judged(bodies, &options).verdict, Verdict::Same);
}

#[test]
fn what_shows_nothing_is_never_the_same() {
    assert_eq!(judged(["", ""], &one_group()).verdict, Verdict::NotJudged);
    let body = "int unset; data.count = unset;";
    assert_eq!(judged([body, body], &one_group()).verdict, Verdict::Undefined);
}

#[test]
fn coverage_names_the_branch_that_was_missed() {
    let body = "data.count = 77; if (gl_LocalInvocationID.x > 0) data.count = 1;";
    let coverage = judged([body, body], &one_group()).coverage;
    assert_eq!((coverage.taken, coverage.ways, coverage.missed[0].to_string()), (1, 2, "a.comp:4:32".into()));
}

#[test]
fn metal_is_compared_with_glsl() {
    let glsl = "#version 450\nlayout(binding = 0) buffer Data { uint x; };\nvoid main() { x *= 2u; }";
    for (factor, verdict) in [(2, Verdict::Same), (3, Verdict::Differs)] {
        let metal = format!("kernel void twice(device uint* x [[buffer(0)]]) {{ x[0] *= {factor}; }}");
        let found = diff(compute(glsl), Input::from(&*metal).named("a.metal"), &one_group()).unwrap();
        assert_eq!((found.entry_points[0].verdict, found.metal_bindings), (verdict, Some(MetalBindings::Plain)));
    }
}

#[test]
fn a_round_trip_has_a_verdict_for_each_route() {
    let source = kernel("data.scale = float(double(data.count) * 0.5lf);");
    let trips = roundtrip(compute(&source), &ROUTES, &one_group()).unwrap().trips;
    let found =
        Vec::from_iter(trips.iter().map(|it| (it.judgement.verdict, &*it.output_name, it.translation.is_some())));
    let expected = [
        (Verdict::Same, "a.comp.glsl.comp", true),
        (Verdict::Refused, "a.comp.msl.metal", false),
        (Verdict::Same, "a.comp.spirv.spv", true),
    ];
    assert_eq!(found, expected);
}

#[test]
fn what_a_route_may_change_is_no_difference() {
    let walk = "#version 450\n#extension GL_SPIVOT_variable_pointers : require
        layout(binding = 0) buffer Data { int cells[4]; float other; };
        void main() { for (buffer int* cell = &cells[0]; cell != &cells[3]; ++cell) *cell += 1; }";
    let early = "#version 450\nlayout(early_fragment_tests) in; layout(location = 0) out float color;
        void main() { color = 1; gl_FragDepth = 0.5; }";
    let line = "#version 450\nlayout(binding = 0) uniform sampler1D line; layout(location = 0) out vec4 color;
        void main() { color = textureLod(line, 0.3, 2); }";
    let aliases =
        "#version 450\nlayout(binding = 0) uniform Small { float a; }; layout(binding = 1) buffer Out { float x; };
        layout(binding = 0) uniform Large { float b[3]; };
        void main() { x = a + b[2]; }";
    for input in
        [compute(walk), compute(aliases), Input::from(early).named("a.frag"), Input::from(line).named("a.frag")]
    {
        let trips = roundtrip(input, &ROUTES, &one_group()).unwrap().trips;
        assert!(trips.iter().all(|trip| trip.judgement.verdict == Verdict::Same), "{trips:?}");
    }
}

#[test]
fn a_matrix_that_changes_its_use_is_read_back() {
    let source = "#version 460\n#pragma use_vulkan_memory_model\n#extension GL_NV_cooperative_matrix2 : require
        #extension GL_KHR_cooperative_matrix : require\n#extension GL_KHR_memory_scope_semantics : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #define MATRIX(T, use) coopmat<T, gl_ScopeSubgroup, 16, 16, use>
        layout(binding = 0) buffer Data { float16_t x[]; };
        void main() {
            MATRIX(float, gl_MatrixUseAccumulator) sum;
            coopMatLoad(sum, x, 0, 32, 0);
            coopMatStore(MATRIX(float16_t, gl_MatrixUseA)(sum), x, 0, 16, 0);
        }";
    let trip = roundtrip(compute(source), &[Route::GLSL], &one_group()).unwrap().trips.remove(0);
    assert!(matches!(trip.judgement.verdict, Verdict::Same | Verdict::NotJudged), "{:?}", trip.judgement);
}

#[test]
fn options_that_nothing_can_run_with_are_refused() {
    let changes: [fn(&mut Options); 4] = [
        |it| it.seeds = 3..3,
        |it| it.subgroup_size = Some(24),
        |it| it.relative_tolerance = f64::NAN,
        |it| _ = it.constants.insert(8, Number::Bool(true)),
    ];
    for change in changes {
        let mut options = Options::default();
        change(&mut options);
        assert!(run(compute(&kernel("")), &[], &options).is_err(), "{options:?}");
    }
}

#[test]
fn a_member_in_the_padding_of_a_struct_is_no_difference() {
    let source = "#version 450\n#extension GL_EXT_scalar_block_layout : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        struct Pair { int64_t wide; int narrow; };
        layout(binding = 0, scalar) buffer Data { Pair pair; int next; };
        void main() { next += pair.narrow; pair.wide++; }";
    let trip = roundtrip(compute(source), &[Route::METAL], &one_group()).unwrap().trips.remove(0);
    assert_eq!(trip.judgement.verdict, Verdict::Same, "{:?}", trip.judgement);
}

#[test]
fn an_output_of_metal_is_stored_at_its_return() {
    let sources = [1, 2].map(|n| format!("fragment float shade() {{\n  float x = {n};\n  return x;\n}}"));
    let [first, second] = [0, 1].map(|side| Input::from(&*sources[side]).named("a.metal"));
    let found = spivot::diff(first, second, &Options::default()).unwrap();
    let places = &found.entry_points[0].difference.as_ref().unwrap().places;
    assert_eq!(places[0].location.as_ref().unwrap().line, 3);
}
