//! The default report on a server: a list of what to do, for a terminal.

use std::fmt::{Result, Write};
use std::sync::LazyLock;

use regex::Regex;

use super::diff::named;
use super::text::{BOLD, DIM, one_line, shortened, style};
use super::todo::Item;
use super::{Diff, Report, TextOptions, printable};
use crate::check::{CheckResult, Verdict, exchange};

/// These keep a green run within 80 lines.
const WARNINGS_SHOWN: usize = 12;
const CHANGES_SHOWN: usize = 3;
/// Of a longer reply or log, the first and the last lines are shown.
const LINES_SHOWN: usize = 6;

pub(super) fn write_todo(out: &mut String, report: &Report, options: &TextOptions) -> Result {
    for (item, number) in report.todo().iter().zip(1..) {
        writeln!(out, "\n{BOLD}{number}. {}{BOLD:#}", one_line(item.cause))?;
        for harm in item.harm() {
            writeln!(out, "   {}", one_line(&harm))?;
        }
        for (index, result) in item.results.iter().enumerate() {
            let (style, verdict) =
                (style(result.verdict), result.verdict.to_string().to_uppercase());
            let (id, title) = (one_line(&result.id), one_line(&result.title));
            writeln!(out, "   {style}{verdict:<5}{style:#} {id}  {title}")?;
            for (label, text) in fields(result, options, index == 0) {
                let text = printable(&text).replace('\n', &format!("\n{:1$}", "", 9 + label.len()));
                writeln!(out, "         {DIM}{label}{DIM:#}{text}")?;
            }
        }
    }
    write_warnings(out, &report.warnings())
}

/// What happened. With `in_full`, also the exchange and where to go from there.
pub(super) fn fields(
    result: &CheckResult,
    options: &TextOptions,
    in_full: bool,
) -> Vec<(&'static str, String)> {
    let mut fields = Vec::from_iter(result.flaky.map(|flaky| ("flaky: ", flaky.to_string())));
    fields.extend(result.was.filter(|_| result.regressed).map(|it| ("was: ", it.to_string())));
    fields.extend(
        result.details.iter().map(|detail| {
            ("", if in_full { shortened(detail) } else { cut(detail.lines().take(1)) })
        }),
    );
    if !in_full {
        return fields;
    }
    if let Some((request, replies)) = exchange(&result.transcript, result.subject_request()) {
        let [sent, wanted] =
            [&[request][..], &Vec::from_iter(result.wanted.iter().map(String::as_str))]
                .map(|lines| cut(lines.iter().map(|line| without_envelope(line, None))));
        let got = cut(replies.iter().map(|reply| without_envelope(reply, Some(request))));
        fields.push(("sent:   ", sent));
        fields.push(("got:    ", if got.is_empty() { "nothing".to_owned() } else { got.clone() }));
        fields.extend((!wanted.is_empty() && wanted != got).then_some(("wanted: ", wanted)));
    }
    fields.extend(
        (!result.server_log.is_empty()).then(|| ("log:    ", cut(result.server_log.lines()))),
    );
    if result.verdict != Verdict::Error {
        fields.extend((!result.why.is_empty()).then(|| ("why:    ", result.why.clone())));
        fields.extend(result.refs.first().map(|link| ("see:    ", link.url.clone())));
    }
    fields.extend(options.rerun_of(result).map(|command| ("run:    ", command)));
    fields
}

/// A message without its `id` and `session`. With a `request`, only those that it has too go.
fn without_envelope(message: &str, request: Option<&str>) -> String {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"([{ ])((?:id|session): "[\w-]*")(?:, |(\}$))"#).expect("a valid pattern")
    });
    let mut message = message.to_owned();
    // Twice, since the two may be neighbours.
    for _ in 0..2 {
        let replaced = FIELD.replace_all(&message, |found: &regex::Captures| {
            let is_plain = request.is_none_or(|request| request.contains(&found[2]));
            let end = found.get(3).map_or("", |end| end.as_str());
            if is_plain { format!("{}{end}", &found[1]) } else { found[0].to_owned() }
        });
        message = replaced.into_owned();
    }
    message.strip_suffix(", }").map_or(message.clone(), |rest| format!("{rest}}}"))
}

/// The first and the last lines, each shortened.
fn cut(lines: impl Iterator<Item = impl AsRef<str>>) -> String {
    let mut lines: Vec<_> = lines.map(|line| shortened(line.as_ref())).collect();
    if let more @ 2.. = lines.len().saturating_sub(LINES_SHOWN) {
        lines.splice(2..2 + more, [format!("… {more} more lines")]);
    }
    lines.join("\n")
}

fn write_warnings(out: &mut String, warnings: &[Item]) -> Result {
    if !warnings.is_empty() {
        let style = style(Verdict::Warn).bold();
        writeln!(out, "\n{style}warnings{style:#}")?;
    }
    for item in warnings.iter().take(WARNINGS_SHOWN) {
        let ids = named(&Vec::from_iter(item.results.iter().map(|result| result.id.as_str())));
        let what = match &item.results[..] {
            [only] => only.details.first().and_then(|it| it.lines().next()).unwrap_or_default(),
            _ => item.cause,
        };
        writeln!(out, "  {}: {}", one_line(&ids), one_line(&shortened(what)))?;
    }
    if let Some(rest @ [_, ..]) = warnings.get(WARNINGS_SHOWN..) {
        let ids = rest.iter().flat_map(|item| &item.results).map(|result| result.id.as_str());
        writeln!(out, "  also {}", one_line(&named(&Vec::from_iter(ids))))?;
    }
    Ok(())
}

impl Diff {
    /// Unless it is `whole`, only what makes a run fail is listed in full.
    pub fn to_text(&self, whole: bool) -> String {
        let mut text = String::new();
        for (heading, lines) in &self.sections {
            text += &format!("\n{BOLD}{heading}{BOLD:#}\n");
            let shown = if whole || self.is_worse { usize::MAX } else { CHANGES_SHOWN };
            for line in lines.iter().take(shown) {
                text += &format!("  {}\n", one_line(line));
            }
            if lines.len() > shown {
                text += "  and more, which -v lists\n";
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_or_a_session_is_shown_only_if_it_is_not_the_requests() {
        let request = Some(r#"{id: "1", op: "eval", session: "a"}"#);
        assert_eq!(
            without_envelope(r#"{id: "1", session: "a", value: "3"}"#, request),
            r#"{value: "3"}"#
        );
        assert_eq!(
            without_envelope(r#"{id: "2", out: "x", session: "a"}"#, request),
            r#"{id: "2", out: "x"}"#
        );
    }
}
