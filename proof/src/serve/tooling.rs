//! Completion and documentation: nREPL's own ops, and those of cider-nrepl that editors prefer.

use super::Request;
use super::clojure::{Symbol, World};
use super::session::Session;
use crate::bencode::{Dict, Value};
use crate::wire::Message;

/// The namespace and the name that a request asks about. Refuses one that has no name.
fn subject(session: &Session, request: &Request, key: &str) -> Option<(String, String)> {
    let message = &request.message;
    let Some(name) = message.text(key).or(message.text("symbol")) else {
        let status = format!("{}-error", message.text("op").unwrap_or_default());
        request.refuse_because(&status, format!("the request has no `{key}`"));
        return None;
    };
    let current = || request.state.as_ref().unwrap_or(&session.state).get().ns;
    Some((message.text("ns").map_or_else(current, String::from), name.into_owned()))
}

pub(super) fn complete(world: &World, session: &Session, request: &Request) {
    let Some((ns, prefix)) = subject(session, request, "prefix") else { return };
    let candidate = |symbol: Symbol| {
        Dict::new().with("candidate", symbol.name).with("ns", symbol.ns).with("type", symbol.kind)
    };
    let candidates: Value = world.complete(&ns, &prefix).into_iter().map(candidate).collect();
    request.reply(Message::status(["done"]).with("completions", candidates));
}

pub(super) fn lookup(world: &World, session: &Session, request: &Request) {
    let Some((ns, name)) = subject(session, request, "sym") else { return };
    if !world.has_namespace(&ns) {
        return request.refuse_because("lookup-error", format!("No namespace: {ns} found"));
    }
    request.reply(match world.lookup(&ns, &name) {
        Some(symbol) => Message::status(["done"]).with("info", details(symbol)),
        None => Message::status(["done", "no-info"]).with("info", Value::NIL),
    });
}

pub(super) fn info(world: &World, session: &Session, request: &Request) {
    let Some((ns, name)) = subject(session, request, "sym") else { return };
    request.reply(match world.lookup(&ns, &name) {
        Some(symbol) => details(symbol).with("status", ["done"]),
        None => Message::status(["done", "no-info"]),
    });
}

pub(super) fn eldoc(world: &World, session: &Session, request: &Request) {
    let Some((ns, name)) = subject(session, request, "sym") else { return };
    request.reply(match world.lookup(&ns, &name) {
        Some(symbol) => Message::status(["done"])
            .with("eldoc", symbol.arglists.into_iter().map(Value::from_iter).collect::<Value>())
            .with("name", symbol.name)
            .with("ns", symbol.ns)
            .with("type", if symbol.kind == "var" { "variable" } else { symbol.kind })
            .with_some("docstring", symbol.doc),
        None => Message::status(["done", "no-eldoc"]),
    });
}

fn details(symbol: Symbol) -> Dict {
    let arglists: Vec<_> =
        symbol.arglists.iter().map(|parameters| format!("[{}]", parameters.join(" "))).collect();
    Dict::new()
        .with("name", symbol.name)
        .with("ns", symbol.ns)
        .with_some("doc", symbol.doc)
        .with_some("arglists-str", (!arglists.is_empty()).then(|| arglists.join("\n")))
        .with_some("file", symbol.file.map(|path| format!("file:{path}")))
        .with_some("line", symbol.line)
        .with_some("column", symbol.column)
        .with_some("special-form", (symbol.kind == "special-form").then_some("true"))
}
