//! The SPIR-V reader and assembler of spivot.
