//! Documentation for whatever may be under the cursor.

use proof::prelude::*;

use crate::completion::{self, ODD_WORDS, candidates};
use crate::evidence::{calva, cider, conjure, rebel, reports, spec};
use crate::expect::{expect_no_error, expect_status};
use crate::lookup::{self, Flaw, NO_SUCH_SYMBOL, description, requests_by_client};
use crate::op::{expect_answers, offered};
use crate::setup::{Tooling, fresh_name, given, skip_unless, unknown_namespace};
use crate::{describe, eval, session};

/// How many completion candidates are looked up.
const SAMPLE: usize = 12;

/// A request for each op of documentation that the server has.
fn requests(cx: &Context) -> Outcome<Vec<Message>> {
    offered(
        cx,
        ["lookup", "info", "eldoc"]
            .map(|op| asking(&Message::request(op), &cx.snippet("lookup").code)),
    )
}

fn asking(request: &Message, symbol: &str) -> Message {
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
    .await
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
    .await
}

/// A lookup of punctuation, or of nothing, gets `done`
///
/// Editors send whatever is under the cursor. A server that reads it as code throws.
#[check(
    symptom = "asking for some docs times out",
    features = [Documentation],
    rare,
    requires = [describe::ops_dict, eval::value],
    snippets = [lookup, value],
    refs = [reports::NBB_236, cider::SYNC_REQUEST],
)]
pub async fn odd_symbol(cx: &Context) -> Outcome {
    expect_answers(cx, requests(cx)?, &[], |plain| {
        ODD_WORDS.into_iter().chain([""]).map(|word| asking(plain, word)).collect()
    })
    .await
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

/// The replies to each op about a function that `snippet` has just defined.
async fn ask_about(cx: &Context, snippet: &Snippet) -> Outcome<(String, Vec<Reply>)> {
    let (requests, tooling, name) = (requests(cx)?, Tooling::open(cx).await?, fresh_name());
    let definition = tooling.session.eval(snippet.with("name", &name).code).await;
    given(expect_no_error(&definition.set_up()?, "defining a function"))?;
    let mut replies = Vec::new();
    for request in requests {
        given(tooling.control(request.clone()).await)?;
        replies.push(tooling.ask(asking(&request, &name)).await?);
    }
    Ok((name, replies))
}

/// Like [`ask_about`], but skips if no op finds the function, since none has met what is odd in it.
async fn ask_about_odd(cx: &Context, snippet: &Snippet) -> Outcome<Vec<Reply>> {
    let (_, replies) = ask_about(cx, snippet).await?;
    let is_found = |reply: &Reply| description(reply).is_some() || reply.is_error();
    skip_unless(replies.iter().any(is_found), "no op finds the function that was just defined")?;
    Ok(replies)
}

/// What the user has just defined is described, with its documentation
///
/// It is the user's own functions that they look up most.
#[check(
    severity = Warn,
    features = [Documentation],
    requires = [describe::ops_dict, session::persistent],
    snippets = [lookup, value],
    refs = [cider::DOC, calva::HOVER],
)]
pub async fn own_definition(cx: &Context) -> Outcome {
    let (name, replies) = ask_about(cx, cx.snippet("function")).await?;
    let is_documented = cx.snippet("function").code.contains("proof doc");
    let is_eldoc = |reply: &Reply| reply.request.text("op").is_some_and(|op| op.ends_with("eldoc"));
    if replies.iter().all(is_eldoc) {
        return Err(Skip::not_offered("the server advertises neither `lookup` nor `info`").into());
    }
    for reply in replies.iter().filter(|reply| !is_eldoc(reply)) {
        let info = description(reply).unwrap_or_default();
        let doc = info.text("doc").or(info.text("docstring"));
        expect!(
            info.text("name").as_deref() == Some(&name)
                && (!is_documented || doc.is_some_and(|doc| doc.contains("proof doc"))),
            "{} gave {info}, want the function's `name` and `doc`",
            reply.request.clone().without("id").without("session"),
        );
    }
    Ok(())
}

/// A function with odd parameters is described like any other
///
/// Destructuring puts maps with odd keys in an argument list, which bencode can't carry, and a
/// reply that can't be encoded is often never sent.
#[check(
    symptom = "some lookups hang or fail",
    features = [Documentation],
    rare,
    requires = [describe::ops_dict, session::persistent],
    snippets = [lookup, value],
    refs = [reports::NREPL_207, cider::SYNC_REQUEST, cider::DOC],
)]
pub async fn odd_parameters(cx: &Context) -> Outcome {
    for reply in ask_about_odd(cx, cx.snippet("odd-parameters")).await? {
        expect_no_error(
            &reply,
            &reply.request.clone().without("id").without("session").to_string(),
        )?;
    }
    Ok(())
}

/// A lookup of a function with odd metadata gets `done`
///
/// Metadata may hold anything, and bencode has no booleans, floats or nil.
#[check(
    symptom = "some lookups hang",
    features = [Documentation],
    rare,
    requires = [describe::ops_dict, session::persistent],
    snippets = [lookup, value],
    refs = [reports::NREPL_207, cider::SYNC_REQUEST],
)]
pub async fn odd_metadata(cx: &Context) -> Outcome {
    ask_about_odd(cx, cx.snippet("odd-metadata")).await?;
    Ok(())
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
