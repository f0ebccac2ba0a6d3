//! Interned strings.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// An interned string. The default is the empty one, which as a name means "unnamed".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub u32);

impl Symbol {
    pub const EMPTY: Symbol = Symbol(0);
}

#[derive(Clone, Debug)]
pub(crate) struct Symbols {
    text: String,
    /// Where symbol `n + 1` ends in `text`.
    ends: Vec<u32>,
    index: HashTable<Symbol>,
}

impl Default for Symbols {
    fn default() -> Symbols {
        const TYPICAL_COUNT: usize = 56;
        Symbols {
            text: String::with_capacity(10 * TYPICAL_COUNT),
            ends: Vec::with_capacity(TYPICAL_COUNT),
            index: HashTable::with_capacity(TYPICAL_COUNT),
        }
    }
}

fn slice<'a>(text: &'a str, ends: &[u32], symbol: Symbol) -> &'a str {
    let end_of = |number: u32| number.checked_sub(1).and_then(|index| ends.get(index as usize)).map_or(0, |&end| end);
    text.get(end_of(symbol.0.saturating_sub(1)) as usize..end_of(symbol.0) as usize).unwrap_or("")
}

impl Symbols {
    pub fn get(&self, symbol: Symbol) -> &str {
        slice(&self.text, &self.ends, symbol)
    }

    pub fn intern(&mut self, string: &str) -> Symbol {
        if string.is_empty() {
            return Symbol::EMPTY;
        }
        let hash = FxBuildHasher.hash_one(string);
        if let Some(&found) = self.index.find(hash, |&symbol| self.get(symbol) == string) {
            return found;
        }
        self.text.push_str(string);
        self.ends.push(self.text.len() as u32);
        let symbol = Symbol(self.ends.len() as u32);
        self.index.insert_unique(hash, symbol, |&old| FxBuildHasher.hash_one(slice(&self.text, &self.ends, old)));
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
