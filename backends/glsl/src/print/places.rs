//! What pointers point to.

use std::fmt::Write;

use spivot_backend_text::Precedence;
use spivot_ir::{Contents, Op, Place, Span, Type, TypeData, Value, unsupported};
use spivot_passes::first_chain;

use super::pointers::follow;
use super::types::member_name;
use super::{Printer, fail, require};
use crate::features as has;
use crate::layout::block_type;
use crate::non_uniform::is_non_uniform;
use crate::physical::is_physical;
use crate::pointers::is_followed;

pub fn target(printer: &mut Printer, store: Value, context: Precedence) {
    let (module, pointer) = (printer.module, printer.module.args(store)[0]);
    if module.types.contains(module.pointee(pointer), Contents::SPEC_LENGTH) {
        printer.fail(unsupported!(module[store].span, "GLSL cannot assign an array whose length is specialised"));
    }
    place(printer, pointer, context);
}

pub fn place(printer: &mut Printer, pointer: Value, context: Precedence) {
    let (module, layouts) = (printer.module, printer.dialect.layouts);
    if module[pointer].op == Op::Variable {
        return printer.name(pointer);
    }
    let (root, mut indices) = module.path(pointer);
    let (mut ty, mut rules) = (module.pointee(root), None);
    let layout = || layouts.has_padding.then(|| layouts.block(block_type(module, root)?, module.space(root)?))?;
    let (mut position, mut has_arrow) = (0, false);
    if is_physical(module, root) {
        if module[root].place != Place::Local {
            fail(printer, unsupported!(Span::NONE, "GLSL cannot follow a pointer that is a constant"));
        }
        printer.value(root, Precedence::Postfix);
        if module.types.as_struct(ty).is_none() {
            printer.text(".value");
            rules = layout().map(|layout| layout.rules(0));
        }
    } else if is_followed(module, root) {
        has_arrow = follow(printer, root, !indices.is_empty(), context);
    } else if let (TypeData::Array { element, .. }, Some(&index)) = (module.types[ty], indices.first()) {
        outer_element(printer, pointer, root, index);
        (ty, position) = (element, 1);
    } else {
        printer.name(root);
    }

    let mut width = None;
    for position in position..indices.len() {
        let form = rules.and_then(|rules| layouts.form(ty, rules));
        if let TypeData::Matrix { layout: Some(matrix), count, .. } = module.types[ty]
            && form.is_some_and(|form| !form.is_plain)
            && matrix.row_major
        {
            if position + 1 == indices.len() {
                return printer.fail(unsupported!(module[pointer].span, "this column cannot be named in GLSL"));
            }
            // It is declared as its rows.
            indices.swap(position, position + 1);
            width = Some(count);
        }
        let known = module.constant_u32(indices[position]);
        match (module.types[ty], known) {
            (TypeData::Struct(_), Some(number)) => {
                printer.text(if std::mem::take(&mut has_arrow) { "" } else { "." });
                member_name(printer, ty, number);
                if rules.is_none() && module.types.contains(ty, Contents::LAYOUT) {
                    rules = layout().map(|layout| layout.rules(number as usize));
                }
            }
            (TypeData::Vector { count: count @ 2..=4, .. }, Some(number)) if number < width.unwrap_or(count) => {
                printer.swizzle(&[number])
            }
            _ => {
                subscript(printer, ty, indices[position], width.is_some());
                printer.text(if form.is_some_and(|form| form.padded.is_some()) { ".value" } else { "" });
            }
        }
        ty = module.types.part(ty, known.unwrap_or(0)).unwrap_or(Type::VOID);
    }
}

/// A constant index out of bounds is undefined when it is reached, and in GLSL an error even if it is not.
fn subscript(printer: &mut Printer, array: Type, index: Value, is_transposed: bool) {
    let module = printer.module;
    let count = module.types.part_count(array).filter(|_| !is_transposed).map_or(1 << 31, u64::from);
    match module.constant_signed(index) {
        Some(number) if number as u64 >= count => printer.text("[0]"),
        // The compiler checks the default of a specialised index too.
        None if module[index].place == Place::Spec
            && count < 1 << 31
            && module.default_bits(index).map_or(module.types.width(array) > 1, |default| default >= count) =>
        {
            printer.text("[min(uint(");
            printer.value(index, Precedence::Any);
            _ = write!(printer.out, "), {}u)]", count.saturating_sub(1));
        }
        None if module.types.scalar_of(module[index].ty).is_some_and(|scalar| scalar.bits() != 32) => {
            printer.text("[int(");
            printer.value(index, Precedence::Any);
            printer.text(")]");
        }
        _ => printer.subscript(index),
    }
}

/// An element of a variable that is an array, which may be one of resources or of vertices.
fn outer_element(printer: &mut Printer, pointer: Value, root: Value, index: Value) {
    let (module, program) = (printer.module, &printer.dialect.program);
    let block = super::built_ins::array_of(program, module, root);
    let is_own_vertex = program.own_vertices.contains(first_chain(module, pointer));
    match block {
        Some(name) => printer.text(&name),
        None => printer.name(root),
    }
    if is_own_vertex {
        printer.text("[gl_InvocationID]");
    } else if is_non_uniform(module, pointer) {
        require(printer, &has::NON_UNIFORM);
        printer.text("[nonuniformEXT(");
        printer.value(index, Precedence::Any);
        printer.text(")]");
    } else {
        subscript(printer, module.pointee(root), index, false);
    }
    if printer.dialect.program.built_ins.iter().any(|built_in| built_in.variable == root && built_in.is_arrayed) {
        printer.out.push('.');
        printer.name(root);
    }
}
