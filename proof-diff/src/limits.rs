//! Every bound on the work of one run, and the record of those that were reached.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Mutex;
use std::time::Duration;

use serde::Serialize;

use crate::text::some_of;

pub const SOURCE_FILES: usize = 200_000;
pub const SOURCE_BYTES: u64 = 1 << 20;
pub const NESTING: usize = 2_000;
pub const LISTED_DEPENDENTS: usize = 250;
const LISTED_CHAINS: usize = 1_000;
/// The files of a larger change share this many, though each lists enough for the terminal.
const CHAINS_IN_ALL: usize = 20_000;
const FEWEST_CHAINS: usize = 4;
pub const LISTED_CALLS: usize = 100;
pub const LISTED_LINES: usize = 50;
pub const LISTED_FAILURES: usize = 100;
/// Each takes a run of the tests.
pub const PROBED_FILES: usize = 20;
/// More targets make more batches, so that a command line stays short enough for every system.
pub const BATCH_TARGETS: usize = 100;
pub const OUTPUT_BYTES: usize = 256 << 10;
pub const OBSERVATION_BYTES: u64 = 64 << 20;
pub const TEST_MAP_BYTES: u64 = 16 << 20;
pub const LCOV_BYTES: u64 = 256 << 20;
pub const GIT_TIMEOUT: Duration = Duration::from_secs(300);

pub fn tests_listed_per_file(files_with_tests: usize) -> usize {
    (CHAINS_IN_ALL / files_with_tests.max(1)).clamp(FEWEST_CHAINS, LISTED_CHAINS)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    SourceFiles,
    SourceSize,
    Unreadable,
    Nesting,
    Dependents,
    Chains,
    Calls,
    Lines,
    Failures,
    Probes,
    Output,
    Timeout,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SourceFiles => write!(f, "Not parsed, beyond the first {SOURCE_FILES} sources"),
            Self::SourceSize => write!(f, "Not parsed, larger than {} MiB", SOURCE_BYTES >> 20),
            Self::Unreadable => write!(f, "Not parsed, unreadable or holding NUL bytes"),
            Self::Nesting => write!(f, "Not parsed, nested more than {NESTING} deep"),
            Self::Dependents => write!(f, "Only the nearest {LISTED_DEPENDENTS} dependents listed"),
            Self::Chains => write!(
                f,
                "Only the first {LISTED_CHAINS} import chains listed, or a share of {CHAINS_IN_ALL}"
            ),
            Self::Calls => write!(f, "Only the first {LISTED_CALLS} changed calls listed"),
            Self::Lines => write!(f, "Only the first {LISTED_LINES} lines without hits listed"),
            Self::Failures => write!(f, "Only the first {LISTED_FAILURES} failures listed"),
            Self::Probes => write!(f, "Not probed, beyond the first {PROBED_FILES} files"),
            Self::Output => write!(f, "Output cut to {} KiB", OUTPUT_BYTES >> 10),
            Self::Timeout => write!(f, "Stopped at the timeout"),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct LimitReached {
    pub limit: Limit,
    /// The paths or check ids that met it.
    pub subjects: Vec<String>,
}

impl fmt::Display for LimitReached {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}.", self.limit, some_of(&self.subjects, 3))
    }
}

/// What the stages have to tell the reader, gathered from any thread in a stable order.
#[derive(Default)]
pub(crate) struct Notes {
    limits: Mutex<BTreeMap<Limit, BTreeSet<String>>>,
    notes: Mutex<BTreeSet<String>>,
}

impl Notes {
    pub fn reached(&self, limit: Limit, subject: &str) {
        let mut limits = self.limits.lock().expect("no holder panics");
        limits.entry(limit).or_default().insert(subject.to_owned());
    }

    /// Cuts `items` to `most`, and records it if that loses any.
    pub fn cap<T>(&self, items: &mut Vec<T>, most: usize, limit: Limit, subject: &str) {
        if items.len() > most {
            items.truncate(most);
            items.shrink_to_fit();
            self.reached(limit, subject);
        }
    }

    pub fn add(&self, note: String) {
        self.notes.lock().expect("no holder panics").insert(note);
    }

    /// The limits, and all notes with those on limits first.
    pub fn finish(&self) -> (Vec<LimitReached>, Vec<String>) {
        let limits: Vec<_> = (self.limits.lock().expect("no holder panics").clone().into_iter())
            .map(|(limit, subjects)| LimitReached { limit, subjects: Vec::from_iter(subjects) })
            .collect();
        let notes = self.notes.lock().expect("no holder panics").clone();
        let notes = limits.iter().map(ToString::to_string).chain(notes).collect();
        (limits, notes)
    }
}
