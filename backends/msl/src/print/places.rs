//! What pointers point to. A variable or an access chain is written as the place itself, and gets an `&` only where
//! it is used as a value. Any other pointer is a C++ pointer.

use std::fmt::Write;

use spivot_backend_text::Precedence;
use spivot_ir::spirv::{MemoryAccess, StorageClass};
use spivot_ir::{Contents, Module, Op, Type, TypeData, Value, unsupported};

use super::Printer;
use super::types::{in_space, is_open_array, member_name, value_type};
use crate::coherence::COHERENT;
use crate::resources::is_table;
use crate::support::address_space;

/// How a place is declared.
#[derive(Clone, Copy)]
struct Shape {
    ty: Type,
    is_packed: bool,
    is_c_array: bool,
}

/// Whether the pointer's name is that of a variable or a reference.
pub fn is_named_place(module: &Module, pointer: Value) -> bool {
    module[pointer].op == Op::Variable
        || module[pointer].op == Op::FunctionParameter
            && module.space(pointer).and_then(address_space) == Some("thread")
}

/// Writes text around what has been written since `start`.
fn wrap(printer: &mut Printer, start: usize, before: impl FnOnce(&mut Printer), after: &str) {
    let inner = printer.out.split_off(start);
    before(printer);
    printer.out.extend([&inner, after]);
}

fn dereference(printer: &mut Printer, pointer: Value, context: Precedence) {
    if let (Op::PtrAccessChain, &[base, step]) = (printer.module[pointer].op, printer.module.args(pointer))
        && printer.is_inlined(pointer)
    {
        printer.value(base, Precedence::Postfix);
        return printer.subscript(step);
    }
    printer.grouped(Precedence::Unary, context, |printer| {
        printer.out.push('*');
        printer.value(pointer, Precedence::Unary);
    });
}

/// A component of a vector has no address, so with `needs_address` it is reached through a cast.
#[inline]
fn place(printer: &mut Printer, pointer: Value, context: Precedence, needs_address: bool) -> Shape {
    if printer.module[pointer].op != Op::Variable {
        return place_on_path(printer, pointer, context, needs_address);
    }
    printer.name(pointer);
    Shape { ty: printer.module.pointee(pointer), is_packed: false, is_c_array: false }
}

fn place_on_path(printer: &mut Printer, pointer: Value, context: Precedence, needs_address: bool) -> Shape {
    let (module, layouts, start) = (printer.module, printer.dialect.layouts, printer.out.len());
    let ((root, mut indices), space) = (module.path(pointer), module.space(pointer).unwrap_or(StorageClass::Function));
    let mut shape =
        Shape { ty: module.pointee(root), is_packed: layouts.is_root_packed(module, root), is_c_array: false };
    let is_displaced =
        |ty: Type, index: u32| layouts.of_struct(ty).is_some_and(|form| form.members[index as usize].is_displaced);
    let first_member = || module.types.as_struct(shape.ty).and(module.constant_u32(*indices.first()?));
    // A row-major matrix is declared as its rows, which need not be as wide as its columns.
    let (mut dot, mut row_width) = (".", None);
    if is_named_place(module, root) {
        printer.name(root);
    } else if first_member().is_some_and(|index| !is_displaced(shape.ty, index))
        && !(module[root].op == Op::PtrAccessChain && printer.is_inlined(root))
    {
        printer.value(root, Precedence::Postfix);
        dot = "->";
    } else {
        dereference(printer, root, if indices.is_empty() { context } else { Precedence::Postfix });
    }
    for position in 0..indices.len() {
        if let TypeData::Matrix { layout: Some(layout), .. } = module.types[shape.ty]
            && layout.row_major
        {
            if position + 1 == indices.len() {
                printer
                    .fail(unsupported!(module[pointer].span, "a column of a row-major matrix has no address in Metal"));
                break;
            }
            indices.swap(position, position + 1);
            row_width = module.types.part_count(shape.ty);
        }
        let (index, known) = (indices[position], module.constant_u32(indices[position]));
        let (number, width) = (known.unwrap_or(0), row_width.unwrap_or(module.types.width(shape.ty)));
        let part = Shape {
            ty: module.types.part(shape.ty, number).unwrap_or(Type::VOID),
            is_packed: layouts.is_part_packed(module, shape.ty, shape.is_packed, number),
            is_c_array: false,
        };
        shape = match module.types[shape.ty] {
            TypeData::Struct(_) if is_displaced(shape.ty, number) => {
                displaced_member(printer, start, space, part, module.types.part_offset(shape.ty, number).unwrap_or(0));
                part
            }
            TypeData::Struct(_) => {
                printer.text(std::mem::replace(&mut dot, "."));
                member_name(printer, shape.ty, number);
                Shape { is_c_array: is_open_array(module, part.ty), ..part }
            }
            TypeData::Vector { .. } if needs_address => {
                wrap(printer, start, |printer| cast_address(printer, "((", "", space, part), ")");
                printer.subscript(index);
                part
            }
            TypeData::Vector { .. } if !shape.is_packed && known.is_some_and(|known| known < width) => {
                printer.swizzle(&[number]);
                part
            }
            _ => {
                printer.subscript(index);
                let is_padded = layouts
                    .elements(module, shape.ty, shape.is_packed)
                    .is_some_and(|elements| elements.padded_to.is_some());
                printer.text(if is_padded || position == 0 && is_table(module, root) { ".value" } else { "" });
                part
            }
        };
    }
    shape
}

/// `open`, a pointer type, and `)&`.
fn cast_address(printer: &mut Printer, open: &str, qualifiers: &str, space: StorageClass, shape: Shape) {
    printer.text(open);
    in_space(printer, qualifiers, space, shape.ty, shape.is_packed);
    printer.text("*)&");
}

fn displaced_member(printer: &mut Printer, start: usize, space: StorageClass, member: Shape, offset: u64) {
    let before = |printer: &mut Printer| {
        printer.text("(*(");
        in_space(printer, "", space, member.ty, member.is_packed);
        _ = write!(printer.out, "*)(({} char*)&", address_space(space).unwrap_or("device"));
    };
    wrap(printer, start, before, &format!(" + {offset}))"));
}

/// What a reference can be bound to.
pub fn referent(printer: &mut Printer, pointer: Value, context: Precedence) {
    place(printer, pointer, context, true);
}

/// A variable or an access chain as a value.
pub fn address(printer: &mut Printer, pointer: Value, context: Precedence) {
    let (module, layouts) = (printer.module, printer.dialect.layouts);
    printer.grouped(Precedence::Unary, context, |printer| {
        let start = printer.out.len();
        printer.out.push('&');
        let shape = place(printer, pointer, Precedence::Unary, true);
        let has_vectors = matches!(
            module.types[module.types.innermost_element(shape.ty)],
            TypeData::Vector { .. } | TypeData::Matrix { .. }
        );
        let is_packed = module.space(pointer).is_some_and(|space| layouts.packs_pointees(space));
        if shape.is_c_array || has_vectors && shape.is_packed != is_packed {
            let cast = |printer: &mut Printer| {
                printer.out.push('(');
                value_type(printer, module[pointer].ty);
                printer.out.push(')');
            };
            wrap(printer, start, cast, "");
        }
    });
}

/// The place that a `Load` or a `Store` accesses. Returns whether it is a packed or volatile vector.
#[inline]
pub fn accessed(printer: &mut Printer, access: Value, context: Precedence) -> bool {
    let (module, pointer) = (printer.module, printer.module.args(access)[0]);
    let is_vector = || module.types.width(module.pointee(pointer)) > 1;
    let Some(&mask) = module.literals(access).first() else {
        return place(printer, pointer, context, false).is_packed && is_vector();
    };
    let qualifiers =
        match (MemoryAccess(mask).intersects(MemoryAccess::Volatile), MemoryAccess(mask).intersects(COHERENT)) {
            (true, true) => "volatile coherent(device) ",
            (true, false) => "volatile ",
            (false, _) => "coherent(device) ",
        };
    printer.grouped(Precedence::Unary, context, |printer| {
        let start = printer.out.len();
        let (shape, space) = (
            place(printer, pointer, Precedence::Unary, true),
            module.space(pointer).unwrap_or(StorageClass::StorageBuffer),
        );
        wrap(printer, start, |printer| cast_address(printer, "*(", qualifiers, space, shape), "");
    });
    is_vector()
}

pub fn load(printer: &mut Printer, inst: Value, context: Precedence) {
    let (module, start) = (printer.module, printer.out.len());
    let pointee = module.pointee(module.args(inst)[0]);
    if module.types.contains(pointee, Contents::ROW_MAJOR) && !module.types.is_aggregate(pointee) {
        printer.text("transpose(");
        accessed(printer, inst, Precedence::Any);
        printer.out.push(')');
    } else if accessed(printer, inst, context) {
        let convert = |printer: &mut Printer| {
            value_type(printer, module[inst].ty);
            printer.out.push('(');
        };
        wrap(printer, start, convert, ")");
    }
}

/// Whether the place that a `Store` writes has all the operators of its value's type.
pub fn is_plain_target(printer: &Printer, store: Value) -> bool {
    let (module, pointer) = (printer.module, printer.module.args(store)[0]);
    let is_packed =
        || module.types.width(module.pointee(pointer)) > 1 && printer.dialect.layouts.is_place_packed(module, pointer);
    module.literals(store).is_empty() && !is_packed()
}
