//! Completion, through nREPL's `completions` and cider-nrepl's `complete`.

use proof::Client;
use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, fireplace, rebel, reports, spec};
use crate::expect::{expect_no_error, fault_for, shown};
use crate::op::{expect_answers, offered, warn_of_errors};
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
) -> Outcome<Vec<Reply>> {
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
    .await?;
    Ok(())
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
        .await?;
    Ok(())
}

/// Completion of punctuation, or of nothing, gets `done`
///
/// Editors send whatever is before the cursor. A server that reads it as code or as a pattern throws,
/// which is a warning if it still answers.
#[check(
    symptom = "completion of some text stalls",
    features = [Completion],
    rare,
    requires = [describe::ops_dict, eval::value],
    snippets = [completion, value],
    refs = [reports::NBB_236, cider::SYNC_REQUEST],
)]
pub async fn odd_prefix(cx: &Context) -> Outcome {
    let odd = |plain: &Message| {
        ODD_WORDS.into_iter().chain([""]).map(|word| asking(plain, word)).collect()
    };
    warn_of_errors(cx, &expect_variations_answered(cx, odd).await?)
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

/// The editors that send this op to this server.
pub(crate) fn senders_of(cx: &Context, request: &Message) -> Vec<Client> {
    let ciders = cider_op(cx, "complete").unwrap_or_else(|_| "completions".to_owned());
    let others: &[_] = match request.text("op").as_deref() {
        Some("complete") => &[calva::CLIENT, conjure::CLIENT, fireplace::CLIENT],
        Some("completions") if !cx.offers("complete") => &[conjure::CLIENT],
        _ => &[],
    };
    [request.is_op(&ciders).then_some(cider::CLIENT).as_slice(), others].concat()
}

/// What the user has just defined is completed, once, whatever punctuation is in its name
///
/// A list of names that is made at the start never has the user's own, and a prefix that is taken
/// for a pattern misses them.
#[check(
    symptom = "your own names are not completed",
    features = [Completion],
    requires = [describe::ops_dict, session::persistent],
    snippets = [value],
    refs = [spec::COMPLETIONS, cider::CANDIDATE, calva::CANDIDATE, conjure::COMPLETIONS, fireplace::COMPLETE],
)]
pub async fn own_definition(cx: &Context) -> Outcome {
    let (requests, tooling) =
        (requests(cx, &cx.snippet("completion").code)?, Tooling::open(cx).await?);
    for request in &requests {
        let before = candidates(&given(tooling.ask(request.clone()).await)?).unwrap_or_default();
        skip_unless(
            before.contains(&cx.snippet("completion").value),
            format!("even {request} doesn't give its candidate"),
        )?;
    }
    let start = fresh_name();
    let defined = tooling.define_functions(cx, cx.snippet("function"), &start).await?;
    for request in &requests {
        for name in &defined {
            let prefix = &name[..name.len() - 1];
            let reply = tooling.ask(asking(request, prefix)).await?;
            let (names, senders) =
                (candidates(&reply).unwrap_or_default(), senders_of(cx, request));
            let gave = format!("after {name} was defined, completing {prefix:?} gave {names:?}");
            match names.iter().filter(|other| *other == name).count() {
                0 => {
                    fault_for(cx, &senders, format!("{gave}, want it among them"));
                    break;
                }
                // A server may match loosely, but only these names begin alike.
                1 if names.iter().all(|other| other.contains(&start)) => {
                    grade_details(cx, &reply, &tooling, &senders)
                }
                _ => cx.warn(format!("{gave}, want it once and nothing unlike it")),
            }
        }
    }
    Ok(())
}

/// Editors show each candidate's `type` and `ns` beside it.
fn grade_details(cx: &Context, reply: &Reply, tooling: &Tooling, senders: &[Client]) {
    let items = reply.get("completions").and_then(Value::as_list).unwrap_or_default();
    for item in items.iter().filter_map(Value::as_dict) {
        let odd = |key| item.get(key).filter(|it| !it.is_string() && **it != Value::NIL);
        if odd("type").or(odd("ns")).is_some() {
            fault_for(
                cx,
                senders,
                format!("a completion is {item}, want strings for `type` and `ns`"),
            );
        } else if let Some((_, ns)) = item
            .text("ns")
            .zip(tooling.ns())
            .filter(|(said, ns)| said != ns && cx.has_capability("namespaces"))
        {
            cx.warn(format!("a completion is {item}, want the `ns` {ns:?}"));
        }
    }
}
