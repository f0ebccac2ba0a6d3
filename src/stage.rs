//! The stages, their names, and how a GLSL input's stage is told.

use std::str::FromStr;

use serde::de::{Error as _, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};
use spivot_frontend_glsl as glsl;

use crate::ParseError;

/// A pipeline stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Stage {
    Vertex,
    TessellationControl,
    TessellationEvaluation,
    Geometry,
    Fragment,
    Compute,
    Task,
    Mesh,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

/// Each stage with its file extension, its name in `#pragma shader_stage`, and the frontend's word for it.
const STAGES: [(Stage, &str, &str, glsl::Stage); 14] = [
    (Stage::Vertex, "vert", "vertex", glsl::Stage::Vertex),
    (Stage::TessellationControl, "tesc", "tesscontrol", glsl::Stage::TessControl),
    (Stage::TessellationEvaluation, "tese", "tesseval", glsl::Stage::TessEvaluation),
    (Stage::Geometry, "geom", "geometry", glsl::Stage::Geometry),
    (Stage::Fragment, "frag", "fragment", glsl::Stage::Fragment),
    (Stage::Compute, "comp", "compute", glsl::Stage::Compute),
    (Stage::Task, "task", "task", glsl::Stage::Task),
    (Stage::Mesh, "mesh", "mesh", glsl::Stage::Mesh),
    (Stage::RayGeneration, "rgen", "raygen", glsl::Stage::RayGeneration),
    (Stage::Intersection, "rint", "intersect", glsl::Stage::Intersection),
    (Stage::AnyHit, "rahit", "anyhit", glsl::Stage::AnyHit),
    (Stage::ClosestHit, "rchit", "closest", glsl::Stage::ClosestHit),
    (Stage::Miss, "rmiss", "miss", glsl::Stage::Miss),
    (Stage::Callable, "rcall", "callable", glsl::Stage::Callable),
];

/// The extensions that OpenGL's engines use. `.cs` is left to C#.
const OTHER_EXTENSIONS: [(Stage, &str); 7] = [
    (Stage::Vertex, "vs"),
    (Stage::Vertex, "vsh"),
    (Stage::TessellationControl, "tcs"),
    (Stage::TessellationEvaluation, "tes"),
    (Stage::Geometry, "gs"),
    (Stage::Fragment, "fs"),
    (Stage::Fragment, "fsh"),
];

/// From a file extension such as `"frag"`, or a name such as `"fragment"`, as `glslc` has them.
impl FromStr for Stage {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Stage, ParseError> {
        let found = STAGES.iter().find(|&&(_, extension, long, _)| name == extension || name == long);
        found.map(|row| row.0).ok_or_else(|| ParseError {
            expected: "vert, tesc, tese, geom, frag, comp, task, mesh, rgen, rint, rahit, rchit, rmiss or rcall",
            found: name.into(),
        })
    }
}

impl Stage {
    /// The stage that a file name such as `blur.frag` or `blur.frag.glsl` tells.
    pub fn of_file(name: &str) -> Option<Stage> {
        let (stem, last) = name.rsplit_once('.')?;
        Stage::of_extension(if last.eq_ignore_ascii_case("glsl") { stem.rsplit_once('.')?.1 } else { last })
    }

    /// The stage that a file extension such as `"frag"` or `"fs"` stands for, in any case of letters.
    pub fn of_extension(extension: &str) -> Option<Stage> {
        let mut all = STAGES.iter().map(|row| (row.0, row.1)).chain(OTHER_EXTENSIONS);
        all.find(|(_, known)| known.eq_ignore_ascii_case(extension)).map(|(stage, _)| stage)
    }

    /// From the number of one of SPIR-V's execution models. One that is no other stage counts as compute.
    #[doc(hidden)]
    pub fn of_execution_model(number: u32) -> Stage {
        crate::reflection::stage(spivot_ir::spirv::ExecutionModel(number))
    }

    /// Its usual file extension, such as `"frag"`.
    pub fn extension(self) -> &'static str {
        STAGES[self as usize].1
    }

    pub(crate) fn for_glsl(self) -> glsl::Stage {
        STAGES[self as usize].3
    }
}

/// By any name that `--stage` takes, or by the reflection's.
pub fn by_any_name<'d, D: Deserializer<'d>>(input: D) -> Result<Option<Stage>, D::Error> {
    let name = String::deserialize(input)?.trim().to_lowercase().replace('-', "_");
    let reflected: Result<Stage, D::Error> = Stage::deserialize(name.as_str().into_deserializer());
    reflected.or_else(|_| name.parse().map_err(D::Error::custom)).map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_the_order_of_the_stages() {
        assert!(STAGES.iter().enumerate().all(|(index, row)| row.0 as usize == index));
    }

    #[test]
    fn the_last_extension_before_glsl_tells_the_stage() {
        let stages = ["a.vert.FRAG", "a.comp.glsl", "mesh.glsl", "a.frag.txt", "frag"].map(Stage::of_file);
        assert_eq!(stages, [Some(Stage::Fragment), Some(Stage::Compute), None, None, None]);
    }
}
