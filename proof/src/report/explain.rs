//! What a check is for, in words: for `proof explain`.

use super::printable;
use super::text::{BOLD, DIM, one_line};
use crate::check::{Check, Direction, TranscriptLine, Verdict};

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
    let facts = [
        ("Severity", Verdict::from(check.severity).to_string()),
        ("Clients", clients.join(", ")),
        ("Symptom", check.symptom.to_owned()),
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
    let lines = match exchange {
        Ok(lines) => lines,
        Err(why) => return text + &format!("\nThere is no exchange to show: {}\n", one_line(why)),
    };
    text += &format!("\n{BOLD}A passing exchange{BOLD:#}, with proof's stand-in server\n");
    let mut connections = indexmap::IndexSet::new();
    connections.extend(lines.iter().map(|line| line.connection));
    for line in lines {
        let number = connections.get_index_of(&line.connection).filter(|_| connections.len() > 1);
        let connection = number.map(|index| format!("#{} ", index + 1)).unwrap_or_default();
        let style = if line.direction == Direction::Sent { BOLD } else { DIM };
        let (arrow, message) = (line.direction.arrow(), one_line(&line.text));
        text += &format!("  {connection}{style}{arrow}{style:#} {message}\n");
    }
    text
}
