//! What every function does at the border: it checks what C gave, and lets no panic through.

use std::ffi::{CStr, c_char, c_void};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How a call ended. Later versions may add values, and all but SPIVOT_STATUS_OK are failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Status {
    /// Done. A diagnostic with this status is a warning.
    Ok = 0,
    /// The shader breaks a rule of its language.
    Invalid = 1,
    /// The target cannot express the shader, or spivot cannot translate it.
    Unsupported = 2,
    /// The shader is past one of spivot's limits.
    Limit = 3,
    /// A fault in spivot.
    Internal = 4,
    /// The call was wrong: a NULL, an unknown name, or a value that does not fit.
    Misuse = 5,
}

/// An error that is not about the shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub status: Status,
    pub message: String,
}

impl Failure {
    pub fn misuse(message: impl Display) -> Failure {
        Failure { status: Status::Misuse, message: message.to_string() }
    }

    pub fn null(what: &str) -> Failure {
        Failure::misuse(format_args!("NULL was given for {what}"))
    }
}

pub fn guard<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let reason = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        Err(Failure { status: Status::Internal, message: format!("spivot panicked: {}", reason.unwrap_or("?")) })
    })
}

/// What a handle holds. It keeps its first failure for good, so that a caller who checks only the result of a
/// translation never gets one that lacks a setting.
pub struct Sticky<T>(pub Result<T, Failure>);

impl<T> Sticky<T> {
    pub fn new(make: impl FnOnce() -> Result<T, Failure>) -> Sticky<T> {
        Sticky(guard(make))
    }

    pub fn get(&self) -> Result<&T, Failure> {
        self.0.as_ref().map_err(Failure::clone)
    }

    pub fn change(handle: Option<&mut Sticky<T>>, change: impl FnOnce(&mut T) -> Result<(), Failure>) -> Status {
        let Some(Sticky(state)) = handle else { return Status::Misuse };
        if let Ok(content) = state
            && let Err(failure) = guard(|| change(content))
        {
            *state = Err(failure);
        }
        state.as_ref().map_or_else(|failure| failure.status, |_| Status::Ok)
    }
}

/// # Safety
/// `pointer` is null, or leads to a string that ends in a zero and lasts for `'a`.
pub unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Result<&'a str, Failure> {
    if pointer.is_null() {
        return Err(Failure::null(what));
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(pointer) }.to_str().map_err(|_| Failure::misuse(format_args!("{what} is not UTF-8")))
}

/// # Safety
/// `pointer` is null, or leads to `size` bytes that last for `'a`.
pub unsafe fn bytes<'a>(pointer: *const c_void, size: usize) -> Result<&'a [u8], Failure> {
    match size {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err(Failure::null("a file's content")),
        // As from a failed `ftell`.
        _ if size.cast_signed() < 0 => Err(Failure::misuse(format_args!("{} is no size", size.cast_signed()))),
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer.cast(), size) }),
    }
}

pub struct File {
    pub name: String,
    pub content: Vec<u8>,
}

impl File {
    /// # Safety
    /// As for `text` and `bytes`.
    pub unsafe fn copy(name: *const c_char, content: *const c_void, size: usize) -> Result<File, Failure> {
        // SAFETY: the caller's promise.
        unsafe { Ok(File { name: text(name, "a file's name")?.into(), content: bytes(content, size)?.into() }) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_spoils_the_handle_and_goes_no_further() {
        let mut handle = Sticky::new(|| Ok(1));
        assert_eq!(Sticky::change(Some(&mut handle), |number| panic!("at {number}")), Status::Internal);
        assert_eq!(Sticky::change(Some(&mut handle), |_| Ok(())), Status::Internal);
        assert_eq!(handle.get().unwrap_err().message, "spivot panicked: at 1");
    }
}
