//! The built-in variables, constants and functions, as static tables that are looked up on use.
//!
//! Most functions are rows of `tables`, each a family of overloads. Those on textures, images and atomics have too many
//! overloads to list, and work out their few candidates from the type of the first argument. Either way `signature`
//! chooses one, and `Call` turns the arguments into operands of instructions.

mod atomics;
mod barriers;
mod bit_widths;
mod call;
mod constants;
mod cooperative;
mod counters;
mod families;
mod function;
mod images;
mod lower;
mod messages;
mod queries;
mod sampling;
mod signature;
mod subgroups;
mod tables;
mod texture_names;
mod texture_signatures;
pub mod variables;
mod vendor_images;

use std::borrow::Cow;

use spivot_ir::Span;

use crate::check::{Checked, Checker, Operand};
use crate::language::{Gate, Language};
use call::Site;
pub use cooperative::reaches_into_arrays;
pub use vendor_images::footprint_type;

/// What a name stands for.
enum Found {
    Listed(Cow<'static, [function::Function]>),
    Texture(texture_names::Lookup),
    Query(queries::Query),
    Image(images::Access),
    Atomic(atomics::Atomic),
    Message(messages::Kind),
    Cooperative(cooperative::Function),
}

impl Found {
    fn named(name: &str) -> Option<Found> {
        (texture_names::named(name).map(Found::Texture))
            .or_else(|| tables::named(name).map(Found::Listed))
            .or_else(|| queries::named(name).map(Found::Query))
            .or_else(|| images::named(name).map(Found::Image))
            .or_else(|| atomics::named(name).map(Found::Atomic))
            .or_else(|| messages::named(name).map(Found::Message))
            .or_else(|| cooperative::named(name).map(Found::Cooperative))
    }

    /// A gate that is open if any overload is available.
    fn gate(&self, language: &Language) -> Gate {
        match self {
            Found::Listed(rows) => rows.iter().find(|row| language.allows(row.gate)).unwrap_or(&rows[0]).gate,
            Found::Texture(lookup) => lookup.gate,
            Found::Query(query) => query.gate,
            Found::Image(access) => access.gate,
            Found::Atomic(atomic) => atomic.gate(),
            Found::Message(kind) => kind.gate(),
            Found::Cooperative(function) => function.gate,
        }
    }
}

/// Whether the shader has a built-in function of this name.
pub fn exists(name: &str, language: &Language) -> bool {
    Found::named(name).is_some_and(|found| language.allows(found.gate(language)))
}

/// Checks and emits a call, unless no built-in function has the name. If the shader's version, stage or extensions
/// lack the function, the error says so.
pub fn call(checker: &mut Checker, name: &str, args: &[Operand], span: Span) -> Option<Checked<Operand>> {
    let found = Found::named(name)?;
    let site = Site { name, args, span };
    Some(site.require(checker, found.gate(&checker.language)).and_then(|()| match found {
        Found::Listed(_) if cooperative::converts_matrix(checker, site) => cooperative::saturate(checker, site),
        Found::Listed(rows) => families::call(checker, site, &rows),
        Found::Cooperative(function) => cooperative::call(checker, site, function),
        Found::Texture(lookup) => sampling::call(checker, site, lookup),
        Found::Query(query) => queries::call(checker, site, query),
        Found::Image(access) => images::call(checker, site, access),
        Found::Atomic(atomic) => atomics::call(checker, site, atomic),
        Found::Message(kind) => messages::call(checker, site, kind),
    }))
}
