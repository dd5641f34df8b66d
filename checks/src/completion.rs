//! Completion, through nREPL's `completions` and cider-nrepl's `complete`.

use proof::Reference;
use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, fireplace, rebel, spec};
use crate::steps::{Tooling, cider_op, shown};
use crate::{describe, eval};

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

/// Faults a reply that lacks the wanted candidate. Returns whether it had it.
fn grade_candidates(cx: &Context, reply: &Reply, refs: &[Reference]) -> bool {
    let Snippet { code, value, .. } = cx.snippet("completion");
    let problem = match candidates(reply) {
        Ok(names) if names.contains(value) => return true,
        Ok(names) => format!(
            "completing {code:?} gave {}, want {value:?} among them",
            Value::from_iter(names)
        ),
        Err(problem) => problem,
    };
    cx.fault(refs, problem);
    false
}

fn grade_place(cx: &Context, message: Option<&Seen>, which: &str, refs: &[Reference]) {
    if !message.is_some_and(|message| message.has("completions")) {
        cx.fault(
            refs,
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
    severity = Fail,
    symptom = "no completion",
    requires = [describe::ops_dict, eval::value],
    ops = [completions],
    snippets = [completion, value],
    refs = [cider::COMPLETIONS, cider::CANDIDATE, conjure::COMPLETIONS, rebel::COMPLETIONS, spec::COMPLETIONS],
)]
pub async fn completions(cx: &Context) -> Outcome {
    let request = Message::request("completions").with("prefix", &cx.snippet("completion").code);
    let reply = Tooling::open(cx).await?.ask(request).await?;

    let mut users = vec![rebel::COMPLETIONS];
    users.extend((!cx.offers("complete")).then_some(conjure::COMPLETIONS));
    let cider = cider_op(cx, "complete").is_err().then_some(cider::COMPLETIONS);
    if grade_candidates(cx, &reply, &[&users, cider.as_slice()].concat()) {
        grade_place(cx, reply.messages.last(), "last", &users);
    }
    Ok(())
}

/// `complete` gives candidates for a `prefix`
///
/// This is the request that CIDER sends, whenever the op is advertised.
#[check(
    severity = Fail,
    symptom = "no completion",
    requires = [describe::ops_dict, eval::value],
    snippets = [completion, value],
    refs = [cider::COMPLETE, cider::CANDIDATE],
)]
pub async fn complete(cx: &Context) -> Outcome {
    let request = Message::request(&cider_op(cx, "complete")?)
        .with("prefix", &cx.snippet("completion").code)
        .with("context", "nil")
        .with("sort-order", "by-name")
        .with("enhanced-cljs-completion?", "t");
    grade_candidates(cx, &Tooling::open(cx).await?.ask(request).await?, &[cider::COMPLETE]);
    Ok(())
}

/// `complete` gives candidates for a `symbol`, in one message
///
/// Calva, Conjure and fireplace use this older name for the prefix. Calva reads only the first
/// message, and Conjure only the last.
#[check(
    severity = Fail,
    symptom = "no completion",
    requires = [describe::ops_dict, eval::value],
    ops = [complete],
    snippets = [completion, value],
    refs = [calva::COMPLETE, conjure::COMPLETE, fireplace::COMPLETE, calva::CANDIDATE],
)]
pub async fn complete_symbol(cx: &Context) -> Outcome {
    let tooling = Tooling::open(cx).await?;
    let request = Message::request("complete")
        .with("symbol", &cx.snippet("completion").code)
        .with("enhanced-cljs-completion?", "t");

    let to_calva = tooling.ask(request.clone().with("context", 0)).await?;
    if grade_candidates(cx, &to_calva, &[calva::COMPLETE]) {
        grade_place(cx, to_calva.messages.first(), "first", &[calva::COMPLETE]);
    }
    let to_conjure = tooling.ask(request.with("extra-metadata", ["arglists", "doc"])).await?;
    if grade_candidates(cx, &to_conjure, &[conjure::COMPLETE, fireplace::COMPLETE]) {
        grade_place(cx, to_conjure.messages.last(), "last", &[conjure::COMPLETE]);
    }
    Ok(())
}
