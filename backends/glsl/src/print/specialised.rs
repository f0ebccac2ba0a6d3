//! Specialisation constants, and the macros that stand for them outside Vulkan.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};
use spivot_backend_text::Precedence;
use spivot_ir::spirv::Decoration;
use spivot_ir::{Length, Place, Scalar, SecondaryMap, Span, Type, TypeData, Value, unsupported};

use super::constants::declare_value;
use super::expressions::operation;
use super::numbers::literal;
use super::types::{typed_name, value_type};
use super::{Printer, capture, fail, hoist, require};
use crate::features as has;
use crate::opengl::constant_macro;

/// An expression of specialisation constants gets a name when it nests deeper than this.
const MAX_SPEC_DEPTH: u8 = 8;
/// glslang has no room for a higher id.
const MAX_CONSTANT_ID: u32 = 0x7FE;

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
    // These ask whether the host has defined a macro, so they come before the defaults.
    let (module, mut text) =
        (printer.module, printer.dialect.shared_id_macros.iter().map(|(_, text)| &text[..]).collect::<String>());
    let sharing: FxHashSet<Value> = printer.dialect.shared_id_macros.iter().map(|&(spec, _)| spec).collect();
    for &spec in module.globals.iter().filter(|spec| !sharing.contains(spec)) {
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

/// The function that reads the bits of one type as another.
fn reinterpretation(from: Type, to: Type) -> Option<&'static str> {
    Some(match (from, to) {
        _ if from == to => "",
        (Type::U32, Type::I32) => "int",
        (Type::I32, Type::U32) => "uint",
        (Type::I32 | Type::U32, Type::BOOL) => "bool",
        (Type::I32, Type::F32) => "intBitsToFloat",
        (Type::U32, Type::F32) => "uintBitsToFloat",
        (Type::F32, Type::I32) => "floatBitsToInt",
        (Type::F32, Type::U32) => "floatBitsToUint",
        _ => return None,
    })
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
    let is_vulkan = printer.dialect.program.requirements.target.is_vulkan;
    if module.default_bits(first) != Some(bits) || module[first].ty != ty && !(is_word(ty) && is_word(module[first].ty))
    {
        let is_extent = size.is_some_and(|size| size.contains(&spec));
        if let Some(function) = reinterpretation(module[first].ty, ty).filter(|_| !is_vulkan && !is_extent) {
            require(printer, if function.contains("Bits") { &has::FLOAT_BITS } else { &has::ALWAYS });
            let (shared, number) = (constant_macro(id), printer.dialect.shared_id_macros.len());
            let (own, default) = (
                format!("{shared}_{number}"),
                capture(printer, |printer| literal(printer, bits, scalar, Precedence::Any)),
            );
            let text = format!(
                "\n#ifdef {shared}\n#define {own} {function}({shared})\n#else\n#define {own} {default}\n#endif\n"
            );
            printer.dialect.shared_id_macros.push((spec, text));
            return declare_value(printer, ty, name, |printer| printer.text(&own));
        }
        fail(printer, unsupported!(Span::NONE, "constants with one id must have one type and one default in GLSL"));
    }
    if id > MAX_CONSTANT_ID && is_vulkan {
        fail(printer, unsupported!(Span::NONE, "GLSL compilers take no constant id above {MAX_CONSTANT_ID}"));
    }
    if first == spec && axis.is_none() && is_vulkan {
        hoist(printer, |printer| {
            _ = write!(printer.out, "layout(constant_id = {id}) const ");
            typed_name(printer, ty, name);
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
