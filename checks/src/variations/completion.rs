//! Completion of whatever may stand before the cursor.

use proof::prelude::*;

use super::op::{expect_answers, offered};
use crate::completion::candidates;
use crate::evidence::{cider, conjure, rebel, reports, spec};
use crate::steps::{Tooling, fresh_name, given, unknown_namespace};
use crate::{describe, eval, session};

/// What editors find at the cursor that is no plain name.
pub(crate) const ODD_WORDS: [&str; 12] =
    ["/", "proof/", "proof.none/x", ".", "a.b", ":k", "::", "[", "*", "\\", "\"", "é😀"];

/// A request for each op of completion that the server has.
pub(crate) fn requests(cx: &Context, prefix: &str) -> Outcome<Vec<Message>> {
    offered(cx, ["completions", "complete"].map(|op| asking(&Message::request(op), prefix)))
}

fn asking(request: &Message, prefix: &str) -> Message {
    request.clone().with("prefix", prefix)
}

async fn expect_variations_answered(
    cx: &Context,
    variations: impl Fn(&Message) -> Vec<Message>,
) -> Outcome {
    expect_answers(cx, requests(cx, &cx.snippet("completion").code)?, &["prefix"], variations).await
}

/// Completion without a prefix or a namespace gets `done`
///
/// A buffer outside any namespace has no `ns` to send.
#[check(
    severity = Warn,
    requires = [describe::ops_dict, eval::value],
    snippets = [completion, value],
    refs = [spec::COMPLETIONS, reports::NBB_236],
)]
pub async fn missing_arguments(cx: &Context) -> Outcome {
    expect_variations_answered(cx, |plain| {
        ["ns", "prefix"].map(|key| plain.clone().without(key)).into()
    })
    .await
}

/// Completion in a namespace that isn't loaded gets `done`
///
/// Editors complete in every buffer, loaded or not, and block meanwhile.
#[check(
    severity = Fail,
    symptom = "typing in an unloaded file hangs",
    disruptive,
    requires = [describe::ops_dict, eval::value],
    snippets = [completion, value],
    capabilities = [namespaces],
    refs = [reports::NBB_190, cider::SYNC_REQUEST],
)]
pub async fn unknown_ns(cx: &Context) -> Outcome {
    expect_variations_answered(cx, |plain| vec![plain.clone().with("ns", unknown_namespace())])
        .await
}

/// Completion of punctuation, or of nothing, gets `done`
///
/// Editors send whatever is before the cursor. A server that reads it as code or as a pattern throws.
#[check(
    severity = Fail,
    symptom = "typing some characters hangs",
    requires = [describe::ops_dict, eval::value],
    snippets = [completion, value],
    refs = [reports::NBB_236, cider::SYNC_REQUEST],
)]
pub async fn odd_prefix(cx: &Context) -> Outcome {
    expect_variations_answered(cx, |plain| {
        ODD_WORDS.into_iter().chain([""]).map(|word| asking(plain, word)).collect()
    })
    .await
}

/// A prefix that matches nothing gives no candidates, and no error
///
/// That is the case at most keystrokes of a new name.
#[check(
    severity = Warn,
    symptom = "typing a new name hangs or shows errors",
    requires = [describe::ops_dict, eval::value],
    snippets = [completion, value],
    refs = [cider::COMPLETIONS, conjure::COMPLETIONS, rebel::COMPLETIONS],
)]
pub async fn no_match(cx: &Context) -> Outcome {
    let (requests, tooling) =
        (requests(cx, &cx.snippet("completion").code)?, Tooling::open(cx).await?);
    for request in requests {
        given(tooling.ask(request.clone()).await)?;
        let reply = tooling.ask(asking(&request, "proofzzqqxx")).await?;
        crate::steps::expect_no_error(&reply, "completing a prefix that matches nothing")?;
        let found = reply.get("completions").filter(|found| **found != Value::NIL);
        expect!(
            found.is_none(),
            "completing \"proofzzqqxx\" gave {}, want an empty list",
            crate::steps::shown(found)
        );
    }
    Ok(())
}

/// What the user has just defined is completed
///
/// A list of names that is made once, at the start, never has the user's own.
#[check(
    severity = Warn,
    requires = [describe::ops_dict, session::persistent],
    snippets = [completion, function, value],
    refs = [spec::COMPLETIONS, cider::CANDIDATE],
)]
pub async fn own_definition(cx: &Context) -> Outcome {
    let (requests, tooling) =
        (requests(cx, &cx.snippet("completion").code)?, Tooling::open(cx).await?);
    for request in requests {
        let before = candidates(&given(tooling.ask(request.clone()).await)?).unwrap_or_default();
        if !before.contains(&cx.snippet("completion").value) {
            return Err(
                Skip::prerequisite(format!("even {request} doesn't give its candidate")).into()
            );
        }
        let prefix = fresh_name();
        let name = format!("{prefix}fn");
        tooling.session.eval(cx.snippet("function").with("name", &name).code).await.set_up()?;
        let names =
            candidates(&tooling.ask(asking(&request, &prefix)).await?).map_err(Stop::Violation)?;
        expect!(
            names.contains(&name),
            "after {name} was defined, completing {prefix:?} gave {names:?}, want it among them"
        );
    }
    Ok(())
}
