//! The order in which a session runs its evals.

use std::time::Duration;

use proof::prelude::*;
use tokio::time::Instant;

use crate::evidence::{calva, cider, conjure, nrepl};
use crate::setup::{plain_eval, skip_unless, start_slow_eval};
use crate::{eval, framing};

/// Evals in one write. nREPL reorders 7 in 8 bursts of 25, and nearly every burst of 100.
const BURST: usize = 100;
/// A fast server seldom loses the race, so bursts are repeated for this long.
const REPEAT_FOR: Duration = Duration::from_millis(300);
const MAX_BURSTS: usize = 5;

/// An eval waits for the one that is running in its session
///
/// A definition and its first use may be a keystroke apart.
#[check(
    symptom = "evals overtake each other",
    rare,
    requires = [eval::value],
    snippets = [print_then_wait, value],
    refs = [cider::PIPELINING, calva::PIPELINING, conjure::PIPELINING],
)]
pub async fn waits_its_turn(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    let slow = start_slow_eval(cx, &session).await?;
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
    severity = Warn,
    requires = [framing::joined_requests],
    snippets = [value],
    refs = [nrepl::CONCURRENT_REQUESTS, cider::PIPELINING],
)]
pub async fn back_to_back(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    let started = Instant::now();
    for _ in (0..MAX_BURSTS).take_while(|sent| *sent == 0 || started.elapsed() < REPEAT_FOR) {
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
        let lost = (0..BURST).filter(|number| !order.contains(number)).count();
        expect!(
            lost == 0,
            "of {BURST} evals in one write, {lost} gave no value, want one from each"
        );
    }
    Ok(())
}

/// A quick eval doesn't overtake one that has more to do
///
/// A server that takes its evals a step at a time, without a queue, answers the shortest first.
#[check(
    severity = Warn,
    requires = [eval::stdout],
    requires_pass = [back_to_back],
    snippets = [value],
    refs = [cider::PIPELINING],
)]
pub async fn no_overtaking(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    let longer = Message::eval(cx.snippet("print").with_text("proof").code);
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
    skip_unless(evals[0].so_far().out().contains("proof"), "`print` printed nothing")?;
    skip_unless(first.is_some() && second.is_some(), "`print` or `string` gave no value")?;
    expect!(
        first < second,
        "of two evals in one write, the second gave its value first, want the order sent"
    );
    Ok(())
}
