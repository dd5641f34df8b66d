//! What checks of several areas expect of a server. Checks in other crates can use these too.

use proof::Client;
use proof::prelude::*;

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
    let code = cx.snippet("print").with_text(text).code;
    expect_eq!(session.eval(&code).await?.out(), text, "evaluating {} printed", Value::from(&code));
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
