//! Completion, through nREPL's `completions` and cider-nrepl's `complete`.

use proof::Client;
use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, fireplace, rebel, reports, spec};
use crate::expect::{expect_no_error, fault_for, shown};
use crate::op::{expect_answers, offered};
use crate::setup::{Tooling, cider_op, fresh_name, given, skip_unless, unknown_namespace};
use crate::{describe, eval, session};

/// The names in a reply's `completions`, or what is wrong with it.
pub(crate) fn candidates(reply: &Reply) -> Result<Vec<String>, String> {
    let completions = reply.get("completions");
    let items = completions
        .and_then(Value::as_list)
        .ok_or_else(|| format!("`completions` is {}, want a list", shown(completions)))?;
    let name = |item: &Value| {
        let name =
            item.as_dict().and_then(|item| item.text("candidate")).filter(|name| !name.is_empty());
        name.map(String::from)
            .ok_or_else(|| format!("a completion is {item}, want a dict with a `candidate` string"))
    };
    items.iter().map(name).collect()
}

/// Whether the reply has the wanted candidate. If not, it records a fault.
fn grade_candidates(cx: &Context, reply: &Reply, senders: &[Client]) -> bool {
    let Snippet { code, value, .. } = cx.snippet("completion");
    let problem = match candidates(reply) {
        Ok(names) if names.contains(value) => return true,
        Ok(names) => format!(
            "completing {code:?} gave {}, want {value:?} among them",
            Value::from_iter(names)
        ),
        Err(problem) => problem,
    };
    fault_for(cx, senders, problem);
    false
}

fn grade_place(cx: &Context, message: Option<&Seen>, which: &str, senders: &[Client]) {
    if !message.is_some_and(|message| message.has("completions")) {
        fault_for(
            cx,
            senders,
            format!(
                "the {which} message has no `completions`, want them in one message with `done`"
            ),
        );
    }
}

/// `completions` gives candidates, in the message with `done`
///
/// rebel-readline completes this way, as do CIDER and Conjure on a server without `complete`.
#[check(
    symptom = "no completion",
    features = [Completion],
    requires = [describe::ops_dict, eval::value],
    ops = [completions],
    snippets = [value],
    refs = [cider::COMPLETIONS, cider::CANDIDATE, conjure::COMPLETIONS, rebel::COMPLETIONS, spec::COMPLETIONS],
)]
pub async fn completions(cx: &Context) -> Outcome {
    let request = Message::request("completions").with("prefix", &cx.snippet("completion").code);
    let reply = Tooling::open(cx).await?.ask(request).await?;

    let mut senders = vec![rebel::CLIENT];
    senders.extend((!cx.offers("complete")).then_some(conjure::CLIENT));
    let cider = cider_op(cx, "complete").is_err().then_some(cider::CLIENT);
    if grade_candidates(cx, &reply, &[&senders, cider.as_slice()].concat()) {
        grade_place(cx, reply.messages.last(), "last", &senders);
    }
    Ok(())
}

/// `complete` gives candidates for a `prefix`
///
/// This is the request that CIDER sends, whenever the op is advertised.
#[check(
    symptom = "no completion",
    features = [Completion],
    requires = [describe::ops_dict, eval::value],
    snippets = [value],
    refs = [cider::COMPLETE, cider::CANDIDATE],
)]
pub async fn complete(cx: &Context) -> Outcome {
    let request = Message::request(&cider_op(cx, "complete")?)
        .with("prefix", &cx.snippet("completion").code)
        .with("context", "nil")
        .with("sort-order", "by-name")
        .with("enhanced-cljs-completion?", "t");
    grade_candidates(cx, &Tooling::open(cx).await?.ask(request).await?, &[cider::CLIENT]);
    Ok(())
}

/// `complete` gives candidates for a `symbol`, in one message
///
/// Calva, Conjure and fireplace use this older name for the prefix. Calva reads only the first
/// message, and Conjure only the last.
#[check(
    symptom = "no completion",
    features = [Completion],
    requires = [describe::ops_dict, eval::value],
    ops = [complete],
    snippets = [value],
    refs = [calva::COMPLETE, conjure::COMPLETE, fireplace::COMPLETE, calva::CANDIDATE],
)]
pub async fn complete_symbol(cx: &Context) -> Outcome {
    let tooling = Tooling::open(cx).await?;
    let request = Message::request("complete")
        .with("symbol", &cx.snippet("completion").code)
        .with("enhanced-cljs-completion?", "t");

    let to_calva = tooling.ask(request.clone().with("context", 0)).await?;
    if grade_candidates(cx, &to_calva, &[calva::CLIENT]) {
        grade_place(cx, to_calva.messages.first(), "first", &[calva::CLIENT]);
    }
    let to_conjure = tooling.ask(request.with("extra-metadata", ["arglists", "doc"])).await?;
    // fireplace takes plain strings too.
    let plain = to_conjure.get("completions").and_then(Value::as_list).unwrap_or_default();
    let fireplace = (!plain.contains(&Value::from(&cx.snippet("completion").value)))
        .then_some(fireplace::CLIENT);
    if grade_candidates(cx, &to_conjure, &[&[conjure::CLIENT], fireplace.as_slice()].concat()) {
        grade_place(cx, to_conjure.messages.last(), "last", &[conjure::CLIENT]);
    }
    Ok(())
}

/// Text that editors find at the cursor, other than plain names.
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
    symptom = "completion in an unloaded file stalls",
    features = [Completion],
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
    symptom = "completion of some text stalls",
    features = [Completion],
    rare,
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
    features = [Completion],
    requires = [describe::ops_dict, eval::value],
    snippets = [value],
    refs = [cider::COMPLETIONS, conjure::COMPLETIONS, rebel::COMPLETIONS],
)]
pub async fn no_match(cx: &Context) -> Outcome {
    let (requests, tooling) =
        (requests(cx, &cx.snippet("completion").code)?, Tooling::open(cx).await?);
    for request in requests {
        given(tooling.ask(request.clone()).await)?;
        let reply = tooling.ask(asking(&request, "proofzzqqxx")).await?;
        expect_no_error(&reply, "completing a prefix that matches nothing")?;
        let found = reply.get("completions").filter(|found| **found != Value::NIL);
        expect!(
            found.is_none(),
            "completing \"proofzzqqxx\" gave {}, want an empty list",
            shown(found)
        );
    }
    Ok(())
}

/// What the user has just defined is completed
///
/// A list of names that is made once, at the start, never has the user's own.
#[check(
    severity = Warn,
    features = [Completion],
    requires = [describe::ops_dict, session::persistent],
    snippets = [value],
    refs = [spec::COMPLETIONS, cider::CANDIDATE],
)]
pub async fn own_definition(cx: &Context) -> Outcome {
    let (requests, tooling) =
        (requests(cx, &cx.snippet("completion").code)?, Tooling::open(cx).await?);
    for request in requests {
        let before = candidates(&given(tooling.ask(request.clone()).await)?).unwrap_or_default();
        let works = before.contains(&cx.snippet("completion").value);
        skip_unless(works, format!("even {request} doesn't give its candidate"))?;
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
