//! A set of values, types, labels or functions.
//!
//! Passes test and insert for each operand that they see. The set of `cranelift-entity` keeps track of its greatest
//! member and grows a word at a time, which made it cost more than the passes that used it.

use std::marker::PhantomData;

use smallvec::SmallVec;

use crate::EntityRef;

/// Enough for the values of most shaders, so that a set needs no allocation.
const FIRST_WORDS: usize = 8;

#[derive(Clone, Debug)]
pub struct EntitySet<K> {
    words: SmallVec<[u64; FIRST_WORDS]>,
    count: usize,
    key: PhantomData<K>,
}

impl<K> Default for EntitySet<K> {
    fn default() -> EntitySet<K> {
        EntitySet { words: SmallVec::from_buf([0; _]), count: 0, key: PhantomData }
    }
}

impl<K: EntityRef> EntitySet<K> {
    pub fn new() -> EntitySet<K> {
        EntitySet::default()
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline]
    pub fn contains(&self, key: K) -> bool {
        self.words.get(key.index() / 64).is_some_and(|word| word >> (key.index() % 64) & 1 != 0)
    }

    /// Returns whether it is new.
    #[inline]
    pub fn insert(&mut self, key: K) -> bool {
        if key.index() / 64 >= self.words.len() {
            self.grow(key);
        }
        let (word, bit) = (&mut self.words[key.index() / 64], 1 << (key.index() % 64));
        let is_new = *word & bit == 0;
        *word |= bit;
        self.count += usize::from(is_new);
        is_new
    }

    /// Returns whether it was there.
    pub fn remove(&mut self, key: K) -> bool {
        let was_there = self.contains(key);
        if was_there {
            self.words[key.index() / 64] &= !(1 << (key.index() % 64));
            self.count -= 1;
        }
        was_there
    }

    /// In rising order.
    pub fn iter(&self) -> impl Iterator<Item = K> {
        (0..64 * self.words.len()).map(K::new).filter(|&key| self.contains(key))
    }

    #[cold]
    fn grow(&mut self, key: K) {
        self.words.resize((key.index() / 64 + 1).next_power_of_two(), 0);
    }
}

impl<K: EntityRef> Extend<K> for EntitySet<K> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        keys.into_iter().for_each(|key| _ = self.insert(key));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Value;

    #[test]
    fn members_come_and_go_on_both_sides_of_a_growth() {
        let (mut set, keys) = (EntitySet::new(), [0, 63, 64, 511, 512, 100_000].map(Value::new));
        assert!(keys.iter().all(|&key| !set.contains(key) && set.insert(key) && !set.insert(key)));
        assert_eq!(Vec::from_iter(set.iter()), keys);
        assert!(!set.contains(Value::new(1)) && !set.remove(Value::new(1 << 30)) && !set.is_empty());
        assert!(keys.iter().all(|&key| set.remove(key) && !set.contains(key)) && set.is_empty());
    }
}
