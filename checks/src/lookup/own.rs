//! Functions that proof defines itself, and so knows the whole description of.

use proof::Client;
use proof::prelude::*;

use super::symbols::{asking, requests};
use crate::evidence::{calva, cider, conjure, fireplace, rebel, reports};
use crate::expect::{expect_no_error, fault_for, shown};
use crate::lookup::{description, requests_by_client};
use crate::setup::{Tooling, cider_op, fresh_name, given, skip_unless};
use crate::{describe, session};

/// What the `function` snippet was given, and where it was evaluated.
struct Function<'a> {
    name: &'a str,
    code: &'a str,
    ns: Option<&'a str>,
}

impl Function<'_> {
    /// `doc` is the field that holds the documentation.
    fn grade(&self, cx: &Context, info: &Dict, doc: &str, senders: &[Client], subject: &str) {
        let wrong = |key, wanted| {
            format!("{subject}, `{key}` is {}, want {wanted:?}", shown(info.get(key)))
        };
        // A compiler may spell punctuation its own way.
        let plain =
            |name: &str| name.chars().take_while(|c| !c.is_ascii_punctuation()).collect::<String>();
        let name = info.get("name").filter(|name| **name != Value::NIL);
        if name.is_some_and(|name| name.as_text().is_none_or(|it| plain(&it) != plain(self.name))) {
            fault_for(cx, senders, wrong("name", self.name));
        }
        if self.code.contains("proof doc")
            && info.text(doc).is_none_or(|it| !it.contains("proof doc"))
        {
            // CIDER's hint for a function doesn't show it.
            fault_for(cx, if doc == "doc" { senders } else { &[] }, wrong(doc, "proof doc"));
        }
        match (self.ns, info.text("ns")) {
            (Some(ns), Some(said)) if said != ns => fault_for(cx, senders, wrong("ns", ns)),
            (Some(ns), None) => cx.warn(wrong("ns", ns)),
            _ => {}
        }
    }

    /// `said` is the argument lists, in any form.
    fn grade_parameters(
        &self,
        cx: &Context,
        said: Option<&Value>,
        senders: &[Client],
        subject: &str,
    ) {
        let words = |text: &str| {
            Vec::from_iter(text.split(|c: char| !c.is_alphanumeric()).map(String::from))
        };
        let count = |text: &str| words(text).iter().filter(|word| *word == "x").count();
        if count(self.code) > 0 && said.is_none_or(|said| count(&said.to_string()) != 1) {
            let problem =
                format!("{subject}, the argument lists are {}, want one with `x`", shown(said));
            fault_for(cx, if said.is_some() { senders } else { &[] }, problem);
        } else if let Some([first, others @ ..]) = said.and_then(Value::as_list)
            && (!others.is_empty() || first.as_list().is_some_and(|names| names.len() > 1))
        {
            cx.warn(format!(
                "{subject}, the argument lists are {}, want only one, with one name",
                shown(said)
            ));
        }
    }
}

/// What the user has just defined is described: its name, namespace, arguments and documentation
///
/// It is the user's own functions that they look up most, whatever punctuation is in their names.
#[check(
    symptom = "docs for your own functions are missing or wrong",
    features = [Documentation],
    requires = [describe::ops_dict, session::persistent],
    snippets = [lookup, value],
    refs = [cider::DOC, cider::ELDOC_ARGS, calva::HOVER, conjure::INFO, reports::BABASHKA_NREPL_51],
)]
pub async fn own_definition(cx: &Context) -> Outcome {
    let (requests, tooling) = (requests(cx)?, Tooling::open(cx).await?);
    // An op that describes nothing at all is for its own check to report.
    let mut working = Vec::new();
    for request in requests {
        if is_found(&given(tooling.ask(request.clone()).await)?) {
            working.extend(request.text("op").map(String::from));
        }
    }
    skip_unless(!working.is_empty(), "no op describes even the `lookup` snippet")?;
    let ns = tooling.ns().filter(|_| cx.has_capability("namespaces"));
    for name in tooling.define_functions(cx, cx.snippet("function"), &fresh_name()).await? {
        let function = Function { name: &name, code: &cx.snippet("function").code, ns };
        let eldoc = cider_op(cx, "eldoc")
            .map(|op| (asking(&Message::request(&op), &name), vec![cider::CLIENT]));
        for (request, mut senders) in requests_by_client(cx, &name).into_iter().chain(eldoc) {
            let Some(op) = working.iter().find(|op| request.is_op(op)) else { continue };
            senders.retain(|it| ![fireplace::CLIENT, rebel::CLIENT].contains(it));
            let subject = format!("after {name} was defined, in the reply to {op:?}");
            let reply = given(tooling.ask(request).await)?;
            let Some(info) = reply
                .message_with("eldoc")
                .map(|it| Dict::clone(it))
                .or_else(|| description(&reply))
            else {
                fault_for(cx, &senders, format!("{subject}, it is unknown; want it described"));
                return Ok(());
            };
            let doc = if op.ends_with("eldoc") { "docstring" } else { "doc" };
            function.grade(cx, &info, doc, &senders, &subject);
            let lists = ["eldoc", "arglists-str", "arglists", "arglist"]
                .into_iter()
                .find_map(|key| info.get(key));
            function.grade_parameters(cx, lists, &senders, &subject);
        }
    }
    Ok(())
}

fn is_found(reply: &Reply) -> bool {
    description(reply).is_some() || reply.get("eldoc").is_some()
}

/// Expects each op to describe a function that `snippet` defines, if it describes a plain one.
async fn expect_described(cx: &Context, snippet: &Snippet) -> Outcome {
    let (requests, tooling) = (requests(cx)?, Tooling::open(cx).await?);
    let [plain, odd] = [fresh_name(), fresh_name()];
    for (snippet, name) in [(cx.snippet("function"), &plain), (snippet, &odd)] {
        let definition = tooling.session.eval(snippet.with("name", name).code).await;
        given(expect_no_error(&definition.set_up()?, "defining a function"))?;
    }
    let mut finds_any = false;
    for request in requests {
        if is_found(&given(tooling.control(asking(&request, &plain)).await)?) {
            finds_any = true;
            let subject = format!("{} of {:?}", shown(request.get("op")), snippet.code);
            let reply = tooling.ask(asking(&request, &odd)).await?;
            // There may be no argument lists to give.
            let is_eldoc = request.text("op").is_some_and(|op| op.ends_with("eldoc"));
            if reply.is_error() || !is_eldoc && !is_found(&reply) {
                let is_ciders = !request.is_op("lookup") || cider_op(cx, "info").is_err();
                let (statuses, err) = (reply.statuses(), Value::from(reply.err()));
                let problem = format!(
                    "{subject} had the status {statuses:?} and the `err` {err}, want a description"
                );
                fault_for(cx, is_ciders.then_some(cider::CLIENT).as_slice(), problem);
            }
        }
    }
    skip_unless(finds_any, "no op finds a function that was just defined")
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
    snippets = [function, lookup, value],
    refs = [reports::NREPL_207, cider::SYNC_REQUEST, cider::DOC],
)]
pub async fn odd_parameters(cx: &Context) -> Outcome {
    expect_described(cx, cx.snippet("odd-parameters")).await
}

/// A function with odd metadata is described like any other
///
/// Metadata may hold anything, and bencode has no booleans, floats or nil.
#[check(
    symptom = "some lookups hang or fail",
    features = [Documentation],
    rare,
    requires = [describe::ops_dict, session::persistent],
    snippets = [function, lookup, value],
    refs = [reports::NREPL_207, cider::SYNC_REQUEST],
)]
pub async fn odd_metadata(cx: &Context) -> Outcome {
    expect_described(cx, cx.snippet("odd-metadata")).await
}

/// A function whose file is an object is described like any other
///
/// Libraries that define functions for their users put a URL there.
#[check(
    symptom = "some lookups hang or fail",
    features = [Documentation],
    rare,
    requires = [describe::ops_dict, session::persistent],
    snippets = [function, lookup, value],
    refs = [reports::NREPL_231, cider::SYNC_REQUEST],
)]
pub async fn odd_file(cx: &Context) -> Outcome {
    expect_described(cx, cx.snippet("odd-file")).await
}
