//! Operations across invocations: subgroup operations, barriers, and the emission of primitives.

use super::rules::Rule::{Is, Void};
use super::rules::*;
use crate::spirv::GroupOperation;
use crate::{Op, Result};

const SEMANTICS: Rule = INT32;
const BALLOT: Rule = Is(INTS.bits(32).width(4));
const DATA: Rule = Is(SCALARS);

#[rustfmt::skip]
pub fn check(inst: &Inst) -> Result<()> {
    let (result, operands): (Rule, &[Rule]) = match inst.op {
        Op::ControlBarrier | Op::ControlBarrierArriveEXT | Op::ControlBarrierWaitEXT => {
            (Void, &[SCOPE, SCOPE, SEMANTICS])
        }
        Op::MemoryBarrier => (Void, &[SCOPE, SEMANTICS]),
        Op::EmitStreamVertex | Op::EndStreamPrimitive => (Void, &[INT]),
        Op::SetMeshOutputsEXT | Op::EmitMeshTasksEXT => (Void, &[INT32; 3]),
        Op::IsHelperInvocationEXT => (BOOL, &[]),
        Op::ReadClockKHR => (Is(INTS), &[SCOPE]),

        Op::GroupNonUniformElect | Op::GroupNonUniformAll | Op::GroupNonUniformAny | Op::GroupAll | Op::GroupAny => {
            (BOOL, &[SCOPE, BOOL])
        }
        Op::GroupNonUniformAllEqual => (BOOL, &[SCOPE, DATA]),
        Op::GroupNonUniformBroadcast | Op::GroupNonUniformBroadcastFirst | Op::GroupNonUniformShuffle
        | Op::GroupNonUniformShuffleXor | Op::GroupNonUniformShuffleUp | Op::GroupNonUniformShuffleDown
        | Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap | Op::GroupNonUniformRotateKHR => {
            (DATA, &[SCOPE, SAME, INT, INT])
        }
        Op::GroupNonUniformBallot => (BALLOT, &[SCOPE, BOOL]),
        Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract => (BOOL, &[SCOPE, BALLOT, INT]),
        Op::GroupNonUniformBallotBitCount | Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => {
            (INT, &[SCOPE, BALLOT])
        }
        Op::GroupNonUniformFAdd | Op::GroupNonUniformFMul | Op::GroupNonUniformFMin | Op::GroupNonUniformFMax
        | Op::GroupFAddNonUniformAMD | Op::GroupFMinNonUniformAMD | Op::GroupFMaxNonUniformAMD => {
            return check_reduction(inst, FLOATS);
        }
        Op::GroupNonUniformLogicalAnd | Op::GroupNonUniformLogicalOr | Op::GroupNonUniformLogicalXor => {
            return check_reduction(inst, BOOLS);
        }
        op if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformBitwiseXor).contains(&op)
            || (Op::GroupIAddNonUniformAMD..=Op::GroupSMaxNonUniformAMD).contains(&op) => {
            return check_reduction(inst, INTS);
        }

        Op::SubgroupAllKHR | Op::SubgroupAnyKHR | Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => {
            (BOOL, &[BOOL])
        }
        Op::SubgroupAllEqualKHR => (BOOL, &[DATA]),
        Op::SubgroupBallotKHR => (BALLOT, &[BOOL]),
        Op::SubgroupFirstInvocationKHR | Op::SubgroupReadInvocationKHR => (DATA, &[SAME, INT]),
        Op::GroupNonUniformPartitionEXT => (BALLOT, &[DATA]),
        _ => return Ok(()),
    };
    inst.signature(result, operands)
}

fn check_reduction(inst: &Inst, shape: Shape) -> Result<()> {
    inst.signature(Is(shape), &[SCOPE, SAME])?;
    let (subject, rule) = match GroupOperation(inst.literals[0]) {
        GroupOperation::Reduce | GroupOperation::InclusiveScan | GroupOperation::ExclusiveScan => {
            return inst.expect_rest(2, INT);
        }
        GroupOperation::ClusteredReduce => ("the cluster size", INT),
        _ => ("the partition", BALLOT),
    };
    inst.expect_of(&subject, inst.type_of(THIRD), rule)
}

#[cfg(test)]
mod tests {
    use crate::validate::testing::check;

    #[test]
    fn signatures() {
        check("MemoryBarrier `2u32~9u32`, 0u32", "is 9, which is not a scope");
        check("ControlBarrier 2u32, 2u32, `%u~%long`", "a 32-bit integer is needed");
        check("%r: vec4<u32> = GroupNonUniformBallot 3u32, `%b~%u`", "a boolean is needed");
        check("%r: f32 = GroupNonUniformShuffle 3u32, `%f~%u`, %u", "the second operand");
        check("%r: u32 = GroupNonUniformBallotBitCount 3u32, Reduce, `%u4~%u`", "a vector of 4 32-bit integers");
        check("%r: f32 = `GroupNonUniformFMin~GroupNonUniformSMin` 3u32, Reduce, %f", "an integer or a vector");
        check("%r: u32 = GroupNonUniformIAdd 3u32, ClusteredReduce, %u`, 4u32~`", "the cluster size");
    }
}
