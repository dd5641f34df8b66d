//! Faults that trip one editor's checks. Most refuse a field that only that editor sends.

use super::layers::*;

const PRINT: &str = "nrepl.middleware.print/print";
const STREAM: &str = "nrepl.middleware.print/stream?";

fn refusing(is_hit: impl Fn(&Message) -> bool + Send + Sync + 'static) -> Box<dyn Layer> {
    when(is_hit, |request, _| request.reply(Message::status(["error", "done"])))
}

/// Refuses each request that has this text in that field.
fn refusing_text(key: &'static str, text: &'static str) -> Box<dyn Layer> {
    refusing(move |request| holds(request, key, text))
}

/// Ignores an op in the sessions that were cloned under this `client-name`.
fn ignoring_from(client: &'static str, op: &'static str) -> Box<dyn Layer> {
    let sessions = Shared::<Vec<Value>>::default();
    requests(move |request, next| {
        let sessions = sessions.clone();
        let is_theirs = request.session().is_some_and(|id| sessions.with(|ids| ids.contains(id)));
        if !(is_theirs && request.message.is_op(op)) {
            next.run(request.intercept(move |request, reply| {
                if holds(&request.message, "client-name", client) {
                    sessions.with(|ids| ids.extend(reply.get("new-session").cloned()));
                }
                request.pass_back(reply);
            }));
        }
    })
}

/// Ignores an op once a session has asked for streaming as fireplace does.
fn ignoring_from_fireplace(op: &'static str) -> Box<dyn Layer> {
    let sessions = Shared::<Vec<Value>>::default();
    ignoring(move |request| {
        let Some(session) = request.get("session") else { return false };
        sessions.with(|ids| {
            ids.extend((request.get(STREAM) == Some(&1.into())).then(|| session.clone()));
            ids.contains(session) && request.is_op(op)
        })
    })
}

/// Tells clients apart by their first requests: ignores one whose connection has carried exactly
/// these ops, counting its own.
fn ignoring_opening(ops: &'static [&'static str], is_hit: fn(&Message) -> bool) -> Box<dyn Layer> {
    let seen = Shared::<std::collections::HashMap<u32, Vec<String>>>::default();
    requests(move |request, next| {
        let is_opening = seen.with(|seen| {
            let so_far = seen.entry(request.link.number).or_default();
            so_far.extend(request.message.text("op").map(String::from));
            so_far == ops
        });
        if !(is_opening && is_hit(&request.message)) {
            next.run(request);
        }
    })
}

fn is_plain_eval(request: &Message, others: &[&str]) -> bool {
    let is_usual =
        |key: &str| ["op", "id", "session", "code"].contains(&key) || others.contains(&key);
    holds(request, "code", "(+ 1 2)")
        && request.keys().all(|key| is_usual(&key))
        && others.iter().all(|key| request.has(key))
}

quirks! {
    "cider.connect" => replies_to("describe", |reply| reply.with("aux", "none"));
    "cider.eval" => refusing_text("file", "proof/cider.clj");
    "cider.repl" => refusing(|request| holds(request, "file", "*cider-repl") && holds(request, "code", "(+ 1 2)"));
    "cider.load-file" => refusing_text("file-name", "cider.clj");
    "cider.interrupt" => ignoring_from("CIDER", "interrupt");
    "cider.input" => ignoring_from("CIDER", "stdin");
    "cider.completion" => ignoring_from("CIDER", "complete");
    "cider.docs" => ignoring_from("CIDER", "info");
    "calva.connect" => ignoring(|request| request.has("verbose"));
    "calva.eval" => refusing_text("file", "proof/calva.clj");
    "calva.repl" => refusing(|request| is_plain_eval(request, &["ns", "pprint"]));
    "calva.load-file" => refusing_text("file-name", "calva.clj");
    "calva.interrupt" => ignoring_from("Calva", "interrupt");
    "calva.input" => ignoring(|request| request.is_op("stdin") && !request.has("id"));
    "calva.completion" => ignoring_from("Calva", "complete");
    "calva.docs" => ignoring_from("Calva", "info");
    "conjure.connect" => ignoring(|request| holds(request, "code", "#?(:clj"));
    "conjure.eval" => refusing_text("file", "proof/conjure.clj");
    "conjure.repl" => refusing(|request| holds(request, "file", "/user.clj") && holds(request, "code", "(+ 1 2)"));
    "conjure.load-file" => refusing_text("file-name", "conjure.clj");
    "conjure.interrupt" => ignoring_from("Conjure", "interrupt");
    "conjure.input" => ignoring_from("Conjure", "stdin");
    "conjure.completion" => ignoring_from("Conjure", "complete");
    "conjure.docs" => ignoring_from("Conjure", "info");
    "fireplace.connect" => refusing_text("code", "fake.class.path");
    "fireplace.eval" => refusing(|request| holds(request, PRINT, "fipp") && request.has("line"));
    "fireplace.interrupt" => ignoring_from_fireplace("interrupt");
    "fireplace.input" => ignoring_from_fireplace("stdin");
    "fireplace.completion" => refusing(|request| request.get("context") == Some(&"".into()));
    "fireplace.docs" => ignoring(|request| request.is_op("info") && !request.has("ns"));
    "reply.connect" => ignoring(|request| holds(request, "code", "reply-exports"));
    "reply.eval" => refusing(|request| holds(request, "id", "4e911000") && holds(request, "code", "(+ 1 2)"));
    "rebel-readline.connect" => refusing_text("id", "4ebe1000");
    "rebel-readline.eval" => refusing(|request| holds(request, "id", "4ebe1000") && request.is_op("eval"));
    "cmdline.connect" => refusing_text("id", "c0d11e00");
    "cmdline.eval" => refusing_text("id", "nrepl.cmdline-");
    "neorepl.connect" => ignoring_opening(&["describe", "clone", "describe"], |request| request.has("session"));
    "neorepl.eval" => refusing(|request| holds(request, PRINT, "nrepl.util.print/pprint") && holds(request, "code", "(+ 1 2)"));
    "bb-repl.connect" => ignoring_opening(&["clone", "describe"], |request| !request.has("session"));
    "bb-repl.eval" => ignoring_opening(&["clone", "describe", "eval"], |_| true);
    "clojure-cli.eval" => refusing(|request| is_plain_eval(request, &["ns"]) && holds(request, "ns", "user"));
}
