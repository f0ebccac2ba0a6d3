//! A row of the tables: one family of overloads, where it exists, and how it becomes IR.

use spivot_ir::spirv::{GroupOperation, StorageClass};
use spivot_ir::{Op, Value};

use super::call::Call;
use crate::check::Checked;
use crate::language::Gate;
use crate::ty::{BASICS, Basic, Precision, Ty};

/// A set of scalar types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Basics(u32);

impl Basics {
    pub const fn of(basics: &[Basic]) -> Basics {
        match basics {
            [] => Basics(0),
            [first, rest @ ..] => Basics(1 << *first as u32 | Basics::of(rest).0),
        }
    }

    pub const fn and(self, other: Basics) -> Basics {
        Basics(self.0 | other.0)
    }

    pub fn contains(self, basic: Basic) -> bool {
        self.0 >> basic as u32 & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Basic> {
        spivot_ir::spirv::bits(self.0).map(|bit| BASICS[bit.trailing_zeros() as usize].0)
    }
}

/// The components of a type in a signature, in terms of the family's scalar type.
#[derive(Clone, Copy)]
pub enum Component {
    Same,
    Is(Basic),
    /// The signed or the unsigned integer as wide as the family's type.
    Signed,
    Unsigned,
}

/// A type in a signature. The first argument with a shape that varies settles that shape for all.
#[derive(Clone, Copy)]
pub enum Pattern {
    /// A scalar or a vector.
    Generic(Component),
    /// A vector.
    Vector(Component),
    /// A vector of a fixed size; 1 for a scalar.
    Sized(Component, u32),
    Matrix,
    SquareMatrix,
    TransposedMatrix,
    /// The vectors as long as a matrix's columns and rows, for `outerProduct`.
    Column,
    Row,
    Exact(Ty),
    Array(Ty, u32),
}

/// What is asked of an argument, and what the instruction gets for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    /// A scalar that stands for a vector as wide as the result.
    Splat,
    /// A constant expression, which may depend on specialisation.
    Constant,
    /// A constant expression whose value is known here.
    Known,
    /// An l-value that is written after the call.
    Out,
    /// The address of an object that has no value, such as a ray query.
    Address,
    /// The address of a fragment input.
    Interpolant,
    /// The address of a buffer or shared variable.
    Atomic,
    /// The `location` of a variable in one of these spaces; the instruction gets the variable.
    Location(&'static [StorageClass]),
}

#[derive(Clone, Copy)]
pub struct Param {
    pub pattern: Pattern,
    pub passing: Passing,
}

impl Param {
    pub const fn new(pattern: Pattern) -> Param {
        Param { pattern, passing: Passing::Value }
    }

    pub const fn exact(ty: Ty) -> Param {
        Param::new(Pattern::Exact(ty))
    }

    pub const fn by(self, passing: Passing) -> Param {
        Param { passing, ..self }
    }
}

/// One thing for each kind of scalar.
#[derive(Clone, Copy)]
pub struct ByKind<T> {
    pub float: T,
    pub signed: T,
    pub unsigned: T,
    pub boolean: T,
}

impl<T: Copy> ByKind<T> {
    pub const fn all(each: T) -> Self {
        ByKind::numbers(each, each, each)
    }

    pub const fn numbers(float: T, signed: T, unsigned: T) -> Self {
        ByKind { float, signed, unsigned, boolean: unsigned }
    }

    pub fn pick(self, basic: Basic) -> T {
        match basic {
            Basic::Bool => self.boolean,
            _ if basic.is_float() => self.float,
            _ if basic.is_signed() => self.signed,
            _ => self.unsigned,
        }
    }
}

pub type Lower = fn(&mut Call, Op) -> Checked<Value>;

#[derive(Clone, Copy)]
pub enum Lowering {
    /// One instruction with the arguments in order. If the last parameter is `out`, it gets the result.
    Plain(ByKind<Op>),
    /// An instruction that gives a struct of two: the result if there is one, then the `out` parameters, last first.
    Pair(ByKind<Op>),
    /// An instruction with the subgroup's scope before the arguments.
    Subgroup(ByKind<Op>, Option<GroupOperation>),
    /// An instruction of an extended set.
    Extended(&'static str, ByKind<u32>),
    /// The function decides, given this opcode.
    With(Lower, Op),
}

/// Where the precision of a result comes from.
#[derive(Clone, Copy)]
pub enum ResultPrecision {
    /// The highest among this many arguments, from the first on.
    Arguments(usize),
    /// In GLSL ES. Desktop GLSL has none of these exceptions, and its results are `highp`.
    Fixed(Precision),
}

#[derive(Clone, Copy)]
pub struct Function {
    pub family: Basics,
    pub result: Pattern,
    pub params: &'static [Param],
    pub lowering: Lowering,
    pub gate: Gate,
    pub precision: ResultPrecision,
}

impl Function {
    pub const fn needs(self, gate: Gate) -> Function {
        Function { gate, ..self }
    }

    pub const fn precision(self, precision: Precision) -> Function {
        Function { precision: ResultPrecision::Fixed(precision), ..self }
    }

    pub const fn precision_of_first(self, count: usize) -> Function {
        Function { precision: ResultPrecision::Arguments(count), ..self }
    }
}
