//! Output that is printed while its eval runs.

use std::time::Duration;

use proof::prelude::*;

use crate::evidence::{calva, cider, cmdline, conjure, fireplace, nrepl, reports, spec};
use crate::expect::{expect_no_error, expect_output, expect_printed, expect_working, unix_lines};
use crate::setup::{plain_eval, require_error, require_field, require_several_values};
use crate::{describe, eval, framing};

/// The JVM takes no longer string literal than 65,535 bytes.
pub(crate) const LONGEST_LITERAL: usize = 48_000;
/// Of the 300 ms that `print-then-wait` waits, this much must lie between its output and `done`.
pub(crate) const HEAD_START: Duration = Duration::from_millis(100);

/// Numbered words, so that any lost or swapped part can be seen.
pub(crate) fn numbered(length: usize) -> String {
    (0..length / 6).map(|number| format!("{number:05} ")).collect()
}

/// Lines arrive exactly as they were printed
///
/// Servers that send output a line at a time go wrong around the newlines.
#[check(
    symptom = "output is garbled",
    features = [Output],
    requires = [eval::stdout],
    snippets = [print],
    refs = [reports::NREPL_403, cider::STDOUT, calva::STDOUT, conjure::STDOUT, fireplace::STDOUT, cmdline::OUTPUT],
)]
pub async fn lines(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    for text in ["one\n", "one\ntwo", "one\nx", "one\n\ntwo\n", "\none"] {
        expect_printed(cx, &session, text).await?;
    }
    Ok(())
}

/// Blank output arrives too
///
/// A server that trims output, or drops what is blank, ruins indentation and empty lines.
#[check(
    symptom = "blank output is lost",
    features = [Output],
    rare,
    requires = [lines],
    snippets = [print],
    refs = [cider::STDOUT, calva::STDOUT, conjure::STDOUT, fireplace::STDOUT],
)]
pub async fn blank(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    for text in ["", " ", "\n", "\n\n", "  indented  "] {
        expect_printed(cx, &session, text).await?;
    }
    Ok(())
}

/// Each of the language's ways of printing arrives
///
/// Some servers redirect one function, and leave the others, or their newlines, behind.
#[check(
    symptom = "some output is lost",
    features = [Output],
    requires = [lines],
    refs = [cider::STDOUT, calva::STDOUT, conjure::STDOUT, fireplace::STDOUT],
)]
pub async fn printers(cx: &Context) -> Outcome {
    expect_out(cx, "printers", cx.snippet("printers")).await?;
    Ok(())
}

/// 48 KB printed at once arrive whole
///
/// That is more than one buffer holds.
#[check(
    symptom = "long output is cut",
    features = [Output],
    rare,
    requires = [eval::stdout, framing::large_request],
    snippets = [print],
    refs = [cider::STDOUT, calva::STDOUT, conjure::STDOUT, fireplace::STDOUT],
)]
pub async fn large(cx: &Context) -> Outcome {
    expect_printed(cx, &cx.session().await?, &numbered(LONGEST_LITERAL)).await
}

pub(crate) async fn expect_count(cx: &Context, session: &Session, count: usize) -> Outcome {
    let code = cx.snippet("count").with("number", &count.to_string()).code;
    let wanted: String = (0..count).map(|line| format!("{line}\n")).collect();
    expect_output(cx, session, Message::eval(code), ("out", &wanted)).await
}

/// Hundreds of lines arrive in order, before `done`
///
/// A server that sends output from another thread lets it fall behind, or drops it under pressure.
#[check(
    symptom = "long output is cut",
    features = [Output],
    rare,
    requires = [lines],
    snippets = [count],
    refs = [cider::STDOUT, calva::STDOUT, conjure::STDOUT, fireplace::STDOUT],
)]
pub async fn many_lines(cx: &Context) -> Outcome {
    expect_count(cx, &cx.session().await?, 300).await
}

/// Output belongs to the eval that printed it
///
/// A buffer that isn't emptied, or a writer that keeps an old id, puts it in the wrong place.
#[check(
    symptom = "output is repeated or misplaced",
    features = [Output],
    requires = [eval::stdout],
    snippets = [value],
    refs = [cider::ROUTE_BY_ID, calva::ROUTE_BY_ID, fireplace::ROUTE_BY_ID],
)]
pub async fn own_request(cx: &Context) -> Outcome {
    let (session, snippet) = (cx.session().await?, cx.snippet("stdout"));
    session.eval(&snippet.code).await.set_up()?;
    let out = session.request(plain_eval(cx)).await?.out();
    expect!(
        !out.contains(&snippet.out),
        "the eval after one that printed had the output {out:?}, want none of that again"
    );
    expect_eq!(
        session.eval(&snippet.code).await?.out(),
        snippet.out,
        "a second {:?} printed",
        snippet.code
    );
    Ok(())
}

/// What was printed before an exception arrives
///
/// It is often the only clue to what went wrong.
#[check(
    symptom = "output before an error is lost",
    features = [Output],
    requires = [eval::stdout, eval::error_finishes, eval::side_effects],
    refs = [cider::STDOUT, calva::STDOUT, conjure::STDOUT, fireplace::STDOUT],
)]
pub async fn before_error(cx: &Context) -> Outcome {
    let print = cx.snippet("stdout");
    let code = cx.join(&[&print.code, &cx.snippet("throw").code]);
    let session = cx.session().await?;
    let out = session.eval(&code).await?.out();
    expect!(
        out.starts_with(&print.out),
        "evaluating {code:?} printed {out:?}, want {:?}",
        print.out
    );
    require_error(&session.eval(&cx.snippet("throw").code).await.set_up()?)
}

/// Each form's output comes before its own value and after the one before
///
/// Clients show messages as they come, so any other order misleads.
#[check(
    severity = Warn,
    requires = [lines, eval::multiple_forms, eval::stdout_order],
    refs = [nrepl::OUTPUT_BEFORE_VALUE],
)]
pub async fn between_values(cx: &Context) -> Outcome {
    require_several_values(cx)?;
    let [one, two] = ["one\n", "two\n"].map(|text| cx.snippet("print").with_text(text));
    let code = cx.join(&[&one.code, &two.code]);
    let reply = cx.session().await?.eval(&code).await?;
    let first =
        Seen::join(reply.messages.iter().take_while(|message| !message.has("value")), "out");
    expect_eq!(first, one.out, "evaluating {code:?}, the output before the first value was");
    Ok(())
}

/// Output that is flushed arrives while the eval still runs
///
/// Otherwise a long job shows no progress, and a prompt appears only after it was answered.
#[check(
    severity = Warn,
    symptom = "output comes only at the end",
    requires = [eval::stdout],
    refs = [reports::BABASHKA_349, spec::OUTPUT],
)]
pub async fn streams(cx: &Context) -> Outcome {
    let (session, code) = (cx.session().await?, &cx.snippet("print-then-wait").code);
    // On a busy machine, proof itself may be slow to read the output.
    for _ in 0..2 {
        let reply = session.eval(code).await?;
        let arrival = |message: Option<&Seen>| message.map(|message| message.event().at);
        if arrival(reply.message_with("out"))
            .is_some_and(|out| Some(out + HEAD_START) < arrival(reply.messages.last()))
        {
            return Ok(());
        }
    }
    cx.gave_up_waiting();
    Err(Stop::Violation(format!(
        "the output of {code:?} came only as it ended, want it before the wait"
    )))
}

async fn expect_out(cx: &Context, name: &str, snippet: &Snippet) -> Outcome<Reply> {
    require_field(&snippet.out, name, "out")?;
    let reply = cx.session().await?.eval(&snippet.code).await?;
    expect_no_error(&reply, &format!("evaluating {:?}", snippet.code))?;
    expect_eq!(unix_lines(&reply.out()), snippet.out, "evaluating {:?} printed", snippet.code);
    Ok(reply)
}

/// What a lazy value prints as it is realised is output, not part of the value
///
/// It is realised while it is printed, when the server may have stopped capturing output.
#[check(
    symptom = "output of lazy code is lost",
    features = [Output],
    rare,
    requires = [eval::stdout],
    refs = [reports::BABASHKA_NREPL_36, cider::STDOUT, cider::VALUE],
)]
pub async fn lazy_value(cx: &Context) -> Outcome {
    let snippet = cx.snippet("lazy-print");
    expect_eq!(
        expect_out(cx, "lazy-print", snippet).await?.values(),
        [snippet.value.as_str()],
        "evaluating {:?} gave",
        snippet.code
    );
    Ok(())
}

/// What the test framework prints arrives
///
/// It has a stream of its own, which otherwise stays with the server's terminal.
#[check(
    symptom = "test reports are lost",
    features = [Output],
    rare,
    alone,
    requires = [eval::stdout],
    refs = [reports::BABASHKA_1690, conjure::STDOUT],
)]
pub async fn test_runner(cx: &Context) -> Outcome {
    expect_out(cx, "test-output", cx.snippet("test-output")).await?;
    Ok(())
}

/// Writing to the host's own standard error does no harm
///
/// Libraries log there. A server need not pass that on, but the eval has to go well.
#[check(severity = Warn, requires = [eval::value], snippets = [value], refs = [reports::CALVA_85])]
pub async fn host_stream(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    let reply = session.eval(&cx.snippet("host-stderr").code).await?;
    expect_no_error(&reply, "writing to the host's standard error")?;
    cx.note(if reply.err().is_empty() {
        "the text stays with the server"
    } else {
        "the text is passed on"
    });
    expect_working(cx, &session, "afterwards, ").await
}

/// After `forward-system-output`, what is written to the host's standard error arrives
///
/// That is where libraries log, and the op is how a client asks for it.
#[check(
    severity = Warn,
    alone,
    disruptive,
    requires = [host_stream, describe::ops_dict, eval::stderr],
    ops = [forward_system_output],
    refs = [nrepl::FORWARD_OUTPUT],
)]
pub async fn forwarded(cx: &Context) -> Outcome {
    let (session, code) = (cx.session().await?, &cx.snippet("host-stderr").code);
    expect_no_error(&session.request(Message::request("forward-system-output")).await?, "the op")?;
    session.eval(code).await?;
    let has_come = |received: &[Seen]| Seen::join(received, "err").contains("proof");
    let arrival =
        tokio::time::timeout(HEAD_START * 10, session.connection.until("`err`", has_come)).await;
    if arrival.is_err() {
        cx.gave_up_waiting();
    }
    expect!(arrival.is_ok(), "evaluating {code:?} sent no `err`, want what it wrote");
    Ok(())
}
