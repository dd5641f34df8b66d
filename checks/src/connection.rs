//! Several connections to one server.

use proof::prelude::*;
use proof::wire::WireError;

use crate::evidence::{cider, nrepl};
use crate::{describe, session};

/// A second connection is served while the first is open
///
/// CIDER opens another connection for a second REPL, and people run other tools beside their
/// editor. A server that takes one at a time leaves them all hanging.
#[check(
    severity = Fail,
    symptom = "a second REPL hangs",
    requires = [describe::reply, session::clone],
    refs = [cider::SECOND_CONNECTION, nrepl::CONNECTION_LOOP],
)]
pub async fn concurrent(cx: &Context) -> Outcome {
    let first = cx.session().await?;
    first.control(Message::request("describe")).await.set_up()?;

    let second = expect_connection(cx, "while another connection was open, ").await?;
    let pending = second.send(Message::request("describe")).await?;
    pending.until("`done` on a second connection", Reply::is_done).await?;
    Ok(())
}

/// Connects, where a refusal is the server's fault. `when` begins the message.
pub(crate) async fn expect_connection(cx: &Context, when: &str) -> Outcome<Connection> {
    cx.peer().connect().await.map_err(|error| match error {
        WireError::OutOfResources(_) => error.into(),
        _ => Stop::Violation(format!("{when}{error}")),
    })
}
