//! Errors and warnings, with their places.

use std::fmt;

/// Why a translation was refused. It holds at least one diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// All that was found, the cause first.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    #[cfg(feature = "rspirv")]
    pub(crate) fn without_place(kind: DiagnosticKind, message: String) -> Error {
        Diagnostic { kind, message, input: String::new(), location: None, binary_location: None }.into()
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error { diagnostics: vec![diagnostic] }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.diagnostics
            .iter()
            .enumerate()
            .try_for_each(|(index, each)| write!(f, "{}{each}", if index == 0 { "" } else { "\n" }))
    }
}

impl std::error::Error for Error {}

/// One error or warning. It displays as one line that starts with its place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What sort of thing was found.
    pub kind: DiagnosticKind,
    /// The construct and the reason.
    pub message: String,
    /// The name that the input was given.
    pub input: String,
    /// The place in a text input. For a binary, the place in its source, if it has debug information.
    pub location: Option<Location>,
    /// The place in a SPIR-V binary.
    pub binary_location: Option<BinaryLocation>,
}

/// What a [`Diagnostic`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DiagnosticKind {
    /// The input breaks a rule of its language.
    Invalid,
    /// The target cannot express the input, or spivot cannot translate it.
    Unsupported,
    /// The input is past one of the documented limits.
    Limit,
    /// A fault in spivot, which it noticed before it wrote anything wrong.
    Internal,
    /// Not an error.
    Warning,
}

/// A place in a text file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file's name.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// In characters, counted from 1.
    pub column: u32,
}

/// An instruction in a SPIR-V binary.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BinaryLocation {
    /// In bytes from the start of the module, as `spirv-dis --offsets` shows it.
    pub offset: u32,
    /// Its result and opcode, such as `%12 = OpIAdd`, or `the header`.
    pub instruction: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.location {
            Some(Location { file, line, column }) => write!(f, "{}:{line}:{column}: ", Printable(file))?,
            None if self.input.is_empty() => {}
            None => write!(f, "{}: ", Printable(&self.input))?,
        }
        let severity = match self.kind {
            DiagnosticKind::Warning => "warning",
            DiagnosticKind::Internal => "internal error",
            _ => "error",
        };
        write!(f, "{severity}: {}", Printable(&self.message))?;
        if let Some(BinaryLocation { offset, instruction }) = &self.binary_location {
            write!(f, " (in {instruction} at byte offset {offset:#x}")?;
            if self.location.is_some() && !self.input.is_empty() {
                write!(f, " of {}", Printable(&self.input))?;
            }
            f.write_str(")")?;
        }
        Ok(())
    }
}

/// Names from a module must not break the line, or talk to a terminal or a CI log.
struct Printable<'a>(&'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0
            .chars()
            .try_for_each(|c| if c.is_control() { write!(f, "{}", c.escape_default()) } else { write!(f, "{c}") })
    }
}
