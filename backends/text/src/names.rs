//! Identifiers. No name ever hides another, and a name is free again once its scope has closed.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::FxHashMap;

/// Longer names are cut, since some compilers have limits and all readers do.
const MAX_LENGTH: usize = 128;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Name {
    #[default]
    None,
    /// `_1`, `_2` and so on, which `sanitize` never gives.
    Temporary(u32),
    Given(u32),
}

struct Entry {
    text: Rc<str>,
    is_taken: bool,
    /// No smaller suffix is free.
    next_suffix: u32,
}

pub struct Names {
    is_reserved: fn(&str) -> bool,
    /// No suffix can free a name that starts with one of these, so it loses the prefix.
    pub reserved_prefixes: &'static [&'static str],
    entries: Vec<Entry>,
    index: FxHashMap<Rc<str>, u32>,
    /// The names of the open scopes, each with the one that it is a numbered form of.
    taken: Vec<(u32, u32)>,
    temporaries: u32,
}

/// Turns any text into an identifier of ASCII letters, digits and single underscores that starts with a letter.
/// It is empty if the text has no letter. What follows a parenthesis is a mangled signature, and goes.
pub fn sanitize(text: &str) -> Cow<'_, str> {
    let text = text.split('(').next().unwrap_or("").trim_start_matches(|c: char| !c.is_ascii_alphabetic());
    let is_word_character = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if text.chars().all(is_word_character) && !text.contains("__") && text.len() <= MAX_LENGTH {
        return text.into();
    }
    let words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut joined = words.join("_");
    joined.truncate(MAX_LENGTH);
    joined.into()
}

impl Names {
    /// `is_reserved` must be false for a name followed by enough of `_`, `_1`, `_2` and so on.
    pub fn new(is_reserved: fn(&str) -> bool) -> Names {
        Names {
            is_reserved,
            reserved_prefixes: &[],
            entries: Vec::new(),
            index: FxHashMap::default(),
            taken: Vec::new(),
            temporaries: 0,
        }
    }

    fn entry(&mut self, text: &str) -> u32 {
        if let Some(&found) = self.index.get(text) {
            return found;
        }
        let (text, index): (Rc<str>, _) = (text.into(), self.entries.len() as u32);
        self.entries.push(Entry { is_taken: (self.is_reserved)(&text), text: text.clone(), next_suffix: 1 });
        self.index.insert(text, index);
        index
    }

    /// `sanitize`, without any reserved prefix.
    pub fn legalize<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut name = sanitize(text);
        while let Some(rest) = self.reserved_prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)) {
            name = sanitize(rest).into_owned().into();
        }
        name
    }

    /// `claim` for the outermost scope, whichever are open. `fallback` must not be empty.
    pub fn claim_outermost(&mut self, wanted: &str, fallback: &str) -> Name {
        let name = self.claim(wanted, fallback);
        self.taken.pop();
        name
    }

    /// A name like `wanted`, or like `fallback` if that has no letter, for the innermost open scope.
    pub fn claim(&mut self, wanted: &str, fallback: &str) -> Name {
        let wanted = self.legalize(wanted);
        let stem = if wanted.is_empty() { fallback } else { &wanted };
        if stem.is_empty() {
            self.temporaries += 1;
            return Name::Temporary(self.temporaries);
        }
        let base = self.entry(stem);
        let mut chosen = base;
        while self.entries[chosen as usize].is_taken {
            let suffix = self.entries[base as usize].next_suffix;
            self.entries[base as usize].next_suffix += 1;
            chosen = self.entry(&format!("{}_{suffix}", stem.trim_end_matches('_')));
        }
        self.entries[chosen as usize].is_taken = true;
        self.taken.push((chosen, base));
        Name::Given(chosen)
    }

    /// Text that stands in the place of a name and claims none, such as `in.color`.
    pub fn verbatim(&mut self, text: &str) -> Name {
        Name::Given(self.entry(text))
    }

    /// Pass the result to `close_scope`.
    pub fn open_scope(&self) -> usize {
        self.taken.len()
    }

    pub fn close_scope(&mut self, scope: usize) {
        for (chosen, base) in self.taken.drain(scope..).rev() {
            self.entries[chosen as usize].is_taken = false;
            self.entries[base as usize].next_suffix -= u32::from(chosen != base);
        }
    }

    /// Starts the temporaries at `_1` again, for a new function.
    pub fn restart_temporaries(&mut self) {
        self.temporaries = 0;
    }

    #[inline]
    pub fn write(&self, name: Name, out: &mut String) {
        match name {
            Name::Given(index) => out.push_str(&self.entries[index as usize].text),
            Name::Temporary(number) => {
                out.push('_');
                out.push_str(itoa::Buffer::new().format(number));
            }
            Name::None => {}
        }
    }

    pub fn text(&self, name: Name) -> String {
        let mut text = String::new();
        self.write(name, &mut text);
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_becomes_an_identifier() {
        for (text, expected) in [
            ("light(vf3;f1;", "light"),
            ("in.var.TEXCOORD0", "in_var_TEXCOORD0"),
            ("__a__b", "a_b"),
            ("x; } void evil() {", "x_void_evil"),
            ("12", ""),
            ("_7", ""),
            ("größe", "gr_e"),
        ] {
            assert_eq!(sanitize(text), expected);
        }
    }

    #[test]
    fn names_are_unique_while_their_scope_is_open() {
        let mut names = Names::new(|name| name == "float");
        let claim = |names: &mut Names, wanted| {
            let name = names.claim(wanted, "");
            names.text(name)
        };
        assert_eq!(
            [claim(&mut names, "float"), claim(&mut names, "x_1"), claim(&mut names, "x")],
            ["float_1", "x_1", "x"]
        );
        let scope = names.open_scope();
        assert_eq!([claim(&mut names, "x"), claim(&mut names, "i"), claim(&mut names, "")], ["x_2", "i", "_1"]);
        names.close_scope(scope);
        assert_eq!([claim(&mut names, "i"), claim(&mut names, "x")], ["i", "x_2"]);
    }
}
