//! From blocks to regions.
//!
//! Blocks are read in the order of the regions that they fall into, which has definitions before uses. A merge
//! block, continue target, loop header or case is an *exit target* while its construct is being read, and a branch
//! to it is an `Exit`. Any other block that several blocks branch to is a *late join*: once all of them have been
//! read, what was read since the first is wrapped in a `Block`, and reading goes on at the join.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spivot_ir::{
    Case, Construct, ConstructKind, Join, Label, Loop, MAX_NESTING, Op, Place, Region, Result, Span, Statement,
    Terminator, Value, invalid, over_limit, stack,
};

use crate::binary::Instruction;
use crate::blocks::{BlockIndex, Blocks, switch_cases};
use crate::reader::{Id, Operands, Reader};

/// Where control goes next.
enum Next {
    /// On in the same region, with the values for the block's phis.
    Block(BlockIndex, Vec<Value>),
    /// On in the same region, into a loop header whose loop is being read.
    LoopBody(BlockIndex),
    End(Terminator),
}

#[derive(Clone, Copy, Default)]
struct BlockState {
    target: Option<Label>,
    /// How many edges to it have been read.
    arrivals: u32,
    is_read: bool,
}

struct Structurer<'r, 'a> {
    reader: &'r mut Reader<'a>,
    blocks: &'r Blocks,
    states: Vec<BlockState>,
    /// Each with the count of late joins before it.
    late_joins: Vec<(usize, BlockIndex, Join)>,
    late_join_count: usize,
    /// For a case that can be fallen into: its index in `open_cases`, and the case that does so.
    fallthroughs: FxHashMap<BlockIndex, (usize, Option<usize>)>,
    /// For each switch that is being read, the case that is.
    open_cases: Vec<usize>,
    depth: usize,
}

pub fn read_body(reader: &mut Reader, blocks: &Blocks) -> Result<Region> {
    if let Some(phi) = blocks.phis[blocks.list[0].phis.clone()].first() {
        return Err(invalid!(phi.span, "a function's first block cannot have a phi"));
    }
    let mut structurer = Structurer {
        reader,
        blocks,
        states: vec![BlockState::default(); blocks.list.len()],
        late_joins: Vec::new(),
        late_join_count: 0,
        fallthroughs: FxHashMap::default(),
        open_cases: Vec::new(),
        depth: 0,
    };
    let body = structurer.region(Next::Block(0, Vec::new()))?;
    match structurer.late_joins.first() {
        Some(&(_, block, _)) => Err(structurer.unstructured(block)),
        None => Ok(body),
    }
}

/// Edges and joins.
impl<'a> Structurer<'_, 'a> {
    fn instruction(&self, position: usize) -> Result<Instruction<'a>> {
        Instruction::at(self.reader.words, position)
    }

    fn label_id(&self, block: BlockIndex) -> u32 {
        self.reader.words[self.blocks.list[block].start + 1]
    }

    #[cold]
    fn unstructured(&self, block: BlockIndex) -> spivot_ir::Error {
        let span = Span(4 * self.blocks.list[block].start as u32);
        invalid!(span, "the branches to this block are not structured control flow")
    }

    /// A join with a new parameter for each phi of the block.
    fn join_for(&mut self, block: BlockIndex) -> Result<Join> {
        let mut params = Vec::new();
        for phi in &self.blocks.phis[self.blocks.list[block].phis.clone()] {
            let param = self.reader.module.phi(phi.ty, phi.span);
            self.reader.annotate(phi.id, param)?;
            params.push(param);
        }
        Ok(self.reader.module.new_join(params))
    }

    fn edge_args(&self, from: BlockIndex, to: BlockIndex) -> Result<Vec<Value>> {
        let from = self.label_id(from);
        let arg = |index: usize| {
            let span = self.blocks.phis[index].span;
            let id = self
                .blocks
                .incoming(index, from)
                .ok_or_else(|| invalid!(span, "the phi has no value for block %{from}"))?;
            self.reader.value(id).and_then(|value| self.reader.unrefined(value)).map_err(|error| error.or_at(span))
        };
        self.blocks.list[to].phis.clone().map(arg).collect()
    }

    fn edge(&mut self, from: BlockIndex, to: BlockIndex) -> Result<Next> {
        let args = self.edge_args(from, to)?;
        self.states[to].arrivals += 1;
        if let Some((switch, source)) = self.fallthroughs.get_mut(&to)
            && source.replace(self.open_cases[*switch]).is_some_and(|other| other != self.open_cases[*switch])
        {
            return Err(self.unstructured(to));
        }
        let target = match self.states[to] {
            BlockState { target: Some(target), .. } => target,
            BlockState { is_read: true, .. } => return Err(self.unstructured(to)),
            _ if self.blocks.list[to].predecessors <= 1 => return Ok(Next::Block(to, args)),
            _ => self.add_late_join(to)?,
        };
        Ok(Next::End(Terminator::Exit { target, args }))
    }

    fn add_late_join(&mut self, block: BlockIndex) -> Result<Label> {
        // Each one may add a level of nesting.
        if self.late_join_count == MAX_NESTING {
            return Err(over_limit!(
                Span::NONE,
                "more than {MAX_NESTING} blocks join paths without being merge blocks"
            ));
        }
        stack::allow(self.late_join_count)?;
        let join = self.join_for(block)?;
        let label = join.label;
        self.late_joins.push((self.late_join_count, block, join));
        self.late_join_count += 1;
        self.states[block].target = Some(label);
        Ok(label)
    }

    /// A late join that was first reached after `mark`, and that nothing more will reach.
    fn take_complete_join(&mut self, mark: usize) -> Option<(Join, Next)> {
        let is_complete = |block: BlockIndex| self.states[block].arrivals >= self.blocks.list[block].predecessors;
        let index = self.late_joins.iter().rposition(|&(number, block, _)| number >= mark && is_complete(block))?;
        let (_, block, join) = self.late_joins.remove(index);
        self.states[block].target = None;
        let next = Next::Block(block, join.params.clone());
        Some((join, next))
    }

    /// Makes a block an exit target. If it is one already, branches go on to mean that, and the join stays unused.
    fn open_target(&mut self, block: BlockIndex) -> Result<Join> {
        if self.states[block].target.is_some() || self.states[block].is_read {
            return Ok(self.reader.module.new_join(Vec::new()));
        }
        let join = self.join_for(block)?;
        self.states[block].target = Some(join.label);
        Ok(join)
    }

    /// Where control goes after the construct whose merge `open_target` gave.
    fn close_target(&mut self, block: BlockIndex, join: &mut Join) -> Next {
        let state = &mut self.states[block];
        if state.target.take_if(|target| *target == join.label).is_some() && state.arrivals > 0 {
            return Next::Block(block, join.params.clone());
        }
        join.params.clear();
        Next::End(Terminator::Unreachable)
    }
}

/// Regions.
impl Structurer<'_, '_> {
    fn region(&mut self, next: Next) -> Result<Region> {
        self.finish_region(Vec::new(), next, self.late_join_count)
    }

    /// Reads on from `next`. Late joins that were first reached after `mark` may end up in this region.
    fn finish_region(&mut self, mut statements: Vec<Statement>, mut next: Next, mark: usize) -> Result<Region> {
        if self.depth > MAX_NESTING {
            return Err(over_limit!(Span::NONE, "control flow nests more than {MAX_NESTING} deep"));
        }
        stack::allow(self.depth)?;
        self.depth += 1;
        // No statement before this one exits to a late join of this region.
        let mut settled = 0;
        let end = loop {
            let block = match next {
                Next::End(end) => match self.wrap_for_late_join(&mut statements, settled, end, mark) {
                    Next::End(end) => break end,
                    onward => {
                        next = onward;
                        continue;
                    }
                },
                Next::Block(block, args) if self.is_loop_header(block) => {
                    next = self.read_loop(block, args, &mut statements)?;
                    continue;
                }
                Next::Block(block, args) => self.bind_phis(block, &args, &mut statements)?,
                Next::LoopBody(block) => block,
            };
            self.read_instructions(block, &mut statements)?;
            if self.late_joins.last().is_none_or(|&(number, ..)| number < mark) {
                settled = statements.len();
            }
            let terminator = self.instruction(self.blocks.list[block].terminator)?;
            next = self
                .read_terminator(block, terminator, &mut statements)
                .map_err(|error| error.or_at(terminator.span()))?;
        };
        self.depth -= 1;
        Ok(Region { statements, end })
    }

    #[inline(never)]
    fn wrap_for_late_join(
        &mut self,
        statements: &mut Vec<Statement>,
        first: usize,
        end: Terminator,
        mark: usize,
    ) -> Next {
        let Some((join, next)) = self.take_complete_join(mark) else { return Next::End(end) };
        let body = Region { statements: statements.split_off(first), end };
        statements.push(Statement::construct(ConstructKind::Block(body), join, Span::NONE));
        next
    }

    fn is_loop_header(&self, block: BlockIndex) -> bool {
        self.blocks.list[block].merge.is_some_and(|position| Op(self.reader.words[position] as u16) == Op::LoopMerge)
    }

    #[inline(never)]
    fn bind_phis(&mut self, block: BlockIndex, args: &[Value], out: &mut Vec<Statement>) -> Result<BlockIndex> {
        if std::mem::replace(&mut self.states[block].is_read, true) {
            return Err(self.unstructured(block));
        }
        for (phi, &arg) in self.blocks.phis[self.blocks.list[block].phis.clone()].iter().zip(args) {
            if self.reader.module[arg].ty != phi.ty {
                return Err(invalid!(phi.span, "a value of the phi does not have the phi's type"));
            }
            // With one predecessor there is no parameter, so a copy carries the phi's name and decorations.
            let mut value = arg;
            if self.reader.module[arg].span != phi.span && self.reader.annotations.has_any(phi.id) {
                value = self.reader.module.add(Place::Local, Op::CopyObject, phi.ty, &[arg], &[], phi.span);
                self.reader.annotate(phi.id, value)?;
                out.push(Statement::Inst(value));
            }
            self.reader.define(phi.id, Id::Value(value)).map_err(|error| error.or_at(phi.span))?;
        }
        Ok(block)
    }

    #[inline(never)]
    fn read_instructions(&mut self, block: BlockIndex, statements: &mut Vec<Statement>) -> Result<()> {
        let positions = &self.blocks.instructions[self.blocks.list[block].instructions.clone()];
        statements.reserve(positions.len());
        for &position in positions {
            let inst = self.instruction(position as usize)?;
            self.reader.instruction(inst, statements).map_err(|error| error.or_at(inst.span()))?;
        }
        Ok(())
    }

    fn read_terminator(
        &mut self,
        block: BlockIndex,
        inst: Instruction,
        statements: &mut Vec<Statement>,
    ) -> Result<Next> {
        let selection = self.blocks.list[block].merge.filter(|_| !self.is_loop_header(block));
        match (inst.op, inst.operands) {
            (Op::Branch, &[to]) => self.edge(block, self.blocks.index(self.reader, to)?),
            (Op::BranchConditional, &[_, yes, no, ..]) if yes == no => {
                self.edge(block, self.blocks.index(self.reader, yes)?)
            }
            (Op::BranchConditional, _) if selection.is_none() => self.read_bare_branch(block, inst, statements),
            (Op::BranchConditional | Op::Switch, _) => match selection {
                Some(position) => self.read_selection(block, self.instruction(position)?, inst, statements),
                None => Err(invalid!(inst.span(), "OpSwitch must follow OpSelectionMerge")),
            },
            (Op::Return, []) => Ok(Next::End(Terminator::Return(None))),
            (Op::ReturnValue, &[value]) => {
                let value = self.reader.unrefined(self.reader.value(value)?)?;
                Ok(Next::End(Terminator::Return(Some(value))))
            }
            (Op::Unreachable, []) => Ok(Next::End(Terminator::Unreachable)),
            (op, _) if op.is_abort() => {
                self.reader.instruction(inst, statements).map(|()| Next::End(Terminator::Unreachable))
            }
            _ => Err(invalid!(inst.span(), "the instruction has the wrong number of operands")),
        }
    }

    /// The merge block, and the control mask with its literals.
    #[inline(never)]
    fn merge_operands(&mut self, merge: Instruction) -> Result<(BlockIndex, SmallVec<[u32; 2]>)> {
        let labels = if merge.op == Op::LoopMerge { 2 } else { 1 };
        let mut operands = Operands::default();
        let grammar = merge.op.info().map_or(&[][..], |info| &info.operands()[labels..]);
        self.reader.decode(merge, grammar, merge.operands.get(labels..).unwrap_or(&[]), &mut operands)?;
        let block = self.blocks.index(self.reader, merge.operands[0]).map_err(|error| error.or_at(merge.span()))?;
        Ok((block, SmallVec::from_slice(&operands.literals)))
    }
}

/// Selections.
impl Structurer<'_, '_> {
    fn branch_edges(&mut self, block: BlockIndex, branch: Instruction) -> Result<(Value, Next, Next)> {
        let ([condition, yes, no], _) = branch.split()?;
        let (yes, no) = (self.blocks.index(self.reader, yes)?, self.blocks.index(self.reader, no)?);
        Ok((self.reader.value(condition)?, self.edge(block, yes)?, self.edge(block, no)?))
    }

    /// A conditional branch without a merge. If one side exits, the other goes on in this region.
    #[inline(never)]
    fn read_bare_branch(
        &mut self,
        block: BlockIndex,
        branch: Instruction,
        statements: &mut Vec<Statement>,
    ) -> Result<Next> {
        let mark = self.late_join_count;
        let (condition, yes, no) = self.branch_edges(block, branch)?;
        let yes_block = self.blocks.index(self.reader, branch.operands[1])?;
        let is_yes_back_edge = self.states[yes_block].is_read;
        let mut merge = self.reader.module.new_join(Vec::new());
        let onward = Region::ending(Terminator::exit(merge.label));
        let (then, otherwise, next) = match (yes, no) {
            (Next::End(exit), next) if !is_yes_back_edge || !matches!(next, Next::End(_)) => {
                (Region::ending(exit), onward, next)
            }
            (next, Next::End(exit)) => (onward, Region::ending(exit), next),
            (yes, no) => {
                let (then, otherwise) = (self.region(yes)?, self.region(no)?);
                let next;
                (merge, next) = self.take_complete_join(mark).unwrap_or((merge, Next::End(Terminator::Unreachable)));
                (then, otherwise, next)
            }
        };
        statements.push(Statement::construct(ConstructKind::If { condition, then, otherwise }, merge, branch.span()));
        Ok(next)
    }

    #[inline(never)]
    fn read_selection(
        &mut self,
        block: BlockIndex,
        merge: Instruction,
        branch: Instruction,
        statements: &mut Vec<Statement>,
    ) -> Result<Next> {
        let (merge_block, control) = self.merge_operands(merge)?;
        let (merge, mark, span) = (self.open_target(merge_block)?, self.late_join_count, branch.span());
        let kind = if branch.op == Op::Switch {
            self.read_switch(block, branch)?
        } else {
            let (condition, yes, no) = self.branch_edges(block, branch)?;
            ConstructKind::If { condition, then: self.region(yes)?, otherwise: self.region(no)? }
        };
        let mut construct = Box::new(Construct { kind, merge, control, span });
        if let Some((early, onward)) = self.take_complete_join(mark) {
            // The arms join before the merge: they end there, and a block holds them and what follows.
            let merge = std::mem::replace(&mut construct.merge, early);
            let body = self.finish_region(vec![Statement::Construct(construct)], onward, mark)?;
            construct = Box::new(Construct { kind: ConstructKind::Block(body), merge, control: SmallVec::new(), span });
        }
        let next = self.close_target(merge_block, &mut construct.merge);
        statements.push(Statement::Construct(construct));
        Ok(next)
    }

    #[inline(never)]
    fn read_switch(&mut self, block: BlockIndex, switch: Instruction) -> Result<ConstructKind> {
        let selector = self.reader.value(switch.split::<2>()?.0[0])?;
        let (targets, mut cases) = self.declare_cases(block, switch)?;
        self.open_cases.push(0);
        for (index, (&target, case)) in targets.iter().zip(&mut cases).enumerate() {
            self.open_cases.pop();
            self.open_cases.push(index);
            let next = if self.states[target].target == Some(case.start.label) {
                Next::Block(target, case.start.params.clone())
            } else {
                self.edge(block, target)?
            };
            case.body = self.region(next)?;
        }
        self.open_cases.pop();
        Ok(ConstructKind::Switch { selector, cases: self.order_cases(&targets, cases)? })
    }

    /// One case for each distinct target, still without its body.
    #[inline(never)]
    fn declare_cases(&mut self, block: BlockIndex, switch: Instruction) -> Result<(Vec<BlockIndex>, Vec<Case>)> {
        let (mut targets, mut cases) = (Vec::new(), Vec::<Case>::new());
        let mut case_of_label: FxHashMap<u32, usize> = FxHashMap::default();
        let valued = switch_cases(self.reader, switch)?.map(|(value, label)| (Some(value), label));
        for (value, label) in valued.chain([(None, switch.operands[1])]) {
            let index = *case_of_label.entry(label).or_insert(cases.len());
            if index == cases.len() {
                let target = self.blocks.index(self.reader, label)?;
                let can_be_fallen_into = self.blocks.list[target].predecessors > 1;
                let start = if can_be_fallen_into {
                    self.open_target(target)?
                } else {
                    self.reader.module.new_join(Vec::new())
                };
                let mut initial = Vec::new();
                if self.states[target].target == Some(start.label) {
                    initial = self.edge_args(block, target)?;
                    self.fallthroughs.insert(target, (self.open_cases.len(), None));
                }
                targets.push(target);
                cases.push(Case { values: Vec::new(), is_default: false, start, initial, body: Region::default() });
            }
            cases[index].values.extend(value);
            cases[index].is_default |= value.is_none();
        }
        Ok((targets, cases))
    }

    /// Puts each case that is fallen into right after the one that falls.
    #[inline(never)]
    fn order_cases(&mut self, targets: &[BlockIndex], cases: Vec<Case>) -> Result<Vec<Case>> {
        let mut follower = vec![None; cases.len()];
        let mut is_follower = vec![false; cases.len()];
        for (index, (&target, case)) in targets.iter().zip(&cases).enumerate() {
            if self.states[target].target.take_if(|label| *label == case.start.label).is_some()
                && let Some((_, Some(source))) = self.fallthroughs.remove(&target)
            {
                is_follower[index] = true;
                follower[source] = Some(index);
            }
        }
        let firsts = (0..cases.len()).filter(|&index| !is_follower[index]);
        let order = firsts.flat_map(|first| std::iter::successors(Some(first), |&index| follower[index]));
        let mut unplaced: Vec<Option<Case>> = cases.into_iter().map(Some).collect();
        let ordered = order.filter_map(|index| unplaced[index].take()).collect();
        match unplaced.iter().position(Option::is_some) {
            Some(index) => Err(self.unstructured(targets[index])),
            None => Ok(ordered),
        }
    }
}

/// Loops.
impl Structurer<'_, '_> {
    #[inline(never)]
    fn read_loop(&mut self, header: BlockIndex, initial: Vec<Value>, statements: &mut Vec<Statement>) -> Result<Next> {
        let inst = self.instruction(self.blocks.list[header].merge.unwrap_or_default())?;
        let (merge_block, control) = self.merge_operands(inst)?;
        let continue_block =
            self.blocks.index(self.reader, inst.operands[1]).map_err(|error| error.or_at(inst.span()))?;
        let head = self.join_for(header)?;
        self.bind_phis(header, &head.params, statements)?;
        // The header may also be a case, which it is not from inside the loop.
        let (outer_target, outer_case) = (self.states[header].target.take(), self.fallthroughs.remove(&header));
        let mut merge = self.open_target(merge_block)?;
        let mut next =
            if continue_block == header { self.join_for(header)? } else { self.open_target(continue_block)? };
        self.states[header].target = (continue_block == header).then_some(next.label);
        let body = self.region(Next::LoopBody(header)).map_err(|error| error.or_at(inst.span()))?;

        let back_edge = |args: &Join| Next::End(Terminator::Exit { target: head.label, args: args.params.clone() });
        let first = if continue_block == header {
            back_edge(&next)
        } else {
            match self.close_target(continue_block, &mut next) {
                Next::End(_) => back_edge(&head),
                reached => reached,
            }
        };
        self.states[header].target = Some(head.label);
        let continuing = self.region(first)?;
        self.states[header].target = outer_target;
        self.fallthroughs.extend(outer_case.map(|case| (header, case)));

        let after = self.close_target(merge_block, &mut merge);
        let kind = ConstructKind::Loop(self.canonical(Loop { head, initial, body, next, continuing }, merge.label));
        statements.push(Statement::Construct(Box::new(Construct { kind, merge, control, span: inst.span() })));
        Ok(after)
    }

    /// Moves a continuing region that does not have the shape that `Loop` asks for to the end of the body.
    #[inline(never)]
    fn canonical(&mut self, mut cycle: Loop, merge: Label) -> Loop {
        let (mut back_edges, mut other_ways_out) = (0, 0);
        cycle.continuing.for_each_region(&mut |region| {
            back_edges += usize::from(region.end.target() == Some(cycle.head.label));
            other_ways_out +=
                usize::from(region.end.target() == Some(merge) || matches!(region.end, Terminator::Return(_)));
        });
        let last = cycle.continuing.statements.last().and_then(Statement::as_construct);
        let has_final_break = last.is_some_and(|last| {
            let exits_to = |label| last.regions().any(|arm| arm.bare_exit() == Some(label));
            matches!(last.kind, ConstructKind::If { .. })
                && last.merge.params.is_empty()
                && exits_to(merge)
                && exits_to(last.merge.label)
        });
        let ends_in_back_edge = cycle.continuing.end.target() == Some(cycle.head.label);
        if !ends_in_back_edge || back_edges != 1 || other_ways_out != usize::from(has_final_break) {
            cycle.move_continuing_into_body(&mut self.reader.module);
        }
        cycle
    }
}
