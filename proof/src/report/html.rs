//! The matrix as one page that needs no other file.

use std::collections::{BTreeSet, HashMap};

use askama::Template;

use super::features::{FeatureReport, FeatureState};
use super::matrix::{Heading, Matrix, Row, web_address};
use super::{ClientReport, Diff, Report, TextOptions, printable, todo_text};
use crate::check::{CheckResult, Feature, SkipReason, Verdict};

#[derive(Template)]
#[template(path = "matrix.html")]
struct Page<'a> {
    matrix: &'a Matrix<'a>,
    title: String,
    headings: Vec<Heading<'a>>,
    /// The report, if there is only one. Its page opens with the to-do list.
    only: Option<&'a Report>,
    /// By a check's ID, the places in the clients table of those that depend on it.
    dependants: HashMap<&'a str, BTreeSet<usize>>,
}

impl Matrix<'_> {
    /// A page with its style and script inside, which loads nothing.
    pub fn to_html(&self) -> String {
        let mut dependants = HashMap::<_, BTreeSet<_>>::new();
        for (place, row) in self.clients.values().enumerate() {
            for client in row.cells.iter().flatten() {
                let of_features = client.features.iter().flat_map(|it| &it.checks);
                for id in client.checks.iter().chain(&client.broken).chain(of_features) {
                    dependants.entry(id.as_str()).or_default().insert(place);
                }
            }
        }
        let headings = Vec::from_iter((0..self.reports.len()).map(|column| self.heading(column)));
        let (only, title) = match self.reports {
            [only] => (Some(only), format!("proof: {}", headings[0])),
            _ => (None, "nREPL compatibility".to_owned()),
        };
        let page = Page { matrix: self, title, headings, only, dependants };
        printable(&page.to_string().replace("\r\n", "\n"))
    }
}

impl Page<'_> {
    const STYLE: &'static str = include_str!("../../templates/matrix.css");
    const SCRIPT: &'static str = include_str!("../../templates/matrix.js");

    fn clients_of(&self, id: &str) -> String {
        spaced(self.dependants.get(id).into_iter().flatten().copied())
    }

    /// The places of the clients that a failure doesn't hurt. A report without clients spares none.
    fn spared_by(&self, result: &CheckResult, column: &usize) -> String {
        let rows = self.matrix.clients.values().enumerate();
        spaced(rows.filter_map(|(place, row)| {
            (!row.cells[*column]?.broken.contains(&result.id)).then_some(place)
        }))
    }

    /// The names of the clients that a result hurts.
    fn hurt_by(&self, result: &CheckResult, column: &usize) -> String {
        let clients = self.matrix.reports[*column].clients.iter();
        let hurt = clients.filter(|client| client.broken.contains(&result.id));
        Vec::from_iter(hurt.map(|client| client.name.as_str())).join(", ")
    }

    fn command(&self, result: &CheckResult, column: &usize) -> Option<String> {
        let options = text_options(&self.matrix.reports[*column]);
        options.rerun_of(result).filter(|_| result.verdict >= Verdict::Warn)
    }

    /// The lines that the terminal has under a result in the to-do list, each with its label.
    fn fields(&self, report: &Report, result: &CheckResult, place: &usize) -> Vec<(&str, String)> {
        let fields = todo_text::fields(result, &text_options(report), *place == 0).into_iter();
        fields.map(|(label, text)| (label.trim_end_matches([':', ' ']), text)).collect()
    }

    fn expected_failures<'r>(&self, report: &'r Report) -> Vec<&'r str> {
        let failures = report.results.iter().filter(|it| it.verdict == Verdict::Fail);
        let expected = failures.filter(|it| it.expected.is_some() && !it.is_unexpected());
        expected.map(|it| it.id.as_str()).collect()
    }

    fn changes(&self, report: &Report) -> Vec<(String, Vec<String>)> {
        Diff::of(report).sections
    }

    fn href<'u>(&self, url: &'u str) -> Option<&'u str> {
        web_address(url)
    }

    /// The pieces of a sentence, each with whether it stands between backticks.
    fn spans<'t>(&self, text: &'t str) -> Vec<(&'t str, bool)> {
        text.split('`').zip([false, true].into_iter().cycle()).collect()
    }

    /// A verdict or a state as a class of the style sheet.
    fn class(&self, word: impl ToString) -> String {
        word.to_string().replace(' ', "-")
    }

    /// The verdict, but for a skip whose kind is known.
    fn word(&self, result: &CheckResult) -> String {
        match (result.verdict, result.skip_reason) {
            (Verdict::Skip, Some(SkipReason::NotOffered)) => "not offered".to_owned(),
            (Verdict::Skip, Some(_)) => "not tried".to_owned(),
            (verdict, _) => verdict.to_string(),
        }
    }

    /// What is said in small print under a verdict.
    fn remarks(&self, result: &CheckResult) -> String {
        let remarks = [
            (result.stale, "stale"),
            (result.regressed, "regressed"),
            (result.expected.is_some() && !result.stale && !result.regressed, "expected"),
            (result.new, "new"),
            (result.flaky.is_some(), "flaky"),
        ];
        let remarks = remarks.into_iter().filter_map(|(holds, remark)| holds.then_some(remark));
        Vec::from_iter(remarks).join(", ")
    }
}

fn text_options(report: &Report) -> TextOptions {
    TextOptions { rerun: report.rerun.clone(), ..TextOptions::default() }
}

fn spaced(places: impl Iterator<Item = usize>) -> String {
    Vec::from_iter(places.map(|place| place.to_string())).join(" ")
}

impl Row<'_, CheckResult> {
    /// Older reports have no symptoms, so any column may supply it.
    fn symptom(&self) -> Option<&str> {
        self.cells.iter().flatten().map(|it| it.symptom.as_str()).find(|it| !it.is_empty())
    }
}

impl Row<'_, ClientReport> {
    /// A row for each feature that some report has.
    fn features(&self) -> Vec<Row<'_, FeatureReport>> {
        let row = |feature| {
            let cells = self.cells.iter().map(|client| {
                client.and_then(|client| client.features.iter().find(|it| it.feature == feature))
            });
            let cells = Vec::from_iter(cells);
            Some(Row { first: cells.iter().find_map(|cell| *cell)?, cells })
        };
        Feature::ALL.into_iter().filter_map(row).collect()
    }
}
