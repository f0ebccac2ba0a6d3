//! Names and decorations. They precede what they describe, so they are indexed by id and decoded when it is defined.

use smallvec::SmallVec;
use spivot_ir::spirv::{Count, Decoration, EnumKind, Kind, Operand};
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
    /// One more than the index of the id's previous note.
    previous: u32,
}

pub struct Annotations {
    /// For each id, one more than the index of its last note.
    last: Vec<u32>,
    notes: Vec<Note>,
}

/// What is said of an id, or of one of its members.
#[derive(Clone, Default)]
pub struct Description {
    pub name: Symbol,
    pub list: SmallVec<[Annotation; 2]>,
}

impl Description {
    /// Removes the decoration of this kind, for those that the IR keeps elsewhere.
    #[inline]
    pub fn take(&mut self, kind: Decoration) -> Option<Annotation> {
        let found = self.list.remove(self.list.iter().position(|each| each.kind == kind)?);
        self.list.retain(|each| each.kind != kind);
        Some(found)
    }

    pub fn take_literal(&mut self, kind: Decoration) -> Option<u32> {
        self.take(kind)?.literals.first().copied()
    }
}

impl Annotations {
    pub fn new(bound: usize) -> Annotations {
        Annotations { last: vec![0; bound], notes: Vec::with_capacity(bound.min(64)) }
    }

    pub fn is_annotation(op: Op) -> bool {
        is_for_member(op)
            || matches!(op, Op::Name | Op::Decorate | Op::DecorateId | Op::DecorateString)
            || matches!(op, Op::DecorationGroup | Op::GroupDecorate | Op::GroupMemberDecorate)
    }

    #[inline]
    pub fn has_any(&self, id: u32) -> bool {
        self.last.get(id as usize).is_some_and(|&last| last != 0)
    }

    fn add(&mut self, inst: Instruction, id: u32, position: u32, member: Option<u32>) -> Result<()> {
        let Some(last) = self.last.get_mut(id as usize) else {
            return Err(invalid!(inst.span(), "%{id} is outside the id bound in the header"));
        };
        self.notes.push(Note { position, member, previous: *last });
        *last = self.notes.len() as u32;
        Ok(())
    }

    /// In the order of the module.
    #[inline]
    fn of(&self, id: u32) -> SmallVec<[Note; 8]> {
        let note = |link: u32| link.checked_sub(1).map(|index| self.notes[index as usize]);
        let last = self.last.get(id as usize).and_then(|&link| note(link));
        let mut notes: SmallVec<[Note; 8]> = SmallVec::new();
        std::iter::successors(last, |later| note(later.previous)).for_each(|each| notes.push(each));
        notes.reverse();
        notes
    }
}

fn is_for_member(op: Op) -> bool {
    matches!(op, Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT)
}

fn is_one_integer(operands: &[Operand]) -> bool {
    matches!(operands, [Operand { kind: Kind::Integer, count: Count::One }])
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
            return Err(over_limit!(inst.span(), "the decoration groups expand to too many decorations"));
        }
        for note in self.annotations.of(group) {
            if Op(self.words[note.position as usize] as u16) != Op::Name {
                self.annotations.add(inst, target, note.position, member)?;
            }
        }
        Ok(())
    }

    /// The description of an id. Those of its members go into `members`, which must have one for each.
    pub fn describe_with_members(&mut self, id: u32, members: &mut [Description]) -> Result<Description> {
        let mut own = Description::default();
        for note in self.annotations.of(id) {
            let inst = Instruction::at(self.words, note.position as usize)?;
            let description = match note.member.map(|member| members.get_mut(member as usize)) {
                None => &mut own,
                Some(Some(member)) => member,
                // Optimisers that remove members have been known to leave their names.
                Some(None) if inst.op == Op::MemberName => continue,
                Some(None) => return Err(invalid!(inst.span(), "%{id} has no such member")),
            };
            self.add_note(inst, description).map_err(|error| error.or_at(inst.span()))?;
        }
        Ok(own)
    }

    fn add_note(&mut self, inst: Instruction, description: &mut Description) -> Result<()> {
        const DECORATION: &[Operand] = &[Operand { kind: Kind::Enum(EnumKind::Decoration), count: Count::One }];
        let words = &inst.operands[1 + usize::from(is_for_member(inst.op))..];
        if matches!(inst.op, Op::Name | Op::MemberName) {
            description.name = self.symbol(inst, words)?;
            return Ok(());
        }
        let annotation = match *words {
            // Most have one number: a location, a binding or an offset.
            [kind, number] if Decoration(kind).info().is_some_and(|info| is_one_integer(info.operands)) => {
                Annotation::new(Decoration(kind), &[number])
            }
            _ => {
                let mut operands = Operands::default();
                self.decode(inst, DECORATION, words, &mut operands)?;
                if operands.args.iter().any(|&arg| !self.module.can_be_in_decoration(arg)) {
                    return Err(invalid!(
                        inst.span(),
                        "the operands of a decoration must be constants or global variables"
                    ));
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
            if !self.annotations.has_any(id) || is_taken(self.id(id)) {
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
        if self.annotations.has_any(id) { self.describe_with_members(id, &mut []) } else { Ok(Description::default()) }
    }

    #[inline(never)]
    pub fn name_and_decorations(&mut self, id: u32) -> Result<(Symbol, Decorations)> {
        let description = self.describe(id)?;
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
