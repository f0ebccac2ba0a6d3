//! The preprocessor of GLSL and of Metal's C++: text in, one flat list of tokens out.
//!
//! Every token has a `Span` in one 32-bit space, which [`Sources`] maps back to a file, a line, and the includes and
//! macros that led there. Spans of the main file are its byte offsets.

mod conditionals;
mod define;
mod directives;
mod engine;
mod escapes;
mod expand;
mod expression;
mod include;
mod lexer;
mod names;
mod operators;
mod report;
mod sources;
mod substitute;
mod text;
mod token;

#[cfg(test)]
mod tests;

use spivot_ir::{ErrorKind, Span};

pub use escapes::unescape;
pub use names::{Name, Names};
pub use operators::Binary;
pub use sources::{FileId, MacroUse, Place, Sources};
pub use text::to_text;
pub use token::{Token, TokenKind};

/// The name of the file that [`Request::definitions`] are read as.
pub const COMMAND_LINE: &str = "<command line>";
/// The name of the file that [`Request::prelude`] is read as.
pub const PRELUDE: &str = "<prelude>";
/// How deep includes, macro calls in arguments, and the parentheses of a condition may each nest.
pub const MAX_NESTING: usize = 200;
/// How many tokens macros may handle, in addition to [`EXPANSION_PER_BYTE`] for each byte of source.
pub const MAX_EXPANSION: usize = 1 << 22;
pub const EXPANSION_PER_BYTE: usize = 16;
/// The size of the source with everything that it includes.
pub const MAX_SOURCE_BYTES: usize = 1 << 26;
pub const MAX_INCLUSIONS: usize = 1 << 16;
/// The preprocessor stops after this many messages.
pub const MAX_MESSAGES: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Glsl,
    Cpp,
}

pub struct Tokens {
    /// A [`TokenKind::End`] follows those of the text, and those of each linked file.
    pub tokens: Vec<Token>,
    pub names: Names,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// `None` for a warning.
    pub kind: Option<ErrorKind>,
    pub span: Span,
    pub text: String,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// May be `Span::NONE`.
    pub span: Span,
    pub text: String,
}

/// The macros of a language. They are asked for on use, so hundreds of extension names cost nothing.
pub trait Predefined {
    /// Called at `#version`.
    fn version(&mut self, number: u32, profile: Option<&str>);
    /// Asked at most once for each identifier, and only for those that start with `GL_`, `__` or `VULKAN`.
    fn value(&self, name: &str) -> Option<u32>;
}

/// For a language that has none.
impl Predefined for () {
    fn version(&mut self, _: u32, _: Option<&str>) {}

    fn value(&self, _: &str) -> Option<u32> {
        None
    }
}

/// Source that is read before all else, and is not read again where one of the headers that it stands for is included.
#[derive(Clone, Copy)]
pub struct Prelude {
    pub text: &'static str,
    pub stands_for: fn(&str) -> bool,
}

pub trait Includer {
    /// The name of the file that `#include "path"`, or `<path>` if `is_system`, means in the file named `from`. One
    /// file must always get one name.
    fn resolve(&mut self, path: &str, is_system: bool, from: &str) -> Option<String>;
    /// The text of a resolved file, or why it cannot be read. Called once for each name.
    fn read(&mut self, name: &str) -> Result<String, String>;
}

pub struct Request<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub dialect: Dialect,
    /// What is read before the text.
    pub prelude: Option<Prelude>,
    /// In order, a name, perhaps with parameters, and its replacement. `None` undefines the name.
    pub definitions: &'a [(String, Option<String>)],
    pub includer: Option<&'a mut dyn Includer>,
    /// The names and texts of further translation units. Each starts afresh, with the prelude and the definitions.
    pub linked: &'a [(&'a str, &'a str)],
}

/// The tokens mean little if `messages` gained an error. `sources` must be new.
pub fn preprocess(
    request: Request,
    predefined: &mut dyn Predefined,
    sources: &mut Sources,
    messages: &mut Vec<Message>,
) -> Tokens {
    // The cast shortens the lifetime that the trait object names.
    let includer = request.includer.map(|includer| includer as &mut dyn Includer);
    engine::Engine::run(Request { includer, ..request }, predefined, sources, messages)
}
