//! Evals that go wrong in every way.

use proof::prelude::*;

use crate::eval;
use crate::evidence::{calva, cider, conjure, fireplace, nrepl, reports};
use crate::expect::{
    expect_effect, expect_working, fault_for, grade_error, has_ex, or_warn, shown,
};
use crate::setup::{assignment, fresh_name, reports_error, require_error, require_field};

pub(crate) async fn raise(cx: &Context, message: &str) -> Outcome<Reply> {
    Ok(cx.session().await?.eval(cx.snippet("raise").with_text(message).code).await?)
}

pub(crate) fn expect_message(cx: &Context, reply: &Reply, message: &str) -> Outcome {
    let code = reply.request.text("code").unwrap_or_default();
    let err = reply.err();
    if !err.contains(message) {
        let problem = format!(
            "evaluating {code:?} gave the `err` {}, want {message:?} in it",
            Value::from(&err)
        );
        expect!(reply.text("ex").is_some_and(|ex| ex.contains(message)), "{problem}");
        // fireplace throws `ex`, and Calva shows it if there is no `err`.
        let calva = (!err.is_empty()).then_some(calva::CLIENT);
        fault_for(cx, &[&[cider::CLIENT, conjure::CLIENT], calva.as_slice()].concat(), problem);
    }
    Ok(())
}

/// The report of an exception has its message
///
/// In CIDER and Conjure, `err` is all that a user sees of it.
#[check(
    symptom = "errors say nothing",
    cause = "errors are not reported as clients expect",
    features = [Errors],
    requires = [eval::error_finishes],
    snippets = [raise],
    refs = [cider::STDERR, calva::STDERR, conjure::STDERR, fireplace::STDERR],
)]
pub async fn error_message(cx: &Context) -> Outcome {
    let message = "out of cheese";
    let reply = raise(cx, message).await?;
    let reports =
        reply.messages.iter().filter_map(|it| it.text("err")).filter(|it| it.contains(message));
    let reports: Vec<_> = reports.collect();
    if reports.len() > 1 && reports[0] == reports[1] {
        cx.warn(format!("the report {:?} came twice, want it once", reports[0]));
    }
    expect_message(cx, &reply, message)
}

/// The report of an exception without a message names its kind
///
/// A server that sends only the message shows nothing at all, or "null".
#[check(
    symptom = "some errors say nothing",
    features = [Errors],
    rare,
    requires = [error_message],
    refs = [reports::CONJURE_206, conjure::STDERR, cider::STDERR],
)]
pub async fn error_kind(cx: &Context) -> Outcome {
    let Snippet { code, err: kind, .. } = cx.snippet("raise-bare");
    require_field(kind, "raise-bare", "err")?;
    let err = cx.session().await?.eval(code).await?.err();
    expect!(
        err.contains(kind),
        "evaluating {code:?} gave the `err` {}, want {kind:?} in it",
        Value::from(&err)
    );
    Ok(())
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
    if reports_error(&reply) {
        let cider = reply.has_status("eval-error").then_some(cider::CLIENT);
        let others = if has_ex(&reply) { &[calva::CLIENT, fireplace::CLIENT][..] } else { &[] };
        let (status, ex, err) =
            (reply.statuses(), shown(reply.get("ex")), Value::from(reply.err()));
        let problem = format!(
            "the eval after an error had the status {status:?}, the `ex` {ex} and the `err` {err}; want no error"
        );
        fault_for(cx, &[cider.as_slice(), others].concat(), problem);
    }
    Ok(())
}

/// An error amid several forms is reported
///
/// The server may stop there or go on, but a later value must not hide the error. Losing what the
/// earlier forms did is a warning, unless the language reads them all as one.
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
    let code = cx.join(&[&before.code, &cx.snippet("throw").code, &cx.snippet("value").code]);
    let reply = session.eval(&code).await?;
    expect!(reports_error(&reply), "evaluating {code:?} reported no error, want one");
    if cx.gives_one_value() {
        return Ok(());
    }
    or_warn(cx, expect_effect(&session, &before, &format!("after {code:?}, ")).await)
}

/// Each line of the snippet is reported as an error, and the session goes on.
async fn expect_each_fails(cx: &Context, snippet: &Snippet) -> Outcome<Vec<Reply>> {
    let (session, mut replies) = (cx.session().await?, Vec::new());
    let usual = session.eval(&cx.snippet("throw").code).await.set_up()?;
    for code in snippet.code.lines() {
        let reply = session.eval(code).await?;
        expect!(
            reports_error(&reply),
            "evaluating {code:?} gave {:?} and no error, want one",
            reply.values()
        );
        grade_error(cx, &reply, Some(&usual), &format!("evaluating {code:?}"));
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
    refs = [reports::NREPL_107, cider::DONE, cider::EVAL_ERROR, calva::DONE, calva::EX, conjure::DONE, conjure::STDERR, fireplace::EX],
)]
pub async fn reader_error(cx: &Context) -> Outcome {
    for reply in expect_each_fails(cx, cx.snippet("unreadable")).await? {
        let code = reply.request.text("code").unwrap_or_default();
        let errors = reply.messages.iter().filter(|message| message.has("ex")).count();
        if errors > 1 {
            cx.warn(format!("evaluating {code:?} reported {errors} errors, want one"));
        }
        // The report may be printed, and may quote the code.
        let out = reply.out();
        expect!(
            out.lines().all(|line| line != "proof"),
            "evaluating {code:?} printed {out:?}, want nothing run"
        );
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
    refs = [cider::DONE, cider::EVAL_ERROR, calva::DONE, calva::EX, conjure::DONE, conjure::STDERR, fireplace::EX],
)]
pub async fn unclosed(cx: &Context) -> Outcome {
    expect_each_fails(cx, cx.snippet("unclosed")).await?;
    Ok(())
}

/// A failure that is no ordinary exception is reported like one
///
/// Failed assertions and stack overflows slip past a handler that catches too little.
#[check(
    symptom = "some errors hang or go unreported",
    cause = "errors are not reported as clients expect",
    features = [Errors],
    rare,
    disruptive,
    requires = [eval::survives_error],
    snippets = [value],
    refs = [reports::BABASHKA_NREPL_48, cider::DONE, cider::EVAL_ERROR, calva::DONE, calva::EX, conjure::DONE, conjure::STDERR, fireplace::EX],
)]
pub async fn hard_error(cx: &Context) -> Outcome {
    expect_each_fails(cx, cx.snippet("hard-errors")).await?;
    Ok(())
}

/// Code that closes its output doesn't end the session
///
/// Libraries close the writer that they are handed. If later output is lost, that is a warning.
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
    let out = session.eval(&print.code).await?.out();
    if out != print.out {
        cx.warn(format!(
            "after its output was closed, {:?} printed {out:?}, want {:?}",
            print.code, print.out
        ));
    }
    Ok(())
}
