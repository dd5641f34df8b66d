//! The verdict on the whole change.

use super::Run;
use crate::checks::Ran;
use crate::paths;
use crate::report::{Assessment, ChangeKind, Language, LineTotals, Overall};

/// `wants_tests` is false when `--check` names only other kinds of check.
pub fn of(run: &Run, ran: &[Ran], assessments: &[Assessment], wants_tests: bool) -> Overall {
    let has_code = assessments.iter().any(|it| is_code(&it.file.path));
    let ran_a_test = run.vouching().any(|(_, ran)| ran.result.ran_a_test());
    if ran.iter().any(|it| it.result.counts_against()) {
        Overall::Failed
    } else if !run.attempted {
        Overall::NotRun
    } else if has_code && wants_tests && !ran_a_test {
        Overall::NoTestRan
    } else {
        Overall::Passed
    }
}

fn is_code(path: &str) -> bool {
    paths::language(path) != Language::Unknown || paths::unsupported_language(path).is_some()
}

/// Our own evidence counts first, then supplied coverage.
pub fn line_totals(assessments: &[Assessment]) -> LineTotals {
    let mut totals = LineTotals::default();
    for it in assessments.iter().filter(|it| it.file.change != ChangeKind::Deleted) {
        let supplied = it.coverage.as_ref().filter(|it| it.measured_changed_lines > 0);
        let (ran, executable) = match (&it.lines, supplied) {
            (Some(lines), _) => (lines.ran(), lines.changed.len()),
            (_, Some(it)) => (it.covered_changed_lines, it.measured_changed_lines),
            _ => {
                totals.files_unmeasured +=
                    usize::from(is_code(&it.file.path) && it.file.additions > 0);
                continue;
            }
        };
        totals.ran += ran;
        totals.executable += executable;
    }
    totals
}
