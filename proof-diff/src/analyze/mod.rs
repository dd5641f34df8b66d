//! The pipeline, from a selection to a report.

mod listing;
mod study;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, SystemTime};

pub use listing::list_tests;
use rayon::prelude::*;
use study::{Study, study};

use crate::checks::{Check, Environment, Execution, not_run};
use crate::error::Result;
use crate::evidence::{self, Run, Subject, verdict};
use crate::git::Selection;
use crate::graph::Graph;
use crate::limits::{LISTED_FAILURES, Limit};
use crate::paths;
use crate::report::{
    Assessment, ChangeKind, CheckKind, CheckResult, CheckStatus, Language, Report, SCHEMA_VERSION,
    Status, Summary, Trust,
};

#[derive(Clone, Debug)]
pub struct Options {
    /// Any directory inside the repository.
    pub repo: PathBuf,
    pub selection: Selection,
    /// Consent to run the repository's code.
    pub run_checks: bool,
    /// Ids and kinds of the checks to run. Empty for all.
    pub checks: Vec<String>,
    /// Variables that look like secrets, and that the checks get all the same.
    pub pass_env: Vec<String>,
    /// Collect which of the changed lines run.
    pub lines: bool,
    /// Also run the tests without each file's change.
    pub probe: bool,
    /// For each check.
    pub timeout: Duration,
    /// Absolute, or from the repository's root.
    pub test_map: Option<PathBuf>,
    /// An LCOV file, placed like the test map, and the commit that it was measured on.
    pub coverage: Option<(PathBuf, String)>,
    /// Where reports will go. Untracked files at these paths are no part of the change.
    pub outputs: Vec<PathBuf>,
    /// Set it to stop the running check and get [`Error::Interrupted`](crate::Error::Interrupted).
    pub interrupt: Arc<AtomicBool>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            repo: ".".into(),
            selection: Selection::default(),
            run_checks: false,
            checks: Vec::new(),
            pass_env: Vec::new(),
            lines: true,
            probe: false,
            timeout: Duration::from_secs(120),
            test_map: None,
            coverage: None,
            outputs: Vec::new(),
            interrupt: Arc::default(),
        }
    }
}

/// Runs none of the repository's code unless [`Options::run_checks`] is set.
pub fn analyze(options: &Options) -> Result<Report> {
    study(options, report)
}

fn report(options: &Options, study: Study) -> Result<Report> {
    let Study { git, comparison, repository, project, graph, survey, subjects, coverage } = study;
    let (checks, notes, trusted) = (survey.discover()?, project.notes, &survey.config.trusted);
    let will_run = options.run_checks && !subjects.is_empty();
    let files: Vec<_> = subjects.iter().map(|it| &it.file).collect();
    let watched = files.iter().filter(|it| {
        options.lines && it.language != Language::Unknown && it.change != ChangeKind::Deleted
    });
    let environment = Environment::new(&options.pass_env, trusted);
    let execution = Execution {
        project,
        git,
        base: &comparison.base,
        changed: survey.changed,
        watched: &Vec::from_iter(watched.map(|it| it.path.as_str())),
        environment: &environment,
        has_own_tests: trusted.checks.iter().any(|it| it.kind == CheckKind::Test),
        timeout: options.timeout,
        interrupt: &options.interrupt,
    };
    let why_not =
        if options.run_checks { "Nothing changed." } else { "Running it needs --run-checks." };
    let ran = match will_run {
        true => execution.run_all(&checks, &options.checks)?,
        false => checks.iter().map(|check| not_run(check, why_not)).collect(),
    };
    let is_source = |it: &&Subject| {
        let id = project.id(&it.file.path);
        let is_test = paths::is_test_like(&it.file.path) || id.is_some_and(|id| graph.is_test(id));
        options.probe && will_run && !it.prose && !is_test
    };
    let sources: Vec<_> = subjects.iter().filter(is_source).map(|it| &it.file).collect();
    let mut probes = execution.probe(&checks, &files, &sources)?;

    let run = Run::new(&checks, &ran, will_run, &subjects, project, graph);
    let assess = |subject| evidence::assess(subject, &run, project, graph, coverage.as_ref());
    let mut assessments: Vec<_> = subjects.into_par_iter().enumerate().map(assess).collect();
    assessments.iter_mut().for_each(|it| it.probe = probes.remove(&it.file.path));
    assessments.sort_by_key(|it| (Reverse(it.risk_score), it.status));
    let verdict = verdict::of(&run, &ran, &assessments, wants_tests(&checks, &options.checks));
    let mut results: Vec<_> = ran.into_iter().map(|it| it.result).collect();
    for CheckResult { failures, definition, .. } in &mut results {
        failures.sort_by_key(|failure| failure.old);
        notes.cap(failures, LISTED_FAILURES, Limit::Failures, &definition.id);
    }
    let summary = summarize(&assessments, &results, graph);
    // A check that turned out to lack a tool had started all the same.
    let trust = trust(summary.checks_run > 0 || results.iter().any(|it| !it.output.is_empty()));
    let (limits_reached, notes) = notes.finish();
    Ok(Report {
        schema_version: SCHEMA_VERSION,
        proofdiff_version: env!("CARGO_PKG_VERSION"),
        generated_at: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
        repository,
        selection: comparison.summary.clone(),
        verdict,
        summary,
        assessments,
        checks: results,
        discovered_checks: checks.into_iter().map(|check| check.definition).collect(),
        limits_reached,
        notes,
        coverage: coverage.map(|coverage| coverage.artifact),
        withheld: if trust.repository_code_executed { environment.withheld } else { Vec::new() },
        trust,
    })
}

/// False only if each value of `--check` names a linter or a type checker.
fn wants_tests(checks: &[Check], selected: &[String]) -> bool {
    let names_another_kind = |name: &String| {
        let is_named = |check: &&Check| check.is_selected(std::slice::from_ref(name));
        checks.iter().find(is_named).is_some_and(|it| it.definition.kind != CheckKind::Test)
    };
    selected.is_empty() || !selected.iter().all(names_another_kind)
}

fn summarize(assessments: &[Assessment], results: &[CheckResult], graph: &Graph) -> Summary {
    let statuses: BTreeSet<_> =
        assessments.iter().filter(|it| !it.prose).map(|it| it.status).collect();
    let with = |status| assessments.iter().filter(|it| it.status == status).count();
    Summary {
        files_changed: assessments.len(),
        symbols_changed: assessments.iter().map(|it| it.changed_symbols.len()).sum(),
        files_analyzed: graph.files_parsed(),
        import_edges: graph.edge_count(),
        checks_discovered: results.len(),
        checks_run: results.iter().filter(|it| it.status != CheckStatus::NotRun).count(),
        counts: Status::ALL.iter().map(|&status| (status, with(status))).collect(),
        overall_status: match statuses.first() {
            None => Status::Unknown,
            Some(&worst) if worst == Status::VerificationFailed || statuses.len() == 1 => worst,
            Some(_) => Status::PartiallyVerified,
        },
        highest_risk: assessments.iter().map(|it| it.risk).max(),
        lines: verdict::line_totals(assessments),
    }
}

fn trust(repository_code_executed: bool) -> Trust {
    let statement = match repository_code_executed {
        true => "The repository's code was run, with your permissions and no sandbox.",
        false => "None of the repository's code was run.",
    };
    Trust { repository_code_executed, statement }
}
