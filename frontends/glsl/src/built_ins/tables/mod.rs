//! The functions whose signatures can be listed, and the short words that the rows are written in.

/// Defines `named`, from lines of `names => rows;`. A `match` is the quickest table that needs no building.
macro_rules! functions {
    ($($($name:literal)|+ => $($row:expr),+;)*) => {
        pub fn named(name: &str) -> Option<&'static [Function]> {
            match name {
                $($($name)|+ => {
                    const ROWS: &[Function] = &[$($row),+];
                    Some(ROWS)
                })*
                _ => None,
            }
        }
    };
}

mod bits;
mod math;
mod rays;
mod stages;
mod subgroups;
mod words;

use std::borrow::Cow;

use super::function::Function;

pub fn named(name: &str) -> Option<Cow<'static, [Function]>> {
    let listed = [math::named, bits::named, stages::named, subgroups::named, rays::named];
    match listed.iter().find_map(|table| table(name)) {
        Some(rows) => Some(Cow::Borrowed(rows)),
        None => subgroups::reduction_named(name).map(|row| Cow::Owned(vec![row])),
    }
}
