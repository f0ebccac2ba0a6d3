//! How a row of the table describes a family of overloads, and C++'s choice among them.

use smallvec::SmallVec;
use spivot_ir::{Op, Span, Value};
use spivot_passes::Emitter;

use super::packing::Format;
use super::subgroups::{Group, Pattern, Reduction};
use super::{Call, NO_OVERLOAD, refuse_call, type_name};
use crate::check::{Checked, Checker, Operand, Rank};
use crate::ty::{Basic, Space, Ty};

/// One overload for each type of the family.
#[derive(Clone, Copy)]
pub struct Function {
    pub family: Family,
    pub parameters: &'static [Parameter],
    pub result: Parameter,
    pub lowering: Lowering,
    /// What it is in `metal::fast`, which may ignore NaNs and edge cases.
    pub fast: Option<Op>,
}

#[derive(Clone, Copy)]
pub enum Family {
    /// Scalars and vectors of these components, from the first width to the second.
    Numbers(&'static [Basic], u8, u8),
    /// A template: the type of the first argument, if it is one that passes this test.
    Deduced(fn(Ty) -> bool),
}

#[derive(Clone, Copy)]
pub enum Parameter {
    /// The type of the family.
    Generic,
    /// Its shape with other components.
    Like(Basic),
    Unsigned,
    Component,
    Transposed,
    Fixed(Ty),
    /// A `ushort` that counts lanes. It is passed as a `uint`, so that it needs no 16-bit arithmetic.
    Lane,
    /// An enum of the prelude.
    Enum(&'static str),
    /// A reference to `thread` memory that gets a second result.
    Output(&'static Parameter),
}

#[derive(Clone, Copy)]
pub enum Lowering {
    Op(Op),
    Formula(fn(&mut Emitter, &[Value]) -> Value),
    Pack(&'static Format),
    Unpack(&'static Format),
    Reduce(Reduction, Group),
    Shuffle(Pattern, Group),
    Special(fn(&mut Call) -> Checked<Value>),
}

impl Function {
    pub const fn new(family: Family, result: Parameter, parameters: &'static [Parameter], lowering: Lowering) -> Self {
        Function { family, parameters, result, lowering, fast: None }
    }

    pub const fn or_fast(self, op: Op) -> Function {
        Function { fast: Some(op), ..self }
    }
}

impl Family {
    fn members(self, args: &[Operand]) -> SmallVec<[Ty; 16]> {
        match self {
            Family::Numbers(basics, low, high) => {
                basics.iter().flat_map(|&basic| (low..=high).map(move |count| Ty::vector(basic, count))).collect()
            }
            Family::Deduced(fits) => {
                args.first().map(|arg| arg.ty.unpacked()).filter(|&ty| fits(ty)).into_iter().collect()
            }
        }
    }
}

impl Parameter {
    pub fn instantiate(self, generic: Ty) -> Ty {
        let basic = generic.basic().unwrap_or(Basic::U32);
        match (self, generic) {
            (Parameter::Like(other), _) => generic.with_basic(other),
            (Parameter::Unsigned, _) => generic.with_basic(Basic::unsigned(basic.bytes())),
            (Parameter::Component, _) => Ty::Scalar(basic),
            (Parameter::Transposed, Ty::Matrix { columns, rows, .. }) => {
                Ty::Matrix { basic, columns: rows, rows: columns }
            }
            (Parameter::Fixed(ty), _) => ty,
            (Parameter::Lane, _) => Ty::Scalar(Basic::U16),
            (Parameter::Output(inner), _) => inner.instantiate(generic),
            _ => generic,
        }
    }

    fn rank(self, c: &mut Checker, generic: Ty, arg: &Operand) -> Option<Rank> {
        let ty = self.instantiate(generic);
        match self {
            Parameter::Enum(name) => (type_name(c, arg.ty) == name).then_some(Rank::Exact),
            Parameter::Output(_) => {
                let place = arg.place()?;
                let has_address = !place.is_component && place.swizzle.is_none();
                let is_writable = place.space() == Space::Thread && !place.qualifiers.is_read_only();
                (arg.ty == ty && has_address && is_writable).then_some(Rank::Exact)
            }
            _ => c.rank(arg, ty.into()),
        }
    }

    /// The value of an argument, unless it is an output.
    pub fn pass(self, c: &mut Checker, generic: Ty, arg: &Operand) -> Checked<Option<Value>> {
        match self {
            Parameter::Output(_) => Ok(None),
            Parameter::Enum(_) => c.value(arg).map(Some),
            Parameter::Lane => c.implicit(arg, Ty::UINT).map(Some),
            _ => c.implicit(arg, self.instantiate(generic)).map(Some),
        }
    }
}

/// The overload that is no worse than any other for every argument, and the type of its family.
pub fn resolve(
    c: &mut Checker,
    name: &str,
    functions: impl Iterator<Item = Function>,
    args: &[Operand],
    is_exact: bool,
    span: Span,
) -> Checked<(Function, Ty)> {
    let mut viable: Vec<(SmallVec<[Rank; 4]>, Function, Ty)> = Vec::new();
    for function in functions.filter(|function| function.parameters.len() == args.len()) {
        for generic in function.family.members(args) {
            let ranks = function.parameters.iter().zip(args).map(|(parameter, arg)| parameter.rank(c, generic, arg));
            let Some(ranks) = ranks.collect::<Option<SmallVec<[Rank; 4]>>>() else { continue };
            if ranks.iter().all(|&rank| rank == Rank::Exact) {
                return Ok((function, generic));
            }
            viable.extend((!is_exact).then_some((ranks, function, generic)));
        }
    }
    let beats = |own: &[Rank], other: &[Rank]| own != other && own.iter().zip(other).all(|(own, other)| own <= other);
    let is_best = |own: &[Rank]| viable.iter().filter(|other| !beats(own, &other.0)).count() == 1;
    match viable.iter().find(|candidate| is_best(&candidate.0)) {
        Some(&(_, function, generic)) => Ok((function, generic)),
        None if viable.is_empty() => Err(refuse_call(c, name, NO_OVERLOAD, args, span)),
        None => Err(refuse_call(c, name, "is ambiguous for the arguments", args, span)),
    }
}
