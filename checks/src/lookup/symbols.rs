//! Documentation for whatever may be under the cursor.

use proof::prelude::*;

use crate::completion::{self, ODD_WORDS, candidates};
use crate::evidence::{cider, conjure, rebel, reports, spec};
use crate::expect::expect_status;
use crate::lookup::{self, Flaw, NO_SUCH_SYMBOL, description, requests_by_client};
use crate::op::{expect_answers, offered, warn_of_errors};
use crate::setup::{Tooling, given, skip_unless, unknown_namespace};
use crate::{describe, eval};

/// How many completion candidates are looked up.
const SAMPLE: usize = 12;

/// A request for each op of documentation that the server has.
pub(super) fn requests(cx: &Context) -> Outcome<Vec<Message>> {
    offered(
        cx,
        ["lookup", "info", "eldoc"]
            .map(|op| asking(&Message::request(op), &cx.snippet("lookup").code)),
    )
}

pub(super) fn asking(request: &Message, symbol: &str) -> Message {
    request.clone().with("sym", symbol)
}

/// A lookup without a symbol or a namespace gets `done`
///
/// A buffer outside any namespace has no `ns` to send.
#[check(
    severity = Warn,
    requires = [describe::ops_dict, eval::value],
    snippets = [lookup, value],
    refs = [spec::LOOKUP, reports::NBB_236],
)]
pub async fn missing_arguments(cx: &Context) -> Outcome {
    expect_answers(cx, requests(cx)?, &[], |plain| {
        ["ns", "sym"].map(|key| plain.clone().without(key)).into()
    })
    .await?;
    Ok(())
}

/// A lookup in a namespace that isn't loaded gets `done`
///
/// Editors ask in every buffer, whenever the cursor rests.
#[check(
    symptom = "docs in an unloaded file time out",
    features = [Documentation],
    rare,
    disruptive,
    requires = [describe::ops_dict, eval::value],
    snippets = [lookup, value],
    capabilities = [namespaces],
    refs = [reports::BABASHKA_NREPL_45, cider::SYNC_REQUEST],
)]
pub async fn unknown_ns(cx: &Context) -> Outcome {
    expect_answers(cx, requests(cx)?, &[], |plain| {
        vec![plain.clone().with("ns", unknown_namespace())]
    })
    .await?;
    Ok(())
}

/// A lookup of punctuation, or of nothing, gets `done`
///
/// Editors send whatever is under the cursor. A server that reads it as code throws, which is a
/// warning if it still answers.
#[check(
    symptom = "asking for some docs times out",
    features = [Documentation],
    rare,
    requires = [describe::ops_dict, eval::value],
    snippets = [lookup, value],
    refs = [reports::NBB_236, cider::SYNC_REQUEST],
)]
pub async fn odd_symbol(cx: &Context) -> Outcome {
    let odd = |plain: &Message| {
        ODD_WORDS.into_iter().chain([""]).map(|word| asking(plain, word)).collect()
    };
    let mut replies = expect_answers(cx, requests(cx)?, &[], odd).await?;
    // No symbol at all may be refused.
    replies.retain(|reply| reply.request.get("sym") != Some(&"".into()));
    warn_of_errors(cx, &replies)
}

/// `lookup` of an unknown symbol gets `no-info`
///
/// Conjure goes by that status. nREPL itself leaves it out.
#[check(
    severity = Warn,
    features = [Documentation],
    requires = [lookup::lookup_unknown],
    refs = [conjure::INFO, spec::LOOKUP_UNKNOWN],
)]
pub async fn no_info(cx: &Context) -> Outcome {
    let reply =
        Tooling::open(cx).await?.ask(asking(&Message::request("lookup"), NO_SUCH_SYMBOL)).await?;
    expect_status(&reply, "no-info", "a lookup of an unknown symbol")
}

/// Whatever completion offers can be looked up
///
/// Editors show documentation beside each candidate: macros, special forms and namespaces too.
#[check(
    symptom = "some lookups hang or fail",
    features = [Documentation],
    rare,
    requires = [describe::ops_dict, eval::value],
    snippets = [lookup, completion, value],
    refs = [reports::NREPL_211, cider::SYNC_REQUEST, cider::DOC, conjure::INFO, rebel::LOOKUP],
)]
pub async fn sweep(cx: &Context) -> Outcome {
    let (requests, tooling) = (requests(cx)?, Tooling::open(cx).await?);
    let mut names = Vec::new();
    for prefix in ["*", "d", "i"] {
        let reply = given(tooling.ask(completion::requests(cx, prefix)?.remove(0)).await)?;
        names.extend(candidates(&reply).unwrap_or_default());
    }
    names.sort();
    skip_unless(!names.is_empty(), "completion offers nothing to look up")?;
    let mut found_any = false;
    for request in requests {
        let flaws = |reply: &Reply| description(reply).map(|info| Flaw::all_in(&info));
        // A flaw that every description has is for the check of that op to report.
        let usual = flaws(&given(tooling.control(request.clone()).await)?).unwrap_or_default();
        let mut senders = requests_by_client(cx, "")
            .into_iter()
            .filter(|(it, _)| it.get("op") == request.get("op"));
        let senders = senders.next().map(|(_, clients)| clients).unwrap_or_default();
        for name in names.iter().step_by(names.len().div_ceil(SAMPLE)) {
            let Some(flaws) = flaws(&tooling.ask(asking(&request, name)).await?) else { continue };
            found_any = true;
            // A namespace has no name but its `ns`.
            let is_new =
                |flaw: &&Flaw| flaw.key != "name" && usual.iter().all(|it| it.key != flaw.key);
            for flaw in flaws.iter().filter(is_new).filter(|_| !senders.is_empty()) {
                flaw.record(cx, &senders, &format!("looking up {name:?}, "));
            }
        }
    }
    skip_unless(found_any, "no op describes any of the names that completion offers")
}
