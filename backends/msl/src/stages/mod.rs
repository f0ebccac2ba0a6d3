//! Tessellation, mesh and task shaders. `docs/metal-stages.md` has what a host sees of this.
//!
//! Control, mesh and task shaders become compute shaders, with the outputs that their invocations share in workgroup
//! memory. An epilogue waits for all invocations and then hands the outputs on. An evaluation shader becomes a
//! vertex shader. The stages of tessellation pass their varyings in buffers.

mod blocks;
mod buffers;
mod control;
mod factors;
mod mesh;
mod slots;
mod task;
mod tessellation;

use rustc_hash::{FxHashMap, FxHashSet};
use spivot_ir::spirv::{
    BuiltIn, Decoration, ExecutionMode, ExecutionModel as Model, MemorySemantics, Scope, StorageClass,
};
use spivot_ir::{
    Builder, Decorations, EntityRef, EntryPoint, Module, Op, Result, Rewrite, Statement, Substitution, Type, Value,
    unsupported,
};
use spivot_passes::{VariableUses, fold, global_uses, split_accesses};

pub use blocks::split_blocks;
pub use mesh::Mesh;
pub use tessellation::{NO_DOMAIN, TessellationReport};

use crate::interface::{built_in_variable, surround};
use crate::lower::convert;
use crate::program::{Program, functions_of};

/// Whether this module deals with the stage.
fn is_lowered(stage: Model, captures_vertices: bool) -> bool {
    match stage {
        Model::Vertex => captures_vertices,
        _ => !matches!(stage, Model::Fragment | Model::GLCompute),
    }
}

/// Blocks of built-ins must have been split, and copies of memory made loads and stores.
pub fn lower(module: &mut Module, program: &mut Program) -> Result<()> {
    let captures_vertices = program.choices.captures_vertices;
    if !module.entry_points.iter().any(|entry| is_lowered(entry.stage, captures_vertices)) {
        return Ok(());
    }
    let (globals, uses) = (global_uses(module), VariableUses::new(module));
    let is_tessellation =
        |entry: &&EntryPoint| matches!(entry.stage, Model::TessellationControl | Model::TessellationEvaluation);
    let in_buffers: FxHashSet<Value> =
        (module.entry_points.iter().filter(is_tessellation).flat_map(|entry| &globals[entry.function]).copied())
            .filter(|&global| module.space(global) == Some(StorageClass::Input))
            .collect();
    split_accesses(module, |module, pointer| {
        module.types.width(module.pointee(pointer)) == 1 && in_buffers.contains(&module.root(pointer))
    })?;
    let (mut moves, mut substitution) = (FxHashMap::default(), Substitution::default());
    for index in 0..module.entry_points.len() {
        let entry = module.entry_points[index].clone();
        if !is_lowered(entry.stage, captures_vertices) {
            continue;
        }
        let (used, span) = (&globals[entry.function][..], entry.span);
        let mut stage =
            Stage { program, index, entry, used, uses: &uses, moves: &mut moves, substitution: &mut substitution };
        match stage.entry.stage {
            Model::Vertex => tessellation::lower_vertex(module, &mut stage),
            Model::TessellationControl => control::lower(module, &mut stage),
            Model::TessellationEvaluation => tessellation::lower_evaluation(module, &mut stage),
            Model::TaskEXT | Model::TaskNV => task::lower(module, &mut stage),
            _ => mesh::lower(module, &mut stage),
        }
        .map_err(|error| error.or_at(span))?;
    }
    move_variables(module, &moves);
    module.order_functions()
}

/// Puts each variable, and the pointers into it, in its new address space.
fn move_variables(module: &mut Module, moves: &FxHashMap<Value, StorageClass>) {
    for value in (0..module.value_count()).map(Value::new) {
        if let Some(&space) = module.pointer_type(value).and_then(|_| moves.get(&module.root(value))) {
            module[value].ty = module.types.pointer(space, module.pointee(value));
            module[value].decorations = Decorations::NONE;
        }
    }
    module.entry_points.iter_mut().for_each(|entry| entry.interface.retain(|variable| !moves.contains_key(variable)));
}

/// The work on one entry point.
struct Stage<'a> {
    program: &'a mut Program,
    index: usize,
    /// As it was read.
    entry: EntryPoint,
    /// The module-scope variables that its code names.
    used: &'a [Value],
    uses: &'a VariableUses,
    /// The address spaces that variables get once all entry points are done.
    moves: &'a mut FxHashMap<Value, StorageClass>,
    substitution: &'a mut Substitution,
}

impl Stage<'_> {
    /// Those that it uses, or gives a value by an initialiser.
    fn variables(&self, module: &Module, space: StorageClass) -> Vec<Value> {
        let initialised = self.entry.interface.iter().filter(|&&variable| !module.args(variable).is_empty());
        let mut all: Vec<Value> =
            self.used.iter().chain(initialised).copied().filter(|&it| module.space(it) == Some(space)).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    fn require_direct(&self, module: &Module, variable: Value) -> Result<()> {
        if self.uses[variable].is_direct() {
            return Ok(());
        }
        Err(unsupported!(
            module[variable].span,
            "for Metal, an input or output of the stage {} can only be loaded and stored",
            self.entry.stage
        ))
    }

    fn move_to(&mut self, module: &mut Module, variable: Value, space: StorageClass) -> Result<()> {
        self.require_direct(module, variable)?;
        if let Some(built_in) = built_in_of(module, variable).filter(|_| module.name(variable).is_empty()) {
            module[variable].name = module.symbol(&format!("gl_{built_in}"));
        }
        self.moves.insert(variable, space);
        Ok(())
    }

    /// The operand of an execution mode.
    fn mode(&self, kind: ExecutionMode) -> Option<u32> {
        self.entry.modes.iter().find(|mode| mode.kind == kind)?.literals.first().copied()
    }

    fn rewrite(
        &mut self,
        module: &mut Module,
        mut visit: impl FnMut(&mut Builder, Value) -> Result<Rewrite>,
    ) -> Result<()> {
        functions_of(module, self.index)?
            .into_iter()
            .try_for_each(|function| module.rewrite_function(function, self.substitution, &mut visit))
    }

    /// Makes it a compute shader, whose barriers also order the outputs that are now in workgroup memory.
    fn become_kernel(&mut self, module: &mut Module) -> Result<()> {
        module.entry_points[self.index].stage = Model::GLCompute;
        self.rewrite(module, |builder, inst| {
            let (op, last) = (builder[inst].op, builder.args(inst).len().saturating_sub(1));
            if matches!(op, Op::ControlBarrier | Op::MemoryBarrier)
                && let Some(semantics) = builder.constant_u32(builder.args(inst)[last]).map(MemorySemantics)
                && (op == Op::ControlBarrier || semantics.intersects(MemorySemantics::OutputMemory))
            {
                builder.args_mut(inst)[last] = builder.u32((semantics | MemorySemantics::WorkgroupMemory).0);
            }
            Ok(Rewrite::Keep)
        })
    }

    /// What the builder holds goes after the body.
    fn finish(&self, prologue: Vec<Statement>, builder: Builder) {
        surround(builder.module, self.index, prologue, builder.statements);
    }
}

fn built_in_of(module: &Module, variable: Value) -> Option<BuiltIn> {
    module.built_in(module[variable].decorations)
}

/// On the variable, or on the members of its block.
fn is_decorated(module: &Module, variable: Value, decoration: Decoration) -> bool {
    let members = module.types.members(module.types.innermost_element(module.pointee(variable)));
    module.has(module[variable].decorations, decoration)
        || members.first().is_some_and(|member| module.has(member.decorations, decoration))
}

fn read_built_in(builder: &mut Builder, built_in: BuiltIn, width: u32) -> Value {
    let ty = builder.types.vector(Type::U32, width);
    let variable = built_in_variable(builder, built_in, ty);
    builder.load(variable)
}

fn load_part(builder: &mut Builder, variable: Value, index: u32) -> Value {
    let place = builder.access_part(variable, index);
    builder.load(place)
}

fn load_element(builder: &mut Builder, array: Value, index: Value) -> Value {
    let place = builder.access(array, &[index]);
    builder.load(place)
}

fn store_element(builder: &mut Builder, array: Value, index: Value, value: Value) {
    let place = builder.access(array, &[index]);
    let value = convert(builder, builder.pointee(place), value);
    builder.store(place, value);
}

/// An operation on unsigned numbers, folded if it can be.
fn compute(builder: &mut Builder, op: Op, left: Value, right: Value) -> Value {
    match (op, builder.constant_u32(left), builder.constant_u32(right)) {
        (Op::IAdd, _, Some(0)) | (Op::IMul | Op::UDiv, _, Some(1)) | (Op::IMul, Some(0), _) => left,
        (Op::IAdd, Some(0), _) | (Op::IMul, Some(1), _) => right,
        (_, None, _) | (_, _, None) if builder[left].ty.is_word() => builder.apply(op, &[left, right]),
        _ => {
            let ty = builder[left].ty;
            fold(builder, op, ty, &[left, right], &[]).unwrap_or_else(|| builder.apply(op, &[left, right]))
        }
    }
}

/// The same with a number, which stands for each component if `left` is a vector.
fn compute_with(builder: &mut Builder, op: Op, left: Value, right: u32) -> Value {
    let right = builder.module.constant(builder.module[left].ty, right.into());
    compute(builder, op, left, right)
}

fn multiply_add(builder: &mut Builder, left: Value, right: Value, addend: Value) -> Value {
    let product = compute(builder, Op::IMul, left, right);
    compute(builder, Op::IAdd, product, addend)
}

fn is_equal(builder: &mut Builder, value: Value, number: u32) -> Value {
    let number = builder.u32(number);
    builder.test(Op::IEqual, &[value, number])
}

fn when(builder: &mut Builder, condition: Value, build: impl FnOnce(&mut Builder)) {
    builder.if_then(condition, |builder| {
        build(builder);
        None
    });
}

pub fn in_first_invocation(builder: &mut Builder, build: impl FnOnce(&mut Builder)) {
    let index = read_built_in(builder, BuiltIn::LocalInvocationIndex, 1);
    let is_first = is_equal(builder, index, 0);
    when(builder, is_first, build);
}

/// Shares the items below `count` out among the `size` invocations of a workgroup.
fn share_out(builder: &mut Builder, count: Value, size: Value, build: impl FnOnce(&mut Builder, Value)) {
    let spare = compute_with(builder, Op::ISub, size, 1);
    let padded = compute(builder, Op::IAdd, count, spare);
    let rounds = compute(builder, Op::UDiv, padded, size);
    builder.for_each_index(rounds, |builder, round| {
        let index = read_built_in(builder, BuiltIn::LocalInvocationIndex, 1);
        let item = multiply_add(builder, round, size, index);
        builder[item].name = builder.symbol("item");
        let exists = builder.test(Op::ULessThan, &[item, count]);
        when(builder, exists, |builder| build(builder, item));
    });
}

pub fn workgroup_barrier(builder: &mut Builder) {
    let semantics = MemorySemantics::AcquireRelease | MemorySemantics::WorkgroupMemory;
    let operands = [Scope::Workgroup.0, Scope::Workgroup.0, semantics.0].map(|operand| builder.u32(operand));
    builder.emit(Op::ControlBarrier, Type::VOID, &operands);
}
