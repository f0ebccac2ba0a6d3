//! Runs a backend's list of passes.

use spivot_ir::{Error, ErrorKind, Module, Result};

/// Is shown the module after each named step.
pub type Observer<'a> = &'a mut dyn FnMut(&'static str, &Module);

pub struct Steps<'a> {
    pub module: Module,
    observer: Observer<'a>,
}

impl<'a> Steps<'a> {
    pub fn new(module: Module, observer: Observer<'a>) -> Steps<'a> {
        Steps { module, observer }
    }

    /// `run` for a pass that cannot fail.
    pub fn apply<T>(&mut self, name: &'static str, pass: impl FnOnce(&mut Module) -> T) -> Result<T> {
        self.run(name, |module| Ok(pass(module)))
    }

    /// Runs one pass. A debug build then checks that the module is still valid.
    pub fn run<T>(&mut self, name: &'static str, pass: impl FnOnce(&mut Module) -> Result<T>) -> Result<T> {
        let result = pass(&mut self.module)?;
        (self.observer)(name, &self.module);
        if cfg!(debug_assertions) {
            spivot_ir::validate(&self.module).map_err(|error| {
                match error.kind {
                    // A pass can add a level to what was at a limit.
                    ErrorKind::Limit => error,
                    _ => Error::new(
                        ErrorKind::Internal,
                        error.span,
                        format_args!("the pass `{name}` broke the IR: {error}"),
                    ),
                }
            })?;
        }
        Ok(result)
    }
}
