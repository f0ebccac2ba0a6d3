//! Turns a SPIR-V module's words into assembly text.
//!
//! An assembler gives the same module back, up to the numbering of ids. So an operand that may or may not be an id
//! is refused, and a literal that has no exact spelling is written as `!` words.

mod names;
#[cfg(test)]
mod tests;

use std::fmt::Write;

use spivot_ir::spirv::{
    FPEncoding, Kind, LiteralContext, MAGIC, OpInfo, OperandWalk, Version, Yields, exact_string, string_words,
    write_number_words,
};
use spivot_ir::{Op, Result, Scalar, Span, invalid, unsupported};

use self::names::Names;

/// What comes before an opcode. A result takes the place of its end, so that opcodes line up.
const INDENT: &str = "                        ";

/// The spans of errors are byte offsets into the binary.
pub fn disassemble(words: &[u32]) -> Result<String> {
    let &[MAGIC, version, _, _, _, ref body @ ..] = words else {
        return Err(invalid!(Span(0), "this does not start with a SPIR-V header"));
    };
    let instructions = split(body, words.len())?;
    let mut printer = Printer {
        names: Names::of(&instructions),
        context: LiteralContext::default(),
        out: format!("; SPIR-V\n; Version: {}\n", Version::from_word(version)),
        is_raw: false,
    };
    for instruction in &instructions {
        printer.instruction(instruction).map_err(|error| error.or_at(instruction.span))?;
    }
    Ok(printer.out)
}

struct Instruction<'a> {
    op: Op,
    /// All words after the first.
    operands: &'a [u32],
    span: Span,
}

/// `rest` is the end of a module of `length` words.
fn split(mut rest: &[u32], length: usize) -> Result<Vec<Instruction<'_>>> {
    let mut instructions = Vec::new();
    while let Some(&first) = rest.first() {
        let (op, count, span) = (Op(first as u16), first as usize >> 16, Span((4 * (length - rest.len())) as u32));
        let Some(([_, operands @ ..], after)) = rest.split_at_checked(count) else {
            return Err(invalid!(span, "{op} claims {count} words, but {} are left", rest.len()));
        };
        instructions.push(Instruction { op, operands, span });
        rest = after;
    }
    Ok(instructions)
}

struct Printer {
    names: Names,
    context: LiteralContext,
    out: String,
    /// Whether the current instruction has had a `!` word, after which assemblers no longer follow the grammar.
    is_raw: bool,
}

impl Printer {
    fn instruction(&mut self, &Instruction { op, operands, span }: &Instruction) -> Result<()> {
        let info = core_op(op.0.into());
        let info = info.ok_or_else(|| unsupported!(span, "opcode {} has no text form: it is not known", op.0))?;
        let (ty, result, mut done) = match (info.yields, operands) {
            (Yields::Nothing, _) => (None, None, 0),
            (Yields::Untyped, &[result, ..]) => (None, Some(result), 1),
            (Yields::Typed, &[ty, result, ..]) => (Some(ty), Some(result), 2),
            _ => return Err(invalid!(span, "{op} lacks its result")),
        };
        self.begin_line(op, result);
        self.out.extend(["Op", info.name()]);
        if let Some(ty) = ty {
            self.out.push(' ');
            self.id(ty);
        }
        let mut walk = OperandWalk::new(info.operands());
        self.is_raw = false;
        while done < operands.len() {
            let slot = walk.next().ok_or_else(|| invalid!(span, "{op} has too many operands"))?;
            self.out.push(' ');
            let (earlier, rest) = operands.split_at(done);
            done += self.operand(slot.kind, earlier, rest, &mut walk)?;
        }
        if walk.next().is_some_and(|slot| slot.required) {
            return Err(invalid!(span, "{op} needs more operands"));
        }
        self.out.push('\n');
        self.context.note(op, operands);
        Ok(())
    }

    fn begin_line(&mut self, op: Op, result: Option<u32>) {
        if op == Op::Function {
            self.out.push('\n');
        }
        let start = self.out.len();
        if let Some(result) = result {
            self.id(result);
            self.out += " = ";
        }
        self.out.insert_str(start, &INDENT[..INDENT.len().saturating_sub(self.out.len() - start)]);
    }

    fn id(&mut self, id: u32) {
        self.out.push('%');
        self.names.write(id, &mut self.out);
    }

    /// Writes the operand that `rest` starts with, and returns how many words it has.
    fn operand(&mut self, kind: Kind, earlier: &[u32], rest: &[u32], walk: &mut OperandWalk) -> Result<usize> {
        if kind == Kind::Id {
            self.id(rest[0]);
            return Ok(1);
        }
        let words = rest.get(..self.follow_literal(kind, earlier, rest, walk)?);
        let words = words.ok_or_else(|| invalid!(Span::NONE, "the instruction ends inside a literal"))?;
        self.is_raw = self.is_raw || self.spell_literal(kind, earlier, words).is_none();
        if self.is_raw {
            self.out += &words.iter().map(|word| format!("!{word:#x}")).collect::<Vec<_>>().join(" ");
        }
        Ok(words.len())
    }

    /// Makes the operands that a literal brings come next, and returns how many words it has itself.
    fn follow_literal(&self, kind: Kind, earlier: &[u32], rest: &[u32], walk: &mut OperandWalk) -> Result<usize> {
        let word = rest[0];
        let (is_understood, what) = match kind {
            Kind::String => return Ok(string_words(rest).unwrap_or(usize::MAX)),
            Kind::Number => {
                let scalar = self.context.number_type(earlier);
                let scalar = scalar.ok_or_else(|| invalid!(Span::NONE, "a literal has no numeric scalar type"))?;
                return Ok(scalar.bits().div_ceil(32) as usize);
            }
            Kind::Enum(kind) => (walk.enter(kind, word), kind.info().name),
            Kind::SpecOp => (core_op(word).map(|info| walk.insert(info.operands())).is_some(), "opcode"),
            Kind::ExtendedOp => {
                let import = self.context.import(earlier);
                let known =
                    import.grammar.and_then(|set| set.by_number(word)).map(|known| walk.insert(known.operands()));
                (known.is_some() || import.is_non_semantic, "extended instruction")
            }
            _ => return Ok(1),
        };
        if !is_understood && rest.len() > 1 {
            return Err(unsupported!(Span::NONE, "{what} {word} has no text form: its operands are not known"));
        }
        Ok(1)
    }

    /// Writes nothing if the literal has no exact spelling.
    fn spell_literal(&mut self, kind: Kind, earlier: &[u32], words: &[u32]) -> Option<()> {
        let (word, out) = (words[0], &mut self.out);
        match kind {
            Kind::String => write!(out, "\"{}\"", exact_string(words)?.replace('\\', "\\\\").replace('"', "\\\"")).ok(),
            Kind::Number => {
                let scalar = self.context.number_type(earlier).filter(|&scalar| has_portable_literals(scalar))?;
                write_number_words(words, scalar, out).map(drop)
            }
            Kind::Float => write_number_words(words, Scalar::float(32), out).map(drop),
            Kind::Enum(kind) => OperandWalk::new(&[]).enter(kind, word).then(|| kind.write(word, out))?.ok(),
            Kind::SpecOp => out.write_str(core_op(word)?.name()).ok(),
            Kind::ExtendedOp => match self.context.import(earlier).grammar.and_then(|set| set.by_number(word)) {
                // `spirv-as` knows this one only by its number.
                Some(known) if known.name() != "DebugBreak" => out.write_str(known.name()).ok(),
                _ => write!(out, "{word}").ok(),
            },
            _ => write!(out, "{word}").ok(),
        }
    }
}

/// `spirv-as` 2026.4 misreads the subnormals of floats below 8 bits, and refuses one value of two other encodings.
fn has_portable_literals(scalar: Scalar) -> bool {
    match scalar {
        Scalar::Float { encoding: Some(FPEncoding::Float8UnsignedE8M0EXT | FPEncoding::MXInt8EXT), .. } => false,
        _ => !scalar.is_float() || scalar.bits() >= 8,
    }
}

fn core_op(word: u32) -> Option<&'static OpInfo> {
    Some(Op(word.try_into().ok()?)).filter(|op| op.is_core())?.info()
}
