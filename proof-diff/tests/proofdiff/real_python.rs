//! pytest, unittest, mypy and Ruff themselves.

mod base;
mod lines;
mod runners;
mod tools;
mod verdicts;

use crate::repo::{Repo, Report, text};

const RAN: &str = "changed-lines-ran";
const TEST: &str = "def test_a(): pass";

fn project(files: &[(&str, &str)]) -> Repo {
    Repo::new(files).using("python")
}

/// A change that adds `NAME.py` for each `tests/test_NAME.py`, so that no failure is old.
fn pairs(tests: &[(&str, &str)], more: &[(&str, &str)]) -> Repo {
    let repo = project(more);
    for (name, test) in tests {
        repo.write(&format!("tests/test_{name}.py"), format!("import {name}\n{test}\n"));
    }
    repo.commit();
    tests.iter().for_each(|(name, _)| repo.write(&format!("{name}.py"), "X = 1\n"));
    repo
}

/// `FILE TEST: MESSAGE`, with only the message's first line, and after `old` if it is.
fn failures(report: &Report) -> Vec<String> {
    let checks = report.json["checks"].as_array().unwrap().iter();
    let all = checks.flat_map(|it| it["failures"].as_array().into_iter().flatten());
    all.map(|it| {
        let age = if it["old"] == true { "old " } else { "" };
        let message = text(&it["message"]).lines().next().unwrap_or_default();
        format!("{age}{} {}: {message}", text(&it["file"]), text(&it["test"]))
    })
    .collect()
}
