//! The walk that most passes are made of: visit each instruction, and keep, replace or remove it.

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
            self.0.resize(old.index() + 1, PackedOption::default());
        }
        self.0[old.index()] = new.into();
    }

    #[inline]
    pub fn get(&self, old: Value) -> Option<Value> {
        self.0.get(old.index())?.expand()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn apply<'a>(&self, values: impl IntoIterator<Item = &'a mut Value>) {
        for value in values {
            *value = self.get(*value).unwrap_or(*value);
        }
    }

    pub fn apply_to_region(&self, module: &mut Module, body: &mut Region) {
        body.for_each_region_mut(&mut |region| {
            for statement in &mut region.statements {
                match statement {
                    Statement::Inst(inst) => self.apply(module.args_mut(*inst)),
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
    pub fn rewrite(&mut self, mut visit: impl FnMut(&mut Builder, Value) -> Result<Rewrite>) -> Result<()> {
        let mut substitution = Substitution::default();
        for index in 0..self.function_order.len() {
            self.rewrite_function(self.function_order[index], &mut substitution, &mut visit)?;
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
        self.with_body(function, |module, body| {
            rewrite_region(&mut Builder::new(module, Span::NONE), body, substitution, visit)
        })
    }
}

fn rewrite_region(
    builder: &mut Builder,
    region: &mut Region,
    substitution: &mut Substitution,
    visit: &mut impl FnMut(&mut Builder, Value) -> Result<Rewrite>,
) -> Result<()> {
    // The builder's list is a stack: this region's statements gather on top of those of the regions around it.
    let start = builder.statements.len();
    builder.statements.reserve(region.statements.len());
    for mut statement in region.statements.drain(..) {
        match &mut statement {
            Statement::Inst(inst) => rewrite_inst(builder, *inst, substitution, visit)?,
            Statement::Construct(construct) => {
                substitution.apply(construct.operands_mut());
                for inner in construct.regions_mut() {
                    rewrite_region(builder, inner, substitution, visit)?;
                }
                builder.statements.push(statement);
            }
        }
    }
    substitution.apply(region.end.operands_mut());
    region.statements.extend(builder.statements.drain(start..));
    Ok(())
}

// Not inlined, so that the visitor's stack frame is not paid for at each level of nesting.
#[inline(never)]
fn rewrite_inst(
    builder: &mut Builder,
    inst: Value,
    substitution: &mut Substitution,
    visit: &mut impl FnMut(&mut Builder, Value) -> Result<Rewrite>,
) -> Result<()> {
    if !substitution.is_empty() {
        substitution.apply(builder.args_mut(inst));
    }
    let (span, first_new) = (builder[inst].span, builder.value_count());
    builder.span = span;
    match visit(builder, inst).map_err(|error| error.or_at(span))? {
        Rewrite::Keep => builder.statements.push(Statement::Inst(inst)),
        Rewrite::Replace(new) => {
            if new.index() >= first_new && builder[new].place == Place::Local {
                inherit(builder, inst, new);
            }
            substitution.insert(inst, new);
        }
        Rewrite::Remove => {}
    }
    Ok(())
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
