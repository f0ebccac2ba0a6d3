//! What a run found, as the reports want it.

use spivot::Target;
use spivot::check::{Code, Finding, Severity};

/// A shader under one set of macros, or a program of spivot.toml.
pub struct Row {
    pub name: String,
    pub variant: Option<String>,
    /// Those that it was checked for.
    pub targets: Vec<Target>,
    pub findings: Vec<Finding>,
}

impl Row {
    /// The row of two stages together.
    pub fn merge(mut self, other: Row) -> Row {
        self.targets.retain(|target| other.targets.contains(target));
        self.findings.extend(other.findings);
        self
    }

    pub fn title(&self) -> String {
        self.variant.as_ref().map_or_else(|| self.name.clone(), |variant| format!("{} [{variant}]", self.name))
    }

    pub fn findings_for(&self, target: Target) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.targets.contains(&target))
    }

    /// That of the worst finding, with `Note` for none too.
    pub fn severity(&self, target: Target) -> Severity {
        self.findings_for(target).map(|finding| finding.severity).max().unwrap_or(Severity::Note)
    }

    pub fn worst(&self) -> Severity {
        self.findings.iter().map(|finding| finding.severity).max().unwrap_or(Severity::Note)
    }

    /// A few words for a table.
    pub fn cell(&self, target: Target) -> String {
        let lowest = self.findings_for(target).find_map(|finding| finding.lowest_target);
        match self.severity(target) {
            _ if !self.targets.contains(&target) => "-".into(),
            Severity::Note => "ok".into(),
            Severity::Warning => "warning".into(),
            _ => lowest.map_or("FAILS".into(), |lowest| format!("needs {lowest}")),
        }
    }

    /// The finding's message with its targets and the variant, for a report that shows it alone.
    pub fn headline(&self, finding: &Finding) -> String {
        let variant = self.variant.as_ref().map_or(String::new(), |variant| format!("; variant {variant}"));
        format!("{} ({}{variant})", finding.diagnostic.message, names(&finding.targets).join(", "))
    }
}

pub fn names(targets: &[Target]) -> Vec<String> {
    targets.iter().map(Target::to_string).collect()
}

#[derive(Default)]
pub struct Results {
    /// Those of any row, in the order that they were given.
    pub targets: Vec<Target>,
    pub rows: Vec<Row>,
}

impl Results {
    pub fn add(&mut self, row: Row) {
        for target in &row.targets {
            self.targets.extend((!self.targets.contains(target)).then_some(target));
        }
        self.rows.push(row);
    }

    pub fn findings(&self) -> impl Iterator<Item = (&Row, &Finding)> {
        self.rows.iter().flat_map(|row| row.findings.iter().map(move |finding| (row, finding)))
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings().filter(|(_, finding)| finding.severity == severity).count()
    }

    pub fn has_errors(&self) -> bool {
        self.count(Severity::Error) > 0
    }

    /// Such as `12/14`: how many rows have no error for the target, of those that were checked for it.
    pub fn score(&self, target: Target) -> String {
        let checked = self.rows.iter().filter(|row| row.targets.contains(&target));
        format!("{}/{}", checked.clone().filter(|row| row.severity(target) != Severity::Error).count(), checked.count())
    }

    pub fn summary(&self) -> String {
        let some = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let passed = self.rows.iter().filter(|row| row.worst() != Severity::Error).count();
        let counts =
            [Severity::Error, Severity::Warning, Severity::Note].map(|it| some(self.count(it), &it.to_string()));
        let mut text = format!("{passed} of {} passed: {}", some(self.rows.len(), "shader"), counts.join(", "));
        let is_untested = |it: &Finding| matches!(it.code, Code::NotCompared | Code::UndefinedBehaviour);
        let untested = self.rows.iter().filter(|row| row.findings.iter().any(is_untested)).count();
        text.extend((untested > 0).then(|| format!(". The behaviour of {untested} was not compared on every target")));
        text
    }
}
