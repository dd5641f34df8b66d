//! The report, and the forms that it is written in. No form adds evidence of its own.

mod github;
pub(crate) mod html;
mod model;
mod terminal;
mod words;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

pub use github::github;
pub use html::html;
pub use model::*;
pub use terminal::terminal;
pub use words::*;

use crate::text::{count, is_unprintable, some_of};

pub fn json(report: &Report) -> String {
    let json = serde_json::to_string_pretty(report).expect("all keys are strings") + "\n";
    // JSON lets C1 controls and direction marks stand, and terminals obey them.
    let is_raw = |c: char| c != '\n' && is_unprintable(c);
    if !json.contains(is_raw) {
        return json;
    }
    json.chars().fold(String::new(), |mut safe, c| {
        let _ = if is_raw(c) { write!(safe, "\\u{:04x}", c as u32) } else { safe.write_char(c) };
        safe
    })
}

// The phrases that several forms share.

impl Report {
    fn headline(&self) -> &'static str {
        match &self.assessments[..] {
            [] => "No changes",
            _ if self.verdict == Overall::Failed => Status::VerificationFailed.label(),
            _ if self.verdict == Overall::NoTestRan => "No test was run",
            files if files.iter().all(|file| file.prose) => "Only documentation changed",
            _ if !self.trust.repository_code_executed
                && self.summary.overall_status == Status::Unknown =>
            {
                "Unknown: no check was run"
            }
            _ => self.summary.overall_status.label(),
        }
    }

    fn tally(&self) -> String {
        let summary = &self.summary;
        format!(
            "{} and {} changed; {} of {} run; {} parsed",
            count(summary.files_changed, "file"),
            count(summary.symbols_changed, "symbol"),
            summary.checks_run,
            count(summary.checks_discovered, "check"),
            count(summary.files_analyzed, "source"),
        )
    }

    /// What to do about a verdict that no file or check explains.
    fn advice(&self) -> Option<&'static str> {
        (self.verdict == Overall::NoTestRan).then_some(
            "Install the project's test runner, widen --check, or name the command in proofdiff.toml.",
        )
    }

    fn line_tally(&self) -> Option<String> {
        let LineTotals { executable, ran, files_unmeasured } = self.summary.lines;
        let unmeasured = match files_unmeasured {
            0 => String::new(),
            files => format!("; no line evidence for {}", count(files, "source")),
        };
        let lines = count(executable, "changed executable line");
        (executable > 0).then(|| format!("{ran} of {lines} ran{unmeasured}"))
    }

    /// Documentation has no status of its own.
    fn label_of(&self, status: &Status) -> &'static str {
        match status {
            Status::Unknown if self.assessments.iter().any(|file| file.prose) => {
                "Unknown or documentation"
            }
            status => status.label(),
        }
    }

    /// The notes that are not about limits.
    fn remarks(&self) -> &[String] {
        self.notes.get(self.limits_reached.len()..).unwrap_or_default()
    }
}

impl Assessment {
    fn label(&self) -> &'static str {
        if self.prose { "Documentation" } else { self.status.label() }
    }

    fn symbol_names(&self) -> Vec<String> {
        let changed = self.changed_symbols.iter().map(|symbol| symbol.name.clone());
        changed
            .chain(self.file.deleted_symbol_hints.iter().map(|name| format!("{name} (removed)")))
            .collect()
    }

    fn result_of(&self, test: &str) -> Option<CheckStatus> {
        self.test_executions.iter().find(|it| *it.path == *test).map(|it| it.status)
    }

    /// The first few: those that failed, then those that passed, then the rest.
    fn telling_relationships(&self, most: usize) -> Vec<&Relationship> {
        let mut all: Vec<_> = self.relationships.iter().collect();
        all.sort_by_cached_key(|it| Reverse(self.result_of(&it.test)));
        all.truncate(most);
        all
    }
}

impl ChangedFile {
    fn extent(&self) -> String {
        let from =
            self.previous_path.as_ref().map(|path| format!(" from {path}")).unwrap_or_default();
        let size = if self.binary {
            "binary".into()
        } else {
            format!("+{} -{}", self.additions, self.deletions)
        };
        format!("{}{from}, {size}", self.change)
    }
}

impl Relationship {
    /// `test.py → a.py → (fixture) b.py`
    fn route(&self) -> String {
        let steps = self.chain.iter().map(|Step { path, link }| match link {
            Link::Import => format!(" → {path}"),
            link => format!(" → ({link}) {path}"),
        });
        [self.test.to_string()].into_iter().chain(steps).collect()
    }

    fn naming(&self) -> Option<String> {
        (!self.named_symbols.is_empty())
            .then(|| format!("names {}", some_of(&self.named_symbols, 3)))
    }
}

impl CheckResult {
    pub(crate) fn observation_of(&self, target: &Qualification) -> Option<&Observation> {
        self.target_observations.iter().find(|it| it.path == target.path)
    }

    /// It ran, and did not pass.
    pub(crate) fn went_wrong(&self) -> bool {
        !matches!(self.status, CheckStatus::Passed | CheckStatus::NotRun)
    }

    /// It went wrong, and not only as it does on the base.
    pub(crate) fn counts_against(&self) -> bool {
        self.went_wrong() && !self.old
    }

    /// Of a command that could not be observed, that is taken on trust.
    pub(crate) fn ran_a_test(&self) -> bool {
        self.definition.kind == CheckKind::Test
            && self.status != CheckStatus::NotRun
            && self.tests.is_none_or(|tests| tests.passed + tests.failed > 0)
    }

    /// `40 pass, 2 warn`
    fn verdict_tally(&self) -> String {
        let mut counts = BTreeMap::<_, usize>::new();
        self.verdicts.iter().for_each(|it| *counts.entry(&it.verdict).or_default() += 1);
        counts
            .iter()
            .map(|(verdict, number)| format!("{number} {verdict}"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn notable_verdicts(&self) -> impl Iterator<Item = &Verdict> {
        self.verdicts
            .iter()
            .filter(|it| it.stale || !["pass", "skip"].contains(&it.verdict.as_str()))
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)
    }
}

impl Failure {
    /// `tests/test_a.py: test_sum`
    fn place(&self) -> String {
        match (&*self.file, &*self.test) {
            ("", _) => "outside any test".into(),
            (file, "") => file.into(),
            (file, test) => format!("{file}: {test}"),
        }
    }
}

impl Lines {
    pub fn ran(&self) -> usize {
        self.changed.iter().filter(|line| line.ran).count()
    }

    /// `2 of 5 ran; not run: 7-9`
    fn tally(&self) -> String {
        let missed: Vec<_> = self.changed.iter().filter(|it| !it.ran).map(|it| it.number).collect();
        let range = |run: &[u32]| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        };
        let missed: Vec<_> = missed.chunk_by(|a, b| a + 1 == *b).map(range).collect();
        match (self.changed.len(), &missed[..]) {
            (0, _) => "no executable line was added".into(),
            (all, []) => format!("{all} of {all} ran"),
            (all, _) => format!("{} of {all} ran; not run: {}", self.ran(), some_of(&missed, 12)),
        }
    }

    fn tests(&self) -> Vec<&String> {
        let tests: BTreeSet<_> = self.changed.iter().flat_map(|line| &line.tests).collect();
        tests.into_iter().collect()
    }
}

impl Verdict {
    fn standing(&self) -> String {
        match (self.stale, &self.expected) {
            (true, _) => format!("{} (expected to fail)", self.verdict),
            (_, Some(_)) => format!("{} (expected)", self.verdict),
            _ => self.verdict.clone(),
        }
    }
}
