//! Files of each stored format, as version 1 had them. The samples in `tests/data/version-1` never change: a test that
//! fails here shows a broken promise.

use std::fs;

use serde_json::Value;
use spivot::{Options, Reflection};

use super::Folder;

/// Fields whose values are words for people, or come from generated inputs. Only their kind of value is promised.
const FREE: [&str; 12] = [
    "advice",
    "error",
    "invocation",
    "message",
    "resource",
    "seed",
    "seeds_judged",
    "seeds_tried",
    "taken",
    "text",
    "unstable_values",
    "values",
];

fn samples(name: &str) -> Folder {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/version-1")).unwrap().map(Result::unwrap);
    files
        .fold(Folder::new(name), |to, file| to.with(file.file_name().to_str().unwrap(), fs::read(file.path()).unwrap()))
}

/// `found` may have more fields.
fn compare(sample: &Value, found: &Value, path: &str, is_free: bool) {
    match (sample, found) {
        (Value::Object(fields), Value::Object(_)) => {
            for (key, field) in fields {
                compare(field, &found[key], &format!("{path}.{key}"), FREE.contains(&key.as_str()));
            }
        }
        (Value::Array(items), Value::Array(others)) => {
            assert_eq!(items.len(), others.len(), "the length of {path}");
            items.iter().zip(others).for_each(|(item, other)| compare(item, other, path, is_free));
        }
        (Value::String(_), Value::String(_)) | (Value::Number(_), Value::Number(_)) if is_free => {}
        _ => assert_eq!(sample, found, "{path}"),
    }
}

fn check(folder: &Folder, sample: &str, found: &[u8]) {
    let [expected, found] = [&folder.read(sample), found].map(|json| serde_json::from_slice(json).unwrap());
    compare(&expected, &found, sample, false);
}

#[test]
fn a_reflection_is_still_written_and_read() {
    let folder = samples("reflection-1");
    for (sample, flags) in [
        ("reflection-metal.json", "--target msl3.2 --binding-map bindings.toml"),
        ("reflection-opengl.json", "--target essl310"),
        ("reflection-wgsl.json", "--target wgsl"),
    ] {
        check(&folder, sample, Reflection::from_json(&folder.read(sample)).unwrap().to_json().as_bytes());
        if cfg!(feature = "wgsl") || !flags.ends_with("wgsl") {
            check(&folder, sample, &folder.run(&format!("reflect lit.frag {flags}"), &[], 0).out);
        }
    }
    folder.check("lit.frag -o lit.metal --binding-map bindings.toml", 0);
    let restored = folder.check("lit.metal --target vulkan1.2 --restore reflection-metal.json", 0);
    assert!(restored.text().contains("Binding 7"));
}

#[test]
fn the_data_of_a_run_is_still_read_and_written() {
    let folder = samples("run-1");
    let values = "-i cells=cells.json -i ramp=ramp.json";
    check(&folder, "run.json", &folder.run(&format!("run sum.comp --groups 1 {values}"), &[], 0).out);
    let again = folder.run("run sum.comp --groups 1 -i run.json -i ramp=ramp.json -o cells=-", &[], 0);
    assert_eq!(serde_json::from_slice::<Value>(&again.out).unwrap()["sums"], serde_json::json!([21, 42]));
}

#[test]
fn the_reports_are_still_written() {
    let folder = samples("reports-1");
    for (sample, arguments) in [
        ("check.json", "check"),
        ("diff.json", "diff add_one.comp add_two.comp --groups 1"),
        ("roundtrip.json", "roundtrip add_one.comp race.comp broken.frag --via msl --groups 1"),
    ] {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_spivot"));
        let output = command.args(arguments.split(' ')).arg("--format=json").current_dir(&folder.0).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{arguments}");
        check(&folder, sample, &output.stdout);
    }
}

#[test]
fn the_c_library_still_knows_every_option() {
    let options: Options = serde_json::from_slice(&samples("options-1").read("options.json")).unwrap();
    assert!(options.flip_y && options.metal_features.logging && options.binding_map.complete);
    let later = serde_json::from_str::<Options>(r#"{"restore": {"entry_points": 0, "version": 2}}"#).unwrap_err();
    assert!(later.to_string().contains("this reflection has version 2"), "{later}");
}
