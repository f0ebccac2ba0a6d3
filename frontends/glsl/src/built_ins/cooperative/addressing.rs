//! The tensor layouts and views of `GL_NV_cooperative_matrix2`, and the loads and stores that go by them.

use smallvec::SmallVec;
use spivot_ir::{Op, Value};

use super::arguments::{Arguments, Operands, Reach};
use super::callbacks::callback;
use crate::check::generics::Generic;
use crate::check::{Checked, Operand};
use crate::language::Extension::NV_cooperative_matrix_decode_vector;
use crate::language::Gate;
use crate::syntax::GenericKind as K;
use crate::ty::{Basic, Size, Ty};

/// The bits of SPIR-V's `TensorAddressingOperands`.
const VIEW: u32 = 1;
const DECODE: u32 = 2;
const DECODE_VECTOR: u32 = 4;

fn rank(call: &Arguments, generic: &Generic) -> u32 {
    call.checker.default_count(Size::Spec(generic.args[0]))
}

/// The arguments are the parameters of the result's type.
pub fn create(call: &mut Arguments, op: Op) -> Checked<Operand> {
    let kind = if op == Op::CreateTensorLayoutNV { K::TensorLayout } else { K::TensorView };
    call.count(1..=usize::MAX)?;
    let mut parameters = SmallVec::new();
    for (index, arg) in call.site.args.iter().enumerate() {
        call.constant(index, arg.ty)?;
        parameters.push(call.checker.type_parameter(arg, kind, index)?);
    }
    let ty = call.checker.checked_generic(kind, None, parameters, call.site.span)?;
    call.returning(op, ty, &Operands::default())
}

/// A layout or view, and the numbers that the copy of it has.
pub fn change(call: &mut Arguments, op: Op) -> Checked<Operand> {
    let is_view = matches!(op, Op::TensorViewSetDimensionNV | Op::TensorViewSetStrideNV | Op::TensorViewSetClipNV);
    call.count(2..=usize::MAX)?;
    let original = call.generic(0, if is_view { K::TensorView } else { K::TensorLayout })?;
    let count = match op {
        Op::TensorLayoutSetClampValueNV => 1,
        Op::TensorViewSetClipNV => 4,
        Op::TensorLayoutSliceNV => 2 * rank(call, &original) as usize,
        _ => rank(call, &original) as usize,
    };
    call.count(count + 1..=count + 1)?;
    let mut operands = Operands::of(&[call.value(0)?]);
    for index in 1..=count {
        operands.ids.push(call.converted(index, Ty::UINT)?);
    }
    call.returning(op, call.ty(0), &operands)
}

/// `(matrix, array, element, layout)`, then perhaps a view, and for a load up to two functions that decode.
pub fn transfer(call: &mut Arguments, op: Op) -> Checked<Operand> {
    let is_write = op == Op::CooperativeMatrixStoreTensorNV;
    let has_view = call.site.args.get(4).is_some_and(|arg| arg.ty != Ty::Function);
    let first_function = 4 + usize::from(has_view);
    call.count(4..=first_function + if is_write { 0 } else { 2 })?;
    let decodes = call.site.args.len() > first_function;
    call.generic(0, K::Matrix)?;
    let layout = call.generic(3, K::TensorLayout)?;
    let array = call.array(1, if decodes { Reach::Buffers } else { Reach::BuffersAndShared }, is_write)?;
    let start = call.element(array, 2)?;
    // A load keeps the components that a view clips away, so it takes the matrix too.
    let mut operands = Operands::of(&[call.address(&start)?, call.value(0)?, call.value(3)?]);
    call.add_access(&mut operands, &start, is_write);
    if operands.literals.is_empty() {
        operands.literals.push(0);
    }
    let mut mask = 0;
    if has_view {
        call.generic(4, K::TensorView)?;
        operands.ids.push(call.value(4)?);
        mask |= VIEW;
    }
    for (index, bit) in (first_function..call.site.args.len()).zip([DECODE, DECODE_VECTOR]) {
        operands.ids.push(decoder(call, index, &layout, bit == DECODE_VECTOR)?);
        mask |= bit;
    }
    operands.literals.push(mask);
    call.transferring(op, is_write, &operands)
}

fn decoder(call: &mut Arguments, index: usize, layout: &Generic, gives_vector: bool) -> Checked<Value> {
    let (function, rank) = (callback(call, index)?, rank(call, layout));
    let fits = match function.parameters[..] {
        [Ty::Reference(_), block, within] => call.is_coordinates(block, rank) && call.is_coordinates(within, rank),
        _ => false,
    };
    call.expect(fits, index, format_args!("be a function of a buffer reference and two `uint[{rank}]`"))?;
    let component = call.checker.component_of(call.ty(0)).unwrap_or(Basic::F32);
    if gives_vector {
        let (gate, span) = (Gate::any(&[NV_cooperative_matrix_decode_vector]), call.site.args[index].span);
        call.checker.require(gate, "a second function that decodes", span)?;
        let fits = matches!(function.result, Ty::Vector(basic, 2 | 4 | 8) if basic == component);
        call.expect(fits, index, format_args!("return a vector of 2, 4 or 8 `{}`", component.name()))?;
    } else {
        call.expect(function.result == Ty::Scalar(component), index, format_args!("return `{}`", component.name()))?;
    }
    Ok(function.reference)
}
