//! Making a session, keeping state in it, and closing it.

use proof::prelude::*;

use crate::evidence::{
    calva, cider, cmdline, conjure, fireplace, nrepl, rebel, reply, reports, spec,
};
use crate::expect::{expect_status, expect_value, expect_working, fault_for, shown};
use crate::setup::{plain_eval, skip_unless, unknown_session_id};
use crate::{connection, eval};

/// `clone` gives a new session each time
///
/// Every editor clones a session as it connects, and CIDER clones two. Calva takes each message of
/// the reply for another session.
#[check(
    symptom = "cannot connect",
    features = [Connect],
    refs = [cider::CLONE, calva::CLONE, conjure::CLONE, fireplace::CLONE, reply::CLONE, rebel::CLONE, cmdline::CLONE],
)]
pub async fn clone(cx: &Context) -> Outcome {
    let connection = cx.connect().await?;
    let mut ids = Vec::new();
    for which in ["first", "second"] {
        let reply = connection.request(Message::request("clone")).await?;
        let (id, found) = (reply.text("new-session"), shown(reply.get("new-session")));
        expect!(
            id.is_some(),
            "the {which} clone's `new-session` is {found}, want a string that is not empty"
        );
        // No client compares them. `session.isolated` shows the harm.
        if ids.contains(&id) {
            cx.warn(format!("both clones gave the session {found}, want two different ones"));
        }
        ids.push(id);
    }
    // The second reply has come, so the first is surely whole.
    let received = connection.received();
    let first: Vec<_> =
        received.iter().filter(|it| it.get("id") == received[0].get("id")).collect();
    if first.len() > 1 {
        cx.breaks(
            [calva::CLIENT],
            format!("`clone` got {} messages, want one with `new-session` and `done`", first.len()),
        );
    }
    Ok(())
}

/// A definition lasts from one eval to the next
///
/// A REPL is used by building a program up, a form at a time.
#[check(
    symptom = "definitions vanish",
    requires = [eval::value],
    snippets = [value],
    refs = [cider::SESSION, calva::SESSION, conjure::SESSION, fireplace::SESSION, reply::SESSION, rebel::SESSION, spec::SESSIONS],
)]
pub async fn persistent(cx: &Context) -> Outcome {
    let (session, define) = (cx.session().await?, cx.snippet("define"));
    session.eval(&define.code).await?;
    session.request(plain_eval(cx)).await?;
    expect_value(&session, &define.usage, &define.value, &format!("after {:?}, ", define.code))
        .await
}

/// A session can be used from another connection
///
/// On nREPL a session belongs to the server, so a client that reconnects finds its state again.
#[check(
    severity = Warn,
    symptom = "state is lost on reconnecting",
    cause = "session ids are ignored",
    requires = [eval::value, connection::concurrent],
    refs = [nrepl::SESSION_LOOKUP, conjure::ADOPT_SESSION, reports::NREPL_183, reports::BABASHKA_NREPL_72],
)]
pub async fn across_connections(cx: &Context) -> Outcome {
    let (session, state) = (session_with_state(cx).await?, cx.snippet("session-state"));
    let elsewhere = session.on(&cx.connect().await?);
    expect_value(&elsewhere, &state.usage, &state.value, "on a second connection, ").await
}

/// A session that holds the `session-state` snippet's state, and has shown that it does.
pub(crate) async fn session_with_state(cx: &Context) -> Outcome<Session> {
    let (session, state) = (cx.session().await?, cx.snippet("session-state"));
    session.eval(&state.code).await.set_up()?;
    let values = session.eval(&state.usage).await.set_up()?.values();
    let Snippet { code, usage, value, .. } = state;
    let explanation =
        format!("even in one session, {usage:?} after {code:?} gave {values:?}, not {value:?}");
    skip_unless(values == [value.as_str()], explanation)?;
    // Reading the state may have changed it.
    session.eval(&state.code).await.set_up()?;
    Ok(session)
}

/// Sessions keep their state to themselves
///
/// CIDER runs its own evals in a second session so that they leave the user's `*1` alone.
#[check(
    symptom = "tooling clobbers *1",
    cause = "session ids are ignored",
    isolation,
    requires = [eval::value],
    refs = [cider::TOOLING_SESSION, reply::CLONE, rebel::CLONE, reports::BABASHKA_NREPL_72],
)]
pub async fn isolated(cx: &Context) -> Outcome {
    let (first, state) = (session_with_state(cx).await?, cx.snippet("session-state"));
    let second = sibling_of(&first).await?;
    let values = second.eval(&state.usage).await?.values();
    expect!(
        !values.contains(&state.value),
        "after {:?} in one session, {:?} gave {values:?} in another, want anything else",
        state.code,
        state.usage,
    );
    // An error in the second session proves nothing if that session can't evaluate at all.
    expect_working(cx, &second, "in a second session, ").await?;
    expect_value(&first, &state.usage, &state.value, "after evals in another session, ").await
}

/// An eval needs no session
///
/// Calva and fireplace both evaluate something before they have cloned one.
#[check(
    symptom = "cannot connect",
    features = [Connect],
    requires = [eval::value],
    refs = [calva::HANDSHAKE, fireplace::HANDSHAKE],
)]
pub async fn ephemeral(cx: &Context) -> Outcome {
    let values = cx.connect().await?.request(plain_eval(cx)).await?.values();
    let Snippet { code, value, .. } = cx.snippet("value");
    if values != [value.as_str()] {
        // Calva goes on once it has `done`, and fireplace would rather ask for the class path.
        let fireplace = (!cx.offers("classpath")).then_some(fireplace::CLIENT);
        let problem =
            format!("with no session, evaluating {code:?} gave {values:?}, want [{value:?}]");
        fault_for(cx, fireplace.as_slice(), problem);
    }
    Ok(())
}

/// `close` is answered with `session-closed`
///
/// fireplace forgets a session only when it sees that status, though the stale entry does no harm.
#[check(
    severity = Warn,
    symptom = "closed sessions pile up",
    requires = [clone],
    refs = [fireplace::SESSION_CLOSED, nrepl::SESSION_CLOSED],
)]
pub async fn close(cx: &Context) -> Outcome {
    let reply = cx.session().await?.request(Message::request("close")).await?;
    expect_status(&reply, "session-closed", "`close`")
}

/// A request in an unknown session gets `unknown-session`
///
/// That status is how Conjure learns that it must make a new session, as after a restart. If
/// the eval gives its value all the same, Conjure carries on, so that is only a warning.
#[check(
    symptom = "a lost session is never replaced",
    cause = "session ids are ignored",
    rare,
    snippets = [value],
    refs = [conjure::UNKNOWN_SESSION, nrepl::SESSION_LOOKUP],
)]
pub async fn unknown(cx: &Context) -> Outcome {
    let reply =
        cx.connect().await?.request(plain_eval(cx).with("session", unknown_session_id())).await?;
    grade_lost_session(cx, &reply, "an eval in a session that never existed");
    Ok(())
}

fn grade_lost_session(cx: &Context, reply: &Reply, subject: &str) {
    if let Err(Stop::Violation(problem)) = expect_status(reply, "unknown-session", subject) {
        if reply.values().is_empty() {
            cx.breaks([conjure::CLIENT], problem);
        } else {
            cx.warn(problem);
        }
    }
}

/// A closed session is unknown
///
/// If it lives on, `close` frees nothing, which is a warning. If it is gone without that status,
/// Conjure never learns that it needs another.
#[check(
    symptom = "a lost session is never replaced",
    cause = "session ids are ignored",
    rare,
    requires = [clone],
    snippets = [value],
    refs = [conjure::UNKNOWN_SESSION, nrepl::SESSION_CLOSED],
)]
pub async fn closed(cx: &Context) -> Outcome {
    require_close(cx)?;
    let session = sibling_of(&cx.session().await?).await?;
    session.request(Message::request("close")).await.set_up()?;
    grade_lost_session(cx, &session.request(plain_eval(cx)).await?, "an eval in a closed session");
    Ok(())
}

/// A further session on the same connection. A server may close the socket with its last session,
/// so a check that goes on after `close` closes this one.
pub(crate) async fn sibling_of(session: &Session) -> Outcome<Session> {
    session.connection.session().await.set_up()
}

pub(crate) fn require_close(cx: &Context) -> Outcome {
    skip_unless(cx.can_close_sessions(), "`close` gets no answer")
}
