//! Evaluating one snippet in its plainest form.

use std::time::Duration;

use tokio::time::timeout;

use super::{Contract, Kind, unknown_name};
use crate::bencode::Value;
use crate::profile::{Profile, Snippet};
use crate::wire::{Message, Pending, Reply, Session, WireError};

/// After an error, some servers never say `done`.
const AFTER_ERROR: Duration = Duration::from_millis(150);
/// A snippet that is meant to wait is given this long to throw, after its first sign of life.
const TIME_TO_THROW: Duration = Duration::from_millis(100);
/// Some servers send no output until an eval ends.
const SILENT_START: Duration = Duration::from_secs(1);

/// What stands for each placeholder. None is a part of another.
const FILLERS: [(&str, &str); 3] = [("name", "proofname"), ("number", "7"), ("text", "prooftext")];

#[derive(Clone, Debug, PartialEq)]
pub enum Tried {
    /// It gave the results that the snippet names.
    Confirmed,
    /// It gave them with other quotes or spacing. Holds the snippet as it would be right.
    Restyled(Box<Snippet>),
    /// It gave other results. Says which.
    Differs(String),
    /// It did its part, and names no results. Holds its last value.
    Ran(Option<String>),
    /// It threw where it shouldn't: its `code`, or else its `use`.
    Threw {
        code: String,
        words: String,
        is_use: bool,
    },
    /// It hung, or the server disconnected.
    NoAnswer,
    Untried,
}

/// Tries a snippet that the profile has. One that waits is left running.
pub async fn trial(
    session: &Session,
    profile: &Profile,
    contract: &Contract,
) -> Result<Tried, WireError> {
    let template = &profile.snippets[contract.name];
    let snippet = FILLERS.iter().fold(template.clone(), |it, (key, filler)| it.with(key, filler));
    let code_of = |name| profile.snippets.get(name).map(|it| it.code.clone()).unwrap_or_default();
    if contract.name == "last-error" {
        eval(session, &code_of("throw")).await?;
    }
    let mut codes = match contract.kind {
        Kind::Untried => return Ok(Tried::Untried),
        Kind::EachLine => snippet.code.lines().map(String::from).collect(),
        Kind::Comment => vec![format!("{}\n{}", snippet.code, code_of("value"))],
        Kind::Name if contract.name == "completion" => vec![snippet.value.clone()],
        _ => vec![snippet.code.clone()],
    };
    codes.extend(Some(snippet.usage.clone()).filter(|usage| !usage.is_empty()));
    let mut replies = Vec::new();
    for code in codes {
        let reply = match contract.kind {
            Kind::Blocks(op) => blocking(session, &code, op).await?,
            _ => eval(session, &code).await?,
        };
        let words = format!("{}\n{}", reply.err().trim(), reply.text("ex").unwrap_or_default());
        let may_throw = match contract.kind {
            Kind::Throws => contract.name != "raise" || unknown_name(&words).is_none(),
            Kind::Name => unknown_name(&words).is_none(),
            _ => false,
        };
        if reply.is_error() && !may_throw {
            let (words, is_use) = (words.trim().to_owned(), code == snippet.usage);
            if is_use && !eval(session, &profile.join(&[&snippet.code, &code])).await?.is_error() {
                let words = Value::from(words);
                return Ok(Tried::Differs(format!(
                    "works in one request, but in two the server threw {words}"
                )));
            }
            return Ok(Tried::Threw { code, words, is_use });
        }
        replies.push(reply);
    }
    let last = replies.last().expect("a snippet has code");
    Ok(match contract.kind {
        Kind::Throws if !last.is_error() && last.err().is_empty() => {
            Tried::Differs(format!("gave {:?} and no error, want one", last.values()))
        }
        Kind::Blocks("interrupt") if last.is_done() => {
            Tried::Differs("ended by itself, want it to wait".to_owned())
        }
        Kind::Throws | Kind::Name | Kind::Blocks("interrupt") => Tried::Ran(None),
        _ => compare(template, &snippet, &replies, profile.one_value),
    })
}

/// `snippet` is `template` with its placeholders filled in.
fn compare(template: &Snippet, snippet: &Snippet, replies: &[Reply], one_value: bool) -> Tried {
    let last = replies.last().expect("a snippet has code");
    let mut seen = snippet.clone();
    if !snippet.value.is_empty() {
        seen.value = last.values().join("\n");
    }
    if !snippet.values.is_empty() {
        let values: Vec<_> = replies.iter().flat_map(Reply::values).collect();
        let kept = if one_value && replies.len() == 1 { snippet.values.len() - 1 } else { 0 };
        seen.values.truncate(if values.len() == 1 { kept } else { 0 });
        seen.values.extend(values);
    }
    let texts = |it: &Snippet| [it.value.clone()].into_iter().chain(it.values.clone());
    let unstyled = |it: &Snippet| {
        Vec::from_iter(texts(it).map(|text| text.replace(|c: char| !c.is_alphanumeric(), "")))
    };
    let outputs =
        [("printed", last.out(), &snippet.out), ("gave the `err`", last.err(), &snippet.err)];
    let is_wrong = |(_, got, wanted): &&(_, String, &String)| {
        !wanted.is_empty() && got.replace("\r\n", "\n") != **wanted
    };
    if let Some((verb, got, wanted)) = outputs.iter().find(is_wrong) {
        Tried::Differs(format!("{verb} {}, want {}", Value::from(got), Value::from(*wanted)))
    } else if unstyled(&seen) != unstyled(snippet) {
        let shown = |it: &Snippet| match it.values.is_empty() {
            true => Value::from(&it.value),
            false => Value::from_iter(it.values.clone()),
        };
        Tried::Differs(format!("gave {}, want {}", shown(&seen), shown(snippet)))
    } else if seen != *snippet {
        let unfilled = |text: &String| {
            let used = FILLERS.iter().map(|(key, filler)| (format!("{{{key}}}"), filler));
            let used = used.filter(|(placeholder, _)| template.value.contains(placeholder));
            used.fold(text.clone(), |text, (placeholder, filler)| {
                text.replace(filler, &placeholder)
            })
        };
        let (value, values) = (unfilled(&seen.value), seen.values);
        Tried::Restyled(Box::new(Snippet { value, values, ..template.clone() }))
    } else if texts(snippet)
        .chain([snippet.out.clone(), snippet.err.clone()])
        .all(|it| it.is_empty())
    {
        Tried::Ran(last.values().pop())
    } else {
        Tried::Confirmed
    }
}

/// Whether what the snippet leaves in one session shows there, and not in the other.
pub async fn is_per_session(
    snippet: &Snippet,
    one: &Session,
    other: &Session,
) -> Result<bool, WireError> {
    eval(one, &snippet.code).await?;
    let is_shared = eval(other, &snippet.usage).await?.values().contains(&snippet.value);
    Ok(!is_shared && eval(one, &snippet.usage).await?.values().contains(&snippet.value))
}

async fn eval(session: &Session, code: &str) -> Result<Reply, WireError> {
    ended(&session.send(Message::eval(code)).await?).await
}

async fn ended(pending: &Pending) -> Result<Reply, WireError> {
    pending.until("`done`", |reply| reply.is_done() || reply.is_error()).await?;
    let _ = timeout(AFTER_ERROR, pending.done()).await;
    Ok(pending.so_far())
}

async fn blocking(session: &Session, code: &str, op: &str) -> Result<Reply, WireError> {
    let pending = session.send(Message::eval(code)).await?;
    if op == "stdin" {
        let has_stopped = |it: &Reply| it.is_done() || it.is_error() || it.has_status("need-input");
        if pending.until("`need-input`", has_stopped).await?.has_status("need-input") {
            session.send(Message::request("stdin").with("stdin", "proof\n")).await?;
        }
        return ended(&pending).await;
    }
    let _ = timeout(SILENT_START, pending.until("output", |it| !it.messages.is_empty())).await;
    let _ = timeout(TIME_TO_THROW, pending.done()).await;
    Ok(pending.so_far())
}
