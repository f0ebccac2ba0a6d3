//! `discard_fragment()` neither ends the invocation nor, on every GPU, stops its writes. So `OpKill` also returns,
//! through all callers, and after `OpDemoteToHelperInvocation` each write to a buffer or an image is guarded.

use spivot_ir::spirv::{BuiltIn, Class, ExecutionModel, StorageClass};
use spivot_ir::{
    Builder, ConstructKind, Effects, EntitySet, FunctionId, Module, Op, Result, Rewrite, Span, Substitution,
    Terminator, Type, Value, invalid,
};

use crate::program::functions_of;
use crate::target::{Feature, Target};

pub fn guard(module: &mut Module, target: Target) -> Result<()> {
    let asks_if_helper =
        |global: &Value| module.built_in(module[*global].decorations) == Some(BuiltIn::HelperInvocation);
    let ops = [Op::Kill, Op::TerminateInvocation, Op::DemoteToHelperInvocation, Op::IsHelperInvocationEXT];
    if !module.may_use_any(&ops) && !module.globals.iter().any(asks_if_helper) {
        return Ok(());
    }
    let mut substitution = Substitution::default();
    for entry in 0..module.entry_points.len() {
        let functions = functions_of(module, entry)?;
        let mut guard = Guard::new(module, target, entry, &functions);
        for &function in &functions {
            guard.function = function;
            guard.free_continuing_regions(module);
            module.with_body(function, |module, body| {
                body.for_each_region_mut(&mut |region| {
                    let last = region.statements.last().and_then(|statement| statement.as_inst());
                    if last.is_some_and(|last| is_kill(module[last].op)) {
                        region.end = guard.early_return(module);
                    }
                });
            });
            module.rewrite_function(function, &mut substitution, &mut |builder, inst| guard.visit(builder, inst))?;
        }
    }
    Ok(())
}

fn is_kill(op: Op) -> bool {
    matches!(op, Op::Kill | Op::TerminateInvocation)
}

fn writes_shared_memory(module: &Module, inst: Value) -> bool {
    match module[inst].op {
        Op::Store => matches!(
            module.space(module.args(inst)[0]),
            Some(StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer)
        ),
        op => op == Op::ImageWrite || op.class() == Class::Atomic && op != Op::AtomicLoad,
    }
}

fn is_helper_query(module: &Module, inst: Value) -> bool {
    let is_built_in = |pointer: Value| module.built_in(module[pointer].decorations) == Some(BuiltIn::HelperInvocation);
    module[inst].op == Op::IsHelperInvocationEXT || module[inst].op == Op::Load && is_built_in(module.args(inst)[0])
}

struct Guard {
    target: Target,
    is_fragment: bool,
    entry_function: FunctionId,
    function: FunctionId,
    killers: EntitySet<FunctionId>,
    /// A private flag that a kill sets for the callers of its function.
    is_killed: Option<Value>,
    /// A private flag that a demotion sets, if anything depends on it.
    is_demoted: Option<Value>,
}

impl Guard {
    fn new(module: &mut Module, target: Target, entry: usize, functions: &[FunctionId]) -> Guard {
        let (entry_function, stage) = (module.entry_points[entry].function, module.entry_points[entry].stage);
        let (mut killers, mut demotes, mut can_tell) = (EntitySet::new(), false, false);
        for &function in functions {
            module.functions[function].body.for_each_inst(&mut |inst| {
                let kills = is_kill(module[inst].op)
                    || module.as_call(inst).is_some_and(|(callee, _)| killers.contains(callee));
                if kills && function != entry_function {
                    killers.insert(function);
                }
                demotes |= module[inst].op == Op::DemoteToHelperInvocation;
                can_tell |= writes_shared_memory(module, inst) || is_helper_query(module, inst);
            });
        }
        let mut flag = |name| {
            let unset = module.bool(false);
            module.add_global(name, StorageClass::Private, Type::BOOL, Some(unset))
        };
        let (is_killed, is_demoted) =
            ((!killers.is_empty()).then(|| flag("is_discarded")), (demotes && can_tell).then(|| flag("is_demoted")));
        Guard {
            target,
            is_fragment: stage == ExecutionModel::Fragment,
            entry_function,
            function: entry_function,
            killers,
            is_killed,
            is_demoted,
        }
    }

    fn early_return(&self, module: &mut Module) -> Terminator {
        let result = module.functions[self.function].result;
        Terminator::Return((result != Type::VOID).then(|| module.undef(result)))
    }

    fn kills(&self, module: &Module, inst: Value) -> bool {
        is_kill(module[inst].op) || module.as_call(inst).is_some_and(|(callee, _)| self.killers.contains(callee))
    }

    /// A continuing region cannot return, so one that may kill becomes the end of its loop's body.
    fn free_continuing_regions(&self, module: &mut Module) {
        module.with_body(self.function, |module, body| {
            body.for_each_region_mut(&mut |region| {
                for construct in region.constructs_mut() {
                    let ConstructKind::Loop(cycle) = &mut construct.kind else { continue };
                    let mut kills = false;
                    cycle.continuing.for_each_inst(&mut |inst| kills |= self.kills(module, inst));
                    if kills {
                        cycle.move_continuing_into_body(module);
                    }
                }
            });
        });
    }

    fn visit(&self, builder: &mut Builder, inst: Value) -> Result<Rewrite> {
        let op = builder[inst].op;
        let is_discard = is_kill(op) || op == Op::DemoteToHelperInvocation;
        if (is_discard || is_helper_query(builder, inst)) && !self.is_fragment {
            return Err(invalid!(Span::NONE, "this is only for fragment shaders"));
        }
        if is_discard {
            self.target.require(if is_kill(op) { Feature::ALWAYS } else { Feature::DEMOTE })?;
            builder.native("discard_fragment()", Effects::all(), Type::VOID, &[]);
            let flag = if is_kill(op) {
                self.is_killed.filter(|_| self.function != self.entry_function)
            } else {
                self.is_demoted
            };
            if let Some(flag) = flag {
                let set = builder.bool(true);
                builder.store(flag, set);
            }
            return Ok(Rewrite::Remove);
        }
        if is_helper_query(builder, inst) {
            self.target.require(Feature::HELPER_QUERY)?;
            let is_helper = builder.native("simd_is_helper_thread()", Effects::READS, Type::BOOL, &[]);
            let is_demoted = self.is_demoted.map(|flag| builder.load(flag));
            return Ok(Rewrite::Replace(
                is_demoted.map_or(is_helper, |is_demoted| builder.apply(Op::LogicalOr, &[is_demoted, is_helper])),
            ));
        }
        if let Some(flag) = self.is_killed.filter(|_| self.kills(builder, inst)) {
            builder.push(inst);
            let is_killed = builder.load(flag);
            builder.if_then(is_killed, |builder| Some(self.early_return(builder)));
            return Ok(Rewrite::Remove);
        }
        Ok(self
            .is_demoted
            .filter(|_| writes_shared_memory(builder, inst))
            .map_or(Rewrite::Keep, |flag| unless_set(builder, flag, inst)))
    }
}

fn unless_set(builder: &mut Builder, flag: Value, inst: Value) -> Rewrite {
    let is_set = builder.load(flag);
    let (is_clear, ty, guarded) = (builder.apply(Op::LogicalNot, &[is_set]), builder[inst].ty, builder.duplicate(inst));
    if ty == Type::VOID {
        builder.if_then(is_clear, |builder| {
            builder.push(guarded);
            None
        });
        return Rewrite::Remove;
    }
    let fallback = builder.null(ty);
    Rewrite::Replace(builder.if_else_value(is_clear, |builder| builder.push(guarded), fallback))
}
