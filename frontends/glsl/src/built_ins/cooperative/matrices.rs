//! Loads, stores, products and conversions of cooperative matrices.

use spivot_ir::Op;
use spivot_ir::spirv::{Capability, Decoration};

use super::arguments::{Arguments, Operands, Reach};
use crate::check::generics::{COLUMNS, Generic, ROWS, SCOPE, USE_A, USE_ACCUMULATOR, USE_B};
use crate::check::{Checked, Operand};
use crate::syntax::GenericKind as K;
use crate::ty::{Basic, Ty};
use spivot_passes::conversion_op;

/// The bits of SPIR-V's `CooperativeMatrixOperands`.
const A_SIGNED: u32 = 1;
pub const B_SIGNED: u32 = 2;
const C_SIGNED: u32 = 4;
pub const RESULT_SIGNED: u32 = 8;
const SATURATING: u32 = 16;

/// SPIR-V's `CooperativeMatrixLayout`.
const CORE_LAYOUTS: [u32; 2] = [0, 1];
const ARM_LAYOUTS: [u32; 2] = [4202, 4203];

const NVIDIA: K = K::MatrixNv(Basic::F32);

/// `bit` if the components are signed integers.
pub fn sign_bit(generic: &Generic, bit: u32) -> u32 {
    if generic.element.is_some_and(Basic::is_signed) { bit } else { 0 }
}

/// `(matrix, array, element, stride, layout)`. NVIDIA's layout is a boolean, which its instructions have last.
pub fn transfer(call: &mut Arguments, op: Op) -> Checked<Operand> {
    let is_nvidia = matches!(op, Op::CooperativeMatrixLoadNV | Op::CooperativeMatrixStoreNV);
    let is_write = matches!(op, Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixStoreNV);
    call.count(5..=5)?;
    call.generic(0, if is_nvidia { NVIDIA } else { K::Matrix })?;
    let array = call.array_of_numbers(1, Reach::BuffersAndShared, is_write)?;
    let start = call.element(array, 2)?;
    let mut operands = Operands::of(&[call.address(&start)?]);
    if is_write {
        operands.ids.push(call.value(0)?);
    }
    let stride = call.converted(3, Ty::UINT)?;
    operands.ids.extend(if is_nvidia { [stride, call.constant(4, Ty::BOOL)?] } else { [layout(call, 4)?, stride] });
    call.add_access(&mut operands, &start, is_write);
    call.transferring(op, is_write, &operands)
}

fn layout(call: &mut Arguments, index: usize) -> Checked<spivot_ir::Value> {
    let layout = call.constant(index, Ty::INT)?;
    let number = call.checker.b.constant_u32(call.checker.b.default_of(layout));
    if number.is_some_and(|number| ARM_LAYOUTS.contains(&number)) {
        call.checker.declare_capability(Capability::CooperativeMatrixLayoutsARM);
    } else if let Some(number) = call.checker.b.constant_u32(layout) {
        call.expect(CORE_LAYOUTS.contains(&number), index, "be one of `gl_CooperativeMatrixLayout...`")?;
    }
    Ok(layout)
}

/// Fails unless a parameter of the matrix at `index` may equal one of another matrix.
pub fn expect_equal(call: &mut Arguments, index: usize, pair: [spivot_ir::Value; 2], what: &str) -> Checked<()> {
    call.expect(call.checker.may_equal(pair[0], pair[1]), index, format_args!("have {what}"))
}

pub fn expect_use(call: &mut Arguments, index: usize, matrix: &Generic, wanted: u32) -> Checked<()> {
    let name = ["A", "B", "Accumulator"][wanted as usize];
    call.expect(call.checker.may_have_use(matrix, &[wanted]), index, format_args!("have the use `gl_MatrixUse{name}`"))
}

pub fn multiply_add(call: &mut Arguments, op: Op) -> Checked<Operand> {
    let kind = if op == Op::CooperativeMatrixMulAddNV { NVIDIA } else { K::Matrix };
    call.count(3..=if kind == K::Matrix { 4 } else { 3 })?;
    let [a, b, c] = [call.generic(0, kind)?, call.generic(1, kind)?, call.generic(2, kind)?];
    expect_equal(call, 1, [b.args[SCOPE], a.args[SCOPE]], "the scope of the first")?;
    expect_equal(call, 2, [c.args[SCOPE], a.args[SCOPE]], "the scope of the first")?;
    let sizes = [
        (1, b.args[ROWS], a.args[COLUMNS], "as many rows as the first has columns"),
        (2, c.args[ROWS], a.args[ROWS], "as many rows as the first"),
        (2, c.args[COLUMNS], b.args[COLUMNS], "as many columns as the second"),
    ];
    for (index, own, other, what) in sizes {
        // Two constants can be specialised apart. Two expressions of them may always be equal.
        let is_derived = |size| !matches!(call.checker.b[size].op, Op::Constant | Op::SpecConstant);
        call.expect(own == other || is_derived(own) || is_derived(other), index, format_args!("have {what}"))?;
    }
    let mut operands = Operands::of(&[call.value(0)?, call.value(1)?, call.value(2)?]);
    if kind == K::Matrix {
        for (index, (matrix, wanted)) in [(&a, USE_A), (&b, USE_B), (&c, USE_ACCUMULATOR)].into_iter().enumerate() {
            expect_use(call, index, matrix, wanted)?;
        }
        let mut mask = sign_bit(&a, A_SIGNED) | sign_bit(&b, B_SIGNED) | sign_bit(&c, C_SIGNED | RESULT_SIGNED);
        if call.site.args.len() == 4 {
            let asked = call.known(3)?;
            call.expect(asked < 2 * SATURATING, 3, "have only the bits of `gl_MatrixOperands...`")?;
            mask |= asked;
        }
        operands.literals.extend((mask != 0).then_some(mask));
    }
    call.returning(op, call.ty(2), &operands)
}

/// `(out result, matrix)`.
pub fn transpose(call: &mut Arguments, op: Op) -> Checked<Operand> {
    call.count(2..=2)?;
    let (result, source) = (call.generic(0, K::Matrix)?, call.generic(1, K::Matrix)?);
    expect_use(call, 1, &source, USE_ACCUMULATOR)?;
    let is_nvidia = op == Op::CooperativeMatrixTransposeNV;
    if is_nvidia || !call.checker.may_have_use(&result, &[USE_A]) {
        expect_use(call, 0, &result, USE_B)?;
    }
    call.expect(!is_nvidia || result.element == source.element, 0, "have the components of the second")?;
    expect_equal(call, 0, [result.args[SCOPE], source.args[SCOPE]], "the scope of the second")?;
    expect_equal(call, 0, [result.args[ROWS], source.args[COLUMNS]], "as many rows as the second has columns")?;
    expect_equal(call, 0, [result.args[COLUMNS], source.args[ROWS]], "as many columns as the second has rows")?;
    let operands = Operands::of(&[call.value(1)?]);
    let ty = call.checker.with_component(call.ty(0), source.element.unwrap_or(Basic::F32));
    let lowered = call.checker.lower(ty);
    let transposed = call.emit(op, lowered, &operands);
    if !is_nvidia {
        call.checker.b.decorate(transposed, Decoration::CooperativeMatrixTransposeEXT, &[]);
    }
    let converted = call.checker.convert_generic(transposed, ty, call.ty(0));
    call.write(0, converted)
}

/// `(matrix, index)`: the row and column of one of the invocation's components.
pub fn coordinate(call: &mut Arguments, op: Op) -> Checked<Operand> {
    call.count(2..=2)?;
    call.generic(0, K::Matrix)?;
    let operands = Operands::of(&[call.value(0)?, call.converted(1, Ty::UINT)?]);
    call.returning(op, Ty::Vector(Basic::U32, 2), &operands)
}

/// `saturatedConvertEXT(out result, matrix)`.
pub fn saturate(call: &mut Arguments) -> Checked<Operand> {
    call.count(2..=2)?;
    let (result, source) = (call.generic(0, K::Matrix)?, call.generic(1, K::Matrix)?);
    let Some(target @ (Basic::E5M2 | Basic::E4M3)) = result.element else {
        return Err(call.refuse(0, "have components of `floate5m2_t` or `floate4m3_t`"));
    };
    let (from, to) = (call.ty(1), call.ty(0));
    let Some(source) = source.element.filter(|&it| it != target && call.checker.converts_whole(from, to)) else {
        return Err(call.refuse(1, "have the shape of the first, and other components"));
    };
    call.checker.note_change_of_use(from, to);
    let operands = Operands::of(&[call.value(1)?]);
    let converted = call.emit(conversion_op(source.scalar(), target.scalar()), result.lowered, &operands);
    call.checker.b.decorate(converted, Decoration::SaturatedToLargestFloat8NormalConversionEXT, &[]);
    call.write(0, converted)
}
