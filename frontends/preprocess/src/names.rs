//! Interned spellings.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

/// An index into [`Names`]. They are dense, so a table by name is a vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Name(pub u32);

impl Name {
    pub const EMPTY: Name = Name(0);
}

#[derive(Clone)]
pub struct Names {
    text: String,
    /// Name `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    table: HashTable<Name>,
}

impl Default for Names {
    fn default() -> Names {
        const TYPICAL_COUNT: usize = 200;
        let mut bounds = Vec::with_capacity(TYPICAL_COUNT);
        bounds.push(0);
        let text = String::with_capacity(10 * TYPICAL_COUNT);
        let mut names = Names { text, bounds, table: HashTable::with_capacity(TYPICAL_COUNT) };
        names.intern("");
        names
    }
}

impl Names {
    #[inline]
    pub fn get(&self, name: Name) -> &str {
        &self.text[range(&self.bounds, name)]
    }

    #[inline]
    pub fn intern(&mut self, text: &str) -> Name {
        let hash = hash_of(text);
        self.find_hashed(text, hash).unwrap_or_else(|| self.add(text, hash))
    }

    pub fn find(&self, text: &str) -> Option<Name> {
        self.find_hashed(text, hash_of(text))
    }

    #[expect(clippy::len_without_is_empty, reason = "the empty name is always there")]
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline]
    fn find_hashed(&self, text: &str, hash: u64) -> Option<Name> {
        self.table.find(hash, |&name| self.text.as_bytes()[range(&self.bounds, name)] == *text.as_bytes()).copied()
    }

    fn add(&mut self, text: &str, hash: u64) -> Name {
        let name = Name(self.len() as u32);
        self.text.push_str(text);
        self.bounds.push(self.text.len() as u32);
        self.table.insert_unique(hash, name, |&name| hash_of(&self.text[range(&self.bounds, name)]));
        name
    }
}

#[inline]
fn range(bounds: &[u32], name: Name) -> std::ops::Range<usize> {
    bounds[name.0 as usize] as usize..bounds[name.0 as usize + 1] as usize
}

#[inline]
fn hash_of(text: &str) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish()
}
