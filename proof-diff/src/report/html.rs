//! The HTML report: one file that loads nothing and may run only its own script.

use std::collections::BTreeMap;
use std::fmt;

use askama::Template;
use askama::filters::{Escaper, Html};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::{
    CheckResult, CheckStatus, Failure, Line, Lines, Link, Outcome, Overall, ProbeOutcome, Report,
    Risk, Status,
};
use crate::text::is_unprintable;

const SCRIPT: &str = include_str!("../../templates/report.js");
const STYLE: &str = include_str!("../../templates/report.css");
/// The rest are folded away, so that the files stay in reach.
const FIRST_FAILURES: usize = 5;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
}

pub fn html(report: &Report) -> String {
    Page { report }.to_string()
}

impl Report {
    /// The status whose colour the headline has.
    fn colour(&self) -> Status {
        match self.verdict {
            Overall::Failed | Overall::NoTestRan => Status::VerificationFailed,
            Overall::Passed | Overall::NotRun => self.summary.overall_status,
        }
    }

    /// Of all checks, new ones first.
    fn failures(&self) -> Vec<&Failure> {
        let mut all: Vec<_> = self.checks.iter().flat_map(|check| &check.failures).collect();
        all.sort_by_key(|failure| failure.old);
        all
    }
}

impl CheckResult {
    /// It went wrong in a way that its failed tests don't account for.
    fn has_unlisted_failure(&self) -> bool {
        self.went_wrong()
            && (self.failures.is_empty() || !self.old && self.failures.iter().all(|it| it.old))
    }
}

impl Lines {
    /// `Lines 3-5, 9` and the first of them, for each set of tests. Lines that were not run come first.
    fn groups(&self) -> Vec<(String, &Line)> {
        let mut groups = BTreeMap::<_, Vec<&Line>>::new();
        for line in &self.changed {
            groups.entry((line.ran, &line.tests)).or_default().push(line);
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_key(|lines| (lines[0].ran, lines[0].number));
        let range = |run: &[&Line]| match run {
            [first, .., last] => format!("{}-{}", first.number, last.number),
            _ => run[0].number.to_string(),
        };
        let label = |lines: &[&Line]| {
            let ranges: Vec<_> =
                lines.chunk_by(|a, b| a.number + 1 == b.number).map(range).collect();
            format!("{} {}", if lines.len() == 1 { "Line" } else { "Lines" }, ranges.join(", "))
        };
        groups.iter().map(|lines| (label(lines), lines[0])).collect()
    }
}

impl CheckStatus {
    fn in_words(self) -> &'static str {
        match self {
            Self::Passed => "Passed",
            Self::Failed => "Failed",
            Self::Error => "Could not finish",
            Self::TimedOut => "Timed out",
            Self::NotRun => "Not run",
        }
    }
}

impl Outcome {
    fn in_words(self) -> &'static str {
        match self {
            Self::Passed => "Passed",
            Self::Failed => "Failed",
            Self::ZeroTests => "Has no tests",
            Self::Skipped => "Skipped",
            Self::NotObserved => "No result",
        }
    }
}

impl Link {
    /// What a file does to the next one in a chain.
    fn verb(self) -> &'static str {
        match self {
            Self::Import => "imports",
            Self::DynamicImport => "imports at run time",
            Self::Fixture => "uses the fixtures of",
            Self::ParentPackage => "is in the package of",
            Self::Declared => "is declared to test",
            Self::Setup => "is set up by",
            Self::Glob => "imports by pattern",
            Self::Snapshot => "has the snapshot",
            Self::BuildOutput => "imports what is built from",
            Self::TypeImport => "imports types from",
        }
    }
}

/// Browsers turn CRLF into LF before they hash, and a checkout may have given these files CRLF.
fn policy_hash(source: &str) -> String {
    BASE64_STANDARD.encode(Sha256::digest(source.replace("\r\n", "\n")))
}

/// The escaper that `askama.toml` applies to every value. It also spells out control characters.
#[derive(Clone, Copy)]
pub(crate) struct Text;

impl Escaper for Text {
    fn write_escaped_str<W: fmt::Write>(&self, mut dest: W, text: &str) -> fmt::Result {
        let is_hidden = |c| !matches!(c, '\n' | '\t') && is_unprintable(c);
        for part in text.split_inclusive(is_hidden) {
            Html.write_escaped_str(&mut dest, part.trim_end_matches(is_hidden))?;
            if let Some(hidden) = part.chars().next_back().filter(|&c| is_hidden(c)) {
                write!(dest, "{}", hidden.escape_default())?;
            }
        }
        Ok(())
    }
}
