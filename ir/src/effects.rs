//! What an instruction does besides computing its result.

use crate::spirv::{Class, MemoryAccess};
use crate::{Module, Op, OpSet, Value};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Effects: u32 {
        /// The result depends on memory that can change.
        const READS = 1;
        /// It changes memory or other state, or orders accesses to it, so it must stay even if unused.
        const WRITES = 1 << 1;
        /// The result depends on which other invocations execute it too.
        const CONVERGENT = 1 << 2;
    }
}

impl Op {
    /// An operation that is not known to be harmless gets the worst case.
    #[inline]
    pub fn effects(self) -> Effects {
        self.info().map_or(Effects::all(), |info| info.effects)
    }

    /// For the table of opcodes.
    pub(crate) const fn effects_in(self, class: Class) -> Effects {
        match self {
            Op::Load | Op::ImageRead | Op::ImageSparseRead | Op::IsHelperInvocationEXT => Effects::READS,
            Op::Store | Op::ImageWrite | Op::GlslModf | Op::GlslFrexp => Effects::WRITES,
            Op::CopyMemory => Effects::READS.union(Effects::WRITES),
            Op::Variable
            | Op::Undef
            | Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::ImageTexelPointer
            | Op::ArrayLength
            | Op::PtrEqual
            | Op::PtrNotEqual
            | Op::PtrDiff
            | Op::ExpectKHR
            | Op::SampledImage
            | Op::Image
            | Op::ImageFetch
            | Op::ImageGather
            | Op::ImageDrefGather
            | Op::ImageSampleExplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjExplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageQuerySize
            | Op::ImageQuerySizeLod
            | Op::ImageQueryLevels
            | Op::ImageQuerySamples => Effects::empty(),
            Op::ImageSampleImplicitLod
            | Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleProjImplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageQueryLod
            | Op::GlslInterpolateAtCentroid
            | Op::GlslInterpolateAtSample
            | Op::GlslInterpolateAtOffset => Effects::CONVERGENT,
            _ => match class {
                Class::Arithmetic | Class::Composite | Class::Glsl | Class::Constant => Effects::empty(),
                Class::Derivative => Effects::CONVERGENT,
                // The class also has OpenCL's asynchronous copies and Intel's block writes, with later opcodes.
                Class::Subgroup if Op::GroupNonUniformElect.0 <= self.0 && self.0 <= Op::GroupNonUniformQuadSwap.0 => {
                    Effects::CONVERGENT
                }
                Class::Atomic => Effects::READS.union(Effects::WRITES),
                _ => Effects::all(),
            },
        }
    }
}

impl Module {
    /// The effects of one instruction. A call gets the worst case.
    #[inline(always)]
    pub fn effects(&self, inst: Value) -> Effects {
        static DEPEND_ON_LITERALS: OpSet = OpSet::of(&[Op::Native, Op::Load]);
        let (op, literals) = (self[inst].op, self.literals(inst));
        if !(DEPEND_ON_LITERALS.contains(op) & !literals.is_empty()) {
            return op.effects();
        }
        match (op, literals) {
            (Op::Native, &[_, effects]) => Effects::from_bits_truncate(effects),
            (Op::Load, &[mask, ..])
                if MemoryAccess(mask).intersects(MemoryAccess::Volatile | MemoryAccess::MakePointerVisible) =>
            {
                Effects::READS | Effects::WRITES
            }
            _ => op.effects(),
        }
    }
}
