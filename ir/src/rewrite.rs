//! The walk that most passes are made of: visit each instruction, and keep, replace or remove it.

use smallvec::SmallVec;

use crate::{
    Builder, Decorations, EntityRef, FunctionId, Module, Op, PackedOption, Place, Region, Result, Span, Statement,
    Symbol, Value, unsupported,
};

/// What becomes of a visited instruction. Whatever the visitor emitted goes before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rewrite {
    Keep,
    /// Its uses get this value instead. If that is new, it inherits the name and decorations that it lacks.
    Replace(Value),
    /// Nothing may use it, or the visitor has pushed it itself.
    Remove,
}

/// Values that stand for others.
#[derive(Clone, Debug, Default)]
pub struct Substitution(Vec<PackedOption<Value>>);

impl Substitution {
    pub fn insert(&mut self, old: Value, new: Value) {
        if self.0.len() <= old.index() {
            self.0.resize((old.index() + 1).next_power_of_two().max(256), PackedOption::default());
        }
        self.0[old.index()] = new.into();
    }

    #[inline]
    pub fn get(&self, old: Value) -> Option<Value> {
        self.0.get(old.index())?.expand()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn apply<'a>(&self, values: impl IntoIterator<Item = &'a mut Value>) {
        for value in values {
            *value = self.get(*value).unwrap_or(*value);
        }
    }

    /// See `Module::for_each_arg_loosely`.
    #[inline]
    pub fn apply_to_args(&self, module: &mut Module, inst: Value) {
        let args = module.args_mut(inst);
        if let (Some(&first), Some(&last)) = (args.first(), args.last()) {
            let end = args.len() - 1;
            if end > 1 {
                self.apply(&mut args[1..end]);
            }
            (args[0], args[end]) = (self.get(first).unwrap_or(first), self.get(last).unwrap_or(last));
        }
    }

    pub fn apply_to_region(&self, module: &mut Module, body: &mut Region) {
        body.for_each_region_mut(&mut |region| {
            for statement in &mut region.statements {
                match statement {
                    Statement::Inst(inst) => self.apply_to_args(module, *inst),
                    Statement::Construct(construct) => self.apply(construct.operands_mut()),
                }
            }
            self.apply(region.end.operands_mut());
        });
    }

    pub fn apply_to_functions(&self, module: &mut Module) {
        if !self.is_empty() {
            module.for_each_body(|module, _, body| self.apply_to_region(module, body));
        }
    }
}

impl Module {
    /// Visits every instruction of every function in order, callees first. When one is visited, its operands have
    /// been replaced already. What the visitor emits is not visited.
    pub fn rewrite(&mut self, visit: impl FnMut(&mut Builder, Value) -> Result<Rewrite>) -> Result<()> {
        self.rewrite_where(|_, _| true, visit)
    }

    /// `rewrite`, but an instruction that is not `wanted` is kept without a visit, which is much quicker.
    pub fn rewrite_where(
        &mut self,
        wanted: impl Fn(&Module, Value) -> bool,
        mut visit: impl FnMut(&mut Builder, Value) -> Result<Rewrite>,
    ) -> Result<()> {
        let mut substitution = Substitution::default();
        for index in 0..self.function_order.len() {
            self.rewrite_function_where(self.function_order[index], &mut substitution, &wanted, &mut visit)?;
        }
        Ok(())
    }

    /// `rewrite_spec_expressions`, then `rewrite`.
    pub fn rewrite_with_spec_expressions(
        &mut self,
        mut visit: impl FnMut(&mut Builder, Value) -> Result<Rewrite>,
    ) -> Result<()> {
        self.rewrite_spec_expressions(&mut visit)?;
        self.rewrite(visit)
    }

    /// Like `rewrite`, for the specialisation constants and their expressions. The visitor may emit only what can be
    /// such an expression. A replaced one becomes a `CopyObject`, since types refer to it.
    pub fn rewrite_spec_expressions(
        &mut self,
        mut visit: impl FnMut(&mut Builder, Value) -> Result<Rewrite>,
    ) -> Result<()> {
        if self.globals.iter().any(|&global| self[global].place == Place::Spec && !self.args(global).is_empty()) {
            for global in std::mem::take(&mut self.globals) {
                if self[global].place == Place::Spec {
                    self.rewrite_spec_expression(global, &mut visit)?;
                }
                self.globals.push(global);
            }
        }
        Ok(())
    }

    fn rewrite_spec_expression(
        &mut self,
        value: Value,
        visit: &mut impl FnMut(&mut Builder, Value) -> Result<Rewrite>,
    ) -> Result<()> {
        let span = self[value].span;
        let mut builder = Builder::new(self, span);
        let outcome = visit(&mut builder, value).map_err(|error| error.or_at(span))?;
        for statement in builder.statements {
            let Some(part) = statement.as_inst().filter(|&part| self[part].op != Op::Variable) else {
                return Err(unsupported!(span, "this is too large for a specialisation constant's expression"));
            };
            self[part].place = Place::Spec;
            self.globals.push(part);
        }
        if let Rewrite::Replace(new) = outcome {
            self.redefine(value, Op::CopyObject, &[new], &[]);
        }
        Ok(())
    }

    /// `rewrite` for one function. It applies `substitution` and adds to it; pass the same one for every function.
    pub fn rewrite_function(
        &mut self,
        function: FunctionId,
        substitution: &mut Substitution,
        visit: &mut impl FnMut(&mut Builder, Value) -> Result<Rewrite>,
    ) -> Result<()> {
        self.rewrite_function_where(function, substitution, &|_, _| true, visit)
    }

    pub fn rewrite_function_where(
        &mut self,
        function: FunctionId,
        substitution: &mut Substitution,
        wanted: &impl Fn(&Module, Value) -> bool,
        visit: &mut impl FnMut(&mut Builder, Value) -> Result<Rewrite>,
    ) -> Result<()> {
        self.with_body(function, |module, body| {
            Rewriter { builder: Builder::new(module, Span::NONE), substitution, wanted, edits: SmallVec::new() }
                .region(body, visit)
        })
    }
}

/// A visit that did more than keep its instruction.
struct Edit {
    index: usize,
    /// How many statements it emitted.
    emitted: usize,
    is_kept: bool,
}

/// Most visits change nothing, so a region is built again only if one did. The edits and the builder's statements are
/// stacks: those of a region gather on top of those of the regions around it.
struct Rewriter<'a, W> {
    wanted: &'a W,
    builder: Builder<'a>,
    substitution: &'a mut Substitution,
    edits: SmallVec<[Edit; 16]>,
}

impl<W: Fn(&Module, Value) -> bool> Rewriter<'_, W> {
    fn region(
        &mut self,
        region: &mut Region,
        visit: &mut impl FnMut(&mut Builder, Value) -> Result<Rewrite>,
    ) -> Result<()> {
        let (first_edit, first_emitted) = (self.edits.len(), self.builder.statements.len());
        let mut index = self.instructions(&region.statements, 0, visit)?;
        while let Some(Statement::Construct(construct)) = region.statements.get_mut(index) {
            self.substitution.apply(construct.operands_mut());
            for inner in construct.regions_mut() {
                self.region(inner, visit)?;
            }
            index = self.instructions(&region.statements, index + 1, visit)?;
        }
        self.substitution.apply(region.end.operands_mut());
        if self.edits.len() > first_edit {
            self.apply_edits(&mut region.statements, first_edit, first_emitted);
        }
        Ok(())
    }

    /// Visits the instructions from `index` on, and returns where they end.
    // Not inlined, so that the visitor's stack frame is not paid for at each level of nesting.
    #[inline(never)]
    fn instructions(
        &mut self,
        statements: &[Statement],
        mut index: usize,
        visit: &mut impl FnMut(&mut Builder, Value) -> Result<Rewrite>,
    ) -> Result<usize> {
        let builder = &mut self.builder;
        loop {
            index += pass_over(builder.module, self.substitution, &statements[index..], self.wanted);
            let Some(&Statement::Inst(inst)) = statements.get(index) else { return Ok(index) };
            let (span, first_new, before) = (builder[inst].span, builder.value_count(), builder.statements.len());
            builder.span = span;
            let outcome = visit(builder, inst).map_err(|error| error.or_at(span))?;
            if let Rewrite::Replace(new) = outcome {
                if new.index() >= first_new && builder[new].place == Place::Local {
                    inherit(builder, inst, new);
                }
                self.substitution.insert(inst, new);
            }
            let (emitted, is_kept) = (builder.statements.len() - before, outcome == Rewrite::Keep);
            if emitted > 0 || !is_kept {
                self.edits.push(Edit { index, emitted, is_kept });
            }
            index += 1;
        }
    }

    fn apply_edits(&mut self, statements: &mut Vec<Statement>, first_edit: usize, first_emitted: usize) {
        let edits = &self.edits[first_edit..];
        // To put one statement in the place of another, as most do, moves no other.
        if edits.iter().all(|edit| edit.emitted == 1 && !edit.is_kept) {
            let emitted = self.builder.statements.drain(first_emitted..);
            edits.iter().zip(emitted).for_each(|(edit, statement)| statements[edit.index] = statement);
        } else {
            let mut emitted = self.builder.statements.drain(first_emitted..);
            let room = Vec::with_capacity(statements.len() + emitted.len());
            let (mut old, mut next) = (std::mem::replace(statements, room).into_iter(), 0);
            for edit in edits {
                statements.extend(old.by_ref().take(edit.index - next));
                statements.extend(emitted.by_ref().take(edit.emitted));
                statements.extend(old.next().filter(|_| edit.is_kept));
                next = edit.index + 1;
            }
            statements.extend(old);
        }
        self.edits.truncate(first_edit);
    }
}

/// How many instructions come before a construct or a wanted one. It applies the substitution to those and to that.
#[inline]
fn pass_over(
    module: &mut Module,
    substitution: &Substitution,
    statements: &[Statement],
    wanted: &impl Fn(&Module, Value) -> bool,
) -> usize {
    let insts = statements.iter().map_while(Statement::as_inst);
    if substitution.is_empty() {
        return insts.take_while(|&inst| !wanted(module, inst)).count();
    }
    let is_passed = |&inst: &Value| {
        substitution.apply_to_args(module, inst);
        !wanted(module, inst)
    };
    insts.take_while(is_passed).count()
}

fn inherit(module: &mut Module, old: Value, new: Value) {
    let (old, new) = (module[old], &mut module[new]);
    if new.name == Symbol::EMPTY {
        new.name = old.name;
    }
    if new.decorations == Decorations::NONE {
        new.decorations = old.decorations;
    }
}
