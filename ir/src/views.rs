//! Typed views of the instructions whose operands are more than a plain list.

use smallvec::SmallVec;

use crate::spirv::{EnumKind, ImageOperands, Kind, MemoryAccess, bits};
use crate::{FunctionId, Module, Op, OpSet, Value, ops_where};

static ACCESSES: OpSet = ops_where!(|op| Op::ImageSampleImplicitLod.0 <= op.0 && op.0 <= Op::ImageWrite.0
    || Op::ImageSparseSampleImplicitLod.0 <= op.0 && op.0 <= Op::ImageSparseDrefGather.0
    || matches!(op, Op::ImageSparseRead));

#[rustfmt::skip]
static WITH_REFERENCE: OpSet = OpSet::of(&[
    Op::ImageSampleDrefImplicitLod, Op::ImageSampleDrefExplicitLod, Op::ImageSampleProjDrefImplicitLod,
    Op::ImageSampleProjDrefExplicitLod, Op::ImageDrefGather, Op::ImageSparseSampleDrefImplicitLod,
    Op::ImageSparseSampleDrefExplicitLod, Op::ImageSparseSampleProjDrefImplicitLod,
    Op::ImageSparseSampleProjDrefExplicitLod, Op::ImageSparseDrefGather,
]);

#[rustfmt::skip]
static PROJECTIVE: OpSet = OpSet::of(&[
    Op::ImageSampleProjImplicitLod, Op::ImageSampleProjExplicitLod, Op::ImageSampleProjDrefImplicitLod,
    Op::ImageSampleProjDrefExplicitLod, Op::ImageSparseSampleProjImplicitLod, Op::ImageSparseSampleProjExplicitLod,
    Op::ImageSparseSampleProjDrefImplicitLod, Op::ImageSparseSampleProjDrefExplicitLod,
]);

/// The optional operands of one memory access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryOperands {
    pub mask: MemoryAccess,
    pub alignment: Option<u32>,
    pub available_scope: Option<Value>,
    pub visible_scope: Option<Value>,
}

impl MemoryOperands {
    fn take(args: &mut impl Iterator<Item = Value>, literals: &mut impl Iterator<Item = u32>) -> Option<Self> {
        let mask = MemoryAccess(literals.next()?);
        Some(MemoryOperands {
            mask,
            alignment: mask.intersects(MemoryAccess::Aligned).then(|| literals.next()).flatten(),
            available_scope: mask.intersects(MemoryAccess::MakePointerAvailable).then(|| args.next()).flatten(),
            visible_scope: mask.intersects(MemoryAccess::MakePointerVisible).then(|| args.next()).flatten(),
        })
    }

    /// The ids and literals that follow an access's own operands. The fields decide the bits that have operands.
    pub fn encode(self) -> (SmallVec<[Value; 2]>, SmallVec<[u32; 2]>) {
        let with_operand = [
            (MemoryAccess::Aligned, self.alignment.is_some()),
            (MemoryAccess::MakePointerAvailable, self.available_scope.is_some()),
            (MemoryAccess::MakePointerVisible, self.visible_scope.is_some()),
        ];
        let mask =
            with_operand.iter().fold(self.mask.0, |mask, &(bit, is_set)| mask & !bit.0 | (bit.0 * u32::from(is_set)));
        let literals = (mask != 0).then_some(mask).into_iter().chain(self.alignment).collect();
        (self.available_scope.into_iter().chain(self.visible_scope).collect(), literals)
    }

    /// The operands for a part that lies `offset` bytes further on, or any multiple of that.
    pub fn at_offset(self, offset: u64) -> MemoryOperands {
        let lowest_bit = |alignment: u32| 1 << (u64::from(alignment) | offset).trailing_zeros().min(31);
        MemoryOperands { alignment: self.alignment.map(lowest_bit), ..self }
    }
}

/// The operands of an instruction that samples, fetches, gathers, reads or writes.
#[derive(Clone, Copy, Debug)]
pub struct ImageAccess {
    pub image: Value,
    pub coordinate: Value,
    pub is_projective: bool,
    pub depth_reference: Option<Value>,
    pub component: Option<Value>,
    pub texel: Option<Value>,
    pub mask: ImageOperands,
    pub bias: Option<Value>,
    pub lod: Option<Value>,
    pub gradients: Option<(Value, Value)>,
    /// `Offset` or `ConstOffset`.
    pub offset: Option<Value>,
    /// `Offsets` or `ConstOffsets`.
    pub offsets: Option<Value>,
    pub sample: Option<Value>,
    pub min_lod: Option<Value>,
}

impl Module {
    /// The callee and arguments of a `FunctionCall`.
    #[inline]
    pub fn as_call(&self, inst: Value) -> Option<(FunctionId, &[Value])> {
        if self[inst].op != Op::FunctionCall {
            return None;
        }
        let (&callee, args) = self.args(inst).split_first()?;
        Some((self.as_function(callee)?, args))
    }

    /// The operands of a `Load` or `Store`; of a `CopyMemory`, those for its target.
    pub fn memory_operands(&self, inst: Value) -> MemoryOperands {
        let own = if self[inst].op == Op::Load { 1 } else { 2 };
        let mut args = self.args(inst).iter().copied().skip(own);
        MemoryOperands::take(&mut args, &mut self.literals(inst).iter().copied()).unwrap_or_default()
    }

    /// The operands of a `CopyMemory`, for its target and for its source.
    pub fn copy_operands(&self, inst: Value) -> (MemoryOperands, MemoryOperands) {
        let (mut args, mut literals) = (self.args(inst).iter().copied().skip(2), self.literals(inst).iter().copied());
        let target = MemoryOperands::take(&mut args, &mut literals).unwrap_or_default();
        let source = MemoryOperands::take(&mut args, &mut literals).unwrap_or(target);
        (MemoryOperands { visible_scope: None, ..target }, MemoryOperands { available_scope: None, ..source })
    }

    /// Follows access chains and copies back to the variable, parameter or other pointer that they start from.
    #[inline]
    pub fn root(&self, mut pointer: Value) -> Value {
        while self[pointer].op.is_access_chain() || self[pointer].op == Op::CopyObject {
            pointer = self.args(pointer)[0];
        }
        pointer
    }

    /// The pointer that a run of access chains starts from, and all their indices.
    #[inline]
    pub fn path(&self, mut pointer: Value) -> (Value, SmallVec<[Value; 8]>) {
        let mut indices = SmallVec::new();
        while self[pointer].op.is_access_chain()
            && let Some((&base, own)) = self.args(pointer).split_first()
        {
            if indices.is_empty() {
                own.iter().for_each(|&index| indices.push(index));
            } else {
                indices.insert_from_slice(0, own);
            }
            pointer = base;
        }
        (pointer, indices)
    }

    pub fn as_image_access(&self, inst: Value) -> Option<ImageAccess> {
        let info = self[inst].op.info().filter(|info| ACCESSES.contains(info.op))?;
        let mut args = self.args(inst).iter().copied();
        let (image, coordinate) = (args.next()?, args.next()?);
        let third = if info.operands()[2].kind == Kind::Id { Some(args.next()?) } else { None };
        let is_dref = WITH_REFERENCE.contains(info.op);
        let mut access = ImageAccess {
            image,
            coordinate,
            is_projective: PROJECTIVE.contains(info.op),
            depth_reference: third.filter(|_| is_dref),
            component: third.filter(|_| !is_dref && info.op != Op::ImageWrite),
            texel: third.filter(|_| info.op == Op::ImageWrite),
            mask: ImageOperands(self.literals(inst).first().copied().unwrap_or(0)),
            bias: None,
            lod: None,
            gradients: None,
            offset: None,
            offsets: None,
            sample: None,
            min_lod: None,
        };
        for bit in bits(access.mask.0) {
            match ImageOperands(bit) {
                ImageOperands::Bias => access.bias = Some(args.next()?),
                ImageOperands::Lod => access.lod = Some(args.next()?),
                ImageOperands::Grad => access.gradients = Some((args.next()?, args.next()?)),
                ImageOperands::ConstOffset | ImageOperands::Offset => access.offset = Some(args.next()?),
                ImageOperands::ConstOffsets | ImageOperands::Offsets => access.offsets = Some(args.next()?),
                ImageOperands::Sample => access.sample = Some(args.next()?),
                ImageOperands::MinLod => access.min_lod = Some(args.next()?),
                _ => args.by_ref().take(EnumKind::ImageOperands.enumerant(bit)?.operands().len()).for_each(drop),
            }
        }
        Some(access)
    }
}
