//! Parses the names of targets, codes and limits, and suggests the right one for a wrong one.

use std::fmt::Display;

use spivot::Target;
use spivot::check::{Code, Limit};
use spivot::suggestion::suggestion;

/// What `allow` and `deny` list.
#[derive(Clone, Copy, PartialEq)]
pub enum Selector {
    Code(Code),
    Warnings,
}

/// For one target, or for all.
pub type LimitSetting = (Option<Target>, Limit, u32);

const WARNINGS: &str = "warnings";

fn unknown(what: &str, name: &str, all: impl Iterator<Item = impl Display>, otherwise: impl Display) -> String {
    let advice = Some(suggestion(name, all)).filter(|it| !it.is_empty()).unwrap_or_else(|| format!("; {otherwise}"));
    format!("there is no {what} `{}`{advice}", name.escape_debug())
}

pub fn target(name: &str) -> Result<Target, String> {
    name.trim().parse().map_err(|error| unknown("target", name, Target::all(), error))
}

pub fn code(name: &str) -> Result<Code, String> {
    let all = Code::all().map(|code| code.to_string());
    name.trim().parse().map_err(|_| unknown("code", name, all, "`spivot explain` lists them"))
}

pub fn selector(name: &str) -> Result<Selector, String> {
    match code(name) {
        Ok(code) => Ok(Selector::Code(code)),
        Err(_) if name.trim() == WARNINGS => Ok(Selector::Warnings),
        Err(_) if strsim::damerau_levenshtein(name, WARNINGS) <= 2 => Err(unknown("code", name, [WARNINGS].iter(), "")),
        Err(error) => Err(error),
    }
}

/// A shader passes only where it was translated.
pub fn allowed(name: &str) -> Result<Selector, String> {
    match selector(name)? {
        Selector::Code(code) if code.is_refusal() => Err(format!(
            "`{code}` cannot be allowed, since there is no output then; in spivot.toml, `exclude` the shader or give it \
             other `targets` in an [[override]]"
        )),
        selector => Ok(selector),
    }
}

pub fn limit(name: &str) -> Result<Limit, String> {
    let all = Code::all().filter_map(|code| if let Code::Limit(limit) = code { Some(limit) } else { None });
    name.trim().parse().map_err(|error| unknown("limit", name, all, error))
}

pub fn limit_setting(text: &str) -> Result<LimitSetting, String> {
    let (name, number) = text.split_once('=').ok_or("expected a name and a number, such as push-constants=256")?;
    let (only, name) = name.split_once(':').map_or((None, name), |(only, name)| (Some(only), name));
    let number = number.trim().parse().map_err(|_| format!("`{}` is no whole number", number.escape_debug()))?;
    Ok((only.map(target).transpose()?, limit(name)?, number))
}
