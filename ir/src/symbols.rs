//! Interned strings.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

/// An interned string. The default is the empty one, which as a name means "unnamed".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub u32);

impl Symbol {
    pub const EMPTY: Symbol = Symbol(0);
}

/// Symbols are dense, so a table by symbol is a vector.
#[derive(Clone, Debug)]
pub struct Symbols {
    text: String,
    /// Symbol `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    table: HashTable<Symbol>,
}

impl Default for Symbols {
    fn default() -> Symbols {
        Symbols::with_capacity(56)
    }
}

#[inline]
fn range(bounds: &[u32], symbol: Symbol) -> std::ops::Range<usize> {
    match bounds.get(symbol.0 as usize..) {
        Some(&[start, end, ..]) => start as usize..end as usize,
        _ => 0..0,
    }
}

#[inline]
fn hash_of(text: &str) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish()
}

impl Symbols {
    pub fn with_capacity(count: usize) -> Symbols {
        let mut bounds = Vec::with_capacity(count + 2);
        bounds.extend([0, 0]);
        Symbols { text: String::with_capacity(10 * count), bounds, table: HashTable::with_capacity(count) }
    }

    /// How many there are, with the empty one.
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Empty for a symbol that was never made.
    #[inline]
    pub fn get(&self, symbol: Symbol) -> &str {
        &self.text[range(&self.bounds, symbol)]
    }

    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.find_hashed(text, hash_of(text))
    }

    #[inline]
    pub fn intern(&mut self, text: &str) -> Symbol {
        let hash = hash_of(text);
        self.find_hashed(text, hash).unwrap_or_else(|| self.add(text, hash))
    }

    #[inline]
    fn find_hashed(&self, text: &str, hash: u64) -> Option<Symbol> {
        if text.is_empty() {
            return Some(Symbol::EMPTY);
        }
        self.table.find(hash, |&symbol| self.text.as_bytes()[range(&self.bounds, symbol)] == *text.as_bytes()).copied()
    }

    fn add(&mut self, text: &str, hash: u64) -> Symbol {
        let symbol = Symbol(self.count() as u32);
        self.text.push_str(text);
        self.bounds.push(self.text.len() as u32);
        self.table.insert_unique(hash, symbol, |&old| hash_of(&self.text[range(&self.bounds, old)]));
        symbol
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_strings_share_a_symbol() {
        let mut symbols = Symbols::default();
        let (first, second) = (symbols.intern("first"), symbols.intern("second"));
        assert_eq!(symbols.intern("first"), first);
        assert_eq!((symbols.get(first), symbols.get(second), symbols.get(Symbol::EMPTY)), ("first", "second", ""));
    }
}
