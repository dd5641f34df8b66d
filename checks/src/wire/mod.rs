//! Rules that every reply must keep, whichever check caused it.

mod forms;

use std::collections::HashSet;

use proof::prelude::*;
use proof::wire::{Event, EventKind, Side};

use self::forms::is_several_forms;
use crate::evidence::{calva, cider, conjure, fireplace, nrepl, rebel, reply, reports, spec};
use crate::expect::shown;

const TEXT_FIELDS: [&str; 7] = ["id", "session", "ns", "value", "out", "err", "new-session"];
const PAYLOADS: [&str; 3] = ["value", "out", "err"];

/// Expects everything that one side sent to be bencode.
pub(crate) fn audit_bencode(audit: &Audit, side: Side) {
    for event in audit.events_from(side) {
        match &event.kind {
            EventKind::Frame(_) => audit.expect(&event, true, String::new),
            EventKind::Undecodable(error) => {
                audit.expect(&event, false, || format!("{}, want bencode", error.problem))
            }
            _ => {}
        }
    }
}

pub(crate) fn audit_dict(audit: &Audit, side: Side) {
    for event in audit.events_from(side) {
        if let Some(frame) = event.frame() {
            audit.expect(&event, event.message().is_some(), || {
                format!("a frame is {}, want a dict", frame.value.kind())
            });
        }
    }
}

pub(crate) fn audit_canonical(audit: &Audit, side: Side) {
    for event in audit.events_from(side) {
        if let Some(frame) = event.frame() {
            let irregular = &frame.irregularities;
            audit.expect(&event, irregular.is_empty(), || {
                format!("a frame has {}, want canonical bencode", irregular[0])
            });
        }
    }
}

/// Every reply is bencode
///
/// After bytes that they can't decode, clients drop the connection or lose what follows.
#[rule(
    symptom = "replies are lost",
    refs = [cider::BENCODE, calva::BENCODE, conjure::BENCODE, fireplace::BENCODE, reply::BENCODE, spec::BENCODE],
)]
pub fn bencode(audit: &Audit) {
    audit_bencode(audit, Side::Server);
}

/// Every reply is a dict
///
/// CIDER and Conjure read keys from whatever they decode, and raise an error.
#[rule(symptom = "errors instead of replies", refs = [cider::DICT_GET, conjure::DICT])]
pub fn dict(audit: &Audit) {
    audit_dict(audit, Side::Server);
}

/// Replies are canonical bencode
///
/// Bencode wants keys in order and numbers without leading zeros, and strict decoders refuse the rest.
#[rule(severity = Warn, refs = [nrepl::SORTED_KEYS, spec::BENCODE])]
pub fn canonical(audit: &Audit) {
    audit_canonical(audit, Side::Server);
}

fn is_utf8(value: &Value) -> bool {
    match value {
        Value::Int(_) => true,
        Value::Bytes(bytes) => str::from_utf8(bytes).is_ok(),
        Value::List(items) => items.iter().all(is_utf8),
        Value::Dict(dict) => {
            dict.iter().all(|(key, value)| str::from_utf8(key).is_ok() && is_utf8(value))
        }
    }
}

/// Every string is UTF-8
///
/// Clients decode each string by itself, so even a character that is split between two messages is
/// too much: fireplace drops the connection, and CIDER the replies that it has in hand.
#[rule(
    symptom = "replies with some text are lost",
    cause = "characters are torn or not UTF-8",
    refs = [fireplace::UTF8, cider::BENCODE, nrepl::UTF8],
)]
pub fn utf8(audit: &Audit) {
    for event in audit.events_from(Side::Server) {
        if let Some(frame) = event.frame() {
            audit.expect(&event, is_utf8(&frame.value), || {
                let mut fields = event.message().into_iter().flat_map(|message| message.iter());
                let key =
                    fields.find(|(_, value)| !is_utf8(value)).map(|(key, _)| key.escape_ascii());
                key.map_or("a string".to_owned(), |key| format!("`{key}`")) + " is not valid UTF-8"
            });
        }
    }
}

/// `status` is a list of strings
///
/// Clients search it as a list, so otherwise they never see `done`.
#[rule(
    symptom = "requests never finish",
    features = [Connect],
    refs = [cider::STATUS_LIST, conjure::STATUS_LIST, fireplace::STATUS_LIST, reply::END_OF_EVAL, rebel::END_OF_EVAL, spec::DONE],
)]
pub fn status_type(audit: &Audit) {
    for reply in audit.replies() {
        if let Some(status) = reply.get("status") {
            let holds = status.as_list().is_some_and(|items| items.iter().all(Value::is_string));
            audit.expect(&reply, holds, || format!("`status` is {status}, want a list of strings"));
        }
    }
}

/// `value`, `out`, `ns` and the other text fields are strings
///
/// Clients hand them straight to functions that take text. An empty list for "nothing" is not a
/// string, except in the description of a symbol.
#[rule(
    symptom = "some replies are misread",
    refs = [cider::VALUE, conjure::VALUE, cider::ROUTE_BY_ID],
)]
pub fn field_types(audit: &Audit) {
    for reply in audit.replies() {
        // Echoing what a request held is never wrong.
        let is_echo = |key, value| {
            matches!(key, "id" | "session" | "ns")
                && request_of(&reply).is_some_and(|request| request.get(key) == Some(value))
        };
        // Clients read a nil among the fields of a symbol's description as no value.
        let describes = |request: &Seen| {
            let op = request.text("op").unwrap_or_default();
            ["lookup", "info", "eldoc"].contains(&op.trim_start_matches("cider/"))
        };
        let is_nil = |value| value == &Value::NIL && request_of(&reply).is_some_and(describes);
        for (key, value) in TEXT_FIELDS.iter().filter_map(|key| Some((*key, reply.get(key)?))) {
            audit.expect(&reply, value.is_string() || is_echo(key, value) || is_nil(value), || {
                format!("`{key}` is {}, want a string", value.kind())
            });
        }
    }
}

fn request_of(reply: &Seen) -> Option<&Seen> {
    reply.event().request.as_ref()
}

/// A message has at most one of `value`, `out` and `err`
///
/// The draft spec allows several, but CIDER and Conjure show only one of them.
#[rule(
    symptom = "values or output are lost",
    features = [Evaluate, Output],
    refs = [cider::ONE_PAYLOAD, conjure::ONE_PAYLOAD, reply::ONE_PAYLOAD],
)]
pub fn one_payload(audit: &Audit) {
    for reply in audit.replies() {
        let payloads: Vec<_> = PAYLOADS.into_iter().filter(|key| reply.has(key)).collect();
        if !payloads.is_empty() {
            audit.expect(&reply, payloads.len() == 1, || {
                format!("one message has `{}`, want a message for each", payloads.join("` and `"))
            });
        }
    }
}

/// Each field of an answer comes in one message
///
/// CIDER joins the messages of a reply, so a file's name or a list that comes twice is doubled.
#[rule(severity = Warn, refs = [cider::MERGE])]
pub fn fields_once(audit: &Audit) {
    const ANSWERED_AT_ONCE: [&str; 7] =
        ["describe", "ls-sessions", "complete", "completions", "lookup", "info", "eldoc"];
    const REPEATED: [&str; 5] = ["id", "session", "status", "out", "err"];
    let mut seen = HashSet::new();
    for reply in audit.replies() {
        let op = request_of(&reply).and_then(|request| request.text("op")).unwrap_or_default();
        if ANSWERED_AT_ONCE.contains(&op.trim_start_matches("cider/")) && !reply.event().after_done
        {
            for key in reply.keys().filter(|key| !REPEATED.contains(&key.as_ref())) {
                let is_new = seen.insert((
                    reply.event().connection,
                    reply.get("id").cloned(),
                    key.to_string(),
                ));
                audit.expect(&reply, is_new, || {
                    format!("`{key}` came twice in reply to {op:?}, want it once")
                });
            }
        }
    }
}

/// The status that ends an eval, or asks for input, comes without a value or output
///
/// The draft spec puts them together. REPLy, which is `lein repl`, then doesn't print the value, and
/// waits for ever after output.
#[rule(
    symptom = "results are lost, or the prompt hangs",
    refs = [reply::VALUE, reply::ONE_PAYLOAD],
)]
pub fn status_alone(audit: &Audit) {
    for reply in audit.replies().filter(|it| request_of(it).is_some_and(|it| it.is_op("eval"))) {
        if let Some(status) = ["done", "need-input"].into_iter().find(|it| reply.has_status(it)) {
            let payload = PAYLOADS.into_iter().find(|key| reply.has(key));
            audit.expect(&reply, payload.is_none(), || {
                format!(
                    "one message has `{}` and `{status}`, want a message for each",
                    payload.unwrap_or_default()
                )
            });
        }
    }
}

/// Every reply has the id of a request on its connection
///
/// Clients find the handler for a reply by its id, and drop one that has none.
#[rule(
    severity = Warn,
    symptom = "replies are dropped",
    refs = [spec::ID, nrepl::RESPONSE_FOR, cider::ROUTE_BY_ID, fireplace::ROUTE_BY_ID],
)]
pub fn id(audit: &Audit) {
    for reply in audit.replies() {
        audit.expect(&reply, request_of(&reply).is_some(), || {
            let problem = if reply.has("id") {
                "an `id` that was never sent on its connection"
            } else {
                "no `id`"
            };
            format!("a message has {problem}, want the id of a request")
        });
    }
}

/// Every reply has the session of its request
///
/// Calva, REPLy and rebel-readline find the handler for a reply by its session first.
#[rule(
    symptom = "evals never finish",
    refs = [calva::SESSION_ECHO, reply::SESSION_ECHO, rebel::SESSION_ECHO, nrepl::RESPONSE_FOR],
)]
pub fn session_echo(audit: &Audit) {
    for reply in audit.replies() {
        // None of them needs it in the reply to `close` or `describe`.
        if let Some(request) = request_of(&reply)
            .filter(|it| it.has("session") && !it.is_op("close") && !it.is_op("describe"))
        {
            audit.expect(&reply, reply.get("session") == request.get("session"), || {
                let problem = if reply.has("session") { "another session" } else { "no `session`" };
                format!("a reply to {} has {problem}, want the request's", shown(request.get("op")))
            });
        }
    }
}

/// A request gets `done` once
///
/// A client that still has the handler runs it again, and prints a second prompt.
#[rule(severity = Warn, refs = [spec::DONE, nrepl::EVAL_DONE, reports::NREPL_215])]
pub fn one_done(audit: &Audit) {
    for reply in audit.replies().filter(|reply| reply.is_done()) {
        if let Some(request) = request_of(&reply) {
            audit.expect(&reply, !reply.event().after_done, || {
                format!("{} got a second `done`, want one", shown(request.get("op")))
            });
        }
    }
}

/// Only output follows `done`
///
/// Clients forget a request at `done`, so a later value or error is lost or lands in the wrong place.
/// cider-nrepl's news of the REPL's state may follow too, since CIDER reads that by itself.
#[rule(severity = Warn, refs = [spec::DONE, spec::LATE_OUTPUT, reports::NREPL_506])]
pub fn after_done(audit: &Audit) {
    for reply in audit.replies().filter(|reply| request_of(reply).is_some()) {
        let is_late = reply.event().after_done && !reply.is_done() && !reply.has_status("state");
        let is_output = reply.has("out") || reply.has("err");
        let is_unwanted = |key: &str| match key {
            "id" | "session" => false,
            "value" | "ex" | "status" => true,
            _ => !is_output,
        };
        let unwanted = reply.keys().find(|key| is_late && is_unwanted(key));
        audit.expect(&reply, unwanted.is_none(), || {
            format!(
                "`{}` came after `done`, want only `out` and `err` there",
                unwanted.unwrap_or_default()
            )
        });
    }
}

/// Nothing for the user follows an eval's error status
///
/// REPLy and rebel-readline stop waiting at `error` or `eval-error`, so a later report of the
/// exception lands after the next prompt.
#[rule(
    severity = Warn,
    symptom = "an error's report comes after the prompt",
    features = [Errors],
    refs = [reply::END_OF_EVAL, rebel::END_OF_EVAL],
)]
pub fn error_terminal(audit: &Audit) {
    let mut failed = std::collections::HashSet::new();
    for reply in audit.replies() {
        let Some(request) = request_of(&reply).filter(|it| it.is_op("eval")) else { continue };
        // Those clients send a form at a time, so they never see a server go on to the next.
        if request
            .text("code")
            .is_some_and(|code| is_several_forms(&code) || code.trim().contains('\n'))
        {
            continue;
        }
        let Event { connection, .. } = request.event();
        let key = (*connection, request.get("id").cloned());
        let has_failed = failed.contains(&key);
        if has_failed || reply.has_status("error") || reply.has_status("eval-error") {
            let content = PAYLOADS
                .into_iter()
                .find(|key| reply.has(key))
                .or(reply.has_status("need-input").then_some("need-input"));
            let lost = content.filter(|_| has_failed);
            audit.expect(&reply, lost.is_none(), || {
                format!(
                    "`{}` came after the error status, want it before",
                    lost.unwrap_or_default()
                )
            });
            failed.insert(key);
        }
    }
}

/// Values and reports of errors have no colour codes
///
/// A server's library may colour what it takes for a terminal, and Conjure shows the codes as they are.
#[rule(severity = Warn, refs = [reports::BASILISP_1039, conjure::STDERR])]
pub fn no_colour(audit: &Audit) {
    let has_codes = |message: &Seen, key| message.text(key).is_some_and(|it| it.contains("\x1b["));
    for reply in
        audit.replies().filter(|it| request_of(it).is_some_and(|it| !has_codes(it, "code")))
    {
        for key in ["err", "value"].into_iter().filter(|key| reply.has(key)) {
            audit.expect(&reply, !has_codes(&reply, key), || {
                format!("`{key}` has terminal escape codes, want plain text")
            });
        }
    }
}

/// `need-input` is a status by itself
///
/// Calva compares the whole list, and otherwise never prompts.
#[rule(symptom = "reading input hangs", features = [Input], refs = [calva::NEED_INPUT])]
pub fn need_input_alone(audit: &Audit) {
    for reply in audit.replies().filter(|reply| reply.has_status("need-input")) {
        audit.expect(&reply, reply.statuses().count() == 1, || {
            format!("`status` is {}, want only \"need-input\"", shown(reply.get("status")))
        });
    }
}
