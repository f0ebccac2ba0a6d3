//! Entry points: the structs of their inputs and outputs, their arguments, and the variables that they own.

use std::fmt::Write;

use spivot_backend_text::{Name, Precedence};
use spivot_ir::spirv::{ExecutionMode, ExecutionModel, StorageClass};
use spivot_ir::{EntryPoint, TypeData, Value};

use super::Printer;
use super::functions::{body, field_type, name_global, parameter_list, reference_type};
use super::types::{MemberNames, in_space, value_type};
use crate::program::{Field, Group, Role};
use crate::resources::is_in_raster_order;
use crate::stages::Mesh;
use crate::target::Feature;

/// The names of an entry point's structs.
#[derive(Clone, Copy)]
pub struct InterfaceNames {
    inputs: Name,
    outputs: Name,
    /// Of a mesh function.
    primitives: Name,
}

pub fn claim_names(printer: &mut Printer) -> Vec<InterfaceNames> {
    let module = printer.module;
    for (index, entry) in module.entry_points.iter().enumerate() {
        // Hosts know this name from other translators.
        let name = printer
            .names
            .claim(if module.str(entry.name) == "main" { "main0" } else { module.str(entry.name) }, "main0");
        printer.function_names[entry.function] = name;
        printer.dialect.report.entry_points[index].function = printer.names.text(name);
    }
    let names = |index: usize| {
        let stem = printer.dialect.report.entry_points[index].function.clone();
        InterfaceNames {
            inputs: printer.names.claim(&[&stem, "_in"].concat(), ""),
            outputs: printer.names.claim(&[&stem, "_out"].concat(), ""),
            primitives: match printer.dialect.program.meshes.contains_key(&index) {
                true => printer.names.claim(&format!("{stem}_primitive"), ""),
                false => Name::None,
            },
        }
    };
    (0..module.entry_points.len()).map(names).collect()
}

fn object_of(group: Group) -> &'static str {
    match group {
        Group::StageIn | Group::Parameter => "in",
        Group::Output => "out",
        Group::Primitive => "spv_primitive",
    }
}

/// One argument of an entry point.
enum Argument<'a> {
    StageIn,
    Mesh(&'a Mesh),
    MeshGrid,
    Variable(Value, &'a Role),
}

/// Declares the struct of one group of fields, if it has any, and names each variable as a member of its object.
fn declare_fields(
    printer: &mut Printer,
    bound: &[(Value, &Role)],
    members: &mut MemberNames,
    group: Group,
    name: Name,
) -> bool {
    let fields = bound
        .iter()
        .filter_map(|(variable, role)| if let Role::Field(field) = role { Some((*variable, field)) } else { None });
    let mut fields = fields.filter(|(_, field)| field.group == group).peekable();
    if fields.peek().is_none() {
        return false;
    }
    let (module, object) = (printer.module, object_of(group));
    printer.text("\nstruct ");
    printer.write_name(name);
    printer.text(" {\n");
    let mut path = String::with_capacity(32) + object + ".";
    for (variable, field) in fields {
        let member = members.claim(printer, module.name(variable));
        printer.text("    ");
        if let TypeData::Array { .. } = module.types[module.pointee(variable)] {
            let count = module.types.part_count(module.pointee(variable)).unwrap_or(1);
            _ = writeln!(printer.out, "float {} [[{}]] [{count}];", printer.names.text(member), field.attributes);
        } else {
            field_type(printer, variable, field);
            printer.out.push(' ');
            printer.write_name(member);
            printer.text(" [[");
            printer.text(&field.attributes);
            printer.text("]];\n");
        }
        path.truncate(object.len() + 1);
        printer.names.write(member, &mut path);
        let spelled = printer.names.verbatim(&path);
        printer.set_name(variable, spelled);
    }
    printer.text("};\n");
    true
}

pub fn define(printer: &mut Printer, index: usize, names: InterfaceNames) {
    let (entry, scope) = (&printer.module.entry_points[index], printer.names.open_scope());
    let program = printer.dialect.program;
    let mut bound = Vec::with_capacity(program.bound[index].len());
    bound.extend(
        program.bound[index].iter().filter_map(|&variable| Some((variable, program.roles[variable].as_ref()?))),
    );
    let (stage, mesh) = (program.stages[index], program.meshes.get(&index));
    let mut members = MemberNames::new(printer);
    let has_inputs = declare_fields(printer, &bound, &mut members, Group::StageIn, names.inputs);
    // A mesh's vertex and primitive must not share a name.
    let mut members = MemberNames::new(printer);
    let [has_outputs, has_primitives] = [(Group::Output, names.outputs), (Group::Primitive, names.primitives)]
        .map(|(group, name)| declare_fields(printer, &bound, &mut members, group, name));
    let name_or_void =
        |printer: &mut Printer, name, exists| if exists { printer.write_name(name) } else { printer.text("void") };
    printer.names.restart_temporaries();
    printer.dialect.returns_outputs = has_outputs && mesh.is_none();
    printer.out.push('\n');
    qualifiers(printer, entry, stage);
    name_or_void(printer, names.outputs, printer.dialect.returns_outputs);
    printer.out.push(' ');
    printer.write_name(printer.function_names[entry.function]);
    let is_argument = |(_, role): &&(Value, &Role)| {
        matches!(
            role,
            Role::Resource { .. } | Role::Payload { .. } | Role::Field(Field { group: Group::Parameter, .. })
        )
    };
    let is_task = matches!(stage, ExecutionModel::TaskEXT | ExecutionModel::TaskNV);
    let own =
        [has_inputs.then_some(Argument::StageIn), mesh.map(Argument::Mesh), is_task.then_some(Argument::MeshGrid)];
    let variables = bound.iter().filter(is_argument).map(|(variable, role)| Argument::Variable(*variable, role));
    let mut arguments = Vec::with_capacity(own.len() + bound.len());
    own.into_iter().flatten().chain(variables).for_each(|argument| arguments.push(argument));
    parameter_list(printer, &arguments, 1, |printer, item| match *item {
        Argument::Variable(variable, role) => argument(printer, entry, variable, role),
        Argument::StageIn => {
            printer.write_name(names.inputs);
            printer.text(" in [[stage_in]]");
        }
        Argument::Mesh(Mesh { max_vertices, max_primitives, topology, .. }) => {
            printer.text("mesh<");
            printer.write_name(names.outputs);
            printer.text(", ");
            name_or_void(printer, names.primitives, has_primitives);
            _ = write!(printer.out, ", {max_vertices}, {max_primitives}, topology::{topology}> spv_mesh");
        }
        Argument::MeshGrid => printer.text("mesh_grid_properties spv_grid"),
    });
    body(printer, entry.function, |printer| {
        let objects =
            [(Group::Output, names.outputs, has_outputs), (Group::Primitive, names.primitives, has_primitives)];
        for (group, name, _) in objects.into_iter().filter(|&(.., exists)| exists) {
            printer.start_line();
            printer.write_name(name);
            printer.out.extend([" ", object_of(group), " = {};\n"]);
        }
        declare_variables(printer, entry, &bound);
    });
    printer.names.close_scope(scope);
}

fn qualifiers(printer: &mut Printer, entry: &EntryPoint, stage: ExecutionModel) {
    let product = |size: [Value; 3]| {
        size.iter().try_fold(1u32, |product, &extent| product.checked_mul(printer.module.constant_u32(extent)?))
    };
    // Without it, the compiler may use so many registers that a group of the shader's size does not fit.
    let threads =
        entry.workgroup_size.and_then(product).filter(|_| printer.dialect.program.target.has(Feature::THREAD_LIMIT));
    if let Some(threads) = threads.filter(|_| entry.stage == ExecutionModel::GLCompute) {
        printer.text("[[max_total_threads_per_threadgroup(");
        printer.number(threads);
        printer.text(")]]\n");
    }
    printer.text(match stage {
        ExecutionModel::Vertex => "vertex ",
        // It reads its control points from a buffer itself, so Metal need not know how many there are.
        ExecutionModel::TessellationEvaluation if entry.has_mode(ExecutionMode::Quads) => "[[patch(quad, 1)]]\nvertex ",
        ExecutionModel::TessellationEvaluation => "[[patch(triangle, 1)]]\nvertex ",
        ExecutionModel::TaskEXT | ExecutionModel::TaskNV => "[[object]] ",
        ExecutionModel::MeshEXT | ExecutionModel::MeshNV => "[[mesh]] ",
        ExecutionModel::Fragment
            if entry.has_mode(ExecutionMode::EarlyFragmentTests)
                || entry.has_mode(ExecutionMode::PostDepthCoverage) =>
        {
            "[[early_fragment_tests]]\nfragment "
        }
        ExecutionModel::Fragment => "fragment ",
        _ => "kernel ",
    });
}

fn argument(printer: &mut Printer, entry: &EntryPoint, variable: Value, role: &Role) {
    let module = printer.module;
    reference_type(printer, variable, true);
    name_global(printer, variable);
    printer.text(" [[");
    match role {
        Role::Resource { slot, .. } => {
            printer.out.extend([slot.kind.attribute_and_limit().0, "("]);
            printer.number(slot.index);
            let is_ordered = is_in_raster_order(module, entry, variable)
                && !printer.dialect.program.argument_buffers.contains_key(&module.pointee(variable));
            printer.text(if is_ordered { "), raster_order_group(0)" } else { ")" });
        }
        Role::Field(field) => printer.text(&field.attributes),
        Role::Payload { .. } => printer.text("payload"),
        Role::Alias(_) | Role::View(_) => {}
    }
    printer.text("]]");
}

/// Workgroup variables, then views of memory, then private variables, which may point to either.
fn declare_variables(printer: &mut Printer, entry: &EntryPoint, bound: &[(Value, &Role)]) {
    let (module, used) = (printer.module, &printer.dialect.globals[entry.function]);
    let has_views = bound.iter().any(|(_, role)| matches!(role, Role::Alias(_) | Role::View(_)));
    if !has_views && used.iter().all(|&global| printer.dialect.program.has_role(global)) {
        return;
    }
    let aliases: Vec<(Value, Value)> = bound
        .iter()
        .filter_map(|(view, role)| if let Role::Alias(owner) = role { Some((*view, *owner)) } else { None })
        .collect();
    let mut own: Vec<Value> = used
        .iter()
        .copied()
        .chain(aliases.iter().map(|&(_, owner)| owner))
        .filter(|&global| !printer.dialect.program.has_role(global))
        .collect();
    own.sort_unstable();
    own.dedup();
    let (shared, private): (Vec<Value>, Vec<Value>) =
        own.iter().partition(|&&global| module.space(global) == Some(StorageClass::Workgroup));
    shared.into_iter().for_each(|variable| declare_variable(printer, variable));
    super::argument_buffers::declare_views(printer, entry, bound);
    for (view, owner) in aliases {
        printer.start_line();
        reference_type(printer, view, true);
        name_global(printer, view);
        printer.text(" = *(");
        value_type(printer, module[view].ty);
        printer.text(")&");
        printer.name(owner);
        printer.text(";\n");
    }
    private.into_iter().for_each(|variable| declare_variable(printer, variable));
}

fn declare_variable(printer: &mut Printer, variable: Value) {
    let module = printer.module;
    printer.start_line();
    if module.space(variable) == Some(StorageClass::Workgroup) {
        in_space(printer, "", StorageClass::Workgroup, module.pointee(variable), false);
    } else {
        value_type(printer, module.pointee(variable));
    }
    printer.out.push(' ');
    name_global(printer, variable);
    if let Some(&initial) = module.args(variable).first() {
        printer.text(" = ");
        printer.value(initial, Precedence::Any);
    }
    printer.text(";\n");
}
