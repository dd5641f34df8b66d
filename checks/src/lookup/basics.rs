//! What each op answers for a known and an unknown symbol.

use proof::Client;
use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, fireplace, rebel, spec};
use crate::expect::fault_for;
use crate::expect::shown;
use crate::setup::{Tooling, cider_op};
use crate::{describe, eval};

pub(crate) const NO_SUCH_SYMBOL: &str = "proof-no-such-thing";

/// The clients that go to a definition by its `file`.
pub(crate) const JUMPERS: [Client; 4] =
    [cider::CLIENT, calva::CLIENT, conjure::CLIENT, fireplace::CLIENT];
const EDITORS: &[Client] = &[cider::CLIENT, calva::CLIENT, conjure::CLIENT];

/// Each field of a description, its kind, what it is for, and the clients that need that kind.
const FIELDS: [(&str, &str, Feature, &[Client]); 11] = [
    ("name", "a string", Feature::Documentation, EDITORS),
    ("ns", "a string", Feature::Documentation, EDITORS),
    ("doc", "a string", Feature::Documentation, &JUMPERS),
    ("arglists-str", "a string", Feature::Documentation, EDITORS),
    ("arglists", "a string", Feature::Documentation, &[rebel::CLIENT]),
    ("added", "a string", Feature::Documentation, &[cider::CLIENT]),
    ("deprecated", "a string", Feature::Documentation, &[cider::CLIENT]),
    ("see-also", "a list", Feature::Documentation, &[cider::CLIENT]),
    ("file", "a string", Feature::Definition, &JUMPERS),
    ("line", "an integer", Feature::Definition, &[cider::CLIENT, conjure::CLIENT]),
    ("column", "an integer", Feature::Definition, &[conjure::CLIENT]),
];

/// Something in a symbol's description that keeps these clients from using it.
pub(crate) struct Flaw {
    pub key: &'static str,
    pub problem: String,
    feature: Feature,
    clients: &'static [Client],
}

impl Flaw {
    /// Clients read a nil as a field that is left out.
    pub fn all_in(info: &Dict) -> Vec<Self> {
        let field = |key| info.get(key).filter(|found| **found != Value::NIL);
        let mistyped = FIELDS.into_iter().filter_map(|(key, kind, feature, clients)| {
            let found = field(key).filter(|found| found.kind() != kind)?;
            Some(Self {
                key,
                problem: format!("`{key}` is {found}, want {kind} or no such key"),
                feature,
                clients,
            })
        });
        let mut flaws: Vec<_> = mistyped.collect();
        if field("name").is_none() {
            let problem = format!("the symbol is described as {info}, want its `name`");
            // CIDER makes do with `ns`.
            let clients = if field("ns").is_some() {
                &[calva::CLIENT][..]
            } else {
                &[calva::CLIENT, cider::CLIENT]
            };
            flaws.push(Self { key: "name", problem, feature: Feature::Documentation, clients });
        }
        if let Some(column @ ..1) = field("column").and_then(Value::as_int) {
            let problem = format!("`column` is {column}, want it counted from 1");
            flaws.push(Self {
                key: "column",
                problem,
                feature: Feature::Definition,
                clients: &[conjure::CLIENT],
            });
        }
        flaws
    }

    /// `senders` are the clients that send the request. If it harms none of them, it is a warning.
    pub fn record(&self, cx: &Context, senders: &[Client], when: &str) {
        let problem = format!("{when}{}", self.problem);
        // No client reads the `arglists` of `info`.
        if self.key != "arglists" || senders.contains(&rebel::CLIENT) {
            cx.warn(&problem);
        }
        for client in self.clients.iter().filter(|client| senders.contains(client)) {
            cx.breaks_only(self.feature, [*client], &problem);
        }
    }
}

fn grade_info(cx: &Context, reply: &Reply, senders: &[Client]) {
    match description(reply) {
        Some(info) => Flaw::all_in(&info).iter().for_each(|flaw| flaw.record(cx, senders, "")),
        None => {
            let symbol = shown(reply.request.get("sym").or(reply.request.get("symbol")));
            let whole = merged(reply);
            fault_for(
                cx,
                senders,
                format!("looking up {symbol} gave {whole}, want its description"),
            );
        }
    }
}

/// The description in a reply to `lookup` or `info`, without its nils, if it has one.
pub(crate) fn description(reply: &Reply) -> Option<Dict> {
    let whole = merged(reply);
    let fields = if reply.request.is_op("lookup") { whole.dict("info")? } else { &whole };
    let info: Dict = fields.iter().filter(|(_, value)| **value != Value::NIL).collect();
    ["name", "ns", "doc", "file"]
        .iter()
        .any(|key| info.has(key))
        .then_some(info)
        .filter(|_| !reply.has_status("no-info"))
}

/// The requests with which clients ask this server about a symbol, each with those clients.
pub(crate) fn requests_by_client(cx: &Context, symbol: &str) -> Vec<(Message, Vec<Client>)> {
    let mut requests = Vec::new();
    if cx.offers("lookup") {
        requests.push((lookup_request(symbol), lookup_senders(cx)));
    }
    if let Ok(op) = cider_op(cx, "info") {
        requests.push((Message::request(&op).with("sym", symbol), vec![cider::CLIENT]));
    }
    if cx.offers("info") {
        requests.push((Message::request("info").with("symbol", symbol), SYMBOL_SENDERS.into()));
    }
    requests
}

fn lookup_request(symbol: &str) -> Message {
    Message::request("lookup").with("sym", symbol)
}

/// CIDER sends `lookup` only to a server without `info`.
fn cider_if_it_looks_up(cx: &Context) -> Option<Client> {
    cider_op(cx, "info").is_err().then_some(cider::CLIENT)
}

fn lookup_senders(cx: &Context) -> Vec<Client> {
    let conjure = (!cx.offers("info")).then_some(conjure::CLIENT);
    [Some(rebel::CLIENT), cider_if_it_looks_up(cx), conjure].into_iter().flatten().collect()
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
    grade_info(cx, &reply, &lookup_senders(cx));
    if description(&reply).is_some() && !reply.messages.last().is_some_and(|last| last.has("info"))
    {
        cx.breaks([rebel::CLIENT], "the message with `done` has no `info`, want them together");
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
/// It is where documentation and "go to definition" come from. Calva reads only the first
/// message, and opens `file` only if it is a URI.
#[check(
    symptom = "docs or go-to-definition go wrong",
    features = [Documentation, Definition],
    requires = [describe::ops_dict, eval::value],
    snippets = [value],
    refs = [cider::INFO, calva::INFO, conjure::INFO, fireplace::INFO, cider::DOC, calva::HOVER, calva::DEFINITION, conjure::COLUMN],
)]
pub async fn info(cx: &Context) -> Outcome {
    let (to_cider, to_others) = ask_info(cx, &cx.snippet("lookup").code).await?;
    grade_info(cx, &to_cider, &[cider::CLIENT]);
    let Some(reply) = to_others else { return Ok(()) };
    let (whole, first) = (merged(&reply), &reply.messages[0]);
    grade_info(cx, &reply, &SYMBOL_SENDERS);
    if !first.has("status") || whole.has("name") && !first.has("name") {
        let problem = format!(
            "the first message is {first:?}, want the description and its `status` together"
        );
        cx.breaks([calva::CLIENT], problem);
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
    refs = [cider::INFO, calva::HOVER],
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
    // Calva shows nothing without a `name`, and the others only log a line.
    if let Some(reply) = to_others.filter(|reply| !reply.has_status("no-info")) {
        let looks_found = reply.text("name").is_some() && !reply.has_status("error");
        fault_for(cx, looks_found.then_some(calva::CLIENT).as_slice(), problem(&reply));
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
    let tooling = Tooling::open(cx).await?;
    let reply = tooling.ask(request.clone()).await?;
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
    let field = |key| reply.message_with("eldoc")?.get(key).filter(|found| **found != Value::NIL);
    // A function's hint doesn't use the second.
    for (key, readers) in [("ns", &[cider::CLIENT][..]), ("docstring", &[])] {
        if let Some(found) = field(key).filter(|found| !found.is_string()) {
            fault_for(cx, readers, format!("`{key}` is {found}, want a string or no such key"));
        }
    }
    let unknown = tooling.ask(request.with("sym", NO_SUCH_SYMBOL)).await?;
    if !unknown.has_status("no-eldoc") {
        let status = unknown.statuses();
        cx.warn(format!(
            "`eldoc` of {NO_SUCH_SYMBOL:?} had the status {status:?}, want \"no-eldoc\" in it"
        ));
    }
    if field("name").or(field("member")).is_none() {
        cx.warn("the reply has no `name`, want the function's");
    }
    Ok(())
}
