//! What needs a history: the model behind `proof explore`, and checks of what it has found.

mod control;
mod evals;
mod model;
mod writer;

use std::time::Duration;

use proof::prelude::*;
use tokio::time::timeout;

use super::eval::back_to_back;
use crate::evidence::{cider, reports};
use crate::steps::{controlled_session, expect_working, given};
use crate::{eval, robust};

/// A server that holds output back gives no sign of having begun.
const SILENT_START: Duration = Duration::from_millis(150);
/// On a busy machine, the eval may be over before the client has left.
const DEPARTURES: usize = 2;

/// A quick eval doesn't overtake one that has more to do
///
/// A server that takes its evals a step at a time, without a queue, answers the shortest first.
#[check(
    area = "eval",
    severity = Warn,
    requires = [back_to_back, eval::stdout],
    snippets = [print, string, value],
    refs = [cider::PIPELINING],
)]
pub async fn no_overtaking(cx: &Context) -> Outcome {
    // Where even equal evals race, this would only show the same again, and not on every run.
    given(back_to_back(cx).await)?;
    cx.peer().close_all().await;
    let session = cx.session().await?;
    let longer = Message::eval(cx.snippet("print").with_text("proof-first").code);
    let literal = Message::eval(cx.snippet("string").with_text("proof").code);
    let evals = [longer, literal].map(|it| session.connection.prepare(session.address(it)));
    session.connection.write(&evals.each_ref().map(|eval| eval.request.encode()).concat()).await?;
    for eval in &evals {
        eval.done().await?;
    }
    let received = session.connection.received();
    let [first, second] = evals.each_ref().map(|eval| {
        received
            .iter()
            .position(|message| message.has("value") && message.get("id") == Some(&eval.id))
    });
    expect!(
        first.zip(second).is_none_or(|(first, second)| first < second),
        "of two evals in one write, the second gave its value first, want the order sent"
    );
    Ok(())
}

/// A session outlives an eval that ends after its client has left
///
/// The reply then can't be written. If that ends the session's thread, the client that comes back to
/// the session never gets an answer.
#[check(
    area = "robust",
    severity = Fail,
    disruptive,
    symptom = "a session is dead after a disconnect",
    requires = [robust::disconnect, super::robust::leaves_early],
    snippets = [print_then_wait, value],
    refs = [reports::BABASHKA_2227, reports::NREPL_509],
)]
pub async fn unwritable_reply(cx: &Context) -> Outcome {
    for _ in 0..DEPARTURES {
        let session = cx.session().await?;
        let slow = session.send(Message::eval(&cx.snippet("print-then-wait").code)).await?;
        let has_begun = slow.until("output", |reply| !reply.messages.is_empty());
        let _ = timeout(SILENT_START, has_begun).await;
        session.connection.vanish().await;

        let back = session.on(&controlled_session(cx).await?.connection);
        expect_working(cx, &back, "after its client left during an eval, ").await?;
        cx.peer().close_all().await;
    }
    Ok(())
}
