//! Ops that a server doesn't have.

use proof::prelude::*;

use crate::evidence::{calva, conjure, nrepl, spec};
use crate::steps::shown;

const NO_SUCH_OP: &str = "proof/no-such-op";

/// An unknown op gets `unknown-op`
///
/// Conjure sends an op that many servers lack, and waits for the answer before it connects, so
/// silence fails. No editor depends on the status, as they ask `describe` first.
#[check(
    severity = Warn,
    symptom = "connecting stalls",
    refs = [conjure::LS_SESSIONS, nrepl::UNKNOWN_OP, spec::UNKNOWN_OP],
)]
pub async fn unknown(cx: &Context) -> Outcome {
    let reply = cx.connect().await?.request(Message::request(NO_SUCH_OP)).await?;
    if !reply.has_status("unknown-op") {
        let statuses = reply.statuses();
        cx.fault(
            &[nrepl::UNKNOWN_OP],
            format!("the op {NO_SUCH_OP} had the status {statuses:?}, want \"unknown-op\" in it"),
        );
    } else if !reply.has_status("error") {
        cx.note("nREPL also has `error` in the status");
    }
    Ok(())
}

/// The reply to an unknown op names it
///
/// Calva puts that name in its error message, which otherwise says "undefined".
#[check(severity = Warn, requires = [unknown], refs = [nrepl::UNKNOWN_OP, calva::UNKNOWN_OP_ECHO])]
pub async fn unknown_echo(cx: &Context) -> Outcome {
    let reply = cx.connect().await?.request(Message::request(NO_SUCH_OP)).await?;
    expect!(
        reply.text("op").as_deref() == Some(NO_SUCH_OP),
        "the reply's `op` is {}, want {NO_SUCH_OP:?}",
        shown(reply.get("op"))
    );
    Ok(())
}
