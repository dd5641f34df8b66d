//! The report for a terminal. It always has colour, which the writer strips where that is unwanted.

use anstyle::{AnsiColor, Style};

use super::{Assessment, CheckResult, CheckStatus, EvidenceKind, Report, Status};
use crate::text::{count, printable, some_of};

const TESTS: usize = 4;
const NOTES: usize = 10;
const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const GREEN: Style = AnsiColor::Green.on_default();

/// All text enters through `line`, which is what keeps a repository's escape codes out.
#[derive(Default)]
struct Page(String);

impl Page {
    fn line(&mut self, parts: &[(Style, &str)]) {
        self.0.extend(
            parts.iter().map(|(style, text)| format!("{style}{}{style:#}", printable(text))),
        );
        self.0.push('\n');
    }

    fn field(&mut self, name: &str, style: Style, value: &str) {
        if !value.is_empty() {
            self.line(&[(DIM, &format!("  {name:<9}")), (style, value)]);
        }
    }

    fn heading(&mut self, title: &str) {
        self.line(&[]);
        self.line(&[(BOLD, title)]);
    }
}

fn colour(status: Status) -> Style {
    match status {
        Status::VerificationFailed => RED.bold(),
        Status::Verified => GREEN.bold(),
        Status::Unknown => BOLD,
        Status::Unverified | Status::PartiallyVerified => YELLOW.bold(),
    }
}

pub fn terminal(report: &Report) -> String {
    let mut page = Page::default();
    let about = format!("  {}, {}", report.repository.name, report.selection.description);
    page.line(&[(colour(report.summary.overall_status), report.headline()), (DIM, &about)]);
    page.line(&[(PLAIN, &report.tally())]);
    report.assessments.iter().for_each(|it| file(&mut page, it));
    if !report.checks.is_empty() && !report.assessments.is_empty() {
        page.heading("Checks");
        report.checks.iter().for_each(|it| check(&mut page, it));
    }
    if !report.limits_reached.is_empty() {
        page.heading("Limits reached");
        report.limits_reached.iter().for_each(|it| page.line(&[(YELLOW, &format!("  {it}"))]));
    }
    if let remarks @ [_, ..] = report.remarks() {
        page.heading("Notes");
        remarks.iter().take(NOTES).for_each(|note| page.line(&[(PLAIN, &format!("  {note}"))]));
        if remarks.len() > NOTES {
            page.line(&[(
                DIM,
                &format!("  {} more in the HTML and JSON reports.", remarks.len() - NOTES),
            )]);
        }
    }
    page.line(&[]);
    page.line(&[(DIM, report.trust.statement)]);
    page.0
}

fn file(page: &mut Page, it: &Assessment) {
    page.line(&[]);
    page.line(&[(BOLD, &it.file.path), (DIM, &format!("  {}", it.file.extent()))]);
    if it.prose {
        return page.field("status", PLAIN, it.label());
    }
    let risk = format!(", {} risk ({})", it.risk, it.risk_score);
    page.line(&[(DIM, "  status   "), (colour(it.status), it.label()), (PLAIN, &risk)]);
    page.field("symbols", PLAIN, &some_of(&it.symbol_names(), 5));
    let mut calls: Vec<_> = it.changed_calls.iter().map(|call| &call.name).collect();
    calls.sort();
    calls.dedup();
    page.field("calls", PLAIN, &some_of(&calls, 5));
    for (at, reason) in it.reasons.iter().enumerate() {
        page.field(if at == 0 { "why" } else { "" }, PLAIN, reason);
    }
    let telling = it.telling_relationships(TESTS);
    for (at, related) in telling.iter().enumerate() {
        let result = it.result_of(&related.test);
        let facts: Vec<_> =
            result.map(|it| it.to_string()).into_iter().chain(related.naming()).collect();
        let facts =
            if facts.is_empty() { String::new() } else { format!("  [{}]", facts.join("; ")) };
        let style = if result == Some(CheckStatus::Failed) { RED } else { PLAIN };
        page.field(if at == 0 { "tests" } else { "" }, style, &(related.route() + &facts));
    }
    if let more @ 1.. = it.related_tests.len().saturating_sub(telling.len()) {
        page.field("", DIM, &format!("and {}", count(more, "more related file")));
    }
    if let Some(item) = it.evidence.first().filter(|it| it.kind <= EvidenceKind::PassingCheck) {
        page.field("evidence", PLAIN, &format!("{}. {}", item.label, item.detail));
    }
    if let Some(coverage) = &it.coverage {
        page.field("coverage", PLAIN, &format!("{}. {}", coverage.state, coverage.detail));
    }
    let boundary = &it.evidence_boundary;
    page.field("stops at", PLAIN, &format!("{}: {}", boundary.reason, boundary.detail));
    page.field("next", PLAIN, boundary.next_action.as_ref().map_or("", |action| action.detail));
}

fn check(page: &mut Page, it: &CheckResult) {
    let style = match it.status {
        CheckStatus::Passed => GREEN,
        CheckStatus::NotRun => DIM,
        _ => RED,
    };
    let (status, label) =
        (format!("  {:<10}", it.status.to_string()), format!("  {}", it.definition.label));
    page.line(&[(style, &status), (PLAIN, &it.definition.id), (DIM, &label)]);
    let mut detail = |style, text: &str| page.line(&[(style, &format!("{:12}{text}", ""))]);
    if style == RED {
        detail(PLAIN, &it.explanation);
    }
    if !it.verdicts.is_empty() {
        detail(PLAIN, &it.verdict_tally());
    }
    for verdict in it.notable_verdicts() {
        detail(YELLOW, &format!("{} {}: {}", verdict.standing(), verdict.id, verdict.title));
    }
}
