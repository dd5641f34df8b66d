//! The pipeline, from a selection to a report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use crate::checks::{Check, Execution, Survey, not_run};
use crate::error::{Error, Result};
use crate::evidence::{self, Run, Subject};
use crate::git::{self, Change, Comparison, FileId, Git, Selection, Snapshot, Target};
use crate::graph::Graph;
use crate::inputs::{Coverage, TestMap};
use crate::lang::{Facts, THREAD_STACK};
use crate::limits::Notes;
use crate::paths;
use crate::project::Project;
use crate::pytest_config::PytestConfigs;
use crate::report::{
    Assessment, CheckResult, CheckStatus, Language, Report, SCHEMA_VERSION, Status, Summary, Trust,
};
use crate::symbols::{Outline, Side};
use crate::text::some_of;

/// Each reserves a large stack, and git is the bottleneck long before there are this many.
const MOST_THREADS: usize = 8;

#[derive(Clone, Debug)]
pub struct Options {
    /// Any directory inside the repository.
    pub repo: PathBuf,
    pub selection: Selection,
    /// Consent to run the repository's code.
    pub run_checks: bool,
    /// Ids and kinds of the checks to run. Empty for all.
    pub checks: Vec<String>,
    /// For each check.
    pub timeout: Duration,
    /// Absolute, or from the repository's root.
    pub test_map: Option<PathBuf>,
    /// An LCOV file, placed like the test map, and the commit that it was measured on.
    pub coverage: Option<(PathBuf, String)>,
    /// Where reports will go. Untracked files at these paths are no part of the change.
    pub outputs: Vec<PathBuf>,
    /// Set it to stop the running check and get [`Error::Interrupted`].
    pub interrupt: Arc<AtomicBool>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            repo: ".".into(),
            selection: Selection::default(),
            run_checks: false,
            checks: Vec::new(),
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
    let threads =
        std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_THREADS));
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(THREAD_STACK).build();
    let pool = pool.map_err(|error| Error::io("start threads")(std::io::Error::other(error)))?;
    pool.install(|| {
        let git = Git::open(&options.repo)?;
        let comparison = git.compare(&options.selection)?;
        report(options, &git, comparison)
    })
}

fn report(options: &Options, git: &Git, comparison: Comparison) -> Result<Report> {
    let (notes, target) = (Notes::default(), &comparison.target);
    let (repository, listed) = rayon::join(
        || git.describe(),
        || -> Result<_> {
            let untracked = untracked(options, git, target, &notes)?;
            let snapshot = Snapshot::list(git, target, &untracked)?;
            Ok((git::changes(git, &comparison, &snapshot, &untracked)?, snapshot))
        },
    );
    let (repository, (changes, snapshot)) = (repository?, listed?);
    let will_run = options.run_checks && !changes.is_empty();
    if will_run {
        git::require_aligned(git, target)?;
    }

    let removed = changes.iter().filter_map(|change| change.file.removed_path());
    let gone = removed.filter(|path| snapshot.id(path).is_none()).map(Arc::from).collect();
    let project = Project::load(&snapshot, gone, &notes)?;
    let pytest = PytestConfigs::load(&project);
    let (outlines, gone_facts) = outline(git, &project, &changes)?;
    let watched = outlines.iter().flat_map(|it| &it.names).map(String::as_str).collect();
    let graph = Graph::build(&project, &pytest, &watched, gone_facts.into_iter())?;

    let changed: Vec<_> = changes.iter().map(|change| change.file.path.as_str()).collect();
    let map =
        options.test_map.as_ref().map(|it| TestMap::load(it, &project, &graph, target, &changed));
    let map = map.transpose()?.unwrap_or_default();
    let coverage = options.coverage.as_ref();
    let coverage = coverage
        .map(|(path, commit)| Coverage::load(path, commit, git, &project, target, &changed))
        .transpose()?;
    let subject = |(change, mut outline): (&Change, Outline)| {
        let mut file = change.file.clone();
        file.deleted_symbol_hints = std::mem::take(&mut outline.deleted);
        Subject::new(file, outline, &project, &graph, &map)
    };
    let subjects: Vec<_> = changes.par_iter().zip(outlines).map(subject).collect();

    let related: BTreeSet<_> = subjects.iter().flat_map(|it| it.related.keys()).collect();
    let related: Vec<_> = related.into_iter().map(|&id| &**project.path(id)).collect();
    let survey = Survey {
        project: &project,
        graph: &graph,
        pytest: &pytest,
        changed: &changed,
        related: &related,
        selected: &options.checks,
    };
    let checks = survey.discover()?;
    let execution = Execution {
        project: &project,
        changed: &changed,
        timeout: options.timeout,
        interrupt: &options.interrupt,
    };
    let result = |check: &Check| match (options.run_checks, will_run) {
        (false, _) => Ok(not_run(check, "Running it needs --run-checks.")),
        (_, false) => Ok(not_run(check, "Nothing changed.")),
        _ if !check.is_selected(&options.checks) => {
            Ok(not_run(check, "--check did not select it."))
        }
        _ => execution.run(check),
    };
    let results = checks.iter().map(result).collect::<Result<Vec<_>>>()?;

    let run = Run { checks: &checks, results: &results, attempted: will_run && !checks.is_empty() };
    let assess = |subject| evidence::assess(subject, &run, &project, &graph, coverage.as_ref());
    let mut assessments: Vec<_> = subjects.into_par_iter().map(assess).collect();
    assessments.sort_by_key(|it| (Reverse(it.risk_score), it.status));
    note_stray_failures(&results, &assessments, &notes);
    let summary = summarize(&assessments, &results, &graph);
    // A check that turned out to lack a tool had started all the same.
    let trust = trust(summary.checks_run > 0 || results.iter().any(|it| !it.output.is_empty()));
    drop(project);
    let (limits_reached, notes) = notes.finish();
    Ok(Report {
        schema_version: SCHEMA_VERSION,
        proofdiff_version: env!("CARGO_PKG_VERSION"),
        generated_at: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
        repository,
        selection: comparison.summary,
        summary,
        assessments,
        checks: results,
        discovered_checks: checks.into_iter().map(|check| check.definition).collect(),
        limits_reached,
        notes,
        coverage: coverage.map(|coverage| coverage.artifact),
        trust,
    })
}

/// The untracked files that belong to the change.
fn untracked(options: &Options, git: &Git, target: &Target, notes: &Notes) -> Result<Vec<String>> {
    if *target != Target::WorkTree {
        return Ok(Vec::new());
    }
    let lcov = options.coverage.iter().map(|(path, _)| git.root().join(path));
    let own = options.outputs.iter().cloned().chain(lcov);
    let own: Vec<_> =
        own.filter_map(|path| paths::within(git.root(), &path.canonicalize().ok()?)).collect();
    let others = git.untracked()?.into_iter().filter(|path| !own.contains(path));
    let (installed, written): (Vec<_>, _) =
        others.partition(|path| paths::is_installed_or_cached(path));
    if !installed.is_empty() {
        notes.add(format!("Left out as installed packages or caches: {}.", some_of(&installed, 2)));
    }
    Ok(written)
}

type GoneFacts = Vec<(FileId, Facts)>;

/// Parses both sides of every changed source.
fn outline(git: &Git, project: &Project, changes: &[Change]) -> Result<(Vec<Outline>, GoneFacts)> {
    let (mut outlines, mut gone) = (Vec::new(), Vec::new());
    // A chunk's texts are all in memory at once.
    for changes in changes.chunks(256) {
        let is_source = |change: &&Change| change.file.language != Language::Unknown;
        let blobs: Vec<_> =
            changes.iter().map(|it| Some(it).filter(is_source)?.old_blob.as_deref()).collect();
        let olds = git.blobs(&blobs, |_, content| content)?;
        let ids: Vec<_> = changes
            .iter()
            .filter(is_source)
            .filter_map(|it| project.snapshot.id(&it.file.path))
            .collect();
        let news =
            project.snapshot.read(&ids, |id, content| (&**project.snapshot.path(id), content))?;
        let news: BTreeMap<_, _> = news.into_iter().collect();
        let both = changes.par_iter().zip(olds).map(|(Change { file, .. }, old)| {
            let new = news.get(file.path.as_str());
            let old = old.or_else(|| file.previous_path.as_ref().and(new.cloned()));
            let old_path = file.previous_path.as_ref().unwrap_or(&file.path);
            let old = old.and_then(|content| Side::parse(old_path, content).ok());
            let outline = match new.map(|it| Side::parse(&file.path, it.clone())).transpose() {
                Ok(new) => Outline::of(file, old.as_ref(), new.as_ref()),
                Err(limit) => Outline { unparsed: Some(limit), ..Outline::default() },
            };
            (outline, project.gone_id(old_path).zip(old.map(|old| old.facts)))
        });
        for (outline, facts) in both.collect::<Vec<_>>() {
            outlines.push(outline);
            gone.extend(facts);
        }
    }
    Ok((outlines, gone))
}

/// A failure that counts against no file must still be seen.
fn note_stray_failures(results: &[CheckResult], assessments: &[Assessment], notes: &Notes) {
    if assessments.iter().all(|it| it.status != Status::VerificationFailed) {
        let failed = results.iter().filter(|it| it.went_wrong());
        for result in failed.filter(|it| it.failing_files.as_ref().is_none_or(|it| !it.is_empty()))
        {
            let id = &result.definition.id;
            notes.add(format!(
                "{id} did not pass, but nothing that proofdiff can see ties that to the change."
            ));
        }
    }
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
    }
}

fn trust(repository_code_executed: bool) -> Trust {
    let statement = match repository_code_executed {
        true => "The repository's code was run, with your permissions and no sandbox.",
        false => "None of the repository's code was run.",
    };
    Trust { repository_code_executed, statement }
}
