//! Running the checks, each once, and making a result of what was seen.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io};

use serde::Deserialize;

use super::checkout::Checkout;
use super::environment::Environment;
use super::observed::Observed;
use super::observers::{self, Settings};
use super::process::Finished;
use super::spawn::absent;
use super::{Check, Role, redact};
use crate::error::{Error, Result};
use crate::git::Git;
use crate::limits::{Limit, OBSERVATION_BYTES};
use crate::project::Project;
use crate::report::{
    CheckKind, CheckResult, CheckStatus, Language, Outcome, Qualification, Verdict,
};
use crate::text;

/// In a configured command, the path of a file for its JUnit XML.
const JUNIT_PLACEHOLDER: &str = "{junit}";
/// What pytest and unittest exit with when they find no test.
const NO_TESTS: i32 = 5;

pub struct Execution<'a> {
    pub project: &'a Project<'a>,
    pub git: &'a Git,
    /// The commit that the change is compared with.
    pub base: &'a str,
    pub changed: &'a [&'a str],
    /// The files to collect lines for.
    pub watched: &'a [&'a str],
    pub environment: &'a Environment,
    /// `proofdiff.toml` says how the tests are run.
    pub has_own_tests: bool,
    pub timeout: Duration,
    pub interrupt: &'a AtomicBool,
}

pub struct Ran {
    pub result: CheckResult,
    pub observed: Observed,
}

pub fn not_run(check: &Check, why: &str) -> Ran {
    let result = CheckResult {
        definition: check.definition.clone(),
        status: CheckStatus::NotRun,
        exit_code: None,
        duration_ms: 0,
        output: String::new(),
        output_truncated: false,
        explanation: why.to_owned(),
        target_observations: Vec::new(),
        failing_files: None,
        tests: None,
        failures: Vec::new(),
        old: false,
        verdicts: Vec::new(),
    };
    Ran { result, observed: Observed::default() }
}

impl Execution<'_> {
    /// `selected` are the values of `--check`.
    pub fn run_all(&self, checks: &[Check], selected: &[String]) -> Result<Vec<Ran>> {
        let (mut all, mut base) = (Vec::new(), None);
        for check in checks {
            let mut ran = if !check.is_selected(selected) {
                not_run(check, "--check did not select it.")
            } else if let Some(covered) = self.covered_by(&all, check, selected) {
                covered
            } else {
                self.run_in(check, None, None)?
            };
            if Self::may_be_old(check, &ran) {
                self.compare_with_base(check, &mut ran, &mut base)?;
            }
            all.push(ran);
        }
        Ok(all)
    }

    pub(super) fn checkout(&self) -> Result<Checkout> {
        Checkout::of(self.base, self.git, self.project)
    }

    /// Runs it in the user's tree, or else in `checkout`. `targets` replace a batch's own.
    pub(super) fn run_in(
        &self,
        check: &Check,
        checkout: Option<&Checkout>,
        targets: Option<&[Qualification]>,
    ) -> Result<Ran> {
        let scratch = tempfile::Builder::new().prefix("proofdiff-").tempdir();
        let scratch = scratch.map_err(Error::io("make a temporary directory"))?;
        let (started, mut ran) = (Instant::now(), not_run(check, ""));
        let targets = targets.unwrap_or(&check.definition.target_qualifications);
        let attempt = self.attempt(check, checkout, targets, scratch.path(), &mut ran);
        let (id, result) = (&check.definition.id, &mut ran.result);
        let notes = Some(self.project.notes).filter(|_| checkout.is_none());
        match attempt {
            _ if self.interrupt.load(Ordering::Relaxed) => return Err(Error::Interrupted),
            Ok(()) => {}
            // A tool that isn't there says nothing about the change.
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                notes.inspect(|notes| notes.add(format!("{id} was not run: {error}.")));
                (result.status, result.exit_code) = (CheckStatus::NotRun, None);
                result.explanation = format!("Not run: {error}.");
            }
            Err(error) => {
                result.status = CheckStatus::Error;
                result.explanation += &format!(" It could not be run or read: {error}.");
            }
        }
        result.explanation = result.explanation.trim_start().to_owned();
        result.duration_ms = started.elapsed().as_millis() as u64;
        for (is_reached, limit) in [
            (result.output_truncated, Limit::Output),
            (result.status == CheckStatus::TimedOut, Limit::Timeout),
        ] {
            notes.filter(|_| is_reached).inspect(|notes| notes.reached(limit, id));
        }
        Ok(ran)
    }

    fn attempt(
        &self,
        check: &Check,
        checkout: Option<&Checkout>,
        targets: &[Qualification],
        scratch: &Path,
        Ran { result, observed }: &mut Ran,
    ) -> io::Result<()> {
        let original = self.project.snapshot.root();
        let root = checkout.map_or(original, |checkout| &checkout.root);
        let (mut invocation, report) = (check.invocation.clone(), scratch.join("report"));
        let mut junit = None;
        match &check.role {
            Role::Opaque | Role::Script(_) => {}
            Role::Suite(launch) => {
                let mut launch = launch.clone();
                launch.suite.retain(|file| root.join(&launch.invocation.dir).join(file).exists());
                invocation = observers::command(&launch, None, scratch)?;
            }
            Role::Batch { launch, .. } => {
                let files = self.target_arguments(launch, targets, root)?;
                invocation = observers::command(launch, Some(files), scratch)?;
            }
            Role::Proof => {
                invocation.args.extend(["--json".into(), report.to_string_lossy().into()])
            }
            Role::Configured { junit: file } => {
                junit = file.as_ref().map(|file| root.join(&invocation.dir).join(file));
                for arg in invocation.args.iter_mut().filter(|it| it.contains(JUNIT_PLACEHOLDER)) {
                    let file = junit.insert(report.with_extension("xml"));
                    *arg = arg.replace(JUNIT_PLACEHOLDER, &file.to_string_lossy());
                }
            }
        }
        let watched = self.watched.iter().filter(|_| checkout.is_none());
        let settings = Settings {
            root,
            records: &scratch.join("records"),
            watched: watched.map(|path| root.join(path)).collect(),
            partial: matches!(check.role, Role::Batch { .. }),
            original: checkout.map(|_| original),
        };
        let is_observed =
            check.definition.kind == CheckKind::Test && !matches!(check.role, Role::Proof);
        let written = |file: &Path| fs::metadata(file).and_then(|it| it.modified()).ok();
        let stale = junit.as_deref().and_then(written);
        let finished =
            self.spawn(&invocation, root, is_observed.then_some((&settings, scratch)))?;
        self.record_exit(&finished, root, result);
        if is_observed {
            *observed = Observed::read(settings.records, root)?;
        }
        // The shell's status for an unknown command. A changed script may be what is wrong.
        let script_changed =
            check.language == Some(Language::Javascript) && self.changed.contains(&"package.json");
        if result.exit_code == Some(127) && !script_changed && observed.started == 0 {
            return Err(absent("a program that it needs"));
        }
        if matches!(check.role, Role::Proof) && finished.status.is_some() {
            self.read_verdicts(&report, result);
        }
        match junit.filter(|_| observed.started == 0) {
            Some(file) if written(&file) != stale => {
                let xml = text::read_bounded(&file, OBSERVATION_BYTES)?;
                observed.read_junit(&text::decode(&xml), &invocation.dir, self.project.snapshot)?;
            }
            Some(_) if !result.went_wrong() => {
                return Err(io::Error::other("it wrote no JUnit XML"));
            }
            _ => {}
        }
        self.record_tests(observed, targets, root, result);
        Ok(())
    }

    fn redacted(&self, text: &str, root: &Path) -> String {
        let secrets = self.environment.secrets.iter();
        redact::output(
            &secrets.fold(text.to_owned(), |text, it| text.replace(it, "[REDACTED]")),
            root,
        )
    }

    fn record_exit(&self, finished: &Finished, root: &Path, result: &mut CheckResult) {
        result.output = self.redacted(&finished.output, root);
        result.output_truncated = finished.truncated;
        result.exit_code = finished.status.and_then(|status| status.code());
        (result.status, result.explanation) = match (finished.status, result.exit_code) {
            (None, _) => {
                (CheckStatus::TimedOut, format!("It was stopped after {:?}.", self.timeout))
            }
            (_, Some(0)) => (CheckStatus::Passed, "It exited with 0.".into()),
            (_, Some(code)) => (CheckStatus::Failed, format!("It exited with {code}.")),
            (Some(status), None) => (CheckStatus::Error, format!("It was ended by {status}.")),
        };
    }

    fn record_tests(
        &self,
        observed: &Observed,
        targets: &[Qualification],
        root: &Path,
        result: &mut CheckResult,
    ) {
        result.target_observations =
            targets.iter().map(|it| observed.of(&it.path, &it.runner_path)).collect();
        result.tests = (observed.started > 0).then(|| observed.total());
        result.failures = observed.failures.clone();
        for text in result.failures.iter_mut().flat_map(|it| [&mut it.test, &mut it.message]) {
            *text = self.redacted(text, root);
        }
        let mut files: Vec<_> = result.failures.iter().map(|it| it.file.clone()).collect();
        files.dedup();
        if result.status == CheckStatus::Passed && !files.is_empty() {
            result.status = CheckStatus::Failed;
            result.explanation = "It exited with 0, though a test failed.".into();
        }
        let found_none = observed.is_complete() && observed.total() == Default::default();
        if result.exit_code == Some(NO_TESTS) && found_none && files.is_empty() {
            (result.status, result.explanation) = (CheckStatus::Passed, "It found no test.".into());
        }
        result.failing_files =
            Some(files).filter(|it| !it.is_empty() && !it.contains(&String::new()));
    }

    fn read_verdicts(&self, report: &Path, result: &mut CheckResult) {
        #[derive(Deserialize)]
        struct ProofReport {
            results: Vec<Verdict>,
        }
        let report = text::read_bounded(report, OBSERVATION_BYTES)
            .and_then(|bytes| Ok(serde_json::from_slice::<ProofReport>(&bytes)?));
        let problem = match (result.exit_code, &report) {
            (Some(2), _) => Some("proof could not start the server or read the profile".into()),
            (Some(3), _) => Some("proof could not run every check".into()),
            (_, Err(error)) => Some(format!("proof left no usable report: {error}")),
            _ => None,
        };
        if let Some(problem) = problem {
            result.status = CheckStatus::Error;
            result.explanation += &format!(" {problem}.");
        }
        result.verdicts = report.map(|report| report.results).unwrap_or_default();
        for detail in result.verdicts.iter_mut().flat_map(|verdict| &mut verdict.details) {
            *detail = self.redacted(detail, self.project.snapshot.root());
        }
    }

    /// The result of a batch whose tests a whole suite has run, unless it was asked for by name.
    fn covered_by(&self, earlier: &[Ran], check: &Check, selected: &[String]) -> Option<Ran> {
        let Role::Batch { nested, .. } = check.role else { return None };
        if selected.iter().any(|name| name.contains("targeted") && check.answers_to(name)) {
            return None;
        }
        let targets = &check.definition.target_qualifications;
        let observations = |suite: &Ran| -> Vec<_> {
            targets.iter().map(|it| suite.observed.of(&it.path, &it.runner_path)).collect()
        };
        // What its own suite left out is no test of the project's.
        let is_own = |suite: &Ran| !nested && check.answers_to(&suite.result.definition.id);
        let suite = earlier.iter().find(|suite| {
            is_own(suite) && suite.result.tests.is_some()
                || self.has_own_tests && suite.result.ran_a_test()
                || observations(suite).iter().all(|it| it.outcome != Outcome::NotObserved)
        })?;
        let mut ran =
            not_run(check, &format!("{} has run these tests.", suite.result.definition.id));
        ran.result.target_observations = observations(suite);
        Some(ran)
    }
}
