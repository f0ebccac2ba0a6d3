//! The binding map's file, renamed entry points and fixed constants.

use super::Folder;

const MAP: &str = include_str!("../data/bindings.toml");
const MATERIALS: &str = include_str!("../../shaders/bindings/materials.frag");

const SIZED: &str = "#version 450
    layout(local_size_x_id = 0) in;
    layout(constant_id = 1) const int COUNT = 2;
    layout(constant_id = 2) const float GAIN = 1.5;
    struct Row { float cells[COUNT * 2]; };
    layout(binding = 0) buffer Data { float sums[]; };
    float total(Row row) { float sum = 0.0; for (int i = 0; i < COUNT * 2; i++) sum += row.cells[i]; return sum; }
    void main() {
        Row row;
        for (int i = 0; i < row.cells.length(); i++) row.cells[i] = float(i) * GAIN;
        sums[gl_GlobalInvocationID.x] = total(row);
    }";

#[test]
fn a_map_is_read_however_it_was_saved() {
    let utf16: Vec<u8> = "\u{feff}".encode_utf16().chain(MAP.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in [MAP.into(), format!("\u{feff}{}", MAP.replace('\n', "\r\n")).into_bytes(), utf16] {
        let folder = Folder::new("map").with("a.frag", MATERIALS).with("map.toml", bytes);
        folder.check("a.frag -o a.metal --binding-map map.toml --depfile a.d", 0);
        let metal = String::from_utf8(folder.read("a.metal")).unwrap();
        for part in
            ["scene [[buffer(4)]]", "[[sampler(2)]]", "set2 [[buffer(1)]]", "draw [[buffer(0)]]", "[[buffer(20)]]"]
        {
            assert!(metal.contains(part), "no `{part}` in {metal}");
        }
        assert!(String::from_utf8(folder.read("a.d")).unwrap().contains("map.toml"));
    }
}

#[test]
fn a_mistake_in_a_map_has_its_place() {
    let cases = [
        (
            "version = 1\n[[resource]]\nbinding = 0\ntextur = 1",
            "map.toml:4:1: there is no key `textur` here; did you mean `texture`?",
        ),
        ("version = 1\n[[resource]]\nbinding = 0\nstage = 'pixel'", "map.toml:4:9: "),
        ("version = 1\nargument-buffer-tier = 3", "map.toml:2:24: expected 1 or 2"),
        ("version = 2\nfuture = 1", "map.toml:1:11: this spivot reads only version 1"),
        ("complete = true", "start the file with `version = 1`"),
        ("version = 1\nset = [{ set = 0 }, { set = 0 }]", "map.toml: the binding map has set 0 twice"),
    ];
    for (map, expected) in cases {
        let folder = Folder::new("wrong-map").with("a.frag", MATERIALS).with("map.toml", map);
        let errors = folder.check("a.frag -o a.metal --binding-map map.toml", 1).errors;
        assert!(errors.contains(expected), "{errors}");
    }
}

#[test]
fn flags_make_argument_buffers() {
    let folder = Folder::new("argument-flags").with("a.frag", MATERIALS);
    let flags = "--argument-buffers --argument-buffer-tier 1 --discrete-sets 0";
    let printed = folder.check(&format!("a.frag --target msl2.0 {flags}"), 0);
    assert!(printed.text().contains("struct Set2 {") && !printed.text().contains("Set0"));
    folder.run(&format!("roundtrip a.frag --via msl --seeds 2 {flags}"), &[], 0);
}

#[test]
fn an_entry_point_gets_exactly_its_new_name() {
    let folder = Folder::new("rename").with("a.comp", SIZED);
    let printed = folder.run("reflect a.comp --target msl3.2 --rename-entry main:comp=sum", &[], 0);
    assert!(printed.text().contains("\"name\": \"main\",\n      \"output_name\": \"sum\""));
    assert!(folder.check("a.comp --target vulkan1.1 --rename-entry main=sum", 0).text().contains("\"sum\""));
    let refusals = [
        ("a.comp --target msl3.2 --rename-entry main=kernel", "`main` cannot be called `kernel` in this target"),
        ("a.comp --target glsl450 --rename-entry main=sum", "it would be `main`"),
        ("a.comp --target msl3.2 --rename-entry mian=sum", "there is no entry point `mian`; the module has `main`"),
        (
            "a.comp --target msl3.2 --entry-stage vert",
            "no entry point of the stage `vert`; the module has `main` of the stage `comp`",
        ),
    ];
    for (arguments, expected) in refusals {
        let errors = folder.check(arguments, 1).errors;
        assert!(errors.contains(expected), "{errors}");
    }
}

#[test]
fn a_stage_selects_among_entry_points_of_one_name() {
    let source = "entry Vertex @first \"main\"\nentry GLCompute @second \"main\" size(1u32, 1u32, 1u32)
        fn @first() { return }\nfn @second() { return }";
    let folder = Folder::new("entry-stage").with("a.ir", source);
    let printed =
        folder.check("a.ir --from ir --target msl3.2 --entry main --entry-stage comp --rename-entry main=go", 0);
    assert!(printed.text().contains("kernel void go(") && !printed.text().contains("vertex "));
}

#[test]
fn fixed_constants_act_as_if_the_host_had_set_them() {
    let folder = Folder::new("fixed").with("a.comp", SIZED);
    let fixed = "--fix-constant 0=4 --fix-constant 1=3";
    for (target, output) in [("vulkan1.1", "b.spv"), ("glsl450-vulkan", "b.comp"), ("msl3.2", "b.metal")] {
        folder.check(&format!("a.comp --target {target} -o {output} {fixed} --reflect b.json"), 0);
        let reflection = spivot::Reflection::from_json(&folder.read("b.json")).unwrap();
        assert_eq!(Vec::from_iter(reflection.specialization_constants.iter().map(|it| it.id)), [2]);
        assert_eq!(reflection.entry_points[0].workgroup_size, Some([4, 1, 1]));
        folder.run(&format!("diff a.comp {output} --seeds 2 --constant 0=4 --constant 1=3 --constant 2=0.25"), &[], 0);
    }
    let wgsl = folder.check(&format!("a.comp --target wgsl {fixed} --fix-all-constants --fix-constant 9=1"), 0);
    assert!(!wgsl.text().contains("override") && wgsl.errors.contains("there is no specialisation constant 9 to fix"));
    assert!(folder.check("a.comp --target msl3.2 --fix-constant 1=0.5", 1).errors.contains("constant 1 cannot be 0.5"));
    assert!(folder.check("a.comp --target msl3.2 --fix-constant 1=-1", 1).errors.contains("cannot be fixed at -2"));
}
