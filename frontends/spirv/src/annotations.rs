//! Names and decorations. They precede what they describe, so they are indexed by id and decoded when it is defined.

use smallvec::SmallVec;
use spivot_ir::spirv::{BuiltIn, Count, Decoration, EnumKind, Kind, Operand};
use spivot_ir::{Annotation, Decorations, Op, Result, Span, Symbol, Value, invalid, over_limit};

use crate::binary::Instruction;
use crate::reader::{Id, Operands, Reader};

/// Groups multiply decorations; this keeps the product near the size of the input.
const MAX_NOTES_PER_WORD: usize = 16;

/// One name or decoration of an id.
#[derive(Clone, Copy)]
struct Note {
    position: u32,
    member: Option<u32>,
    /// One more than the index of the id's next note, or 0.
    next: u32,
}

pub struct Annotations {
    /// For each id, one more than the indices of its first and its last note, or 0.
    ends: Vec<[u32; 2]>,
    notes: Vec<Note>,
}

/// What is said of an id, or of one of its members.
#[derive(Clone, Default)]
pub struct Description {
    pub name: Symbol,
    pub list: SmallVec<[Annotation; 2]>,
}

/// What is said of a member. The IR keeps its layout apart from its decorations.
#[derive(Clone, Default)]
pub struct MemberDescription {
    pub description: Description,
    pub offset: Option<u32>,
    pub matrix_stride: Option<u32>,
    pub is_row_major: bool,
}

impl MemberDescription {
    /// Returns whether these operands of an `OpMemberDecorate` were about the layout.
    fn note_layout(&mut self, operands: &[u32]) -> bool {
        match operands.split_first().map(|(&kind, rest)| (Decoration(kind), rest)) {
            Some((Decoration::Offset, &[offset])) => _ = self.offset.get_or_insert(offset),
            Some((Decoration::MatrixStride, &[stride])) => _ = self.matrix_stride.get_or_insert(stride),
            Some((Decoration::RowMajor, [])) => self.is_row_major = true,
            Some((Decoration::ColMajor, [])) => {}
            _ => return false,
        }
        true
    }
}

impl Description {
    /// Removes the decoration of this kind, for those that the IR keeps elsewhere.
    #[inline]
    pub fn take(&mut self, kind: Decoration) -> Option<Annotation> {
        self.list.iter().position(|each| each.kind == kind).map(|index| self.remove(index, kind))
    }

    fn remove(&mut self, index: usize, kind: Decoration) -> Annotation {
        let found = self.list.remove(index);
        self.list.retain(|each| each.kind != kind);
        found
    }

    #[inline]
    pub fn take_literal(&mut self, kind: Decoration) -> Option<u32> {
        self.take(kind)?.literals.first().copied()
    }
}

impl Annotations {
    pub fn new(bound: usize) -> Annotations {
        Annotations { ends: vec![[0; 2]; bound], notes: Vec::with_capacity(bound.min(64)) }
    }

    pub fn is_annotation(op: Op) -> bool {
        is_for_member(op)
            || matches!(op, Op::Name | Op::Decorate | Op::DecorateId | Op::DecorateString)
            || matches!(op, Op::DecorationGroup | Op::GroupDecorate | Op::GroupMemberDecorate)
    }

    #[inline]
    pub fn has_any(&self, id: u32) -> bool {
        self.first(id) != 0
    }

    fn add(&mut self, inst: Instruction, id: u32, position: u32, member: Option<u32>) -> Result<()> {
        let Some([first, last]) = self.ends.get_mut(id as usize) else {
            return Err(invalid!(inst.span(), "%{id} is outside the id bound in the header"));
        };
        self.notes.push(Note { position, member, next: 0 });
        let link = self.notes.len() as u32;
        match std::mem::replace(last, link) {
            0 => *first = link,
            previous => self.notes[previous as usize - 1].next = link,
        }
        Ok(())
    }

    /// The link to an id's first note.
    #[inline]
    fn first(&self, id: u32) -> u32 {
        self.ends.get(id as usize).map_or(0, |ends| ends[0])
    }

    /// Follows a link, and moves it on. The notes come in the order of the module.
    #[inline]
    fn follow(&self, link: &mut u32) -> Option<Note> {
        let note = self.notes[link.checked_sub(1)? as usize];
        *link = note.next;
        Some(note)
    }

    fn of(&self, id: u32) -> Vec<Note> {
        let mut link = self.first(id);
        std::iter::from_fn(|| self.follow(&mut link)).collect()
    }
}

fn is_for_member(op: Op) -> bool {
    matches!(op, Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT)
}

/// Whether the word is all of the operand.
fn is_whole(operand: Operand, word: u32) -> bool {
    operand.kind == Kind::Integer || operand.kind == Kind::Enum(EnumKind::BuiltIn) && BuiltIn(word).info().is_some()
}

impl Reader<'_> {
    pub fn note_annotation(&mut self, inst: Instruction) -> Result<()> {
        let ([id], rest) = inst.split()?;
        match inst.op {
            Op::DecorationGroup => self.define(id, Id::DecorationGroup),
            Op::GroupDecorate => rest.iter().try_for_each(|&target| self.apply_group(inst, id, target, None)),
            Op::GroupMemberDecorate => match rest.as_chunks() {
                (pairs, []) => {
                    pairs.iter().try_for_each(|&[target, member]| self.apply_group(inst, id, target, Some(member)))
                }
                _ => Err(inst.too_short()),
            },
            op => {
                let member = if is_for_member(op) { Some(inst.split::<2>()?.0[1]) } else { None };
                self.annotations.add(inst, id, inst.position as u32, member)
            }
        }
    }

    fn apply_group(&mut self, inst: Instruction, group: u32, target: u32, member: Option<u32>) -> Result<()> {
        if !matches!(self.id(group), Id::DecorationGroup) {
            return Err(self.not_a(group, "a decoration group"));
        }
        if self.annotations.notes.len() > MAX_NOTES_PER_WORD * self.words.len() {
            return Err(over_limit!(
                inst.span(),
                "the decoration groups expand to more than {MAX_NOTES_PER_WORD} decorations for each word"
            ));
        }
        for note in self.annotations.of(group) {
            if Op(self.words[note.position as usize] as u16) != Op::Name {
                self.annotations.add(inst, target, note.position, member)?;
            }
        }
        Ok(())
    }

    /// Adds to the description of an id. Those of its members go into `members`, which must have one for each.
    pub fn describe_with_members(
        &mut self,
        id: u32,
        own: &mut Description,
        members: &mut [MemberDescription],
    ) -> Result<()> {
        let mut link = self.annotations.first(id);
        while let Some(note) = self.annotations.follow(&mut link) {
            let inst = Instruction::at(self.words, note.position as usize)?;
            let words = &inst.operands[1 + usize::from(is_for_member(inst.op))..];
            let is_name = matches!(inst.op, Op::Name | Op::MemberName);
            let description = match note.member.map(|member| members.get_mut(member as usize)) {
                None => &mut *own,
                Some(Some(member)) => match !is_name && member.note_layout(words) {
                    true => continue,
                    false => &mut member.description,
                },
                // Optimisers that remove members have been known to leave their names.
                Some(None) if inst.op == Op::MemberName => continue,
                Some(None) => return Err(invalid!(inst.span(), "%{id} has no such member")),
            };
            if is_name {
                description.name = self.symbol(inst, words)?;
            } else {
                self.add_decoration(inst, words, description).map_err(|error| error.or_at(inst.span()))?;
            }
        }
        Ok(())
    }

    fn add_decoration(&mut self, inst: Instruction, words: &[u32], description: &mut Description) -> Result<()> {
        const DECORATION: &[Operand] = &[Operand { kind: Kind::Enum(EnumKind::Decoration), count: Count::One }];
        let operands = words.first().and_then(|&kind| Decoration(kind).info()).map(|info| info.operands());
        // Most have no operand, or one that is a number or a built-in.
        let annotation = match (words, operands) {
            (&[kind], Some([])) => Annotation::new(Decoration(kind), &[]),
            (&[kind, word], Some(&[operand])) if is_whole(operand, word) => Annotation::new(Decoration(kind), &[word]),
            _ => {
                let mut operands = Operands::default();
                self.decode(inst, DECORATION, words, &mut operands)?;
                if operands.args.iter().any(|&arg| !self.module.can_be_in_decoration(arg)) {
                    return Err(invalid!(inst.span(), "the operands of a decoration must be constants or buffers"));
                }
                let plain = Annotation::new(Decoration(operands.literals[0]), &operands.literals[1..]);
                Annotation { args: SmallVec::from_slice(&operands.args), ..plain }
            }
        };
        if description.list.len() >= usize::from(u8::MAX) {
            return Err(over_limit!(inst.span(), "one id has more than {} decorations", u8::MAX));
        }
        if !description.list.contains(&annotation) {
            description.list.push(annotation);
        }
        Ok(())
    }

    /// Refuses a decoration that nothing took, unless losing it changes nothing.
    pub fn check_decoration_targets(&mut self) -> Result<()> {
        for id in 0..self.ids.len() as u32 {
            let is_taken = |id| matches!(id, Id::Type { .. } | Id::Value(_) | Id::Function(_) | Id::DecorationGroup);
            if !self.annotations.has_any(id) | is_taken(self.id(id)) {
                continue;
            }
            for note in self.annotations.of(id) {
                let inst = Instruction::at(self.words, note.position as usize)?;
                let is_idle = matches!(inst.op, Op::Name | Op::MemberName)
                    || inst.operands[1..] == [Decoration::RelaxedPrecision.0];
                if !is_idle {
                    self.check_unread_target(id).map_err(|error| error.or_at(inst.span()))?;
                }
            }
        }
        Ok(())
    }

    fn check_unread_target(&mut self, id: u32) -> Result<()> {
        let op = self.definition(id)?.op;
        // Unreachable blocks are not read, and neither are pointers to void and their variables.
        if matches!(self.id(id), Id::Undefined) || matches!(op, Op::TypePointer | Op::Variable) {
            return Ok(());
        }
        Err(invalid!(Span::NONE, "%{id} is the result of {op}, which cannot be decorated"))
    }

    #[inline]
    pub fn describe(&mut self, id: u32) -> Result<Description> {
        let mut description = Description::default();
        if self.annotations.has_any(id) {
            self.describe_with_members(id, &mut description, &mut [])?;
        }
        Ok(description)
    }

    #[inline(never)]
    pub fn name_and_decorations(&mut self, id: u32) -> Result<(Symbol, Decorations)> {
        let mut description = Description::default();
        self.describe_with_members(id, &mut description, &mut [])?;
        Ok((description.name, self.module.intern_decorations(&description.list)))
    }

    /// Gives `value` what is said of `id`.
    #[inline(always)]
    pub fn annotate(&mut self, id: u32, value: Value) -> Result<()> {
        if self.annotations.has_any(id) {
            (self.module[value].name, self.module[value].decorations) = self.name_and_decorations(id)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn define_value(&mut self, id: u32, value: Value) -> Result<()> {
        self.annotate(id, value)?;
        self.define(id, Id::Value(value))
    }
}
