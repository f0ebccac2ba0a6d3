//! Options that deserialise from the text that they parse from.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::binding_map::Tier;
use crate::{Number, Reflection, SpirvVersion, Target};

/// A number or a boolean needs no quotes.
fn parsed<'d, D: Deserializer<'d>, T: FromStr<Err: Display>>(input: D) -> Result<T, D::Error> {
    let value = Value::deserialize(input)?;
    value.as_str().map_or_else(|| value.to_string().parse(), str::parse).map_err(D::Error::custom)
}

macro_rules! deserialize_by_parsing {
    ($($name:ty),*) => {$(
        impl<'d> Deserialize<'d> for $name {
            fn deserialize<D: Deserializer<'d>>(input: D) -> Result<$name, D::Error> {
                parsed(input)
            }
        }
    )*};
}

deserialize_by_parsing!(Number, SpirvVersion, Target, Tier);

/// Through [`Reflection::from_json`], which looks at the version first.
pub fn reflection<'d, D: Deserializer<'d>>(input: D) -> Result<Option<Reflection>, D::Error> {
    let found = Option::<Value>::deserialize(input)?.map(|value| Reflection::from_json(value.to_string().as_bytes()));
    found.transpose().map_err(|error| D::Error::custom(&error.diagnostics[0].message))
}
