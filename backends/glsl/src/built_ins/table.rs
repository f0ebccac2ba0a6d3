//! The name and the type of each built-in variable.

use spivot_ir::spirv::BuiltIn as B;

use crate::features::{self as has, Feature};

#[derive(Clone, Copy)]
pub struct Row {
    /// Without `gl_`. A trailing `*` stands for `Program::vendor`.
    pub name: &'static str,
    /// The sign of its integers.
    pub is_signed: bool,
    /// How many array dimensions it has of its own.
    pub dimensions: usize,
    pub feature: &'static Feature,
}

#[rustfmt::skip]
pub fn row(built_in: B) -> Option<Row> {
    let plain = |name, feature| Row { name, is_signed: true, dimensions: 0, feature };
    let unsigned = |name, feature| Row { is_signed: false, ..plain(name, feature) };
    let array = |name, feature| Row { dimensions: 1, ..plain(name, feature) };
    let indices = |name| Row { dimensions: 1, ..unsigned(name, &has::ALWAYS) };
    Some(match built_in {
        B::Position => plain("Position", &has::ALWAYS),
        B::PointSize => plain("PointSize", &has::ALWAYS),
        B::ClipDistance => array("ClipDistance", &has::CLIP_DISTANCE),
        B::CullDistance => array("CullDistance", &has::CULL_DISTANCE),
        B::VertexIndex => plain("VertexIndex", &has::VERTEX_INDEX),
        B::InstanceIndex => plain("InstanceIndex", &has::VERTEX_INDEX),
        B::BaseVertex => plain("BaseVertexARB", &has::DRAW_PARAMETERS),
        B::BaseInstance => plain("BaseInstanceARB", &has::DRAW_PARAMETERS),
        B::DrawIndex => plain("DrawIDARB", &has::DRAW_PARAMETERS),
        B::ViewIndex => plain("ViewIndex", &has::MULTIVIEW),
        B::DeviceIndex => plain("DeviceIndex", &has::DEVICE_GROUP),
        B::PrimitiveId => plain("PrimitiveID", &has::GEOMETRY),
        B::InvocationId => plain("InvocationID", &has::ALWAYS),
        B::Layer => plain("Layer", &has::GEOMETRY),
        B::ViewportIndex => plain("ViewportIndex", &has::VIEWPORTS),
        B::TessLevelOuter => array("TessLevelOuter", &has::ALWAYS),
        B::TessLevelInner => array("TessLevelInner", &has::ALWAYS),
        B::TessCoord => plain("TessCoord", &has::ALWAYS),
        B::PatchVertices => plain("PatchVerticesIn", &has::ALWAYS),
        B::PrimitiveShadingRateKHR => plain("PrimitiveShadingRateEXT", &has::SHADING_RATE),
        B::ViewportMaskNV => array("ViewportMask", &has::VIEWPORT_MASK),
        B::SecondaryPositionNV => plain("SecondaryPositionNV", &has::STEREO_VIEW),
        B::SecondaryViewportMaskNV => array("SecondaryViewportMaskNV", &has::STEREO_VIEW),
        B::PositionPerViewNV => array("PositionPerViewNV", &has::PER_VIEW),
        B::ViewportMaskPerViewNV => array("ViewportMaskPerViewNV", &has::PER_VIEW),

        B::FragCoord => plain("FragCoord", &has::ALWAYS),
        B::PointCoord => plain("PointCoord", &has::ALWAYS),
        B::FrontFacing => plain("FrontFacing", &has::ALWAYS),
        B::FragDepth => plain("FragDepth", &has::FRAGMENT_DEPTH),
        B::SampleId => plain("SampleID", &has::SAMPLE_VARIABLES),
        B::SamplePosition => plain("SamplePosition", &has::SAMPLE_VARIABLES),
        B::SampleMask => array("SampleMask", &has::SAMPLE_VARIABLES),
        B::HelperInvocation => plain("HelperInvocation", &has::HELPER_QUERY),
        B::FragStencilRefEXT => plain("FragStencilRefARB", &has::STENCIL_EXPORT),
        B::ShadingRateKHR => plain("ShadingRateEXT", &has::SHADING_RATE),
        B::FragSizeEXT => plain("FragSizeEXT", &has::DENSITY),
        B::FragInvocationCountEXT => plain("FragInvocationCountEXT", &has::DENSITY),
        B::FullyCoveredEXT => plain("FragFullyCoveredNV", &has::FULLY_COVERED),
        B::BaryCoordKHR => plain("BaryCoordEXT", &has::BARYCENTRICS),
        B::BaryCoordNoPerspKHR => plain("BaryCoordNoPerspEXT", &has::BARYCENTRICS),
        B::BaryCoordNoPerspAMD => plain("BaryCoordNoPerspAMD", &has::EXPLICIT_VERTEX_AMD),
        B::BaryCoordNoPerspCentroidAMD => plain("BaryCoordNoPerspCentroidAMD", &has::EXPLICIT_VERTEX_AMD),
        B::BaryCoordNoPerspSampleAMD => plain("BaryCoordNoPerspSampleAMD", &has::EXPLICIT_VERTEX_AMD),
        B::BaryCoordSmoothAMD => plain("BaryCoordSmoothAMD", &has::EXPLICIT_VERTEX_AMD),
        B::BaryCoordSmoothCentroidAMD => plain("BaryCoordSmoothCentroidAMD", &has::EXPLICIT_VERTEX_AMD),
        B::BaryCoordSmoothSampleAMD => plain("BaryCoordSmoothSampleAMD", &has::EXPLICIT_VERTEX_AMD),
        B::BaryCoordPullModelAMD => plain("BaryCoordPullModelAMD", &has::EXPLICIT_VERTEX_AMD),
        B::TileOffsetQCOM => unsigned("TileOffsetQCOM", &has::TILE_SHADING),
        B::TileDimensionQCOM => unsigned("TileDimensionQCOM", &has::TILE_SHADING),
        B::TileApronSizeQCOM => unsigned("TileApronSizeQCOM", &has::TILE_SHADING),

        B::NumWorkgroups => unsigned("NumWorkGroups", &has::ALWAYS),
        B::WorkgroupId => unsigned("WorkGroupID", &has::ALWAYS),
        B::LocalInvocationId => unsigned("LocalInvocationID", &has::ALWAYS),
        B::GlobalInvocationId => unsigned("GlobalInvocationID", &has::ALWAYS),
        B::LocalInvocationIndex => unsigned("LocalInvocationIndex", &has::ALWAYS),
        B::SubgroupSize => unsigned("SubgroupSize", &has::SUBGROUPS),
        B::NumSubgroups => unsigned("NumSubgroups", &has::SUBGROUPS),
        B::SubgroupId => unsigned("SubgroupID", &has::SUBGROUPS),
        B::SubgroupLocalInvocationId => unsigned("SubgroupInvocationID", &has::SUBGROUPS),
        B::SubgroupEqMask => unsigned("SubgroupEqMask", &has::SUBGROUP_BALLOT),
        B::SubgroupGeMask => unsigned("SubgroupGeMask", &has::SUBGROUP_BALLOT),
        B::SubgroupGtMask => unsigned("SubgroupGtMask", &has::SUBGROUP_BALLOT),
        B::SubgroupLeMask => unsigned("SubgroupLeMask", &has::SUBGROUP_BALLOT),
        B::SubgroupLtMask => unsigned("SubgroupLtMask", &has::SUBGROUP_BALLOT),
        B::WarpsPerSMNV => unsigned("WarpsPerSMNV", &has::MULTIPROCESSORS),
        B::SMCountNV => unsigned("SMCountNV", &has::MULTIPROCESSORS),
        B::WarpIDNV => unsigned("WarpIDNV", &has::MULTIPROCESSORS),
        B::SMIDNV => unsigned("SMIDNV", &has::MULTIPROCESSORS),
        B::CoreIDARM => unsigned("CoreIDARM", &has::CORES),
        B::CoreCountARM => unsigned("CoreCountARM", &has::CORES),
        B::CoreMaxIDARM => unsigned("CoreMaxIDARM", &has::CORES),
        B::WarpIDARM => unsigned("WarpIDARM", &has::CORES),
        B::WarpMaxIDARM => unsigned("WarpMaxIDARM", &has::CORES),

        B::PrimitivePointIndicesEXT => indices("PrimitivePointIndicesEXT"),
        B::PrimitiveLineIndicesEXT => indices("PrimitiveLineIndicesEXT"),
        B::PrimitiveTriangleIndicesEXT => indices("PrimitiveTriangleIndicesEXT"),
        B::CullPrimitiveEXT => plain("CullPrimitiveEXT", &has::ALWAYS),
        B::TaskCountNV => unsigned("TaskCountNV", &has::ALWAYS),
        B::PrimitiveCountNV => unsigned("PrimitiveCountNV", &has::ALWAYS),
        B::PrimitiveIndicesNV => indices("PrimitiveIndicesNV"),
        B::MeshViewCountNV => unsigned("MeshViewCountNV", &has::ALWAYS),
        B::MeshViewIndicesNV => indices("MeshViewIndicesNV"),
        B::LayerPerViewNV => array("LayerPerViewNV", &has::ALWAYS),
        B::ClipDistancePerViewNV => Row { dimensions: 2, ..plain("ClipDistancePerViewNV", &has::ALWAYS) },
        B::CullDistancePerViewNV => Row { dimensions: 2, ..plain("CullDistancePerViewNV", &has::ALWAYS) },

        B::LaunchIdKHR => unsigned("LaunchID*", &has::ALWAYS),
        B::LaunchSizeKHR => unsigned("LaunchSize*", &has::ALWAYS),
        B::InstanceId => plain("InstanceID", &has::ALWAYS),
        B::InstanceCustomIndexKHR => plain("InstanceCustomIndex*", &has::ALWAYS),
        B::RayGeometryIndexKHR => plain("GeometryIndexEXT", &has::RAY_TRACING),
        B::WorldRayOriginKHR => plain("WorldRayOrigin*", &has::ALWAYS),
        B::WorldRayDirectionKHR => plain("WorldRayDirection*", &has::ALWAYS),
        B::ObjectRayOriginKHR => plain("ObjectRayOrigin*", &has::ALWAYS),
        B::ObjectRayDirectionKHR => plain("ObjectRayDirection*", &has::ALWAYS),
        B::RayTminKHR => plain("RayTmin*", &has::ALWAYS),
        B::RayTmaxKHR => plain("RayTmax*", &has::ALWAYS),
        B::HitTNV => plain("HitT*", &has::ALWAYS),
        B::HitKindKHR => unsigned("HitKind*", &has::ALWAYS),
        B::ObjectToWorldKHR => plain("ObjectToWorld*", &has::ALWAYS),
        B::WorldToObjectKHR => plain("WorldToObject*", &has::ALWAYS),
        B::IncomingRayFlagsKHR => unsigned("IncomingRayFlags*", &has::ALWAYS),
        B::CullMaskKHR => unsigned("CullMaskEXT", &has::RAY_CULL_MASK),
        B::CurrentRayTimeNV => plain("CurrentRayTimeNV", &has::RAY_MOTION),
        B::ClusterIDNV => plain("ClusterIDNV", &has::RAY_CLUSTERS),
        B::HitTriangleVertexPositionsKHR => array("HitTriangleVertexPositionsEXT", &has::RAY_POSITIONS),
        B::HitMicroTriangleVertexPositionsNV => array("HitMicroTriangleVertexPositionsNV", &has::MICROMAPS),
        B::HitMicroTriangleVertexBarycentricsNV => array("HitMicroTriangleVertexBarycentricsNV", &has::MICROMAPS),
        B::HitKindFrontFacingMicroTriangleNV => unsigned("HitKindFrontFacingMicroTriangleNV", &has::MICROMAPS),
        B::HitKindBackFacingMicroTriangleNV => unsigned("HitKindBackFacingMicroTriangleNV", &has::MICROMAPS),
        B::HitIsSphereNV => plain("HitIsSphereNV", &has::RAY_SPHERES),
        B::HitIsLSSNV => plain("HitIsLSSNV", &has::RAY_SPHERES),
        B::HitSpherePositionNV => plain("HitSpherePositionNV", &has::RAY_SPHERES),
        B::HitSphereRadiusNV => plain("HitSphereRadiusNV", &has::RAY_SPHERES),
        B::HitLSSPositionsNV => array("HitLSSPositionsNV", &has::RAY_SPHERES),
        B::HitLSSRadiiNV => array("HitLSSRadiiNV", &has::RAY_SPHERES),
        _ => return None,
    })
}

/// What stands for a subgroup's built-in where only the ARB extension may be used. Its masks have 64 bits.
pub fn arb_form(built_in: B) -> Option<&'static str> {
    Some(match built_in {
        B::SubgroupSize => "gl_SubGroupSizeARB",
        B::SubgroupLocalInvocationId => "gl_SubGroupInvocationARB",
        B::SubgroupEqMask => "uvec4(unpackUint2x32(gl_SubGroupEqMaskARB), 0u, 0u)",
        B::SubgroupGeMask => "uvec4(unpackUint2x32(gl_SubGroupGeMaskARB), 0u, 0u)",
        B::SubgroupGtMask => "uvec4(unpackUint2x32(gl_SubGroupGtMaskARB), 0u, 0u)",
        B::SubgroupLeMask => "uvec4(unpackUint2x32(gl_SubGroupLeMaskARB), 0u, 0u)",
        B::SubgroupLtMask => "uvec4(unpackUint2x32(gl_SubGroupLtMaskARB), 0u, 0u)",
        _ => return None,
    })
}
