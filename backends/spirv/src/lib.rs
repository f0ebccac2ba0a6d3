//! The SPIR-V writer and disassembler of spivot.

mod disassemble;

pub use disassemble::disassemble;
