//! Atomic operations on memory and on images.

use spivot_ir::spirv::{ImageFormat, MemorySemantics as Semantics, Scope};
use spivot_ir::{Builder, Op, Result, Scalar, Span, Type, Value, unsupported};

use super::images::texel_coordinate;
use super::synchronization::{add_scope, add_semantics, scope, semantics};
use super::{Call, Lowering, to_int};
use crate::features::{self as has, Feature};

/// The end of the function's name, and the sign that the memory must have.
fn function(op: Op) -> Option<(&'static str, Option<bool>)> {
    Some(match op {
        Op::AtomicLoad => ("Load", None),
        Op::AtomicStore => ("Store", None),
        Op::AtomicExchange => ("Exchange", None),
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => ("CompSwap", None),
        Op::AtomicIIncrement | Op::AtomicIDecrement | Op::AtomicIAdd | Op::AtomicISub | Op::AtomicFAddEXT => {
            ("Add", None)
        }
        Op::AtomicSMin | Op::AtomicUMin => ("Min", Some(op == Op::AtomicSMin)),
        Op::AtomicSMax | Op::AtomicUMax => ("Max", Some(op == Op::AtomicSMax)),
        Op::AtomicFMinEXT => ("Min", None),
        Op::AtomicFMaxEXT => ("Max", None),
        Op::AtomicAnd => ("And", None),
        Op::AtomicOr => ("Or", None),
        Op::AtomicXor => ("Xor", None),
        _ => return None,
    })
}

fn feature(op: Op, scalar: Scalar, is_vector: bool, is_image: bool) -> &'static Feature {
    match scalar {
        _ if is_vector => &has::VECTOR_ATOMICS,
        Scalar::Float { bits: 16, .. } => &has::FLOAT_ATOMICS_2,
        Scalar::Float { .. } if matches!(op, Op::AtomicFMinEXT | Op::AtomicFMaxEXT) => &has::FLOAT_ATOMICS_2,
        Scalar::Float { .. } if !(is_image && op == Op::AtomicExchange) => &has::FLOAT_ATOMICS,
        Scalar::Int { bits: 64, .. } if !is_image => &has::INT64_ATOMICS,
        _ if is_image => &has::IMAGE_ATOMICS,
        _ => &has::ATOMICS,
    }
}

impl Lowering<'_> {
    pub(super) fn atomic(&mut self, builder: &mut Builder, inst: Value) -> Result<Value> {
        let (op, args) = (builder[inst].op, builder.copy_args(inst));
        let (pointer, ty) = (args[0], builder.pointee(args[0]));
        let is_image = builder[pointer].op == Op::ImageTexelPointer;
        let scalar = builder.types.scalar_of(ty).unwrap_or(Scalar::Bool);
        let Some((name, _)) =
            function(op).filter(|(_, signed)| signed.is_none_or(|signed| signed == scalar.is_signed()))
        else {
            if is_image {
                return Err(unsupported!(Span::NONE, "GLSL has no {op} for an image whose texels have the other sign"));
            }
            return self.intrinsic(builder, inst);
        };
        self.require(feature(op, scalar, builder.types.width(ty) > 1, is_image))?;
        let mut call = Call::default();
        if is_image {
            add_texel(builder, &mut call, pointer)?
        } else {
            call.place(pointer)
        }

        let is_comparison = name == "CompSwap";
        match op {
            Op::AtomicIIncrement => call.value(builder.constant(ty, 1)),
            Op::AtomicIDecrement => call.value(builder.constant(ty, u64::MAX)),
            Op::AtomicISub => call.value(builder.apply(Op::SNegate, &args[3..])),
            // The value to compare with comes first in GLSL.
            _ => args[3 + usize::from(is_comparison)..].iter().rev().for_each(|&arg| call.value(arg)),
        }

        let strongest = match op {
            Op::AtomicLoad => Semantics::Acquire,
            Op::AtomicStore => Semantics::Release,
            _ => Semantics::AcquireRelease,
        };
        let (scope, order) = (scope(builder, args[1])?, semantics(builder, args[2], strongest)?);
        let usual_scope = if self.program.has_vulkan_memory_model { Scope::QueueFamily } else { Scope::Device };
        let is_within_usual = scope == usual_scope || scope == Scope::Workgroup;
        if order != Semantics::None || !is_within_usual || strongest != Semantics::AcquireRelease {
            self.require(&has::MEMORY_SCOPES)?;
            add_scope(&mut call, scope)?;
            add_semantics(&mut call, order);
            if is_comparison {
                add_semantics(&mut call, semantics(builder, args[3], Semantics::Acquire)?);
            }
        }
        let result = if op == Op::AtomicStore { Type::VOID } else { ty };
        Ok(call.emit(builder, &[if is_image { "imageAtomic" } else { "atomic" }, name].concat(), op.effects(), result))
    }
}

fn add_texel(builder: &mut Builder, call: &mut Call, pointer: Value) -> Result<()> {
    let args = builder.copy_args(pointer);
    let image = builder.types.as_image(builder.pointee(args[0])).filter(|image| image.format != ImageFormat::Unknown);
    let image =
        image.ok_or_else(|| unsupported!(Span::NONE, "an atomic operation needs an image with a format in GLSL"))?;
    call.place(args[0]);
    call.value(texel_coordinate(builder, image, args[1]));
    if image.multisampled {
        call.value(to_int(builder, args[2], true));
    }
    Ok(())
}
