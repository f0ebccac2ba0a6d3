//! From regions to structured control flow. Every exit must be one that SPIR-V can take directly.

use spivot_ir::spirv::EnumKind;
use spivot_ir::{Case, Construct, ConstructKind, Loop, Op, Region, Statement, Terminator, Value};

use super::{Id, Section, Words, Writer};

impl Writer<'_> {
    pub(super) fn write_region(&mut self, region: &Region) {
        self.write_statements(region, region.end.target().map(|_| &region.end));
        self.write_terminator(&region.end);
    }

    /// `exit` is the branch that follows the statements, if the last of them may take it itself.
    fn write_statements(&mut self, region: &Region, exit: Option<&Terminator>) {
        for (index, statement) in region.statements.iter().enumerate() {
            match statement {
                _ if self.body.block == 0 => return,
                Statement::Inst(inst) => self.write_inst(*inst),
                Statement::Construct(construct) => {
                    self.write_construct(construct, exit.filter(|_| index + 1 == region.statements.len()));
                }
            }
        }
    }

    #[inline(never)]
    fn write_terminator(&mut self, end: &Terminator) {
        match end {
            _ if self.body.block == 0 => {}
            Terminator::Exit { target, args } => {
                let target = self.edge(*target, args);
                self.end_block(Op::Branch, &[target]);
            }
            Terminator::Return(Some(value)) => {
                let value = self.id(*value);
                self.end_block(Op::ReturnValue, &[value]);
            }
            Terminator::Return(None) => self.end_block(Op::Return, &[]),
            Terminator::Unreachable => self.end_block(Op::Unreachable, &[]),
        }
    }

    fn write_construct(&mut self, construct: &Construct, exit: Option<&Terminator>) {
        match &construct.kind {
            ConstructKind::If { condition, then, otherwise } => match self.leaving_arm(construct, [then, otherwise]) {
                Some(leaving) => return self.write_guard(construct, *condition, [then, otherwise], leaving, exit),
                None => self.write_selection(construct, *condition, [then, otherwise]),
            },
            ConstructKind::Loop(definition) => self.write_loop(construct, definition),
            ConstructKind::Switch { selector, cases } => self.write_switch(construct, *selector, cases),
            ConstructKind::Block(body) => {
                let (selector, start) = (self.u32_id(0), self.new_id());
                self.write_merge(construct, None);
                self.end_block(Op::Switch, &[selector, start]);
                self.begin_block(start, self.body.is_reachable());
                self.write_region(body);
            }
        }
        self.begin_join(&construct.merge);
    }

    #[inline(never)]
    fn write_merge(&mut self, construct: &Construct, continue_target: Option<Id>) {
        self.locate(construct.span);
        let (op, kind) = match continue_target {
            Some(_) => (Op::LoopMerge, EnumKind::LoopControl),
            None => (Op::SelectionMerge, EnumKind::SelectionControl),
        };
        let mut words = Words::from_slice(&[self.label_id(construct.merge.label)]);
        words.extend(continue_target);
        words.push(self.enumerant(kind, construct.control.first().copied().unwrap_or(0)));
        words.extend(construct.control.iter().copied().skip(1));
        self.emit(Section::Code, op, &words);
    }

    /// For an `If` that needs no merge: the arm that does nothing but leave. The other is then just what follows.
    fn leaving_arm(&self, construct: &Construct, arms: [&Region; 2]) -> Option<usize> {
        let merge = construct.merge.label;
        let leaving = arms.iter().position(|arm| arm.bare_exit().is_some_and(|target| target != merge))?;
        let falls_through = arms[1 - leaving].end.target() == Some(merge);
        (construct.control.is_empty() && self.body.exits_to(merge) == u32::from(falls_through)).then_some(leaving)
    }

    /// A conditional branch without a merge.
    fn write_guard(
        &mut self,
        construct: &Construct,
        condition: Value,
        arms: [&Region; 2],
        leaving: usize,
        exit: Option<&Terminator>,
    ) {
        let staying = arms[1 - leaving];
        let falls_through = staying.end.target() == Some(construct.merge.label);
        let next = if falls_through { exit } else { Some(&staying.end) };
        let direct = next.filter(|next| {
            staying.statements.is_empty() && next.target().is_some_and(|it| Some(it) != arms[leaving].end.target())
        });
        if falls_through && direct.is_some() {
            self.bind_results(construct, staying);
        }
        self.locate(construct.span);
        let mut ends = [direct; 2];
        ends[leaving] = Some(&arms[leaving].end);
        let blocks = self.write_conditional_branch(condition, ends);
        if direct.is_some() {
            return;
        }
        self.begin_block(blocks[1 - leaving], self.body.is_reachable());
        if !falls_through {
            return self.write_region(staying);
        }
        self.write_statements(staying, None);
        if self.body.block != 0 {
            self.bind_results(construct, staying);
        }
    }

    fn bind_results(&mut self, construct: &Construct, arm: &Region) {
        construct.merge.params.iter().zip(arm.end.operands()).for_each(|(&param, &arg)| self.bind(param, arg));
    }

    /// Each side takes its exit, or else goes to a new block. Returns the ids of the two.
    #[inline(never)]
    fn write_conditional_branch(&mut self, condition: Value, exits: [Option<&Terminator>; 2]) -> [Id; 2] {
        let blocks = exits.map(|exit| match exit {
            Some(Terminator::Exit { target, args }) => self.edge(*target, args),
            _ => self.new_id(),
        });
        let condition = self.id(condition);
        self.end_block(Op::BranchConditional, &[condition, blocks[0], blocks[1]]);
        blocks
    }

    fn write_selection(&mut self, construct: &Construct, condition: Value, arms: [&Region; 2]) {
        let mut exits = arms.map(|arm| arm.bare_exit().map(|_| &arm.end));
        // The two targets must differ.
        if arms[0].bare_exit() == arms[1].bare_exit() {
            exits[0] = None;
        }
        let is_reachable = self.body.is_reachable();
        self.write_merge(construct, None);
        let blocks = self.write_conditional_branch(condition, exits);
        for side in [0, 1] {
            if exits[side].is_none() {
                self.begin_block(blocks[side], is_reachable);
                self.write_region(arms[side]);
            }
        }
    }

    fn write_loop(&mut self, construct: &Construct, definition: &Loop) {
        let Loop { head, initial, body, next, continuing } = definition;
        let holes = self.begin_loop_head(head, initial, continuing.end.operands());
        let (start, continue_target) = (self.new_id(), self.label_id(next.label));
        self.write_merge(construct, Some(continue_target));
        self.end_block(Op::Branch, &[start]);
        self.body.loop_depth += 1;
        self.begin_block(start, self.body.is_reachable());
        self.write_region(body);
        self.begin_join(next);
        self.write_region(continuing);
        self.body.loop_depth -= 1;
        self.end_loop_head(head, &holes);
    }

    fn write_switch(&mut self, construct: &Construct, selector: Value, cases: &[Case]) {
        self.write_switch_header(construct, selector, cases);
        for case in cases {
            if !self.goes_straight_to_merge(construct, case) {
                self.begin_join(&case.start);
                self.write_region(&case.body);
            }
        }
    }

    /// An `OpPhi` can tell only one edge from the header apart, and that one is left to the default.
    fn goes_straight_to_merge(&self, construct: &Construct, case: &Case) -> bool {
        case.body.bare_exit() == Some(construct.merge.label)
            && case.start.params.is_empty()
            && self.body.exits_to(case.start.label) == 0
            && (case.is_default || construct.merge.params.is_empty())
    }

    #[inline(never)]
    fn write_switch_header(&mut self, construct: &Construct, selector: Value, cases: &[Case]) {
        let scalar = self.module.types.scalar_of(self.module[selector].ty);
        let (bits, is_signed) = scalar.map_or((32, false), |scalar| (scalar.bits().clamp(1, 64), scalar.is_signed()));
        let mut words = Words::from_slice(&[self.id(selector), 0]);
        // In the order of the cases, since one that falls through must come just before the next.
        for case in cases.iter().filter(|case| case.is_default || !case.values.is_empty()) {
            let target = if self.goes_straight_to_merge(construct, case) {
                self.edge(construct.merge.label, case.body.end.operands())
            } else {
                self.edge(case.start.label, &case.initial)
            };
            if case.is_default {
                words[1] = target;
            }
            for &value in &case.values {
                let spare = 64 - bits;
                let value = if is_signed { ((value << spare) as i64 >> spare) as u64 } else { value };
                words.push(value as u32);
                words.extend((bits > 32).then_some((value >> 32) as u32));
                words.push(target);
            }
        }
        self.write_merge(construct, None);
        self.end_block(Op::Switch, &words);
    }
}
