use crate::shader::{COMPUTE, FRAGMENT, Shader};

const fn with(extensions: &'static str) -> Shader {
    Shader { extensions, ..COMPUTE }
}

#[test]
fn basic_and_vote() {
    with("KHR_shader_subgroup_vote").check(
        "subgroupElect() => Elect(3)
        subgroupBarrier() => ControlBarrier(3, 3, 3400)
        subgroupMemoryBarrier() => MemoryBarrier(3, 3400)
        subgroupMemoryBarrierBuffer() => MemoryBarrier(3, 72)
        subgroupMemoryBarrierShared() => MemoryBarrier(3, 264)
        subgroupMemoryBarrierImage() => MemoryBarrier(3, 2056)
        subgroupAll(b) => All(3, b)
        subgroupAny(b) => Any(3, b)
        subgroupAllEqual(f2) => AllEqual(3, f2)
        subgroupBallot(b) => error: needs the extension GL_KHR_shader_subgroup_ballot",
    );
    Shader { extensions: "KHR_shader_subgroup_basic", ..FRAGMENT }.check(
        "subgroupMemoryBarrierShared() => error: is not available in fragment shaders
        gl_SubgroupID => error: is not available in fragment shaders",
    );
    Shader { target: "vulkan1.0", ..with("KHR_shader_subgroup_basic") }
        .check("subgroupElect() => error: needs SPIR-V 1.3");
}

#[test]
fn ballots() {
    let shader = with("KHR_shader_subgroup_ballot");
    shader.check(
        "subgroupBallot(b) => Ballot(3, b)
        subgroupInverseBallot(u4) => InverseBallot(3, u4)
        subgroupBallotBitExtract(u4, 2) => BallotBitExtract(3, u4, 2)
        subgroupBallotBitCount(u4) => BallotBitCount(3, Reduce, u4)
        subgroupBallotInclusiveBitCount(u4) => BallotBitCount(3, InclusiveScan, u4)
        subgroupBallotExclusiveBitCount(u4) => BallotBitCount(3, ExclusiveScan, u4)
        subgroupBallotFindLSB(gl_SubgroupGeMask) => BallotFindLSB(3, gl_SubgroupGeMask)
        subgroupBallotFindMSB(u4) => BallotFindMSB(3, u4)
        subgroupBroadcastFirst(b2) => BroadcastFirst(3, b2)
        subgroupBroadcast(f3, u) => Broadcast(3, f3, u)",
    );
    Shader { target: "vulkan1.1", ..shader }.check("subgroupBroadcast(f, u) => error: must be a constant expression");
}

#[test]
fn reductions_go_by_type() {
    let shader = with("KHR_shader_subgroup_arithmetic KHR_shader_subgroup_clustered NV_shader_subgroup_partitioned");
    shader.check(
        "subgroupAdd(1) => IAdd(3, Reduce, 1)
        subgroupInclusiveMul(f2) => FMul(3, InclusiveScan, f2)
        subgroupExclusiveMin(i) => SMin(3, ExclusiveScan, i)
        subgroupMax(u) => UMax(3, Reduce, u)
        subgroupAnd(b) => LogicalAnd(3, Reduce, b)
        subgroupXor(u2) => BitwiseXor(3, Reduce, u2)
        subgroupOr(f) => error: no overload of `subgroupOr`
        subgroupAdd(b) => error: no overload of `subgroupAdd`
        subgroupClusteredAdd(f, 4) => FAdd(3, ClusteredReduce, f, 4)
        subgroupClusteredAdd(f, 6) => error: must be a power of 2
        subgroupClusteredAdd(f, 0) => error: must be a power of 2
        subgroupClusteredAdd(f, u) => error: must be a constant expression
        subgroupPartitionedInclusiveMaxNV(f, u4) => FMax(3, PartitionedInclusiveScanEXT, f, u4)",
    );
    shader.check_declared("subgroupClusteredOr(u, 2) => OpCapability GroupNonUniformClustered");
}

#[test]
fn shuffles_rotations_and_quads() {
    with("KHR_shader_subgroup_shuffle KHR_shader_subgroup_shuffle_relative KHR_shader_subgroup_rotate KHR_shader_subgroup_quad").check(
        "subgroupShuffle(f, u) => Shuffle(3, f, u)
        subgroupShuffleXor(i, 1) => ShuffleXor(3, i, 1)
        subgroupShuffleUp(b, u) => ShuffleUp(3, b, u)
        subgroupShuffleDown(f4, u) => ShuffleDown(3, f4, u)
        subgroupRotate(f, u) => RotateKHR(3, f, u)
        subgroupClusteredRotate(f, u, 8) => RotateKHR(3, f, u, 8)
        subgroupQuadBroadcast(f, 2) => QuadBroadcast(3, f, 2)
        subgroupQuadSwapHorizontal(f) => QuadSwap(3, f, 0)
        subgroupQuadSwapVertical(f) => QuadSwap(3, f, 1)
        subgroupQuadSwapDiagonal(f) => QuadSwap(3, f, 2)",
    );
}

#[test]
fn other_widths_need_their_extension() {
    with("KHR_shader_subgroup_arithmetic EXT_shader_explicit_arithmetic_types EXT_shader_subgroup_extended_types_int8").check(
        "int8_t c; subgroupMin(c) => SMin(3, Reduce, c)
        subgroupAdd(1.0hf) => error: `subgroupAdd(float16_t)` needs the extension GL_EXT_shader_subgroup_extended_types_float16",
    );
}

#[test]
fn arb_masks_are_64_bits_of_a_vector() {
    let shader = with("ARB_shader_ballot ARB_gpu_shader_int64");
    shader.check(
        "uint64_t m = gl_SubGroupLtMaskARB => Store(m, Bitcast(VectorShuffle(gl_SubGroupLtMaskARB, gl_SubGroupLtMaskARB, 0, 1)))
        ballotARB(b) => Bitcast(VectorShuffle(SubgroupBallotKHR(b), SubgroupBallotKHR(b), 0, 1))
        readInvocationARB(f, u) => SubgroupReadInvocationKHR(f, u)",
    );
    Shader { target: "vulkan1.0", ..shader }.check_declared(
        "uint64_t m = gl_SubGroupEqMaskARB => OpTypePointer Input %v4uint
        uint64_t m = gl_SubGroupEqMaskARB => OpCapability SubgroupBallotKHR",
    );
}

#[test]
fn amd_reduces_a_vector_by_components() {
    let first = "GroupUMinNonUniformAMD(3, ExclusiveScan, CompositeExtract(u2, 0))";
    let both = format!("CompositeConstruct({first}, {})", first.replace("0)", "1)"));
    with("AMD_shader_ballot").check(&format!("minInvocationsExclusiveScanNonUniformAMD(u2) => {both}"));
    with("AMD_shader_ballot").check_declared("addInvocationsAMD(u) => OpExtension \"SPV_AMD_shader_ballot\"");
}
