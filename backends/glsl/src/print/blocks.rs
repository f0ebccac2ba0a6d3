//! Blocks with a layout: buffers, push constants and the types of references, with any padding that they need.

use std::fmt::Write;

use spivot_backend_text::{Name, with_number};
use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{Contents, Length, Scalar, Span, Type, TypeData, unsupported};

use super::qualifiers::{Qualifiers, is_about_memory};
use super::types::{
    claim_type_name, declare_struct, dimension, dimensions, element_type, member_list, member_names, numeric_type,
};
use super::{Printer, capture, fail, hoist, require};
use crate::features as has;
use crate::layout::{Form, Packing, Rules, block_members, by_offset};

/// Each has its index.
enum Line {
    Member(usize),
    Padding(usize),
}

/// Everything from the qualifiers to the closing brace. `qualifiers` ends with the storage qualifier.
pub fn block(printer: &mut Printer, ty: Type, space: StorageClass, name: Name, mut qualifiers: Qualifiers) {
    let (module, layouts) = (printer.module, printer.dialect.layouts);
    let Some(layout) = layouts.block(ty, space) else {
        let reason = "parts overlap, are not aligned, or follow an array of unknown length";
        return fail(printer, unsupported!(Span::NONE, "GLSL cannot have this block's layout: {reason}"));
    };
    if layout.packing == Packing::Scalar || layout.packing == Packing::Std430 && space == StorageClass::Uniform {
        require(printer, &has::SCALAR_LAYOUT);
    }
    qualifiers.layout.push(layout.packing.name().into());

    let members = block_members(module, ty);
    let names = if module.types.as_struct(ty).is_some() {
        member_names(printer, ty)
    } else {
        [printer.names.verbatim("value")].into()
    };
    let has_memory_qualifiers = matches!(space, StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer);
    let (mut lines, mut padding, mut end) = (Vec::with_capacity(members.len()), Vec::new(), Some(0u64));
    let belied = printer.dialect.program.belied.get(&ty).cloned().unwrap_or_default();
    for index in by_offset(&members) {
        let (member, rules) = (members[index], layout.rules(index));
        let (Some(form), Some(offset)) = (layouts.form(member.ty, rules), member.offset) else { continue };
        let omitted = printer.dialect.program.pointers.omitted_qualifiers(ty);
        let is_belied = |kind| belied.contains(&(index, kind));
        let applies =
            |kind| is_about_memory(kind) && has_memory_qualifiers && !omitted.contains(&kind) && !is_belied(kind);
        let mut own = Qualifiers::of(printer, member.decorations, applies);
        for (is_set, keyword) in [(form.is_coherent, "coherent"), (form.is_volatile, "volatile")] {
            if is_set && has_memory_qualifiers {
                own.keyword(keyword);
            }
        }
        match end {
            Some(end) if end.next_multiple_of(form.alignment) == u64::from(offset) => {}
            Some(end) if !printer.dialect.program.requirements.target.has_in_core(&has::MEMBER_OFFSETS) => {
                let known = padding.len();
                add_padding(printer, &mut padding, end..offset.into(), layout.packing, 4);
                lines.extend((known..padding.len()).map(|index| (own.clone(), Line::Padding(index))));
            }
            _ => {
                require(printer, &has::MEMBER_OFFSETS);
                own.layout.push(with_number("offset = ", offset, "").into());
            }
        }
        own.layout.extend(rules.row_major.then(|| "row_major".into()));
        // The size that a compiler takes for a specialised length is its own affair.
        end = (!module.types.contains(member.ty, Contents::SPEC_LENGTH)).then_some(u64::from(offset) + form.size);
        lines.push((own, Line::Member(index)));
    }
    // What all members say, the block says.
    for keyword in lines.first().map_or(Vec::new(), |(first, _)| first.keywords.clone()) {
        if lines.iter().all(|(own, _)| own.has(&keyword)) && !qualifiers.has(&keyword) {
            qualifiers.keywords.insert(0, keyword);
        }
    }
    qualifiers.write(printer);
    printer.write_name(name);
    member_list(printer, lines.into_iter(), |printer, (mut own, line)| {
        own.keywords.retain(|keyword| !qualifiers.has(keyword));
        own.write(printer);
        match line {
            Line::Padding(index) => printer.text(&padding[index]),
            Line::Member(index) => declarator(printer, members[index].ty, layout.rules(index), names[index]),
        }
    });
}

/// `T name[N]` for a type in a block.
fn declarator(printer: &mut Printer, mut ty: Type, rules: Rules, name: Name) {
    let (types, layouts) = (&printer.module.types, printer.dialect.layouts);
    let mut lengths = Vec::new();
    loop {
        let Some(form) = layouts.form(ty, rules).filter(|form| !form.is_plain) else {
            element_type(printer, ty);
            break;
        };
        match types[ty] {
            TypeData::Array { length, .. } => lengths.push(length),
            TypeData::Matrix { column, count, layout } => {
                let is_rows = layout.is_some_and(|layout| layout.row_major);
                lengths.push(Length::Fixed(if is_rows { types.width(column) } else { count }));
            }
            _ => {}
        }
        match (types[ty], form.padded) {
            (TypeData::Array { element, .. }, None) => {
                ty = element;
                continue;
            }
            (TypeData::Matrix { .. }, None) => line_type(printer, ty),
            _ => padded_struct(printer, ty, rules, form),
        }
        ty = Type::VOID;
        break;
    }
    printer.out.push(' ');
    printer.write_name(name);
    if lengths.len() + types.array_levels(ty).count() > 1 {
        require(printer, &has::ARRAYS_OF_ARRAYS);
    }
    lengths.into_iter().for_each(|length| dimension(printer, length));
    dimensions(printer, ty);
}

/// A column of a matrix, or a row if that is how it lies in memory.
fn line_type(printer: &mut Printer, matrix: Type) {
    let types = &printer.module.types;
    if let (TypeData::Matrix { column, count, layout: Some(layout) }, Some(scalar)) =
        (types[matrix], types.scalar_of(matrix))
    {
        numeric_type(printer, scalar, Some(if layout.row_major { count } else { types.width(column) }));
    }
}

/// A struct with gaps between its members, or the wrapper of each element of an array or a matrix.
fn padded_struct(printer: &mut Printer, ty: Type, rules: Rules, form: Form) {
    if let Some(&name) = printer.dialect.padded_names.get(&(ty, rules)) {
        return printer.write_name(name);
    }
    let (types, layouts, mut lines) = (&printer.module.types, printer.dialect.layouts, Vec::new());
    if let Some((size, stride)) = form.padded {
        lines.push(capture(printer, |printer| match types[ty] {
            TypeData::Array { element, .. } => {
                let name = printer.names.verbatim("value");
                declarator(printer, element, rules, name)
            }
            _ => {
                line_type(printer, ty);
                printer.text(" value");
            }
        }));
        add_padding(printer, &mut lines, size..stride, rules.packing, form.alignment);
    }
    let (members, names, mut end) = (types.members(ty), member_names(printer, ty), 0u64);
    for index in by_offset(members) {
        let member = members[index];
        let (Some(own), Some(offset)) = (layouts.form(member.ty, rules), member.offset.map(u64::from)) else {
            continue;
        };
        if end.next_multiple_of(own.alignment) != offset {
            add_padding(printer, &mut lines, end..offset, rules.packing, form.alignment);
        }
        lines.push(capture(printer, |printer| declarator(printer, member.ty, rules, names[index])));
        end = offset + own.size;
    }
    let name = claim_type_name(printer, ty, "Padded", "Element");
    printer.dialect.padded_names.insert((ty, rules), name);
    declare_struct(printer, name, lines.iter(), |printer, line| printer.text(line));
    printer.write_name(name);
}

/// Fills a gap with members that are aligned no more strictly than their struct is already.
fn add_padding(
    printer: &mut Printer,
    lines: &mut Vec<String>,
    mut gap: std::ops::Range<u64>,
    packing: Packing,
    alignment: u64,
) {
    let largest = if packing == Packing::Std140 { 16 } else { alignment.min(4) };
    while !gap.is_empty() {
        let fits = |&unit: &u64| unit <= largest && gap.start.is_multiple_of(unit) && gap.start + unit <= gap.end;
        let unit = [16, 4, 2].into_iter().find(fits).unwrap_or(1);
        let count = if unit == largest { (gap.end - gap.start) / unit } else { 1 };
        let mut line = capture(printer, |printer| {
            numeric_type(printer, Scalar::int(8 * unit.min(4) as u8, true), (unit == 16).then_some(4))
        });
        _ = write!(line, " _padding{}", lines.len());
        line.extend((count > 1).then(|| format!("[{count}]")));
        lines.push(line);
        gap.start += unit * count;
    }
}

/// A reference type is announced at its first mention and defined later, since it may be part of what it points to.
pub fn reference_type(printer: &mut Printer, pointee: Type) {
    if printer.dialect.reference_names[pointee] == Name::None {
        require(printer, &has::BUFFER_REFERENCES);
        let definition = printer.module.types.as_struct(pointee);
        let is_block =
            definition.is_some_and(|definition| printer.module.has(definition.decorations, Decoration::Block));
        let name =
            claim_type_name(printer, pointee, if is_block || definition.is_none() { "" } else { "Pointer" }, "Pointer");
        printer.dialect.reference_names[pointee] = name;
        printer.dialect.undefined_references.push(pointee);
        hoist(printer, |printer| {
            printer.text("layout(buffer_reference) buffer ");
            printer.write_name(name);
        });
    }
    printer.write_name(printer.dialect.reference_names[pointee]);
}

/// The name of a block that is pointed to as a whole. It is declared as a type, which several variables can have.
pub fn pointed_block(printer: &mut Printer, ty: Type) {
    if printer.dialect.reference_names[ty] == Name::None {
        let name = claim_type_name(printer, ty, "", "Block");
        printer.dialect.reference_names[ty] = name;
        let qualifiers = Qualifiers { layout: vec!["block_type".into()], keywords: vec!["buffer".into()] };
        hoist(printer, |printer| block(printer, ty, StorageClass::StorageBuffer, name, qualifiers));
    }
    printer.write_name(printer.dialect.reference_names[ty]);
}

pub fn define_references(printer: &mut Printer) {
    let (module, layouts, space) = (printer.module, printer.dialect.layouts, StorageClass::PhysicalStorageBuffer);
    while let Some(pointee) = printer.dialect.undefined_references.pop() {
        printer.dialect.span = module.types.span(pointee);
        let access = printer.dialect.program.reference_accesses.get(&pointee).copied().unwrap_or_default();
        // Vulkan wants every access aligned to its scalars at least.
        let scalars = layouts.block(pointee, space).and_then(|layout| {
            let members = block_members(module, pointee);
            let forms =
                members.iter().enumerate().filter_map(|(index, member)| layouts.form(member.ty, layout.rules(index)));
            forms.map(|form| form.largest_scalar).max()
        });
        let alignment = access.alignment.max(scalars).unwrap_or(4).next_power_of_two();
        let mut qualifiers = Qualifiers::default();
        qualifiers.layout.extend(["buffer_reference".into(), format!("buffer_reference_align = {alignment}").into()]);
        qualifiers.add_access(printer, access);
        qualifiers.keyword("buffer");
        hoist(printer, |printer| block(printer, pointee, space, printer.dialect.reference_names[pointee], qualifiers));
    }
}
