//! `precise`: every operation that contributes to such a variable is marked `NoContraction`.
//!
//! It follows values backwards through variables, calls and phis. It goes by whole variables and ignores the order of
//! statements, which may mark more than it must and never less.

use rustc_hash::{FxHashMap, FxHashSet};
use spivot_ir::spirv::Decoration;
use spivot_ir::{FunctionId, Label, Module, Op, Region, Terminator, Value};

#[derive(Default)]
pub struct Precise {
    pub variables: FxHashSet<Value>,
    /// Those whose result is `precise`.
    pub functions: Vec<FunctionId>,
}

#[rustfmt::skip]
const CONTRACTIBLE: [Op; 14] = [
    Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FMod, Op::FNegate, Op::VectorTimesScalar, Op::MatrixTimesScalar,
    Op::VectorTimesMatrix, Op::MatrixTimesVector, Op::MatrixTimesMatrix, Op::OuterProduct, Op::Dot, Op::GlslFma,
];

/// For each value, those that flow into it other than as its operands.
type Sources = FxHashMap<Value, Vec<Value>>;

pub fn mark_precise(module: &mut Module, precise: &Precise) {
    if precise.variables.is_empty() && precise.functions.is_empty() {
        return;
    }
    let mut sources = Sources::default();
    for function in module.function_order.clone() {
        let result = module.function_ref(function);
        add_sources(module, &module.functions[function].body, result, &mut sources);
    }
    let mut pending: Vec<Value> = precise.variables.iter().copied().collect();
    pending.extend(precise.functions.iter().map(|&function| module.function_ref(function)));
    let (mut seen, mut marked): (FxHashSet<Value>, _) = (pending.iter().copied().collect(), Vec::new());
    while let Some(value) = pending.pop() {
        marked.extend(CONTRACTIBLE.contains(&module[value].op).then_some(value));
        let inflows = module.args(value).iter().chain(sources.get(&value).into_iter().flatten());
        pending.extend(inflows.copied().filter(|&source| seen.insert(source)));
    }
    // In a fixed order, for the same output every time.
    marked.sort_unstable();
    marked.into_iter().for_each(|value| module.decorate(value, Decoration::NoContraction, &[]));
}

/// `result` stands for what the function returns.
fn add_sources(module: &Module, body: &Region, result: Value, sources: &mut Sources) {
    let mut add = |target, source| sources.entry(target).or_default().push(source);
    body.for_each_inst(&mut |inst| {
        if let (Op::Store, &[pointer, value, ..]) = (module[inst].op, module.args(inst)) {
            add(module.root(pointer), value);
        }
        let Some((callee, args)) = module.as_call(inst) else { return };
        for (&param, &arg) in module.functions[callee].params.iter().zip(args) {
            add(param, arg);
            if module.pointer_type(arg).is_some() {
                add(module.root(arg), param);
            }
        }
    });
    let mut joins: FxHashMap<Label, &[Value]> = FxHashMap::default();
    body.for_each_region(&mut |region| {
        joins.extend(region.constructs().map(|construct| (construct.merge.label, &construct.merge.params[..])));
        match &region.end {
            Terminator::Exit { target, args } => joins
                .get(target)
                .into_iter()
                .flat_map(|params| params.iter().zip(args))
                .for_each(|(&param, &arg)| add(param, arg)),
            &Terminator::Return(Some(value)) => add(result, value),
            _ => {}
        }
    });
}
