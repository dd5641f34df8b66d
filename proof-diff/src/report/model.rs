//! The one typed report. It serializes to the JSON report, and every other form is made from it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use super::words::*;
use crate::limits::LimitReached;
use crate::paths;

pub const SCHEMA_VERSION: &str = "1.0";

/// Declares structs whose fields are all public and in camel case in JSON.
macro_rules! records {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Clone, Debug, Serialize)]
        $(#[$meta])*
        #[serde(rename_all = "camelCase")]
        pub struct $name { $($(#[$field_meta])* pub $field: $type,)* }
    )*};
}

records! {
    Report {
        schema_version: &'static str,
        proofdiff_version: &'static str,
        generated_at: String,
        repository: Repository,
        selection: SelectionSummary,
        verdict: Overall,
        summary: Summary,
        /// Riskiest first.
        assessments: Vec<Assessment>,
        checks: Vec<CheckResult>,
        discovered_checks: Vec<CheckDefinition>,
        limits_reached: Vec<LimitReached>,
        /// Begins with one note for each limit reached.
        notes: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        coverage: Option<CoverageArtifact>,
        /// The variables that the checks didn't get, since they look like secrets.
        withheld: Vec<String>,
        trust: Trust,
    }

    Repository {
        root: String,
        name: String,
        head: Option<String>,
        branch: Option<String>,
        dirty: bool,
    }

    SelectionSummary {
        mode: Mode,
        #[serde(skip_serializing_if = "Option::is_none")]
        value: Option<String>,
        description: String,
    }

    Summary {
        files_changed: usize,
        symbols_changed: usize,
        files_analyzed: usize,
        import_edges: usize,
        checks_discovered: usize,
        checks_run: usize,
        counts: BTreeMap<Status, usize>,
        overall_status: Status,
        highest_risk: Option<Risk>,
        lines: LineTotals,
    }

    /// Of the changed lines.
    #[derive(Copy, Default)]
    LineTotals {
        executable: usize,
        ran: usize,
        /// Changed sources for which there is no line evidence.
        files_unmeasured: usize,
    }

    Trust {
        repository_code_executed: bool,
        statement: &'static str,
    }

    Assessment {
        file: ChangedFile,
        /// Documentation that no code imports. No policy trips on it.
        prose: bool,
        changed_symbols: Vec<Symbol>,
        changed_calls: Vec<Call>,
        impacted_files: Vec<Arc<str>>,
        related_tests: Vec<Arc<str>>,
        /// How each related test reaches the file, most telling first.
        relationships: Vec<Relationship>,
        /// `None` if there is no related test, or no named symbol changed.
        changed_symbol_named: Option<bool>,
        executed_tests: Vec<Arc<str>>,
        test_executions: Vec<TestExecution>,
        status: Status,
        risk: Risk,
        risk_score: u32,
        /// What raised the score, weightiest first.
        reasons: Vec<String>,
        evidence: Vec<Evidence>,
        limitations: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        coverage: Option<FileCoverage>,
        /// `None` where there is no line evidence.
        #[serde(skip_serializing_if = "Option::is_none")]
        lines: Option<Lines>,
        #[serde(skip_serializing_if = "Option::is_none")]
        probe: Option<Probe>,
        evidence_boundary: Boundary,
    }

    /// Only what ran in passing tests counts.
    Lines {
        /// Any line of the file ran.
        loaded: bool,
        /// Any line of the file is executable.
        has_code: bool,
        /// The executable lines that were added or changed. A statement counts as its first line.
        changed: Vec<Line>,
    }

    Line {
        number: u32,
        ran: bool,
        /// The test files that ran it, as far as that is known.
        tests: Vec<String>,
    }

    /// What came of running the tests without one file's change.
    Probe {
        outcome: ProbeOutcome,
        detail: String,
        failures: Vec<Failure>,
    }

    ChangedFile {
        path: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        previous_path: Option<String>,
        change: ChangeKind,
        language: Language,
        additions: usize,
        deletions: usize,
        binary: bool,
        hunks: Vec<Hunk>,
        deleted_symbol_hints: Vec<String>,
    }

    /// Both ends are included.
    #[derive(Copy)]
    LineRange {
        start: u32,
        end: u32,
    }

    Symbol {
        name: String,
        kind: SymbolKind,
        range: LineRange,
        exported: bool,
        confidence: Confidence,
    }

    Call {
        name: String,
        line: u32,
        confidence: Confidence,
    }

    Relationship {
        test: Arc<str>,
        /// The steps from the test to the change. Empty if the test is the change.
        chain: Vec<Step>,
        /// The changed symbols whose names are in the test's code.
        named_symbols: Vec<String>,
    }

    Step {
        path: Arc<str>,
        link: Link,
    }

    TestExecution {
        path: Arc<str>,
        status: CheckStatus,
        check_id: Arc<str>,
    }

    Evidence {
        kind: EvidenceKind,
        label: String,
        detail: String,
        confidence: Confidence,
        #[serde(skip_serializing_if = "Option::is_none")]
        check_id: Option<String>,
    }

    /// Where the evidence for a file stops.
    Boundary {
        strongest_evidence: Strongest,
        stage: Stage,
        reason: StopReason,
        detail: &'static str,
        /// Something stronger may be true, and proofdiff declined to assume it.
        proofdiff_fail_closed: bool,
        next_action: Option<NextAction>,
    }

    NextAction {
        kind: ActionKind,
        detail: &'static str,
        requires_repository_code_execution: bool,
    }

    CheckDefinition {
        id: String,
        label: String,
        kind: CheckKind,
        command: String,
        args: Vec<String>,
        /// Where it runs, if not at the root.
        #[serde(skip_serializing_if = "String::is_empty")]
        directory: String,
        origin: String,
        executes_repository_code: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        target_runner: Option<Runner>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        target_runner_args: Vec<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        target_pattern: Option<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        target_patterns: Vec<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        target_files: Vec<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        target_qualifications: Vec<Qualification>,
    }

    /// Why a runner is expected to take a file for a test.
    Qualification {
        path: String,
        /// What the runner is given, from the repository's root.
        runner_path: String,
        basis: Basis,
        confidence: Confidence,
        detail: String,
        limitation: &'static str,
    }

    CheckResult {
        #[serde(flatten)]
        definition: CheckDefinition,
        status: CheckStatus,
        exit_code: Option<i32>,
        duration_ms: u64,
        output: String,
        output_truncated: bool,
        explanation: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        target_observations: Vec<Observation>,
        /// The files that account for the whole of a failure, where that is known.
        #[serde(skip_serializing_if = "Option::is_none")]
        failing_files: Option<Vec<String>>,
        /// `None` if no runner was observed.
        #[serde(skip_serializing_if = "Option::is_none")]
        tests: Option<Counts>,
        /// New ones first.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        failures: Vec<Failure>,
        /// It failed only as it does on the base, so it doesn't count against the change.
        old: bool,
        /// What `proof` found.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        verdicts: Vec<Verdict>,
    }

    #[derive(Copy, Default, PartialEq)]
    Counts {
        passed: u32,
        failed: u32,
        skipped: u32,
    }

    #[derive(Default)]
    Failure {
        /// Empty if it belongs to no file.
        file: String,
        /// Empty if the file itself failed, as in loading.
        test: String,
        message: String,
        /// The same test fails in the same way on the base.
        old: bool,
    }

    Observation {
        path: String,
        runner_path: String,
        outcome: Outcome,
        tests_observed: u32,
        detail: String,
    }

    /// The result of one of `proof`'s checks.
    #[derive(Deserialize)]
    Verdict {
        id: String,
        #[serde(default)]
        title: String,
        verdict: String,
        #[serde(default)]
        details: Vec<String>,
        /// The profile's reason for expecting a failure.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        expected: Option<String>,
        /// It was expected to fail, and didn't.
        #[serde(default)]
        stale: bool,
    }

    CoverageArtifact {
        format: &'static str,
        artifact: String,
        supplied_commit: String,
        resolved_commit: String,
        target_commit: Option<String>,
        commit_binding: Binding,
        accepted: bool,
        files_parsed: usize,
        line_records: usize,
        detail: String,
    }

    FileCoverage {
        state: CoverageState,
        changed_lines: usize,
        measured_changed_lines: usize,
        covered_changed_lines: usize,
        uncovered_changed_lines: usize,
        unmeasured_changed_lines: usize,
        uncovered_line_numbers: Vec<u32>,
        unmeasured_line_numbers: Vec<u32>,
        detail: String,
    }
}

/// The lines removed and the lines added. An empty side starts at the line before it.
#[derive(Clone, Debug)]
pub struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

impl Serialize for Hunk {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut hunk = serializer.serialize_struct("Hunk", 2)?;
        for (name, &Range { start, end }) in [("oldRange", &self.old), ("newRange", &self.new)] {
            hunk.serialize_field(
                name,
                &LineRange { start, end: end.saturating_sub(1).max(start) },
            )?;
        }
        hunk.end()
    }
}

impl ChangedFile {
    pub(crate) fn new(path: String, change: ChangeKind) -> Self {
        Self {
            language: paths::language(&path),
            path,
            previous_path: None,
            change,
            additions: 0,
            deletions: 0,
            binary: false,
            hunks: Vec::new(),
            deleted_symbol_hints: Vec::new(),
        }
    }

    pub fn added_lines(&self) -> impl Iterator<Item = u32> {
        self.hunks.iter().flat_map(|hunk| hunk.new.clone())
    }

    /// The path that the change took away, by deleting or renaming.
    pub fn removed_path(&self) -> Option<&str> {
        let deleted = (self.change == ChangeKind::Deleted).then_some(self.path.as_str());
        self.previous_path.as_deref().or(deleted)
    }
}
