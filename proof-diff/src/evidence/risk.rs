//! A score that says which file to review first. It is a sum of stated factors, not a probability.

use std::cmp::Reverse;

use super::{Findings, Subject};
use crate::paths;
use crate::report::{ChangeKind, Language, Status};
use crate::text::{count, some_of};

const BASE: u32 = 10;
const FAILED: u32 = 70;
const SENSITIVE: &[&str] =
    &["access", "auth", "crypto", "security", "permission", "permissions", "payment", "payments"];

/// The score and its reasons, weightiest first.
pub fn score(subject: &Subject, findings: &Findings, status: Status) -> (u32, Vec<String>) {
    if subject.prose && status != Status::VerificationFailed {
        return (0, vec!["Only documentation changed.".into()]);
    }
    let Subject { file, outline, .. } = subject;
    let failed =
        format!("{} failed, and this file may be the cause.", some_of(&findings.failed_checks, 3));
    if paths::is_lock_file(&file.path) {
        // A tool wrote it, so its size means nothing. It comes after source code of the same status.
        let reason = "It is a lock file: review the dependencies that changed.".into();
        return match status {
            Status::VerificationFailed => (FAILED, vec![failed, reason]),
            _ => (BASE / 2, vec![reason]),
        };
    }
    let lines = file.additions + file.deletions;
    let dependents = subject.dependent_count;
    let names = Vec::from_iter(&outline.names);
    let stale = some_of(&subject.stale_importers, 3);
    let (points, standing) = match status {
        Status::VerificationFailed => (FAILED, failed.as_str()),
        Status::Unverified => (30, "No passing test was seen to run its changed lines."),
        Status::Unknown => (22, "No check was run."),
        Status::PartiallyVerified if findings.has_nothing_to_run => {
            (12, "Running can't show what it removes or declares.")
        }
        Status::PartiallyVerified => (12, "Not all its changed lines were seen to run."),
        Status::Verified => (0, ""),
    };
    // What was seen to run outweighs what imports and names suggest.
    let is_loaded = findings.lines.as_ref().is_some_and(|lines| lines.loaded);
    let when = |holds: bool, points: u32| if holds { points } else { 0 };
    let steps =
        |value: usize, low, high, points| when(value >= low, points) + when(value >= high, points);
    let unsupported = paths::unsupported_language(&file.path);
    let untraced = match unsupported {
        Some(language) => format!("proofdiff has no {language} parser, so its tests are unknown."),
        None => "No test imports it, even indirectly.".into(),
    };
    // Hardly any data file is imported, so that would put each of them above the source code.
    let is_data = file.language == Language::Unknown && unsupported.is_none();
    let mut factors = vec![
        (points, standing.to_owned()),
        (when(!stale.is_empty(), 25), format!("Its old path is still imported by {stale}.")),
        (
            when(subject.named == Some(false) && !is_loaded, 5),
            format!("No related test names a changed symbol ({}).", some_of(&names, 3)),
        ),
        (when(!subject.reached_by_test && !is_data && !is_loaded, 18), untraced),
        (
            when(findings.failed_elsewhere, 10),
            "A check failed, in files that don't import it.".into(),
        ),
        (when(file.change == ChangeKind::Deleted, 12), "It was deleted.".into()),
        (when(file.binary, 25), "It is binary.".into()),
        (when(is_data, 10), "No parser reads this kind of file.".into()),
        (
            when(outline.abandoned || outline.unparsed.is_some(), 12),
            "It could not be parsed.".into(),
        ),
        (when(outline.error.is_some(), 6), "It has a syntax error.".into()),
        (steps(lines, 100, 300, 9), format!("{} changed.", count(lines, "line"))),
        (steps(dependents, 5, 25, 8), format!("{dependents} files depend on it.")),
        (when(paths::manifest_of(&file.path).is_some(), 15), "It declares dependencies.".into()),
        (
            when(paths::has_part(paths::split_extension(&file.path).0, SENSITIVE), 15),
            "Its path suggests security or payments.".into(),
        ),
    ];
    factors.retain(|&(points, _)| points > 0);
    factors.sort_by_key(|&(points, _)| Reverse(points));
    let score = BASE + factors.iter().map(|(points, _)| points).sum::<u32>();
    (score.min(100), factors.into_iter().map(|(_, reason)| reason).collect())
}
