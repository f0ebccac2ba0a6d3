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
mod overlaps;
mod physical;
mod pointers;
mod precision;
mod print;
mod program;
mod reserved;
mod specialised_arrays;
mod stray_indices;
mod switches;
mod target;
mod tessellation;
#[cfg(test)]
mod tests;

use spivot_ir::{Contents, Result};
use spivot_passes::{self as passes, ExitRules, Overflow, Steps};

use features as has;
pub use images::format_name;
use layout::Layouts;
pub use opengl::{AttributeReport, ResourceReport, constant_macro};
use program::Program;
pub use target::{Profile, Target};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub keeps_pointers: bool,
    /// Only OpenGL and ES have the rest.
    pub has_plain_uniforms: bool,
    pub has_flat_uniforms: bool,
    pub has_wide_varyings: bool,
    pub keeps_names: bool,
}

pub struct Written {
    pub text: String,
    /// These two are empty for Vulkan.
    pub resources: Vec<ResourceReport>,
    pub attributes: Vec<AttributeReport>,
}

/// The GLSL source for the module's only entry point, and how a host reaches what it declares.
pub fn write(steps: &mut Steps, target: Target, options: Options) -> Result<Written> {
    let mut program = Program::new(&steps.module, target, options)?;
    built_ins::refuse_mixed_blocks(&steps.module)?;

    let keeps_pointers = options.keeps_pointers && pointers::has_any(&steps.module);
    if keeps_pointers {
        program.require(&has::VARIABLE_POINTERS).map_err(|error| error.or_at(steps.module.entry_points[0].span))?;
        pointers::refuse_others(&steps.module)?;
    } else {
        steps.run("lower-variable-pointers", passes::lower_variable_pointers)?;
    }
    // Before the passes that simplify, which drop the copies and temporaries that may carry the decoration.
    steps.apply("mark-non-uniform", non_uniform::mark_descriptor_indices)?;

    // Afterwards every resource and every pointer to anything but a local variable leads plainly to its variable.
    steps.run("tidy-values", passes::tidy_values)?;
    let has_array_values = target.has(&has::ARRAY_VALUES);
    if !specialised_arrays::are_passed(&steps.module)
        && (has_array_values || !opengl::arrays::are_passed(&steps.module))
    {
        steps.run("pass-by-value", passes::pass_by_value)?;
    }
    steps.apply("forward-temporaries", passes::forward_temporaries)?;
    let bind = if keeps_pointers { passes::bind_parameters_but_variable_pointers } else { passes::bind_parameters };
    steps.run("bind-parameters", bind)?;

    // Before anything is refused, so that what has no effect is not.
    steps.apply("remove-dead-code", passes::remove_dead_code)?;
    pointers::refuse_untyped(&steps.module)?;
    steps.apply("tidy-control", passes::tidy_control)?;
    steps.apply("narrow-switches", switches::narrow_selectors)?;
    steps.run("store-initializers", |module| initializers::store_outputs(module, &program))?;

    let mut resources = Vec::new();
    if !target.is_vulkan {
        resources = opengl::adapt_resources(steps, &program, options)?;
    }

    // Memory. A block is not a value, and neither is what is declared with padding.
    steps.run("compute-addresses", physical::compute_addresses)?;
    if keeps_pointers {
        steps.run("keep-pointers", |module| pointers::keep(module, &mut program))?;
    }
    let mut layouts = Layouts::new(&steps.module);
    if target.is_vulkan {
        steps.run("move-out-of-padding", |module| overlaps::move_members_out_of_padding(module, &mut layouts))?;
    }
    steps.run("expand-logical-copies", passes::expand_logical_copies)?;
    steps.run("split-accesses", |module| {
        passes::split_accesses_but_to_vectors(module, |module, pointer| {
            // An array whose length is specialised cannot be assigned.
            module.types.contains(module.pointee(pointer), Contents::SPEC_LENGTH)
                || layouts.needs_split(module, pointer)
                || program.is_interface_aggregate(module, pointer)
        })
    })?;
    steps.run("share-temporaries", specialised_arrays::share_temporaries)?;
    if !target.is_complete() {
        opengl::apply_rules(steps, &mut program, options)?;
    }
    steps.run("separate-built-ins", |module| built_ins::separate(module, &mut program))?;
    steps.run("index-own-vertex", |module| tessellation::index_own_vertex(module, &mut program))?;
    access_qualifiers::gather(&steps.module, &mut program);

    steps.run("make-signs-explicit", |module| passes::make_signs_explicit(module, Overflow::Wraps))?;
    if target.profile == Profile::Es {
        steps.apply("name-imprecise-results", |module| precision::name_imprecise_results(module, &program))?;
    }
    steps.run("lower-operations", |module| lower::lower_operations(module, &mut program))?;
    steps.run("name-stray-indices", stray_indices::name_stray_indices)?;

    // From SSA to statements.
    steps.apply("join-variables", passes::join_params_to_variables)?;
    let has_switch = target.has(&has::SWITCH);
    if !has_switch {
        steps.apply("replace-switches", |module| passes::replace_switches(module, |_, _| true))?;
    }
    let rules = if has_switch { ExitRules::CLike } else { ExitRules::WithoutSwitch };
    steps.apply("flatten-exits", |module| passes::flatten_exits(module, rules))?;
    if target.has_precisions() {
        steps.run("keep-precise-operations", precision::keep_precise_operations)?;
    }
    let uses = steps.apply("sink-declarations", passes::sink_declarations)?;
    if !has_array_values {
        opengl::arrays::refuse_array_values(&steps.module, &mut program)?;
    }

    if keeps_pointers {
        layouts.measure_pointees(&steps.module);
    }

    let (text, mut host_names) = print::print(&steps.module, program, &layouts, &uses)?;
    let names = &mut host_names.resources;
    resources.retain_mut(|report| names.remove(&report.variable).map(|name| report.output_name = name).is_some());
    Ok(Written { text, resources, attributes: host_names.attributes })
}
