//! WGSL's `discard` lets the invocation run on as a helper. SPIR-V's may end it, and a loop may count on that.

use rustc_hash::FxHashSet;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{Builder, ConstructKind, EntitySet, Function, FunctionId, Module, Op, Region, Span, Statement};
use spivot_ir::{Terminator, Type, Value};

/// Each kind of discard becomes a call, since naga drops what follows one. After those that end the invocation, every
/// function returns. Joins must have no parameters.
pub fn return_after_discard(module: &mut Module) {
    if !module.may_use_any(&[Op::Kill, Op::TerminateInvocation, Op::DemoteToHelperInvocation]) {
        return;
    }
    let mut helper = Function::new(module.symbol("discard_fragment"), Type::VOID, Span::NONE);
    helper.body = Builder::new(module, Span::NONE).region(|builder| {
        builder.emit(Op::Kill, Type::VOID, &[]);
        Terminator::Unreachable
    });
    let mut discards = Discards { helper: module.functions.push(helper), flag: None, ending: EntitySet::new() };
    let entries: FxHashSet<FunctionId> = module.entry_points.iter().map(|entry| entry.function).collect();
    module.for_each_body(|module, function, body| {
        let result = module.functions[function].result;
        let leave = Terminator::Return((result != Type::VOID).then(|| module.null(result)));
        discards.visit(module, body, &Context { function, is_entry: entries.contains(&function), leave });
    });
    module.function_order.insert(0, discards.helper);
}

struct Discards {
    helper: FunctionId,
    /// Tells the callers that the invocation has ended.
    flag: Option<Value>,
    /// The functions that may set it.
    ending: EntitySet<FunctionId>,
}

struct Context {
    function: FunctionId,
    is_entry: bool,
    leave: Terminator,
}

impl Discards {
    fn visit(&mut self, module: &mut Module, region: &mut Region, context: &Context) {
        let mut builder = Builder::new(module, Span::NONE);
        for mut statement in std::mem::take(&mut region.statements) {
            match &mut statement {
                Statement::Inst(inst) => {
                    builder.span = builder[*inst].span;
                    if self.instruction(&mut builder, *inst, context) {
                        region.end = context.leave.clone();
                    }
                    continue;
                }
                Statement::Construct(construct) => {
                    // A continuing region cannot return.
                    if let ConstructKind::Loop(cycle) = &mut construct.kind {
                        let mut may_end = false;
                        cycle.continuing.for_each_inst(&mut |inst| may_end |= self.may_end(&builder, inst));
                        if may_end {
                            cycle.move_continuing_into_body(&mut builder);
                        }
                    }
                    construct.regions_mut().for_each(|inner| self.visit(&mut builder, inner, context));
                }
            }
            builder.statements.push(statement);
        }
        region.statements = builder.statements;
    }

    fn may_end(&self, module: &Module, inst: Value) -> bool {
        matches!(module[inst].op, Op::Kill | Op::TerminateInvocation)
            || module.as_call(inst).is_some_and(|(callee, _)| self.ending.contains(callee))
    }

    /// Emits it, and tells whether the function must now return.
    fn instruction(&mut self, builder: &mut Builder, inst: Value, context: &Context) -> bool {
        match builder[inst].op {
            Op::DemoteToHelperInvocation => _ = builder.call(self.helper, &[]),
            Op::Kill | Op::TerminateInvocation => {
                builder.call(self.helper, &[]);
                if !context.is_entry {
                    let (unset, set) = (builder.bool(false), builder.bool(true));
                    let declare = || builder.add_global("is_discarded", StorageClass::Private, Type::BOOL, Some(unset));
                    let flag = *self.flag.get_or_insert_with(declare);
                    builder.store(flag, set);
                    self.ending.insert(context.function);
                }
                return true;
            }
            _ => {
                builder.push(inst);
                if let Some(flag) = self.flag.filter(|_| self.may_end(builder, inst)) {
                    self.ending.insert(context.function);
                    let has_ended = builder.load(flag);
                    builder.if_then(has_ended, |_| Some(context.leave.clone()));
                }
            }
        }
        false
    }
}
