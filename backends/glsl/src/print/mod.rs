//! The printing walk: modes, constants and variables, then functions, callees first.
//!
//! A struct, a reference type, a table or an intrinsic is declared when it is first mentioned, by `hoist`.

mod blocks;
mod built_ins;
mod constants;
mod expressions;
mod functions;
mod interface;
mod modes;
mod numbers;
mod places;
mod pointers;
mod qualifiers;
mod resources;
mod specialised;
mod types;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use spivot_backend_text::{Dialect, Name, Names, Plan, Precedence, Writer};
use spivot_ir::spirv::StorageClass;
use spivot_ir::{EntityRef, EntitySet, Error, FunctionId, Module, Place, Result, SecondaryMap, Span, Type, Value};
use spivot_passes::VariableUses;

use crate::features::{self as has, Feature};
use crate::layout::{Layouts, Rules};
use crate::opengl::{AttributeReport, is_varying};
use crate::precision::is_declared_relaxed;
use crate::program::Program;
use crate::reserved::{PREFIXES, is_reserved};

pub struct Glsl<'a> {
    program: Program,
    layouts: &'a Layouts,
    /// All that stands between the directives and the first function.
    declarations: String,
    /// Whether a blank line must come before the next declaration.
    needs_gap: bool,
    /// The place of what is being written, for errors.
    span: Span,
    struct_names: SecondaryMap<Type, Name>,
    padded_names: FxHashMap<(Type, Rules), Name>,
    /// By what the reference points to. A block that kept pointers point to has its name here too.
    reference_names: SecondaryMap<Type, Name>,
    undefined_references: Vec<Type>,
    member_names: SecondaryMap<Type, Option<Rc<[Name]>>>,
    zeros: FxHashMap<Type, (Name, bool)>,
    declared_intrinsics: FxHashSet<Box<str>>,
    /// Whether the initialiser that is being written is a constant expression so far.
    is_constant: bool,
    is_in_function: bool,
    /// The constants and specialisation constants that could not be declared `const`.
    computed: EntitySet<Value>,
    /// The statements that stand for initialisers of globals, and the offset in the output where `main` takes them.
    first_assignments: String,
    main_start: usize,
    /// Each constant that shares its id with one of another type or default, and the definition of its own macro.
    shared_id_macros: Vec<(Value, String)>,
    host_names: HostNames,
}

/// The names by which an OpenGL host finds things.
#[derive(Default)]
pub struct HostNames {
    pub resources: FxHashMap<Value, String>,
    pub attributes: Vec<AttributeReport>,
}

type Printer<'a, 'b> = Writer<'a, Glsl<'b>>;

pub fn print(module: &Module, program: Program, layouts: &Layouts, uses: &VariableUses) -> Result<(String, HostNames)> {
    let (plan, mut names) = (Plan::keeping_unread_variables(module, uses), Names::new(is_reserved));
    names.reserved_prefixes = Some(&PREFIXES);
    let glsl = Glsl {
        program,
        layouts,
        declarations: String::with_capacity(64 * module.globals.len()),
        needs_gap: true,
        span: module.entry_points[0].span,
        struct_names: SecondaryMap::new(),
        padded_names: FxHashMap::default(),
        reference_names: SecondaryMap::new(),
        undefined_references: Vec::new(),
        member_names: SecondaryMap::new(),
        zeros: FxHashMap::default(),
        declared_intrinsics: FxHashSet::default(),
        is_constant: true,
        is_in_function: false,
        computed: EntitySet::new(),
        first_assignments: String::new(),
        main_start: 0,
        shared_id_macros: Vec::new(),
        host_names: HostNames::default(),
    };
    let mut printer = Writer::new(module, &plan, names, glsl);
    let variables = needed_variables(module, &plan);

    // What another stage links with by name gets its name first, then what a host may look up.
    let links_by_name = !printer.dialect.program.requirements.target.has_in_core(&has::LOCATIONS);
    for is_linked in [true, false] {
        for &variable in
            variables.iter().filter(|&&variable| is_linked == (links_by_name && is_varying(module, variable)))
        {
            printer.claim_name(variable, resources::fallback_name(module, variable));
        }
    }
    built_ins::set_names(&mut printer);
    functions::claim_names(&mut printer);

    modes::declare(&mut printer);
    specialised::declare_specialised(&mut printer);
    modes::declare_intrinsic(&mut printer);
    let mut last_space = None;
    for variable in variables {
        let space = module.space(variable);
        printer.dialect.span = module[variable].span;
        if space == Some(StorageClass::Output) && interface::name_fragment_data(&mut printer, variable) {
            continue;
        }
        printer.dialect.needs_gap |= std::mem::replace(&mut last_space, space) != space;
        hoist(&mut printer, |printer| match space {
            Some(StorageClass::Input | StorageClass::Output) => interface::declare(printer, variable),
            _ => resources::declare(printer, variable),
        });
    }
    built_ins::redeclare(&mut printer);
    (printer.dialect.needs_gap, printer.dialect.is_in_function) = (true, true);
    module.function_order.iter().for_each(|&function| functions::define(&mut printer, function));
    blocks::define_references(&mut printer);
    printer.out.insert_str(printer.dialect.main_start, &printer.dialect.first_assignments);

    let parts = [&modes::directives(&mut printer), &printer.dialect.declarations, &printer.out];
    printer.out = parts.map(String::as_str).concat();
    let host_names = std::mem::take(&mut printer.dialect.host_names);
    Ok((printer.finish()?, host_names))
}

/// The variables that something written uses, and the inputs and outputs, which another stage may expect.
fn needed_variables(module: &Module, plan: &Plan) -> Vec<Value> {
    let mut needed = vec![false; module.value_count()];
    module.for_each_inst(|inst| {
        let is_written = plan.form(inst) != spivot_backend_text::Form::Silent;
        module.for_each_arg_loosely(inst, |arg| needed[arg.index()] |= is_written);
    });
    // A kept pointer may be the address of a whole variable.
    module.bodies().for_each(|body| body.for_each_control_operand(&mut |operand| needed[operand.index()] = true));
    for &variable in &module.entry_points[0].interface {
        needed[variable.index()] = needed[variable.index()] || interface::is_declared_unused(module, variable);
    }
    let is_own = |&variable: &Value| {
        needed[variable.index()]
            && module[variable].place == Place::Global
            && !crate::built_ins::holds_built_ins(module, variable)
    };
    let mut variables = module.globals.clone();
    variables.retain(is_own);
    variables
}

/// What `write` writes, as text that is not part of the output.
fn capture<'a, 'b>(printer: &mut Printer<'a, 'b>, write: impl FnOnce(&mut Printer<'a, 'b>)) -> String {
    let start = printer.out.len();
    write(printer);
    printer.out.split_off(start)
}

/// Makes what `write` writes a declaration at file scope, after those that it needs itself.
fn hoist<'a, 'b>(printer: &mut Printer<'a, 'b>, write: impl FnOnce(&mut Printer<'a, 'b>)) {
    let start = printer.out.len();
    write(printer);
    let (glsl, text) = (&mut printer.dialect, &printer.out[start..]);
    let is_long = text.contains('\n');
    if std::mem::replace(&mut glsl.needs_gap, is_long) || is_long {
        glsl.declarations.push('\n');
    }
    glsl.declarations.push_str(text);
    glsl.declarations.push_str(";\n");
    printer.out.truncate(start);
}

/// The precision qualifier of a declaration with a space after it, unless it is the default.
fn precision(printer: &Printer, value: Value) -> &'static str {
    let has_meaning = printer.dialect.program.requirements.target.has_precisions();
    if has_meaning && is_declared_relaxed(printer.module, value) { "mediump " } else { "" }
}

#[cold]
fn fail(printer: &mut Printer, error: Error) {
    printer.fail(error.or_at(printer.dialect.span));
}

#[inline]
fn require(printer: &mut Printer, feature: &Feature) {
    if let Err(error) = printer.dialect.program.require(feature) {
        fail(printer, error);
    }
}

impl Dialect for Glsl<'_> {
    /// The stack of glslang's parser has room for a few times this.
    const MAX_BRACE_DEPTH: usize = 500;

    fn write_type(printer: &mut Writer<Self>, ty: Type) {
        types::value_type(printer, ty);
    }

    fn write_declarator(printer: &mut Writer<Self>, value: Value) {
        functions::declarator(printer, value);
    }

    fn write_declarator_end(printer: &mut Writer<Self>, value: Value) {
        functions::declarator_end(printer, value);
    }

    fn has_switch(&self) -> bool {
        self.program.requirements.target.has(&has::SWITCH)
    }

    fn write_atom(printer: &mut Writer<Self>, value: Value, context: Precedence) {
        expressions::atom(printer, value, context);
    }

    fn write_operation(printer: &mut Writer<Self>, inst: Value, context: Precedence) {
        expressions::operation(printer, inst, context);
    }

    fn write_place(printer: &mut Writer<Self>, pointer: Value) {
        places::place(printer, pointer, Precedence::Postfix);
    }

    fn write_target(printer: &mut Writer<Self>, store: Value, context: Precedence) {
        places::target(printer, store, context);
    }

    fn allows_compound_assignment(_: &Writer<Self>, _: Value) -> bool {
        true
    }

    fn write_implicit_result(printer: &mut Writer<Self>, function: FunctionId) {
        let result = printer.module.functions[function].result;
        if result != Type::VOID {
            printer.out.push(' ');
            constants::zero(printer, result);
        }
    }
}
