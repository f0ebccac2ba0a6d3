//! What the grammar says of every opcode and enumerant.

use super::generated::pools::{NAMES, NEEDS, OPERANDS};
use super::{Needs, Operand};

/// It holds places in the generated pools and no pointers. There are thousands, and the loader would have to relocate
/// each pointer whenever a program starts.
#[derive(Debug)]
pub struct Details {
    pub(super) name_start: u32,
    pub(super) name_len: u8,
    /// With the aliases, each after a space.
    pub(super) names_len: u8,
    pub(super) operands: u16,
    pub(super) needs: u16,
}

impl Details {
    /// The preferred one. An opcode's has no `Op` prefix.
    pub fn name(&self) -> &'static str {
        &NAMES[self.name_start as usize..][..self.name_len.into()]
    }

    /// The preferred name, then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        NAMES[self.name_start as usize..][..self.names_len.into()].split(' ')
    }

    pub fn is_named(&self, name: &str) -> bool {
        match self.name_len == self.names_len {
            true => name.len() == self.name_len.into() && self.name() == name,
            false => self.names().any(|each| each == name),
        }
    }

    #[inline]
    pub const fn operands(&self) -> &'static [Operand] {
        OPERANDS[self.operands as usize]
    }

    #[inline]
    pub const fn needs(&self) -> &'static Needs {
        &NEEDS[self.needs as usize]
    }
}
