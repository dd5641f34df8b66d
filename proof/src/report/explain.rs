//! What a check is for, in words: for `proof explain`.

use super::printable;
use super::text::{BOLD, DIM, one_line, shortened};
use crate::check::{Check, Direction, Severity, TranscriptLine, Verdict};
use crate::wire::Side;

/// The facts about a check, each with its label.
pub fn facts(check: &Check) -> Vec<(&'static str, String)> {
    let quoted = |words: &[&str]| words.iter().map(|word| format!("`{word}`")).collect::<Vec<_>>();
    let ids: Vec<_> = check.requires.iter().map(|other| format!("`{}`", other.id())).collect();
    let clients: Vec<_> = check.dependants().iter().map(|client| client.name).collect();
    let manner = [
        (check.is_rule(), "on recorded traffic"),
        (check.alone, "alone"),
        (check.disruptive, "only on a server that proof launched, or with `--disruptive`"),
    ];
    let manner: Vec<_> = manner.iter().filter(|(holds, _)| *holds).map(|(_, how)| *how).collect();
    let features: Vec<_> = check.features.iter().map(ToString::to_string).collect();
    let harms = match check.side == Side::Server
        && check.severity == Severity::Fail
        && !clients.is_empty()
    {
        true => {
            format!("{}, {}", features.join(", "), if check.rare { "rarely" } else { "every day" })
        }
        false => String::new(),
    };
    let facts = [
        ("Severity", Verdict::from(check.severity).to_string()),
        ("Clients", clients.join(", ")),
        ("Symptom", check.symptom.to_owned()),
        ("Harms", harms),
        ("Cause", check.cause.to_owned()),
        ("Requires", ids.join(", ")),
        ("Ops", quoted(check.ops).join(", ")),
        ("Snippets", quoted(check.snippets).join(", ")),
        ("Capabilities", quoted(check.capabilities).join(", ")),
        ("Runs", manner.join("; ")),
    ];
    facts.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

/// For a terminal. `exchange` is one that passes, or why there is none.
pub fn explanation(check: &Check, exchange: &Result<Vec<TranscriptLine>, String>) -> String {
    let mut text =
        format!("{BOLD}{}{BOLD:#}: {}\n\n", one_line(&check.id()), one_line(check.title));
    if !check.why.is_empty() {
        text += &format!("{}\n\n", printable(check.why));
    }
    for (label, fact) in facts(check) {
        text += &format!("{DIM}{label:<12}{DIM:#}  {}\n", one_line(&fact));
    }
    if !check.refs.is_empty() {
        text += &format!("\n{BOLD}Evidence{BOLD:#}\n");
    }
    for link in check.refs.iter().map(|reference| reference.link()) {
        text += &format!("  {}\n    {DIM}{}{DIM:#}\n", one_line(&link.name), one_line(&link.url));
    }
    text + &exchange_text(exchange)
}

/// For a terminal: the checks that test an op, and an exchange with it.
pub fn op_explanation(
    op: &str,
    checks: &[&Check],
    exchange: &Result<Vec<TranscriptLine>, String>,
) -> String {
    let clients = checks.iter().flat_map(|check| check.dependants()).map(|it| it.name.to_owned());
    let mut text = format!("{BOLD}The `{}` op{BOLD:#}\n\n", one_line(op));
    text += &format!("{DIM}Clients{DIM:#}  {}\n", one_line(&super::distinct(clients).join(", ")));
    text += &format!("\n{BOLD}What its checks want{BOLD:#}\n");
    let width = checks.iter().map(|check| check.id().len()).max().unwrap_or(0);
    for check in checks {
        text += &format!("  {:<width$}  {}\n", one_line(&check.id()), one_line(check.title));
    }
    text + &exchange_text(exchange)
}

fn exchange_text(exchange: &Result<Vec<TranscriptLine>, String>) -> String {
    let lines = match exchange {
        Ok(lines) => lines,
        Err(why) => return format!("\nThere is no exchange to show: {}\n", one_line(why)),
    };
    let mut text = format!("\n{BOLD}A passing exchange{BOLD:#}, with proof's stand-in server\n");
    let mut connections = indexmap::IndexSet::new();
    connections.extend(lines.iter().map(|line| line.connection));
    for line in lines {
        let number = connections.get_index_of(&line.connection).filter(|_| connections.len() > 1);
        let connection = number.map(|index| format!("#{} ", index + 1)).unwrap_or_default();
        let style = if line.direction == Direction::Sent { BOLD } else { DIM };
        let (arrow, message) = (line.direction.arrow(), one_line(&shortened(&line.text)));
        text += &format!("  {connection}{style}{arrow}{style:#} {message}\n");
    }
    text
}
