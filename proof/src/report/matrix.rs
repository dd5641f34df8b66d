//! Reports side by side: a column for each, and a row for each client and each check.

use std::collections::BTreeSet;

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
