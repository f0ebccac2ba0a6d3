//! The GLSL frontend of spivot.

pub mod built_ins;
pub mod language;
pub mod ty;
