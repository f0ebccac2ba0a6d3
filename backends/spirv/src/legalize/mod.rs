//! The passes that only SPIR-V needs: they rewrite or refuse what the target's version or API lacks.

mod continuing;
mod environment;
mod instructions;
mod storage_buffers;
mod workgroup_size;

pub use continuing::complete_continue_constructs;
pub use environment::check_environment;
pub use instructions::{drop_new_hints, rewrite_instructions};
pub use storage_buffers::buffer_blocks;
pub use workgroup_size::add_workgroup_size_built_in;
