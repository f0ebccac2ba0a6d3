//! The IR-to-IR passes of spivot.

mod expansion;
mod logical_copies;
mod split_accesses;

pub use logical_copies::expand_logical_copies;
pub use split_accesses::split_accesses;
