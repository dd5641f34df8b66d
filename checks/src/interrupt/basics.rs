//! Stopping a sleeping eval, and what becomes of its session.

use std::time::Duration;

use proof::prelude::*;
use tokio::time::{Instant, sleep, timeout};

use crate::evidence::{
    calva, cider, cmdline, conjure, fireplace, nrepl, rebel, reply, reports, spec,
};
use crate::expect::{expect_status, expect_working};
use crate::interrupt::{Sleeper, skip_unless_reached};
use crate::setup::plain_eval;
use crate::{connection, describe, eval, session};

/// Nothing acknowledges that an eval has been queued, so it is given this long to get there.
const TIME_TO_QUEUE: Duration = Duration::from_millis(25);
/// Losing a queued eval is a race on some servers.
const QUEUE_ROUNDS: usize = 3;

/// An interrupt ends the running eval
///
/// It is the user's only way out of an endless loop, short of killing the server.
#[check(
    symptom = "an eval cannot be stopped",
    features = [Interrupt],
    requires = [describe::ops_dict, eval::value],
    ops = [interrupt],
    snippets = [sleep, value],
    refs = [cider::INTERRUPT, cider::DONE, calva::INTERRUPT, conjure::INTERRUPT, fireplace::INTERRUPT, reply::INTERRUPT, rebel::INTERRUPT, cmdline::INTERRUPT],
)]
pub async fn running(cx: &Context) -> Outcome {
    Sleeper::start(cx).await?.stop().await?;
    Ok(())
}

/// An interrupt needs no `interrupt-id`
///
/// Conjure and nREPL's own command line send none.
#[check(
    symptom = "interrupting does nothing",
    features = [Interrupt],
    requires = [running],
    refs = [conjure::INTERRUPT, cmdline::INTERRUPT, spec::INTERRUPT, reports::CONJURE_802],
)]
pub async fn no_id(cx: &Context) -> Outcome {
    let first = Sleeper::start(cx).await?;
    let started = Instant::now();
    first.stop().await.set_up()?;
    let wait = cx.short_wait(started.elapsed());

    let sleeper = Sleeper::start_in(cx, first.session.connection.session().await.set_up()?).await?;
    sleeper.session.request(Message::request("interrupt")).await?;
    if let Ok(done) =
        timeout(wait, sleeper.eval.until("`done` after the interrupt", Reply::is_done)).await
    {
        done?;
        return Ok(());
    }
    let control = sleeper.session.request(sleeper.interruption()).await?;
    sleeper.eval.until("`done` after a second interrupt", Reply::is_done).await?;
    expect!(
        control.has_status("session-idle"),
        "the eval still ran {:.1} s after an interrupt without an id, want it stopped; one with its id, sent as a control, stopped it",
        wait.as_secs_f64(),
    );
    Ok(())
}

/// The interrupted eval has the status `interrupted`
///
/// The draft spec puts it on the reply to the interrupt, but CIDER looks for it on the eval's.
#[check(
    severity = Warn,
    features = [Interrupt],
    requires = [running],
    refs = [nrepl::INTERRUPTED, cider::INTERRUPTED],
)]
pub async fn status(cx: &Context) -> Outcome {
    expect_status(&Sleeper::start(cx).await?.stop().await?, "interrupted", "the interrupted eval")
}

/// A session still evaluates code after an interrupt
///
/// Editors go on in the same session.
#[check(
    symptom = "the REPL dies after an interrupt",
    features = [Interrupt],
    requires = [running],
    refs = [fireplace::INTERRUPT, cider::SESSION, calva::SESSION, conjure::SESSION, reply::SESSION, rebel::SESSION],
)]
pub async fn survives(cx: &Context) -> Outcome {
    let sleeper = Sleeper::start(cx).await?;
    sleeper.stop().await.set_up()?;
    expect_working(cx, &sleeper.session, "after an interrupt, ").await
}

/// An eval that was waiting its turn runs after the interrupt
///
/// If it is dropped, it never gets `done`, and CIDER shows it as running for ever. Cancelling it
/// with `done` is a warning.
#[check(
    symptom = "a queued eval never finishes",
    features = [Interrupt],
    rare,
    requires = [survives],
    refs = [cider::SPINNER, cider::INTERRUPT, reports::NREPL_503],
)]
pub async fn queued(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    for _ in 0..QUEUE_ROUNDS {
        let sleeper = Sleeper::start_in(cx, session.clone()).await?;
        let queued = session.send(plain_eval(cx)).await?;
        sleep(TIME_TO_QUEUE).await;
        sleeper.stop().await?;
        session.request(plain_eval(cx)).await?;

        let reply = queued.so_far();
        expect!(
            reply.is_done(),
            "the eval queued before the interrupt has no `done`, though a later one has; want it run first"
        );
        if reply.values() != [cx.snippet("value").value.as_str()] {
            cx.warn(format!(
                "the eval queued before the interrupt gave {:?}, want it run",
                reply.values()
            ));
        }
    }
    Ok(())
}

/// An eval interrupted from another connection gets its `done` on its own
///
/// A client that is blocked on an eval, as neorepl is, interrupts from a second connection. If
/// `done` goes there, the first waits for ever.
#[check(
    symptom = "an interrupted eval never finishes",
    cause = "a session dies when its client leaves",
    rare,
    requires = [running, connection::concurrent],
    refs = [reports::NREPL_498, nrepl::INTERRUPTED],
)]
pub async fn other_connection(cx: &Context) -> Outcome {
    let sleeper = Sleeper::start(cx).await?;
    let other = sleeper.session.on(&cx.connect().await?);
    skip_unless_reached(&other.request(sleeper.interruption()).await?)?;

    let ends_eval =
        |message: &Seen| message.get("id") == Some(&sleeper.eval.id) && message.is_done();
    let has_strayed = |received: &[Seen]| received.iter().any(ends_eval);
    tokio::select! {
        biased;
        done = sleeper.eval.done() => { done?; }
        Ok(()) = other.connection.until("a misdirected `done`", has_strayed) => {}
    }
    expect!(
        !has_strayed(&other.connection.received()),
        "the eval's `done` came on the connection that interrupted it, want it on the one that sent the eval"
    );
    Ok(())
}

/// Interrupting an idle session gets `session-idle`
///
/// It tells a client that there was nothing to stop.
#[check(
    severity = Warn,
    features = [Interrupt],
    requires = [describe::ops_dict, session::clone],
    ops = [interrupt],
    refs = [nrepl::INTERRUPT_IDLE, cmdline::INTERRUPT],
)]
pub async fn idle(cx: &Context) -> Outcome {
    let reply = cx.session().await?.request(Message::request("interrupt")).await?;
    expect_status(&reply, "session-idle", "an interrupt of an idle session")
}

/// An interrupt that names another eval gets `interrupt-id-mismatch`, and stops nothing
///
/// An interrupt that comes just too late must not hit the next eval.
#[check(severity = Warn, requires = [running], refs = [nrepl::INTERRUPT_ID_MISMATCH])]
pub async fn id_mismatch(cx: &Context) -> Outcome {
    let sleeper = Sleeper::start(cx).await?;
    let mismatch = sleeper
        .session
        .request(Message::request("interrupt").with("interrupt-id", "proof-no-such-eval"))
        .await?;
    expect_status(&mismatch, "interrupt-id-mismatch", "an interrupt that names another eval")?;

    let had_ended = sleeper.eval.so_far().is_done();
    let proper = sleeper.session.request(sleeper.interruption()).await?;
    expect!(
        !had_ended && !proper.has_status("session-idle"),
        "the eval stopped all the same, want it to keep running"
    );
    sleeper.eval.done().await?;
    Ok(())
}
