//! Subgroup operations, in their KHR and ARB forms.

use spivot_ir::spirv::{GroupOperation, Scope};
use spivot_ir::{Builder, Op, Place, Result, Scalar, Type, Value};

use super::{Call, Lowering, pure, to_int, with_int_result};
use crate::features::{self as has, Feature};

/// The name after `subgroup`, and whether the first operand is data. All other integers are `uint`.
#[rustfmt::skip]
fn function(op: Op) -> Option<(&'static str, bool, &'static Feature)> {
    let ballot = |name| (name, false, &has::SUBGROUP_BALLOT);
    let arithmetic = |name| (name, true, &has::SUBGROUP_ARITHMETIC);
    Some(match op {
        Op::GroupNonUniformElect => ("Elect", false, &has::SUBGROUPS),
        Op::GroupNonUniformAll => ("All", false, &has::SUBGROUP_VOTE),
        Op::GroupNonUniformAny => ("Any", false, &has::SUBGROUP_VOTE),
        Op::GroupNonUniformAllEqual => ("AllEqual", true, &has::SUBGROUP_VOTE),
        Op::GroupNonUniformBroadcast => ("Broadcast", true, &has::SUBGROUP_BALLOT),
        Op::GroupNonUniformBroadcastFirst => ("BroadcastFirst", true, &has::SUBGROUP_BALLOT),
        Op::GroupNonUniformBallot => ballot("Ballot"),
        Op::GroupNonUniformInverseBallot => ballot("InverseBallot"),
        Op::GroupNonUniformBallotBitExtract => ballot("BallotBitExtract"),
        Op::GroupNonUniformBallotBitCount => ballot("BitCount"),
        Op::GroupNonUniformBallotFindLSB => ballot("BallotFindLSB"),
        Op::GroupNonUniformBallotFindMSB => ballot("BallotFindMSB"),
        Op::GroupNonUniformShuffle => ("Shuffle", true, &has::SUBGROUP_SHUFFLE),
        Op::GroupNonUniformShuffleXor => ("ShuffleXor", true, &has::SUBGROUP_SHUFFLE),
        Op::GroupNonUniformShuffleUp => ("ShuffleUp", true, &has::SUBGROUP_SHIFT),
        Op::GroupNonUniformShuffleDown => ("ShuffleDown", true, &has::SUBGROUP_SHIFT),
        Op::GroupNonUniformRotateKHR => ("Rotate", true, &has::SUBGROUP_ROTATE),
        Op::GroupNonUniformQuadBroadcast => ("QuadBroadcast", true, &has::SUBGROUP_QUADS),
        Op::GroupNonUniformQuadSwap => ("QuadSwap", true, &has::SUBGROUP_QUADS),
        Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => arithmetic("Add"),
        Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => arithmetic("Mul"),
        Op::GroupNonUniformSMin | Op::GroupNonUniformUMin | Op::GroupNonUniformFMin => arithmetic("Min"),
        Op::GroupNonUniformSMax | Op::GroupNonUniformUMax | Op::GroupNonUniformFMax => arithmetic("Max"),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => arithmetic("And"),
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => arithmetic("Or"),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => arithmetic("Xor"),
        _ => return None,
    })
}

/// `None` for a type that the functions do not take.
fn data_feature(builder: &Builder, ty: Type) -> Option<&'static Feature> {
    Some(match builder.types.scalar_of(builder.types.part(ty, 0).unwrap_or(ty))? {
        Scalar::Float { encoding: Some(_), .. } => return None,
        Scalar::Float { bits: 16, .. } => &has::SUBGROUP_FLOAT16,
        Scalar::Int { bits: 8, .. } => &has::SUBGROUP_INT8,
        Scalar::Int { bits: 16, .. } => &has::SUBGROUP_INT16,
        Scalar::Int { bits: 64, .. } => &has::SUBGROUP_INT64,
        _ => &has::ALWAYS,
    })
}

/// Casts have seen to this, except for a vector whose length is specialised.
fn is_signed_as_needed(builder: &Builder, op: Op, ty: Type) -> bool {
    let is_signed = builder.types.scalar_of(builder.types.part(ty, 0).unwrap_or(ty)).is_some_and(Scalar::is_signed);
    match op {
        Op::GroupNonUniformSMin | Op::GroupNonUniformSMax => is_signed,
        Op::GroupNonUniformUMin | Op::GroupNonUniformUMax => !is_signed,
        _ => true,
    }
}

impl Lowering<'_> {
    pub(super) fn subgroup(&mut self, builder: &mut Builder, inst: Value) -> Result<Value> {
        let (op, ty, args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
        let Some((stem, has_data, mut feature)) = function(op) else { return self.older_subgroup(builder, inst) };
        let data = if has_data { data_feature(builder, builder[args[1]].ty) } else { Some(&has::ALWAYS) };
        let data = data.filter(|_| !has_data || is_signed_as_needed(builder, op, builder[args[1]].ty));
        let Some(data) = data.filter(|_| builder.constant_u32(args[0]) == Some(Scope::Subgroup.0)) else {
            return self.intrinsic(builder, inst);
        };
        let (mut operands, mut suffix) = (&args[1..], "");
        let prefix = match builder.literals(inst).first().map(|&operation| GroupOperation(operation)) {
            None if op == Op::GroupNonUniformRotateKHR && args.len() == 4 => "Clustered",
            None if op == Op::GroupNonUniformQuadSwap => {
                let direction = builder
                    .constant_u32(args[2])
                    .and_then(|it| ["Horizontal", "Vertical", "Diagonal"].get(it as usize));
                let Some(direction) = direction else { return self.intrinsic(builder, inst) };
                (operands, suffix) = (&args[1..2], *direction);
                ""
            }
            None | Some(GroupOperation::Reduce) => "",
            Some(GroupOperation::InclusiveScan) => "Inclusive",
            Some(GroupOperation::ExclusiveScan) => "Exclusive",
            Some(GroupOperation::ClusteredReduce)
                if args.get(2).is_some_and(|&size| builder[size].place == Place::Constant) =>
            {
                feature = &has::SUBGROUP_CLUSTERS;
                "Clustered"
            }
            Some(operation) => {
                (feature, suffix) = (&has::SUBGROUP_PARTITIONS, "NV");
                match operation {
                    GroupOperation::PartitionedReduceEXT => "Partitioned",
                    GroupOperation::PartitionedInclusiveScanEXT => "PartitionedInclusive",
                    GroupOperation::PartitionedExclusiveScanEXT => "PartitionedExclusive",
                    _ => return self.intrinsic(builder, inst),
                }
            }
        };
        self.require(feature)?;
        self.require(data)?;
        let mut call = Call::default();
        for (position, &operand) in operands.iter().enumerate() {
            call.value(if has_data && position == 0 { operand } else { to_int(builder, operand, false) });
        }
        let family = if op == Op::GroupNonUniformBallotBitCount { "subgroupBallot" } else { "subgroup" };
        let name = [family, prefix, stem, suffix].concat();
        let emit = |builder: &mut Builder, ty| call.emit(builder, &name, op.effects(), ty);
        Ok(if has_data { emit(builder, ty) } else { with_int_result(builder, ty, false, emit) })
    }

    fn older_subgroup(&mut self, builder: &mut Builder, inst: Value) -> Result<Value> {
        let (op, ty, mut args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
        let is_word =
            builder.types.scalar_of(ty).is_some_and(|scalar| scalar.bits() == 32) && builder.types.width(ty) <= 4;
        let (template, feature) = match op {
            Op::SubgroupBallotKHR => {
                self.require(&has::BALLOT_ARB)?;
                self.require(&has::INT64)?;
                let halves = builder.types.vector(Type::U32, 2);
                let halves = builder.native("unpackUint2x32(ballotARB($0))", op.effects(), halves, &args);
                return Ok(pure(builder, "$T($0, 0, 0)", ty, &[halves]));
            }
            Op::SubgroupFirstInvocationKHR if is_word => ("readFirstInvocationARB($0)", &has::BALLOT_ARB),
            Op::SubgroupReadInvocationKHR if is_word => {
                args[1] = to_int(builder, args[1], false);
                ("readInvocationARB($*)", &has::BALLOT_ARB)
            }
            Op::SubgroupAllEqualKHR if builder[args[0]].ty == Type::BOOL => {
                ("allInvocationsEqualARB($0)", &has::VOTE_ARB)
            }
            Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => {
                self.require(&has::SUBGROUP_VOTE)?;
                (
                    if op == Op::GroupNonUniformQuadAllKHR { "subgroupQuadAll($0)" } else { "subgroupQuadAny($0)" },
                    &has::QUAD_CONTROL,
                )
            }
            Op::GroupNonUniformPartitionEXT if let Some(data) = data_feature(builder, builder[args[0]].ty) => {
                self.require(data)?;
                ("subgroupPartitionNV($0)", &has::SUBGROUP_PARTITIONS)
            }
            _ => return self.intrinsic(builder, inst),
        };
        self.require(feature)?;
        Ok(builder.native(template, op.effects(), ty, &args))
    }
}
