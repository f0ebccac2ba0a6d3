//! One thing that a check found.

use std::collections::HashMap;
use std::fmt;

use super::Code;
use crate::{Diagnostic, DiagnosticKind, Note, Target};

/// How much a finding matters. Only an error fails a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing when a problem is being hunted.
    Note,
    /// It works on most devices, or it works but differs or costs.
    Warning,
    /// It does not work.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["note", "warning", "error"][*self as usize])
    }
}

/// Something that keeps a shader from working on some targets, or may.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The rule.
    pub code: Code,
    /// Usually that of the code.
    pub severity: Severity,
    /// The message, the place and the notes.
    pub diagnostic: Diagnostic,
    /// What to do about it.
    pub advice: String,
    /// Those that it applies to.
    pub targets: Vec<Target>,
    /// For a refusal: the lowest later version of the same language and platform that takes the whole shader.
    pub lowest_target: Option<Target>,
}

impl Finding {
    /// A finding about the input of this name as a whole, for the command's own checks.
    #[doc(hidden)]
    pub fn new(code: Code, message: String, input: &str, targets: Vec<Target>) -> Finding {
        Finding { targets, ..Finding::of(code, Diagnostic::new(DiagnosticKind::Warning, message, input)) }
    }

    pub(super) fn of(code: Code, diagnostic: Diagnostic) -> Finding {
        let (severity, advice) = (code.severity(), code.advice());
        Finding { code, severity, diagnostic, advice, targets: Vec::new(), lowest_target: None }
    }

    /// Adds another place, as a note.
    pub(super) fn with_note(mut self, note: Diagnostic) -> Finding {
        self.diagnostic.notes.push(Note { message: note.message, location: note.location });
        self
    }

    /// As [`Diagnostic::render`], with the code, the targets and the advice.
    pub fn render(&self, in_color: bool) -> String {
        let mut diagnostic = self.diagnostic.clone();
        diagnostic.kind =
            if self.severity == Severity::Error { DiagnosticKind::Invalid } else { DiagnosticKind::Warning };
        let targets: Vec<String> = self.targets.iter().map(Target::to_string).collect();
        let text = diagnostic.render_as(&format!("{}[{}]", self.severity, self.code), in_color);
        format!("{text}\n  = targets: {}\n  = help: {}", targets.join(", "), self.advice)
    }
}

/// Gathers the findings of each target, and makes one of those that are alike.
#[derive(Default)]
pub struct Findings {
    list: Vec<Finding>,
    positions: HashMap<(Code, Severity, String, String), usize>,
}

impl Findings {
    pub fn add(&mut self, target: Target, found: impl IntoIterator<Item = Finding>) {
        for finding in found {
            let key = (finding.code, finding.severity, finding.diagnostic.to_string(), finding.advice.clone());
            let position = *self.positions.entry(key).or_insert(self.list.len());
            self.list.extend((position == self.list.len()).then_some(finding));
            let targets = &mut self.list[position].targets;
            targets.extend((!targets.contains(&target)).then_some(target));
        }
    }

    pub fn into_sorted(mut self) -> Vec<Finding> {
        self.list.sort_by_cached_key(|finding| {
            let place = finding.diagnostic.location.as_ref().map(|it| (it.file.clone(), it.line, it.column));
            // A frontend's later errors may follow from its first.
            (std::cmp::Reverse(finding.severity), place.filter(|_| finding.code != Code::Invalid))
        });
        self.list
    }
}
