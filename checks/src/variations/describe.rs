//! `describe` agreeing with itself and with what the server does.

use proof::prelude::*;

use crate::evidence::{cider, nrepl, spec};
use crate::steps::shown;
use crate::{describe, op, session};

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
    requires = [describe::ops_dict, session::clone],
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
    requires = [describe::reply],
    refs = [nrepl::VERSIONS, cider::VERSION_STRING],
)]
pub async fn version_parts(cx: &Context) -> Outcome {
    let reply = cx.connect().await?.request(Message::request("describe")).await?;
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
                "{name} is {whole:?} but its `{key}` is {}, want {number}",
                shown(Some(part))
            );
            compared += 1;
        }
    }
    Ok((compared > 0)
        .then_some(())
        .ok_or_else(|| Skip::not_offered("no version has both a string and parts"))?)
}

/// An op that works is listed
///
/// Editors send only what is listed, so the feature goes unused.
#[check(
    severity = Warn,
    requires = [describe::ops_dict, op::unknown, session::clone],
    refs = [cider::OP_SUPPORTED, spec::DESCRIBE],
)]
pub async fn unlisted_ops(cx: &Context) -> Outcome {
    let requests = [
        Message::request("ls-sessions"),
        Message::request("interrupt"),
        Message::request("completions").with("prefix", "proof"),
        Message::request("lookup").with("sym", "proof"),
        crate::load_file::load(&cx.optional_snippet("value").cloned().unwrap_or_default().code),
    ];
    let session = cx.session().await?;
    let mut unlisted = Vec::new();
    for request in requests {
        let op = request.text("op").unwrap_or_default().into_owned();
        if !cx.offers(&op) && !session.request(request).await?.has_status("unknown-op") {
            unlisted.push(op);
        }
    }
    expect!(
        unlisted.is_empty(),
        "{unlisted:?} get no `unknown-op` but aren't in `ops`, want them listed"
    );
    Ok(())
}
