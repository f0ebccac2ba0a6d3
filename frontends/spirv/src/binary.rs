//! The physical layout of a module: byte order, header and instruction boundaries.

use std::borrow::Cow;

use spivot_ir::spirv::{MAGIC, Version, Yields, decode_string, string_words};
use spivot_ir::{Error, Op, Result, Span, invalid, over_limit, unsupported};

pub const HEADER_WORDS: usize = 5;
/// SPIR-V's universal limit on the id bound.
const MAX_BOUND: u32 = 0x3F_FFFF + 1;
/// Spans are 32-bit byte offsets.
const MAX_WORDS: usize = 1 << 28;

pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}

/// The words of a module that was stored in either byte order.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Cow<'_, [u32]>> {
    if let Ok(words @ [MAGIC, ..]) = bytemuck::try_cast_slice(bytes) {
        return Ok(words.into());
    }
    if !has_magic(bytes) {
        return Err(invalid!(Span(0), "this is not a SPIR-V module: it does not start with the magic number"));
    }
    let (words, rest) = bytes.as_chunks::<4>();
    if !rest.is_empty() {
        return Err(invalid!(Span::NONE, "the module's size, {} bytes, is not a multiple of four", bytes.len()));
    }
    Ok(if bytes.starts_with(&MAGIC.to_le_bytes()) {
        words.iter().map(|&word| u32::from_le_bytes(word)).collect()
    } else {
        words.iter().map(|&word| u32::from_be_bytes(word)).collect()
    })
}

/// The opcode and result id of the instruction at a span, for messages.
pub fn instruction_at(words: &[u32], span: Span) -> Option<(Op, Option<u32>)> {
    let position = span.0 as usize / 4;
    let op = Op(*words.get(position).filter(|_| position >= HEADER_WORDS)? as u16);
    Some((op, Instruction::at(words, position).ok().and_then(|inst| inst.result())))
}

/// The version and the id bound.
pub fn header(words: &[u32]) -> Result<(Version, usize)> {
    let &[MAGIC, version, _, bound, _, ..] = words else {
        return Err(invalid!(Span(0), "this is not a SPIR-V module: it lacks the header"));
    };
    let version = Version::from_word(version);
    if !(Version(1, 0)..=Version::LATEST).contains(&version) {
        return Err(unsupported!(Span(4), "SPIR-V {version} is not supported; the versions are 1.0 to 1.6"));
    }
    if bound > MAX_BOUND {
        return Err(over_limit!(Span(12), "the id bound, {bound}, is over SPIR-V's limit of {}", MAX_BOUND - 1));
    }
    if words.len() > MAX_WORDS {
        return Err(over_limit!(Span::NONE, "the module is larger than 1 GiB"));
    }
    Ok((version, bound as usize))
}

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    /// The words after the first.
    pub operands: &'a [u32],
    /// The index of the first word in the module.
    pub position: usize,
}

impl<'a> Instruction<'a> {
    #[inline]
    pub fn at(words: &'a [u32], position: usize) -> Result<Instruction<'a>> {
        let first = words.get(position).copied().unwrap_or(0);
        match words.get(position + 1..position + (first >> 16) as usize) {
            Some(operands) => Ok(Instruction { op: Op(first as u16), operands, position }),
            None => Err(bad_length(words, position)),
        }
    }

    #[inline]
    pub fn span(&self) -> Span {
        Span(4 * self.position as u32)
    }

    /// The position of the next instruction.
    #[inline]
    pub fn end(&self) -> usize {
        self.position + 1 + self.operands.len()
    }

    pub fn result(&self) -> Option<u32> {
        match self.op.info()?.yields {
            Yields::Typed => self.operands.get(1).copied(),
            Yields::Untyped => self.operands.first().copied(),
            Yields::Nothing => None,
        }
    }

    /// The first `N` operand words, and the rest.
    #[inline]
    pub fn split<const N: usize>(&self) -> Result<([u32; N], &'a [u32])> {
        self.operands.split_first_chunk().map(|(first, rest)| (*first, rest)).ok_or_else(|| self.too_short())
    }

    /// The string at the start of `words`, and the words after it.
    #[inline]
    pub fn string(&self, words: &'a [u32]) -> Result<(Cow<'a, str>, &'a [u32])> {
        let (text, rest) = words.split_at(self.string_length(words)?);
        Ok((string_in_place(text).map_or_else(|| decode_string(text).into(), Cow::Borrowed), rest))
    }

    pub fn string_length(&self, words: &[u32]) -> Result<usize> {
        string_words(words).ok_or_else(|| invalid!(self.span(), "a string runs past the end of the instruction"))
    }

    #[cold]
    pub fn too_short(&self) -> Error {
        invalid!(self.span(), "the instruction has too few operands")
    }
}

/// The string that ends in the last of these words, if it is UTF-8 and the host's byte order is SPIR-V's.
#[inline]
fn string_in_place(words: &[u32]) -> Option<&str> {
    let last = words.last().filter(|_| cfg!(target_endian = "little"))?;
    let length = 4 * (words.len() - 1) + last.to_le_bytes().iter().position(|&byte| byte == 0)?;
    str::from_utf8(&bytemuck::cast_slice(words)[..length]).ok()
}

#[cold]
fn bad_length(words: &[u32], position: usize) -> Error {
    let span = Span(4 * position as u32);
    match words.get(position).map(|first| first >> 16) {
        None => invalid!(span, "the module ends in the middle of a function"),
        Some(0) => invalid!(span, "the instruction has a word count of zero"),
        Some(count) => invalid!(span, "the instruction has {count} words, but the module ends before that"),
    }
}
