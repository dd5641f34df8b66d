//! What was seen of one run of a test command, by the observers or in its JUnit XML.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;

use crate::limits::OBSERVATION_BYTES;
use crate::report::{Counts, Failure, Observation, Outcome};
use crate::{paths, text};

/// One line of the files that the observers write.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Record {
    Start {},
    End {
        complete: bool,
    },
    Test {
        file: PathBuf,
        name: String,
        outcome: TestOutcome,
        #[serde(default)]
        message: Option<String>,
    },
    /// The runner took a file, and found no test in it.
    Empty {
        file: PathBuf,
    },
    /// A failure that belongs to no file.
    Error {
        message: String,
    },
    Lines {
        source: PathBuf,
        #[serde(default)]
        executable: Option<Vec<u32>>,
        /// From each further line of a statement to its first.
        #[serde(default)]
        continued: BTreeMap<String, u32>,
        ran: Vec<u32>,
        #[serde(default)]
        test: Option<PathBuf>,
        /// Left out where only the outcome of the whole file is known.
        #[serde(default)]
        failed: Option<bool>,
    },
    Loaded {
        files: Vec<PathBuf>,
    },
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum TestOutcome {
    Passed,
    Failed,
    Skipped,
}

/// Files are named by the repository's path, or by the absolute one if they are outside of it.
#[derive(Default)]
pub struct Observed {
    /// How many runners began, and how many of those got through all their tests.
    pub(super) started: usize,
    pub(super) completed: usize,
    /// It comes from JUnit XML, which doesn't say what was loaded.
    pub(super) is_from_junit: bool,
    pub files: BTreeMap<String, Counts>,
    pub failures: Vec<Failure>,
    pub sources: BTreeMap<String, Source>,
    pub(super) loaded: BTreeSet<PathBuf>,
}

/// The lines of one watched file.
#[derive(Clone, Default)]
pub struct Source {
    /// `None` if the observer doesn't know, as for a file that was never loaded.
    pub executable: Option<BTreeSet<u32>>,
    pub continued: BTreeMap<u32, u32>,
    pub runs: Vec<LinesRun>,
}

#[derive(Clone)]
pub struct LinesRun {
    pub lines: BTreeSet<u32>,
    pub test: Option<String>,
    pub passed: bool,
}

impl Observed {
    pub(super) fn read(records: &Path, root: &Path) -> io::Result<Self> {
        let name = |path: &Path| {
            paths::within(root, path).unwrap_or_else(|| path.to_string_lossy().into())
        };
        let (mut observed, mut runs) = (Self::default(), Vec::new());
        for file in fs::read_dir(records)? {
            let bytes = text::read_bounded(&file?.path(), OBSERVATION_BYTES)?;
            // A process that was killed may have left half a line.
            for line in
                bytes.split_inclusive(|byte| *byte == b'\n').filter(|it| it.ends_with(b"\n"))
            {
                match serde_json::from_slice(line)? {
                    Record::Start {} => observed.started += 1,
                    Record::End { complete } => observed.completed += usize::from(complete),
                    Record::Test { file, name: test, outcome, message } => {
                        observed.add_test(name(&file), test, outcome, message.unwrap_or_default());
                    }
                    Record::Empty { file } => drop(observed.files.entry(name(&file)).or_default()),
                    Record::Error { message } => {
                        observed.failures.push(Failure { message, ..Failure::default() });
                    }
                    Record::Lines { source, executable, continued, ran, test, failed } => {
                        let entry = observed.sources.entry(name(&source)).or_default();
                        if let Some(lines) = executable {
                            entry.executable.get_or_insert_default().extend(lines);
                        }
                        let numbered =
                            |(line, first): (String, u32)| Some((line.parse().ok()?, first));
                        entry.continued.extend(continued.into_iter().filter_map(numbered));
                        runs.push((name(&source), ran, test.as_deref().map(name), failed));
                    }
                    Record::Loaded { files } => observed.loaded.extend(files),
                }
            }
        }
        for (source, ran, test, failed) in runs.into_iter().filter(|it| !it.1.is_empty()) {
            let passed = observed.has_passed(test.as_deref(), failed);
            let source = observed.sources.get_mut(&source).expect("added above");
            source.runs.push(LinesRun { lines: ran.into_iter().collect(), test, passed });
        }
        observed.failures.sort_by(|a, b| (&a.file, &a.test).cmp(&(&b.file, &b.test)));
        Ok(observed)
    }

    /// Whether lines that ran for this test file ran in a test that passed.
    fn has_passed(&self, test: Option<&str>, failed: Option<bool>) -> bool {
        let counts = test.and_then(|test| self.files.get(test).copied()).unwrap_or(self.total());
        counts.passed > 0 && failed.map_or(counts.failed == 0, |failed| !failed)
    }

    pub(super) fn add_test(
        &mut self,
        file: String,
        test: String,
        outcome: TestOutcome,
        message: String,
    ) {
        let counts = self.files.entry(file.clone()).or_default();
        match outcome {
            TestOutcome::Passed => counts.passed += 1,
            TestOutcome::Skipped => counts.skipped += 1,
            TestOutcome::Failed => {
                counts.failed += 1;
                self.failures.push(Failure { file, test, message, old: false });
            }
        }
    }

    pub fn total(&self) -> Counts {
        self.files.values().fold(Counts::default(), |sum, it| Counts {
            passed: sum.passed + it.passed,
            failed: sum.failed + it.failed,
            skipped: sum.skipped + it.skipped,
        })
    }

    /// Every runner that began got through all its tests.
    pub(super) fn is_complete(&self) -> bool {
        self.started > 0 && self.completed >= self.started
    }

    /// `runner_path` is the file that the runner was given for the test at `path`.
    pub(super) fn of(&self, path: &str, runner_path: &str) -> Observation {
        let counts = self.files.get(runner_path).or(self.files.get(path));
        let Counts { passed, failed, skipped } = counts.copied().unwrap_or_default();
        Observation {
            path: path.to_owned(),
            runner_path: runner_path.to_owned(),
            outcome: match (counts, failed, passed, skipped) {
                (None, ..) => Outcome::NotObserved,
                (_, 1.., ..) => Outcome::Failed,
                (_, _, 1.., _) => Outcome::Passed,
                (.., 1..) => Outcome::Skipped,
                _ => Outcome::ZeroTests,
            },
            tests_observed: passed + failed,
            detail: match counts {
                Some(counts) => format!("{counts}."),
                None => "The runner did not report on this file.".into(),
            },
        }
    }
}
