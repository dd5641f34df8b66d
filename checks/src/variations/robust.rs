//! What must not take the server down, whether or not it can interrupt.

use proof::prelude::*;

use crate::connection::expect_connection;
use crate::eval;
use crate::evidence::{calva, cider, reports};
use crate::robust::{self, expect_still_serving};
use crate::steps::{controlled_session, plain_eval, unknown_namespace};

/// A reset connection harms no other client
///
/// It is what the system sends when an editor is killed, or quits with replies unread.
#[check(
    severity = Fail,
    symptom = "a crashed editor kills the server",
    disruptive,
    requires = [super::connection::reconnect, eval::value],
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
    severity = Fail,
    symptom = "quitting during an eval kills the server",
    disruptive,
    requires = [reset],
    snippets = [print_then_wait, value],
    refs = [reports::NBB_335, reports::BABASHKA_2227],
)]
pub async fn leaves_early(cx: &Context) -> Outcome {
    let (session, slow) = (cx.session().await?, &cx.snippet("print-then-wait").code);
    session.send(Message::eval(slow)).await?;
    session.connection.vanish().await;
    // This ends after the first has tried to reply.
    let when = "after another client left during an eval, ";
    expect_connection(cx, when).await?.session().await?.eval(slow).await?;
    cx.peer().close_all().await;
    expect_still_serving(cx, when).await
}

/// A client that speaks another protocol harms no other
///
/// Browsers and port scanners knock, and over TLS each of them is a failed handshake.
#[check(
    severity = Fail,
    symptom = "a stray client kills the server",
    disruptive,
    requires = [robust::bad_frames, reset],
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
        let intruder = cx.peer().connect_bare().await?;
        intruder.send_garbage(bytes).await?;
        intruder.close().await;
        expect_still_serving(cx, &format!("after another client sent {what}, ")).await?;
    }
    Ok(())
}

/// An eval in an unknown namespace is answered, and harms no other client
///
/// Evaluating in a file that isn't loaded yet is an everyday slip.
#[check(
    severity = Fail,
    symptom = "an eval in an unloaded file kills the REPL",
    disruptive,
    requires = [eval::value],
    snippets = [value],
    capabilities = [namespaces],
    refs = [reports::NBB_190, cider::EVAL_NS, calva::EVAL_NS],
)]
pub async fn unknown_ns(cx: &Context) -> Outcome {
    let session = controlled_session(cx).await?;
    session.request(plain_eval(cx).with("ns", unknown_namespace())).await?;
    cx.peer().close_all().await;
    expect_still_serving(cx, "after an eval in an unknown namespace, ").await
}
