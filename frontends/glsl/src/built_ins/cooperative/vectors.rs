//! The functions of `GL_NV_cooperative_vector`. They reach memory by a whole array and an offset in bytes.

use spivot_ir::{Op, Value};

use super::arguments::{Arguments, Operands, Reach};
use super::matrices::{B_SIGNED, RESULT_SIGNED, sign_bit};
use crate::check::{Checked, Operand};
use crate::syntax::GenericKind as K;
use crate::ty::Ty;

/// The address of the array at `index`, and the offset that follows it.
fn location(call: &mut Arguments, index: usize, reach: Reach, is_write: bool) -> Checked<[Value; 2]> {
    let array = call.array_of_numbers(index, reach, is_write)?;
    let offset = call.offset(index + 1)?;
    Ok([call.address(array)?, call.checker.value(&offset)?])
}

/// `(vector, array, offset)`.
pub fn transfer(call: &mut Arguments, op: Op) -> Checked<Operand> {
    let is_write = op == Op::CooperativeVectorStoreNV;
    call.count(3..=3)?;
    call.generic(0, K::VectorNv)?;
    let mut operands = Operands::of(&location(call, 1, Reach::BuffersAndShared, is_write)?);
    if is_write {
        operands.ids.push(call.value(0)?);
    }
    call.add_access(&mut operands, &call.site.args[1], is_write);
    call.transferring(op, is_write, &operands)
}

/// `(out result, input, its interpretation)`, the matrix and perhaps the bias as `(array, offset, interpretation)`,
/// and `(rows, columns, layout, transpose, stride)`.
pub fn multiply(call: &mut Arguments, op: Op) -> Checked<Operand> {
    let shape = if op == Op::CooperativeVectorMatrixMulAddNV { 9 } else { 6 };
    call.count(shape + 5..=shape + 5)?;
    let (result, input) = (call.generic(0, K::VectorNv)?, call.generic(1, K::VectorNv)?);
    let mut operands = Operands::of(&[call.value(1)?, call.constant(2, Ty::INT)?]);
    for index in (3..shape).step_by(3) {
        operands.ids.extend(location(call, index, Reach::Buffers, false)?);
        operands.ids.push(call.constant(index + 2, Ty::INT)?);
    }
    let rows = call.constant(shape, Ty::UINT)?;
    call.expect(call.checker.may_equal(rows, result.args[0]), shape, "be the length of the result")?;
    operands.ids.push(rows);
    for (index, ty) in (shape + 1..).zip([Ty::UINT, Ty::INT, Ty::BOOL]) {
        operands.ids.push(call.constant(index, ty)?);
    }
    operands.ids.push(call.converted(shape + 4, Ty::UINT)?);
    let mask = sign_bit(&input, B_SIGNED) | sign_bit(&result, RESULT_SIGNED);
    operands.literals.extend((mask != 0).then_some(mask));
    call.writing(0, op, &operands)
}

/// `(left, right, array, offset, stride, layout, interpretation)`.
pub fn outer_product(call: &mut Arguments, op: Op) -> Checked<Operand> {
    call.count(7..=7)?;
    let (left, right) = (call.generic(0, K::VectorNv)?, call.generic(1, K::VectorNv)?);
    call.expect(left.element == right.element, 1, "have the components of the first")?;
    let mut operands = Operands::of(&location(call, 2, Reach::Buffers, true)?);
    operands.ids.extend([call.value(0)?, call.value(1)?, call.constant(5, Ty::INT)?, call.constant(6, Ty::INT)?]);
    operands.ids.push(call.converted(4, Ty::UINT)?);
    call.returning(op, Ty::Void, &operands)
}

/// `(vector, array, offset)`.
pub fn accumulate(call: &mut Arguments, op: Op) -> Checked<Operand> {
    call.count(3..=3)?;
    call.generic(0, K::VectorNv)?;
    let mut operands = Operands::of(&location(call, 1, Reach::Buffers, true)?);
    operands.ids.push(call.value(0)?);
    call.returning(op, Ty::Void, &operands)
}
