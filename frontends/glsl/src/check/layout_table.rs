//! The layout qualifiers: what each means, what it takes, and where it may stand.

use spivot_ir::spirv::{Decoration as D, ExecutionMode as M, ImageFormat as F};

use super::lower_types::Packing;
use super::qualifiers::Storage::{self, *};
use crate::language::{Extension as E, Gate, NEVER, Stages as S};
use crate::ty::Basic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Location,
    Set,
    Binding,
    Offset,
    Align,
    Stride,
    ConstantId,
    Packing(Packing),
    /// 1 for `row_major`, 0 for `column_major`.
    RowMajor,
    /// The value is an `ImageFormat`.
    Format,
    PushConstant,
    ShaderRecord,
    TileAttachment,
    Reference,
    ReferenceAlign,
    InHeap,
    /// `descriptor_stride` or `descriptor_size`.
    HeapStride,
    HeapOffset,
    BufferType,
    BlockType,
    XfbBuffer,
    XfbOffset,
    XfbStride,
    Stream,
    LocalSize(u8),
    LocalSizeId(u8),
    TileRate(u8),
    PrimitiveCulling,
    /// What only the host needs to know.
    ForHost,
    Decorate(D),
    DecorateWith(D),
    Mode(M),
    ModeWith(M),
}

pub const COMPONENT: Key = Key::DecorateWith(D::Component);
pub const INDEX: Key = Key::DecorateWith(D::Index);
pub const INPUT_ATTACHMENT: Key = Key::DecorateWith(D::InputAttachmentIndex);

bitflags::bitflags! {
    /// What a qualifier stands on.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct On: u8 {
        const VARIABLE = 1;
        const BLOCK = 1 << 1;
        const MEMBER = 1 << 2;
        /// A storage qualifier alone, as in `layout(std430) buffer;`.
        const DEFAULT = 1 << 3;
        /// Or the result of a function.
        const PARAMETER = 1 << 4;
        /// What a pointer type points to.
        const POINTEE = 1 << 5;
    }
}

impl On {
    pub fn describe(self, storage: Storage) -> String {
        match (self, storage.name()) {
            (On::PARAMETER, _) => "a parameter or result".into(),
            (On::POINTEE, _) => "a pointer".into(),
            (On::DEFAULT, name) => format!("`{name}` alone"),
            (On::BLOCK, name) => format!("this `{name}` block"),
            (On::MEMBER, name) => format!("a member of this `{name}` block"),
            (_, name) if matches!(storage, Local | Global) => format!("a {name} variable"),
            (_, name) => format!("this `{name}` variable"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Takes {
    /// With the value that it stands for.
    Nothing(u32),
    /// The least and the most.
    Number(u32, u32),
    /// An expression that need not be constant, which the declaration reads for itself.
    Variable,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub name: &'static str,
    pub key: Key,
    pub takes: Takes,
    pub on: On,
    pub storages: &'static [Storage],
    pub gate: Gate,
}

/// The names are not case-sensitive. One may have several rows, for different places.
pub fn find(name: &str, is_wanted: impl Fn(&Row) -> bool) -> Option<Row> {
    let is_named = |known: &str| known == name || known.eq_ignore_ascii_case(name);
    if let Some(row) = ROWS.iter().find(|row| is_named(row.name) && is_wanted(row)) {
        return Some(*row);
    }
    let &(name, format, _, is_in_es) = FORMATS.iter().find(|row| is_named(row.0))?;
    let gate = Gate::since(420, if is_in_es { 310 } else { NEVER }).or(&[E::ARB_shader_image_load_store]);
    let on = On::VARIABLE.union(On::PARAMETER);
    let row = Row { takes: Takes::Nothing(format.0), ..flag(name, Key::Format, on, &[Uniform, Local, In], gate) };
    [row, Row { on: On::MEMBER, storages: HEAPS, ..row }].into_iter().find(is_wanted)
}

/// The type of a format's texels in a shader.
pub fn texel_of(format: F) -> Option<Basic> {
    FORMATS.iter().find(|row| row.1 == format).map(|row| row.2)
}

const fn flag(name: &'static str, key: Key, on: On, storages: &'static [Storage], gate: Gate) -> Row {
    Row { name, key, takes: Takes::Nothing(1), on, storages, gate }
}

const fn number(name: &'static str, key: Key, most: u32, on: On, storages: &'static [Storage], gate: Gate) -> Row {
    Row { name, key, takes: Takes::Number(0, most), on, storages, gate }
}

/// A positive number that is said of the whole stage.
const fn count(name: &'static str, key: Key, most: u32, storage: &'static [Storage], gate: Gate) -> Row {
    Row { name, key, takes: Takes::Number(1, most), on: On::DEFAULT, storages: storage, gate }
}

const fn mode(name: &'static str, mode: M, storage: &'static [Storage], gate: Gate) -> Row {
    flag(name, Key::Mode(mode), On::DEFAULT, storage, gate)
}

/// A mode that stands on the redeclaration of a built-in.
const fn built_in_mode(name: &'static str, mode: M, storage: &'static [Storage], gate: Gate) -> Row {
    flag(name, Key::Mode(mode), On::VARIABLE, storage, gate.only(S::FRAGMENT))
}

const fn in_fragment(extensions: &'static [E]) -> Gate {
    Gate::any(extensions).only(S::FRAGMENT)
}

const ANY: u32 = i32::MAX as u32;
const WHOLE: On = On::VARIABLE.union(On::BLOCK);
const DECLARED: On = WHOLE.union(On::MEMBER);
const EVERYWHERE: On = DECLARED.union(On::DEFAULT);
const PACKED: On = On::BLOCK.union(On::DEFAULT).union(On::POINTEE);
const MATRICES: On = PACKED.union(On::MEMBER);
const BLOCKS: &[Storage] = &[Uniform, Buffer, Shared];
const HEAPS: &[Storage] = &[ResourceHeap, SamplerHeap];
const WITH_MATRICES: &[Storage] = &[Uniform, Buffer, Shared, ResourceHeap, SamplerHeap];
const RESOURCES: &[Storage] = &[Uniform, Buffer];
const RAY_DATA: &[Storage] =
    &[RayPayload, RayPayloadIn, CallableData, CallableDataIn, HitObjectAttributeNv, HitObjectAttribute, TileImage];

const ALWAYS: Gate = Gate::ALWAYS;
const DESCRIPTOR_HEAPS: Gate = Gate::any(&[E::EXT_descriptor_heap]).vulkan();
const STRUCTURED_HEAPS: Gate = Gate::any(&[E::EXT_structured_descriptor_heap]).vulkan();
const LOCATIONS: Gate = Gate::since(330, 300).or(&[E::ARB_separate_shader_objects, E::ARB_explicit_attrib_location]);
const BINDINGS: Gate = Gate::since(420, 310).or(&[E::ARB_shading_language_420pack]);
const ENHANCED: Gate = Gate::since(440, NEVER).or(&[E::ARB_enhanced_layouts]);
const FEEDBACK: Gate = ENHANCED.only(S::of(&[S::VERTEX, S::TESSELLATION, S::GEOMETRY]));
const REFERENCES: Gate = Gate::any(&[E::EXT_buffer_reference]).vulkan();
const WORKGROUP: Gate = Gate::since(430, 310).or(&[E::ARB_compute_shader]).only(S::WORKGROUP);
const GEOMETRY: Gate = ALWAYS.only(S::GEOMETRY);
const EVALUATION: Gate = ALWAYS.only(S::TESS_EVALUATION);
const MESH: Gate = Gate::any(&[E::EXT_mesh_shader, E::NV_mesh_shader]).only(S::MESH);
const COORDINATES: Gate = Gate::since(150, NEVER).or(&[E::ARB_fragment_coord_conventions]);
const DEPTH: Gate = Gate::since(420, NEVER).or(&[E::ARB_conservative_depth, E::EXT_conservative_depth]);
const INTERLOCK: Gate = in_fragment(&[E::ARB_fragment_shader_interlock]);
const TILE_IMAGE: Gate = in_fragment(&[E::EXT_shader_tile_image]);
const TILE_SHADING: Gate = Gate::any(&[E::QCOM_tile_shading]);
const EARLY_AND_LATE: Gate = in_fragment(&[E::AMD_shader_early_and_late_fragment_tests]);
const DERIVATIVES: Gate = Gate::any(&[E::KHR_compute_shader_derivatives]).only(S::WORKGROUP);
const DERIVATIVES_NV: Gate = Gate::any(&[E::NV_compute_shader_derivatives]).only(S::WORKGROUP);

/// The most used come first.
#[rustfmt::skip]
static ROWS: &[Row] = &[
    number("location", Key::Location, 4094, DECLARED, &[In, Out], LOCATIONS),
    number("binding", Key::Binding, 65534, WHOLE, RESOURCES, BINDINGS),
    number("set", Key::Set, 62, WHOLE, RESOURCES, ALWAYS),
    flag("std140", Key::Packing(Packing::Std140), PACKED, BLOCKS, ALWAYS),
    flag("std430", Key::Packing(Packing::Std430), PACKED, BLOCKS, Gate::since(430, 310).or(&[E::EXT_scalar_block_layout, E::ARB_shader_storage_buffer_object])),
    flag("push_constant", Key::PushConstant, On::BLOCK, &[Uniform], ALWAYS.vulkan()),
    number("constant_id", Key::ConstantId, ANY, On::VARIABLE, &[Global], ALWAYS),
    count("local_size_x", Key::LocalSize(0), 1024, &[In], WORKGROUP),
    count("local_size_y", Key::LocalSize(1), 1024, &[In], WORKGROUP),
    count("local_size_z", Key::LocalSize(2), 1024, &[In], WORKGROUP),
    number("local_size_x_id", Key::LocalSizeId(0), ANY, On::DEFAULT, &[In], WORKGROUP),
    number("local_size_y_id", Key::LocalSizeId(1), ANY, On::DEFAULT, &[In], WORKGROUP),
    number("local_size_z_id", Key::LocalSizeId(2), ANY, On::DEFAULT, &[In], WORKGROUP),
    flag("scalar", Key::Packing(Packing::Scalar), PACKED, BLOCKS, Gate::any(&[E::EXT_scalar_block_layout])),
    flag("row_major", Key::RowMajor, MATRICES, WITH_MATRICES, ALWAYS),
    Row { takes: Takes::Nothing(0), ..flag("column_major", Key::RowMajor, MATRICES, WITH_MATRICES, ALWAYS) },
    number("offset", Key::Offset, ANY, On::MEMBER, &[Uniform, Buffer, Shared, In, Out], ALWAYS),
    number("offset", Key::Offset, ANY, On::VARIABLE, &[Uniform], ALWAYS.opengl()),
    number("align", Key::Align, ANY, On::BLOCK.union(On::MEMBER), BLOCKS, ALWAYS),
    Row { takes: Takes::Number(1, ANY), ..flag("stride", Key::Stride, On::POINTEE, &[Buffer], ALWAYS) },
    flag("block_type", Key::BlockType, On::BLOCK, &[Buffer], Gate::any(&[E::SPIVOT_variable_pointers])),
    number("location", Key::Location, 4094, On::VARIABLE, &[Uniform], Gate::since(430, 310).or(&[E::ARB_explicit_uniform_location])),
    number("location", Key::Location, 4094, WHOLE, RAY_DATA, ALWAYS),
    number("component", COMPONENT, 3, On::VARIABLE.union(On::MEMBER), &[In, Out], ENHANCED),
    number("index", INDEX, 1, On::VARIABLE, &[Out], Gate::since(330, NEVER).or(&[E::ARB_separate_shader_objects, E::ARB_explicit_attrib_location, E::EXT_blend_func_extended]).only(S::FRAGMENT)),
    number("input_attachment_index", INPUT_ATTACHMENT, 254, On::VARIABLE, &[Uniform], ALWAYS.vulkan()),
    flag("descriptor_heap", Key::InHeap, WHOLE, RESOURCES, DESCRIPTOR_HEAPS),
    number("descriptor_stride", Key::HeapStride, ANY, WHOLE, RESOURCES, DESCRIPTOR_HEAPS),
    flag("buffer_type", Key::BufferType, On::BLOCK, RESOURCES, STRUCTURED_HEAPS),
    Row { takes: Takes::Variable, ..flag("heap_offset", Key::HeapOffset, On::BLOCK, HEAPS, ALWAYS) },
    number("descriptor_size", Key::HeapStride, ANY, On::MEMBER, HEAPS, ALWAYS),
    number("offset", Key::Offset, ANY, On::MEMBER, HEAPS, ALWAYS),
    flag("scalar", Key::Packing(Packing::Scalar), On::BLOCK, HEAPS, ALWAYS),
    flag("buffer_reference", Key::Reference, On::BLOCK.union(On::VARIABLE), &[Buffer], REFERENCES),
    number("buffer_reference_align", Key::ReferenceAlign, ANY, On::BLOCK.union(On::VARIABLE), &[Buffer], REFERENCES),
    flag("shaderRecordEXT", Key::ShaderRecord, On::BLOCK, &[Buffer], Gate::any(&[E::EXT_ray_tracing]).only(S::RAY)),
    flag("shaderRecordNV", Key::ShaderRecord, On::BLOCK, &[Buffer], Gate::any(&[E::NV_ray_tracing]).only(S::RAY)),
    flag("hitObjectShaderRecordNV", Key::Decorate(D::HitObjectShaderRecordBufferNV), On::BLOCK, &[Buffer], Gate::any(&[E::NV_shader_invocation_reorder])),
    flag("hitObjectShaderRecordEXT", Key::Decorate(D::HitObjectShaderRecordBufferEXT), On::BLOCK, &[Buffer], Gate::any(&[E::EXT_shader_invocation_reorder])),
    flag("primitive_culling", Key::PrimitiveCulling, On::DEFAULT, &[Global], Gate::any(&[E::EXT_ray_flags_primitive_culling])),
    // SPIR-V has no layout that the driver chooses. In a legacy shader the host finds offsets by reflection anyway.
    flag("shared", Key::Packing(Packing::Std140), PACKED, RESOURCES, ALWAYS.legacy()),
    flag("packed", Key::Packing(Packing::Std140), PACKED, RESOURCES, ALWAYS.legacy()),

    number("xfb_buffer", Key::XfbBuffer, 3, EVERYWHERE, &[Out], FEEDBACK),
    number("xfb_offset", Key::XfbOffset, 8190, DECLARED, &[Out], FEEDBACK),
    number("xfb_stride", Key::XfbStride, 16382, EVERYWHERE, &[Out], FEEDBACK),
    number("stream", Key::Stream, 3, EVERYWHERE, &[Out], GEOMETRY),

    mode("points", M::InputPoints, &[In], GEOMETRY),
    mode("lines", M::InputLines, &[In], GEOMETRY),
    mode("lines_adjacency", M::InputLinesAdjacency, &[In], GEOMETRY),
    mode("triangles", M::Triangles, &[In], ALWAYS.only(S::of(&[S::GEOMETRY, S::TESS_EVALUATION]))),
    mode("triangles_adjacency", M::InputTrianglesAdjacency, &[In], GEOMETRY),
    count("invocations", Key::ModeWith(M::Invocations), 32, &[In], Gate::since(400, 310).or(&[E::ARB_gpu_shader5]).only(S::GEOMETRY)),
    mode("points", M::OutputPoints, &[Out], ALWAYS.only(S::of(&[S::GEOMETRY, S::MESH]))),
    mode("line_strip", M::OutputLineStrip, &[Out], GEOMETRY),
    mode("triangle_strip", M::OutputTriangleStrip, &[Out], GEOMETRY),
    number("max_vertices", Key::ModeWith(M::OutputVertices), 256, On::DEFAULT, &[Out], ALWAYS.only(S::of(&[S::GEOMETRY, S::MESH]))),
    number("max_primitives", Key::ModeWith(M::OutputPrimitivesEXT), 512, On::DEFAULT, &[Out], MESH),
    mode("lines", M::OutputLinesEXT, &[Out], MESH),
    mode("triangles", M::OutputTrianglesEXT, &[Out], MESH),
    count("vertices", Key::ModeWith(M::OutputVertices), 32, &[Out], ALWAYS.only(S::TESS_CONTROL)),
    mode("quads", M::Quads, &[In], EVALUATION),
    mode("isolines", M::Isolines, &[In], EVALUATION),
    mode("equal_spacing", M::SpacingEqual, &[In], EVALUATION),
    mode("fractional_even_spacing", M::SpacingFractionalEven, &[In], EVALUATION),
    mode("fractional_odd_spacing", M::SpacingFractionalOdd, &[In], EVALUATION),
    mode("cw", M::VertexOrderCw, &[In], EVALUATION),
    mode("ccw", M::VertexOrderCcw, &[In], EVALUATION),
    mode("point_mode", M::PointMode, &[In], EVALUATION),

    built_in_mode("origin_upper_left", M::OriginUpperLeft, &[In], COORDINATES),
    built_in_mode("pixel_center_integer", M::PixelCenterInteger, &[In], COORDINATES.opengl()),
    built_in_mode("depth_any", M::DepthReplacing, &[Out], DEPTH),
    built_in_mode("depth_greater", M::DepthGreater, &[Out], DEPTH),
    built_in_mode("depth_less", M::DepthLess, &[Out], DEPTH),
    built_in_mode("depth_unchanged", M::DepthUnchanged, &[Out], DEPTH),
    built_in_mode("stencil_ref_unchanged_front_amd", M::StencilRefUnchangedFrontAMD, &[Out], EARLY_AND_LATE),
    built_in_mode("stencil_ref_greater_front_amd", M::StencilRefGreaterFrontAMD, &[Out], EARLY_AND_LATE),
    built_in_mode("stencil_ref_less_front_amd", M::StencilRefLessFrontAMD, &[Out], EARLY_AND_LATE),
    built_in_mode("stencil_ref_unchanged_back_amd", M::StencilRefUnchangedBackAMD, &[Out], EARLY_AND_LATE),
    built_in_mode("stencil_ref_greater_back_amd", M::StencilRefGreaterBackAMD, &[Out], EARLY_AND_LATE),
    built_in_mode("stencil_ref_less_back_amd", M::StencilRefLessBackAMD, &[Out], EARLY_AND_LATE),
    mode("early_fragment_tests", M::EarlyFragmentTests, &[In], Gate::since(420, 310).or(&[E::ARB_shader_image_load_store]).only(S::FRAGMENT)),
    mode("early_and_late_fragment_tests_amd", M::EarlyAndLateFragmentTestsAMD, &[In], EARLY_AND_LATE),
    mode("post_depth_coverage", M::PostDepthCoverage, &[In], in_fragment(&[E::ARB_post_depth_coverage, E::EXT_post_depth_coverage])),
    mode("pixel_interlock_ordered", M::PixelInterlockOrderedEXT, &[In], INTERLOCK),
    mode("pixel_interlock_unordered", M::PixelInterlockUnorderedEXT, &[In], INTERLOCK),
    mode("sample_interlock_ordered", M::SampleInterlockOrderedEXT, &[In], INTERLOCK),
    mode("sample_interlock_unordered", M::SampleInterlockUnorderedEXT, &[In], INTERLOCK),
    mode("shading_rate_interlock_ordered", M::ShadingRateInterlockOrderedEXT, &[In], INTERLOCK.and(&[E::NV_shading_rate_image])),
    mode("shading_rate_interlock_unordered", M::ShadingRateInterlockUnorderedEXT, &[In], INTERLOCK.and(&[E::NV_shading_rate_image])),
    mode("non_coherent_color_attachment_readEXT", M::NonCoherentColorAttachmentReadEXT, &[In], TILE_IMAGE),
    mode("non_coherent_depth_attachment_readEXT", M::NonCoherentDepthAttachmentReadEXT, &[In], TILE_IMAGE),
    mode("non_coherent_stencil_attachment_readEXT", M::NonCoherentStencilAttachmentReadEXT, &[In], TILE_IMAGE),
    mode("quad_derivatives", M::QuadDerivativesKHR, &[In], in_fragment(&[E::EXT_shader_quad_control])),
    mode("full_quads", M::RequireFullQuadsKHR, &[In], in_fragment(&[E::EXT_shader_quad_control])),
    mode("derivative_group_quadsKHR", M::DerivativeGroupQuadsKHR, &[In], DERIVATIVES),
    mode("derivative_group_linearKHR", M::DerivativeGroupLinearKHR, &[In], DERIVATIVES),
    mode("derivative_group_quadsNV", M::DerivativeGroupQuadsKHR, &[In], DERIVATIVES_NV),
    mode("derivative_group_linearNV", M::DerivativeGroupLinearKHR, &[In], DERIVATIVES_NV),

    count("num_views", Key::ForHost, ANY, &[In], Gate::any(&[E::OVR_multiview, E::OVR_multiview2]).only(S::VERTEX)),
    mode("non_coherent_attachment_readQCOM", M::NonCoherentTileAttachmentReadQCOM, &[In], TILE_SHADING.only(S::FRAGMENT)),
    flag("tile_attachmentQCOM", Key::TileAttachment, On::VARIABLE, &[Uniform], TILE_SHADING),
    count("shading_rate_xQCOM", Key::TileRate(0), ANY, &[In], TILE_SHADING.only(S::COMPUTE)),
    count("shading_rate_yQCOM", Key::TileRate(1), ANY, &[In], TILE_SHADING.only(S::COMPUTE)),
    count("shading_rate_zQCOM", Key::TileRate(2), ANY, &[In], TILE_SHADING.only(S::COMPUTE)),
    flag("override_coverage", Key::Decorate(D::OverrideCoverageNV), On::VARIABLE, &[Out], in_fragment(&[E::NV_sample_mask_override_coverage])),
    flag("passthrough", Key::Decorate(D::PassthroughNV), DECLARED, &[In], Gate::any(&[E::NV_geometry_shader_passthrough]).only(S::GEOMETRY)),
    flag("viewport_relative", Key::Decorate(D::ViewportRelativeNV), On::VARIABLE.union(On::MEMBER), &[Out], Gate::any(&[E::NV_viewport_array2])),
    number("secondary_view_offset", Key::DecorateWith(D::SecondaryViewportRelativeNV), ANY, On::VARIABLE.union(On::MEMBER), &[Out], Gate::any(&[E::NV_stereo_view_rendering])),
    number("bank", Key::DecorateWith(D::BankNV), ANY, On::BLOCK, &[Uniform], Gate::any(&[E::NV_push_constant_bank])),
    number("member_offset", Key::DecorateWith(D::MemberOffsetNV), ANY, On::BLOCK, &[Uniform], Gate::any(&[E::NV_push_constant_bank])),
];

/// Each format with the type of its texels, and whether GLSL ES has it.
#[rustfmt::skip]
static FORMATS: [(&str, F, Basic, bool); 41] = {
    use Basic::{F32, I32, I64, U32, U64};
    [
        ("rgba32f", F::Rgba32f, F32, true), ("rgba16f", F::Rgba16f, F32, true), ("r32f", F::R32f, F32, true),
        ("rgba8", F::Rgba8, F32, true), ("rgba8_snorm", F::Rgba8Snorm, F32, true), ("rg32f", F::Rg32f, F32, false),
        ("rg16f", F::Rg16f, F32, false), ("r11f_g11f_b10f", F::R11fG11fB10f, F32, false), ("r16f", F::R16f, F32, false),
        ("rgba16", F::Rgba16, F32, false), ("rgb10_a2", F::Rgb10A2, F32, false), ("rg16", F::Rg16, F32, false),
        ("rg8", F::Rg8, F32, false), ("r16", F::R16, F32, false), ("r8", F::R8, F32, false),
        ("rgba16_snorm", F::Rgba16Snorm, F32, false), ("rg16_snorm", F::Rg16Snorm, F32, false),
        ("rg8_snorm", F::Rg8Snorm, F32, false), ("r16_snorm", F::R16Snorm, F32, false), ("r8_snorm", F::R8Snorm, F32, false),
        ("rgba32i", F::Rgba32i, I32, true), ("rgba16i", F::Rgba16i, I32, true), ("rgba8i", F::Rgba8i, I32, true),
        ("r32i", F::R32i, I32, true), ("rg32i", F::Rg32i, I32, false), ("rg16i", F::Rg16i, I32, false),
        ("rg8i", F::Rg8i, I32, false), ("r16i", F::R16i, I32, false), ("r8i", F::R8i, I32, false), ("r64i", F::R64i, I64, true),
        ("rgba32ui", F::Rgba32ui, U32, true), ("rgba16ui", F::Rgba16ui, U32, true), ("rgba8ui", F::Rgba8ui, U32, true),
        ("r32ui", F::R32ui, U32, true), ("rgb10_a2ui", F::Rgb10a2ui, U32, false), ("rg32ui", F::Rg32ui, U32, false),
        ("rg16ui", F::Rg16ui, U32, false), ("rg8ui", F::Rg8ui, U32, false), ("r16ui", F::R16ui, U32, false),
        ("r8ui", F::R8ui, U32, false), ("r64ui", F::R64ui, U64, true),
    ]
};
