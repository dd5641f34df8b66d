//! Clients that misbehave or vanish must not harm the others.

use std::time::Duration;

use proof::prelude::*;
use tokio::time::Instant;

use crate::evidence::{calva, cider, conjure, fireplace, nrepl, reports, spec};
use crate::expect::{expect_connection, expect_still_serving, expect_working};
use crate::interrupt::{self, Sleeper, skip_unless_reached};
use crate::setup::{
    SILENT_START, controlled_session, plain_eval, skip_unless, start_slow_eval, unknown_namespace,
};
use crate::{connection, eval};

/// A server gives no sign of having noticed that a client is gone, so it is given this long.
const TIME_TO_NOTICE: Duration = Duration::from_millis(100);
/// A server that starts a session and two evals in this time needs no full timeout for one more.
const QUICK_EVALS: Duration = Duration::from_millis(200);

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
    expect_working(cx, &session, "after a `line` that is not a number, ").await
}

/// One session evaluates while another is busy
///
/// Otherwise a long eval in one REPL freezes every other, and CIDER's tooling with them.
#[check(
    symptom = "a long eval freezes other REPLs",
    rare,
    requires = [interrupt::running, connection::concurrent],
    refs = [cider::SECOND_CONNECTION, cider::TOOLING_SESSION, reports::JANK_1022],
)]
pub async fn sessions_at_once(cx: &Context) -> Outcome {
    let started = Instant::now();
    let sleeper = Sleeper::start(cx).await?;
    if started.elapsed() < QUICK_EVALS {
        // An eval can't be the control, since it would wait for the sleeper too.
        cx.connect().await?.session().await?.control(Message::request("describe")).await?;
    }
    let other = cx.connect().await?.session().await?;
    expect_working(cx, &other, "while another session was busy, ").await?;
    other.forget_control();
    skip_unless(
        !sleeper.eval.so_far().is_done(),
        "`sleep` ended before the other session answered",
    )?;
    sleeper.stop().await?;
    Ok(())
}

/// A session outlives a client that vanished in the middle of an eval
///
/// An editor that crashes, or a laptop that sleeps, should not cost the session.
#[check(
    disruptive,
    symptom = "a session is dead after a disconnect",
    cause = "a session dies when its client leaves",
    rare,
    requires = [interrupt::survives],
    refs = [reports::BABASHKA_2227, reports::NREPL_509],
)]
pub async fn disconnect(cx: &Context) -> Outcome {
    let sleeper = Sleeper::start(cx).await?;
    sleeper.session.connection.vanish().await;
    tokio::time::sleep(TIME_TO_NOTICE).await;

    let connection = cx.connect().await?;
    let session = sleeper.session.on(&connection);
    skip_unless_reached(&session.request(sleeper.interruption()).await?)?;
    connection.session().await?.control(plain_eval(cx)).await?;
    expect_working(cx, &session, "after a disconnect and an interrupt, ").await
}

/// Bytes that are not a request harm no other client
///
/// Port scanners, browsers and half-written clients all connect. Dropping their connection is fine;
/// taking the user's REPL, and all its state, down with it is not.
#[check(
    disruptive,
    symptom = "stray bytes kill the server",
    cause = "an error on one connection kills the server",
    rare,
    requires = [eval::value],
    snippets = [value],
    refs = [reports::JANK_1169, nrepl::CONNECTION_LOOP],
)]
pub async fn bad_frames(cx: &Context) -> Outcome {
    for bytes in ["le", "5:proof", "i42e", "proof", "d2:op4:ev"] {
        let stray = cx.connect_ungraded().await?;
        stray.send_garbage(bytes.as_bytes()).await?;
        stray.close().await;
        expect_still_serving(cx, &format!("after another client sent {bytes:?}, ")).await?;
    }
    Ok(())
}

/// A reset connection harms no other client
///
/// It is what the system sends when an editor is killed, or quits with replies unread.
#[check(
    symptom = "a crashed editor kills the server",
    cause = "an error on one connection kills the server",
    rare,
    disruptive,
    requires = [connection::reconnect, eval::value],
    snippets = [value],
    refs = [reports::NBB_335],
)]
pub async fn reset(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    session.request(plain_eval(cx)).await.set_up()?;
    session.connection.reset().await;
    expect_still_serving(cx, "after another client's connection was reset, ").await
}

/// A client that leaves before its reply harms no other
///
/// The server then writes to a socket that is gone.
#[check(
    symptom = "quitting during an eval kills the server",
    cause = "an error on one connection kills the server",
    rare,
    disruptive,
    requires = [reset],
    snippets = [value],
    refs = [reports::NBB_335, reports::BABASHKA_2227],
)]
pub async fn leaves_early(cx: &Context) -> Outcome {
    let (session, slow) = (cx.session().await?, &cx.snippet("print-then-wait").code);
    session.send(Message::eval(slow)).await?;
    session.connection.vanish().await;
    // When the same eval ends for a second client, the server has tried to reply to the first.
    let when = "after another client left during an eval, ";
    let other = expect_connection(cx, when).await?.session().await?;
    let started = Instant::now();
    other.eval(slow).await?;
    let has_waited = started.elapsed() > SILENT_START;
    cx.close_all().await;
    expect_still_serving(cx, when).await?;
    skip_unless(has_waited, "`print-then-wait` ended without waiting")
}

/// A client that speaks another protocol harms no other
///
/// Browsers and port scanners connect, and over TLS each of them is a failed handshake.
#[check(
    symptom = "a stray client kills the server",
    cause = "an error on one connection kills the server",
    rare,
    disruptive,
    requires = [bad_frames, reset],
    snippets = [value],
    refs = [reports::NREPL_306, reports::JANK_1169],
)]
pub async fn other_protocol(cx: &Context) -> Outcome {
    let greetings: [(&str, &[u8]); 3] = [
        ("nothing", b""),
        ("HTTP", b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"),
        ("half a TLS handshake", b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03"),
    ];
    for (what, bytes) in greetings {
        let stray = cx.connect_without_tls().await?;
        stray.send_garbage(bytes).await?;
        stray.close().await;
        expect_still_serving(cx, &format!("after another client sent {what}, ")).await?;
    }
    Ok(())
}

/// An eval in an unknown namespace is answered, and harms no other client
///
/// Evaluating in a file that isn't loaded yet is an everyday slip.
#[check(
    symptom = "an eval in an unloaded file kills the REPL",
    disruptive,
    requires = [eval::value],
    snippets = [value],
    capabilities = [namespaces],
    refs = [reports::NBB_190, cider::EVAL_NS, calva::EVAL_NS, fireplace::EVAL_NS],
)]
pub async fn unknown_ns(cx: &Context) -> Outcome {
    let session = controlled_session(cx).await?;
    session.request(plain_eval(cx).with("ns", unknown_namespace())).await?;
    cx.close_all().await;
    expect_still_serving(cx, "after an eval in an unknown namespace, ").await
}

/// An exception in the background harms neither the session nor the server
///
/// Timers and threads fail long after their eval, where no handler of the server's is waiting.
#[check(
    symptom = "an error in a timer or a thread kills the REPL",
    features = [Errors],
    disruptive,
    requires = [eval::value],
    snippets = [value],
    refs = [cider::SESSION, calva::SESSION, conjure::SESSION, fireplace::SESSION],
)]
pub async fn background_error(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    for code in cx.snippet("throw-later").code.lines() {
        let reply = session.eval(code).await?;
        skip_unless(!reply.values().is_empty(), "`throw-later` gave no value")?;
        tokio::time::sleep(TIME_TO_NOTICE).await;
        expect_working(cx, &session, &format!("after {code:?}, ")).await?;
    }
    Ok(())
}

/// On a busy machine, the eval may be over before the client has left.
const DISCONNECTS: usize = 2;

/// A session outlives an eval that ends after its client has left
///
/// The reply then can't be written. If that ends the session's thread, the client that comes back to
/// the session never gets an answer.
#[check(
    disruptive,
    symptom = "a session is dead after a disconnect",
    cause = "a session dies when its client leaves",
    rare,
    requires = [disconnect, leaves_early],
    snippets = [print_then_wait, value],
    refs = [reports::BABASHKA_2227, reports::NREPL_509],
)]
pub async fn unwritable_reply(cx: &Context) -> Outcome {
    for _ in 0..DISCONNECTS {
        let session = cx.session().await?;
        start_slow_eval(cx, &session).await?;
        session.connection.vanish().await;

        let back = session.on(&controlled_session(cx).await?.connection);
        expect_working(cx, &back, "after its client left during an eval, ").await?;
        cx.close_all().await;
    }
    Ok(())
}
