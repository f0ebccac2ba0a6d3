//! Atomic functions on buffers, shared variables and images.

use smallvec::{SmallVec, smallvec};
use spivot_ir::spirv::{ImageFormat, StorageClass};
use spivot_ir::{Op, Type, Value};

use super::barriers::{VOLATILE, default_scope, stated_scope, stated_semantics};
use super::call::{Call, Site};
use super::function::{ByKind, Passing};
use super::images;
use super::signature::Signature;
use crate::check::{Checked, Checker, Memory, Operand, ensure, fail};
use crate::language::Extension::*;
use crate::language::Gate;
use crate::ty::{Basic, ImageKind, Precision, Ty};

#[derive(Clone, Copy)]
pub struct Atomic {
    is_on_image: bool,
    /// `Nop` for floats where there is no such function.
    ops: ByKind<Op>,
}

const SCOPES: Gate = Gate::any(&[KHR_memory_scope_semantics]);

pub fn named(name: &str) -> Option<Atomic> {
    let on_image = name.strip_prefix("imageAtomic");
    let integer = |op| ByKind::numbers(Op::Nop, op, op);
    let ops = match on_image.or_else(|| name.strip_prefix("atomic"))? {
        "Add" => ByKind::numbers(Op::AtomicFAddEXT, Op::AtomicIAdd, Op::AtomicIAdd),
        "Min" => ByKind::numbers(Op::AtomicFMinEXT, Op::AtomicSMin, Op::AtomicUMin),
        "Max" => ByKind::numbers(Op::AtomicFMaxEXT, Op::AtomicSMax, Op::AtomicUMax),
        "And" => integer(Op::AtomicAnd),
        "Or" => integer(Op::AtomicOr),
        "Xor" => integer(Op::AtomicXor),
        "CompSwap" => integer(Op::AtomicCompareExchange),
        "Exchange" => ByKind::all(Op::AtomicExchange),
        "Load" => ByKind::all(Op::AtomicLoad),
        "Store" => ByKind::all(Op::AtomicStore),
        _ => return None,
    };
    Some(Atomic { is_on_image: on_image.is_some(), ops })
}

impl Atomic {
    pub fn gate(self) -> Gate {
        match self.is_on_image {
            _ if self.is_always_scoped() => SCOPES,
            true => Gate::since(420, 320).or(&[ARB_shader_image_load_store, OES_shader_image_atomic]),
            false => Gate::since(430, 310).or(&[ARB_shader_storage_buffer_object, ARB_compute_shader]),
        }
    }

    fn is_always_scoped(self) -> bool {
        matches!(self.ops.signed, Op::AtomicLoad | Op::AtomicStore)
    }

    /// What it takes to work on this type, unless nothing can.
    fn gate_of_type(self, ty: Ty) -> Option<Gate> {
        let op = self.ops.pick(ty.basic()?);
        Some(Gate::any(match ty {
            _ if op == Op::Nop => return None,
            Ty::INT | Ty::UINT => return Some(Gate::ALWAYS),
            Ty::Scalar(Basic::I64 | Basic::U64) if self.is_on_image => return Some(Gate::ALWAYS),
            Ty::Scalar(Basic::I64 | Basic::U64) => &[EXT_shader_atomic_int64, NV_shader_atomic_int64],
            Ty::FLOAT if self.is_on_image && op == Op::AtomicExchange => return Some(Gate::ALWAYS),
            Ty::Scalar(Basic::F32 | Basic::F64) if !matches!(op, Op::AtomicFMinEXT | Op::AtomicFMaxEXT) => {
                &[EXT_shader_atomic_float]
            }
            Ty::Scalar(Basic::F16 | Basic::F32 | Basic::F64) => &[EXT_shader_atomic_float2],
            Ty::Vector(Basic::F16, 2 | 4) if !self.is_always_scoped() => &[NV_shader_atomic_fp16_vector],
            _ => return None,
        }))
    }
}

/// How many values the instruction takes, and how many arguments state its scope and semantics.
fn counts(op: Op) -> (usize, usize) {
    match op {
        Op::AtomicLoad => (0, 3),
        Op::AtomicCompareExchange => (2, 5),
        _ => (1, 3),
    }
}

/// The type that is worked on, and the parameters that say where it is.
fn target(checker: &mut Checker, site: Site, atomic: Atomic) -> Checked<(Ty, Signature)> {
    if !atomic.is_on_image {
        let ty = site.args.first().map_or(Ty::UINT, |arg| arg.ty);
        return Ok((ty, Signature { result: ty, params: smallvec![(ty, Passing::Atomic)] }));
    }
    let image = site.image(checker, |image| image.kind == ImageKind::Storage)?;
    let halves = site.args.iter().skip(2).map(|arg| arg.ty).find(|ty| matches!(ty, Ty::Vector(Basic::F16, _)));
    let ty = halves.filter(|_| image.texel.is_float()).unwrap_or(Ty::Scalar(image.texel));
    let mut signature = images::texel_signature(image, ty);
    signature.params[0].1 = Passing::Address;
    Ok((ty, signature))
}

pub fn call(checker: &mut Checker, site: Site, atomic: Atomic) -> Checked<Operand> {
    let (ty, mut plain) = target(checker, site, atomic)?;
    let Some((gate, basic)) = atomic.gate_of_type(ty).zip(ty.basic()) else {
        return fail!(checker, site.span, "`{}` cannot work on a `{}`", site.name, checker.describe(ty));
    };
    let op = atomic.ops.pick(basic);
    let (first_data, (data_count, scope_count)) = (plain.params.len(), counts(op));
    (0..data_count).for_each(|_| plain.push(ty));
    if op == Op::AtomicStore {
        plain.result = Ty::Void;
    }
    let mut scoped = plain.clone();
    (0..scope_count).for_each(|_| scoped.push(Ty::INT));
    let candidates = &[plain, scoped][usize::from(atomic.is_always_scoped())..];
    let (mut call, _) = Call::choosing(checker, site, candidates)?;
    site.require_overload(call.checker, gate)?;
    images::check_access(&mut call, op != Op::AtomicStore, op != Op::AtomicLoad)?;

    let pointer = if atomic.is_on_image { texel_pointer(&mut call, ty, first_data)? } else { call.values[0] };
    let mut args: SmallVec<[Value; 6]> = smallvec![pointer];
    push_semantics(&mut call, op, first_data + data_count, &mut args)?;
    // SPIR-V has the new value before the one to compare with.
    args.extend(call.values[first_data..][..data_count].iter().rev().copied());
    let value = call.emit(op, &args, &[]);
    Ok(call.finish_as(value, Precision::High))
}

/// Adds the scope and the semantics, which are the arguments from `first` on if there are any.
fn push_semantics(call: &mut Call, op: Op, first: usize, args: &mut SmallVec<[Value; 6]>) -> Checked<()> {
    let is_volatile = call.checker.has_vulkan_memory_model() && call.site.args[0].memory().contains(Memory::VOLATILE);
    let extra = if is_volatile { VOLATILE } else { 0 };
    let is_comparing = op == Op::AtomicCompareExchange;
    if first == call.values.len() {
        let relaxed = call.checker.b.u32(extra);
        args.extend([default_scope(call.checker), relaxed]);
        args.extend(is_comparing.then_some(relaxed));
        return Ok(());
    }
    call.site.require_overload(call.checker, SCOPES)?;
    args.extend([stated_scope(call, first)?, stated_semantics(call, first + 1, op, extra)?]);
    if is_comparing {
        args.push(stated_semantics(call, first + 3, Op::AtomicLoad, extra)?);
        let [equal, unequal] = [args[2], args[3]].map(|it| call.checker.b.constant_u32(it).unwrap_or(0));
        let span = call.site.args[first + 4].span;
        ensure!(call.checker, (equal ^ unequal) & VOLATILE == 0, span, "both semantics must be volatile, or neither");
    }
    Ok(())
}

fn texel_pointer(call: &mut Call, ty: Ty, first_data: usize) -> Checked<Value> {
    let (format, qualifier) = match ty {
        Ty::INT => (ImageFormat::R32i, "r32i"),
        Ty::UINT => (ImageFormat::R32ui, "r32ui"),
        Ty::Scalar(Basic::I64) => (ImageFormat::R64i, "r64i"),
        Ty::Scalar(Basic::U64) => (ImageFormat::R64ui, "r64ui"),
        Ty::Vector(_, 2) => (ImageFormat::Rg16f, "rg16f"),
        Ty::Vector(..) => (ImageFormat::Rgba16f, "rgba16f"),
        _ => (ImageFormat::R32f, "r32f"),
    };
    let (checker, name, image) = (&mut *call.checker, call.site.name, &call.site.args[0]);
    let (image_type, is_in_heap) = image.place().map_or((Type::VOID, false), |it| (it.pointee, it.heap.is_some()));
    let has_format = checker.b.types.as_image(image_type).is_some_and(|it| it.format == format);
    ensure!(checker, has_format, image.span, "`{name}` needs this image to have the format `{qualifier}`");
    let sample = if first_data == 3 { call.values[2] } else { checker.b.u32(0) };
    let mut args: SmallVec<[Value; 4]> = smallvec![call.values[0], call.values[1], sample];
    let (op, pointee) = if is_in_heap {
        args.insert(0, checker.b.type_ref(image_type));
        (Op::UntypedImageTexelPointerEXT, Type::VOID)
    } else {
        (Op::ImageTexelPointer, checker.lower(ty))
    };
    let ty = checker.b.types.pointer(StorageClass::Image, pointee);
    let pointer = checker.b.builder.emit(op, ty, &args);
    checker.mark(pointer, Precision::None, image.is_non_uniform);
    Ok(pointer)
}
