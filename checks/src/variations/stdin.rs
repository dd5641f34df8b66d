//! Input that comes early, in pieces, in bulk, or not at all.

use proof::prelude::*;

use crate::evidence::{calva, cider, cmdline, conjure, fireplace, nrepl, rebel, reply, reports};
use crate::stdin::{self, eof_value, input, start_reading};
use crate::steps::{expect_working, given};
use crate::{connection, describe, eval, framing, interrupt, session};

/// A read that takes longer than this is thought to be waiting.
const BLOCKING: std::time::Duration = std::time::Duration::from_millis(100);

/// What the `read-line` snippet gives for this line.
fn value_of(cx: &Context, line: &str) -> String {
    cx.snippet("read-line").value.replace("proof", line)
}

/// Answers a read with these pieces, and wants it to give `line`.
pub(crate) async fn expect_line(
    cx: &Context,
    session: &Session,
    pieces: &[&str],
    line: &str,
) -> Outcome {
    let reading = start_reading(cx, session).await?;
    for piece in pieces {
        session.request(input(piece)).await?;
    }
    let given = Value::from_iter(pieces.iter().copied());
    expect_eq!(reading.done().await?.values(), [value_of(cx, line)], "given {given}, a read gave");
    Ok(())
}

/// Wants a read to give `line` without asking.
async fn expect_waiting_line(cx: &Context, session: &Session, line: &str, when: &str) -> Outcome {
    let reading = session.send(Message::eval(&cx.snippet("read-line").code)).await?;
    let reply =
        reading.until("`done`", |reply| reply.is_done() || reply.has_status("need-input")).await?;
    expect!(
        reply.is_done(),
        "{when}, a read asked for input, want it to take the line that is waiting"
    );
    expect_eq!(reply.values(), [value_of(cx, line)], "{when}, a read gave");
    Ok(())
}

/// Each read asks again, and gets its own line
///
/// Programs ask one question after another.
#[check(
    severity = Fail,
    symptom = "only the first read works",
    requires = [stdin::roundtrip],
    refs = [cider::NEED_INPUT, calva::NEED_INPUT, conjure::NEED_INPUT, reply::NEED_INPUT],
)]
pub async fn repeated(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    expect_line(cx, &session, &["one\n"], "one").await?;
    expect_line(cx, &session, &["two\n"], "two").await
}

/// A line that comes in pieces is put together
///
/// fireplace sends each key as it is pressed.
#[check(
    severity = Fail,
    symptom = "typed input is cut",
    requires = [stdin::roundtrip],
    refs = [fireplace::STDIN, nrepl::NEED_INPUT],
)]
pub async fn in_pieces(cx: &Context) -> Outcome {
    expect_line(cx, &cx.session().await?, &["o", "ne", "\n"], "one").await
}

/// Several lines at once serve several reads
///
/// Users paste.
#[check(
    severity = Fail,
    symptom = "pasted input is lost",
    requires = [repeated],
    refs = [cider::STDIN, conjure::STDIN],
)]
pub async fn several_lines(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    expect_line(cx, &session, &["one\ntwo\n"], "one").await?;
    expect_waiting_line(cx, &session, "two", "after two lines were sent and one was read").await
}

/// Input that comes before the read waits for it
///
/// fireplace sends what is typed while an eval runs, without being asked.
#[check(
    severity = Fail,
    symptom = "input typed ahead is lost",
    requires = [stdin::roundtrip],
    refs = [fireplace::STDIN, nrepl::NEED_INPUT],
)]
pub async fn early(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    session.request(input("one\n")).await?;
    expect_waiting_line(cx, &session, "one", "with a line sent beforehand").await
}

/// A line keeps its spaces, and may be empty
///
/// "Press Enter to continue" is neither the end of input nor no input.
#[check(
    severity = Fail,
    symptom = "blank input is lost",
    requires = [repeated],
    refs = [cider::STDIN, calva::STDIN, conjure::STDIN],
)]
pub async fn blank_line(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    expect_line(cx, &session, &[" one \n"], " one ").await?;
    expect_line(cx, &session, &["\n"], "").await
}

/// A line of 10 KB is read whole
///
/// That is more than the usual buffers hold.
#[check(
    severity = Fail,
    symptom = "long input is cut",
    requires = [stdin::roundtrip, framing::large_request],
    refs = [cider::STDIN, calva::STDIN, conjure::STDIN],
)]
pub async fn long_line(cx: &Context) -> Outcome {
    let line = crate::output::numbered(10_000);
    expect_line(cx, &cx.session().await?, &[&format!("{line}\n")], &line).await
}

/// Text just before the end of input is read
///
/// Input that is piped in often lacks its last newline.
#[check(
    severity = Warn,
    requires = [in_pieces, stdin::eof],
    refs = [reports::NREPL_472, nrepl::STDIN_EOF],
)]
pub async fn eof_after_text(cx: &Context) -> Outcome {
    require_eof(cx).await?;
    cx.peer().close_all().await;
    expect_line(cx, &cx.session().await?, &["one", ""], "one").await
}

/// A session in which a read has just met the end of input.
async fn require_eof(cx: &Context) -> Outcome<Session> {
    let (session, eof) = (cx.session().await?, eof_value(cx)?);
    let reading = given(start_reading(cx, &session).await)?;
    session.request(input("")).await.set_up()?;
    if reading.done().await.set_up()?.values() != [eof] {
        return Err(Skip::prerequisite("the end of input doesn't work, as stdin.eof shows").into());
    }
    Ok(session)
}

/// After the end of input, a later read asks again
///
/// Cancelling one prompt must not cost the session its input for good.
#[check(
    severity = Warn,
    requires = [repeated, stdin::eof],
    refs = [reports::NREPL_478, nrepl::STDIN_EOF],
)]
pub async fn after_eof(cx: &Context) -> Outcome {
    expect_line(cx, &require_eof(cx).await?, &["one\n"], "one").await
}

/// `stdin` needs no id
///
/// Calva sends it without one.
#[check(
    severity = Fail,
    symptom = "typed input is lost",
    requires = [stdin::roundtrip],
    refs = [calva::STDIN],
)]
pub async fn no_id(cx: &Context) -> Outcome {
    // The reply to it has no id either, which the rules would hold against the server.
    let session = cx.peer().connect_ungraded().await?.session().await.set_up()?;
    let reading = given(start_reading(cx, &session).await)?;
    session.connection.send_verbatim(session.address(input("one\n"))).await?;
    expect_eq!(
        reading.done().await?.values(),
        [value_of(cx, "one")],
        "given a line without an id, a read gave"
    );
    Ok(())
}

/// Input goes to the session that it was sent to
///
/// Otherwise one REPL reads what was typed for another.
#[check(
    severity = Fail,
    symptom = "input goes to another REPL",
    alone,
    isolation,
    requires = [early, session::isolated],
    refs = [fireplace::STDIN],
)]
pub async fn per_session(cx: &Context) -> Outcome {
    let first = cx.session().await?;
    let second = first.connection.session().await.set_up()?;
    first.request(input("one\n")).await.set_up()?;
    expect_line(cx, &second, &["two\n"], "two").await?;
    expect_waiting_line(cx, &first, "one", "after another session's read").await
}

/// `need-input` goes to the connection that is evaluating
///
/// A client that reconnects to its session would otherwise never be asked.
#[check(
    severity = Fail,
    symptom = "reading input hangs after reconnecting",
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
        Ok(()) = first.connection.until("nothing", asks) => {}
    }
    second.request(input("one\n")).await?;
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
    severity = Fail,
    symptom = "a read cannot be cancelled",
    requires = [repeated, interrupt::survives],
    refs = [reports::NREPL_478, cider::INTERRUPT, cmdline::INTERRUPT, rebel::INTERRUPT],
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
    severity = Fail,
    symptom = "reading input hangs",
    disruptive,
    requires = [describe::ops_dict, eval::error_finishes],
    snippets = [read_line, value],
    refs = [reports::BABASHKA_1701, cider::DONE, calva::DONE, conjure::DONE],
)]
pub async fn unsupported(cx: &Context) -> Outcome {
    if cx.offers("stdin") {
        return Err(Skip::not_offered("the server has the `stdin` op").into());
    }
    let session = cx.session().await?;
    let reading = session.send(Message::eval(&cx.snippet("read-line").code)).await?;
    let has_stopped = |reply: &Reply| reply.is_done() || reply.has_status("need-input");
    // Typing at the server's terminal shows at once what only the timeout would otherwise.
    let typed = crate::steps::fresh_name();
    if tokio::time::timeout(BLOCKING, reading.until("`done`", has_stopped)).await.is_err()
        && let Some(program) = cx.launched().and_then(|launched| launched.instance.program())
    {
        program.type_line(&typed);
    }
    let reply = reading.until("`done`", has_stopped).await?;
    expect!(
        reply.is_done(),
        "a read asked for input, though `describe` lists no `stdin` op; want it listed"
    );
    expect!(
        !reply.values().concat().contains(&typed),
        "a read waited for a line on the server's own standard input, want it to end"
    );
    Ok(())
}
