//! The IR-to-IR passes of spivot.

mod expansion;
mod flatten_exits;
mod join_variables;
mod logical_copies;
mod split_accesses;
mod steps;

pub use flatten_exits::{ExitRules, flatten_exits};
pub use join_variables::join_params_to_variables;
pub use logical_copies::expand_logical_copies;
pub use split_accesses::split_accesses;
pub use steps::{Observer, Steps};
