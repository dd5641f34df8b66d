//! Steps and expectations that checks of several areas share.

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
    let session = cx.session().await?;
    session.control(plain_eval(cx)).await.set_up()?;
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

    pub async fn ask(&self, request: Message) -> Outcome<Reply> {
        Ok(self.session.request(request.with_some("ns", self.ns.as_ref())).await?)
    }
}

/// CIDER prefers `cider/NAME` to `NAME`.
pub fn cider_op(cx: &Context, name: &str) -> Outcome<String> {
    let offered = [format!("cider/{name}"), name.to_owned()].into_iter().find(|op| cx.offers(op));
    Ok(offered.ok_or_else(|| Skip::missing_op(name))?)
}
