//! The IR that every spivot frontend produces and every backend consumes. `ARCHITECTURE.md` states its invariants.
//!
//! This crate is an implementation detail of `spivot` and makes no promise of stability.

mod builder;
mod decorations;
mod diagnostic;
mod effects;
mod entity_set;
mod module;
mod region;
mod rewrite;
pub mod spirv;
pub mod stack;
mod symbols;
pub mod text;
mod type_data;
mod types;
mod validate;
mod values;
mod views;

pub use builder::Builder;
pub use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, packed_option::PackedOption};
pub use decorations::{Annotation, Decorations};
pub use diagnostic::{Error, ErrorKind, Reason, Result, Span, Warning};
pub use effects::Effects;
pub use entity_set::EntitySet;
pub use module::{EntryPoint, Function, FunctionId, Line, Mode, Module, Origin, Source};
pub use region::{Case, Construct, ConstructKind, Join, Label, Loop, Region, Statement, Terminator};
pub use rewrite::{Rewrite, Substitution};
pub use spirv::{Op, OpSet};
pub use symbols::{Symbol, Symbols};
pub use type_data::{Contents, Image, Length, MatrixLayout, Member, Pointer, Scalar, Stride, Struct, Type, TypeData};
pub use types::Types;
pub use validate::validate;
pub use values::{Node, Place, Value};
pub use views::{ImageAccess, MemoryOperands};

/// How deeply constructs may nest: SPIR-V's own limit. It bounds the recursion of every walk over regions.
pub const MAX_NESTING: usize = 1023;
/// How deeply types, and constants, may nest. It bounds the recursion of every walk over them.
pub const MAX_TYPE_DEPTH: u32 = 255;
