//! Conversions between scalar types, implicit and explicit.

use spivot_ir::{Op, Span, Value};
use spivot_passes::conversion_op;

use super::{Checked, Checker, Operand, fail};
use crate::language::{Extension as E, Gate};
use crate::ty::{Basic, Ty};

/// How an argument gets to the type of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    Exact,
    /// A narrow integer to `int`, or a float to a wider one.
    Promotion,
    /// `float16_t` to `double`, which is worse than to `float`.
    DoublePromotion,
    IntegerToFloat,
    IntegerToDouble,
    Other,
}

impl Conversion {
    /// A partial order.
    pub fn is_better_than(self, other: Conversion) -> bool {
        use Conversion::*;
        match self {
            Exact => other != Exact,
            Promotion => !matches!(other, Exact | Promotion),
            DoublePromotion => matches!(other, IntegerToFloat | IntegerToDouble | Other),
            IntegerToFloat => other == IntegerToDouble,
            IntegerToDouble | Other => false,
        }
    }
}

const EXPLICIT_TYPES: &[E] = &[
    E::EXT_shader_explicit_arithmetic_types,
    E::EXT_shader_explicit_arithmetic_types_int8,
    E::EXT_shader_explicit_arithmetic_types_int16,
    E::EXT_shader_explicit_arithmetic_types_int32,
    E::EXT_shader_explicit_arithmetic_types_int64,
    E::EXT_shader_explicit_arithmetic_types_float16,
    E::EXT_shader_explicit_arithmetic_types_float32,
    E::EXT_shader_explicit_arithmetic_types_float64,
    E::NV_gpu_shader5,
];

/// What it takes to compute with a type, and not just to store and convert it.
pub fn arithmetic_gate(basic: Basic) -> Gate {
    const ALL: E = E::EXT_shader_explicit_arithmetic_types;
    Gate::any(match basic {
        Basic::I8 | Basic::U8 => &[E::EXT_shader_explicit_arithmetic_types_int8, ALL, E::NV_gpu_shader5],
        Basic::I16 | Basic::U16 => {
            &[E::EXT_shader_explicit_arithmetic_types_int16, ALL, E::AMD_gpu_shader_int16, E::NV_gpu_shader5]
        }
        Basic::F16 => {
            &[E::EXT_shader_explicit_arithmetic_types_float16, ALL, E::AMD_gpu_shader_half_float, E::NV_gpu_shader5]
        }
        _ => return Gate::ALWAYS,
    })
}

impl Checker<'_> {
    /// Whether, and how well, a value converts without being asked to.
    pub fn conversion(&self, from: Ty, to: Ty) -> Option<Conversion> {
        if from == to {
            return Some(Conversion::Exact);
        }
        match (from.basic(), to.basic()) {
            (Some(source), Some(target)) if from.with_basic(target) == to => self.basic_conversion(source, target),
            (None, None) => self.pointer_conversion(from, to).or_else(|| self.generic_conversion(from, to)),
            _ => None,
        }
    }

    pub fn basic_conversion(&self, from: Basic, to: Basic) -> Option<Conversion> {
        use Basic::*;
        let conversion = match (from, to) {
            _ if from == to => return Some(Conversion::Exact),
            (I8 | U8 | I16 | U16, I32) | (F16, F32) | (F32, F64) => Conversion::Promotion,
            (F16, F64) => Conversion::DoublePromotion,
            (BFloat16, F32) | (E5M2 | E4M3 | E3M2 | E2M3 | E2M1, F16) => return Some(Conversion::Promotion),
            (E3M2 | E2M3 | E2M1, F32 | F64) => return Some(Conversion::Other),
            (BFloat16, F64) | (E5M2 | E4M3, BFloat16 | F32 | F64) => return Some(Conversion::Other),
            _ if !from.is_integer() => return None,
            (_, F64) => Conversion::IntegerToDouble,
            (_, F16 | F32) if from.bits() <= to.bits() => Conversion::IntegerToFloat,
            _ if to.is_integer() && from < to => Conversion::Other,
            _ => return None,
        };
        let language = &self.language;
        let has_any = match (from, to) {
            (I32, U32) => language.since(400, u16::MAX) || language.has(E::ARB_gpu_shader5),
            _ => language.since(120, u16::MAX),
        };
        let is_allowed =
            has_any || language.has(E::EXT_shader_implicit_conversions) || language.has_any(EXPLICIT_TYPES);
        let computes = |basic| language.allows(arithmetic_gate(basic));
        // Widening takes no arithmetic, so any of the extensions for explicit types brings it.
        let is_widened = from.is_float() == to.is_float() && language.has_any(EXPLICIT_TYPES);
        (is_allowed && (computes(from) || is_widened) && computes(to)).then_some(conversion)
    }

    /// The operand's value as a `to`, by an implicit conversion. `what` is the subject of the message.
    #[inline]
    pub fn implicit(&mut self, operand: &Operand, to: Ty, what: impl std::fmt::Display) -> Checked<Value> {
        if operand.ty == to { self.value(operand) } else { self.implicit_change(operand, to, &what) }
    }

    fn implicit_change(&mut self, operand: &Operand, to: Ty, what: &dyn std::fmt::Display) -> Checked<Value> {
        if self.conversion(operand.ty, to).is_none() {
            return Err(self.mismatch(operand.ty, to, what, operand.span));
        }
        let value = self.value(operand)?;
        let converted = match (to, to.basic()) {
            (_, Some(basic)) => self.convert_value(value, operand.ty, basic),
            (Ty::Generic(_), _) => self.convert_generic(value, operand.ty, to),
            _ => return Ok(self.convert_pointer(value, operand.ty, to)),
        };
        let precision = if self.takes_precision(to) { operand.precision } else { Default::default() };
        self.mark(converted, precision, operand.is_non_uniform);
        Ok(converted)
    }

    pub fn mismatch(&mut self, found: Ty, wanted: Ty, what: impl std::fmt::Display, span: Span) -> super::Reported {
        let (found_name, wanted_name) = (self.describe(found), self.describe(wanted));
        let reported = self.error(span, format_args!("{what} must be `{wanted_name}`, but is `{found_name}`"));
        match (found.basic(), wanted.basic()) {
            (Some(_), Some(basic)) if found.with_basic(basic) == wanted => {
                self.note(Span::NONE, format_args!("there is no implicit conversion; write `{wanted_name}(...)`"))
            }
            _ if found_name == wanted_name => self.note(Span::NONE, "these are two types that are spelled alike"),
            _ => reported,
        }
    }

    /// The type that the components of two operands are both converted to.
    pub fn common_basic(&self, left: Basic, right: Basic) -> Option<Basic> {
        let to_right = || self.basic_conversion(left, right).map(|_| right);
        to_right().or_else(|| self.basic_conversion(right, left).map(|_| left))
    }

    /// Fails if values of this type can only be stored and converted.
    #[inline]
    pub fn require_arithmetic(&mut self, basic: Basic, span: Span) -> Checked<()> {
        let is_usual = matches!(basic, Basic::F32 | Basic::I32 | Basic::U32);
        if is_usual { Ok(()) } else { self.require_unusual_arithmetic(basic, span) }
    }

    fn require_unusual_arithmetic(&mut self, basic: Basic, span: Span) -> Checked<()> {
        if basic.is_encoded() {
            return fail!(self, span, "`{}` has no arithmetic: convert it first", basic.name());
        }
        self.require(arithmetic_gate(basic), format_args!("arithmetic on `{}`", basic.name()), span)
    }

    /// The extensions for storage alone allow their types only in blocks and interfaces.
    pub fn require_variables_of(&mut self, ty: Ty, span: Span) -> Checked<()> {
        let Some(basic) = self.innermost(ty).basic().filter(|basic| basic.bits() < 32) else { return Ok(()) };
        self.require(arithmetic_gate(basic), format_args!("a `{}` outside a block", basic.name()), span)
    }

    /// Converts each component of a value that has components, as a constructor does.
    pub fn convert_value(&mut self, value: Value, from: Ty, to: Basic) -> Value {
        if let Ty::Generic(_) = from {
            let target = self.with_component(from, to);
            return self.convert_generic(value, from, target);
        }
        let Some(source) = from.basic().filter(|&source| source != to) else { return value };
        // Vulkan converts the microscaling types only to and from floats.
        if source.max(to) >= Basic::E3M2 && source.min(to).is_integer() {
            let wide = self.b.convert(value, Basic::F32.scalar());
            return self.b.convert(wide, to.scalar());
        }
        // A constant of a type that is only for storage would take the capability for arithmetic.
        let is_only_stored = to.bits() < 32 && !self.language.allows(arithmetic_gate(to)) && !self.scopes.is_global();
        let op = conversion_op(source.scalar(), to.scalar());
        let only_resizes = source != Basic::Bool
            && to != Basic::Bool
            && source.bits() != to.bits()
            && from.width().is_some()
            && (matches!(op, Op::FConvert | Op::SConvert) || op == Op::UConvert && !to.is_signed());
        if is_only_stored && only_resizes {
            let ty = self.lower(from.with_basic(to));
            return self.b.builder.emit(op, ty, &[value]);
        }
        self.b.convert(value, to.scalar())
    }
}
