//! Where Metal's resources go. Argument buffers are checked by behaviour, through the Metal frontend.

use pretty_assertions::assert_eq;
use spivot::behaviour::{self, Route, Verdict};
use spivot::binding_map::{MappedPushConstants, MappedResource, MappedSet, Tier};
use spivot::reflection::{ArgumentKind, AuxiliaryKind, Resource};
use spivot::{BindingMap, Bindings, Error, Input, Options, Stage, Translation, translate};

const MATERIALS: (&str, &str) = ("materials.frag", include_str!("../shaders/bindings/materials.frag"));
const BINDLESS: (&str, &str) = ("bindless.comp", include_str!("../shaders/bindings/bindless.comp"));

const SMALL: (&str, &str) = (
    "small.frag",
    "#version 450
    layout(binding = 0) uniform Scene { vec4 tint; } scene;
    layout(binding = 1) uniform sampler2D maps[2];
    layout(binding = 2) uniform texture2D idle;
    layout(set = 1, binding = 0) buffer Lights { vec4 colors[]; } lights;
    layout(push_constant) uniform Draw { vec2 uv; } draw;
    layout(location = 0) out vec4 color;
    void main() { color = scene.tint * texture(maps[1], draw.uv) * lights.colors.length(); }",
);

type Shader<'a> = (&'a str, &'a str);

fn input((name, source): Shader) -> Input {
    Input::from(source).named(name)
}

fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::new(Route::METAL.target());
    change(&mut options);
    options
}

fn mapped(change: impl FnOnce(&mut BindingMap)) -> Options {
    options(|options| change(&mut options.binding_map))
}

fn in_argument_buffers(change: impl FnOnce(&mut BindingMap)) -> Options {
    mapped(|map| {
        map.argument_buffers = true;
        change(map);
    })
}

fn resource(set: u32, binding: u32, change: impl FnOnce(&mut MappedResource)) -> MappedResource {
    let mut resource = MappedResource::new(set, binding);
    change(&mut resource);
    resource
}

fn set(number: u32, change: impl FnOnce(&mut MappedSet)) -> MappedSet {
    let mut set = MappedSet::new(number);
    change(&mut set);
    set
}

/// Such as `b0`, `t1s2`, or `t@3.4*` for a table whose pointer has id 4 in buffer 3.
fn place(resource: &Resource) -> String {
    let direct = [("b", resource.buffer), ("t", resource.texture), ("s", resource.sampler)];
    let direct = direct.into_iter().filter_map(|(letter, index)| Some(format!("{letter}{}", index?)));
    let arguments = resource.arguments.iter().map(|it| {
        let letter = [(ArgumentKind::Buffer, "b"), (ArgumentKind::Texture, "t"), (ArgumentKind::Sampler, "s")];
        let (letter, id) = (letter.iter().find(|row| row.0 == it.holds).unwrap().1, it.id.map(|id| format!(".{id}")));
        format!("{letter}@{}{}{}", it.buffer, id.unwrap_or_default(), if it.table { "*" } else { "" })
    });
    format!("{}={}", resource.name, direct.chain(arguments).collect::<String>())
}

/// Checks the places in the reflection, and that the Metal behaves as the shader does when it is bound by them.
#[track_caller]
fn check(shader: Shader, options: Options, expected: &str) -> Translation {
    let translation = translate(input(shader), &options).unwrap();
    assert_eq!(Vec::from_iter(translation.reflection.entry_points[0].resources.iter().map(place)).join(" "), expected);
    let mut trial = behaviour::Options::default();
    (trial.translation, trial.seeds) = (options.clone(), 0..4);
    let route = options.target.to_string().parse().unwrap();
    let judgement = spivot::roundtrip(input(shader), &[route], &trial).unwrap().trips.remove(0).judgement;
    assert_eq!(judgement.verdict, Verdict::Same, "{judgement:#?}\n{}", translation.output.as_text().unwrap());
    translation
}

fn message(error: Error) -> String {
    error.diagnostics()[0].message.clone()
}

#[track_caller]
fn check_refused(shader: Shader, options: Options, expected: &str) {
    assert_eq!(message(translate(input(shader), &options).unwrap_err()), expected);
}

#[test]
fn stated_indices_come_first_and_the_rest_is_packed_around_them() {
    let options = mapped(|map| {
        map.resources = vec![
            resource(0, 1, |it| (it.texture, it.sampler) = (Some(1), Some(1))),
            resource(0, 1, |it| (it.stage, it.texture, it.sampler) = (Some(Stage::Fragment), Some(6), Some(3))),
            resource(1, 0, |it| (it.stage, it.buffer) = (Some(Stage::Vertex), Some(9))),
            // The host binds it, though this shader has no such thing.
            resource(5, 5, |it| (it.buffer, it.count) = (Some(1), Some(2))),
        ];
        map.push_constants.push(MappedPushConstants::new(0));
        map.auxiliary_buffers.insert(AuxiliaryKind::BufferSizes, 4);
    });
    let translation = check(SMALL, options, "scene=b3 maps=t6s3 lights=b5 draw=b0");
    assert_eq!(translation.reflection.entry_points[0].auxiliary_buffers[0].buffer, 4);
}

#[test]
fn a_collision_or_an_overflow_names_both() {
    let at = |index| resource(0, 0, |it| it.buffer = Some(index));
    let scene = "`scene` (set 0, binding 0)";
    check_refused(
        SMALL,
        mapped(|map| map.resources = vec![at(2), resource(1, 0, |it| it.buffer = Some(2))]),
        &format!("{scene} and `lights` (set 1, binding 0) would both have buffer index 2"),
    );
    check_refused(
        SMALL,
        mapped(|map| map.resources = vec![at(25)]),
        &format!("{scene} and the table of buffer sizes would both have buffer index 25"),
    );
    check_refused(
        SMALL,
        mapped(|map| (map.resources, map.sets) = (vec![at(7)], vec![set(1, |it| it.buffer = Some(7))])),
        &format!("the argument buffer of set 1 and {scene} would both have buffer index 7"),
    );
    check_refused(
        SMALL,
        in_argument_buffers(|map| {
            map.resources = vec![at(4), resource(0, 1, |it| (it.texture, it.sampler) = (Some(3), Some(9)))]
        }),
        &format!("{scene} and `maps` (set 0, binding 1) would both have argument buffer index 4"),
    );
    check_refused(
        SMALL,
        mapped(|map| map.resources = vec![at(0), resource(9, 9, |it| (it.buffer, it.count) = (Some(1), Some(30)))]),
        &format!("`lights` (set 1, binding 0) needs buffer index 31 after {scene}, and Metal's last is 30"),
    );
}

#[test]
fn a_map_that_does_not_fit_is_refused() {
    let cases = [
        (resource(0, 1, |it| it.texture = Some(0)), "the binding map gives `maps` (set 0, binding 1) no `sampler`"),
        (
            resource(0, 1, |it| it.count = Some(1)),
            "`maps` (set 0, binding 1) has 2 elements, and the binding map gives it 1",
        ),
        (resource(7, 7, |it| it.count = Some(0)), "the binding map has set 7, binding 7 with a `count` of 0"),
    ];
    for (resource, expected) in cases {
        check_refused(SMALL, mapped(|map| map.resources = vec![resource]), expected);
    }
    check_refused(
        SMALL,
        mapped(|map| map.complete = true),
        "the binding map gives `scene` (set 0, binding 0) no `buffer`",
    );
    check_refused(SMALL, mapped(|map| map.sets = vec![MappedSet::new(1); 2]), "the binding map has set 1 twice");
}

#[test]
fn each_set_is_an_argument_buffer_unless_it_is_discrete() {
    check(SMALL, in_argument_buffers(|_| {}), "scene=b@0.0 maps=t@0.1s@0.3 lights=b@1.0 draw=b2");
    let sets =
        vec![set(0, |it| it.argument_buffer = Some(false)), set(1, |it| (it.buffer, it.device) = (Some(0), true))];
    let translation =
        check(SMALL, in_argument_buffers(|map| map.sets = sets), "scene=b1 maps=t0s0 lights=b@0.0 draw=b2");
    assert!(translation.output.as_text().unwrap().contains("const device Set1& set1 [[buffer(0)]]"));
}

#[test]
fn unused_resources_are_kept_on_request() {
    check(SMALL, mapped(|map| map.keep_unused = true), "scene=b0 maps=t0s0 idle=t2 lights=b1 draw=b2");
    let expected = "scene=b@0.0 maps=t@0.1s@0.3 idle=t@0.5 lights=b@1.0 draw=b2";
    let translation = check(SMALL, in_argument_buffers(|map| map.keep_unused = true), expected);
    assert!(translation.output.as_text().unwrap().contains("texture2d<float> idle [[id(5)]];"));
}

#[test]
fn in_tier_2_an_id_gives_the_offset() {
    let resources = || {
        vec![
            resource(0, 0, |it| it.buffer = Some(9)),
            resource(0, 1, |it| (it.texture, it.sampler, it.count) = (Some(1), Some(5), Some(3))),
        ]
    };
    let expected = "scene=b@0.9 maps=t@0.1s@0.5 lights=b@1.0 draw=b2";
    let translation = check(SMALL, in_argument_buffers(|map| map.resources = resources()), expected);
    assert_eq!(translation.reflection.entry_points[0].argument_buffers[0].id_count, 10);

    // Reading it back checks the offsets.
    let unpadded = translation.output.as_text().unwrap().replace("uint2 _padding7 [[id(7)]] [2];", "");
    let restoring = options(|options| options.restore = Some(translation.reflection));
    check_refused(("small.metal", &unpadded), restoring, "id 9 lies at byte 56, and the host writes it elsewhere");

    let tier_1 = check(
        SMALL,
        in_argument_buffers(|map| (map.resources, map.argument_buffer_tier) = (resources(), Tier::One)),
        expected,
    );
    assert!(!tier_1.output.as_text().unwrap().contains("_padding"));
}

#[test]
fn kept_bindings_are_ids() {
    let mut options = in_argument_buffers(|_| {});
    options.bindings = Bindings::Keep;
    check(SMALL, options, "scene=b@0.0 maps=t@0.1s@0.3 lights=b@1.0 draw=b2");
}

#[test]
fn aliases_and_arrays_behave_alike_in_both_tiers() {
    let expected = "scene=b@0.0 shadow=t@0.1s@0.2 lights=b@0.3 light_bits=b@0.3 layers=t@2.0 filters=s@2.3 materials=b@2.5 draw=b1";
    for tier in [Tier::One, Tier::Two] {
        check(MATERIALS, in_argument_buffers(|map| map.argument_buffer_tier = tier), expected);
    }
}

#[test]
fn an_array_of_arrays_is_numbered_through() {
    // Only OpenGL's rules allow it in GLSL.
    let source = "#version 450
        layout(binding = 0) uniform sampler2D maps[2][3];
        layout(binding = 8) buffer Cell { vec4 value; uint row; } cells[2][2];
        vec4 last_of(sampler2D row[3]) { return textureLod(row[2], vec2(0.4), 0.0); }
        void main() {
            uint row = cells[0][1].row & 1u;
            cells[1][row].value = last_of(maps[row]) + textureLod(maps[1][0], vec2(0.7), 0.0);
        }";
    let mut for_opengl = Options::new("opengl4.5".parse().unwrap());
    for_opengl.assembly = true;
    let module = translate(input(("a.comp", source)), &for_opengl).unwrap().output;
    let shader = ("a.spvasm", module.as_text().unwrap());
    check(shader, mapped(|_| {}), "maps=t0s0 cells=b0");
    check(shader, in_argument_buffers(|_| {}), "maps=t@0.0s@0.6 cells=b@0.12");
}

#[test]
fn an_array_without_room_is_a_table() {
    let discrete =
        "colors=t@0* skies=t@0* weights=b@1* counts=b@1* many=t0s@2* decals=t@3*s@4* results=b5 smoothing=s0";
    let warnings = check(BINDLESS, mapped(|_| {}), discrete).warnings;
    assert!(warnings.len() == 1 && warnings[0].message.contains("only 16 sampler indices, so `many_sampler`"));
    let in_set = "colors=t@0.0* skies=t@0.0* weights=b@0.1* counts=b@0.1* many=t@0.2s@0.22 decals=t@0.42*s@0.43* \
                  results=b@0.44 smoothing=s@0.45";
    check(BINDLESS, in_argument_buffers(|_| {}), in_set);

    // Before Metal 3 a texture cannot be taken as one of another type, so the host binds it twice.
    let old = options(|options| options.target = "msl2.4".parse().unwrap());
    check(
        BINDLESS,
        old,
        "colors=t@0* skies=t0 weights=b@1* counts=b@1* many=t6s@2* decals=t@3*s@4* results=b5 smoothing=s0",
    );
}

#[test]
fn a_count_makes_an_unsized_array_fit_tier_1() {
    let advice = "is an array that only tier 2 of argument buffers can hold; give it a `count` in the binding map";
    check_refused(
        BINDLESS,
        in_argument_buffers(|map| map.argument_buffer_tier = Tier::One),
        &format!("`colors` (set 0, binding 0) {advice}"),
    );
    let counts = || Vec::from_iter([0, 1, 3].map(|binding| resource(0, binding, |it| it.count = Some(8))));
    check(
        BINDLESS,
        in_argument_buffers(|map| (map.argument_buffer_tier, map.resources) = (Tier::One, counts())),
        "colors=t@0.0 skies=t@0.8 weights=b@0.16 counts=b@0.24 many=t@0.32s@0.52 decals=t@0.72s@0.80 \
         results=b@0.88 smoothing=s@0.89",
    );
    check(
        BINDLESS,
        in_argument_buffers(|map| map.resources = counts()),
        "colors=t@0.0 skies=t@0.0 weights=b@0.8 counts=b@0.8 many=t@0.16s@0.36 decals=t@0.56s@0.64 \
         results=b@0.72 smoothing=s@0.73",
    );
}

#[test]
fn a_wrong_id_is_noticed() {
    let source = "#version 450
        layout(binding = 0) buffer A { uint n; } a; layout(binding = 1) buffer B { uint n; } b;
        void main() { a.n = b.n + 1u; }";
    let translation = translate(input(("a.comp", source)), &in_argument_buffers(|_| {})).unwrap();
    let metal = translation.output.as_text().unwrap();
    let swapped = metal.replace("= *set0.a;", "= *(device A*)set0.b;");
    let mut trial = behaviour::Options::default();
    (trial.translation.restore, trial.groups) = (Some(translation.reflection.clone()), Some([1; 3]));
    let verdict = |metal| {
        spivot::diff(input(("a.comp", source)), input(("a.metal", metal)), &trial).unwrap().entry_points[0].verdict
    };
    assert_eq!([verdict(metal), verdict(&swapped)], [Verdict::Same, Verdict::Differs]);
}

#[test]
fn a_dynamic_offset_moves_the_start_of_each_element() {
    let declarations = "#version 450\nlayout(set = 1, binding = 0) buffer Rows { uint cells[]; } rows[2];";
    let source = format!("{declarations} void main() {{ rows[1].cells[0] = rows[0].cells[1]; }}");
    let offsets = |map: &mut BindingMap| map.resources = vec![resource(1, 0, |it| it.dynamic_offset = Some(1))];
    let translation = check(("a.comp", &source), in_argument_buffers(offsets), "rows=b@1.0");

    // A round trip has only offsets of 0. Read back by itself, the table is one more buffer that can be given.
    let mut restoring = Options::new(Route::SPIRV.target());
    restoring.restore = Some(translation.reflection);
    let module = translate(input(("a.metal", translation.output.as_text().unwrap())), &restoring).unwrap().output;
    let moved = format!(
        "{declarations} layout(binding = 23) readonly buffer Offsets {{ uint bytes[]; }};
        void main() {{ rows[1].cells[bytes[2] / 4u] = rows[0].cells[bytes[1] / 4u + 1u]; }}"
    );
    let mut trial = behaviour::Options::default();
    trial.groups = Some([1; 3]);
    let table: Vec<u8> = [0u32, 8, 4].into_iter().flat_map(u32::to_le_bytes).collect();
    let cells = |first: u32| Vec::from_iter((first..first + 4).flat_map(u32::to_le_bytes));
    let rows = [cells(10), cells(20)];
    let data = [("0.23", &table), ("1.0", &rows[0]), ("1.0.1", &rows[1])]
        .map(|(name, bytes)| behaviour::Data::bytes(name, bytes));
    for shader in [Input::from(module.as_words().unwrap()), input(("b.comp", &moved))] {
        let run = spivot::run(shader, &data, &trial).unwrap();
        assert_eq!(
            run.bytes("1.0.1").unwrap(),
            Vec::from_iter([20u32, 13, 22, 23].into_iter().flat_map(u32::to_le_bytes))
        );
    }

    let refusal = message(translate(input(("a.comp", &source)), &mapped(offsets)).unwrap_err());
    assert!(refusal.starts_with("the binding map gives `rows` (set 1, binding 0) a dynamic offset; only"), "{refusal}");
}

#[test]
fn tier_1_on_ios_holds_no_writable_texture() {
    let source = "#version 450\nlayout(binding = 0, r32f) uniform image2D canvas;
        void main() { imageStore(canvas, ivec2(0), vec4(1)); }";
    let mut options = in_argument_buffers(|map| map.argument_buffer_tier = Tier::One);
    assert!(translate(input(("a.comp", source)), &options).is_ok());
    options.target = "msl2.4-ios".parse().unwrap();
    let reason = "is written to, and on iOS an argument buffer of tier 1 holds no writable texture";
    check_refused(("a.comp", source), options, &format!("`canvas` (set 0, binding 0) {reason}"));
}

#[test]
fn nothing_takes_the_index_of_a_vertex_buffer() {
    let shader = (
        "a.vert",
        "#version 460
        layout(binding = 0) uniform Scene { vec4 tint; } scene;
        void main() { gl_Position = scene.tint * gl_DrawID; }",
    );
    let indices = |options: Options| {
        let entry = translate(input(shader), &options).unwrap().reflection.entry_points.remove(0);
        (entry.resources[0].buffer.unwrap(), entry.auxiliary_buffers[0].buffer)
    };
    assert_eq!(indices(mapped(|map| map.vertex_buffers = [0, 1].into())), (2, 19));
    // The draw's index gives way to packing, but not to where the host binds something else.
    let crowded = mapped(|map| {
        map.vertex_buffers = (0..19).chain([30]).collect();
        map.resources = vec![resource(5, 5, |it| it.buffer = Some(29))];
        map.sets = vec![set(6, |it| it.buffer = Some(28))];
    });
    assert_eq!(indices(crowded), (19, 27));
    let collision =
        |other: &str, index: u32| format!("a vertex buffer and {other} would both have buffer index {index}");
    check_refused(shader, mapped(|map| map.vertex_buffers = [19].into()), &collision("the index of the draw", 19));
    let options = in_argument_buffers(|map| map.vertex_buffers = [0].into());
    check_refused(shader, options, &collision("the argument buffer of set 0", 0));
    check(SMALL, mapped(|map| map.vertex_buffers = [0].into()), "scene=b0 maps=t0s0 lights=b1 draw=b2");
}
