//! What else an interrupt must stop, and what it must leave alone.

use std::time::Duration;

use proof::prelude::*;
use tokio::time::{sleep, timeout};

use crate::evidence::{calva, cider, nrepl, reports};
use crate::expect::{expect_effect, expect_no_error, expect_status, expect_working};
use crate::interrupt::{self, Sleeper};
use crate::output::HEAD_START;
use crate::setup::{fresh_name, given, plain_eval, skip_unless, unknown_session_id};
use crate::{describe, eval, load_file, robust, session};

/// Several steps of `count-up`.
const BETWEEN_COUNTS: Duration = Duration::from_millis(50);
/// `spin` ends by itself after 300 ms.
const WAIT_FOR_SPIN: Duration = Duration::from_millis(800);

/// An interrupt leaves the session's state
///
/// A server that replaces the session's thread may lose its bindings with it.
#[check(
    symptom = "an interrupt resets the REPL",
    features = [Interrupt],
    requires = [interrupt::survives],
    refs = [cider::INTERRUPT, calva::INTERRUPT],
)]
pub async fn keeps_state(cx: &Context) -> Outcome {
    let (session, setting) = (cx.session().await?, cx.snippet("set-var"));
    session.eval(&setting.code).await.set_up()?;
    given(expect_effect(&session, setting, "even without an interrupt, ").await)?;
    Sleeper::start_in(cx, session.clone()).await?.stop().await.set_up()?;
    expect_effect(&session, setting, "after an interrupt, ").await
}

/// An interrupt of an idle session doesn't hit the next eval
///
/// Users press the key twice, or just too late. A flag that stays set stops what they do next.
#[check(
    symptom = "a late interrupt kills the next eval",
    features = [Interrupt],
    rare,
    requires = [interrupt::survives],
    snippets = [value],
    refs = [cider::INTERRUPT, calva::INTERRUPT, nrepl::INTERRUPT_IDLE],
)]
pub async fn too_late(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    let finished = session.send(plain_eval(cx)).await?;
    finished.done().await.set_up()?;
    // The session may count as busy for a moment after `done`, but not after another request.
    session
        .request(Message::request("interrupt").with("interrupt-id", "proof-no-such-eval"))
        .await?;
    session.request(Message::request("interrupt").with("interrupt-id", &finished.id)).await?;
    expect_working(cx, &session, "after an interrupt that came too late, ").await
}

/// An interrupt stops nothing in another session
///
/// One REPL's Ctrl-C must not kill another's long job.
#[check(
    symptom = "an interrupt hits other REPLs",
    features = [Interrupt],
    rare,
    alone,
    isolation,
    requires = [robust::sessions_at_once],
    refs = [cider::INTERRUPT, cider::SECOND_CONNECTION],
)]
pub async fn other_session(cx: &Context) -> Outcome {
    let (spared, stopped) = tokio::try_join!(Sleeper::start(cx), Sleeper::start(cx))?;
    stopped.stop().await?;
    // A round trip, so that any harm has had the time to show.
    stopped.session.request(plain_eval(cx)).await.set_up()?;
    let had_ended = spared.eval.so_far().is_done();
    let reply = spared.session.request(spared.interruption()).await?;
    expect!(
        !had_ended && !reply.has_status("session-idle"),
        "another session's eval stopped too, want it to keep running"
    );
    spared.eval.done().await?;
    Ok(())
}

/// An interrupt in an unknown session gets `unknown-session`
///
/// It is what a client that has lost its session needs to hear.
#[check(
    severity = Warn,
    cause = "session ids are ignored",
    requires = [interrupt::idle, session::unknown],
    refs = [nrepl::SESSION_LOOKUP],
)]
pub async fn unknown_session(cx: &Context) -> Outcome {
    let request = Message::request("interrupt").with("session", unknown_session_id());
    expect_status(
        &cx.connect().await?.request(request).await?,
        "unknown-session",
        "an interrupt in an unknown session",
    )
}

/// A `load-file` can be interrupted
///
/// A file can hang as well as a form.
#[check(
    symptom = "loading cannot be stopped",
    features = [Interrupt],
    rare,
    requires = [interrupt::running, load_file::value],
    refs = [cider::INTERRUPT, calva::INTERRUPT],
)]
pub async fn loading(cx: &Context) -> Outcome {
    let request = load_file::load(&cx.snippet("sleep").code);
    let load = Sleeper::start_with(cx, cx.session().await?, request).await?.stop().await?;
    // If an eval lacks the status too, that is for `interrupt.status`.
    if !load.has_status("interrupted")
        && given(Sleeper::start(cx).await?.stop().await)?.has_status("interrupted")
    {
        cx.warn(format!(
            "the interrupted load had the status {:?}, want \"interrupted\" in it",
            load.statuses()
        ));
    }
    Ok(())
}

/// Code that is reported as interrupted changes nothing more
///
/// A server that only stops listening to an eval leaves it running behind the user's back.
#[check(
    symptom = "interrupted code keeps running",
    features = [Interrupt],
    disruptive,
    requires = [describe::ops_dict, eval::value],
    ops = [interrupt],
    snippets = [sleep, value],
    refs = [reports::CURSIVE_2864, cider::INTERRUPTED, calva::INTERRUPT],
)]
pub async fn stops_code(cx: &Context) -> Outcome {
    let Snippet { code, usage, .. } = cx.snippet("count-up").with("name", &fresh_name());
    let counter = Sleeper::start_with(cx, cx.session().await?, Message::eval(code)).await?;
    let reply = given(counter.stop().await)?;
    skip_unless(
        reply.has_status("interrupted"),
        "the server didn't report the eval as interrupted",
    )?;
    let count = async || {
        sleep(BETWEEN_COUNTS).await;
        let reply = given(counter.session.eval(&usage).await)?;
        given(expect_no_error(&reply, "reading the counter")).map(|()| reply.values())
    };
    // The first wait is for the step that was under way.
    let (first, second) = (count().await?, count().await?);
    expect!(
        first == second,
        "after `interrupted`, the counter went from {first:?} to {second:?}, want it stopped"
    );
    Ok(())
}

/// A busy loop is reported as interrupted only if it stopped
///
/// A user who is told that it was interrupted doesn't expect it to go on changing things.
#[check(severity = Warn, requires = [interrupt::survives], refs = [reports::CURSIVE_2864])]
pub async fn busy_loop(cx: &Context) -> Outcome {
    let spin = Message::eval(&cx.snippet("spin").code);
    // On a busy machine, the loop may end before the interrupt arrives, so there are three tries.
    let mut was_running = false;
    for _ in 0..3 {
        match Sleeper::start_with(cx, cx.session().await?, spin.clone()).await {
            Err(Stop::Skip(_)) => {}
            started => {
                let spinner = started?;
                was_running = true;
                if spinner.stop().await?.has_status("interrupted") {
                    return expect_stopped(cx, &spinner).await;
                }
            }
        }
        cx.close_all().await;
    }
    skip_unless(was_running, "`spin` ended before it could be interrupted")?;
    cx.note("the server didn't report the loop as interrupted");
    Ok(())
}

async fn expect_stopped(cx: &Context, spinner: &Sleeper) -> Outcome {
    // A value that comes at once is that of a statement before the loop.
    let has_value = |reply: &Reply| {
        let is_after_loop = |it: &&Seen| it.event().at > reply.messages[0].event().at + HEAD_START;
        reply.messages.iter().filter(is_after_loop).chain(&reply.late).any(|it| it.has("value"))
    };
    let _ = timeout(WAIT_FOR_SPIN, spinner.eval.until("its value", has_value)).await;
    expect!(
        !has_value(&spinner.eval.so_far()),
        "the loop was reported as interrupted, yet ran on and gave its value; want it stopped"
    );
    expect_working(cx, &spinner.session, "after interrupting a busy loop, ").await
}
