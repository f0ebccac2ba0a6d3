//! Composite constants and zeros.

use std::fmt::Write;

use spivot_backend_text::{Name, Precedence};
use spivot_ir::{Contents, Op, Place, Scalar, Span, Type, TypeData, Value, unsupported};

use super::numbers::literal;
use super::types::{typed_name, value_type};
use super::{Printer, capture, fail, hoist, require};
use crate::features as has;
use crate::lower::is_array_of_extension_type;

/// An array or a struct with more leaves than this gets a name.
const MAX_INLINE_LEAVES: u32 = 4;
/// A longer array of zeros is not written out.
const MAX_WRITTEN_ZEROS: u32 = 256;
const MAX_REPEATS: u32 = 1 << 16;
const TABLE_LINE_LENGTH: usize = 100;

pub fn constant(printer: &mut Printer, value: Value, context: Precedence) {
    let (module, ty) = (printer.module, printer.module[value].ty);
    match (module[value].op, module.types[ty]) {
        (Op::TypeRef, _) => value_type(printer, ty),
        (Op::Text, _) => string(printer, module.as_text(value).unwrap_or("")),
        (Op::ConstantComposite | Op::ConstantCompositeReplicateEXT, _) => {
            if !module.types.is_aggregate(ty) || module.types.leaves(ty) <= MAX_INLINE_LEAVES {
                return composite(printer, value);
            }
            let name = printer.names.claim_outermost("table", "table");
            if !declare_value(printer, ty, name, |printer| composite(printer, value)) {
                printer.dialect.computed.insert(value);
            }
            printer.set_name(value, name);
            printer.value(value, context);
        }
        // A variable that is never set leaves a compiler the same freedom. In a declaration zero keeps it constant.
        (Op::Undef, TypeData::Scalar(_) | TypeData::Vector { .. }) if printer.dialect.is_in_function => {
            let name = printer.names.claim_outermost("undefined", "undefined");
            hoist(printer, |printer| typed_name(printer, ty, name));
            printer.set_name(value, name);
            printer.dialect.computed.insert(value);
            printer.write_name(name);
        }
        (Op::ConstantNull | Op::Undef, _) => zero(printer, ty),
        (_, TypeData::Scalar(scalar)) if let Some(bits) = module.constant_bits(value) => {
            literal(printer, bits, scalar, context)
        }
        (op, _) => fail(printer, unsupported!(Span::NONE, "{op} is not supported for GLSL")),
    }
}

fn string(printer: &mut Printer, text: &str) {
    printer.out.push('"');
    for byte in text.bytes() {
        match byte {
            b'"' | b'\\' => printer.out.extend(['\\', byte.into()]),
            b'\n' => printer.text("\\n"),
            b' '..=b'~' => printer.out.push(byte.into()),
            _ => _ = write!(printer.out, "\\{byte:03o}"),
        }
    }
    printer.out.push('"');
}

/// A constructor, of constants or of anything else.
pub fn composite(printer: &mut Printer, value: Value) {
    let (module, ty, mut parts) = (printer.module, printer.module[value].ty, printer.module.args(value));
    if parts.is_empty() {
        return printer.template("$T(0)", value);
    }
    check_constructible(printer, ty);
    printer.dialect.is_constant &= !module.types.contains(ty, Contents::OTHER);
    let is_repeated =
        matches!(module[value].op, Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT);
    let repeated;
    if is_repeated && !matches!(module.types[ty], TypeData::Vector { .. } | TypeData::Other { .. }) {
        let Some(count) = module.types.part_count(ty).filter(|&count| count <= MAX_REPEATS) else {
            return fail(printer, unsupported!(module.types.span(ty), "GLSL cannot repeat a constant this often"));
        };
        repeated = vec![parts[0]; count as usize];
        parts = &repeated;
    } else if !module.types.is_aggregate(ty) {
        return printer.constructor(value);
    }
    value_type(printer, ty);
    printer.out.push('(');
    let is_table = module[value].place == Place::Constant && module.types.leaves(ty) > MAX_INLINE_LEAVES;
    let mut line_start = printer.out.len();
    printer.list(parts, |printer, &part| {
        if is_table && printer.out.len() - line_start > TABLE_LINE_LENGTH {
            printer.out.pop();
            line_start = printer.out.len();
            printer.text("\n    ");
        }
        printer.value(part, Precedence::Any);
    });
    printer.out.push(')');
}

fn check_constructible(printer: &mut Printer, ty: Type) {
    if is_array_of_extension_type(printer.module, ty) {
        fail(printer, unsupported!(Span::NONE, "GLSL has no constant array of this type"));
    }
}

pub fn zero(printer: &mut Printer, ty: Type) {
    let types = &printer.module.types;
    if let TypeData::Scalar(scalar) = types[ty] {
        return literal(printer, 0, scalar, Precedence::Any);
    }
    if types.contains(ty, Contents::LOGICAL_POINTER) && !types.is_aggregate(ty) {
        return printer.text("nullptr");
    }
    // An array of pointers has no constructor.
    let has_constructor = !types.contains(ty, Contents::SPEC_LENGTH | Contents::LOGICAL_POINTER);
    if types.leaves(ty) <= MAX_INLINE_LEAVES && has_constructor || !types.is_aggregate(ty) {
        return zero_constructor(printer, ty);
    }
    if !printer.dialect.zeros.contains_key(&ty) {
        let name = printer.names.claim_outermost("zeros", "zeros");
        let is_constant = declare_value(printer, ty, name, |printer| match types.part_count(ty) {
            Some(..=MAX_WRITTEN_ZEROS) if has_constructor => zero_constructor(printer, ty),
            _ => null_initializer(printer),
        });
        printer.dialect.zeros.insert(ty, (name, is_constant));
    }
    let (name, is_constant) = printer.dialect.zeros[&ty];
    printer.dialect.is_constant &= is_constant;
    printer.write_name(name);
}

pub fn null_initializer(printer: &mut Printer) {
    require(printer, &has::NULL_INITIALIZERS);
    printer.dialect.is_constant = false;
    printer.text("{}");
}

fn zero_constructor(printer: &mut Printer, ty: Type) {
    let types = &printer.module.types;
    check_constructible(printer, ty);
    printer.dialect.is_constant &= !types.contains(ty, Contents::PHYSICAL_POINTER | Contents::OTHER);
    value_type(printer, ty);
    printer.out.push('(');
    match (types[ty], types.part_count(ty)) {
        (TypeData::Pointer(_), _) => literal(printer, 0, Scalar::int(64, false), Precedence::Any),
        (TypeData::Struct(_), Some(0)) => printer.text("0"),
        (TypeData::Struct(_) | TypeData::Array { .. }, Some(count)) => {
            printer.list((0..count).filter_map(|index| types.part(ty, index)), zero)
        }
        (TypeData::Vector { .. } | TypeData::Matrix { .. }, _) => zero(printer, types.component(ty)),
        (TypeData::Other { element, .. }, _) if element != Type::VOID => zero(printer, element),
        _ => fail(printer, unsupported!(Span::NONE, "GLSL has no null or undefined value of this type")),
    }
    printer.out.push(')');
}

/// Declares a value at file scope. Returns whether it could be `const`.
pub fn declare_value<'a, 'b>(
    printer: &mut Printer<'a, 'b>,
    ty: Type,
    name: Name,
    write: impl FnOnce(&mut Printer<'a, 'b>),
) -> bool {
    let outer = std::mem::replace(&mut printer.dialect.is_constant, true);
    let was_in_function = std::mem::take(&mut printer.dialect.is_in_function);
    let initializer = capture(printer, write);
    printer.dialect.is_in_function = was_in_function;
    let is_constant = std::mem::replace(&mut printer.dialect.is_constant, outer);
    if printer.module.types.contains(ty, Contents::SPEC_LENGTH) && initializer != "{}" {
        fail(printer, unsupported!(Span::NONE, "GLSL has no constant array whose length is specialised"));
    }
    hoist(printer, |printer| {
        printer.text(if is_constant { "const " } else { "" });
        typed_name(printer, ty, name);
        initialize(printer, name, &initializer, is_constant);
    });
    is_constant
}

/// Ends the declaration of a global. Drivers for ES take only constant initialisers, so there `main` assigns the others.
pub fn initialize(printer: &mut Printer, name: Name, initializer: &str, is_constant: bool) {
    let target = printer.dialect.program.requirements.target;
    if is_constant || target.is_vulkan || target.has_in_core(&has::COMPUTED_GLOBALS) {
        require(printer, if is_constant { &has::ALWAYS } else { &has::COMPUTED_GLOBALS });
        printer.out.extend([" = ", initializer]);
    } else {
        _ = write!(printer.dialect.first_assignments, "\n    {} = {initializer};", printer.names.text(name));
    }
}
