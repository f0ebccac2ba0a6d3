//! Why a translation stopped, and where.

/// A byte offset into the input. For SPIR-V it is the start of an instruction in the binary form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(pub u32);

impl Span {
    pub const NONE: Span = Span(u32::MAX);
}

impl Default for Span {
    fn default() -> Span {
        Span::NONE
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input breaks a rule of its language.
    Invalid,
    /// The target cannot express the input, or spivot cannot yet make it.
    Unsupported,
    /// The input is past one of the stated limits.
    Limit,
    /// spivot broke one of its own invariants.
    Internal,
}

/// Boxed, so that the `Result` of every small step fits in a register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Reason>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    pub kind: ErrorKind,
    pub span: Span,
    pub message: Box<str>,
}

impl std::ops::Deref for Error {
    type Target = Reason;

    fn deref(&self) -> &Reason {
        &self.0
    }
}

impl std::ops::DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Reason {
        &mut self.0
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, span: Span, message: impl std::fmt::Display) -> Error {
        Error(Box::new(Reason { kind, span, message: message.to_string().into() }))
    }

    /// Gives a place to an error that has none.
    #[cold]
    pub fn or_at(mut self, span: Span) -> Error {
        if self.span == Span::NONE {
            self.span = span;
        }
        self
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Something that a user should know about a translation that succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub span: Span,
    pub message: String,
}

/// `invalid!(span, "format", ...)`: an `Error` for input that breaks a rule.
#[macro_export]
macro_rules! invalid {
    ($span:expr, $($format:tt)+) => { $crate::Error::new($crate::ErrorKind::Invalid, $span, format_args!($($format)+)) };
}

/// `unsupported!(span, "format", ...)`: an `Error` for valid input that cannot be translated.
#[macro_export]
macro_rules! unsupported {
    ($span:expr, $($format:tt)+) => {
        $crate::Error::new($crate::ErrorKind::Unsupported, $span, format_args!($($format)+))
    };
}

/// `over_limit!(span, "format", ...)`: an `Error` for input past a stated limit.
#[macro_export]
macro_rules! over_limit {
    ($span:expr, $($format:tt)+) => { $crate::Error::new($crate::ErrorKind::Limit, $span, format_args!($($format)+)) };
}
