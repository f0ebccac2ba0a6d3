//! The types of resources, inputs and outputs.

use serde::{Deserialize, Serialize};

/// A type, with its layout if it is in a buffer. Strides and offsets are in bytes. A scalar is `bool`, or a kind and a
/// width such as `i32`, `u16`, `f32` or `bf16`. Any other encoding of floats is spelled as in SPIR-V, such as
/// `Float8E4M3EXT`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum DataType {
    /// A number or a boolean.
    #[non_exhaustive]
    Scalar {
        /// Which.
        scalar: String,
    },
    /// A vector.
    #[non_exhaustive]
    Vector {
        /// Its component.
        scalar: String,
        /// How many components.
        length: u32,
    },
    /// A matrix.
    #[non_exhaustive]
    Matrix {
        /// Its component.
        scalar: String,
        /// How many columns.
        columns: u32,
        /// How many rows.
        rows: u32,
        /// From column to column, or from row to row if `row_major`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stride: Option<u32>,
        /// The components of a row are next to each other.
        row_major: bool,
    },
    /// An array.
    #[non_exhaustive]
    Array {
        /// What it holds.
        element: Box<DataType>,
        /// With specialisation constants at their defaults. Absent for a runtime array.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        length: Option<u32>,
        /// The length depends on a specialisation constant.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        specialized: bool,
        /// From element to element.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stride: Option<u32>,
    },
    /// A struct or a block.
    #[non_exhaustive]
    Struct {
        /// Its place in [`Reflection::structs`](super::Reflection::structs).
        index: usize,
    },
    /// A buffer's address, of 8 bytes.
    #[non_exhaustive]
    Pointer {
        /// What it points to.
        pointee: Box<DataType>,
    },
    /// An image, with or without a sampler.
    #[non_exhaustive]
    Image {
        /// The component of a texel, as the shader sees it.
        scalar: String,
        /// As SPIR-V spells it: `1D`, `2D`, `3D`, `Cube`, `Rect`, `Buffer` or `SubpassData`.
        dimension: String,
        /// It has layers.
        arrayed: bool,
        /// It has several samples for each texel.
        multisampled: bool,
        /// It is declared to hold depths.
        depth: bool,
        /// As SPIR-V spells it, such as `Rgba8`. Absent if the shader states none.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        format: Option<String>,
    },
    /// A sampler, an acceleration structure, or anything else without parts.
    #[non_exhaustive]
    Opaque,
}

/// The definition of a struct or a block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Struct {
    /// It may be empty.
    pub name: String,
    /// In a buffer: where its last member ends. A runtime array counts as empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// In the order of their declaration.
    pub members: Vec<Variable>,
}

/// An input or an output of a stage, or a member of a struct.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Variable {
    /// Its name in the input. It may be empty.
    pub name: String,
    /// For a member in a buffer: where it starts in its struct.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset: Option<u32>,
    /// Its first location, if it states one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    /// Its first component at that location, if it states one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub component: Option<u32>,
    /// For dual-source blending: which of the two colours it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index: Option<u32>,
    /// As SPIR-V spells it, such as `FragCoord`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub built_in: Option<String>,
    /// Any of `flat`, `no_perspective`, `centroid`, `sample`, `patch`, `per_primitive`, `per_vertex` and `invariant`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub qualifiers: Vec<String>,
    /// For an input or an output: whether the entry point refers to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub used: Option<bool>,
    /// What it holds.
    #[serde(rename = "type")]
    pub ty: DataType,
}
