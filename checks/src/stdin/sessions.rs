//! Which session and connection a read belongs to, and reads that get no input.

use std::time::Duration;

use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, fireplace, rebel, reports};
use crate::expect::expect_working;
use crate::setup::{fresh_name, given};
use crate::stdin::{self, expect_line, input, send_input, start_reading, value_of};
use crate::{connection, describe, eval, interrupt, robust};

/// A read that takes longer than this is thought to be waiting.
const BLOCKING: Duration = Duration::from_millis(100);

/// Input goes to the session that it was sent to
///
/// Otherwise one REPL reads what was typed for another.
#[check(
    symptom = "input goes to another REPL",
    features = [Input],
    rare,
    alone,
    isolation,
    requires = [stdin::roundtrip, robust::sessions_at_once],
    refs = [fireplace::STDIN],
)]
pub async fn per_session(cx: &Context) -> Outcome {
    let first = cx.session().await?;
    let second = first.connection.session().await.set_up()?;
    let waiting = given(start_reading(cx, &first).await)?;
    let reading = start_reading(cx, &second).await?;
    send_input(cx, &first, "one\n").await?;
    send_input(cx, &second, "two\n").await?;
    let values = [waiting.done().await?.values(), reading.done().await?.values()];
    expect_eq!(values, ["one", "two"].map(|line| [value_of(cx, line)]), "two sessions' reads gave");
    Ok(())
}

/// `need-input` goes to the connection that is evaluating
///
/// A client that reconnects to its session would otherwise never be asked.
#[check(
    symptom = "reading input hangs after reconnecting",
    cause = "a session dies when its client leaves",
    features = [Input],
    rare,
    requires = [stdin::roundtrip, connection::concurrent],
    snippets = [value],
    refs = [reports::NREPL_183, conjure::ADOPT_SESSION],
)]
pub async fn reconnect(cx: &Context) -> Outcome {
    let first = cx.session().await?;
    let second = first.on(&cx.connect().await?);
    given(expect_working(cx, &second, "on another connection, ").await)?;
    let reading = second.send(Message::eval(&cx.snippet("read-line").code)).await?;
    let asks = |received: &[Seen]| received.iter().any(|message| message.has_status("need-input"));
    tokio::select! {
        asked = second.connection.until("`need-input`", asks) => asked?,
        Ok(()) = first.connection.until("a misdirected `need-input`", asks) => {}
    }
    second.send(input("one\n")).await?;
    expect!(
        !asks(&first.connection.received()),
        "`need-input` came on the connection that cloned the session, want it on the one that sent the eval"
    );
    expect_eq!(
        reading.done().await?.values(),
        [value_of(cx, "one")],
        "on a second connection, a read gave"
    );
    Ok(())
}

/// A read can be interrupted, and the next one works
///
/// Users change their minds at a prompt. A reader that is left waiting takes the next line.
#[check(
    symptom = "a read cannot be cancelled",
    features = [Input],
    rare,
    requires = [stdin::repeated, interrupt::survives],
    refs = [reports::NREPL_478, cider::INTERRUPT, calva::NEED_INPUT, rebel::INTERRUPT],
)]
pub async fn interrupted(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    let reading = given(start_reading(cx, &session).await)?;
    session.request(Message::request("interrupt").with("interrupt-id", &reading.id)).await?;
    reading.until("`done` after the interrupt", Reply::is_done).await?;
    expect_line(cx, &session, &["one\n"], "one").await
}

/// Without the `stdin` op, a read ends instead of waiting
///
/// It would wait on the server's own terminal, and the user's REPL with it.
#[check(
    symptom = "reading input hangs",
    features = [Input],
    disruptive,
    requires = [describe::ops_dict, eval::error_finishes],
    snippets = [value],
    refs = [reports::BABASHKA_1701, cider::DONE, calva::DONE, conjure::DONE],
)]
pub async fn unsupported(cx: &Context) -> Outcome {
    if cx.offers("stdin") {
        return Err(Skip::not_offered("the server has the `stdin` op").into());
    }
    let session = cx.session().await?;
    let reading = session.send(Message::eval(&cx.snippet("read-line").code)).await?;
    let has_stopped = |reply: &Reply| reply.is_done() || reply.has_status("need-input");
    // If the read waits on the server's own terminal, typing there shows that without a timeout.
    let typed = fresh_name();
    if tokio::time::timeout(BLOCKING, reading.until("`done`", has_stopped)).await.is_err()
        && let Ok(program) = cx.program()
    {
        program.type_line(&typed);
    }
    let reply = reading.until("`done`", has_stopped).await?;
    if !reply.is_done() {
        let problem =
            "a read asked for input, though `describe` lists no `stdin` op; want it listed";
        // The others send it all the same.
        let answer = session.request(input("proof\n")).await?;
        expect!(!answer.has_status("unknown-op"), "{problem}");
        reading.done().await?;
        cx.breaks([calva::CLIENT], problem);
    }
    expect!(
        !reply.values().concat().contains(&typed),
        "a read waited for a line on the server's own standard input, want it to end"
    );
    Ok(())
}
