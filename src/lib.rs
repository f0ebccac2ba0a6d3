//! A shader cross-compiler that keeps pointers first-class.
//!
//! A translation is right, or it is refused with the construct, its place and the reason.

#![warn(missing_docs)]

mod diagnostic;
mod input;
mod options;
mod output;
mod source;
mod target;
mod to_spirv;
mod translate;

pub use diagnostic::{BinaryLocation, Diagnostic, DiagnosticKind, Error, Location};
pub use input::{Input, Language};
pub use options::{Bindings, Options};
pub use output::{IrDump, Output, Translation};
#[cfg(feature = "rspirv")]
pub use rspirv;
pub use target::{ParseError, Target};
pub use translate::{dump_ir, translate};
