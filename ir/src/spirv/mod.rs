//! SPIR-V's vocabulary, which is also the IR's: opcodes, enumerants, and the grammar of their operands.
//!
//! Every name is a constant of an open newtype, so a newer grammar costs table rows and no code.

mod context;
mod details;
mod generated;
mod number;
mod op;
mod op_set;
mod rounding;
mod walk;

pub use context::{Import, LiteralContext};
pub use details::Details;
pub use generated::names::*;
pub use number::{number_words, parse_number, write_number_words};
pub use op::{Class, Op, OpInfo, Yields};
pub use op_set::OpSet;
pub use rounding::{float_bits, float_value};
pub use walk::{OperandWalk, Outline, Slot};

pub const MAGIC: u32 = 0x0723_0203;

/// A SPIR-V version: major, minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u8, pub u8);

impl Version {
    pub const LATEST: Version = Version(1, 6);
    /// Later than every version.
    pub const NEVER: Version = Version(u8::MAX, u8::MAX);

    pub fn from_word(word: u32) -> Version {
        Version((word >> 16) as u8, (word >> 8) as u8)
    }

    /// Reads `1.3`.
    pub fn parse(text: &str) -> Option<Version> {
        let (major, minor) = text.split_once('.')?;
        Some(Version(major.parse().ok()?, minor.parse().ok()?))
    }

    pub fn word(self) -> u32 {
        u32::from(self.0) << 16 | u32::from(self.1) << 8
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// What a module must declare in order to use an opcode or enumerant.
#[derive(Debug)]
pub struct Needs {
    /// The first version that has it without an extension.
    pub since: Version,
    /// The last version that has it.
    pub until: Version,
    /// Any one of these. For a capability: the ones that it implies.
    pub capabilities: &'static [Capability],
    /// Any one of these, before `since`.
    pub extensions: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Id,
    Integer,
    Float,
    String,
    /// One or two words, as wide as the result type or the switch selector.
    Number,
    /// The number of an instruction in an extended set.
    ExtendedOp,
    /// The opcode inside `OpSpecConstantOp`; that opcode's operands follow.
    SpecOp,
    Enum(EnumKind),
    /// Only in the IR: the index of a `Symbol`.
    Symbol,
    // `OperandWalk` yields the two halves of a pair, never the pair.
    NumberThenId,
    IdThenInteger,
    IdThenId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    Optional,
    Many,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub kind: Kind,
    pub count: Count,
}

#[derive(Debug)]
pub struct Enumerant {
    pub value: u32,
    pub details: Details,
}

impl std::ops::Deref for Enumerant {
    type Target = Details;

    #[inline]
    fn deref(&self) -> &Details {
        &self.details
    }
}

#[derive(Debug)]
pub struct EnumInfo {
    pub name: &'static str,
    pub is_mask: bool,
    /// Sorted by value.
    pub enumerants: &'static [Enumerant],
}

fn by_value(enumerants: &'static [Enumerant], value: u32) -> Option<&'static Enumerant> {
    // The common values are low and have few gaps, so each lies at its own index or just before it.
    if let Some(lower) = enumerants.get(..=value as usize) {
        return lower.iter().rfind(|each| each.value <= value).filter(|each| each.value == value);
    }
    enumerants.binary_search_by_key(&value, |each| each.value).ok().map(|index| &enumerants[index])
}

fn by_name(enumerants: &'static [Enumerant], name: &str) -> Option<&'static Enumerant> {
    enumerants.iter().find(|each| each.is_named(name))
}

/// The set bits of a mask, lowest first.
pub fn bits(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let bit = mask & mask.wrapping_neg();
        mask ^= bit;
        (bit != 0).then_some(bit)
    })
}

impl EnumKind {
    pub const COUNT: usize = generated::enums::ENUMS.len();

    #[inline]
    pub fn info(self) -> &'static EnumInfo {
        &generated::enums::ENUMS[self as usize]
    }

    /// The enumerant with this value; for a mask, with this single bit.
    pub fn enumerant(self, value: u32) -> Option<&'static Enumerant> {
        by_value(self.info().enumerants, value)
    }

    /// The value of a name, or of a mask's names joined by `|`.
    pub fn parse(self, text: &str) -> Option<u32> {
        let info = self.info();
        let value = |name| by_name(info.enumerants, name).map(|each| each.value);
        if info.is_mask { text.split('|').try_fold(0, |mask, name| Some(mask | value(name)?)) } else { value(text) }
    }

    /// Writes what `parse` reads. A value without a name is written as a number.
    pub fn write(self, value: u32, out: &mut impl std::fmt::Write) -> std::fmt::Result {
        if let Some(enumerant) = self.enumerant(value) {
            return out.write_str(enumerant.name());
        }
        if !self.info().is_mask || value.count_ones() < 2 {
            return write!(out, "{value}");
        }
        for (index, bit) in bits(value).enumerate() {
            out.write_str(if index == 0 { "" } else { "|" })?;
            self.write(bit, out)?;
        }
        Ok(())
    }
}

/// A set of instructions that `OpExtInstImport` can name.
#[derive(Debug)]
pub struct ExtendedSet {
    /// A name that ends in a dot is followed by a version number.
    pub name: &'static str,
    pub instructions: &'static [Enumerant],
}

impl ExtendedSet {
    pub const GLSL: &str = "GLSL.std.450";

    pub fn named(name: &str) -> Option<&'static ExtendedSet> {
        let matches = |set: &&ExtendedSet| set.name == name || set.name.ends_with('.') && name.starts_with(set.name);
        generated::extended::EXTENDED_SETS.iter().find(matches)
    }

    pub fn by_number(&self, number: u32) -> Option<&'static Enumerant> {
        by_value(self.instructions, number)
    }

    pub fn by_name(&self, name: &str) -> Option<&'static Enumerant> {
        by_name(self.instructions, name)
    }
}

/// Appends a literal string: its bytes and a terminating zero, packed into words.
pub fn encode_string(text: &str, words: &mut impl Extend<u32>) {
    let (whole, rest) = text.as_bytes().as_chunks::<4>();
    let last = rest.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
    words.extend(whole.iter().map(|bytes| u32::from_le_bytes(*bytes)));
    words.extend([last]);
}

/// How many words the literal string at the start of `words` takes, if it ends within them.
pub fn string_words(words: &[u32]) -> Option<usize> {
    words.iter().position(|word| word.to_le_bytes().contains(&0)).map(|last| last + 1)
}

/// The literal string at the start of `words`. Bytes that are not UTF-8 become U+FFFD.
pub fn decode_string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// The literal string at the start of `words`, if `encode_string` gives the same words back.
pub fn exact_string(words: &[u32]) -> Option<String> {
    let (text, mut encoded) = (decode_string(words), Vec::new());
    encode_string(&text, &mut encoded);
    words.starts_with(&encoded).then_some(text)
}

/// Declares the newtype for one kind of enumerant.
macro_rules! enumeration {
    ($name:ident) => {
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub const KIND: EnumKind = EnumKind::$name;

            pub fn info(self) -> Option<&'static $crate::spirv::Enumerant> {
                Self::KIND.enumerant(self.0)
            }

            /// For masks: whether the two have a bit in common.
            pub fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                Self::KIND.write(self.0, f)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                Self::KIND.write(self.0, f)
            }
        }
    };
}
use enumeration;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_print_and_parse() {
        let mask = ImageOperands::Lod | ImageOperands::ConstOffset;
        assert_eq!(mask.to_string(), "Lod|ConstOffset");
        assert_eq!(ImageOperands::KIND.parse("Lod|ConstOffset"), Some(mask.0));
        assert_eq!(ImageOperands::KIND.parse("Lod|Nonsense"), None);
    }

    #[test]
    fn strings_round_trip_at_every_length() {
        for text in ["", "a", "abc", "abcd", "abcdé"] {
            let mut words = Vec::new();
            encode_string(text, &mut words);
            assert_eq!(string_words(&words), Some(text.len() / 4 + 1));
            assert_eq!(decode_string(&words), text);
        }
    }
}
