//! Metal's standard library: the functions of namespace `metal`, the methods of textures, and constant samplers.
//! `prelude.metal` has what can be said in Metal itself.

mod arguments;
mod atomics;
mod barriers;
mod formulas;
mod fragments;
mod integers;
mod math;
mod packing;
mod samplers;
mod sampling;
mod signature;
mod subgroups;
mod table;
mod texels;
mod textures;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spivot_ir::{Span, Type, Value};
use spivot_preprocess::Prelude;

pub use atomics::emit as emit_atomic;
pub use formulas::Formulas;
pub use samplers::{SamplerState, sampler};
pub use textures::{image_type, is_storage, texture_type, widened};

use crate::check::{Checked, Checker, Operand, Reported};
use crate::ty::{Basic, Ty};
use signature::{Function, Lowering, Parameter};

pub const PRELUDE: Prelude = Prelude { text: include_str!("prelude.metal"), stands_for: is_standard_header };

/// Whether `#include <path>` names a header that the prelude and the library stand for.
fn is_standard_header(path: &str) -> bool {
    path.starts_with("simd/") || path == "TargetConditionals.h" || path.starts_with("metal_") && !path.contains('.')
}

/// The namespace that a function was named in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Math {
    Default,
    Fast,
    Precise,
}

#[derive(Default)]
pub struct State {
    /// The constant samplers, in the order of their bindings.
    pub samplers: Vec<samplers::Constant>,
    /// For a texture's variable, its twin with the format that atomic operations need.
    atomic_views: FxHashMap<Value, Value>,
}

/// Functions that Metal has and spivot lacks, by how their names start, and what they are part of.
const UNSUPPORTED: [(&str, &str); 6] = [
    ("quad_prefix_", "scans of a quad"),
    ("is_null_", "tests for resources that are not bound"),
    ("get_num_samples", "the pipeline's number of samples"),
    ("make_uniform", "`uniform` types"),
    ("interleave", "bit interleaving"),
    ("deinterleave", "bit interleaving"),
];

fn unsupported_feature(name: &str) -> Option<&'static str> {
    UNSUPPORTED.iter().find(|row| name.starts_with(row.0)).map(|row| row.1)
}

fn overloads(name: &str) -> impl Iterator<Item = Function> {
    let rows = table::FUNCTIONS.iter().filter(move |row| row.0 == name);
    rows.map(|row| row.1).chain(packing::function(name))
}

pub fn exists(name: &str) -> bool {
    overloads(name).next().is_some() || atomics::operation(name).is_some() || unsupported_feature(name).is_some()
}

/// A call whose overload is chosen.
pub struct Call<'c, 'a> {
    c: &'c mut Checker<'a>,
    name: &'c str,
    args: &'c [Operand],
    /// The converted arguments, without those that are written to.
    values: SmallVec<[Value; 4]>,
    result: Type,
    span: Span,
}

/// `is_exact` leaves out the overloads that would convert an argument.
pub fn call(c: &mut Checker, name: &str, math: Math, args: &[Operand], is_exact: bool, span: Span) -> Checked<Operand> {
    if let Some(operation) = atomics::operation(name) {
        return atomics::call(c, name, operation, args, span);
    }
    if let Some(feature) = unsupported_feature(name) {
        return Err(c.unsupported(span, format!("`{name}` is not supported: spivot does not read {feature}")));
    }
    let (function, generic) = signature::resolve(c, name, overloads(name), args, is_exact, span)?;
    let result = function.result.instantiate(generic);
    let mut values = SmallVec::new();
    for (parameter, arg) in function.parameters.iter().zip(args) {
        values.extend(parameter.pass(c, generic, arg)?);
    }
    // A `bfloat` is its bits in the IR, which only a selection can work on.
    if generic.basic() == Some(Basic::BFloat) && !matches!(function.result, Parameter::Generic) {
        values.iter_mut().for_each(|value| *value = c.convert(*value, Basic::BFloat, Basic::F32));
    }
    let ty = c.lower(result);
    c.b.span = span;
    let value = match function.fast.filter(|_| math == Math::Fast).map_or(function.lowering, Lowering::Op) {
        Lowering::Op(op) => c.b.emit(op, ty, &values),
        Lowering::Formula(formula) => formula(&mut c.b, &values),
        Lowering::Pack(format) => format.pack(&mut c.b, values[0], ty),
        Lowering::Unpack(format) => format.unpack(&mut c.b, values[0], ty),
        Lowering::Reduce(ops, group) => subgroups::reduce(&mut c.b, ops, group, values[0]),
        Lowering::Shuffle(pattern, group) => subgroups::shuffle(c, pattern, group, &values),
        Lowering::Special(lower) => lower(&mut Call { c, name, args, values, result: ty, span })?,
    };
    Ok(if result == Ty::Void { Operand::void(span) } else { Operand::of_value(result, value, span) })
}

pub fn method(c: &mut Checker, object: &Operand, name: &str, args: &[Operand], span: Span) -> Checked<Operand> {
    c.b.span = span;
    let arguments = arguments::Arguments::new(name, args, span);
    match object.ty {
        Ty::Texture(texture) => textures::method(c, object, texture, arguments),
        _ => fragments::interpolate(c, object, arguments),
    }
}

/// The name of an enum or a class, by which those of the prelude are told.
fn type_name<'a>(c: &Checker<'a>, ty: Ty) -> &'a str {
    match ty {
        Ty::Enum(id) => c.text(c.enums[id.0 as usize].name),
        Ty::Class(id) => c.text(c.classes[id.0 as usize].name),
        _ => "",
    }
}

/// `verdict` goes between the name and the types of the arguments.
fn refuse_call(c: &mut Checker, name: &str, verdict: &str, args: &[Operand], span: Span) -> Reported {
    let types: Vec<String> = args.iter().map(|arg| c.describe(arg.ty)).collect();
    c.error(span, format!("`{name}` {verdict} ({})", types.join(", ")))
}

const NO_OVERLOAD: &str = "has no overload for the arguments";
