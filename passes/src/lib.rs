//! The IR-to-IR passes of spivot.

pub mod arithmetic;
mod bind_parameters;
mod clip_space;
mod cloning;
mod combined_samplers;
#[cfg(test)]
mod control_flow_tests;
mod counters;
mod dead_code;
mod declarations;
mod expansion;
mod flatten_exits;
mod fold;
mod global_uses;
mod join_variables;
mod localize;
mod logical_copies;
mod numbers;
mod pointers;
mod resources;
mod separate_samplers;
mod signs;
mod split_accesses;
mod steps;
mod temporaries;
#[cfg(test)]
mod testing;
mod tidy_control;
mod tidy_values;
mod variable_uses;

pub use bind_parameters::{bind_parameters, first_chain, is_resource};
pub use clip_space::{ClipSpace, convert_clip_space};
pub use cloning::{GrowthLimit, clone_function, separate_entry_points};
pub use combined_samplers::split_combined_samplers;
pub use counters::mark_safe_counter_steps;
pub use dead_code::remove_dead_code;
pub use declarations::sink_declarations;
pub use flatten_exits::{ExitRules, flatten_exits};
pub use fold::fold;
pub use global_uses::global_uses;
pub use join_variables::join_params_to_variables;
pub use localize::localize_private_variables;
pub use logical_copies::expand_logical_copies;
pub use numbers::{compare_with_operators, convert, convert_components};
pub use pointers::lower_variable_pointers;
pub use resources::{ResourceKind, descriptor_count, resource_binding, resource_kind, resource_name};
pub use separate_samplers::{SamplerPair, combine_samplers};
pub use signs::{Overflow, make_signs_explicit, with_sign};
pub use spivot_ir::spirv::{float_bits, float_value};
pub use split_accesses::split_accesses;
pub use steps::{Observer, Steps};
pub use temporaries::{forward_temporaries, has_fixed_path, pass_by_value};
pub use tidy_control::tidy_control;
pub use tidy_values::tidy_values;
pub use variable_uses::{VariableUse, VariableUses};
