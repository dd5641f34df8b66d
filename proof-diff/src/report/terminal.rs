//! The report for a terminal. It always has colour, which the writer strips where that is unwanted.

use anstyle::{AnsiColor, Style};

use super::{Assessment, CheckResult, CheckStatus, Overall, ProbeOutcome, Report, Status};
use crate::text::{count, printable, some_of};

const TESTS: usize = 4;
const FAILURES: usize = 5;
const MESSAGE_LINES: usize = 5;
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
    let style = match report.verdict {
        Overall::Failed | Overall::NoTestRan => RED.bold(),
        Overall::Passed | Overall::NotRun => colour(report.summary.overall_status),
    };
    page.line(&[(style, report.headline()), (DIM, &about)]);
    for line in [Some(report.tally()), report.line_tally(), report.advice().map(String::from)] {
        line.inspect(|line| page.line(&[(PLAIN, line)]));
    }
    report.checks.iter().filter(|it| it.went_wrong()).for_each(|it| failures(&mut page, it));
    report.assessments.iter().for_each(|it| file(&mut page, it));
    if !report.checks.is_empty() && !report.assessments.is_empty() {
        page.heading("Checks");
        // Related tests that a suite has run are no check that was left out.
        let is_covered = |it: &CheckResult| {
            it.status == CheckStatus::NotRun && !it.target_observations.is_empty()
        };
        report.checks.iter().filter(|it| !is_covered(it)).for_each(|it| check(&mut page, it));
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
    if !report.withheld.is_empty() {
        let names = some_of(&report.withheld, 20);
        page.line(&[(DIM, &format!("Withheld as secrets: {names}. --env NAME passes one on."))]);
    }
    page.line(&[(DIM, report.trust.statement)]);
    page.0
}

/// Each failed test with its assertion, or else the end of the output.
fn failures(page: &mut Page, it: &CheckResult) {
    let kind = |old| if old { (YELLOW.bold(), "old failure") } else { (RED.bold(), "FAILED") };
    let mut show = |old, place: &str, lines: &[&str]| {
        page.line(&[]);
        page.line(&[kind(old), (BOLD, &format!(" {place}"))]);
        lines.iter().for_each(|line| page.line(&[(PLAIN, &format!("  {line}"))]));
    };
    for failure in it.failures.iter().take(FAILURES) {
        show(
            failure.old,
            &failure.place(),
            &Vec::from_iter(failure.message.lines().take(MESSAGE_LINES)),
        );
    }
    if it.failures.iter().all(|failure| failure.old) && (it.failures.is_empty() || !it.old) {
        let lines: Vec<_> = it.output.lines().filter(|line| !line.trim().is_empty()).collect();
        let end = &lines[lines.len().saturating_sub(2 * MESSAGE_LINES)..];
        show(
            it.old,
            &it.definition.id,
            &[if it.old { &[] } else { end }, &[&it.explanation]].concat(),
        );
    }
    if let more @ 1.. = it.failures.len().saturating_sub(FAILURES) {
        let more = count(more, "more failure");
        page.line(&[(
            DIM,
            &format!("  {more} of {} in the HTML and JSON reports.", it.definition.id),
        )]);
    }
}

fn file(page: &mut Page, it: &Assessment) {
    page.line(&[]);
    page.line(&[(BOLD, &it.file.path), (DIM, &format!("  {}", it.file.extent()))]);
    if it.prose {
        return page.field("status", PLAIN, it.label());
    }
    let risk = format!(", {} risk ({})", it.risk, it.risk_score);
    page.line(&[(DIM, "  status   "), (colour(it.status), it.label()), (PLAIN, &risk)]);
    if let Some(lines) = &it.lines {
        page.field(
            "lines",
            if lines.ran() < lines.changed.len() { YELLOW } else { PLAIN },
            &lines.tally(),
        );
        page.field("run by", PLAIN, &some_of(&lines.tests(), TESTS));
    }
    if let Some(probe) = &it.probe {
        let style = if probe.outcome == ProbeOutcome::Noticed { GREEN } else { YELLOW };
        page.field("probe", style, &probe.detail);
        let places: Vec<_> = probe.failures.iter().map(|failure| failure.place()).collect();
        page.field("", PLAIN, &some_of(&places, 3));
    }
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
    if let Some(coverage) = &it.coverage {
        page.field("coverage", PLAIN, &format!("{}. {}", coverage.state, coverage.detail));
    }
    let boundary = &it.evidence_boundary;
    page.field("evidence", PLAIN, boundary.detail);
    page.field("next", PLAIN, boundary.next_action.as_ref().map_or("", |action| action.detail));
}

fn check(page: &mut Page, it: &CheckResult) {
    let style = match it.status {
        CheckStatus::Passed => GREEN,
        CheckStatus::NotRun => DIM,
        _ if it.old => YELLOW,
        _ => RED,
    };
    let (status, label) =
        (format!("  {:<10}", it.status.to_string()), format!("  {}", it.definition.label));
    page.line(&[(style, &status), (PLAIN, &it.definition.id), (DIM, &label)]);
    let mut detail = |style, text: &str| page.line(&[(style, &format!("{:12}{text}", ""))]);
    if let Some(tests) = it.tests {
        detail(PLAIN, &tests.to_string());
    }
    if it.went_wrong() {
        detail(PLAIN, &it.explanation);
    }
    if !it.verdicts.is_empty() {
        detail(PLAIN, &it.verdict_tally());
    }
    for verdict in it.notable_verdicts() {
        detail(YELLOW, &format!("{} {}: {}", verdict.standing(), verdict.id, verdict.title));
    }
}
