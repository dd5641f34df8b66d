//! What each check's result means for one changed file.

use std::sync::Arc;

use super::blame::{self, Blame};
use super::{Subject, lines};
use crate::checks::{Check, Ran};
use crate::git::FileId;
use crate::graph::Graph;
use crate::limits::tests_listed_per_file;
use crate::paths;
use crate::project::Project;
use crate::report::{
    CheckKind, CheckResult, CheckStatus, Confidence, CoverageState, Evidence, EvidenceKind,
    FileCoverage, Lines, Outcome, Status, TestExecution,
};

/// Every check with what came of it.
pub struct Run<'a> {
    checks: &'a [Check],
    ran: &'a [Ran],
    /// For each check, and then for each subject.
    blames: Vec<Vec<Blame>>,
    /// `--run-checks` was given.
    pub attempted: bool,
    /// For each file: how many related tests get a chain, or a line of evidence for passing.
    pub most_listed: usize,
}

#[derive(Default)]
pub struct Findings {
    /// The related tests that passed.
    pub passed: Vec<Arc<str>>,
    /// What happened to the related tests, but for old failures.
    pub outcomes: Vec<Outcome>,
    /// A runner takes at least one related test as it stands.
    pub qualified: bool,
    /// Such a test was not run.
    pub uninvoked: bool,
    /// A test command that may concern the file passed.
    pub check_passed: bool,
    /// A test that reaches the file has a new failure.
    pub test_failed: bool,
    /// A check failed without naming a test.
    pub check_failed: bool,
    /// A test failed that nothing ties to any one changed file.
    pub unattributed: bool,
    /// The ids of the checks whose failure counts against the file.
    pub failed_checks: Vec<String>,
    /// A check failed, and that is tied to other changed files.
    pub failed_elsewhere: bool,
    pub lines: Option<Lines>,
    /// No changed line is executable, though code may have been removed or declared.
    pub has_nothing_to_run: bool,
    pub executions: Vec<TestExecution>,
    pub evidence: Vec<Evidence>,
}

impl<'a> Run<'a> {
    pub fn new(
        checks: &'a [Check],
        ran: &'a [Ran],
        attempted: bool,
        subjects: &[Subject],
        project: &Project,
        graph: &Graph,
    ) -> Self {
        let blames = ran.iter().map(|ran| blame::of(ran, subjects, project, graph)).collect();
        let with_tests = subjects.iter().filter(|it| !it.related.is_empty()).count();
        Self { checks, ran, blames, attempted, most_listed: tests_listed_per_file(with_tests) }
    }

    /// Those whose passes count. A check that the change itself adds can only fail, if there
    /// are tests without it.
    pub fn vouching(&self) -> impl Iterator<Item = (&'a Check, &'a Ran)> {
        let is_test = |check: &Check| check.definition.kind == CheckKind::Test;
        let has_own = self.checks.iter().any(|check| is_test(check) && !check.is_proposed);
        let all = self.checks.iter().zip(self.ran);
        all.filter(move |(check, _)| is_test(check) && !(check.is_proposed && has_own))
    }
}

impl Findings {
    /// `place` is the subject's among all.
    pub fn of(
        subject: &Subject,
        place: usize,
        run: &Run,
        project: &Project,
        graph: &Graph,
    ) -> Self {
        let mut findings = Self::default();
        for (ran, blames) in run.ran.iter().zip(&run.blames) {
            findings.read_failure(&ran.result, blames[place]);
        }
        if subject.prose {
            return findings;
        }
        for (check, ran) in run.vouching() {
            findings.read_tests(subject, ran, run.most_listed, project);
            let result = &ran.result;
            if result.ran_a_test()
                && !result.counts_against()
                && applies(check, subject, project, graph)
            {
                findings.check_passed = true;
                let label = format!("{}: passed", result.definition.id);
                let detail = "That says nothing about any one file.";
                findings.cite(EvidenceKind::PassingCheck, result, label, detail);
            }
        }
        let runs: Vec<_> = run.vouching().map(|(_, ran)| ran).collect();
        findings.lines = lines::of(&subject.file, &runs, project);
        findings.has_nothing_to_run =
            findings.lines.as_ref().is_some_and(|it| it.changed.is_empty())
                && !lines::is_only_comments(&subject.file, project);
        findings.passed.sort();
        findings.passed.dedup();
        findings.passed.shrink_to_fit();
        findings.executions.shrink_to_fit();
        findings
    }

    /// `supplied` coverage can lower a status. It was not seen, so it raises none.
    pub fn status(&self, subject: &Subject, run: &Run, supplied: Option<&FileCoverage>) -> Status {
        let is_unhit = supplied.is_some_and(|it| it.state == CoverageState::Uncovered);
        match &self.lines {
            _ if self.test_failed || self.check_failed || self.unattributed => {
                Status::VerificationFailed
            }
            _ if !run.attempted || subject.prose => Status::Unknown,
            Some(lines) if lines.has_code => match lines.ran() {
                _ if lines.loaded && self.has_nothing_to_run => Status::PartiallyVerified,
                ran if lines.loaded && ran == lines.changed.len() => Status::Verified,
                0 => Status::Unverified,
                _ => Status::PartiallyVerified,
            },
            _ if !is_unhit && (self.check_passed || !self.passed.is_empty()) => {
                Status::PartiallyVerified
            }
            _ => Status::Unverified,
        }
    }

    fn cite(&mut self, kind: EvidenceKind, result: &CheckResult, label: String, detail: &str) {
        let check_id = Some(result.definition.id.clone());
        self.evidence.push(Evidence { check_id, ..Evidence::new(kind, label, detail.to_owned()) });
    }

    fn read_failure(&mut self, result: &CheckResult, blame: Blame) {
        match (blame, result.failures.iter().any(|it| !it.old)) {
            (Blame::None, _) => return self.failed_elsewhere |= result.counts_against(),
            (Blame::Own, true) => self.test_failed = true,
            (Blame::Shared, true) => self.unattributed = true,
            (_, false) => self.check_failed = true,
        }
        self.failed_checks.push(result.definition.id.clone());
        let label = format!("{}: {}", result.definition.id, result.status);
        self.cite(EvidenceKind::FailingCheck, result, label, &result.explanation);
    }

    fn read_tests(&mut self, subject: &Subject, ran: &Ran, most_listed: usize, project: &Project) {
        let related = |path: &str| project.id(path).filter(|&id| subject.is_related(id));
        let result = &ran.result;
        for target in
            result.definition.target_qualifications.iter().filter(|it| related(&it.path).is_some())
        {
            let (exact, seen) =
                (target.confidence == Confidence::High, result.observation_of(target));
            self.qualified |= exact;
            self.uninvoked |= exact && seen.is_none();
            self.outcomes.extend(seen.map(|seen| seen.outcome));
        }
        let check_id = Arc::<str>::from(result.definition.id.as_str());
        for (path, counts) in &ran.observed.files {
            let Some(path) = related(path).map(|id| project.path(id)) else { continue };
            let has_failed = result.failures.iter().any(|it| *it.file == **path && !it.old);
            let (kind, status) = match counts.passed {
                _ if has_failed => (EvidenceKind::FailingCheck, CheckStatus::Failed),
                1.. => (EvidenceKind::ExecutedTest, CheckStatus::Passed),
                0 => continue,
            };
            self.passed.extend((!has_failed).then(|| path.clone()));
            if has_failed || self.passed.len() <= most_listed {
                self.cite(kind, result, format!("{path}: {status}"), &format!("{counts}."));
            }
            let (path, check_id) = (path.clone(), check_id.clone());
            self.executions.push(TestExecution { path, status, check_id });
        }
    }
}

/// Whether a pass of this check says anything at all about the file.
fn applies(check: &Check, subject: &Subject, project: &Project, graph: &Graph) -> bool {
    let file = &subject.file;
    let Some(language) = check.language else {
        return paths::below(&check.definition.directory, &file.path).is_some();
    };
    let speaks = |path: &str| paths::language(path).family() == language;
    let any_speaks = |ids: &[FileId]| ids.iter().any(|&id| speaks(project.path(id)));
    let is_whole = check.definition.target_files.is_empty();
    is_whole
        && (speaks(&file.path)
            || paths::configures(&file.path) == Some(language)
            || any_speaks(&subject.related)
            || any_speaks(subject.dependents(graph).others()))
}
