//! Faults in completion and documentation.

use super::shapes::*;

quirks! {
    "completion.completions" => replies_to("completions", |reply| reply.with("completions", ["println"]));
    "completion.complete" => editing_requests(|request| {
        if request.is_op("complete") && request.has("prefix") { request.with("prefix", "proof-other") } else { request }
    });
    "completion.complete-symbol" => editing_requests(|request| {
        if request.is_op("complete") { request.without("symbol") } else { request }
    });
    "lookup.lookup" => replies_to("lookup", |reply| edit_dict(reply, "info", |info| info.with("line", "1")));
    "lookup.lookup-unknown" => replies_to("lookup", |reply| {
        if reply.has_status("no-info") { reply.with("info", Dict::new()) } else { reply }
    });
    "lookup.info" => replies_to("info", |reply| reply.with("file", "clojure/core.clj"));
    "lookup.info-unknown" => replies_to("info", |reply| without_status(reply, "no-info"));
    "lookup.eldoc" => replies_to("eldoc", |reply| if reply.has("eldoc") { reply.with("eldoc", "[& more]") } else { reply });
}
