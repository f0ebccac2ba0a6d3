//! What holds even for the operations and types of extensions, most of which have no rules of their own.

use super::rules::{ANY, Inst, RESULT, Slot, value_type};
use crate::spirv::{Class, OpInfo};
use crate::{Contents, Op, Result, Type, TypeData, invalid};

/// The operations that need a capability and may give a logical pointer.
#[rustfmt::skip]
const POINTER_SOURCES: [Op; 15] = [
    Op::PtrAccessChain, Op::InBoundsPtrAccessChain, Op::CopyLogical, Op::CompositeConstructReplicateEXT, Op::ExpectKHR,
    Op::UntypedVariableKHR, Op::UntypedAccessChainKHR, Op::UntypedInBoundsAccessChainKHR, Op::UntypedPtrAccessChainKHR,
    Op::UntypedInBoundsPtrAccessChainKHR, Op::UntypedImageTexelPointerEXT, Op::BufferPointerEXT, Op::RawAccessChainNV,
    Op::AllocateNodePayloadsAMDX, Op::ConstantCompositeReplicateEXT,
];

/// The operations that need a capability and may give a handle.
#[rustfmt::skip]
const HANDLE_SOURCES: [Op; 11] = [
    Op::ConvertUToImageNV, Op::ConvertUToSamplerNV, Op::ConvertUToSampledImageNV, Op::ConvertHandleToImageINTEL,
    Op::ConvertHandleToSamplerINTEL, Op::ConvertHandleToSampledImageINTEL, Op::CopyLogical, Op::ExpectKHR, Op::ExtInst,
    Op::CompositeConstructReplicateEXT, Op::ConstantCompositeReplicateEXT,
];

/// Their first operand is a type.
#[rustfmt::skip]
const TYPE_TAKERS: [Op; 12] = [
    Op::UntypedVariableKHR, Op::UntypedAccessChainKHR, Op::UntypedInBoundsAccessChainKHR, Op::UntypedPtrAccessChainKHR,
    Op::UntypedInBoundsPtrAccessChainKHR, Op::UntypedArrayLengthKHR, Op::UntypedImageTexelPointerEXT, Op::AbortKHR,
    Op::CooperativeMatrixLengthKHR, Op::CooperativeMatrixLengthNV, Op::NodePayloadArrayLengthAMDX, Op::ConstantSizeOfEXT,
];

const CALLERS: [Op; 3] =
    [Op::CooperativeMatrixReduceEXT, Op::CooperativeMatrixPerElementOpEXT, Op::CooperativeMatrixLoadTensorNV];

/// Passes follow every pointer and handle to its variable and every function to its calls, so no other operation may hide one.
#[inline]
pub fn check(inst: &Inst, info: &OpInfo) -> Result<()> {
    // A load has a message of its own.
    if inst.types().contains(inst.ty, Contents::RUNTIME_ARRAY) && inst.op.is_core() && inst.op != Op::Load {
        return Err(invalid!(inst.span, "a runtime array cannot be a result"));
    }
    let is_basic = inst.op <= Op::PtrDiff && inst.op != Op::ExtInst && info.needs().capabilities.is_empty();
    if is_basic || !inst.op.is_core() {
        return Ok(());
    }
    if inst.types().contains(inst.ty, Contents::LOGICAL_POINTER) && !POINTER_SOURCES.contains(&inst.op) {
        return Err(invalid!(inst.span, "{} cannot give a pointer", inst.op));
    }
    if inst.types().contains(inst.ty, Contents::HANDLE) && !HANDLE_SOURCES.contains(&inst.op) {
        return Err(invalid!(inst.span, "{} cannot give an image or a sampler", inst.op));
    }
    for (index, &arg) in inst.args.iter().enumerate() {
        let may_be_no_value = match inst.module[arg].op {
            Op::FunctionRef => CALLERS.contains(&inst.op),
            Op::TypeRef if index == 0 && TYPE_TAKERS.contains(&inst.op) => true,
            _ => inst.op == Op::ExtInst,
        };
        if !may_be_no_value {
            inst.expect(Slot::Arg(index), ANY)?;
        }
    }
    if inst.op == Op::UntypedVariableKHR && inst.pointer(RESULT)?.space.0 != inst.literals[0] {
        return Err(invalid!(inst.span, "the variable and its type have different storage classes"));
    }
    Ok(())
}

/// Extensions overload arithmetic and composites for their own types, such as cooperative matrices.
#[cold]
pub fn is_overloaded(inst: &Inst) -> bool {
    let can_be = match inst.op.class() {
        Class::Constant => inst.op.info().is_some_and(|info| info.name().contains("Composite")),
        // Their rules do for any composite.
        Class::Composite => !matches!(inst.op, Op::CompositeExtract | Op::CompositeInsert | Op::CopyObject),
        class => class != Class::Image,
    };
    let by_reference = match inst.op {
        Op::GlslInterpolateAtCentroid | Op::GlslInterpolateAtSample | Op::GlslInterpolateAtOffset => Some(0),
        Op::GlslModf | Op::GlslFrexp => Some(1),
        _ => None,
    };
    let (module, types) = (inst.module, inst.types());
    let operands = inst.args.iter().enumerate();
    let operands =
        operands.map(|(at, &arg)| if Some(at) == by_reference { module.pointee(arg) } else { value_type(module, arg) });
    let is_extended = |ty: Type| matches!(types[ty], TypeData::Other { element, .. } if matches!(types[element], TypeData::Scalar(_)));
    let addresses = if inst.op.is_on_numbers() { Contents::PHYSICAL_POINTER } else { Contents::empty() };
    let is_data =
        |ty: Type| ty != Type::VOID && !types.contains(ty, addresses | Contents::LOGICAL_POINTER | Contents::HANDLE);
    let is_fit = |ty: Type| match inst.op {
        Op::VectorShuffle => is_extended(ty) || matches!(types[ty], TypeData::Vector { .. }),
        op if matches!(op.class(), Class::Composite | Class::Constant) => is_data(ty),
        Op::IAddCarry
        | Op::ISubBorrow
        | Op::UMulExtended
        | Op::SMulExtended
        | Op::GlslModfStruct
        | Op::GlslFrexpStruct
            if ty == inst.ty =>
        {
            is_data(ty) && types.members(ty).len() == 2
        }
        _ => is_data(ty) && !types.is_aggregate(ty),
    };
    let mut all = operands.chain([inst.ty]);
    can_be && all.clone().all(is_fit) && all.any(is_extended)
}
