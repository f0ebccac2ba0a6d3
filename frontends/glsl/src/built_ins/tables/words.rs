//! The vocabulary of the tables. `T` is the specification's `genType`: the family's scalar, or a vector of it.

pub use spivot_ir::Op;

pub use crate::built_ins::function::Passing::{Constant, Known, Out};
pub use crate::built_ins::function::{Basics, ByKind, Component, Function, Lowering, Param, Passing, Pattern};
use crate::built_ins::function::{Lower, ResultPrecision};
pub use crate::language::Extension::{self, *};
pub use crate::language::{Gate, NEVER, Stages};
pub use crate::ty::Precision::{High, Low, Medium};
pub use crate::ty::{Basic, Basic::*, Ty};

pub const BOOLS: Basics = Basics::of(&[Bool]);
pub const SIGNED: Basics = Basics::of(&[I8, I16, I32, I64]);
pub const UNSIGNED: Basics = Basics::of(&[U8, U16, U32, U64]);
pub const INTEGERS: Basics = SIGNED.and(UNSIGNED);
/// The floats that have trigonometry and exponentials.
pub const SHORT_FLOATS: Basics = Basics::of(&[F16, F32]);
pub const FLOATS: Basics = Basics::of(&[F16, F32, F64]);
pub const NUMBERS: Basics = INTEGERS.and(FLOATS);
pub const ANY: Basics = NUMBERS.and(BOOLS);

pub const T: Param = Param::new(Pattern::Generic(Component::Same));
/// `T` where it must be a vector.
pub const V: Param = Param::new(Pattern::Vector(Component::Same));
/// The scalar of `T`.
pub const S: Param = Param::new(Pattern::Sized(Component::Same, 1));
/// The scalar of `T`, for each of its components.
pub const SPLAT: Param = S.by(Passing::Splat);
pub const VOID: Param = Param::exact(Ty::Void);
pub const BOOL: Param = vec(Bool, 1);
pub const INT: Param = vec(I32, 1);
pub const UINT: Param = vec(U32, 1);
pub const FLOAT: Param = vec(F32, 1);
pub const VEC2: Param = vec(F32, 2);
pub const VEC3: Param = vec(F32, 3);
pub const VEC4: Param = vec(F32, 4);
pub const UVEC2: Param = vec(U32, 2);
pub const UVEC4: Param = vec(U32, 4);

pub const fn vec(basic: Basic, count: u32) -> Param {
    Param::exact(Ty::vector(basic, count))
}

/// `T` with other components.
pub const fn t_of(basic: Basic) -> Param {
    Param::new(Pattern::Generic(Component::Is(basic)))
}

/// A family of overloads.
pub const fn over(family: Basics, result: Param, params: &'static [Param], lowering: Lowering) -> Function {
    let precision = ResultPrecision::Arguments(params.len());
    Function { family, result: result.pattern, params, lowering, gate: Gate::ALWAYS, precision }
}

/// A single signature, or a family that varies only in size.
pub const fn one(result: Param, params: &'static [Param], lowering: Lowering) -> Function {
    over(Basics::of(&[F32]), result, params, lowering)
}

pub const fn op(op: Op) -> Lowering {
    Lowering::Plain(ByKind::all(op))
}

pub const fn ops(float: Op, signed: Op, unsigned: Op) -> Lowering {
    Lowering::Plain(ByKind::numbers(float, signed, unsigned))
}

pub const fn extended(set: &'static str, number: u32) -> Lowering {
    Lowering::Extended(set, ByKind::all(number))
}

pub const fn with(lower: Lower, op: Op) -> Lowering {
    Lowering::With(lower, op)
}

pub const LONG_VECTORS: Gate = Gate::any(&[EXT_long_vector]);
pub const SHADER5: Gate = Gate::since(400, 310).or(&[ARB_gpu_shader5, NV_gpu_shader5]);
