//! Shader stages, and sets of them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Vertex,
    TessControl,
    TessEvaluation,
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

/// For each `Stage` in order: its name, and the macro that is defined in its shaders.
const NAMES: [(&str, &str); 14] = [
    ("vertex", "GL_VERTEX_SHADER"),
    ("tessellation control", "GL_TESSELLATION_CONTROL_SHADER"),
    ("tessellation evaluation", "GL_TESSELLATION_EVALUATION_SHADER"),
    ("geometry", "GL_GEOMETRY_SHADER"),
    ("fragment", "GL_FRAGMENT_SHADER"),
    ("compute", "GL_COMPUTE_SHADER"),
    ("task", "GL_TASK_SHADER_NV"),
    ("mesh", "GL_MESH_SHADER_NV"),
    ("ray generation", "GL_RAY_GENERATION_SHADER_EXT"),
    ("intersection", "GL_INTERSECTION_SHADER_EXT"),
    ("any-hit", "GL_ANY_HIT_SHADER_EXT"),
    ("closest-hit", "GL_CLOSEST_HIT_SHADER_EXT"),
    ("miss", "GL_MISS_SHADER_EXT"),
    ("callable", "GL_CALLABLE_SHADER_EXT"),
];

impl Stage {
    pub fn name(self) -> &'static str {
        NAMES[self as usize].0
    }

    pub(super) fn macro_name(self) -> &'static str {
        NAMES[self as usize].1
    }

    pub const fn bit(self) -> Stages {
        Stages::from_bits_retain(1 << self as u16)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Stages: u16 {
        const VERTEX = 1;
        const TESS_CONTROL = 1 << 1;
        const TESS_EVALUATION = 1 << 2;
        const GEOMETRY = 1 << 3;
        const FRAGMENT = 1 << 4;
        const COMPUTE = 1 << 5;
        const TASK = 1 << 6;
        const MESH = 1 << 7;
        const RAY_GENERATION = 1 << 8;
        const INTERSECTION = 1 << 9;
        const ANY_HIT = 1 << 10;
        const CLOSEST_HIT = 1 << 11;
        const MISS = 1 << 12;
        const CALLABLE = 1 << 13;
    }
}

impl Stages {
    pub const TESSELLATION: Stages = Stages::of(&[Stages::TESS_CONTROL, Stages::TESS_EVALUATION]);
    /// The stages that work on vertices one patch or primitive at a time, or singly.
    pub const PRE_RASTER: Stages = Stages::of(&[Stages::VERTEX, Stages::TESSELLATION, Stages::GEOMETRY]);
    pub const TASK_MESH: Stages = Stages::of(&[Stages::TASK, Stages::MESH]);
    pub const GRAPHICS: Stages = Stages::of(&[Stages::PRE_RASTER, Stages::TASK_MESH, Stages::FRAGMENT]);
    /// The stages that have workgroups.
    pub const WORKGROUP: Stages = Stages::of(&[Stages::COMPUTE, Stages::TASK_MESH]);
    pub const WITH_DERIVATIVES: Stages = Stages::of(&[Stages::FRAGMENT, Stages::WORKGROUP]);
    pub const HIT: Stages = Stages::of(&[Stages::ANY_HIT, Stages::CLOSEST_HIT]);
    /// The stages that can trace a ray.
    pub const TRACING: Stages = Stages::of(&[Stages::RAY_GENERATION, Stages::CLOSEST_HIT, Stages::MISS]);
    pub const RAY: Stages = Stages::of(&[Stages::TRACING, Stages::HIT, Stages::INTERSECTION, Stages::CALLABLE]);

    /// A union that works in constants.
    pub const fn of(sets: &[Stages]) -> Stages {
        match sets {
            [] => Stages::empty(),
            [first, rest @ ..] => first.union(Stages::of(rest)),
        }
    }
}
