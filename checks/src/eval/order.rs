//! The order in which a session runs its evals.

use std::time::Duration;

use proof::prelude::*;
use tokio::time::{Instant, timeout};

use crate::evidence::{calva, cider, conjure, nrepl};
use crate::setup::{SILENT_START, given, plain_eval};
use crate::{eval, framing};

/// A warm nREPL keeps the order of one burst of 25 in eight, and of one burst of 100 in hundreds.
const BURST: usize = 100;
/// The quicker a server is, the narrower its race, so further bursts are sent for this long.
const BURSTING: Duration = Duration::from_millis(300);
const MOST_BURSTS: usize = 5;

/// An eval waits for the one that is running in its session
///
/// A definition and its first use may be a keystroke apart.
#[check(
    area = "eval",
    severity = Fail,
    symptom = "evals overtake each other",
    requires = [eval::value],
    snippets = [print_then_wait, value],
    refs = [cider::PIPELINING, calva::PIPELINING, conjure::PIPELINING],
)]
pub async fn waits_its_turn(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    let slow = session.send(Message::eval(&cx.snippet("print-then-wait").code)).await?;
    // A server that holds output back gives no sign of having begun.
    let _ = timeout(SILENT_START, slow.until("output", |reply| !reply.messages.is_empty())).await;
    let quick = session.request(plain_eval(cx)).await?;
    let slow = slow.done().await?;
    // `done` may come from another thread, a moment late, so it is the values that are compared.
    let arrival = |reply: &Reply| {
        reply.message_with("value").or(reply.messages.last()).map(|message| message.event().at)
    };
    expect!(
        arrival(&slow) <= arrival(&quick),
        "a later eval gave its value while an earlier one ran, want it to wait"
    );
    Ok(())
}

/// Evals that are sent back to back run in that order
///
/// A server that hands each request to a thread of its own lets them race.
#[check(
    area = "eval",
    severity = Warn,
    requires = [framing::joined_requests],
    snippets = [value],
    refs = [nrepl::CONCURRENT_REQUESTS, cider::PIPELINING],
)]
pub async fn back_to_back(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    let started = Instant::now();
    for _ in (0..MOST_BURSTS).take_while(|sent| *sent == 0 || started.elapsed() < BURSTING) {
        let evals: Vec<_> = (0..BURST)
            .map(|_| session.connection.prepare(session.address(plain_eval(cx))))
            .collect();
        let earlier = session.connection.received().len();
        session
            .connection
            .write(&evals.iter().flat_map(|eval| eval.request.encode()).collect::<Vec<_>>())
            .await?;
        for eval in &evals {
            eval.done().await?;
        }
        let received = session.connection.received();
        let values = received[earlier..].iter().filter(|message| message.has("value"));
        let order: Vec<_> = values
            .filter_map(|message| evals.iter().position(|eval| message.get("id") == Some(&eval.id)))
            .collect();
        for pair in order.windows(2) {
            let (first, second) = (pair[0] + 1, pair[1] + 1);
            expect!(
                first <= second,
                "of {BURST} evals in one write, number {first} ran before number {second}, want the order sent"
            );
        }
    }
    Ok(())
}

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
    cx.close_all().await;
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
