//! Turns SPIR-V assembly text, in the syntax of Khronos's `spirv-as`, into words.
//!
//! It checks only what encoding needs. Whether the module makes sense is for the reader to say.

#[cfg(test)]
mod tests;
mod tokens;

use rustc_hash::FxHashMap;
use spivot_ir::spirv::{
    Kind, LiteralContext, MAGIC, OpInfo, OperandWalk, Version, Yields, encode_string, number_words, parse_number,
};
use spivot_ir::{Error, Op, Result, Scalar, Span, invalid, over_limit};

use self::tokens::{Token, Tokens};

const WORD: Scalar = Scalar::int(32, false);
/// Keeps offsets into the text, and into the binary that is made of it, within a span.
const MAX_TEXT_BYTES: usize = 1 << 29;

#[derive(Clone, Debug)]
pub struct Assembly {
    pub words: Vec<u32>,
    /// For each instruction in order: its byte offset in the binary, and in the text.
    pub positions: Vec<(u32, u32)>,
    /// For each id, the name that it had in the text, without the `%`. Entry 0 is empty.
    pub id_names: Vec<String>,
}

/// Ids are numbered densely, in order of appearance. The spans of errors are byte offsets into the text.
pub fn assemble(text: &str) -> Result<Assembly> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(over_limit!(Span::NONE, "assembly text may have at most {MAX_TEXT_BYTES} bytes"));
    }
    let mut assembler = Assembler {
        tokens: Tokens::new(text),
        words: vec![MAGIC, stated_version(text).unwrap_or(Version::LATEST).word(), 0, 0, 0],
        operands_start: 0,
        ids: FxHashMap::default(),
        id_names: vec![String::new()],
        context: LiteralContext::default(),
    };
    let mut positions = Vec::new();
    while !assembler.tokens.peek().text.is_empty() {
        positions.push((4 * assembler.words.len() as u32, assembler.tokens.peek().span.0));
        assembler.instruction()?;
    }
    let Assembler { mut words, id_names, .. } = assembler;
    words[3] = id_names.len() as u32;
    Ok(Assembly { words, positions, id_names })
}

/// The version in a `; Version: 1.3` comment before the first instruction.
fn stated_version(text: &str) -> Option<Version> {
    let lines = text.trim_start_matches('\u{FEFF}').split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let mut comments = lines.map_while(|line| line.strip_prefix(';'));
    comments.find_map(|comment| {
        let version = Version::parse(comment.trim_start().strip_prefix("Version:")?.trim_start())?;
        (version.0 == 1).then_some(version)
    })
}

fn expected(what: impl std::fmt::Display, found: Token) -> Error {
    invalid!(found.span, "expected {what}, found {found}")
}

fn core_op(name: &str) -> Option<&'static OpInfo> {
    Op::named(name).filter(|op| op.is_core())?.info()
}

struct Assembler<'a> {
    tokens: Tokens<'a>,
    words: Vec<u32>,
    /// Where the current instruction's operands start in `words`.
    operands_start: usize,
    ids: FxHashMap<&'a str, u32>,
    id_names: Vec<String>,
    context: LiteralContext,
}

impl<'a> Assembler<'a> {
    fn instruction(&mut self) -> Result<()> {
        let result = self.tokens.at_result().then(|| [self.tokens.take(), self.tokens.take()][0]);
        if result.is_none() && self.tokens.peek().text.starts_with('!') {
            return self.raw_operands();
        }
        let name = self.tokens.take();
        if result.is_none() && name.text == "OpUnknown" {
            return self.unknown_instruction();
        }
        let info = name.text.strip_prefix("Op").and_then(core_op).ok_or_else(|| expected("an opcode", name))?;
        match (result, info.yields) {
            (Some(_), Yields::Nothing) => return Err(invalid!(name.span, "{} has no result to name", info.op)),
            (None, Yields::Typed | Yields::Untyped) => return Err(invalid!(name.span, "{} needs `%name =`", info.op)),
            _ => {}
        }
        let start = self.words.len();
        self.words.push(0);
        self.operands_start = start + 1;
        self.operands(info, result, name.span)?;
        let count = u16::try_from(self.words.len() - start)
            .map_err(|_| over_limit!(name.span, "this {} is longer than an instruction's 65535 words", info.op))?;
        self.words[start] = u32::from(count) << 16 | u32::from(info.op.0);
        self.context.note(info.op, &self.words[start + 1..]);
        Ok(())
    }

    /// `OpUnknown(opcode, word count)` and its operands.
    fn unknown_instruction(&mut self) -> Result<()> {
        let [open, opcode, comma, count, close] = std::array::from_fn(|_| self.tokens.take());
        let half = |token: Token| parse_number(token.text, Scalar::int(16, false));
        let (["(", ",", ")"], Some(opcode), Some(count)) =
            ([open.text, comma.text, close.text], half(opcode), half(count))
        else {
            return Err(expected("`(opcode, word count)`", open));
        };
        let start = self.words.len();
        self.words.push((count << 16 | opcode) as u32);
        self.raw_operands()?;
        match self.words.len() - start {
            found if found as u64 == count => Ok(()),
            found => Err(invalid!(open.span, "this instruction has {found} words, not {count}")),
        }
    }

    fn operands(&mut self, info: &OpInfo, result: Option<Token<'a>>, span: Span) -> Result<()> {
        let too_few = || invalid!(span, "{} needs more operands", info.op);
        // From the first `!` on, the grammar no longer applies.
        let mut is_raw = false;
        if info.yields == Yields::Typed {
            if self.tokens.at_instruction_end() {
                return Err(too_few());
            }
            let ty = self.tokens.take();
            is_raw = ty.text.starts_with('!');
            if is_raw { self.raw_operand(ty)? } else { self.id(ty)? }
        }
        result.map_or(Ok(()), |result| self.id(result))?;
        let mut walk = OperandWalk::new(info.operands());
        while !is_raw && let Some(slot) = walk.next() {
            if self.tokens.at_instruction_end() {
                return if slot.required { Err(too_few()) } else { Ok(()) };
            }
            is_raw = self.tokens.peek().text.starts_with('!');
            if !is_raw {
                let token = self.tokens.take();
                self.operand(slot.kind, token, &mut walk)?;
            }
        }
        match self.tokens.peek() {
            _ if is_raw => self.raw_operands(),
            next if self.tokens.at_instruction_end() || next.text.starts_with('!') => Ok(()),
            next => Err(expected(format_args!("the end of {}", info.op), next)),
        }
    }

    fn operand(&mut self, kind: Kind, token: Token<'a>, walk: &mut OperandWalk) -> Result<()> {
        let earlier = &self.words[self.operands_start..];
        let word = match kind {
            Kind::Id => return self.id(token),
            Kind::String => return self.string(token),
            Kind::Float => return self.number(token, Scalar::float(32)),
            Kind::Number => {
                let no_type = || invalid!(token.span, "no earlier instruction gives {token} a numeric scalar type");
                return self.number(token, self.context.number_type(earlier).ok_or_else(no_type)?);
            }
            Kind::Enum(kind) => kind
                .parse(token.text)
                .filter(|&value| walk.enter(kind, value))
                .ok_or_else(|| expected(format_args!("a {}", kind.info().name), token))?,
            Kind::SpecOp => {
                let info =
                    core_op(token.text).filter(|info| info.yields == Yields::Typed && info.op != Op::SpecConstantOp);
                let info = info.ok_or_else(|| expected("an opcode without its `Op`", token))?;
                walk.insert(info.operands());
                info.op.0.into()
            }
            Kind::ExtendedOp => {
                let set = self.context.import(earlier).grammar;
                let number = set.and_then(|set| set.by_name(token.text)).map(|known| known.value);
                let number = number.or_else(|| Some(parse_number(token.text, WORD)? as u32));
                let number = number.ok_or_else(|| expected("a known instruction of the set, or a number", token))?;
                walk.insert(set.and_then(|set| set.by_number(number)).map_or(&[], |known| known.operands()));
                number
            }
            _ => return self.number(token, WORD),
        };
        self.words.push(word);
        Ok(())
    }

    fn raw_operands(&mut self) -> Result<()> {
        while !self.tokens.at_instruction_end() {
            let token = self.tokens.take();
            self.raw_operand(token)?;
        }
        Ok(())
    }

    /// An operand whose spelling alone says what it is.
    fn raw_operand(&mut self, token: Token<'a>) -> Result<()> {
        match token.text.as_bytes() {
            [b'%', ..] => self.id(token),
            [b'"', ..] => self.string(token),
            [b'!', ..] => self.number(Token { text: &token.text[1..], ..token }, WORD),
            bytes if bytes.contains(&b'.') => self.number(token, Scalar::float(32)),
            bytes => self.number(token, Scalar::int(32, bytes.starts_with(b"-"))),
        }
    }

    fn id(&mut self, token: Token<'a>) -> Result<()> {
        let is_name = |name: &&str| {
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
        };
        let name = token.text.strip_prefix('%').filter(is_name).ok_or_else(|| expected("an id", token))?;
        let id = *self.ids.entry(name).or_insert_with(|| {
            self.id_names.push(name.into());
            self.id_names.len() as u32 - 1
        });
        self.words.push(id);
        Ok(())
    }

    fn string(&mut self, token: Token) -> Result<()> {
        let string = token.string().ok_or_else(|| expected("a string in quotes", token))?;
        if string.contains('\0') {
            return Err(invalid!(token.span, "a string cannot hold a zero byte"));
        }
        encode_string(&string, &mut self.words);
        Ok(())
    }

    fn number(&mut self, token: Token, scalar: Scalar) -> Result<()> {
        let bits = parse_number(token.text, scalar).ok_or_else(|| {
            let kind = match scalar {
                Scalar::Int { signed: true, .. } => "a signed integer",
                Scalar::Int { .. } => "an unsigned integer",
                _ => "a float",
            };
            expected(format_args!("{kind} that fits in {} bits", scalar.bits()), token)
        })?;
        self.words.extend(number_words(bits, scalar));
        Ok(())
    }
}
