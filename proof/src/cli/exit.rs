use std::process::ExitCode;

use super::output;
use crate::check::Verdict;
use crate::report::Report;

pub(super) const HELP: &str = "Exit codes: 0 fine; 1 an unexpected failure, a lost pass, or an expected failure that no longer fails; \
    2 could not start; 3 some check could not run; 130 interrupted.";

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// No unexpected result.
    Fine = 0,
    /// An unexpected failure, a stale expected one, or a result that is worse than the baseline.
    Failed = 1,
    /// Bad usage, a bad profile, no server, or a report that can't be written.
    CouldNotStart = 2,
    /// Some check ended in `error`.
    Incomplete = 3,
    /// Stopped by Ctrl-C or another signal.
    Interrupted = 130,
}

impl Exit {
    pub fn of(report: &Report) -> Self {
        if report.summary.contains_key(&Verdict::Error) {
            Self::Incomplete
        } else if report.results.iter().any(|result| result.is_unexpected()) {
            Self::Failed
        } else {
            Self::Fine
        }
    }
}

/// Anything that keeps a command from doing its job, in words for the user.
pub(super) type Fatal = Box<dyn std::error::Error>;

pub(super) fn conclude(outcome: Result<Exit, Fatal>) -> ExitCode {
    let exit = outcome.unwrap_or_else(|fatal| {
        output::complain("error", &fatal.to_string());
        Exit::CouldNotStart
    });
    ExitCode::from(exit as u8)
}
