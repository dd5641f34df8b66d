//! Holding results against the expected failures and the baseline.

use crate::check::{Check, CheckResult, Verdict, incident};
use crate::profile::{Baseline, Change, ExpectedFailures, State, nearest};

/// Marks a result as expected or stale. A rule that graded only part of a run is never stale, since
/// it may have missed the traffic that breaks it.
pub fn apply_expected(
    result: &mut CheckResult,
    expected: &ExpectedFailures,
    server_version: Option<&str>,
) {
    let Some(entry) = expected.get(&result.id).filter(|entry| entry.applies_to(server_version))
    else {
        return;
    };
    result.stale =
        !result.partial && !entry.flaky && matches!(result.verdict, Verdict::Pass | Verdict::Warn);
    if result.stale || result.verdict == Verdict::Fail {
        result.expected = Some(entry.reason.clone());
    }
}

/// A complaint about the first entry that names none of `checks`.
pub fn unknown_expected(expected: &ExpectedFailures, checks: &[&Check]) -> Option<String> {
    let ids: Vec<_> = checks.iter().chain(&incident::ALL).map(|check| check.id()).collect();
    let unknown = expected.keys().find(|id| !ids.contains(id))?;
    let hint = nearest(unknown, ids.iter().map(String::as_str));
    Some(format!("[expected-failures] lists {unknown:?}, which is not the ID of a check{hint}"))
}

/// Marks a result as new, or as changed and perhaps regressed.
pub fn apply_baseline(result: &mut CheckResult, check: &Check, baseline: &Baseline) {
    let Some(&was) = baseline.checks.get(&result.id) else {
        // A user's own check has to hold from the start.
        result.new = check.is_bundled();
        return;
    };
    let Some(change) = was.change_to(result.state()) else { return };
    result.was = Some(was);
    let is_excused = |id| baseline.checks.get(id).is_none_or(|state| *state == State::Flaky);
    result.regressed = match change {
        // Whether a check may fail at all is for the expected failures to say.
        _ if result.verdict == Verdict::Fail => change == Change::Worse && was >= State::Flaky,
        Change::Lost => result.blocked_by.is_empty() || !result.blocked_by.iter().all(is_excused),
        _ => false,
    };
}
