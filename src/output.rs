//! What a translation gives.

use crate::{Diagnostic, Reflection};

/// The result of a translation that succeeded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Translation {
    /// The translated shader.
    pub output: Output,
    /// What a host needs in order to use it.
    pub reflection: Reflection,
    /// What a user should know, such as information that was left out.
    pub warnings: Vec<Diagnostic>,
    /// The names of the files that the input included, each once.
    pub includes: Vec<String>,
    /// The steps that [`Options::dump_ir`](crate::Options::dump_ir) asked for.
    #[doc(hidden)]
    pub ir: Vec<IrDump>,
}

/// A source after the preprocessor.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Preprocessed {
    /// Source without macros, conditionals, includes or comments. Tokens keep their files and lines through `#line`.
    pub text: String,
    /// What a user should know.
    pub warnings: Vec<Diagnostic>,
    /// The names of the files that the input included, each once.
    pub includes: Vec<String>,
}

/// The IR after one step of a translation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IrDump {
    /// `"read"`, or the name of a pass.
    pub step: &'static str,
    /// The IR in its text form.
    pub text: String,
}

/// A translated shader.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// A SPIR-V module.
    Spirv(Vec<u32>),
    /// Source code or SPIR-V assembly.
    Text(String),
}

impl Output {
    /// The text, unless the output is a binary.
    pub fn as_text(&self) -> Option<&str> {
        if let Output::Text(text) = self { Some(text) } else { None }
    }

    /// The words, if the output is a SPIR-V binary.
    pub fn as_words(&self) -> Option<&[u32]> {
        if let Output::Spirv(words) = self { Some(words) } else { None }
    }

    /// The contents of a file: little-endian words, or UTF-8.
    pub fn into_bytes(self) -> Vec<u8> {
        match self {
            Output::Spirv(words) => words.iter().flat_map(|word| word.to_le_bytes()).collect(),
            Output::Text(text) => text.into_bytes(),
        }
    }

    /// The SPIR-V binary as a module of `rspirv`. Fails for text, and for a module that is too new for `rspirv`.
    #[cfg(feature = "rspirv")]
    pub fn to_rspirv(&self) -> Result<rspirv::dr::Module, crate::Error> {
        let refusal = |message| crate::Error::without_place(crate::DiagnosticKind::Unsupported, message);
        let words = self.as_words().ok_or_else(|| refusal("the output is not a SPIR-V binary".into()))?;
        rspirv::dr::load_words(words).map_err(|error| refusal(format!("rspirv cannot load the module: {error}")))
    }
}
