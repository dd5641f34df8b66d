//! The matrix as one page that needs no other file.

use std::collections::{BTreeSet, HashMap};

use askama::Template;

use super::matrix::{Matrix, Row, web_address};
use super::{ClientReport, printable};
use crate::check::{CheckResult, SkipReason};

#[derive(Template)]
#[template(path = "matrix.html")]
struct Page<'a> {
    matrix: &'a Matrix<'a>,
    title: String,
    /// By a check's ID, the places in the clients table of those that depend on it.
    dependants: HashMap<&'a str, BTreeSet<usize>>,
}

impl Matrix<'_> {
    /// A page with its style and script inside, which loads nothing.
    pub fn to_html(&self) -> String {
        let mut dependants = HashMap::<_, BTreeSet<_>>::new();
        for (place, row) in self.clients.values().enumerate() {
            let clients = row.cells.iter().flatten();
            for id in clients.flat_map(|client| client.checks.iter().chain(&client.broken)) {
                dependants.entry(id.as_str()).or_default().insert(place);
            }
        }
        let title = match self.reports {
            [only] => format!("proof: {}", only.subject()),
            _ => "nREPL compatibility".to_owned(),
        };
        printable(&Page { matrix: self, title, dependants }.to_string().replace("\r\n", "\n"))
    }
}

impl Page<'_> {
    const STYLE: &'static str = include_str!("../../templates/matrix.css");
    const SCRIPT: &'static str = include_str!("../../templates/matrix.js");

    fn clients_of(&self, id: &str) -> String {
        let places = self.dependants.get(id).into_iter().flatten().map(usize::to_string);
        places.collect::<Vec<_>>().join(" ")
    }

    fn href<'u>(&self, url: &'u str) -> Option<&'u str> {
        web_address(url)
    }

    /// The pieces of a sentence, each with whether it stands between backticks.
    fn spans<'t>(&self, text: &'t str) -> Vec<(&'t str, bool)> {
        text.split('`').zip([false, true].into_iter().cycle()).collect()
    }
}

fn differ<V: PartialEq>(mut verdicts: impl Iterator<Item = V>) -> bool {
    verdicts.next().is_some_and(|first| verdicts.any(|other| other != first))
}

impl Row<'_, CheckResult> {
    /// A skip says something about the server only if the server doesn't offer what is checked.
    fn differs(&self) -> bool {
        let tells =
            |it: &&&CheckResult| matches!(it.skip_reason, None | Some(SkipReason::NotOffered));
        differ(self.cells.iter().flatten().filter(tells).map(|result| result.verdict))
    }
}

impl Row<'_, ClientReport> {
    fn differs(&self) -> bool {
        differ(self.cells.iter().flatten().map(|client| client.verdict))
    }
}
