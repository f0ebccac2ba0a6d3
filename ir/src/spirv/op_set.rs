//! Sets of opcodes.
//!
//! A `match` on an opcode is a branch that the processor cannot predict, and most passes care for few instructions.
//! Asking a set takes no branch, so a walk is nearly free where the answer is nearly always the same.

use super::Op;

/// The opcodes that the grammar lacks count as one.
#[derive(Clone, Debug, Default)]
pub struct OpSet([u64; Op::COUNT / 64 + 1]);

impl OpSet {
    pub const fn of(mut ops: &[Op]) -> OpSet {
        let mut set = OpSet([0; _]);
        while let [op, rest @ ..] = ops {
            set.insert(*op);
            ops = rest;
        }
        set
    }

    #[inline]
    pub const fn insert(&mut self, op: Op) {
        self.0[op.row() / 64] |= 1 << (op.row() % 64);
    }

    #[inline]
    pub fn contains(&self, op: Op) -> bool {
        self.0[op.row() / 64] >> (op.row() % 64) & 1 != 0
    }

    pub fn intersects(&self, other: &OpSet) -> bool {
        self.0.iter().zip(&other.0).fold(0, |common, (a, b)| common | a & b) != 0
    }
}

/// `ops_where!(|op| condition)`: the `OpSet` of the grammar's opcodes for which a constant expression holds.
#[macro_export]
macro_rules! ops_where {
    (|$op:ident| $condition:expr) => {{
        let (mut set, mut row) = ($crate::OpSet::of(&[]), 0);
        while let Some(&$crate::spirv::OpInfo { op: $op, .. }) = $crate::spirv::OpInfo::at(row) {
            if $condition {
                set.insert($op);
            }
            row += 1;
        }
        set
    }};
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_has_just_its_members() {
        let members = [Op::Nop, Op::Load, Op::TerminateInvocation, Op::GlslSin, Op::Native];
        let set = OpSet::of(&members);
        assert_eq!(Vec::from_iter((0..=u16::MAX).map(Op).filter(|&op| set.contains(op))), members);
        assert!(set.intersects(&ops_where!(|op| matches!(op, Op::GlslSin | Op::Store))));
        assert!(!set.intersects(&ops_where!(|op| matches!(op, Op::GlslCos | Op::Store))));
    }
}
