//! Tests come in twins: text in which `` `good~bad` `` marks the one difference between a valid module and one that
//! is refused with a given message.

use crate::text::parse;

#[track_caller]
pub fn check_module(twins: &str, message: &str) {
    let [before, choice, after] = twins.split('`').collect::<Vec<_>>()[..] else { panic!("no choice in {twins}") };
    let (good, bad) = choice.split_once('~').unwrap();
    let verdict = |choice| {
        let module = parse(&format!("{before}{choice}{after}")).unwrap_or_else(|error| panic!("{error} in {twins}"));
        super::validate(&module).map_err(|error| error.to_string())
    };
    assert_eq!(verdict(good), Ok(()), "{twins}");
    match verdict(bad) {
        Err(found) => assert!(found.contains(message), "{found:?} lacks {message:?} in {twins}"),
        Ok(()) => panic!("accepted {twins}"),
    }
}

/// Twins that are statements of a function with a parameter of each common type.
#[track_caller]
pub fn check(statements: &str, message: &str) {
    check_module(&in_function(statements), message);
}

pub fn in_function(statements: &str) -> String {
    format!(
        "struct $Pair {{ u32, f32 }}
        struct $Words {{ u32, u32 }}
        struct $Buffer [Block] {{ mat2x3<f32, stride 16, row_major> offset 0, array<u32, stride 4> offset 48 }}
        fn @f(%b: bool, %i: i32, %u: u32, %long: u64, %f: f32, %b2: vec2<bool>, %i2: vec2<i32>, %i3: vec3<i32>, \
            %u4: vec4<u32>, %f2: vec2<f32>, %f3: vec3<f32>, %f4: vec4<f32>, %m22: mat2x2<f32>, %m23: mat2x3<f32>, \
            %pair: $Pair, %local: ptr<Function, f32>, %input: ptr<Input, f32>, %shared: ptr<Workgroup, u32>, \
            %untyped: ptr<Workgroup, void>, %buffer: ptr<StorageBuffer, $Buffer>, \
            %address: ptr<PhysicalStorageBuffer, u32>, %sampler: sampler, %texture: image<f32, 2D, sampled 1>, \
            %flat: sampled<image<f32, 2D, sampled 1>>, %layers: sampled<image<f32, 2D, arrayed, sampled 1>>, \
            %cube: sampled<image<f32, Cube, sampled 1>>, %storage: image<u32, 2D, sampled 2>, \
            %multi: image<f32, 2D, multisampled, sampled 1>) {{
            {statements}
            return
        }}"
    )
}
