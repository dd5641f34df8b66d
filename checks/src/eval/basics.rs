//! Values, output and errors in their simplest form.

use proof::prelude::*;

use crate::evidence::{
    calva, cider, cmdline, conjure, fireplace, nrepl, rebel, reply, reports, spec,
};
use crate::expect::{expect_output, expect_status, expect_working, has_ex, shown};
use crate::setup::{
    controlled_session, plain_eval, require_error, require_field, skip_unless, unknown_namespace,
};
use crate::{robust, session};

/// Evaluating gives the value
///
/// It is what a REPL is for.
#[check(
    symptom = "no result is shown",
    requires = [session::clone],
    snippets = [value],
    refs = [cider::VALUE, calva::VALUE, conjure::VALUE, fireplace::VALUE, reply::VALUE, rebel::VALUE, cmdline::VALUE, spec::VALUE],
)]
pub async fn value(cx: &Context) -> Outcome {
    expect_working(cx, &cx.session().await?, "").await
}

/// Printed text arrives as `out`, before `done`
///
/// Otherwise it goes to a terminal that the user isn't looking at, or sits in a buffer.
#[check(
    symptom = "printed output is lost or changed",
    features = [Output],
    requires = [value],
    refs = [cider::STDOUT, calva::STDOUT, conjure::STDOUT, fireplace::STDOUT, reply::OUTPUT, rebel::OUTPUT, cmdline::OUTPUT, reports::BABASHKA_NREPL_8],
)]
pub async fn stdout(cx: &Context) -> Outcome {
    let snippet = cx.snippet("stdout");
    require_field(&snippet.out, "stdout", "out")?;
    expect_output(cx, &cx.session().await?, Message::eval(&snippet.code), ("out", &snippet.out))
        .await
}

/// Output comes before the value
///
/// Clients show messages as they come, so late output appears below the result.
#[check(severity = Warn, requires = [stdout], refs = [nrepl::OUTPUT_BEFORE_VALUE, spec::OUTPUT])]
pub async fn stdout_order(cx: &Context) -> Outcome {
    let reply = cx.session().await?.eval(&cx.snippet("stdout").code).await?;
    skip_unless(!reply.values().is_empty(), "`stdout` gave no value")?;
    let late = Seen::join(
        reply.messages.iter().skip_while(|message| !message.has("value")).skip(1),
        "out",
    );
    expect!(late.is_empty(), "the output {late:?} came after the value, want it before");
    Ok(())
}

/// Text printed to standard error arrives as `err`
///
/// Warnings and logs go there, and the user never sees them otherwise.
#[check(
    symptom = "stderr is lost",
    features = [Output],
    requires = [value],
    refs = [cider::STDERR, calva::STDERR, conjure::STDERR, fireplace::STDERR, reply::OUTPUT, rebel::OUTPUT, cmdline::OUTPUT, reports::BABASHKA_NREPL_28],
)]
pub async fn stderr(cx: &Context) -> Outcome {
    let snippet = cx.snippet("stderr");
    require_field(&snippet.err, "stderr", "err")?;
    expect_output(cx, &cx.session().await?, Message::eval(&snippet.code), ("err", &snippet.err))
        .await
}

async fn throw(cx: &Context) -> Outcome<Reply> {
    Ok(cx.session().await?.eval(&cx.snippet("throw").code).await?)
}

/// An eval that throws still gets `done`
///
/// Until it does, editors show no prompt, and fireplace holds Vim.
#[check(
    symptom = "an error hangs the REPL",
    features = [Errors],
    requires = [value],
    snippets = [throw],
    refs = [cider::DONE, calva::DONE, conjure::DONE, fireplace::DONE, cmdline::DONE, spec::DONE],
)]
pub async fn error_finishes(cx: &Context) -> Outcome {
    throw(cx).await?;
    Ok(())
}

/// An eval that throws has the status `eval-error`
///
/// Only on that status does CIDER show its error buffer and mark the place.
#[check(
    symptom = "errors are not flagged",
    cause = "errors are not reported as clients expect",
    features = [Errors],
    requires = [error_finishes],
    snippets = [throw],
    refs = [cider::EVAL_ERROR, nrepl::EVAL_ERROR],
)]
pub async fn error_status(cx: &Context) -> Outcome {
    let reply = throw(cx).await?;
    if !reply.values().is_empty() {
        cx.note(format!("it also gave the values {:?}", reply.values()));
    }
    expect_status(&reply, "eval-error", "an eval that throws")
}

/// An exception is reported in `err`, and named in `ex`
///
/// Without `err`, Conjure shows nothing at all. Without `ex`, Calva and fireplace take the eval to
/// have worked.
#[check(
    symptom = "failure looks like success",
    cause = "errors are not reported as clients expect",
    features = [Errors],
    requires = [error_finishes],
    snippets = [throw],
    refs = [calva::EX, fireplace::EX, conjure::STDERR, nrepl::EVAL_ERROR, spec::EX],
)]
pub async fn error_report(cx: &Context) -> Outcome {
    let reply = throw(cx).await?;
    cx.note(format!("`ex` is {}", shown(reply.get("ex"))));
    if reply.err().is_empty() {
        let problem = "an eval that throws sent no `err`, want a report of the exception";
        cx.breaks([conjure::CLIENT], problem);
    }
    if !has_ex(&reply) {
        let problem = "an eval that throws sent no `ex`, want the kind of exception";
        cx.breaks([calva::CLIENT, fireplace::CLIENT], problem);
    }
    Ok(())
}

/// A session still evaluates code after an error
///
/// Editors keep one session per REPL. If an exception ends it, a single typo costs the user that REPL.
#[check(
    symptom = "the REPL dies after an error",
    features = [Errors],
    requires = [error_finishes],
    snippets = [value],
    refs = [cider::SESSION, calva::SESSION, conjure::SESSION, fireplace::SESSION, reply::SESSION, rebel::SESSION, reports::NBB_306],
)]
pub async fn survives_error(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    require_error(&session.eval(&cx.snippet("throw").code).await.set_up()?)?;
    expect_working(cx, &session, "after an error, ").await
}

/// Each of several forms gives its value
///
/// Users send regions and whole buffers, and fireplace reads several values from one eval as it
/// connects. In a language whose requests have one value, the last is enough.
#[check(
    symptom = "results are missing",
    cause = "only a part of the code is evaluated or answered",
    requires = [value],
    refs = [fireplace::HANDSHAKE, cider::VALUE, conjure::VALUE, reports::NBB_294, reports::NREPL_147],
)]
pub async fn multiple_forms(cx: &Context) -> Outcome {
    let snippet = cx.snippet("multiple");
    require_field(&snippet.values.concat(), "multiple", "values")?;
    let (Snippet { code, values: wanted, .. }, last) =
        (snippet, &snippet.values[snippet.values.len() - 1..]);
    let values = cx.session().await?.eval(code).await?.values();
    if values == *wanted || values == last && cx.gives_one_value() {
        return Ok(());
    }
    let wanted = if cx.gives_one_value() { last } else { wanted };
    let problem = format!("evaluating {code:?} gave {values:?}, want {wanted:?}");
    cx.breaks([cider::CLIENT, conjure::CLIENT], &problem);
    if !cx.offers("classpath") {
        cx.breaks([fireplace::CLIENT], problem);
    }
    Ok(())
}

/// An eval without `code` gets `no-code`
///
/// It tells the author of a client what is wrong with the request.
#[check(severity = Warn, requires = [value], snippets = [value], refs = [nrepl::NO_CODE])]
pub async fn no_code(cx: &Context) -> Outcome {
    let reply = controlled_session(cx).await?.request(Message::request("eval")).await?;
    expect_status(&reply, "no-code", "an eval without `code`")
}

/// A value comes with its namespace
///
/// Clients take the prompt from `ns`. Without it, CIDER's reads `nil>` and an `ns` form typed
/// there fails, and fireplace can't tell where one value ends, which keeps it from connecting.
#[check(
    symptom = "the current namespace is not known",
    requires = [value],
    snippets = [value],
    capabilities = [namespaces],
    refs = [cider::PROMPT_NS, fireplace::SPLIT_VALUES, calva::PROMPT_NS, reply::PROMPT_NS, rebel::PROMPT_NS, cmdline::PROMPT_NS, nrepl::VALUE_NS, reports::NREPL_171],
)]
pub async fn ns(cx: &Context) -> Outcome {
    let reply = cx.session().await?.request(plain_eval(cx)).await?;
    let ns = shown(reply.get("ns"));
    expect!(reply.text("ns").is_some(), "the reply's `ns` is {ns}, want the current namespace");
    cx.note(format!("`ns` is {ns}"));
    Ok(())
}

/// An eval in an unknown namespace gets `namespace-not-found`, and doesn't run
///
/// Editors then tell the user to load the file first. Otherwise the code runs, and defines things,
/// somewhere else.
#[check(
    symptom = "a missing namespace is not recognised",
    cause = "the `ns` of a request is mishandled",
    features = [Errors],
    rare,
    requires = [robust::unknown_ns],
    snippets = [value],
    capabilities = [namespaces],
    refs = [cider::NAMESPACE_NOT_FOUND, conjure::NAMESPACE_NOT_FOUND, reports::BABASHKA_NREPL_45, reports::NBB_190],
)]
pub async fn unknown_ns(cx: &Context) -> Outcome {
    let session = controlled_session(cx).await?;
    let ns = unknown_namespace();
    let pending = session.send(plain_eval(cx).with("ns", &ns)).await?;
    let reply = pending.done().await?;
    // A session answers in order, so after this, anything more for the first eval has arrived.
    session.request(plain_eval(cx)).await?;
    expect_status(&reply, "namespace-not-found", &format!("an eval in the namespace {ns}"))?;
    let Reply { messages, late, .. } = pending.so_far();
    let value = messages.iter().chain(&late).find_map(|message| message.get("value"));
    expect!(value.is_none(), "the code ran anyway and gave {}, want no value", shown(value));
    Ok(())
}
