//! Which of a file's changed lines ran, and in which tests.

use std::collections::{BTreeMap, BTreeSet};

use crate::checks::{Ran, Source};
use crate::project::Project;
use crate::report::{ChangedFile, Line, Lines};
use crate::text;

const COMMENT_STARTS: &[&str] = &["//", "/*", "*", "#"];

/// `None` if no observer watched the file.
pub fn of(file: &ChangedFile, runs: &[&Ran], project: &Project) -> Option<Lines> {
    let sources: Vec<&Source> =
        runs.iter().filter_map(|it| it.observed.sources.get(&file.path)).collect();
    sources.first()?;
    let known = sources.iter().filter_map(|it| it.executable.as_ref());
    let executable = match known.clone().next() {
        Some(_) => known.flatten().copied().collect(),
        None => lines_with_code(&project.snapshot.text(&file.path)?),
    };
    let continued: BTreeMap<_, _> = sources.iter().flat_map(|it| it.continued.clone()).collect();
    let statements = file.added_lines().map(|line| continued.get(&line).copied().unwrap_or(line));
    let changed: BTreeSet<_> = statements.filter(|line| executable.contains(line)).collect();

    let passing = || sources.iter().flat_map(|it| &it.runs).filter(|run| run.passed);
    let line = |number| {
        let runs: Vec<_> = passing().filter(|run| run.lines.contains(&number)).collect();
        let tests: BTreeSet<_> = runs.iter().filter_map(|run| run.test.clone()).collect();
        Line { number, ran: !runs.is_empty(), tests: tests.into_iter().collect() }
    };
    Some(Lines {
        loaded: passing().next().is_some(),
        has_code: !executable.is_empty(),
        changed: changed.into_iter().map(line).collect(),
    })
}

/// Whether the change only adds comments and blank lines.
pub fn is_only_comments(file: &ChangedFile, project: &Project) -> bool {
    let code = project.snapshot.text(&file.path).map(|text| lines_with_code(&text));
    file.deletions == 0 && code.is_some_and(|code| file.added_lines().all(|it| !code.contains(&it)))
}

fn lines_with_code(source: &str) -> BTreeSet<u32> {
    let has_code =
        |line: &str| !line.is_empty() && !COMMENT_STARTS.iter().any(|it| line.starts_with(it));
    (1..)
        .zip(text::lines(source))
        .filter(|(_, line)| has_code(line.trim()))
        .map(|(at, _)| at)
        .collect()
}
