//! What checks of several areas expect of a server. Checks in other crates can use these too.

use std::time::Duration;

use proof::Client;
use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, fireplace};

/// How long output that is missing at `done` is still waited for.
const JUST_AFTER: Duration = Duration::from_millis(50);

/// Expects `code` to give exactly one value. `when` begins the message, as in "after an error, ".
pub async fn expect_value(session: &Session, code: &str, value: &str, when: &str) -> Outcome {
    let reply = session.eval(code).await?;
    expect_eq!(reply.values(), [value], "{when}evaluating {} gave", Value::from(code));
    Ok(())
}

/// Expects the session to evaluate the `value` snippet.
pub async fn expect_working(cx: &Context, session: &Session, when: &str) -> Outcome {
    let snippet = cx.snippet("value");
    expect_value(session, &snippet.code, &snippet.value, when).await
}

/// Expects a snippet's `code` to give its `value`.
pub async fn expect_snippet(session: &Session, snippet: &Snippet, when: &str) -> Outcome {
    expect_value(session, &snippet.code, &snippet.value, when).await
}

/// Expects a snippet's `use` to give its `value`.
pub async fn expect_effect(session: &Session, snippet: &Snippet, when: &str) -> Outcome {
    expect_value(session, &snippet.usage, &snippet.value, when).await
}

/// Prints `text` with the `print` snippet, and expects exactly that as `out`.
pub async fn expect_printed(cx: &Context, session: &Session, text: &str) -> Outcome {
    let Snippet { code, out, .. } = cx.snippet("print").with_text(text);
    let printed = session.eval(&code).await?.out();
    // On Windows, a stream in text mode puts a return before each newline.
    if printed != out.replace('\n', "\r\n") {
        expect_eq!(printed, out, "evaluating {} printed", Value::from(&code));
    }
    Ok(())
}

/// Expects `wanted` under `key`, which is `out` or `err`. Most clients still show what comes
/// just after `done`, or without an id.
pub(crate) async fn expect_output(
    cx: &Context,
    session: &Session,
    request: Message,
    (key, wanted): (&str, &str),
) -> Outcome {
    let (verb, field) =
        if request.is_op("eval") { ("evaluating", "code") } else { ("loading", "file") };
    let subject = format!("{verb} {}", shown(request.get(field)));
    let pending = session.send(request).await?;
    let in_time = unix_lines(&Seen::join(&pending.done().await?.messages, key));
    if in_time == wanted {
        return Ok(());
    }
    let problem =
        format!("{subject} gave the `{key}` {}", proof::internal::contrast(&in_time, &wanted));
    let own = |received: &[Seen]| {
        let is_own = |it: &&Seen| it.has(key) && it.get("id").is_none_or(|id| *id == pending.id);
        Vec::from_iter(received.iter().filter(is_own).cloned())
    };
    let is_whole = |received: &[Seen]| unix_lines(&Seen::join(&own(received), key)) == wanted;
    let _ = tokio::time::timeout(JUST_AFTER, session.connection.until("output", is_whole)).await;
    let received = session.connection.received();
    expect!(is_whole(&received), "{problem}");
    let has_ids = own(&received).iter().all(|it| it.has("id"));
    let losers =
        [(verb == "evaluating").then_some(fireplace::CLIENT), (!has_ids).then_some(cider::CLIENT)];
    let how = if has_ids { "after `done`" } else { "without an `id`" };
    fault_for(
        cx,
        &Vec::from_iter(losers.into_iter().flatten()),
        format!("{problem}; the rest came {how}"),
    );
    Ok(())
}

/// Records each sign of an error that `reply` lacks, against the clients that go by it. What
/// the reply to an ordinary exception, `usual`, lacks as well is for another check to report.
pub(crate) fn grade_error(cx: &Context, reply: &Reply, usual: Option<&Reply>, subject: &str) {
    let lacks = |has: fn(&Reply) -> bool| !has(reply) && usual.is_none_or(has);
    let lacks_status = lacks(|it| it.has_status("eval-error"));
    if lacks_status {
        let status = reply.statuses();
        let problem = format!("{subject} had the status {status:?}, want \"eval-error\" in it");
        // CIDER still prints the report, so this costs it only the handling of errors.
        cx.breaks_only(Feature::Errors, [cider::CLIENT], problem);
    }
    if lacks(has_ex) {
        let problem = format!(
            "{subject} had the `ex` {}, want the kind of exception",
            shown(reply.get("ex"))
        );
        let fireplace = reply.request.is_op("eval").then_some(fireplace::CLIENT);
        fault_for(cx, &[&[calva::CLIENT], fireplace.as_slice()].concat(), problem);
    }
    if lacks(|it| !it.err().is_empty()) {
        let cider = lacks_status.then_some(cider::CLIENT);
        let problem = format!("{subject} sent no `err`, want a report");
        fault_for(cx, &[&[conjure::CLIENT], cider.as_slice()].concat(), problem);
    }
}

/// Calva and fireplace take an empty `ex` for none.
pub(crate) fn has_ex(reply: &Reply) -> bool {
    reply.get("ex").is_some_and(|ex| ![Value::NIL, "".into()].contains(ex))
}

/// Skips if `printed` is the start of `whole` and then a mark that more was left out, as the
/// printers of Elixir and Node.js do.
pub(crate) fn skip_if_abridged(printed: &str, whole: &str) -> Outcome {
    // OCaml's also moves a long value to a line of its own.
    let [printed, whole] = [printed, whole].map(|text| text.replace('\n', " "));
    let common = printed.chars().zip(whole.chars()).take_while(|(a, b)| a == b).count();
    let rest: String = printed.chars().skip(common).collect();
    if common >= 100 && rest.len() < 100 && (rest.contains("...") || rest.contains('…')) {
        return Err(
            Skip::not_offered("the language's printer shortens long values, and says so").into()
        );
    }
    Ok(())
}

/// Expects this status in the reply. `subject` names the request in the message.
pub fn expect_status(reply: &Reply, status: &str, subject: &str) -> Outcome {
    expect!(
        reply.has_status(status),
        "{subject} had the status {:?}, want {status:?} in it",
        reply.statuses()
    );
    Ok(())
}

/// Expects a reply that reports no error. `subject` names the request in the message.
pub fn expect_no_error(reply: &Reply, subject: &str) -> Outcome {
    expect!(
        !reply.is_error(),
        "{subject} had the status {:?} and the `err` {}, want no error",
        reply.statuses(),
        Value::from(reply.err()),
    );
    Ok(())
}

/// Expects the server to accept a connection.
pub async fn expect_connection(cx: &Context, when: &str) -> Outcome<Connection> {
    cx.connect().await.map_err(|stop| match stop {
        Stop::SetUp(error) | Stop::Wire(error) => Stop::Violation(format!("{when}{error}")),
        other => other,
    })
}

/// Expects that a new client can connect and evaluate. Then it closes all of the check's
/// connections, because some servers accept only one at a time.
pub async fn expect_still_serving(cx: &Context, when: &str) -> Outcome {
    let session = expect_connection(cx, when).await?.session().await?;
    expect_working(cx, &session, when).await?;
    cx.close_all().await;
    Ok(())
}

/// A field of a reply as text for a message, or "missing".
pub fn shown(found: Option<&Value>) -> String {
    found.map_or_else(|| "missing".to_owned(), Value::to_string)
}

/// Replaces Windows line ends, so that output can be compared on any system.
pub fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// Records a fault in the answer to a request that these clients send to this server. If none of
/// them does, it is a warning.
pub fn fault_for(cx: &Context, senders: &[Client], problem: impl Into<String>) {
    let problem = problem.into();
    cx.warn(&problem);
    for sender in senders {
        cx.breaks([*sender], &problem);
    }
}

/// Makes a warning of an expectation that is not met. A hang still fails.
pub fn or_warn(cx: &Context, expectation: Outcome) -> Outcome {
    let Err(Stop::Violation(problem)) = expectation else { return expectation };
    cx.warn(problem);
    Ok(())
}
