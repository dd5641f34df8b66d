//! Steps and expectations that checks of several areas share.

use std::sync::atomic::{AtomicU32, Ordering};

use proof::prelude::*;

/// Evaluates `code` and wants exactly one value. `when` opens the message: "after an error, ".
pub async fn expect_value(
    session: &Session,
    code: &str,
    value: &str,
    when: &str,
) -> Outcome<Reply> {
    let reply = session.eval(code).await?;
    expect_eq!(reply.values(), [value], "{when}evaluating {} gave", Value::from(code));
    Ok(reply)
}

/// The session evaluates the `value` snippet.
pub async fn expect_working(cx: &Context, session: &Session, when: &str) -> Outcome<Reply> {
    let snippet = cx.snippet("value");
    expect_value(session, &snippet.code, &snippet.value, when).await
}

pub fn expect_status(reply: &Reply, status: &str, subject: &str) -> Outcome {
    expect!(
        reply.has_status(status),
        "{subject} had the status {:?}, want {status:?} in it",
        reply.statuses()
    );
    Ok(())
}

/// A request to evaluate the `value` snippet.
pub fn plain_eval(cx: &Context) -> Message {
    Message::eval(&cx.snippet("value").code)
}

/// A new session in which [`plain_eval`] has been timed, so that a variation of it which hangs is
/// recognised early.
pub async fn controlled_session(cx: &Context) -> Outcome<Session> {
    with_control(&cx.connect().await?, plain_eval(cx)).await
}

/// Likewise, on this connection and for this plain request.
pub async fn with_control(connection: &Connection, plain: Message) -> Outcome<Session> {
    let session = connection.session().await.set_up()?;
    session.control(plain).await.set_up()?;
    Ok(session)
}

/// How a message shows what was found under a key.
pub fn shown(found: Option<&Value>) -> String {
    found.map_or_else(|| "missing".to_owned(), Value::to_string)
}

/// A session that has evaluated something, and so knows its namespace, as an editor's does.
pub struct Tooling {
    pub session: Session,
    ns: Option<String>,
}

impl Tooling {
    pub async fn open(cx: &Context) -> Outcome<Self> {
        let session = cx.session().await?;
        let ns = session.request(plain_eval(cx)).await.set_up()?.text("ns");
        Ok(Self { session, ns })
    }

    /// Like [`ask`](Self::ask), and makes the request the control for those that follow.
    pub async fn control(&self, request: Message) -> Outcome<Reply> {
        Ok(self.session.control(request.with_some("ns", self.ns.as_ref())).await?)
    }

    pub async fn ask(&self, request: Message) -> Outcome<Reply> {
        Ok(self.session.request(request.with_some("ns", self.ns.as_ref())).await?)
    }
}

/// CIDER prefers `cider/NAME` to `NAME`.
pub fn cider_op(cx: &Context, name: &str) -> Outcome<String> {
    let offered = [format!("cider/{name}"), name.to_owned()].into_iter().find(|op| cx.offers(op));
    Ok(offered.ok_or_else(|| Skip::missing_op(name))?)
}

/// A name that is valid in any language, and that no earlier check or run has defined.
pub fn fresh_name() -> String {
    static MADE: AtomicU32 = AtomicU32::new(0);
    format!("proof{}x{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed))
}

/// An id that no server knows. It is new each time, since some make a session for any id they see.
pub fn unknown_session_id() -> String {
    format!("proof-no-such-session-{}", fresh_name())
}

/// A namespace that no server has, likewise new each time.
pub fn unknown_namespace() -> String {
    format!("proof.no-such-{}", fresh_name())
}

/// The `assign` snippet for this name and number.
pub fn assignment(cx: &Context, name: &str, number: u32) -> Snippet {
    cx.snippet("assign").with("name", name).with("number", &number.to_string())
}

/// Evaluates a snippet and wants its `value`.
pub async fn expect_snippet(session: &Session, snippet: &Snippet, when: &str) -> Outcome {
    expect_value(session, &snippet.code, &snippet.value, when).await.map(drop)
}

/// Evaluates a snippet's `use` and wants its `value`.
pub async fn expect_effect(session: &Session, snippet: &Snippet, when: &str) -> Outcome {
    expect_value(session, &snippet.usage, &snippet.value, when).await.map(drop)
}

/// Has the `print` snippet print `text`, and wants exactly that as `out`.
pub async fn expect_printed(cx: &Context, session: &Session, text: &str) -> Outcome {
    let code = cx.snippet("print").with_text(text).code;
    expect_eq!(session.eval(&code).await?.out(), text, "evaluating {} printed", Value::from(&code));
    Ok(())
}

/// Printed lines, whichever way the server's system ends them.
pub fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n")
}

pub fn expect_no_error(reply: &Reply, subject: &str) -> Outcome {
    expect!(
        !reply.is_error(),
        "{subject} had the status {:?} and the `err` {}, want no error",
        reply.statuses(),
        Value::from(reply.err()),
    );
    Ok(())
}

/// Skips when a step that another check is about has gone wrong.
pub fn given<T>(step: Result<T, impl Into<Stop>>) -> Outcome<T> {
    step.map_err(|stop| match stop.into() {
        Stop::Violation(what) => Skip::prerequisite(what).into(),
        Stop::Wire(error) => Skip::prerequisite(error.to_string()).into(),
        other => other,
    })
}
