//! The printing that spivot's C-like backends share: which values are inlined, their names, and the statements and
//! expressions that every such language has. A backend supplies the rest as a `Dialect`.
//!
//! This crate is an implementation detail of `spivot` and makes no promise of stability.

mod expressions;
mod loops;
mod memory;
mod names;
mod numbers;
mod plan;
mod prefixes;
mod statements;
mod writer;

pub use expressions::{Precedence, has_operator, is_plain_instruction};
pub use names::{Name, Names, is_numbered, sanitize};
pub use numbers::{with_number, write_float};
pub use plan::{Form, Plan};
pub use prefixes::Prefixes;
pub use writer::{Dialect, Writer};
