//! Steps through the operands that the grammar allows, for everything that reads or writes instructions.

use smallvec::SmallVec;

use super::{Count, EnumKind, Kind, Operand, bits};

/// Most instructions are some ids and perhaps some numbers after them. This tells those apart without a walk.
#[derive(Clone, Copy, Debug)]
pub enum Outline {
    /// From `least` to `most` ids make a whole instruction. More words than that need a walk.
    Ids {
        least: usize,
        most: usize,
    },
    /// This many ids, then any number of integers.
    IdsThenIntegers(usize),
    Irregular,
}

impl Outline {
    pub const fn of(mut operands: &[Operand]) -> Outline {
        let (mut least, mut most) = (0, 0usize);
        while let [Operand { kind: Kind::Id, count }, rest @ ..] = operands {
            least += matches!(count, Count::One) as usize;
            most = if matches!(count, Count::Many) { usize::MAX } else { most.saturating_add(1) };
            operands = rest;
        }
        match operands {
            [Operand { kind: Kind::Integer, count: Count::Many }] if least == most => Outline::IdsThenIntegers(least),
            [Operand { count: Count::One, .. }, ..] => Outline::Irregular,
            _ => Outline::Ids { least, most },
        }
    }

    /// How many of these operand words are ids, if the rest are plain integers and together they are complete.
    #[inline]
    pub fn id_count(self, words: usize) -> Option<usize> {
        match self {
            Outline::Ids { least, most } => (least..=most).contains(&words).then_some(words),
            Outline::IdsThenIntegers(ids) => (ids <= words).then_some(ids),
            Outline::Irregular => None,
        }
    }
}

/// The next operand that may come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub kind: Kind,
    /// If this is false and the operand is absent, the instruction has ended.
    pub required: bool,
}

/// Yields slots for as long as the grammar allows more, which is for ever after a repeated operand.
/// After reading an enumerant, call `enter` so that its own operands come next.
pub struct OperandWalk {
    current: &'static [Operand],
    suspended: SmallVec<[&'static [Operand]; 4]>,
    second_half: Option<Kind>,
}

impl OperandWalk {
    pub fn new(operands: &'static [Operand]) -> OperandWalk {
        OperandWalk { current: operands, suspended: SmallVec::new(), second_half: None }
    }

    /// Makes `operands` come before the rest.
    pub fn insert(&mut self, operands: &'static [Operand]) {
        if !operands.is_empty() {
            self.suspended.push(std::mem::replace(&mut self.current, operands));
        }
    }

    /// Returns false if the grammar lacks the value, so that what follows it cannot be known.
    #[must_use]
    pub fn enter(&mut self, kind: EnumKind, value: u32) -> bool {
        let mut insert = |value| kind.enumerant(value).map(|found| self.insert(found.operands())).is_some();
        if !kind.info().is_mask {
            return insert(value);
        }
        // The lowest bit's operands come first, so they are inserted last.
        bits(value.reverse_bits()).all(|bit| insert(bit.reverse_bits()))
    }
}

impl Iterator for OperandWalk {
    type Item = Slot;

    #[inline]
    fn next(&mut self) -> Option<Slot> {
        if let Some(kind) = self.second_half.take() {
            return Some(Slot { kind, required: true });
        }
        while self.current.is_empty() {
            self.current = self.suspended.pop()?;
        }
        let Operand { kind, count } = self.current[0];
        if count != Count::Many {
            self.current = &self.current[1..];
        }
        let (kind, second_half) = match kind {
            Kind::NumberThenId => (Kind::Number, Some(Kind::Id)),
            Kind::IdThenInteger => (Kind::Id, Some(Kind::Integer)),
            Kind::IdThenId => (Kind::Id, Some(Kind::Id)),
            single => (single, None),
        };
        self.second_half = second_half;
        Some(Slot { kind, required: count == Count::One })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spirv::{MemoryAccess, Op};

    #[test]
    fn a_masks_operands_follow_it_lowest_bit_first() {
        let mut walk = OperandWalk::new(Op::Load.info().unwrap().operands());
        assert_eq!(walk.next(), Some(Slot { kind: Kind::Id, required: true }));
        assert_eq!(walk.next(), Some(Slot { kind: Kind::Enum(EnumKind::MemoryAccess), required: false }));
        assert!(walk.enter(EnumKind::MemoryAccess, (MemoryAccess::Aligned | MemoryAccess::MakePointerVisible).0));
        assert_eq!(walk.map(|slot| slot.kind).collect::<Vec<_>>(), [Kind::Integer, Kind::Id]);
    }

    #[test]
    fn an_outline_agrees_with_the_walk() {
        for (info, words) in Op::all().flat_map(|info| (0..12).map(move |words| (info, words))) {
            let Some(ids) = info.outline.id_count(words) else { continue };
            let mut walk = OperandWalk::new(info.operands());
            let kinds: Vec<Kind> = walk.by_ref().take(words).map(|slot| slot.kind).collect();
            assert_eq!(kinds, [vec![Kind::Id; ids], vec![Kind::Integer; words - ids]].concat(), "{}", info.op);
            assert!(walk.next().is_none_or(|slot| !slot.required), "{}", info.op);
        }
    }

    #[test]
    fn an_unknown_bit_is_reported() {
        assert!(!OperandWalk::new(&[]).enter(EnumKind::MemoryAccess, 1 << 30));
    }
}
