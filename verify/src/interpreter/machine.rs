//! The state of a run, and the loop that drives a batch of lanes through the blocks.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;
use spivot_ir::spirv::Scope;
use spivot_ir::{Module, Result, Span, Value, over_limit};

use super::cells::{Cause, Cell, Doubt, Register, Registers};
use super::objects::{MAX_BYTES, Objects};
use super::program::{Action, Block, Edge, End, Program, Step};
use super::races::Clock;
use super::stages::lanes_in_batch;
use super::{Settings, Variation};
use crate::random::Random;
use crate::{Fault, FaultKind, Outcome, Scene, Tile};

pub struct Machine<'a> {
    pub program: &'a Program<'a>,
    pub module: &'a Module,
    pub scene: &'a Scene,
    pub settings: Settings,
    pub registers: Registers,
    pub objects: Objects<'a>,
    pub lanes: Vec<Lane>,
    pub subgroup_size: usize,
    /// The one that a batch of fragments lies in.
    pub tile: Option<&'a Tile>,
    pub clock: Clock,
    pub random: Random,
    pub outcome: Outcome,
    pub is_stopped: bool,
    /// Cells on their way from one place to another.
    pub scratch: Vec<Cell>,
    reported: FxHashSet<(FaultKind, Span)>,
    has_lost_lanes: bool,
    /// For each block, the lanes that wait at its start.
    waiting: Vec<Vec<usize>>,
    ready: BinaryHeap<Reverse<usize>>,
    /// For the last block of each function, the way back to its present caller.
    returns: Vec<Option<&'a Edge>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Lane {
    pub invocation: u32,
    /// Its pixel, its vertex and instance, or its global id.
    pub position: [u32; 3],
    /// It is no invocation of the scene, and only completes a quad.
    pub is_filler: bool,
    pub is_discarded: bool,
    pub discarded_at: Span,
    /// It was stopped by a fault, so all its outputs are undefined.
    pub is_lost: bool,
}

impl Lane {
    pub fn is_helper(self) -> bool {
        self.is_filler || self.is_discarded
    }
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program<'a>, scene: &'a Scene, settings: Settings) -> Result<Machine<'a>> {
        let lanes = lanes_in_batch(program.shader, &scene.work);
        if (lanes * size_of::<Cell>()) as u64 * u64::from(program.frame) > MAX_BYTES {
            return Err(over_limit!(
                program.shader.entry().span,
                "the values of a workgroup are too large to run it: the limit is {} MiB",
                MAX_BYTES >> 20
            ));
        }
        let mut constants = program.constants.clone();
        let is_forgiven = |cell: &&mut Cell| settings.is_forgiving && cell.doubt.cause() == Some(Cause::Uninitialised);
        constants.iter_mut().filter(is_forgiven).for_each(|cell| cell.doubt = Doubt::NONE);
        let objects = Objects::new(program, scene, lanes, &mut constants)?;
        let is_compute = program.shader.entry().workgroup_size.is_some();
        let (mut subgroup_size, mut random) = (scene.subgroup_size.clamp(4, 128).next_power_of_two(), Random(0));
        if let Variation::Order(seed) | Variation::Rounding(seed) | Variation::Hardware(seed) = settings.variation {
            random = Random(seed);
        }
        if matches!(settings.variation, Variation::Order(_)) && !is_compute {
            subgroup_size = 4 << random.below(4);
        }
        Ok(Machine {
            program,
            module: &program.shader.module,
            scene,
            settings,
            registers: Registers::new(&constants, program.frame as usize, lanes),
            objects,
            lanes: Vec::new(),
            subgroup_size: subgroup_size as usize,
            tile: None,
            clock: Clock::new(if is_compute { lanes as u32 } else { 1 }, subgroup_size),
            random,
            outcome: Outcome { taken: vec![false; program.ways.len()], ..Outcome::default() },
            is_stopped: false,
            scratch: Vec::new(),
            reported: FxHashSet::default(),
            has_lost_lanes: false,
            waiting: vec![Vec::new(); program.blocks.len()],
            ready: BinaryHeap::new(),
            returns: vec![None; program.blocks.len()],
        })
    }

    /// Runs all of `lanes` to their end.
    pub fn run_batch(&mut self) {
        let (program, mut active) = (self.program, Vec::new());
        self.follow(&Edge { target: program.entry, moves: Vec::new() }, &Vec::from_iter(0..self.lanes.len()));
        while let Some(Reverse(index)) = self.ready.pop().filter(|_| !self.is_stopped) {
            active.clear();
            std::mem::swap(&mut active, &mut self.waiting[index]);
            active.sort_unstable();
            let block = &program.blocks[index];
            self.outcome.steps += block.cost * active.len() as u64;
            if self.outcome.steps > self.settings.step_limit {
                let message = format!("the run does not end within {} steps", self.settings.step_limit);
                self.report(active[0], FaultKind::StepLimit, block.span, || message, None);
                (self.outcome.is_void, self.is_stopped) = (true, true);
                return;
            }
            for step in &block.steps {
                self.execute(step, &active);
                if std::mem::take(&mut self.has_lost_lanes) {
                    active.retain(|&lane| !self.lanes[lane].is_lost && !self.is_stopped);
                }
            }
            self.leave(index, block, &active);
        }
    }

    fn execute(&mut self, Step { inst, action }: &Step, active: &[usize]) {
        let (inst, result) = (*inst, self.register(*inst));
        match action {
            Action::Gather(pieces) => active.iter().for_each(|&lane| self.registers.gather(result, pieces, lane)),
            Action::EachComponent(signature) => self.each_component(inst, signature, active),
            Action::Whole(signature) => self.whole(inst, signature, active),
            Action::Pair(signature, second, stored) => self.pair(inst, signature, *second, stored.as_deref(), active),
            Action::Select => self.select(inst, active),
            Action::ExtractDynamic => self.extract_dynamic(inst, active),
            Action::InsertDynamic => self.insert_dynamic(inst, active),
            Action::Variable(leaves) => self.start_variable(inst, leaves, active),
            Action::Chain { offset, indices } => self.chain(inst, *offset, indices, active),
            Action::Load(leaves) => self.load(inst, leaves, active),
            Action::Store(leaves) => self.store(inst, leaves, active),
            Action::Copy { to, from } => self.copy(inst, to, from, active),
            Action::ArrayLength { offset, stride } => self.array_length(inst, *offset, *stride, active),
            Action::ComparePointers(stride) => self.compare_pointers(inst, *stride, active),
            Action::Atomic => self.atomic(inst, active),
            Action::Barrier => self.barrier(inst, active),
            Action::Subgroup => self.subgroup(inst, active),
            Action::Derivative => self.derivative(inst, active),
            Action::Interpolate => self.interpolate_at(inst, active),
            Action::Image => self.image(inst, active),
            Action::Demote => self.discard(active, self.module[inst].span),
            Action::IsHelper => active.iter().for_each(|&lane| {
                self.registers.set(result, lane, 0, Cell::defined(self.lanes[lane].is_helper().into()));
            }),
        }
    }

    fn leave(&mut self, index: usize, block: &'a Block, active: &[usize]) {
        match &block.end {
            End::Jump(edge) => self.follow(edge, active),
            End::Branch { selector, cases, default, edges, first_way } => {
                for &lane in active {
                    let cell = self.registers.scalar(*selector, lane);
                    if !cell.is_defined() && !self.settings.follows_undefined {
                        self.depends_on_undefined(lane, cell.doubt, block.span, "this branch");
                    }
                    let way = cases.binary_search_by_key(&cell.bits, |case| case.0).map_or(*default, |at| cases[at].1);
                    if !self.lanes[lane].is_lost {
                        self.outcome.taken[first_way + way] |= !self.lanes[lane].is_filler;
                        self.follow(&edges[way], &[lane]);
                    }
                }
            }
            End::Call { enter, exit, back } => {
                self.returns[*exit] = Some(back);
                self.follow(enter, active);
            }
            End::Return => self.returns[index].into_iter().for_each(|back| self.follow(back, active)),
            End::Kill => self.discard(active, block.span),
            End::Unreachable => active.iter().for_each(|&lane| {
                let message = || "this place is reached, and was declared unreachable".into();
                self.fail(lane, FaultKind::Unreachable, block.span, message, None);
            }),
        }
    }

    #[inline]
    fn follow(&mut self, edge: &Edge, lanes: &[usize]) {
        for &lane in if edge.moves.is_empty() { &[] } else { lanes } {
            self.scratch.clear();
            edge.moves.iter().for_each(|&(_, arg)| self.scratch.extend_from_slice(self.registers.get(arg, lane)));
            let mut cells = self.scratch.iter();
            for &(param, _) in &edge.moves {
                self.registers.get_mut(param, lane).iter_mut().zip(&mut cells).for_each(|(to, from)| *to = *from);
            }
        }
        let block = self.program.targets[edge.target];
        if self.waiting[block].is_empty() && !lanes.is_empty() {
            self.ready.push(Reverse(block));
        }
        self.waiting[block].extend_from_slice(lanes);
    }

    fn discard(&mut self, active: &[usize], span: Span) {
        active.iter().for_each(|&lane| (self.lanes[lane].is_discarded, self.lanes[lane].discarded_at) = (true, span));
    }

    fn barrier(&mut self, inst: Value, active: &[usize]) {
        let Some(&first) = active.first() else { return };
        let is_whole = self.registers.scalar(self.argument(inst, 0), first).bits != Scope::Subgroup.0.into();
        if is_whole && active.len() < self.lanes.len() {
            let message = || "only some invocations of the workgroup reach this barrier".into();
            self.fail(first, FaultKind::DivergentBarrier, self.module[inst].span, message, None);
        }
        self.clock.pass_barrier(is_whole);
    }

    #[inline]
    pub fn register(&self, value: Value) -> Register {
        self.program.registers[value]
    }

    #[inline]
    pub fn argument(&self, inst: Value, index: usize) -> Register {
        self.register(self.module.args(inst)[index])
    }

    /// Puts things that a device may do in any order into this run's order.
    pub fn reorder<T>(&mut self, items: &mut [T]) {
        match self.settings.variation {
            Variation::Order(0) => items.reverse(),
            Variation::Order(_) => self.random.shuffle(items),
            _ => {}
        }
    }

    /// Notes a fault that leaves the rest of the run as good as it was.
    #[cold]
    pub fn report(
        &mut self,
        lane: usize,
        kind: FaultKind,
        span: Span,
        message: impl FnOnce() -> String,
        related: Option<(Span, &'static str)>,
    ) {
        let invocation = self.lanes.get(lane).map_or(0, |lane| lane.invocation);
        self.add_fault(Fault { kind, span, invocation, message: String::new(), related }, message);
    }

    pub fn add_fault(&mut self, fault: Fault, message: impl FnOnce() -> String) {
        if self.reported.insert((fault.kind, fault.span)) {
            self.outcome.faults.push(Fault { message: message(), ..fault });
        }
    }

    /// After this a lane could do anything. That is its own affair only if it has no way to reach the others.
    #[cold]
    pub fn fail(
        &mut self,
        lane: usize,
        kind: FaultKind,
        span: Span,
        message: impl FnOnce() -> String,
        related: Option<(Span, &'static str)>,
    ) {
        let (traits, is_helper) = (self.program.traits, self.lanes[lane].is_helper());
        if !is_helper {
            self.report(lane, kind, span, message, related);
        }
        self.outcome.has_strayed = true;
        if self.settings.is_forgiving && kind != FaultKind::Unreachable {
            return;
        }
        if is_helper || !traits.writes_shared && !traits.has_subgroups {
            self.lanes[lane].is_lost = true;
        } else {
            (self.outcome.is_void, self.is_stopped) = (true, self.settings.stops_when_void);
        }
        self.has_lost_lanes = true;
    }

    #[cold]
    pub fn depends_on_undefined(&mut self, lane: usize, doubt: Doubt, span: Span, what: &str) {
        let (kind, words, related) = match doubt.cause() {
            Some(Cause::Uninitialised) => (FaultKind::Uninitialised, "an uninitialised value", "it is declared here"),
            Some(Cause::OutOfBounds) => (FaultKind::OutOfBounds, "an index that is out of bounds", "it is used here"),
            _ => (FaultKind::UndefinedResult, "an undefined result", "it comes from here"),
        };
        let related = Some((self.module[doubt.source()].span, related)).filter(|&(at, _)| at != Span::NONE);
        self.fail(lane, kind, span, || format!("{what} depends on {words}"), related);
    }
}
