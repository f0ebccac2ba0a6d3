//! `spivot.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use globset::{GlobBuilder, GlobSet};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use spivot::{Stage, Target};

use super::Arguments;
use super::names::{self, LimitSetting, Selector};
use crate::files;

const FILE_NAME: &str = "spivot.toml";
const FILE_VERSION: i64 = 1;

/// The macros of each variant, by its name.
pub type Variants = BTreeMap<String, Vec<String>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// The file's folder, which its paths start from. `None` if there is no file.
    #[serde(skip)]
    pub root: Option<PathBuf>,
    #[serde(deserialize_with = "targets")]
    pub targets: Vec<Target>,
    pub shaders: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
    pub include_dirs: Vec<String>,
    pub defines: Vec<String>,
    pub variants: Variants,
    pub auto_bind: bool,
    pub plain_uniforms: bool,
    pub wide_varyings: bool,
    pub roundtrip: bool,
    #[serde(deserialize_with = "allowed")]
    pub allow: Vec<Selector>,
    #[serde(deserialize_with = "denied")]
    pub deny: Vec<Selector>,
    #[serde(deserialize_with = "limits")]
    pub limits: Vec<LimitSetting>,
    #[serde(rename = "program")]
    pub programs: Vec<Program>,
    #[serde(rename = "override")]
    pub overrides: Vec<Override>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub name: Option<String>,
    pub shaders: Vec<String>,
}

/// Settings for some of the shaders.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Override {
    pub shaders: Vec<Pattern>,
    #[serde(default, deserialize_with = "some_targets")]
    pub targets: Option<Vec<Target>>,
    #[serde(default, deserialize_with = "stage")]
    pub stage: Option<Stage>,
    pub entry: Option<String>,
    #[serde(default)]
    pub defines: Vec<String>,
    pub variants: Option<Variants>,
    pub auto_bind: Option<bool>,
    #[serde(default, deserialize_with = "allowed")]
    pub allow: Vec<Selector>,
    #[serde(default, deserialize_with = "denied")]
    pub deny: Vec<Selector>,
}

/// A glob. One that names a folder means all that is in it.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    pub text: String,
    globs: GlobSet,
}

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Pattern, globset::Error> {
        let text = text.replace('\\', "/").trim_start_matches("./").trim_end_matches('/').to_owned();
        let within = if matches!(&text[..], "" | ".") { "**".into() } else { format!("{text}/**") };
        let [own, within] = [&text, &within].map(|glob| GlobBuilder::new(glob).literal_separator(true).build());
        Ok(Pattern { globs: GlobSet::builder().add(own?).add(within?).build()?, text })
    }
}

impl Pattern {
    /// `path` starts from the root.
    pub fn matches(&self, path: &Path) -> bool {
        self.globs.is_match(path)
    }

    /// Whether it is the file itself that matches, by a name or an extension that is spelled out.
    pub fn names(&self, path: &Path) -> bool {
        !self.text.ends_with('*') && self.globs.matches(path).contains(&0)
    }
}

impl Config {
    pub fn load(arguments: &Arguments) -> Result<Config> {
        let starts = arguments.paths.first().map(PathBuf::as_path).into_iter().chain([Path::new(".")]);
        let nearest = |start: &Path| {
            let start = start.canonicalize().ok()?;
            start.ancestors().map(|folder| folder.join(FILE_NAME)).find(|file| file.is_file())
        };
        let found = || starts.into_iter().find_map(nearest).map(|file| relative(&file, Path::new(".")));
        let Some(path) = arguments.config.clone().or_else(found) else { return Ok(Config::default()) };
        let config: Config = files::read_toml(&path, FILE_VERSION)?;
        Ok(Config { root: Some(path.parent().unwrap_or(Path::new("")).into()), ..config })
    }

    /// Where a path of the file leads, from the current folder.
    pub fn resolve(&self, path: &str) -> PathBuf {
        self.root.clone().unwrap_or_default().join(path.replace('\\', "/"))
    }

    /// What the patterns are matched against.
    pub fn below_root(&self, path: &Path) -> PathBuf {
        self.root.as_deref().map_or_else(|| path.into(), |root| relative(path, root))
    }
}

/// The way from a folder to a path, by their names alone.
fn relative(path: &Path, folder: &Path) -> PathBuf {
    let [path, folder] = [path, folder].map(|path| {
        let mut plain = PathBuf::new();
        for part in std::env::current_dir().unwrap_or_default().join(path).components() {
            if part == std::path::Component::ParentDir { _ = plain.pop() } else { plain.push(part) }
        }
        plain
    });
    let way =
        |(ups, common)| Some(std::iter::repeat_n("..", ups).collect::<PathBuf>().join(path.strip_prefix(common).ok()?));
    folder.ancestors().enumerate().find_map(way).unwrap_or(path.clone())
}

fn list<'d, D: Deserializer<'d>, T>(input: D, parse: fn(&str) -> Result<T, String>) -> Result<Vec<T>, D::Error> {
    Vec::<String>::deserialize(input)?.iter().map(|name| parse(name).map_err(D::Error::custom)).collect()
}

fn targets<'d, D: Deserializer<'d>>(input: D) -> Result<Vec<Target>, D::Error> {
    list(input, names::target)
}

fn some_targets<'d, D: Deserializer<'d>>(input: D) -> Result<Option<Vec<Target>>, D::Error> {
    targets(input).map(Some)
}

fn allowed<'d, D: Deserializer<'d>>(input: D) -> Result<Vec<Selector>, D::Error> {
    list(input, names::allowed)
}

fn denied<'d, D: Deserializer<'d>>(input: D) -> Result<Vec<Selector>, D::Error> {
    list(input, names::selector)
}

fn stage<'d, D: Deserializer<'d>>(input: D) -> Result<Option<Stage>, D::Error> {
    String::deserialize(input)?.parse().map(Some).map_err(D::Error::custom)
}

/// Those for all targets come first, so that those for one win.
fn limits<'d, D: Deserializer<'d>>(input: D) -> Result<Vec<LimitSetting>, D::Error> {
    let mut found = Vec::new();
    gather_limits("", toml::Table::deserialize(input)?, &mut found).map_err(D::Error::custom)?;
    found.sort_by_key(|(target, ..)| target.is_some());
    Ok(found)
}

/// Without quotes, TOML takes the dot of `vulkan1.1` for one more table.
fn gather_limits(target: &str, table: toml::Table, found: &mut Vec<LimitSetting>) -> Result<(), String> {
    for (key, value) in table {
        if let toml::Value::Table(inner) = value {
            gather_limits(format!("{target}.{key}").trim_start_matches('.'), inner, found)?;
            continue;
        }
        let only = Some(target).filter(|name| !name.is_empty()).map(names::target).transpose()?;
        let (limit, number) = (names::limit(&key)?, value.as_integer().and_then(|number| number.try_into().ok()));
        found.push((only, limit, number.ok_or_else(|| format!("the limit `{limit}` must be a whole number"))?));
    }
    Ok(())
}
