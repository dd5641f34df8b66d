//! Rules that every request must keep. Here a failure means that some server breaks.

use std::collections::HashSet;

use proof::Recent;
use proof::prelude::*;
use proof::wire::{Event, EventKind, Side};

use crate::evidence::{nrepl, reports, spec};
use crate::expect::shown;
use crate::wire::{audit_bencode, audit_canonical, audit_dict};

const REQUIRED_FIELDS: [(&str, &str); 4] =
    [("eval", "code"), ("stdin", "stdin"), ("stdin", "session"), ("interrupt", "session")];

/// Every request is bencode
///
/// nREPL drops the connection at bytes that it can't decode. The usual cause is a string whose
/// length was counted in characters instead of bytes.
#[client_rule(refs = [nrepl::CONNECTION_LOOP, spec::BENCODE])]
pub fn bencode(audit: &Audit) {
    audit_bencode(audit, Side::Client);
}

/// Every request is a dict
///
/// nREPL drops the connection at anything else, and it ends nbb and squint altogether.
#[client_rule(refs = [nrepl::CONNECTION_LOOP, reports::JANK_1169])]
pub fn dict(audit: &Audit) {
    audit_dict(audit, Side::Client);
}

/// Requests are canonical bencode
///
/// Bencode wants keys in order and numbers without leading zeros. No known server insists.
#[client_rule(severity = Warn, refs = [spec::BENCODE, nrepl::SORTED_KEYS])]
pub fn canonical(audit: &Audit) {
    audit_canonical(audit, Side::Client);
}

/// Every request has an `id`
///
/// Without one, replies can't be told apart: nREPL sends them with no id, Babashka with
/// "unknown" and Basilisp with an empty one.
#[client_rule(refs = [nrepl::RESPONSE_FOR, spec::ID])]
pub fn id(audit: &Audit) {
    for request in audit.requests() {
        audit.expect(&request, request.has("id"), || {
            format!("a request for {} has no `id`, want one", shown(request.get("op")))
        });
    }
}

/// An id is not used again before its `done`
///
/// Servers only copy the id into their replies, so those to the two requests get mixed up, and the
/// first `done` seems to end both.
#[client_rule(refs = [nrepl::RESPONSE_FOR, spec::ID, spec::DONE])]
pub fn active_id(audit: &Audit) {
    let (mut active, mut connections) = (Recent::default(), Connections::default());
    for event in audit.events() {
        connections.follow(&event);
        let Some(message) = Seen::new(&event) else { continue };
        let Some(id) = message.get("id").filter(|_| !connections.has_undecodable(&event)) else {
            continue;
        };
        if event.from == Side::Client {
            let earlier = active.insert((event.connection, id.clone()), message.clone());
            audit.expect(&message, earlier.is_none(), || {
                let (op, other) = (message.get("op"), earlier.as_ref().and_then(|it| it.get("op")));
                format!("{} has the id of an unfinished {}, want its own", shown(op), shown(other))
            });
        } else if message.is_done() {
            active.remove(&(event.connection, id.clone()));
        }
    }
}

/// `code`, `ns`, `line` and the other fields have the right types
///
/// A `line` that is not an integer wedges an nREPL session, and an `ns` that is not a string hangs
/// nREPL and Basilisp. Leave a field out instead of sending an empty list for nil.
#[client_rule(refs = [nrepl::LINE_COLUMN, reports::NREPL_477])]
pub fn field_types(audit: &Audit) {
    for request in audit.requests() {
        for (key, value) in request.iter() {
            let (holds, wanted) = match key {
                b"op" | b"session" | b"code" | b"ns" | b"stdin" => (value.is_string(), "a string"),
                b"line" | b"column" => (value.as_int().is_some(), "an integer"),
                _ => continue,
            };
            audit.expect(&request, holds, || {
                format!("`{}` is {}, want {wanted}", key.escape_ascii(), value.kind())
            });
        }
    }
}

/// A request has the fields that its op needs
///
/// nREPL refuses an eval without `code`. Input and interrupts without a `session` reach no eval.
#[client_rule(refs = [nrepl::NO_CODE, nrepl::SESSION_LOOKUP, nrepl::STDIN_EOF, spec::OP])]
pub fn required_fields(audit: &Audit) {
    for request in audit.requests() {
        let op = request.get("op");
        audit.expect(&request, op.is_some(), || "a request has no `op`, want one".to_owned());
        let op = op.and_then(Value::as_bytes);
        for (op, key) in REQUIRED_FIELDS.iter().filter(|(name, _)| op == Some(name.as_bytes())) {
            audit.expect(&request, request.has(key), || {
                format!("a request for {op:?} has no `{key}`, want one")
            });
        }
    }
}

/// `need-input` is answered before the client leaves
///
/// Code that reads waits for input for ever, and holds its session's thread. Send `stdin`, an
/// empty one for the end of input, or else `interrupt` or `close`.
#[client_rule(refs = [nrepl::NEED_INPUT, spec::STDIN])]
pub fn need_input(audit: &Audit) {
    // By session.
    let (mut waiting, mut connections) = (Recent::default(), Connections::default());
    for event in audit.events() {
        connections.follow(&event);
        let is_ask = event.from == Side::Server
            && event.message().is_some_and(|reply| reply.has_status("need-input"));
        if !is_ask && waiting.is_empty() {
            continue;
        }
        let Some(message) = Seen::new(&event) else { continue };
        let request = event.request.as_ref();
        let session = request.and_then(|it| it.get("session")).or(message.get("session"));
        let session = session.cloned();
        if is_ask {
            if !connections.left_by_client.contains(&event.connection) {
                waiting.insert(session, message);
            }
        } else if let Some(ask) = waiting.get(&session).filter(|ask| ends_wait(&message, ask)) {
            audit.expect(ask, true, String::new);
            waiting.remove(&session);
        }
    }
    for ask in waiting.into_messages().iter().filter(|ask| connections.was_left(ask.event())) {
        audit.expect(ask, false, || {
            "the client left while an eval was waiting for input, want `stdin` first".to_owned()
        });
    }
}

/// Whether a message in the same session ends the wait.
fn ends_wait(message: &Seen, ask: &Seen) -> bool {
    let is_that_eval = |id| Some(id) == ask.get("id");
    if message.event().from == Side::Server {
        let is_on_its_connection = message.event().connection == ask.event().connection;
        return message.is_done() && is_on_its_connection && message.get("id") == ask.get("id");
    }
    let named = message.get("interrupt-id").filter(|id| **id != Value::NIL);
    message.is_op("stdin")
        || message.is_op("close")
        || message.is_op("interrupt") && named.is_none_or(is_that_eval)
}

/// Sessions are closed before the client leaves
///
/// Dropping the socket doesn't end them: nREPL keeps each session, and its thread, until `close`.
#[client_rule(severity = Warn, refs = [nrepl::SESSION_CLOSED, spec::CLOSE])]
pub fn close(audit: &Audit) {
    let (mut open, mut connections) = (Recent::default(), Connections::default());
    for event in audit.events() {
        connections.follow(&event);
        let Some(message) = Seen::new(&event) else { continue };
        if event.from == Side::Server {
            if let Some(session) = message.get("new-session") {
                open.insert(session.clone(), message.clone());
            }
        } else if message.is_op("close")
            && let Some(clone) = message.get("session").and_then(|session| open.remove(session))
        {
            audit.expect(&clone, true, String::new);
        }
    }
    for clone in open.into_messages().iter().filter(|clone| connections.was_left(clone.event())) {
        audit.expect(clone, false, || {
            "the client left with a session open, want a `close` for it".to_owned()
        });
    }
}

/// The client asks only for ops that the server has
///
/// `describe` lists them. A feature that relies on any other fails without telling the user why.
#[client_rule(severity = Warn, refs = [spec::DESCRIBE, nrepl::UNKNOWN_OP])]
pub fn unknown_op(audit: &Audit) {
    for reply in audit.replies().filter(|reply| reply.has("status")) {
        let request = reply.event().request.as_ref();
        if let Some(op) = request.and_then(|it| it.get("op")).filter(|op| op.is_string()) {
            audit.expect(&reply, !reply.has_status("unknown-op"), || {
                format!("the server doesn't have the op {op}, want only those in `describe`")
            });
        }
    }
}

/// What has become of each connection.
#[derive(Default)]
struct Connections {
    left_by_client: HashSet<u32>,
    /// Part of their traffic couldn't be decoded, so what seems to be missing may have been there.
    undecodable: HashSet<u32>,
}

impl Connections {
    fn follow(&mut self, event: &Event) {
        match (&event.kind, event.from) {
            (EventKind::Left(_), Side::Client) => self.left_by_client.insert(event.connection),
            (EventKind::Undecodable(_), _) => self.undecodable.insert(event.connection),
            _ => false,
        };
    }

    fn has_undecodable(&self, event: &Event) -> bool {
        self.undecodable.contains(&event.connection)
    }

    fn was_left(&self, event: &Event) -> bool {
        self.left_by_client.contains(&event.connection) && !self.has_undecodable(event)
    }
}
