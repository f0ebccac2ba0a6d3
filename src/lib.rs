//! A shader cross-compiler that keeps pointers first-class.
//!
//! A translation is right, or it is refused with the construct, its place and the reason.
//!
//! ```
//! use spivot::{Input, Options, translate};
//!
//! let shader = r#"
//!     OpCapability Shader
//!     OpMemoryModel Logical GLSL450
//!     OpEntryPoint GLCompute %main "simulate"
//!     OpExecutionMode %main LocalSize 64 1 1
//!     %void = OpTypeVoid
//!     %signature = OpTypeFunction %void
//!     %main = OpFunction %void None %signature
//!     %start = OpLabel
//!     OpReturn
//!     OpFunctionEnd"#;
//! let translation = translate(Input::from(shader).named("simulate.spvasm"), &Options::new("msl3.0".parse()?))?;
//! assert!(translation.output.as_text().is_some_and(|metal| metal.contains("kernel void simulate(")));
//! assert_eq!(translation.reflection.entry_points[0].workgroup_size, Some([64, 1, 1]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Call |
//! |---|---|
//! | translate a shader | [`translate`], with an [`Input`] and the [`Options`] for a [`Target`] |
//! | learn its interface | [`reflect`] |
//! | expand its macros and includes | [`preprocess`], with an [`Includer`] |
//! | learn where it will not work | [`check::Shader::check`] |
//! | test what it does | [`run`], [`diff`], [`roundtrip`] |
//!
//! The library reads no files but those of the [`IncludeFolders`] that it is given. A refusal is an [`Error`] with [`Diagnostic`]s.
//!
//! # Features
//!
//! All are on by default. A build script needs none; `examples/build-script` in the repository is one.
//!
//! | Feature | Adds |
//! |---|---|
//! | `cli` | the `spivot` command |
//! | `rspirv` | modules of the `rspirv` crate as inputs and outputs |
//! | `vulkan` | running shaders on a driver |
//! | `wgsl` | WGSL as an input and an output |
//!
//! # Stability
//!
//! What these pages show follows semantic versioning. What they hide serves the command and the C library, and may change
//! in any release, as may the `spivot-*` crates. `docs/stability.md` in the repository has the whole promise.

#![warn(missing_docs)]

pub mod behaviour;
pub mod binding_map;
pub mod check;
mod constants;
mod debug_info;
mod deserialize;
mod diagnostic;
mod entry_points;
mod excerpt;
mod from_glsl;
mod from_metal;
#[cfg(feature = "wgsl")]
mod from_wgsl;
mod include;
mod include_folders;
mod input;
mod json_version;
mod metal_features;
mod number;
mod options;
mod output;
pub mod reflection;
mod source;
mod stage;
#[cfg(feature = "_toml")]
#[doc(hidden)]
pub mod suggestion;
mod target;
mod to_glsl;
mod to_metal;
mod to_spirv;
#[cfg(feature = "wgsl")]
mod to_wgsl;
#[cfg(feature = "_toml")]
#[doc(hidden)]
pub mod toml_file;
mod translate;
mod unit;

#[doc(inline)]
pub use behaviour::{diff, roundtrip, run};
#[doc(inline)]
pub use binding_map::BindingMap;
pub use diagnostic::{BinaryLocation, Diagnostic, DiagnosticKind, Error, Location, Note};
pub use include::Includer;
pub use include_folders::IncludeFolders;
pub use input::{Input, Language};
pub use metal_features::{MetalFeatures, Multiview};
pub use number::Number;
pub use options::{Bindings, Options, Rename};
#[doc(hidden)]
pub use output::IrDump;
pub use output::{Output, Preprocessed, Translation};
#[doc(inline)]
pub use reflection::Reflection;
#[cfg(feature = "rspirv")]
pub use rspirv;
pub use stage::Stage;
pub use target::{ParseError, SpirvVersion, Target};
#[doc(hidden)]
pub use translate::dump_ir;
pub use translate::{preprocess, reflect, translate};
