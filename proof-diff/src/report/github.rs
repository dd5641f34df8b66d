//! The GitHub job summary. Anyone who can see the run can read it, so it has paths and fixed
//! phrases only: no source, symbol, command or output.

use super::{Assessment, Report};
use crate::text::{count, printable};

const FILES: usize = 12;
const TESTS: usize = 3;
const VERDICTS: usize = 10;
/// In characters. It keeps the summary far below GitHub's limit of 1 MiB.
const SPAN: usize = 600;

/// A code span, in which Markdown, HTML, mentions and links all stay text.
fn code(text: &str) -> String {
    let mut text = printable(text);
    if let Some((end, _)) = text.char_indices().nth(SPAN) {
        text.replace_range(end.., "…");
    }
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    format!("{fence} {text} {fence}")
}

pub fn github(report: &Report) -> String {
    let mut blocks = vec![
        format!("## proofdiff: {}", report.headline()),
        format!("{}. {}", report.tally(), report.trust.statement),
    ];
    blocks.extend(report.line_tally().map(|tally| format!("{tally}.")));
    blocks.extend(report.assessments.iter().take(FILES).map(file));
    if let more @ 1.. = report.assessments.len().saturating_sub(FILES) {
        blocks.push(format!("The full report has {} of no higher risk.", count(more, "more file")));
    }
    let failed = report.checks.iter().filter(|it| it.went_wrong());
    blocks.extend(failed.take(FILES).map(|it| {
        let age = if it.old { " as on the base" } else { "" };
        let files =
            it.failing_files.iter().flatten().take(TESTS).map(|file| format!("\n- {}", code(file)));
        format!(
            "**Check {}{age}:** {}{}",
            it.status,
            code(&it.definition.id),
            files.collect::<String>()
        )
    }));
    for check in report.checks.iter().filter(|check| !check.verdicts.is_empty()).take(FILES) {
        let verdicts = check.notable_verdicts().take(VERDICTS);
        let verdicts: String =
            verdicts.map(|it| format!("\n- {} {}", code(&it.id), code(&it.standing()))).collect();
        blocks.push(format!("**proof's verdicts:** {}{verdicts}", code(&check.verdict_tally())));
    }
    blocks.extend(
        report
            .limits_reached
            .iter()
            .map(|it| format!("**Limit reached:** {} ({}).", it.limit, it.subjects.len())),
    );
    if let notes @ [_, ..] = report.remarks() {
        blocks.push(format!("The full report has {}.", count(notes.len(), "note")));
    }
    let next = report.assessments.iter().find_map(|it| it.evidence_boundary.next_action.as_ref());
    let next = report.advice().or(next.map(|action| action.detail));
    blocks.extend(next.map(|advice| format!("**Next:** {advice}")));
    blocks.join("\n\n") + "\n"
}

fn file(it: &Assessment) -> String {
    let mut lines = vec![format!("- {}: **{}**", code(&it.file.path), it.label())];
    if !it.prose {
        lines[0] += &format!(", {} risk ({})", it.risk, it.risk_score);
        lines.push(it.evidence_boundary.detail.to_owned());
    }
    lines.extend(it.lines.iter().map(|lines| format!("Changed lines: {}.", lines.tally())));
    lines.extend(it.probe.iter().map(|probe| format!("Probe: {}.", probe.outcome)));
    if it.changed_symbol_named == Some(false) && it.lines.is_none() {
        lines.push("**No related test names a changed symbol.**".into());
    }
    let telling = it.telling_relationships(TESTS);
    lines.extend(telling.iter().map(|related| match it.result_of(&related.test) {
        Some(result) => format!("{} {result}", code(&related.route())),
        None => code(&related.route()),
    }));
    if let more @ 1.. = it.related_tests.len().saturating_sub(telling.len()) {
        lines.push(format!("and {}", count(more, "more related file")));
    }
    lines.extend(
        it.coverage.iter().map(|coverage| format!("Supplied coverage. {}", coverage.detail)),
    );
    lines.join("\n  - ")
}
