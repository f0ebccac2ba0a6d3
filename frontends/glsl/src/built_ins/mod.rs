//! The built-in variables, constants and functions, as static tables that are looked up on use.

mod constants;
pub mod variables;
