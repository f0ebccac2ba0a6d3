//! Functions, and the declarations of their local values.

use spivot_backend_text::Name;
use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{Contents, FunctionId, Module, Op, Type, TypeData, Value, unsupported};
use spivot_passes::is_resource;

use super::types::{dimensions, element_type, typed_name, value_type};
use super::{Printer, precision};
use crate::features as has;

pub fn claim_names(printer: &mut Printer) {
    let module = printer.module;
    printer.function_names[module.entry_points[0].function] = printer.names.verbatim("main");
    for &function in &module.function_order {
        if printer.function_names[function] == Name::None {
            printer.function_names[function] =
                printer.names.claim(module.str(module.functions[function].name), "function");
        }
    }
}

/// Whether a variable of the type is passed as itself, and never copied.
fn is_opaque(module: &Module, ty: Type) -> bool {
    matches!(module.types[module.types.innermost_element(ty)], TypeData::Other { declaration, .. }
        if matches!(module[declaration].op, Op::TypeRayQueryKHR | Op::TypeHitObjectNV | Op::TypeHitObjectEXT))
}

/// Refuses what no variable can hold.
fn check_holdable(printer: &mut Printer, value: Value, ty: Type) {
    let module = printer.module;
    if is_resource(module, ty) || is_opaque(module, module[value].ty) {
        printer.fail(unsupported!(module[value].span, "GLSL cannot keep a resource or an opaque object in a variable"));
    }
}

pub fn declarator(printer: &mut Printer, value: Value) {
    let (module, node) = (printer.module, printer.module[value]);
    let ty = if node.op == Op::Variable { module.pointee(value) } else { node.ty };
    printer.dialect.span = node.span;
    check_holdable(printer, value, ty);
    if module.types.contains(ty, Contents::SPEC_LENGTH) && (node.op != Op::Variable || !module.args(value).is_empty()) {
        printer.fail(unsupported!(node.span, "GLSL cannot copy this array, since its length is specialised"));
    }
    printer.text(if module.has(node.decorations, Decoration::NoContraction) { "precise " } else { "" });
    printer.text(precision(printer, value));
    element_type(printer, ty);
    if printer.dialect.program.requirements.target.has(&has::ARRAY_VALUES) {
        dimensions(printer, ty);
    }
    printer.out.push(' ');
}

/// Where arrays are not values, their length stands only after the name.
pub fn declarator_end(printer: &mut Printer, value: Value) {
    if !printer.dialect.program.requirements.target.has(&has::ARRAY_VALUES) {
        dimensions(printer, printer.module.pointee(value));
    }
}

pub fn define(printer: &mut Printer, function: FunctionId) {
    let (module, scope) = (printer.module, printer.names.open_scope());
    let definition = &module.functions[function];
    if is_resource(module, definition.result) {
        printer.fail(unsupported!(definition.span, "a function in GLSL cannot return a resource"));
    }
    printer.names.restart_temporaries();
    printer.dialect.span = definition.span;
    printer.out.push('\n');
    value_type(printer, definition.result);
    printer.out.push(' ');
    printer.write_name(printer.function_names[function]);
    printer.out.push('(');
    printer.list(&definition.params, |printer, &param| {
        let is_reference = module.space(param) == Some(StorageClass::Function);
        let ty = if is_reference { module.pointee(param) } else { module[param].ty };
        check_holdable(printer, param, ty);
        printer.text(if is_reference && !is_opaque(module, ty) { "inout " } else { "" });
        printer.text(precision(printer, param));
        printer.claim_name(param, "");
        typed_name(printer, ty, printer.name_of(param));
    });
    printer.text(") ");
    if function == module.entry_points[0].function {
        printer.dialect.main_start = printer.out.len() + "{".len();
    }
    let body = printer.open_brace(definition.span);
    printer.function_body(function);
    printer.close_brace(body);
    printer.out.push('\n');
    printer.names.close_scope(scope);
}
