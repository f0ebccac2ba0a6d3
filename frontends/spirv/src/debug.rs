//! Debug information: source text, line numbers, and the non-semantic instructions that describe the source.

use spivot_ir::{Line, Op, Result, Source, Span, Symbol, Warning, invalid};

use crate::binary::Instruction;
use crate::reader::{Id, InstructionSet, Reader};

// Instructions of NonSemantic.Shader.DebugInfo.
const DEBUG_SOURCE: u32 = 35;
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;

impl Reader<'_> {
    fn string(&self, id: u32) -> Result<Symbol> {
        if let Id::String(text) = self.id(id) { Ok(text) } else { Err(self.not_a(id, "a string")) }
    }

    pub fn source_information(&mut self, inst: Instruction) -> Result<()> {
        match inst.op {
            Op::String => {
                let ([id], rest) = inst.split()?;
                let text = self.symbol(inst, rest)?;
                self.define(id, Id::String(text))?;
            }
            Op::SourceExtension => {
                let name = self.symbol(inst, inst.operands)?;
                self.module.origin.source_extensions.push(name);
            }
            Op::Source => {
                let ([language, version], rest) = inst.split()?;
                // Some tools name the file before they define its string.
                let file = rest.first().and_then(|&id| self.string(id).ok());
                let text = if rest.len() > 1 { Some(self.source_text(inst, &rest[1..])?) } else { None };
                self.module.origin.sources.push(Source { language, version, file, text });
            }
            // `source_text` has read an `OpSourceContinued`.
            _ => {}
        }
        Ok(())
    }

    fn source_text(&mut self, inst: Instruction, words: &[u32]) -> Result<Symbol> {
        let (mut text, mut position) = (inst.string(words)?.0, inst.end());
        while let Some(next) = Instruction::at(self.words, position).ok().filter(|next| next.op == Op::SourceContinued)
        {
            text += next.string(next.operands)?.0;
            position = next.end();
        }
        Ok(self.module.symbol(&text))
    }

    /// `OpLine` sets the place of what follows. Any other instruction ends the last one's effect.
    pub fn line(&mut self, inst: Instruction) -> Result<()> {
        if inst.op == Op::Line {
            let ([file, line, column], _) = inst.split()?;
            self.module.origin.lines.push(Line { start: inst.span(), file: self.string(file)?, line, column });
        } else if self.module.origin.lines.last().is_some_and(|last| last.line != 0) {
            let start = Span(4 * inst.end() as u32);
            self.module.origin.lines.push(Line { start, file: Symbol::EMPTY, line: 0, column: 0 });
        }
        Ok(())
    }

    pub fn instruction_set(&self, inst: Instruction) -> Result<InstructionSet> {
        let ([_, _, set, _], _) = inst.split()?;
        if let Id::Set(set) = self.id(set) { Ok(set) } else { Err(self.not_a(set, "an extended instruction set")) }
    }

    pub fn module_scope_extended(&mut self, inst: Instruction) -> Result<()> {
        if self.skip_if_descriptive(inst)? {
            return Ok(());
        }
        Err(invalid!(inst.span(), "only non-semantic extended instructions can stand outside a function"))
    }

    /// Whether the extended instruction only describes the module. If so, this takes any line number from it.
    pub fn skip_if_descriptive(&mut self, inst: Instruction) -> Result<bool> {
        let ([_, id, _, number], operands) = inst.split()?;
        let mut meaning = Id::Ignored;
        match (self.instruction_set(inst)?, number, operands) {
            (InstructionSet::Glsl | InstructionSet::Other(_), ..) => return Ok(false),
            (InstructionSet::DebugInfo, DEBUG_SOURCE, &[file, ..]) => meaning = Id::String(self.string(file)?),
            (InstructionSet::DebugInfo, DEBUG_LINE, &[source, line, _, column, ..]) => {
                let number = |id| self.value(id).map(|value| self.module.constant_u32(value).unwrap_or(0));
                let line = Line {
                    start: inst.span(),
                    file: self.string(source)?,
                    line: number(line)?,
                    column: number(column)?,
                };
                self.module.origin.lines.push(line);
            }
            (InstructionSet::DebugInfo, DEBUG_NO_LINE, _) => self.line(inst)?,
            _ if self.has_warned_of_dropping => {}
            _ => {
                self.has_warned_of_dropping = true;
                let message =
                    "non-semantic instructions that describe the source are not carried over, except line numbers";
                self.warnings.push(Warning { span: inst.span(), message: message.into() });
            }
        }
        self.define(id, meaning)?;
        Ok(true)
    }
}
