//! What each check's result means for one changed file.

use super::Subject;
use crate::checks::{Check, Role};
use crate::graph::Graph;
use crate::paths;
use crate::project::Project;
use crate::report::{
    CheckKind, CheckResult, CheckStatus, Confidence, Evidence, EvidenceKind, Outcome, Status,
    TestExecution,
};
use crate::text::some_of;

/// Every check with its result.
pub struct Run<'a> {
    pub checks: &'a [Check],
    pub results: &'a [CheckResult],
    /// `--run-checks` was given, and there was a check to try.
    pub attempted: bool,
}

#[derive(Default)]
pub struct Findings {
    /// The related tests that would load the file, and passed.
    pub passed: Vec<String>,
    /// What happened to the related targets, but for passes that prove too little.
    pub outcomes: Vec<Outcome>,
    /// A runner takes at least one related test as it stands.
    pub qualified: bool,
    /// Such a test was not run.
    pub uninvoked: bool,
    /// A test passed that reaches only the file's types or build output.
    pub passed_at_a_remove: bool,
    pub check_passed: bool,
    pub check_failed: bool,
    /// A batch failed, and no file accounts for it.
    pub unattributed: bool,
    /// A check failed in files that no import connects to this one.
    pub failed_elsewhere: bool,
    pub executions: Vec<TestExecution>,
    pub evidence: Vec<Evidence>,
}

impl Findings {
    pub fn of(subject: &Subject, run: &Run, project: &Project, graph: &Graph) -> Self {
        let mut findings = Self::default();
        for (check, result) in run.checks.iter().zip(run.results).filter(|_| !subject.prose) {
            if matches!(check.role, Role::Batch { .. }) {
                findings.read_batch(subject, result, project);
            } else if result.status != CheckStatus::NotRun && applies(check, subject, project) {
                let is_ours =
                    |path: &String| is_to_blame(subject, check, path, run, project, graph);
                findings.read_whole(subject, result, is_ours);
            }
        }
        findings.passed.sort();
        findings
    }

    pub fn status(&self, subject: &Subject, run: &Run) -> Status {
        if self.check_failed || self.unattributed || self.outcomes.contains(&Outcome::Failed) {
            Status::VerificationFailed
        } else if !run.attempted || subject.prose {
            Status::Unknown
        } else if !self.passed.is_empty() {
            Status::Verified
        } else if self.check_passed || self.passed_at_a_remove {
            Status::PartiallyVerified
        } else {
            Status::Unverified
        }
    }

    fn cite(&mut self, kind: EvidenceKind, result: &CheckResult, label: String, detail: &str) {
        let check_id = Some(result.definition.id.clone());
        self.evidence.push(Evidence { check_id, ..Evidence::new(kind, label, detail.to_owned()) });
    }

    fn cite_failure(&mut self, result: &CheckResult) {
        let label = format!("{}: {}", result.definition.id, result.status);
        self.cite(EvidenceKind::FailingCheck, result, label, &result.explanation);
    }

    fn read_batch(&mut self, subject: &Subject, result: &CheckResult, project: &Project) {
        let mut applies = false;
        for target in &result.definition.target_qualifications {
            let Some(&loads) = project.id(&target.path).and_then(|id| subject.related.get(&id))
            else {
                continue;
            };
            let exact = target.confidence == Confidence::High;
            applies = true;
            self.qualified |= exact;
            self.uninvoked |= exact && result.status == CheckStatus::NotRun;
            let Some(seen) = result.observation_of(target) else { continue };
            let (kind, status) = match seen.outcome {
                Outcome::Passed if !(exact && loads) => {
                    self.passed_at_a_remove = true;
                    let label = format!("{} passed, but may not load this source", seen.path);
                    self.cite(EvidenceKind::PassingCheck, result, label, &seen.detail);
                    continue;
                }
                Outcome::Passed => (EvidenceKind::ExecutedTest, Some(CheckStatus::Passed)),
                Outcome::Failed => (EvidenceKind::FailingCheck, Some(CheckStatus::Failed)),
                _ => (EvidenceKind::Limitation, None),
            };
            self.outcomes.push(seen.outcome);
            self.passed.extend((seen.outcome == Outcome::Passed).then(|| seen.path.clone()));
            self.cite(kind, result, format!("{}: {}", seen.path, seen.outcome), &seen.detail);
            let (path, check_id) = (seen.path.clone(), result.definition.id.clone());
            self.executions.extend(status.map(|status| TestExecution { path, status, check_id }));
        }
        match result.status {
            CheckStatus::Error | CheckStatus::TimedOut if applies => self.check_failed = true,
            CheckStatus::Failed if applies && result.failing_files.is_none() => {
                self.unattributed = true
            }
            _ => return,
        }
        self.cite_failure(result);
    }

    fn read_whole(
        &mut self,
        subject: &Subject,
        result: &CheckResult,
        is_ours: impl Fn(&String) -> bool,
    ) {
        let (id, path) = (&result.definition.id, &subject.file.path);
        // Configuration and ambient types reach every file without being imported.
        let reaches_all = paths::configures(path).is_some()
            || result.definition.kind == CheckKind::Typecheck && paths::is_declaration(path);
        match (result.status, result.failing_files.as_deref()) {
            (CheckStatus::Passed, _) => {
                self.check_passed = true;
                let detail = "That says nothing about any one file.";
                self.cite(EvidenceKind::PassingCheck, result, format!("{id}: passed"), detail);
            }
            (CheckStatus::Failed, Some([])) => {}
            (CheckStatus::Failed, Some(files)) if !reaches_all && !files.iter().any(is_ours) => {
                self.failed_elsewhere = true;
                let detail = format!("No import connects this file to {}.", some_of(files, 5));
                self.cite(
                    EvidenceKind::Limitation,
                    result,
                    format!("{id}: failed elsewhere"),
                    &detail,
                );
            }
            _ => {
                self.check_failed = true;
                self.cite_failure(result);
            }
        }
    }
}

fn applies(check: &Check, subject: &Subject, project: &Project) -> bool {
    let file = &subject.file;
    let Some(language) = check.language else {
        return paths::below(&check.definition.directory, &file.path).is_some();
    };
    let speaks = |path: &str| paths::language(path).family() == language;
    speaks(&file.path)
        || paths::configures(&file.path) == Some(language)
        || subject.related.keys().chain(&subject.impacted).any(|&id| speaks(project.path(id)))
}

/// Whether a failure that a whole-repository check found in `path` counts against `subject`.
fn is_to_blame(
    subject: &Subject,
    check: &Check,
    path: &str,
    run: &Run,
    project: &Project,
    graph: &Graph,
) -> bool {
    let Some(id) = project.id(path) else { return true };
    // The root's runner also collects nested projects' tests, without their configuration.
    let has_own_runner = |(other, result): (&Check, &CheckResult)| {
        matches!(other.role, Role::Batch { nested: true, .. })
            && result
                .target_observations
                .iter()
                .any(|it| it.path == path && it.outcome != Outcome::NotObserved)
    };
    if check.definition.kind == CheckKind::Test
        && run.checks.iter().zip(run.results).any(has_own_runner)
    {
        return false;
    }
    // Of a file whose imports are unknown, nobody can say that it is unrelated.
    subject.is_or_impacts(id) || graph.facts(id).is_none_or(|facts| facts.abandoned)
}
