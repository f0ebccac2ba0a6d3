//! Prints functions and their control flow.

use super::{Names, Printer};
use crate::spirv::FunctionControl;
use crate::text::control_grammar;
use crate::{
    Case, Construct, ConstructKind, FunctionId, Join, Label, Region, Statement, Symbol, Terminator, Type, Value,
};

impl Printer<'_> {
    pub(super) fn function(&mut self, id: FunctionId) {
        let module = self.module;
        let function = &module.functions[id];
        (self.locals, self.labels) = (Names::new('%'), Names::new('^'));
        let mut note_use = |value: Value| self.used_voids.extend((module[value].ty == Type::VOID).then_some(value));
        function.body.for_each_inst(&mut |inst| module.args(inst).iter().copied().for_each(&mut note_use));
        function.body.for_each_control_operand(&mut note_use);

        put!(self, "fn ");
        self.function_name(id);
        self.parameters(&function.params, &[]);
        if function.result != Type::VOID {
            put!(self, " -> ");
            self.ty(function.result);
        }
        if function.control != FunctionControl::None {
            put!(self, " control {}", function.control);
        }
        self.decorations(function.decorations);
        self.region(&function.body, 0);
        put!(self, "\n");
    }

    fn parameters(&mut self, params: &[Value], initial: &[Value]) {
        put!(self, "(");
        self.list(params.iter().enumerate(), ", ", |printer, (index, &param)| {
            printer.definition(param);
            if let Some(&value) = initial.get(index) {
                put!(printer, " = ");
                printer.value(value);
            }
            printer.decorations(printer.module[param].decorations);
        });
        put!(self, ")");
    }

    fn label(&mut self, label: Label) {
        put!(self, " {}", self.labels.spell(label, ""));
    }

    fn join(&mut self, join: &Join, initial: &[Value]) {
        self.label(join.label);
        if !join.params.is_empty() {
            self.parameters(&join.params, initial);
        }
    }

    fn new_line(&mut self, depth: usize) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("  ", depth));
    }

    fn region(&mut self, region: &Region, depth: usize) {
        if region.statements.is_empty() && depth > 0 {
            self.out += " { ";
            self.terminator(&region.end);
            self.out += " }";
            return;
        }
        self.out += " {";
        for statement in &region.statements {
            self.new_line(depth + 1);
            match statement {
                Statement::Inst(inst) => self.local_instruction(*inst),
                Statement::Construct(construct) => self.construct(construct, depth + 1),
            }
        }
        self.new_line(depth + 1);
        self.terminator(&region.end);
        self.new_line(depth);
        self.out += "}";
    }

    fn local_instruction(&mut self, inst: Value) {
        let node = &self.module[inst];
        self.instruction(inst, node.ty != Type::VOID || node.name != Symbol::EMPTY || self.used_voids.contains(&inst));
    }

    fn terminator(&mut self, end: &Terminator) {
        match end {
            Terminator::Exit { target, args } => {
                put!(self, "exit");
                self.label(*target);
                if !args.is_empty() {
                    self.arguments(args);
                }
            }
            Terminator::Return(Some(value)) => {
                put!(self, "return ");
                self.value(*value);
            }
            Terminator::Return(None) => put!(self, "return"),
            Terminator::Unreachable => put!(self, "unreachable"),
        }
    }

    fn construct(&mut self, construct: &Construct, depth: usize) {
        self.construct_header(construct);
        match &construct.kind {
            ConstructKind::If { then, otherwise, .. } => {
                self.region(then, depth);
                if otherwise.bare_exit() != Some(construct.merge.label) || !otherwise.end.operands().is_empty() {
                    self.out += " else";
                    self.region(otherwise, depth);
                }
            }
            ConstructKind::Loop(parts) => {
                self.out += " head";
                self.join(&parts.head, &parts.initial);
                self.region(&parts.body, depth);
                self.out += " next";
                self.join(&parts.next, &[]);
                self.region(&parts.continuing, depth);
            }
            ConstructKind::Switch { cases, .. } => {
                self.out += " {";
                for case in cases {
                    self.new_line(depth + 1);
                    self.case_header(case);
                    self.region(&case.body, depth + 1);
                }
                self.new_line(depth);
                self.out += "}";
            }
            ConstructKind::Block(body) => self.region(body, depth),
        }
    }

    fn construct_header(&mut self, construct: &Construct) {
        if !construct.merge.params.is_empty() {
            self.parameters(&construct.merge.params, &[]);
            put!(self, " = ");
        }
        let (keyword, operand) = match construct.kind {
            ConstructKind::If { condition, .. } => ("if ", Some(condition)),
            ConstructKind::Switch { selector, .. } => ("switch ", Some(selector)),
            ConstructKind::Loop(_) => ("loop", None),
            ConstructKind::Block(_) => ("block", None),
        };
        self.out += keyword;
        if let Some(operand) = operand {
            self.value(operand);
        }
        self.label(construct.merge.label);
        let control = construct.control.split_first().map(|(&mask, literals)| (mask, &[][..], literals));
        self.bracketed(control_grammar(&construct.kind), control.into_iter());
    }

    fn case_header(&mut self, case: &Case) {
        put!(self, "case");
        for value in &case.values {
            put!(self, " {value}");
        }
        self.out += if case.is_default { " default" } else { "" };
        self.join(&case.start, &case.initial);
    }
}
