//! Reports side by side: a column for each, and a row for each client and each check.

use std::collections::BTreeSet;
use std::fmt;

use indexmap::IndexMap;

use super::{ClientReport, Report};
use crate::check::{CheckResult, Verdict};

/// Several reports as one table, to be written as Markdown or as a page.
pub struct Matrix<'a> {
    pub(super) reports: &'a [Report],
    pub(super) clients: IndexMap<&'a str, Row<'a, ClientReport>>,
    /// By area, then by ID. A check that only a later report has joins its area.
    pub(super) areas: IndexMap<&'a str, IndexMap<&'a str, Row<'a, CheckResult>>>,
}

pub(super) struct Row<'a, T> {
    /// What describes the row.
    pub first: &'a T,
    /// One for each report.
    pub cells: Vec<Option<&'a T>>,
}

/// What tells a column from the others.
pub(super) struct Heading<'a> {
    /// The profile's name.
    pub name: &'a str,
    pub version: Option<String>,
    /// When it ran, or else its place. Only if another has the same name and version.
    pub run: Option<String>,
    /// Its name in the page's address.
    pub key: String,
}

impl fmt::Display for Heading<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = Vec::from_iter(self.version.iter().chain(&self.run).map(String::as_str));
        match details.join(", ") {
            details if details.is_empty() => f.write_str(self.name),
            details => write!(f, "{} ({details})", self.name),
        }
    }
}

impl<'a> Matrix<'a> {
    pub fn of(reports: &'a [Report]) -> Self {
        fn place<'a, T>(
            rows: &mut IndexMap<&'a str, Row<'a, T>>,
            (id, item): (&'a str, &'a T),
            (column, columns): (usize, usize),
        ) {
            let empty = || Row { first: item, cells: vec![None; columns] };
            rows.entry(id).or_insert_with(empty).cells[column] = Some(item);
        }
        let mut matrix = Self { reports, clients: IndexMap::new(), areas: IndexMap::new() };
        for (column, report) in reports.iter().enumerate() {
            let column = (column, reports.len());
            for client in &report.clients {
                place(&mut matrix.clients, (&client.id, client), column);
            }
            for result in &report.results {
                place(matrix.areas.entry(result.area()).or_default(), (&result.id, result), column);
            }
        }
        matrix
    }

    pub(super) fn heading(&self, column: usize) -> Heading<'a> {
        let report = &self.reports[column];
        let name = report.server.as_str();
        let version = report.version();

        let twins = || self.reports.iter().filter(|it| it.subject() == report.subject());
        let has_own_time = twins().filter(|it| it.started == report.started).count() == 1;
        let run = (twins().count() > 1).then(|| {
            if has_own_time && !report.started.is_empty() {
                report.started.replace('T', " ").replace('Z', " UTC")
            } else {
                format!("report {}", column + 1)
            }
        });
        let key = match self.reports[..column].iter().filter(|it| it.server == name).count() {
            0 => name.to_owned(),
            earlier => format!("{name}*{}", earlier + 1),
        };
        Heading { name, version, run, key }
    }

    /// Which versions of proof made the reports, and when the latest began.
    pub(super) fn provenance(&self) -> String {
        let maker = |report: &Report| {
            let name = if report.schema == 0 { "the Go proof" } else { "proof" };
            format!("{name} {}", report.proof).trim_end().to_owned()
        };
        let makers: BTreeSet<_> = self.reports.iter().map(maker).collect();
        let day = self.reports.iter().filter_map(|report| report.started.get(..10)).max();
        let when = day.map(|day| format!(", last on {day}")).unwrap_or_default();
        format!("Checked by {}{when}.", Vec::from_iter(makers).join(" and "))
    }
}

impl Report {
    /// Passes, out of the checks that were not skipped.
    pub(super) fn score(&self) -> String {
        let count = |verdict| self.results.iter().filter(|it| it.verdict == verdict).count();
        format!("{}/{}", count(Verdict::Pass), self.results.len() - count(Verdict::Skip))
    }
}

/// `url`, if it is safe to link to.
pub(super) fn web_address(url: &str) -> Option<&str> {
    let is_web = ["https://", "http://"].iter().any(|scheme| url.starts_with(scheme));
    (is_web && !url.contains(|c: char| c.is_whitespace() || c.is_control())).then_some(url)
}

#[test]
fn a_failure_is_bold() {
    let json = r#"{"server": "mine", "results": [{"id": "eval.value", "verdict": "fail"}]}"#;
    let reports = [Report::from_json(json).unwrap()];
    assert!(Matrix::of(&reports).to_markdown().contains("| eval.value | **fail** |"));
}
