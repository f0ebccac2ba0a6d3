//! Opcodes: SPIR-V's, those of GLSL.std.450 beside them, and the few that only the IR has.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::generated::ops::OPS;
use super::{Details, Outline};
use crate::Effects;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Op(pub u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Type,
    Constant,
    /// Arithmetic, bit operations, comparisons and conversions.
    Arithmetic,
    Composite,
    Derivative,
    Image,
    Atomic,
    Subgroup,
    /// An instruction of GLSL.std.450.
    Glsl,
    Other,
}

/// Which of a result type and a result id come before an instruction's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yields {
    Nothing,
    Untyped,
    Typed,
}

#[derive(Debug)]
pub struct OpInfo {
    pub op: Op,
    pub class: Class,
    pub yields: Yields,
    pub outline: Outline,
    /// False for the opcodes that the IR has another form for: declarations, annotations and control flow.
    pub is_statement: bool,
    pub effects: Effects,
    pub details: Details,
}

impl std::ops::Deref for OpInfo {
    type Target = Details;

    #[inline]
    fn deref(&self) -> &Details {
        &self.details
    }
}

const GLSL_BASE: u16 = 0xF000;
const IR_BASE: u16 = 0xF080;

#[allow(non_upper_case_globals)]
impl Op {
    /// A type as an operand. The value's own type is the one meant.
    pub const TypeRef: Op = Op(IR_BASE);
    /// A function as an operand. The literal is its `FunctionId`.
    pub const FunctionRef: Op = Op(IR_BASE + 1);
    /// A string as an operand, or the name of an extended instruction set. The literal is its `Symbol`.
    pub const Text: Op = Op(IR_BASE + 2);
    /// An operation of a text target. The literals are the `Symbol` of its template and its `Effects`.
    pub const Native: Op = Op(IR_BASE + 3);
}

/// SPIR-V's own opcodes are below this.
const CORE_END: u16 = 0x1C00;

/// Turns the opcodes round so that those from `GLSL_BASE` on come first, and SPIR-V's follow them.
const fn slot(op: Op) -> usize {
    op.0.wrapping_sub(GLSL_BASE) as usize
}

static ROW_OF_SLOT: [u16; slot(Op(CORE_END))] = {
    let (mut rows, mut row) = ([Op::COUNT as u16; _], 0);
    while let Some(info) = OpInfo::at(row) {
        rows[slot(info.op)] = row as u16;
        row += 1;
    }
    rows
};

impl OpInfo {
    /// By `Op::row`.
    #[inline]
    pub const fn at(row: usize) -> Option<&'static OpInfo> {
        if row < OPS.len() { Some(&OPS[row]) } else { None }
    }
}

impl Op {
    /// How many opcodes the grammar has.
    pub const COUNT: usize = OPS.len();

    /// A dense index. It is `COUNT` for every opcode that the grammar lacks.
    #[inline]
    pub const fn row(self) -> usize {
        if slot(self) < ROW_OF_SLOT.len() { ROW_OF_SLOT[slot(self)] as usize } else { Op::COUNT }
    }

    #[inline]
    pub const fn info(self) -> Option<&'static OpInfo> {
        OpInfo::at(self.row())
    }

    pub fn all() -> impl Iterator<Item = &'static OpInfo> {
        OPS.iter()
    }

    /// The opcode with this name or alias, which has no `Op` prefix.
    pub fn named(name: &str) -> Option<Op> {
        static BY_NAME: LazyLock<FxHashMap<&str, Op>> =
            LazyLock::new(|| Op::all().flat_map(|info| info.names().map(|name| (name, info.op))).collect());
        BY_NAME.get(name).copied()
    }

    #[inline]
    pub fn class(self) -> Class {
        self.info().map_or(Class::Other, |info| info.class)
    }

    /// Whether this opcode can stand in a SPIR-V module as it is.
    #[inline]
    pub fn is_core(self) -> bool {
        self.0 < GLSL_BASE
    }

    pub fn from_glsl(number: u32) -> Option<Op> {
        let op = Op(GLSL_BASE.checked_add(u16::try_from(number).ok()?)?);
        (op.class() == Class::Glsl).then_some(op)
    }

    /// The instruction's number in GLSL.std.450.
    #[inline]
    pub fn glsl_number(self) -> Option<u32> {
        (GLSL_BASE..IR_BASE).contains(&self.0).then(|| u32::from(self.0 - GLSL_BASE))
    }

    /// Whether this ends the invocation, or its part in it, so that nothing follows in its region.
    #[inline]
    pub const fn is_abort(self) -> bool {
        matches!(
            self,
            Op::Kill
                | Op::TerminateInvocation
                | Op::IgnoreIntersectionKHR
                | Op::TerminateRayKHR
                | Op::EmitMeshTasksEXT
                | Op::AbortKHR
        )
    }

    /// See `OpInfo::is_statement`. An unknown opcode may be one.
    #[inline]
    pub fn is_statement(self) -> bool {
        self.info().is_none_or(|info| info.is_statement)
    }

    #[rustfmt::skip]
    pub(super) const fn can_be_statement(self, class: Class, yields: Yields) -> bool {
        let is_structure = matches!(
            self,
            Op::SourceContinued | Op::Source | Op::SourceExtension | Op::Name | Op::MemberName | Op::Line | Op::NoLine
            | Op::ModuleProcessed | Op::Extension | Op::MemoryModel | Op::EntryPoint | Op::ExecutionMode
            | Op::ExecutionModeId | Op::Capability | Op::Function | Op::FunctionParameter | Op::FunctionEnd
            | Op::Decorate | Op::MemberDecorate | Op::GroupDecorate | Op::GroupMemberDecorate | Op::DecorateId
            | Op::DecorateString | Op::MemberDecorateString | Op::MemberDecorateIdEXT | Op::Phi | Op::LoopMerge
            | Op::SelectionMerge | Op::Branch | Op::BranchConditional | Op::Switch | Op::Return | Op::ReturnValue
            | Op::Unreachable | Op::TypeRef | Op::FunctionRef | Op::Text
        );
        let is_declaration = matches!(class, Class::Type | Class::Constant) || matches!(yields, Yields::Untyped);
        !is_structure && !is_declaration
    }

    /// Whether it is one of the common operations that have no pointer and no resource for an operand or a result.
    #[inline]
    pub const fn is_on_numbers(self) -> bool {
        Op::SNegate.0 <= self.0 && self.0 <= Op::Dot.0 || matches!(self, Op::VectorShuffle)
    }

    /// Whether the result points into what the first operand points to, by the indices that follow.
    #[inline]
    pub fn is_access_chain(self) -> bool {
        matches!(self, Op::AccessChain | Op::InBoundsAccessChain)
    }
}

/// The name that a user knows: `OpIAdd`, or `GLSL.std.450 Sin`.
impl std::fmt::Display for Op {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.info() {
            Some(info) if info.class == Class::Glsl => write!(f, "GLSL.std.450 {}", &info.name()["Glsl".len()..]),
            Some(info) => write!(f, "Op{}", info.name()),
            None => write!(f, "opcode {}", self.0),
        }
    }
}

impl std::fmt::Debug for Op {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_opcode_finds_its_own_row() {
        for info in Op::all() {
            assert_eq!(info.op.info().map(|found| found.name()), Some(info.name()));
        }
        assert!(Op(9).info().is_none() && Op(0x8000).info().is_none() && Op(0xFFFF).info().is_none());
    }

    #[test]
    fn glsl_instructions_map_both_ways() {
        assert_eq!(Op::from_glsl(13), Some(Op::GlslSin));
        assert_eq!(Op::GlslSin.glsl_number(), Some(13));
        assert_eq!(Op::from_glsl(0x80), None);
    }
}
