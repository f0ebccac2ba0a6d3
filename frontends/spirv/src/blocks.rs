//! The control-flow graph of one function, as the module states it.

use std::ops::Range;

use smallvec::SmallVec;
use spivot_ir::{Op, OpSet, Result, Span, Type, invalid, ops_where};

use crate::binary::Instruction;
use crate::reader::{Id, Reader};

/// An index into `Blocks::list`.
pub type BlockIndex = usize;

/// What `scan_instruction` may do more with than list it.
static STRUCTURAL: OpSet = ops_where!(|op| is_terminator(op)
    || matches!(
        op,
        Op::Nop
            | Op::Line
            | Op::NoLine
            | Op::ExtInst
            | Op::ExtInstWithForwardRefsKHR
            | Op::Label
            | Op::FunctionEnd
            | Op::Undef
            | Op::Phi
            | Op::SelectionMerge
            | Op::LoopMerge
    ));

pub struct Block {
    /// The position of its `OpLabel`.
    pub start: usize,
    /// The position of its merge instruction, if it has one.
    pub merge: Option<usize>,
    pub terminator: usize,
    /// In `Blocks::phis`.
    pub phis: Range<usize>,
    /// In `Blocks::instructions`.
    pub instructions: Range<usize>,
    /// How many reachable blocks branch to it, other than by a back edge.
    pub predecessors: u32,
}

pub struct Phi {
    pub id: u32,
    pub ty: Type,
    pub span: Span,
}

/// Reused from one function to the next.
#[derive(Default)]
pub struct Blocks {
    pub list: Vec<Block>,
    pub phis: Vec<Phi>,
    /// The positions of the instructions that compute or do something.
    pub instructions: Vec<u32>,
    /// (index in `phis`, label of the predecessor, id of the value), sorted.
    incoming: Vec<(u32, u32, u32)>,
    /// How many blocks the functions before this one had.
    earlier: usize,
}

impl Blocks {
    /// Reads the function whose first `OpLabel` is at `position`. Returns the position after its end.
    pub fn scan(&mut self, reader: &mut Reader, mut position: usize) -> Result<usize> {
        self.earlier += self.list.len();
        self.list.clear();
        self.phis.clear();
        self.instructions.clear();
        self.incoming.clear();
        // An instruction has about four words, and the first function makes room for all.
        self.instructions.reserve((reader.words.len() - position) / 4);
        let mut open = None;
        loop {
            let inst = Instruction::at(reader.words, position)?;
            position = inst.end();
            if open.is_some() && !STRUCTURAL.contains(inst.op) {
                self.instructions.push(inst.position as u32);
                continue;
            }
            if inst.op == Op::FunctionEnd && open.is_none() {
                break;
            }
            self.scan_instruction(reader, inst, &mut open).map_err(|error| error.or_at(inst.span()))?;
        }
        self.incoming.sort_unstable();
        self.count_predecessors(reader)?;
        Ok(position)
    }

    #[inline]
    fn scan_instruction(&mut self, reader: &mut Reader, inst: Instruction, open: &mut Option<Block>) -> Result<()> {
        match (inst.op, &mut *open) {
            (Op::Nop, _) => {}
            (Op::Line | Op::NoLine, _) => reader.line(inst)?,
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, _) if reader.skip_if_descriptive(inst)? => {}
            (Op::Label, None) => {
                reader.define(inst.split::<1>()?.0[0], Id::Block((self.earlier + self.list.len()) as u32))?;
                let (phis, instructions) = (self.phis.len()..0, self.instructions.len()..0);
                *open = Some(Block {
                    start: inst.position,
                    merge: None,
                    terminator: 0,
                    phis,
                    instructions,
                    predecessors: 0,
                });
            }
            (Op::Label | Op::FunctionEnd, Some(_)) => {
                return Err(invalid!(inst.span(), "the block before this has no terminator"));
            }
            (_, None) => return Err(invalid!(inst.span(), "this instruction is outside any block")),
            (Op::Undef, _) => reader.constant(inst)?,
            (Op::Phi, _) => self.scan_phi(reader, inst)?,
            (Op::SelectionMerge | Op::LoopMerge, Some(block)) => block.merge = Some(inst.position),
            (op, Some(block)) if is_terminator(op) => {
                block.terminator = inst.position;
                (block.phis.end, block.instructions.end) = (self.phis.len(), self.instructions.len());
                self.list.extend(open.take());
                reader.line(inst)?;
            }
            _ => self.instructions.push(inst.position as u32),
        }
        Ok(())
    }

    fn scan_phi(&mut self, reader: &Reader, inst: Instruction) -> Result<()> {
        let ([ty, id], rest) = inst.split()?;
        let (pairs, []) = rest.as_chunks() else { return Err(inst.too_short()) };
        self.incoming.extend(pairs.iter().map(|&[value, from]| (self.phis.len() as u32, from, value)));
        self.phis.push(Phi { id, ty: reader.value_type(ty)?, span: inst.span() });
        Ok(())
    }

    /// The id that a phi takes when it is reached from the block with this label.
    pub fn incoming(&self, phi: usize, from: u32) -> Option<u32> {
        let found = self.incoming.binary_search_by_key(&(phi as u32, from), |&(phi, from, _)| (phi, from));
        found.ok().map(|index| self.incoming[index].2)
    }

    pub fn index(&self, reader: &Reader, label: u32) -> Result<BlockIndex> {
        match reader.id(label) {
            Id::Block(number) if number as usize >= self.earlier => Ok(number as usize - self.earlier),
            _ => Err(invalid!(Span::NONE, "%{label} is not a block of this function")),
        }
    }

    /// A depth-first walk from the entry: an edge to a block that is still open is a back edge.
    fn count_predecessors(&mut self, reader: &mut Reader) -> Result<()> {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            Unseen,
            Open,
            Done,
        }
        enum Step {
            Enter(BlockIndex),
            Leave(BlockIndex),
        }
        if self.list.len() == 1 {
            return Ok(());
        }
        let mut states = vec![State::Unseen; self.list.len()];
        let mut last_predecessor = vec![usize::MAX; self.list.len()];
        let mut steps = vec![Step::Enter(0)];
        while let Some(step) = steps.pop() {
            let block = match step {
                Step::Enter(block) if states[block] == State::Unseen => block,
                Step::Enter(_) => continue,
                Step::Leave(block) => {
                    states[block] = State::Done;
                    continue;
                }
            };
            states[block] = State::Open;
            steps.push(Step::Leave(block));
            let terminator = Instruction::at(reader.words, self.list[block].terminator)?;
            for label in successors(reader, terminator)? {
                let next = self.index(reader, label).map_err(|error| error.or_at(terminator.span()))?;
                if states[next] != State::Open && std::mem::replace(&mut last_predecessor[next], block) != block {
                    self.list[next].predecessors += 1;
                    steps.push(Step::Enter(next));
                }
            }
        }
        Ok(())
    }
}

const fn is_terminator(op: Op) -> bool {
    matches!(op, Op::Branch | Op::BranchConditional | Op::Switch | Op::Return | Op::ReturnValue | Op::Unreachable)
        || op.is_abort()
}

fn successors(reader: &mut Reader, terminator: Instruction) -> Result<SmallVec<[u32; 2]>> {
    Ok(match terminator.op {
        Op::Branch => terminator.split::<1>()?.0[..].into(),
        Op::BranchConditional => terminator.split::<3>()?.0[1..].into(),
        Op::Switch => {
            let ([_, default], _) = terminator.split()?;
            std::iter::once(default).chain(switch_cases(reader, terminator)?.map(|(_, label)| label)).collect()
        }
        _ => SmallVec::new(),
    })
}

/// The (value, label) pairs of an `OpSwitch`. A value is as wide as the selector, which may not have been read yet.
pub fn switch_cases<'a>(
    reader: &mut Reader,
    switch: Instruction<'a>,
) -> Result<impl Iterator<Item = (u64, u32)> + use<'a>> {
    let ([selector, _], pairs) = switch.split()?;
    let ty = reader.declared_type_of(selector).map_err(|error| error.or_at(switch.span()))?;
    let bits = reader.module.types.scalar_of(ty).map_or(32, |scalar| scalar.bits());
    let words = bits.div_ceil(32) as usize;
    if pairs.len() % (words + 1) != 0 {
        return Err(switch.too_short());
    }
    let number = |words: &[u32]| words.iter().rev().fold(0, |high: u64, &word| high << 32 | u64::from(word));
    Ok(pairs.chunks_exact(words + 1).map(move |pair| (number(&pair[..words]) & u64::MAX >> (64 - bits), pair[words])))
}
