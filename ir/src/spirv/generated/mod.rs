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
#[rustfmt::skip]
pub mod pools;

pub(super) mod prelude {
    pub use crate::spirv::Kind::*;
    pub use crate::spirv::{Capability as C, EnumKind as E, *};

    pub const NEVER: Version = Version::NEVER;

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

    pub const fn details(name_start: u32, name_len: u8, names_len: u8, operands: u16, needs: u16) -> Details {
        Details { name_start, name_len, names_len, operands, needs }
    }

    pub const fn op(code: u16, class: Class, yields: Yields, details: Details) -> OpInfo {
        let (op, outline) = (Op(code), Outline::of(details.operands()));
        let (is_statement, effects) = (op.can_be_statement(class, yields), op.effects_in(class));
        OpInfo { op, class, yields, outline, is_statement, effects, details }
    }

    pub const fn enumerant(value: u32, details: Details) -> Enumerant {
        Enumerant { value, details }
    }
}
