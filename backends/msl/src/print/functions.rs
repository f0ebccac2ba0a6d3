//! Functions other than entry points, and the parameters that stand for module-scope variables.

use spivot_backend_text::{Name, sanitize};
use spivot_ir::spirv::StorageClass;
use spivot_ir::{FunctionId, Module, Place, TypeData, Value};

use super::Printer;
use super::argument_buffers::{array_type, is_array_in_memory};
use super::places::is_named_place;
use super::types::{in_space, value_type};
use crate::program::{Field, Group, Role};

/// A signature with more parameters than this has one on each line.
const MAX_PARAMETERS_ON_A_LINE: usize = 3;

pub fn claim_names(printer: &mut Printer) {
    let module = printer.module;
    for &function in &module.function_order {
        if printer.function_names[function] == Name::None {
            printer.function_names[function] =
                printer.names.claim(module.str(module.functions[function].name), "function");
        }
    }
}

/// What to call a module-scope variable that has no name.
fn fallback_name(module: &Module, global: Value) -> String {
    let element = module.types.innermost_element(module.pointee(global));
    let block = sanitize(module.types.as_struct(element).map_or("", |block| module.str(block.name)));
    match (module.types[element], module.space(global)) {
        _ if !block.is_empty() => block.to_ascii_lowercase(),
        (TypeData::Image(_), _) => "image".into(),
        (TypeData::Sampler, _) => "image_sampler".into(),
        (_, Some(StorageClass::Uniform)) => "uniforms".into(),
        (_, Some(StorageClass::PushConstant)) => "push_constants".into(),
        (_, Some(StorageClass::StorageBuffer)) => "storage".into(),
        (_, Some(StorageClass::Workgroup)) => "shared".into(),
        _ => "global".into(),
    }
}

/// Claims a name for a module-scope variable within the function that is being written, and writes it.
pub fn name_global(printer: &mut Printer, global: Value) {
    let name = printer.module.name(global);
    let is_named = name.starts_with(|first: char| first.is_ascii_alphabetic()) || !sanitize(name).is_empty();
    printer.claim_name(global, &if is_named { String::new() } else { fallback_name(printer.module, global) });
    printer.name(global);
}

pub fn field_type(printer: &mut Printer, variable: Value, field: &Field) {
    printer.text(if field.interpolant.is_some() { "interpolant<" } else { "" });
    value_type(printer, printer.module.pointee(variable));
    if let Some(perspective) = field.interpolant {
        printer.out.extend([", interpolation::", perspective, ">"]);
    }
}

/// The type of a parameter that is the variable that `pointer` points to.
pub fn reference_type(printer: &mut Printer, pointer: Value, is_entry_point: bool) {
    let module = printer.module;
    let (pointee, space) = (module.pointee(pointer), module.space(pointer).unwrap_or(StorageClass::Function));
    match (&printer.dialect.program.roles[pointer], space, module.types[pointee]) {
        // An input cannot change, so a copy serves.
        (Some(Role::Field(field)), ..)
            if matches!(field.group, Group::StageIn | Group::Parameter) && field.interpolant.is_none() =>
        {
            field_type(printer, pointer, field)
        }
        (Some(Role::Field(field)), ..) => {
            printer.text("thread ");
            field_type(printer, pointer, field);
            printer.out.push('&');
        }
        _ if is_array_in_memory(printer, pointer) => array_type(printer, pointer),
        (Some(Role::View(view)), StorageClass::StorageBuffer, _) if view.descriptors.is_const => {
            in_space(printer, "const ", space, pointee, false);
            printer.out.push('&');
        }
        (_, StorageClass::UniformConstant, TypeData::Array { .. }) if !is_entry_point => {
            in_space(printer, "const ", space, pointee, false);
            printer.out.push('&');
        }
        (_, StorageClass::UniformConstant, _) => value_type(printer, pointee),
        (role, ..) => {
            let is_const = matches!(role, Some(Role::Resource { is_const: true, .. }))
                && space == StorageClass::StorageBuffer
                || *role == Some(Role::Payload { is_const: true });
            in_space(printer, if is_const { "const " } else { "" }, space, pointee, false);
            printer.out.push('&');
        }
    }
    printer.out.push(' ');
}

/// Writes the parameters in their parentheses, and a space.
pub fn parameter_list<T>(
    printer: &mut Printer,
    items: &[T],
    max_on_a_line: usize,
    mut write: impl FnMut(&mut Printer, &T),
) {
    let is_long = items.len() > max_on_a_line;
    printer.out.push('(');
    for (index, item) in items.iter().enumerate() {
        printer.text(if index == 0 { "" } else { "," });
        printer.text(if is_long {
            "\n    "
        } else if index == 0 {
            ""
        } else {
            " "
        });
        write(printer, item);
    }
    printer.text(if is_long { "\n) " } else { ") " });
}

/// Writes the braces and the body, with what `start` writes first.
pub fn body(printer: &mut Printer, function: FunctionId, start: impl FnOnce(&mut Printer)) {
    let scope = printer.open_brace(printer.module.functions[function].span);
    start(printer);
    printer.function_body(function);
    printer.close_brace(scope);
    printer.out.push('\n');
}

pub fn define(printer: &mut Printer, function: FunctionId) {
    let (module, scope) = (printer.module, printer.names.open_scope());
    let definition = &module.functions[function];
    printer.names.restart_temporaries();
    printer.dialect.returns_outputs = false;
    printer.text("\nstatic ");
    value_type(printer, definition.result);
    printer.out.push(' ');
    printer.write_name(printer.function_names[function]);
    let parameters = [&definition.params[..], &printer.dialect.globals[function]].concat();
    parameter_list(printer, &parameters, MAX_PARAMETERS_ON_A_LINE, |printer, &param| {
        if is_named_place(module, param) {
            reference_type(printer, param, false);
        } else {
            value_type(printer, module[param].ty);
            printer.out.push(' ');
        }
        if module[param].place == Place::Global {
            name_global(printer, param);
        } else {
            printer.claim_name(param, "");
            printer.name(param);
        }
    });
    body(printer, function, |_| {});
    printer.names.close_scope(scope);
}
