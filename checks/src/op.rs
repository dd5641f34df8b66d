//! Every request gets its `done`, even one for an op that the server lacks.

use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, nrepl, reports, spec};
use crate::expect::{expect_no_error, expect_working, or_warn, shown};
use crate::setup::{Tooling, controlled_session, given, plain_eval};
use crate::{describe, eval, load_file};

pub(crate) const NO_SUCH_OP: &str = "proof/no-such-op";

/// An unknown op gets `unknown-op`
///
/// Conjure sends an op that many servers lack, and waits for the answer before it connects, so
/// silence fails. No editor depends on the status, as they ask `describe` first.
#[check(
    severity = Warn,
    symptom = "connecting stalls",
    features = [Connect],
    refs = [conjure::LS_SESSIONS, nrepl::UNKNOWN_OP, spec::UNKNOWN_OP],
)]
pub async fn unknown(cx: &Context) -> Outcome {
    let reply = cx.connect().await?.request(Message::request(NO_SUCH_OP)).await?;
    if !reply.has_status("unknown-op") {
        let statuses = reply.statuses();
        cx.warn(format!(
            "the op {NO_SUCH_OP} had the status {statuses:?}, want \"unknown-op\" in it"
        ));
    } else if !reply.has_status("error") {
        cx.note("nREPL also has `error` in the status");
    }
    Ok(())
}

/// The reply to an unknown op names it
///
/// Calva puts that name in its error message, which otherwise says "undefined".
#[check(severity = Warn, requires = [unknown], refs = [nrepl::UNKNOWN_OP, calva::UNKNOWN_OP_ECHO])]
pub async fn unknown_echo(cx: &Context) -> Outcome {
    let reply = cx.connect().await?.request(Message::request(NO_SUCH_OP)).await?;
    expect!(
        reply.text("op").as_deref() == Some(NO_SUCH_OP),
        "the reply's `op` is {}, want {NO_SUCH_OP:?}",
        shown(reply.get("op"))
    );
    Ok(())
}

/// Read-only ops that no other check sends, each with its arguments.
const READ_ONLY: [(&str, &[(&str, &str)]); 10] = [
    ("classpath", &[]),
    ("ls-middleware", &[]),
    ("ns-list", &[]),
    ("ns-vars", &[]),
    ("ns-path", &[]),
    ("ns-aliases", &[]),
    ("cider-version", &[]),
    ("apropos", &[("query", "proof")]),
    ("complete-doc", &[("sym", "proof")]),
    ("macroexpand", &[("code", "proof"), ("expander", "macroexpand-1")]),
];

/// Sends each plain request as a control, then its variations, and expects only that they get `done`.
/// A variation that changes a `search` field may match every name, so it gets the full timeout.
/// Gives the replies to the variations.
pub(crate) async fn expect_answers(
    cx: &Context,
    plain: Vec<Message>,
    search: &[&str],
    variations: impl Fn(&Message) -> Vec<Message>,
) -> Outcome<Vec<Reply>> {
    let (session, mut replies) = (cx.session().await?, Vec::new());
    let ns = session.request(plain_eval(cx)).await.set_up()?.text("ns");
    for request in plain {
        let request = request.with_some("ns", ns.as_ref());
        given(session.control(request.clone()).await)?;
        for variation in variations(&request) {
            if search.iter().any(|key| variation.get(key) != request.get(key)) {
                session.forget_control();
            }
            replies.push(session.request(variation).await?);
        }
    }
    // A quick lookup says nothing of how long an eval may take.
    session.forget_control();
    expect_working(cx, &session, "afterwards, ").await?;
    Ok(replies)
}

/// Warns of the first reply that is an error, for requests that users cause all the time.
pub(crate) fn warn_of_errors(cx: &Context, replies: &[Reply]) -> Outcome {
    let subject =
        |reply: &Reply| reply.request.clone().without("id").without("session").to_string();
    or_warn(cx, replies.iter().try_for_each(|reply| expect_no_error(reply, &subject(reply))))
}

/// Of these requests, those whose op the server lists. Skips if that is none.
pub(crate) fn offered(
    cx: &Context,
    requests: impl IntoIterator<Item = Message>,
) -> Outcome<Vec<Message>> {
    let (mut offered, mut ops) = (Vec::new(), Vec::new());
    for request in requests {
        let op = request.text("op").unwrap_or_default().into_owned();
        let names = [op.clone(), format!("cider/{op}")].into_iter().filter(|name| cx.offers(name));
        offered.extend(names.map(|name| request.clone().with("op", name)));
        ops.push(op);
    }
    if offered.is_empty() {
        return Err(Skip::not_offered(format!(
            "the server advertises none of the ops {}",
            ops.join(", ")
        ))
        .into());
    }
    Ok(offered)
}

/// The other read-only ops that `describe` lists are answered
///
/// Editors send what is listed, and some block until it is done.
#[check(
    symptom = "some commands hang or fail",
    features = [Evaluate, Documentation],
    rare,
    requires = [describe::ops_dict, eval::value],
    snippets = [value],
    refs = [reports::SQUINT_832, cider::SYNC_REQUEST, calva::NS_LIST],
)]
pub async fn advertised(cx: &Context) -> Outcome {
    let request = |(op, fields): (_, &[(&str, &str)])| {
        fields.iter().fold(Message::request(op), |request, (key, value)| request.with(key, *value))
    };
    let requests =
        offered(cx, READ_ONLY.map(request).into_iter().chain([Message::request("ls-sessions")]))?;
    let tooling = Tooling::open(cx).await?;
    for request in requests {
        if tooling.ask(request.clone()).await?.has_status("unknown-op") {
            let problem = format!("{request} got `unknown-op`, though `describe` lists it");
            cx.warn(&problem);
            if request.is_op("ns-list") {
                cx.breaks_only(Feature::Documentation, [calva::CLIENT], problem);
            }
        }
    }
    Ok(())
}

/// Ops that lack their arguments still get `done`
///
/// A handler that throws must not leave its client waiting.
#[check(
    severity = Warn,
    requires = [describe::ops_dict, eval::value],
    refs = [reports::NBB_236, reports::ARCADIA_388, spec::SERVER_ERROR],
)]
pub async fn always_done(cx: &Context) -> Outcome {
    let with_arguments = READ_ONLY.iter().filter(|(_, fields)| !fields.is_empty());
    let plain =
        with_arguments.map(|(op, fields)| Message::request(op).with(fields[0].0, fields[0].1));
    let load = load_file::load(&cx.snippet("value").code);
    let bare = |request: &Message| vec![Message::new().with_some("op", request.get("op"))];
    expect_answers(cx, offered(cx, plain.chain([load]))?, &["query"], bare).await?;
    Ok(())
}

/// A request without an op gets `done`
///
/// It tells the author of a client what is wrong, and costs nobody the connection.
#[check(
    severity = Warn,
    requires = [unknown, eval::value],
    snippets = [value],
    refs = [spec::OP, reports::NBB_236],
)]
pub async fn missing_op(cx: &Context) -> Outcome {
    let session = controlled_session(cx).await?;
    let reply = session.request(Message::new()).await?;
    expect!(
        reply.is_error() || reply.has_status("unknown-op"),
        "a request without an op had the status {:?}, want an error",
        reply.statuses()
    );
    expect_working(cx, &session, "after a request without an op, ").await
}
