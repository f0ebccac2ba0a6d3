//! Loops, each in the plainest form that has its meaning.

use spivot_ir::{Construct, ConstructKind, Label, Loop, Op, Region, Statement, Value};

use crate::writer::Jumps;
use crate::{Dialect, Form, Precedence, Writer};

/// A condition, and whether the loop goes on when it is false.
type Test = (Value, bool);

impl<D: Dialect> Writer<'_, D> {
    /// The test, if the statement does nothing but leave the loop on a condition.
    fn as_test(&self, statement: Option<&Statement>, merge: Label) -> Option<Test> {
        let construct = statement?.as_construct()?;
        let ConstructKind::If { condition, then, otherwise } = &construct.kind else { return None };
        let breaks = |arm: &Region| arm.end.target() == Some(merge) && self.plan.written(arm).next().is_none();
        let goes_on = |arm| self.is_empty(arm, construct.merge.label);
        (breaks(otherwise) && goes_on(then) || breaks(then) && goes_on(otherwise)).then_some((*condition, breaks(then)))
    }

    /// Whether the continuing region is a list of expressions, as the last part of a `for` is.
    fn has_simple_step(&self, cycle: &Loop) -> bool {
        // In GLSL, `demote` is a statement.
        let is_call_or_store =
            |inst| self.plan.form(inst) == Form::Statement && self.module[inst].op != Op::DemoteToHelperInvocation;
        let is_expression = |statement: &Statement| statement.as_inst().is_some_and(is_call_or_store);
        cycle.continuing.end.target() == Some(cycle.head.label)
            && self.plan.written(&cycle.continuing).all(is_expression)
    }

    /// Whether the variable can be declared in the loop's `for`, and belongs there.
    pub(crate) fn is_counter_of(&self, variable: Value, construct: &Construct, cycle: &Loop) -> bool {
        let steps_it = |inst: Value| self.module[inst].op == Op::Store && self.module.args(inst)[0] == variable;
        self.has_simple_step(cycle)
            && !self.plan.is_used_after(variable, construct)
            && self.plan.written(&cycle.continuing).filter_map(Statement::as_inst).any(steps_it)
    }

    pub(crate) fn cycle(&mut self, construct: &Construct, cycle: &Loop, counter: Option<Value>) {
        let (plan, merge) = (self.plan, construct.merge.label);
        let inner = Jumps { breaks_to: Some(merge), continues_to: Some(cycle.next.label) };
        let (outer, scope) = (std::mem::replace(&mut self.jumps, inner), self.names.open_scope());
        let mut steps = plan.written(&cycle.continuing);
        let final_test = self.as_test(steps.next(), merge).filter(|_| steps.next().is_none());
        let has_continue =
            plan.exit_count(cycle.next.label) > u32::from(cycle.body.end.target() == Some(cycle.next.label));
        if let Some(test) = final_test {
            self.text("do ");
            self.braced_region(construct, &cycle.body, Some(cycle.next.label));
            self.text(" while (");
            self.condition(test.0, test.1, Precedence::Any);
            self.text(");");
        } else if self.has_simple_step(cycle) {
            self.loop_with_header(construct, cycle, counter, true);
        } else if has_continue {
            self.gated_loop(construct, cycle);
        } else {
            self.loop_with_header(construct, cycle, None, false);
        }
        self.names.close_scope(scope);
        self.jumps = outer;
    }

    /// A `for` or a `while`. Without `step_in_header`, the continuing region follows the body.
    fn loop_with_header(&mut self, construct: &Construct, cycle: &Loop, counter: Option<Value>, step_in_header: bool) {
        let plan = self.plan;
        let test = self.as_test(plan.written(&cycle.body).next(), construct.merge.label);
        self.header(
            counter,
            test,
            Some(&cycle.continuing).filter(|steps| step_in_header && plan.written(steps).next().is_some()),
        );
        let scope = self.open_brace(construct.span);
        self.statements(plan.written(&cycle.body).skip(usize::from(test.is_some())));
        self.terminator(&cycle.body.end, Some(cycle.next.label));
        if !step_in_header && cycle.body.end.target() == Some(cycle.next.label) {
            self.region(&cycle.continuing, Some(cycle.head.label));
        }
        self.close_brace(scope);
    }

    #[inline(never)]
    fn header(&mut self, counter: Option<Value>, test: Option<Test>, steps: Option<&Region>) {
        self.text(if steps.is_some() { "for (" } else { "while (" });
        if let Some(counter) = counter {
            self.simple_statement(counter);
        }
        match (steps, test) {
            (None, None) => self.text("true"),
            (Some(_), None) => self.text(";"),
            (_, Some((condition, is_negated))) => {
                self.text(if steps.is_some() { "; " } else { "" });
                self.condition(condition, is_negated, Precedence::Any);
            }
        }
        if let Some(steps) = steps {
            self.text("; ");
            self.list(self.plan.written(steps).filter_map(Statement::as_inst), Self::simple_statement);
        }
        self.text(") ");
    }

    /// A `Block` as a loop that runs once, in the one form of loop that WebGL 1 takes.
    #[inline(never)]
    pub(crate) fn single_pass(&mut self, construct: &Construct, body: &Region) {
        let inner = Jumps { breaks_to: Some(construct.merge.label), continues_to: None };
        let (outer, scope) = (std::mem::replace(&mut self.jumps, inner), self.names.open_scope());
        let once = self.names.claim("once", "");
        let once = self.names.text(once);
        self.text(&format!("for (int {once} = 0; {once} < 1; {once}++) "));
        self.braced_region(construct, body, Some(construct.merge.label));
        self.names.close_scope(scope);
        self.jumps = outer;
    }

    /// The continuing region comes first, so that `continue` reaches it, and is skipped on the way in.
    #[inline(never)]
    fn gated_loop(&mut self, construct: &Construct, cycle: &Loop) {
        let gate = self.names.claim("is_repeat", "");
        let gate = self.names.text(gate);
        self.text(&format!("for (bool {gate} = false;; {gate} = true) "));
        let scope = self.open_brace(construct.span);
        self.start_line();
        self.text(&format!("if ({gate}) "));
        self.braced_region(construct, &cycle.continuing, Some(cycle.head.label));
        self.out.push('\n');
        self.region(&cycle.body, Some(cycle.next.label));
        self.close_brace(scope);
    }
}
