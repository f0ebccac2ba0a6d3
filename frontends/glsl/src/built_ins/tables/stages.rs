//! Functions that belong to a stage or talk to the device: derivatives, primitives, barriers, counters and clocks.

use super::words::*;
use crate::built_ins::{barriers, counters, lower, vendor_images};
use crate::ty::{ImageKind, ImageType, Opaque};
use spivot_ir::spirv::{Dim, MemorySemantics as Memory, Scope};

const DERIVATIVES: Gate = Gate::since(110, 300).or(&[OES_standard_derivatives]).only(Stages::WITH_DERIVATIVES);
const DERIVATIVE_CONTROL: Gate = Gate::since(450, NEVER)
    .or(&[ARB_derivative_control, KHR_compute_shader_derivatives, NV_compute_shader_derivatives])
    .only(Stages::WITH_DERIVATIVES);
const INTERPOLATION: Gate = Gate::since(400, 320)
    .or(&[ARB_gpu_shader5, NV_gpu_shader5, OES_shader_multisample_interpolation])
    .only(Stages::FRAGMENT);
const GEOMETRY: Gate = Gate::ALWAYS.only(Stages::GEOMETRY);
const STREAMS: Gate = Gate::since(400, NEVER).or(&[ARB_gpu_shader5, NV_gpu_shader5]).only(Stages::GEOMETRY);
const MEMORY: Gate = Gate::since(420, 310).or(&[ARB_shader_image_load_store, ARB_compute_shader]);
const BY_KIND: Gate = Gate::since(430, 310).or(&[ARB_compute_shader]);
const SHARED: Gate = BY_KIND.only(Stages::WORKGROUP);
const SCOPES: Gate = Gate::any(&[KHR_memory_scope_semantics]);
const SPLIT: Gate = Gate::any(&[EXT_split_barrier]).only(barriers::SYNCHRONISED);
const COUNTERS: Gate = Gate::since(420, 310).or(&[ARB_shader_atomic_counters]).opengl();
const COUNTER_OPS: Gate = Gate::since(460, NEVER).or(&[ARB_shader_atomic_counter_ops]).opengl();
const INTERLOCK: Gate = Gate::any(&[ARB_fragment_shader_interlock]).only(Stages::FRAGMENT);
const TILE_IMAGES: Gate = Gate::any(&[EXT_shader_tile_image]).only(Stages::FRAGMENT);
const GCN: Gate = Gate::any(&[AMD_gcn_shader]);
const PROCESSING: Gate = Gate::any(&[QCOM_image_processing]);
const PROCESSING2: Gate = Gate::any(&[QCOM_image_processing2]);

const INTERPOLANT: Param = T.by(Passing::Interpolant);
const CONST_INT: Param = INT.by(Constant);
const COUNTER: Param = Param::exact(Ty::Opaque(Opaque::AtomicCounter)).by(Passing::Address);
const SAMPLER_2D: Param = sampler(Dim::Dim2D, false);

const fn sampler(dim: Dim, is_arrayed: bool) -> Param {
    let kind = ImageKind::Combined;
    Param::exact(Ty::Image(ImageType { kind, texel: F32, dim, is_arrayed, is_multisampled: false, is_shadow: false }))
}

const fn derivative(code: Op, gate: Gate) -> Function {
    over(FLOATS, T, &[T], with(lower::derivative, code)).needs(gate)
}

const fn interpolate(params: &'static [Param], code: Op) -> Function {
    over(FLOATS, T, params, with(lower::interpolate, code)).needs(INTERPOLATION).precision_of_first(1)
}

/// A barrier without arguments, for the memory of `MEMORY` within `SCOPE`.
pub const fn memory_barrier<const SCOPE: u32, const MEMORY: u32>(gate: Gate) -> Function {
    one(VOID, &[], with(barriers::fixed::<SCOPE, MEMORY>, Op::MemoryBarrier)).needs(gate)
}

const fn scoped_barrier(code: Op, gate: Gate) -> Function {
    one(VOID, &[CONST_INT; 4], with(barriers::scoped, code)).needs(gate)
}

const fn counter(params: &'static [Param], code: Op, gate: Gate) -> Function {
    one(UINT, params, with(counters::access, code)).needs(gate).precision(High)
}

const fn counter_op(code: Op) -> Function {
    counter(&[COUNTER, UINT], code, COUNTER_OPS)
}

const fn clock<const SCOPE: u32>(result: Param, extensions: &'static [Extension]) -> Function {
    one(result, &[], with(lower::in_scope::<SCOPE>, Op::ReadClockKHR)).needs(Gate::any(extensions)).precision(High)
}

const fn tile_read(result: Param, params: &'static [Param], code: Op) -> Function {
    one(result, params, op(code)).needs(TILE_IMAGES).precision(High)
}

const fn processing(params: &'static [Param], code: Op, gate: Gate) -> Function {
    one(VEC4, params, with(vendor_images::process, code)).needs(gate).precision_of_first(1)
}

const fn block_match(code: Op, gate: Gate) -> Function {
    processing(&[SAMPLER_2D, UVEC2, SAMPLER_2D, UVEC2, UVEC2], code, gate)
}

const DEVICE: u32 = Scope::Device.0;
const WORKGROUP: u32 = Scope::Workgroup.0;

functions! {
    "dFdx" => derivative(Op::DPdx, DERIVATIVES);
    "dFdy" => derivative(Op::DPdy, DERIVATIVES);
    "fwidth" => derivative(Op::Fwidth, DERIVATIVES);
    "dFdxFine" => derivative(Op::DPdxFine, DERIVATIVE_CONTROL);
    "dFdyFine" => derivative(Op::DPdyFine, DERIVATIVE_CONTROL);
    "fwidthFine" => derivative(Op::FwidthFine, DERIVATIVE_CONTROL);
    "dFdxCoarse" => derivative(Op::DPdxCoarse, DERIVATIVE_CONTROL);
    "dFdyCoarse" => derivative(Op::DPdyCoarse, DERIVATIVE_CONTROL);
    "fwidthCoarse" => derivative(Op::FwidthCoarse, DERIVATIVE_CONTROL);
    "interpolateAtCentroid" => interpolate(&[INTERPOLANT], Op::GlslInterpolateAtCentroid);
    "interpolateAtSample" => interpolate(&[INTERPOLANT, INT], Op::GlslInterpolateAtSample);
    "interpolateAtOffset" => interpolate(&[INTERPOLANT, VEC2], Op::GlslInterpolateAtOffset),
        interpolate(&[INTERPOLANT, Param::new(Pattern::Sized(Component::Same, 2))], Op::GlslInterpolateAtOffset);
    "interpolateAtVertexAMD" => over(
        Basics::of(&[F16, F32, I32, U32]),
        T,
        &[INTERPOLANT, UINT.by(Constant)],
        extended("SPV_AMD_shader_explicit_vertex_parameter", 1),
    ).needs(Gate::any(&[AMD_shader_explicit_vertex_parameter]).only(Stages::FRAGMENT));
    "helperInvocationEXT" => one(BOOL, &[], op(Op::IsHelperInvocationEXT))
        .needs(Gate::any(&[EXT_demote_to_helper_invocation]).only(Stages::FRAGMENT));
    "beginInvocationInterlockARB" => one(VOID, &[], with(barriers::interlock, Op::BeginInvocationInterlockEXT))
        .needs(INTERLOCK);
    "endInvocationInterlockARB" => one(VOID, &[], with(barriers::interlock, Op::EndInvocationInterlockEXT))
        .needs(INTERLOCK);
    "depthAttachmentReadEXT" => tile_read(FLOAT, &[], Op::DepthAttachmentReadEXT),
        tile_read(FLOAT, &[INT], Op::DepthAttachmentReadEXT);
    "stencilAttachmentReadEXT" => tile_read(UINT, &[], Op::StencilAttachmentReadEXT),
        tile_read(UINT, &[INT], Op::StencilAttachmentReadEXT);

    "EmitVertex" => one(VOID, &[], op(Op::EmitVertex)).needs(GEOMETRY);
    "EndPrimitive" => one(VOID, &[], op(Op::EndPrimitive)).needs(GEOMETRY);
    "EmitStreamVertex" => one(VOID, &[CONST_INT], op(Op::EmitStreamVertex)).needs(STREAMS);
    "EndStreamPrimitive" => one(VOID, &[CONST_INT], op(Op::EndStreamPrimitive)).needs(STREAMS);
    "SetMeshOutputsEXT" => one(VOID, &[UINT, UINT], op(Op::SetMeshOutputsEXT))
        .needs(Gate::any(&[EXT_mesh_shader]).only(Stages::MESH));
    "EmitMeshTasksEXT" => one(VOID, &[UINT, UINT, UINT], with(lower::emit_mesh_tasks, Op::EmitMeshTasksEXT))
        .needs(Gate::any(&[EXT_mesh_shader]).only(Stages::TASK));
    "writePackedPrimitiveIndices4x8NV" => one(VOID, &[UINT, UINT], op(Op::WritePackedPrimitiveIndices4x8NV))
        .needs(Gate::any(&[NV_mesh_shader]).only(Stages::MESH));

    "barrier" => one(VOID, &[], with(barriers::workgroup, Op::ControlBarrier)).needs(Gate::ALWAYS.only(barriers::SYNCHRONISED));
    "memoryBarrier" => memory_barrier::<DEVICE, { barriers::ALL_MEMORY }>(MEMORY),
        one(VOID, &[CONST_INT; 3], with(barriers::scoped, Op::MemoryBarrier)).needs(SCOPES);
    "memoryBarrierBuffer" => memory_barrier::<DEVICE, { Memory::UniformMemory.0 }>(BY_KIND);
    "memoryBarrierImage" => memory_barrier::<DEVICE, { Memory::ImageMemory.0 }>(BY_KIND);
    "memoryBarrierAtomicCounter" => memory_barrier::<DEVICE, { Memory::AtomicCounterMemory.0 }>(BY_KIND.opengl());
    "memoryBarrierShared" => memory_barrier::<DEVICE, { Memory::WorkgroupMemory.0 }>(SHARED);
    "groupMemoryBarrier" => memory_barrier::<WORKGROUP, { barriers::ALL_MEMORY }>(SHARED);
    "controlBarrier" => scoped_barrier(Op::ControlBarrier, SCOPES);
    "controlBarrierArrive" => one(VOID, &[], with(barriers::workgroup, Op::ControlBarrierArriveEXT)).needs(SPLIT),
        scoped_barrier(Op::ControlBarrierArriveEXT, SPLIT);
    "controlBarrierWait" => one(VOID, &[], with(barriers::workgroup, Op::ControlBarrierWaitEXT)).needs(SPLIT),
        scoped_barrier(Op::ControlBarrierWaitEXT, SPLIT);

    "atomicCounter" => counter(&[COUNTER], Op::AtomicLoad, COUNTERS);
    "atomicCounterIncrement" => counter(&[COUNTER], Op::AtomicIIncrement, COUNTERS);
    "atomicCounterDecrement" => counter(&[COUNTER], Op::AtomicIDecrement, COUNTERS);
    "atomicCounterAdd" | "atomicCounterAddARB" => counter_op(Op::AtomicIAdd);
    "atomicCounterSubtract" | "atomicCounterSubtractARB" => counter_op(Op::AtomicISub);
    "atomicCounterMin" | "atomicCounterMinARB" => counter_op(Op::AtomicUMin);
    "atomicCounterMax" | "atomicCounterMaxARB" => counter_op(Op::AtomicUMax);
    "atomicCounterAnd" | "atomicCounterAndARB" => counter_op(Op::AtomicAnd);
    "atomicCounterOr" | "atomicCounterOrARB" => counter_op(Op::AtomicOr);
    "atomicCounterXor" | "atomicCounterXorARB" => counter_op(Op::AtomicXor);
    "atomicCounterExchange" | "atomicCounterExchangeARB" => counter_op(Op::AtomicExchange);
    "atomicCounterCompSwap" | "atomicCounterCompSwapARB" =>
        counter(&[COUNTER, UINT, UINT], Op::AtomicCompareExchange, COUNTER_OPS);

    "clock2x32ARB" => clock::<{ Scope::Subgroup.0 }>(UVEC2, &[ARB_shader_clock]);
    "clockARB" => clock::<{ Scope::Subgroup.0 }>(vec(U64, 1), &[ARB_shader_clock]);
    "clockRealtime2x32EXT" => clock::<DEVICE>(UVEC2, &[EXT_shader_realtime_clock]);
    "clockRealtimeEXT" => clock::<DEVICE>(vec(U64, 1), &[EXT_shader_realtime_clock]);
    "cubeFaceIndexAMD" => one(FLOAT, &[VEC3], extended("SPV_AMD_gcn_shader", 1)).needs(GCN);
    "cubeFaceCoordAMD" => one(VEC2, &[VEC3], extended("SPV_AMD_gcn_shader", 2)).needs(GCN);
    "timeAMD" => one(vec(U64, 1), &[], extended("SPV_AMD_gcn_shader", 3)).needs(GCN);

    "sparseTexelsResidentARB" => one(BOOL, &[INT], op(Op::ImageSparseTexelsResident))
        .needs(Gate::any(&[ARB_sparse_texture2, ARB_sparse_texture_clamp]));
    "textureWeightedQCOM" =>
        processing(&[SAMPLER_2D, VEC2, sampler(Dim::Dim2D, true)], Op::ImageSampleWeightedQCOM, PROCESSING),
        processing(&[SAMPLER_2D, VEC2, sampler(Dim::Dim1D, true)], Op::ImageSampleWeightedQCOM, PROCESSING);
    "textureBoxFilterQCOM" => processing(&[SAMPLER_2D, VEC2, VEC2], Op::ImageBoxFilterQCOM, PROCESSING);
    "textureBlockMatchSADQCOM" => block_match(Op::ImageBlockMatchSADQCOM, PROCESSING);
    "textureBlockMatchSSDQCOM" => block_match(Op::ImageBlockMatchSSDQCOM, PROCESSING);
    "textureBlockMatchWindowSADQCOM" => block_match(Op::ImageBlockMatchWindowSADQCOM, PROCESSING2);
    "textureBlockMatchWindowSSDQCOM" => block_match(Op::ImageBlockMatchWindowSSDQCOM, PROCESSING2);
    "textureBlockMatchGatherSADQCOM" => block_match(Op::ImageBlockMatchGatherSADQCOM, PROCESSING2);
    "textureBlockMatchGatherSSDQCOM" => block_match(Op::ImageBlockMatchGatherSSDQCOM, PROCESSING2);
}
