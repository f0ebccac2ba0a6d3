//! Ray tracing: the pipeline's functions, ray queries and hit objects.

use spivot_ir::spirv::StorageClass as Space;

use super::words::*;
use crate::built_ins::lower;
use crate::ty::Opaque;

const TRACING: Gate = Gate::any(&[EXT_ray_tracing]).only(Stages::TRACING);
const TRACING_NV: Gate = Gate::any(&[NV_ray_tracing]).only(Stages::TRACING);
const CALLING: Stages = Stages::of(&[Stages::TRACING, Stages::CALLABLE]);
const QUERIES: Gate = Gate::any(&[EXT_ray_query]);
const POSITION_FETCH: Gate = Gate::any(&[EXT_ray_tracing_position_fetch]);
const SPHERES: Gate = Gate::any(&[NV_linear_swept_spheres]);
const CLUSTERS: Gate = Gate::any(&[NV_cluster_acceleration_structure]);
const MICROMAPS: Gate =
    Gate::any(&[NV_displacement_micromap]).only(Stages::of(&[Stages::COMPUTE, Stages::MESH, Stages::RAY_GENERATION]));
const REORDER: Gate = Gate::any(&[EXT_shader_invocation_reorder]).only(Stages::TRACING);
const REORDER_NV: Gate = Gate::any(&[NV_shader_invocation_reorder]).only(Stages::TRACING);
const MOTION: &[Extension] = &[NV_ray_tracing_motion_blur];

const SCENE: Param = Param::exact(Ty::Opaque(Opaque::AccelerationStructure));
const QUERY: Param = Param::exact(Ty::Opaque(Opaque::RayQuery)).by(Passing::Address);
const HIT: Param = Param::exact(Ty::Opaque(Opaque::HitObjectExt)).by(Passing::Address);
const HIT_NV: Param = Param::exact(Ty::Opaque(Opaque::HitObjectNv)).by(Passing::Address);
const PAYLOAD: Param = INT.by(Passing::Location(&[Space::RayPayloadKHR, Space::IncomingRayPayloadKHR]));
const CALLABLE_DATA: Param = INT.by(Passing::Location(&[Space::CallableDataKHR, Space::IncomingCallableDataKHR]));
const ATTRIBUTES: Param = INT.by(Passing::Location(&[Space::HitObjectAttributeEXT]));
const ATTRIBUTES_NV: Param = INT.by(Passing::Location(&[Space::HitObjectAttributeNV]));
const COMMITTED: Param = BOOL.by(Known);
const MAT4X3: Param = Param::exact(Ty::Matrix { basic: F32, columns: 4, rows: 3 });
const TRIANGLE: Param = Param::new(Pattern::Array(Ty::Vector(F32, 3), 3)).by(Out);
const END_POINTS: Param = Param::new(Pattern::Array(Ty::Vector(F32, 3), 2)).by(Out);
const END_RADII: Param = Param::new(Pattern::Array(Ty::FLOAT, 2)).by(Out);

/// Parameters around those of a ray: its origin, least distance, direction and greatest distance.
macro_rules! with_ray {
    ($($before:expr),*; $($after:expr),*) => { &[$($before,)* VEC3, FLOAT, VEC3, FLOAT, $($after),*] };
}

/// Parameters around those of a trace: the scene, flags, mask, offset and stride of records, miss index, and a ray.
macro_rules! with_trace {
    ($($before:expr),*; $($after:expr),*) => { with_ray!($($before,)* SCENE, UINT, UINT, UINT, UINT, UINT; $($after),*) };
}

const fn get(result: Param, params: &'static [Param], code: Op, gate: Gate) -> Function {
    one(result, params, op(code)).needs(gate).precision(High)
}

const fn act(params: &'static [Param], code: Op, gate: Gate) -> Function {
    get(VOID, params, code, gate)
}

/// Asks a query about its candidate or its committed intersection.
const fn intersection(result: Param, code: Op) -> Function {
    intersection_with(result, &[QUERY, COMMITTED], code)
}

const fn intersection_with(result: Param, params: &'static [Param], code: Op) -> Function {
    one(result, params, with(lower::intersection, code)).needs(QUERIES).precision(High)
}

const fn hit(result: Param, code: Op) -> Function {
    get(result, &[HIT], code, REORDER)
}

const fn hit_nv(result: Param, code: Op) -> Function {
    get(result, &[HIT_NV], code, REORDER_NV)
}

const fn reorder(params: &'static [Param], code: Op, gate: Gate) -> Function {
    act(params, code, gate.only(Stages::RAY_GENERATION))
}

/// The hint comes before the payload in GLSL, and after it in SPIR-V.
const fn hinted(params: &'static [Param], code: Op, gate: Gate) -> Function {
    Function { lowering: with(lower::payload_before_hint, code), ..reorder(params, code, gate) }
}

functions! {
    "traceRayEXT" => act(with_trace!(; PAYLOAD), Op::TraceRayKHR, TRACING);
    "traceNV" => act(with_trace!(; INT.by(Constant)), Op::TraceNV, TRACING_NV);
    "traceRayMotionNV" => act(with_trace!(; FLOAT, PAYLOAD), Op::TraceRayMotionNV, TRACING.or(MOTION));
    "executeCallableEXT" => act(&[UINT, CALLABLE_DATA], Op::ExecuteCallableKHR, TRACING.only(CALLING));
    "executeCallableNV" => act(&[UINT, INT.by(Constant)], Op::ExecuteCallableNV, TRACING_NV.only(CALLING));
    "reportIntersectionEXT" => get(BOOL, &[FLOAT, UINT], Op::ReportIntersectionKHR, TRACING.only(Stages::INTERSECTION));
    "reportIntersectionNV" =>
        get(BOOL, &[FLOAT, UINT], Op::ReportIntersectionKHR, TRACING_NV.only(Stages::INTERSECTION));
    "ignoreIntersectionNV" => act(&[], Op::IgnoreIntersectionNV, TRACING_NV.only(Stages::ANY_HIT));
    "terminateRayNV" => act(&[], Op::TerminateRayNV, TRACING_NV.only(Stages::ANY_HIT));
    "fetchMicroTriangleVertexPositionNV" =>
        get(VEC3, &[SCENE, INT, INT, INT, vec(I32, 2)], Op::FetchMicroTriangleVertexPositionNV, MICROMAPS);
    "fetchMicroTriangleVertexBarycentricNV" =>
        get(VEC2, &[SCENE, INT, INT, INT, vec(I32, 2)], Op::FetchMicroTriangleVertexBarycentricNV, MICROMAPS);

    "rayQueryInitializeEXT" => act(with_ray!(QUERY, SCENE, UINT, UINT;), Op::RayQueryInitializeKHR, QUERIES);
    "rayQueryProceedEXT" => get(BOOL, &[QUERY], Op::RayQueryProceedKHR, QUERIES);
    "rayQueryTerminateEXT" => act(&[QUERY], Op::RayQueryTerminateKHR, QUERIES);
    "rayQueryGenerateIntersectionEXT" => act(&[QUERY, FLOAT], Op::RayQueryGenerateIntersectionKHR, QUERIES);
    "rayQueryConfirmIntersectionEXT" => act(&[QUERY], Op::RayQueryConfirmIntersectionKHR, QUERIES);
    "rayQueryGetRayTMinEXT" => get(FLOAT, &[QUERY], Op::RayQueryGetRayTMinKHR, QUERIES);
    "rayQueryGetRayFlagsEXT" => get(UINT, &[QUERY], Op::RayQueryGetRayFlagsKHR, QUERIES);
    "rayQueryGetWorldRayOriginEXT" => get(VEC3, &[QUERY], Op::RayQueryGetWorldRayOriginKHR, QUERIES);
    "rayQueryGetWorldRayDirectionEXT" => get(VEC3, &[QUERY], Op::RayQueryGetWorldRayDirectionKHR, QUERIES);
    "rayQueryGetIntersectionCandidateAABBOpaqueEXT" =>
        get(BOOL, &[QUERY], Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR, QUERIES);
    "rayQueryGetIntersectionTypeEXT" => intersection(UINT, Op::RayQueryGetIntersectionTypeKHR);
    "rayQueryGetIntersectionTEXT" => intersection(FLOAT, Op::RayQueryGetIntersectionTKHR);
    "rayQueryGetIntersectionInstanceCustomIndexEXT" =>
        intersection(INT, Op::RayQueryGetIntersectionInstanceCustomIndexKHR);
    "rayQueryGetIntersectionInstanceIdEXT" => intersection(INT, Op::RayQueryGetIntersectionInstanceIdKHR);
    "rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT" =>
        intersection(UINT, Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR);
    "rayQueryGetIntersectionGeometryIndexEXT" => intersection(INT, Op::RayQueryGetIntersectionGeometryIndexKHR);
    "rayQueryGetIntersectionPrimitiveIndexEXT" => intersection(INT, Op::RayQueryGetIntersectionPrimitiveIndexKHR);
    "rayQueryGetIntersectionBarycentricsEXT" => intersection(VEC2, Op::RayQueryGetIntersectionBarycentricsKHR);
    "rayQueryGetIntersectionFrontFaceEXT" => intersection(BOOL, Op::RayQueryGetIntersectionFrontFaceKHR);
    "rayQueryGetIntersectionObjectRayDirectionEXT" =>
        intersection(VEC3, Op::RayQueryGetIntersectionObjectRayDirectionKHR);
    "rayQueryGetIntersectionObjectRayOriginEXT" => intersection(VEC3, Op::RayQueryGetIntersectionObjectRayOriginKHR);
    "rayQueryGetIntersectionObjectToWorldEXT" => intersection(MAT4X3, Op::RayQueryGetIntersectionObjectToWorldKHR);
    "rayQueryGetIntersectionWorldToObjectEXT" => intersection(MAT4X3, Op::RayQueryGetIntersectionWorldToObjectKHR);
    "rayQueryGetIntersectionTriangleVertexPositionsEXT" =>
        intersection_with(VOID, &[QUERY, COMMITTED, TRIANGLE], Op::RayQueryGetIntersectionTriangleVertexPositionsKHR)
            .needs(POSITION_FETCH);
    "rayQueryGetIntersectionClusterIdNV" => intersection(INT, Op::RayQueryGetIntersectionClusterIdNV).needs(CLUSTERS);
    "rayQueryGetIntersectionSpherePositionNV" =>
        intersection(VEC3, Op::RayQueryGetIntersectionSpherePositionNV).needs(SPHERES);
    "rayQueryGetIntersectionSphereRadiusNV" =>
        intersection(FLOAT, Op::RayQueryGetIntersectionSphereRadiusNV).needs(SPHERES);
    "rayQueryGetIntersectionLSSHitValueNV" =>
        intersection(FLOAT, Op::RayQueryGetIntersectionLSSHitValueNV).needs(SPHERES);
    "rayQueryIsSphereHitNV" => intersection(BOOL, Op::RayQueryIsSphereHitNV).needs(SPHERES);
    "rayQueryIsLSSHitNV" => intersection(BOOL, Op::RayQueryIsLSSHitNV).needs(SPHERES);
    "rayQueryGetIntersectionLSSPositionsNV" =>
        intersection_with(VOID, &[QUERY, COMMITTED, END_POINTS], Op::RayQueryGetIntersectionLSSPositionsNV)
            .needs(SPHERES);
    "rayQueryGetIntersectionLSSRadiiNV" =>
        intersection_with(VOID, &[QUERY, COMMITTED, END_RADII], Op::RayQueryGetIntersectionLSSRadiiNV)
            .needs(SPHERES);

    "hitObjectTraceRayEXT" => act(with_trace!(HIT; PAYLOAD), Op::HitObjectTraceRayEXT, REORDER);
    "hitObjectTraceRayMotionEXT" =>
        act(with_trace!(HIT; FLOAT, PAYLOAD), Op::HitObjectTraceRayMotionEXT, REORDER.and(MOTION));
    "hitObjectRecordMissEXT" => act(with_ray!(HIT, UINT, UINT;), Op::HitObjectRecordMissEXT, REORDER);
    "hitObjectRecordMissMotionEXT" =>
        act(with_ray!(HIT, UINT, UINT; FLOAT), Op::HitObjectRecordMissMotionEXT, REORDER.and(MOTION));
    "hitObjectExecuteShaderEXT" => act(&[HIT, PAYLOAD], Op::HitObjectExecuteShaderEXT, REORDER);
    "hitObjectGetAttributesEXT" => act(&[HIT, ATTRIBUTES], Op::HitObjectGetAttributesEXT, REORDER);
    "hitObjectIsEmptyEXT" => hit(BOOL, Op::HitObjectIsEmptyEXT);
    "hitObjectIsMissEXT" => hit(BOOL, Op::HitObjectIsMissEXT);
    "hitObjectIsHitEXT" => hit(BOOL, Op::HitObjectIsHitEXT);
    "hitObjectGetRayTMinEXT" => hit(FLOAT, Op::HitObjectGetRayTMinEXT);
    "hitObjectGetRayTMaxEXT" => hit(FLOAT, Op::HitObjectGetRayTMaxEXT);
    "hitObjectGetObjectRayOriginEXT" => hit(VEC3, Op::HitObjectGetObjectRayOriginEXT);
    "hitObjectGetObjectRayDirectionEXT" => hit(VEC3, Op::HitObjectGetObjectRayDirectionEXT);
    "hitObjectGetWorldRayOriginEXT" => hit(VEC3, Op::HitObjectGetWorldRayOriginEXT);
    "hitObjectGetWorldRayDirectionEXT" => hit(VEC3, Op::HitObjectGetWorldRayDirectionEXT);
    "hitObjectGetObjectToWorldEXT" => hit(MAT4X3, Op::HitObjectGetObjectToWorldEXT);
    "hitObjectGetWorldToObjectEXT" => hit(MAT4X3, Op::HitObjectGetWorldToObjectEXT);
    "hitObjectGetInstanceCustomIndexEXT" => hit(INT, Op::HitObjectGetInstanceCustomIndexEXT);
    "hitObjectGetInstanceIdEXT" => hit(INT, Op::HitObjectGetInstanceIdEXT);
    "hitObjectGetGeometryIndexEXT" => hit(INT, Op::HitObjectGetGeometryIndexEXT);
    "hitObjectGetPrimitiveIndexEXT" => hit(INT, Op::HitObjectGetPrimitiveIndexEXT);
    "hitObjectGetHitKindEXT" => hit(UINT, Op::HitObjectGetHitKindEXT);
    "hitObjectGetShaderRecordBufferHandleEXT" => hit(UVEC2, Op::HitObjectGetShaderRecordBufferHandleEXT);
    "hitObjectGetShaderBindingTableRecordIndexEXT" => hit(UINT, Op::HitObjectGetShaderBindingTableRecordIndexEXT);
    "hitObjectGetCurrentTimeEXT" => hit(FLOAT, Op::HitObjectGetCurrentTimeEXT);
    "hitObjectRecordEmptyEXT" => hit(VOID, Op::HitObjectRecordEmptyEXT);
    "reorderThreadEXT" =>
        reorder(&[UINT, UINT], Op::ReorderThreadWithHintEXT, REORDER),
        reorder(&[HIT], Op::ReorderThreadWithHitObjectEXT, REORDER),
        reorder(&[HIT, UINT, UINT], Op::ReorderThreadWithHitObjectEXT, REORDER);
    "hitObjectGetRayFlagsEXT" => hit(UINT, Op::HitObjectGetRayFlagsEXT);
    "hitObjectSetShaderBindingTableRecordIndexEXT" =>
        act(&[HIT, UINT], Op::HitObjectSetShaderBindingTableRecordIndexEXT, REORDER);
    "hitObjectGetIntersectionTriangleVertexPositionsEXT" =>
        act(&[HIT, TRIANGLE], Op::HitObjectGetIntersectionTriangleVertexPositionsEXT, REORDER);
    "hitObjectRecordFromQueryEXT" =>
        act(&[HIT, QUERY, UINT, ATTRIBUTES], Op::HitObjectRecordFromQueryEXT, REORDER),
        act(&[HIT, QUERY, UINT, ATTRIBUTES, UINT], Op::HitObjectRecordFromQueryEXT, REORDER);
    "hitObjectReorderExecuteEXT" =>
        reorder(&[HIT, PAYLOAD], Op::HitObjectReorderExecuteShaderEXT, REORDER),
        hinted(&[HIT, UINT, UINT, PAYLOAD], Op::HitObjectReorderExecuteShaderEXT, REORDER);
    "hitObjectTraceReorderExecuteEXT" =>
        reorder(with_trace!(HIT; PAYLOAD), Op::HitObjectTraceReorderExecuteEXT, REORDER),
        hinted(with_trace!(HIT; UINT, UINT, PAYLOAD), Op::HitObjectTraceReorderExecuteEXT, REORDER);
    "hitObjectTraceMotionReorderExecuteEXT" =>
        reorder(with_trace!(HIT; FLOAT, PAYLOAD), Op::HitObjectTraceMotionReorderExecuteEXT, REORDER.and(MOTION)),
        hinted(with_trace!(HIT; FLOAT, UINT, UINT, PAYLOAD), Op::HitObjectTraceMotionReorderExecuteEXT, REORDER.and(MOTION));

    "hitObjectTraceRayNV" => act(with_trace!(HIT_NV; PAYLOAD), Op::HitObjectTraceRayNV, REORDER_NV);
    "hitObjectTraceRayMotionNV" =>
        act(with_trace!(HIT_NV; FLOAT, PAYLOAD), Op::HitObjectTraceRayMotionNV, REORDER_NV.and(MOTION));
    "hitObjectRecordMissNV" => act(with_ray!(HIT_NV, UINT;), Op::HitObjectRecordMissNV, REORDER_NV);
    "hitObjectRecordMissMotionNV" =>
        act(with_ray!(HIT_NV, UINT; FLOAT), Op::HitObjectRecordMissMotionNV, REORDER_NV.and(MOTION));
    "hitObjectExecuteShaderNV" => act(&[HIT_NV, PAYLOAD], Op::HitObjectExecuteShaderNV, REORDER_NV);
    "hitObjectGetAttributesNV" => act(&[HIT_NV, ATTRIBUTES_NV], Op::HitObjectGetAttributesNV, REORDER_NV);
    "hitObjectIsEmptyNV" => hit_nv(BOOL, Op::HitObjectIsEmptyNV);
    "hitObjectIsMissNV" => hit_nv(BOOL, Op::HitObjectIsMissNV);
    "hitObjectIsHitNV" => hit_nv(BOOL, Op::HitObjectIsHitNV);
    "hitObjectGetRayTMinNV" => hit_nv(FLOAT, Op::HitObjectGetRayTMinNV);
    "hitObjectGetRayTMaxNV" => hit_nv(FLOAT, Op::HitObjectGetRayTMaxNV);
    "hitObjectGetObjectRayOriginNV" => hit_nv(VEC3, Op::HitObjectGetObjectRayOriginNV);
    "hitObjectGetObjectRayDirectionNV" => hit_nv(VEC3, Op::HitObjectGetObjectRayDirectionNV);
    "hitObjectGetWorldRayOriginNV" => hit_nv(VEC3, Op::HitObjectGetWorldRayOriginNV);
    "hitObjectGetWorldRayDirectionNV" => hit_nv(VEC3, Op::HitObjectGetWorldRayDirectionNV);
    "hitObjectGetObjectToWorldNV" => hit_nv(MAT4X3, Op::HitObjectGetObjectToWorldNV);
    "hitObjectGetWorldToObjectNV" => hit_nv(MAT4X3, Op::HitObjectGetWorldToObjectNV);
    "hitObjectGetInstanceCustomIndexNV" => hit_nv(INT, Op::HitObjectGetInstanceCustomIndexNV);
    "hitObjectGetInstanceIdNV" => hit_nv(INT, Op::HitObjectGetInstanceIdNV);
    "hitObjectGetGeometryIndexNV" => hit_nv(INT, Op::HitObjectGetGeometryIndexNV);
    "hitObjectGetPrimitiveIndexNV" => hit_nv(INT, Op::HitObjectGetPrimitiveIndexNV);
    "hitObjectGetHitKindNV" => hit_nv(UINT, Op::HitObjectGetHitKindNV);
    "hitObjectGetShaderRecordBufferHandleNV" => hit_nv(UVEC2, Op::HitObjectGetShaderRecordBufferHandleNV);
    "hitObjectGetShaderBindingTableRecordIndexNV" => hit_nv(UINT, Op::HitObjectGetShaderBindingTableRecordIndexNV);
    "hitObjectGetCurrentTimeNV" => hit_nv(FLOAT, Op::HitObjectGetCurrentTimeNV);
    "hitObjectRecordEmptyNV" => hit_nv(VOID, Op::HitObjectRecordEmptyNV);
    "reorderThreadNV" =>
        reorder(&[UINT, UINT], Op::ReorderThreadWithHintNV, REORDER_NV),
        reorder(&[HIT_NV], Op::ReorderThreadWithHitObjectNV, REORDER_NV),
        reorder(&[HIT_NV, UINT, UINT], Op::ReorderThreadWithHitObjectNV, REORDER_NV);
    "hitObjectRecordHitNV" => act(
        with_ray!(HIT_NV, SCENE, INT, INT, INT, UINT, UINT, UINT; ATTRIBUTES_NV),
        Op::HitObjectRecordHitNV,
        REORDER_NV,
    );
    "hitObjectRecordHitMotionNV" => act(
        with_ray!(HIT_NV, SCENE, INT, INT, INT, UINT, UINT, UINT; FLOAT, ATTRIBUTES_NV),
        Op::HitObjectRecordHitMotionNV,
        REORDER_NV.and(MOTION),
    );
    "hitObjectRecordHitWithIndexNV" => act(
        with_ray!(HIT_NV, SCENE, INT, INT, INT, UINT, UINT; ATTRIBUTES_NV),
        Op::HitObjectRecordHitWithIndexNV,
        REORDER_NV,
    );
    "hitObjectRecordHitWithIndexMotionNV" => act(
        with_ray!(HIT_NV, SCENE, INT, INT, INT, UINT, UINT; FLOAT, ATTRIBUTES_NV),
        Op::HitObjectRecordHitWithIndexMotionNV,
        REORDER_NV.and(MOTION),
    );
    "hitObjectGetClusterIdNV" => hit_nv(INT, Op::HitObjectGetClusterIdNV).needs(CLUSTERS);
    "hitObjectGetSpherePositionNV" => hit_nv(VEC3, Op::HitObjectGetSpherePositionNV).needs(SPHERES);
    "hitObjectGetSphereRadiusNV" => hit_nv(FLOAT, Op::HitObjectGetSphereRadiusNV).needs(SPHERES);
    "hitObjectIsSphereHitNV" => hit_nv(BOOL, Op::HitObjectIsSphereHitNV).needs(SPHERES);
    "hitObjectIsLSSHitNV" => hit_nv(BOOL, Op::HitObjectIsLSSHitNV).needs(SPHERES);
    "hitObjectGetLSSPositionsNV" => act(&[HIT_NV, END_POINTS], Op::HitObjectGetLSSPositionsNV, SPHERES);
    "hitObjectGetLSSRadiiNV" => act(&[HIT_NV, END_RADII], Op::HitObjectGetLSSRadiiNV, SPHERES);
}
