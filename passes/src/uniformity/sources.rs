//! Where differences between invocations come from, and what evens them out.

use spivot_ir::spirv::{BuiltIn, Class, Decoration, ExecutionModel, StorageClass};
use spivot_ir::{Decorations, Effects, Module, Op, Value};

use super::graph::Spread;

/// Of an input variable, or of a member of one.
pub fn of_input(module: &Module, stage: ExecutionModel, decorations: Decorations) -> Spread {
    use BuiltIn as B;
    let is_control = stage == ExecutionModel::TessellationControl;
    match module.built_in(decorations) {
        Some(B::WorkgroupId | B::NumWorkgroups | B::WorkgroupSize | B::SubgroupSize | B::NumSubgroups)
        | Some(B::DrawIndex | B::BaseVertex | B::BaseInstance | B::ViewIndex | B::DeviceIndex)
        | Some(B::PatchVertices | B::LaunchSizeKHR) => Spread::Group,
        Some(B::PrimitiveId) if is_control => Spread::Group,
        Some(B::SubgroupId) => Spread::Subgroup,
        Some(B::PrimitiveId | B::FrontFacing | B::Layer | B::ViewportIndex | B::InstanceIndex) => Spread::Primitive,
        // Each fragment has its own, though they are declared flat.
        Some(_) => Spread::Invocation,
        None if [Decoration::Flat, Decoration::Patch, Decoration::PerPrimitiveEXT, Decoration::PerVertexKHR]
            .iter()
            .any(|&kind| module.has(decorations, kind)) =>
        {
            Spread::Primitive
        }
        None => Spread::Invocation,
    }
}

/// Of what memory holds at one address. `None` where that is whatever the invocation stored.
pub fn of_memory(space: StorageClass) -> Option<Spread> {
    use StorageClass as S;
    match space {
        S::Function | S::Private | S::Output => None,
        S::UniformConstant | S::Uniform | S::PushConstant | S::StorageBuffer | S::PhysicalStorageBuffer => {
            Some(Spread::Group)
        }
        S::Workgroup | S::TaskPayloadWorkgroupEXT => Some(Spread::Group),
        S::ShaderRecordBufferKHR => Some(Spread::Primitive),
        _ => Some(Spread::Invocation),
    }
}

/// How an instruction's result differs, given its operands.
pub enum Outcome {
    /// As much as they do, but no more than this.
    AtMost(Spread),
    Own,
}

pub fn of_result(module: &Module, inst: Value) -> Outcome {
    const REDUCE: u32 = 0;
    let op = module[inst].op;
    match op {
        Op::GroupNonUniformAll
        | Op::GroupNonUniformAny
        | Op::GroupNonUniformAllEqual
        | Op::GroupNonUniformBallot
        | Op::GroupNonUniformBroadcast
        | Op::GroupNonUniformBroadcastFirst
        | Op::SubgroupAllKHR
        | Op::SubgroupAnyKHR
        | Op::SubgroupAllEqualKHR
        | Op::SubgroupBallotKHR
        | Op::SubgroupFirstInvocationKHR
        | Op::SubgroupReadInvocationKHR => Outcome::AtMost(Spread::Subgroup),
        Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => {
            Outcome::AtMost(Spread::Primitive)
        }
        Op::GroupNonUniformElect | Op::GroupNonUniformInverseBallot | Op::IsHelperInvocationEXT => Outcome::Own,
        Op::AtomicLoad | Op::ExtInst | Op::GlslModf | Op::GlslFrexp => Outcome::AtMost(Spread::Invocation),
        _ => match (op.class(), module.literals(inst).first()) {
            (Class::Subgroup, Some(&REDUCE)) => Outcome::AtMost(Spread::Subgroup),
            (Class::Subgroup, Some(_)) => Outcome::Own,
            (Class::Subgroup | Class::Image, _) => Outcome::AtMost(Spread::Invocation),
            _ if op.effects().contains(Effects::WRITES) => Outcome::Own,
            _ => Outcome::AtMost(Spread::Invocation),
        },
    }
}

/// The operand whose derivative the instruction takes.
pub fn differentiated(module: &Module, inst: Value) -> Option<Value> {
    let op = module[inst].op;
    let position = match op.class() {
        Class::Derivative => 0,
        Class::Image if op == Op::ImageQueryLod || op.info()?.name().contains("ImplicitLod") => 1,
        _ => return None,
    };
    module.args(inst).get(position).copied()
}
