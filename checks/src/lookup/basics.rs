//! What each op answers for a known and an unknown symbol.

use proof::Client;
use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, fireplace, rebel, spec};
use crate::expect::fault_for;
use crate::expect::shown;
use crate::setup::{Tooling, cider_op};
use crate::{describe, eval};

pub(crate) const NO_SUCH_SYMBOL: &str = "proof-no-such-thing";
const TEXT_FIELDS: [&str; 7] = ["name", "ns", "doc", "arglists-str", "file", "added", "deprecated"];

/// What would keep an editor from showing this description of a symbol.
pub(crate) fn flaw_in(info: &Dict) -> Option<String> {
    if !info.has("name") && !info.has("ns") {
        return Some(format!("the symbol is described as {info}, want its `name` or `ns`"));
    }
    let typed = TEXT_FIELDS.map(|key| (key, "a string")).into_iter();
    let mut typed =
        typed.chain([("line", "an integer"), ("column", "an integer"), ("see-also", "a list")]);
    typed.find_map(|(key, kind)| {
        let found = info.get(key).filter(|found| found.kind() != kind)?;
        Some(format!("`{key}` is {found}, want {kind} or no such key"))
    })
}

/// `senders` are the clients that send this request.
fn grade_info(cx: &Context, info: &Dict, senders: &[Client]) {
    if let Some(flaw) = flaw_in(info) {
        fault_for(cx, senders, flaw);
    }
    if let Some(column @ ..1) = info.get("column").and_then(Value::as_int) {
        let problem = format!("`column` is {column}, want it counted from 1");
        if senders.contains(&conjure::CLIENT) {
            cx.breaks_only(Feature::Definition, [conjure::CLIENT], problem);
        } else {
            cx.warn(problem);
        }
    }
}

fn lookup_request(symbol: &str) -> Message {
    Message::request("lookup").with("sym", symbol)
}

/// CIDER sends `lookup` only to a server without `info`.
fn cider_if_it_looks_up(cx: &Context) -> Option<Client> {
    cider_op(cx, "info").is_err().then_some(cider::CLIENT)
}

/// `lookup` describes a symbol
///
/// It is where documentation and "go to definition" come from in rebel-readline, and in CIDER and
/// Conjure on a server without `info`.
#[check(
    symptom = "docs or go-to-definition go wrong",
    features = [Documentation, Definition],
    requires = [describe::ops_dict, eval::value],
    ops = [lookup],
    snippets = [value],
    refs = [cider::LOOKUP, conjure::INFO, rebel::LOOKUP, cider::DOC, cider::JUMP, conjure::COLUMN],
)]
pub async fn lookup(cx: &Context) -> Outcome {
    let symbol = &cx.snippet("lookup").code;
    let reply = Tooling::open(cx).await?.ask(lookup_request(symbol)).await?;
    let conjure = (!cx.offers("info")).then_some(conjure::CLIENT);
    let senders: Vec<_> =
        [Some(rebel::CLIENT), cider_if_it_looks_up(cx), conjure].into_iter().flatten().collect();
    match reply.get("info") {
        Some(Value::Dict(info)) => grade_info(cx, info, &senders),
        other => fault_for(
            cx,
            &senders,
            format!("after looking up {symbol:?}, `info` is {}, want a dict", shown(other)),
        ),
    }
    Ok(())
}

/// `lookup` of an unknown symbol finds nothing
///
/// CIDER takes any dict under `info`, even an empty one, for a match.
#[check(
    symptom = "an unknown symbol looks found",
    features = [Documentation],
    rare,
    requires = [describe::ops_dict, eval::value],
    ops = [lookup],
    snippets = [value],
    refs = [cider::LOOKUP, spec::LOOKUP_UNKNOWN],
)]
pub async fn lookup_unknown(cx: &Context) -> Outcome {
    let reply = Tooling::open(cx).await?.ask(lookup_request(NO_SUCH_SYMBOL)).await?;
    if let Some(Value::Dict(info)) = reply.get("info").filter(|_| !reply.has_status("lookup-error"))
    {
        let problem = format!(
            "after looking up {NO_SUCH_SYMBOL:?}, `info` is {info}, want no `info` or an empty list"
        );
        fault_for(cx, cider_if_it_looks_up(cx).as_slice(), problem);
    }
    Ok(())
}

/// Who sends `info` with `symbol`. CIDER sends `sym`.
const SYMBOL_SENDERS: [Client; 3] = [calva::CLIENT, conjure::CLIENT, fireplace::CLIENT];

/// The replies to CIDER's `info`, and to that of [`SYMBOL_SENDERS`] if the server has their op.
async fn ask_info(cx: &Context, symbol: &str) -> Outcome<(Reply, Option<Reply>)> {
    let from_cider = Message::request(&cider_op(cx, "info")?)
        .with("sym", symbol)
        .with("context", "nil")
        .with("download-sources-jar", "1");
    let tooling = Tooling::open(cx).await?;
    let to_cider = tooling.ask(from_cider).await?;
    if !cx.offers("info") {
        cx.note("only CIDER knows `cider/info`");
        return Ok((to_cider, None));
    }
    Ok((to_cider, Some(tooling.ask(Message::request("info").with("symbol", symbol)).await?)))
}

fn merged(reply: &Reply) -> Dict {
    let whole: Dict = reply.messages.iter().flat_map(|message| message.iter()).collect();
    whole.without("id").without("session")
}

fn has_scheme(uri: &str) -> bool {
    uri.split_once(':').is_some_and(|(scheme, _)| {
        // One letter is a Windows drive.
        scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    })
}

/// `info` describes a symbol, in one message
///
/// It is where documentation and "go to definition" come from. Calva and Conjure read only the
/// first message, and Calva opens `file` only if it is a URI.
#[check(
    symptom = "docs or go-to-definition go wrong",
    features = [Documentation, Definition],
    requires = [describe::ops_dict, eval::value],
    snippets = [value],
    refs = [cider::INFO, calva::INFO, conjure::INFO, fireplace::INFO, cider::DOC, calva::HOVER, calva::DEFINITION, conjure::COLUMN],
)]
pub async fn info(cx: &Context) -> Outcome {
    let (to_cider, to_others) = ask_info(cx, &cx.snippet("lookup").code).await?;
    grade_info(cx, &merged(&to_cider), &[cider::CLIENT]);
    let Some(reply) = to_others else { return Ok(()) };
    let (whole, first) = (merged(&reply), &reply.messages[0]);
    grade_info(cx, &whole, &SYMBOL_SENDERS);
    if !first.has("status") || flaw_in(first).is_some() && flaw_in(&whole).is_none() {
        cx.breaks(
            [calva::CLIENT, conjure::CLIENT],
            format!(
                "the first message is {first:?}, want the description and its `status` together"
            ),
        );
    }
    if let Some(file) = whole.text("file").filter(|file| !has_scheme(file)) {
        cx.breaks_only(
            Feature::Definition,
            [calva::CLIENT],
            format!("`file` is {file:?}, want a URI such as \"file:///…\""),
        );
    }
    Ok(())
}

/// `info` on an unknown symbol gets `no-info`
///
/// Without that status, editors show an empty page of documentation.
#[check(
    symptom = "an unknown symbol looks found",
    features = [Documentation],
    rare,
    requires = [describe::ops_dict, eval::value],
    snippets = [value],
    refs = [cider::INFO, calva::HOVER, conjure::INFO],
)]
pub async fn info_unknown(cx: &Context) -> Outcome {
    let (to_cider, to_others) = ask_info(cx, NO_SUCH_SYMBOL).await?;
    let problem = |reply: &Reply| {
        let status = reply.statuses();
        format!("`info` on {NO_SUCH_SYMBOL:?} had the status {status:?}, want \"no-info\" in it")
    };
    if !to_cider.has_status("no-info") {
        cx.breaks([cider::CLIENT], problem(&to_cider));
    }
    // fireplace goes by the fields instead, and Calva settles for `error`.
    match to_others.filter(|reply| !reply.has_status("no-info")) {
        Some(reply) if reply.has_status("error") => cx.breaks([conjure::CLIENT], problem(&reply)),
        Some(reply) => cx.breaks([calva::CLIENT, conjure::CLIENT], problem(&reply)),
        None => {}
    }
    Ok(())
}

/// `eldoc` gives argument lists
///
/// CIDER asks for them whenever the cursor rests in a call, so a wrong shape is an error at every pause.
#[check(
    symptom = "no signature hints",
    features = [Documentation],
    requires = [describe::ops_dict, eval::value],
    snippets = [value],
    refs = [cider::ELDOC, cider::ELDOC_ARGS],
)]
pub async fn eldoc(cx: &Context) -> Outcome {
    let request = Message::request(&cider_op(cx, "eldoc")?)
        .with("sym", &cx.snippet("lookup").code)
        .with("context", "nil");
    let reply = Tooling::open(cx).await?.ask(request).await?;
    let is_arglist =
        |item: &Value| item.as_list().is_some_and(|names| names.iter().all(Value::is_string));
    let eldoc = reply.get("eldoc");
    expect!(
        eldoc
            .and_then(Value::as_list)
            .is_some_and(|all| !all.is_empty() && all.iter().all(is_arglist)),
        "`eldoc` is {}, want one or more lists of strings",
        shown(eldoc),
    );
    for key in ["ns", "docstring"] {
        let found = reply.message_with("eldoc").and_then(|message| message.get(key));
        expect!(
            found.is_none_or(Value::is_string),
            "`{key}` is {}, want a string or no such key",
            shown(found)
        );
    }
    Ok(())
}
