//! The SPIR-V writer and disassembler of spivot.

mod disassemble;
mod environment;
mod legalize;
mod requirements;
#[cfg(test)]
mod tests;
mod write;

use spivot_ir::spirv::Version;
use spivot_ir::{Contents, Module, Result, Value};
use spivot_passes::{ExitRules, Steps, expand_logical_copies, flatten_exits, split_accesses};

pub use disassemble::disassemble;
pub use environment::Environment;

/// The words of a module that is valid in `environment`.
pub fn write(steps: &mut Steps, environment: Environment) -> Result<Vec<u32>> {
    let version = environment.version();
    legalize::check_environment(&steps.module, environment)?;
    // First, while no pass has given a body to a branch that needs no merge.
    steps.run("flatten-exits", |module| {
        flatten_exits(module, ExitRules::Spirv);
        Ok(())
    })?;
    steps.run("complete-continue-constructs", |module| {
        legalize::complete_continue_constructs(module);
        Ok(())
    })?;
    // Before accesses are split, since it turns some copies into a load and a store.
    steps.run("rewrite-instructions", |module| legalize::rewrite_instructions(module, environment))?;
    if version < Version(1, 4) {
        // From 1.4 on, `OpCopyLogical` converts between the types that have layout and those that do not.
        steps.run("expand-logical-copies", expand_logical_copies)?;
        steps.run("split-accesses", |module| split_accesses(module, is_aggregate_with_layout))?;
        steps.run("drop-new-hints", |module| {
            legalize::drop_new_hints(module, version);
            Ok(())
        })?;
    }
    if !environment.has_size_ids() {
        steps.run("workgroup-size-built-in", |module| legalize::add_workgroup_size_built_in(module, environment))?;
    }
    let buffer_blocks = if version < Version(1, 3) { legalize::buffer_blocks(&steps.module) } else { None };
    write::write_module(&steps.module, environment, buffer_blocks)
}

fn is_aggregate_with_layout(module: &Module, pointer: Value) -> bool {
    let pointee = module.pointee(pointer);
    module.types.is_aggregate(pointee) && module.types.contains(pointee, Contents::LAYOUT)
}
