//! The built-in inputs and outputs, and the blocks that hold some of them.

use spivot_ir::spirv::BuiltIn;

pub use super::constants::constant_named;
use crate::language::Extension::*;
use crate::language::{Gate, NEVER, Stages};
use crate::ty::{Basic, Precision, Ty};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct VariableFlags: u16 {
        const PATCH = 1;
        const PER_PRIMITIVE = 1 << 1;
        const PER_VIEW = 1 << 2;
        const PER_TASK = 1 << 3;
        /// In a ray stage, and only there, its value can change, so Vulkan wants it read as volatile.
        const VOLATILE = 1 << 4;
        const REDECLARABLE = 1 << 5;
        /// The matrix in the source is the transpose of the one in the module.
        const TRANSPOSED = 1 << 6;
        /// A `uint64_t` in the source, which is the first half of a `uvec4` in the module.
        const BALLOT_MASK = 1 << 7;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BuiltInVariable {
    pub name: &'static str,
    /// As the source sees it, without arrays.
    pub ty: Ty,
    /// Outermost first; 0 for an implicit size.
    pub sizes: &'static [u32],
    pub built_in: BuiltIn,
    pub is_output: bool,
    pub gate: Gate,
    /// In GLSL ES.
    pub precision: Precision,
    pub flags: VariableFlags,
}

#[derive(Debug)]
pub struct BuiltInBlock {
    pub block: &'static str,
    /// Empty for the anonymous output block. Any other is an array.
    pub instance: &'static str,
    pub is_output: bool,
    pub gate: Gate,
    pub flags: VariableFlags,
    pub members: &'static [BuiltInVariable],
}

/// The rows of a name, which differ by stage or API. Members of blocks are not among them.
pub fn variables_named(name: &str) -> impl Iterator<Item = &'static BuiltInVariable> {
    VARIABLES.iter().filter(move |each| each.name == name)
}

impl BuiltInVariable {
    const fn array(self, sizes: &'static [u32]) -> Self {
        BuiltInVariable { sizes, ..self }
    }

    const fn with(self, flags: VariableFlags) -> Self {
        BuiltInVariable { flags: self.flags.union(flags), ..self }
    }

    const fn precision(self, precision: Precision) -> Self {
        BuiltInVariable { precision, ..self }
    }
}

const fn input(name: &'static str, ty: Ty, built_in: BuiltIn, gate: Gate) -> BuiltInVariable {
    let precision = if matches!(ty, Ty::Scalar(Basic::Bool)) { Precision::None } else { Precision::High };
    BuiltInVariable { name, ty, sizes: &[], built_in, is_output: false, gate, precision, flags: F::empty() }
}

const fn output(name: &'static str, ty: Ty, built_in: BuiltIn, gate: Gate) -> BuiltInVariable {
    BuiltInVariable { is_output: true, ..input(name, ty, built_in, gate) }
}

type B = BuiltIn;
type F = VariableFlags;
type S = Stages;

const BOOL: Ty = Ty::BOOL;
const INT: Ty = Ty::INT;
const UINT: Ty = Ty::UINT;
const FLOAT: Ty = Ty::FLOAT;
const UINT64: Ty = Ty::Scalar(Basic::U64);
const VEC2: Ty = Ty::Vector(Basic::F32, 2);
const VEC3: Ty = Ty::Vector(Basic::F32, 3);
const VEC4: Ty = Ty::Vector(Basic::F32, 4);
const IVEC2: Ty = Ty::Vector(Basic::I32, 2);
const UVEC2: Ty = Ty::Vector(Basic::U32, 2);
const UVEC3: Ty = Ty::Vector(Basic::U32, 3);
const UVEC4: Ty = Ty::Vector(Basic::U32, 4);
const MAT4X3: Ty = Ty::Matrix { basic: Basic::F32, columns: 4, rows: 3 };
const MAT3X4: Ty = Ty::Matrix { basic: Basic::F32, columns: 3, rows: 4 };

const VERTEX: Gate = Gate::ALWAYS.only(S::VERTEX);
const FRAGMENT: Gate = Gate::ALWAYS.only(S::FRAGMENT);
const GEOMETRY: Gate = Gate::ALWAYS.only(S::GEOMETRY);
const CONTROL: Gate = Gate::ALWAYS.only(S::TESS_CONTROL);
const EVALUATION: Gate = Gate::ALWAYS.only(S::TESS_EVALUATION);
const WORKGROUP: Gate = Gate::ALWAYS.only(S::WORKGROUP);
const BEFORE_GEOMETRY: Stages = S::of(&[S::VERTEX, S::TESS_EVALUATION]);
const LAST_VERTEX_STAGES: Stages = S::of(&[BEFORE_GEOMETRY, S::GEOMETRY]);
const DRAWING: Stages = S::of(&[S::VERTEX, S::TASK_MESH]);
const DRAW_PARAMETERS: Gate = Gate::any(&[ARB_shader_draw_parameters]).only(S::VERTEX);
const LAYER_OUTPUT: Gate =
    Gate::any(&[ARB_shader_viewport_layer_array, NV_viewport_array2]).only(S::of(&[S::VERTEX, S::TESSELLATION]));
const SAMPLES: Gate = Gate::since(400, 320).or(&[ARB_sample_shading, OES_sample_variables]).only(S::FRAGMENT);
const CLIP: Gate = Gate::since(130, NEVER).or(&[EXT_clip_cull_distance]);
const CULL: Gate = Gate::since(450, NEVER).or(&[ARB_cull_distance, EXT_clip_cull_distance]);
const SHADING_RATE: Gate = Gate::any(&[EXT_fragment_shading_rate]);
const VIEWPORT_MASK: Gate = Gate::any(&[NV_viewport_array2]);
const STEREO: Gate = Gate::any(&[NV_stereo_view_rendering]);
const PER_VIEW: Gate = Gate::any(&[NVX_multiview_per_view_attributes]);
const BARYCENTRIC: Gate = Gate::any(&[EXT_fragment_shader_barycentric]).only(S::FRAGMENT);
const BARYCENTRIC_NV: Gate = Gate::any(&[NV_fragment_shader_barycentric]).only(S::FRAGMENT);
const BARYCENTRIC_AMD: Gate = Gate::any(&[AMD_shader_explicit_vertex_parameter]).only(S::FRAGMENT);
const DENSITY: Gate = Gate::any(&[EXT_fragment_invocation_density]).only(S::FRAGMENT);
const DENSITY_NV: Gate = Gate::any(&[NV_shading_rate_image]).only(S::FRAGMENT);
const TILES: Gate = Gate::any(&[QCOM_tile_shading]).only(S::of(&[S::FRAGMENT, S::COMPUTE]));
const SUBGROUP: Gate = Gate::any(&[KHR_shader_subgroup_basic]);
const BALLOT: Gate = Gate::any(&[KHR_shader_subgroup_ballot]);
const BALLOT_ARB: Gate = Gate::any(&[ARB_shader_ballot]);
const MULTIPROCESSORS: Gate = Gate::any(&[NV_shader_sm_builtins]);
const CORES: Gate = Gate::any(&[ARM_shader_core_builtins]);
const MESH: Gate = Gate::any(&[EXT_mesh_shader]).only(S::MESH);
const MESH_NV: Gate = Gate::any(&[NV_mesh_shader]).only(S::MESH);

/// The stages that run for a ray, and those of them that run for one primitive.
const ON_RAY: Stages = S::of(&[ON_PRIMITIVE, S::MISS]);
const ON_PRIMITIVE: Stages = S::of(&[S::HIT, S::INTERSECTION]);
const RAY: Gate = Gate::any(&[EXT_ray_tracing]).only(ON_RAY);
const RAY_NV: Gate = Gate::any(&[NV_ray_tracing]).only(ON_RAY);
const OBJECT: Gate = RAY.only(ON_PRIMITIVE);
const OBJECT_NV: Gate = RAY_NV.only(ON_PRIMITIVE);
const MICROMAP: Gate = Gate::any(&[NV_displacement_micromap]).only(S::HIT);
const SPHERES: Gate = Gate::any(&[NV_linear_swept_spheres]).only(S::HIT);

/// A subgroup value, which is volatile where `Stages::RAY` has the stage.
const fn per_subgroup(name: &'static str, ty: Ty, built_in: BuiltIn, gate: Gate) -> BuiltInVariable {
    input(name, ty, built_in, gate).with(F::VOLATILE)
}

#[rustfmt::skip]
static VARIABLES: &[BuiltInVariable] = &[
    input("gl_VertexIndex", INT, B::VertexIndex, VERTEX.vulkan()),
    input("gl_InstanceIndex", INT, B::InstanceIndex, VERTEX.vulkan()),
    input("gl_VertexID", INT, B::VertexId, VERTEX.opengl()),
    input("gl_VertexID", INT, B::VertexIndex, VERTEX.legacy()),
    input("gl_InstanceID", INT, B::InstanceId, VERTEX.opengl()),
    input("gl_InstanceID", INT, B::InstanceIndex, VERTEX.legacy()),
    input("gl_InstanceID", INT, B::InstanceId, Gate::ALWAYS.only(ON_PRIMITIVE)),
    input("gl_BaseVertex", INT, B::BaseVertex, Gate::since(460, NEVER).only(S::VERTEX)),
    input("gl_BaseInstance", INT, B::BaseInstance, Gate::since(460, NEVER).only(S::VERTEX)),
    input("gl_DrawID", INT, B::DrawIndex, Gate::since(460, NEVER).only(DRAWING)),
    input("gl_BaseVertexARB", INT, B::BaseVertex, DRAW_PARAMETERS),
    input("gl_BaseInstanceARB", INT, B::BaseInstance, DRAW_PARAMETERS),
    input("gl_DrawIDARB", INT, B::DrawIndex, DRAW_PARAMETERS.only(DRAWING)),
    input("gl_ViewIndex", INT, B::ViewIndex, Gate::any(&[EXT_multiview]).only(S::GRAPHICS.difference(S::TASK))),
    input("gl_ViewID_OVR", UINT, B::ViewIndex, Gate::any(&[OVR_multiview]).only(S::GRAPHICS)),
    input("gl_DeviceIndex", INT, B::DeviceIndex, Gate::any(&[EXT_device_group])),

    input("gl_PatchVerticesIn", INT, B::PatchVertices, Gate::ALWAYS.only(S::TESSELLATION)),
    input("gl_InvocationID", INT, B::InvocationId, CONTROL),
    input("gl_InvocationID", INT, B::InvocationId, Gate::since(400, 310).or(&[ARB_gpu_shader5, NV_gpu_shader5]).only(S::GEOMETRY)),
    input("gl_TessCoord", VEC3, B::TessCoord, EVALUATION),
    output("gl_TessLevelOuter", FLOAT, B::TessLevelOuter, CONTROL).array(&[4]).with(F::PATCH),
    output("gl_TessLevelInner", FLOAT, B::TessLevelInner, CONTROL).array(&[2]).with(F::PATCH),
    input("gl_TessLevelOuter", FLOAT, B::TessLevelOuter, EVALUATION).array(&[4]).with(F::PATCH),
    input("gl_TessLevelInner", FLOAT, B::TessLevelInner, EVALUATION).array(&[2]).with(F::PATCH),

    input("gl_PrimitiveIDIn", INT, B::PrimitiveId, GEOMETRY),
    output("gl_PrimitiveID", INT, B::PrimitiveId, GEOMETRY),
    input("gl_PrimitiveID", INT, B::PrimitiveId, Gate::ALWAYS.only(S::of(&[S::TESSELLATION, ON_PRIMITIVE]))),
    input("gl_PrimitiveID", INT, B::PrimitiveId, Gate::since(150, 320).or(&[EXT_geometry_shader, OES_geometry_shader]).only(S::FRAGMENT)),
    output("gl_Layer", INT, B::Layer, GEOMETRY).with(F::REDECLARABLE),
    output("gl_Layer", INT, B::Layer, LAYER_OUTPUT).with(F::REDECLARABLE),
    input("gl_Layer", INT, B::Layer, Gate::since(430, 320).or(&[EXT_geometry_shader, OES_geometry_shader]).only(S::FRAGMENT)),
    output("gl_ViewportIndex", INT, B::ViewportIndex, Gate::since(410, NEVER).or(&[ARB_viewport_array]).only(S::GEOMETRY)),
    output("gl_ViewportIndex", INT, B::ViewportIndex, LAYER_OUTPUT),
    input("gl_ViewportIndex", INT, B::ViewportIndex, Gate::since(430, NEVER).only(S::FRAGMENT)),
    output("gl_PrimitiveShadingRateEXT", INT, B::PrimitiveShadingRateKHR, SHADING_RATE.only(S::of(&[S::VERTEX, S::GEOMETRY]))),
    output("gl_ViewportMask", INT, B::ViewportMaskNV, VIEWPORT_MASK.only(LAST_VERTEX_STAGES)).array(&[0]).with(F::REDECLARABLE),
    output("gl_SecondaryPositionNV", VEC4, B::SecondaryPositionNV, STEREO.only(LAST_VERTEX_STAGES)),
    output("gl_SecondaryViewportMaskNV", INT, B::SecondaryViewportMaskNV, STEREO.only(LAST_VERTEX_STAGES)).array(&[0]).with(F::REDECLARABLE),
    output("gl_PositionPerViewNV", VEC4, B::PositionPerViewNV, PER_VIEW.only(LAST_VERTEX_STAGES)).array(&[0]),
    output("gl_ViewportMaskPerViewNV", INT, B::ViewportMaskPerViewNV, PER_VIEW.only(LAST_VERTEX_STAGES)).array(&[0]),

    input("gl_FragCoord", VEC4, B::FragCoord, FRAGMENT).with(F::REDECLARABLE),
    input("gl_FrontFacing", BOOL, B::FrontFacing, FRAGMENT),
    input("gl_PointCoord", VEC2, B::PointCoord, FRAGMENT).precision(Precision::Medium),
    input("gl_ClipDistance", FLOAT, B::ClipDistance, CLIP.only(S::FRAGMENT)).array(&[0]).with(F::REDECLARABLE),
    input("gl_CullDistance", FLOAT, B::CullDistance, CULL.only(S::FRAGMENT)).array(&[0]).with(F::REDECLARABLE),
    input("gl_HelperInvocation", BOOL, B::HelperInvocation, Gate::since(450, 310).only(S::FRAGMENT)),
    input("gl_SampleID", INT, B::SampleId, SAMPLES).precision(Precision::Low),
    input("gl_SamplePosition", VEC2, B::SamplePosition, SAMPLES).precision(Precision::Medium),
    input("gl_SampleMaskIn", INT, B::SampleMask, SAMPLES.or(&[ARB_gpu_shader5, NV_gpu_shader5, OES_sample_variables])).array(&[0]).with(F::REDECLARABLE),
    output("gl_SampleMask", INT, B::SampleMask, SAMPLES).array(&[0]).with(F::REDECLARABLE),
    output("gl_FragDepth", FLOAT, B::FragDepth, Gate::since(110, 300).only(S::FRAGMENT)).with(F::REDECLARABLE),
    output("gl_FragDepthEXT", FLOAT, B::FragDepth, Gate::any(&[EXT_frag_depth]).only(S::FRAGMENT)),
    output("gl_FragStencilRefARB", INT, B::FragStencilRefEXT, Gate::any(&[ARB_shader_stencil_export]).only(S::FRAGMENT)).with(F::REDECLARABLE),
    input("gl_ShadingRateEXT", INT, B::ShadingRateKHR, SHADING_RATE.only(S::FRAGMENT)),
    input("gl_FragSizeEXT", IVEC2, B::FragSizeEXT, DENSITY),
    input("gl_FragInvocationCountEXT", INT, B::FragInvocationCountEXT, DENSITY),
    input("gl_FragmentSizeNV", IVEC2, B::FragSizeEXT, DENSITY_NV),
    input("gl_InvocationsPerPixelNV", INT, B::FragInvocationCountEXT, DENSITY_NV),
    input("gl_FragFullyCoveredNV", BOOL, B::FullyCoveredEXT, Gate::any(&[NV_conservative_raster_underestimation]).only(S::FRAGMENT)),
    input("gl_BaryCoordEXT", VEC3, B::BaryCoordKHR, BARYCENTRIC),
    input("gl_BaryCoordNoPerspEXT", VEC3, B::BaryCoordNoPerspKHR, BARYCENTRIC),
    input("gl_BaryCoordNV", VEC3, B::BaryCoordKHR, BARYCENTRIC_NV),
    input("gl_BaryCoordNoPerspNV", VEC3, B::BaryCoordNoPerspKHR, BARYCENTRIC_NV),
    input("gl_BaryCoordNoPerspAMD", VEC2, B::BaryCoordNoPerspAMD, BARYCENTRIC_AMD),
    input("gl_BaryCoordNoPerspCentroidAMD", VEC2, B::BaryCoordNoPerspCentroidAMD, BARYCENTRIC_AMD),
    input("gl_BaryCoordNoPerspSampleAMD", VEC2, B::BaryCoordNoPerspSampleAMD, BARYCENTRIC_AMD),
    input("gl_BaryCoordSmoothAMD", VEC2, B::BaryCoordSmoothAMD, BARYCENTRIC_AMD),
    input("gl_BaryCoordSmoothCentroidAMD", VEC2, B::BaryCoordSmoothCentroidAMD, BARYCENTRIC_AMD),
    input("gl_BaryCoordSmoothSampleAMD", VEC2, B::BaryCoordSmoothSampleAMD, BARYCENTRIC_AMD),
    input("gl_BaryCoordPullModelAMD", VEC3, B::BaryCoordPullModelAMD, BARYCENTRIC_AMD),
    input("gl_TileOffsetQCOM", UVEC2, B::TileOffsetQCOM, TILES),
    input("gl_TileDimensionQCOM", UVEC3, B::TileDimensionQCOM, TILES),
    input("gl_TileApronSizeQCOM", UVEC2, B::TileApronSizeQCOM, TILES),

    input("gl_NumWorkGroups", UVEC3, B::NumWorkgroups, WORKGROUP),
    input("gl_WorkGroupID", UVEC3, B::WorkgroupId, WORKGROUP),
    input("gl_LocalInvocationID", UVEC3, B::LocalInvocationId, WORKGROUP),
    input("gl_GlobalInvocationID", UVEC3, B::GlobalInvocationId, WORKGROUP),
    input("gl_LocalInvocationIndex", UINT, B::LocalInvocationIndex, WORKGROUP),

    input("gl_NumSubgroups", UINT, B::NumSubgroups, SUBGROUP.only(S::WORKGROUP)),
    input("gl_SubgroupID", UINT, B::SubgroupId, SUBGROUP.only(S::WORKGROUP)),
    per_subgroup("gl_SubgroupSize", UINT, B::SubgroupSize, SUBGROUP).precision(Precision::Medium),
    per_subgroup("gl_SubgroupInvocationID", UINT, B::SubgroupLocalInvocationId, SUBGROUP).precision(Precision::Medium),
    per_subgroup("gl_SubgroupEqMask", UVEC4, B::SubgroupEqMask, BALLOT),
    per_subgroup("gl_SubgroupGeMask", UVEC4, B::SubgroupGeMask, BALLOT),
    per_subgroup("gl_SubgroupGtMask", UVEC4, B::SubgroupGtMask, BALLOT),
    per_subgroup("gl_SubgroupLeMask", UVEC4, B::SubgroupLeMask, BALLOT),
    per_subgroup("gl_SubgroupLtMask", UVEC4, B::SubgroupLtMask, BALLOT),
    per_subgroup("gl_SubGroupSizeARB", UINT, B::SubgroupSize, BALLOT_ARB),
    per_subgroup("gl_SubGroupInvocationARB", UINT, B::SubgroupLocalInvocationId, BALLOT_ARB),
    per_subgroup("gl_SubGroupEqMaskARB", UINT64, B::SubgroupEqMask, BALLOT_ARB).with(F::BALLOT_MASK),
    per_subgroup("gl_SubGroupGeMaskARB", UINT64, B::SubgroupGeMask, BALLOT_ARB).with(F::BALLOT_MASK),
    per_subgroup("gl_SubGroupGtMaskARB", UINT64, B::SubgroupGtMask, BALLOT_ARB).with(F::BALLOT_MASK),
    per_subgroup("gl_SubGroupLeMaskARB", UINT64, B::SubgroupLeMask, BALLOT_ARB).with(F::BALLOT_MASK),
    per_subgroup("gl_SubGroupLtMaskARB", UINT64, B::SubgroupLtMask, BALLOT_ARB).with(F::BALLOT_MASK),
    per_subgroup("gl_SIMDGroupSizeAMD", INT, B::SubgroupSize, Gate::any(&[AMD_gcn_shader])),
    input("gl_WarpsPerSMNV", UINT, B::WarpsPerSMNV, MULTIPROCESSORS),
    input("gl_SMCountNV", UINT, B::SMCountNV, MULTIPROCESSORS),
    per_subgroup("gl_WarpIDNV", UINT, B::WarpIDNV, MULTIPROCESSORS),
    per_subgroup("gl_SMIDNV", UINT, B::SMIDNV, MULTIPROCESSORS),
    input("gl_CoreIDARM", UINT, B::CoreIDARM, CORES),
    input("gl_CoreCountARM", UINT, B::CoreCountARM, CORES),
    input("gl_CoreMaxIDARM", UINT, B::CoreMaxIDARM, CORES),
    input("gl_WarpIDARM", UINT, B::WarpIDARM, CORES),
    input("gl_WarpMaxIDARM", UINT, B::WarpMaxIDARM, CORES),

    output("gl_PrimitivePointIndicesEXT", UINT, B::PrimitivePointIndicesEXT, MESH).array(&[0]).with(F::REDECLARABLE),
    output("gl_PrimitiveLineIndicesEXT", UVEC2, B::PrimitiveLineIndicesEXT, MESH).array(&[0]).with(F::REDECLARABLE),
    output("gl_PrimitiveTriangleIndicesEXT", UVEC3, B::PrimitiveTriangleIndicesEXT, MESH).array(&[0]).with(F::REDECLARABLE),
    output("gl_TaskCountNV", UINT, B::TaskCountNV, MESH_NV.only(S::TASK)),
    output("gl_PrimitiveCountNV", UINT, B::PrimitiveCountNV, MESH_NV),
    output("gl_PrimitiveIndicesNV", UINT, B::PrimitiveIndicesNV, MESH_NV).array(&[0]).with(F::REDECLARABLE),
    input("gl_MeshViewCountNV", UINT, B::MeshViewCountNV, MESH_NV.only(S::TASK_MESH)),
    input("gl_MeshViewIndicesNV", UINT, B::MeshViewIndicesNV, MESH_NV.only(S::TASK_MESH)).array(&[4]),

    input("gl_LaunchIDEXT", UVEC3, B::LaunchIdKHR, RAY.only(S::RAY)),
    input("gl_LaunchSizeEXT", UVEC3, B::LaunchSizeKHR, RAY.only(S::RAY)),
    input("gl_WorldRayOriginEXT", VEC3, B::WorldRayOriginKHR, RAY),
    input("gl_WorldRayDirectionEXT", VEC3, B::WorldRayDirectionKHR, RAY),
    input("gl_RayTminEXT", FLOAT, B::RayTminKHR, RAY),
    input("gl_RayTmaxEXT", FLOAT, B::RayTmaxKHR, RAY.only(S::INTERSECTION)).with(F::VOLATILE),
    input("gl_RayTmaxEXT", FLOAT, B::RayTmaxKHR, RAY),
    input("gl_IncomingRayFlagsEXT", UINT, B::IncomingRayFlagsKHR, RAY),
    input("gl_InstanceCustomIndexEXT", INT, B::InstanceCustomIndexKHR, OBJECT),
    input("gl_GeometryIndexEXT", INT, B::RayGeometryIndexKHR, OBJECT),
    input("gl_ObjectRayOriginEXT", VEC3, B::ObjectRayOriginKHR, OBJECT),
    input("gl_ObjectRayDirectionEXT", VEC3, B::ObjectRayDirectionKHR, OBJECT),
    input("gl_ObjectToWorldEXT", MAT4X3, B::ObjectToWorldKHR, OBJECT),
    input("gl_WorldToObjectEXT", MAT4X3, B::WorldToObjectKHR, OBJECT),
    input("gl_ObjectToWorld3x4EXT", MAT3X4, B::ObjectToWorldKHR, OBJECT).with(F::TRANSPOSED),
    input("gl_WorldToObject3x4EXT", MAT3X4, B::WorldToObjectKHR, OBJECT).with(F::TRANSPOSED),
    input("gl_HitTEXT", FLOAT, B::RayTmaxKHR, RAY.only(S::HIT)),
    input("gl_HitKindEXT", UINT, B::HitKindKHR, RAY.only(S::HIT)),
    input("gl_CullMaskEXT", UINT, B::CullMaskKHR, Gate::any(&[EXT_ray_cull_mask]).only(ON_RAY)),
    input("gl_HitTriangleVertexPositionsEXT", VEC3, B::HitTriangleVertexPositionsKHR, Gate::any(&[EXT_ray_tracing_position_fetch]).only(S::HIT)).array(&[3]),

    input("gl_LaunchIDNV", UVEC3, B::LaunchIdKHR, RAY_NV.only(S::RAY)),
    input("gl_LaunchSizeNV", UVEC3, B::LaunchSizeKHR, RAY_NV.only(S::RAY)),
    input("gl_WorldRayOriginNV", VEC3, B::WorldRayOriginKHR, RAY_NV),
    input("gl_WorldRayDirectionNV", VEC3, B::WorldRayDirectionKHR, RAY_NV),
    input("gl_RayTminNV", FLOAT, B::RayTminKHR, RAY_NV),
    input("gl_RayTmaxNV", FLOAT, B::RayTmaxKHR, RAY_NV.only(S::INTERSECTION)).with(F::VOLATILE),
    input("gl_RayTmaxNV", FLOAT, B::RayTmaxKHR, RAY_NV),
    input("gl_IncomingRayFlagsNV", UINT, B::IncomingRayFlagsKHR, RAY_NV),
    input("gl_InstanceCustomIndexNV", INT, B::InstanceCustomIndexKHR, OBJECT_NV),
    input("gl_ObjectRayOriginNV", VEC3, B::ObjectRayOriginKHR, OBJECT_NV),
    input("gl_ObjectRayDirectionNV", VEC3, B::ObjectRayDirectionKHR, OBJECT_NV),
    input("gl_ObjectToWorldNV", MAT4X3, B::ObjectToWorldKHR, OBJECT_NV),
    input("gl_WorldToObjectNV", MAT4X3, B::WorldToObjectKHR, OBJECT_NV),
    input("gl_HitTNV", FLOAT, B::RayTmaxKHR, RAY_NV.only(S::HIT)),
    input("gl_HitKindNV", UINT, B::HitKindKHR, RAY_NV.only(S::HIT)),
    input("gl_CurrentRayTimeNV", FLOAT, B::CurrentRayTimeNV, Gate::any(&[NV_ray_tracing_motion_blur]).only(ON_RAY)),
    input("gl_ClusterIDNV", INT, B::ClusterIDNV, Gate::any(&[NV_cluster_acceleration_structure]).only(S::HIT)),
    input("gl_HitMicroTriangleVertexPositionsNV", VEC3, B::HitMicroTriangleVertexPositionsNV, MICROMAP).array(&[3]),
    input("gl_HitMicroTriangleVertexBarycentricsNV", VEC2, B::HitMicroTriangleVertexBarycentricsNV, MICROMAP).array(&[3]),
    input("gl_HitKindFrontFacingMicroTriangleNV", UINT, B::HitKindFrontFacingMicroTriangleNV, MICROMAP.only(S::RAY)),
    input("gl_HitKindBackFacingMicroTriangleNV", UINT, B::HitKindBackFacingMicroTriangleNV, MICROMAP.only(S::RAY)),
    input("gl_HitIsSphereNV", BOOL, B::HitIsSphereNV, SPHERES),
    input("gl_HitIsLSSNV", BOOL, B::HitIsLSSNV, SPHERES),
    input("gl_HitSpherePositionNV", VEC3, B::HitSpherePositionNV, SPHERES),
    input("gl_HitSphereRadiusNV", FLOAT, B::HitSphereRadiusNV, SPHERES),
    input("gl_HitLSSPositionsNV", VEC3, B::HitLSSPositionsNV, SPHERES).array(&[2]),
    input("gl_HitLSSRadiiNV", FLOAT, B::HitLSSRadiiNV, SPHERES).array(&[2]),
];

// A member takes its direction from its block.
const POSITION: BuiltInVariable = output("gl_Position", VEC4, B::Position, Gate::ALWAYS);
const POINT_SIZE: BuiltInVariable = output("gl_PointSize", FLOAT, B::PointSize, Gate::ALWAYS);
const CLIP_DISTANCE: BuiltInVariable =
    output("gl_ClipDistance", FLOAT, B::ClipDistance, CLIP).array(&[0]).with(F::REDECLARABLE);
const CULL_DISTANCE: BuiltInVariable =
    output("gl_CullDistance", FLOAT, B::CullDistance, CULL).array(&[0]).with(F::REDECLARABLE);
/// After the vertex stage, ES has the size of points only by extension.
const LATER_POINT_SIZE: BuiltInVariable = BuiltInVariable {
    gate: Gate::since(110, NEVER).or(&[
        EXT_geometry_point_size,
        OES_geometry_point_size,
        EXT_tessellation_point_size,
        OES_tessellation_point_size,
    ]),
    ..POINT_SIZE
};
const SECONDARY_POSITION: BuiltInVariable = output("gl_SecondaryPositionNV", VEC4, B::SecondaryPositionNV, STEREO);
const VIEW_POSITIONS: BuiltInVariable =
    output("gl_PositionPerViewNV", VEC4, B::PositionPerViewNV, PER_VIEW).array(&[0]);
const PRIMITIVE_ID: BuiltInVariable = output("gl_PrimitiveID", INT, B::PrimitiveId, Gate::ALWAYS);
const LAYER: BuiltInVariable = output("gl_Layer", INT, B::Layer, Gate::ALWAYS);
const VIEWPORT_INDEX: BuiltInVariable = output("gl_ViewportIndex", INT, B::ViewportIndex, Gate::ALWAYS);

const fn per_view(name: &'static str, ty: Ty, built_in: BuiltIn, sizes: &'static [u32]) -> BuiltInVariable {
    output(name, ty, built_in, MESH_NV).array(sizes).with(F::PER_VIEW)
}

const fn outputs(
    block: &'static str,
    instance: &'static str,
    gate: Gate,
    members: &'static [BuiltInVariable],
) -> BuiltInBlock {
    BuiltInBlock { block, instance, is_output: true, gate, flags: F::empty(), members }
}

#[rustfmt::skip]
pub static BLOCKS: &[BuiltInBlock] = &[
    outputs("gl_PerVertex", "", VERTEX, &[POSITION, POINT_SIZE, CLIP_DISTANCE, CULL_DISTANCE]),
    outputs("gl_PerVertex", "", Gate::ALWAYS.only(S::of(&[S::TESS_EVALUATION, S::GEOMETRY])), &[
        POSITION, LATER_POINT_SIZE, CLIP_DISTANCE, CULL_DISTANCE,
    ]),
    outputs("gl_PerVertex", "gl_out", CONTROL, &[
        POSITION, LATER_POINT_SIZE, CLIP_DISTANCE, CULL_DISTANCE,
        output("gl_ViewportMask", INT, B::ViewportMaskNV, VIEWPORT_MASK).array(&[0]),
        SECONDARY_POSITION,
        output("gl_SecondaryViewportMaskNV", INT, B::SecondaryViewportMaskNV, STEREO).array(&[0]),
        VIEW_POSITIONS,
        output("gl_ViewportMaskPerViewNV", INT, B::ViewportMaskPerViewNV, PER_VIEW).array(&[0]),
    ]),
    BuiltInBlock {
        is_output: false,
        ..outputs("gl_PerVertex", "gl_in", Gate::ALWAYS.only(S::of(&[S::TESSELLATION, S::GEOMETRY])), &[
            POSITION, LATER_POINT_SIZE, CLIP_DISTANCE, CULL_DISTANCE, SECONDARY_POSITION, VIEW_POSITIONS,
        ])
    },
    outputs("gl_MeshPerVertexEXT", "gl_MeshVerticesEXT", MESH, &[POSITION, POINT_SIZE, MESH_CLIP, MESH_CULL]),
    BuiltInBlock {
        flags: F::PER_PRIMITIVE,
        ..outputs("gl_MeshPerPrimitiveEXT", "gl_MeshPrimitivesEXT", MESH, &[
            PRIMITIVE_ID, LAYER, VIEWPORT_INDEX,
            output("gl_CullPrimitiveEXT", BOOL, B::CullPrimitiveEXT, MESH),
            output("gl_PrimitiveShadingRateEXT", INT, B::PrimitiveShadingRateKHR, SHADING_RATE),
        ])
    },
    outputs("gl_MeshPerVertexNV", "gl_MeshVerticesNV", MESH_NV, &[
        POSITION, POINT_SIZE, MESH_CLIP, MESH_CULL,
        per_view("gl_PositionPerViewNV", VEC4, B::PositionPerViewNV, &[4]),
        per_view("gl_ClipDistancePerViewNV", FLOAT, B::ClipDistancePerViewNV, &[4, 0]),
        per_view("gl_CullDistancePerViewNV", FLOAT, B::CullDistancePerViewNV, &[4, 0]),
    ]),
    BuiltInBlock {
        flags: F::PER_PRIMITIVE,
        ..outputs("gl_MeshPerPrimitiveNV", "gl_MeshPrimitivesNV", MESH_NV, &[
            PRIMITIVE_ID, LAYER, VIEWPORT_INDEX,
            output("gl_ViewportMask", INT, B::ViewportMaskNV, MESH_NV).array(&[0]),
            per_view("gl_LayerPerViewNV", INT, B::LayerPerViewNV, &[4]),
            per_view("gl_ViewportMaskPerViewNV", INT, B::ViewportMaskPerViewNV, &[4, 0]),
        ])
    },
];

// The mesh extensions have both distances in every version.
const MESH_CLIP: BuiltInVariable = BuiltInVariable { gate: Gate::ALWAYS, ..CLIP_DISTANCE };
const MESH_CULL: BuiltInVariable = BuiltInVariable { gate: Gate::ALWAYS, ..CULL_DISTANCE };
