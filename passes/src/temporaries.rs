//! Undoes the copying that compilers do around calls: `param = x; f(param)` becomes `f(x)`.

use smallvec::SmallVec;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{Builder, Contents, EntitySet, Module, Op, Region, Result, Rewrite, Statement, Substitution, Value};

use crate::VariableUses;

/// Turns a pointer parameter that is only read into a value, where nothing can change its target during the call.
pub fn pass_by_value(module: &mut Module) -> Result<()> {
    if !module.may_use(Op::FunctionParameter) {
        return Ok(());
    }
    let read_only = read_only_params(module);
    if read_only.is_empty() {
        return Ok(());
    }
    // What each such parameter, and each pointer into one, points to.
    let mut pointees = Substitution::default();
    for index in 0..module.function_order.len() {
        let function = module.function_order[index];
        for position in 0..module.functions[function].params.len() {
            let pointer = module.functions[function].params[position];
            if read_only.contains(pointer) {
                let value = module.duplicate(pointer);
                module[value].ty = module.pointee(pointer);
                module.functions[function].params[position] = value;
                pointees.insert(pointer, value);
            }
        }
    }
    module.rewrite(|builder, inst| {
        load_arguments(builder, inst);
        Ok(match builder.args(inst).first().and_then(|&pointer| pointees.get(pointer)) {
            None => Rewrite::Keep,
            Some(value) if builder[inst].op == Op::Load => Rewrite::Replace(value),
            Some(whole) => {
                let indices = builder.copy_args(inst);
                let part = |value, &index| builder.extract(value, builder.constant_u32(index).unwrap_or(0));
                pointees.insert(inst, indices[1..].iter().fold(whole, part));
                Rewrite::Remove
            }
        })
    })
}

fn load_arguments(builder: &mut Builder, inst: Value) {
    let Some((callee, _)) = builder.as_call(inst) else { return };
    for index in 0..builder.functions[callee].params.len() {
        let (arg, param) = (builder.args(inst)[index + 1], builder.functions[callee].params[index]);
        if builder[arg].ty != builder[param].ty {
            builder.args_mut(inst)[index + 1] = builder.load(arg);
        }
    }
}

fn read_only_params(module: &Module) -> EntitySet<Value> {
    let uses = VariableUses::new(module);
    let is_read_only = |&param: &Value| {
        let used = uses[param];
        module.space(param) == Some(StorageClass::Function)
            && used.stores == 0
            && used.is_direct()
            && !used.has_operands
    };
    let params = module.function_order.iter().flat_map(|&function| module.functions[function].params.iter().copied());
    let mut found = EntitySet::new();
    found.extend(params.filter(is_read_only));
    module.for_each_inst(|inst| {
        if module[inst].op.is_access_chain() && found.contains(module.root(inst)) && !has_fixed_path(module, inst) {
            found.remove(module.root(inst));
        }
        let Some((callee, args)) = module.as_call(inst) else { return };
        let mut roots: SmallVec<[Value; 8]> = args.iter().map(|&arg| module.root(arg)).collect();
        roots.sort_unstable();
        for (&arg, &param) in args.iter().zip(&module.functions[callee].params) {
            let root = module.root(arg);
            let is_passed_twice = roots.get(roots.partition_point(|&other| other < root) + 1) == Some(&root);
            if module[root].op != Op::Variable || uses[root].escapes || is_passed_twice {
                found.remove(param);
            }
        }
    });
    found
}

/// Whether every index of the chain is a constant within bounds, as `CompositeExtract` needs.
pub fn has_fixed_path(module: &Module, chain: Value) -> bool {
    let (base, indices) = (module.args(chain)[0], &module.args(chain)[1..]);
    let step = |ty, &index| {
        let index = module.constant_u32(index).filter(|&index| Some(index) < module.types.part_count(ty))?;
        module.types.part(ty, index)
    };
    indices.iter().try_fold(module.pointee(base), step).is_some()
}

/// Replaces a local variable that is stored once and only loaded whole by the stored value, unless the source named it.
/// A variable that holds an image or a sampler always goes if it can.
pub fn forward_temporaries(module: &mut Module) {
    let mut temporaries = Vec::new();
    module.for_each_inst(|inst| {
        if module[inst].op == Op::Variable && may_be_temporary(module, inst) {
            temporaries.push(inst);
        }
    });
    if temporaries.is_empty() {
        return;
    }
    let (uses, mut forwarded) = (VariableUses::new(module), EntitySet::new());
    forwarded.extend(temporaries.into_iter().filter(|&variable| {
        let used = uses[variable];
        (used.stores, used.is_direct(), used.is_indexed, used.has_operands) == (1, true, false, false)
    }));
    if forwarded.is_empty() {
        return;
    }
    let mut forwarder = Forwarder::default();
    module.for_each_body(|module, _, body| {
        forwarder.changed = false;
        forwarder.survey(module, body, &forwarded);
        if forwarder.changed {
            body.for_each_region_mut(&mut |region| {
                region
                    .statements
                    .retain(|statement| statement.as_inst().is_none_or(|inst| !forwarder.is_spent(module, inst)));
            });
            forwarder.loaded.apply_to_region(module, body);
        }
    });
}

fn may_be_temporary(module: &Module, variable: Value) -> bool {
    let name = module.name(variable);
    let is_invented =
        name.is_empty() || name == "param" || name.starts_with("param.var.") || name.starts_with("temp.var.");
    module.args(variable).is_empty()
        && (is_invented || module.types.contains(module.pointee(variable), Contents::HANDLE))
}

#[derive(Default)]
struct Forwarder {
    stored: Substitution,
    /// The variables whose store is in an enclosing region, so that its value can be used here.
    in_scope: EntitySet<Value>,
    /// The variables that some load still needs.
    kept: EntitySet<Value>,
    loaded: Substitution,
    changed: bool,
}

impl Forwarder {
    fn survey(&mut self, module: &Module, region: &Region, temporaries: &EntitySet<Value>) {
        let mut stored_here = Vec::new();
        for statement in &region.statements {
            match statement {
                Statement::Construct(construct) => {
                    construct.regions().for_each(|inner| self.survey(module, inner, temporaries))
                }
                Statement::Inst(inst) => match (module[*inst].op, module.args(*inst)) {
                    (Op::Store, &[variable, value]) if temporaries.contains(variable) => {
                        self.stored.insert(variable, self.loaded.get(value).unwrap_or(value));
                        self.in_scope.insert(variable);
                        stored_here.push(variable);
                        self.changed = true;
                    }
                    (Op::Load, &[variable]) => {
                        match self.stored.get(variable).filter(|_| self.in_scope.contains(variable)) {
                            Some(value) => self.loaded.insert(*inst, value),
                            None => _ = self.kept.insert(variable),
                        }
                    }
                    _ => {}
                },
            }
        }
        for variable in stored_here {
            self.in_scope.remove(variable);
        }
    }

    fn is_spent(&self, module: &Module, inst: Value) -> bool {
        let is_gone = |variable| self.stored.get(variable).is_some() && !self.kept.contains(variable);
        match module[inst].op {
            Op::Variable => is_gone(inst),
            Op::Store => is_gone(module.args(inst)[0]),
            _ => self.loaded.get(inst).is_some(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing;

    #[track_caller]
    fn check(before: &str, after: &str) {
        let passes = |module: &mut Module| {
            pass_by_value(module).unwrap();
            forward_temporaries(module);
        };
        testing::check(passes, before, after);
    }

    #[test]
    fn a_copy_for_a_parameter_that_is_only_read_goes() {
        check(
            "fn @g(%p: ptr<Function, u32>) -> u32 { %0: u32 = Load %p; return %0 }
            fn @f(%n: u32) {
              %param: ptr<Function, u32> = Variable
              Store %param, %n
              %0: u32 = FunctionCall @g, %param
              return
            }",
            "fn @g(%p: u32) -> u32 { return %p }
            fn @f(%n: u32) { %0: u32 = FunctionCall @g, %n; return }",
        );
    }

    #[test]
    fn a_parameter_that_another_one_may_change_stays_a_pointer() {
        let module = "fn @g(%read: ptr<Function, u32>, %written: ptr<Function, u32>) -> u32 {
              Store %written, 1u32
              %0: u32 = Load %read
              return %0
            }
            fn @f() { %v: ptr<Function, u32> = Variable; %0: u32 = FunctionCall @g, %v, %v; return }";
        check(module, module);
    }

    #[test]
    fn a_variable_that_the_source_named_stays() {
        let module = "fn @f(%n: u32) -> u32 {
              %total: ptr<Function, u32> = Variable
              Store %total, %n
              %0: u32 = Load %total
              return %0
            }";
        check(module, module);
    }

    #[test]
    fn a_store_that_may_be_skipped_is_not_forwarded() {
        let module = "fn @f(%a: bool, %n: u32) -> u32 {
              %0: ptr<Function, u32> = Variable
              if %a ^0 { Store %0, %n; exit ^0 }
              %1: u32 = Load %0
              return %1
            }";
        check(module, module);
    }
}
