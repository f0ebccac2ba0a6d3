//! Writes GLSL: a list of passes, then one printing walk.
//!
//! This crate is an implementation detail of `spivot` and makes no promise of stability.

mod access_qualifiers;
mod built_ins;
mod features;
mod images;
mod initializers;
mod layout;
mod lower;
mod non_uniform;
mod opengl;
mod physical;
mod print;
mod program;
mod reserved;
mod specialised_arrays;
mod switches;
mod target;
mod tessellation;
#[cfg(test)]
mod tests;

use spivot_ir::{Contents, Result};
use spivot_passes::{self as passes, ExitRules, Overflow, Steps};

use layout::Layouts;
pub use opengl::{ResourceReport, constant_macro};
use program::Program;
pub use target::{Profile, Target};

/// The GLSL source for the module's only entry point and, unless it is for Vulkan, how a host reaches its resources.
pub fn write(steps: &mut Steps, target: Target, has_plain_uniforms: bool) -> Result<(String, Vec<ResourceReport>)> {
    let mut program = Program::new(&steps.module, target)?;
    built_ins::refuse_mixed_blocks(&steps.module)?;

    steps.run("lower-variable-pointers", passes::lower_variable_pointers)?;
    // Before the passes that simplify, which drop the copies and temporaries that may carry the decoration.
    steps.apply("mark-non-uniform", non_uniform::mark_descriptor_indices)?;

    // Afterwards every resource and every pointer to anything but a local variable leads plainly to its variable.
    steps.run("tidy-values", passes::tidy_values)?;
    if !specialised_arrays::are_passed(&steps.module) {
        steps.run("pass-by-value", passes::pass_by_value)?;
    }
    steps.apply("forward-temporaries", passes::forward_temporaries)?;
    steps.run("bind-parameters", passes::bind_parameters)?;

    // Before anything is refused, so that what has no effect is not.
    steps.apply("remove-dead-code", passes::remove_dead_code)?;
    steps.apply("tidy-control", passes::tidy_control)?;
    steps.apply("narrow-switches", switches::narrow_selectors)?;
    steps.run("store-initializers", |module| initializers::store_outputs(module, &program))?;

    let mut resources = Vec::new();
    if !target.is_vulkan {
        resources = opengl::adapt_resources(steps, target, has_plain_uniforms)?;
    }

    // Memory. A block is not a value, and neither is what is declared with padding.
    steps.run("compute-addresses", physical::compute_addresses)?;
    let layouts = Layouts::new(&steps.module);
    steps.run("expand-logical-copies", passes::expand_logical_copies)?;
    steps.run("split-accesses", |module| {
        passes::split_accesses(module, |module, pointer| {
            // An array whose length is specialised cannot be assigned.
            module.types.contains(module.pointee(pointer), Contents::SPEC_LENGTH)
                || layouts.needs_split(module, pointer)
                || program.is_interface_aggregate(module, pointer)
        })
    })?;
    steps.run("share-temporaries", specialised_arrays::share_temporaries)?;
    if !target.is_complete() {
        opengl::apply_rules(steps, &mut program)?;
    }
    steps.run("separate-built-ins", |module| built_ins::separate(module, &mut program))?;
    steps.run("index-own-vertex", |module| tessellation::index_own_vertex(module, &mut program))?;
    access_qualifiers::gather(&steps.module, &mut program);

    steps.run("make-signs-explicit", |module| passes::make_signs_explicit(module, Overflow::Wraps))?;
    if target.profile == Profile::Es {
        steps.apply("name-imprecise-results", |module| opengl::name_imprecise_results(module, &program))?;
    }
    steps.run("lower-operations", |module| lower::lower_operations(module, &mut program))?;

    // From SSA to statements.
    steps.apply("join-variables", passes::join_params_to_variables)?;
    steps.apply("flatten-exits", |module| passes::flatten_exits(module, ExitRules::CLike))?;
    steps.apply("sink-declarations", passes::sink_declarations)?;

    let (text, mut host_names) = print::print(&steps.module, program, &layouts)?;
    resources.retain_mut(|report| host_names.remove(&report.variable).map(|name| report.output_name = name).is_some());
    Ok((text, resources))
}
