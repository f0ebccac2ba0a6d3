//! What a Metal host must know of the stages of tessellation.

use serde::{Deserialize, Serialize};
use spivot_backend_msl::TessellationReport;
use spivot_ir::spirv::ExecutionMode as Mode;

/// A mode is absent if this shader does not state it. The other of control and evaluation then does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tessellation {
    /// The domain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch_type: Option<PatchType>,
    /// For `tessellationPartitionMode`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition_mode: Option<PartitionMode>,
    /// For `tessellationOutputWindingOrder`, with Vulkan's default origin of the domain, the upper left. For OpenGL's
    /// lower left, set the opposite.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_winding: Option<Winding>,
    /// The control points of an output patch, and so the threads of a control kernel's threadgroup.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_points: Option<u32>,
    /// How many slots of 16 bytes it reaches for each vertex in the buffer of vertex outputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vertex_slots: Option<u32>,
    /// The same for each control point in the buffer of control points.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub point_slots: Option<u32>,
    /// The same for each patch in the buffer of patch outputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch_slots: Option<u32>,
}

/// An `MTLPatchType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum PatchType {
    Triangle,
    Quad,
}

/// An `MTLTessellationPartitionMode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum PartitionMode {
    Integer,
    FractionalEven,
    FractionalOdd,
}

/// An `MTLWinding`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Winding {
    Clockwise,
    CounterClockwise,
}

impl Tessellation {
    pub(crate) fn new(report: TessellationReport) -> Tessellation {
        let TessellationReport { domain, spacing, order, output_points, vertex_slots, point_slots, patch_slots } =
            report;
        Tessellation {
            patch_type: domain.map(|mode| if mode == Mode::Quads { PatchType::Quad } else { PatchType::Triangle }),
            partition_mode: spacing.map(|mode| match mode {
                Mode::SpacingFractionalEven => PartitionMode::FractionalEven,
                Mode::SpacingFractionalOdd => PartitionMode::FractionalOdd,
                _ => PartitionMode::Integer,
            }),
            // Metal's names are the opposite of Vulkan's for the same triangles.
            output_winding: order
                .map(|mode| if mode == Mode::VertexOrderCw { Winding::CounterClockwise } else { Winding::Clockwise }),
            output_points,
            vertex_slots,
            point_slots,
            patch_slots,
        }
    }
}
