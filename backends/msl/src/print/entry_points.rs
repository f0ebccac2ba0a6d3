//! Entry points: the structs of their inputs and outputs, their arguments, and the variables that they own.

use std::fmt::Write;

use spivot_backend_text::{Name, Precedence};
use spivot_ir::spirv::{ExecutionMode, ExecutionModel, StorageClass};
use spivot_ir::{EntryPoint, TypeData, Value};

use super::Printer;
use super::functions::{body, field_type, name_global, parameter_list, reference_type};
use super::types::{MemberNames, in_space, value_type};
use crate::program::{Field, Group, Role};
use crate::target::Feature;
use crate::textures::image_in;

/// The names of an entry point's two structs.
#[derive(Clone, Copy)]
pub struct InterfaceNames {
    inputs: Name,
    outputs: Name,
}

pub fn claim_names(printer: &mut Printer) -> Vec<InterfaceNames> {
    let module = printer.module;
    for (index, entry) in module.entry_points.iter().enumerate() {
        // Hosts know this name from other translators.
        let name = printer
            .names
            .claim(if module.str(entry.name) == "main" { "main0" } else { module.str(entry.name) }, "main0");
        printer.function_names[entry.function] = name;
        printer.dialect.program.report.entry_points[index].function = printer.names.text(name);
    }
    let names = |index: usize| {
        let stem = printer.dialect.program.report.entry_points[index].function.clone();
        InterfaceNames {
            inputs: printer.names.claim(&format!("{stem}_in"), ""),
            outputs: printer.names.claim(&format!("{stem}_out"), ""),
        }
    };
    (0..module.entry_points.len()).map(names).collect()
}

/// Declares the struct of one group of fields, if it has any, and names each variable as a member of `object`.
fn declare_fields(printer: &mut Printer, bound: &[(Value, Role)], group: Group, name: Name, object: &str) -> bool {
    let fields = bound
        .iter()
        .filter_map(|(variable, role)| if let Role::Field(field) = role { Some((*variable, field)) } else { None });
    let fields: Vec<(Value, &Field)> = fields.filter(|(_, field)| field.group == group).collect();
    if fields.is_empty() {
        return false;
    }
    let (module, mut members) = (printer.module, MemberNames::default());
    printer.text("\nstruct ");
    printer.write_name(name);
    printer.text(" {\n");
    for (variable, field) in fields {
        let member = members.claim(printer, module.name(variable));
        printer.text("    ");
        if let TypeData::Array { .. } = module.types[module.pointee(variable)] {
            let count = module.types.part_count(module.pointee(variable)).unwrap_or(1);
            _ = writeln!(printer.out, "float {member} [[{}]] [{count}];", field.attributes);
        } else {
            field_type(printer, variable, field);
            printer.out.extend([" ", &member, " [[", &field.attributes, "]];\n"]);
        }
        let spelled = printer.names.verbatim(&[object, ".", &member].concat());
        printer.set_name(variable, spelled);
    }
    printer.text("};\n");
    true
}

pub fn define(printer: &mut Printer, index: usize, names: InterfaceNames) {
    let (entry, scope) = (&printer.module.entry_points[index], printer.names.open_scope());
    let program = &printer.dialect.program;
    let bound: Vec<(Value, Role)> = program.bound[index]
        .iter()
        .filter_map(|&variable| Some((variable, program.roles[variable].clone()?)))
        .collect();
    let has_inputs = declare_fields(printer, &bound, Group::StageIn, names.inputs, "in");
    let has_outputs = declare_fields(printer, &bound, Group::Output, names.outputs, "out");
    printer.names.restart_temporaries();
    printer.dialect.returns_outputs = has_outputs;
    printer.out.push('\n');
    qualifiers(printer, entry);
    if has_outputs {
        printer.write_name(names.outputs)
    } else {
        printer.text("void")
    }
    printer.out.push(' ');
    printer.write_name(printer.function_names[entry.function]);
    let is_argument = |(_, role): &&(Value, Role)| {
        matches!(role, Role::Resource { .. } | Role::Field(Field { group: Group::Parameter, .. }))
    };
    let arguments: Vec<Option<&(Value, Role)>> =
        has_inputs.then_some(None).into_iter().chain(bound.iter().filter(is_argument).map(Some)).collect();
    parameter_list(printer, &arguments, 1, |printer, item| match item {
        Some((variable, role)) => argument(printer, entry, *variable, role),
        None => {
            printer.write_name(names.inputs);
            printer.text(" in [[stage_in]]");
        }
    });
    body(printer, entry.function, |printer| {
        if has_outputs {
            printer.start_line();
            printer.write_name(names.outputs);
            printer.text(" out = {};\n");
        }
        declare_variables(printer, entry, &bound);
    });
    printer.names.close_scope(scope);
}

fn qualifiers(printer: &mut Printer, entry: &EntryPoint) {
    let product = |size: [Value; 3]| {
        size.iter().try_fold(1u32, |product, &extent| product.checked_mul(printer.module.constant_u32(extent)?))
    };
    // Without it, the compiler may use so many registers that a group of the shader's size does not fit.
    let threads =
        entry.workgroup_size.and_then(product).filter(|_| printer.dialect.program.target.has(Feature::THREAD_LIMIT));
    match (entry.stage, threads) {
        (ExecutionModel::Vertex, _) => printer.text("vertex "),
        (ExecutionModel::Fragment, _)
            if entry.has_mode(ExecutionMode::EarlyFragmentTests)
                || entry.has_mode(ExecutionMode::PostDepthCoverage) =>
        {
            printer.text("[[early_fragment_tests]]\nfragment ");
        }
        (ExecutionModel::Fragment, _) => printer.text("fragment "),
        (_, Some(threads)) => _ = write!(printer.out, "[[max_total_threads_per_threadgroup({threads})]]\nkernel "),
        (_, None) => printer.text("kernel "),
    }
}

fn argument(printer: &mut Printer, entry: &EntryPoint, variable: Value, role: &Role) {
    let module = printer.module;
    reference_type(printer, variable, true);
    name_global(printer, variable);
    printer.text(" [[");
    match role {
        Role::Resource { slot, .. } => {
            printer.out.extend([slot.kind.attribute_and_limit().0, "("]);
            printer.number(slot.index);
            let interlocks = ExecutionMode::PixelInterlockOrderedEXT..=ExecutionMode::SampleInterlockUnorderedEXT;
            let is_storage = module.space(variable) == Some(StorageClass::StorageBuffer)
                || image_in(module, module[variable].ty).is_some_and(|image| image.access.is_some());
            let is_ordered = is_storage && entry.modes.iter().any(|mode| interlocks.contains(&mode.kind));
            printer.text(if is_ordered { "), raster_order_group(0)" } else { ")" });
        }
        Role::Field(field) => printer.text(&field.attributes),
        Role::Alias(_) => {}
    }
    printer.text("]]");
}

/// Workgroup variables, then views of memory, then private variables, which may point to either.
fn declare_variables(printer: &mut Printer, entry: &EntryPoint, bound: &[(Value, Role)]) {
    let (module, used) = (printer.module, &printer.dialect.globals[entry.function]);
    let aliases: Vec<(Value, Value)> = bound
        .iter()
        .filter_map(|(view, role)| if let Role::Alias(owner) = role { Some((*view, *owner)) } else { None })
        .collect();
    let mut own: Vec<Value> = used
        .iter()
        .copied()
        .chain(aliases.iter().map(|&(_, owner)| owner))
        .filter(|&global| !printer.dialect.program.has_role(global))
        .collect();
    own.sort_unstable();
    own.dedup();
    let (shared, private): (Vec<Value>, Vec<Value>) =
        own.iter().partition(|&&global| module.space(global) == Some(StorageClass::Workgroup));
    shared.into_iter().for_each(|variable| declare_variable(printer, variable));
    for (view, owner) in aliases {
        printer.start_line();
        reference_type(printer, view, true);
        name_global(printer, view);
        printer.text(" = *(");
        value_type(printer, module[view].ty);
        printer.text(")&");
        printer.name(owner);
        printer.text(";\n");
    }
    private.into_iter().for_each(|variable| declare_variable(printer, variable));
}

fn declare_variable(printer: &mut Printer, variable: Value) {
    let module = printer.module;
    printer.start_line();
    if module.space(variable) == Some(StorageClass::Workgroup) {
        in_space(printer, "", StorageClass::Workgroup, module.pointee(variable), false);
    } else {
        value_type(printer, module.pointee(variable));
    }
    printer.out.push(' ');
    name_global(printer, variable);
    if let Some(&initial) = module.args(variable).first() {
        printer.text(" = ");
        printer.value(initial, Precedence::Any);
    }
    printer.text(";\n");
}
