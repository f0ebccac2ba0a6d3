//! The interface of a shader, and what a host needs in order to use its translation. The fields are those of the JSON
//! that `spivot reflect` writes.
//!
//! A field marked *full* is filled by [`reflect`](crate::reflect), and by [`translate`](crate::translate) only with
//! [`Options::full_reflection`](crate::Options::full_reflection).

mod describe;
mod describe_types;
mod resources;
mod tessellation;
mod types;

use serde::{Deserialize, Serialize};
use spivot_backend_spirv::Environment;
use spivot_ir::spirv::{Capability, decode_string};
use spivot_ir::{Op, Scalar};

pub(crate) use self::describe::stage;
pub(crate) use self::describe_types::scalar_name;
pub use self::resources::{
    Access, Argument, ArgumentBuffer, ArgumentKind, AuxiliaryBuffer, AuxiliaryKind, ImmutableSampler, Resource,
    ResourceKind,
};
pub use self::tessellation::{PartitionMode, PatchType, Tessellation, Winding};
pub use self::types::{DataType, Struct, Variable};
use crate::input::decode;
use crate::json_version::refuse_later;
use crate::{DiagnosticKind, Error, Stage};

const FORMAT_VERSION: u32 = 1;

/// The interface of a module.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(expecting = "an object with a `version`")]
#[non_exhaustive]
pub struct Reflection {
    /// The version of this format. Fields may be added without changing it.
    pub version: u32,
    /// The name of the target. Absent if nothing was translated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// In the order of the input.
    pub entry_points: Vec<EntryPoint>,
    /// Those that the output has. In Metal each is the function constant with its id, unless it has a macro.
    pub specialization_constants: Vec<SpecializationConstant>,
    /// *Full*: the structs and blocks that types refer to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub structs: Vec<Struct>,
    /// *Full*: what a device must have. Absent if no SPIR-V target takes the shader.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub features: Option<Features>,
    /// For an OpenGL or WebGL shader: the members of the uniform buffer `LooseUniforms`, which is in std140 layout.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub loose_uniforms: Vec<LooseUniform>,
    /// For Metal: the shader depends on NaNs, infinities or exact rounding, so compile it without fast math.
    pub needs_precise_math: bool,
    /// For Metal: the position is invariant, so compile with `-fpreserve-invariance`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_invariance: bool,
    /// For Metal: the shader logs, so compile with `-fmetal-enable-logging`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_logging: bool,
}

/// What a shader needs as SPIR-V, worked out from use.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Features {
    /// The SPIR-V target that was asked for, or else the lowest one that takes the shader.
    pub target: String,
    /// Such as `Int64`.
    pub capabilities: Vec<String>,
    /// Such as `SPV_KHR_variable_pointers`.
    pub extensions: Vec<String>,
}

/// A uniform that GLSL input declared outside any block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LooseUniform {
    /// Its name in the input.
    pub name: String,
    /// In bytes.
    pub offset: u32,
}

/// One entry point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EntryPoint {
    /// Its name in the input.
    pub name: String,
    /// Its name in the output.
    pub output_name: String,
    /// Its stage.
    pub stage: Stage,
    /// With specialisation constants at their defaults. Absent for a stage without workgroups, and, unless the
    /// reflection is *full*, for a size that is computed from such constants.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workgroup_size: Option<[u32; 3]>,
    /// For each dimension, the id of the specialisation constant that sets it. Absent if none does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workgroup_size_constants: Option<[Option<u32>; 3]>,
    /// The resources that it uses, by set and binding. *Full*: also those that no entry point uses.
    pub resources: Vec<Resource>,
    /// For Metal: the descriptor sets that are argument buffers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub argument_buffers: Vec<ArgumentBuffer>,
    /// For Metal: the tier, 1 or 2, that its argument buffers and tables are written for. Absent if it has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub argument_buffer_tier: Option<u8>,
    /// Buffers that the input did not have, and that the host must fill and bind.
    pub auxiliary_buffers: Vec<AuxiliaryBuffer>,
    /// For Metal with framebuffer fetch: the colour attachments that stand for input attachments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fetched_colors: Vec<u32>,
    /// For Metal: what a control or evaluation shader, or a vertex shader before them, asks of its host.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tessellation: Option<Tessellation>,
    /// For OpenGL and ES: the inputs of a vertex shader.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vertex_inputs: Vec<VertexInput>,
    /// *Full*: what it gets from the stage before it, by location, and then its built-ins.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<Variable>,
    /// *Full*: what it gives to the next stage, likewise.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<Variable>,
}

/// An input of a vertex shader. `glsl120` and `essl100` cannot state its location, so the host binds it by name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VertexInput {
    /// Its first location.
    pub location: u32,
    /// Its name in the output.
    pub output_name: String,
}

/// A constant that the host can set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpecializationConstant {
    /// Its `SpecId`.
    pub id: u32,
    /// Its name in the input. It may be empty.
    pub name: String,
    /// `bool`, or a kind and a width such as `i32`, `u16`, `f32` or `bf16`.
    #[serde(rename = "type")]
    pub ty: String,
    /// *Full*: its value if the host sets none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<Constant>,
    /// The macro that sets it: always for OpenGL and ES, and for Metal if the length of an array depends on it.
    #[serde(rename = "macro", default, skip_serializing_if = "Option::is_none")]
    pub macro_name: Option<String>,
}

/// The value of a scalar.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Constant {
    /// A boolean.
    Bool(bool),
    /// An integer of any type that is 0 or more.
    Natural(u64),
    /// An integer below 0.
    Negative(i64),
    /// A finite float.
    Float(f64),
    /// `inf`, `-inf` or `NaN`, for which JSON has no number.
    NotFinite(String),
}

impl Reflection {
    /// The JSON that `--reflect` writes.
    pub fn to_json(&self) -> String {
        // Nothing in these types can fail to serialise.
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// Reads what [`Reflection::to_json`] wrote, also with a byte-order mark or as UTF-16. Fields that it does not
    /// know are passed over, and a later `version` is refused.
    pub fn from_json(json: &[u8]) -> Result<Reflection, Error> {
        let text = decode(json);
        refuse_later(&text, "this reflection", FORMAT_VERSION)
            .map_err(|message| Error::without_place(DiagnosticKind::Unsupported, message))?;
        serde_json::from_str(&text)
            .map_err(|why| Error::without_place(DiagnosticKind::Invalid, format!("this is no reflection: {why}")))
    }
}

impl SpecializationConstant {
    pub(crate) fn new(id: u32, name: String, scalar: Scalar, macro_name: Option<String>) -> SpecializationConstant {
        SpecializationConstant { id, name, ty: describe_types::scalar_name(scalar), default: None, macro_name }
    }
}

impl Features {
    /// From a module that spivot wrote, which starts with these instructions.
    pub(crate) fn of_words(words: &[u32], environment: Environment) -> Features {
        let mut features = Features { target: environment.name().into(), capabilities: vec![], extensions: vec![] };
        let mut rest = words.get(5..).unwrap_or_default();
        while let Some((&[first, ref operands @ ..], after)) =
            rest.first().and_then(|first| rest.split_at_checked(*first as usize >> 16))
        {
            match (Op(first as u16), operands) {
                (Op::Capability, &[capability]) => features.capabilities.push(Capability(capability).to_string()),
                (Op::Extension, _) => features.extensions.push(decode_string(operands)),
                _ => break,
            }
            rest = after;
        }
        features
    }
}
