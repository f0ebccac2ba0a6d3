//! The functions of `GL_ARM_tensors`.

use spivot_ir::Op;

use super::arguments::{Arguments, Operands};
use crate::check::{Checked, Memory, Operand};
use crate::syntax::GenericKind as K;
use crate::ty::{Size, Ty};

/// The bits of SPIR-V's `TensorOperands`. The source can ask for the first two.
const NONTEMPORAL: u32 = 1;
const OUT_OF_BOUNDS_VALUE: u32 = 2;
const MAKE_AVAILABLE: u32 = 4;
const MAKE_VISIBLE: u32 = 8;
const NON_PRIVATE: u32 = 16;

/// Of the tensor that is the first argument.
fn rank(call: &mut Arguments) -> Checked<u32> {
    call.generic(0, K::Tensor).map(|tensor| call.checker.default_count(Size::Spec(tensor.args[0])))
}

/// `(tensor, dimension)`.
pub fn size(call: &mut Arguments, op: Op) -> Checked<Operand> {
    call.count(2..=2)?;
    let (rank, dimension) = (rank(call)?, call.constant(1, Ty::UINT)?);
    let exists = call.checker.b.constant_u32(dimension).is_none_or(|dimension| dimension < rank);
    call.expect(exists, 1, format_args!("be less than the rank, which is {rank}"))?;
    let operands = Operands::of(&[call.value(0)?, dimension]);
    call.returning(op, Ty::UINT, &operands)
}

/// `(tensor, coordinates, data)`, then perhaps a mask and what its bits ask for.
pub fn transfer(call: &mut Arguments, op: Op) -> Checked<Operand> {
    let is_write = op == Op::TensorWriteARM;
    call.count(3..=5)?;
    let (rank, memory) = (rank(call)?, call.site.args[0].memory());
    let barred = if is_write { Memory::READONLY } else { Memory::WRITEONLY };
    call.expect(!memory.contains(barred), 0, format_args!("not be `{}`", barred.words()))?;
    let (element, data) = (call.checker.part_type(call.ty(0), 0), call.ty(2));
    let fits = call.checker.as_array(data).map_or(data, |array| array.0) == element;
    call.expect(fits, 2, "be an element of the tensor, or an array of them")?;
    call.expect(call.is_coordinates(call.ty(1), rank), 1, format_args!("be a `uint[{rank}]`"))?;
    let mut operands = Operands::of(&[call.value(0)?, call.value(1)?]);
    if is_write {
        operands.ids.push(call.value(2)?);
    }
    let mask = asked_mask(call, is_write, element, &mut operands)? | implied_mask(call, is_write, &mut operands);
    operands.literals.extend((mask != 0).then_some(mask));
    if is_write { call.returning(op, Ty::Void, &operands) } else { call.writing(2, op, &operands) }
}

fn asked_mask(call: &mut Arguments, is_write: bool, element: Ty, operands: &mut Operands) -> Checked<u32> {
    if call.site.args.len() == 3 {
        return Ok(0);
    }
    let mask = call.known(3)?;
    let allowed = if is_write { NONTEMPORAL } else { NONTEMPORAL | OUT_OF_BOUNDS_VALUE };
    call.expect(mask & !allowed == 0, 3, "have only the `gl_TensorOperands...ARM` that apply to it")?;
    let count = if mask & OUT_OF_BOUNDS_VALUE == 0 { 4 } else { 5 };
    call.count(count..=count)?;
    if count == 5 {
        call.expect(call.ty(4) == element, 4, "be an element of the tensor")?;
        operands.ids.push(call.constant(4, element)?);
    }
    Ok(mask)
}

/// What the tensor's memory qualifiers ask of each access.
fn implied_mask(call: &mut Arguments, is_write: bool, operands: &mut Operands) -> u32 {
    let memory = call.site.args[0].memory();
    let hint = if memory.contains(Memory::NONTEMPORAL) { NONTEMPORAL } else { 0 };
    match memory.scope() {
        _ if !call.checker.has_vulkan_memory_model() => hint,
        Some(scope) => {
            operands.ids.push(call.checker.scope(scope));
            hint | NON_PRIVATE | if is_write { MAKE_AVAILABLE } else { MAKE_VISIBLE }
        }
        None if memory.contains(Memory::NONPRIVATE) => hint | NON_PRIVATE,
        None => hint,
    }
}
