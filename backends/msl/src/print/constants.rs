//! Literals, tables of constants, and specialisation constants.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use spivot_backend_text::{Name, Precedence, write_float};
use spivot_ir::spirv::Decoration;
use spivot_ir::{Op, Place, Scalar, SecondaryMap, Type, TypeData, Value, unsupported};

use super::Printer;
use super::expressions::operation;
use super::inventory::Inventory;
use super::types::{scalar_name, value_type};
use crate::report::ConstantReport;

const MAX_FUNCTION_CONSTANT: u32 = 65535;
/// An expression of specialisation constants gets a name when it nests deeper than this.
const MAX_SPEC_DEPTH: u8 = 8;
const TABLE_LINE_LENGTH: usize = 100;

pub fn constant(printer: &mut Printer, value: Value, context: Precedence) {
    let (module, ty) = (printer.module, printer.module[value].ty);
    match (module[value].op, module.types[ty], module.types.scalar_of(ty)) {
        (Op::ConstantComposite, TypeData::Vector { .. } | TypeData::Matrix { .. }, _) => printer.constructor(value),
        (Op::ConstantComposite, ..) => {
            value_type(printer, ty);
            printer.template("{$*}", value);
        }
        (Op::Text, ..) => string(&mut printer.out, module.as_text(value).unwrap_or("")),
        (Op::ConstantCompositeReplicateEXT, ..) => replicate(printer, value),
        // What is undefined may as well be zero, and in C++ it must be something.
        (_, TypeData::Scalar(scalar), _) => literal(printer, module.constant_bits(value).unwrap_or(0), scalar, context),
        (_, _, Some(scalar)) => {
            value_type(printer, ty);
            printer.out.push('(');
            literal(printer, 0, scalar, Precedence::Any);
            printer.out.push(')');
        }
        (Op::ConstantNull | Op::Undef, TypeData::Pointer(_), _) if context <= Precedence::Sum => {
            printer.text("nullptr")
        }
        (Op::ConstantNull | Op::Undef, TypeData::Pointer(_), _) => printer.template("static_cast<$T>(nullptr)", value),
        (Op::ConstantNull | Op::Undef, ..) => printer.template("$T{}", value),
        (op, ..) => printer.fail(unsupported!(module.types.span(ty), "{op} is not supported for Metal")),
    }
}

fn string(out: &mut String, text: &str) {
    out.push('"');
    for byte in text.bytes() {
        _ = match byte {
            b'\n' => write!(out, "\\n"),
            // Two question marks could start a trigraph.
            b'"' | b'\\' | b'?' => write!(out, "\\{}", char::from(byte)),
            b' '..=b'~' => write!(out, "{}", char::from(byte)),
            _ => write!(out, "\\{byte:03o}"),
        };
    }
    out.push('"');
}

fn replicate(printer: &mut Printer, value: Value) {
    let (module, ty) = (printer.module, printer.module[value].ty);
    let Some(count) = module.types.part_count(ty) else {
        return printer
            .fail(unsupported!(module.types.span(ty), "Metal cannot repeat a constant a specialised number of times"));
    };
    let [open, close] = if module.types.is_aggregate(ty) { ['{', '}'] } else { ['(', ')'] };
    value_type(printer, ty);
    printer.out.push(open);
    printer.list(0..count, |printer, _| printer.value(module.args(value)[0], Precedence::Any));
    printer.out.push(close);
}

fn literal(printer: &mut Printer, bits: u64, scalar: Scalar, context: Precedence) {
    let is_negative = (scalar.is_signed() || scalar.is_float()) && bits >> (scalar.bits() - 1) != 0;
    let own = if is_negative { Precedence::Unary } else { Precedence::Postfix };
    match scalar {
        Scalar::Bool => printer.text(if bits == 0 { "false" } else { "true" }),
        Scalar::Int { bits: ..32, .. } => {
            printer.out.extend([scalar_name(scalar), "("]);
            printer.integer(bits, scalar);
            printer.out.push(')');
        }
        Scalar::Int { .. } => printer.grouped(own, context, |printer| printer.integer(bits, scalar)),
        Scalar::Float { .. } => printer.grouped(own, context, |printer| float(&mut printer.out, bits, scalar)),
    }
}

fn float(out: &mut String, bits: u64, scalar: Scalar) {
    let (number, suffix) = match scalar {
        Scalar::Float { bits: 16, encoding: None } => (half::f16::from_bits(bits as u16).to_f32(), "h"),
        Scalar::Float { bits: 16, .. } => (half::bf16::from_bits(bits as u16).to_f32(), "bf"),
        _ => (f32::from_bits(bits as u32), "f"),
    };
    let (name, sign) = (scalar_name(scalar), if number < 0.0 { "-" } else { "" });
    _ = match number {
        _ if number.is_nan() => {
            write!(out, "as_type<{name}>({}({bits:#x}))", scalar_name(Scalar::int(scalar.bits() as u8, false)))
        }
        _ if number.is_infinite() && suffix == "f" => write!(out, "{sign}INFINITY"),
        _ if number.is_infinite() => write!(out, "{name}({sign}INFINITY)"),
        _ => {
            write_float(out, number);
            return out.push_str(suffix);
        }
    };
}

fn needed_specs<'a>(printer: &Printer<'a, '_>, inventory: &'a Inventory) -> impl Iterator<Item = Value> + use<'a> {
    let module = printer.module;
    module
        .globals
        .iter()
        .copied()
        .filter(move |&global| module[global].place == Place::Spec && inventory.specs[global].uses > 0)
}

pub fn claim_names(printer: &mut Printer, inventory: &Inventory) {
    let module = printer.module;
    let mut depths: SecondaryMap<Value, u8> = SecondaryMap::new();
    for spec in needed_specs(printer, inventory) {
        let depth = 1 + module.args(spec).iter().map(|&arg| depths[arg]).max().unwrap_or(MAX_SPEC_DEPTH);
        if depth <= MAX_SPEC_DEPTH && inventory.specs[spec].uses == 1 && module.name(spec).is_empty() {
            depths[spec] = depth;
            continue;
        }
        let id = module.decoration(module[spec].decorations, Decoration::SpecId);
        printer.claim_name(spec, &id.map_or("derived".into(), |id| format!("constant{id}")));
        if inventory.specs[spec].is_sizing {
            printer.dialect.names_in_types.insert(printer.name_of(spec));
        }
    }
    inventory.tables.iter().for_each(|&table| printer.claim_name(table, "table"));
}

fn start_declaration(printer: &mut Printer, ty: Type, name: Name) {
    printer.text("constant ");
    value_type(printer, ty);
    printer.out.push(' ');
    printer.write_name(name);
}

pub fn declare_tables(printer: &mut Printer, inventory: &Inventory) {
    let module = printer.module;
    // A table can be part of another one, and at file scope one cannot be copied, so none goes by its name here.
    let names: Vec<Name> = inventory.tables.iter().map(|&table| printer.name_of(table)).collect();
    inventory.tables.iter().for_each(|&table| printer.set_name(table, Name::None));
    for (&table, &name) in inventory.tables.iter().zip(&names) {
        printer.out.push('\n');
        start_declaration(printer, module[table].ty, name);
        printer.text(" = ");
        if module[table].op != Op::ConstantComposite {
            constant(printer, table, Precedence::Any);
            printer.text(";\n");
            continue;
        }
        printer.out.push('{');
        let mut line_start = None;
        for &part in module.args(table) {
            if line_start.is_none_or(|start| printer.out.len() - start > TABLE_LINE_LENGTH) {
                line_start = Some(printer.out.len());
                printer.text("\n   ");
            }
            printer.out.push(' ');
            constant(printer, part, Precedence::Any);
            printer.out.push(',');
        }
        printer.text("\n};\n");
    }
    inventory.tables.iter().zip(names).for_each(|(&table, name)| printer.set_name(table, name));
}

/// Declares those that must come after the structs, or those that must come before.
pub fn declare_specialised(printer: &mut Printer, inventory: &Inventory, late: bool) {
    let module = printer.module;
    let specs: Vec<Value> = needed_specs(printer, inventory)
        .filter(|&spec| inventory.specs[spec].is_late == late && printer.name_of(spec) != Name::None)
        .collect();
    if specs.is_empty() {
        return;
    }
    let id_of = |spec: Value| {
        module.decoration(module[spec].decorations, Decoration::SpecId).filter(|_| module.default_bits(spec).is_some())
    };
    let mut sources: FxHashMap<u32, Source> = specs
        .iter()
        .filter(|&&spec| inventory.specs[spec].is_sizing)
        .filter_map(|&spec| Some((id_of(spec)?, Source::Macro)))
        .collect();
    // A boolean takes its value from a number with the same id, which has more bits to give.
    let is_number = |&&spec: &&Value| module[spec].ty != Type::BOOL;
    let given_types: FxHashMap<u32, Type> =
        specs.iter().rev().filter(is_number).filter_map(|&spec| Some((id_of(spec)?, module[spec].ty))).collect();
    printer.out.push('\n');
    for spec in specs {
        match (module.default_bits(spec).zip(module.types.scalar_of(module[spec].ty)), id_of(spec)) {
            (Some(default), Some(id)) => {
                let given = given_types.get(&id).copied().unwrap_or(Type::BOOL);
                specialisable(printer, spec, (id, given), default, &mut sources)
            }
            (default, _) => {
                start_declaration(printer, module[spec].ty, printer.name_of(spec));
                printer.text(" = ");
                match default {
                    Some((bits, scalar)) => literal(printer, bits, scalar, Precedence::Any),
                    None => operation(printer, spec, Precedence::Any),
                }
                printer.text(";\n");
            }
        }
    }
}

/// Where the host's value for an id comes from. Several constants may have one id.
#[derive(Clone, Copy)]
enum Source {
    Macro,
    FunctionConstant(Name),
}

fn specialisable(
    printer: &mut Printer,
    spec: Value,
    (id, given_type): (u32, Type),
    (bits, scalar): (u64, Scalar),
    sources: &mut FxHashMap<u32, Source>,
) {
    let (node, name) = (printer.module[spec], printer.name_of(spec));
    let source = *sources.entry(id).or_insert_with(|| {
        let given = printer.names.claim(&format!("{}_given", printer.names.text(name)), "");
        start_declaration(printer, given_type, given);
        _ = writeln!(printer.out, " [[function_constant({id})]];");
        Source::FunctionConstant(given)
    });
    let macro_name = matches!(source, Source::Macro).then(|| format!("SPIVOT_CONSTANT_{id}"));
    let given_scalar = printer.module.types.scalar_of(given_type).filter(|_| macro_name.is_none()).unwrap_or(scalar);
    match source {
        Source::FunctionConstant(_)
            if scalar != Scalar::Bool && given_scalar.bits() != scalar.bits() || id > MAX_FUNCTION_CONSTANT =>
        {
            printer.fail(unsupported!(
                node.span,
                "a function constant in Metal has one size, and an index up to {MAX_FUNCTION_CONSTANT}"
            ));
        }
        Source::FunctionConstant(given) => {
            start_declaration(printer, node.ty, name);
            let given = printer.names.text(given);
            let value = match scalar {
                _ if scalar == given_scalar => given.clone(),
                Scalar::Bool => {
                    format!("as_type<{}>({given}) != 0", scalar_name(Scalar::int(given_scalar.bits() as u8, false)))
                }
                _ => format!("as_type<{}>({given})", scalar_name(scalar)),
            };
            _ = write!(printer.out, " = is_function_constant_defined({given}) ? {value} : ");
            literal(printer, bits, scalar, Precedence::Any);
            printer.text(";\n");
        }
        Source::Macro => {
            _ = writeln!(printer.out, "#ifdef SPIVOT_CONSTANT_{id}");
            start_declaration(printer, node.ty, name);
            _ = writeln!(printer.out, " = SPIVOT_CONSTANT_{id};\n#else");
            start_declaration(printer, node.ty, name);
            printer.text(" = ");
            literal(printer, bits, scalar, Precedence::Any);
            printer.text(";\n#endif\n");
        }
    }
    printer.dialect.report.constants.push(ConstantReport {
        id,
        name: printer.module.name(spec).into(),
        scalar: given_scalar,
        macro_name,
    });
}
