//! Where the evidence for a file stops, and what would take it further.

use super::{Findings, Run, Subject};
use crate::report::{
    ActionKind as Action, Boundary, Language, NextAction, Outcome, Stage, Status,
    StopReason as Reason, Strongest,
};

pub fn of(subject: &Subject, findings: &Findings, run: &Run, status: Status) -> Boundary {
    let reason = reason(subject, findings, run, status);
    let (stage, mut detail, mut action) = explain(reason);
    if subject.prose {
        (detail, action) = ("It is documentation, which no test is expected to check.", None);
    } else if reason == Reason::ChangedCodeExecutionUnobserved && status != Status::Verified {
        detail = "A related test passed, but it reaches only this file's types or build output.";
    }
    Boundary {
        strongest_evidence: match status {
            Status::VerificationFailed => Strongest::VerificationFailure,
            Status::Verified => Strongest::RelatedTestFilePassed,
            Status::PartiallyVerified => Strongest::PassingCheck,
            _ if subject.related.is_empty() => Strongest::ChangeObserved,
            _ => Strongest::StaticRelationship,
        },
        stage,
        reason,
        detail,
        proofdiff_fail_closed: matches!(
            reason,
            Reason::UnsupportedSemantics
                | Reason::RunnerUnqualified
                | Reason::OpaquePassingCheck
                | Reason::ObserverInconclusive
                | Reason::FailureUnattributed
                | Reason::ChangedCodeExecutionUnobserved
        ),
        next_action: action.map(|(kind, detail)| NextAction {
            kind,
            detail,
            requires_repository_code_execution: kind == Action::ReviewRunChecks,
        }),
    }
}

fn reason(subject: &Subject, findings: &Findings, run: &Run, status: Status) -> Reason {
    let saw = |outcome| findings.outcomes.contains(&outcome);
    let file = &subject.file;
    let unparsed =
        file.language == Language::Unknown || file.binary || subject.outline.unparsed.is_some();
    let unrelated = subject.related.is_empty();
    [
        (saw(Outcome::Failed), Reason::TargetFailed),
        (findings.unattributed, Reason::FailureUnattributed),
        (findings.check_failed, Reason::CheckFailed),
        (
            status == Status::Verified || findings.passed_at_a_remove,
            Reason::ChangedCodeExecutionUnobserved,
        ),
        (saw(Outcome::NotObserved), Reason::ObserverInconclusive),
        (saw(Outcome::ZeroTests), Reason::ZeroTests),
        (saw(Outcome::Skipped), Reason::AllSkipped),
        (unrelated && unparsed, Reason::UnsupportedSemantics),
        (unrelated, Reason::NoRelatedTest),
        (!findings.qualified && findings.check_passed, Reason::OpaquePassingCheck),
        (!findings.qualified, Reason::RunnerUnqualified),
        (!run.attempted, Reason::ChecksNotRun),
        (findings.uninvoked, Reason::TargetNotInvoked),
    ]
    .into_iter()
    .find_map(|(holds, reason)| holds.then_some(reason))
    .unwrap_or(Reason::NoApplicableCheck)
}

type Advice = Option<(Action, &'static str)>;

fn explain(reason: Reason) -> (Stage, &'static str, Advice) {
    let declare = "Add a test, or declare one that exists with --test-map.";
    let qualify = "Run the test through node:test, Jest, Vitest, pytest or unittest, where that runner looks for tests.";
    let read_output =
        Some((Action::InspectFailure, "Read the check's output, in the HTML or JSON report."));
    let look_at_filters = Some((
        Action::InspectTargetSelection,
        "Look at the test's skip conditions and the runner's filters.",
    ));
    match reason {
        Reason::UnsupportedSemantics => (
            Stage::StaticRelationship,
            "The file was not parsed, and no test imports it.",
            Some((Action::InspectStaticLimitations, declare)),
        ),
        Reason::NoRelatedTest => (
            Stage::StaticRelationship,
            "No chain of imports leads from a test to this file.",
            Some((Action::InspectStaticLimitations, declare)),
        ),
        Reason::RunnerUnqualified => (
            Stage::RunnerQualification,
            "Test-like files are related, but no recognised runner takes them.",
            Some((Action::QualifyRelatedTest, qualify)),
        ),
        Reason::OpaquePassingCheck => (
            Stage::RunnerQualification,
            "A command passed, but which tests it ran is unknown.",
            Some((Action::QualifyRelatedTest, qualify)),
        ),
        Reason::ChecksNotRun => (
            Stage::TargetInvocation,
            "A runner takes the related tests, but no check was run.",
            Some((Action::ReviewRunChecks, "If you trust this code, run again with --run-checks.")),
        ),
        Reason::TargetNotInvoked => (
            Stage::TargetInvocation,
            "The related tests were not selected, or their runner is not installed.",
            Some((Action::InspectTargetSelection, "Install the runner, or widen --check.")),
        ),
        Reason::NoApplicableCheck => (
            Stage::TargetInvocation,
            "Checks ran, but none of them concerns this file.",
            Some((Action::AddSupportedCheck, "Add or select a check for this file.")),
        ),
        Reason::CheckFailed => (
            Stage::TargetInvocation,
            "A check that concerns this file failed or did not finish.",
            read_output,
        ),
        Reason::TargetFailed => (Stage::RuntimeObservation, "A related test failed.", read_output),
        Reason::ZeroTests => {
            (Stage::RuntimeObservation, "A related file was run and had no tests.", look_at_filters)
        }
        Reason::AllSkipped => {
            (Stage::RuntimeObservation, "Every related test was skipped.", look_at_filters)
        }
        Reason::ObserverInconclusive => (
            Stage::RuntimeObservation,
            "The runner was given a related file and reported no result for it.",
            Some((
                Action::InspectObserver,
                "Check that the runner's configuration includes the file.",
            )),
        ),
        Reason::FailureUnattributed => (
            Stage::FailureAttribution,
            "A run of related tests failed, and no file accounts for it.",
            read_output,
        ),
        Reason::ChangedCodeExecutionUnobserved => (
            Stage::ChangedCodeExecution,
            "A related test file passed. Whether it ran the changed code was not observed.",
            None,
        ),
    }
}
