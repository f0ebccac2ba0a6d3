//! The printing walk: declarations, then functions, callees first.

mod argument_buffers;
mod constants;
mod entry_points;
mod expressions;
mod functions;
mod inventory;
mod places;
mod types;

use rustc_hash::FxHashSet;
use spivot_backend_text::{Dialect, Name, Names, Plan, Precedence, Writer};
use spivot_ir::{FunctionId, Module, Op, Result, SecondaryMap, Type, Value};
use spivot_passes::{VariableUses, global_uses};

pub use types::texture_type_name;

use crate::helpers::Helpers;
use crate::layout::Layouts;
use crate::program::Program;
use crate::report::Report;
use crate::reserved::is_reserved;
use inventory::Inventory;

pub struct Metal<'a> {
    program: &'a Program,
    /// These two are taken over from the program, since printing adds to them.
    report: Report,
    helpers: Helpers,
    layouts: &'a Layouts,
    /// Metal has no variables outside functions, so each function takes these as parameters.
    globals: &'a SecondaryMap<FunctionId, Vec<Value>>,
    struct_names: SecondaryMap<Type, Name>,
    /// The names of structs, and of the constants that size arrays.
    names_in_types: FxHashSet<Name>,
    member_names: SecondaryMap<Type, Vec<Name>>,
    /// Whether the function that is being written returns the struct `out`.
    returns_outputs: bool,
}

type Printer<'a, 'b> = Writer<'a, Metal<'b>>;

pub fn print(
    module: &Module,
    mut program: Program,
    layouts: &Layouts,
    uses: &VariableUses,
) -> Result<(String, Report)> {
    let (plan, globals) = (Plan::new(module, uses), global_uses(module));
    let inventory = Inventory::take(module, &plan, &program, layouts)?;
    let metal = Metal {
        report: std::mem::take(&mut program.report),
        helpers: program.helpers,
        program: &program,
        layouts,
        globals: &globals,
        struct_names: SecondaryMap::new(),
        names_in_types: FxHashSet::default(),
        member_names: SecondaryMap::new(),
        returns_outputs: false,
    };
    let mut printer = Writer::new(module, &plan, Names::new(is_reserved), metal);

    // Names at file scope come first, and the entry points' before all: a host looks those up.
    let interfaces = entry_points::claim_names(&mut printer);
    types::claim_names(&mut printer, &inventory.structs);
    constants::claim_names(&mut printer, &inventory);
    functions::claim_names(&mut printer);
    types::name_members(&mut printer, &inventory.structs);

    constants::declare_specialised(&mut printer, &inventory, false);
    types::declare_structs(&mut printer, &inventory);
    constants::declare_tables(&mut printer, &inventory);
    constants::declare_specialised(&mut printer, &inventory, true);
    let mut entry_of: SecondaryMap<FunctionId, Option<usize>> = SecondaryMap::new();
    module.entry_points.iter().enumerate().for_each(|(index, entry)| entry_of[entry.function] = Some(index));
    for &function in &module.function_order {
        match entry_of[function] {
            Some(entry) => entry_points::define(&mut printer, entry, interfaces[entry]),
            None => functions::define(&mut printer, function),
        }
    }
    let header = header(&printer.dialect);
    printer.out.insert_str(0, &header);
    let report = std::mem::take(&mut printer.dialect.report);
    printer.finish().map(|text| (text, report))
}

fn header(Metal { program, report, helpers, .. }: &Metal) -> String {
    let mut text = String::with_capacity(128) + "#include <metal_stdlib>\n";
    if helpers.contains(Helpers::RAY_TYPES) {
        text += "#include <metal_raytracing>\n";
    }
    text += "\nusing namespace metal;\n";
    if report.needs_precise_math {
        text += "\n#pragma METAL fp math_mode(safe)\n";
    }
    if program.forbids_contraction {
        text += "#pragma METAL fp contract(off)\n";
    }
    for source in helpers.sources() {
        text.extend(["\n", source]);
    }
    text
}

impl Dialect for Metal<'_> {
    /// Clang allows 256 levels of brackets of all kinds, and an expression needs some.
    const MAX_BRACE_DEPTH: usize = 200;

    fn write_type(printer: &mut Writer<Self>, ty: Type) {
        types::value_type(printer, ty);
    }

    fn write_declarator(printer: &mut Writer<Self>, value: Value) {
        let module = printer.module;
        types::value_type(
            printer,
            if module[value].op == Op::Variable { module.pointee(value) } else { module[value].ty },
        );
        printer.out.push(' ');
    }

    fn write_atom(printer: &mut Writer<Self>, value: Value, context: Precedence) {
        expressions::atom(printer, value, context);
    }

    fn write_operation(printer: &mut Writer<Self>, inst: Value, context: Precedence) {
        expressions::operation(printer, inst, context);
    }

    fn write_place(printer: &mut Writer<Self>, pointer: Value) {
        places::referent(printer, pointer, Precedence::Postfix);
    }

    fn write_target(printer: &mut Writer<Self>, store: Value, context: Precedence) {
        places::accessed(printer, store, context);
    }

    fn allows_compound_assignment(printer: &Writer<Self>, store: Value) -> bool {
        places::is_plain_target(printer, store)
    }

    fn write_implicit_result(printer: &mut Writer<Self>, function: FunctionId) {
        if printer.dialect.returns_outputs {
            printer.text(" out");
        } else if printer.module.functions[function].result != Type::VOID {
            printer.text(" {}");
        }
    }
}
