//! `#include`, through a callback.

use std::collections::HashMap;
use std::ffi::{CString, c_char, c_void};
use std::io;
use std::sync::{Mutex, OnceLock};

use crate::boundary::{Failure, File, Status, Sticky};

/// Where an include callback puts the file that it found. It lives until the callback returns.
pub struct Include(Sticky<Option<File>>);

/// Looks for the file that `#include "path"`, or `#include <path>` if `is_system`, means in the file named `from`. It
/// calls spivot_include_give if there is one. It runs on the thread that called spivot_translate or spivot_reflect,
/// and must return: no exception or longjmp may leave it.
pub type IncludeCallback = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        path: *const c_char,
        is_system: bool,
        from: *const c_char,
        include: *mut Include,
    ),
>;

/// Answers an include callback. One file must always get one `name`, since `#pragma once` goes by it. If this call
/// fails, so does the translation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spivot_include_give(
    include: Option<&mut Include>,
    name: *const c_char,
    content: *const c_void,
    size: usize,
) -> Status {
    Sticky::change(include.map(|include| &mut include.0), |found| {
        // SAFETY: the header's rules.
        unsafe { File::copy(name, content, size) }.map(|file| *found = Some(file))
    })
}

#[derive(Clone, Copy)]
pub struct Callback {
    pub function: IncludeCallback,
    pub user: *mut c_void,
}

// SAFETY: `user` is never read here, and goes back to C only on the thread from which C called, since that is where
// `translate` and `reflect` call an includer.
unsafe impl Sync for Callback {}

impl Callback {
    /// cbindgen:ignore
    pub const NONE: Callback = Callback { function: None, user: std::ptr::null_mut() };

    fn ask(self, path: &str, is_system: bool, from: &str) -> Result<Option<File>, Failure> {
        // No file has a zero in its name.
        let (Some(function), Ok(path), Ok(from)) = (self.function, CString::new(path), CString::new(from)) else {
            return Ok(None);
        };
        let mut include = Include(Sticky::new(|| Ok(None)));
        // SAFETY: whoever set the callback vouched for it and for `user`; the other arguments outlive the call.
        unsafe { function(self.user, path.as_ptr(), is_system, from.as_ptr(), &mut include) };
        include.0.0
    }
}

/// The includer of one translation.
pub struct Asking {
    callback: Callback,
    /// By name.
    contents: Mutex<HashMap<String, Vec<u8>>>,
    /// After it, no more files are found.
    failure: OnceLock<Failure>,
}

impl Asking {
    pub fn new(callback: Callback) -> Asking {
        Asking { callback, contents: Mutex::default(), failure: OnceLock::new() }
    }

    pub fn finish(self) -> Result<(), Failure> {
        self.failure.into_inner().map_or(Ok(()), Err)
    }
}

impl spivot::Includer for Asking {
    fn resolve(&self, path: &str, is_system: bool, from: &str) -> Option<String> {
        if self.failure.get().is_some() {
            return None;
        }
        let answer = self.callback.ask(path, is_system, from);
        let File { name, content } = answer.map_err(|failure| self.failure.set(failure)).ok()??;
        self.contents.lock().ok()?.insert(name.clone(), content);
        Some(name)
    }

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let content = self.contents.lock().ok().and_then(|contents| contents.get(name).cloned());
        content.ok_or(io::ErrorKind::NotFound.into())
    }
}
