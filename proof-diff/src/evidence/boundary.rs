//! Where the evidence for a file stops, and what would take it further.

use super::{Findings, Run, Subject};
use crate::paths;
use crate::report::{
    ActionKind as Action, Boundary, Language, NextAction, Outcome, Stage, Status,
    StopReason as Reason, Strongest,
};

const NAME_THE_COMMAND: &str =
    "Name the test command in proofdiff.toml, with the JUnit XML that it writes.";

pub fn of(subject: &Subject, findings: &Findings, run: &Run, status: Status) -> Boundary {
    let reason = reason(subject, findings, run, status);
    let (stage, mut detail, mut action) = explain(reason);
    if subject.prose && status != Status::VerificationFailed {
        (detail, action) = ("It is documentation, which no test is expected to check.", None);
    } else if reason == Reason::UnsupportedSemantics
        && paths::unsupported_language(&subject.file.path).is_some()
    {
        detail =
            "proofdiff can't read this language, so it doesn't know which tests reach the file.";
        action = (!findings.check_passed).then_some((Action::AddSupportedCheck, NAME_THE_COMMAND));
    }
    Boundary {
        strongest_evidence: match status {
            Status::VerificationFailed => Strongest::VerificationFailure,
            _ if findings.lines.as_ref().is_some_and(|it| it.ran() > 0) => {
                Strongest::ChangedLinesRan
            }
            _ if !findings.passed.is_empty() => Strongest::RelatedTestFilePassed,
            Status::Verified => Strongest::PassingCheck,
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
    let lines = findings.lines.as_ref().filter(|lines| lines.has_code);
    let ran_a_test = findings.check_passed || !findings.passed.is_empty();
    let unrelated = subject.related.is_empty();
    [
        (findings.test_failed, Reason::TargetFailed),
        (findings.unattributed, Reason::FailureUnattributed),
        (findings.check_failed, Reason::CheckFailed),
        (status == Status::Verified, Reason::ChangedLinesRan),
        (lines.is_some_and(|it| it.loaded && it.changed.is_empty()), Reason::NoExecutableLine),
        (lines.is_some_and(|it| it.loaded), Reason::ChangedLinesNotRun),
        (lines.is_some() && ran_a_test, Reason::NotLoaded),
        (!findings.passed.is_empty(), Reason::ChangedCodeExecutionUnobserved),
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
    let declare = "Add a test, or name one that exists under [[files]] in proofdiff.toml.";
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
            Some((Action::QualifyRelatedTest, NAME_THE_COMMAND)),
        ),
        Reason::OpaquePassingCheck => (
            Stage::RunnerQualification,
            "A command passed, but which tests it ran is unknown.",
            Some((Action::QualifyRelatedTest, NAME_THE_COMMAND)),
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
        Reason::CheckFailed => {
            (Stage::TargetInvocation, "A check failed or did not finish.", read_output)
        }
        Reason::TargetFailed => {
            (Stage::RuntimeObservation, "A test that reaches it failed.", read_output)
        }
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
            "A test failed, and nothing ties that to one changed file rather than another.",
            read_output,
        ),
        Reason::ChangedCodeExecutionUnobserved => (
            Stage::ChangedCodeExecution,
            "A related test file passed, but there is no evidence of which lines it ran.",
            None,
        ),
        Reason::NotLoaded => (
            Stage::ChangedCodeExecution,
            "No passing test loaded this file.",
            Some((
                Action::AddTest,
                "Add a test that runs it. If there is one, see that it doesn't load a built or installed copy.",
            )),
        ),
        Reason::ChangedLinesNotRun => (
            Stage::ChangedCodeExecution,
            "The file was loaded, but not all its changed lines ran in a passing test.",
            Some((Action::AddTest, "Add a test that reaches the lines that were not run.")),
        ),
        Reason::NoExecutableLine => (
            Stage::ChangedCodeExecution,
            "Passing tests loaded the file, but the change has no line that they could run.",
            None,
        ),
        Reason::ChangedLinesRan => (
            Stage::ChangedCodeExecution,
            "Passing tests loaded the file, and ran every changed line that is executable.",
            None,
        ),
    }
}
