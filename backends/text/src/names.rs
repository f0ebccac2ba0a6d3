//! Identifiers. No name ever hides another, and a name is free again once its scope has closed.

use std::borrow::Cow;

use spivot_ir::{Symbol, Symbols};

use crate::Prefixes;

/// Longer names are cut, since some compilers have limits and all readers do.
const MAX_LENGTH: usize = 128;
/// A table by spelling grows by this many more than it must.
const SPARE_ENTRIES: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Name {
    #[default]
    None,
    /// `_1`, `_2` and so on, which `sanitize` never gives.
    Temporary(u32),
    Given(Symbol),
}

#[derive(Clone, Copy)]
struct Entry {
    is_taken: bool,
    /// No smaller suffix is free.
    next_suffix: u32,
}

pub struct Names {
    is_reserved: fn(&str) -> bool,
    /// No suffix can free a name that starts with one of these, so it loses the prefix.
    pub reserved_prefixes: Option<&'static Prefixes>,
    spellings: Symbols,
    /// By spelling, for those that were ever wanted.
    entries: Vec<Option<Entry>>,
    /// The names of the open scopes, each with the one that it is a numbered form of.
    taken: Vec<(Symbol, Symbol)>,
    temporaries: u32,
    /// By spelling: the number of the last struct that had such a member. They count from 1.
    members: Vec<u32>,
    structs: u32,
}

fn is_plain(text: &str) -> bool {
    let follows = |(is_plain, last): (bool, u8), byte: u8| {
        (is_plain & (byte.is_ascii_alphanumeric() | (byte == b'_') & (last != b'_')), byte)
    };
    text.len() <= MAX_LENGTH
        && text.bytes().next().is_none_or(|first| first.is_ascii_alphabetic())
        && text.bytes().fold((true, 0), follows).0
}

/// Whether it ends in the suffix that `Names::claim` gives a name that is taken.
pub fn is_numbered(name: &str) -> bool {
    name.rsplit_once('_').is_some_and(|(_, last)| last.parse::<u32>().is_ok())
}

/// Turns any text into an identifier of ASCII letters, digits and single underscores that starts with a letter.
/// It is empty if the text has no letter. What follows a parenthesis is a mangled signature, and goes.
#[inline]
pub fn sanitize(text: &str) -> Cow<'_, str> {
    if is_plain(text) {
        return text.into();
    }
    make_plain(text)
}

#[inline(never)]
fn make_plain(text: &str) -> Cow<'_, str> {
    let text = &text[..text.bytes().position(|byte| byte == b'(').unwrap_or(text.len())];
    let text = &text[text.bytes().position(|byte| byte.is_ascii_alphabetic()).unwrap_or(text.len())..];
    if is_plain(text) {
        return text.into();
    }
    let mut joined = String::with_capacity(text.len());
    // It starts with a letter, and any other character parts two words.
    let mut is_parted = false;
    for byte in text.bytes() {
        if std::mem::replace(&mut is_parted, !byte.is_ascii_alphanumeric()) && !is_parted {
            joined.push('_');
        }
        if !is_parted {
            joined.push(char::from(byte));
        }
    }
    joined.truncate(MAX_LENGTH);
    joined.into()
}

impl Names {
    /// `is_reserved` must be false for a name followed by enough of `_`, `_1`, `_2` and so on.
    pub fn new(is_reserved: fn(&str) -> bool) -> Names {
        Names {
            is_reserved,
            reserved_prefixes: None,
            spellings: Symbols::default(),
            entries: Vec::new(),
            taken: Vec::with_capacity(32),
            temporaries: 0,
            members: Vec::new(),
            structs: 0,
        }
    }

    fn entry(&mut self, spelling: Symbol) -> &mut Entry {
        if self.entries.len() <= spelling.0 as usize {
            self.entries.resize(self.spellings.count() + SPARE_ENTRIES, None);
        }
        self.entries[spelling.0 as usize]
            .get_or_insert_with(|| Entry { is_taken: (self.is_reserved)(self.spellings.get(spelling)), next_suffix: 1 })
    }

    /// `sanitize`, without any reserved prefix.
    #[inline]
    pub fn legalize<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut name = sanitize(text);
        while let Some(rest) = self.reserved_prefixes.and_then(|prefixes| prefixes.strip(&name)) {
            name = sanitize(rest).into_owned().into();
        }
        name
    }

    fn next_temporary(&mut self) -> Name {
        self.temporaries += 1;
        Name::Temporary(self.temporaries)
    }

    /// `claim` for the outermost scope, whichever are open. `fallback` must not be empty.
    pub fn claim_outermost(&mut self, wanted: &str, fallback: &str) -> Name {
        let name = self.claim(wanted, fallback);
        self.taken.pop();
        name
    }

    /// A name like `wanted`, or like `fallback` if that has no letter, for the innermost open scope.
    pub fn claim(&mut self, wanted: &str, fallback: &str) -> Name {
        if wanted.is_empty() && fallback.is_empty() {
            return self.next_temporary();
        }
        let wanted = self.legalize(wanted);
        let stem = if wanted.is_empty() { fallback } else { &wanted };
        if stem.is_empty() {
            return self.next_temporary();
        }
        let base = self.spellings.intern(stem);
        let mut chosen = base;
        while std::mem::replace(&mut self.entry(chosen).is_taken, true) {
            let suffix = self.entry(base).next_suffix;
            self.entry(base).next_suffix += 1;
            chosen =
                self.spellings.intern(&[stem.trim_end_matches('_'), "_", itoa::Buffer::new().format(suffix)].concat());
        }
        self.taken.push((chosen, base));
        Name::Given(chosen)
    }

    /// Starts on the members of another struct.
    pub fn start_members(&mut self) {
        self.structs += 1;
    }

    /// This very name, unless the struct has such a member already.
    pub fn claim_member(&mut self, text: &str) -> Option<Name> {
        let spelling = self.spellings.intern(text);
        if self.members.len() <= spelling.0 as usize {
            self.members.resize(self.spellings.count() + SPARE_ENTRIES, 0);
        }
        let last = std::mem::replace(&mut self.members[spelling.0 as usize], self.structs);
        (last != self.structs).then_some(Name::Given(spelling))
    }

    /// Text that stands in the place of a name and claims none, such as `in.color`.
    pub fn verbatim(&mut self, text: &str) -> Name {
        Name::Given(self.spellings.intern(text))
    }

    /// Pass the result to `close_scope`.
    pub fn open_scope(&self) -> usize {
        self.taken.len()
    }

    pub fn close_scope(&mut self, scope: usize) {
        while self.taken.len() > scope
            && let Some((chosen, base)) = self.taken.pop()
        {
            self.entry(chosen).is_taken = false;
            self.entry(base).next_suffix -= u32::from(chosen != base);
        }
    }

    /// Starts the temporaries at `_1` again, for a new function.
    pub fn restart_temporaries(&mut self) {
        self.temporaries = 0;
    }

    #[inline]
    pub fn write(&self, name: Name, out: &mut String) {
        match name {
            Name::Given(spelling) => out.push_str(self.spellings.get(spelling)),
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
