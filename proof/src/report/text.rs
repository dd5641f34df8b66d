//! The report for a terminal. It holds colour codes, which `anstream` strips where they don't belong.

use std::fmt::Write;
use std::sync::LazyLock;

use anstyle::{AnsiColor, Style};
use regex::Regex;

use super::features::FeatureReport;
use super::todo_text::write_todo;
use super::{ClientReport, ClientVerdict, Diff, Report};
use crate::check::{CheckResult, Verdict, incident};

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
const INDENT: &str = "        ";
/// Without `-v`, this much of a failure's exchange and evidence is shown.
const LAST_LINES: usize = 6;
const FIRST_LINKS: usize = 4;
const LONGEST_STRING: usize = 200;
const LONGEST_LINE: usize = 500;
/// Where the clients table wraps.
const WIDTH: usize = 100;

#[derive(Clone, Default)]
pub struct TextOptions {
    pub verbose: bool,
    /// The command that runs one check alone, without the ID.
    pub rerun: Option<String>,
}

/// Escapes whatever a terminal would act on, and whatever XML forbids. Line breaks and tabs stay.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if c.is_control() && !matches!(c, '\n' | '\t')
            || reorders_text
            || matches!(c, '\u{fffe}' | '\u{ffff}')
        {
            safe.extend(c.escape_debug());
        } else {
            safe.push(c);
        }
    }
    safe
}

pub(super) fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

pub fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass => AnsiColor::Green.on_default(),
        Verdict::Skip => DIM,
        Verdict::Warn => AnsiColor::Yellow.on_default(),
        Verdict::Fail => AnsiColor::Red.on_default().bold(),
        Verdict::Error => AnsiColor::Magenta.on_default().bold(),
    }
}

/// Text with the middle of each long string taken out. A traceback ends with its message.
pub fn shortened(text: &str) -> String {
    static STRING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).expect("a valid pattern"));
    let cut = |text: &str, most: usize| {
        let all: Vec<_> = text.chars().collect();
        if all.len() <= most {
            return text.to_owned();
        }
        let (start, end) = (&all[..most / 3], &all[all.len() - most / 2..]);
        format!("{} … {}", String::from_iter(start), String::from_iter(end))
    };
    let text = STRING.replace_all(text, |found: &regex::Captures| cut(&found[0], LONGEST_STRING));
    text.split('\n').map(|line| cut(line, LONGEST_LINE)).collect::<Vec<_>>().join("\n")
}

impl TextOptions {
    /// The command that runs only what it takes to see this result again.
    pub(super) fn rerun_of(&self, result: &CheckResult) -> Option<String> {
        // No filter selects an incident.
        let command = self.rerun.as_ref().filter(|_| incident::named(&result.id).is_none())?;
        let ids = Vec::from_iter([&result.id].into_iter().chain(&result.provoked_by));
        Some(format!("{command} {}", crate::launch::command_line(&ids)))
    }
}

/// A report on a server's checks is a to-do list, unless it is verbose. Any other lists every result.
pub fn text(report: &Report, options: &TextOptions) -> String {
    let mut out = String::new();
    write_report(&mut out, report, options).expect("writing to a string can't fail");
    out
}

/// What is shown beneath a result's headline, without colour or indentation.
pub fn result_text(result: &CheckResult, options: &TextOptions) -> String {
    let lines = fields(result, options).into_iter().map(|(label, text)| format!("{label}{text}"));
    printable(&lines.collect::<Vec<_>>().join("\n"))
}

fn write_report(out: &mut String, report: &Report, options: &TextOptions) -> std::fmt::Result {
    let (subject, address) = (one_line(&report.subject()), one_line(&report.address));
    writeln!(out, "proof {}: {BOLD}{subject}{BOLD:#} at {address}", report.proof)?;
    if let Some(command) = &report.launch {
        writeln!(out, "{DIM}launched: {}{DIM:#}", one_line(command))?;
    }
    let is_todo = !options.verbose && !report.clients.is_empty();
    if is_todo {
        write_todo(out, report, options)?;
    } else {
        write_results(out, report, options)?;
    }
    out.push_str(&Diff::of(report).to_text(options.verbose));
    write_totals(out, report)?;
    if is_todo {
        let hint = "-v lists every check; `proof explain ID` says what one wants, and who needs it";
        writeln!(out, "{DIM}{hint}{DIM:#}")?;
    }
    write_clients(out, &report.clients)?;
    let fixes = report.fixes();
    if !fixes.is_empty() && !report.clients.is_empty() {
        writeln!(out, "\n{BOLD}fix next{BOLD:#}")?;
        for (fix, number) in fixes.iter().zip(1..) {
            writeln!(out, "  {number}. {}", wrapped(std::slice::from_ref(fix), 5))?;
        }
    }
    Ok(())
}

fn write_results(out: &mut String, report: &Report, options: &TextOptions) -> std::fmt::Result {
    for area in report.results.chunk_by(|a, b| a.area() == b.area()) {
        writeln!(out, "\n{BOLD}{}{BOLD:#}", one_line(area[0].area()))?;
        let width = area.iter().map(|result| result.id.chars().count()).max().unwrap_or(0);
        for (index, result) in area.iter().enumerate() {
            let (style, verdict) =
                (style(result.verdict), result.verdict.to_string().to_uppercase());
            let (id, title) = (one_line(&result.id), one_line(&result.title));
            writeln!(out, "  {style}{verdict:<5}{style:#} {id:<width$}  {title}")?;
            // Consecutive skips with the same reason show it once, after the last.
            let next = area.get(index + 1);
            if result.verdict != Verdict::Skip
                || next.is_none_or(|next| next.details != result.details)
            {
                for (label, text) in fields(result, options) {
                    let text = printable(&text).replace('\n', &format!("\n{INDENT}  "));
                    writeln!(out, "{INDENT}{DIM}{label}{DIM:#}{text}")?;
                }
            }
        }
    }
    Ok(())
}

/// Each with its label.
fn fields(result: &CheckResult, options: &TextOptions) -> Vec<(&'static str, String)> {
    let mut fields = Vec::new();
    if let Some(reason) = &result.expected {
        let stale = "stale: no longer fails; it was expected to because: ";
        fields.push((if result.stale { stale } else { "expected: " }, reason.clone()));
    }
    fields.extend(result.flaky.map(|flaky| ("flaky: ", flaky.to_string())));
    fields.extend(result.was.filter(|_| result.regressed).map(|was| ("was: ", was.to_string())));
    let shown = |text: &str| if options.verbose { text.to_owned() } else { shortened(text) };
    fields.extend(result.details.iter().map(|detail| ("", shown(detail))));
    if options.verbose {
        fields.extend(result.notes.iter().map(|note| ("note: ", note.clone())));
    }
    let is_known = result.expected.is_some() && !options.verbose;
    if result.verdict < Verdict::Warn || is_known {
        return fields;
    }
    let (lines, links) = match (options.verbose, result.verdict) {
        (true, _) => (usize::MAX, usize::MAX),
        (false, Verdict::Warn) => (0, 1),
        (false, _) => (LAST_LINES, FIRST_LINKS),
    };
    let exchange = &result.transcript[result.transcript.len().saturating_sub(lines)..];
    fields.extend(exchange.iter().map(|line| ("", shown(&line.to_string()))));
    fields.extend(result.wanted.iter().map(|reply| ("wanted: ", shown(reply))));
    fields.extend((!result.server_log.is_empty()).then(|| ("log: ", shown(&result.server_log))));
    if result.verdict != Verdict::Error {
        fields.extend((!result.why.is_empty()).then(|| ("why: ", result.why.clone())));
        for link in result.refs.iter().take(links) {
            fields.push(("see: ", format!("{}\n   {}", link.name, link.url)));
        }
    }
    fields.extend(options.rerun_of(result).map(|command| ("run: ", command)));
    fields
}

pub fn totals(report: &Report) -> String {
    let mut out = String::new();
    write_totals(&mut out, report).expect("writing to a string can't fail");
    out
}

fn write_totals(out: &mut String, report: &Report) -> std::fmt::Result {
    let expected =
        report.results.iter().filter(|result| result.expected.is_some() && !result.stale).count();
    let total = |(verdict, count): (&Verdict, &usize)| {
        let style = style(*verdict);
        let of_which = if *verdict == Verdict::Fail && expected > 0 {
            format!(" ({expected} expected)")
        } else {
            String::new()
        };
        format!("{style}{count} {verdict}{style:#}{of_which}")
    };
    let totals: Vec<_> = report.summary.iter().map(total).collect();
    writeln!(out, "\n{} in {:.2} s", totals.join(", "), report.ms as f64 / 1000.0)?;
    for line in report.effort() {
        writeln!(out, "{}", one_line(&line))?;
    }
    let stale = report.results.iter().filter(|result| result.stale);
    let stale: Vec<_> = stale.map(|result| one_line(&result.id)).collect();
    if !stale.is_empty() {
        let style = style(Verdict::Fail);
        writeln!(
            out,
            "{style}stale{style:#}: remove from [expected-failures] what no longer fails: {}",
            stale.join(", ")
        )?;
    }
    Ok(())
}

fn write_clients(out: &mut String, clients: &[ClientReport]) -> std::fmt::Result {
    if clients.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n{BOLD}clients{BOLD:#}")?;
    let width = clients.iter().map(|client| client.name.chars().count()).max().unwrap_or(0);
    let margin = width + "    degraded  10 of 10  ".len();
    // Too little was run for these, and nothing in particular would settle them.
    let (untested, tested): (Vec<_>, Vec<_>) = clients.iter().partition(|client| {
        let is_telling = |it: &FeatureReport| {
            it.feature.is_basic() && (it.missing.is_some() || !it.checks.is_empty())
        };
        client.verdict == ClientVerdict::Untested && !client.features.iter().any(is_telling)
    });
    for client in tested {
        let style = style(match client.verdict {
            ClientVerdict::Works => Verdict::Pass,
            ClientVerdict::Degraded => Verdict::Warn,
            ClientVerdict::Broken => Verdict::Fail,
            ClientVerdict::Untested => Verdict::Skip,
        });
        let (name, verdict, score) = (one_line(&client.name), client.verdict, client.score_text());
        let shortfalls = wrapped(&client.shortfalls(), margin);
        let row =
            format!("  {name:<width$}  {style}{verdict:<8}{style:#}  {score:>8}  {shortfalls}");
        writeln!(out, "{}", row.trim_end())?;
    }
    if !untested.is_empty() {
        let names: Vec<_> = untested.iter().map(|client| client.name.as_str()).collect();
        let names = wrapped(&[names.join(", ")], "  untested: ".len());
        writeln!(out, "  {DIM}untested: {names}{DIM:#}")?;
    }
    Ok(())
}

/// Phrases that begin at the column `margin`, and go on there on further lines.
fn wrapped(phrases: &[String], margin: usize) -> String {
    let (mut text, mut column) = (String::new(), margin);
    for word in one_line(&phrases.join("; ")).split_inclusive([',', ';']) {
        let length = word.chars().count();
        if column > margin && column + length > WIDTH && word.starts_with(' ') {
            text += &format!("\n{:1$}", "", margin - 1);
            column = margin - 1;
        }
        text += word;
        column += length;
    }
    text
}
