//! Listing, cloning and closing sessions.

use std::time::Duration;

use proof::prelude::*;

use crate::evidence::{cider, conjure, fireplace, nrepl, reports, spec};
use crate::expect::{expect_effect, expect_status, expect_working, shown};
use crate::interrupt::{self, Sleeper};
use crate::session::{self, require_close, session_with_state, sibling_of};
use crate::setup::{controlled_session, given, unknown_session_id};
use crate::{describe, eval};

const SESSIONS_CYCLED: usize = 10;

async fn close(session: &Session) -> Outcome<Reply> {
    Ok(session.request(Message::request("close")).await?)
}

async fn listed(connection: &Connection) -> Outcome<Vec<Value>> {
    let reply = connection.request(Message::request("ls-sessions")).await?;
    let sessions = reply.get("sessions");
    let list = sessions.and_then(Value::as_list).map(<[Value]>::to_vec);
    list.ok_or_else(|| Stop::Violation(format!("`sessions` is {}, want a list", shown(sessions))))
}

/// `ls-sessions` lists the sessions that were cloned
///
/// Commands that offer a choice of sessions go by that list. Conjure makes a new session if it is empty.
#[check(
    severity = Warn,
    symptom = "sessions cannot be found",
    features = [Connect],
    requires = [describe::ops_dict, session::clone],
    ops = [ls_sessions],
    refs = [conjure::LS_SESSIONS, cider::LS_SESSIONS, nrepl::LS_SESSIONS, reports::BABASHKA_346],
)]
pub async fn list(cx: &Context) -> Outcome {
    let first = cx.session().await?;
    let second = sibling_of(&first).await?;
    let sessions = listed(&first.connection).await?;
    let odd = sessions.iter().find(|id| !id.is_string());
    expect!(odd.is_none(), "`sessions` has {}, want only ids", shown(odd));
    for Session { id, .. } in [first, second] {
        let count = sessions.iter().filter(|other| **other == id).count();
        expect!(count == 1, "`sessions` is {}, want {id} in it once", Value::List(sessions));
    }
    Ok(())
}

/// A closed session is no longer listed
///
/// Conjure would adopt it.
#[check(
    symptom = "a dead session is adopted",
    features = [Connect],
    rare,
    requires_pass = [list, session::closed],
    refs = [conjure::ADOPT_SESSION, nrepl::LS_SESSIONS],
)]
pub async fn list_closed(cx: &Context) -> Outcome {
    let session = sibling_of(&cx.session().await?).await?;
    close(&session).await.set_up()?;
    expect!(
        !listed(&session.connection).await?.contains(&session.id),
        "a closed session is still listed, want it gone"
    );
    Ok(())
}

/// A clone of a session begins with that session's state
///
/// fireplace runs background work in a clone, so that it has the user's settings.
#[check(
    severity = Warn,
    requires = [session::isolated],
    refs = [fireplace::SCRATCH_SESSION, reports::NREPL_57],
)]
pub async fn clone_inherits(cx: &Context) -> Outcome {
    let (parent, setting) = (cx.session().await?, cx.snippet("set-var"));
    parent.eval(&setting.code).await.set_up()?;
    given(expect_effect(&parent, setting, "even in one session, ").await)?;
    let clone =
        parent.connection.session_from(&parent.request(Message::request("clone")).await?)?;
    expect_effect(&clone, setting, &format!("in a clone made after {:?}, ", setting.code)).await
}

/// A clone of a session is a session of its own
///
/// fireplace evaluates in a clone and closes it, which must not touch the user's.
#[check(
    symptom = "background work clobbers the REPL",
    rare,
    requires = [close_one, session::isolated],
    snippets = [value],
    refs = [fireplace::SCRATCH_SESSION, spec::CLONE],
)]
pub async fn clone_apart(cx: &Context) -> Outcome {
    require_close(cx)?;
    let parent = session_with_state(cx).await?;
    let clone =
        parent.connection.session_from(&parent.request(Message::request("clone")).await?)?;
    expect!(
        clone.id != parent.id,
        "a clone of the session {} has the same id, want another",
        parent.id
    );
    expect_working(cx, &clone, "in a clone of a session, ").await?;
    close(&clone).await?;
    expect_effect(&parent, cx.snippet("session-state"), "after its clone was used and closed, ")
        .await
}

/// Cloning an unknown session gets `unknown-session`
///
/// A fresh session in its place would lack the state that the client counts on.
#[check(
    severity = Warn,
    cause = "session ids are ignored",
    requires = [session::unknown, session::clone],
    refs = [nrepl::SESSION_LOOKUP],
)]
pub async fn clone_unknown(cx: &Context) -> Outcome {
    let request = Message::request("clone").with("session", unknown_session_id());
    expect_status(
        &cx.connect().await?.request(request).await?,
        "unknown-session",
        "a clone of an unknown session",
    )
}

/// Closing one session leaves the others and the connection
///
/// Editors have several on one socket, and close them one at a time.
#[check(
    symptom = "closing a session kills the others",
    rare,
    requires = [eval::value],
    snippets = [value],
    refs = [fireplace::SCRATCH_SESSION, spec::CLOSE],
)]
pub async fn close_one(cx: &Context) -> Outcome {
    require_close(cx)?;
    let kept = controlled_session(cx).await?;
    close(&sibling_of(&kept).await?).await?;
    expect_working(cx, &kept, "after another session was closed, ").await
}

/// Closing a session twice is answered
///
/// A client that cleans up can't know that the session is gone already.
#[check(
    severity = Warn,
    cause = "session ids are ignored",
    requires = [session::closed],
    refs = [nrepl::SESSION_LOOKUP],
)]
pub async fn close_twice(cx: &Context) -> Outcome {
    let session = sibling_of(&controlled_session(cx).await?).await?;
    close(&session).await.set_up()?;
    expect_status(&close(&session).await?, "unknown-session", "a second `close`")
}

/// A busy session can be closed
///
/// Quitting a REPL that hangs is the user's last resort.
#[check(
    symptom = "a busy REPL cannot be quit",
    rare,
    disruptive,
    requires = [close_one, interrupt::running],
    refs = [cider::CLOSE_WAITS, spec::CLOSE],
)]
pub async fn close_busy(cx: &Context) -> Outcome {
    require_close(cx)?;
    let other = cx.session().await?;
    close(&Sleeper::start_in(cx, sibling_of(&other).await?).await?.session).await?;
    expect_working(cx, &other, "after a busy session was closed, ").await
}

/// Closed sessions don't keep their threads
///
/// Tools that clone a session for each request would run the server out of them.
#[check(
    severity = Warn,
    alone,
    requires = [close_one, eval::value],
    snippets = [value],
    refs = [reports::NREPL_152],
)]
pub async fn close_frees(cx: &Context) -> Outcome {
    require_close(cx)?;
    let (session, code) = (cx.session().await?, &cx.snippet("thread-count").code);
    let count = async || {
        let values = session.eval(code).await.set_up()?.values();
        let count = values.last().and_then(|count| count.parse::<usize>().ok());
        count.ok_or_else(|| {
            Stop::from(Skip::prerequisite(format!("{code:?} gave {values:?}, not a number")))
        })
    };
    // The first count may include threads that are just ending.
    let before = count().await?.min(count().await?);
    for _ in 0..SESSIONS_CYCLED {
        let other = session.connection.session().await?;
        given(expect_working(cx, &other, "in one of many sessions, ").await)?;
        close(&other).await?;
    }
    // Threads end a little after their session, and a pool may keep a few.
    let mut after = before;
    for pause in [0, 50, 200, 1000] {
        tokio::time::sleep(Duration::from_millis(pause)).await;
        after = count().await?;
        if after < before + SESSIONS_CYCLED * 3 / 4 {
            return Ok(());
        }
    }
    cx.gave_up_waiting();
    Err(Stop::Violation(format!(
        "after {SESSIONS_CYCLED} sessions were closed there are {after} threads, want about {before}"
    )))
}
