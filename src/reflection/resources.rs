//! What a host binds.

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

use super::DataType;
use crate::ParseError;

/// A buffer, an image or a sampler, or an array of them. An array takes consecutive Metal indices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// *Full*: whether the entry point refers to it in the input. The output may still do without it, and then it has
    /// no index there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub used: Option<bool>,
    /// *Full*: what its declaration allows, for a storage buffer, image or texel buffer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub access: Option<Access>,
    /// *Full*: its type in the input.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub ty: Option<DataType>,
    /// Its first Metal buffer index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub buffer: Option<u32>,
    /// Its first Metal texture index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub texture: Option<u32>,
    /// Its first Metal sampler index. A combined image and sampler that is never sampled has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sampler: Option<u32>,
    /// In the place of those indices, where Metal reads it from an argument buffer or a table. A combined image and
    /// sampler has one for each half that is there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<Argument>,
    /// For a buffer with `arguments`: the entry of the table of buffer sizes that has the size of its first element.
    /// For a table of buffers, that entry has the index of the first size instead, which the host chooses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size_index: Option<u32>,
    /// Its first index in Metal's table of dynamic offsets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dynamic_offset: Option<u32>,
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
    /// For WGSL: its group and its binding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_binding: Option<[u32; 2]>,
    /// For WGSL: the group and the binding of the sampler of a combined image and sampler, if it is sampled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sampler_binding: Option<[u32; 2]>,
    /// For WGSL: the access that a storage buffer or texture is declared with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_access: Option<Access>,
    /// For WGSL: it is a depth texture, or a comparison sampler, or both.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub compares_depth: bool,
    /// For a `constexpr` sampler of Metal input, or an image that was combined with one: the sampler to make and bind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub immutable_sampler: Option<ImmutableSampler>,
}

/// A descriptor set that is one Metal buffer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ArgumentBuffer {
    /// The set.
    pub set: u32,
    /// Its Metal buffer index.
    pub buffer: u32,
    /// The id after its last. In tier 2, each takes 8 bytes.
    pub id_count: u32,
    /// It is in `device` memory, and not in `constant`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub device: bool,
}

/// Where the host puts a resource that has no Metal index of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Argument {
    /// What goes there.
    pub holds: ArgumentKind,
    /// The Metal buffer index of the argument buffer, or without an `id` that of the table.
    pub buffer: u32,
    /// Its first id in the argument buffer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<u32>,
    /// The descriptors are in a buffer of their own, one after another, and it is that buffer which goes there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub table: bool,
}

/// What Metal takes a descriptor for. An acceleration structure counts as a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ArgumentKind {
    Buffer,
    Texture,
    Sampler,
}

/// What a shader may do with a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

/// The state of a sampler, in the words of Metal's enumerators. Its coordinates are always normalised.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    pub lod_clamp: Option<[f32; 2]>,
    /// 1 for no anisotropic filtering.
    pub max_anisotropy: u32,
}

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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuxiliaryBuffer {
    /// What it must hold.
    pub kind: AuxiliaryKind,
    /// Its Metal buffer index.
    pub buffer: u32,
}

/// What an [`AuxiliaryBuffer`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AuxiliaryKind {
    /// A `uint` for each Metal buffer index: the size in bytes of the range that is bound there.
    BufferSizes,
    /// Two `uint`s: the index of the first view that is drawn, and the number of views.
    Views,
    /// A `uint`: the draw's place in a multiple draw.
    DrawIndex,
    /// Three `uint`s: the draw's first vertex, how many vertices of each instance to capture, and how many records the
    /// buffers have room for.
    FeedbackRange,
    /// Room for the records of transform feedback buffer 0.
    Feedback0,
    /// Likewise for buffer 1.
    Feedback1,
    /// Likewise for buffer 2.
    Feedback2,
    /// Likewise for buffer 3.
    Feedback3,
    /// Eight `uint`s that describe a tessellated draw: `patches` and `instances`, `input_points` and `output_points` of a
    /// patch, `vertices` and `first_vertex`, `index_size` in bytes or 0, and `quads`, which is 0 for triangles.
    TessellationDraw,
    /// What a vertex shader gives to a tessellation control shader.
    VertexOutputs,
    /// The index buffer of a tessellated draw. Any buffer serves if there is none.
    PatchIndices,
    /// What a control shader gives to an evaluation shader for each control point.
    ControlPoints,
    /// What it gives for each patch.
    PatchOutputs,
    /// What it gives to Metal's tessellator.
    TessellationFactors,
    /// A `uint` for each [dynamic offset](Resource::dynamic_offset), in bytes.
    DynamicOffsets,
}

/// From its name in the JSON, with `-` or `_`.
impl std::str::FromStr for AuxiliaryKind {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<AuxiliaryKind, ParseError> {
        let found = AuxiliaryKind::deserialize(name.replace('-', "_").into_deserializer());
        found.map_err(|_: serde::de::value::Error| ParseError {
            expected: "buffer-sizes, dynamic-offsets, views, draw-index, feedback-range, feedback0 to feedback3, \
                       tessellation-draw, vertex-outputs, patch-indices, control-points, patch-outputs or \
                       tessellation-factors",
            found: name.into(),
        })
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
            used: None,
            access: None,
            ty: None,
            buffer: None,
            texture: None,
            sampler: None,
            arguments: Vec::new(),
            size_index: None,
            dynamic_offset: None,
            texture_type: None,
            output_name: None,
            binding_point: None,
            combined_with: None,
            output_binding: None,
            sampler_binding: None,
            output_access: None,
            compares_depth: false,
            immutable_sampler: None,
        }
    }
}
