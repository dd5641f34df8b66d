//! `interrupt`: stopping an eval, and what becomes of its session.

use std::time::Duration;

use proof::prelude::*;
use tokio::time::{Instant, sleep, timeout};

use crate::evidence::{
    calva, cider, cmdline, conjure, fireplace, nrepl, rebel, reply, reports, spec,
};
use crate::steps::{expect_status, expect_working, plain_eval};
use crate::{connection, describe, eval};

/// A server that holds output back gives no sign that an eval has begun. It is taken to have
/// after this long, plus several times what a plain eval took.
const SILENT_START: Duration = Duration::from_secs(1);
/// Nothing acknowledges that an eval has been queued, so it is given this long to get there.
const QUEUEING: Duration = Duration::from_millis(25);
/// Losing a queued eval is a race on some servers.
const QUEUE_ROUNDS: usize = 3;

/// An eval of the `sleep` snippet that is under way.
pub(crate) struct Sleeper {
    pub session: Session,
    pub eval: Pending,
}

impl Sleeper {
    pub async fn start(cx: &Context) -> Outcome<Self> {
        Self::start_in(cx, cx.session().await?).await
    }

    pub async fn start_in(cx: &Context, session: Session) -> Outcome<Self> {
        Self::start_with(cx, session, Message::eval(&cx.snippet("sleep").code)).await
    }

    /// `request` begins by printing what `sleep` does.
    pub async fn start_with(cx: &Context, session: Session, request: Message) -> Outcome<Self> {
        let snippet = cx.snippet("sleep");
        let started = Instant::now();
        session.request(plain_eval(cx)).await.set_up()?;
        let patience = SILENT_START + started.elapsed() * 5;

        let earlier = session.connection.received().len();
        let eval = session.send(request).await.set_up()?;
        let has_begun = |received: &[Seen]| {
            let own = || {
                received[earlier..]
                    .iter()
                    .filter(|message| message.get("id").is_none_or(|id| *id == eval.id))
            };
            Seen::join(own(), "out").contains(&snippet.out)
                || own().any(|message| message.is_done())
        };
        match timeout(patience, session.connection.until("the first output of `sleep`", has_begun))
            .await
        {
            Ok(Err(proof::wire::WireError::Timeout { .. })) | Err(_) => {
                cx.note("`sleep` showed no output while it ran")
            }
            Ok(begun) => begun.set_up()?,
        }
        if eval.so_far().is_done() {
            return Err(Skip::prerequisite(format!(
                "{} ended by itself, so there was nothing to interrupt",
                eval.request.without("id").without("session")
            ))
            .into());
        }
        Ok(Self { session, eval })
    }

    pub fn interruption(&self) -> Message {
        Message::request("interrupt").with("interrupt-id", &self.eval.id)
    }

    /// Sends an interrupt, and returns the eval's reply once both are done.
    pub async fn stop_with(&self, interrupt: Message) -> Outcome<Reply> {
        self.session.request(interrupt).await?;
        Ok(self.eval.until("`done` after the interrupt", Reply::is_done).await?)
    }

    pub async fn stop(&self) -> Outcome<Reply> {
        self.stop_with(self.interruption()).await
    }
}

/// Skips if the reply to an interrupt shows that the session can't be reached from there.
pub(crate) fn skip_unless_reached(reply: &Reply) -> Outcome {
    match ["unknown-session", "session-idle", "error"]
        .into_iter()
        .find(|status| reply.has_status(status))
    {
        Some(status) => {
            Err(Skip::not_offered(format!("an interrupt from another connection gets `{status}`"))
                .into())
        }
        None => Ok(()),
    }
}

/// An interrupt ends the running eval
///
/// It is the user's only way out of an endless loop, short of killing the server.
#[check(
    severity = Fail,
    symptom = "an eval cannot be stopped",
    requires = [describe::ops_dict, eval::value],
    ops = [interrupt],
    snippets = [sleep, value],
    refs = [cider::INTERRUPT, cider::DONE, calva::INTERRUPT, conjure::INTERRUPT, fireplace::INTERRUPT, reply::INTERRUPT, rebel::INTERRUPT, cmdline::INTERRUPT],
)]
pub async fn running(cx: &Context) -> Outcome {
    Sleeper::start(cx).await?.stop().await.map(drop)
}

/// An interrupt needs no `interrupt-id`
///
/// Conjure and nREPL's own command line send none.
#[check(
    severity = Fail,
    symptom = "interrupting does nothing",
    requires = [running],
    refs = [conjure::INTERRUPT, cmdline::INTERRUPT, spec::INTERRUPT, reports::CONJURE_802],
)]
pub async fn no_id(cx: &Context) -> Outcome {
    let first = Sleeper::start(cx).await?;
    let started = Instant::now();
    first.stop().await.set_up()?;
    let wait = cx.peer().options().short_wait(started.elapsed());

    let sleeper = Sleeper::start_in(cx, first.session.connection.session().await.set_up()?).await?;
    sleeper.session.request(Message::request("interrupt")).await?;
    if let Ok(done) =
        timeout(wait, sleeper.eval.until("`done` after the interrupt", Reply::is_done)).await
    {
        return Ok(done.map(drop)?);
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
#[check(severity = Warn, requires = [running], refs = [nrepl::INTERRUPTED, cider::INTERRUPTED])]
pub async fn status(cx: &Context) -> Outcome {
    expect_status(&Sleeper::start(cx).await?.stop().await?, "interrupted", "the interrupted eval")
}

/// A session still evaluates code after an interrupt
///
/// Editors go on in the same session.
#[check(
    severity = Fail,
    symptom = "the REPL dies after an interrupt",
    requires = [running],
    refs = [fireplace::INTERRUPT, cider::SESSION, calva::SESSION, conjure::SESSION, reply::SESSION, rebel::SESSION],
)]
pub async fn survives(cx: &Context) -> Outcome {
    let sleeper = Sleeper::start(cx).await?;
    sleeper.stop().await.set_up()?;
    expect_working(cx, &sleeper.session, "after an interrupt, ").await.map(drop)
}

/// An eval that was waiting its turn runs after the interrupt
///
/// If it is dropped, it never gets `done`, and CIDER shows it as running for ever.
#[check(
    severity = Fail,
    symptom = "a queued eval never finishes",
    requires = [survives],
    refs = [cider::SPINNER, cider::INTERRUPT, reports::NREPL_503],
)]
pub async fn queued(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    for _ in 0..QUEUE_ROUNDS {
        let sleeper = Sleeper::start_in(cx, session.clone()).await?;
        let queued = session.send(plain_eval(cx)).await?;
        sleep(QUEUEING).await;
        sleeper.stop().await?;
        session.request(plain_eval(cx)).await?;

        let reply = queued.so_far();
        expect!(
            reply.is_done(),
            "the eval queued before the interrupt has no `done`, though a later one has; want it run first"
        );
        expect_eq!(
            reply.values(),
            [cx.snippet("value").value.as_str()],
            "the eval queued before the interrupt gave"
        );
    }
    Ok(())
}

/// An eval interrupted from another connection gets its `done` on its own
///
/// A client that is blocked on an eval, as neorepl is, interrupts from a second connection. If
/// `done` goes there, the first waits for ever.
#[check(
    severity = Fail,
    symptom = "an interrupted eval never finishes",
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
        done = sleeper.eval.done() => drop(done?),
        Ok(()) = other.connection.until("nothing", has_strayed) => {}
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
    requires = [describe::ops_dict, crate::session::clone],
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
    Ok(sleeper.eval.done().await.map(drop)?)
}
