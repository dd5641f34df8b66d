//! Making each runner report per file, and reading that report.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Invocation, Launch};
use crate::limits::OBSERVATION_BYTES;
use crate::report::{Observation, Outcome, Qualification, Runner};
use crate::{paths, text};

const NODE_REPORTER: &str = include_str!("observers/javascript/node_reporter.mjs");
const VITEST_REPORTER: &str = include_str!("observers/javascript/vitest_reporter.mjs");
const PYTEST_PLUGIN: &str = include_str!("observers/python/proofdiff_pytest.py");
const UNITTEST_RUNNER: &str = include_str!("observers/python/proofdiff_unittest.py");

/// What Jest and Vitest say when they fail a file for having no tests.
const EMPTY_FILE: &[&str] = &["must contain at least one test", "No test suite found in file"];

pub fn report_file(scratch: &Path) -> PathBuf {
    scratch.join("report.json")
}

/// The runner's command line, on `targets` or else on the whole suite. It reports into `scratch`.
pub fn instrument(
    launch: &Launch,
    targets: Option<Vec<String>>,
    scratch: &Path,
) -> io::Result<Invocation> {
    let mut invocation = launch.invocation.clone();
    let report = report_file(scratch).to_string_lossy().into_owned();
    let is_batch = targets.is_some();
    let mut files = targets.unwrap_or_else(|| launch.suite.clone());
    let mut env = |name: &str, value: &str| invocation.env.push((name.into(), value.into()));
    let install = |name: &str, source: &str| {
        fs::write(scratch.join(name), source)
            .map(|()| scratch.join(name).to_string_lossy().into_owned())
    };
    // A coverage threshold would fail any part of a suite, and stopping early would hide the rest.
    let mut add = |flags: &[&str]| invocation.args.extend(flags.iter().map(|&it| it.to_owned()));
    let output_file = format!("--outputFile={report}");
    match launch.runner {
        Runner::NodeTest => {
            let reporter = file_url(&install("node_reporter.mjs", NODE_REPORTER)?);
            add(&["--test-reporter=spec", "--test-reporter-destination=stdout"]);
            add(&["--test-reporter", &reporter, "--test-reporter-destination", &report]);
        }
        Runner::Jest => {
            add(if is_batch { &["--passWithNoTests", "--runTestsByPath"] } else { &[] });
            add(&["--json", &output_file, "--coverage=false", "--bail=0"]);
        }
        Runner::Vitest => {
            add(if is_batch { &["--passWithNoTests"] } else { &[] });
            add(&["--reporter", &install("vitest_reporter.mjs", VITEST_REPORTER)?]);
            add(&["--reporter=default", "--reporter=json", &output_file]);
            add(&["--coverage.enabled=false", "--bail=0"]);
        }
        Runner::Pytest => {
            install("proofdiff_pytest.py", PYTEST_PLUGIN)?;
            env("PYTHONPATH", &scratch.to_string_lossy());
            env("PROOFDIFF_REPORT", &report);
            env("PROOFDIFF_BATCH", if is_batch { "1" } else { "" });
            add(&["-p", "proofdiff_pytest", "--continue-on-collection-errors", "--maxfail=0"]);
        }
        Runner::Unittest => {
            let list = install("files.json", &serde_json::to_string(&std::mem::take(&mut files))?)?;
            invocation.args =
                vec![install("proofdiff_unittest.py", UNITTEST_RUNNER)?, list, report];
        }
    }
    invocation.args.extend(files);
    Ok(invocation)
}

fn file_url(path: &str) -> String {
    let escaped = path.replace('%', "%25").replace('#', "%23").replace('?', "%3F");
    format!("file:///{}", escaped.trim_start_matches('/'))
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Counts {
    passed: u32,
    failed: u32,
    skipped: u32,
}

/// What a runner said of each file that it ran.
#[derive(Default)]
pub struct Observed {
    /// By the repository's path, or the absolute one for a file outside of it.
    files: BTreeMap<String, Counts>,
    /// Something failed that belongs to no file.
    unattributed: bool,
    /// The runner's own exit status counts having no tests as a failure.
    objects_to_emptiness: bool,
}

/// The format of the observers in `observers/`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OwnReport {
    files: BTreeMap<PathBuf, Counts>,
    unattributed: u32,
}

/// Jest's format, which Vitest shares.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestReport {
    test_results: Vec<JestFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestFile {
    name: PathBuf,
    status: String,
    #[serde(default)]
    message: String,
    assertion_results: Vec<JestTest>,
}

#[derive(Deserialize)]
struct JestTest {
    status: String,
    #[serde(default)]
    failing: bool,
    #[serde(default)]
    meta: serde_json::Value,
}

impl JestTest {
    /// A test that is meant to fail shows no more by passing than a skip does.
    fn outcome(&self) -> &str {
        let is_meant_to_fail = self.failing || self.meta["proofdiffFailing"] == true;
        if is_meant_to_fail && self.status == "passed" { "skipped" } else { &self.status }
    }
}

impl Observed {
    pub fn read(
        runner: Runner,
        scratch: &Path,
        root: &Path,
        output: &str,
        code: Option<i32>,
    ) -> io::Result<Self> {
        let report = text::read_bounded(&report_file(scratch), OBSERVATION_BYTES)?;
        let mut observed = Self::default();
        if matches!(runner, Runner::Jest | Runner::Vitest) {
            for file in serde_json::from_slice::<JestReport>(&report)?.test_results {
                let with = |status: &str| {
                    file.assertion_results.iter().filter(|it| it.outcome() == status).count() as u32
                };
                let (passed, mut failed) = (with("passed"), with("failed"));
                let skipped = file.assertion_results.len() as u32 - passed - failed;
                if file.assertion_results.is_empty()
                    && EMPTY_FILE.iter().any(|it| file.message.contains(it))
                {
                    observed.objects_to_emptiness = true;
                } else if file.status == "failed" {
                    failed = failed.max(1);
                }
                observed.add(root, &file.name, Counts { passed, failed, skipped });
            }
            // Its JSON leaves out errors thrown outside of any test.
            observed.unattributed = output.contains("Vitest caught ");
        } else {
            let report: OwnReport = serde_json::from_slice(&report)?;
            report.files.iter().for_each(|(path, &counts)| observed.add(root, path, counts));
            observed.unattributed = report.unattributed > 0;
            observed.objects_to_emptiness = runner != Runner::NodeTest && code == Some(5);
        }
        Ok(observed)
    }

    /// A file that ran in several projects is summed.
    fn add(&mut self, root: &Path, path: &Path, counts: Counts) {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let path =
            paths::within(root, &path).unwrap_or_else(|| path.to_string_lossy().into_owned());
        let sum = self.files.entry(path).or_default();
        sum.passed = sum.passed.saturating_add(counts.passed);
        sum.failed = sum.failed.saturating_add(counts.failed);
        sum.skipped = sum.skipped.saturating_add(counts.skipped);
    }

    /// The files that failed, if they account for a failed run.
    pub fn failing_files(&self) -> Option<Vec<String>> {
        let failing = self.files.iter().filter(|(_, counts)| counts.failed > 0);
        let failing: Vec<_> = failing.map(|(path, _)| path.clone()).collect();
        (!self.unattributed && (!failing.is_empty() || self.objects_to_emptiness))
            .then_some(failing)
    }

    /// `trusted` is false after a failure that could be any file's, and then no pass is believed.
    pub fn of(&self, target: &Qualification, trusted: bool) -> Observation {
        let Some(&Counts { passed, failed, skipped }) = self.files.get(&target.runner_path) else {
            return Observation::missing(target, "The runner did not report on this file.");
        };
        let outcome = match (failed, passed, skipped) {
            (1.., _, _) => Outcome::Failed,
            _ if !trusted => {
                return Observation::missing(
                    target,
                    "The run failed for a reason that no file accounts for.",
                );
            }
            (_, 1.., _) => Outcome::Passed,
            (_, _, 1..) => Outcome::Skipped,
            _ => Outcome::ZeroTests,
        };
        let detail = format!("{passed} passed, {failed} failed, {skipped} skipped.");
        Observation {
            outcome,
            tests_observed: passed.saturating_add(failed),
            ..Observation::missing(target, &detail)
        }
    }
}

impl Observation {
    pub(super) fn missing(target: &Qualification, detail: &str) -> Self {
        Self {
            path: target.path.clone(),
            runner_path: target.runner_path.clone(),
            outcome: Outcome::NotObserved,
            tests_observed: 0,
            detail: detail.to_owned(),
        }
    }
}
