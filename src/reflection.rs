//! What a host needs in order to use a translation. The fields are those of the JSON that `--reflect` writes.

use serde::{Deserialize, Serialize};
use spivot_ir::spirv::{Decoration, ExecutionModel};
use spivot_ir::{Member, Module, Scalar};

use crate::{DiagnosticKind, Error, Target};

const FORMAT_VERSION: u32 = 1;

/// The interface of a translated module.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reflection {
    /// The version of this format. Fields may be added without changing it.
    pub version: u32,
    /// The name of the target.
    pub target: String,
    /// In the order of the input.
    pub entry_points: Vec<EntryPoint>,
    /// Those that the output has. In Metal each is the function constant with its id, unless it has a macro.
    pub specialization_constants: Vec<SpecializationConstant>,
    /// For an OpenGL or WebGL shader: the members of the uniform buffer `LooseUniforms`, which is in std140 layout.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub loose_uniforms: Vec<LooseUniform>,
    /// For Metal: the shader depends on NaNs, infinities or exact rounding, so compile it without fast math.
    pub needs_precise_math: bool,
}

/// A uniform that GLSL input declared outside any block.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LooseUniform {
    /// Its name in the input.
    pub name: String,
    /// In bytes.
    pub offset: u32,
}

/// One entry point.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// Its name in the input.
    pub name: String,
    /// Its name in the output.
    pub output_name: String,
    /// Its stage.
    pub stage: Stage,
    /// With specialisation constants at their defaults. Absent for a stage without workgroups, and for a size that is
    /// computed from such constants.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workgroup_size: Option<[u32; 3]>,
    /// For each dimension, the id of the specialisation constant that sets it. Absent if none does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workgroup_size_constants: Option<[Option<u32>; 3]>,
    /// The resources that it uses, by set and binding.
    pub resources: Vec<Resource>,
    /// Buffers that the input did not have, and that the host must fill and bind.
    pub auxiliary_buffers: Vec<AuxiliaryBuffer>,
    /// For OpenGL and ES: the inputs of a vertex shader.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vertex_inputs: Vec<VertexInput>,
}

/// An input of a vertex shader. `glsl120` and `essl100` cannot state its location, so the host binds it by name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VertexInput {
    /// Its first location.
    pub location: u32,
    /// Its name in the output.
    pub output_name: String,
}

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

/// A buffer, an image or a sampler, or an array of them. An array takes consecutive Metal indices.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Resource {
    /// The name of its variable in the input, or else of its block. It may be empty.
    pub name: String,
    /// What it is.
    pub kind: ResourceKind,
    /// Its descriptor set in the input. Push constants have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub set: Option<u32>,
    /// Its binding in the input. Push constants have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
    /// The length of an array, or 1. Absent if the shader does not state it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<u32>,
    /// Its first Metal buffer index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub buffer: Option<u32>,
    /// Its first Metal texture index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub texture: Option<u32>,
    /// Its first Metal sampler index. A combined image and sampler that is never sampled has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sampler: Option<u32>,
    /// The type that Metal declares for it, such as `depth2d<float>`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub texture_type: Option<String>,
    /// For OpenGL and ES: the name of its block or its uniform in the output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_name: Option<String>,
    /// For OpenGL and ES: its first texture unit, image unit or buffer binding point. A plain uniform has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub binding_point: Option<u32>,
    /// For OpenGL and ES: the set and the binding of the separate sampler that this image was combined with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub combined_with: Option<[u32; 2]>,
    /// For a `constexpr` sampler of Metal input, or an image that was combined with one: the sampler to make and bind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub immutable_sampler: Option<ImmutableSampler>,
}

/// The state of a sampler, in the words of Metal's enumerators. Its coordinates are always normalised.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ImmutableSampler {
    /// `nearest` or `linear`.
    pub mag_filter: String,
    /// `nearest` or `linear`.
    pub min_filter: String,
    /// `nearest`, `linear`, or `none` for level 0 alone.
    pub mip_filter: String,
    /// For each axis: `clamp_to_edge`, `repeat`, `mirrored_repeat`, `clamp_to_zero` or `clamp_to_border`.
    pub address: [String; 3],
    /// For `clamp_to_border`: `transparent_black`, `opaque_black` or `opaque_white`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub border_color: Option<String>,
    /// Such as `less_equal`, if it compares depths.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compare_func: Option<String>,
    /// The lowest and the highest level, if they are limited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lod_clamp: Option<[Level; 2]>,
    /// 1 for no anisotropic filtering.
    pub max_anisotropy: u32,
}

/// A level of detail. It is a finite number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level(pub f32);

impl Eq for Level {}

/// A descriptor type, or push constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ResourceKind {
    UniformBuffer,
    StorageBuffer,
    PushConstants,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    InputAttachment,
    Sampler,
    AccelerationStructure,
    Other,
}

/// A buffer that the translation added.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuxiliaryBuffer {
    /// What it must hold.
    pub kind: AuxiliaryKind,
    /// Its Metal buffer index.
    pub buffer: u32,
}

/// What an [`AuxiliaryBuffer`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AuxiliaryKind {
    /// A `uint` for each Metal buffer index: the size in bytes of the range that is bound there.
    BufferSizes,
}

/// A constant that the host can set.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpecializationConstant {
    /// Its `SpecId`.
    pub id: u32,
    /// Its name in the input. It may be empty.
    pub name: String,
    /// `bool`, or a kind and a width such as `i32`, `u16`, `f32` or `bf16`.
    #[serde(rename = "type")]
    pub ty: String,
    /// The macro that sets it: always for OpenGL and ES, and for Metal if the length of an array depends on it.
    #[serde(rename = "macro", default, skip_serializing_if = "Option::is_none")]
    pub macro_name: Option<String>,
}

impl Reflection {
    /// The JSON that `--reflect` writes. `serde` reads it back.
    pub fn to_json(&self) -> String {
        // Nothing in these types can fail to serialise.
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// Reads what [`Reflection::to_json`] wrote.
    pub fn from_json(json: &[u8]) -> Result<Reflection, Error> {
        let refusal =
            |reason| Error::without_place(DiagnosticKind::Invalid, format!("this is no reflection: {reason}"));
        serde_json::from_slice(json).map_err(refusal)
    }

    /// What the module says of its entry points, for a backend to complete.
    pub(crate) fn of_entry_points(module: &Module, target: Target) -> Reflection {
        let entry_point = |entry: &spivot_ir::EntryPoint| {
            let defaults =
                entry.workgroup_size.map(|size| size.map(|extent| module.default_bits(extent)?.try_into().ok()));
            let ids = entry
                .workgroup_size
                .map(|size| size.map(|extent| module.decoration(module[extent].decorations, Decoration::SpecId)));
            EntryPoint {
                name: module.str(entry.name).into(),
                output_name: module.str(entry.name).into(),
                stage: stage(entry.stage),
                workgroup_size: defaults.and_then(|[x, y, z]| Some([x?, y?, z?])),
                workgroup_size_constants: ids.filter(|ids| *ids != [None; 3]),
                resources: Vec::new(),
                auxiliary_buffers: Vec::new(),
                vertex_inputs: Vec::new(),
            }
        };
        Reflection {
            version: FORMAT_VERSION,
            target: target.to_string(),
            entry_points: module.entry_points.iter().map(entry_point).collect(),
            specialization_constants: Vec::new(),
            loose_uniforms: loose_uniforms(module),
            needs_precise_math: false,
        }
    }
}

fn loose_uniforms(module: &Module) -> Vec<LooseUniform> {
    let blocks = module.globals.iter().filter_map(|&global| module.types.as_struct(module.pointee(global)));
    let gathered = blocks.filter(|block| module.str(block.name) == spivot_frontend_glsl::LOOSE_UNIFORMS);
    let member = |member: &Member| Some(LooseUniform { name: module.str(member.name).into(), offset: member.offset? });
    gathered.flat_map(|block| &block.members).filter_map(member).collect()
}

fn stage(model: ExecutionModel) -> Stage {
    match model {
        ExecutionModel::Vertex => Stage::Vertex,
        ExecutionModel::TessellationControl => Stage::TessellationControl,
        ExecutionModel::TessellationEvaluation => Stage::TessellationEvaluation,
        ExecutionModel::Geometry => Stage::Geometry,
        ExecutionModel::Fragment => Stage::Fragment,
        ExecutionModel::TaskNV | ExecutionModel::TaskEXT => Stage::Task,
        ExecutionModel::MeshNV | ExecutionModel::MeshEXT => Stage::Mesh,
        ExecutionModel::RayGenerationKHR => Stage::RayGeneration,
        ExecutionModel::IntersectionKHR => Stage::Intersection,
        ExecutionModel::AnyHitKHR => Stage::AnyHit,
        ExecutionModel::ClosestHitKHR => Stage::ClosestHit,
        ExecutionModel::MissKHR => Stage::Miss,
        ExecutionModel::CallableKHR => Stage::Callable,
        _ => Stage::Compute,
    }
}

impl Resource {
    pub(crate) fn new(
        name: String,
        kind: spivot_passes::ResourceKind,
        binding: Option<(u32, u32)>,
        count: Option<u32>,
    ) -> Resource {
        use spivot_passes::ResourceKind as Kind;
        // The public kinds are a promise, and the passes' are not.
        let kind = match kind {
            Kind::UniformBuffer => ResourceKind::UniformBuffer,
            Kind::StorageBuffer => ResourceKind::StorageBuffer,
            Kind::PushConstants => ResourceKind::PushConstants,
            Kind::CombinedImageSampler => ResourceKind::CombinedImageSampler,
            Kind::SampledImage => ResourceKind::SampledImage,
            Kind::StorageImage => ResourceKind::StorageImage,
            Kind::UniformTexelBuffer => ResourceKind::UniformTexelBuffer,
            Kind::StorageTexelBuffer => ResourceKind::StorageTexelBuffer,
            Kind::InputAttachment => ResourceKind::InputAttachment,
            Kind::Sampler => ResourceKind::Sampler,
            Kind::AccelerationStructure => ResourceKind::AccelerationStructure,
            Kind::Other => ResourceKind::Other,
        };
        let (set, binding) = binding.unzip();
        Resource {
            name,
            kind,
            set,
            binding,
            count,
            buffer: None,
            texture: None,
            sampler: None,
            texture_type: None,
            output_name: None,
            binding_point: None,
            combined_with: None,
            immutable_sampler: None,
        }
    }
}

impl SpecializationConstant {
    pub(crate) fn new(id: u32, name: String, scalar: Scalar, macro_name: Option<String>) -> SpecializationConstant {
        let ty = match scalar {
            Scalar::Bool => "bool".into(),
            Scalar::Int { bits, signed } => format!("{}{bits}", if signed { "i" } else { "u" }),
            Scalar::Float { bits: 16, encoding: Some(_) } => "bf16".into(),
            Scalar::Float { bits, .. } => format!("f{bits}"),
        };
        SpecializationConstant { id, name, ty, macro_name }
    }
}
