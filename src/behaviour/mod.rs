//! Runs shaders, and tests whether two of them do the same: the options and the results of [`run`], [`diff`] and
//! [`roundtrip`].
//!
//! These are tests on generated inputs, not proofs.
//!
//! ```
//! use spivot::Input;
//! use spivot::behaviour::{Options, Verdict};
//!
//! let shader = |body| format!("#version 450\nlayout(binding = 0) buffer Data {{ uint x; }};\nvoid main() {{ {body} }}");
//! let (product, shift) = (shader("x *= 2u;"), shader("x <<= 1;"));
//! let [product, shift] = [&product, &shift].map(|text| Input::from(&**text).named("double.comp"));
//! assert_eq!(spivot::diff(product, shift, &Options::default())?.entry_points[0].verdict, Verdict::Same);
//! # Ok::<(), spivot::Error>(())
//! ```

mod diff;
mod given;
mod judge;
mod metal;
mod options;
mod picture;
mod printed;
mod results;
mod roundtrip;
mod route;
mod run;
mod stored;
mod subject;

pub use diff::{Diff, MetalBindings, diff};
pub use given::Data;
pub use options::{Device, Options};
pub use picture::Picture;
pub use results::{Coverage, Difference, Fault, FaultKind, Judgement, Place, Remark, Verdict};
pub use roundtrip::{RoundTrip, Trip, roundtrip};
pub use route::Route;
pub use run::{Run, run};

/// Of every result that is written as JSON. Fields may be added without changing it.
#[doc(hidden)]
pub const FORMAT_VERSION: u32 = 1;
