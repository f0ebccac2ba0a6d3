//! Changes a SPIR-V binary by its grammar.

use fastrand::Rng;
use spivot_ir::Op;
use spivot_ir::spirv::{Kind, OpInfo, OperandWalk, Yields, string_words};

use super::{any, rearrange};

const HEADER: usize = 5;
const EXTREMES: [u32; 16] =
    [0, 1, 2, 3, 4, 8, 16, 32, 64, 255, 0xFFFF, 0x1000_0000, 0x7F80_0000, 0x7FFF_FFFF, 0x8000_0000, u32::MAX];

#[derive(Clone)]
struct Instruction {
    op: Op,
    words: Vec<u32>,
}

impl Instruction {
    fn result_index(&self) -> Option<usize> {
        match self.op.info()?.yields {
            Yields::Nothing => None,
            Yields::Untyped => Some(0),
            Yields::Typed => Some(1),
        }
    }

    fn result(&self) -> Option<u32> {
        self.words.get(self.result_index()?).copied()
    }

    /// Ids with the same sort can often stand for each other.
    fn sort(&self) -> (Option<Op>, Option<u32>) {
        if self.result_index() == Some(1) { (None, self.words.first().copied()) } else { (Some(self.op), None) }
    }

    /// What the word at `index` is.
    fn kind_at(&self, index: usize) -> Option<Kind> {
        let mut at = self.result_index().map_or(0, |result| result + 1);
        if index < at {
            return Some(Kind::Id);
        }
        let mut walk = OperandWalk::new(self.op.info()?.operands());
        loop {
            let kind = walk.next()?.kind;
            let length = if kind == Kind::String { string_words(&self.words[at..])? } else { 1 };
            if index < at + length {
                return Some(kind);
            }
            if let Kind::Enum(kind) = kind {
                walk.enter(kind, self.words[at]).then_some(())?;
            }
            at += length;
        }
    }
}

fn split(bytes: &[u8]) -> Option<([u32; HEADER], Vec<Instruction>)> {
    let words: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let (header, mut rest) = words.split_first_chunk()?;
    let mut instructions = Vec::new();
    while let Some(&first) = rest.first() {
        let (this, next) = rest.split_at((first as usize >> 16).clamp(1, rest.len()));
        instructions.push(Instruction { op: Op(first as u16), words: this[1..].to_vec() });
        rest = next;
    }
    Some((*header, instructions))
}

pub fn mutate(original: &[u8], donor: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let (mut header, mut module) = split(original)?;
    let at = rng.choice(0..module.len())?;
    match rng.u8(..16) {
        0..=2 => rearrange(&mut module, &split(donor)?.1, rng)?,
        3 | 4 => module[at].op = similar_op(module[at].op.info()?, rng)?,
        5 => _ = module[at].words.pop(),
        6 => {
            let word = if rng.bool() { rng.u32(..8) } else { any_id(&module[..at], rng)? };
            module[at].words.push(word);
        }
        7 | 8 => {
            let mut copy = rng.choice(split(donor)?.1)?;
            let at = module.iter().rposition(|each| each.op == copy.op).filter(|_| rng.bool()).unwrap_or(at) + 1;
            if let Some(result) = copy.result_index().and_then(|index| copy.words.get_mut(index)) {
                (*result, header[3]) = (header[3], header[3].saturating_add(1));
            }
            module.insert(at, copy);
        }
        _ => change_operand(&mut module, at, rng)?,
    }
    let instructions = module.iter().flat_map(|Instruction { op, words }| {
        [(words.len() as u32 + 1) << 16 | u32::from(op.0)].into_iter().chain(words.iter().copied())
    });
    Some(header.into_iter().chain(instructions).flat_map(u32::to_le_bytes).collect())
}

/// One that has the same operands.
fn similar_op(old: &OpInfo, rng: &mut Rng) -> Option<Op> {
    let keeps_class = rng.bool();
    let is_similar = |new: &&OpInfo| {
        (new.yields, new.operands().len()) == (old.yields, old.operands().len())
            && (!keeps_class || new.class == old.class)
    };
    any(Op::all().filter(is_similar), rng).map(|new| new.op)
}

fn any_id(instructions: &[Instruction], rng: &mut Rng) -> Option<u32> {
    any(instructions.iter().filter_map(Instruction::result), rng)
}

fn change_operand(module: &mut [Instruction], at: usize, rng: &mut Rng) -> Option<()> {
    let index = rng.choice(0..module[at].words.len()).filter(|&index| Some(index) != module[at].result_index())?;
    let old = module[at].words[index];
    let new = match module[at].kind_at(index)? {
        Kind::Id => {
            let definition = module.iter().position(|each| each.result() == Some(old))?;
            let candidates = if definition < at { &module[..at] } else { &*module };
            let keeps_sort = rng.u8(..3) > 0;
            let sort = module[definition].sort();
            let fits = |each: &&Instruction| if keeps_sort { each.sort() == sort } else { true };
            any(candidates.iter().filter(fits).filter_map(Instruction::result), rng)?
        }
        Kind::Enum(kind) => {
            let enumerants = kind.info().enumerants;
            // The core ones come first.
            let count = if rng.bool() { enumerants.len().min(45) } else { enumerants.len() };
            let new = rng.choice(&enumerants[..count])?;
            let wanted = new.operands().len();
            let had = kind.enumerant(old).map_or(0, |old| old.operands().len());
            let words = &mut module[at].words;
            if kind.info().is_mask {
                words.extend((0..wanted).map(|_| rng.u32(..32)));
                old ^ new.value
            } else {
                words.resize((words.len() + wanted).saturating_sub(had).max(index + 1), rng.u32(..32));
                new.value
            }
        }
        Kind::ExtendedOp => rng.u32(..82),
        Kind::SpecOp => similar_op(Op(old as u16).info()?, rng)?.0.into(),
        _ if rng.bool() => rng.choice(EXTREMES)?,
        _ => old.wrapping_add_signed(rng.i32(-4..=4)),
    };
    module[at].words[index] = new;
    Some(())
}
