//! Atomic operations. Buffers keep their plain types, and each operation casts its address to the atomic type with
//! the operation's own sign. Metal's are all relaxed, so any other order becomes fences around one.

use smallvec::SmallVec;
use spivot_ir::spirv::{Dim, MemorySemantics, StorageClass};
use spivot_ir::{Builder, Effects, EntitySet, Module, Op, Result, Rewrite, Scalar, Span, Type, Value, unsupported};

use super::barriers::Ordering;
use super::texture_calls::Call;
use super::{Lowering, convert, convert_components, no_equivalent};
use crate::helpers::Helpers;
use crate::support::address_space;
use crate::target::Feature;
use crate::textures::image_in;

const ACCESS: Effects = Effects::READS.union(Effects::WRITES);

/// Metal's name for the operation, and the sign that it needs.
#[rustfmt::skip]
fn operation(op: Op) -> Option<(&'static str, Option<bool>)> {
    Some(match op {
        Op::AtomicLoad => ("load", None),
        Op::AtomicStore => ("store", None),
        Op::AtomicExchange => ("exchange", None),
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => ("compare_exchange", None),
        Op::AtomicIAdd | Op::AtomicIIncrement | Op::AtomicFAddEXT => ("fetch_add", None),
        Op::AtomicISub | Op::AtomicIDecrement => ("fetch_sub", None),
        Op::AtomicAnd => ("fetch_and", None),
        Op::AtomicOr => ("fetch_or", None),
        Op::AtomicXor => ("fetch_xor", None),
        Op::AtomicSMin => ("fetch_min", Some(true)),
        Op::AtomicSMax => ("fetch_max", Some(true)),
        Op::AtomicUMin | Op::AtomicFMinEXT => ("fetch_min", Some(false)),
        Op::AtomicUMax | Op::AtomicFMaxEXT => ("fetch_max", Some(false)),
        _ => return None,
    })
}

struct Atomic {
    name: &'static str,
    signed: Option<bool>,
    pointer: Value,
    /// None, the value, or the expected and the new value.
    operands: SmallVec<[Value; 2]>,
}

/// The values that something uses, if the module has an atomic that Metal may have only without a result.
pub fn used_results(module: &Module) -> EntitySet<Value> {
    let mut used = EntitySet::new();
    if module.may_use_any(&[Op::AtomicUMin, Op::AtomicUMax]) {
        module.for_each_inst(|inst| used.extend(module.args(inst).iter().copied()));
        module.bodies().for_each(|body| body.for_each_control_operand(&mut |operand| _ = used.insert(operand)));
    }
    used
}

impl Lowering<'_> {
    pub(super) fn atomic(&mut self, builder: &mut Builder, inst: Value) -> Result<Rewrite> {
        let (op, ty, args) = (builder[inst].op, builder[inst].ty, builder.copy_args(inst));
        let (name, signed) = operation(op).ok_or_else(|| no_equivalent(op))?;
        let operands = match (op, &args[3..]) {
            (Op::AtomicIIncrement | Op::AtomicIDecrement, _) => [builder.constant(ty, 1)][..].into(),
            (_, &[_, desired, expected]) => [expected, desired].into(),
            (_, rest) => rest.into(),
        };
        let atomic = Atomic { name, signed, pointer: args[0], operands };
        let ordering = Ordering::read(builder, args[1], args[2])?;
        let both = MemorySemantics::AcquireRelease | MemorySemantics::SequentiallyConsistent;
        if ordering.semantics.intersects(both | MemorySemantics::Release) {
            self.fence(builder, ordering)?;
        }
        let result = match builder.space(args[0]) {
            Some(StorageClass::Image) => self.texel_atomic(builder, &atomic)?,
            Some(StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer | StorageClass::Workgroup) => {
                self.memory_atomic(builder, &atomic, inst)?
            }
            _ => {
                return Err(unsupported!(Span::NONE, "Metal has atomics only in buffers, workgroup memory and images"));
            }
        };
        if ordering.semantics.intersects(both | MemorySemantics::Acquire) {
            self.fence(builder, ordering)?;
        }
        Ok(if builder[result].ty == Type::VOID {
            Rewrite::Remove
        } else {
            Rewrite::Replace(builder.bitcast(ty, result))
        })
    }

    fn memory_atomic(&mut self, builder: &mut Builder, atomic: &Atomic, inst: Value) -> Result<Value> {
        let (name, pointee) = (atomic.name, builder.pointee(atomic.pointer));
        let space = builder.space(atomic.pointer).and_then(address_space).unwrap_or("device");
        let is_float_update = pointee == Type::F32 && name.starts_with("fetch_");
        let (ty, atomic_type) = match builder.types.scalar_of(pointee).filter(|_| builder.types.width(pointee) == 1) {
            Some(Scalar::Int { bits: 32, signed }) if atomic.signed.unwrap_or(signed) => (Type::I32, "atomic_int"),
            Some(Scalar::Int { bits: 32, .. }) => (Type::U32, "atomic_uint"),
            Some(Scalar::Int { bits: 64, .. })
                if atomic.signed == Some(false) && space == "device" && !self.used_results.contains(inst) =>
            {
                self.require(Feature::INT64_ATOMICS)?;
                let operand = convert_components(builder, Scalar::int(64, false), atomic.operands[0]);
                let template = format!(
                    "atomic_{}_explicit((device atomic_ulong*)@0, $1, memory_order_relaxed)",
                    &name["fetch_".len()..]
                );
                return Ok(builder.native(&template, ACCESS, Type::VOID, &[atomic.pointer, operand]));
            }
            _ if is_float_update
                && name == "fetch_add"
                && space == "device"
                && self.target.has(Feature::FLOAT_ATOMICS) =>
            {
                (Type::F32, "atomic_float")
            }
            _ if is_float_update => {
                self.helper(Helpers::UPDATE_FLOAT);
                let template = format!(
                    "spv_atomic_update(({space} atomic_uint*)@0, spv_float_op::{}, $1)",
                    &name["fetch_".len()..]
                );
                return Ok(builder.native(&template, ACCESS, pointee, &[atomic.pointer, atomic.operands[0]]));
            }
            _ if pointee == Type::F32 => (Type::U32, "atomic_uint"),
            _ => {
                return Err(unsupported!(
                    Span::NONE,
                    "Metal's atomics are on 32-bit scalars, except an unsigned 64-bit minimum or maximum in a buffer whose result is unused"
                ));
            }
        };
        let target = format!("({space} {atomic_type}*)@0");
        let template = match atomic.operands.len() {
            0 => format!("atomic_load_explicit({target}, memory_order_relaxed)"),
            1 => format!("atomic_{name}_explicit({target}, $1, memory_order_relaxed)"),
            _ => {
                self.helper(Helpers::COMPARE_EXCHANGE);
                format!("spv_compare_exchange({target}, $1, $2)")
            }
        };
        let mut args: SmallVec<[Value; 3]> =
            atomic.operands.iter().map(|&operand| builder.bitcast(ty, operand)).collect();
        args.insert(0, atomic.pointer);
        Ok(builder.native(&template, ACCESS, if name == "store" { Type::VOID } else { ty }, &args))
    }

    fn texel_atomic(&mut self, builder: &mut Builder, atomic: &Atomic) -> Result<Value> {
        let (Op::ImageTexelPointer, &[variable, coordinate, _]) =
            (builder[atomic.pointer].op, builder.args(atomic.pointer))
        else {
            return Err(unsupported!(Span::NONE, "a pointer to a texel must be used directly"));
        };
        let is_cube = image_in(builder, builder[variable].ty).is_some_and(|image| image.dim == Dim::Cube);
        self.require(if is_cube { Feature::CUBE_ATOMICS } else { Feature::IMAGE_ATOMICS })?;
        let ty = builder.pointee(atomic.pointer);
        if !matches!(ty, Type::I32 | Type::U32) {
            return Err(unsupported!(Span::NONE, "Metal's atomics on images are on 32-bit integers"));
        }
        let (image, texel) = (builder.load(variable), builder.types.vector(ty, 4));
        let operands: SmallVec<[Value; 2]> =
            atomic.operands.iter().map(|&operand| convert(builder, ty, operand)).collect();
        let emulation = match (&operands[..], atomic.signed.filter(|&signed| signed != (ty == Type::I32))) {
            (&[expected, desired], _) => {
                Some((Helpers::TEXEL_COMPARE_EXCHANGE, "spv_texel_compare_exchange", [expected, desired]))
            }
            (&[value], Some(signed)) => {
                let name = if signed { "spv_texel_extreme<int>" } else { "spv_texel_extreme<uint>" };
                Some((Helpers::TEXEL_EXTREME, name, [builder.bool(atomic.name == "fetch_max"), value]))
            }
            _ => None,
        };
        if let Some((helper, name, args)) = emulation {
            self.helper(helper);
            let mut call = Call::function(name);
            [image].into_iter().chain(args).for_each(|arg| call.arg(arg));
            call.texel_address(builder, image, coordinate);
            return Ok(call.finish(builder, ACCESS, ty));
        }
        let (mut call, operand) = (
            Call::method(image, &format!("atomic_{}", atomic.name)),
            operands.first().map(|&operand| builder.splat(operand, 4)),
        );
        let is_store = atomic.name == "store";
        operand.filter(|_| is_store).into_iter().for_each(|operand| call.arg(operand));
        call.texel_address(builder, image, coordinate);
        operand.filter(|_| !is_store).into_iter().for_each(|operand| call.arg(operand));
        let result = call.finish(builder, ACCESS, if is_store { Type::VOID } else { texel });
        Ok(builder.extract(result, 0))
    }
}
