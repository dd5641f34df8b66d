//! `describe`: how a client learns what a server can do.

use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, fireplace, nrepl, reports};
use crate::steps::shown;

async fn describe(cx: &Context) -> Outcome<Reply> {
    Ok(cx.connect().await?.request(Message::request("describe")).await?)
}

/// `describe` is answered
///
/// Editors send it while they connect, and wait for its `done`.
#[check(
    severity = Fail,
    symptom = "cannot connect",
    refs = [cider::DESCRIBE, calva::DESCRIBE, conjure::DESCRIBE, fireplace::DESCRIBE],
)]
pub async fn reply(cx: &Context) -> Outcome {
    describe(cx).await.map(drop)
}

/// `ops` is a dict
///
/// The draft spec prefers a list, but editors look ops up by key. Given a list, they believe that
/// the server supports nothing.
#[check(
    severity = Fail,
    symptom = "no op is recognised",
    requires = [reply],
    refs = [cider::OP_SUPPORTED, calva::OP_SUPPORTED, conjure::OP_SUPPORTED, fireplace::OP_SUPPORTED],
)]
pub async fn ops_dict(cx: &Context) -> Outcome {
    let reply = describe(cx).await?;
    let ops = reply.get("ops");
    expect!(
        ops.and_then(Value::as_dict).is_some(),
        "`ops` is {}, want a dict keyed by op",
        shown(ops)
    );
    Ok(())
}

/// `ops` lists `describe`, `eval`, `clone` and `close`
///
/// No editor works without sessions, and Calva sends no op that isn't listed.
#[check(
    severity = Fail,
    symptom = "requests are silently not sent",
    requires = [ops_dict],
    refs = [calva::EVAL_OP, calva::OP_SUPPORTED],
)]
pub async fn required_ops(cx: &Context) -> Outcome {
    let ops = describe(cx).await?.get("ops").and_then(Value::as_dict).cloned().unwrap_or_default();
    let listed: Vec<_> = ops.keys().collect();
    cx.note(format!("ops: {}", listed.join(", ")));
    let missing: Vec<_> =
        ["describe", "eval", "clone", "close"].into_iter().filter(|op| !ops.has(op)).collect();
    expect!(
        missing.is_empty(),
        "`ops` is {}, want {missing:?} in it too",
        Value::from_iter(ops.keys().map(String::from))
    );
    Ok(())
}

/// `versions` says what the server is
///
/// CIDER picks its runtime from these entries, and reads a `version-string` from the usual ones.
#[check(
    severity = Warn,
    symptom = "the runtime is not recognised",
    requires = [reply],
    refs = [cider::RUNTIME, cider::VERSION_STRING, nrepl::VERSIONS, reports::JANK_782],
)]
pub async fn versions(cx: &Context) -> Outcome {
    let reply = describe(cx).await?;
    let versions = reply.get("versions").and_then(Value::as_dict).cloned().unwrap_or_default();
    expect!(
        !versions.is_empty(),
        "`versions` is {}, want a dict that is not empty",
        shown(reply.get("versions"))
    );

    let has_version_string =
        |name| versions.dict(name).is_some_and(|entry| entry.text("version-string").is_some());
    let others = ["babashka", "nbb-nrepl", "scittle-nrepl", "let-go"]
        .into_iter()
        .find(|name| versions.has(name));
    let runtime =
        has_version_string("clojure").then_some("clojure").or(others).unwrap_or("generic");
    cx.note(format!("CIDER would take the runtime to be {runtime}"));

    for name in ["nrepl", "clojure", "java"].into_iter().filter(|name| versions.has(name)) {
        let entry = shown(versions.get(name));
        expect!(
            has_version_string(name),
            "`versions` has {entry} for `{name}`, want a dict with a `version-string`"
        );
    }
    Ok(())
}
