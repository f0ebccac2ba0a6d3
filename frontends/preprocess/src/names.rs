//! Interned spellings.

use spivot_ir::{Symbol, Symbols};

/// An index into [`Names`]. They are dense, so a table by name is a vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Name(pub u32);

impl Name {
    pub const EMPTY: Name = Name(0);
}

/// Apart from a module's symbols, which have only the names that it keeps.
#[derive(Clone)]
pub struct Names(Symbols);

impl Default for Names {
    fn default() -> Names {
        Names(Symbols::with_capacity(112))
    }
}

impl Names {
    #[inline]
    pub fn get(&self, name: Name) -> &str {
        self.0.get(Symbol(name.0))
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.intern_inlined(text)
    }

    #[inline(always)]
    pub(crate) fn intern_inlined(&mut self, text: &str) -> Name {
        Name(self.0.intern(text).0)
    }

    pub fn find(&self, text: &str) -> Option<Name> {
        self.0.find(text).map(|symbol| Name(symbol.0))
    }

    #[expect(clippy::len_without_is_empty, reason = "the empty name is always there")]
    pub fn len(&self) -> usize {
        self.0.count()
    }
}
