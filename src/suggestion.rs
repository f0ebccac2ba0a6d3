//! The right name for a wrong one, for the command and the C library.

use std::fmt::Display;

/// `; did you mean ...?`, or nothing if no name is close.
pub fn suggestion(wrong: &str, names: impl Iterator<Item = impl Display>) -> String {
    let wrong = wrong.to_lowercase().replace('_', "-");
    let scored = names.map(|name| name.to_string()).map(|name| {
        let is_part = wrong.len() > 2 && (name.contains(&wrong) || wrong.contains(&name));
        (strsim::normalized_damerau_levenshtein(&wrong, &name) + if is_part { 0.3 } else { 0.0 }, name)
    });
    let best = scored.reduce(|best, each| if each.0 > best.0 { each } else { best });
    best.filter(|(score, _)| *score >= 0.55).map_or(String::new(), |(_, name)| format!("; did you mean `{name}`?"))
}
