//! Basic blocks, the edges between them, and the `OpPhi`s that the edges feed.

use rustc_hash::FxHashMap;
use spivot_ir::{Decorations, EntityRef, Join, Label, Op, Region, SecondaryMap, Value};

use super::{Id, Section, Words, Writer};

#[derive(Clone, Copy)]
struct Edge {
    from: Id,
    is_reachable: bool,
    /// Where its arguments start in `Body::arguments`.
    arguments: usize,
}

#[derive(Clone, Default)]
struct Target {
    id: Id,
    /// How many terminators name it.
    exits: u32,
    /// The edges written so far, if the join has parameters.
    edges: Vec<Edge>,
    is_reachable: bool,
}

/// The state of the function being written.
#[derive(Default)]
pub(super) struct Body {
    /// The open block; 0 after a terminator.
    pub block: Id,
    is_reachable: bool,
    pub loop_depth: u32,
    targets: SecondaryMap<Label, Target>,
    arguments: Vec<Value>,
    /// The block that each `OpSampledImage` was last written in.
    pub sampled_images: FxHashMap<Value, Id>,
}

impl Body {
    pub fn exits_to(&self, label: Label) -> u32 {
        self.targets[label].exits
    }

    pub fn is_reachable(&self) -> bool {
        self.is_reachable
    }
}

impl Writer<'_> {
    pub(super) fn begin_body(&mut self, entry: Id, body: &Region) {
        (self.body.block, self.body.is_reachable, self.debug.line) = (entry, true, None);
        self.body.arguments.clear();
        if !self.module.may_have_constructs() {
            return;
        }
        body.for_each_region(&mut |region| {
            if let Some(target) = region.end.target() {
                self.body.targets[target].exits += 1;
            }
        });
    }

    pub(super) fn begin_block(&mut self, id: Id, is_reachable: bool) {
        (self.body.block, self.body.is_reachable, self.debug.line) = (id, is_reachable, None);
        self.emit(Section::Code, Op::Label, &[id]);
    }

    pub(super) fn end_block(&mut self, op: Op, operands: &[u32]) {
        self.emit(Section::Code, op, operands);
        self.body.block = 0;
    }

    pub(super) fn label_id(&mut self, label: Label) -> Id {
        if self.body.targets[label].id == 0 {
            self.body.targets[label].id = self.new_id();
        }
        self.body.targets[label].id
    }

    /// Records an edge from the open block, and gives the id to branch to.
    pub(super) fn edge(&mut self, label: Label, args: &[Value]) -> Id {
        let Body { block, is_reachable, targets, arguments, .. } = &mut self.body;
        targets[label].is_reachable |= *is_reachable;
        if !args.is_empty() {
            targets[label].edges.push(Edge { from: *block, is_reachable: *is_reachable, arguments: arguments.len() });
            arguments.extend(args.iter().map(|&arg| self.aliases.get(arg).unwrap_or(arg)));
        }
        self.label_id(label)
    }

    /// Opens the block of a join whose edges have all been written.
    #[inline(never)]
    pub(super) fn begin_join(&mut self, join: &Join) {
        let (id, is_reachable) = (self.label_id(join.label), self.body.targets[join.label].is_reachable);
        let edges = std::mem::take(&mut self.body.targets[join.label].edges);
        self.begin_block(id, is_reachable);
        let mut trivial = Vec::new();
        for (index, &param) in join.params.iter().enumerate() {
            let argument = |edge: &Edge| self.body.arguments.get(edge.arguments + index).copied().unwrap_or(param);
            let incoming: Vec<(Value, Id)> = edges.iter().map(|edge| (argument(edge), edge.from)).collect();
            // A value that comes by every edge that can be taken dominates the join.
            let mut live = edges.iter().filter(|edge| edge.is_reachable || !is_reachable).map(argument);
            match live.next() {
                None => self.ids[param.index()] = self.write_blank(Op::Undef, self.module[param].ty),
                Some(first) if live.all(|other| other == first) => trivial.push((param, first)),
                Some(_) => {
                    let operands: Words = incoming.iter().flat_map(|&(value, from)| [self.id(value), from]).collect();
                    self.write_phi(param, &operands);
                }
            }
        }
        trivial.into_iter().for_each(|(param, value)| self.bind(param, value));
    }

    /// Makes a parameter stand for the one value that it can have.
    pub(super) fn bind(&mut self, param: Value, value: Value) {
        let module = self.module;
        if [Decorations::NONE, module[value].decorations].contains(&module[param].decorations) {
            self.alias(param, value);
        } else {
            self.write_copy(param, value);
        }
    }

    fn write_phi(&mut self, param: Value, incoming: &[u32]) {
        let mut words = Words::from_slice(&[self.type_id(self.module[param].ty), self.define(param)]);
        words.extend_from_slice(incoming);
        self.emit(Section::Code, Op::Phi, &words);
    }

    /// Branches to a loop's header and opens it. Returns, for each `OpPhi`, the index of its parameter and where in
    /// the code it has left room for the back edge.
    #[inline(never)]
    pub(super) fn begin_loop_head(
        &mut self,
        head: &Join,
        initial: &[Value],
        repeated: &[Value],
    ) -> Vec<(usize, usize)> {
        let (id, from) = (self.label_id(head.label), self.body.block);
        self.end_block(Op::Branch, &[id]);
        self.begin_block(id, self.body.is_reachable);
        let (mut holes, mut trivial) = (Vec::new(), Vec::new());
        for (index, (&param, &first)) in head.params.iter().zip(initial).enumerate() {
            if repeated.get(index).is_some_and(|&again| again == param || again == first) {
                trivial.push((param, first));
            } else {
                let first = self.id(first);
                self.write_phi(param, &[first, from, 0, 0]);
                holes.push((index, self.sections[Section::Code as usize].len() - 2));
            }
        }
        trivial.into_iter().for_each(|(param, value)| self.bind(param, value));
        holes
    }

    /// Completes the `OpPhi`s of a loop's header, now that its back edge is written.
    #[inline(never)]
    pub(super) fn end_loop_head(&mut self, head: &Join, holes: &[(usize, usize)]) {
        let back_edge = self.body.targets[head.label].edges.pop();
        for &(index, at) in holes {
            let incoming =
                back_edge.and_then(|edge| Some((*self.body.arguments.get(edge.arguments + index)?, edge.from)));
            let Some((value, from)) = incoming else { return self.fail(super::internal("a loop has no back edge")) };
            let operands = [self.id(value), from];
            self.sections[Section::Code as usize][at..at + 2].copy_from_slice(&operands);
        }
    }
}
