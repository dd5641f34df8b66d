//! What code prints: all of it, in order, in time, and to the right place.

use std::time::Duration;

use proof::prelude::*;
use tokio::time::{Instant, timeout};

use crate::evidence::{calva, cider, cmdline, conjure, fireplace, nrepl, rebel, reports, spec};
use crate::steps::{
    expect_no_error, expect_printed, expect_working, fresh_name, given, plain_eval, unix_lines,
};
use crate::variations::eval as forms;
use crate::{connection, eval, framing};

/// The JVM takes no longer string literal than 65,535 bytes.
pub(crate) const LONGEST_LITERAL: usize = 48_000;
/// How long `print-later` is given, beyond several times what its eval took.
const LATENESS: Duration = Duration::from_millis(1500);
/// Of the 300 ms that `print-then-wait` waits, this much must lie between its output and `done`.
const HEAD_START: Duration = Duration::from_millis(100);

/// Text in which any loss or swap shows.
pub(crate) fn numbered(length: usize) -> String {
    (0..length / 6).map(|number| format!("{number:05} ")).collect()
}

/// Lines arrive exactly as they were printed
///
/// Servers that send output a line at a time go wrong around the newlines.
#[check(
    severity = Fail,
    symptom = "output is garbled",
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
    severity = Fail,
    symptom = "blank output is lost",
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
    severity = Fail,
    symptom = "some output is lost",
    requires = [lines],
    snippets = [printers],
    refs = [cider::STDOUT, calva::STDOUT, conjure::STDOUT, fireplace::STDOUT],
)]
pub async fn printers(cx: &Context) -> Outcome {
    let Snippet { code, out, .. } = cx.snippet("printers");
    expect_eq!(
        unix_lines(&cx.session().await?.eval(code).await?.out()),
        *out,
        "evaluating {code:?} printed"
    );
    Ok(())
}

/// 48 KB printed at once arrive whole
///
/// That is more than one buffer holds.
#[check(
    severity = Fail,
    symptom = "long output is cut",
    requires = [lines, framing::large_request],
    snippets = [print],
    refs = [cider::STDOUT, calva::STDOUT, conjure::STDOUT, fireplace::STDOUT],
)]
pub async fn large(cx: &Context) -> Outcome {
    expect_printed(cx, &cx.session().await?, &numbered(LONGEST_LITERAL)).await
}

pub(crate) async fn expect_count(cx: &Context, session: &Session, count: usize) -> Outcome {
    let code = cx.snippet("count").with("number", &count.to_string()).code;
    let wanted: String = (0..count).map(|line| format!("{line}\n")).collect();
    expect_eq!(
        unix_lines(&session.eval(&code).await?.out()),
        wanted,
        "evaluating {code:?} printed"
    );
    Ok(())
}

/// Hundreds of lines arrive in order, before `done`
///
/// A server that sends output from another thread lets it fall behind, or drops it under pressure.
#[check(
    severity = Fail,
    symptom = "long output is cut",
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
    severity = Fail,
    symptom = "output is repeated or misplaced",
    requires = [eval::stdout],
    snippets = [stdout, value],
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
    severity = Fail,
    symptom = "output before an error is lost",
    requires = [eval::stdout, eval::error_finishes, forms::side_effects],
    snippets = [stdout, throw],
    refs = [cider::STDOUT, calva::STDOUT, conjure::STDOUT, fireplace::STDOUT],
)]
pub async fn before_error(cx: &Context) -> Outcome {
    let print = cx.snippet("stdout");
    let code = format!("{}\n{}", print.code, cx.snippet("throw").code);
    let out = cx.session().await?.eval(&code).await?.out();
    expect!(
        out.starts_with(&print.out),
        "evaluating {code:?} printed {out:?}, want {:?}",
        print.out
    );
    Ok(())
}

/// Each form's output comes before its own value and after the one before
///
/// Clients show messages as they come, so any other order misleads.
#[check(
    severity = Warn,
    requires = [lines, eval::multiple_forms, eval::stdout_order],
    snippets = [print],
    refs = [nrepl::OUTPUT_BEFORE_VALUE],
)]
pub async fn between_values(cx: &Context) -> Outcome {
    let code = ["one\n", "two\n"].map(|text| cx.snippet("print").with_text(text).code).join("\n");
    let reply = cx.session().await?.eval(&code).await?;
    let first =
        Seen::join(reply.messages.iter().take_while(|message| !message.has("value")), "out");
    expect_eq!(first, "one\n", "evaluating {code:?}, the output before the first value was");
    Ok(())
}

/// Output that is flushed arrives while the eval still runs
///
/// Otherwise a long job shows no progress, and a prompt appears only after it was answered.
#[check(
    severity = Warn,
    symptom = "output comes only at the end",
    requires = [eval::stdout],
    snippets = [print_then_wait],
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

/// An eval of `print-later` that is done, while its line is still to come.
struct Late {
    eval: Pending,
    line: String,
    patience: Duration,
}

impl Late {
    async fn start(cx: &Context, session: &Session) -> Outcome<Self> {
        let line = fresh_name();
        let started = Instant::now();
        let eval =
            session.send(Message::eval(cx.snippet("print-later").with_text(&line).code)).await?;
        expect_no_error(&eval.done().await?, "`print-later`")?;
        let options = cx.peer().options();
        let patience = if options.timeout_is_explicit {
            options.timeout
        } else {
            LATENESS + started.elapsed() * 5
        };
        Ok(Self { eval, line: line + "\n", patience })
    }

    /// All output on the eval's connection, once the line is there or is overdue.
    async fn output(&self, cx: &Context) -> String {
        let connection = &self.eval.connection;
        let heard = |received: &[Seen]| unix_lines(&Seen::join(received, "out"));
        let arrives = async || {
            let has_come = |received: &[Seen]| heard(received).contains(&self.line);
            timeout(self.patience, connection.until("late output", has_come)).await.is_ok()
        };
        // A stall holds up the line and any other reply alike. The caller says what is missing.
        let was_stalled = async || {
            let started = Instant::now();
            connection.request(Message::request("describe")).await.is_ok()
                && started.elapsed() > HEAD_START
        };
        let is_overdue = !(arrives().await || was_stalled().await && arrives().await);
        let heard = heard(&connection.received());
        if is_overdue && self.line.starts_with(&heard) {
            cx.gave_up_waiting();
        }
        heard
    }
}

/// What is printed after `done` still arrives
///
/// Threads and timers print long after the eval that started them, and editors show that.
#[check(
    severity = Fail,
    symptom = "background output is lost",
    requires = [eval::stdout],
    snippets = [print_later],
    refs = [cider::LATE_OUTPUT, calva::LATE_OUTPUT, conjure::LATE_OUTPUT, rebel::LATE_OUTPUT, reports::NBB_131, reports::NBB_330],
)]
pub async fn after_done(cx: &Context) -> Outcome {
    let late = Late::start(cx, &cx.session().await?).await?;
    expect_eq!(
        late.output(cx).await,
        late.line,
        "within {} ms of `done`, the output was",
        late.patience.as_millis()
    );
    Ok(())
}

/// Late output has the id of the eval that caused it
///
/// With a later eval's id, it shows up as that eval's output.
#[check(
    severity = Warn,
    requires = [after_done],
    snippets = [print_later, value],
    refs = [reports::CALVA_1468, spec::LATE_OUTPUT],
)]
pub async fn late_id(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    let late = given(Late::start(cx, &session).await)?;
    session.request(plain_eval(cx)).await?;
    late.output(cx).await;
    let Reply { messages, late: after, .. } = late.eval.so_far();
    let own = unix_lines(&Seen::join(messages.iter().chain(&after), "out"));
    expect_eq!(
        own,
        late.line,
        "with another eval in between, the output with the first one's id was"
    );
    Ok(())
}

/// Output goes to the connection whose code printed it
///
/// Otherwise one user's output turns up in another's REPL, and is missing from their own.
#[check(
    severity = Fail,
    symptom = "output goes to another REPL",
    alone,
    isolation,
    requires = [after_done, connection::concurrent],
    snippets = [print_later, stdout],
    refs = [reports::NBB_417, cider::SECOND_CONNECTION],
)]
pub async fn own_connection(cx: &Context) -> Outcome {
    let (ours, theirs, print) = (cx.session().await?, cx.session().await?, cx.snippet("stdout"));
    let late = given(Late::start(cx, &ours).await)?;
    theirs.eval(&print.code).await?;
    let has_strayed =
        |received: &[Seen]| Seen::join(received, "out").contains(late.line.trim_end());
    let heard = tokio::select! {
        heard = late.output(cx) => heard,
        Ok(()) = theirs.connection.until("nothing", has_strayed) => String::new(),
    };
    expect_eq!(
        Seen::join(&theirs.connection.received(), "out"),
        print.out,
        "a second connection got the output"
    );
    expect_eq!(heard, late.line, "while a second connection printed, the first got");
    Ok(())
}

async fn expect_out(cx: &Context, snippet: &Snippet) -> Outcome<Reply> {
    let reply = cx.session().await?.eval(&snippet.code).await?;
    expect_eq!(unix_lines(&reply.out()), snippet.out, "evaluating {:?} printed", snippet.code);
    Ok(reply)
}

/// What a lazy value prints as it is realised is output, not part of the value
///
/// It is realised while it is printed, when the server may have stopped capturing output.
#[check(
    severity = Fail,
    symptom = "output of lazy code is lost",
    requires = [lines],
    snippets = [lazy_print],
    refs = [reports::BABASHKA_NREPL_36, cider::STDOUT, cider::VALUE],
)]
pub async fn lazy_value(cx: &Context) -> Outcome {
    let snippet = cx.snippet("lazy-print");
    expect_eq!(
        expect_out(cx, snippet).await?.values(),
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
    severity = Fail,
    symptom = "test reports are lost",
    alone,
    requires = [lines],
    snippets = [test_output],
    refs = [reports::BABASHKA_1690, conjure::STDOUT],
)]
pub async fn test_runner(cx: &Context) -> Outcome {
    expect_out(cx, cx.snippet("test-output")).await.map(drop)
}

/// Writing to the host's own standard error does no harm
///
/// Libraries log there. A server need not pass that on, but the eval has to go well.
#[check(
    severity = Warn,
    requires = [eval::value],
    snippets = [host_stderr, value],
    refs = [reports::CALVA_85],
)]
pub async fn host_stream(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    let reply = session.eval(&cx.snippet("host-stderr").code).await?;
    expect_no_error(&reply, "writing to the host's standard error")?;
    cx.note(if reply.err().is_empty() {
        "the text stays with the server"
    } else {
        "the text is passed on"
    });
    expect_working(cx, &session, "afterwards, ").await.map(drop)
}
