//! Stage inputs and outputs. Metal has one struct of inputs, one of outputs, and an argument for each built-in input;
//! their fields are scalars and vectors.
//!
//! Every input and output variable becomes private. One that matches a field exactly *is* that field. Any other is
//! copied from its fields when the entry point starts, or to them when it returns.

mod blocks;
mod built_ins;
mod colors;
mod dispatches;
mod distances;
mod draws;
mod interpolation;
mod meshes;
mod varyings;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spivot_ir::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};
use spivot_ir::{
    Builder, EntityRef, EntitySet, EntryPoint, Function, Module, Pointer, Region, Result, Span, Statement,
    Substitution, Terminator, Type, Value,
};
use spivot_passes::global_uses;

pub use blocks::is_built_in_block;

use crate::program::{Field, Group, Program, Role};

type Variables = SmallVec<[Value; 8]>;

/// A new input variable. `flatten` makes all variables for one built-in share its argument.
pub fn built_in_variable(builder: &mut Builder, built_in: BuiltIn, ty: Type) -> Value {
    let variable = builder.add_global("", StorageClass::Input, ty, None);
    builder[variable].span = builder.span;
    builder.decorate(variable, Decoration::BuiltIn, &[built_in.0]);
    variable
}

pub fn flatten(module: &mut Module, program: &mut Program) -> Result<()> {
    blocks::split(module)?;
    let uses = global_uses(module);
    let mut outputs = EntitySet::new();
    outputs.extend(module.globals.iter().copied().filter(|&global| module.space(global) == Some(StorageClass::Output)));
    let mut interfaces: Vec<Vec<Value>> =
        module.entry_points.iter().map(|entry| variables_of(module, entry, &uses[entry.function])).collect();
    merge_repeated_built_ins(module, &mut interfaces);
    let mut is_kept = EntitySet::new();
    is_kept.extend(interfaces.iter().flatten().copied());
    let mut globals = std::mem::take(&mut module.globals);
    globals.retain(|&global| is_kept.contains(global) || !is_varying(module, global));
    module.globals = globals;
    module.entry_points.iter_mut().for_each(|entry| entry.interface.clear());
    make_private(module);
    for (index, variables) in interfaces.into_iter().enumerate() {
        let entry = module.entry_points[index].clone();
        let (outputs, inputs): (Variables, Variables) =
            variables.into_iter().partition(|&variable| outputs.contains(variable));
        let is_per_sample = built_ins::runs_per_sample(module, &inputs);
        let mut stage = Stage { program, index, entry, is_per_sample, arguments: Vec::new(), colors: Vec::new() };
        let mut builder = Builder::new(module, stage.entry.span);
        stage.inputs(&mut builder, &inputs)?;
        for &output in &outputs {
            if let Some(&initial) = builder.args(output).first() {
                builder.set_args(output, &[]);
                builder.store(output, initial);
            }
        }
        let prologue = std::mem::take(&mut builder.statements);
        stage.outputs_by_stage(&mut builder, &outputs)?;
        let epilogue = builder.statements;
        surround(module, index, prologue, epilogue);
    }
    module.order_functions()
}

/// The inputs and outputs that the entry point uses. An output with a location counts even if it is never written,
/// since the next stage may expect it. So does a built-in whose mere presence makes the shader run for each sample.
fn variables_of(module: &Module, entry: &EntryPoint, used: &[Value]) -> Vec<Value> {
    let is_kept = |&variable: &Value| {
        let built_in = module.built_in(module[variable].decorations);
        built_ins::names_a_sample(built_in)
            || module.space(variable) == Some(StorageClass::Output)
                && (built_in.is_none() || !module.args(variable).is_empty())
    };
    let mut variables = Vec::with_capacity(used.len() + entry.interface.len());
    variables.extend(used.iter().copied().filter(|&global| is_varying(module, global)));
    variables.extend(entry.interface.iter().copied().filter(is_kept));
    variables.sort_unstable();
    variables.dedup();
    variables
}

/// Each pass that needs a built-in input adds a variable of its own.
fn merge_repeated_built_ins(module: &mut Module, interfaces: &mut [Vec<Value>]) {
    let mut merged = Substitution::default();
    for variables in interfaces {
        let mut firsts = FxHashMap::default();
        variables.retain(|&variable| {
            let node = module[variable];
            let can_merge =
                module.space(variable) == Some(StorageClass::Input) && module.built_in(node.decorations).is_some();
            let first =
                if can_merge { *firsts.entry((node.ty, node.decorations)).or_insert(variable) } else { variable };
            if first != variable {
                merged.insert(variable, first);
            }
            first == variable
        });
    }
    merged.apply_to_functions(module);
}

fn is_varying(module: &Module, pointer: Value) -> bool {
    matches!(module.space(pointer), Some(StorageClass::Input | StorageClass::Output))
}

fn make_private(module: &mut Module) {
    let mut retyped = Vec::from_iter(module.types.all());
    for ty in &mut retyped {
        if let Some(Pointer { space: StorageClass::Input | StorageClass::Output, pointee, .. }) =
            module.types.as_pointer(*ty)
        {
            *ty = module.types.pointer(StorageClass::Private, pointee);
        }
    }
    for value in (0..module.value_count()).map(Value::new) {
        module[value].ty = retyped[module[value].ty.index()];
    }
}

fn built_in_and_located(module: &Module, variables: &[Value]) -> (Variables, Variables) {
    variables.iter().copied().partition(|&variable| module.built_in(module[variable].decorations).is_some())
}

/// The work on one entry point.
struct Stage<'a> {
    program: &'a mut Program,
    index: usize,
    entry: EntryPoint,
    is_per_sample: bool,
    /// The fields of the built-in inputs so far, by attribute.
    arguments: Vec<(&'static str, Value)>,
    /// The fields of the colours that are fetched.
    colors: Vec<(u32, Value)>,
}

impl Stage<'_> {
    fn is(&self, stage: ExecutionModel) -> bool {
        self.entry.stage == stage
    }

    fn has(&self, mode: ExecutionMode) -> bool {
        self.entry.has_mode(mode)
    }

    fn bind(&mut self, variable: Value, group: Group, attributes: String) {
        self.program.bind(self.index, variable, Role::Field(Field { group, attributes, interpolant: None }));
    }

    fn new_field(&mut self, module: &mut Module, name: &str, ty: Type, group: Group, attributes: String) -> Value {
        let variable = module.add_global(name, StorageClass::Private, ty, None);
        self.bind(variable, group, attributes);
        variable
    }

    fn inputs(&mut self, builder: &mut Builder, variables: &[Value]) -> Result<()> {
        let (built_in, mut located) = built_in_and_located(builder, variables);
        for &variable in &located {
            builder.span = builder[variable].span;
            if let Some(color) = colors::fetched_color(builder, variable) {
                self.color_input(builder, variable, color).map_err(|error| error.or_at(builder.span))?;
            }
        }
        located.retain(|&mut variable| colors::fetched_color(builder, variable).is_none());
        for &variable in &built_in {
            builder.span = builder[variable].span;
            self.built_in_input(builder, variable).map_err(|error| error.or_at(builder.span))?;
        }
        self.located_inputs(builder, &located)
    }

    fn outputs(&mut self, builder: &mut Builder, variables: &[Value]) -> Result<()> {
        let (built_in, located) = built_in_and_located(builder, variables);
        self.located_outputs(builder, &located)?;
        self.draw_outputs(builder, &built_in)?;
        let mut has_distances = false;
        for &variable in &built_in {
            builder.span = builder[variable].span;
            let outcome = match distances::distance_kind(builder, variable).filter(|_| self.is(ExecutionModel::Vertex))
            {
                Some(_) if std::mem::replace(&mut has_distances, true) => Ok(()),
                Some(_) => self.distance_outputs(builder, &built_in),
                None => self.built_in_output(builder, variable),
            };
            outcome.map_err(|error| error.or_at(builder.span))?;
        }
        let has_position =
            built_in.iter().any(|&variable| builder.built_in(builder[variable].decorations) == Some(BuiltIn::Position));
        if self.is(ExecutionModel::Vertex) && !variables.is_empty() && !has_position {
            let ty = builder.types.vector(Type::F32, 4);
            self.new_field(builder, "position", ty, Group::Output, "position".into());
        }
        Ok(())
    }
}

/// Puts the statements around the entry point's body. Unless it returns just at its end, it becomes a function.
pub fn surround(module: &mut Module, entry: usize, mut statements: Vec<Statement>, epilogue: Vec<Statement>) {
    let function = module.entry_points[entry].function;
    let body = &mut module.functions[function].body;
    let mut returns = 0;
    if !epilogue.is_empty() {
        body.for_each_region(&mut |region| returns += usize::from(matches!(region.end, Terminator::Return(_))));
    }
    if epilogue.is_empty() || returns == 1 && matches!(body.end, Terminator::Return(_)) {
        if !statements.is_empty() {
            body.statements.splice(0..0, statements);
        }
        body.statements.extend(epilogue);
        return;
    }
    let (name, span) = (module.functions[function].name, module.functions[function].span);
    module.functions[function].name = module.symbol(&format!("{}_body", module.str(module.entry_points[entry].name)));
    let mut builder = Builder::new(module, Span::NONE);
    builder.call(function, &[]);
    statements.extend(builder.statements.into_iter().chain(epilogue));
    let body = Region { statements, end: Terminator::Return(None) };
    module.entry_points[entry].function =
        module.functions.push(Function { body, ..Function::new(name, Type::VOID, span) });
}
