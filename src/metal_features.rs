//! How Metal does what Vulkan leaves to the pipeline.

/// Each of these changes what a host must do; `docs/metal-features.md` says how. Start from the default, and set the
/// fields that you need.
#[derive(Clone, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct MetalFeatures {
    /// Read input attachment *n* from colour attachment *n*, and not from a texture.
    pub framebuffer_fetch: bool,
    /// Input attachments are array textures, read at the fragment's layer.
    pub layered_attachments: bool,
    /// Where `ViewIndex` comes from.
    pub multiview: Multiview,
    /// Give every colour output four components, so that it fits any attachment.
    pub pad_fragment_outputs: bool,
    /// `VertexIndex` and `InstanceIndex` count from 0 in every draw, as in Direct3D.
    pub zero_based_indices: bool,
    /// Add the origin of the encoder's stage-in region to `WorkgroupId`, as `vkCmdDispatchBase` adds its base.
    pub dispatch_base: bool,
    /// The shader writes a depth in OpenGL's range, -w to w. Move it to Metal's, 0 to w.
    pub from_opengl_depth: bool,
    /// A vertex shader is followed by tessellation, so it writes its outputs to a buffer; see `docs/metal-stages.md`.
    pub before_tessellation: bool,
    /// Write `debugPrintfEXT` as Metal's logging, which needs `msl3.2`. Otherwise it is left out, with a warning.
    pub logging: bool,
    /// Do without SIMD-group matrices, for GPUs that lack them.
    pub emulate_cooperative_matrices: bool,
}

/// How the views of a multiview render pass are drawn in Metal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Multiview {
    /// There is one view: `ViewIndex` is 0.
    Off,
    /// The host draws each view by itself, and gives its index in a buffer.
    #[default]
    Separate,
    /// The host multiplies the instances by the number of views, and each view goes to its own layer.
    Layered,
}
