//! Prints values, instructions and their operands.

use smallvec::SmallVec;

use super::Printer;
use super::names::write_quoted;
use crate::spirv::{ExtendedSet, Kind, Operand, OperandWalk, exact_string, write_number_words};
use crate::{Decorations, FunctionId, Op, Place, Symbol, Type, TypeData, Value};

/// A constant made of more nodes than this is declared once and used by name.
const INLINE_NODES: usize = 21;

/// The operands that are still to be printed.
struct Operands<'a> {
    args: &'a [Value],
    literals: &'a [u32],
    result: Type,
    set: Option<&'static ExtendedSet>,
}

impl Printer<'_> {
    pub(super) fn value(&mut self, value: Value) {
        if self.module[value].place == Place::Constant {
            self.constant(value);
        } else if let Some(global) = self.globals.get(value) {
            self.out += global;
        } else {
            self.out += self.locals.spell_inside(&self.globals, value, self.module.name(value));
        }
    }

    pub(super) fn arguments(&mut self, values: &[Value]) {
        put!(self, "(");
        self.list(values, ", ", |printer, &value| printer.value(value));
        put!(self, ")");
    }

    pub(super) fn function_name(&mut self, function: FunctionId) {
        self.out += self.functions.spell(function, self.module.str(self.module.functions[function].name));
    }

    fn constant(&mut self, value: Value) {
        let module = self.module;
        let (ty, literals) = (module[value].ty, module.literals(value));
        if let Some(function) = module.as_function(value) {
            return self.function_name(function);
        }
        match (module[value].op, module.types[ty], literals) {
            (Op::ConstantTrue, ..) => put!(self, "true"),
            (Op::ConstantFalse, ..) => put!(self, "false"),
            (Op::ConstantNull, ..) => self.keyword_with_type("null", ty),
            (Op::Undef, ..) => self.keyword_with_type("undef", ty),
            (Op::TypeRef, ..) => self.keyword_with_type("type", ty),
            (Op::Text, _, &[symbol]) => self.quoted(Symbol(symbol)),
            (Op::Constant, TypeData::Scalar(scalar), _)
                if write_number_words(literals, scalar, &mut self.out).is_some() =>
            {
                self.scalar(scalar)
            }
            (Op::ConstantComposite, ..) if self.nodes_left(value, INLINE_NODES).is_some() => {
                self.ty(ty);
                self.arguments(module.args(value));
            }
            _ => {
                if self.constants.get(value).is_none() {
                    self.declare_constant(value);
                }
                self.out += self.constants.spell(value, "");
            }
        }
    }

    fn keyword_with_type(&mut self, keyword: &str, ty: Type) {
        put!(self, "{keyword}<");
        self.ty(ty);
        put!(self, ">");
    }

    /// What remains of `budget` after a constant and all its parts.
    fn nodes_left(&self, value: Value, budget: usize) -> Option<usize> {
        self.module.args(value).iter().try_fold(budget.checked_sub(1)?, |left, &part| self.nodes_left(part, left))
    }

    fn declare_constant(&mut self, value: Value) {
        let definition = self.capture(|printer| {
            printer.ty(printer.module[value].ty);
            put!(printer, " = ");
            printer.operation(value);
        });
        self.declare(|printer| put!(printer, "const {}: {definition}", printer.constants.spell(value, "")));
    }

    /// `%name: type`.
    pub(super) fn definition(&mut self, value: Value) {
        self.value(value);
        put!(self, ": ");
        self.ty(self.module[value].ty);
    }

    pub(super) fn instruction(&mut self, inst: Value, shows_result: bool) {
        if shows_result {
            self.definition(inst);
            put!(self, " = ");
        }
        self.operation(inst);
        self.decorations(self.module[inst].decorations);
    }

    pub(super) fn operation(&mut self, value: Value) {
        let module = self.module;
        let (op, args, literals) = (module[value].op, module.args(value), module.literals(value));
        match op.info() {
            Some(info) => self.out += info.name(),
            None => put!(self, "op{}", op.0),
        }
        self.out += if args.is_empty() && literals.is_empty() { "" } else { " " };
        let operands = Operands { args, literals, result: module[value].ty, set: None };
        self.operands(op.info().map_or(&[], |info| info.operands()), operands, ", ");
    }

    pub(super) fn decorations(&mut self, decorations: Decorations) {
        let list = self.module.annotations(decorations).iter();
        self.bracketed(crate::text::DECORATION, list.map(|each| (each.kind.0, &*each.args, &*each.literals)));
    }

    /// ` [Enumerant operand operand, Enumerant]`, or nothing.
    pub(super) fn bracketed<'b>(
        &mut self,
        grammar: &'static [Operand],
        items: impl ExactSizeIterator<Item = (u32, &'b [Value], &'b [u32])>,
    ) {
        if items.len() == 0 {
            return;
        }
        put!(self, " [");
        self.list(items, ", ", |printer, (enumerant, args, rest)| {
            let literals: SmallVec<[u32; 4]> = std::iter::once(enumerant).chain(rest.iter().copied()).collect();
            printer.operands(grammar, Operands { args, literals: &literals, result: Type::VOID, set: None }, " ");
        });
        put!(self, "]");
    }

    /// Follows the grammar for as long as it fits. What is left then comes as plain values, then plain words.
    fn operands(&mut self, grammar: &'static [Operand], mut rest: Operands, separator: &str) {
        let mut walk = OperandWalk::new(grammar);
        let mut fits = true;
        while !(rest.args.is_empty() && rest.literals.is_empty()) {
            fits = fits && self.operand(&mut walk, &mut rest).is_some();
            if !fits {
                if let Some(&arg) = rest.args.split_off_first() {
                    self.value(arg);
                } else if let Some(word) = rest.literals.split_off_first() {
                    put!(self, "!{word}");
                }
            }
            self.out += if rest.args.is_empty() && rest.literals.is_empty() { "" } else { separator };
        }
    }

    /// Prints nothing if the next operand does not fit the grammar.
    fn operand(&mut self, walk: &mut OperandWalk, rest: &mut Operands) -> Option<()> {
        let kind = walk.next()?.kind;
        if kind == Kind::Id {
            let arg = *rest.args.split_off_first()?;
            rest.set = self.module.as_text(arg).and_then(ExtendedSet::named);
            self.value(arg);
            return Some(());
        }
        let (word, mut length) = (*rest.literals.first()?, 1);
        match kind {
            Kind::Enum(kind) => walk.enter(kind, word).then(|| kind.write(word, &mut self.out))?.ok()?,
            Kind::Symbol => self.quoted(Symbol(word)),
            Kind::ExtendedOp => match rest.set.and_then(|set| set.by_number(word)) {
                Some(known) => self.out += known.name(),
                None => put!(self, "{word}"),
            },
            Kind::Number => {
                let scalar = self.module.types.scalar_of(rest.result)?;
                length = write_number_words(rest.literals, scalar, &mut self.out)?;
            }
            Kind::String => {
                let text = exact_string(rest.literals)?;
                length = text.len() / 4 + 1;
                write_quoted(&text, &mut self.out);
            }
            _ => put!(self, "{word}"),
        }
        rest.literals = &rest.literals[length..];
        Some(())
    }
}
