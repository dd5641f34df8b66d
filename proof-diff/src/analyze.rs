//! The pipeline, from a selection to a report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use crate::checks::{Check, Environment, Execution, Survey, not_run};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::evidence::{self, Run, Subject, verdict};
use crate::git::{self, Change, Comparison, FileId, Git, Selection, Snapshot, Target};
use crate::graph::Graph;
use crate::inputs::{Coverage, TestMap};
use crate::lang::{Facts, THREAD_STACK};
use crate::limits::{LISTED_FAILURES, Limit, Notes};
use crate::paths;
use crate::project::Project;
use crate::pytest_config::PytestConfigs;
use crate::report::{
    Assessment, ChangeKind, CheckKind, CheckResult, CheckStatus, Language, Report, Repository,
    SCHEMA_VERSION, Status, Summary, Trust,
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

/// The test files worth running for the change, as absolute paths. If any changed file can't be
/// traced to its tests, that is all of them. It runs none of the repository's code.
pub fn list_tests(options: &Options) -> Result<Vec<PathBuf>> {
    study(options, |_, Study { project, graph, subjects, survey, .. }| {
        let is_traced = |it: &Subject| {
            it.prose || !it.related.is_empty() && paths::configures(&it.file.path).is_none()
        };
        let all = project.snapshot.files().filter(|&(id, _)| graph.is_test(id));
        let mut all: Vec<_> = all.map(|(_, path)| &**path).collect();
        all.sort_unstable();
        let batches = Survey { related: &all, ..*survey }.discover()?;
        let targets = batches.iter().flat_map(|it| &it.definition.target_qualifications);
        let runnable: BTreeMap<_, _> = targets.map(|it| (&*it.path, &*it.runner_path)).collect();
        let family = |path: &str| paths::language(path).family();
        let with_a_runner: BTreeSet<_> = runnable.keys().map(|path| family(path)).collect();
        // Where no runner is known, a test is known by its name.
        let by_name = |test| {
            (paths::is_test_name(test) && !with_a_runner.contains(&family(test))).then_some(test)
        };
        let tests = if subjects.iter().all(is_traced) { survey.related } else { &all };
        let tests = tests.iter().filter_map(|&test| runnable.get(test).copied().or(by_name(test)));
        Ok(tests.map(|test| project.snapshot.root().join(test)).collect())
    })
}

/// All that is known of a change before any of its code runs.
struct Study<'a> {
    git: &'a Git,
    comparison: &'a Comparison,
    repository: Repository,
    project: &'a Project<'a>,
    graph: &'a Graph,
    survey: &'a Survey<'a>,
    subjects: Vec<Subject>,
    coverage: Option<Coverage>,
}

fn study<T: Send>(options: &Options, finish: fn(&Options, Study) -> Result<T>) -> Result<T> {
    let threads =
        std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_THREADS));
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(THREAD_STACK).build();
    let pool = pool.map_err(|error| Error::io("start threads")(std::io::Error::other(error)))?;
    pool.install(|| study_in(options, &Git::open(&options.repo)?, finish))
}

fn study_in<T>(
    options: &Options,
    git: &Git,
    finish: fn(&Options, Study) -> Result<T>,
) -> Result<T> {
    let comparison = &git.compare(&options.selection)?;
    let (notes, target) = (Notes::default(), &comparison.target);
    let (repository, listed) = rayon::join(
        || git.describe(),
        || -> Result<_> {
            let untracked = untracked(options, git, target, &notes)?;
            let snapshot = Snapshot::list(git, target, &untracked)?;
            Ok((git::changes(git, comparison, &snapshot, &untracked)?, snapshot))
        },
    );
    let (repository, (changes, snapshot)) = (repository?, listed?);
    if options.run_checks && !changes.is_empty() {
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
    let mut map = map.transpose()?.unwrap_or_default();
    let old_text = |blob: &str| {
        let text = git.blobs(&[Some(blob)], |_, content| content?.text().ok())?.pop();
        Ok(text.flatten().unwrap_or_default())
    };
    let config = Config::load(&project, &changes, old_text)?;
    map.add_rules(&config, &project, &changed);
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
    let mut related: Vec<_> = related.into_iter().map(|&id| &**project.path(id)).collect();
    related.sort_unstable();
    let survey = &Survey {
        config: &config,
        project: &project,
        graph: &graph,
        pytest: &pytest,
        changed: &changed,
        related: &related,
        selected: &options.checks,
    };
    let (project, graph) = (&project, &graph);
    finish(
        options,
        Study { git, comparison, repository, project, graph, survey, subjects, coverage },
    )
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
        options.probe && will_run && !it.prose && !id.is_some_and(|id| graph.is_test(id))
    };
    let sources: Vec<_> = subjects.iter().filter(is_source).map(|it| &it.file).collect();
    let mut probes = execution.probe(&checks, &files, &sources)?;

    let run = Run::new(&checks, &ran, will_run, &subjects, project);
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
