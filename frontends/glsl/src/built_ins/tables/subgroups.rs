//! Subgroup functions: Khronos's, and the older ones of ARB, AMD and NVIDIA.

use spivot_ir::spirv::{GroupOperation, MemorySemantics as Memory, Scope};

use super::stages::memory_barrier;
use super::words::*;
use crate::built_ins::{barriers, subgroups};

const BASIC: Gate = Gate::any(&[KHR_shader_subgroup_basic]);
const VOTE: Gate = Gate::any(&[KHR_shader_subgroup_vote]);
const BALLOT: Gate = Gate::any(&[KHR_shader_subgroup_ballot]);
const SHUFFLE: Gate = Gate::any(&[KHR_shader_subgroup_shuffle]);
const RELATIVE: Gate = Gate::any(&[KHR_shader_subgroup_shuffle_relative]);
const ROTATE: Gate = Gate::any(&[KHR_shader_subgroup_rotate]);
const QUAD: Gate = Gate::any(&[KHR_shader_subgroup_quad]);
const QUAD_CONTROL: Gate = Gate::any(&[EXT_shader_quad_control, KHR_shader_subgroup_quad]);
const PARTITIONED: Gate = Gate::any(&[NV_shader_subgroup_partitioned]);
const ARB_VOTE: Gate = Gate::any(&[ARB_shader_group_vote]);
const ARB_BALLOT: Gate = Gate::any(&[ARB_shader_ballot]);
const AMD: Gate = Gate::any(&[AMD_shader_ballot]);

const SUBGROUP: u32 = Scope::Subgroup.0;
const WORDS: Basics = Basics::of(&[I32, U32, F32]);
const CLUSTER_SIZE: Param = UINT.by(Constant);

const fn scoped(code: Op) -> Lowering {
    Lowering::Subgroup(ByKind::all(code), None)
}

/// A function that gives some invocation's value.
const fn moving(params: &'static [Param], lowering: Lowering, gate: Gate) -> Function {
    over(ANY, T, params, lowering).needs(gate).precision_of_first(1)
}

const fn on_ballot(result: Param, params: &'static [Param], code: Op) -> Function {
    one(result, params, scoped(code)).needs(BALLOT).precision(High)
}

const fn count_bits(operation: GroupOperation) -> Function {
    let lowering = Lowering::Subgroup(ByKind::all(Op::GroupNonUniformBallotBitCount), Some(operation));
    one(UINT, &[UVEC4], lowering).needs(BALLOT).precision(High)
}

const fn quad_swap<const DIRECTION: u32>() -> Function {
    moving(&[T], with(subgroups::quad_swap::<DIRECTION>, Op::GroupNonUniformQuadSwap), QUAD)
}

const fn vote(code: Op, gate: Gate) -> Function {
    one(BOOL, &[BOOL], op(code)).needs(gate)
}

const fn amd(params: &'static [Param], number: u32) -> Function {
    over(WORDS, T, params, extended("SPV_AMD_shader_ballot", number)).needs(AMD)
}

functions! {
    "subgroupBarrier" =>
        one(VOID, &[], with(barriers::fixed::<SUBGROUP, { barriers::ALL_MEMORY }>, Op::ControlBarrier)).needs(BASIC);
    "subgroupMemoryBarrier" => memory_barrier::<SUBGROUP, { barriers::ALL_MEMORY }>(BASIC);
    "subgroupMemoryBarrierBuffer" => memory_barrier::<SUBGROUP, { Memory::UniformMemory.0 }>(BASIC);
    "subgroupMemoryBarrierImage" => memory_barrier::<SUBGROUP, { Memory::ImageMemory.0 }>(BASIC);
    "subgroupMemoryBarrierShared" =>
        memory_barrier::<SUBGROUP, { Memory::WorkgroupMemory.0 }>(BASIC.only(Stages::WORKGROUP));
    "subgroupElect" => one(BOOL, &[], scoped(Op::GroupNonUniformElect)).needs(BASIC);

    "subgroupAll" => one(BOOL, &[BOOL], scoped(Op::GroupNonUniformAll)).needs(VOTE);
    "subgroupAny" => one(BOOL, &[BOOL], scoped(Op::GroupNonUniformAny)).needs(VOTE);
    "subgroupAllEqual" => over(ANY, BOOL, &[T], scoped(Op::GroupNonUniformAllEqual)).needs(VOTE);
    "subgroupQuadAll" => vote(Op::GroupNonUniformQuadAllKHR, QUAD_CONTROL);
    "subgroupQuadAny" => vote(Op::GroupNonUniformQuadAnyKHR, QUAD_CONTROL);

    "subgroupBroadcast" => moving(&[T, UINT], with(subgroups::broadcast, Op::GroupNonUniformBroadcast), BALLOT);
    "subgroupBroadcastFirst" => moving(&[T], scoped(Op::GroupNonUniformBroadcastFirst), BALLOT);
    "subgroupBallot" => on_ballot(UVEC4, &[BOOL], Op::GroupNonUniformBallot);
    "subgroupInverseBallot" => on_ballot(BOOL, &[UVEC4], Op::GroupNonUniformInverseBallot);
    "subgroupBallotBitExtract" => on_ballot(BOOL, &[UVEC4, UINT], Op::GroupNonUniformBallotBitExtract);
    "subgroupBallotBitCount" => count_bits(GroupOperation::Reduce);
    "subgroupBallotInclusiveBitCount" => count_bits(GroupOperation::InclusiveScan);
    "subgroupBallotExclusiveBitCount" => count_bits(GroupOperation::ExclusiveScan);
    "subgroupBallotFindLSB" => on_ballot(UINT, &[UVEC4], Op::GroupNonUniformBallotFindLSB);
    "subgroupBallotFindMSB" => on_ballot(UINT, &[UVEC4], Op::GroupNonUniformBallotFindMSB);

    "subgroupShuffle" => moving(&[T, UINT], scoped(Op::GroupNonUniformShuffle), SHUFFLE);
    "subgroupShuffleXor" => moving(&[T, UINT], scoped(Op::GroupNonUniformShuffleXor), SHUFFLE);
    "subgroupShuffleUp" => moving(&[T, UINT], scoped(Op::GroupNonUniformShuffleUp), RELATIVE);
    "subgroupShuffleDown" => moving(&[T, UINT], scoped(Op::GroupNonUniformShuffleDown), RELATIVE);
    "subgroupRotate" => moving(&[T, UINT], scoped(Op::GroupNonUniformRotateKHR), ROTATE);
    "subgroupClusteredRotate" => moving(&[T, UINT, CLUSTER_SIZE], scoped(Op::GroupNonUniformRotateKHR), ROTATE);

    "subgroupQuadBroadcast" => moving(&[T, UINT], with(subgroups::broadcast, Op::GroupNonUniformQuadBroadcast), QUAD);
    "subgroupQuadSwapHorizontal" => quad_swap::<0>();
    "subgroupQuadSwapVertical" => quad_swap::<1>();
    "subgroupQuadSwapDiagonal" => quad_swap::<2>();
    "subgroupPartitionNV" => over(ANY, UVEC4, &[T], with(subgroups::unscoped, Op::GroupNonUniformPartitionEXT))
        .needs(PARTITIONED).precision(High);

    "anyInvocation" => vote(Op::SubgroupAnyKHR, Gate::since(460, NEVER));
    "allInvocations" => vote(Op::SubgroupAllKHR, Gate::since(460, NEVER));
    "allInvocationsEqual" => vote(Op::SubgroupAllEqualKHR, Gate::since(460, NEVER));
    "anyInvocationARB" => vote(Op::SubgroupAnyKHR, ARB_VOTE);
    "allInvocationsARB" => vote(Op::SubgroupAllKHR, ARB_VOTE);
    "allInvocationsEqualARB" => vote(Op::SubgroupAllEqualKHR, ARB_VOTE);
    "anyThreadNV" => vote(Op::SubgroupAnyKHR, Gate::any(&[NV_gpu_shader5]));
    "allThreadsNV" => vote(Op::SubgroupAllKHR, Gate::any(&[NV_gpu_shader5]));
    "allThreadsEqualNV" => vote(Op::SubgroupAllEqualKHR, Gate::any(&[NV_gpu_shader5]));
    "ballotARB" => one(vec(U64, 1), &[BOOL], with(subgroups::wide_ballot, Op::SubgroupBallotKHR)).needs(ARB_BALLOT);
    "readInvocationARB" => over(WORDS, T, &[T, UINT], with(subgroups::by_components, Op::SubgroupReadInvocationKHR))
        .needs(ARB_BALLOT).precision_of_first(1);
    "readFirstInvocationARB" => over(WORDS, T, &[T], with(subgroups::by_components, Op::SubgroupFirstInvocationKHR))
        .needs(ARB_BALLOT);

    "swizzleInvocationsAMD" => amd(&[T, UVEC4.by(Constant)], 1);
    "swizzleInvocationsMaskedAMD" => amd(&[T, vec(U32, 3).by(Constant)], 2);
    "writeInvocationAMD" => amd(&[T, T, UINT], 3);
    "mbcntAMD" => one(UINT, &[vec(U64, 1)], extended("SPV_AMD_shader_ballot", 4)).needs(AMD).precision(High);
}

const fn bitwise(integer: Op, boolean: Op) -> ByKind<Op> {
    ByKind { boolean, ..ByKind::all(integer) }
}

#[rustfmt::skip]
const OPERATORS: [(&str, Basics, ByKind<Op>); 7] = [
    ("Add", NUMBERS, ByKind::numbers(Op::GroupNonUniformFAdd, Op::GroupNonUniformIAdd, Op::GroupNonUniformIAdd)),
    ("Mul", NUMBERS, ByKind::numbers(Op::GroupNonUniformFMul, Op::GroupNonUniformIMul, Op::GroupNonUniformIMul)),
    ("Min", NUMBERS, ByKind::numbers(Op::GroupNonUniformFMin, Op::GroupNonUniformSMin, Op::GroupNonUniformUMin)),
    ("Max", NUMBERS, ByKind::numbers(Op::GroupNonUniformFMax, Op::GroupNonUniformSMax, Op::GroupNonUniformUMax)),
    ("And", INTEGERS.and(BOOLS), bitwise(Op::GroupNonUniformBitwiseAnd, Op::GroupNonUniformLogicalAnd)),
    ("Or", INTEGERS.and(BOOLS), bitwise(Op::GroupNonUniformBitwiseOr, Op::GroupNonUniformLogicalOr)),
    ("Xor", INTEGERS.and(BOOLS), bitwise(Op::GroupNonUniformBitwiseXor, Op::GroupNonUniformLogicalXor)),
];

const ARITHMETIC: Gate = Gate::any(&[KHR_shader_subgroup_arithmetic]);

/// What comes before and after the operator in a name, and what that makes of the function.
const SCANS: [(&str, &str, GroupOperation, &[Param], Gate); 7] = [
    ("", "", GroupOperation::Reduce, &[T], ARITHMETIC),
    ("Inclusive", "", GroupOperation::InclusiveScan, &[T], ARITHMETIC),
    ("Exclusive", "", GroupOperation::ExclusiveScan, &[T], ARITHMETIC),
    ("Clustered", "", GroupOperation::ClusteredReduce, &[T, CLUSTER_SIZE], Gate::any(&[KHR_shader_subgroup_clustered])),
    ("Partitioned", "NV", GroupOperation::PartitionedReduceEXT, &[T, UVEC4], PARTITIONED),
    ("PartitionedInclusive", "NV", GroupOperation::PartitionedInclusiveScanEXT, &[T, UVEC4], PARTITIONED),
    ("PartitionedExclusive", "NV", GroupOperation::PartitionedExclusiveScanEXT, &[T, UVEC4], PARTITIONED),
];

/// The reductions and scans, whose names are put together from an operator and a kind of scan.
pub fn reduction_named(name: &str) -> Option<Function> {
    let Some(name) = name.strip_prefix("subgroup") else { return amd_reduction_named(name) };
    SCANS.iter().find_map(|&(prefix, suffix, operation, params, gate)| {
        let operator = name.strip_prefix(prefix)?.strip_suffix(suffix)?;
        let &(_, family, codes) = OPERATORS.iter().find(|each| each.0 == operator)?;
        Some(over(family, T, params, Lowering::Subgroup(codes, Some(operation))).needs(gate).precision_of_first(1))
    })
}

/// `minInvocationsInclusiveScanNonUniformAMD` and its like.
fn amd_reduction_named(name: &str) -> Option<Function> {
    let (operator, rest) = name.strip_suffix("AMD")?.split_once("Invocations")?;
    let scan = rest.strip_suffix("NonUniform");
    let [float, signed, unsigned] = match (operator, scan.is_some()) {
        ("add", false) => [Op::GroupFAdd, Op::GroupIAdd, Op::GroupIAdd],
        ("min", false) => [Op::GroupFMin, Op::GroupSMin, Op::GroupUMin],
        ("max", false) => [Op::GroupFMax, Op::GroupSMax, Op::GroupUMax],
        ("add", true) => [Op::GroupFAddNonUniformAMD, Op::GroupIAddNonUniformAMD, Op::GroupIAddNonUniformAMD],
        ("min", true) => [Op::GroupFMinNonUniformAMD, Op::GroupSMinNonUniformAMD, Op::GroupUMinNonUniformAMD],
        ("max", true) => [Op::GroupFMaxNonUniformAMD, Op::GroupSMaxNonUniformAMD, Op::GroupUMaxNonUniformAMD],
        _ => return None,
    };
    let operation = match scan.unwrap_or(rest) {
        "" => GroupOperation::Reduce,
        "InclusiveScan" => GroupOperation::InclusiveScan,
        "ExclusiveScan" => GroupOperation::ExclusiveScan,
        _ => return None,
    };
    let lowering = Lowering::Subgroup(ByKind::numbers(float, signed, unsigned), Some(operation));
    Some(over(NUMBERS, T, &[T], lowering).needs(AMD))
}
