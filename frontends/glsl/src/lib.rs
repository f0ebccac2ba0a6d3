//! The GLSL frontend of spivot.

pub mod ty;
