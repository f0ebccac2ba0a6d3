//! spivot as a C library. `include/spivot.h` is generated from this crate, and its documentation is written for C.
//!
//! The ABI only ever grows: no struct has a layout that C can see, and options go by name.

#[cfg(not(panic = "unwind"))]
compile_error!("the C library turns a panic into an error, which it cannot do with `panic = \"abort\"`");

mod boundary;
mod include;
mod input;
mod options;
mod result;

use std::ffi::c_char;

use boundary::Failure;
use include::Asking;
use input::Input;
use options::Options;
use result::Outcome;

/// spivot's version, such as "0.1.0". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn spivot_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Translates a shader. The result is never NULL; free it with spivot_result_free.
#[unsafe(no_mangle)]
pub extern "C" fn spivot_translate(input: Option<&Input>, options: Option<&Options>) -> Box<Outcome> {
    run(input, options, |input, options| spivot::translate(input, options).map(Outcome::of_translation))
}

/// Describes a shader's interface without translating it. The target only decides by which rules GLSL is read. The
/// result is never NULL; free it with spivot_result_free.
#[unsafe(no_mangle)]
pub extern "C" fn spivot_reflect(input: Option<&Input>, options: Option<&Options>) -> Box<Outcome> {
    run(input, options, |input, options| spivot::reflect(input, options).map(|it| Outcome::of_reflection(&it)))
}

type Job = fn(spivot::Input, &spivot::Options) -> Result<Outcome, spivot::Error>;

fn run(input: Option<&Input>, options: Option<&Options>, job: Job) -> Box<Outcome> {
    let result = boundary::guard(|| {
        let shader = input.ok_or_else(|| Failure::null("the input"))?.0.get()?;
        let settings = options.ok_or_else(|| Failure::null("the options"))?.0.get()?;
        let includer = Asking::new(shader.callback);
        let result = job(shader.to_input().with_includer(&includer), &settings.to_options()?);
        includer.finish()?;
        Ok(result.unwrap_or_else(|error| Outcome::of_refusal(&error)))
    });
    Box::new(result.unwrap_or_else(Outcome::of_failure))
}
