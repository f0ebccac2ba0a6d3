//! Strings, sources and line numbers.

use rustc_hash::FxHashMap;
use spivot_ir::{Op, Span, Symbol};

use super::{Id, MAX_INSTRUCTION_WORDS, Section, Words, Writer};

/// What fits in an `OpSource` beside its other operands and the terminating zero.
const MAX_SOURCE_BYTES: usize = 4 * (MAX_INSTRUCTION_WORDS - 5);

#[derive(Default)]
pub(super) struct State {
    strings: FxHashMap<Symbol, Id>,
    /// The operands of the `OpLine` in force. It lasts to the end of its block.
    pub line: Option<[u32; 3]>,
}

impl Writer<'_> {
    pub(super) fn string_id(&mut self, text: Symbol) -> Id {
        if let Some(&id) = self.debug.strings.get(&text) {
            return id;
        }
        let id = self.new_id();
        self.debug.strings.insert(text, id);
        self.emit_with_text(Section::Strings, Op::String, &[id], self.module.str(text));
        id
    }

    pub(super) fn write_sources(&mut self) {
        let module = self.module;
        for source in &module.origin.sources {
            let mut operands = Words::from_slice(&[source.language, source.version]);
            operands.extend(source.file.map(|file| self.string_id(file)));
            let Some(mut text) = source.file.and(source.text).map(|text| module.str(text)) else {
                self.emit(Section::Sources, Op::Source, &operands);
                continue;
            };
            let mut op = Op::Source;
            while op == Op::Source || !text.is_empty() {
                let (piece, rest) = text.split_at(text.floor_char_boundary(MAX_SOURCE_BYTES));
                self.emit_with_text(Section::Sources, op, &std::mem::take(&mut operands), piece);
                (op, text) = (Op::SourceContinued, rest);
            }
        }
        for &name in &module.origin.source_extensions {
            self.emit_with_text(Section::Sources, Op::SourceExtension, &[], module.str(name));
        }
    }

    /// Makes `span` the place of the code that follows.
    #[inline]
    pub(super) fn locate(&mut self, span: Span) {
        self.requirements.span = span;
        if !self.module.origin.lines.is_empty() {
            self.write_line(span);
        }
    }

    fn write_line(&mut self, span: Span) {
        let line = self.module.line_of(span).map(|line| [self.string_id(line.file), line.line, line.column]);
        if line != std::mem::replace(&mut self.debug.line, line) {
            match line {
                Some(operands) => self.emit(Section::Code, Op::Line, &operands),
                None => self.emit(Section::Code, Op::NoLine, &[]),
            }
        }
    }
}
