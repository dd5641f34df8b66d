//! Input that comes on request, early, in pieces or in bulk.

use std::time::Duration;

use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, fireplace, nrepl, rebel, reply, reports, spec};
use crate::expect::{expect_no_error, skip_if_abridged};
use crate::setup::{given, require_field, skip_unless};
use crate::{describe, eval, framing, output};

const TIME_TO_ARRIVE: Duration = Duration::from_secs(1);

/// Starts the `read-line` snippet and waits until the server asks for input.
pub(crate) async fn start_reading(cx: &Context, session: &Session) -> Outcome<Pending> {
    let code = &cx.snippet("read-line").code;
    let reading = session.send(Message::eval(code)).await?;
    let reply = reading
        .until("`need-input`", |reply| reply.has_status("need-input") || reply.is_done())
        .await?;
    expect!(
        !reply.is_done(),
        "evaluating {code:?} ended with the values {:?}, want it to wait with `need-input`",
        reply.values()
    );
    Ok(reading)
}

pub(crate) fn input(text: &str) -> Message {
    Message::request("stdin").with("stdin", text)
}

/// Sends input, and gives it the time to arrive before any that follows. No client waits for the
/// reply, so only `stdin.answered` does in full.
pub(crate) async fn send_input(cx: &Context, session: &Session, text: &str) -> Outcome {
    let pending = session.send(input(text)).await?;
    if tokio::time::timeout(TIME_TO_ARRIVE, pending.done()).await.is_err() {
        cx.gave_up_waiting();
    }
    Ok(())
}

/// The reply to a read that is answered with `text`.
async fn read(cx: &Context, text: &str) -> Outcome<Reply> {
    let session = cx.session().await?;
    let reading = start_reading(cx, &session).await?;
    session.send(input(text)).await?;
    Ok(reading.done().await?)
}

/// A read asks with `need-input`, and `stdin` ends the wait
///
/// Editors prompt only on that status. Without it, the eval just hangs.
#[check(
    symptom = "reading input hangs",
    features = [Input],
    requires = [describe::ops_dict, eval::value],
    ops = [stdin],
    snippets = [read_line],
    refs = [cider::NEED_INPUT, calva::NEED_INPUT, conjure::NEED_INPUT, reply::NEED_INPUT, rebel::NEED_INPUT, spec::STDIN],
)]
pub async fn need_input(cx: &Context) -> Outcome {
    read(cx, "proof\n").await?;
    Ok(())
}

/// `stdin` gets a `done` of its own
///
/// No editor waits for it, but a client that waits for every request would hang.
#[check(severity = Warn, requires = [need_input], refs = [spec::DONE, nrepl::NEED_INPUT])]
pub async fn answered(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    let reading = given(start_reading(cx, &session).await)?;
    expect_no_error(&session.request(input("proof\n")).await?, "`stdin`")?;
    given(reading.done().await).map(|_| ())
}

/// The code reads the line that was sent
///
/// Otherwise what the user typed is lost or changed.
#[check(
    symptom = "typed input is lost",
    features = [Input],
    requires = [need_input],
    refs = [cider::STDIN, calva::STDIN, conjure::STDIN, fireplace::STDIN, reply::NEED_INPUT, rebel::STDIN],
)]
pub async fn roundtrip(cx: &Context) -> Outcome {
    let snippet = cx.snippet("read-line");
    let values = read(cx, "proof\n").await?.values();
    expect_eq!(values, [snippet.value.as_str()], "given \"proof\\n\", {:?} gave", snippet.code);
    Ok(())
}

/// Empty `stdin` is the end of input
///
/// It is the only way that a user has to end a read.
#[check(
    severity = Warn,
    symptom = "input cannot be ended",
    features = [Input],
    requires = [need_input],
    refs = [nrepl::STDIN_EOF, cider::STDIN],
)]
pub async fn eof(cx: &Context) -> Outcome {
    let snippet = cx.snippet("read-line");
    let eof = snippet.eof.as_str();
    require_field(eof, "read-line", "eof")?;
    expect_eq!(read(cx, "").await?.values(), [eof], "at the end of input, {:?} gave", snippet.code);
    Ok(())
}

/// What the `read-line` snippet gives for this line.
pub(crate) fn value_of(cx: &Context, line: &str) -> String {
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
        send_input(cx, session, piece).await?;
    }
    let (values, mut wanted) = (reading.done().await?.values(), value_of(cx, line));
    // Some languages keep the newline, if there was one.
    if !pieces.concat().ends_with('\n') {
        wanted = wanted.replace(&format!("{line}\\n"), line);
    }
    skip_if_abridged(&values.concat(), &wanted)?;
    expect_eq!(values, [wanted], "given {}, a read gave", Value::from_iter(pieces.iter().copied()));
    Ok(())
}

/// Wants a read to give `line` without asking.
pub(crate) async fn expect_waiting_line(
    cx: &Context,
    session: &Session,
    line: &str,
    when: &str,
) -> Outcome {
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
    symptom = "only the first read works",
    features = [Input],
    requires = [roundtrip],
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
    symptom = "typed input is cut",
    features = [Input],
    requires = [roundtrip],
    refs = [fireplace::STDIN, nrepl::NEED_INPUT],
)]
pub async fn in_pieces(cx: &Context) -> Outcome {
    expect_line(cx, &cx.session().await?, &["o", "ne", "\n"], "one").await
}

/// Several lines at once serve several reads
///
/// Users paste.
#[check(
    symptom = "pasted input is lost",
    features = [Input],
    rare,
    requires = [repeated],
    refs = [cider::STDIN],
)]
pub async fn several_lines(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    expect_line(cx, &session, &["one\ntwo\n"], "one").await?;
    expect_waiting_line(cx, &session, "two", "after two lines were sent and one was read").await
}

/// Input that comes before the read waits for it
///
/// A client may send what is typed ahead without being asked.
#[check(
    severity = Warn,
    symptom = "input typed ahead is lost",
    features = [Input],
    requires = [roundtrip],
    refs = [fireplace::STDIN, nrepl::NEED_INPUT],
)]
pub async fn early(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    send_input(cx, &session, "one\n").await?;
    expect_waiting_line(cx, &session, "one", "with a line sent beforehand").await
}

/// A line keeps its spaces, and may be empty
///
/// "Press Enter to continue" is neither the end of input nor no input.
#[check(
    symptom = "blank input is lost",
    features = [Input],
    rare,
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
    symptom = "long input is cut",
    features = [Input],
    rare,
    requires = [roundtrip, framing::large_request],
    refs = [cider::STDIN, calva::STDIN, conjure::STDIN],
)]
pub async fn long_line(cx: &Context) -> Outcome {
    let (session, line) = (cx.session().await?, output::numbered(10_000));
    if let Some(string) = cx.optional_snippet("string") {
        let reply = session.eval(string.with_text(&line).code).await.set_up()?;
        skip_unless(
            reply.values().concat().contains(&line),
            "even a literal this long isn't printed whole",
        )?;
    }
    expect_line(cx, &session, &[&format!("{line}\n")], &line).await
}

/// Text just before the end of input is read
///
/// Input that is piped in often lacks its last newline.
#[check(
    severity = Warn,
    requires = [in_pieces],
    requires_pass = [eof],
    refs = [reports::NREPL_472, nrepl::STDIN_EOF],
)]
pub async fn eof_after_text(cx: &Context) -> Outcome {
    if let Some(wait) = cx.optional_snippet("print-then-wait") {
        expect_late_read_to_work(cx, wait).await?;
        cx.close_all().await;
    }
    expect_line(cx, &cx.session().await?, &["one", ""], "one").await
}

/// Some readers throw if the end is queued before they have taken the text. One that is waiting
/// does so by chance, and one that begins late always.
async fn expect_late_read_to_work(cx: &Context, wait: &Snippet) -> Outcome {
    let (session, code) =
        (cx.session().await?, cx.join(&[&wait.code, &cx.snippet("read-line").code]));
    let reading = session.send(Message::eval(code)).await?;
    let has_stopped = |reply: &Reply| reply.is_done() || reply.has_status("need-input");
    let has_begun =
        reading.until("output", |reply| reply.get("out").is_some() || has_stopped(reply));
    // Not every server sends output before the end.
    let _ = tokio::time::timeout(TIME_TO_ARRIVE, has_begun).await;
    for piece in ["one", ""] {
        send_input(cx, &session, piece).await?;
    }
    let reply = reading.until("`done`", has_stopped).await?;
    // What becomes of input that nobody asked for is a matter for `stdin.early`.
    if !reply.is_done() {
        send_input(cx, &session, "").await?;
    }
    expect!(
        reply.has_status("need-input") || !reply.has_status("eval-error"),
        "given [\"one\", \"\"] before it began, a read threw, want \"one\""
    );
    Ok(())
}

/// After the end of input, a later read asks again
///
/// Cancelling one prompt must not cost the session its input for good.
#[check(severity = Warn, requires = [repeated, eof], refs = [reports::NREPL_478, nrepl::STDIN_EOF])]
pub async fn after_eof(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    let reading = given(start_reading(cx, &session).await)?;
    send_input(cx, &session, "").await.set_up()?;
    reading.done().await.set_up()?;
    expect_line(cx, &session, &["one\n"], "one").await
}

/// `stdin` needs no id
///
/// Calva sends it without one.
#[check(
    symptom = "typed input is lost",
    features = [Input],
    requires = [roundtrip],
    refs = [calva::STDIN],
)]
pub async fn no_id(cx: &Context) -> Outcome {
    // The reply to it has no id either, which the rules would hold against the server.
    let session = cx.connect_ungraded().await?.session().await.set_up()?;
    let reading = given(start_reading(cx, &session).await)?;
    session.connection.send_verbatim(session.address(input("one\n"))).await?;
    expect_eq!(
        reading.done().await?.values(),
        [value_of(cx, "one")],
        "given a line without an id, a read gave"
    );
    Ok(())
}
