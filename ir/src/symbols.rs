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

/// Symbols are dense, so a table by symbol is a vector.
#[derive(Clone, Debug)]
pub struct Symbols {
    text: String,
    entries: Vec<Entry>,
    table: HashTable<Symbol>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    start: u32,
    len: u32,
    ends: Ends,
}

/// The first and the last bytes of a string. They are all of a short one, which is then compared as two numbers.
type Ends = [u64; 2];

#[inline(always)]
fn ends_of(bytes: &[u8]) -> Ends {
    if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        [first, last].map(u64::from_le_bytes)
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        [first, last].map(|half| u32::from_le_bytes(half).into())
    } else if let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) {
        [first.into(), u16::from_le_bytes([bytes[bytes.len() / 2], last]).into()]
    } else {
        [0, 0]
    }
}

#[inline(always)]
fn hash_of(bytes: &[u8], [first, last]: Ends) -> u64 {
    if bytes.len() > size_of::<Ends>() {
        return FxBuildHasher.hash_one(bytes);
    }
    // The halves of a wide product together depend on every bit. The constants are digits of pi.
    let product = u128::from(first ^ 0x243F_6A88_85A3_08D3) * u128::from(last ^ 0x1319_8A2E_0370_7344);
    (product >> 64) as u64 ^ product as u64 ^ bytes.len() as u64
}

impl Entry {
    #[inline]
    fn range(&self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

impl Default for Symbols {
    fn default() -> Symbols {
        Symbols::with_capacity(56)
    }
}

impl Symbols {
    pub fn with_capacity(count: usize) -> Symbols {
        let mut entries = Vec::with_capacity(count + 1);
        entries.push(Entry::default());
        Symbols { text: String::with_capacity(10 * count), entries, table: HashTable::with_capacity(count) }
    }

    /// How many there are, with the empty one.
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// Empty for a symbol that was never made.
    #[inline]
    pub fn get(&self, symbol: Symbol) -> &str {
        self.entries.get(symbol.0 as usize).map_or("", |entry| &self.text[entry.range()])
    }

    pub fn find(&self, text: &str) -> Option<Symbol> {
        let ends = ends_of(text.as_bytes());
        self.find_hashed(text.as_bytes(), ends, hash_of(text.as_bytes(), ends))
    }

    #[inline(always)]
    pub fn intern(&mut self, text: &str) -> Symbol {
        let ends = ends_of(text.as_bytes());
        let hash = hash_of(text.as_bytes(), ends);
        self.find_hashed(text.as_bytes(), ends, hash).unwrap_or_else(|| self.add(text, ends, hash))
    }

    #[inline(always)]
    fn find_hashed(&self, bytes: &[u8], ends: Ends, hash: u64) -> Option<Symbol> {
        if bytes.is_empty() {
            return Some(Symbol::EMPTY);
        }
        let is_same = |symbol: &Symbol| {
            let entry = &self.entries[symbol.0 as usize];
            (entry.ends[0], entry.ends[1], entry.len as usize) == (ends[0], ends[1], bytes.len())
                && (bytes.len() <= size_of::<Ends>() || self.text.as_bytes()[entry.range()] == *bytes)
        };
        self.table.find(hash, is_same).copied()
    }

    #[inline(never)]
    fn add(&mut self, text: &str, ends: Ends, hash: u64) -> Symbol {
        let symbol = Symbol(self.count() as u32);
        self.entries.push(Entry { start: self.text.len() as u32, len: text.len() as u32, ends });
        self.text.push_str(text);
        self.table.insert_unique(hash, symbol, |old| {
            let entry = &self.entries[old.0 as usize];
            hash_of(&self.text.as_bytes()[entry.range()], entry.ends)
        });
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

    #[test]
    fn every_byte_and_the_length_tell_strings_apart() {
        let mut texts = Vec::new();
        for len in 1..40 {
            texts.push("a".repeat(len));
            texts.extend((0..len).map(|at| format!("{}b{}", "a".repeat(at), "a".repeat(len - at - 1))));
        }
        let mut symbols = Symbols::default();
        let made: Vec<Symbol> = texts.iter().map(|text| symbols.intern(text)).collect();
        assert_eq!(symbols.count(), texts.len() + 1);
        assert!(texts.iter().zip(made).all(|(text, symbol)| symbols.find(text) == Some(symbol)));
    }
}
