//! Evals that go wrong in every way.

use proof::prelude::*;

use crate::eval;
use crate::evidence::{calva, cider, conjure, fireplace, nrepl, reports};
use crate::expect::{expect_effect, expect_no_error, expect_working};
use crate::setup::{assignment, fresh_name, reports_error, require_error};

pub(crate) async fn expect_message(cx: &Context, message: &str) -> Outcome {
    let code = cx.snippet("raise").with_text(message).code;
    let err = cx.session().await?.eval(&code).await?.err();
    expect!(
        err.contains(message),
        "evaluating {code:?} gave the `err` {}, want {message:?} in it",
        Value::from(&err)
    );
    Ok(())
}

/// The report of an exception has its message
///
/// `err` is all that a user sees of it.
#[check(
    symptom = "errors say nothing",
    features = [Errors],
    requires = [eval::error_finishes],
    snippets = [raise],
    refs = [cider::STDERR, calva::STDERR, conjure::STDERR, fireplace::STDERR],
)]
pub async fn error_message(cx: &Context) -> Outcome {
    expect_message(cx, "out of cheese").await
}

/// An eval that throws gives no value
///
/// Clients show one as the result, so the eval seems to have worked.
#[check(severity = Warn, requires = [eval::error_finishes], refs = [nrepl::EVAL_ERROR])]
pub async fn error_no_value(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    // Some servers send the previous value again.
    session.eval(&cx.snippet("value").code).await.set_up()?;
    let reply = session.eval(&cx.snippet("throw").code).await?;
    require_error(&reply)?;
    let values = reply.values();
    expect!(values.is_empty(), "an eval that throws gave the values {values:?}, want none");
    Ok(())
}

/// An error doesn't carry over to the next eval
///
/// A stale `ex` or status makes a good result look like a failure.
#[check(
    symptom = "good evals look failed",
    features = [Errors],
    requires = [eval::survives_error],
    refs = [cider::EVAL_ERROR, calva::EX, fireplace::EX],
)]
pub async fn error_forgotten(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    session.eval(&cx.snippet("throw").code).await.set_up()?;
    let reply = session.eval(&cx.snippet("value").code).await?;
    expect_no_error(&reply, "the eval after an error")?;
    expect_eq!(reply.err(), "", "the eval after an error had the `err`");
    Ok(())
}

/// An error amid several forms is reported, and the forms before it have run
///
/// The server may stop there or go on, but a later value must not hide the error.
#[check(
    symptom = "an error in a region goes unseen",
    features = [Errors],
    rare,
    requires = [eval::survives_error, eval::side_effects],
    snippets = [assign],
    refs = [cider::STDERR, calva::STDERR, conjure::STDERR, reports::NREPL_147],
)]
pub async fn error_amid_forms(cx: &Context) -> Outcome {
    let (session, before) = (cx.session().await?, assignment(cx, &fresh_name(), 1));
    let code = [&before.code, &cx.snippet("throw").code, &cx.snippet("value").code]
        .map(String::as_str)
        .join("\n");
    let reply = session.eval(&code).await?;
    expect!(reports_error(&reply), "evaluating {code:?} reported no error, want one");
    expect_effect(&session, &before, &format!("after {code:?}, ")).await
}

/// Each line of the snippet is reported as an error, and the session goes on.
async fn expect_each_fails(cx: &Context, snippet: &Snippet) -> Outcome<Vec<Reply>> {
    let (session, mut replies) = (cx.session().await?, Vec::new());
    for code in snippet.code.lines() {
        let reply = session.eval(code).await?;
        expect!(
            reports_error(&reply),
            "evaluating {code:?} gave {:?} and no error, want one",
            reply.values()
        );
        expect_working(cx, &session, &format!("after {code:?}, ")).await?;
        replies.push(reply);
    }
    Ok(replies)
}

/// Code that can't be read is one error, and nothing inside it runs
///
/// A server that reads on after the bad spot runs fragments of the form.
#[check(
    symptom = "a typo hangs the REPL or runs stray code",
    features = [Errors],
    requires = [eval::survives_error],
    snippets = [value],
    refs = [reports::NREPL_107, cider::DONE, calva::DONE, conjure::DONE],
)]
pub async fn reader_error(cx: &Context) -> Outcome {
    for reply in expect_each_fails(cx, cx.snippet("unreadable")).await? {
        let code = reply.request.text("code").unwrap_or_default();
        let errors = reply.messages.iter().filter(|message| message.has("ex")).count();
        expect!(errors <= 1, "evaluating {code:?} reported {errors} errors, want one");
        expect_eq!(reply.out(), "", "evaluating {code:?} printed");
    }
    Ok(())
}

/// A form that isn't closed is an error, and isn't continued by the next eval
///
/// Each request stands alone. A reader that waits for the rest hangs the session.
#[check(
    symptom = "a missing bracket goes unreported",
    features = [Errors],
    requires = [eval::survives_error],
    snippets = [value],
    refs = [cider::DONE, calva::DONE, conjure::DONE],
)]
pub async fn unclosed(cx: &Context) -> Outcome {
    expect_each_fails(cx, cx.snippet("unclosed")).await?;
    Ok(())
}

/// A failure that is no ordinary exception is reported like one
///
/// Failed assertions and stack overflows slip past a handler that catches too little.
#[check(
    symptom = "some errors hang the REPL",
    cause = "errors are not reported as clients expect",
    features = [Errors],
    rare,
    disruptive,
    requires = [eval::survives_error],
    snippets = [value],
    refs = [reports::BABASHKA_NREPL_48, cider::DONE, calva::DONE, conjure::DONE],
)]
pub async fn hard_error(cx: &Context) -> Outcome {
    expect_each_fails(cx, cx.snippet("hard-errors")).await?;
    Ok(())
}

/// Code that closes its output doesn't end the session
///
/// Libraries close the writer that they are handed.
#[check(
    symptom = "closing a writer kills the REPL",
    rare,
    disruptive,
    alone,
    requires = [eval::stdout],
    snippets = [value],
    refs = [reports::NREPL_474],
)]
pub async fn closes_stream(cx: &Context) -> Outcome {
    let (session, print) = (cx.session().await?, cx.snippet("stdout"));
    session.eval(&cx.snippet("close-out").code).await?;
    expect_working(cx, &session, "after its output was closed, ").await?;
    expect_eq!(
        session.eval(&print.code).await?.out(),
        print.out,
        "after its output was closed, {:?} printed",
        print.code
    );
    Ok(())
}
