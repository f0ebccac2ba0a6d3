//! Names and decorations.

use spivot_ir::spirv::{BuiltIn, Decoration, EnumKind, Kind, encode_string};
use spivot_ir::{Annotation, Decorations, Op, Symbol};

use super::{Id, Section, Words, Writer};

/// What is named or decorated.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Id(Id),
    Member(Id, u32),
}

impl Target {
    fn words(self) -> Words {
        match self {
            Target::Id(id) => Words::from_slice(&[id]),
            Target::Member(id, index) => Words::from_slice(&[id, index]),
        }
    }

    fn choose(self, for_id: Op, for_member: Op) -> Op {
        if matches!(self, Target::Id(_)) { for_id } else { for_member }
    }
}

impl Writer<'_> {
    #[inline]
    pub(super) fn annotate(&mut self, target: Target, name: Symbol, decorations: Decorations) {
        if name != Symbol::EMPTY {
            let (start, text) = (self.open_for(Section::Names, target), self.module.str(name));
            encode_string(text, self.words(Section::Names));
            self.close(Section::Names, target.choose(Op::Name, Op::MemberName), start);
        }
        for annotation in self.module.annotations(decorations) {
            self.write_annotation(target, annotation);
        }
    }

    /// For a decoration whose operands are plain numbers.
    pub(super) fn decorate(&mut self, target: Target, kind: Decoration, literals: &[u32]) {
        let (section, op) = (Section::Annotations, target.choose(Op::Decorate, Op::MemberDecorate));
        self.requirements.note_enumerant(EnumKind::Decoration, kind.0);
        let start = self.open_for(section, target);
        self.words(section).push(kind.0);
        literals.iter().for_each(|&literal| self.words(section).push(literal));
        self.close(section, op, start);
    }

    #[inline]
    fn open_for(&mut self, section: Section, target: Target) -> usize {
        let start = self.open(section);
        match target {
            Target::Id(id) => self.words(section).push(id),
            Target::Member(id, index) => self.words(section).extend([id, index]),
        }
        start
    }

    pub(super) fn write_annotation(&mut self, target: Target, annotation: &Annotation) {
        use Decoration as D;
        if let (D::Location | D::Binding | D::DescriptorSet | D::RelaxedPrecision | D::Block, []) =
            (annotation.kind, &*annotation.args)
        {
            return self.decorate(target, annotation.kind, &annotation.literals);
        }
        let operands = annotation.kind.info().map_or(&[][..], |info| info.operands());
        let mut words = target.words();
        words.push(self.enumerant(EnumKind::Decoration, annotation.kind.0));
        if let (Target::Member(..), Decoration::BuiltIn, &[built_in]) = (target, annotation.kind, &*annotation.literals)
        {
            self.requirements.note_member_built_in(BuiltIn(built_in));
            words.push(built_in);
        } else {
            self.push_operands(&mut words, operands, &annotation.args, &annotation.literals);
        }
        let op = if !annotation.args.is_empty() {
            target.choose(Op::DecorateId, Op::MemberDecorateIdEXT)
        } else if !operands.is_empty() && operands.iter().all(|operand| operand.kind == Kind::String) {
            target.choose(Op::DecorateString, Op::MemberDecorateString)
        } else {
            target.choose(Op::Decorate, Op::MemberDecorate)
        };
        self.emit(Section::Annotations, op, &words);
    }
}
