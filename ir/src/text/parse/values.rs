//! Parses values, instructions and their operands.

use smallvec::SmallVec;

use super::types::scalar_named;
use super::{Declared, Name, Parser};
use crate::spirv::{Decoration, ExtendedSet, Kind, Operand, OperandWalk, encode_string, number_words, parse_number};
use crate::{Annotation, Decorations, Op, Place, Result, Scalar, Span, Type, Value, invalid};

#[derive(Default)]
pub struct Operands {
    pub args: SmallVec<[Value; 2]>,
    pub literals: SmallVec<[u32; 2]>,
}

/// Splits a word such as `-2.5f32` into its digits and its type.
fn split_literal(word: &str) -> Option<(&str, Scalar)> {
    let (digits, suffix) = word.split_at(word.rfind(['i', 'u', 'f'])?);
    digits.starts_with(|first: char| !first.is_ascii_alphabetic()).then_some((digits, scalar_named(suffix)?))
}

fn op_named(word: &str) -> Option<Op> {
    let op = Op::named(word).or_else(|| word.strip_prefix("op")?.parse().ok().map(Op))?;
    // These have a syntax of their own, which keeps their literals valid.
    (!matches!(op, Op::TypeRef | Op::FunctionRef | Op::Text)).then_some(op)
}

impl<'a> Parser<'a> {
    pub(super) fn value(&mut self) -> Result<Value> {
        match self.cursor.peek() {
            Some('%') => self.named_value(),
            Some('#') => {
                let declared = self.constants.get(&self.cursor.name('#')?)?;
                self.reach(declared.height).map(|()| declared.thing)
            }
            Some('@') => self.function_name().map(|(function, _)| self.module.function_ref(function)),
            Some('"') => self.cursor.string().map(|text| self.module.text(&text)),
            _ => self.inline_constant(),
        }
    }

    pub(super) fn arguments(&mut self) -> Result<Vec<Value>> {
        self.list('(', ')', Self::value)
    }

    /// Outside functions a global may be named before its definition.
    fn named_value(&mut self) -> Result<Value> {
        let name = self.cursor.name('%')?;
        if self.is_in_function {
            return self.locals.find(&name).map_or_else(|| self.globals.get(&name), Ok);
        }
        Ok(self.mention_global(&name))
    }

    fn mention_global(&mut self, name: &Name<'a>) -> Value {
        self.globals.mention(name, || self.module.add(Place::Spec, Op::Undef, Type::VOID, &[], &[], name.span))
    }

    fn inline_constant(&mut self) -> Result<Value> {
        let start = self.cursor;
        if let Some((digits, scalar)) = self.cursor.try_word(split_literal) {
            let scalar = self.with_encoding(scalar)?;
            let bits = parse_number(digits, scalar).ok_or_else(|| start.expected("a number that fits its type"))?;
            let ty = self.module.types.scalar(scalar);
            return Ok(self.module.constant(ty, bits));
        }
        match self.cursor.word("a value", Some)? {
            word @ ("true" | "false") => Ok(self.module.bool(word == "true")),
            "null" => self.nested(Self::type_in_angles).map(|ty| self.module.null(ty)),
            "undef" => self.nested(Self::type_in_angles).map(|ty| self.module.undef(ty)),
            "type" => self.nested(Self::type_in_angles).map(|ty| self.module.type_ref(ty)),
            word if word.is_empty() && start.peek() != Some('$') || parse_number(word, Scalar::float(64)).is_some() => {
                Err(start.expected("a value, such as `%a` or `1u32`"))
            }
            _ => {
                self.cursor = start;
                let (ty, parts) = (self.ty()?, self.nested(Self::arguments)?);
                Ok(self.module.intern(Op::ConstantComposite, ty, &parts, &[]))
            }
        }
    }

    /// `%name: type`, or the like with another sigil.
    pub(super) fn definition(&mut self, sigil: char) -> Result<(Name<'a>, Type)> {
        let name = self.cursor.name(sigil)?;
        self.cursor.expect(':')?;
        Ok((name, self.ty()?))
    }

    pub(super) fn constant_declaration(&mut self) -> Result<()> {
        let (name, ty) = self.definition('#')?;
        let type_height = std::mem::take(&mut self.deepest);
        let thing = self.interned_operation(ty)?;
        self.constants.define(&name, Declared { thing, height: type_height.max(self.deepest + 1) }).map(drop)
    }

    pub(super) fn interned_operation(&mut self, ty: Type) -> Result<Value> {
        self.cursor.expect('=')?;
        let (op, operands) = self.operation(ty)?;
        Ok(self.module.intern(op, ty, &operands.args, &operands.literals))
    }

    pub(super) fn global(&mut self, place: Place, span: Span) -> Result<()> {
        let (name, ty) = self.definition('%')?;
        self.cursor.expect('=')?;
        let ((op, operands), decorations) = (self.operation(ty)?, self.decorations()?);
        let (value, symbol) = (self.mention_global(&name), self.module.symbol(&name.text));
        self.module.redefine(value, op, &operands.args, &operands.literals);
        let node = &mut self.module[value];
        (node.place, node.ty, node.name, node.decorations, node.span) = (place, ty, symbol, decorations, span);
        self.module.globals.push(value);
        self.globals.define(&name, value).map(drop)
    }

    pub(super) fn operation(&mut self, result: Type) -> Result<(Op, Operands)> {
        let span = self.cursor.span();
        let op = self.cursor.word("an opcode", op_named)?;
        let mut walk = OperandWalk::new(op.info().map_or(&[], |info| info.operands()));
        let mut operands = Operands::default();
        let mut has_more = !self.cursor.at_statement_end() && self.cursor.peek() != Some('[');
        while has_more {
            self.operand(&mut walk, result, &mut operands)?;
            has_more = self.cursor.eat(',');
        }
        if op == Op::Native && operands.literals.len() < 2 {
            return Err(invalid!(span, "`Native` needs a template and effects"));
        }
        Ok((op, operands))
    }

    pub(super) fn decorations(&mut self) -> Result<Decorations> {
        let list = self.bracketed(crate::text::DECORATION, |kind, Operands { args, literals }| Annotation {
            kind: Decoration(kind),
            args,
            literals,
        })?;
        Ok(self.module.intern_decorations(&list))
    }

    /// `[Enumerant operand operand, Enumerant]`, or nothing.
    pub(super) fn bracketed<T>(
        &mut self,
        grammar: &'static [Operand],
        make: impl Fn(u32, Operands) -> T,
    ) -> Result<Vec<T>> {
        if self.cursor.peek() != Some('[') {
            return Ok(Vec::new());
        }
        self.list('[', ']', |parser| {
            let (start, mut walk, mut operands) = (parser.cursor, OperandWalk::new(grammar), Operands::default());
            let mut fits = true;
            while !matches!(parser.cursor.peek(), Some(',' | ']')) {
                fits &= parser.operand(&mut walk, Type::VOID, &mut operands)?;
            }
            if operands.literals.is_empty() {
                return Err(start.expected("an enumerant"));
            }
            if parser.is_strict && (!fits || walk.next().is_some_and(|slot| slot.required)) {
                return Err(invalid!(start.span(), "this does not have the operands that SPIR-V gives it"));
            }
            Ok(make(operands.literals.remove(0), operands))
        })
    }

    /// Where the grammar wants a literal and none of that kind stands, only values and `!` words may follow.
    /// Tells whether the operand fits the grammar.
    fn operand(&mut self, walk: &mut OperandWalk, result: Type, operands: &mut Operands) -> Result<bool> {
        let (start, slot) = (self.cursor, walk.next());
        let kind = slot.map_or(Kind::Id, |slot| slot.kind);
        if kind != Kind::Id && self.literal(kind, walk, result, operands).is_some() {
            return Ok(true);
        }
        self.cursor = start;
        let is_word = self.cursor.eat('!');
        if is_word || kind != Kind::Id {
            *walk = OperandWalk::new(&[]);
        }
        if is_word {
            operands.literals.push(self.cursor.number()?);
            return Ok(false);
        }
        match kind {
            Kind::Enum(kind) if start.peek().is_some_and(char::is_uppercase) => {
                Err(start.expected(format_args!("a {}", kind.info().name)))
            }
            _ => {
                operands.args.push(self.value()?);
                Ok(slot.is_some() && kind == Kind::Id)
            }
        }
    }

    fn literal(&mut self, kind: Kind, walk: &mut OperandWalk, result: Type, operands: &mut Operands) -> Option<()> {
        let literals = &mut operands.literals;
        match kind {
            Kind::Enum(kind) => literals.push(self.cursor.enumerant(kind).ok().filter(|&word| walk.enter(kind, word))?),
            Kind::Symbol => literals.push(self.symbol().ok()?.0),
            Kind::String => encode_string(&self.cursor.string().ok()?, literals),
            Kind::Number => {
                let scalar = self.module.types.scalar_of(result)?;
                literals.extend(number_words(self.cursor.try_word(|word| parse_number(word, scalar))?, scalar));
            }
            Kind::ExtendedOp => {
                let set = operands.args.last().and_then(|&set| ExtendedSet::named(self.module.as_text(set)?));
                let named = self.cursor.try_word(|word| set?.by_name(word));
                literals.push(named.map(|known| known.value).or_else(|| self.cursor.try_number())?);
            }
            _ => literals.push(self.cursor.try_number()?),
        }
        Some(())
    }
}
