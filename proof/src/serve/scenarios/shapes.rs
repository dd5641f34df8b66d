//! Legal ways of spreading the same content over messages.

use super::evals::is_exception_report;
use crate::bencode::Dict;
use crate::serve::Layer;
use crate::serve::layer::{envelope, replies};
use crate::wire::Message;

fn merged(first: Option<Message>, second: &Message) -> Message {
    first.iter().flat_map(Message::iter).chain(second.iter()).collect()
}

pub fn value_with_done() -> Box<dyn Layer> {
    let mut held = None;
    replies(move |_, reply| {
        if reply.is_done() {
            return vec![merged(held.take(), &reply)];
        }
        let earlier = held.take().into_iter();
        if reply.has("value") && !reply.has("status") {
            held = Some(reply);
            return earlier.collect();
        }
        earlier.chain([reply]).collect()
    })
}

/// Holds an exception's report back, and has `report` send it along with the message that has `ex`.
fn reporting(report: fn(Option<Message>, Message) -> Vec<Message>) -> Box<dyn Layer> {
    let mut held = None;
    replies(move |_, reply| {
        if reply.has("ex") {
            return report(held.take(), reply);
        }
        let earlier = held.take().into_iter();
        if is_exception_report(&reply) {
            held = Some(reply);
            return earlier.collect();
        }
        earlier.chain([reply]).collect()
    })
}

pub fn err_after_error() -> Box<dyn Layer> {
    reporting(|err, ex| [ex].into_iter().chain(err).collect())
}

pub fn err_with_ex() -> Box<dyn Layer> {
    reporting(|err, ex| vec![merged(err, &ex)])
}

pub fn unknown_keys() -> Box<dyn Layer> {
    replies(|request, reply| {
        let state = (reply.is_done() && request.evaluates()).then(|| {
            let changes = Dict::new().with("user", Dict::new());
            envelope(&reply).with("status", ["state"]).with("changed-namespaces", changes)
        });
        state.into_iter().chain([reply.with("timestamp", "2001-02-03 04:05:06")])
    })
}
