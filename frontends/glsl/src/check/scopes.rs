//! What each name means at this point of the source. A lookup is one index into a table.

use spivot_ir::Span;
use spivot_preprocess::{Name, Names};

use super::variables::VariableId;
use super::{Checked, Checker, ensure};
use crate::ty::{Precision, StructId, Ty};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Variable(VariableId),
    /// A member of a block that has no instance name.
    Member(VariableId, u32),
    /// A uniform struct whose members are separate uniforms. Indexes `LooseUniforms::split`.
    Split(usize),
    Type(Ty),
    /// Indexes `Functions::overloads`.
    Functions(usize),
    /// The name of a block, which can be used for nothing else.
    BlockName,
    /// A `layout(block_type)` block, which only buffers and pointers can have as their type.
    BlockType(StructId),
    /// Its declaration had an error. Its uses are not reported again.
    Faulty,
}

#[derive(Clone, Copy)]
struct Binding {
    meaning: Meaning,
    depth: u32,
    span: Span,
}

pub struct Scopes {
    bindings: Vec<Option<Binding>>,
    /// What the declarations of the open scopes hide.
    hidden: Vec<(Name, Option<Binding>)>,
    /// For each open scope, where its part of `hidden` and of `precisions` starts.
    starts: Vec<(usize, usize)>,
    /// The `precision` statements in force.
    precisions: Vec<(Ty, Precision)>,
}

impl Scopes {
    pub fn new(name_count: usize) -> Scopes {
        Scopes {
            bindings: vec![None; name_count],
            hidden: Vec::with_capacity(16),
            starts: Vec::new(),
            precisions: Vec::new(),
        }
    }

    #[inline]
    pub fn get(&self, name: Name) -> Option<Meaning> {
        self.bindings[name.0 as usize].map(|binding| binding.meaning)
    }

    /// The meaning, if the innermost scope gave it.
    pub fn get_here(&self, name: Name) -> Option<Meaning> {
        self.bindings[name.0 as usize]
            .filter(|binding| binding.depth as usize == self.starts.len())
            .map(|it| it.meaning)
    }

    pub fn is_global(&self) -> bool {
        self.starts.is_empty()
    }

    pub fn open(&mut self) {
        self.starts.push((self.hidden.len(), self.precisions.len()));
    }

    pub fn close(&mut self) {
        let (hidden, precisions) = self.starts.pop().unwrap_or_default();
        self.precisions.truncate(precisions);
        for (name, binding) in self.hidden.drain(hidden..).rev() {
            self.bindings[name.0 as usize] = binding;
        }
    }

    pub fn bind(&mut self, name: Name, meaning: Meaning, span: Span) {
        let old = self.bindings[name.0 as usize].replace(Binding { meaning, depth: self.starts.len() as u32, span });
        if !self.is_global() {
            self.hidden.push((name, old));
        }
    }

    /// For a built-in, which is declared where it is first used and which nothing can hide.
    pub fn bind_globally(&mut self, name: Name, meaning: Meaning) {
        self.bindings[name.0 as usize] = Some(Binding { meaning, depth: 0, span: Span::NONE });
    }

    /// Makes what a name means here its meaning at global scope too.
    pub fn close_over(&mut self, name: Name) {
        if let Some((_, outer @ None)) = self.hidden.iter_mut().find(|row| row.0 == name) {
            *outer = self.bindings[name.0 as usize].map(|binding| Binding { depth: 0, ..binding });
        }
    }

    pub fn has_precisions(&self) -> bool {
        !self.precisions.is_empty()
    }

    pub fn set_precision(&mut self, ty: Ty, precision: Precision) {
        let start = self.starts.last().map_or(0, |start| start.1);
        match self.precisions[start..].iter_mut().find(|row| row.0 == ty) {
            Some(row) => row.1 = precision,
            None => self.precisions.push((ty, precision)),
        }
    }

    pub fn precision(&self, ty: Ty) -> Option<Precision> {
        self.precisions.iter().rev().find(|row| row.0 == ty).map(|row| row.1)
    }

    /// A name in scope that `text` may be a misspelling of.
    pub fn similar<'n>(&self, text: &str, names: &'n Names) -> Option<&'n str> {
        let bound = (0..).zip(&self.bindings).filter(|(_, binding)| binding.is_some());
        let near = bound.map(|(index, _)| names.get(Name(index))).filter(|name| name.len().abs_diff(text.len()) <= 2);
        let scored = near.filter(|name| name.len() <= 64).map(|name| (strsim::osa_distance(name, text), name));
        scored.min().filter(|&(distance, _)| distance <= text.len() / 3).map(|(_, name)| name)
    }
}

impl Checker<'_> {
    /// Gives a name a meaning that it must not have in this scope yet.
    pub fn declare(&mut self, name: Name, meaning: Meaning, span: Span) -> Checked<()> {
        self.check_name(name, span)?;
        if self.scopes.get_here(name).is_some_and(|old| old != Meaning::Faulty) {
            let earlier = self.scopes.bindings[name.0 as usize].map_or(Span::NONE, |binding| binding.span);
            self.error(span, format_args!("`{}` is declared twice in this scope", self.text(name)));
            return Err(self.note(earlier, "the first declaration is here"));
        }
        self.scopes.bind(name, meaning, span);
        Ok(())
    }

    /// After an error in a declaration, so that it causes no others.
    pub fn declare_faulty(&mut self, name: Name, span: Span) {
        if name != Name::EMPTY && self.scopes.get_here(name).is_none() && !self.text(name).starts_with("gl_") {
            self.scopes.bind(name, Meaning::Faulty, span);
        }
    }

    pub fn check_name(&mut self, name: Name, span: Span) -> Checked<()> {
        let text = self.text(name);
        let is_free = !text.starts_with("gl_") || self.language.has(crate::language::Extension::EXT_spirv_intrinsics);
        ensure!(self, is_free, span, "`{text}` cannot be declared: names that start with `gl_` are reserved");
        Ok(())
    }
}
