//! `describe`: how a client learns what a server can do.

use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, fireplace, nrepl, reports, spec};
use crate::expect::shown;
use crate::setup::skip_unless;
use crate::{load_file, op, session};

async fn describe(cx: &Context) -> Outcome<Reply> {
    Ok(cx.connect().await?.request(Message::request("describe")).await?)
}

/// `describe` is answered
///
/// Editors send it while they connect, and wait for its `done`.
#[check(
    symptom = "cannot connect",
    features = [Connect],
    refs = [cider::DESCRIBE, calva::DESCRIBE, conjure::DESCRIBE, fireplace::DESCRIBE],
)]
pub async fn reply(cx: &Context) -> Outcome {
    describe(cx).await?;
    Ok(())
}

/// `ops` is a dict
///
/// The draft spec wants a list, but editors look ops up by key. Given a list, they believe that
/// the server supports nothing.
#[check(
    symptom = "no op is recognised",
    features = [Connect, Completion],
    requires = [reply],
    refs = [cider::OP_SUPPORTED, calva::OP_SUPPORTED, conjure::OP_SUPPORTED, fireplace::OP_SUPPORTED],
)]
pub async fn ops_dict(cx: &Context) -> Outcome {
    let reply = describe(cx).await?;
    let Some(ops) = reply.get("ops").and_then(Value::as_dict) else {
        let problem = format!("`ops` is {}, want a dict keyed by op", shown(reply.get("ops")));
        cx.breaks([cider::CLIENT, calva::CLIENT, fireplace::CLIENT], &problem);
        // It evaluates without asking.
        cx.breaks_only(Feature::Completion, [conjure::CLIENT], problem);
        return Ok(());
    };
    // Each takes what is false in its own language for an op that is missing.
    let falsy =
        [(Value::NIL, cider::CLIENT), ("".into(), calva::CLIENT), (0.into(), calva::CLIENT)];
    for (value, client) in falsy {
        if let Some(op) = ops.keys().find(|op| ops.get(op) == Some(&value)) {
            cx.breaks([client], format!("`ops` has {value} for `{op}`, want a dict"));
        }
    }
    Ok(())
}

/// `ops` lists `describe`, `eval`, `clone` and `close`
///
/// Calva sends no op that isn't listed. It gets by without the others, so only `eval` fails.
#[check(
    symptom = "requests are silently not sent",
    features = [Connect],
    requires = [ops_dict],
    refs = [calva::EVAL_OP, calva::OP_SUPPORTED],
)]
pub async fn required_ops(cx: &Context) -> Outcome {
    let ops = describe(cx).await?.get("ops").and_then(Value::as_dict).cloned().unwrap_or_default();
    let listed: Vec<_> = ops.keys().collect();
    cx.note(format!("ops: {}", listed.join(", ")));
    let missing: Vec<_> =
        ["describe", "eval", "clone", "close"].into_iter().filter(|op| !ops.has(op)).collect();
    let problem = format!(
        "`ops` is {}, want {missing:?} in it too",
        Value::from_iter(ops.keys().map(String::from))
    );
    expect!(ops.has("eval"), "{problem}");
    if !missing.is_empty() {
        cx.warn(problem);
    }
    Ok(())
}

/// `versions` says what the server is
///
/// CIDER picks its runtime from these entries, and reads a `version-string` from the usual ones.
#[check(
    severity = Warn,
    symptom = "the runtime is not recognised",
    features = [Connect],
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

fn ops(reply: &Reply) -> Vec<String> {
    reply
        .get("ops")
        .and_then(Value::as_dict)
        .into_iter()
        .flat_map(Dict::keys)
        .map(String::from)
        .collect()
}

/// `describe` lists the same ops in a session, without one, and when verbose
///
/// Some clients ask before they clone and some after.
#[check(
    severity = Warn,
    features = [Connect],
    requires = [ops_dict, session::clone],
    refs = [spec::DESCRIBE, cider::DESCRIBE],
)]
pub async fn consistent(cx: &Context) -> Outcome {
    let (session, request) = (cx.session().await?, Message::request("describe"));
    let inside = ops(&session.control(request.clone()).await?);
    expect_eq!(
        ops(&session.connection.request(request.clone()).await?),
        inside,
        "without a session, the ops are"
    );
    expect_eq!(
        ops(&session.request(request.with("verbose?", "1")).await?),
        inside,
        "with `verbose?`, the ops are"
    );
    Ok(())
}

/// A version's parts agree with its `version-string`
///
/// Clients show the one and compare the others.
#[check(
    severity = Warn,
    features = [Connect],
    requires = [reply],
    refs = [nrepl::VERSIONS, cider::VERSION_STRING],
)]
pub async fn version_parts(cx: &Context) -> Outcome {
    let reply = describe(cx).await?;
    let versions = reply.get("versions").and_then(Value::as_dict).cloned().unwrap_or_default();
    let mut compared = 0;
    for (name, version) in
        versions.keys().filter_map(|name| Some((name.clone(), versions.dict(&name)?)))
    {
        let Some(whole) = version.text("version-string") else { continue };
        let numbers =
            whole.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
        for (key, number) in ["major", "minor", "incremental"].into_iter().zip(numbers) {
            let Some(part) = version.get(key).filter(|part| **part != Value::NIL) else { continue };
            let text = part.as_text().map_or_else(|| part.to_string(), String::from);
            let digits =
                text.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty());
            expect!(
                digits == Some(number),
                "{name} is {whole:?} but its `{key}` is {part}, want {number}",
            );
            compared += 1;
        }
    }
    if compared == 0 {
        return Err(Skip::not_offered("no version has both a string and parts").into());
    }
    Ok(())
}

/// An op that works is listed
///
/// Editors send only what is listed, so the feature goes unused.
#[check(
    severity = Warn,
    features = [Connect],
    requires = [ops_dict, op::unknown, session::clone],
    refs = [cider::OP_SUPPORTED, spec::DESCRIBE],
)]
pub async fn unlisted_ops(cx: &Context) -> Outcome {
    let requests = [
        Message::request("ls-sessions"),
        Message::request("interrupt"),
        Message::request("completions").with("prefix", "proof"),
        Message::request("lookup").with("sym", "proof"),
        load_file::load(&cx.optional_snippet("value").cloned().unwrap_or_default().code),
    ];
    let session = cx.session().await?;
    let mut unlisted = Vec::new();
    for request in requests {
        let op = request.text("op").unwrap_or_default().into_owned();
        if !cx.offers(&op) && !session.request(request).await?.has_status("unknown-op") {
            unlisted.push(op);
        }
    }
    if !unlisted.is_empty() {
        let refuses =
            session.request(Message::request(op::NO_SUCH_OP)).await?.has_status("unknown-op");
        skip_unless(refuses, "an op that doesn't exist gets no `unknown-op` either")?;
    }
    expect!(
        unlisted.is_empty(),
        "{unlisted:?} get no `unknown-op` but aren't in `ops`, want them listed"
    );
    Ok(())
}
