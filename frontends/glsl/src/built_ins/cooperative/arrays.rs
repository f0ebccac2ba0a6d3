//! `GL_QCOM_cooperative_matrix_conversion`: between arrays, and between an array for each invocation and a matrix.

use spivot_ir::Op;
use spivot_ir::spirv::Scope;

use super::arguments::{Arguments, Operands};
use crate::check::generics::{COLUMNS, ROWS, SCOPE, USE, USE_ACCUMULATOR, USE_B};
use crate::check::{Checked, Operand};
use crate::syntax::GenericKind as K;
use crate::ty::Basic::{self, F16, F32, I8, I32, U8, U32};
use crate::ty::{Size, Ty};

const WORDS_AND_HALVES: &[Basic] = &[I32, U32, F32, F16];
const FACTORS: &[Basic] = &[F32, F16, I8, U8];
/// A row of an A matrix, or a column of a B matrix, has this many bits.
const FACTOR_BITS: u64 = 256;

fn listed(basics: &[Basic]) -> String {
    basics.iter().map(|basic| format!("`{}`", basic.name())).collect::<Vec<_>>().join(" or ")
}

/// The elements of an array, and its size in bits unless that depends on specialisation.
fn array_of(call: &mut Arguments, index: usize, allowed: &[Basic]) -> Checked<(Basic, Option<u64>)> {
    match call.checker.as_array(call.ty(index)) {
        Some((Ty::Scalar(basic), size)) if allowed.contains(&basic) => {
            Ok((basic, if let Size::Fixed(count) = size { Some(bits(basic, count)) } else { None }))
        }
        _ => Err(call.refuse(index, format_args!("be an array of {}", listed(allowed)))),
    }
}

fn bits(basic: Basic, count: u32) -> u64 {
    u64::from(basic.bits()) * u64::from(count)
}

/// `(source, out target)`.
pub fn reinterpret(call: &mut Arguments, op: Op) -> Checked<Operand> {
    call.count(2..=2)?;
    let (source, target) = (array_of(call, 0, WORDS_AND_HALVES)?, array_of(call, 1, WORDS_AND_HALVES)?);
    call.expect(source.1.zip(target.1).is_none_or(|it| it.0 == it.1), 1, "have as many bytes as the first")?;
    let operands = Operands::of(&[call.value(0)?]);
    call.writing(1, op, &operands)
}

/// `(source, start, out target)`.
pub fn slice(call: &mut Arguments, op: Op) -> Checked<Operand> {
    call.count(3..=3)?;
    let (basic, source) = array_of(call, 0, WORDS_AND_HALVES)?;
    let (target, start) = (array_of(call, 2, &[basic])?.1, call.converted(1, Ty::INT)?);
    let skipped = bits(basic, call.checker.b.constant_u32(start).unwrap_or(0));
    let fits = source.zip(target).is_none_or(|(source, target)| skipped + target <= source);
    call.expect(fits, 2, "lie within the first, from where the second says")?;
    let operands = Operands::of(&[call.value(0)?, start]);
    call.writing(2, op, &operands)
}

/// `(array, out matrix)` or `(matrix, out array)`.
pub fn convert(call: &mut Arguments, op: Op) -> Checked<Operand> {
    call.count(2..=2)?;
    let (array_at, matrix_at) = if op == Op::CompositeConstructCoopMatQCOM { (0, 1) } else { (1, 0) };
    let matrix = call.generic(matrix_at, K::Matrix)?;
    let number = |at: usize| call.checker.b.constant_u32(matrix.args[at]);
    let (scope, purpose, basic) = (number(SCOPE), number(USE), matrix.element.unwrap_or(F32));
    let line = number(if purpose == Some(USE_B) { ROWS } else { COLUMNS }).map(|count| bits(basic, count));
    call.expect(scope.is_none_or(|scope| scope == Scope::Subgroup.0), matrix_at, "have the scope of a subgroup")?;
    let is_factor = purpose != Some(USE_ACCUMULATOR);
    let allowed = if is_factor { FACTORS } else { WORDS_AND_HALVES };
    call.expect(allowed.contains(&basic), matrix_at, format_args!("have components of {}", listed(allowed)))?;
    let fits = !is_factor || line.is_none_or(|line| line == FACTOR_BITS);
    call.expect(fits, matrix_at, "have 32 bytes for each invocation")?;
    let (wanted, size) = (if is_factor { Some(FACTOR_BITS) } else { line }, array_of(call, array_at, &[basic, U32])?.1);
    let fits = wanted.zip(size).is_none_or(|(wanted, size)| wanted == size);
    call.expect(fits, array_at, "have as many bytes as the matrix has for each invocation")?;
    let operands = Operands::of(&[call.value(0)?]);
    call.writing(1, op, &operands)
}
