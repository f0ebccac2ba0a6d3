//! Functions as arguments, and the operations on matrices that call one.

use smallvec::SmallVec;
use spivot_ir::{EntityRef, Op, Value};

use super::arguments::{Arguments, Operands};
use super::matrices::{expect_equal, expect_use};
use crate::check::generics::{COLUMNS, ROWS, SCOPE, USE_ACCUMULATOR};
use crate::check::{Checked, Operand};
use crate::syntax::GenericKind as K;
use crate::ty::Ty;

/// The bits of SPIR-V's `CooperativeMatrixReduce`.
const BY_ROW: u32 = 1;
const BY_COLUMN: u32 = 2;
const BY_SQUARE: u32 = 4;

pub struct Callback {
    pub reference: Value,
    pub result: Ty,
    pub parameters: SmallVec<[Ty; 4]>,
}

/// The function that an argument names.
pub fn callback(call: &mut Arguments, index: usize) -> Checked<Callback> {
    let reference = call.value(index)?;
    let Some(id) = call.checker.b.as_function(reference) else {
        return Err(call.refuse(index, "be the name of a function"));
    };
    let function = &call.checker.functions.list[id.index()];
    let (result, parameters) = (function.result, function.parameters.iter().map(|it| it.ty).collect());
    let takes_values = function.parameters.iter().all(|it| it.is_const && !call.checker.is_handle(it.ty));
    call.expect(takes_values, index, "be a function whose parameters are all `const in`, and none opaque")?;
    Ok(Callback { reference, result, parameters })
}

/// NVIDIA's functions have the instructions and capabilities of a later extension.
fn declare_vendor(call: &mut Arguments) {
    let is_nvidia = call.site.name.ends_with("NV");
    let extension = if is_nvidia { "SPV_NV_cooperative_matrix2" } else { "SPV_EXT_cooperative_matrix_maintenance1" };
    call.checker.declare_extension(extension);
}

/// `(out result, matrix, mask, combine)`.
pub fn reduce(call: &mut Arguments, op: Op) -> Checked<Operand> {
    call.count(4..=4)?;
    let (result, source) = (call.generic(0, K::Matrix)?, call.generic(1, K::Matrix)?);
    expect_use(call, 0, &result, USE_ACCUMULATOR)?;
    expect_use(call, 1, &source, USE_ACCUMULATOR)?;
    call.expect(result.element == source.element, 0, "have the components of the second")?;
    expect_equal(call, 0, [result.args[SCOPE], source.args[SCOPE]], "the scope of the second")?;
    let mask = call.known(2)?;
    match mask {
        BY_ROW => expect_equal(call, 0, [result.args[ROWS], source.args[ROWS]], "as many rows as the second")?,
        BY_COLUMN => {
            expect_equal(call, 0, [result.args[COLUMNS], source.args[COLUMNS]], "as many columns as the second")?;
        }
        BY_SQUARE => {
            let size = |value| call.checker.b.constant_u32(value).map(u64::from);
            let is_half =
                |at: usize| size(result.args[at]).zip(size(source.args[at])).is_none_or(|it| 2 * it.0 == it.1);
            call.expect(is_half(ROWS) && is_half(COLUMNS), 0, "have half the rows and columns of the second")?;
        }
        _ => call.expect(mask == BY_ROW | BY_COLUMN, 2, "be one of `gl_CooperativeMatrixReduce...`")?,
    }
    let (combine, component) = (callback(call, 3)?, call.checker.part_type(call.ty(1), 0));
    let fits = combine.result == component && combine.parameters[..] == [component; 2];
    call.expect(fits, 3, "be a function from two components of the matrix to one")?;
    declare_vendor(call);
    let mut operands = Operands::of(&[call.value(1)?, combine.reference]);
    operands.literals.push(mask);
    call.writing(0, op, &operands)
}

/// `(out result, matrix, function, ...)`.
pub fn per_element(call: &mut Arguments, op: Op) -> Checked<Operand> {
    call.count(3..=usize::MAX)?;
    call.generic(1, K::Matrix)?;
    let (matrix, function) = (call.ty(1), callback(call, 2)?);
    call.expect(call.ty(0) == matrix, 0, "have the type of the second")?;
    let component = call.checker.part_type(matrix, 0);
    let fits = function.result == component && function.parameters.starts_with(&[Ty::UINT, Ty::UINT, component]);
    call.expect(fits, 2, "be a function from a row, a column and a component of the matrix to a component")?;
    call.count(function.parameters.len()..=function.parameters.len())?;
    let mut operands = Operands::of(&[call.value(1)?, function.reference]);
    for (index, &parameter) in function.parameters.iter().enumerate().skip(3) {
        // Of a matrix like the second argument, the function gets one component at a time.
        let given = if call.ty(index) == matrix { component } else { call.ty(index) };
        let is_matrix = call.checker.as_generic(given).is_some_and(|generic| generic.is_matrix());
        call.expect(given == parameter && !is_matrix, index, "have the type of the function's parameter")?;
        operands.ids.push(call.value(index)?);
    }
    declare_vendor(call);
    call.writing(0, op, &operands)
}
