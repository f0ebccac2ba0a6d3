//! Tables written by `tools/generate_grammar.py`, and the short constructors that they are written with.

#[rustfmt::skip]
pub mod enums;
#[rustfmt::skip]
pub mod extended;
#[rustfmt::skip]
#[allow(non_upper_case_globals)]
pub mod names;
#[rustfmt::skip]
pub mod ops;

pub(super) mod prelude {
    pub use crate::spirv::Kind::*;
    pub use crate::spirv::{Capability as C, EnumKind as E, *};

    pub const NEVER: Version = Version::NEVER;
    pub const FREE: Needs = needs(Version(1, 0), NEVER, &[], &[]);

    type Names = &'static [&'static str];

    pub const fn needs(since: Version, until: Version, capabilities: &'static [C], extensions: Names) -> Needs {
        Needs { since, until, capabilities, extensions }
    }

    pub const fn one(kind: Kind) -> Operand {
        Operand { kind, count: Count::One }
    }

    pub const fn optional(kind: Kind) -> Operand {
        Operand { kind, count: Count::Optional }
    }

    pub const fn many(kind: Kind) -> Operand {
        Operand { kind, count: Count::Many }
    }

    pub const fn op(
        code: u16,
        names: Names,
        class: Class,
        yields: Yields,
        operands: &'static [Operand],
        needs: Needs,
    ) -> OpInfo {
        let (op, outline) = (Op(code), Outline::of(operands));
        let (is_statement, effects) = (op.can_be_statement(class, yields), op.effects_in(class));
        OpInfo { op, names, class, yields, operands, outline, is_statement, effects, needs }
    }

    pub const fn enumerant(value: u32, names: Names, operands: &'static [Operand], needs: Needs) -> Enumerant {
        Enumerant { value, names, operands, needs }
    }
}
