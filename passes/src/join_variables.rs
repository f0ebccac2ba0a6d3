//! Turns the parameters of joins into variables: each exit stores, and the join loads.
//!
//! A parameter's node becomes the load, so a variable is live only from an exit to its join. That makes the copies
//! of one exit parallel, and lets joins that directly follow one another share a variable.

use rustc_hash::FxHashSet;
use spivot_ir::spirv::{Decoration, StorageClass};
use spivot_ir::{
    Builder, Construct, ConstructKind, Join, Label, Loop, Module, Op, PackedOption, Place, Region, SecondaryMap, Span,
    Statement, Substitution, Symbol, Terminator, Value,
};

/// Leaves no join with a parameter.
pub fn join_params_to_variables(module: &mut Module) {
    if module.may_use(Op::Phi) {
        let mut demoter =
            Demoter { of_join: module.label_table(), sample_args: module.label_table(), ..Demoter::default() };
        module.for_each_body(|module, _, body| demoter.function(module, body));
    }
}

#[derive(Default)]
pub(crate) struct Demoter {
    of_param: SecondaryMap<Value, PackedOption<Value>>,
    of_join: SecondaryMap<Label, Vec<Value>>,
    /// The arguments of one exit to each join.
    sample_args: SecondaryMap<Label, Vec<Value>>,
    /// A loop's parameters, as they are loaded again for its continuing region.
    reloads: Substitution,
}

impl Demoter {
    pub(crate) fn function(&mut self, module: &mut Module, body: &mut Region) {
        let mut has_params = false;
        body.for_each_region(&mut |region| {
            has_params |= region.constructs().flat_map(Construct::joins).any(|join| !join.params.is_empty());
            if let Terminator::Exit { target, args } = &region.end
                && !args.is_empty()
            {
                self.sample_args[*target].clone_from(args);
            }
        });
        if has_params {
            self.region(&mut Builder::new(module, Span::NONE), body, &[]);
        }
    }

    /// `loads` start the region.
    fn region(&mut self, builder: &mut Builder, region: &mut Region, loads: &[Value]) {
        if loads.is_empty() && region.constructs().next().is_none() {
            let start = builder.statements.len();
            self.store_exit_args(builder, &mut region.end);
            return region.statements.extend(builder.statements.drain(start..));
        }
        let start = builder.statements.len();
        builder.statements.reserve(loads.len() + region.statements.len());
        builder.statements.extend(loads.iter().map(|&load| Statement::Inst(load)));
        if let Some(last) = region.statements.last().and_then(Statement::as_construct) {
            self.share_with_exit(&last.merge, &region.end, |_| true);
        }
        for statement in std::mem::take(&mut region.statements) {
            match statement {
                Statement::Construct(construct) => self.construct(builder, construct),
                Statement::Inst(inst) => _ = builder.push(inst),
            }
        }
        self.store_exit_args(builder, &mut region.end);
        region.statements.extend(builder.statements.drain(start..));
    }

    /// Lets the parameters that `end` hands on use the variables that it would copy them to.
    fn share_with_exit(&mut self, join: &Join, end: &Terminator, mut is_free: impl FnMut(usize) -> bool) {
        let Terminator::Exit { target, args } = end else { return };
        if join.params.is_empty() {
            return;
        }
        let mut unshared: FxHashSet<Value> = join.params.iter().copied().collect();
        for (index, (&arg, &variable)) in args.iter().zip(&self.of_join[*target]).enumerate() {
            if is_free(index) && unshared.remove(&arg) {
                self.of_param[arg] = variable.into();
            }
        }
    }

    fn store_exit_args(&mut self, builder: &mut Builder, end: &mut Terminator) {
        let Terminator::Exit { target, args } = end else { return };
        for (arg, &variable) in std::mem::take(args).into_iter().zip(&self.of_join[*target]) {
            if builder[arg].op != Op::Undef {
                builder.span = builder[arg].span;
                builder.store(variable, arg);
            }
        }
    }

    /// Declares the variables that the join lacks, and turns its parameters into loads, which it returns.
    fn declare(&mut self, builder: &mut Builder, join: &mut Join, initial: &[Value]) -> Vec<Value> {
        let params = std::mem::take(&mut join.params);
        for (index, &param) in params.iter().enumerate() {
            let node = builder[param];
            let variable = self.of_param[param].expand().unwrap_or_else(|| {
                let initial = initial.get(index).filter(|&&value| builder[value].op != Op::Undef);
                let ty = builder.types.pointer(StorageClass::Function, node.ty);
                let args = initial.map_or(&[][..], std::slice::from_ref);
                let variable = builder.module.add(Place::Local, Op::Variable, ty, args, &[], node.span);
                builder[variable].decorations =
                    builder.filter_decorations(node.decorations, |kind| kind == Decoration::RelaxedPrecision);
                builder.push(variable)
            });
            if builder[variable].name == Symbol::EMPTY {
                builder[variable].name = node.name;
            }
            builder[param].name = Symbol::EMPTY;
            builder.redefine(param, Op::Load, &[variable], &[]);
            self.of_join[join.label].push(variable);
        }
        params
    }

    fn construct(&mut self, builder: &mut Builder, mut construct: Box<Construct>) {
        let Construct { kind, merge, .. } = &mut *construct;
        let results = match kind {
            ConstructKind::Loop(cycle) => self.cycle(builder, cycle, merge),
            ConstructKind::Switch { cases, .. } => {
                let results = self.declare(builder, merge, &[]);
                let declare = |case: &mut spivot_ir::Case| {
                    self.declare(builder, &mut case.start, &std::mem::take(&mut case.initial))
                };
                let loads: Vec<Vec<Value>> = cases.iter_mut().map(declare).collect();
                for (case, loads) in cases.iter_mut().zip(&loads) {
                    self.region(builder, &mut case.body, loads);
                }
                results
            }
            _ => {
                let results = self.declare(builder, merge, &[]);
                for region in construct.regions_mut() {
                    self.region(builder, region, &[]);
                }
                results
            }
        };
        builder.statements.push(Statement::Construct(construct));
        builder.statements.extend(results.into_iter().map(Statement::Inst));
    }

    #[inline(never)]
    fn cycle(&mut self, builder: &mut Builder, cycle: &mut Loop, merge: &mut Join) -> Vec<Value> {
        let used_in_continuing = operands_of(builder, &cycle.continuing, !cycle.head.params.is_empty());
        let carried = self.declare(builder, &mut cycle.head, &std::mem::take(&mut cycle.initial));
        self.share_with_exit(&cycle.next, &cycle.continuing.end, |index| !used_in_continuing.contains(&carried[index]));
        let mut continuing_loads = self.declare(builder, &mut cycle.next, &[]);
        let final_break = take_final_break(&mut cycle.continuing, merge.label);
        if final_break.is_none() {
            self.share_results(builder, merge, &carried);
        } else {
            // It stores the results even when it is not taken, which must not change anything else.
            merge.params.iter().for_each(|&result| self.of_param[result] = None.into());
        }
        let results = self.declare(builder, merge, &[]);
        self.region(builder, &mut cycle.body, &carried);

        for &load in carried.iter().filter(|load| used_in_continuing.contains(load)) {
            let again = builder.duplicate(load);
            self.reloads.insert(load, again);
            continuing_loads.push(again);
        }
        self.finish_continuing(builder, &mut cycle.continuing, &continuing_loads, final_break);
        results
    }

    /// Lets a loop's result use the variable of the parameter that is passed to it.
    fn share_results(&mut self, module: &Module, merge: &Join, carried: &[Value]) {
        let mut unshared: FxHashSet<Value> = carried.iter().copied().collect();
        for (&result, arg) in merge.params.iter().zip(&self.sample_args[merge.label]) {
            if self.of_param[result].is_none() && unshared.remove(arg) {
                self.of_param[result] = module.args(*arg)[0].into();
            }
        }
    }

    /// The final break must stay last and bare, so the stores for both ways on come before it.
    fn finish_continuing(
        &mut self,
        builder: &mut Builder,
        continuing: &mut Region,
        loads: &[Value],
        final_break: Option<Box<Construct>>,
    ) {
        // Before the loops in here add their own reloads, which are not for their bodies.
        if !self.reloads.is_empty() {
            self.reloads.apply_to_region(builder, continuing);
        }
        self.region(builder, continuing, loads);
        if let Some(mut branch) = final_break {
            let start = builder.statements.len();
            for arm in branch.regions_mut() {
                self.reloads.apply(arm.end.operands_mut());
                self.store_exit_args(builder, &mut arm.end);
            }
            continuing.statements.extend(builder.statements.drain(start..));
            continuing.statements.push(Statement::Construct(branch));
        }
    }
}

fn take_final_break(continuing: &mut Region, merge: Label) -> Option<Box<Construct>> {
    let breaks = |last: &mut Statement| {
        last.as_construct().is_some_and(|last| last.regions().any(|arm| arm.bare_exit() == Some(merge)))
    };
    match continuing.statements.pop_if(breaks)? {
        Statement::Construct(construct) => Some(construct),
        Statement::Inst(_) => None,
    }
}

fn operands_of(module: &Module, region: &Region, is_needed: bool) -> FxHashSet<Value> {
    let mut operands = FxHashSet::default();
    if is_needed {
        region.for_each_inst(&mut |inst| operands.extend(module.args(inst)));
        region.for_each_control_operand(&mut |operand| _ = operands.insert(operand));
    }
    operands
}
