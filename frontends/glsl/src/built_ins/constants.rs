//! The built-in constants. The limits are those of the reference compiler's default configuration.

use spivot_ir::spirv::Capability;

use crate::language::Extension::*;
use crate::language::{Gate, NEVER};
use crate::ty::{Basic, Ty};

#[derive(Clone, Copy, Debug)]
pub struct BuiltInConstant {
    pub ty: Ty,
    /// A value per component.
    pub values: &'static [i64],
    pub gate: Gate,
    /// A flag may reach its instruction through memory, where the SPIR-V writer cannot follow it.
    pub capability: Option<Capability>,
}

/// Constants with one type and gate, whose names are `prefix`, a word of `members`, then `suffix`.
struct Group {
    ty: Ty,
    gate: Gate,
    prefix: &'static str,
    suffix: &'static str,
    members: Members,
}

type Members = &'static [(&'static str, &'static [i64])];

macro_rules! members {
    ($($word:literal $($value:literal)+),* $(,)?) => { &[$(($word, &[$($value),+])),*] };
}

const fn ints(gate: Gate, prefix: &'static str, suffix: &'static str, members: Members) -> Group {
    Group { ty: Ty::INT, gate, prefix, suffix, members }
}

const fn uints(gate: Gate, prefix: &'static str, suffix: &'static str, members: Members) -> Group {
    Group { ty: Ty::UINT, ..ints(gate, prefix, suffix, members) }
}

const fn limits(gate: Gate, members: Members) -> Group {
    ints(gate, "Max", "", members)
}

const fn sizes(gate: Gate, suffix: &'static str, members: Members) -> Group {
    Group { ty: Ty::Vector(Basic::I32, 3), ..ints(gate, "Max", suffix, members) }
}

const GEOMETRY: Gate = Gate::since(150, 320).or(&[EXT_geometry_shader, OES_geometry_shader]);
const TESSELLATION: Gate = Gate::since(150, 320).or(&[EXT_tessellation_shader, OES_tessellation_shader]);
const COMPUTE: Gate = Gate::since(420, 310).or(&[ARB_compute_shader]);
const IMAGES: Gate = Gate::since(130, 310);
const COUNTERS: Gate = Gate::since(420, 310).or(&[ARB_shader_atomic_counters]);
const SCOPES: Gate = Gate::any(&[KHR_memory_scope_semantics, KHR_cooperative_matrix, NV_cooperative_matrix]);
const RAYS: Gate = Gate::any(&[EXT_ray_tracing, EXT_ray_query, NV_ray_tracing]);
const MATRICES: Gate = Gate::any(&[KHR_cooperative_matrix]);
const MESH_NV: Gate = Gate::any(&[NV_mesh_shader]);
const MESH_EXT: Gate = Gate::any(&[EXT_mesh_shader]);

const RAY_FLAGS: Members = members! {
    "None" 0, "Opaque" 1, "NoOpaque" 2, "TerminateOnFirstHit" 4, "SkipClosestHitShader" 8,
    "CullBackFacingTriangles" 16, "CullFrontFacingTriangles" 32, "CullOpaque" 64, "CullNoOpaque" 128,
};

#[rustfmt::skip]
static GROUPS: &[Group] = &[
    limits(Gate::ALWAYS, members! {
        "VertexAttribs" 64, "VertexTextureImageUnits" 32, "CombinedTextureImageUnits" 80, "TextureImageUnits" 32,
        "DrawBuffers" 32,
    }),
    limits(Gate::since(410, 100), members! {
        "VertexUniformVectors" 128, "FragmentUniformVectors" 16, "VaryingVectors" 8,
    }),
    limits(Gate::since(NEVER, 300), members! { "VertexOutputVectors" 16, "FragmentInputVectors" 15 }),
    limits(Gate::since(110, NEVER), members! {
        "VertexUniformComponents" 4096, "FragmentUniformComponents" 4096, "VaryingFloats" 64, "Lights" 32,
        "ClipPlanes" 6, "TextureUnits" 32, "TextureCoords" 32,
    }),
    ints(Gate::since(130, 300), "", "ProgramTexelOffset", &[("Min", &[-8]), ("Max", &[7])]),
    limits(Gate::since(130, NEVER).or(&[EXT_clip_cull_distance]), members! { "ClipDistances" 8 }),
    limits(Gate::since(450, NEVER).or(&[ARB_cull_distance, EXT_clip_cull_distance]), members! {
        "CullDistances" 8, "CombinedClipAndCullDistances" 8,
    }),
    limits(Gate::since(130, NEVER), members! {
        "VaryingComponents" 60, "CombinedImageUnitsAndFragmentOutputs" 8, "ImageSamples" 0,
    }),
    limits(Gate::since(150, NEVER), members! {
        "VertexOutputComponents" 64, "FragmentInputComponents" 128, "GeometryVaryingComponents" 64, "Viewports" 16,
    }),
    ints(GEOMETRY, "MaxGeometry", "", members! {
        "InputComponents" 64, "OutputComponents" 128, "TextureImageUnits" 16, "OutputVertices" 256,
        "TotalOutputComponents" 1024, "UniformComponents" 1024,
    }),
    limits(TESSELLATION, members! {
        "TessControlInputComponents" 128, "TessControlOutputComponents" 128, "TessControlTextureImageUnits" 16,
        "TessControlUniformComponents" 1024, "TessControlTotalOutputComponents" 4096,
        "TessEvaluationInputComponents" 128, "TessEvaluationOutputComponents" 128,
        "TessEvaluationTextureImageUnits" 16, "TessEvaluationUniformComponents" 1024, "TessPatchComponents" 120,
        "PatchVertices" 32, "TessGenLevel" 64,
    }),
    sizes(COMPUTE, "", members! { "ComputeWorkGroupCount" 65535 65535 65535, "ComputeWorkGroupSize" 1024 1024 64 }),
    ints(COMPUTE, "MaxCompute", "", members! {
        "UniformComponents" 1024, "TextureImageUnits" 16, "ImageUniforms" 8, "AtomicCounters" 8,
        "AtomicCounterBuffers" 1,
    }),
    limits(IMAGES, members! { "ImageUnits" 8, "CombinedShaderOutputResources" 8 }),
    ints(IMAGES, "Max", "ImageUniforms", members! {
        "Vertex" 0, "TessControl" 0, "TessEvaluation" 0, "Geometry" 0, "Fragment" 8, "Combined" 8,
    }),
    ints(COUNTERS, "Max", "AtomicCounters", members! {
        "Vertex" 0, "TessControl" 0, "TessEvaluation" 0, "Geometry" 0, "Fragment" 8, "Combined" 8,
    }),
    ints(COUNTERS, "Max", "AtomicCounterBuffers", members! {
        "Vertex" 0, "TessControl" 0, "TessEvaluation" 0, "Geometry" 0, "Fragment" 1, "Combined" 1,
    }),
    limits(COUNTERS, members! { "AtomicCounterBindings" 1, "AtomicCounterBufferSize" 16384 }),
    ints(Gate::since(430, NEVER).or(&[ARB_enhanced_layouts]), "MaxTransformFeedback", "", members! {
        "Buffers" 4, "InterleavedComponents" 64,
    }),
    limits(Gate::since(400, 320).or(&[OES_sample_variables, ARB_sample_shading]), members! { "Samples" 4 }),
    limits(Gate::ALWAYS.vulkan(), members! { "InputAttachments" 1 }),
    limits(Gate::any(&[EXT_blend_func_extended]), members! { "DualSourceDrawBuffersEXT" 1 }),
    ints(MESH_NV, "MaxMesh", "NV", members! { "OutputVertices" 256, "OutputPrimitives" 512, "ViewCount" 4 }),
    sizes(MESH_NV, "WorkGroupSizeNV", members! { "Mesh" 32 1 1, "Task" 32 1 1 }),
    ints(MESH_EXT, "MaxMesh", "EXT", members! { "OutputVertices" 256, "OutputPrimitives" 256, "ViewCount" 4 }),
    sizes(MESH_EXT, "WorkGroupSizeEXT", members! { "Mesh" 128 128 128, "Task" 128 128 128 }),

    ints(SCOPES, "Scope", "", members! {
        "Device" 1, "Workgroup" 2, "Subgroup" 3, "Invocation" 4, "QueueFamily" 5, "ShaderCallEXT" 6,
    }),
    ints(SCOPES, "Semantics", "", members! {
        "Relaxed" 0, "Acquire" 2, "Release" 4, "AcquireRelease" 8, "MakeAvailable" 0x2000, "MakeVisible" 0x4000,
        "Volatile" 0x8000,
    }),
    ints(SCOPES, "StorageSemantics", "", members! {
        "None" 0, "Buffer" 0x40, "Shared" 0x100, "Image" 0x800, "Output" 0x1000,
    }),
    ints(Gate::any(&[EXT_fragment_shading_rate]), "ShadingRateFlag", "PixelsEXT", members! {
        "2Vertical" 1, "4Vertical" 2, "2Horizontal" 4, "4Horizontal" 8,
    }),

    uints(RAYS, "RayFlags", "EXT", RAY_FLAGS),
    uints(RAYS, "RayFlags", "NV", RAY_FLAGS),
    uints(RAYS.and(&[EXT_ray_flags_primitive_culling]), "RayFlagsSkip", "EXT", members! { "Triangles" 256, "AABB" 512 }),
    uints(RAYS, "RayFlags", "", members! { "ForceOpacityMicromap2StateEXT" 1024, "SkipBuiltinPrimitivesNV" 256 }),
    uints(RAYS, "HitKind", "FacingTriangleEXT", members! { "Front" 254, "Back" 255 }),
    uints(Gate::any(&[EXT_ray_query]), "RayQuery", "EXT", members! {
        "CommittedIntersectionNone" 0, "CommittedIntersectionTriangle" 1, "CommittedIntersectionGenerated" 2,
        "CandidateIntersectionTriangle" 0, "CandidateIntersectionAABB" 1, "CandidateIntersection" 0,
        "CommittedIntersection" 1,
    }),
    ints(Gate::any(&[NV_cluster_acceleration_structure]), "ClusterID", "NV", &[("None", &[-1])]),

    ints(MATRICES, "Matrix", "", members! {
        "UseA" 0, "UseB" 1, "UseAccumulator" 2, "OperandsSaturatingAccumulation" 16,
    }),
    ints(MATRICES, "CooperativeMatrixLayout", "", members! {
        "RowMajor" 0, "ColumnMajor" 1, "RowBlockedInterleavedARM" 4202, "ColumnBlockedInterleavedARM" 4203,
    }),
    ints(Gate::any(&[NV_cooperative_matrix2]), "CooperativeMatrix", "NV", members! {
        "ReduceRow" 1, "ReduceColumn" 2, "ReduceRowAndColumn" 3, "Reduce2x2" 4, "ClampModeUndefined" 0,
        "ClampModeConstant" 1, "ClampModeClampToEdge" 2, "ClampModeRepeat" 3, "ClampModeMirrorRepeat" 4,
    }),
    ints(Gate::any(&[EXT_cooperative_matrix_maintenance1]), "CooperativeMatrixReduce", "EXT", members! {
        "Row" 1, "Column" 2, "RowAndColumn" 3, "2x2" 4,
    }),
    ints(Gate::any(&[NV_cooperative_vector, EXT_long_vector]), "CooperativeVectorMatrixLayout", "NV", members! {
        "RowMajor" 0, "ColumnMajor" 1, "InferencingOptimal" 2, "TrainingOptimal" 3,
    }),
    ints(Gate::any(&[NV_cooperative_vector]), "ComponentType", "NV", members! {
        "Float16" 0, "Float32" 1, "Float64" 2, "SignedInt8" 3, "SignedInt16" 4, "SignedInt32" 5, "SignedInt64" 6,
        "UnsignedInt8" 7, "UnsignedInt16" 8, "UnsignedInt32" 9, "UnsignedInt64" 10, "SignedInt8Packed" 1000491000,
        "UnsignedInt8Packed" 1000491001, "FloatE4M3" 1000491002, "FloatE5M2" 1000491003,
    }),
    uints(Gate::any(&[ARM_tensors]), "TensorOperands", "ARM", members! { "NonTemporal" 1, "OutOfBoundsValue" 2 }),
];

pub fn constant_named(name: &str) -> Option<BuiltInConstant> {
    let name = name.strip_prefix("gl_")?;
    let capability = match name {
        "RayFlagsSkipTrianglesEXT" | "RayFlagsSkipAABBEXT" => Some(Capability::RayTraversalPrimitiveCullingKHR),
        "RayFlagsForceOpacityMicromap2StateEXT" => Some(Capability::RayTracingOpacityMicromapKHR),
        _ => None,
    };
    GROUPS.iter().find_map(|group| {
        let word = name.strip_prefix(group.prefix)?.strip_suffix(group.suffix)?;
        let &(_, values) = group.members.iter().find(|member| member.0 == word)?;
        Some(BuiltInConstant { ty: group.ty, values, gate: group.gate, capability })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_prefix_word_and_suffix() {
        let values = |name| constant_named(name).map(|found| found.values);
        assert_eq!(values("gl_MaxComputeWorkGroupSize"), Some(&[1024, 1024, 64][..]));
        assert_eq!(values("gl_RayFlagsCullOpaqueEXT"), Some(&[64][..]));
        assert_eq!(values("gl_MinProgramTexelOffset"), Some(&[-8][..]));
        assert_eq!(values("gl_RayFlagsCullOpaque"), None);
    }
}
