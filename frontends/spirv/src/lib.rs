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
mod reader;
mod regions;
mod scopes;
mod types;

use spivot_ir::{Module, Result, Warning};

pub use assemble::{Assembly, assemble};
pub use binary::{has_magic, instruction_at, words_from_bytes};

/// Reads a module from words in the host's byte order. A span is four times an instruction's index in `words`.
pub fn read(words: &[u32], warnings: &mut Vec<Warning>) -> Result<Module> {
    reader::Reader::new(words, warnings)?.read()
}
