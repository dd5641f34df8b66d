//! `stdin`: code that reads what the user types.

use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, fireplace, nrepl, rebel, reply, spec};
use crate::{describe, eval};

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

/// The reply to a read that is answered with `text`.
async fn read(cx: &Context, text: &str) -> Outcome<Reply> {
    let session = cx.session().await?;
    let reading = start_reading(cx, &session).await?;
    session.request(input(text)).await?;
    Ok(reading.done().await?)
}

/// A read asks with `need-input`, and `stdin` ends the wait
///
/// Editors prompt only on that status. Without it, the eval just hangs.
#[check(
    severity = Fail,
    symptom = "reading input hangs",
    requires = [describe::ops_dict, eval::value],
    ops = [stdin],
    snippets = [read_line],
    refs = [cider::NEED_INPUT, calva::NEED_INPUT, conjure::NEED_INPUT, reply::NEED_INPUT, rebel::NEED_INPUT, spec::STDIN],
)]
pub async fn need_input(cx: &Context) -> Outcome {
    read(cx, "proof\n").await.map(drop)
}

/// The code reads the line that was sent
///
/// Otherwise what the user typed is lost or changed.
#[check(
    severity = Fail,
    symptom = "typed input is lost",
    requires = [need_input],
    snippets = [read_line],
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
    requires = [need_input],
    snippets = [read_line],
    refs = [nrepl::STDIN_EOF, cider::STDIN],
)]
pub async fn eof(cx: &Context) -> Outcome {
    let snippet = cx.snippet("read-line");
    let eof = eof_value(cx)?;
    expect_eq!(read(cx, "").await?.values(), [eof], "at the end of input, {:?} gave", snippet.code);
    Ok(())
}

pub(crate) fn eof_value(cx: &Context) -> Outcome<&str> {
    let explanation = "the `read-line` snippet has no `eof`, its value at the end of input; in Clojure it is eof = \"nil\"";
    let eof = Some(cx.snippet("read-line").eof.as_str()).filter(|eof| !eof.is_empty());
    Ok(eof.ok_or_else(|| Skip::new(proof::check::SkipReason::MissingSnippet, explanation))?)
}
