//! Statements, as the IR's regions and constructs. In a constant expression they are run instead.

use rustc_hash::FxHashSet;
use spivot_ir::{Case, ConstructKind, Label, Loop, Region, Span, Terminator, Value};

use super::deduction::Bindings;
use super::inlining::{Frame, Mode};
use super::{Checked, Checker, Operand, Reported, ensure, fail};
use crate::syntax::{self, Expr, Statement, StatementKind as S};
use crate::ty::Ty;

/// What follows a statement.
pub enum Flow {
    Next,
    Jump(Terminator),
    /// The function is over, and `Frame::returned` has its result.
    Returned,
}

impl<'a> Checker<'a> {
    fn frame(&mut self) -> Checked<&mut Frame<'a>> {
        self.body.frames.last_mut().ok_or(Reported)
    }

    /// What follows a jump is never run, and is not checked. An error ends only the statement that has it.
    pub fn statements(&mut self, statements: &'a [Statement]) -> Checked<Flow> {
        let mut outcome = Ok(Flow::Next);
        for statement in statements {
            match self.nested(statement.span, |checker| checker.statement(statement)) {
                Ok(Flow::Next) => {}
                Err(reported)
                    if self.body.mode == Mode::Emit
                        && self.messages.len() < super::MAX_ERRORS
                        && !self.has_given_up =>
                {
                    outcome = Err(reported)
                }
                ending => return outcome.and(ending),
            }
        }
        outcome
    }

    fn scoped(&mut self, statement: &'a Statement) -> Checked<Flow> {
        let statements =
            if let S::Compound(statements) = &statement.kind { statements } else { std::slice::from_ref(statement) };
        self.in_block(self.scope, |checker| checker.statements(statements))
    }

    fn statement(&mut self, statement: &'a Statement) -> Checked<Flow> {
        let span = statement.span;
        match &statement.kind {
            S::Expression(expression) => self.expression(expression).map(|_| Flow::Next),
            S::Compound(_) => self.scoped(statement),
            S::If(syntax) => self.in_block(self.scope, |checker| checker.if_statement(syntax, span)),
            S::Loop(syntax) => self.in_block(self.scope, |checker| checker.loop_statement(syntax, span)),
            S::RangeFor(syntax) => self.range_for(syntax, span),
            S::Switch(selector, body) => self.in_block(self.scope, |checker| checker.switch(selector, body, span)),
            S::Break => self
                .frame()
                .map(|frame| frame.break_target)
                .and_then(|target| self.jump(target, "`break` must be in a loop or a `switch`", span)),
            S::Continue => self
                .frame()
                .map(|frame| frame.continue_target)
                .and_then(|target| self.jump(target, "`continue` must be in a loop", span)),
            S::Return(value) => self.return_statement(value.as_ref(), span),
            S::Case(_) => Err(self.unsupported(span, "a `case` or `default` must stand directly in its `switch`")),
            _ => self.declaration(statement).map(|()| Flow::Next),
        }
    }

    fn jump(&mut self, target: Option<Label>, refusal: &str, span: Span) -> Checked<Flow> {
        target.map(|target| Flow::Jump(Terminator::exit(target))).ok_or_else(|| self.error(span, refusal))
    }

    /// A region that is not always run, and goes to `next` unless it jumps.
    fn branch(&mut self, next: Label, emit: impl FnOnce(&mut Self) -> Checked<Flow>) -> Checked<Region> {
        self.frame()?.depth += 1;
        let (flow, statements) = self.aside(emit);
        self.frame()?.depth -= 1;
        Ok(Region { statements, end: if let Flow::Jump(end) = flow? { end } else { Terminator::exit(next) } })
    }

    fn condition(&mut self, expression: &'a Expr) -> Checked<Value> {
        let truth = self.expression(expression).and_then(|operand| self.truth(&operand))?;
        ensure!(
            self,
            self.body.mode != Mode::Evaluate || self.b.constant_bits(truth).is_some(),
            expression.span,
            "this condition is not constant"
        );
        Ok(truth)
    }

    #[inline(never)]
    fn return_statement(&mut self, expression: Option<&'a Expr>, span: Span) -> Checked<Flow> {
        let (stated, pattern) = self.frame().map(|frame| (frame.result, &frame.syntax.result))?;
        let operand = expression.map_or(Ok(Operand::void(span)), |expression| {
            self.expression_for(expression, stated.map_or(Ty::Void, |it| it.ty))
        })?;
        let result = match stated {
            Some(result) => result,
            None => {
                let mut bindings = Bindings::new(&[], Vec::new());
                self.deduce_from(&mut bindings, pattern, operand.qualified());
                let deduced = self.type_with_auto(pattern, bindings.auto)?;
                *self.frame()?.result.insert(deduced)
            }
        };
        ensure!(
            self,
            (result.ty == Ty::Void) == (operand.ty == Ty::Void),
            span,
            "this must return a `{}`",
            self.describe(result.ty)
        );
        let operand = if result.ty == Ty::Void { operand } else { self.converted(&operand, result)? };
        let (is_last, is_outermost) =
            self.frame().map(|frame| (frame.depth == 0 && frame.exit.is_none(), frame.is_outermost))?;
        if is_last || self.body.mode == Mode::Evaluate {
            self.frame()?.returned = Some(operand);
            return Ok(Flow::Returned);
        }
        let value = (result.ty != Ty::Void).then(|| self.stored_value(&operand, result.ty)).transpose()?;
        if is_outermost {
            return Ok(Flow::Jump(Terminator::Return(value)));
        }
        let exit = match self.frame()?.exit.clone() {
            Some(exit) => exit,
            None => {
                let phi = value.map(|value| {
                    let ty = self.b.module[value].ty;
                    self.b.phi(ty, span)
                });
                self.b.new_join(phi.into_iter().collect())
            }
        };
        if let (Some(value), Some(_)) = (value, self.pointee(result.ty)) {
            self.flow_between(value, exit.params[0]);
        }
        Ok(Flow::Jump(Terminator::Exit {
            target: self.frame()?.exit.insert(exit).label,
            args: value.into_iter().collect(),
        }))
    }

    /// Only the arm that a constant condition takes is looked at.
    fn if_statement(&mut self, syntax: &'a syntax::If, span: Span) -> Checked<Flow> {
        self.statements(syntax.start.as_slice())?;
        let condition = if syntax.is_constexpr {
            self.constant(&syntax.condition, "the condition of `if constexpr`")
                .and_then(|operand| self.truth(&operand))?
        } else {
            self.condition(&syntax.condition)?
        };
        let arm =
            |checker: &mut Self, arm: Option<&'a Statement>| arm.map_or(Ok(Flow::Next), |arm| checker.scoped(arm));
        if let Some(truth) = self.b.constant_bits(condition) {
            return arm(self, if truth == 0 { syntax.otherwise.as_ref() } else { Some(&syntax.then) });
        }
        let merge = self.b.new_join(Vec::new());
        let [then, otherwise] = [Some(&syntax.then), syntax.otherwise.as_ref()]
            .map(|it| self.branch(merge.label, |checker| arm(checker, it)));
        let (then, otherwise) = (then?, otherwise?);
        let goes_on = [&then, &otherwise].iter().any(|arm| arm.end.target() == Some(merge.label));
        self.b.push_construct(ConstructKind::If { condition, then, otherwise }, merge, &[0], span);
        Ok(if goes_on { Flow::Next } else { Flow::Jump(Terminator::Unreachable) })
    }

    fn loop_statement(&mut self, syntax: &'a syntax::Loop, span: Span) -> Checked<Flow> {
        self.statements(syntax.start.as_slice())?;
        let mut test = |checker: &mut Self| {
            syntax.condition.as_ref().map_or(Ok(checker.b.bool(true)), |condition| checker.condition(condition))
        };
        let mut step = |checker: &mut Self| syntax.step.iter().try_for_each(|step| checker.expression(step).map(drop));
        self.repeat(syntax.tests_last, &mut test, &mut |checker| checker.scoped(&syntax.body), &mut step, span)
    }

    fn repeat(
        &mut self,
        tests_last: bool,
        test: &mut dyn FnMut(&mut Self) -> Checked<Value>,
        body: &mut dyn FnMut(&mut Self) -> Checked<Flow>,
        step: &mut dyn FnMut(&mut Self) -> Checked<()>,
        span: Span,
    ) -> Checked<Flow> {
        let [head, next, merge] = [(); 3].map(|()| self.b.new_join(Vec::new()));
        let mut body = |checker: &mut Self| checker.with_targets(merge.label, Some(next.label), &mut *body);
        if self.body.mode == Mode::Evaluate {
            let mut must_run = tests_last;
            while std::mem::take(&mut must_run) || test(self).map(|truth| self.b.constant_bits(truth) == Some(1))? {
                match self.nested(span, &mut body)? {
                    Flow::Returned => return Ok(Flow::Returned),
                    Flow::Jump(end) if end.target() == Some(merge.label) => break,
                    _ => step(self)?,
                }
            }
            return Ok(Flow::Next);
        }
        let mut leave_unless = |checker: &mut Self, is_here: bool| {
            if is_here {
                let condition = test(checker)?;
                checker.b.leave_unless(condition, merge.label, span);
            }
            Ok(Flow::Next)
        };
        let body = self.branch(next.label, |checker| leave_unless(checker, !tests_last).and_then(|_| body(checker)));
        let continuing =
            self.branch(head.label, |checker| step(checker).and_then(|()| leave_unless(checker, tests_last)));
        self.b.push_construct(
            ConstructKind::Loop(Loop { head, initial: Vec::new(), body: body?, next, continuing: continuing? }),
            merge,
            &[0],
            span,
        );
        Ok(Flow::Next)
    }

    fn with_targets(
        &mut self,
        exit: Label,
        next: Option<Label>,
        run: impl FnOnce(&mut Self) -> Checked<Flow>,
    ) -> Checked<Flow> {
        let frame = self.frame()?;
        let outer = (frame.break_target.replace(exit), frame.continue_target);
        frame.continue_target = next.or(outer.1);
        let flow = run(self);
        let frame = self.frame()?;
        (frame.break_target, frame.continue_target) = outer;
        flow
    }

    #[inline(never)]
    fn range_for(&mut self, syntax: &'a syntax::RangeFor, span: Span) -> Checked<Flow> {
        let mut range = self.expression(&syntax.range)?;
        if let super::Form::List(items) = &range.form {
            let ty = self.checked_array(items.first().map_or(Ty::Void, |first| first.ty), None, false, span)?;
            range = self.converted(&range, ty.into())?;
        }
        let Some(count) = self.as_array(range.ty).and_then(|array| array.count) else {
            return Err(self.unsupported(
                span,
                format_args!("a `for` can range over an array, and not over a `{}`", self.describe(range.ty)),
            ));
        };
        let (index, [zero, one, count]) = (
            self.uninitialized("index", Ty::INT, crate::ty::Qualifiers::THREAD, span),
            [0, 1, count as i32].map(|it| self.b.i32(it)),
        );
        self.store(&index, zero)?;
        let mut test = |checker: &mut Self| {
            checker.value(&index).map(|now| checker.b.test(spivot_ir::Op::SLessThan, &[now, count]))
        };
        let mut step = |checker: &mut Self| {
            checker
                .value(&index)
                .map(|now| checker.b.apply(spivot_ir::Op::IAdd, &[now, one]))
                .and_then(|next| checker.store(&index, next))
        };
        let mut body = |checker: &mut Self| {
            let element = checker.value(&index).and_then(|now| checker.element(&range, now))?;
            checker.in_block(checker.scope, |checker| {
                checker.local_from(&syntax.variable, &element).and_then(|()| checker.scoped(&syntax.body))
            })
        };
        self.repeat(false, &mut test, &mut body, &mut step, span)
    }

    #[inline(never)]
    fn switch(&mut self, selector: &'a Expr, body: &'a [Statement], span: Span) -> Checked<Flow> {
        let selector = self.expression(selector)?;
        let Some(basic) = self
            .underlying(selector.ty)
            .basic()
            .filter(|basic| !basic.is_float() && self.underlying(selector.ty).width() == Some(1))
        else {
            return fail!(self, selector.span, "a `switch` takes an integer, not a `{}`", self.describe(selector.ty));
        };
        let ty = Ty::Scalar(super::operators::common_basic(basic, basic));
        let (selector, merge) =
            (self.convert_number(&selector, ty).and_then(|it| self.value(&it))?, self.b.new_join(Vec::new()));
        let (mut groups, mut seen) = (Vec::new(), FxHashSet::default());
        let is_label = |statement: &Statement| matches!(statement.kind, S::Case(_));
        let mut rest = &body[body.iter().position(is_label).unwrap_or(body.len())..];
        // Declarations before the first label are in scope, and nothing there is run.
        self.in_mode(self.body.mode, |checker| checker.statements(&body[..body.len() - rest.len()]))?;
        while !rest.is_empty() {
            let (labels, after) = rest.split_at(rest.iter().position(|it| !is_label(it)).unwrap_or(rest.len()));
            let (statements, after) = after.split_at(after.iter().position(is_label).unwrap_or(after.len()));
            groups.push((
                labels.iter().map(|label| self.case_value(label, ty, &mut seen)).collect::<Checked<Vec<_>>>()?,
                statements,
            ));
            rest = after;
        }
        if self.body.mode == Mode::Evaluate {
            let found =
                self.b.constant_bits(selector).ok_or_else(|| self.error(span, "this selector is not constant"))?;
            let first =
                [Some(found), None].iter().find_map(|wanted| groups.iter().position(|group| group.0.contains(wanted)));
            for (_, statements) in &groups[first.unwrap_or(groups.len())..] {
                match self.with_targets(merge.label, None, |checker| checker.statements(statements))? {
                    Flow::Next => {}
                    Flow::Jump(end) if end.target() == Some(merge.label) => break,
                    ending => return Ok(ending),
                }
            }
            return Ok(Flow::Next);
        }
        let has_default = seen.contains(&None);
        let (mut cases, mut start, count) = (Vec::new(), self.b.new_join(Vec::new()), groups.len());
        for (index, (labels, statements)) in groups.into_iter().enumerate() {
            let following = self.b.new_join(Vec::new());
            let next = if index + 1 == count { merge.label } else { following.label };
            let body = self.branch(next, |checker| {
                checker.with_targets(merge.label, None, |checker| checker.statements(statements))
            })?;
            let (values, is_default) = (labels.iter().flatten().copied().collect(), labels.contains(&None));
            cases.push(Case {
                values,
                is_default,
                start: std::mem::replace(&mut start, following),
                initial: Vec::new(),
                body,
            });
        }
        cases.extend((!has_default).then(|| Case {
            values: Vec::new(),
            is_default: true,
            start,
            initial: Vec::new(),
            body: Region::ending(Terminator::exit(merge.label)),
        }));
        self.b.push_construct(ConstructKind::Switch { selector, cases }, merge, &[0], span);
        Ok(Flow::Next)
    }

    /// `None` for `default`.
    fn case_value(&mut self, label: &'a Statement, ty: Ty, seen: &mut FxHashSet<Option<u64>>) -> Checked<Option<u64>> {
        let mut value = None;
        if let S::Case(Some(expression)) = &label.kind {
            let operand = self.constant(expression, "a `case` label")?;
            self.constant_integer(&operand, "a `case` label")?;
            value =
                self.convert_number(&operand, ty).and_then(|it| self.value(&it)).map(|it| self.b.constant_bits(it))?;
        }
        ensure!(self, seen.insert(value), label.span, "this `switch` has such a label already");
        Ok(value)
    }
}
