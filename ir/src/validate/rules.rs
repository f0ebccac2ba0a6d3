//! The vocabulary that signatures are written in, and the instruction that they are checked against.

use std::fmt::Display;

use super::describe::{describe, mismatch, with_article};
use crate::spirv::Scope;
use crate::{Error, Module, Op, Place, Pointer, Result, Scalar, Span, Type, TypeData, Types, Value, invalid};

/// The result of an instruction, or one of its id operands.
#[derive(Clone, Copy)]
pub enum Slot {
    Result,
    Arg(usize),
}

pub const RESULT: Slot = Slot::Result;
pub const FIRST: Slot = Slot::Arg(0);
pub const SECOND: Slot = Slot::Arg(1);
pub const THIRD: Slot = Slot::Arg(2);

impl Display for Slot {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        const ORDINALS: [&str; 6] = ["first", "second", "third", "fourth", "fifth", "sixth"];
        match *self {
            Slot::Result => f.write_str("the result"),
            Slot::Arg(index) => match ORDINALS.get(index) {
                Some(ordinal) => write!(f, "the {ordinal} operand"),
                None => write!(f, "operand {}", index + 1),
            },
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Bool,
    Int,
    Float,
    Number,
    Any,
}

/// A set of scalar and vector types. A scalar has width 1, and so has a vector of one.
#[derive(Clone, Copy)]
pub struct Shape {
    family: Family,
    bits: Option<u32>,
    min_width: u32,
    max_width: u32,
    /// `None` for both scalars and vectors.
    is_vector: Option<bool>,
}

pub const BOOLS: Shape = Shape::of(Family::Bool);
pub const INTS: Shape = Shape::of(Family::Int);
pub const FLOATS: Shape = Shape::of(Family::Float);
pub const NUMBERS: Shape = Shape::of(Family::Number);
pub const SCALARS: Shape = Shape::of(Family::Any);

impl Shape {
    const fn of(family: Family) -> Shape {
        Shape { family, bits: None, min_width: 1, max_width: u32::MAX, is_vector: None }
    }

    pub const fn bits(self, bits: u32) -> Shape {
        Shape { bits: Some(bits), ..self }
    }

    pub const fn width(self, width: u32) -> Shape {
        Shape { min_width: width, max_width: width, is_vector: Some(width > 1), ..self }
    }

    pub const fn vectors(self) -> Shape {
        Shape { is_vector: Some(true), ..self }
    }

    #[inline]
    fn as_wide_as(self, types: &Types, model: Type) -> Shape {
        Shape { is_vector: Some(matches!(types[model], TypeData::Vector { .. })), ..self.width(types.width(model)) }
    }

    pub const fn at_least(self, min_width: u32) -> Shape {
        Shape { min_width, ..self }
    }

    #[inline]
    pub fn accepts(self, types: &Types, ty: Type) -> bool {
        let (component, width, is_vector) = match &types[ty] {
            &TypeData::Vector { element, count, .. } => (&types[element], count, true),
            other => (other, 1, false),
        };
        let &TypeData::Scalar(scalar) = component else { return false };
        let is_of_family = match self.family {
            Family::Bool => matches!(scalar, Scalar::Bool),
            Family::Int => scalar.is_int(),
            Family::Float => scalar.is_float(),
            Family::Number => !matches!(scalar, Scalar::Bool),
            Family::Any => true,
        };
        is_of_family
            && self.bits.is_none_or(|bits| bits == scalar.bits())
            && (self.min_width..=self.max_width).contains(&width)
            && self.is_vector != Some(!is_vector)
    }
}

impl Display for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let family = match self.family {
            Family::Bool => "boolean",
            Family::Int => "integer",
            Family::Float => "float",
            Family::Number => "number",
            Family::Any => "scalar",
        };
        let noun = self.bits.map_or_else(|| family.to_string(), |bits| format!("{bits}-bit {family}"));
        match (self.min_width, self.max_width) {
            (1, 1) if self.is_vector == Some(true) => write!(f, "a vector of one {noun}"),
            (1, _) if self.is_vector == Some(true) => write!(f, "a vector of {noun}s"),
            (1, 1) => f.write_str(&with_article(&noun)),
            (1, _) => write!(f, "{} or a vector of them", with_article(&noun)),
            (min, max) if min == max => write!(f, "a vector of {min} {noun}s"),
            (min, _) => write!(f, "a vector of at least {min} {noun}s"),
        }
    }
}

/// What the type in one slot must be. A rule refers only to slots that are checked before it.
#[derive(Clone, Copy)]
pub enum Rule {
    Void,
    /// Anything but void.
    Any,
    /// A 32-bit integer that, if it is a constant, names a scope.
    Scope,
    Is(Shape),
    /// The shape, with as many components as the slot has.
    AsWide(Shape, Slot),
    /// Integers that differ from those in the slot at most in signedness.
    IntsLike(Slot),
    SameAs(Slot),
    ComponentOf(Slot),
    /// The shape, with the component type that the slot has.
    MadeOf(Shape, Slot),
}

pub const ANY: Rule = Rule::Any;
pub const BOOL: Rule = Rule::Is(BOOLS.width(1));
pub const INT: Rule = Rule::Is(INTS.width(1));
pub const FLOAT: Rule = Rule::Is(FLOATS.width(1));
pub const SCOPE: Rule = Rule::Scope;
pub const INT32: Rule = Rule::Is(INTS.bits(32).width(1));
pub const SAME: Rule = Rule::SameAs(RESULT);

/// A node under examination.
pub struct Inst<'a> {
    pub module: &'a Module,
    pub value: Value,
    pub op: Op,
    pub ty: Type,
    pub args: &'a [Value],
    pub literals: &'a [u32],
    pub span: Span,
}

/// The type of a value; void for a `TypeRef`, which only names its type.
#[inline]
pub fn value_type(module: &Module, value: Value) -> Type {
    if module[value].op == Op::TypeRef { Type::VOID } else { module[value].ty }
}

impl<'a> Inst<'a> {
    #[inline]
    pub fn new(module: &'a Module, value: Value, span: Span) -> Inst<'a> {
        let (args, literals) = (module.args(value), module.literals(value));
        Inst { module, value, op: module[value].op, ty: module[value].ty, args, literals, span }
    }

    #[inline]
    pub fn types(&self) -> &'a Types {
        &self.module.types
    }

    /// Void for an operand that is absent or is not a value.
    #[inline]
    pub fn type_of(&self, slot: Slot) -> Type {
        match slot {
            Slot::Result => self.ty,
            Slot::Arg(index) => self.args.get(index).map_or(Type::VOID, |&arg| value_type(self.module, arg)),
        }
    }

    /// Checks the result, then those of the operands that are present. The grammar has counted them.
    #[inline]
    pub fn signature(&self, result: Rule, operands: &[Rule]) -> Result<()> {
        self.expect(RESULT, result)?;
        let present = operands.iter().take(self.args.len());
        present.enumerate().try_for_each(|(index, &rule)| self.expect(Slot::Arg(index), rule))
    }

    /// Checks the operands from `first` on.
    #[inline(always)]
    pub fn expect_rest(&self, first: usize, rule: Rule) -> Result<()> {
        for index in first..self.args.len() {
            self.expect(Slot::Arg(index), rule)?;
        }
        Ok(())
    }

    /// The common rules are met here, without the cost of a call.
    #[inline(always)]
    pub fn expect(&self, slot: Slot, rule: Rule) -> Result<()> {
        let is_met = match rule {
            Rule::Void => self.type_of(slot) == Type::VOID,
            Rule::SameAs(other) => self.type_of(slot) == self.type_of(other),
            Rule::Is(shape) => shape.accepts(self.types(), self.type_of(slot)),
            Rule::MadeOf(shape, other) => {
                let (types, found) = (self.types(), self.type_of(slot));
                shape.accepts(types, found) && types.component(found) == types.component(self.type_of(other))
            }
            _ => false,
        };
        if is_met { Ok(()) } else { self.expect_in_full(slot, rule) }
    }

    #[inline(never)]
    fn expect_in_full(&self, slot: Slot, rule: Rule) -> Result<()> {
        self.expect_of(&slot, self.type_of(slot), rule)?;
        let (Rule::Scope, Slot::Arg(index)) = (rule, slot) else { return Ok(()) };
        match self.module.constant_u32(self.args[index]) {
            Some(scope) if Scope(scope).info().is_none() => {
                Err(invalid!(self.span, "{slot} is {scope}, which is not a scope"))
            }
            _ => self.require(self.module[self.args[index]].place != Place::Local, "a scope must be a constant"),
        }
    }

    /// `expect` for a type that is not a slot's own, or that has a better name.
    pub fn expect_of(&self, subject: &dyn Display, found: Type, rule: Rule) -> Result<()> {
        let types = self.types();
        let shape = match rule {
            Rule::Void => return self.expect_type_of(subject, found, Type::VOID),
            Rule::Any if found == Type::VOID => return Err(self.unexpected(subject, found, "a value")),
            Rule::Any => return Ok(()),
            Rule::SameAs(other) => return self.expect_type_of(subject, found, self.type_of(other)),
            Rule::ComponentOf(other) => {
                return self.expect_type_of(subject, found, types.component(self.type_of(other)));
            }
            Rule::Scope => INTS.bits(32).width(1),
            Rule::Is(shape) => shape,
            Rule::AsWide(shape, other) => shape.as_wide_as(types, self.type_of(other)),
            Rule::IntsLike(other) => {
                let model = self.type_of(other);
                INTS.as_wide_as(types, model).bits(types.scalar_of(model).map_or(0, Scalar::bits))
            }
            Rule::MadeOf(shape, other) => {
                return self.expect_made_of(subject, found, shape, types.component(self.type_of(other)));
            }
        };
        if shape.accepts(types, found) { Ok(()) } else { Err(self.unexpected(subject, found, shape)) }
    }

    pub fn expect_made_of(&self, subject: &dyn Display, found: Type, shape: Shape, component: Type) -> Result<()> {
        self.expect_of(subject, found, Rule::Is(shape))?;
        self.expect_type_of(&format_args!("each component of {subject}"), self.types().component(found), component)
    }

    #[inline]
    pub fn expect_type(&self, slot: Slot, needed: Type) -> Result<()> {
        self.expect_type_of(&slot, self.type_of(slot), needed)
    }

    #[inline]
    pub fn expect_type_of(&self, subject: &dyn Display, found: Type, needed: Type) -> Result<()> {
        if found == needed { Ok(()) } else { Err(self.mismatch(subject, found, needed)) }
    }

    #[inline]
    pub fn pointer(&self, slot: Slot) -> Result<Pointer> {
        self.types().as_pointer(self.type_of(slot)).ok_or_else(|| self.wrong(slot, "a pointer"))
    }

    /// The columns and rows of a matrix.
    pub fn matrix(&self, slot: Slot) -> Result<(u32, u32)> {
        match self.types()[self.type_of(slot)] {
            TypeData::Matrix { column, count, .. } => Ok((count, self.types().width(column))),
            _ => Err(self.wrong(slot, "a matrix")),
        }
    }

    /// Requires a matrix of this size, with the components of the result.
    pub fn expect_matrix(&self, slot: Slot, columns: u32, rows: u32) -> Result<()> {
        if self.matrix(slot)? != (columns, rows) {
            return Err(self.wrong(slot, format_args!("a matrix of {columns} columns and {rows} rows")));
        }
        let component = self.types().component(self.type_of(slot));
        self.expect_of(&format_args!("each component of {slot}"), component, Rule::ComponentOf(RESULT))
    }

    /// The members of a result that must be a struct of two.
    pub fn result_pair(&self) -> Result<[Type; 2]> {
        match self.types().members(self.ty) {
            [first, second] => Ok([first.ty, second.ty]),
            _ => Err(self.wrong(RESULT, "a struct of two members")),
        }
    }

    #[inline]
    pub fn require(&self, holds: bool, otherwise: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(invalid!(self.span, "{otherwise}")) }
    }

    #[cold]
    pub fn wrong(&self, slot: Slot, needed: impl Display) -> Error {
        self.unexpected(&slot, self.type_of(slot), needed)
    }

    #[cold]
    pub fn unexpected(&self, subject: &dyn Display, found: Type, needed: impl Display) -> Error {
        invalid!(self.span, "{subject} is {} where {needed} is needed", describe(self.module, found))
    }

    #[cold]
    fn mismatch(&self, subject: &dyn Display, found: Type, needed: Type) -> Error {
        invalid!(self.span, "{subject} {}", mismatch(self.module, found, needed))
    }
}
