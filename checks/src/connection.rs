//! Several connections to one server.

use proof::prelude::*;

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

    let second = cx.connect().await.map_err(|_| {
        Stop::Violation("a second connection was refused, want it served".to_owned())
    })?;
    let pending = second.send(Message::request("describe")).await?;
    pending.until("`done` on a second connection", Reply::is_done).await?;
    Ok(())
}
