//! The struct of each argument buffer, and the names that an entry point gives to what is in it.

use std::fmt::Write;

use rustc_hash::FxHashSet;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{EntryPoint, Type, TypeData, Value};

use super::Printer;
use super::functions::{name_global, reference_type};
use super::types::{MemberNames, in_space, member_name, value_type};
use crate::helpers::Helpers;
use crate::program::Role;
use crate::resources::{ArgumentBuffer, ArgumentMember, Descriptors, Extent, View, is_table};
use crate::support::address_space;

fn text_of(printer: &mut Printer, write: impl FnOnce(&mut Printer)) -> String {
    let start = printer.out.len();
    write(printer);
    printer.out.split_off(start)
}

fn table_type(printer: &mut Printer, element: Type) {
    printer.dialect.helpers.insert(Helpers::DESCRIPTOR);
    printer.text("const device spv_descriptor<");
    value_type(printer, element);
    printer.text(">*");
}

fn in_memory(printer: &mut Printer, space: StorageClass, ty: Type) {
    in_space(printer, if space == StorageClass::StorageBuffer { "const " } else { "" }, space, ty, false);
}

/// The members of a struct, without its braces.
pub fn define_members(printer: &mut Printer, ty: Type, buffer: &ArgumentBuffer) {
    let (mut claimed, mut names, mut next_id) = (MemberNames::new(printer), Vec::new(), 0);
    for &ArgumentMember { id, ref name, descriptors, is_in_raster_order } in &buffer.members {
        if buffer.is_padded && id > next_id {
            _ = writeln!(printer.out, "    uint2 _padding{next_id} [[id({next_id})]] [{}];", id - next_id);
        }
        let Descriptors { element, extent, is_const } = descriptors;
        let is_pointer = printer.module.types.as_pointer(element).is_some();
        printer.text(if is_const { "    const " } else { "    " });
        match extent {
            Extent::Unsized => table_type(printer, element),
            Extent::Array(count) if !is_pointer => {
                printer.text("array<");
                value_type(printer, element);
                _ = write!(printer.out, ", {count}>");
            }
            _ => value_type(printer, element),
        }
        let name = claimed.claim(printer, name);
        printer.out.push(' ');
        printer.write_name(name);
        _ = write!(printer.out, " [[id({id}){}]]", if is_in_raster_order { ", raster_order_group(0)" } else { "" });
        next_id = id + 1;
        if let Extent::Array(count) = extent {
            next_id = id + count;
            printer.text(&if is_pointer { format!(" [{count}]") } else { String::new() });
        }
        printer.text(";\n");
        names.push(name);
    }
    printer.dialect.member_names[ty] = names;
}

/// Whether the variable is an array whose descriptors are in a buffer.
pub fn is_array_in_memory(printer: &Printer, variable: Value) -> bool {
    let module = printer.module;
    matches!(module.types[module.pointee(variable)], TypeData::Array { .. })
        && (is_table(module, variable) || matches!(printer.dialect.program.roles[variable], Some(Role::View(_))))
}

/// The type of a name for such an array: a pointer to its first element, or a reference to an `array`.
pub fn array_type(printer: &mut Printer, variable: Value) {
    let (types, array) = (&printer.module.types, printer.module.pointee(variable));
    let element = types.innermost_element(array);
    match printer.dialect.program.roles[variable] {
        Some(Role::View(View { space, .. })) if !is_table(printer.module, variable) => {
            let is_pointer = types.as_pointer(element).is_some();
            in_memory(printer, space, if is_pointer { element } else { array });
            printer.out.push(if is_pointer { '*' } else { '&' });
        }
        _ => table_type(printer, element),
    }
}

/// Declares each resource that the entry point uses and reaches through another argument.
pub fn declare_views(printer: &mut Printer, entry: &EntryPoint, bound: &[(Value, &Role)]) {
    let mut used = None;
    for (variable, role) in bound {
        let Role::View(view) = role else { continue };
        let all = || printer.dialect.globals[entry.function].iter().copied().collect::<FxHashSet<Value>>();
        if !used.get_or_insert_with(all).contains(variable) {
            continue;
        }
        let value = view_value(printer, *variable, view);
        printer.start_line();
        reference_type(printer, *variable, false);
        name_global(printer, *variable);
        printer.out.extend([" = ", &value, ";\n"]);
    }
}

fn view_value(printer: &mut Printer, variable: Value, view: &View) -> String {
    let (module, Descriptors { element: declared, extent, .. }) = (printer.module, view.descriptors);
    let stored = text_of(printer, |printer| {
        printer.name(view.holder);
        if let Some(member) = view.member {
            printer.out.push('.');
            member_name(printer, module.pointee(view.holder), member);
        }
    });
    let address = if extent == Extent::Unsized { stored.clone() } else { format!("&{stored}") };
    let (pointee, space) = (module.pointee(variable), module.space(variable));
    let is_buffer = space != Some(StorageClass::UniformConstant);
    let wanted = if is_buffer { module[variable].ty } else { module.types.innermost_element(pointee) };
    let [wanted_name, declared_name] = [wanted, declared].map(|ty| text_of(printer, |it| value_type(it, ty)));

    if is_array_in_memory(printer, variable) {
        let is_alike = module.types.part_count(pointee).map_or(Extent::Unsized, Extent::Array) == extent;
        let ty = text_of(printer, |printer| array_type(printer, variable));
        return match ty.strip_suffix('&') {
            _ if is_alike && wanted_name == declared_name => stored,
            Some(array) => format!("*({array}*){address}"),
            None => format!("({ty}){address}"),
        };
    }
    let declared_space = module.types.as_pointer(declared).map(|pointer| pointer.space);
    let is_readable = wanted_name == declared_name || is_buffer && declared_space == space;
    let descriptor = match extent {
        _ if !is_readable => {
            format!("(({}*){address})[{}]", text_of(printer, |it| in_memory(it, view.space, wanted)), view.element)
        }
        Extent::One => stored,
        Extent::Array(_) => format!("{stored}[{}]", view.element),
        Extent::Unsized => format!("{stored}[{}].value", view.element),
    };
    match view.dynamic_offset {
        _ if !is_buffer => descriptor,
        Some((table, index)) => {
            let (space, table) =
                (space.and_then(address_space).unwrap_or("device"), text_of(printer, |it| it.name(table)));
            format!("*({wanted_name})(({space} char*){descriptor} + {table}.bytes[{index}])")
        }
        None if is_readable && wanted_name != declared_name => format!("*({wanted_name}){descriptor}"),
        None => format!("*{descriptor}"),
    }
}
