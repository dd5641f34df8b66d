//! Markdown: the matrix, the summary of one run, and a bug report.

use super::matrix::{Matrix, web_address};
use super::text::one_line;
use super::{ClientVerdict, Diff, Report, TextOptions, printable, result_text};
use crate::check::{CheckResult, Verdict};

/// These keep a summary under the 1 MiB that GitHub takes.
const FAILURES_SHOWN: usize = 50;
const CHARACTERS_SHOWN: usize = 3000;

/// Escapes Markdown, for a table's cell or any other place within a line.
fn escape(text: &str) -> String {
    let mut safe = String::new();
    for c in one_line(text).chars() {
        safe.extend(r"\`*_[]<>|&~#!$@".contains(c).then_some('\\'));
        safe.push(c);
    }
    safe
}

fn link(text: &str, url: Option<&str>) -> String {
    let Some(url) = url.and_then(web_address) else { return escape(text) };
    let encode = |c: char| {
        if r"()<>|\`".contains(c) { format!("%{:02X}", u32::from(c)) } else { c.to_string() }
    };
    format!("[{}]({})", escape(text), url.chars().map(encode).collect::<String>())
}

fn row(label: &str, cells: impl Iterator<Item = String>) -> String {
    format!("| {label} | {} |\n", cells.collect::<Vec<_>>().join(" | "))
}

fn emphasised(word: impl ToString, is_bad: bool) -> String {
    if is_bad { format!("**{}**", word.to_string()) } else { word.to_string() }
}

impl Matrix<'_> {
    /// Two tables: the clients, if any report has them, and the checks.
    pub fn to_markdown(&self) -> String {
        let head = |label| {
            let servers = self.reports.iter().map(|it| link(&it.subject(), it.homepage.as_deref()));
            row(label, servers) + &row("---", self.reports.iter().map(|_| "---".to_owned()))
        };
        let mut page = String::new();
        if !self.clients.is_empty() {
            page += &head("Client");
            for client in self.clients.values() {
                let verdicts = client.cells.iter().map(|cell| {
                    cell.map(|it| {
                        let verdict = emphasised(it.verdict, it.verdict == ClientVerdict::Broken);
                        format!("{verdict} {}", it.score_text()).trim_end().to_owned()
                    })
                });
                page += &row(&escape(&client.first.name), verdicts.map(Option::unwrap_or_default));
            }
            page += "\n";
        }
        page += &head("Check");
        for check in self.areas.values().flat_map(|area| area.values()) {
            let label = match check.first.title.as_str() {
                "" => escape(&check.first.id),
                // A title's backticks are for a terminal, and would show as they are.
                title => escape(&format!("{}: {}", check.first.id, title.replace('`', ""))),
            };
            let verdicts = check
                .cells
                .iter()
                .map(|cell| cell.map(|it| emphasised(it.verdict, it.verdict == Verdict::Fail)));
            page += &row(&label, verdicts.map(Option::unwrap_or_default));
        }
        page += &row("Passed, of those that ran", self.reports.iter().map(Report::score));
        page + &format!("\n{}\n", escape(&self.provenance()))
    }
}

/// The totals, the clients, and each result that makes the run fail.
pub fn summary(report: &Report, options: &TextOptions) -> String {
    let totals = report.summary.iter().map(|(verdict, count)| format!("{count} {verdict}"));
    let expected = report.results.iter().filter(|it| it.expected.is_some() && !it.stale).count();
    let mut page = format!(
        "## proof: {}\n\n{}. Expected failures: {expected}.\n",
        escape(&report.subject()),
        totals.collect::<Vec<_>>().join(", ")
    );
    for line in report.effort() {
        page += &format!("\n{}\n", escape(&line));
    }
    if !report.clients.is_empty() {
        page +=
            "\n| Client | Verdict | Score | What its user notices |\n| --- | --- | --- | --- |\n";
    }
    for client in &report.clients {
        let verdict = emphasised(client.verdict, client.verdict == ClientVerdict::Broken);
        let cells = [verdict, client.score_text(), escape(&client.notices.join("; "))];
        page += &row(&escape(&client.name), cells.into_iter());
    }
    for (heading, lines) in Diff::of(report).sections {
        page += &format!("\n**{heading}**\n\n");
        page.extend(lines.iter().take(FAILURES_SHOWN).map(|line| format!("- {}\n", escape(line))));
    }
    // The difference has those that only stopped passing.
    let failures: Vec<_> =
        report.failures().filter(|it| it.stale || it.verdict >= Verdict::Fail).collect();
    for result in failures.iter().take(FAILURES_SHOWN) {
        page += &failure(result, options);
    }
    if let more @ 1.. = failures.len().saturating_sub(FAILURES_SHOWN) {
        page += &format!("\nThere are {more} more in the full report.\n");
    }
    page
}

fn failure(result: &CheckResult, options: &TextOptions) -> String {
    let text: String = result_text(result, options).chars().take(CHARACTERS_SHOWN).collect();
    // Indented, since the text could close a code fence.
    let block = text.replace('\n', "\n    ");
    format!("\n### {}\n\n    {block}\n", escape(&super::heading(result)))
}

/// One failure, ready for a server's issue tracker.
pub fn bug_report(report: &Report, result: &CheckResult, options: &TextOptions) -> String {
    // Indented, since the text could close a code fence.
    let section = |heading: &str, lines: Vec<String>| match printable(&lines.join("\n")) {
        text if text.is_empty() => String::new(),
        text => format!("\n## {heading}\n\n    {}\n", text.replace('\n', "\n    ")),
    };
    let title = [&result.symptom, &result.title].into_iter().find(|it| !it.is_empty());
    let [title, should, why] = [title.unwrap_or(&result.id), &result.title, &result.why]
        .map(|it| escape(&it.replace('`', "")));
    let mut page = format!(
        "# {}: {title}\n\nWhat should hold: {should}.\n\n{why}\n",
        escape(&report.subject())
    );
    let hurt = report.clients.iter().filter(|client| client.broken.contains(&result.id));
    let hurt: Vec<_> = hurt.map(|client| escape(&client.name)).collect();
    if !hurt.is_empty() {
        page += &format!("\nIt affects {}.\n", hurt.join(", "));
    }
    let flaky = result.flaky.map(|flaky| flaky.to_string());
    page += &section("What happened", result.details.iter().cloned().chain(flaky).collect());
    page += &section("The exchange", result.transcript.iter().map(ToString::to_string).collect());
    page += &section("A correct reply", result.wanted.clone());
    page += &section("The server's log", vec![result.server_log.clone()]);
    page += &section("To repeat it", Vec::from_iter(options.rerun_of(result)));
    page += "\n## Evidence\n\n";
    page.extend(result.refs.iter().map(|it| format!("- {}\n", link(&it.name, Some(&it.url)))));
    page + &format!("\nFound by proof {}, check {}.\n", report.proof, escape(&result.id))
}
