//! Spells names so that each is unique and the original can be read back.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::text::is_name_character;

pub fn write_quoted(text: &str, out: &mut String) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str("\\n"),
            _ => out.push(character),
        }
    }
    out.push('"');
}

/// Quotes anything but an identifier.
pub fn write_name(name: &str, out: &mut String) {
    if name.chars().all(is_name_character) && name.starts_with(|first: char| !first.is_ascii_digit()) {
        out.push_str(name);
    } else {
        write_quoted(name, out);
    }
}

/// The spellings of one kind of thing, given out in order of appearance: `a`, `a.1`, and `0`, `1` for the unnamed.
pub struct Names<'a, Key> {
    sigil: char,
    spellings: FxHashMap<Key, String>,
    counts: FxHashMap<&'a str, usize>,
}

impl<'a, Key: Copy + Eq + Hash> Names<'a, Key> {
    pub fn new(sigil: char) -> Self {
        Names { sigil, spellings: FxHashMap::default(), counts: FxHashMap::default() }
    }

    pub fn get(&self, key: Key) -> Option<&str> {
        self.spellings.get(&key).map(String::as_str)
    }

    pub fn set(&mut self, key: Key, spelling: String) {
        self.spellings.insert(key, spelling);
    }

    pub fn spell(&mut self, key: Key, name: &'a str) -> &str {
        self.spell_after(key, name, 0)
    }

    /// `spell`, avoiding all that `outer` has given out.
    pub fn spell_inside(&mut self, outer: &Self, key: Key, name: &'a str) -> &str {
        self.spell_after(key, name, outer.counts.get(name).copied().unwrap_or(0))
    }

    fn spell_after(&mut self, key: Key, name: &'a str, taken: usize) -> &str {
        self.spellings.entry(key).or_insert_with(|| {
            let count = self.counts.entry(name).or_insert(taken);
            let mut spelling = String::from(self.sigil);
            if !name.is_empty() {
                write_name(name, &mut spelling);
            }
            if name.is_empty() || *count > 0 {
                spelling += &format!("{}{count}", if name.is_empty() { "" } else { "." });
            }
            *count += 1;
            spelling
        })
    }
}
