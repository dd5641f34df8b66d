//! Clients that misbehave or vanish, and what that costs the others.

use std::time::Duration;

use proof::prelude::*;

use crate::evidence::{cider, nrepl, reports, spec};
use crate::interrupt::{self, Sleeper, skip_unless_reached};
use crate::steps::{controlled_session, expect_working, plain_eval};
use crate::{connection, eval};

/// A server gives no sign of having noticed that a client is gone, so it is given this long.
const NOTICING: Duration = Duration::from_millis(100);

/// Fields of the wrong type don't wedge the session
///
/// A client's mistake should cost it that request, not the user's session.
#[check(
    severity = Warn,
    disruptive,
    requires = [eval::value],
    snippets = [value],
    refs = [reports::NREPL_477, nrepl::LINE_COLUMN, spec::DONE],
)]
pub async fn wrong_types(cx: &Context) -> Outcome {
    let session = controlled_session(cx).await?;
    session.request(plain_eval(cx).with("line", "proof").with("column", ["proof"])).await?;
    expect_working(cx, &session, "after a `line` that is not a number, ").await.map(drop)
}

/// One session evaluates while another is busy
///
/// Otherwise a long eval in one REPL freezes every other, and CIDER's tooling with them.
#[check(
    severity = Fail,
    symptom = "a long eval freezes other REPLs",
    requires = [interrupt::running, connection::concurrent],
    refs = [cider::SECOND_CONNECTION, cider::TOOLING_SESSION, reports::JANK_1022],
)]
pub async fn sessions_at_once(cx: &Context) -> Outcome {
    let sleeper = Sleeper::start(cx).await?;
    let other = cx.connect().await?.session().await?;
    expect_working(cx, &other, "while another session was busy, ").await?;
    sleeper.stop().await.map(drop)
}

/// A session outlives a client that vanished in the middle of an eval
///
/// An editor that crashes, or a laptop that sleeps, should not cost the session.
#[check(
    severity = Fail,
    disruptive,
    symptom = "a session is dead after a disconnect",
    requires = [interrupt::survives],
    refs = [reports::BABASHKA_2227, reports::NREPL_509],
)]
pub async fn disconnect(cx: &Context) -> Outcome {
    let sleeper = Sleeper::start(cx).await?;
    sleeper.session.connection.vanish().await;
    tokio::time::sleep(NOTICING).await;

    let connection = cx.connect().await?;
    let session = sleeper.session.on(&connection);
    skip_unless_reached(&session.request(sleeper.interruption()).await?)?;
    connection.session().await?.control(plain_eval(cx)).await?;
    expect_working(cx, &session, "after a disconnect and an interrupt, ").await.map(drop)
}

/// Bytes that are not a request harm no other client
///
/// Port scanners, browsers and half-written clients all knock. Dropping their connection is fine;
/// taking the user's REPL, and all its state, down with it is not.
#[check(
    severity = Fail,
    disruptive,
    symptom = "stray bytes kill the server",
    requires = [eval::value],
    snippets = [value],
    refs = [reports::JANK_1169, nrepl::CONNECTION_LOOP],
)]
pub async fn bad_frames(cx: &Context) -> Outcome {
    for bytes in ["le", "5:proof", "i42e", "proof", "d2:op4:ev"] {
        let intruder = cx.peer().connect_ungraded().await?;
        intruder.send_garbage(bytes.as_bytes()).await?;
        intruder.close().await;
        expect_still_serving(cx, &format!("after another client sent {bytes:?}, ")).await?;
    }
    Ok(())
}

/// A new client can connect and evaluate. It leaves again, for a server that takes one at a time.
pub(crate) async fn expect_still_serving(cx: &Context, when: &str) -> Outcome {
    let session = connection::expect_connection(cx, when).await?.session().await?;
    expect_working(cx, &session, when).await?;
    cx.peer().close_all().await;
    Ok(())
}
