//! The SPIR-V writer and disassembler of spivot.
