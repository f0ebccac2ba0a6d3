//! For targets whose functions cannot take a pointer to a module-scope variable, or a resource.
//!
//! A function gets one copy for each way that it is called. The copy names the variables itself, and takes only the
//! indices that are computed.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spivot_ir::spirv::StorageClass;
use spivot_ir::{
    Builder, Contents, Decorations, EntitySet, FunctionId, Module, Op, Place, Result, Rewrite, Span, Substitution,
    Type, TypeData, Value, unsupported,
};

use crate::{GrowthLimit, clone_function};

/// Images are combined with samplers and taken apart again no more often than this on the way to one call.
const MAX_HANDLE_DEPTH: u32 = 16;

/// Whether a value of this type is a resource, which no variable can hold.
pub fn is_resource(module: &Module, ty: Type) -> bool {
    match module.types[module.types.innermost_element(ty)] {
        TypeData::Other { declaration, .. } => {
            matches!(module[declaration].op, Op::TypeAccelerationStructureKHR | Op::TypeTensorARM)
        }
        _ => module.types.contains(ty, Contents::HANDLE),
    }
}

/// Afterwards the logical pointers among a call's arguments point into different local variables, so that copying
/// them in and out is the same as passing them. Logical pointers must be variables, parameters or access chains.
pub fn bind_parameters(module: &mut Module) -> Result<()> {
    bind_all_but(module, &[StorageClass::Function, StorageClass::PhysicalStorageBuffer])
}

/// `bind_parameters`, for a target that can pass any pointer into a storage buffer or workgroup memory.
pub fn bind_parameters_but_variable_pointers(module: &mut Module) -> Result<()> {
    use StorageClass as Space;
    bind_all_but(module, &[Space::Function, Space::PhysicalStorageBuffer, Space::StorageBuffer, Space::Workgroup])
}

fn bind_all_but(module: &mut Module, passed_spaces: &'static [StorageClass]) -> Result<()> {
    if !module.may_use(Op::FunctionParameter) {
        return Ok(());
    }
    move_aliased_variables(module)?;
    let mut binder = Binder {
        passed_spaces,
        limit: GrowthLimit::new(module),
        copies: FxHashMap::default(),
        cloned: Substitution::default(),
        bound: Substitution::default(),
        pending: module.entry_points.iter().map(|entry| entry.function).collect(),
    };
    let (mut done, mut substitution) = (EntitySet::new(), Substitution::default());
    while let Some(function) = binder.pending.pop() {
        if done.insert(function) {
            module.rewrite_function(function, &mut substitution, &mut |builder, inst| binder.visit(builder, inst))?;
        }
    }
    module.order_functions()
}

/// A local variable that one call can reach through two parameters becomes a private one. Nothing is recursive.
fn move_aliased_variables(module: &mut Module) -> Result<()> {
    let mut aliased = EntitySet::new();
    module.for_each_inst(|inst| {
        let Some((callee, args)) = module.as_call(inst) else { return };
        let is_local = |&arg: &Value| module.space(arg) == Some(StorageClass::Function);
        let mut roots: SmallVec<[Value; 8]> =
            args.iter().filter(|arg| is_local(arg)).map(|&arg| module.root(arg)).collect();
        roots.sort_unstable();
        aliased.extend(roots.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]));
        for (&arg, &param) in args.iter().zip(&module.functions[callee].params) {
            if aliased.contains(param) {
                aliased.insert(module.root(arg));
            }
        }
    });
    if aliased.is_empty() {
        return Ok(());
    }
    module.rewrite(|builder, inst| {
        if builder[inst].op != Op::Variable || !aliased.contains(inst) {
            return Ok(Rewrite::Keep);
        }
        let (name, pointee) = (builder.name(inst).to_owned(), builder.pointee(inst));
        let global = builder.add_global(&name, StorageClass::Private, pointee, None);
        if let Some(&initial) = builder.args(inst).first() {
            builder.store(global, initial);
        }
        Ok(Rewrite::Replace(global))
    })
}

/// How the arguments of a call are made, in postfix order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    /// The next argument of the copy.
    Passed(Type),
    Fixed(Value),
    Apply {
        op: Op,
        ty: Type,
        decorations: Decorations,
        arity: usize,
    },
    /// What has been made is the next of the original parameters.
    Bind,
    Keep,
}

#[derive(Default)]
struct Recipe {
    steps: Vec<Step>,
    passed: Vec<Value>,
}

impl Recipe {
    fn add(&mut self, module: &Module, value: Value, depth: u32) -> Result<()> {
        let node = module[value];
        let apply = |op, arity| Step::Apply { op, ty: node.ty, decorations: node.decorations, arity };
        match node.op {
            _ if node.place != Place::Local => self.steps.push(Step::Fixed(value)),
            Op::AccessChain | Op::InBoundsAccessChain => {
                let (root, indices) = module.path(value);
                [root].iter().chain(&indices).try_for_each(|&part| self.add(module, part, depth))?;
                // The chain that starts at the variable says whether the resource is uniform.
                let decorations = module[first_chain(module, value)].decorations;
                self.steps.push(Step::Apply {
                    op: Op::AccessChain,
                    ty: node.ty,
                    decorations,
                    arity: 1 + indices.len(),
                });
            }
            _ if !is_resource(module, node.ty) && !module.types.contains(node.ty, Contents::LOGICAL_POINTER) => {
                self.steps.push(Step::Passed(node.ty));
                self.passed.push(value);
            }
            Op::Load | Op::Image | Op::SampledImage | Op::ConvertUToAccelerationStructureKHR
                if depth < MAX_HANDLE_DEPTH =>
            {
                let args = &module.args(value)[..if node.op == Op::SampledImage { 2 } else { 1 }];
                args.iter().try_for_each(|&arg| self.add(module, arg, depth + 1))?;
                self.steps.push(apply(node.op, args.len()));
            }
            _ => return Err(unsupported!(Span::NONE, "the target cannot pass a resource that is chosen at run time")),
        }
        Ok(())
    }
}

/// The access chain on the way to `chain` whose base is not one.
pub fn first_chain(module: &Module, mut chain: Value) -> Value {
    while module[chain].op.is_access_chain() && module[module.args(chain)[0]].op.is_access_chain() {
        chain = module.args(chain)[0];
    }
    chain
}

struct Binder {
    passed_spaces: &'static [StorageClass],
    limit: GrowthLimit,
    copies: FxHashMap<(FunctionId, Vec<Step>), FunctionId>,
    cloned: Substitution,
    bound: Substitution,
    pending: Vec<FunctionId>,
}

impl Binder {
    fn visit(&mut self, builder: &mut Builder, inst: Value) -> Result<Rewrite> {
        if builder[inst].op.is_access_chain()
            && builder.space(inst) == Some(StorageClass::Function)
            && builder.space(builder.args(inst)[0]) == Some(StorageClass::Private)
        {
            let pointee = builder.pointee(inst);
            builder[inst].ty = builder.types.pointer(StorageClass::Private, pointee);
        }
        let Some((callee, args)) = builder.as_call(inst) else { return Ok(Rewrite::Keep) };
        let is_bound = |&arg: &Value| {
            builder.space(arg).is_some_and(|space| !self.passed_spaces.contains(&space))
                || is_resource(builder, builder[arg].ty)
        };
        if !args.iter().any(is_bound) {
            self.pending.push(callee);
            return Ok(Rewrite::Keep);
        }
        let mut recipe = Recipe::default();
        for arg in args {
            if is_bound(arg) {
                recipe.add(builder, *arg, 0)?;
                recipe.steps.push(Step::Bind);
            } else {
                recipe.steps.push(Step::Keep);
                recipe.passed.push(*arg);
            }
        }
        let key = (callee, recipe.steps);
        let copy = match self.copies.get(&key) {
            Some(&copy) => copy,
            None => {
                self.limit.check(builder, callee)?;
                let copy = self.copy(builder, callee, &key.1);
                self.copies.insert(key, copy);
                copy
            }
        };
        recipe.passed.insert(0, builder.function_ref(copy));
        builder.set_args(inst, &recipe.passed);
        Ok(Rewrite::Keep)
    }

    fn copy(&mut self, module: &mut Module, function: FunctionId, steps: &[Step]) -> FunctionId {
        let copy = clone_function(module, function, &mut self.cloned);
        let mut old_params = std::mem::take(&mut module.functions[copy].params).into_iter();
        let (mut params, mut stack) = (Vec::new(), Vec::new());
        module.prepend(copy, |builder| {
            for &step in steps {
                match step {
                    Step::Passed(ty) => {
                        let param = builder.module.add(Place::Local, Op::FunctionParameter, ty, &[], &[], builder.span);
                        builder[param].name = builder.symbol("index");
                        params.push(param);
                        stack.push(param);
                    }
                    Step::Fixed(value) => stack.push(value),
                    Step::Apply { op, ty, decorations, arity } => {
                        let args = stack.split_off(stack.len() - arity);
                        let made = builder.emit(op, ty, &args);
                        builder[made].decorations = decorations;
                        stack.push(made);
                    }
                    Step::Bind => old_params
                        .next()
                        .zip(stack.pop())
                        .into_iter()
                        .for_each(|(old, made)| self.bound.insert(old, made)),
                    Step::Keep => params.extend(old_params.next()),
                }
            }
        });
        module.functions[copy].params = params;
        module.with_body(copy, |module, body| self.bound.apply_to_region(module, body));
        self.pending.push(copy);
        copy
    }
}

#[cfg(test)]
mod tests {
    use spivot_ir::text;

    use super::*;

    #[track_caller]
    fn check(source: &str, functions: usize, expected: &[&str]) {
        let mut module = text::parse(&format!("entry GLCompute @main size(1u32, 1u32, 1u32)\n{source}")).unwrap();
        bind_parameters(&mut module).unwrap();
        spivot_ir::validate(&module).unwrap();
        let text = text::print(&module);
        assert!(module.function_order.len() == functions && expected.iter().all(|part| text.contains(part)), "{text}");
    }

    #[test]
    fn calls_that_differ_only_in_a_computed_index_share_a_copy() {
        let source = "global %all: ptr<Private, array<u32, 4>> = Variable
            global %one: ptr<Private, u32> = Variable
            fn @clear(%p: ptr<Private, u32>) { Store %p, 0u32; return }
            fn @main() {
                %i: u32 = Load %one
                %j: u32 = IAdd %i, 1u32
                %0: ptr<Private, u32> = AccessChain %all, %i
                %1: ptr<Private, u32> = AccessChain %all, %j
                FunctionCall @clear, %0; FunctionCall @clear, %1; FunctionCall @clear, %one
                return
            }";
        check(source, 3, &["(%index: u32)", "AccessChain %all, %index", "Store %one, 0u32"]);
    }

    #[test]
    fn a_variable_that_is_passed_twice_becomes_private() {
        let source =
            "fn @set(%a: ptr<Function, u32>, %b: ptr<Function, u32>) { Store %a, 1u32; Store %b, 2u32; return }
            fn @main() { %x: ptr<Function, u32> = Variable 7u32; FunctionCall @set, %x, %x; return }";
        check(source, 2, &["global %x: ptr<Private, u32>", "Store %x, 7u32", "Store %x, 1u32", "Store %x, 2u32"]);
    }
}
