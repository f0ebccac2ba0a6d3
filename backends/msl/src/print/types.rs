//! The names of types, and the definitions of structs.

use std::fmt::Write;

use spivot_backend_text::{Name, Precedence, sanitize, with_number};
use spivot_ir::spirv::{Dim, StorageClass};
use spivot_ir::{EntitySet, Image, Length, Module, Op, Scalar, Stride, Type, TypeData};

use super::Printer;
use super::inventory::Inventory;
use crate::helpers::Helpers;
use crate::layout::{Elements, MemberForm, declared_length, matrix_vectors};
use crate::lower::ray_queries::ray_type;
use crate::reserved::is_reserved_for_members;
use crate::support::address_space;
use crate::textures::{READ_ONLY, READ_WRITE, WRITE_ONLY};

pub fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::Int { bits: 8, signed } => ["uchar", "char"][usize::from(signed)],
        Scalar::Int { bits: 16, signed } => ["ushort", "short"][usize::from(signed)],
        Scalar::Int { bits: 64, signed } => ["ulong", "long"][usize::from(signed)],
        Scalar::Int { signed, .. } => ["uint", "int"][usize::from(signed)],
        Scalar::Float { encoding: Some(_), .. } => "bfloat",
        Scalar::Float { bits: 16, .. } => "half",
        Scalar::Float { .. } => "float",
    }
}

/// `is_coherent` asks that a storage texture be coherent across the device.
pub fn texture_type_name(module: &Module, image: Image, is_coherent: bool) -> String {
    let shape = match image.dim {
        Dim::Dim1D if image.depth != 1 => "1d",
        Dim::Dim3D => "3d",
        Dim::Cube => "cube",
        Dim::Buffer => "_buffer",
        _ => "2d",
    };
    let access = match image.access {
        Some(READ_ONLY) if is_coherent => ", access::read, memory_coherence_device",
        Some(WRITE_ONLY) if is_coherent => ", access::write, memory_coherence_device",
        Some(READ_WRITE) if is_coherent => ", access::read_write, memory_coherence_device",
        Some(READ_ONLY) => ", access::read",
        Some(WRITE_ONLY) => ", access::write",
        Some(_) => ", access::read_write",
        None => "",
    };
    let part = |is_there, text| if is_there { text } else { "" };
    let (family, texel) = (
        if image.depth == 1 { "depth" } else { "texture" },
        module.types.scalar_of(image.texel).map_or("float", scalar_name),
    );
    [family, shape, part(image.multisampled, "_ms"), part(image.arrayed, "_array"), "<", texel, access, ">"].concat()
}

pub fn value_type(printer: &mut Printer, ty: Type) {
    memory_type(printer, ty, false);
}

fn vector_type(printer: &mut Printer, scalar: Scalar, width: u32, is_packed: bool) {
    if is_packed {
        printer.text("packed_");
    }
    printer.text(scalar_name(scalar));
    printer.number(width);
}

/// The struct that is declared for a struct type.
fn declared_struct(printer: &Printer, ty: Type) -> Type {
    if printer.dialect.layouts.of_struct(ty).is_some_and(|form| form.is_natural) {
        printer.module.types.plain(ty)
    } else {
        ty
    }
}

/// The Metal type that has the layout of `ty`, with its vectors packed or not.
pub fn memory_type(printer: &mut Printer, ty: Type, is_packed: bool) {
    // Most types are these.
    match printer.module.types[ty] {
        _ if ty == Type::F32 => printer.text("float"),
        TypeData::Vector { element: Type::F32, count, .. } if !is_packed => {
            printer.text("float");
            printer.number(count);
        }
        _ => any_type(printer, ty, is_packed),
    }
}

fn any_type(printer: &mut Printer, ty: Type, is_packed: bool) {
    let module = printer.module;
    match (module.types[ty], module.types.scalar_of(ty)) {
        (TypeData::Vector { count, .. }, Some(scalar)) => vector_type(printer, scalar, count, is_packed),
        (TypeData::Matrix { .. }, Some(scalar)) => {
            let (count, width) = matrix_vectors(module, ty);
            if let Some(elements) = printer.dialect.layouts.elements(module, ty, is_packed) {
                printer.text("array<");
                padded(printer, elements, |printer| vector_type(printer, scalar, width, elements.are_packed));
                _ = write!(printer.out, ", {count}>");
            } else {
                vector_type(printer, scalar, count, false);
                printer.out.push('x');
                printer.number(width);
            }
        }
        (_, Some(scalar)) => printer.text(scalar_name(scalar)),
        (TypeData::Array { length, stride, .. }, _) => {
            let holds_queries = ray_type(module, ty) == Some(Op::TypeRayQueryKHR);
            printer.text(if holds_queries { "spv_c_array<" } else { "array<" });
            element_type(printer, ty, is_packed);
            printer.text(", ");
            match (length, stride) {
                (Length::Spec(length), Stride::None) => printer.value(length, Precedence::Shift),
                _ => printer.number(declared_length(length)),
            }
            printer.out.push('>');
        }
        (TypeData::Struct(_), _) => printer.write_name(printer.dialect.struct_names[declared_struct(printer, ty)]),
        (TypeData::Pointer(pointer), _) => {
            let is_packed = printer.dialect.layouts.packs_pointees(pointer.space);
            in_space(printer, "", pointer.space, pointer.pointee, is_packed);
            printer.out.push('*');
        }
        (TypeData::Image(image), _) => {
            printer.text(&texture_type_name(module, image, printer.dialect.program.has_coherent_textures))
        }
        (TypeData::Sampler, _) => printer.text("sampler"),
        _ => printer.text(match ray_type(module, ty) {
            Some(Op::TypeRayQueryKHR) => "spv_ray_query",
            Some(_) => "raytracing::instance_acceleration_structure",
            None => "void",
        }),
    }
}

/// A type with qualifiers and an address space. Those of a pointer follow it.
pub fn in_space(printer: &mut Printer, qualifiers: &str, space: StorageClass, ty: Type, is_packed: bool) {
    let (space, is_pointer) = (address_space(space).unwrap_or("thread"), printer.module.types.as_pointer(ty).is_some());
    if is_pointer {
        memory_type(printer, ty, is_packed);
        printer.out.extend([" ", qualifiers, space]);
    } else {
        printer.out.extend([qualifiers, space, " "]);
        memory_type(printer, ty, is_packed);
    }
}

fn padded(printer: &mut Printer, elements: Elements, write: impl FnOnce(&mut Printer)) {
    let Some(stride) = elements.padded_to else { return write(printer) };
    printer.dialect.helpers.insert(Helpers::PADDED);
    printer.text("spv_padded<");
    write(printer);
    _ = write!(printer.out, ", {stride}>");
}

fn element_type(printer: &mut Printer, array: Type, is_packed: bool) {
    let element = printer.module.types.part(array, 0).unwrap_or(Type::VOID);
    let elements = printer
        .dialect
        .layouts
        .elements(printer.module, array, is_packed)
        .unwrap_or(Elements { are_packed: false, padded_to: None });
    padded(printer, elements, |printer| memory_type(printer, element, elements.are_packed));
}

/// Whether a member of this type is declared as a C array of one element, since its length is not known.
pub fn is_open_array(module: &Module, ty: Type) -> bool {
    matches!(
        module.types[ty],
        TypeData::Array { length: Length::Runtime, .. }
            | TypeData::Array { length: Length::Spec(_), stride: Stride::Bytes(_), .. }
    )
}

/// Names for the members of one struct.
pub struct MemberNames {
    count: usize,
}

impl MemberNames {
    /// The struct before can get no more.
    pub fn new(printer: &mut Printer) -> MemberNames {
        printer.names.start_members();
        MemberNames { count: 0 }
    }

    /// A member must not hide a name that the type of a later one needs.
    pub fn claim(&mut self, printer: &mut Printer, wanted: &str) -> Name {
        let mut text = sanitize(wanted);
        if text.is_empty() {
            text = with_number("m", self.count, "").into();
        }
        loop {
            if !is_reserved_for_members(&text)
                && let Some(name) = printer.names.claim_member(&text)
                && !printer.dialect.names_in_types.contains(&name)
            {
                self.count += 1;
                return name;
            }
            text = format!("{}_{}", text.trim_end_matches('_'), self.count).into();
        }
    }
}

pub fn claim_names(printer: &mut Printer, structs: &[Type]) {
    let (module, types) = (printer.module, &printer.module.types);
    let mut is_declared = EntitySet::new();
    is_declared.extend(structs.iter().copied());
    for &ty in structs {
        let name = sanitize(types.as_struct(ty).map_or("", |definition| module.str(definition.name)));
        let has_twin = types.plain(ty) != ty && is_declared.contains(types.plain(ty)) && !name.is_empty();
        let name = printer.names.claim(&if has_twin { name + "_layout" } else { name }, "Struct");
        printer.dialect.struct_names[ty] = name;
        printer.dialect.names_in_types.insert(name);
    }
}

/// The structs and the constants must have their names.
pub fn name_members(printer: &mut Printer, structs: &[Type]) {
    let (module, types) = (printer.module, &printer.module.types);
    for &ty in structs {
        let mut names = MemberNames::new(printer);
        let members = types.members(ty).iter().map(|member| names.claim(printer, module.str(member.name))).collect();
        printer.dialect.member_names[ty] = members;
    }
}

pub fn member_name(printer: &mut Printer, ty: Type, index: u32) {
    let names = &printer.dialect.member_names[declared_struct(printer, ty)];
    printer.write_name(names.get(index as usize).copied().unwrap_or_default());
}

pub fn declare_structs(printer: &mut Printer, inventory: &Inventory) {
    let types = &printer.module.types;
    let mut is_declared = EntitySet::new();
    for &ty in &inventory.structs {
        printer.out.push('\n');
        is_declared.insert(ty);
        for member in types.members(ty) {
            let mut target = types.innermost_element(member.ty);
            while let Some(pointer) = types.as_pointer(target) {
                target = declared_struct(printer, types.innermost_element(pointer.pointee));
            }
            if types.as_struct(target).is_some() && is_declared.insert(declared_struct(printer, target)) {
                printer.text("struct ");
                value_type(printer, target);
                printer.text(";\n");
            }
        }
        define_struct(printer, ty);
    }
}

fn define_struct(printer: &mut Printer, ty: Type) {
    let (module, form) = (printer.module, printer.dialect.layouts.of_struct(ty));
    printer.text("struct ");
    value_type(printer, ty);
    printer.text(" {\n");
    if let Some(buffer) = printer.dialect.program.argument_buffers.get(&ty) {
        super::argument_buffers::define_members(printer, ty, buffer);
    }
    for rank in 0..module.types.members(ty).len() {
        let index = form.map_or(rank, |form| form.order[rank] as usize);
        let (member, MemberForm { is_packed, is_displaced, padding }) =
            (module.types.members(ty)[index], form.map_or_else(MemberForm::default, |form| form.members[index]));
        if padding > 0 {
            _ = writeln!(printer.out, "    char _padding{rank}[{padding}];");
        }
        printer.text(if is_displaced { "    // " } else { "    " });
        let is_open = is_open_array(module, member.ty);
        if is_open {
            element_type(printer, member.ty, is_packed)
        } else {
            memory_type(printer, member.ty, is_packed)
        }
        printer.out.push(' ');
        member_name(printer, ty, index as u32);
        printer.text(if is_open { "[1]" } else { "" });
        if is_displaced {
            _ = writeln!(
                printer.out,
                " is at offset {}, and the next member lies in its padding.",
                member.offset.unwrap_or(0)
            );
        } else {
            printer.text(";\n");
        }
    }
    printer.text("};\n");
}
