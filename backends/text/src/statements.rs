//! Function bodies: declarations, assignments, `if` and `switch`.

use spivot_ir::{
    Case, Construct, ConstructKind, FunctionId, Label, Op, Region, Scalar, Statement, Terminator, Type, Value,
};

use crate::expressions::binary_operator;
use crate::writer::Jumps;
use crate::{Dialect, Form, Precedence, Writer};

impl<D: Dialect> Writer<'_, D> {
    /// The statements of a function, without its braces. Its exits must be those of `ExitRules::CLike`.
    pub fn function_body(&mut self, function: FunctionId) {
        let body = &self.module.functions[function].body;
        self.function = Some(function);
        self.statements(body.statements.iter());
        let start = self.out.len();
        match body.end {
            Terminator::Return(Some(_)) => self.terminator(&body.end, None),
            // A compiler cannot always tell that the end is not reached, and then insists on a result.
            Terminator::Unreachable if self.always_returns(body) => {}
            _ => {
                self.terminator(&Terminator::Return(None), None);
                if self.out[start..].trim_start() == "return;\n" {
                    self.out.truncate(start);
                }
            }
        }
    }

    fn always_returns(&self, region: &Region) -> bool {
        match (&region.end, self.plan.written(region).next_back()) {
            (Terminator::Return(_), _) => true,
            (Terminator::Unreachable, Some(Statement::Construct(last)))
                if matches!(last.kind, ConstructKind::If { .. }) =>
            {
                last.regions().all(|arm| self.always_returns(arm))
            }
            _ => false,
        }
    }

    /// `onward` is where running off the end leads.
    pub(crate) fn region(&mut self, region: &Region, onward: Option<Label>) {
        self.statements(region.statements.iter());
        self.terminator(&region.end, onward);
    }

    pub(crate) fn braced_region(&mut self, construct: &Construct, region: &Region, onward: Option<Label>) {
        let scope = self.open_brace(construct.span);
        self.region(region, onward);
        self.close_brace(scope);
    }

    pub(crate) fn statements<'r>(&mut self, statements: impl Iterator<Item = &'r Statement>) {
        let plan = self.plan;
        let mut written = statements.filter(|statement| plan.is_written(statement)).peekable();
        while let Some(statement) = written.next().filter(|_| !self.has_failed()) {
            self.start_line();
            match statement {
                Statement::Construct(construct) => self.construct(construct),
                Statement::Inst(inst) => match written.peek().and_then(|next| next.as_construct()) {
                    Some(next) if self.module[*inst].op == Op::Variable && self.declare_with(*inst, next) => {
                        _ = written.next()
                    }
                    _ => {
                        self.simple_statement(*inst);
                        self.out.push(';');
                    }
                },
            }
            self.out.push('\n');
        }
    }

    pub(crate) fn terminator(&mut self, end: &Terminator, onward: Option<Label>) {
        match *end {
            Terminator::Exit { target, .. } if Some(target) == onward => {}
            Terminator::Exit { target, .. } if Some(target) == self.jumps.continues_to => self.line("continue;"),
            Terminator::Exit { target, .. } => {
                debug_assert!(Some(target) == self.jumps.breaks_to, "exits must be flattened");
                self.line("break;");
            }
            Terminator::Return(value) => {
                self.start_line();
                self.text("return");
                if let Some(value) = value {
                    self.out.push(' ');
                    self.value(value, Precedence::Any);
                } else if let Some(function) = self.function {
                    D::write_implicit_result(self, function);
                }
                self.text(";\n");
            }
            Terminator::Unreachable => {}
        }
    }

    fn declare(&mut self, value: Value) {
        D::write_declarator(self, value);
        self.claim_name(value, "");
        self.name(value);
        D::write_declarator_end(self, value);
    }

    /// An instruction, without the semicolon.
    #[inline(never)]
    pub(crate) fn simple_statement(&mut self, inst: Value) {
        match (self.module[inst].op, self.module.args(inst)) {
            (Op::Store, &[pointer, value, ..]) => self.assignment(inst, pointer, value),
            (Op::Variable, initial) => {
                self.declare(inst);
                if let Some(&initial) = initial.first() {
                    self.text(" = ");
                    self.value(initial, Precedence::Any);
                }
            }
            _ => {
                if self.plan.form(inst) == Form::Declared {
                    self.declare(inst);
                    self.text(" = ");
                }
                D::write_operation(self, inst, Precedence::Any);
            }
        }
    }

    fn assignment(&mut self, store: Value, pointer: Value, value: Value) {
        let compound = self.compound_form(pointer, value).filter(|_| D::allows_compound_assignment(self, store));
        let is_one = |operand: Value| {
            matches!(self.module[operand].ty, Type::I32 | Type::U32) && self.module.constant_bits(operand) == Some(1)
        };
        let step = compound.filter(|&(symbol, operand)| {
            matches!(symbol, "+" | "-") && is_one(operand) && self.module[value].ty == self.module[operand].ty
        });
        D::write_target(self, store, if step.is_some() { Precedence::Postfix } else { Precedence::Unary });
        if let Some((symbol, _)) = step {
            return self.out.extend([symbol, symbol]);
        }
        let Some((symbol, operand)) = compound else {
            self.text(" = ");
            return self.value(value, Precedence::Any);
        };
        self.out.push(' ');
        self.text(symbol);
        self.text("= ");
        self.value(operand, Precedence::Any);
    }

    /// The operator and the right operand, if `value` is what `pointer` holds combined with something.
    fn compound_form(&self, pointer: Value, value: Value) -> Option<(&'static str, Value)> {
        let module = self.module;
        let (symbol, precedence, ..) = binary_operator(module[value].op).filter(|_| self.is_inlined(value))?;
        let &[old, operand] = module.args(value) else { return None };
        let is_arithmetic = precedence >= Precedence::Shift || precedence == Precedence::Bitwise;
        let is_matrix_product =
            matches!(module[value].op, Op::MatrixTimesVector | Op::MatrixTimesMatrix | Op::VectorTimesMatrix);
        let is_reload = module[old].op == Op::Load && self.is_inlined(old) && module.literals(old).is_empty();
        (is_arithmetic && !is_matrix_product && is_reload && self.is_same_expression(module.args(old)[0], pointer))
            .then_some((symbol, operand))
    }

    /// Whether two operands of one statement are written alike, looking only through chains and loads.
    fn is_same_expression(&self, a: Value, b: Value) -> bool {
        let (module, op) = (self.module, self.module[a].op);
        a == b
            || (op.is_access_chain() || op == Op::Load)
                && op == module[b].op
                && self.is_inlined(a)
                && self.is_inlined(b)
                && module.args(a).len() == module.args(b).len()
                && module.args(a).iter().zip(module.args(b)).all(|(&a, &b)| self.is_same_expression(a, b))
    }

    /// Writes a variable and the construct after it as one statement, if they make a `for` or a `?:`.
    #[inline(never)]
    fn declare_with(&mut self, variable: Value, construct: &Construct) -> bool {
        match &construct.kind {
            ConstructKind::Loop(cycle) if self.is_counter_of(variable, construct, cycle) => {
                self.cycle(construct, cycle, Some(variable))
            }
            ConstructKind::If { condition, then, otherwise } if self.module.args(variable).is_empty() => {
                let assigned = |arm| {
                    self.only_assignment(arm, variable).filter(|_| arm.end.target() == Some(construct.merge.label))
                };
                let (Some(chosen), Some(other)) = (assigned(then), assigned(otherwise)) else { return false };
                self.declare(variable);
                self.text(" = ");
                match self.module.constant_bits(other).filter(|_| self.module[other].ty == Type::BOOL) {
                    Some(truth) => {
                        self.condition(*condition, truth != 0, Precedence::Comparison);
                        self.text(if truth != 0 { " || " } else { " && " });
                        self.value(chosen, Precedence::Comparison);
                    }
                    None => self.conditional(*condition, chosen, other, Precedence::Any),
                }
                self.out.push(';');
            }
            _ => return false,
        }
        true
    }

    /// The scalar, vector or pointer that the region stores to the variable, if it writes nothing else.
    fn only_assignment(&self, region: &Region, variable: Value) -> Option<Value> {
        let mut written = self.plan.written(region);
        let store = written.next()?.as_inst().filter(|_| written.next().is_none())?;
        let (Op::Store, &[target, value]) = (self.module[store].op, self.module.args(store)) else { return None };
        let reads_variable = region
            .statements
            .iter()
            .filter_map(Statement::as_inst)
            .any(|inst| inst != store && self.module.args(inst).contains(&variable));
        (target == variable && !reads_variable && !self.module.types.is_aggregate(self.module[value].ty))
            .then_some(value)
    }

    fn construct(&mut self, construct: &Construct) {
        match &construct.kind {
            ConstructKind::If { .. } => self.if_chain(construct),
            ConstructKind::Loop(cycle) => self.cycle(construct, cycle, None),
            ConstructKind::Switch { selector, cases } => self.switch(construct, *selector, cases),
            ConstructKind::Block(body) if !self.dialect.has_switch() => self.single_pass(construct, body),
            ConstructKind::Block(body) => {
                // Unlike `do {} while (false)`, this lets a `continue` through.
                self.text("switch (0) ");
                let (scope, outer) = (self.open_brace(construct.span), self.jumps);
                self.jumps.breaks_to = Some(construct.merge.label);
                self.start_line();
                self.text("default: ");
                self.braced_region(construct, body, Some(construct.merge.label));
                self.out.push('\n');
                self.jumps = outer;
                self.close_brace(scope);
            }
        }
    }

    /// Whether nothing is written for the region, given where running off its end leads.
    pub(crate) fn is_empty(&self, region: &Region, onward: Label) -> bool {
        self.runs_off_end(region, onward) && self.plan.written(region).next().is_none()
    }

    fn runs_off_end(&self, region: &Region, onward: Label) -> bool {
        region.end.target() == Some(onward) || matches!(region.end, Terminator::Unreachable)
    }

    fn if_chain(&mut self, mut construct: &Construct) {
        while let ConstructKind::If { condition, then, otherwise } = &construct.kind {
            let merge = construct.merge.label;
            let is_negated = self.is_empty(then, merge) && !self.is_empty(otherwise, merge);
            let (first, second) = if is_negated { (otherwise, then) } else { (then, otherwise) };
            self.text("if (");
            self.condition(*condition, is_negated, Precedence::Any);
            self.text(") ");
            self.braced_region(construct, first, Some(merge));
            if self.is_empty(second, merge) {
                return;
            }
            self.text(" else ");
            let mut written = self.plan.written(second);
            match (written.next().and_then(Statement::as_construct), written.next()) {
                (Some(only), None)
                    if matches!(only.kind, ConstructKind::If { .. }) && self.runs_off_end(second, merge) =>
                {
                    construct = only
                }
                _ => return self.braced_region(construct, second, Some(merge)),
            }
        }
    }

    fn switch(&mut self, construct: &Construct, selector: Value, cases: &[Case]) {
        self.text("switch (");
        self.value(selector, Precedence::Any);
        self.text(") ");
        let (scope, outer) = (self.open_brace(construct.span), self.jumps);
        self.jumps = Jumps { breaks_to: Some(construct.merge.label), ..outer };
        let scalar = self.module.types.scalar_of(self.module[selector].ty).unwrap_or(Scalar::int(32, true));
        for (index, case) in cases.iter().enumerate() {
            self.case_labels(case, scalar);
            self.braced_region(construct, &case.body, cases.get(index + 1).map(|next| next.start.label));
            self.out.push('\n');
        }
        self.jumps = outer;
        self.close_brace(scope);
    }

    #[inline(never)]
    fn case_labels(&mut self, case: &Case, selector: Scalar) {
        let labels = case.values.iter().map(Some).chain(case.is_default.then_some(None));
        for (index, label) in labels.enumerate() {
            self.text(if index == 0 { "" } else { "\n" });
            self.start_line();
            match label {
                Some(&bits) => {
                    self.text("case ");
                    self.integer(bits, selector);
                }
                None => self.text("default"),
            }
            self.out.push(':');
        }
        self.out.push(' ');
    }
}
