//! A shader cross-compiler.
