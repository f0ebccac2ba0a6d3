//! Reads SPIR-V, binary or assembly text, into the IR.
//!
//! The reader decodes operands by the grammar, resolves ids and builds regions. It leaves type checking to the IR's
//! validator. This crate is an implementation detail of `spivot` and makes no promise of stability.

mod annotations;
mod assemble;
mod binary;
mod blocks;
mod constants;
mod debug;
mod entry_points;
mod functions;
mod instructions;
mod pointers;
mod reader;
mod regions;
mod scopes;
#[cfg(test)]
mod tests;
mod types;

use spivot_ir::{Module, Result, Warning};

use crate::reader::Reader;

pub use assemble::{Assembly, assemble};
pub use binary::{has_magic, instruction_at, words_from_bytes};

/// Reads a module from words in the host's byte order. A span is four times an instruction's index in `words`.
pub fn read(words: &[u32], warnings: &mut Vec<Warning>) -> Result<Module> {
    let mut reader = Reader::new(words, warnings)?;
    reader.read().map(|()| reader.module)
}

/// As much of a module as can be read, for the line numbers of one that `read` refused.
pub fn read_lines(words: &[u32]) -> Option<Module> {
    let mut warnings = Vec::new();
    let mut reader = Reader::new(words, &mut warnings).ok()?;
    _ = reader.read();
    Some(reader.module)
}
