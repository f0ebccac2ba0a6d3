//! The TOML files that users type, for the command and the C library. Each starts with its version.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::suggestion::suggestion;

/// Of the file that holds a [`BindingMap`](crate::BindingMap).
pub const BINDING_MAP_VERSION: i64 = 1;

/// `T` does not see the key `version`. An error starts with `LINE:COLUMN: `.
pub fn read<T: DeserializeOwned>(bytes: &[u8], wanted_version: i64) -> Result<T, String> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    parse(&text, wanted_version).map_err(|(offset, message)| {
        let before = &text[..text.floor_char_boundary(offset)];
        let (line, column) = (before.split('\n').count(), before.chars().rev().take_while(|&c| c != '\n').count() + 1);
        format!("{line}:{column}: {message}")
    })
}

/// An error has its offset in the text.
fn parse<T: DeserializeOwned>(text: &str, wanted_version: i64) -> Result<T, (usize, String)> {
    #[derive(Deserialize)]
    struct Versioned {
        version: Option<toml::Spanned<i64>>,
    }
    let located =
        |error: toml::de::Error| (error.span().map_or(0, |span| span.start), with_suggestion(error.message()));
    // A later version may have any keys.
    let version = toml::from_str::<Versioned>(text).map_err(located)?.version;
    if let Some(other) = version.as_ref().filter(|it| *it.get_ref() != wanted_version) {
        return Err((other.span().start, format!("this spivot reads only version {wanted_version} of the file")));
    }
    let mut table = toml::de::DeTable::parse(text).map_err(located)?;
    table.get_mut().remove("version");
    let content = T::deserialize(toml::de::Deserializer::from(table)).map_err(located)?;
    version.map(|_| content).ok_or_else(|| (0, format!("start the file with `version = {wanted_version}`")))
}

/// serde's message for an unknown key quotes it, and then those that it knows.
fn with_suggestion(message: &str) -> String {
    let unknown = ["unknown field `", "unknown variant `"].iter().find_map(|start| message.strip_prefix(start));
    let Some((key, known)) = unknown.and_then(|rest| rest.rsplit_once("`, expected ")) else { return message.into() };
    let suggestion = Some(suggestion(key, known.split('`').skip(1).step_by(2))).filter(|it| !it.is_empty());
    format!("there is no key `{}` here{}", key.escape_debug(), suggestion.unwrap_or(format!("; expected {known}")))
}
