//! Writes the Metal Shading Language: a list of passes, then one printing walk.
//!
//! This crate is an implementation detail of `spivot` and makes no promise of stability.

mod array_lengths;
mod attachments;
mod auxiliary;
mod binding_map;
mod buffer_arrays;
mod choices;
mod coherence;
mod cooperative;
mod discard;
mod early_exits;
mod feedback;
mod helpers;
mod host_values;
mod indices;
mod interface;
mod layout;
mod long_vectors;
mod lower;
mod print;
mod program;
mod report;
mod reserved;
mod resources;
mod retype;
mod stages;
mod support;
mod target;
#[cfg(test)]
mod tests;
mod textures;
mod vendor;
mod workgroup;

use spivot_ir::Result;
use spivot_passes::{self as passes, ExitRules, Overflow, Steps};

pub use auxiliary::Auxiliary;
pub use binding_map::{BindingMap, EntryMap, StatedResource, StatedSet};
pub use choices::{Choices, Multiview};
use layout::Layouts;
use program::Program;
pub use report::{
    ArgumentBufferReport, ArgumentReport, ConstantReport, EntryReport, Report, ResourceReport, Slot, SlotKind,
};
pub use stages::TessellationReport;
pub use target::{Platform, Target};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub target: Target,
    pub choices: Choices,
}

/// The Metal source for every entry point of the module, and what a host must know to use it.
pub fn write(steps: &mut Steps, options: Options, map: &BindingMap) -> Result<(String, Report)> {
    let target = options.target;
    let mut program = Program::new(&steps.module, target);
    program.auxiliary_indices.clone_from(&map.auxiliary_indices);
    program.choices = options.choices;
    options.choices.check(&steps.module)?;
    support::check_entry_points(&steps.module, target)?;
    program.keeps_unused = map.keeps_unused;
    if map.keeps_unused {
        steps.apply("list-unused-resources", resources::list_unused)?;
    }
    steps.run("separate-entry-points", passes::separate_entry_points)?;
    steps.run("lower-cooperative-matrices", |module| cooperative::lower(module, &mut program))?;
    steps.run("replace-vendor-operations", vendor::replace_operations)?;

    // Simplify. This also takes images out of temporaries, which the passes on images need.
    steps.run("tidy-values", passes::tidy_values)?;
    steps.run("expand-long-vectors", long_vectors::expand)?;
    steps.run("pass-by-value", passes::pass_by_value)?;
    steps.apply("forward-temporaries", passes::forward_temporaries)?;
    if options.choices.fetches_attachments {
        steps.run("fetch-attachments", |module| attachments::fetch(module, target))?;
    }
    let combined = steps.run("split-combined-samplers", passes::split_combined_samplers)?;
    steps.run("split-stage-blocks", |module| stages::split_blocks(module, options.choices.captures_vertices))?;
    // Before anything is refused or given an index, so that what has no effect costs neither.
    steps.apply("remove-dead-code", passes::remove_dead_code)?;

    support::check_contents(&steps.module, &mut program)?;
    steps.apply("tidy-control", passes::tidy_control)?;
    steps.apply("mark-counters", passes::mark_safe_counter_steps)?;
    steps.run("make-signs-explicit", |module| passes::make_signs_explicit(module, Overflow::IsUndefined))?;

    // Resources. Textures come first, since two that share a binding can share an index only if their types agree.
    steps.run("specialise-textures", |module| textures::specialise(module, &mut program))?;
    steps.run("flatten-resource-arrays", resources::flatten_nested_arrays)?;
    // This may copy functions, so it comes before the passes that remember their values.
    steps.run("assign-indices", |module| resources::assign(module, &mut program, map, &combined))?;
    let ordered = steps.run("mark-coherent-accesses", |module| coherence::mark_accesses(module, target))?;
    // While each access is still one instruction, and before the pointers to buffers lose sight of their indices.
    steps.run("guard-discards", |module| discard::guard(module, target))?;
    steps.run("array-lengths", |module| array_lengths::lower(module, &mut program))?;
    steps.run("write-feedback", |module| feedback::write_records(module, &mut program))?;
    steps.run("drop-feedback-offsets", feedback::drop_offsets)?;
    // Before the layouts are chosen, since it adds buffers and workgroup memory.
    steps.run("lower-stages", |module| stages::lower(module, &mut program))?;

    // Memory. What Metal lays out differently from a value of the same type is moved part by part.
    let layouts = Layouts::new(&steps.module);
    steps.run("share-workgroup-memory", |module| workgroup::prepare(module, &mut program, &layouts))?;
    steps.run("expand-logical-copies", passes::expand_logical_copies)?;
    steps.run("split-accesses", |module| {
        passes::split_accesses_but_to_vectors(module, |module, pointer| {
            layouts.needs_split(module, pointer)
                || ordered.needs_split(module, pointer)
                || interface::is_built_in_block(module, pointer)
        })
    })?;
    steps.run("expand-buffer-arrays", |module| buffer_arrays::expand(module, &mut program))?;

    // Lowering asks for built-ins, so the stage interface is settled after it.
    steps.run("lower-operations", |module| lower::lower_operations(module, &mut program, &layouts))?;
    steps.run("flatten-interface", |module| interface::flatten(module, &mut program))?;
    steps.apply("localize-variables", |module| {
        passes::localize_private_variables(module, |global| program.has_role(global))
    })?;

    // From SSA to statements.
    steps.apply("join-variables", passes::join_params_to_variables)?;
    steps.apply("flatten-exits", |module| passes::flatten_exits(module, ExitRules::CLike))?;
    let uses = steps.apply("sink-declarations", passes::sink_declarations)?;
    print::print(&steps.module, program, &layouts, &uses)
}
