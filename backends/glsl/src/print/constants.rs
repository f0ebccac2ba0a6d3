//! Composite constants, zeros, and specialisation constants.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use spivot_backend_text::{Name, Precedence};
use spivot_ir::spirv::Decoration;
use spivot_ir::{Contents, Length, Op, Place, Scalar, SecondaryMap, Span, Type, TypeData, Value, unsupported};

use super::expressions::operation;
use super::numbers::literal;
use super::types::{typed_name, value_type};
use super::{Printer, capture, fail, hoist, require};
use crate::features as has;
use crate::lower::is_array_of_extension_type;
use crate::opengl::constant_macro;

/// An array or a struct with more leaves than this gets a name.
const MAX_INLINE_LEAVES: u32 = 4;
/// A longer array of zeros is not written out.
const MAX_WRITTEN_ZEROS: u32 = 256;
const MAX_REPEATS: u32 = 1 << 16;
/// An expression of specialisation constants gets a name when it nests deeper than this.
const MAX_SPEC_DEPTH: u8 = 8;
const TABLE_LINE_LENGTH: usize = 100;
/// glslang has no room for a higher id.
const MAX_CONSTANT_ID: u32 = 0x7FE;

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
            hoist(printer, |printer| typed_name(printer, ty, &printer.names.text(name)));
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
    if types.leaves(ty) <= MAX_INLINE_LEAVES && !types.contains(ty, Contents::SPEC_LENGTH) || !types.is_aggregate(ty) {
        return zero_constructor(printer, ty);
    }
    if !printer.dialect.zeros.contains_key(&ty) {
        let name = printer.names.claim_outermost("zeros", "zeros");
        let is_constant = declare_value(printer, ty, name, |printer| match types.part_count(ty) {
            Some(..=MAX_WRITTEN_ZEROS) if !types.contains(ty, Contents::SPEC_LENGTH) => zero_constructor(printer, ty),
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
fn declare_value<'a, 'b>(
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
    require(printer, if is_constant { &has::ALWAYS } else { &has::COMPUTED_GLOBALS });
    hoist(printer, |printer| {
        printer.text(if is_constant { "const " } else { "" });
        typed_name(printer, ty, &printer.names.text(name));
        printer.out.extend([" = ", &initializer]);
    });
    is_constant
}

/// How often each specialisation constant is used. A use outside other such constants counts double.
fn count_spec_uses(printer: &Printer) -> SecondaryMap<Value, u8> {
    let (module, mut uses) = (printer.module, SecondaryMap::<Value, u8>::new());
    let mut note = |value: Value| {
        if module[value].place == Place::Spec {
            uses[value] = 2;
        }
    };
    module.for_each_inst(|inst| module.args(inst).iter().copied().for_each(&mut note));
    module.bodies().for_each(|body| body.for_each_control_operand(&mut note));
    module.entry_points[0].modes.iter().flat_map(|mode| &mode.args).copied().for_each(&mut note);
    for ty in module.types.all() {
        match module.types[ty] {
            TypeData::Array { length: Length::Spec(count), .. } => note(count),
            TypeData::Other { declaration, .. } => module.args(declaration).iter().copied().for_each(&mut note),
            _ => {}
        }
    }
    // An expression comes after its operands, so going backwards sees all its uses first.
    for &global in module.globals.iter().rev() {
        let weight = if module[global].place == Place::Global { 2 } else { uses[global].min(1) };
        module.args(global).iter().for_each(|&arg| uses[arg] = uses[arg].saturating_add(weight));
    }
    uses
}

pub fn declare_specialised(printer: &mut Printer) {
    let module = printer.module;
    let specs: Vec<Value> =
        module.globals.iter().copied().filter(|&global| module[global].place == Place::Spec).collect();
    if specs.is_empty() {
        return;
    }
    printer.dialect.needs_gap = true;
    let (uses, mut depths) = (count_spec_uses(printer), SecondaryMap::<Value, u8>::new());
    let mut by_id = FxHashMap::default();
    for spec in specs {
        let (node, id) = (module[spec], module.decoration(module[spec].decorations, Decoration::SpecId));
        let depth = 1 + module.args(spec).iter().map(|&arg| depths[arg]).max().unwrap_or(MAX_SPEC_DEPTH);
        if uses[spec] == 0 && id.is_none() {
            continue;
        }
        if depth <= MAX_SPEC_DEPTH && uses[spec] == 1 && module.name(spec).is_empty() {
            depths[spec] = depth;
            continue;
        }
        printer.dialect.span = node.span;
        printer.claim_name(spec, &id.map_or("derived".into(), |id| format!("constant{id}")));
        let name = printer.name_of(spec);
        let is_constant = match (module.default_bits(spec).zip(module.types.scalar_of(node.ty)), id) {
            (Some(default), Some(id)) => specialisable(printer, spec, id, default, &mut by_id),
            (Some((bits, scalar)), None) => {
                declare_value(printer, node.ty, name, |printer| literal(printer, bits, scalar, Precedence::Any))
            }
            (None, _) => declare_value(printer, node.ty, name, |printer| operation(printer, spec, Precedence::Any)),
        };
        if !is_constant {
            printer.dialect.computed.insert(spec);
        }
    }
}

/// OpenGL has no specialisation constants. Each is a macro, which a host may define first.
pub fn default_macros(printer: &mut Printer) -> String {
    let (module, mut text) = (printer.module, String::new());
    for &spec in &module.globals {
        let id = module.decoration(module[spec].decorations, Decoration::SpecId);
        if let (Some(id), Some(bits), Some(scalar)) =
            (id, module.default_bits(spec), module.types.scalar_of(module[spec].ty))
        {
            let (name, value) =
                (constant_macro(id), capture(printer, |printer| literal(printer, bits, scalar, Precedence::Any)));
            _ = write!(text, "\n#ifndef {name}\n#define {name} {value}\n#endif\n");
        }
    }
    text
}

/// An id can be declared once, so a second constant with it, or one that sizes the workgroup, refers to the first.
fn specialisable(
    printer: &mut Printer,
    spec: Value,
    id: u32,
    (bits, scalar): (u64, Scalar),
    by_id: &mut FxHashMap<u32, Value>,
) -> bool {
    let (module, ty, name) = (printer.module, printer.module[spec].ty, printer.name_of(spec));
    let size = module.entry_points[0].workgroup_size.filter(|_| printer.dialect.program.has_workgroups());
    let has_id = |&extent: &Value| module.decoration(module[extent].decorations, Decoration::SpecId) == Some(id);
    let axis = size.and_then(|size| Some((size.iter().position(has_id)?, size.into_iter().find(has_id)?)));
    let first = axis.map_or_else(|| *by_id.entry(id).or_insert(spec), |(_, extent)| extent);
    let is_word = |ty| matches!(ty, Type::I32 | Type::U32);
    if module.default_bits(first) != Some(bits) || module[first].ty != ty && !(is_word(ty) && is_word(module[first].ty))
    {
        fail(printer, unsupported!(Span::NONE, "constants with one id must have one type and one default in GLSL"));
    }
    let is_vulkan = printer.dialect.program.requirements.target.is_vulkan;
    if id > MAX_CONSTANT_ID && is_vulkan {
        fail(printer, unsupported!(Span::NONE, "GLSL compilers take no constant id above {MAX_CONSTANT_ID}"));
    }
    if first == spec && axis.is_none() && is_vulkan {
        hoist(printer, |printer| {
            _ = write!(printer.out, "layout(constant_id = {id}) const ");
            typed_name(printer, ty, &printer.names.text(name));
            printer.text(" = ");
            literal(printer, bits, scalar, Precedence::Any);
        });
        return true;
    }
    let (source, source_type) = match axis {
        Some((axis, _)) => (format!("gl_WorkGroupSize.{}", ["x", "y", "z"][axis]), Type::U32),
        None if first == spec => (constant_macro(id), ty),
        None => (printer.names.text(printer.name_of(first)), module[first].ty),
    };
    declare_value(printer, ty, name, |printer| {
        if source_type == ty {
            return printer.text(&source);
        }
        value_type(printer, ty);
        printer.out.extend(["(", &source, ")"]);
    })
}
