//! Calls the SPIR-V backend.

use spivot_ir::{Result, Span, unsupported};
use spivot_passes::Steps;

use crate::{Options, Output};

/// The backend runs its passes through `Steps`, so that `--dump-ir` can show each.
pub fn write(_: &mut Steps, options: &Options) -> Result<Output> {
    Err(unsupported!(Span::NONE, "there is no backend for {}", options.target))
}
