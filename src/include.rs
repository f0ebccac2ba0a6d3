//! How a shader's `#include`s are found.

use std::{fmt, io};

use crate::input::decode;

/// Gives the library the files that a shader includes. [`IncludeFolders`](crate::IncludeFolders) finds them on disk.
///
/// `translate`, `reflect` and `preprocess` call it on the caller's thread. The other functions may ask for a file again,
/// and from another thread.
///
/// ```
/// struct Library;
///
/// impl spivot::Includer for Library {
///     fn resolve(&self, path: &str, _is_system: bool, _from: &str) -> Option<String> {
///         (path == "noise.glsl").then(|| path.into())
///     }
///
///     fn read(&self, _name: &str) -> std::io::Result<Vec<u8>> {
///         Ok(b"float noise(float x) { return fract(43758.5 * sin(x)); }".into())
///     }
/// }
///
/// let shader = "#version 450\n#include <noise.glsl>\nvoid main() { gl_FragDepth = noise(gl_FragCoord.x); }";
/// let input = spivot::Input::from(shader).named("grain.frag").with_includer(&Library);
/// assert_eq!(spivot::translate(input, &spivot::Options::new("vulkan1.1".parse()?))?.includes, ["noise.glsl"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Includer: Sync {
    /// The name of the file that `#include "path"`, or `#include <path>` if `is_system`, means in the file named
    /// `from`. One file must always get one name, since `#pragma once` goes by it.
    fn resolve(&self, path: &str, is_system: bool, from: &str) -> Option<String>;

    /// The contents of a file that `resolve` named.
    fn read(&self, name: &str) -> io::Result<Vec<u8>>;
}

impl fmt::Debug for dyn Includer + '_ {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Includer")
    }
}

/// An includer as the preprocessor wants it.
pub(crate) struct Decoding<'a>(pub &'a dyn Includer);

impl spivot_preprocess::Includer for Decoding<'_> {
    fn resolve(&mut self, path: &str, is_system: bool, from: &str) -> Option<String> {
        self.0.resolve(path, is_system, from)
    }

    fn read(&mut self, name: &str) -> Result<String, String> {
        self.0.read(name).map(|bytes| decode(&bytes).into()).map_err(|error| error.to_string())
    }
}
