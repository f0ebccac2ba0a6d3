//! The Metal frontend of spivot: tokens from the preprocessor in, a module of the IR out.

mod check;
mod entry;
mod library;
mod syntax;
mod ty;

use spivot_ir::Module;
use spivot_ir::spirv::Version;
use spivot_preprocess::{Message, Tokens};

pub struct Options {
    pub spirv_version: Version,
    pub entry: Option<String>,
    pub workgroup_size: Option<[u32; 3]>,
}

/// The module, unless there is an error among the messages. It is not yet validated.
pub fn read(tokens: &mut Tokens, options: &Options, messages: &mut Vec<Message>) -> Option<(Module, entry::Output)> {
    let items = syntax::parse(tokens, messages)?;
    check::check(&items, tokens.tokens.len(), &tokens.names, options, messages)
}
