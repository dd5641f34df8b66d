//! From relationships and check results to each changed file's status, boundary and risk.

mod blame;
mod boundary;
mod findings;
mod lines;
mod risk;
mod subject;
pub mod verdict;

use findings::Findings;
pub use findings::Run;
pub use subject::Subject;

use crate::git::FileId;
use crate::graph::Graph;
use crate::inputs::Coverage;
use crate::limits::{LISTED_CALLS, LISTED_DEPENDENTS, Limit};
use crate::project::Project;
use crate::report::{
    Assessment, CheckStatus, Confidence, Evidence, EvidenceKind, Language, Risk, Status,
};
use crate::text::{count, some_of};

impl Evidence {
    fn new(kind: EvidenceKind, label: String, detail: String) -> Self {
        Self { kind, label, detail, confidence: Confidence::High, check_id: None }
    }
}

pub fn assess(
    (place, subject): (usize, Subject),
    run: &Run,
    project: &Project,
    graph: &Graph,
    coverage: Option<&Coverage>,
) -> Assessment {
    let (path, notes) = (&subject.file.path, project.notes);
    let coverage = coverage.filter(|_| !subject.prose).and_then(|it| it.of(&subject.file, notes));
    let findings = Findings::of(&subject, place, run, project, graph);
    let status = findings.status(&subject, run, coverage.as_ref());
    let (risk_score, reasons) = risk::score(&subject, &findings, status);
    let evidence_boundary = boundary::of(&subject, &findings, run, status);
    let limitations = limitations(&subject, &findings);
    let dependents = subject.dependents(graph);
    let failed = findings.executions.iter().filter(|it| it.status == CheckStatus::Failed);
    let failed: Vec<_> = failed.filter_map(|it| project.id(&it.path)).collect();
    let relationships =
        subject.relationships(&dependents, &failed, run.most_listed, project, graph);

    let Findings { mut evidence, executions, lines, .. } = findings;
    evidence.extend(coverage.iter().map(|it| Evidence {
        confidence: Confidence::Medium,
        ..Evidence::new(
            EvidenceKind::CoverageArtifact,
            format!("Supplied coverage: {}", it.state),
            it.detail.clone(),
        )
    }));
    let paths_of = |ids: &[FileId]| Vec::from_iter(ids.iter().map(|&id| project.path(id)));
    let (related, mut impacted) = (paths_of(&subject.related), paths_of(dependents.others()));
    for (kind, noun, paths) in [
        (EvidenceKind::RelatedTest, "related test-like file", &related),
        (EvidenceKind::StaticRelationship, "dependent file", &impacted),
    ] {
        if !paths.is_empty() {
            let item = Evidence::new(kind, count(paths.len(), noun), some_of(paths, 5));
            evidence.push(Evidence { confidence: Confidence::Medium, ..item });
        }
    }
    evidence.sort_by_key(|item| item.kind);
    notes.cap(&mut impacted, LISTED_DEPENDENTS, Limit::Dependents, path);
    impacted.sort();
    let mut changed_calls = subject.outline.calls;
    notes.cap(&mut changed_calls, LISTED_CALLS, Limit::Calls, path);

    Assessment {
        file: subject.file,
        // Documentation that fails a check, as a doctest can, is more than prose.
        prose: subject.prose && status != Status::VerificationFailed,
        changed_symbols: subject.outline.symbols,
        changed_calls,
        impacted_files: impacted.into_iter().cloned().collect(),
        related_tests: related.into_iter().cloned().collect(),
        relationships,
        changed_symbol_named: subject.named,
        executed_tests: findings.passed,
        test_executions: executions,
        status,
        risk: match risk_score {
            80.. => Risk::Critical,
            55.. => Risk::High,
            30.. => Risk::Medium,
            _ => Risk::Low,
        },
        risk_score,
        reasons,
        evidence,
        limitations,
        coverage,
        lines,
        probe: None,
        evidence_boundary,
    }
}

fn limitations(subject: &Subject, findings: &Findings) -> Vec<String> {
    let outline = &subject.outline;
    let mut all: Vec<_> = outline.unparsed.iter().map(|limit| format!("{limit}.")).collect();
    all.extend(outline.error.iter().map(|error| format!("Syntax error at {error}")));
    if subject.file.language == Language::Unknown && !subject.prose {
        all.push("No parser reads this kind of file, so its symbols are unknown.".into());
    }
    if subject.named == Some(false) && findings.lines.is_none() {
        all.push(
            "The related tests may reach the change through other code, or not at all.".into(),
        );
    }
    if subject.has_weak_test {
        all.push("A test that imports only types or build output can't verify the source.".into());
    }
    if !findings.passed.is_empty() && findings.lines.is_none() {
        all.push("Whether the passing tests ran the changed lines was not observed.".into());
    }
    all
}
