//! The handle of the options. They are gathered as JSON, from which `spivot::Options` deserialises, so that this crate
//! need not know any of them.

use std::ffi::{c_char, c_void};

use serde::Deserialize;
use serde_json::{Map, Value, json};
use spivot::toml_file::{self, BINDING_MAP_VERSION};

use crate::boundary::{Failure, Status, Sticky, bytes, text};

/// More than any option has. It bounds the recursion over the tree.
const MAX_NAME_PARTS: usize = 8;

/// What a translation is asked to do. After a call on it has failed, all later ones fail, and a translation says why.
pub struct Options(pub Sticky<Settings>);

pub struct Settings {
    tree: Value,
    definitions: Vec<(String, Option<String>)>,
}

impl Settings {
    pub fn to_options(&self) -> Result<spivot::Options, Failure> {
        let mut options = spivot::Options::deserialize(&self.tree).map_err(Failure::misuse)?;
        options.definitions.extend(self.definitions.iter().cloned());
        Ok(options)
    }

    fn set(&mut self, name: &str, value: Value) -> Result<(), Failure> {
        let mut parts = name.split('.');
        let mut place = &mut self.tree;
        for part in parts.by_ref().take(MAX_NAME_PARTS) {
            let keys = place.as_object_mut().ok_or_else(|| wrong_option(name, "only an object has keys"))?;
            place = keys.entry(part).or_insert_with(|| Map::new().into());
        }
        if parts.next().is_some() {
            return Err(wrong_option(name, "no name has so many parts"));
        }
        *place = value;
        spivot::Options::deserialize(&self.tree).map(drop).map_err(|error| wrong_option(name, error))
    }
}

fn wrong_option(name: &str, reason: impl std::fmt::Display) -> Failure {
    Failure::misuse(format_args!("cannot set the option `{}`: {}", name.escape_debug(), reason.to_string().trim_end()))
}

fn change(options: Option<&mut Options>, change: impl FnOnce(&mut Settings) -> Result<(), Failure>) -> Status {
    Sticky::change(options.map(|options| &mut options.0), change)
}

/// The defaults for a target, such as "vulkan1.2", "msl3.0-ios" or "essl300". The options are never NULL; free them
/// with spivot_options_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spivot_options_new(target: *const c_char) -> Box<Options> {
    Box::new(Options(Sticky::new(|| {
        let mut settings = Settings { tree: json!({}), definitions: Vec::new() };
        // SAFETY: the header's rules.
        settings.set("target", unsafe { text(target, "the target") }?.into())?;
        Ok(settings)
    })))
}

/// Sets an option to a value in JSON: "flip-y" to "true", or "workgroup-size" to "[8, 8, 1]". The names are the fields
/// of Rust's `spivot::Options` with `-` for `_`, and a dot leads into a group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spivot_options_set(
    options: Option<&mut Options>,
    name: *const c_char,
    json: *const c_char,
) -> Status {
    change(options, |settings| {
        // SAFETY: the header's rules.
        let (name, json) = unsafe { (text(name, "an option's name")?, text(json, "an option's value")?) };
        let not_json = |error| format!("the value is not JSON ({error}); spivot_options_set_string takes a string");
        settings.set(name, serde_json::from_str(json).map_err(|error| wrong_option(name, not_json(error)))?)
    })
}

/// Sets an option to a string, which needs no quotes or escapes: "entry" to "main", or "bindings" to "keep".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spivot_options_set_string(
    options: Option<&mut Options>,
    name: *const c_char,
    value: *const c_char,
) -> Status {
    // SAFETY: the header's rules.
    change(options, |settings| unsafe {
        settings.set(text(name, "an option's name")?, text(value, "an option's value")?.into())
    })
}

/// Defines a macro, or undefines it if `replacement` is NULL. Definitions apply in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spivot_options_define(
    options: Option<&mut Options>,
    name: *const c_char,
    replacement: *const c_char,
) -> Status {
    // SAFETY: the header's rules.
    change(options, |settings| unsafe {
        let replacement = (!replacement.is_null()).then(|| text(replacement, "a macro's replacement")).transpose()?;
        settings.definitions.push((text(name, "a macro's name")?.into(), replacement.map(String::from)));
        Ok(())
    })
}

/// Sets the whole option "binding-map" from the bytes of the TOML file that the command's `--binding-map` reads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spivot_options_load_binding_map(
    options: Option<&mut Options>,
    content: *const c_void,
    size: usize,
) -> Status {
    change(options, |settings| {
        // SAFETY: the header's rules.
        let keys = toml_file::read(unsafe { bytes(content, size) }?, BINDING_MAP_VERSION);
        settings.set("binding-map", keys.map_err(|error| wrong_option("binding-map", error))?)
    })
}

/// Results that were made with them stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn spivot_options_free(options: Option<Box<Options>>) {
    drop(options);
}
